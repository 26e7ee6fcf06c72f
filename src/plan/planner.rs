//! Assesses each row of a history, fits the rows together, and turns those that go ahead into edits.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::Plan;
use super::arrange::{Arranger, Clearing, Targets};
use super::budget::Budget;
use super::history::History;
use super::hunks::RowHunks;
use super::request::Request;
use super::revert::Reverter;
use super::rows::{Named, Row, RowKind, Table};
use super::text::{Blobs, Merged};
use super::unit::{CANNOT_STORE, IN_THE_WAY, Unit};
use crate::api::{FileState, Resolution, Scope};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::scan::Needs;
use crate::store::folder::alike;
use crate::store::{Browser, Difference, Entry, FolderId, Move, Objects, Reason};

pub struct Planner<'a> {
    pub request: &'a Request,
    pub arranger: Arranger<'a>,
    pub reverter: Reverter<'a>,
    pub needs: Needs,
    /// The files whose named hunks have all been found.
    pub narrowed: HashSet<&'a RelPath>,
}

pub fn plan(objects: &Objects, history: &History, now: FolderId, request: &Request) -> Result<Plan> {
    let table = Table::new(objects, history, now)?;
    let arranger = Arranger {
        history,
        now: Browser::new(objects, now),
        ends: history.ends().map(|end| Browser::new(objects, end)).collect(),
        folds_case: request.folds_case,
        spellings: HashMap::new(),
    };
    let reverter = Reverter {
        objects,
        may_merge: request.may_merge,
        merged: Merged::new(),
        budget: Budget::for_merges(),
    };
    let mut planner =
        Planner { request, arranger, reverter, needs: Needs::default(), narrowed: HashSet::new() };
    let (chosen, others): (Vec<_>, Vec<_>) = table.rows().into_iter().partition(|row| request.selects(row));
    let mut units = Vec::new();
    for row in chosen {
        request.progress.check()?;
        units.extend(planner.assess(row)?);
    }
    let outside: Vec<_> =
        units.extract_if(.., |unit| unit.row.standing().scope == Some(Scope::Outside)).collect();
    keep_carried_with_their_folders(&mut units);
    let mut implied = Vec::new();
    for (path, chain) in history.chains.iter().rev().filter(|(path, chain)| table.is_implied(path, chain)) {
        let may_go = !request.skip.contains(path) && !request.mounts.contains(path);
        let created =
            chain.before().is_none() && planner.arranger.now.get(path)?.is_some_and(Entry::is_folder);
        implied.extend((may_go && created).then(|| Row::plain(path, chain)));
    }
    let targets = planner.fit(&mut units, &implied)?;

    // A folder that stays is no row. One that goes is, unless the files that go with it say so already.
    // Nor is an uncovered path that `overwrite` has stored and clears away: it is not left alone.
    let is_target = |unit: &Unit| unit.moves.iter().any(|(path, ..)| targets.contains_key(*path));
    units.retain(|unit| match unit.state {
        FileState::Uncovered => !is_target(unit),
        _ => !unit.goes_ahead() || is_target(unit),
    });
    for row in implied {
        if targets.contains_key(row.new.path) && path::below(&targets, row.new.path).next().is_none() {
            units.extend(planner.assess(row)?.map(|unit| Unit { state: FileState::Clean, ..unit }));
        }
    }
    units.sort_by_key(|unit| unit.row.new.path);
    let going = outside.iter().filter(|unit| unit.goes_ahead()).flat_map(|unit| &unit.moves);
    let outside_edits =
        going.map(|&(path, before, after)| Difference { path: path.to_vec(), before, after }).collect();
    units.extend(outside);
    let ignored = history.chains.iter().filter(|(_, chain)| chain.standing.was_ignored);
    let aside = ignored.map(|(path, _)| path.clone()).collect();

    let Planner { arranger, reverter: Reverter { merged, .. }, needs, narrowed, .. } = planner;
    let is_asked_for = |path: &&RelPath| request.paths.as_ref().is_none_or(|paths| paths.cover(path));
    let stale =
        request.hunks.keys().filter(is_asked_for).filter(|path| !narrowed.contains(path)).min().cloned();
    let hunks = units.iter().filter_map(|unit| {
        let own = RowHunks { trail: unit.trail(history, request)?, chosen: unit.chosen.clone() };
        Some((path::to_text(unit.row.new.path), own))
    });
    let hunks = hunks.collect();
    let blobs = Blobs { objects, merged: &merged, budget: &Budget::for_counts() };
    let rows = units.par_iter().map(|unit| unit.report(blobs, request)).collect::<Result<_>>()?;
    let carried =
        units.iter().filter(|unit| unit.goes_ahead() && matches!(unit.row.kind, RowKind::Carried(_)));
    let moves =
        carried.map(|unit| Move { from: unit.moves[1].0.to_vec(), to: unit.moves[0].0.to_vec() }).collect();
    let is_left = |unit: &&Unit| {
        unit.keeps_uncertain
            || unit.keeps_hunks
            || (!unit.goes_ahead() && unit.state != FileState::Uncovered && !request.heeds_advice(&unit.row))
    };
    let left = units.iter().filter(is_left).map(|unit| unit.row).chain(others);
    let left = left.flat_map(|row| row.sides()).map(|side| side.path.to_vec()).collect();
    Ok(Plan {
        view: objects.view,
        rows,
        edits: arranger.into_edits(targets)?,
        outside: outside_edits,
        aside,
        moves,
        merged,
        left,
        left_beyond: Default::default(),
        needs,
        hunks,
        stale,
    })
}

