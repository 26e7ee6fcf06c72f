//! One row of a plan, what it would do, and how it is reported.

use super::PlannedRow;
use super::request::Request;
use super::rows::{Row, RowKind};
use super::standing::Standing;
use super::text::{Blobs, Lines};
use crate::api::review::Rejected;
use crate::api::{FileState, PreviewFile, Resolution, flag};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::{Entry, Reason};

pub const EDITED: &str = "edited";
pub const DELETED: &str = "deleted";
pub const IN_THE_WAY: &str = "in-the-way";
pub const MOVED_IN: &str = "moved-in";
pub const CANNOT_STORE: &str = "cannot-store";
pub const IN_USE: &str = "in-use";
pub const MOUNTED: &str = "mounted";
pub const CONFINED: &str = "confined";

pub struct Unit<'a> {
    pub row: Row<'a>,
    pub state: FileState,
    pub reason: Option<&'static str>,
    /// What the request says about this row.
    pub asked: Option<Resolution>,
    /// For each of the row's sides, its entry now and the one wanted. A database's logs follow.
    pub moves: Vec<(&'a [u8], Option<Entry>, Option<Entry>)>,
    /// What `overwrite` removes to make room.
    pub cleared: Vec<RelPath>,
    pub keeps_uncertain: bool,
    /// Only some of its hunks go back, so it keeps its name.
    pub keeps_hunks: bool,
    /// The hunks that go back, if the request names any.
    pub chosen: Option<Vec<Rejected>>,
    /// It needs a large file that the store has not been able to keep.
    pub lacks_large: bool,
}

impl Unit<'_> {
    pub fn goes_ahead(&self) -> bool {
        match self.state {
            FileState::Clean | FileState::Merged => self.asked != Some(Resolution::Keep),
            FileState::Conflict => self.asked == Some(Resolution::Overwrite),
            FileState::Uncovered | FileState::Uncertain => false,
        }
    }

    pub fn conflict(&mut self, reason: &'static str) {
        (self.state, self.reason) = (FileState::Conflict, Some(reason));
    }

    /// A conflict that `overwrite` does not resolve.
    pub fn blocked(&mut self, reason: &'static str) {
        self.conflict(reason);
        self.asked = self.asked.filter(|asked| *asked == Resolution::Keep);
    }

    pub fn uncovered(&mut self, reason: Reason) {
        (self.state, self.reason) = (FileState::Uncovered, Some(reason.name()));
    }

    pub fn report(&self, blobs: Blobs, request: &Request) -> Result<PlannedRow> {
        request.progress.check()?;
        let Self { row, state, .. } = *self;
        let present = self.moves[usize::from(row.old.is_some())];
        let (now, wanted) = (present.1, if self.keeps_hunks { present.2 } else { self.moves[0].2 });
        let is_plain = matches!(row.kind, RowKind::Plain) && state != FileState::Uncovered;
        let mut lines = request.counts.then(Lines::default);
        match (&mut lines, now.and_then(Entry::uncovered)) {
            (Some(lines), None) if is_plain => lines.add_entries(blobs, wanted, now)?,
            (Some(lines), Some(_)) if is_plain => lines.oversized = true,
            (Some(lines), _) => lines.binary = matches!(row.kind, RowKind::Database(_)),
            (None, _) => {}
        }
        let kept = (request.keep_conflicts && state == FileState::Conflict).then_some(Resolution::Keep);
        let by_advice = request.heeds_advice(&row) && !request.skips(&row) && state != FileState::Conflict;
        let resolution = self.asked.or(kept).filter(|_| !by_advice);
        let Standing { scope, unadvised, .. } = row.standing();
        let file = PreviewFile {
            path: path::to_text(row.new.path),
            old_path: row.old.map(|old| path::to_text(old.path)),
            state,
            status: row.status(),
            kind: row.new.chain.kind(),
            uncertain: flag(row.is_uncertain() && !self.keeps_uncertain),
            scope: scope.filter(|_| !self.lacks_large),
            advised: unadvised.map(|_| false),
            git: None,
            by: None,
            reason: self.reason.or(unadvised).map(String::from),
            lost: flag(row.is_lost() || self.lacks_large),
            left_alone: flag(!self.goes_ahead() && (state != FileState::Conflict || resolution.is_some())),
            skipped: flag(request.skips(&row)),
            keeps_uncertain: flag(self.keeps_uncertain),
            keeps_hunks: flag(self.keeps_hunks),
            carried: flag(matches!(row.kind, RowKind::Carried(_)) && state != FileState::Uncovered),
            holder: request
                .holder(&row)
                .filter(|_| self.reason == Some(IN_USE))
                .and_then(|holder| holder.0.clone()),
            resolution,
            additions: lines.as_ref().map(|lines| lines.additions),
            deletions: lines.as_ref().map(|lines| lines.deletions),
            binary: flag(lines.as_ref().is_some_and(|lines| lines.binary)),
            oversized: flag(lines.as_ref().is_some_and(|lines| lines.oversized)),
        };
        Ok(PlannedRow { file, now, wanted })
    }
}
