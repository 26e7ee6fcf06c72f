//! What a restore's checkpoint says of it: what was asked for, and what a front is to pass on.

use serde_json::{Value, json};

use super::Engine;
use super::runs::is_terminal;
use crate::api::sessions::{Naming, Outcome, ReviewNote, Reviewed, TakenBack, UndoNote};
use crate::api::{
    self, CheckpointKind, CheckpointPreviewRequest, Choices, FileStatus, Restored, Scope, TimelineRequest,
    flag,
};
use crate::error::{Code, Error, Result};
use crate::timeline::summary::Undid;

/// Ids have eight digits, which may all be decimal.
const ID_LENGTH: usize = 8;

/// The note of a preview that is of no one checkpoint.
pub(super) fn review_note(request: &CheckpointPreviewRequest, choices: &Choices) -> Value {
    let of = match (&request.between, &request.version) {
        (Some(_), _) => Reviewed::Comparison,
        (_, Some(_)) => Reviewed::Version,
        _ => Reviewed::Changes,
    };
    let version = request.version.as_ref().map(|version| version.r#as.as_ref().unwrap_or(&version.path));
    let only = choices.paths.as_ref().filter(|paths| paths.len() == 1).map(|paths| &paths[0]);
    json!({ "review": ReviewNote { of, path: version.or(only).cloned() } })
}

pub(super) fn outcome(undid: &Undid, note: Option<Value>) -> Outcome {
    let data = note.as_ref().unwrap_or(&Value::Null);
    let undo = &data["undo"];
    let is_take_back = undo["kind"] == "restore" && undo["exact"] != true;
    let taken_back = if is_take_back { &undo["id"] } else { &data["rewind"]["undid"][0] };
    Outcome {
        notable: undid.git.clone(),
        warnings: undid.warnings.clone(),
        undid: undid.wholly.clone(),
        rejected: undid.hunks.clone(),
        taken_back: taken_back
            .as_str()
            .map(|id| TakenBack { undid: vec![id.into()], whole: undid.wholly.iter().any(|own| own == id) }),
        owner: undo["session"].as_str().filter(|session| !is_terminal(session)).map(Into::into),
        time: None,
        note,
    }
}

impl Engine {
    pub fn checkpoint_id(&self, Naming { session, name, any_session }: Naming) -> Result<String> {
        let (state, name) = (&self.timeline.state, name.to_ascii_lowercase());
        let number = Some(name.strip_prefix("turn-").unwrap_or(&name)).filter(|own| own.len() < ID_LENGTH);
        let point = match number.and_then(|number| number.parse().ok()) {
            Some(turn) => state.turn(&session, turn).ok_or_else(|| Error {
                turn: Some(turn),
                ..Code::NoPoint.error(format!("This session has no checkpoint of turn {turn}."))
            }),
            None if any_session == Some(true) => state.require_any(&name),
            None => state.require(&session, &name),
        };
        Ok(point?.checkpoint.id.clone())
    }

    /// Makes the request one for the named checkpoint, and returns its note.
    pub(super) fn undo_named(
        &self,
        name: String,
        request: &mut CheckpointPreviewRequest,
        choices: &mut Choices,
        leaves_some: bool,
    ) -> Result<Value> {
        let (session, any_session) = (request.session.clone(), request.any_session);
        let id = self.checkpoint_id(Naming { session, name, any_session })?;
        let checkpoint = &self.timeline.state.require_any(&id)?.checkpoint;
        if checkpoint.kind == CheckpointKind::Restore && request.exact != Some(true) {
            choices.scopes = Some(Scope::ALL.into());
        }
        request.undo = Some(vec![id.clone()]);
        let skips = leaves_some || choices.skip.as_ref().is_some_and(|skip| !skip.is_empty());
        let is_foreign = any_session == Some(true) && checkpoint.session != request.session;
        Ok(json!({ "undo": UndoNote {
            id,
            kind: checkpoint.kind,
            turn: checkpoint.details.turn,
            call: request.call.clone(),
            exact: request.exact,
            some: flag(skips || choices.paths.is_some() || choices.hunks.is_some()),
            session: is_foreign.then(|| checkpoint.session.clone()),
        }}))
    }

    pub fn restores(&mut self, request: TimelineRequest) -> Result<Vec<Restored>> {
        let request =
            TimelineRequest { kind: Some(CheckpointKind::Restore), all_files: Some(true), ..request };
        let listed = self.timeline(request)?.checkpoints;
        listed.into_iter().rev().map(|restore| self.as_restored(restore)).collect()
    }

    fn as_restored(&self, restore: api::Checkpoint) -> Result<Restored> {
        let undid = self.timeline.state.require_any(&restore.id)?.checkpoint.details.undid.clone();
        let (mut written, mut deleted) = (Vec::new(), Vec::new());
        let ordinary = restore.files.into_iter().filter(|file| file.status != FileStatus::Uncovered);
        for file in ordinary.chain(restore.scoped.into_iter().flat_map(|scoped| scoped.files)) {
            deleted.extend(file.old_path);
            if file.status == FileStatus::Deleted { &mut deleted } else { &mut written }.push(file.path);
        }
        Ok(Restored {
            before: restore.before.unwrap_or_default(),
            after: restore.after.unwrap_or_default(),
            written,
            deleted,
            checkpoint: Some(restore.id),
            outcome: Some(Outcome {
                time: Some(restore.time),
                ..outcome(&undid.unwrap_or_default(), restore.data)
            }),
        })
    }
}
