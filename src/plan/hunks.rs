//! Narrows a row of a plan to some of its hunks, and lists them.

use std::collections::HashSet;

use super::History;
use super::PlannedRow;
use super::planner::Planner;
use super::request::Request;
use super::rows::{Row, RowKind};
use super::runs::{Run, Text};
use super::text::{Blobs, Showing};
use super::unified::Presenter;
use super::unit::{DELETED, EDITED, IN_THE_WAY, MOVED_IN, Unit};
use super::weave::{Hunk, Trail, Weave};
use crate::api::review::{self, HunkState, Rejected};
use crate::api::{FileState, Resolution, flag};
use crate::error::Result;
use crate::path;
use crate::store::{Entry, ObjectKind, Oid};

impl Unit<'_> {
    /// `None` for a row that has no hunks, whatever its files hold.
    pub(super) fn trail(&self, history: &History, request: &Request) -> Option<Trail> {
        let row = self.row.known_part().filter(|_| self.keeps_uncertain).unwrap_or(self.row);
        let now = self.moves.get(usize::from(row.old.is_some()))?.1;
        let has_hunks = matches!(row.kind, RowKind::Plain)
            && self.state != FileState::Uncovered
            && self.reason.is_none_or(|reason| [EDITED, DELETED, IN_THE_WAY, MOVED_IN].contains(&reason))
            && (row.old.is_none() || now.is_some());
        has_hunks.then(|| Trail {
            steps: row.steps(),
            now,
            is_contested: now.is_some() && history.holds_only_copy(&row),
            undone: history.undone_since(&self.row.new.chain.changes, request.undone_hunks(&row)),
        })
    }
}

impl History {
    pub(super) fn holds_only_copy(&self, row: &Row) -> bool {
        !row.old.is_some_and(|old| old.chain.standing.was_ignored) && self.was_moved_in(row.new.chain)
    }
}

fn mode_of(entry: Option<Entry>) -> Option<u16> {
    if let Some(Entry::File { mode, .. }) = entry { Some(mode) } else { None }
}

impl<'a> Planner<'a> {
    fn weave(&self, unit: &Unit) -> Result<Option<(Trail, Weave)>> {
        let Some(trail) = unit.trail(self.arranger.history, self.request) else { return Ok(None) };
        let reverter = &self.reverter;
        let blobs = Blobs { objects: reverter.objects, merged: &reverter.merged, budget: &reverter.budget };
        Ok(trail.weave(blobs)?.map(|weave| (trail, weave)))
    }

    /// Has the row write this text. With the last of its hunks, its name and mode go back too.
    fn want(&mut self, unit: &mut Unit, trail: &Trail, text: Text) {
        let [first, last, now] = [trail.first(), trail.last(), trail.now].map(mode_of);
        let is_whole = !unit.keeps_hunks;
        let mode = first.filter(|_| is_whole && (now == last || now.is_none())).or(now).or(last).or(first);
        let oid = Oid::of(ObjectKind::Blob, &text.bytes);
        let goes = is_whole && first.is_none() && text.bytes.is_empty();
        let wanted = mode.filter(|_| !goes).map(|mode| Entry::File { oid, mode, origin: 0 });
        self.reverter.merged.insert(oid, text.bytes);
        match &mut unit.moves[..] {
            [old, new] if is_whole && old.1.is_none() => (old.2, new.2) = (wanted, None),
            [old, new] => (old.2, new.2, unit.keeps_hunks) = (old.1, wanted, true),
            only => only[0].2 = wanted,
        }
    }

    /// Where hunks of this file have been undone before, a merge would take them for edits, and may stumble over them.
    pub(super) fn undo_remaining_hunks(&mut self, unit: &mut Unit<'a>) -> Result<()> {
        let is_in_doubt = unit.state == FileState::Merged || unit.reason == Some(EDITED);
        if is_in_doubt
            && unit.asked != Some(Resolution::Overwrite)
            && self.request.undone_hunks(&unit.row).is_some()
            && let Some((trail, weave)) = self.weave(unit)?
            && weave.open().all(|hunk| hunk.state == HunkState::Clean)
            && (weave.is_pure || self.request.may_merge)
        {
            (unit.state, unit.reason) = (state_of(&weave), None);
            self.want(unit, &trail, weave.undoing(weave.open()).0);
        }
        Ok(())
    }

