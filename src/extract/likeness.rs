//! Tells which snapshots give a copy the same files. Their ids also cover times, git's state and what is not stored.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::error::Result;
use crate::store::{Entry, FolderId, Objects, Oid, Snapshot};

pub struct Likenesses {
    objects: Objects,
    known: HashMap<FolderId, u64>,
}

impl Likenesses {
    pub fn new(objects: Objects) -> Self {
        Self { objects, known: HashMap::new() }
    }

    /// A damaged snapshot is like no other, and stops only a search that comes to it.
    pub fn of(&mut self, snapshot: Oid) -> u64 {
        let read = Snapshot::read(&self.objects, snapshot).and_then(|own| self.of_folder(own.root));
        read.unwrap_or_else(|_| {
            let mut hasher = DefaultHasher::new();
            snapshot.hash(&mut hasher);
            hasher.finish()
        })
    }

    fn of_folder(&mut self, id: FolderId) -> Result<u64> {
        if let Some(likeness) = self.known.get(&id) {
            return Ok(*likeness);
        }
        let mut hasher = DefaultHasher::new();
        for (name, entry) in self.objects.listing(id)?.iter() {
            match *entry {
                Entry::File { oid, mode, .. } => (0, name, oid, mode).hash(&mut hasher),
                Entry::Link { oid } => (1, name, oid).hash(&mut hasher),
                Entry::Folder { id, mode } => (2, name, self.of_folder(id)?, mode).hash(&mut hasher),
                Entry::Large { version, mode, .. } => (3, name, version, mode).hash(&mut hasher),
                Entry::Uncovered { .. } => {}
            }
        }
        Ok(*self.known.entry(id).or_insert(hasher.finish()))
    }
}
