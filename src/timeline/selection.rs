//! Which changes a request takes back. Every feature is a choice of changes.

use super::record::{Checkpoint, OwnedChange, Share};
use super::state::{Point, State, missing_turn};
use crate::api::{CallKind, CheckpointKind, CheckpointPreviewRequest};
use crate::error::{Code, Error, Result};
use crate::store::Oid;

#[derive(Default)]
pub struct Selection {
    /// Oldest first. None for an exact restore, whose one change ends at a snapshot that is yet to be taken.
    pub changes: Vec<OwnedChange>,
    pub is_exact: bool,
    /// A session's net change, in which restores only tell what is left of its turns.
    pub is_net: bool,
    /// The workspace before all of it, even if no file has changed since.
    pub start: Option<Oid>,
    /// The checkpoints that are taken back, in whole or in part.
    pub points: Vec<String>,
    /// Of an exact restore of one file: its path at `start`, and the one that it is to have.
    pub file: Option<[crate::path::RelPath; 2]>,
}

impl Selection {
    pub fn of(changes: Vec<OwnedChange>) -> Self {
        Self { start: changes.first().map(|first| first.before), changes, ..Self::default() }
    }

    pub fn exactly(target: Oid) -> Self {
        Self { start: Some(target), is_exact: true, ..Self::default() }
    }

    pub fn snapshots(&self) -> impl Iterator<Item = Oid> {
        self.changes.iter().flat_map(|change| [change.before, change.after]).chain(self.start)
    }
}

pub fn require_protected(Checkpoint { details, .. }: &Checkpoint) -> Result<()> {
    let Some(failure) = &details.unprotected else { return Ok(()) };
    let what = details.turn.map_or("This checkpoint".into(), |turn| format!("Turn {turn}"));
    let message = format!("{what} was not protected, so its changes cannot be undone. {}", failure.message);
    Err(Error { turn: details.turn, ..Code::NoPoint.error(message) })
}

fn ids<'a>(points: impl Iterator<Item = &'a Point>) -> Vec<String> {
    let undoable = points.filter(|point| point.checkpoint.kind != CheckpointKind::Save);
    undoable.map(|point| point.checkpoint.id.clone()).collect()
}

impl State {
    /// A checkpoint of any session.
    pub fn require_any(&self, id: &str) -> Result<&Point> {
        let missing =
            || Code::NoPoint.error(format!("This folder has no checkpoint {id:?}. It may have expired."));
        self.get(id).ok_or_else(missing)
    }

    /// Back to exactly how a checkpoint found the workspace.
    fn start_of(&self, session: &str, Point { checkpoint, .. }: &Point) -> Result<Selection> {
        let Some(before) = checkpoint.details.before else {
            return require_protected(checkpoint)
                .and(Err(Code::NoPoint.error("This checkpoint has no snapshot.")));
        };
        let later = self.of_session(session).filter(|point| point.checkpoint.order >= checkpoint.order);
        Ok(Selection { points: ids(later), ..Selection::exactly(before) })
    }

    /// Back to exactly one side of a checkpoint, which takes back what every session did since.
    fn side_of(&self, id: &str, as_left: bool) -> Result<Selection> {
        let no_snapshot = || Code::NoPoint.error("This checkpoint has no snapshot.");
        let Checkpoint { details, order, .. } = &self.get(id).ok_or_else(no_snapshot)?.checkpoint;
        let target = if as_left { details.after } else { details.before }.ok_or_else(no_snapshot)?;
        let later = self.points.range(order + u64::from(as_left)..).map(|(_, point)| point);
        Ok(Selection { points: ids(later), ..Selection::exactly(target) })
    }

    /// A turn and all that its session did after it began, oldest first.
    pub fn since_turn(&self, session: &str, turn: u64) -> Result<Vec<&Point>> {
        let first = self.require_turn(session, turn)?.checkpoint.order;
        let later = |Point { checkpoint, .. }: &&Point| {
            checkpoint.members.iter().any(|member| member == session)
                && checkpoint.details.turn.map_or(checkpoint.order >= first, |own| own >= turn)
        };
        Ok(self.of_session(session).filter(later).collect())
    }

