//! What a caller asks of a plan, and what the plan must know of the world outside the store.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::rows::{Named, Row};
use crate::api::{Resolution, Scopes};
use crate::os::Holder;
use crate::path::RelPath;
use crate::progress::Progress;

pub struct Request {
    /// `None` is all that are not uncertain.
    pub paths: Option<Named>,
    pub skip: HashSet<RelPath>,
    pub also: HashSet<RelPath>,
    pub scopes: Scopes,
    pub confined: bool,
    pub resolve: HashMap<RelPath, Resolution>,
    pub keep_conflicts: bool,
    pub counts: bool,
    pub may_merge: bool,
    pub max_file_bytes: u64,
    pub folds_case: bool,
    pub progress: Arc<Progress>,
    pub mounts: HashSet<RelPath>,
    /// The databases that some process has open.
    pub in_use: HashMap<RelPath, Holder>,
}

impl Request {
    pub(super) fn selects(&self, row: &Row) -> bool {
        self.paths.as_ref().is_none_or(|paths| row.is_among(paths))
    }

    pub(super) fn wants_uncertain(&self, row: &Row) -> bool {
        row.sides().any(|side| self.also.contains(side.path))
    }

    pub(super) fn leaves_alone(&self, row: &Row) -> bool {
        self.paths.is_none() && row.is_uncertain() && !self.wants_uncertain(row)
    }

    pub(super) fn skips(&self, row: &Row) -> bool {
        row.sides().any(|side| self.skip.contains(side.path))
    }

    pub(super) fn asks(&self, row: &Row) -> Option<Resolution> {
        let resolved = row.sides().find_map(|side| self.resolve.get(side.path)).copied();
        self.skips(row).then_some(Resolution::Keep).or(resolved)
    }

    pub(super) fn holder(&self, row: &Row) -> Option<&Holder> {
        row.sides().find_map(|side| self.in_use.get(side.path))
    }
}
