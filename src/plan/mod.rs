//! Diffs and plans. A plan undoes a history on top of a snapshot of now. It reads only the store.

mod arrange;
mod assess;
mod beyond;
mod budget;
mod carry;
mod chain;
mod databases;
mod diff;
mod hidden;
mod history;
mod hunks;
mod losses;
mod origins;
mod pairing;
mod planner;
mod renames;
mod request;
mod revert;
mod rows;
mod runs;
mod standing;
mod text;
mod unified;
mod unit;
mod weave;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use arrange::is_read_only;
pub use beyond::Beyond;
pub use budget::Budget;
pub use databases::has_companions;
pub use diff::{Description, Outline, blank, describe, diff_of, outline, with_lines};
pub use history::History;
pub use planner::plan;
pub use request::Request;
pub use rows::Named;
pub use runs::{Placer, Run, Text, runs, runs_of_middle};
pub use text::{Blobs, LARGEST_TEXT, Lines, Merged, Showing, merge_blobs, shown};
pub use unified::{Presenter, blocks};
pub use weave::Weave;

use crate::api::review::Rejected;
use crate::api::{FileDiff, FileState, FileStatus, PreviewFile, Scopes, flag};
use crate::error::{Code, Error, Result};
use crate::os::Holder;
use crate::path::{self, RelPath};
use crate::progress::Progress;
use crate::scan::Needs;
use crate::store::folder::alike;
use crate::store::{Browser, Difference, Entry, FolderId, Move, Objects};

pub struct Plan {
    /// The scopes that it was made with.
    pub view: Scopes,
    pub rows: Vec<PlannedRow>,
    /// From the disk now to what is wanted, parents first.
    pub edits: Vec<Difference>,
    /// The same for files outside the workspace, by their absolute paths.
    pub outside: Vec<Difference>,
    /// The paths that were ignored, and stay out of the git tree when they come back.
    pub aside: HashSet<RelPath>,
    /// The pairs of edits that are made by one rename, since the store does not have what they move.
    pub moves: Vec<Move>,
    /// Blobs that the edits need and the store does not have yet.
    pub merged: text::Merged,
    /// The paths of the rows that could go back, and wholly or partly do not.
    left: HashSet<RelPath>,
    /// The positions of the changes of which more would go back with more scopes.
    left_beyond: BTreeSet<usize>,
    /// What the snapshot of now must capture as well, before this plan is any good.
    pub needs: Needs,
    /// By the row's path.
    hunks: HashMap<String, hunks::RowHunks>,
    /// A file that lacks a hunk which the request names.
    stale: Option<RelPath>,
}

/// The positions of the changes of which a plan takes something back, and of those of which it leaves something.
pub struct Reach {
    pub taken: BTreeSet<usize>,
    pub left: BTreeSet<usize>,
}

pub fn in_use(path: &[u8], Holder(holder): &Holder) -> Error {
    let (name, holder) = (path::quoted(path), holder.as_deref().unwrap_or("another program"));
    let message = format!(
        "{name} is a database that {holder} has open. Stop that, or leave it out. Nothing was changed."
    );
    Code::Conflict.error(message).at(path)
}

pub struct PlannedRow {
    pub file: PreviewFile,
    /// What is on disk, and what a restore would put in its place. For a conflict, with `overwrite`.
    pub now: Option<Entry>,
    pub wanted: Option<Entry>,
}

impl Plan {
    /// The rows that the restore writes.
    pub fn going(&self) -> impl Iterator<Item = &PreviewFile> {
        self.rows.iter().map(|row| &row.file).filter(|file| file.left_alone.is_none())
    }

    /// The hunks that it undoes by name.
    pub fn rejected(&self) -> impl Iterator<Item = &Rejected> {
        self.going().filter_map(|file| self.hunks.get(&file.path)?.chosen.as_ref()).flatten()
    }

    pub fn refuse_stale_hunks(&self) -> Result<()> {
        let Some(path) = &self.stale else { return Ok(()) };
        let message = format!("{} no longer has a hunk that was chosen. Preview again.", path::quoted(path));
        Err(Code::PreviewStale.error(message).at(path))
    }

