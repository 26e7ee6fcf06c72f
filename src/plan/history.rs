//! What a list of changes did, path by path.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rayon::prelude::*;

use super::chain::{Chain, Step};
use super::origins::{Origins, origin};
use super::renames::{self, Renames};
use super::{hidden, losses};
use crate::api::{CallKind, Scope};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::scan::names;
use crate::store::{Difference, Entry, FolderId, Objects, Oid, Reason, Snapshot, outside, snapshot};
use crate::timeline::{OwnedChange, Share, UndoneHunk};

pub type Chains = BTreeMap<RelPath, Chain>;

pub struct History {
    pub chains: Chains,
    /// By absolute path. Empty unless their scope is in view.
    pub outside: Chains,
    pub renames: Renames,
    /// The ignored folders that got too many names to be followed any further.
    pub crowded: BTreeSet<RelPath>,
    /// With more scopes in view, it might have other chains.
    pub differs_aside: bool,
    /// What ignored files held before. A file with the same bytes is not the only copy.
    pub(super) ignored_contents: HashSet<Oid>,
    /// The workspace before and after each change.
    pub sides: Vec<[FolderId; 2]>,
    orders: Vec<u64>,
    /// The origins of the files that were there before: such a file has only been renamed.
    old_origins: HashSet<u64>,
}

struct Compared {
    before: Snapshot,
    after: Snapshot,
    differences: Vec<Difference>,
}

fn compare(objects: &Objects, change: &OwnedChange) -> Result<Compared> {
    let (before, after) = (Snapshot::read(objects, change.before)?, Snapshot::read(objects, change.after)?);
    let mut differences = snapshot::compare(objects, before.root, after.root)?;
    if objects.view.has(Scope::Outside) {
        differences.extend(outside::compare(objects, before.annex.outside, after.annex.outside)?);
    }
    if let Share::Only(paths) | Share::Except(paths) = &change.share {
        let listed: HashSet<RelPath> = paths.iter().map(|text| path::from_text(text)).collect();
        differences
            .retain(|difference| listed.contains(&difference.path) == matches!(change.share, Share::Only(_)));
    }
    hidden::add_contents(objects, after.root, &mut differences)?;
    Ok(Compared { before, after, differences })
}

/// Each path's steps as they came, and the positions of their changes.
type Trails = BTreeMap<RelPath, (Vec<Step>, Vec<usize>)>;

/// The files that were last seen going out of view in an uncovered folder, which this difference removes.
fn gone_with(trails: &Trails, Difference { path, before, after }: &Difference) -> Vec<Difference> {
    let was_uncovered_folder = matches!(before, Some(Entry::Uncovered { folder: true, .. }));
    let is_folder = matches!(after, Some(Entry::Folder { .. } | Entry::Uncovered { folder: true, .. }));
    let inside = (was_uncovered_folder && !is_folder).then(|| path::below(trails, path));
    let gone = |(path, (steps, _)): (&RelPath, &(Vec<Step>, _))| {
        let last = steps.last()?.after.filter(|entry| entry.uncovered().is_some())?;
        Some(Difference { path: path.clone(), before: Some(last), after: None })
    };
    inside.into_iter().flatten().filter_map(gone).collect()
}

