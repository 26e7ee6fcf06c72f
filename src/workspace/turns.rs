//! Turns and tool calls, as they begin and end.
//!
//! When one of these steps fails, its turn is unprotected. The store may be too broken to say so at that
//! moment, so the news is *owed*, and recorded before any later snapshot. Otherwise a call that could not
//! be closed would go on owning everything that changes.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::snapshots::{Purpose, Take};
use super::{Engine, Workspace};
use crate::api::{
    self, BeginCall, BeginTurn, CallKind, CheckpointKind, CheckpointState, EndCall, EndTurn, Guard, Turn,
};
use crate::error::{Code, Error, Result};
use crate::os;
use crate::timeline::record::{CallInfo, Checkpoint, Details, Writer, shortened};
use crate::timeline::{Point, Record, Retention};

#[derive(Clone)]
pub enum Missed {
    BeginTurn(BeginTurn),
    EndTurn(EndTurn),
    BeginCall(Turn),
    EndCall(EndCall),
}

pub type Owed = (Missed, Error);

/// Overstepping the limits is only worth it for a turn that can then be undone.
fn purpose_in(turn: Option<&Point>) -> Purpose {
    let is_protected = turn.is_some_and(|point| point.checkpoint.details.unprotected.is_none());
    if is_protected { Purpose::Finish } else { Purpose::Begin }
}

impl Workspace {
    fn or_owe<T: Send>(
        self: &Arc<Self>,
        missed: Missed,
        step: impl FnOnce(&mut Engine) -> Result<T> + Send,
    ) -> Result<T> {
        let quick = matches!(missed, Missed::BeginCall(_) | Missed::EndCall(_));
        self.locked_for(quick, step).inspect_err(|error| {
            self.engine.lock().owed.push((missed, error.clone()));
            // Taking the lock settles what is owed, if the store allows.
            let _ = self.locked(|_| Ok(()));
        })
    }

    pub fn begin_turn(self: &Arc<Self>, request: BeginTurn) -> Result<api::Checkpoint> {
        self.or_owe(Missed::BeginTurn(request.clone()), |engine| {
            let before = engine.take(Take { begins_turn: true, ..Take::default() })?;
            let mut checkpoint = engine.open_turn(&request)?;
            checkpoint.details.before.get_or_insert(before);
            engine.timeline.append(vec![checkpoint.clone().into()])?;
            engine.present(&checkpoint.id, false)
        })
    }

    /// The first half of ending a turn. Returns its checkpoint's id, for `summarize`.
    pub fn close_turn(self: &Arc<Self>, request: EndTurn) -> Result<String> {
        self.or_owe(Missed::EndTurn(request.clone()), |engine| {
            let purpose =
                purpose_in(Some(engine.timeline.state.require_turn(&request.session, request.turn)?));
            let after = engine.take(Take { purpose, ..Take::default() })?;
            let checkpoint = engine.close_turn(&request, &Ok(after))?;
            engine.timeline.append_unsynced(vec![checkpoint.clone().into()])?;
            if engine.timeline.state.open.is_empty() {
                engine.scanner.rest();
            }
            Ok(checkpoint.id)
        })
    }

    /// `answer` is called as soon as the tool may run.
    pub fn begin_call(self: &Arc<Self>, request: BeginCall, answer: &(dyn Fn() + Sync)) -> Result<()> {
        let turn = Turn { session: request.session.clone(), turn: request.turn };
        self.or_owe(Missed::BeginCall(turn), |engine| engine.begin_call(request, answer))
    }

    pub fn end_call(self: &Arc<Self>, request: EndCall, answer: &(dyn Fn() + Sync)) -> Result<()> {
        self.or_owe(Missed::EndCall(request.clone()), |engine| {
            let EndCall { session, call, early } = request;
            if let Some(writer) = engine.timeline.state.writer(&session, &call) {
                let purpose = purpose_in(engine.timeline.state.get(&writer.checkpoint));
                let once_read = (early == Some(true)).then_some(answer);
                engine.take(Take { quick: true, purpose, once_read, ..Take::default() })?;
                engine.timeline.append_unsynced(vec![Record::Close { session, call }])?;
                engine.update_pulse();
            }
            Ok(())
        })
    }
}