    /// What a session did from this place in its log on. An unprotected turn counts only if it is expected to have
    /// changed something, and then refuses the request.
    fn since_seq(&self, request: &CheckpointPreviewRequest, seq: u64) -> Vec<&Point> {
        let counts = |Point { checkpoint, .. }: &&Point| {
            let is_expected =
                request.expect_turns.iter().flatten().any(|turn| checkpoint.details.turn == Some(*turn));
            checkpoint.seq >= seq
                && checkpoint.kind != CheckpointKind::Save
                && checkpoint.members.contains(&request.session)
                && (checkpoint.details.unprotected.is_none() || is_expected)
        };
        self.of_session(&request.session).filter(counts).collect()
    }

    /// For a request with `undo` or `fromTurn`.
    pub fn select(&self, request: &CheckpointPreviewRequest) -> Result<Selection> {
        if let Some(([id], as_left)) = request.undo.as_deref().zip(request.as_left) {
            return self.side_of(id, as_left);
        }
        let (session, exact) = (&request.session, request.exact == Some(true));
        let mut points = match request.from_turn {
            Some(turn) if exact => return self.start_of(session, self.require_turn(session, turn)?),
            Some(turn) => self.since_turn(session, turn)?,
            None => {
                let find = |id: &String| match request.any_session {
                    Some(true) => self.require_any(id),
                    _ => self.require(session, id),
                };
                request.undo.iter().flatten().map(find).collect::<Result<_>>()?
            }
        };
        points.extend(request.since_seq.into_iter().flat_map(|seq| self.since_seq(request, seq)));
        points.sort_by_key(|point| point.checkpoint.order);
        points.dedup_by_key(|point| point.checkpoint.order);
        if let Some(first) = points.first().filter(|first| {
            request.from_turn.is_none() && (exact || first.checkpoint.kind == CheckpointKind::Save)
        }) {
            return self.start_of(session, first);
        }
        let recorded: std::collections::HashSet<u64> =
            self.of_session(session).filter_map(|p| p.checkpoint.details.turn).collect();
        if let Some(turn) =
            request.expect_turns.iter().flatten().filter(|turn| !recorded.contains(turn)).min()
        {
            return Err(missing_turn(*turn));
        }
        points.retain(|point| !request.except.iter().flatten().any(|id| *id == point.checkpoint.id));
        points.iter().try_for_each(|point| require_protected(&point.checkpoint))?;
        let mut changes = Vec::new();
        for point in &points {
            changes.extend(point.changes_of(request.call.as_deref())?);
        }
        changes.sort_by_key(|change| change.order);
        let began = points
            .iter()
            .filter(|_| request.call.is_none())
            .find_map(|point| point.checkpoint.details.before);
        let start = began.or(changes.first().map(|first| first.before));
        Ok(Selection { changes, start, points: ids(points.into_iter()), ..Selection::default() })
    }
}

/// Whether these are one change, given to two shell calls that overlapped.
fn are_shared(a: &OwnedChange, b: &OwnedChange) -> bool {
    let is_same_share = match (&a.share, &b.share) {
        (Share::All, Share::All) => true,
        (Share::Only(a), Share::Only(b)) | (Share::Except(a), Share::Except(b)) => a == b,
        _ => false,
    };
    let are_shells =
        [a, b].iter().all(|own| own.call.as_ref().is_some_and(|call| call.kind == CallKind::Shell));
    (a.before, a.after, a.uncertain) == (b.before, b.after, b.uncertain) && is_same_share && are_shells
}

impl Point {
    /// All its changes, or those of one tool call. What another call may have done instead is uncertain for that one.
    pub fn changes_of(&self, call: Option<&str>) -> Result<Vec<OwnedChange>> {
        let by_restore = self.checkpoint.kind == CheckpointKind::Restore;
        let is_wanted =
            |change: &&OwnedChange| call.is_none() || change.call.as_ref().map(|own| &*own.id) == call;
        let chosen = |shared: &[OwnedChange]| {
            let change = shared.iter().find(is_wanted)?;
            let uncertain = change.uncertain || !shared.iter().all(|other| is_wanted(&other));
            Some(OwnedChange { uncertain, by_restore, ..change.clone() })
        };
        let changes: Vec<_> = self.changes.chunk_by(are_shared).filter_map(chosen).collect();
        match call {
            Some(call) if changes.is_empty() => Err(Code::NoPoint
                .error(format!("Checkpoint {} has no changes by the call {call:?}.", self.checkpoint.id))),
            _ => Ok(changes),
        }
    }
}
