//! The repositories' part of a plan: its rows, and the state that the restore leaves.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::advice::{spare_others_work, spare_stashed_work};
use super::folders::{edit_at, edit_folders, require_folders};
use super::history::History;
use super::names::{self, HEAD, STASH_LOG};
use super::revert::{self, Blobs};
use super::rows::{Depth, PUSHED, Review, Row};
use super::steps::Item;
use super::unit::{self, Shape, Shelf, State};
use super::{Site, choice, locks};
use crate::api::{FileDiff, FileState, FileStatus, Restored, Scope, Warning, flag};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::plan::{self, Plan, PlannedRow, Reach, Request};
use crate::scan::git_refs;
use crate::store::{GitState, ObjectKind, Objects, Oid, PackWriter, Reason, Snapshot};
use crate::timeline::OwnedChange;

#[derive(Default)]
pub struct Undo {
    /// Unless no repository is written.
    outcome: Option<State>,
    /// The state that it was planned on.
    base: State,
    blobs: Blobs,
    /// How the workspace's own repository will stand, and whether in a merge, if that is written.
    pub after: Option<(GitState, bool)>,
    /// The rows that would go back with the scope, which was not asked for.
    pub pending: Vec<RelPath>,
    pub warnings: Vec<Warning>,
    /// Those of all rows, listed or not.
    pub paths: BTreeSet<RelPath>,
    /// With the scope: the orders of the changes that were planned, of those of which something is taken back, and of
    /// those of which something is left.
    planned: BTreeSet<u64>,
    taken: BTreeSet<u64>,
    left: BTreeSet<u64>,
}

impl Undo {
    /// Adds the repositories' rows to a plan of the files. An exact restore to a checkpoint comes with the changes
    /// that were `by_agent` meanwhile.
    pub fn join(
        site: &Site,
        objects: &Objects,
        (changes, by_agent): (&[OwnedChange], Option<&[OwnedChange]>),
        now: &Snapshot,
        request: &Request,
        (plan, files): (&mut Plan, &plan::History),
    ) -> Result<Self> {
        let (mut shelf, mut undo) = (Shelf::new(objects), Self::default());
        let (history, is_asked) =
            (History::of(objects, &mut shelf, changes)?, request.scopes.has(Scope::Repository));
        undo.planned.extend(changes.iter().filter(|_| is_asked).map(|change| change.order));
        let Some(state) = now.annex.repositories.filter(|_| !history.explained.is_empty()) else {
            return Ok(undo);
        };
        let depth = if is_asked { Depth::Restore } else { Depth::Glance };
        let mut review = Review::of(
            site,
            objects,
            history,
            (shelf.state(state)?, now.root, Some(&plan.moves)),
            request.may_merge,
            depth,
        )?;
        if is_asked {
            require_folders(&mut review, plan);
            spare_stashed_work(&mut review, plan, request);
            by_agent.map_or(Ok(()), |changes| spare_others_work(&mut review, &mut shelf, changes))?;
        }
        undo.paths = review.rows.iter().map(|row| row.path.clone()).collect();
        let mut groups: BTreeMap<usize, Vec<&Row>> = BTreeMap::new();
        review.rows.iter().for_each(|row| groups.entry(row.group).or_default().push(row));
        let (mut shown, mut going) = (Vec::new(), Vec::new());
        for group in groups.values() {
            let files = choice::choose(group, request);
            let goes = files.first().is_some_and(|file| file.left_alone.is_none());
            let orders = review.history.orders.iter().filter(|(step, _)| {
                group.iter().any(|row| {
                    row.uncovered.is_none()
                        && (row.step == **step
                            || (row.step.item == Item::Whole
                                && names::is_within(&step.place, &row.step.place)))
                })
            });
            if goes { &mut undo.taken } else { &mut undo.left }
                .extend(orders.flat_map(|(_, orders)| orders).filter(|_| is_asked));
            going.extend(group.iter().filter(|_| goes));
            shown.extend(group.iter().copied().zip(files));
        }
        let is_explained = |row: &PlannedRow| {
            row.file.state == FileState::Uncovered
                && row.file.reason.as_deref() == Some(Reason::Repository.name())
                && review.history.explained.contains(&row.file.path)
        };
        if !is_asked {
            let could_go =
                shown.iter().filter(|(_, file)| file.state != FileState::Uncovered && file.skipped.is_none());
            undo.pending = could_go.map(|(row, _)| row.path.clone()).collect();
            for PlannedRow { file, .. } in plan.rows.iter_mut().filter(|row| is_explained(row)) {
                let mut inner =
                    review.rows.iter().filter(|row| path::is_within(&row.path, &path::from_text(&file.path)));
                file.scope = inner.clone().any(|row| row.uncovered.is_none()).then_some(Scope::Repository);
                file.lost = file.lost.filter(|_| inner.any(|row| row.lost));
            }
            return Ok(undo);
        }

        plan.rows.retain(|row| !is_explained(row));
        let pushed = shown
            .iter()
            .filter(|(row, _)| row.unadvised == Some(PUSHED) && row.step.item.ref_name().is_some());
        let mut pushed: Vec<_> = pushed.map(|(row, _)| &row.path).collect();
        if pushed.is_empty() {
            pushed.extend(&review.history.pushes);
        }
        undo.warnings.extend(pushed.first().map(|first| {
            let message =
                format!("{} has been pushed. No undo takes that back on the remote.", path::quoted(first));
            let paths = pushed.iter().take(5).map(|path| path::to_text(path)).collect();
            Warning { paths: Some(paths), ..Warning::new("PUSHED", message) }
        }));
        for (row, mut file) in shown {
            if request.counts && matches!(row.step.item, Item::File(_)) {
                let lines = plan::diff_of(objects, &review.reverted.blobs, &row.path, row.entries, None)?;
                (file.additions, file.deletions, file.binary) =
                    (Some(lines.additions), Some(lines.deletions), lines.binary);
            }
            let position = plan.rows.partition_point(|other| other.file.path < file.path);
            plan.rows.insert(position, PlannedRow { file, wanted: row.entries[0], now: row.entries[1] });
        }
        plan.merged.extend(review.reverted.blobs.clone());
        if !going.is_empty() {
            let outcome = outcome(&review, &going)?;
            edit_folders(objects, now, [&review.now, &outcome], plan, files)?;
            undo.blobs = review.reverted.blobs.clone();
            undo.after = undo.own_repository(objects, &review.now, &outcome)?;
            (undo.base, undo.outcome) = (review.now.clone(), Some(outcome));
        }
        Ok(undo)
    }