impl Engine {
    pub(super) fn open_turn(&mut self, request: &BeginTurn) -> Result<Checkpoint> {
        self.owner.announce(&self.store.layout)?;
        let BeginTurn { session, turn, seq, prompt, data } = request.clone();
        let state = &self.timeline.state;
        let is_this =
            |checkpoint: &&Checkpoint| checkpoint.session == session && checkpoint.details.turn == Some(turn);
        Ok(state.open_points().map(|point| &point.checkpoint).find(is_this).cloned().unwrap_or_else(|| {
            let owner = Some(self.owner.id.clone());
            let mut details = Details { turn: Some(turn), data, owner, ..Details::default() };
            details.set_prompt(prompt);
            Checkpoint {
                state: CheckpointState::Open,
                ..state.draft(CheckpointKind::Turn, &session, seq, details)
            }
        }))
    }

    fn close_turn(&self, request: &EndTurn, at: &Result<crate::store::Oid>) -> Result<Checkpoint> {
        let point = self.timeline.state.require_turn(&request.session, request.turn)?;
        let mut checkpoint = point.checkpoint.ended(CheckpointState::Closed, at);
        checkpoint.details.outcome.clone_from(&request.outcome);
        Ok(checkpoint)
    }

    fn begin_call(&mut self, request: BeginCall, answer: &(dyn Fn() + Sync)) -> Result<()> {
        let BeginCall { session, turn, call, tool, kind, paths, summary, processes } = request;
        if processes.iter().flat_map(|own| &own.mark).any(|mark| mark.find('=').unwrap_or(0) == 0) {
            return Err(Code::BadRequest.error("processes.mark must have the form NAME=value."));
        }
        let point = self.timeline.state.require_turn(&session, turn)?;
        let (checkpoint, purpose) = (point.checkpoint.id.clone(), purpose_in(Some(point)));
        let typed = paths.unwrap_or_default();
        let mut paths = self.include(&typed)?;
        let outside = self.include_outside(if kind == CallKind::File { &typed } else { &[] })?;
        self.take(Take { quick: true, purpose, ..Take::default() })?;
        self.note_secrets(&paths)?;
        paths.extend(outside);
        self.owner.announce(&self.store.layout)?;
        let earlier = self.timeline.state.writer(&session, &call);
        paths.extend(earlier.into_iter().flat_map(|writer| writer.paths.clone()));
        let started = earlier.map_or_else(os::now_ms, |writer| writer.call.started);
        let summary = shortened(summary).or_else(|| earlier?.call.summary.clone());
        let call = CallInfo { id: call, tool, summary, kind, started, ms: 0 };
        let writer = Writer { session, checkpoint, owner: self.owner.id.clone(), call, paths };
        self.timeline.append_unsynced(vec![Record::Open(writer.clone())])?;
        if let Some(processes) = processes.filter(|_| kind != CallKind::File) {
            self.watch_processes(&writer, processes);
        }
        answer();
        self.update_pulse();
        Ok(())
    }

    /// A job's changes are uncertain whenever they were made, so it needs no pulse.
    pub(super) fn update_pulse(&mut self) {
        let is_our_tool =
            |writer: &Writer| writer.owner == self.owner.id && writer.call.kind != CallKind::Job;
        self.owner.set_working(self.timeline.state.writers.iter().any(is_our_tool));
        self.evidence.keep_to(&self.timeline.state.writers);
        self.evidence.keep_sampling();
    }