    pub fn refuse_conflicts(&self) -> Result<()> {
        let mut open = self
            .rows
            .iter()
            .map(|row| &row.file)
            .filter(|file| file.state == FileState::Conflict && file.resolution.is_none());
        let Some(first) = open.next() else { return Ok(()) };
        let path = path::from_text(&first.path);
        let why = match first.reason.as_deref() {
            Some(unit::IN_THE_WAY) => "cannot go back, because something else stands in its place",
            Some(unit::MOVED_IN) => {
                "was moved in from a place that snapshots do not cover, so it is the only copy"
            }
            Some(unit::CANNOT_STORE) => "cannot go back, because what stands in its place cannot be stored",
            Some(unit::IN_USE) => return Err(in_use(&path, &Holder(first.holder.clone()))),
            Some(unit::MOUNTED) => "is a mount point, which cannot be replaced",
            _ => "has been changed since",
        };
        let ways = match first.reason.as_deref() {
            Some(unit::CANNOT_STORE | unit::MOUNTED) => "Keep it or leave it out",
            _ => "Keep it, overwrite it or leave it out",
        };
        let more = Some(open.count())
            .filter(|count| *count > 0)
            .map(|count| format!(" There are {count} more conflicts."));
        let message = format!(
            "{} {why}.{} {ways}. Nothing was changed.",
            path::quoted(&path),
            more.unwrap_or_default()
        );
        Err(Code::Conflict.error(message).at(&path))
    }

    /// How far this takes back `history`. Unless it was `planned` on all of that, only what ends up as it began counts.
    pub fn reach(&self, objects: &Objects, history: &History, now: FolderId, planned: bool) -> Result<Reach> {
        let (mut now, mut reach) =
            (Browser::new(objects, now), Reach { taken: BTreeSet::new(), left: BTreeSet::new() });
        reach.left.extend(self.left_beyond.iter().filter(|_| planned));
        for (path, chain) in history.outside.iter().filter(|(_, chain)| chain.uncovered().is_none()) {
            reach
                .taken
                .extend(self.outside.iter().filter(|edit| edit.path == *path).flat_map(|_| &chain.changes));
            reach.left.extend(chain.changes.iter().filter(|_| self.left.contains(path)));
        }
        for (path, chain) in history.chains.iter().filter(|(_, chain)| chain.uncovered().is_none()) {
            let edit =
                self.edits.binary_search_by(|edit| edit.path.cmp(path)).ok().map(|n| self.edits[n].after);
            if edit.is_some() {
                reach.taken.extend(&chain.changes);
            }
            let may_be_left = self.left.contains(path) || (!planned && !history.is_implied(path, chain));
            if may_be_left && !alike(edit.map_or_else(|| now.get(path), Ok)?, chain.before()) {
                reach.left.extend(&chain.changes);
            }
        }
        Ok(reach)
    }

    /// Patches from the disk now to what the restore would write.
    pub fn patches(
        &self,
        objects: &Objects,
        paths: &HashSet<RelPath>,
        showing: Showing,
        progress: &Progress,
    ) -> Result<Vec<FileDiff>> {
        let blobs = text::Blobs { objects, merged: &self.merged, budget: &budget::Budget::for_counts() };
        // Hunks take several comparisons, which must not cost other files their patches.
        let for_hunks = text::Blobs { budget: &budget::Budget::for_counts(), ..blobs };
        let patch = |row @ PlannedRow { file, now, wanted }: &PlannedRow| {
            let (from, to) =
                (path::from_text(&file.path), path::from_text(file.old_path.as_ref().unwrap_or(&file.path)));
            if !paths.contains(&from) && !paths.contains(&to) {
                return Ok(None);
            }
            progress.check()?;
            let hunks = self.hunks.get(&file.path).map(|own| own.list(for_hunks, row, showing));
            let (hunks, latin1) = hunks.transpose()?.flatten().unzip();
            let to = if file.keeps_hunks.is_some() { from.clone() } else { to };
            let (old, new) = (now.and_then(Entry::blob), wanted.and_then(Entry::blob));
            let mut lines = text::Lines { hunks: Some(Vec::new()), ..text::Lines::default() };
            match now.and_then(Entry::uncovered) {
                Some(reason) => lines.oversized = reason == crate::store::Reason::TooLarge,
                None if file.state == FileState::Uncovered => {}
                None => lines.add_entries(blobs, *now, *wanted)?,
            }
            lines.latin1 = latin1.unwrap_or_else(|| showing.is_latin1(&lines.hunks));
            let status = match (file.status, now, wanted) {
                (FileStatus::Renamed | FileStatus::Uncovered, ..) => file.status,
                (_, None, _) => FileStatus::Added,
                (_, _, None) => FileStatus::Deleted,
                _ => FileStatus::Modified,
            };
            let outline = FileDiff {
                old_path: file.old_path.clone(),
                scope: file.scope,
                // It may have been an ignored file under its old name.
                secret: flag(self.hunks.get(&file.path).is_some_and(|own| own.trail.is_contested)),
                hunks,
                ..diff::blank(&from, status, file.kind)
            };
            Ok(Some(diff::with_lines(
                outline,
                lines,
                [old.map(|_| &from[..]), new.map(|_| &to[..])],
                showing.max_chars,
            )))
        };
        self.rows.iter().filter_map(|row| patch(row).transpose()).collect()
    }
}
