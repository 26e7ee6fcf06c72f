//! Which changes a request takes back. Every feature is a choice of changes.

use super::record::{Checkpoint, OwnedChange};
use super::state::{Point, State, missing_turn};
use crate::api::{CheckpointKind, CheckpointPreviewRequest};
use crate::error::{Code, Error, Result};
use crate::store::Oid;

pub enum Selection {
    /// Oldest first.
    Undo(Vec<OwnedChange>),
    Exactly(Oid),
}

impl Selection {
    pub fn snapshots(&self) -> impl Iterator<Item = Oid> + use<> {
        match self {
            Self::Undo(changes) => changes.iter().flat_map(|change| [change.before, change.after]).collect(),
            Self::Exactly(target) => vec![*target],
        }
        .into_iter()
    }
}

fn require_protected(Checkpoint { details, .. }: &Checkpoint) -> Result<()> {
    let Some(failure) = &details.unprotected else { return Ok(()) };
    let what = details.turn.map_or("This checkpoint".into(), |turn| format!("Turn {turn}"));
    let message = format!("{what} was not protected, so its changes cannot be undone. {}", failure.message);
    Err(Error { turn: details.turn, ..Code::NoPoint.error(message) })
}

fn start_of(Point { checkpoint, .. }: &Point) -> Result<Selection> {
    match checkpoint.details.before {
        Some(before) => Ok(Selection::Exactly(before)),
        None => {
            require_protected(checkpoint).and(Err(Code::NoPoint.error("This checkpoint has no snapshot.")))
        }
    }
}

impl State {
    /// A turn and all that its session did after it began, oldest first.
    pub fn since_turn(&self, session: &str, turn: u64) -> Result<Vec<&Point>> {
        let first = self.require_turn(session, turn)?.checkpoint.order;
        let later = |Point { checkpoint, .. }: &&Point| {
            checkpoint.members.iter().any(|member| member == session)
                && checkpoint.details.turn.map_or(checkpoint.order >= first, |own| own >= turn)
        };
        Ok(self.of_session(session).filter(later).collect())
    }

    /// For a request with `undo` or `fromTurn`.
    pub fn select(&self, request: &CheckpointPreviewRequest) -> Result<Selection> {
        let (session, exact) = (&request.session, request.exact == Some(true));
        let mut points = match request.from_turn {
            Some(turn) if exact => return start_of(self.require_turn(session, turn)?),
            Some(turn) => self.since_turn(session, turn)?,
            None => {
                request.undo.iter().flatten().map(|id| self.require(session, id)).collect::<Result<_>>()?
            }
        };
        points.sort_by_key(|point| point.checkpoint.order);
        points.dedup_by_key(|point| point.checkpoint.order);
        if let Some(first) = points.first().filter(|first| {
            request.from_turn.is_none() && (exact || first.checkpoint.kind == CheckpointKind::Save)
        }) {
            return start_of(first);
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
        for point in points {
            changes.extend(point.changes_of(request.call.as_deref())?);
        }
        changes.sort_by_key(|change| change.order);
        Ok(Selection::Undo(changes))
    }
}

impl Point {
    /// All its changes, or those of one tool call.
    pub fn changes_of(&self, call: Option<&str>) -> Result<Vec<OwnedChange>> {
        let by_call =
            |change: &&OwnedChange| call.is_none() || change.call.as_ref().map(|own| &*own.id) == call;
        let changes: Vec<_> = self.changes.iter().filter(by_call).cloned().collect();
        match call {
            Some(call) if changes.is_empty() => Err(Code::NoPoint
                .error(format!("Checkpoint {} has no changes by the call {call:?}.", self.checkpoint.id))),
            _ => Ok(changes),
        }
    }
}
