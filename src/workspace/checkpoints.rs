//! Listing, naming and sharing checkpoints.

use super::Engine;
use super::snapshots::Take;
use crate::api::{
    self, Annotation, CheckpointDiffRequest, CheckpointKind, Diff, DiffRequest, FileDiff, Hold, Inherit,
    NewHold, Save, Scope,
};
use crate::error::{Code, Result};
use crate::plan::{self, History};
use crate::repository;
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
    fn describe(
        &self,
        changes: &[OwnedChange],
        paths: Option<&[String]>,
        scopes: Option<Vec<Scope>>,
    ) -> Result<Vec<FileDiff>> {
        let objects = &self.store.objects.in_view(scopes.into_iter().flatten().collect());
        let history = History::of(objects, changes)?;
        let paths = paths.map(|paths| self.row_paths(paths)).transpose()?.map(plan::Named::from);
        let mut files =
            plan::describe(objects, &history, paths.as_ref(), self.settings.max_diff_chars)?.files;
        if objects.view.has(Scope::Repository) {
            let (site, most) = (&self.repositories.site, self.settings.max_diff_chars);
            repository::describe(site, &self.store.objects, changes, paths.as_ref(), most)?
                .merge_into(&mut files);
        }
        self.guard_secrets(&mut files, &paths.map(|named| named.paths).unwrap_or_default());
        Ok(files)
    }

    pub fn diff(&mut self, request: DiffRequest) -> Result<Diff> {
        let change = OwnedChange::whole(0, self.known(&request.before)?, self.known(&request.after)?);
        Ok(Diff { files: self.describe(&[change], request.paths.as_deref(), request.scopes)? })
    }

    pub fn checkpoint_diff(&mut self, request: CheckpointDiffRequest) -> Result<Diff> {
        let changes = self
            .timeline
            .state
            .require(&request.session, &request.id)?
            .changes_of(request.call.as_deref())?;
        Ok(Diff { files: self.describe(&changes, request.paths.as_deref(), request.scopes)? })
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
        let Inherit { from, to, below_seq, also, restores, guests } = request;
        let (mut records, mut lacks_work) = (Vec::new(), false);
        for Point { checkpoint, changes, .. } in self.timeline.state.of_session(&from) {
            let is_in = |ids: &Option<Vec<String>>| ids.iter().flatten().any(|id| *id == checkpoint.id);
            let is_guest = !checkpoint.members.contains(&from);
            let is_own = checkpoint.seq < below_seq || is_in(&also);
            if !(is_guest || is_own || is_in(&restores)) {
                let may_have_changed = !changes.is_empty() || checkpoint.details.unprotected.is_some();
                lacks_work |= checkpoint.kind == CheckpointKind::Turn && may_have_changed;
            } else if !checkpoint.belongs_to(&to) {
                let as_guest = is_guest || is_in(&guests) || (lacks_work && !is_own);
                let mut shared = checkpoint.clone();
                if as_guest { &mut shared.guests } else { &mut shared.members }.push(to.clone());
                records.push(Record::from(shared));
            }
        }
        self.timeline.append(records)
    }

    pub fn hold(&mut self, Hold { session, checkpoints, from_turn }: Hold) -> Result<()> {
        let records = self.new_hold(session, NewHold { checkpoints, from_turn }, None);
        self.timeline.append(records.into_iter().collect())
    }

    /// The record that gives a session this hold, unless it has it. `restore` is about to be recorded.
    pub(super) fn new_hold(
        &self,
        session: String,
        hold: NewHold,
        restore: Option<&String>,
    ) -> Option<Record> {
        let state = &self.timeline.state;
        let from_turn = state.of_session(&session).map(|point| &point.checkpoint);
        let from_turn = from_turn
            .skip_while(|checkpoint| hold.from_turn.is_none() || checkpoint.details.turn < hold.from_turn);
        let checkpoints: Vec<String> = from_turn
            .map(|point| point.id.clone())
            .chain(hold.checkpoints.into_iter().flatten())
            .chain(hold.from_turn.and(restore).cloned())
            .collect();
        let is_new = state.holds.get(&session).map_or(&[][..], Vec::as_slice) != checkpoints;
        is_new.then_some(Record::Hold { session, checkpoints })
    }
}
