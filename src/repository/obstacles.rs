//! What stands in the way of a row, and which rows must agree.

use std::collections::{BTreeMap, HashMap};

use super::names::{self, BRANCHES, HEAD};
use super::refs::{UNREADABLE, UNSUPPORTED};
use super::revert;
use super::rows::{Depth, Review};
use super::steps::{self, Item, Step};
use super::supply::{Supply, gone_since};
use super::unit::{Shape, State, Unit};
use super::{NOT_COPIED, id_bytes};
use crate::error::Result;
use crate::os::Dir;
use crate::path::{self, RelPath};

const OTHER_WORKTREE: &str = "other-worktree";
pub const IN_THE_WAY: &str = "in-the-way";

impl Review<'_> {
    pub fn find_obstacles(&mut self) -> Result<()> {
        (0..self.rows.len()).for_each(|n| self.rows[n].group = n);
        self.check_branches()?;
        self.check_work_since()?;
        self.check_ref_names()?;
        self.check_wholes()?;
        if self.depth > Depth::Glance {
            self.supply_objects()?;
        }
        self.group_worktrees()
    }

    fn position(&self, place: &str, item: Item) -> Option<usize> {
        self.rows.iter().position(|row| row.step.place == place && row.step.item == item)
    }

    fn join(&mut self, members: &[usize]) {
        let groups: Vec<usize> = members.iter().map(|n| self.rows[*n].group).collect();
        for row in self.rows.iter_mut().filter(|row| groups.contains(&row.group)) {
            row.group = groups[0];
        }
    }

    /// The branch that a worktree has checked out, or is rebasing.
    fn held_by(&self, unit: &Unit) -> Result<Option<RelPath>> {
        let rebased = [&b"rebase-merge/head-name"[..], b"rebase-apply/head-name"]
            .into_iter()
            .find_map(|name| unit.own.get(name));
        let rebased = revert::blob(self.objects, &self.reverted.blobs, rebased)?.trim_ascii().to_vec();
        Ok(unit.branch(self.objects)?.or(Some(rebased).filter(|name| name.starts_with(BRANCHES))))
    }

    fn group_worktrees(&mut self) -> Result<()> {
        let places: Vec<String> = self.now.keys().chain(self.reverted.wanted.keys()).cloned().collect();
        for place in places {
            let mut members = Vec::new();
            for unit in self.sides(&place).into_iter().flatten().filter(|_| self.is_our_place(&place)) {
                let is_member = |Step { place: own, item }: &Step| match unit.about.shape {
                    Shape::Gitfile => {
                        *item == Item::Whole && (*own == place || Some(own) == unit.about.link.as_ref())
                    }
                    _ => {
                        *own == place
                            && (*item == Item::Whole
                                || (item.is_private() && *item != Item::File(b"config.worktree".to_vec())))
                    }
                };
                members.extend((0..self.rows.len()).filter(|n| is_member(&self.rows[*n].step)));
                members.extend(
                    self.held_by(unit)?.and_then(|branch| self.position(unit.common(), Item::Ref(branch))),
                );
            }
            self.join(&members);
        }
        Ok(())
    }

    /// No branch moves under a worktree whose files stay, and none ends up checked out twice.
    fn check_branches(&mut self) -> Result<()> {
        let mut holders: HashMap<(String, RelPath), Vec<String>> = HashMap::new();
        for (place, unit) in &self.now {
            // The `HEAD` of a bare repository is not checked out.
            let is_bare = unit.about.shape == Shape::Repository
                && !names::is_dot_git(place)
                && names::gitfile_of(&self.now, place).is_none();
            let branch = self.held_by(unit)?.filter(|_| !is_bare);
            branch.into_iter().for_each(|branch| {
                holders.entry((unit.common().into(), branch)).or_default().push(place.clone())
            });
        }
        let stays_on = |place: &String, branch: &RelPath| -> Result<bool> {
            let wanted = self.sides(place)[0].map(|unit| self.held_by(unit)).transpose()?.flatten();
            Ok(!self.is_our_place(place) || wanted.as_ref() == Some(branch))
        };
        let mut findings = Vec::new();
        for (n, row) in self.rows.iter().enumerate() {
            let (Item::Ref(name), [Some(wanted), _]) = (&row.step.item, self.sides(&row.step.place)) else {
                continue;
            };
            let Some(branch) = (if name == HEAD { wanted.branch(self.objects)? } else { Some(name.clone()) })
            else {
                continue;
            };
            let held = holders.get(&(wanted.common().into(), branch.clone())).map_or(&[][..], Vec::as_slice);
            for holder in held {
                let was_ours = self.is_our_place(holder)
                    && self.history.checked_out.contains(&(holder.clone(), branch.clone()));
                if stays_on(holder, &branch)?
                    && if name == HEAD { *holder != row.step.place } else { !was_ours }
                {
                    let is_this_one = name != HEAD
                        && self.is_our_place(holder)
                        && !names::known_as(&self.now, &self.now[holder])
                            .trim_start_matches("../")
                            .contains('/');
                    findings.push((n, is_this_one.then_some("checked-out")));
                }
            }
            let has =
                |unit: Option<&Unit>| unit.map_or(Ok(None), |unit| unit.value_of(self.objects, &branch));
            let start = self.history.start.get(wanted.common()).map(|unit| &**unit);
            if name == HEAD && has(self.sides(wanted.common())[0])?.is_none() && has(start)?.is_some() {
                findings.push((n, Some(revert::DELETED)));
            }
        }
        for (n, conflict) in findings {
            match conflict {
                Some(reason) => _ = self.rows[n].note.conflict.get_or_insert(reason),
                None => self.rows[n].uncovered = Some(OTHER_WORKTREE.into()),
            }
        }
        Ok(())
    }

    /// `HEAD` and its branch stay under an operation that someone has begun since. And `HEAD` does not leave their
    /// commits, which would stay behind as staged changes.
    fn check_work_since(&mut self) -> Result<()> {
        let mut findings = Vec::new();
        for (place, now) in self.now.iter().filter(|(place, _)| self.is_our_place(place)) {
            let head = self.position(place, Item::Ref(HEAD.into()));
            let is_busy =
                |state: &State| state.get(place).is_some_and(|unit| names::operation(&unit.own).is_some());
            if is_busy(&self.now) && self.history.spans.last().is_some_and(|last| !is_busy(&last.after)) {
                let branch =
                    self.held_by(now)?.and_then(|branch| self.position(now.common(), Item::Ref(branch)));
                findings.extend(head.into_iter().chain(branch).map(|n| (n, revert::EDITED)));
            }
            let (Some(head), Some(branch), Some(last)) =
                (head, now.branch(self.objects)?, self.history.spans.last())
            else {
                continue;
            };
            let tip = |state: &State| {
                state.get(now.common()).map(|unit| unit.value_of(self.objects, &branch)).transpose()
            };
            if tip(&last.after)? != tip(&self.now)? {
                findings.push((head, revert::COMMITTED_SINCE));
            }
        }
        findings.into_iter().for_each(|(n, reason)| _ = self.rows[n].note.conflict.get_or_insert(reason));
        Ok(())
    }

    /// Git cannot have both `a` and `a/b`, nor on some disks both `a` and `A`.
    fn check_ref_names(&mut self) -> Result<()> {
        let mut known: HashMap<String, BTreeMap<RelPath, RelPath>> = HashMap::new();
        let spell = |name: &[u8]| if self.site.volume.folds_case { path::fold(name) } else { name.to_vec() };
        for n in 0..self.rows.len() {
            let Step { place, item: Item::Ref(name) } = self.rows[n].step.clone() else { continue };
            if str::from_utf8(&name).is_err() {
                self.rows[n].uncovered = Some(UNSUPPORTED.into());
            }
            if self.rows[n].git.after.is_some() {
                continue;
            }
            if !known.contains_key(&place) {
                let names = self.now[&place].refs.rows(self.objects)?.into_keys();
                known.insert(place.clone(), names.map(|name| (spell(&name), name)).collect());
            }
            let (present, name) = (&known[&place], spell(&name));
            let above = path::ancestors(&name).chain([&name[..]]).filter_map(|folder| present.get(folder));
            for other in above.chain(path::below(present, &name).map(|(_, other)| other)) {
                match self
                    .position(&place, Item::Ref(other.clone()))
                    .filter(|own| self.rows[*own].git.before.is_none())
                {
                    Some(removal) => self.join(&[n, removal]),
                    None => self.rows[n].uncovered = Some(IN_THE_WAY.into()),
                }
            }
        }
        Ok(())
    }

    fn why_missing(&self) -> String {
        let device = |folder| Dir::open(folder).and_then(|dir| dir.own_stat()).map(|stat| stat.device).ok();
        let is_elsewhere = self.site.pool.dir.parent().and_then(device) != device(&self.site.root);
        (if is_elsewhere { NOT_COPIED } else { "objects-missing" }).into()
    }

    /// A repository comes back only with all its objects, and goes only if the store has all of it.
    fn check_wholes(&mut self) -> Result<()> {
        for n in (0..self.rows.len()).filter(|n| self.rows[*n].step.item == Item::Whole).collect::<Vec<_>>() {
            let (place, pool) = (self.rows[n].step.place.clone(), &self.site.pool);
            let is_good = |unit: &Unit, name: &[u8]| match self.depth {
                Depth::Restore => pool.is_sound(name, id_bytes(unit.about.problem.as_deref())),
                _ => Ok(pool.has(name)),
            };
            let (mut is_kept, mut is_whole, mut is_read) = (true, true, true);
            let (mut is_partial, mut needs) = (false, Vec::new());
            for (own, unit) in steps::family(&self.reverted.wanted, &place) {
                for name in unit.objects.rows(self.objects)?.keys() {
                    is_whole = is_whole && is_good(unit, name)?;
                }
                // Its refs are from an earlier time than its objects.
                let listings =
                    self.history.listings.get(own).filter(|_| unit.is_edited).map_or(&[][..], Vec::as_slice);
                for name in gone_since(self.objects, unit, listings)? {
                    is_whole = is_whole && is_good(unit, &name)?;
                    needs.push((own.clone(), name));
                }
                is_partial |= unit.about.partial;
                is_read &= unit.about.problem.as_deref() != Some(UNREADABLE);
            }
            for (own, unit) in steps::family(&self.now, &place).filter(|_| self.depth == Depth::Restore) {
                for name in unit.objects.rows(self.objects)?.keys() {
                    is_kept =
                        is_kept && (pool.is_link_to(&self.site.path(own), name) || is_good(unit, name)?);
                }
                is_kept &= !unit.about.partial;
            }
            let is_barred = self.depth == Depth::Restore
                && !self.now.contains_key(&place)
                && self.site.path(&place).symlink_metadata().is_ok();
            let reasons = [
                (!is_read).then(|| UNREADABLE.into()),
                (!is_whole).then(|| self.why_missing()),
                (!is_kept).then(|| "cannot-store".into()),
                is_barred.then(|| IN_THE_WAY.into()),
            ];
            let row = &mut self.rows[n];
            (row.uncovered, row.needs) = (reasons.into_iter().flatten().next(), needs);
            row.lost = !is_whole || is_partial;
        }
        Ok(())
    }

    fn supply_objects(&mut self) -> Result<()> {
        let (mut supplies, mut found) = (HashMap::new(), Vec::new());
        for (n, row) in self.rows.iter().enumerate().filter(|(_, row)| row.uncovered.is_none()) {
            let [Some(wanted), now] = self.sides(&row.step.place) else { continue };
            let is_in_whole = row.step.item == Item::Whole && wanted.about.shape != Shape::Worktree;
            let Some(common) =
                self.now.get(wanted.common()).filter(|unit| !is_in_whole && unit.about.problem.is_none())
            else {
                continue;
            };
            let place = &common.about.place;
            if !supplies.contains_key(place) {
                let listings = self.history.listings.get(place).map_or(&[][..], Vec::as_slice);
                supplies.insert(place, Supply::new(self.site, self.objects, common, listings)?);
            }
            if let Some(Some(supply)) = supplies.get_mut(place) {
                let (now, checks) =
                    (now.filter(|_| row.step.item != Item::Whole), self.depth == Depth::Restore);
                let files =
                    supply.files_for(&row.step.item, [now, Some(wanted)], &self.reverted.blobs, checks)?;
                found.push((n, place.clone(), files));
            }
        }
        drop(supplies);
        for (n, place, files) in found {
            match files {
                Some(files) => self.rows[n].needs.extend(files.into_iter().map(|name| (place.clone(), name))),
                None => (self.rows[n].uncovered, self.rows[n].lost) = (Some(self.why_missing()), true),
            }
        }
        Ok(())
    }
}
