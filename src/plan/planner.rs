//! Gives each row of a history its state, and turns the rows that go ahead into edits.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::arrange::{Arranger, Clearing, Targets, can_rescue};
use super::history::History;
use super::revert::{Reverted, Reverter};
use super::rows::{Row, Side, rows};
use super::{Plan, PlannedRow, diff};
use crate::api::{FileState, PreviewFile, Resolution, flag};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::scan::Needs;
use crate::store::folder::alike;
use crate::store::snapshot::Browser;
use crate::store::{Entry, FolderId, Objects};

const EDITED: &str = "edited";
const DELETED: &str = "deleted";
pub const IN_THE_WAY: &str = "in-the-way";
pub const MOVED_IN: &str = "moved-in";
pub const CANNOT_STORE: &str = "cannot-store";

pub struct Request {
    /// `None` is all that are not uncertain.
    pub paths: Option<HashSet<RelPath>>,
    pub skip: HashSet<RelPath>,
    pub also: HashSet<RelPath>,
    pub resolve: HashMap<RelPath, Resolution>,
    pub keep_conflicts: bool,
    pub counts: bool,
    pub may_merge: bool,
    pub max_file_bytes: u64,
    pub folds_case: bool,
}

/// One row, and what it would do.
struct Unit<'a> {
    row: Row<'a>,
    state: FileState,
    reason: Option<&'static str>,
    /// What the request says about this row.
    asked: Option<Resolution>,
    /// For each of the row's sides, its entry now and the one wanted.
    moves: Vec<(&'a [u8], Option<Entry>, Option<Entry>)>,
    /// What `overwrite` removes to make room.
    cleared: Vec<RelPath>,
}

impl Unit<'_> {
    fn goes_ahead(&self) -> bool {
        match self.state {
            FileState::Clean | FileState::Merged => self.asked != Some(Resolution::Keep),
            FileState::Conflict => self.asked == Some(Resolution::Overwrite),
            FileState::Uncovered | FileState::Uncertain => false,
        }
    }

    fn conflict(&mut self, reason: &'static str) {
        (self.state, self.reason) = (FileState::Conflict, Some(reason));
    }
}

struct Planner<'a> {
    request: &'a Request,
    arranger: Arranger<'a>,
    reverter: Reverter<'a>,
    needs: Needs,
}

pub fn plan(objects: &Objects, history: &History, now: FolderId, request: &Request) -> Result<Plan> {
    let arranger = Arranger {
        history,
        now: Browser::new(objects, now),
        ends: history.ends.iter().map(|end| Browser::new(objects, end.root)).collect(),
        folds_case: request.folds_case,
        spellings: HashMap::new(),
    };
    let reverter = Reverter { objects, may_merge: request.may_merge, merged: HashMap::new() };
    let mut planner = Planner { request, arranger, reverter, needs: Needs::default() };
    let mut units = Vec::new();
    for row in rows(objects, history)?.into_iter().filter(|row| request.selects(row)) {
        units.extend(planner.assess(row)?);
    }
    let mut implied = Vec::new();
    for (path, chain) in history.chains.iter().rev().filter(|(path, chain)| history.is_implied(path, chain)) {
        let created =
            chain.before().is_none() && planner.arranger.now.get(path)?.is_some_and(Entry::is_folder);
        implied.extend(created.then_some(Row { new: Side { path, chain }, old: None }));
    }
    let targets = planner.fit(&mut units, &implied)?;

    // A folder that stays is no row. One that goes is, unless the files that go with it say so already.
    units
        .retain(|unit| !unit.goes_ahead() || unit.moves.iter().any(|(path, ..)| targets.contains_key(*path)));
    for row in implied {
        if targets.contains_key(row.new.path) && path::below(&targets, row.new.path).next().is_none() {
            units.extend(planner.assess(row)?.map(|unit| Unit { state: FileState::Clean, ..unit }));
        }
    }
    units.sort_by_key(|unit| unit.row.new.path);
    let rows = units.par_iter().map(|unit| report(objects, unit, request)).collect::<Result<_>>()?;
    let Planner { arranger, reverter, needs, .. } = planner;
    Ok(Plan { rows, edits: arranger.into_edits(targets)?, merged: reverter.merged, needs })
}

