//! Gives one row its state, as if nothing else stood in its way.

use super::arrange::can_rescue;
use super::chain::is_ignored;
use super::databases::{Database, are_same};
use super::planner::Planner;
use super::revert::Reverted;
use super::rows::{Row, RowKind, Side};
use super::unit::{CANNOT_STORE, CONFINED, DELETED, EDITED, IN_THE_WAY, IN_USE, MOUNTED, MOVED_IN, Unit};
use crate::api::{FileState, Resolution, Scope};
use crate::error::Result;
use crate::path;
use crate::store::folder::alike;
use crate::store::{Entry, Reason};

impl<'a> Planner<'a> {
    /// `None` if the row is already as before.
    pub fn assess(&mut self, row: Row<'a>) -> Result<Option<Unit<'a>>> {
        let (mut unit, request) = (self.assess_all_hunks(row)?, self.request);
        if let Some((unit, (path, ids))) = unit.as_mut().zip(request.named_hunks(&row))
            && (request.skips(&row) || self.narrow(unit, ids)?)
        {
            self.narrowed.insert(path);
        }
        Ok(unit)
    }

    fn assess_all_hunks(&mut self, row: Row<'a>) -> Result<Option<Unit<'a>>> {
        let wants_all =
            self.request.wants_uncertain(&row) || self.request.asks(&row) == Some(Resolution::Overwrite);
        if let Some(known) = row.known_part().filter(|_| !wants_all)
            && let Some(unit) = self.assess_whole(known)?
            && matches!(unit.state, FileState::Clean | FileState::Merged)
        {
            return Ok(Some(Unit { row, keeps_uncertain: true, ..unit }));
        }
        let mut unit = self.assess_whole(row)?;
        if let Some(unit) =
            unit.as_mut().filter(|unit| unit.state != FileState::Uncovered && self.request.leaves_alone(&row))
        {
            (unit.state, unit.reason) = (FileState::Uncertain, None);
        }
        Ok(unit)
    }

    fn assess_whole(&mut self, row: Row<'a>) -> Result<Option<Unit<'a>>> {
        let (asked, moves, cleared) = (self.request.asks(&row), Vec::new(), Vec::new());
        let mut unit = Unit {
            row,
            state: FileState::Clean,
            reason: None,
            asked,
            moves,
            cleared,
            keeps_uncertain: false,
            keeps_hunks: false,
            chosen: None,
            lacks_large: false,
        };
        if row.new.chain.standing.scope == Some(Scope::Outside) {
            return self.assess_outside(unit);
        }
        for Side { path, chain } in row.sides() {
            unit.moves.push((path, self.arranger.now.get(path)?, chain.before()));
        }
        let is_needed = match row.kind {
            RowKind::Plain => self.assess_plain(&mut unit)?,
            RowKind::Database(database) => self.assess_database(&mut unit, database),
            RowKind::Carried(_) => return self.assess_carried(unit).map(Some),
        };
        self.check_scope(&mut unit);
        let is_mounted = |(path, now, wanted): &(&[u8], Option<Entry>, Option<Entry>)| {
            self.request.mounts.contains(*path)
                && !(now.is_some_and(Entry::is_folder) && wanted.is_some_and(Entry::is_folder))
        };
        let was_stored = row.sides().all(|side| side.chain.before().and_then(Entry::uncovered).is_none());
        if was_stored && self.request.holder(&row).is_some() {
            unit.blocked(IN_USE);
        } else if unit.state != FileState::Uncovered && unit.moves.iter().any(is_mounted) {
            unit.blocked(MOUNTED);
        }
        Ok(is_needed.then_some(unit))
    }

    fn check_scope(&self, unit: &mut Unit) {
        let is_at_hand = |version| {
            unit.moves.iter().any(|(_, now, _)| now.and_then(Entry::large) == Some(version))
                || self.reverter.objects.large.has(version)
        };
        if !unit.moves.iter().filter_map(|(.., wanted)| wanted.and_then(Entry::large)).all(is_at_hand) {
            unit.lacks_large = true;
            unit.uncovered(Reason::TooLarge);
        } else if unit.row.standing().scope.is_some_and(|scope| !self.request.scopes.has(scope)) {
            unit.uncovered(Reason::Ignored);
        }
    }

    fn assess_outside(&mut self, mut unit: Unit<'a>) -> Result<Option<Unit<'a>>> {
        let Side { path, chain } = unit.row.new;
        let now = self.request.outside.get(path).copied().unwrap_or(Some(Entry::unknown(Reason::Unreadable)));
        unit.moves.push((path, now, chain.before()));
        match chain.uncovered().or(now.and_then(Entry::uncovered)) {
            Some(reason) => unit.uncovered(reason),
            None => self.revert(&mut unit)?,
        }
        if self.request.confined {
            (unit.state, unit.reason) = (FileState::Uncovered, Some(CONFINED));
        }
        Ok((!alike(now, unit.moves[0].2) || chain.lost).then_some(unit))
    }

    /// Returns whether there is anything to do or to say.
    fn assess_plain(&mut self, unit: &mut Unit<'a>) -> Result<bool> {
        if let Some(reason) = unit.row.uncovered() {
            let (path, _, before) = unit.moves[0];
            unit.uncovered(reason);
            let is_back = before.and_then(Entry::uncovered).is_none()
                && alike(self.arranger.now.get_seen(path)?, before);
            return Ok(!is_back || unit.row.is_lost());
        }
        let hidden =
            unit.moves.iter().filter_map(|(path, now, _)| Some((*path, now.and_then(Entry::uncovered)?)));
        let hidden: Vec<_> = hidden.collect();
        if hidden.is_empty() {
            self.revert(unit)?;
        }
        // An ignored file may have slipped past the budget since, and yet be as the changes left it.
        for (side, (path, now, _)) in unit.row.sides().zip(&unit.moves) {
            let size = now.and_then(Entry::large).map(|version| version.size);
            if size.is_some_and(|size| size <= self.request.max_file_bytes)
                && side.chain.after().and_then(Entry::blob).is_some()
            {
                self.needs.reveal.insert(path.to_vec());
            }
        }
        for (path, reason) in hidden {
            // An older version stored the files of some repositories, which must never go back one by one.
            if reason == Reason::Repository
                && (unit.row.new.chain.after().is_some_and(Entry::is_folder)
                    || self.is_inside_uncovered(path)?)
            {
                unit.uncovered(reason);
                break;
            }
            if reason.is_by_rule() {
                self.needs.reveal.insert(path.to_vec());
            } else if can_rescue(reason)
                && (unit.asked == Some(Resolution::Overwrite) || self.was_large(path)?)
            {
                self.needs.rescue.insert(path.to_vec());
            }
            unit.blocked(match reason {
                // It was being written while the snapshot was taken.
                Reason::Database => IN_USE,
                _ if can_rescue(reason) => EDITED,
                _ => CANNOT_STORE,
            });
        }
        Ok(unit.moves.iter().any(|(_, now, wanted)| !alike(*now, *wanted)))
    }

    fn is_inside_uncovered(&mut self, path: &[u8]) -> Result<bool> {
        Ok(self.arranger.now.get(path::split(path).0)?.and_then(Entry::uncovered).is_some())
    }

    fn assess_carried(&mut self, mut unit: Unit<'a>) -> Result<Unit<'a>> {
        let [(to, ..), (from, entry, _)] = unit.moves[..] else {
            unreachable!("a carried row has two sides")
        };
        // One rename must do it, which it cannot across mounts, or into a folder that is yet to change its case.
        let is_between = |mount: &Vec<u8>| path::is_within(from, mount) != path::is_within(to, mount);
        if self.request.mounts.iter().any(is_between) || self.arranger.has_twin_above(to)? {
            unit.uncovered(entry.and_then(Entry::uncovered).unwrap_or(Reason::Database));
        }
        Ok(unit)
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
            [(_, None, _), (_, now @ Some(Entry::File { .. } | Entry::Large { .. }), _)] => {
                vec![self.reverter.revert(now, &unit.row.steps())?, Reverted::Clean(None)]
            }
            _ => {
                let sides = unit.row.sides().zip(&unit.moves);
                sides
                    .map(|(side, (_, now, _))| self.reverter.revert(*now, &side.chain.steps))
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
        } else if exists && self.arranger.history.holds_only_copy(&unit.row) {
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
        self.undo_remaining_hunks(unit)
    }

    /// Returns whether there is anything to do or to say.
    fn assess_database(&mut self, unit: &mut Unit<'a>, database: &'a Database) -> bool {
        let Database { paths, before, after, now, interrupted, .. } = database;
        if let Some(reason) = database.uncovered() {
            unit.uncovered(reason);
            return database.chain.lost || !are_same(*now, *before);
        }
        let wanted = [before[0], before[1], before[2], None]
            .map(|entry| entry.filter(|entry| entry.uncovered().is_none()));
        // An uncovered member is by now an index or an empty log, which SQLite starts afresh.
        let others =
            (1..paths.len()).filter(|n| now[*n].and_then(Entry::uncovered).is_none() || wanted[*n].is_some());
        for n in others {
            match now[n].and_then(Entry::uncovered) {
                None => unit.moves.push((&paths[n], now[n], wanted[n])),
                Some(_) => unit.uncovered(Reason::Database),
            }
        }
        if unit.state == FileState::Clean
            && (*interrupted || !are_same(*now, *after) || !alike(unit.moves[0].1, now[0]))
        {
            unit.conflict(if unit.moves[0].1.is_some() { EDITED } else { DELETED });
        }
        let is_needed = !are_same(*now, *before);
        // The index is removed, so like all else it is stored first.
        if is_needed && self.request.scopes.has(Scope::Ignored) && is_ignored(now[3]) {
            self.needs.reveal.insert(paths[3].clone());
        }
        is_needed
    }
}