/// If all the files of a renamed folder stay where they are, so does what would have gone along with them.
fn keep_carried_with_their_folders(units: &mut [Unit]) {
    let folders_of = |going: bool| {
        let renamed =
            units.iter().filter(|unit| unit.row.old.is_some() && matches!(unit.row.kind, RowKind::Plain));
        path::all_ancestors(renamed.filter(|unit| unit.goes_ahead() == going).map(|unit| unit.row.new.path))
    };
    let (going, staying) = (folders_of(true), folders_of(false));
    for unit in units.iter_mut().filter(|unit| unit.goes_ahead()) {
        if matches!(unit.row.kind, RowKind::Carried(folder) if staying.contains(folder) && !going.contains(folder))
        {
            unit.uncovered(unit.row.new.chain.uncovered().unwrap_or(Reason::Database));
        }
    }
}

impl<'a> Planner<'a> {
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
            let is_kept = |unit: &&Unit| {
                !unit.goes_ahead()
                    && (unit.state != FileState::Uncovered
                        || unit.asked == Some(Resolution::Keep)
                        || unit.row.is_lost())
            };
            let kept: HashSet<&[u8]> =
                units.iter().filter(is_kept).flat_map(|unit| &unit.moves).map(|own| own.0).collect();
            // A path that is left absent must not be made as the folder of another.
            let absent =
                units.iter().filter(is_kept).flat_map(|unit| &unit.moves).filter(|own| own.1.is_none());
            let absent = Named::from(absent.map(|own| own.0.to_vec()).collect::<HashSet<_>>());
            let (mut open, mut settled) = (HashSet::new(), true);
            for unit in units.iter_mut().filter(|unit| unit.goes_ahead()) {
                if unit.moves.iter().any(|(path, _, wanted)| wanted.is_some() && absent.cover(path)) {
                    unit.blocked(IN_THE_WAY);
                    settled = false;
                    continue;
                }
                settled &= self.make_way(unit, &targets, &mut open, &kept)?;
            }
            if settled {
                return Ok(targets);
            }
        }
    }

    /// Returns whether the way was clear. If not, the unit has dropped out, or has more to clear. The paths of the
    /// rows that are `kept` are never cleared.
    fn make_way(
        &mut self,
        unit: &mut Unit<'a>,
        targets: &Targets,
        open: &mut HashSet<&'a [u8]>,
        kept: &HashSet<&[u8]>,
    ) -> Result<bool> {
        let mut found = None;
        for (path, _, wanted) in &unit.moves {
            if let (None, Some(entry)) = (&found, wanted) {
                found = self.arranger.obstacle(targets, open, path, *entry)?;
            }
        }
        let Request { skip, mounts, in_use, .. } = self.request;
        let must_stay = |path: &RelPath| {
            kept.contains(&path[..])
                || skip.contains(path)
                || mounts.contains(path)
                || in_use.contains_key(path)
        };
        if unit.cleared.iter().any(must_stay) {
            unit.blocked(IN_THE_WAY);
            return Ok(false);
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