    /// Adds how far this takes back `changes`, which may be more than it was planned on.
    pub fn extend_reach(&self, objects: &Objects, changes: &[OwnedChange], reach: &mut Reach) -> Result<()> {
        for (position, change) in changes.iter().enumerate().filter(|_| !self.planned.is_empty()) {
            let is_left = match self.planned.contains(&change.order) {
                true => self.left.contains(&change.order),
                false => !History::of(objects, &mut Shelf::new(objects), &changes[position..=position])?
                    .spans
                    .is_empty(),
            };
            reach.taken.extend(self.taken.contains(&change.order).then_some(position));
            reach.left.extend(is_left.then_some(position));
        }
        Ok(())
    }

    /// Refuses while git is at work in a repository that is to be written.
    pub fn require_unlocked(&self, site: &Site, objects: &Objects) -> Result<()> {
        self.outcome
            .as_ref()
            .map_or(Ok(()), |outcome| locks::require_free(site, objects, &self.base, outcome))
    }

    /// Adds the paths of the rows that a restore writes.
    pub fn report(plan: &Plan, restored: &mut Restored) {
        for file in plan
            .going()
            .filter(|file| file.git.is_some() && edit_at(plan, &path::from_text(&file.path)).is_none())
        {
            if file.status == FileStatus::Added { &mut restored.deleted } else { &mut restored.written }
                .push(file.path.clone());
        }
    }

    pub fn writes(&self) -> bool {
        self.outcome.is_some()
    }

    fn own_repository(
        &self,
        objects: &Objects,
        now: &State,
        outcome: &State,
    ) -> Result<Option<(GitState, bool)>> {
        let own = |state: &State| {
            let is_around = |place: &&String| place.trim_start_matches("../") == ".git";
            let unit = &state[state.keys().filter(is_around).min_by_key(|place| place.len())?];
            let unit =
                if unit.about.shape == Shape::Gitfile { state.get(unit.about.link.as_ref()?)? } else { unit };
            Some([unit.clone(), state.get(unit.common())?.clone()])
        };
        let Some([worktree, common]) = own(outcome) else { return Ok(own(now).map(|_| Default::default())) };
        if own(now).is_some_and(|[a, b]| a.is_like(&worktree) && b.is_like(&common)) {
            return Ok(None);
        }
        let mut refs = common.refs.rows(objects)?;
        refs.extend(worktree.value_of(objects, HEAD)?.map(|head| (HEAD.to_vec(), head)));
        let refs = refs.into_iter().map(|(name, value)| (name, path::from_text(&value))).collect();
        let stash = revert::blob(objects, &self.blobs, common.own.get(STASH_LOG))?;
        let state = match common.about.problem {
            Some(_) => common.about.head.clone().unwrap_or_default(),
            None => git_refs::state_of(&refs, Some(stash)),
        };
        Ok(Some((
            state,
            names::operation(&worktree.own)
                .is_some_and(|(sign, _)| !matches!(sign, "BISECT_START" | "SQUASH_MSG")),
        )))
    }

    /// Stores the repositories as the restore will leave them.
    pub fn store(&self, objects: &Objects, pack: &PackWriter) -> Result<Option<Oid>> {
        let Some(outcome) = &self.outcome else { return Ok(None) };
        self.blobs.values().try_for_each(|bytes| pack.add(ObjectKind::Blob, bytes).map(drop))?;
        let trees =
            outcome.iter().map(|(place, unit)| Ok((&**place, unit.settled(objects, pack)?.write(pack)?)));
        unit::write_all(pack, trees.collect::<Result<Vec<_>>>()?.into_iter()).map(Some)
    }

    /// Makes the patches of a plan's rows say what those rows do.
    pub fn label(plan: &Plan, patches: &mut [FileDiff]) {
        for patch in patches.iter_mut().filter(|patch| patch.scope == Some(Scope::Repository)) {
            let Some(row) =
                plan.rows.iter().find(|row| row.file.path == patch.path && row.file.git.is_some())
            else {
                continue;
            };
            (patch.git, patch.secret) = (row.file.git.clone(), flag(row.now.or(row.wanted).is_some()));
            patch.status = match row.file.status {
                FileStatus::Added => FileStatus::Deleted,
                FileStatus::Deleted => FileStatus::Added,
                other => other,
            };
        }
    }
}

fn outcome(review: &Review, going: &[&Row]) -> Result<State> {
    let mut outcome = review.now.clone();
    going.iter().try_for_each(|row| row.step.copy(review.objects, &review.reverted.wanted, &mut outcome))?;
    for (place, unit) in &mut outcome {
        let needs = going.iter().flat_map(|row| &row.needs).filter(|(own, _)| own == place);
        let needs: Vec<_> = needs.map(|(_, name)| (name.clone(), Some("0".to_owned()))).collect();
        if !needs.is_empty() {
            Arc::make_mut(unit).objects.edit(review.objects, needs)?;
        }
    }
    Ok(outcome)
}