    /// Whether it moved with a folder that is not going back. The undo of its lines must not take it out of there.
    fn stays_with_folder(&self, row: &Row) -> bool {
        let stays = |folder: &[u8]| {
            self.arranger.history.renames.folders.contains_key(folder)
                && self.request.paths.as_ref().is_some_and(|named| !named.cover(folder))
        };
        row.old.is_some() && path::ancestors(row.new.path).any(stays)
    }

    /// Leaves the row with only the hunks that the request names. Returns whether it has them all.
    pub(super) fn narrow(&mut self, unit: &mut Unit<'a>, ids: &HashSet<String>) -> Result<bool> {
        let is_named = |hunk: &&Hunk| ids.contains(&hunk.id);
        let has_all = |(_, weave): &(Trail, Weave)| weave.open().filter(is_named).count() == ids.len();
        let mut found = self.weave(unit)?.filter(has_all);
        // A diff shows the uncertain hunks too.
        if found.is_none() && std::mem::take(&mut unit.keeps_uncertain) {
            found = self.weave(unit)?.filter(has_all);
        }
        let Some((trail, weave)) = found else { return Ok(false) };
        let collides = |hunk: &&Hunk| hunk.state == HunkState::Conflict;
        let mut chosen: Vec<&Hunk> = weave.open().filter(is_named).collect();
        let keeps = unit.asked.map_or(self.request.keep_conflicts, |asked| asked == Resolution::Keep);
        if keeps && !chosen.iter().all(collides) {
            chosen.retain(|hunk| !collides(hunk));
            unit.asked = None;
        }
        match chosen.iter().any(collides) {
            true if trail.is_contested => unit.conflict(MOVED_IN),
            true if trail.now.is_none() => unit.conflict(DELETED),
            true if trail.last().is_none() => unit.conflict(IN_THE_WAY),
            true => unit.conflict(EDITED),
            false => (unit.state, unit.reason) = (state_of(&weave), None),
        }
        unit.keeps_hunks = chosen.len() < weave.open().count() || self.stays_with_folder(&unit.row);
        let (text, places) = weave.undoing(chosen.iter().copied());
        self.want(unit, &trail, text);
        let path = path::to_text(if unit.keeps_hunks { unit.row.new.path } else { unit.moves[0].0 });
        let rejected = chosen.iter().zip(places).map(|(hunk, lines)| Rejected {
            path: path.clone(),
            id: hunk.id.clone(),
            line: lines.start as u64 + 1,
            lines: lines.len() as u64,
        });
        unit.chosen = Some(rejected.collect());
        Ok(true)
    }
}

fn state_of(weave: &Weave) -> FileState {
    if weave.is_pure { FileState::Clean } else { FileState::Merged }
}

/// What a plan keeps of a row, to list its hunks when asked.
pub struct RowHunks {
    pub(super) trail: Trail,
    /// If the request named any.
    pub(super) chosen: Option<Vec<Rejected>>,
}

impl RowHunks {
    /// Each from the disk now to its undoing, and whether they are given as Latin-1.
    pub(super) fn list(
        &self,
        blobs: Blobs,
        row: &PlannedRow,
        showing: Showing,
    ) -> Result<Option<(Vec<review::Hunk>, bool)>> {
        let Self { trail, chosen } = self;
        let Some(weave) = trail.weave(blobs)?.filter(|weave| weave.open().next().is_some()) else {
            return Ok(None);
        };
        let (undone, places) = weave.undoing(weave.open());
        let path = path::from_text(&row.file.path);
        let sides = [trail.now.or(trail.last()).is_some(), trail.first().is_some() || undone.count() > 0];
        let sides = sides.map(|exists| exists.then_some(&path[..]));
        let (room, latin1) = ([showing.max_chars; 2], showing.is_latin1(weave.texts()));
        let mut presenter =
            Presenter { trail, weave: &weave, old: &weave.now, new: &undone, sides, room, latin1 };
        let chosen: Option<HashSet<_>> = chosen.as_ref().map(|all| all.iter().map(|own| &own.id).collect());
        let present = |(hunk, new): (&Hunk, _)| {
            let is_passed_over = chosen.as_ref().is_some_and(|ids| !ids.contains(&hunk.id));
            review::Hunk {
                left_alone: flag(is_passed_over || row.file.left_alone.is_some()),
                ..presenter.present(hunk, Run { old: hunk.now.clone(), new })
            }
        };
        Ok(Some((weave.open().zip(places).map(present).collect(), latin1)))
    }
}