impl Request {
    fn selects(&self, row: &Row) -> bool {
        self.paths.as_ref().is_none_or(|paths| row.is_among(paths))
    }

    fn leaves_alone(&self, row: &Row) -> bool {
        self.paths.is_none() && row.is_uncertain() && !row.sides().any(|side| self.also.contains(side.path))
    }

    fn skips(&self, row: &Row) -> bool {
        row.sides().any(|side| self.skip.contains(side.path))
    }
}

impl<'a> Planner<'a> {
    /// The row's state, as if nothing else stood in its way. `None` if it is already as before.
    fn assess(&mut self, row: Row<'a>) -> Result<Option<Unit<'a>>> {
        let asked = row.sides().find_map(|side| self.request.resolve.get(side.path)).copied();
        let asked = self.request.skips(&row).then_some(Resolution::Keep).or(asked);
        let mut unit = Unit {
            row,
            state: FileState::Clean,
            reason: None,
            asked,
            moves: Vec::new(),
            cleared: Vec::new(),
        };
        for Side { path, chain } in row.sides() {
            unit.moves.push((path, self.arranger.now.get(path)?, chain.before()));
        }
        if let Some(reason) = row.new.chain.uncovered() {
            let (_, now, before) = unit.moves[0];
            let is_back = before.and_then(Entry::uncovered).is_none() && alike(now, before);
            return Ok((!is_back).then(|| Unit {
                state: FileState::Uncovered,
                reason: Some(reason.name()),
                ..unit
            }));
        }
        let hidden =
            unit.moves.iter().filter_map(|(path, now, _)| Some((*path, now.and_then(Entry::uncovered)?)));
        let hidden: Vec<_> = hidden.collect();
        if hidden.is_empty() {
            self.revert(&mut unit)?;
        }
        for (path, reason) in hidden {
            if reason.is_by_rule() {
                self.needs.reveal.insert(path.to_vec());
            } else if can_rescue(reason) && (asked == Some(Resolution::Overwrite) || self.was_large(path)?) {
                self.needs.rescue.insert(path.to_vec());
            }
            unit.conflict(if can_rescue(reason) { EDITED } else { CANNOT_STORE });
            unit.asked = unit.asked.filter(|asked| *asked == Resolution::Keep);
        }
        if self.request.leaves_alone(&row) {
            (unit.state, unit.reason) = (FileState::Uncertain, None);
        }
        Ok(unit.moves.iter().any(|(_, now, wanted)| !alike(*now, *wanted)).then_some(unit))
    }

    /// Whether the changes left a file over the size cap here. Then a large one now may be that very file.
    fn was_large(&self, path: &[u8]) -> Result<bool> {
        let left = self.arranger.history.chains.get(path).and_then(|chain| chain.after()?.blob());
        left.map_or(Ok(false), |oid| Ok(self.reverter.objects.size(oid)? > self.request.max_file_bytes))
    }

    /// Works out the wanted entries. They stay as they were before the changes, unless a merge succeeds.
    fn revert(&mut self, unit: &mut Unit<'a>) -> Result<()> {
        let outcomes = match unit.moves[..] {
            // A renamed file goes back to its old name with the edits made since.
            [(_, None, _), (_, now @ Some(Entry::File { .. }), _)] => {
                vec![self.reverter.revert(now, &unit.row.steps())?, Reverted::Clean(None)]
            }
            _ => {
                let sides = unit.row.sides().zip(&unit.moves);
                sides
                    .map(|(side, (_, now, _))| self.reverter.revert(*now, &side.chain.0))
                    .collect::<Result<_>>()?
            }
        };
        let failed = outcomes.iter().position(|outcome| matches!(outcome, Reverted::Conflict));
        let exists = unit.moves.last().is_some_and(|(_, now, _)| now.is_some());
        if let Some(side) = failed {
            let was_deleted = unit.row.sides().nth(side).is_some_and(|side| side.chain.after().is_none());
            let taken = was_deleted && unit.moves[side].1.is_some();
            unit.conflict(if taken {
                IN_THE_WAY
            } else if exists {
                EDITED
            } else {
                DELETED
            });
        } else if exists && self.arranger.history.was_moved_in(unit.row.new.chain) {
            unit.conflict(MOVED_IN);
        } else {
            let exact = unit.moves.clone();
            for (outcome, (.., wanted)) in outcomes.into_iter().zip(&mut unit.moves) {
                match outcome {
                    Reverted::Merged(entry) => (unit.state, *wanted) = (FileState::Merged, entry),
                    Reverted::Clean(entry) => *wanted = entry,
                    Reverted::Conflict => {}
                }
            }
            if unit.asked == Some(Resolution::Overwrite) {
                unit.moves = exact;
            }
        }
        Ok(())
    }

    /// The entries to end up with. A row that is blocked drops out, which may block another, so this repeats.
    fn fit(&mut self, units: &mut [Unit<'a>], created_folders: &[Row]) -> Result<Targets> {
        loop {
            let active = || units.iter().filter(|unit| unit.goes_ahead());
            let moves =
                active().flat_map(|unit| &unit.moves).filter(|(_, now, wanted)| !alike(*now, *wanted));
            let mut targets: Targets = moves.map(|(path, _, wanted)| (path.to_vec(), *wanted)).collect();
            for path in active().flat_map(|unit| &unit.cleared) {
                targets.entry(path.clone()).or_insert(None);
            }
            for row in created_folders {
                let asked_for = self.request.selects(row) && !self.request.leaves_alone(row);
                if asked_for || path::below(&targets, row.new.path).next().is_some() {
                    targets.entry(row.new.path.to_vec()).or_insert(None);
                }
            }
            self.arranger.spare_occupied_folders(&mut targets)?;
            let mut settled = true;
            for unit in units.iter_mut().filter(|unit| unit.goes_ahead()) {
                settled &= self.make_way(unit, &targets)?;
            }
            if settled {
                return Ok(targets);
            }
        }
    }

    /// Returns whether the way was clear. If not, the unit has dropped out, or has more to clear.
    fn make_way(&mut self, unit: &mut Unit, targets: &Targets) -> Result<bool> {
        let mut found = None;
        for (path, _, wanted) in &unit.moves {
            if let (None, Some(entry)) = (&found, wanted) {
                found = self.arranger.obstacle(targets, path, *entry)?;
            }
        }
        let Some(obstacle) = found else { return Ok(true) };
        let overwrite = unit.asked == Some(Resolution::Overwrite);
        unit.conflict(IN_THE_WAY);
        match self.arranger.clearing(&obstacle)? {
            Clearing::Ready(paths) if overwrite && !unit.cleared.contains(&obstacle) => {
                unit.cleared.extend(paths);
                return Ok(false);
            }
            Clearing::AfterRescue if overwrite => _ = self.needs.rescue.insert(obstacle),
            Clearing::Impossible => unit.conflict(CANNOT_STORE),
            _ => {}
        }
        unit.asked = None;
        Ok(false)
    }
}

fn report(objects: &Objects, unit: &Unit, request: &Request) -> Result<PlannedRow> {
    let Unit { row, state, .. } = *unit;
    let lines = request.counts.then(|| diff::count_lines(objects, &row, false)).transpose()?;
    let kept = (request.keep_conflicts && state == FileState::Conflict).then_some(Resolution::Keep);
    let file = PreviewFile {
        path: path::to_text(row.new.path),
        old_path: row.old.map(|old| path::to_text(old.path)),
        state,
        status: row.status(),
        kind: row.new.chain.kind(),
        uncertain: flag(row.is_uncertain()),
        reason: unit.reason.map(String::from),
        lost: flag(state == FileState::Uncovered && row.new.chain.after().is_none()),
        left_alone: flag(
            !unit.goes_ahead() && (state != FileState::Conflict || unit.asked.or(kept).is_some()),
        ),
        skipped: flag(request.skips(&row)),
        keeps_uncertain: None,
        carried: None,
        holder: None,
        resolution: unit.asked.or(kept),
        additions: lines.as_ref().map(|lines| lines.additions),
        deletions: lines.as_ref().map(|lines| lines.deletions),
        binary: flag(lines.as_ref().is_some_and(|lines| lines.binary)),
        oversized: flag(lines.as_ref().is_some_and(|lines| lines.oversized)),
    };
    Ok(PlannedRow { file, now: unit.moves.last().and_then(|last| last.1), wanted: unit.moves[0].2 })
}
