//! What a list of changes did, path by path.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::origins::{Origins, origin};
use crate::api::{CallKind, FileKind, FileStatus};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::folder::alike;
use crate::store::{Difference, Entry, Objects, Snapshot, snapshot};
use crate::timeline::{OwnedChange, Share};

#[derive(Clone, Copy)]
pub struct Step {
    pub before: Option<Entry>,
    pub after: Option<Entry>,
    pub uncertain: bool,
}

/// The steps that one path took, oldest first; at least one. Between two steps someone else changed it.
/// A step with an uncovered side stands alone.
pub struct Chain(pub Vec<Step>);

pub struct History {
    pub chains: BTreeMap<RelPath, Chain>,
    /// The first change's `before` and the last one's `after`.
    pub ends: Vec<Snapshot>,
    /// The origins of the files that were there before: such a file has only been renamed.
    old_origins: HashSet<u64>,
}

impl Step {
    fn uncovered(&self) -> Option<crate::store::Reason> {
        [self.before, self.after].into_iter().flatten().find_map(Entry::uncovered)
    }

    /// Whether `next` is known to have begun where this one ended.
    fn meets(&self, next: &Self) -> bool {
        match self.after {
            // What came after a path was first covered can be undone, so it must stay apart from that.
            _ if self.before.and_then(Entry::uncovered).is_some() => false,
            // Nothing is known of what happened to it meanwhile, which matters unless it came and went.
            Some(Entry::Uncovered { mark: 0, .. }) => {
                self.before.is_none() && next.after.is_none() && next.uncovered().is_some()
            }
            after => alike(after, next.before),
        }
    }
}

impl Chain {
    fn push(&mut self, mut step: Step) {
        if let Some(last) = self.0.pop_if(|last| last.meets(&step)) {
            step =
                Step { before: last.before, after: step.after, uncertain: last.uncertain || step.uncertain };
        }
        if !alike(step.before, step.after) {
            self.0.push(step);
        }
    }

    /// Nothing can be undone past a time when the path was not covered.
    fn cut_at_uncovered(&mut self) {
        if let Some(position) = self.0.iter().rposition(|step| step.uncovered().is_some()) {
            self.0.drain(..(position + 1).min(self.0.len() - 1));
        }
    }

    pub fn before(&self) -> Option<Entry> {
        self.0.first().and_then(|step| step.before)
    }

    pub fn after(&self) -> Option<Entry> {
        self.0.last().and_then(|step| step.after)
    }

    pub fn uncovered(&self) -> Option<crate::store::Reason> {
        self.0.iter().find_map(Step::uncovered)
    }

    pub fn is_uncertain(&self) -> bool {
        self.0.iter().any(|step| step.uncertain)
    }

    pub fn status(&self) -> FileStatus {
        match (self.uncovered(), self.before(), self.after()) {
            (Some(_), ..) => FileStatus::Uncovered,
            (_, None, Some(_)) => FileStatus::Added,
            (_, Some(_), None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        }
    }

    pub fn kind(&self) -> FileKind {
        match self.after().or(self.before()) {
            Some(Entry::Folder { .. } | Entry::Uncovered { folder: true, .. }) => FileKind::Folder,
            Some(Entry::Link { .. }) => FileKind::Link,
            _ => FileKind::File,
        }
    }
}

fn differences_of(objects: &Objects, change: &OwnedChange) -> Result<Vec<Difference>> {
    let (before, after) = (Snapshot::read(objects, change.before)?, Snapshot::read(objects, change.after)?);
    let mut differences = snapshot::compare(objects, before.root, after.root)?;
    if let Share::Only(paths) | Share::Except(paths) = &change.share {
        let listed: HashSet<RelPath> = paths.iter().map(|text| path::from_text(text)).collect();
        differences
            .retain(|difference| listed.contains(&difference.path) == matches!(change.share, Share::Only(_)));
    }
    Ok(differences)
}

impl History {
    /// Consecutive steps that meet collapse into one, and those that end where they began drop out.
    pub fn of(objects: &Objects, changes: &[OwnedChange]) -> Result<Self> {
        let mut chains: BTreeMap<RelPath, Chain> = BTreeMap::new();
        let mut origins = Origins::default();
        for batch in changes.chunks(32) {
            let found: Vec<_> =
                batch.par_iter().map(|change| differences_of(objects, change)).collect::<Result<_>>()?;
            for (change, differences) in batch.iter().zip(found) {
                let by_file_tool = change.call.as_ref().is_some_and(|call| call.kind == CallKind::File);
                for difference in differences {
                    let after = origins.follow(&difference, by_file_tool);
                    let Difference { path, before, .. } = difference;
                    let chain = chains.entry(path).or_insert_with(|| Chain(Vec::with_capacity(1)));
                    chain.push(Step { before, after, uncertain: change.uncertain });
                }
            }
        }
        chains.retain(|_, chain| !chain.0.is_empty());
        chains.values_mut().for_each(Chain::cut_at_uncovered);
        let old_origins = chains
            .values()
            .flat_map(|chain| &chain.0)
            .map(|step| origins.corrected(origin(step.before)))
            .collect();
        let ends = changes
            .first()
            .map(|first| first.before)
            .into_iter()
            .chain(changes.last().map(|last| last.after));
        let ends = ends.map(|id| Snapshot::read(objects, id)).collect::<Result<_>>()?;
        Ok(Self { chains, ends, old_origins })
    }

    /// Whether the path's file came from a place that snapshots do not cover.
    pub fn was_moved_in(&self, chain: &Chain) -> bool {
        chain
            .0
            .iter()
            .map(|step| origin(step.after))
            .any(|origin| origin != 0 && !self.old_origins.contains(&origin))
    }

    /// A folder that came or went with the files in it. It follows them, and gets no row of its own.
    pub fn is_implied(&self, path: &[u8], chain: &Chain) -> bool {
        matches!(
            (chain.before(), chain.after()),
            (None, Some(Entry::Folder { .. })) | (Some(Entry::Folder { .. }), None)
        ) && path::below(&self.chains, path).any(|(_, inner)| inner.uncovered().is_none())
    }
}
