//! Pairs the files that a history deleted with those that it added under another name.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;

use super::chain::Step;
use super::rows::Side;
use super::text::{self, Contents};
use crate::error::Result;
use crate::path;
use crate::store::{Entry, ObjectKind, Objects, Oid};

/// Edited renames are looked for among at most this many pairs of files, files, bytes and pairs of lines.
const MOST_PAIRS: usize = 40_000;
const MOST_FILES: usize = 1000;
const MOST_BYTES: u64 = 32 << 20;
const MOST_LINE_VISITS: usize = 200_000_000;

/// A file that was deleted or added, and its entry.
type Candidate<'a> = (Side<'a>, Entry);

struct Pairing<'a> {
    deleted: Vec<Candidate<'a>>,
    added: Vec<Candidate<'a>>,
    found: BTreeMap<&'a [u8], Side<'a>>,
}

impl<'a> Pairing<'a> {
    /// Pairs the files that have the same key.
    fn by<K: std::hash::Hash + Eq>(&mut self, key: impl Fn(&Candidate<'a>) -> Option<K>) {
        let mut waiting: HashMap<K, Vec<Side>> = HashMap::new();
        for (key, candidate) in
            self.deleted.iter().rev().filter_map(|candidate| Some((key(candidate)?, candidate)))
        {
            waiting.entry(key).or_default().push(candidate.0);
        }
        let partner =
            |candidate: &Candidate<'a>| Some((candidate.0.path, waiting.get_mut(&key(candidate)?)?.pop()?));
        self.found.extend(self.added.iter().filter_map(partner));
        let taken: HashSet<&[u8]> = self.found.values().map(|old| old.path).collect();
        self.deleted.retain(|(side, _)| !taken.contains(side.path));
        self.added.retain(|(side, _)| !self.found.contains_key(side.path));
    }

    /// Pairs the files that have at least half of their text in common, the most alike first.
    fn by_likeness(&mut self, objects: &Objects) -> Result<()> {
        let pairs = self.deleted.len() * self.added.len();
        if !(1..=MOST_PAIRS).contains(&pairs) || self.deleted.len() + self.added.len() > MOST_FILES {
            return Ok(());
        }
        let blobs = self.deleted.iter().chain(&self.added).filter_map(|(_, entry)| entry.blob());
        let sizes: Vec<u64> = blobs.map(|oid| objects.size(oid)).collect::<Result<_>>()?;
        if sizes.iter().filter(|size| **size <= text::LARGEST_TEXT).sum::<u64>() > MOST_BYTES {
            return Ok(());
        }
        let prints = |candidates: &[Candidate]| -> Result<Vec<_>> {
            candidates.par_iter().map(|(_, entry)| fingerprint(objects, *entry)).collect()
        };
        let (old, new) = (prints(&self.deleted)?, prints(&self.added)?);
        let lines = |prints: &[Fingerprint]| prints.iter().map(|(_, lines)| lines.len()).sum::<usize>();
        if lines(&old) * new.len() + lines(&new) * old.len() > MOST_LINE_VISITS {
            return Ok(());
        }
        let score = |pair: usize| Some((likeness(&old[pair / new.len()], &new[pair % new.len()])?, pair));
        let mut scored: Vec<(usize, usize)> = (0..pairs).into_par_iter().filter_map(score).collect();
        scored.sort_by_key(|(percent, _)| std::cmp::Reverse(*percent));
        let mut taken = HashSet::new();
        for (_, pair) in scored {
            let (from, to) = (self.deleted[pair / new.len()].0, self.added[pair % new.len()].0);
            if !self.found.contains_key(to.path) && taken.insert(from.path) {
                self.found.insert(to.path, from);
            }
        }
        Ok(())
    }
}

/// Where each renamed file came from, by its new path.
pub fn pair_files<'a>(
    objects: &Objects,
    sides: impl Iterator<Item = Side<'a>>,
) -> Result<BTreeMap<&'a [u8], Side<'a>>> {
    let mut pairing = Pairing { deleted: Vec::new(), added: Vec::new(), found: BTreeMap::new() };
    for side in sides {
        match side.chain.steps[..] {
            [.., Step { before: Some(entry), after: None, .. }] if entry.has_contents() => {
                pairing.deleted.push((side, entry))
            }
            [Step { before: None, after: Some(entry), .. }, ..]
                if entry.has_contents() && side.chain.after().is_some() =>
            {
                pairing.added.push((side, entry));
            }
            _ => {}
        }
    }
    if !pairing.deleted.is_empty() && !pairing.added.is_empty() {
        let contents = |entry: &Entry| (entry.blob(), entry.large(), matches!(entry, Entry::Link { .. }));
        let empty = Some(Oid::of(ObjectKind::Blob, b""));
        pairing.by(|(side, _)| Some(path::fold(side.path)));
        pairing.by(|(side, entry)| Some((contents(entry), path::split(side.path).1)));
        pairing.by(|(_, entry)| (entry.blob() != empty).then(|| contents(entry)));
        pairing.by_likeness(objects)?;
    }
    Ok(pairing.found)
}

/// A text's size, and its lines as sorted checksums with their lengths.
type Fingerprint = (usize, Vec<(u32, u32)>);

fn fingerprint(objects: &Objects, entry: Entry) -> Result<Fingerprint> {
    let (Entry::File { .. }, Contents::Text(text)) = (entry, text::load(objects, entry.blob())?) else {
        return Ok(Fingerprint::default());
    };
    let lines = text.split_inclusive(|byte| *byte == b'\n');
    let mut lines: Vec<_> = lines.map(|line| (crc32fast::hash(line), line.len() as u32)).collect();
    lines.sort_unstable();
    Ok((text.len(), lines))
}

/// The share of the larger text, in percent, that both have. `None` if it is under half.
fn likeness((old_size, old): &Fingerprint, (new_size, new): &Fingerprint) -> Option<usize> {
    let larger = *old_size.max(new_size);
    if larger == 0 || old_size.min(new_size) * 2 < larger {
        return None;
    }
    let (mut rest, mut common) = (new.iter().peekable(), 0);
    for line in old {
        while rest.next_if(|other| *other < line).is_some() {}
        common += rest.next_if_eq(&line).map_or(0, |(_, length)| *length as usize);
    }
    Some(common * 100 / larger).filter(|percent| *percent >= 50)
}
