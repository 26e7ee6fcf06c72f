//! Who wrote each line: its transitions are taken back, the newest first, until every line has been met.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;

use super::Transition;
use crate::api::review::{Blame, BlameLine};
use crate::api::{CheckpointKind, flag};
use crate::error::Result;
use crate::plan::{self, Blobs, Run, Text};
use crate::progress::Progress;
use crate::store::{Entry, Oid};

/// The versions that are compared together are about this large in all.
const BATCH_BYTES: usize = 16 << 20;
const MOST_IN_BATCH: usize = 32;
const READ_IN_A_ROW: usize = 8;

struct Search<'a> {
    text: &'a Text,
    /// For each line of the version at hand, which line of `text` it will become.
    lines: Vec<Option<u32>>,
    /// The position of each line's transition.
    authors: Vec<Option<usize>>,
    /// The lines that a restore put there, by their bytes. Each goes on from where it was removed before.
    brought_back: HashMap<&'a [u8], Vec<u32>>,
}

impl Search<'_> {
    fn take_back(&mut self, position: usize, by_restore: bool, old: &Text, runs: &[Run]) {
        let (mut lines, mut done) = (Vec::with_capacity(old.count()), 0);
        for run in runs {
            lines.extend_from_slice(&self.lines[done..run.new.start]);
            for line in run.old.clone().map(|number| old.line(number)) {
                let waiting = self.brought_back.get_mut(line);
                lines.push(waiting.and_then(Vec::pop).inspect(|own| self.authors[*own as usize] = None));
            }
            done = run.new.end;
        }
        lines.extend_from_slice(&self.lines[done..]);
        for own in runs.iter().flat_map(|run| &self.lines[run.new.clone()]).flatten().rev() {
            self.authors[*own as usize] = Some(position);
            if by_restore {
                self.brought_back.entry(self.text.line(*own as usize)).or_default().push(*own);
            }
        }
        self.lines = lines;
    }

    fn is_done(&self) -> bool {
        self.lines.iter().all(Option::is_none) && self.brought_back.values().all(Vec::is_empty)
    }
}

/// `None` for a version that is no stored text, or once the budget is spent.
fn load(blobs: Blobs, entries: &[Option<Entry>]) -> Result<Vec<Option<Text>>> {
    let ids: Vec<Oid> = entries.iter().filter_map(|entry| entry.and_then(Entry::blob)).collect();
    let mut stored = blobs.objects.read_versions(&ids, plan::LARGEST_TEXT)?.into_iter();
    let bytes = entries.iter().map(|entry| match entry {
        None => Some(Vec::new()),
        Some(entry) => entry.blob().and_then(|_| stored.next()?),
    });
    let is_text = |bytes: &Vec<u8>| blobs.budget.spend(bytes.len()) && !bytes.contains(&0);
    Ok(bytes.map(|bytes| bytes.filter(is_text).map(Text::new)).collect())
}

/// `text` is what the first of the transitions left.
pub fn blame(
    blobs: Blobs,
    text: &Text,
    transitions: &[Transition],
    latin1: bool,
    progress: &Progress,
) -> Result<Blame> {
    let lines = (0..text.count() as u32).map(Some).collect();
    let mut search = Search { text, lines, authors: vec![None; text.count()], brought_back: HashMap::new() };
    // Each is compared with what the one after it found, so the line numbers always fit.
    let befores = transitions.iter().map_while(|own| Some(own.before.as_ref()?.entry));
    let befores: Vec<Option<Entry>> = befores.collect();
    let (mut newer, mut position, mut incomplete) = (text.clone(), 0, false);
    while position < befores.len() && !incomplete && !search.is_done() {
        progress.check()?;
        let count = (BATCH_BYTES / newer.bytes.len().max(1)).clamp(1, MOST_IN_BATCH).min(position + 4);
        let batch = &befores[position..(position + count).min(befores.len())];
        let texts = batch.par_chunks(READ_IN_A_ROW).map(|entries| load(blobs, entries));
        let texts = texts.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let mut texts: Vec<Text> = [newer].into_iter().chain(texts.map_while(|text| text)).collect();
        let runs = texts.par_windows(2).map(|pair| plan::runs_of_middle(blobs.budget, &pair[1], &pair[0]));
        let runs: Vec<Option<Vec<Run>>> = runs.collect::<Result<_>>()?;
        let end = position + batch.len();
        for (old, runs) in texts[1..].iter().zip(runs.iter().map_while(Option::as_ref)) {
            let author = transitions[position].author;
            search.take_back(
                position,
                author.is_some_and(|own| own.kind == CheckpointKind::Restore),
                old,
                runs,
            );
            position += 1;
        }
        incomplete = position < end;
        newer = texts.pop().expect("it has the newer one");
    }

    let used: HashSet<usize> = search.authors.iter().flatten().copied().collect();
    let checkpoints: BTreeMap<_, _> = used
        .into_iter()
        .filter_map(|own| transitions[own].author)
        .map(|own| ((own.time, &own.id), own))
        .collect();
    let line = |(number, position): (usize, &Option<usize>)| {
        let (bytes, transition) = (text.line(number), position.map(|own| &transitions[own]));
        let bytes = bytes.strip_suffix(b"\r\n").or(bytes.strip_suffix(b"\n")).unwrap_or(bytes);
        BlameLine {
            text: plan::shown(bytes, latin1),
            checkpoint: transition.and_then(|own| own.author).map(|own| own.id.clone()),
            others: flag(transition.is_some_and(|own| own.author.is_none() && !own.unrecorded)),
            uncertain: flag(transition.is_some_and(|own| own.uncertain)),
        }
    };
    Ok(Blame {
        lines: search.authors.iter().enumerate().map(line).collect(),
        checkpoints: checkpoints.into_values().rev().cloned().collect(),
        secret: None,
        latin1: flag(latin1),
        incomplete: flag(incomplete && !search.is_done()),
    })
}
