//! Which watch lies inside which, so that a quick scan finds its way to an event without looking at the folders beside it.

use std::collections::{HashMap, HashSet};

use crate::os::{Events, WatchId};

/// A folder that is mounted twice has one watch, and two parents. A parent that it has left only costs a visit.
#[derive(Default)]
pub struct Lineage(HashMap<WatchId, Vec<WatchId>>);

impl Lineage {
    pub fn add(&mut self, watch: WatchId, parent: WatchId) {
        let parents = self.0.entry(watch).or_insert_with(|| Vec::with_capacity(1));
        if !parents.contains(&parent) {
            parents.push(parent);
        }
    }

    /// The watches with events, and all above them.
    pub fn stirred(&self, events: &Events) -> HashSet<WatchId> {
        let mut pending: Vec<WatchId> = events.touched.keys().chain(&events.ended).copied().collect();
        let mut stirred = HashSet::new();
        while let Some(watch) = pending.pop() {
            if stirred.insert(watch) {
                pending.extend(self.0.get(&watch).into_iter().flatten());
            }
        }
        stirred
    }

    /// After an `incomplete` drain every folder is watched afresh, and says so here again.
    pub fn prune(&mut self, events: &Events) {
        if events.incomplete {
            self.0.clear();
        }
        events.ended.iter().for_each(|watch| _ = self.0.remove(watch));
    }
}