    pub(super) fn settle_owed(&mut self) -> Result<()> {
        while let Some((missed, error)) = self.owed.first().cloned() {
            let state = &self.timeline.state;
            let mark = |point: &Point| Record::from(point.checkpoint.unprotected_by(&error));
            let records = match missed {
                Missed::BeginTurn(request) => vec![self.open_turn(&request)?.unprotected_by(&error).into()],
                Missed::EndTurn(request) => {
                    self.close_turn(&request, &Err(error.clone())).into_iter().map(Record::from).collect()
                }
                Missed::BeginCall(Turn { session, turn }) => {
                    state.turn(&session, turn).map(mark).into_iter().collect()
                }
                Missed::EndCall(EndCall { session, call, .. }) => {
                    let point =
                        state.writer(&session, &call).and_then(|writer| state.get(&writer.checkpoint));
                    point.map(mark).into_iter().chain([Record::Close { session, call }]).collect()
                }
            };
            self.timeline.append(records)?;
            self.owed.remove(0);
            self.update_pulse();
        }
        Ok(())
    }

    /// Applies `keepTurns` to these sessions, and `keepDays` and `maxRecords`.
    pub(super) fn apply_counts(&mut self, sessions: impl IntoIterator<Item = String>) -> Result<()> {
        for session in sessions {
            let records = Retention::new(&self.timeline.state, os::now_ms())
                .by_turns(&session, self.settings.keep_turns);
            self.timeline.append_unsynced(records)?;
        }
        let aged = self
            .settings
            .keep_days
            .map(|days| Retention::new(&self.timeline.state, os::now_ms()).by_age(days));
        self.timeline.append_unsynced(aged.unwrap_or_default())?;
        let records = Retention::new(&self.timeline.state, os::now_ms()).by_records(&self.settings);
        self.timeline.append(records)
    }

    /// The turns that other living processes have under way in this folder.
    pub fn activity(&mut self) -> Result<Vec<Turn>> {
        self.notice_crashes()?;
        let state = &self.timeline.state;
        let foreign = |owner: Option<&String>| owner != Some(&self.owner.id);
        let turns = state.open_points().filter(|point| foreign(point.checkpoint.details.owner.as_ref()));
        let tools = state
            .writers
            .iter()
            .filter(|writer| foreign(Some(&writer.owner)) && writer.call.kind != CallKind::Job);
        let mut points: Vec<_> =
            turns.chain(tools.filter_map(|writer| state.get(&writer.checkpoint))).collect();
        points.sort_by_key(|point| point.checkpoint.order);
        points.dedup_by_key(|point| point.checkpoint.order);
        let turn = |point: &Point| {
            Some(Turn { session: point.checkpoint.session.clone(), turn: point.checkpoint.details.turn? })
        };
        Ok(points.into_iter().filter_map(turn).collect())
    }

    pub(super) fn sessions_elsewhere(&mut self) -> Result<Vec<String>> {
        let sessions: BTreeSet<String> = self.activity()?.into_iter().map(|turn| turn.session).collect();
        Ok(sessions.into_iter().collect())
    }

    /// Under the same lock as the writing that follows, so that no turn can begin in between.
    pub(super) fn require_alone(&mut self, guard: &Guard) -> Result<()> {
        let sessions = if guard.alone == Some(true) { self.sessions_elsewhere()? } else { Vec::new() };
        let message = "An agent in another process is at work in this folder. Nothing was changed.";
        if sessions.is_empty() {
            Ok(())
        } else {
            Err(Error { sessions: sessions.into(), ..Code::SessionRunning.error(message) })
        }
    }

    /// Closes the turns that a crash has left open.
    pub(super) fn notice_crashes(&mut self) -> Result<()> {
        let dead = self.dead_owners()?;
        match (!dead.is_empty()).then(|| self.take(Take { purpose: Purpose::Finish, ..Take::default() })) {
            Some(Err(error)) if error.code == Code::Cancelled => Err(error),
            Some(Err(error)) => self.close_interrupted(&dead, Err(error)),
            _ => Ok(()),
        }
    }
}
