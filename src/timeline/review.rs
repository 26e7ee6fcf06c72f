//! What the timeline knows for a review: a session's own changes, the files marked as read, and the hunks undone.

use std::collections::{BTreeMap, HashSet};

use super::record::{Checkpoint, Record};
use super::selection::Selection;
use super::state::{Point, State};
use crate::api::CheckpointKind;
use crate::api::review::Rejected;
use crate::error::Result;

/// Beyond these the oldest are forgotten. Such a hunk, if someone has edited next to it, reads as a conflict again.
const MOST_FILES: usize = 1000;
const MOST_HUNKS: usize = 1000;
const MOST_MISSING_TURNS: usize = 100;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct UndoneHunk {
    pub id: String,
    /// The next order at the time. A change from then on that has this hunk has made it again.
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
    /// The records that go with a restore. One that writes a whole file may have brought its hunks back.
    pub fn hunk_records<'a>(
        &self,
        written: &[String],
        rejected: impl Iterator<Item = &'a Rejected>,
    ) -> Vec<Record> {
        let known: BTreeMap<_, _> = self.review.undone.iter().map(|(path, ids)| (path, ids)).collect();
        let mut files: BTreeMap<&String, Vec<UndoneHunk>> = BTreeMap::new();
        for Rejected { path, id, .. } in rejected {
            let earlier = || known.get(path).map(|ids| ids.to_vec()).unwrap_or_default();
            files
                .entry(path)
                .or_insert_with(earlier)
                .push(UndoneHunk { id: id.clone(), order: self.next_order });
        }
        for path in written.iter().filter(|path| known.contains_key(path)) {
            files.entry(path).or_default();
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
            let undid =
                checkpoint.details.undid.iter().flat_map(|undid| undid.wholly.iter().chain(&undid.partly));
            let mut undid = undid.peekable();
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
        Ok(Selection { points: own.into_iter().collect(), ..Selection::of(changes) })
    }

    /// The turns that `net_of` lacks, the oldest first.
    pub fn missing_turns(&self, session: &str) -> Vec<u64> {
        let checkpoints = || self.of_session(session).map(|point| &point.checkpoint);
        let is_protected = |checkpoint: &&Checkpoint| checkpoint.details.unprotected.is_none();
        let counted: HashSet<u64> =
            checkpoints().filter(is_protected).filter_map(|own| own.details.turn).collect();
        let last = checkpoints().filter_map(|own| own.details.turn).max().unwrap_or(0);
        let mut missing: Vec<u64> =
            (1..=last).rev().filter(|turn| !counted.contains(turn)).take(MOST_MISSING_TURNS).collect();
        missing.reverse();
        missing
    }
}
