//! Diffs and plans. A plan undoes a history on top of a snapshot of now. It reads only the store.

mod arrange;
mod diff;
mod history;
mod origins;
mod planner;
mod revert;
mod rows;
mod text;

use std::collections::{HashMap, HashSet};

pub use arrange::is_read_only;
pub use diff::describe;
pub use history::History;
pub use planner::{Request, plan};

use crate::api::{FileDiff, FileState, FileStatus, PreviewFile};
use crate::error::{Code, Result};
use crate::path::{self, RelPath};
use crate::scan::Needs;
use crate::store::{Difference, Entry, Objects, Oid};

pub struct Plan {
    pub rows: Vec<PlannedRow>,
    /// From the disk now to what is wanted, parents first.
    pub edits: Vec<Difference>,
    /// Blobs that the edits need and the store does not have yet.
    pub merged: HashMap<Oid, Vec<u8>>,
    /// What the snapshot of now must capture as well, before this plan is any good.
    pub needs: Needs,
}

pub struct PlannedRow {
    pub file: PreviewFile,
    /// What is on disk, and what a restore would put in its place. For a conflict, with `overwrite`.
    pub now: Option<Entry>,
    pub wanted: Option<Entry>,
}

impl Plan {
    pub fn refuse_conflicts(&self) -> Result<()> {
        let mut open = self
            .rows
            .iter()
            .map(|row| &row.file)
            .filter(|file| file.state == FileState::Conflict && file.resolution.is_none());
        let Some(first) = open.next() else { return Ok(()) };
        let path = path::from_text(&first.path);
        let why = match first.reason.as_deref() {
            Some(planner::IN_THE_WAY) => "cannot go back, because something else stands in its place",
            Some(planner::MOVED_IN) => {
                "was moved in from a place that snapshots do not cover, so it is the only copy"
            }
            Some(planner::CANNOT_STORE) => {
                "cannot go back, because what stands in its place cannot be stored"
            }
            _ => "has been changed since",
        };
        let more = Some(open.count())
            .filter(|count| *count > 0)
            .map(|count| format!(" There are {count} more conflicts."));
        let message = format!(
            "{} {why}.{} Keep it, overwrite it or leave it out. Nothing was changed.",
            path::quoted(&path),
            more.unwrap_or_default()
        );
        Err(Code::Conflict.error(message).at(&path))
    }

    /// Patches from the disk now to what the restore would write.
    pub fn patches(
        &self,
        objects: &Objects,
        paths: &HashSet<RelPath>,
        max_chars: usize,
    ) -> Result<Vec<FileDiff>> {
        let blobs = revert::Blobs { objects, merged: &self.merged };
        let patch = |PlannedRow { file, now, wanted }: &PlannedRow| {
            let (from, to) =
                (path::from_text(&file.path), path::from_text(file.old_path.as_ref().unwrap_or(&file.path)));
            if !paths.contains(&from) && !paths.contains(&to) {
                return Ok(None);
            }
            let (old, new) = (now.and_then(Entry::blob), wanted.and_then(Entry::blob));
            let mut lines = text::Lines { hunks: Some(Vec::new()), ..text::Lines::default() };
            match now.and_then(Entry::uncovered) {
                Some(reason) => lines.oversized = reason == crate::store::Reason::TooLarge,
                None if file.state == FileState::Uncovered => {}
                None => lines.add(&blobs.load(old)?, &blobs.load(new)?)?,
            }
            let status = match (file.status, now, wanted) {
                (FileStatus::Renamed | FileStatus::Uncovered, ..) => file.status,
                (_, None, _) => FileStatus::Added,
                (_, _, None) => FileStatus::Deleted,
                _ => FileStatus::Modified,
            };
            let outline =
                FileDiff { old_path: file.old_path.clone(), ..diff::blank(&from, status, file.kind) };
            Ok(Some(diff::with_lines(
                outline,
                lines,
                [old.map(|_| &from[..]), new.map(|_| &to[..])],
                max_chars,
            )))
        };
        self.rows.iter().filter_map(|row| patch(row).transpose()).collect()
    }
}
