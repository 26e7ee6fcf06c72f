//! What a list of changes did, path by path.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::chain::{Chain, Step};
use super::origins::{Origins, origin};
use super::renames::{self, Renames};
use super::{hidden, losses};
use crate::api::CallKind;
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::{Difference, Entry, FolderId, Objects, Snapshot, snapshot};
use crate::timeline::{OwnedChange, Share};

pub type Chains = BTreeMap<RelPath, Chain>;

pub struct History {
    pub chains: Chains,
    pub renames: Renames,
    /// The workspace before and after each change.
    pub sides: Vec<[FolderId; 2]>,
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
    if let Share::Only(paths) | Share::Except(paths) = &change.share {
        let listed: HashSet<RelPath> = paths.iter().map(|text| path::from_text(text)).collect();
        differences
            .retain(|difference| listed.contains(&difference.path) == matches!(change.share, Share::Only(_)));
    }
    hidden::add_contents(objects, &mut differences)?;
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
        for batch in changes.chunks(32) {
            let found: Vec<_> =
                batch.par_iter().map(|change| compare(objects, change)).collect::<Result<_>>()?;
            for (change, Compared { before, after, mut differences }) in batch.iter().zip(found) {
                let by_file_tool = change.call.as_ref().is_some_and(|call| call.kind == CallKind::File);
                let gone: Vec<_> = differences.iter().flat_map(|own| gone_with(&trails, own)).collect();
                differences.extend(gone);
                for difference in differences {
                    let after = origins.follow(&difference, by_file_tool);
                    let Difference { path, before, .. } = difference;
                    let (steps, positions) =
                        trails.entry(path).or_insert_with(|| (Vec::with_capacity(1), Vec::with_capacity(1)));
                    steps.push(Step {
                        before,
                        after,
                        uncertain: change.uncertain,
                        by_restore: change.by_restore,
                    });
                    positions.push(sides.len());
                }
                for snapshot::Move { from, to } in after.moves {
                    let first = moved.remove(&from).unwrap_or(from);
                    moved.insert(to, first);
                }
                sides.push([before.root, after.root]);
            }
        }
        let mut chains = Chains::new();
        for (path, (steps, positions)) in trails {
            let chain =
                Chain::of(steps, positions, |step| losses::is_loss(objects, step.before, step.after))?;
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
        Ok(Self { chains, renames, sides, old_origins })
    }

    /// The workspace before the first change and after the last.
    pub fn ends(&self) -> impl Iterator<Item = FolderId> {
        self.sides.first().map(|sides| sides[0]).into_iter().chain(self.sides.last().map(|sides| sides[1]))
    }

    /// Whether the path's file came from a place that snapshots do not cover.
    pub fn was_moved_in(&self, chain: &Chain) -> bool {
        let mut origins = chain.steps.iter().map(|step| origin(step.after));
        origins.any(|origin| origin != 0 && !self.old_origins.contains(&origin))
    }

    /// A folder that came or went with the files in it. It follows them, and gets no row of its own.
    pub fn is_implied(&self, path: &[u8], chain: &Chain) -> bool {
        (chain.creates_folder() || chain.removes_folder())
            && path::below(&self.chains, path).any(|(_, inner)| inner.uncovered().is_none())
    }
}
