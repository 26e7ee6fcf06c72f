//! Follows moved-in files through a list of changes, where a scan alone loses or invents their origins.

use std::collections::{HashMap, HashSet};

use crate::path::RelPath;
use crate::store::{Difference, Entry, Oid};

#[derive(Default)]
pub struct Origins {
    /// A file that a restore has put back is new on the disk, but is still the only copy.
    by_content: HashMap<(RelPath, Oid), u64>,
    /// What a file tool has staged can look moved in. Its true origin is that of the file that it replaced.
    corrections: HashMap<u64, u64>,
    /// Those that have come to a name in these changes.
    arrived: HashSet<u64>,
    /// Those of them that the change at hand takes off a name, by their bytes. Forgetting gives an origin to a
    /// file's next name, and to no later one.
    leaving: HashMap<Oid, u64>,
}

pub fn origin(entry: Option<Entry>) -> u64 {
    if let Some(Entry::File { origin, .. }) = entry { origin } else { 0 }
}

impl Origins {
    pub fn corrected(&self, origin: u64) -> u64 {
        self.corrections.get(&origin).copied().unwrap_or(origin)
    }

    fn of(&self, path: &[u8], entry: Option<Entry>) -> u64 {
        match entry {
            Some(Entry::File { origin: origin @ 1.., .. }) => self.corrected(origin),
            Some(Entry::File { oid, .. }) if !self.by_content.is_empty() => {
                self.by_content.get(&(path.to_vec(), oid)).copied().unwrap_or(0)
            }
            _ => 0,
        }
    }

    /// Comes before each change's differences are followed.
    pub fn begin_change(&mut self, differences: &[Difference]) {
        let removals = differences.iter().filter(|own| own.after.is_none() && !self.arrived.is_empty());
        let origins = removals.filter_map(|own| Some((own.before?.blob()?, self.of(&own.path, own.before))));
        self.leaving = origins.filter(|(_, origin)| self.arrived.contains(origin)).collect();
    }

    /// The difference's `after`, with its true origin. Takes the differences oldest first.
    pub fn follow(&mut self, difference: &Difference, by_file_tool: bool) -> Option<Entry> {
        let Difference { path, before, after } = difference;
        let Some(Entry::File { oid, mode, origin: seen }) = *after else { return *after };
        let replaced = match before {
            None => self.leaving.get(&oid).copied().unwrap_or(0),
            Some(_) => self.of(path, *before),
        };
        if by_file_tool && seen != 0 && seen != origin(*before) {
            self.corrections.insert(seen, replaced);
        }
        let origin = Some(self.of(path, *after)).filter(|own| *own != 0).unwrap_or(replaced);
        if origin != 0 {
            self.by_content.insert((path.clone(), oid), origin);
            self.arrived.extend(before.is_none().then_some(origin));
        }
        Some(Entry::File { oid, mode, origin })
    }
}
