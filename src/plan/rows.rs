//! The rows that people see for a history: one for each path, and one for both halves of a rename.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;

use super::history::{Chain, History, Step};
use super::text::{self, Contents};
use crate::api::FileStatus;
use crate::error::Result;
use crate::path;
use crate::store::{Entry, ObjectKind, Objects, Oid};

/// Edited renames are looked for among at most this many pairs of files, and this many files.
const MOST_PAIRS: usize = 40_000;
const MOST_FILES: usize = 1000;

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub path: &'a [u8],
    pub chain: &'a Chain,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub new: Side<'a>,
    /// Where a renamed file came from.
    pub old: Option<Side<'a>>,
}

impl<'a> Row<'a> {
    pub fn sides(&self) -> impl Iterator<Item = Side<'a>> + use<'a> {
        self.old.into_iter().chain([self.new])
    }

    pub fn status(&self) -> FileStatus {
        if self.old.is_some() { FileStatus::Renamed } else { self.new.chain.status() }
    }

    pub fn is_uncertain(&self) -> bool {
        self.sides().any(|side| side.chain.is_uncertain())
    }

    /// Whether one of its paths is in `named`, or in a folder that is.
    pub fn is_among(&self, named: &HashSet<Vec<u8>>) -> bool {
        let is_named =
            |path: &[u8]| named.contains(path) || path::ancestors(path).any(|folder| named.contains(folder));
        named.contains(&b""[..]) || self.sides().any(|side| is_named(side.path))
    }

    /// The steps of its contents, oldest first.
    pub fn steps(&self) -> Vec<Step> {
        let mut steps = self.new.chain.0.clone();
        if let Some(old) = self.old {
            steps[0].before = old.chain.before();
        }
        steps
    }
}

/// Sorted by path.
pub fn rows<'a>(objects: &Objects, history: &'a History) -> Result<Vec<Row<'a>>> {
    let sides = || history.chains.iter().map(|(path, chain)| Side { path, chain });
    let renames = find_renames(objects, sides())?;
    let sources: HashSet<&[u8]> = renames.values().map(|old| old.path).collect();
    let listed =
        sides().filter(|side| !sources.contains(side.path) && !history.is_implied(side.path, side.chain));
    Ok(listed.map(|new| Row { new, old: renames.get(new.path).copied() }).collect())
}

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
        let prints = |candidates: &[Candidate]| -> Result<Vec<_>> {
            candidates.par_iter().map(|(_, entry)| fingerprint(objects, *entry)).collect()
        };
        let (old, new) = (prints(&self.deleted)?, prints(&self.added)?);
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
fn find_renames<'a>(
    objects: &Objects,
    sides: impl Iterator<Item = Side<'a>>,
) -> Result<BTreeMap<&'a [u8], Side<'a>>> {
    let mut pairing = Pairing { deleted: Vec::new(), added: Vec::new(), found: BTreeMap::new() };
    for side in sides {
        match side.chain.0[..] {
            [Step { before: Some(entry), after: None, .. }] if entry.blob().is_some() => {
                pairing.deleted.push((side, entry))
            }
            [Step { before: None, after: Some(entry), .. }, ..]
                if entry.blob().is_some() && side.chain.after().is_some() =>
            {
                pairing.added.push((side, entry));
            }
            _ => {}
        }
    }
    if !pairing.deleted.is_empty() && !pairing.added.is_empty() {
        let contents = |entry: &Entry| (entry.blob(), matches!(entry, Entry::Link { .. }));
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
