//! What the timeline knows for a review: a session's own changes, the files marked as read, and the hunks undone.

use std::collections::{BTreeMap, HashSet};

use super::record::{Checkpoint, Record};
use super::selection::Selection;
use super::state::{Point, State};
use super::summary::Undid;
use crate::api::review::Rejected;
use crate::api::{CheckpointKind, Undone};
use crate::error::Result;

/// Beyond these the oldest are forgotten. Such a hunk, if someone has edited next to it, reads as a conflict again.
const MOST_FILES: usize = 1000;
const MOST_HUNKS: usize = 1000;
const MOST_MISSING_TURNS: usize = 100;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct UndoneHunk {
    pub id: String,
    /// That of its restore. A change from then on that has this hunk has made it again.
    pub order: u64,
}

#[derive(Default)]
pub struct Review {
    /// By path, the newest last.
    pub undone: Vec<(String, Vec<UndoneHunk>)>,
    /// By session and path.
    pub marks: BTreeMap<String, BTreeMap<String, u64>>,
}

impl Review {
    pub(super) fn set_undone(&mut self, path: String, mut ids: Vec<UndoneHunk>) {
        ids.drain(..ids.len().saturating_sub(MOST_HUNKS));
        self.undone.retain(|(other, _)| *other != path);
        self.undone.push((path, ids));
        self.undone.drain(..self.undone.len().saturating_sub(MOST_FILES));
    }

    pub(super) fn mark(&mut self, session: String, files: BTreeMap<String, Option<u64>>) {
        let marks = self.marks.entry(session).or_default();
        for (path, stamp) in files {
            match stamp {
                Some(stamp) => marks.insert(path, stamp),
                None => marks.remove(&path),
            };
        }
    }
}

impl State {
    /// The records that go with a restore. It may bring back the hunks of the restores that it `undid`, and any at all
    /// if it undoes no checkpoint.
    pub fn hunk_records<'a>(
        &self,
        (written, undid): (&[String], &Undid),
        rejected: impl Iterator<Item = &'a Rejected>,
    ) -> Vec<Record> {
        let orders: HashSet<u64> =
            undid.ids().filter_map(|id| Some(self.get(id)?.checkpoint.order)).collect();
        let stays = |hunk: &&UndoneHunk| !orders.is_empty() && !orders.contains(&hunk.order);
        let known: BTreeMap<_, _> = self.review.undone.iter().map(|(path, ids)| (path, ids)).collect();
        let mut files: BTreeMap<&String, Vec<UndoneHunk>> = BTreeMap::new();
        for Rejected { path, id, .. } in rejected {
            let earlier = || known.get(path).map(|ids| ids.to_vec()).unwrap_or_default();
            files
                .entry(path)
                .or_insert_with(earlier)
                .push(UndoneHunk { id: id.clone(), order: self.next_order });
        }
        for (path, hunks) in written.iter().filter_map(|path| Some((path, known.get(path)?))) {
            files.entry(path).or_insert_with(|| hunks.iter().filter(stays).cloned().collect());
        }
        files.into_iter().map(|(path, undone)| Record::Hunks { path: path.clone(), undone }).collect()
    }

    /// All of `review`, less the marks of sessions that have no checkpoint left.
    pub(super) fn review_records(&self) -> impl Iterator<Item = Record> {
        let marks = self.review.marks.iter().filter(|(session, _)| self.of_session(session).next().is_some());
        let marks = marks.map(|(session, files)| Record::Reviewed {
            session: session.clone(),
            files: files.iter().map(|(path, stamp)| (path.clone(), Some(*stamp))).collect(),
        });
        self.review.undone.iter().cloned().map(|(path, undone)| Record::Hunks { path, undone }).chain(marks)
    }

    /// A session's protected turns, and its restores but for those that undid what is not among these.
    pub fn net_of(&self, session: &str) -> Result<Selection> {
        let (mut own, mut changes) = (HashSet::new(), Vec::new());
        for point @ Point { checkpoint, .. } in self.of_session(session) {
            let mut undid = checkpoint.details.undid.iter().flat_map(Undid::ids).peekable();
            if checkpoint.kind != CheckpointKind::Save
                && checkpoint.details.unprotected.is_none()
                && checkpoint.members.iter().any(|member| member == session)
                && (undid.peek().is_none() || undid.any(|id| own.contains(id)))
            {
                own.insert(checkpoint.id.clone());
                changes.extend(point.changes_of(None)?);
            }
        }
        changes.sort_by_key(|change| change.order);
        Ok(Selection { points: own.into_iter().collect(), is_net: true, ..Selection::of(changes) })
    }

    /// Those of these restores that undid hunks by name and still stand, with the hunks. To take back part of a
    /// restore rejects nothing.
    pub fn rejections(&self, restores: &[String]) -> Vec<(&Point, &[Rejected])> {
        let undone = self.undone();
        let is_restore =
            |id: &String| self.get(id).is_some_and(|point| point.checkpoint.kind == CheckpointKind::Restore);
        let rejection = |id: &String| {
            let point = self.get(id).filter(|_| !matches!(undone.get(id), Some((Undone::Wholly, _))))?;
            let undid = point.checkpoint.details.undid.as_ref()?;
            let takes_back = undid.ids().next().is_some() && undid.ids().all(is_restore);
            Some((point, undid.hunks.as_deref().filter(|_| !takes_back)?))
        };
        restores.iter().filter_map(rejection).collect()
    }

    /// Those of the `expected` turns that `net_of` lacks, the oldest first. By default, all up to its last are expected.
    pub fn missing_turns(&self, session: &str, expected: Option<Vec<u64>>) -> Vec<u64> {
        let checkpoints = || self.of_session(session).map(|point| &point.checkpoint);
        let is_protected = |checkpoint: &&Checkpoint| checkpoint.details.unprotected.is_none();
        let counted: HashSet<u64> =
            checkpoints().filter(is_protected).filter_map(|own| own.details.turn).collect();
        let last = checkpoints().filter_map(|own| own.details.turn).max().unwrap_or(0);
        let is_missing = |turn: &u64| !counted.contains(turn);
        let mut missing: Vec<u64> = match expected {
            Some(turns) => turns.into_iter().filter(is_missing).collect(),
            None => (1..=last).rev().filter(is_missing).take(MOST_MISSING_TURNS).collect(),
        };
        missing.sort_unstable();
        missing.split_off(missing.len().saturating_sub(MOST_MISSING_TURNS))
    }
}
