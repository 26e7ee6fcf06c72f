//! What may be dropped, and in which order: the oldest first, and never what someone is relying on.

use std::collections::HashSet;

use super::record::{Checkpoint, Record};
use super::state::{Point, State};
use crate::api::{CheckpointKind, CheckpointState};
use crate::settings::Settings;
use crate::store::Oid;

const DAY_MS: u64 = 24 * 3600 * 1000;
const KEEP_RESTORES_MS: u64 = 7 * DAY_MS;

/// Something that a quota may take.
pub struct Expendable {
    pub snapshots: Vec<Oid>,
    pub removal: Record,
    time: u64,
}

pub struct Retention<'a> {
    state: &'a State,
    in_use: HashSet<&'a str>,
    now: u64,
}

impl<'a> Retention<'a> {
    pub fn new(state: &'a State, now: u64) -> Self {
        let held =
            state.holds.values().flatten().chain(state.writers.iter().map(|writer| &writer.checkpoint));
        Self { state, in_use: held.map(String::as_str).collect(), now }
    }

    fn protects(&self, Point { checkpoint, .. }: &Point) -> bool {
        checkpoint.details.label.is_some()
            || self.is_in_use(checkpoint)
            || (checkpoint.kind == CheckpointKind::Restore
                && self.now.saturating_sub(checkpoint.time) < KEEP_RESTORES_MS)
    }

    /// Applies `keepTurns` to one session. A checkpoint that a fork still counts as its own stays for it.
    pub fn by_turns(&self, session: &str, keep: usize) -> Vec<Record> {
        let mut turns = 0;
        let beyond = self.state.of_session(session).rev().filter(|point| {
            let is_beyond = turns >= keep;
            turns += usize::from(point.checkpoint.kind == CheckpointKind::Turn);
            is_beyond && point.checkpoint.kind != CheckpointKind::Save && !self.protects(point)
        });
        let leave = |point: &Point| {
            let mut checkpoint: Checkpoint = point.checkpoint.clone();
            checkpoint.members.retain(|member| member != session);
            checkpoint.guests.retain(|guest| guest != session);
            if checkpoint.members.is_empty() && checkpoint.guests.is_empty() {
                Record::Expire { checkpoint: checkpoint.id }
            } else {
                checkpoint.into()
            }
        };
        beyond.map(leave).collect()
    }

    /// Applies `keepDays`.
    pub fn by_age(&self, days: u64) -> Vec<Record> {
        let is_old = |item: &Expendable| self.now.saturating_sub(item.time) > days.saturating_mul(DAY_MS);
        self.expendable().into_iter().filter(is_old).map(|item| item.removal).collect()
    }

    /// Whether a tool call or a pending rewind needs this checkpoint.
    pub fn is_in_use(&self, checkpoint: &Checkpoint) -> bool {
        checkpoint.state == CheckpointState::Open || self.in_use.contains(&*checkpoint.id)
    }

    /// Applies `maxRecords`. The newest checkpoint stays even if the protected ones fill the allowance.
    pub fn by_records(&self, settings: &Settings) -> Vec<Record> {
        let count = self.state.points.len();
        let droppable =
            self.state.points.values().take(count.saturating_sub(1)).filter(|point| !self.protects(point));
        let excess = droppable.take(count.saturating_sub(settings.max_records));
        excess.map(|point| Record::Expire { checkpoint: point.checkpoint.id.clone() }).collect()
    }

    /// The snapshots that stay whatever the quota, newest first, but for those of a journal.
    pub fn protected(&self) -> Vec<Oid> {
        let leased = self.state.leases.iter().filter(|(_, until)| **until > self.now).map(|(id, _)| *id);
        let points = self.state.points.values().rev().filter(|point| self.protects(point));
        self.state.head.into_iter().chain(points.flat_map(Point::snapshots)).chain(leased).collect()
    }

    /// Those of them that have a name. The others are needed only for a while.
    pub fn named(&self) -> Vec<Oid> {
        let named = self.state.points.values().rev().filter(|point| point.checkpoint.details.label.is_some());
        named.flat_map(Point::snapshots).collect()
    }

    /// Newest first.
    pub fn expendable(&self) -> Vec<Expendable> {
        let points =
            self.state.points.values().rev().filter(|point| !self.protects(point)).map(|point| Expendable {
                snapshots: point.snapshots().collect(),
                removal: Record::Expire { checkpoint: point.checkpoint.id.clone() },
                time: point.checkpoint.time,
            });
        let pinned = self.state.snapshots.iter().filter_map(|(&id, known)| {
            Some(Expendable { snapshots: vec![id], removal: Record::Unpin { id }, time: known.pinned? })
        });
        let mut all: Vec<Expendable> = points.chain(pinned).collect();
        all.sort_by_key(|item| std::cmp::Reverse(item.time));
        all
    }

    /// Every snapshot that something needs, but for those of a journal.
    pub fn live(&self) -> HashSet<Oid> {
        self.expendable().into_iter().flat_map(|item| item.snapshots).chain(self.protected()).collect()
    }
}
