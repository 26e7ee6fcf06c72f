//! What a caller asks of a plan, and what the plan must know of the world outside the store.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::rows::{Named, Row};
use crate::api::{Resolution, Scopes};
use crate::os::Holder;
use crate::path::RelPath;
use crate::progress::Progress;
use crate::timeline::UndoneHunk;

pub struct Request {
    /// `None` is all that are not uncertain.
    pub paths: Option<Named>,
    /// Only the rows that the changes at these positions have a part in.
    pub changed_by: Option<HashSet<usize>>,
    pub skip: HashSet<RelPath>,
    pub also: HashSet<RelPath>,
    pub scopes: Scopes,
    pub confined: bool,
    pub resolve: HashMap<RelPath, Resolution>,
    /// The ids of the only hunks to undo, by file. No set is empty.
    pub hunks: HashMap<RelPath, HashSet<String>>,
    /// Those that restores have undone by name, for each file that has ever had one.
    pub undone: HashMap<RelPath, Vec<UndoneHunk>>,
    pub keep_conflicts: bool,
    pub counts: bool,
    pub may_merge: bool,
    pub max_file_bytes: u64,
    pub folds_case: bool,
    pub progress: Arc<Progress>,
    pub mounts: HashSet<RelPath>,
    /// How the files outside the workspace are now.
    pub outside: crate::store::outside::Files,
    /// The databases that some process has open.
    pub in_use: HashMap<RelPath, Holder>,
}

impl Request {
    pub(super) fn selects(&self, row: &Row) -> bool {
        let mut changes = row.sides().flat_map(|side| &side.chain.changes);
        self.paths.as_ref().is_none_or(|paths| row.is_among(paths))
            && self.changed_by.as_ref().is_none_or(|wanted| changes.any(|own| wanted.contains(own)))
    }

    pub(super) fn wants_uncertain(&self, row: &Row) -> bool {
        row.sides().any(|side| self.also.contains(side.path))
    }

    pub(super) fn leaves_alone(&self, row: &Row) -> bool {
        self.paths.is_none()
            && row.is_uncertain()
            && !self.wants_uncertain(row)
            && self.named_hunks(row).is_none()
    }

    pub(super) fn named_hunks(&self, row: &Row) -> Option<(&RelPath, &HashSet<String>)> {
        row.sides().find_map(|side| self.hunks.get_key_value(side.path))
    }

    pub(super) fn undone_hunks(&self, row: &Row) -> Option<&Vec<UndoneHunk>> {
        row.sides().filter_map(|side| self.undone.get(side.path)).last()
    }

    pub(super) fn skips(&self, row: &Row) -> bool {
        !self.skip.is_empty() && row.names().any(|name| self.skip.contains(&*name))
    }

    /// Whether the row is left alone for want of being named.
    pub(super) fn heeds_advice(&self, row: &Row) -> bool {
        let is_named = |path: &[u8]| self.paths.as_ref().is_some_and(|named| named.paths.contains(path));
        row.standing().unadvised.is_some()
            && !self.wants_uncertain(row)
            && self.named_hunks(row).is_none()
            && !row.sides().any(|side| is_named(side.path) || self.resolve.contains_key(side.path))
    }

    pub(super) fn asks(&self, row: &Row) -> Option<Resolution> {
        let resolved = row.names().find_map(|name| self.resolve.get(&*name)).copied();
        (self.skips(row) || self.heeds_advice(row)).then_some(Resolution::Keep).or(resolved)
    }

    pub(super) fn holder(&self, row: &Row) -> Option<&Holder> {
        row.sides().find_map(|side| self.in_use.get(side.path))
    }
}
