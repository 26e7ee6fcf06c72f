//! A command in a terminal as a turn of one shell call, for the cost of two scans.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::snapshots::Take;
use super::{Engine, Workspace};
use crate::api::authors::Processes;
use crate::api::terminal::{BeginRun, Cautions};
use crate::api::{self, BeginTurn, CallKind, EndTurn, Turn};
use crate::error::{Code, Result};
use crate::os;
use crate::progress::CALLER;
use crate::scan::repository::Repository;
use crate::timeline::Record;
use crate::timeline::record::{CallInfo, Writer, shortened};

const SESSION: &str = "terminal";
const CALL: &str = "run";

pub(super) fn is_terminal(session: &str) -> bool {
    session.strip_prefix(SESSION).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

impl Engine {
    pub fn cautions(&mut self) -> Result<Cautions> {
        let top = Repository::around(&self.root.path).ok().flatten().map(|(_, top)| top);
        let repository = top.filter(|top| *top != self.root.path).map(|top| top.display().to_string());
        Ok(Cautions { interrupted: self.is_interrupted()?, repository })
    }

    /// Nothing is recorded if it fails, since the command is then not run.
    pub fn begin_run(&mut self, BeginRun { command }: BeginRun) -> Result<Turn> {
        self.scanner.stop_watching();
        let before = self.take(Take::default())?;
        let state = &self.timeline.state;
        // Commands that overlap need a session each, or the later one would be given the changes of both.
        let is_free =
            |session: &String| state.open_points().all(|point| point.checkpoint.session != *session);
        let mut names =
            [SESSION.to_owned()].into_iter().chain((2..).map(|number| format!("{SESSION}-{number}")));
        let session = names.find(is_free).expect("the supply is endless");
        let turn =
            1 + state.of_session(&session).rev().find_map(|point| point.checkpoint.details.turn).unwrap_or(0);
        let prompt = Some(command);
        let request =
            BeginTurn { session: session.clone(), turn, seq: turn, prompt: prompt.clone(), data: None };
        let mut checkpoint = self.open_turn(&request)?;
        checkpoint.details.before = Some(before);
        let call = CallInfo {
            id: CALL.into(),
            tool: CALL.into(),
            summary: shortened(prompt),
            kind: CallKind::Shell,
            started: os::now_ms(),
            ms: 0,
        };
        let (id, owner) = (checkpoint.id.clone(), self.owner.id.clone());
        let writer = Writer { session: session.clone(), checkpoint: id, owner, call, paths: Vec::new() };
        self.timeline.append(vec![checkpoint.into(), Record::Open(writer.clone())])?;
        self.watch_processes(&writer, Processes { mark: None });
        self.update_pulse();
        Ok(Turn { session, turn })
    }
}

impl Workspace {
    /// Waits for the work in the background, which `close` would cut short.
    pub fn settle(&self) -> Result<()> {
        while self.background.lock().iter().any(|thread| !thread.is_finished()) {
            if CALLER.with_borrow(|cancellation| cancellation.load(Relaxed)) {
                return Err(Code::Cancelled.error("The call was cancelled."));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }

    pub fn end_run(self: &Arc<Self>, request: EndTurn) -> Result<api::Checkpoint> {
        let close = Record::Close { session: request.session.clone(), call: CALL.into() };
        let id = self.close_turn(request);
        self.locked(|engine| engine.timeline.append_unsynced(vec![close]).map(|()| engine.update_pulse()))?;
        self.summarize(&id?)
    }
}
