//! Finds files that were moved in from a place that snapshots do not cover. Such a file looks created,
//! but undoing its creation would take its only copy off the disk.
//!
//! It shows in the file's birth time: the file is older than the last scan, which did not see it. Where a move
//! makes a new file, as on overlayfs, it shows in the mark of an ignored file that has gone.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;

use super::model::{Folder, Item};
use super::noted;
use super::patterns::key_of;
use crate::os::{Dir, Stat};
use crate::path::{self, RelPath};
use crate::store::{Reason, mark};

struct Arrival {
    path: RelPath,
    stat: Stat,
    older_than_last_scan: bool,
    identity: u64,
}

#[derive(Default)]
pub struct Arrivals {
    /// When the last scan began. Without it nothing can be told.
    since: Option<i64>,
    arrived: Mutex<Vec<Arrival>>,
    /// The origins of the covered files that have left their names, by inode.
    departed: Mutex<HashMap<u64, u64>>,
    departed_uncovered: Mutex<HashSet<u64>>,
    departed_marks: Mutex<HashSet<u64>>,
}

/// Tells a file from one that reuses its inode. A move changes none of this.
pub fn identity(stat: &Stat, birth: i64) -> u64 {
    key_of((stat.stamp.inode, stat.stamp.size, stat.stamp.modified, birth)) | 1
}

impl Arrivals {
    pub fn since(since: Option<i64>) -> Self {
        Self { since, ..Self::default() }
    }

    /// Whether a file that is new under this name may be older than the last scan.
    pub fn may_be_old(&self, dir: &Dir, name: &[u8]) -> bool {
        self.since.zip(dir.birth(name)).is_none_or(|(since, birth)| birth < since)
    }

    /// Notes a file that is new under this name.
    pub fn arrive(&self, dir: &Dir, name: &[u8], path: impl FnOnce() -> RelPath, stat: &Stat) {
        let Some(since) = self.since.filter(|_| !stat.hard_linked) else { return };
        let birth = dir.birth(name).unwrap_or(stat.stamp.modified);
        let arrival = Arrival {
            path: path(),
            stat: *stat,
            older_than_last_scan: birth < since,
            identity: identity(stat, birth),
        };
        self.arrived.lock().push(arrival);
    }

    /// Notes that this, with all in it, is no longer under its name.
    pub fn depart(&self, item: &Item) {
        match item {
            Item::Blob(blob) => _ = self.departed.lock().insert(blob.stamp.inode, blob.origin),
            Item::Folder(folder) => folder.nodes.iter().for_each(|node| self.depart(&node.item)),
            Item::Uncovered { identity: identity @ 1.., .. } => {
                self.departed_uncovered.lock().insert(*identity);
            }
            Item::Aside(file) if file.reason == Reason::Ignored => {
                self.departed_uncovered.lock().insert(file.identity);
                self.departed_marks.lock().insert(file.mark);
            }
            _ => {}
        }
    }

    /// Gives the files that were moved in their `origin`. A rename takes an origin along.
    pub fn settle(self, root: &mut Folder, dir: &Dir) {
        let (departed, uncovered) = (self.departed.into_inner(), self.departed_uncovered.into_inner());
        let marks = self.departed_marks.into_inner();
        let sizes: HashSet<u64> =
            marks.iter().filter_map(|mark| mark::size(*mark)).filter(|size| *size > 0).collect();
        let was_ignored = |Arrival { path, stat, identity, .. }: &Arrival| {
            let (folder, name) = path::split(path);
            let has_known_mark = |dir: Dir| marks.contains(&noted::mark_of(&dir, name, stat));
            uncovered.contains(identity)
                || (sizes.contains(&stat.stamp.size) && dir.descend(folder).is_ok_and(has_known_mark))
        };
        for arrival in self.arrived.into_inner() {
            let origin = match (arrival.older_than_last_scan, departed.get(&arrival.stat.stamp.inode)) {
                (true, Some(origin)) => *origin,
                (older, _) if older || was_ignored(&arrival) => arrival.identity,
                _ => 0,
            };
            if let Some(blob) = (origin != 0).then(|| root.blob_at(&arrival.path)).flatten() {
                blob.origin = origin;
            }
        }
    }
}
