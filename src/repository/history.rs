//! What a list of changes did to the repositories.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::names::{self, is_within};
use super::revert;
use super::steps::{self, Step};
use super::table::Table;
use super::unit::{Shape, Shelf, State};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::{Browser, Difference, Entry, FolderId, Move, Objects, Reason, Snapshot};
use crate::timeline::{OwnedChange, Share};

/// Changes with nothing of anyone else's between them, taken as one. So what they did and took back is no step.
pub struct Span {
    pub before: State,
    pub after: State,
    pub uncertain: bool,
}

#[derive(Default)]
pub struct History {
    pub spans: Vec<Span>,
    /// The state before the first step.
    pub start: State,
    /// The changes that each step is of, by their order.
    pub orders: BTreeMap<Step, Vec<u64>>,
    /// What tool calls did, as opposed to restores.
    pub by_calls: BTreeSet<Step>,
    /// The object files that each repository had before a step.
    pub listings: BTreeMap<String, Vec<Table>>,
    /// Each branch that a worktree had checked out meanwhile.
    pub checked_out: HashSet<(String, RelPath)>,
    /// The places of which all changes are known.
    pub explained: HashSet<String>,
    /// The paths of the remote-tracking refs that were pushed to.
    pub pushes: BTreeSet<RelPath>,
    /// The workspace's folders after the last step.
    pub end: Option<FolderId>,
}

fn is_absent(objects: &Objects, root: FolderId, place: &str) -> Result<bool> {
    Ok(Browser::new(objects, root).get_seen(&path::from_text(place))?.is_none())
}

/// The steps between two snapshots. A `.git` that has only gone out of view, or come into it, is none.
fn known_steps(
    objects: &Objects,
    [(a, before), (b, after)]: [(&Snapshot, &State); 2],
) -> Result<[Vec<Step>; 2]> {
    let mut sorted: [Vec<Step>; 2] = Default::default();
    for step in steps::between(objects, before, after)? {
        let lacking =
            [(a, before), (b, after)].into_iter().find(|(_, state)| !state.contains_key(&step.place));
        let is_known = match lacking {
            Some((snapshot, state)) if b.restored_from.is_none() => {
                state.keys().any(|outer| is_within(&step.place, outer))
                    || is_absent(objects, snapshot.root, &step.place)?
            }
            _ => true,
        };
        sorted[usize::from(!is_known)].push(step);
    }
    Ok(sorted)
}

/// A push is no step, since nothing takes it back. It is known by the log of its remote-tracking ref.
fn pushes(objects: &Objects, before: &State, after: &State) -> Result<Vec<RelPath>> {
    let mut found = Vec::new();
    for (old, new) in steps::pairs(before, after, &steps::wholes(before, after)) {
        let mut logs = Browser::new(objects, new.files);
        for (name, _, value) in old.remotes.changes(objects, &new.remotes)? {
            let log =
                revert::blob(objects, &Default::default(), logs.get(&path::join(b"logs", &name))?.as_ref())?;
            if value.is_some() && old.about.problem.is_none() && log.ends_with(b"\tupdate by push\n") {
                found.push(path::join(&path::from_text(names::known_as(after, new)), &name));
            }
        }
    }
    Ok(found)
}

fn states(shelf: &mut Shelf, before: &Snapshot, after: &Snapshot) -> Result<Option<[State; 2]>> {
    let ids = before.annex.repositories.zip(after.annex.repositories).filter(|(a, b)| a != b);
    ids.map(|(a, b)| Ok([shelf.state(a)?, shelf.state(b)?])).transpose()
}

/// Adds a difference for each row between two snapshots, so that it is attributed as a file's is.
pub fn differences(
    objects: &Objects,
    before: &Snapshot,
    after: &Snapshot,
    found: &mut Vec<Difference>,
) -> Result<()> {
    let Some([a, b]) = states(&mut Shelf::new(objects), before, after)? else { return Ok(()) };
    let [known, _] = known_steps(objects, [(before, &a), (after, &b)])?;
    let mut paths: BTreeSet<RelPath> = known.iter().map(|step| step.path(&a, &b)).collect();
    paths.extend(pushes(objects, &a, &b)?);
    if !paths.is_empty() {
        found.iter().for_each(|difference| _ = paths.remove(&difference.path));
    }
    let unknown = Some(Entry::unknown(Reason::Repository));
    found.extend(paths.into_iter().map(|path| Difference { path, before: unknown, after: unknown }));
    Ok(())
}

