//! Listing, naming and sharing checkpoints.

use super::Engine;
use super::snapshots::Take;
use crate::api::{
    self, Annotation, CheckpointDiffRequest, CheckpointKind, Diff, DiffRequest, FileDiff, Hold, Inherit, Save,
};
use crate::error::{Code, Result};
use crate::plan::{self, History};
use crate::timeline::record::Details;
use crate::timeline::{OwnedChange, Point, Record};

const LONGEST_LABEL: usize = 500;

/// An empty label takes the name away.
fn label_of(text: &str) -> Result<Option<String>> {
    if text.chars().count() > LONGEST_LABEL {
        return Err(Code::BadRequest.error(format!("A label may have at most {LONGEST_LABEL} characters.")));
    }
    Ok(Some(text.trim().to_owned()).filter(|label| !label.is_empty()))
}

impl Engine {
    fn describe(&self, changes: &[OwnedChange], paths: Option<&[String]>) -> Result<Vec<FileDiff>> {
        let history = History::of(&self.store.objects, changes)?;
        let paths = paths.map(|paths| self.root.relative_set(paths)).transpose()?.map(plan::Named::from);
        Ok(plan::describe(&self.store.objects, &history, paths.as_ref(), self.settings.max_diff_chars)?.files)
    }

    pub fn diff(&mut self, request: DiffRequest) -> Result<Diff> {
        let change = OwnedChange::whole(0, self.known(&request.before)?, self.known(&request.after)?);
        Ok(Diff { files: self.describe(&[change], request.paths.as_deref())? })
    }

    pub fn checkpoint_diff(&mut self, request: CheckpointDiffRequest) -> Result<Diff> {
        let changes = self
            .timeline
            .state
            .require(&request.session, &request.id)?
            .changes_of(request.call.as_deref())?;
        Ok(Diff { files: self.describe(&changes, request.paths.as_deref())? })
    }

    pub fn annotate(&mut self, request: Annotation) -> Result<api::Checkpoint> {
        let (state, session) = (&self.timeline.state, &request.session);
        let mut checkpoint = match (&request.id, request.turn, request.seq) {
            (Some(id), ..) => state.require(session, id)?.checkpoint.clone(),
            (None, Some(turn), Some(seq)) if state.turn(session, turn).is_none() => {
                // Nothing is known of what it did, so it must never pass for a turn that did nothing.
                let draft = state.draft(
                    CheckpointKind::Turn,
                    session,
                    seq,
                    Details { turn: Some(turn), ..Details::default() },
                );
                draft.unprotected_by(&Code::NoPoint.error("No snapshot was taken of this turn."))
            }
            (None, Some(turn), _) => state.require_turn(session, turn)?.checkpoint.clone(),
            _ => return Err(Code::BadRequest.error("annotate needs an id or a turn.")),
        };
        let (details, is_new) = (&mut checkpoint.details, state.get(&checkpoint.id).is_none());
        if let Some(label) = &request.label {
            details.label = label_of(label)?;
        }
        details.set_prompt(request.prompt);
        details.data = request.data.or(details.data.take());
        if is_new || details.unprotected.is_none() {
            details.unprotected = request.unprotected.or(details.unprotected.take());
        }
        self.timeline.append(vec![checkpoint.clone().into()])?;
        self.present(&checkpoint.id, false)
    }

    pub fn save(&mut self, request: Save) -> Result<api::Checkpoint> {
        let label = label_of(&request.label.unwrap_or_default())?;
        let now = Some(self.take(Take::default())?);
        let details = Details { label, before: now, after: now, ..Details::default() };
        let checkpoint =
            self.timeline.state.draft(CheckpointKind::Save, &request.session, request.seq, details);
        self.timeline.append(vec![checkpoint.clone().into()])?;
        self.present(&checkpoint.id, false)
    }

    pub fn inherit(&mut self, request: Inherit) -> Result<()> {
        let Inherit { from, to, below_seq, also } = request;
        let share = |point: &Point| {
            let is_member = point.checkpoint.members.contains(&from);
            let inherited = is_member
                && (point.checkpoint.seq < below_seq
                    || also.iter().flatten().any(|id| *id == point.checkpoint.id));
            let invited = point.checkpoint.guests.contains(&from);
            ((inherited || invited) && !point.checkpoint.belongs_to(&to)).then(|| {
                let mut checkpoint = point.checkpoint.clone();
                if inherited { &mut checkpoint.members } else { &mut checkpoint.guests }.push(to.clone());
                Record::from(checkpoint)
            })
        };
        let records = self.timeline.state.of_session(&from).filter_map(share).collect();
        self.timeline.append(records)
    }

    pub fn hold(&mut self, request: Hold) -> Result<()> {
        let state = &self.timeline.state;
        let from_turn = state.of_session(&request.session).map(|point| &point.checkpoint);
        let from_turn = from_turn.skip_while(|checkpoint| {
            request.from_turn.is_none() || checkpoint.details.turn < request.from_turn
        });
        let checkpoints: Vec<String> = from_turn
            .map(|point| point.id.clone())
            .chain(request.checkpoints.into_iter().flatten())
            .collect();
        if state.holds.get(&request.session).map_or(&[][..], Vec::as_slice) == checkpoints {
            return Ok(());
        }
        self.timeline.append(vec![Record::Hold { session: request.session, checkpoints }])
    }
}
