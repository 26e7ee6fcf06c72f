//! The timeline in memory: what its records add up to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use super::record::{Checkpoint, Details, Erasure, OwnedChange, Record, Upkeep, Writer};
use crate::api::{CheckpointKind, CheckpointState, Failure};
use crate::error::{Code, Error, Result};
use crate::os;
use crate::path::{self, RelPath};
use crate::store::Oid;

/// Each costs every snapshot a stat.
const MOST_OUTSIDE: usize = 500;

pub struct Point {
    pub checkpoint: Checkpoint,
    pub changes: Vec<OwnedChange>,
    /// The paths of its changes as a search compares them, once one has needed them.
    pub searched_paths: OnceLock<String>,
}

#[derive(Clone, Copy)]
pub struct Known {
    pub first_seen: u64,
    /// When it was last pinned, if it is.
    pub pinned: Option<u64>,
}

#[derive(Default)]
pub struct State {
    pub snapshots: HashMap<Oid, Known>,
    pub head: Option<Oid>,
    pub included: BTreeSet<RelPath>,
    /// Those of them that were ignored.
    pub secret: BTreeSet<RelPath>,
    /// Those that were named last, the newest at the end.
    pub outside: Vec<RelPath>,
    pub leases: HashMap<Oid, u64>,
    /// By order.
    pub points: BTreeMap<u64, Point>,
    orders: HashMap<String, u64>,
    /// The orders of each session's checkpoints.
    sessions: HashMap<String, BTreeSet<u64>>,
    /// The orders of the checkpoints that are open.
    pub open: BTreeSet<u64>,
    pub writers: Vec<Writer>,
    pub holds: BTreeMap<String, Vec<String>>,
    pub last_restore: Option<String>,
    pub next_order: u64,
    pub upkeep: Upkeep,
    pub review: super::review::Review,
    pub erasure: Erasure,
    /// From a snapshot's former id to its present one.
    pub aliases: HashMap<Oid, Oid>,
}

impl Point {
    pub fn snapshots(&self) -> impl Iterator<Item = Oid> {
        let Details { before, after, .. } = self.checkpoint.details;
        let changes = self.changes.iter().rev().flat_map(|change| [change.after, change.before]);
        after.into_iter().chain(changes).chain(before)
    }
}

/// What a checkpoint names exists, even if the line that said so is damaged. Else a sweep would take it.
fn know(snapshots: &mut HashMap<Oid, Known>, ids: impl IntoIterator<Item = Oid>, time: u64) {
    for id in ids {
        snapshots.entry(id).or_insert(Known { first_seen: time, pinned: None });
    }
}

pub fn damage() -> Failure {
    Failure {
        code: "STORE_CORRUPT".into(),
        message: "Part of this turn's record in the store is damaged.".into(),
    }
}

impl State {
    pub fn apply(&mut self, record: Record) {
        match record {
            Record::Snapshot { id, time, pinned } => {
                let known = self.snapshots.entry(id).or_insert(Known { first_seen: time, pinned: None });
                known.pinned = pinned.then_some(time).or(known.pinned);
            }
            Record::Unpin { id } => _ = self.snapshots.entry(id).and_modify(|known| known.pinned = None),
            Record::Head { id } => self.head = id,
            Record::Include { paths, secret } => {
                let set = if secret { &mut self.secret } else { &mut self.included };
                set.extend(paths.iter().map(|text| path::from_text(text)));
            }
            Record::Outside { paths } => {
                for path in paths.iter().map(|text| path::from_text(text)) {
                    self.outside.retain(|other| *other != path);
                    self.outside.push(path);
                }
                self.outside.drain(..self.outside.len().saturating_sub(MOST_OUTSIDE));
            }
            Record::Lease { snapshots, until } => {
                for id in snapshots {
                    self.leases.entry(id).and_modify(|old| *old = until.max(*old)).or_insert(until);
                }
            }
            Record::Checkpoint(checkpoint) => self.put(*checkpoint),
            Record::Change { checkpoint, change } => {
                self.next_order = self.next_order.max(change.order.saturating_add(1));
                if let Some(point) = self.orders.get(&checkpoint).and_then(|order| self.points.get_mut(order))
                {
                    know(&mut self.snapshots, [change.before, change.after], point.checkpoint.time);
                    point.changes.push(change);
                    point.searched_paths.take();
                }
            }
            Record::Claim { checkpoint, changes, paths, party } => {
                if let Some(point) = self.orders.get(&checkpoint).and_then(|order| self.points.get_mut(order))
                {
                    for change in point.changes.iter_mut().filter(|change| changes.contains(&change.order)) {
                        change.claims.retain(|path, _| !paths.contains(path));
                        change.claims.extend(paths.iter().filter_map(|path| Some((path.clone(), party?))));
                    }
                    // It says which files are uncertain, so it is worked out again.
                    point.checkpoint.details.summary.iter_mut().for_each(|summary| summary.gaps = None);
                }
            }
            Record::Expire { checkpoint } => {
                if let Some(order) = self.orders.remove(&checkpoint) {
                    self.remove(order);
                }
            }
            Record::Open(writer) => match self.position(&writer.session, &writer.call.id) {
                Some(position) => self.writers[position] = writer,
                None => self.writers.push(writer),
            },
            Record::Close { session, call } => {
                _ = self.position(&session, &call).map(|n| self.writers.remove(n))
            }
            Record::Hold { session, checkpoints } if checkpoints.is_empty() => {
                _ = self.holds.remove(&session)
            }
            Record::Hold { session, checkpoints } => _ = self.holds.insert(session, checkpoints),
            Record::Restored { restore } => self.last_restore = Some(restore),
            Record::Upkeep(upkeep) => self.upkeep = upkeep,
            Record::Hunks { path, undone } => self.review.set_undone(path, undone),
            Record::Reviewed { session, files } => self.review.mark(session, files),
            Record::Erasure(erasure) => self.erasure = erasure,
            Record::Alias { id, former } => self.aliases.extend(former.into_iter().map(|old| (old, id))),
            Record::Generation { .. } | Record::Unknown => {}
        }
    }