impl History {
    pub fn of(objects: &Objects, shelf: &mut Shelf, changes: &[OwnedChange]) -> Result<Self> {
        let mut history = Self::default();
        for change in changes {
            let (a, b) = (Snapshot::read(objects, change.before)?, Snapshot::read(objects, change.after)?);
            let Some([mut before, after]) = states(shelf, &a, &b)? else { continue };
            let [known, mut others] = known_steps(objects, [(&a, &before), (&b, &after)])?;
            let listed: HashSet<RelPath> = match &change.share {
                Share::Only(paths) | Share::Except(paths) => {
                    paths.iter().map(|text| path::from_text(text)).collect()
                }
                Share::All => HashSet::new(),
            };
            let is_own = |step: &Step| {
                listed.contains(&step.path(&before, &after)) == matches!(change.share, Share::Only(_))
            };
            let (own, foreign): (Vec<_>, Vec<_>) = known.into_iter().partition(is_own);
            let pushed = pushes(objects, &before, &after)?.into_iter();
            history.pushes.extend(
                pushed.filter(|path| listed.contains(path) == matches!(change.share, Share::Only(_))),
            );
            let is_in_view = |place: &&String| others.iter().all(|step| step.place != **place);
            history.explained.extend(before.keys().chain(after.keys()).filter(is_in_view).cloned());
            if own.is_empty() {
                continue;
            }
            history.note(objects, &before, &after)?;
            history.end = Some(b.root);
            others.extend(foreign);
            others.iter().try_for_each(|step| step.copy(objects, &after, &mut before))?;
            if !change.by_restore && b.restored_from != Some(change.before) {
                history.by_calls.extend(own.iter().cloned());
            }
            own.into_iter().for_each(|step| history.orders.entry(step).or_default().push(change.order));
            match history.spans.last_mut().filter(|last| last.uncertain == change.uncertain) {
                Some(last) if steps::between(objects, &last.after, &before)?.is_empty() => last.after = after,
                _ => history.spans.push(Span { before, after, uncertain: change.uncertain }),
            }
        }
        Ok(history)
    }

    fn note(&mut self, objects: &Objects, before: &State, after: &State) -> Result<()> {
        for (place, unit) in before {
            self.start.entry(place.clone()).or_insert_with(|| unit.clone());
            let listings = self.listings.entry(place.clone()).or_default();
            listings.extend((listings.last() != Some(&unit.objects)).then(|| unit.objects.clone()));
        }
        for (place, unit) in before.iter().chain(after) {
            self.checked_out.extend(unit.branch(objects)?.map(|branch| (place.clone(), branch)));
        }
        Ok(())
    }

    /// Gives each repository whose folder has been renamed the place that it has `now`. One that the changes
    /// renamed must be among the `moves` of the files' plan, if there is one. Otherwise it is removed and made again.
    pub fn follow_renames(
        &mut self,
        objects: &Objects,
        now: &State,
        root: FolderId,
        moves: Option<&[Move]>,
    ) -> Result<()> {
        let mut renames = BTreeMap::new();
        for state in self.spans.iter().flat_map(|span| [&span.before, &span.after]) {
            for (old, unit) in
                state.iter().filter(|(place, _)| !now.contains_key(*place) && !names::is_outside(place))
            {
                let is_it = |new: &&String| {
                    let (about, is_gitfile) = (&now[*new].about, unit.about.shape == Shape::Gitfile);
                    !state.contains_key(*new)
                        && path::split(new.as_bytes()).1 == path::split(old.as_bytes()).1
                        && (about.shape, about.born) == (unit.about.shape, unit.about.born)
                        && (!is_gitfile || now[*new].own == unit.own)
                };
                if let Some(new) = now.keys().find(is_it)
                    && is_absent(objects, root, names::parent(old))?
                    && (!self
                        .orders
                        .keys()
                        .any(|step| step.item == steps::Item::Whole && is_within(old, &step.place))
                        || moves.is_none_or(|moves| {
                            moves.iter().any(|own| path::is_within(&path::from_text(new), &own.from))
                        }))
                {
                    renames.insert(old.clone(), new.clone());
                }
            }
        }
        if renames.is_empty() {
            return Ok(());
        }
        let renamed = |place: &String| renames.get(place).unwrap_or(place).clone();
        let spans = self.spans.iter_mut().flat_map(|span| [&mut span.before, &mut span.after]);
        for state in spans.chain([&mut self.start]) {
            for mut unit in std::mem::take(state).into_values() {
                let about = &mut Arc::make_mut(&mut unit).about;
                (about.place, about.link) = (renamed(&about.place), about.link.as_ref().map(renamed));
                state.insert(about.place.clone(), unit);
            }
        }
        for (old, new) in &renames {
            let listings = self.listings.remove(old).unwrap_or_default();
            self.listings.entry(new.clone()).or_default().extend(listings);
        }
        self.checked_out =
            self.checked_out.drain().map(|(place, branch)| (renamed(&place), branch)).collect();
        Ok(())
    }
}
