//! Erasing something from a snapshot gives it a new id. The old one still leads to it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::record::Record;
use super::state::State;
use crate::store::Oid;

impl State {
    /// The present id of a snapshot that exists.
    pub fn resolve(&self, id: Oid) -> Option<Oid> {
        [Some(id), self.aliases.get(&id).copied()]
            .into_iter()
            .flatten()
            .find(|own| self.snapshots.contains_key(own))
    }

    pub(super) fn alias_records(&self, live: &HashSet<Oid>) -> impl Iterator<Item = Record> + use<> {
        let mut by_id: BTreeMap<Oid, Vec<Oid>> = BTreeMap::new();
        for (old, id) in self.aliases.iter().filter(|(_, id)| live.contains(id)) {
            by_id.entry(*id).or_default().push(*old);
        }
        by_id.into_iter().map(|(id, former)| Record::Alias { id, former })
    }

    /// Gives snapshots their new ids, in memory only. Several may become one.
    pub fn replace_snapshots(&mut self, new: &HashMap<Oid, Oid>) {
        let replace = |id: &mut Oid| *id = new.get(id).copied().unwrap_or(*id);
        for (old, id) in new {
            let Some(known) = self.snapshots.remove(old) else { continue };
            let both = self.snapshots.entry(*id).or_insert(known);
            (both.first_seen, both.pinned) =
                (both.first_seen.min(known.first_seen), both.pinned.max(known.pinned));
        }
        self.head.iter_mut().chain(self.aliases.values_mut()).for_each(replace);
        self.aliases.extend(new);
        for point in self.points.values_mut() {
            let details = &mut point.checkpoint.details;
            let until =
                details.summary.iter_mut().flat_map(|own| &mut own.gaps).flat_map(|gaps| &mut gaps.until);
            details.before.iter_mut().chain(&mut details.after).chain(until).for_each(replace);
            point
                .changes
                .iter_mut()
                .flat_map(|change| {
                    [&mut change.before, &mut change.after]
                        .into_iter()
                        .chain(change.part_of.iter_mut().flatten())
                })
                .for_each(replace);
        }
    }
}
