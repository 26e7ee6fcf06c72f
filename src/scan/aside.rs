//! The files that stay out of the git tree because they are ignored or too large, and how each of them is kept.

use serde::{Deserialize, Serialize};

use super::model::{Folder, Item};
use crate::api::{Scope, Scopes};
use crate::os::{Kind, Stamp, Stat};
use crate::path::{self, RelPath};
use crate::store::large::Sighting;
use crate::store::{Entry, Objects, Oid, Reason};

/// How many ignored files past the budget are kept as large ones.
const MOST_PAST_BUDGET: usize = 2000;

#[derive(Serialize, Deserialize)]
pub struct Aside {
    pub reason: Reason,
    pub stamp: Stamp,
    pub settled: bool,
    pub mark: u64,
    /// 0, or lets `Arrivals` know a very new file again under another name.
    pub identity: u64,
    pub is_link: bool,
    pub is_special: bool,
    pub origin: u64,
    pub keeping: Keeping,
    /// How it stood when it was last kept as a large file.
    pub sighting: Option<Sighting>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Keeping {
    Undecided,
    No,
    /// `None` until it has been read.
    Blob(Option<Oid>),
    Large {
        is_held: bool,
    },
    Unreadable,
    /// A database that was written while it was read.
    Torn,
}

impl Aside {
    /// `earlier` is what had the name until now.
    pub fn new(reason: Reason, stat: &Stat, settled: bool, mark: u64, earlier: &Item) -> Box<Self> {
        let earlier = if let Item::Aside(file) = earlier { Some(file) } else { None };
        let earlier = earlier.filter(|file| file.stamp.inode == stat.stamp.inode);
        Box::new(Self {
            reason,
            stamp: stat.stamp,
            settled,
            mark,
            identity: 0,
            is_link: stat.kind == Kind::Link,
            is_special: !matches!(stat.kind, Kind::File | Kind::Link),
            origin: earlier.map_or(0, |file| file.origin),
            keeping: Keeping::Undecided,
            sighting: earlier.and_then(|file| file.sighting),
        })
    }

    pub fn is_due(&self) -> bool {
        matches!(self.keeping, Keeping::Blob(None) | Keeping::Large { is_held: false })
    }

    /// Whether another try could keep no more of it.
    pub fn is_whole(&self) -> bool {
        !matches!(self.keeping, Keeping::Torn | Keeping::Unreadable)
    }

    pub fn held(&self) -> Option<Sighting> {
        self.sighting.filter(|_| self.keeping == Keeping::Large { is_held: true })
    }

    pub fn kept(&self) -> Option<Entry> {
        let Self { stamp: Stamp { mode, .. }, origin, mark, .. } = *self;
        match self.keeping {
            Keeping::Blob(Some(oid)) if self.is_link => Some(Entry::Link { oid }),
            Keeping::Blob(Some(oid)) => Some(Entry::File { oid, mode, origin: 0 }),
            Keeping::Torn => {
                Some(Entry::Uncovered { reason: Reason::Database, folder: false, mark, seen: None })
            }
            _ => self.held().map(|sighting| Entry::Large { version: sighting.version, mode, origin }),
        }
    }

    pub fn forget_missing(&mut self, objects: &Objects) {
        match &mut self.keeping {
            Keeping::Blob(oid) => *oid = oid.filter(|oid| objects.contains(*oid)),
            Keeping::Large { is_held } => *is_held = false,
            _ => {}
        }
    }
}

/// The sizes at which ignored files stop being stored, and stop being kept at all.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Allotment {
    protect: Scopes,
    stored_below: u64,
    left_out: (u64, u64),
}

impl Allotment {
    /// The smallest files come first, so that a folder of data never crowds out `.env`. Files of one size share one
    /// fate. Needs fresh `totals`.
    pub fn of(root: &Folder, protect: Scopes, budget: u64, max_file_bytes: u64) -> Self {
        let too_large = max_file_bytes.saturating_add(1);
        let mut allotment = Self { protect, stored_below: too_large, left_out: (too_large, too_large) };
        if root.totals.ignored_bytes > budget && protect.has(Scope::Ignored) {
            let mut sizes = Vec::new();
            root.each_aside(&[], &mut |_, file| {
                sizes.extend(
                    (file.reason == Reason::Ignored && file.stamp.size < too_large)
                        .then_some(file.stamp.size),
                );
            });
            sizes.sort_unstable();
            let mut sum = 0;
            let fitting = sizes.iter().take_while(|size| {
                sum += **size;
                sum <= budget
            });
            let first_past = fitting.count();
            allotment.stored_below = sizes.get(first_past).copied().unwrap_or(too_large);
            let first_past = sizes.partition_point(|size| *size < allotment.stored_below);
            allotment.left_out.0 = sizes.get(first_past + MOST_PAST_BUDGET).copied().unwrap_or(too_large);
        }
        allotment
    }

    fn keeping(&self, file: &Aside) -> Keeping {
        let (size, is_ignored) = (file.stamp.size, file.reason == Reason::Ignored);
        if file.is_special || (is_ignored && !self.protect.has(Scope::Ignored)) {
            Keeping::No
        } else if is_ignored && (size < self.stored_below || file.is_link) {
            Keeping::Blob(None)
        } else if self.protect.has(Scope::Large) && !(self.left_out.0..self.left_out.1).contains(&size) {
            Keeping::Large { is_held: false }
        } else {
            Keeping::No
        }
    }

    /// Decides for the files that have changed, or `afresh` for all. Returns whether the folder must be stored again.
    pub fn apply(&self, folder: &mut Folder, afresh: bool) -> bool {
        if folder.totals.aside == 0 || (folder.id.is_some() && !afresh) {
            return false;
        }
        let mut changed = false;
        for node in &mut folder.nodes {
            match &mut node.item {
                Item::Folder(inner) => changed |= self.apply(inner, afresh),
                Item::Aside(file) if file.is_whole() => {
                    let keeping = self.keeping(file);
                    if std::mem::discriminant(&keeping) != std::mem::discriminant(&file.keeping) {
                        (file.keeping, changed) = (keeping, true);
                    }
                }
                _ => {}
            }
        }
        folder.id = folder.id.filter(|_| !changed);
        changed
    }
}

impl Folder {
    /// Needs fresh `totals`. `at` is the folder's own path.
    pub fn each_aside(&self, at: &[u8], visit: &mut impl FnMut(&dyn Fn() -> RelPath, &Aside)) {
        for node in &self.nodes {
            match &node.item {
                Item::Aside(file) => visit(&|| path::join(at, &node.name), file),
                Item::Folder(inner) if inner.totals.aside > 0 => {
                    inner.each_aside(&path::join(at, &node.name), visit)
                }
                _ => {}
            }
        }
    }
}