    fn put(&mut self, checkpoint: Checkpoint) {
        let order = checkpoint.order;
        self.next_order = self.next_order.max(order.saturating_add(1));
        self.orders.insert(checkpoint.id.clone(), order);
        let Details { before, after, .. } = checkpoint.details;
        know(&mut self.snapshots, before.into_iter().chain(after), checkpoint.time);
        let had_ended = self.points.contains_key(&order) && !self.open.contains(&order);
        let (changes, searched_paths) =
            self.remove(order).map(|point| (point.changes, point.searched_paths)).unwrap_or_default();
        if checkpoint.state == CheckpointState::Open {
            self.open.insert(order);
        } else if checkpoint.kind == CheckpointKind::Turn && !had_ended {
            self.upkeep.turns += 1;
        }
        for session in checkpoint.sessions() {
            self.sessions.entry(session.clone()).or_default().insert(order);
        }
        self.points.insert(order, Point { checkpoint, changes, searched_paths });
    }

    fn remove(&mut self, order: u64) -> Option<Point> {
        let point = self.points.remove(&order)?;
        self.open.remove(&order);
        for session in point.checkpoint.sessions() {
            self.sessions.get_mut(session).map(|orders| orders.remove(&order));
        }
        Some(point)
    }

    /// All snapshots, the head before the rest.
    pub fn newest_first(&self) -> Vec<Oid> {
        let mut ids: Vec<_> = self
            .snapshots
            .iter()
            .map(|(id, known)| (Some(*id) == self.head, known.first_seen, *id))
            .collect();
        ids.sort_unstable();
        ids.into_iter().rev().map(|(.., id)| id).collect()
    }

    /// The turns that were under way where a line of the file is damaged, and so may have lost a change.
    pub fn at_risk(&self) -> Vec<String> {
        let open = self.open_points().map(|point| point.checkpoint.id.clone());
        open.chain(self.writers.iter().map(|writer| writer.checkpoint.clone())).collect()
    }

    /// The checkpoints that have fewer changes than their summary took in.
    pub fn short_of_changes(&self) -> impl Iterator<Item = String> {
        let is_short = |point: &&Point| {
            point
                .checkpoint
                .details
                .summary
                .as_ref()
                .is_some_and(|summary| summary.changes > point.changes.len())
        };
        self.points.values().filter(is_short).map(|point| point.checkpoint.id.clone())
    }

    pub fn mark_damaged(&mut self, id: &str) {
        if let Some(point) = self.orders.get(id).and_then(|order| self.points.get_mut(order)) {
            point.checkpoint.details.unprotected.get_or_insert_with(damage);
        }
    }

    fn position(&self, session: &str, call: &str) -> Option<usize> {
        self.writers.iter().position(|writer| writer.session == session && writer.call.id == call)
    }

    pub fn writer(&self, session: &str, call: &str) -> Option<&Writer> {
        self.position(session, call).map(|position| &self.writers[position])
    }

    pub fn open_points(&self) -> impl Iterator<Item = &Point> {
        self.open.iter().filter_map(|order| self.points.get(order))
    }

    pub fn get(&self, id: &str) -> Option<&Point> {
        self.points.get(self.orders.get(id)?)
    }

    /// A session's checkpoints, oldest first.
    pub fn of_session(&self, session: &str) -> impl DoubleEndedIterator<Item = &Point> + use<'_> {
        self.sessions.get(session).into_iter().flatten().map(|order| &self.points[order])
    }

    pub fn require(&self, session: &str, id: &str) -> Result<&Point> {
        let found = self.get(id).filter(|point| point.checkpoint.belongs_to(session));
        found.ok_or_else(|| {
            Code::NoPoint.error(format!("This session has no checkpoint {id:?}. It may have expired."))
        })
    }

    pub fn turn(&self, session: &str, turn: u64) -> Option<&Point> {
        self.of_session(session).rfind(|point| point.checkpoint.details.turn == Some(turn))
    }

    pub fn require_turn(&self, session: &str, turn: u64) -> Result<&Point> {
        self.turn(session, turn).ok_or_else(|| missing_turn(turn))
    }

    /// A closed checkpoint that is not on the timeline yet.
    pub fn draft(&self, kind: CheckpointKind, session: &str, seq: u64, details: Details) -> Checkpoint {
        let ids = std::iter::repeat_with(|| format!("{:08x}", os::random() as u32));
        // An id of digits alone could be taken for a turn's number.
        let mut unused = ids.filter(|id| !self.orders.contains_key(id) && id.parse::<f64>().is_err());
        Checkpoint {
            id: unused.next().expect("the supply is endless"),
            order: self.next_order,
            kind,
            state: CheckpointState::Closed,
            time: os::now_ms(),
            session: session.into(),
            seq,
            members: vec![session.into()],
            guests: Vec::new(),
            details,
        }
    }
}

pub fn missing_turn(turn: u64) -> Error {
    let message = format!("Turn {turn} has no checkpoint: it has expired, or was never recorded.");
    Error { turn: Some(turn), ..Code::NoPoint.error(message) }
}