impl History {
    pub fn of(objects: &Objects, changes: &[OwnedChange]) -> Result<Self> {
        let (mut trails, mut origins, mut sides) = (Trails::new(), Origins::default(), Vec::new());
        let mut moved: BTreeMap<RelPath, RelPath> = BTreeMap::new();
        let (mut by_restore, mut differs_aside, mut crowded) = (Vec::new(), false, BTreeSet::new());
        let _packs = objects.keep_open(8 * changes.len());
        for batch in changes.chunks(32) {
            let found: Vec<_> =
                batch.par_iter().map(|change| compare(objects, change)).collect::<Result<_>>()?;
            for (change, Compared { before, after, mut differences }) in batch.iter().zip(found) {
                let by_file_tool = change.call.as_ref().is_some_and(|call| call.kind == CallKind::File);
                let gone: Vec<_> = differences.iter().flat_map(|own| gone_with(&trails, own)).collect();
                differences.extend(gone);
                origins.begin_change(&differences);
                for difference in differences {
                    let after = origins.follow(&difference, by_file_tool);
                    let Difference { path, before, .. } = difference;
                    if before.is_some_and(Entry::is_folder)
                        && let Some(Entry::Uncovered {
                            reason: Reason::Ignored, folder: true, mark: 1.., ..
                        }) = after
                    {
                        crowded.insert(path.clone());
                    }
                    let uncertain = change.is_uncertain(&path);
                    let (steps, positions) =
                        trails.entry(path).or_insert_with(|| (Vec::with_capacity(1), Vec::with_capacity(1)));
                    steps.push(Step { before, after, uncertain, by_restore: change.by_restore });
                    positions.push(sides.len());
                }
                by_restore.push(change.by_restore || after.restored_from == Some(change.before));
                differs_aside |= before.differs_aside(&after);
                for snapshot::Move { from, to } in after.moves {
                    let first = moved.remove(&from).unwrap_or(from);
                    moved.insert(to, first);
                }
                sides.push([before.root, after.root]);
            }
        }
        let (mut chains, mut outside) = (Chains::new(), Chains::new());
        for (path, (steps, positions)) in trails {
            let chain =
                Chain::of(steps, positions, |step| losses::is_loss(objects, step.before, step.after))?;
            let chains = if outside::is_outside(&path) { &mut outside } else { &mut chains };
            chains.extend(hidden::unless_unchanged(objects, chain)?.map(|chain| (path, chain)));
        }
        let steps = chains.values().flat_map(|chain| &chain.steps);
        let old_origins = steps.map(|step| origins.corrected(origin(step.before))).collect();
        let renames = renames::find(
            objects,
            &mut chains,
            sides.last().map_or(FolderId::EMPTY, |sides| sides[1]),
            moved,
        )?;
        losses::acquit_moved(objects, &mut chains)?;
        let ignored_contents = HashSet::new();
        let orders = changes.iter().map(|change| change.order).collect();
        let mut history = Self {
            chains,
            outside,
            renames,
            crowded,
            differs_aside,
            ignored_contents,
            sides,
            orders,
            old_origins,
        };
        history.assign_scopes(objects, &by_restore)?;
        Ok(history)
    }

    /// The workspace before the first change and after the last.
    pub fn ends(&self) -> impl Iterator<Item = FolderId> {
        self.sides.first().map(|sides| sides[0]).into_iter().chain(self.sides.last().map(|sides| sides[1]))
    }

    /// Whether the path's file came from a place that snapshots do not cover.
    pub fn was_moved_in(&self, chain: &Chain) -> bool {
        let is_only_copy = |after: Option<Entry>| {
            match after {
            Some(Entry::File { oid, origin: origin @ 1.., .. }) => {
                !self.old_origins.contains(&origin) && !self.ignored_contents.contains(&oid)
            }
            Some(Entry::Large { version, origin: tag @ 1.., .. }) => !self.chains.values().any(|other| {
                matches!(other.before(), Some(Entry::Large { version: old, origin, .. }) if old == version || origin == tag)
            }),
            _ => false,
        }
        };
        chain.steps.iter().any(|step| is_only_copy(step.after))
    }

    /// The ids of those of these hunks that were undone after the last of the changes at these positions.
    pub fn undone_since(&self, positions: &[usize], hunks: Option<&Vec<UndoneHunk>>) -> HashSet<String> {
        let last = positions.iter().map(|position| self.orders[*position]).max();
        let is_later = |hunk: &&UndoneHunk| last.is_none_or(|last| last == 0 || last < hunk.order);
        hunks.into_iter().flatten().filter(is_later).map(|hunk| hunk.id.clone()).collect()
    }

    /// Makes this, the history of one change to no path, that of `path` going from `before` to `after`.
    pub fn transplant(
        &mut self,
        objects: &Objects,
        path: RelPath,
        [before, after]: [Option<Entry>; 2],
    ) -> Result<()> {
        let step = Step::new(before.map(Entry::bare), after.map(Entry::bare), false);
        self.chains.extend(Chain::of(vec![step], vec![0], |_| Ok(false))?.map(|chain| (path, chain)));
        self.assign_scopes(objects, &[true])
    }

    /// For an exact restore, which cannot tell who changed them.
    pub fn advise_against_outside(&mut self) {
        self.outside.values_mut().for_each(|chain| chain.standing.unadvised = Some(super::standing::OUTSIDE));
    }

    /// The folders of installed packages that are gone.
    pub fn removed_packages(&self) -> impl Iterator<Item = &RelPath> {
        let is_gone = |(path, chain): &(&RelPath, &Chain)| {
            chain.standing.is_remade && chain.after().is_none() && names::is_installed(path::split(path).1)
        };
        self.chains.iter().filter(is_gone).map(|(path, _)| path)
    }

    /// A folder that came or went with the files in it. It follows them, and gets no row of its own.
    pub fn is_implied(&self, path: &[u8], chain: &Chain) -> bool {
        (chain.creates_folder() || chain.removes_folder())
            && path::below(&self.chains, path).any(|(_, inner)| inner.uncovered().is_none())
    }
}
