//! Turns what a person has said, now and in the rewind that is being moved, into the choices of one plan.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Engine, notes};
use crate::api::sessions::{
    CheckpointPreview, LeftFiles, Overwritten, RewindChoices, Rewinding, RowName, SessionChoices,
};
use crate::api::{
    CheckpointPreviewRequest, Choices, FileState, Preview, PreviewFile, Resolution, Scope, Warning,
};
use crate::error::{Code, Result};

const NAMED_FILES: usize = 40;

fn names<'a>(path: &'a String, old_path: &'a Option<String>) -> impl Iterator<Item = &'a String> {
    [path].into_iter().chain(old_path)
}

fn name_of(file: &PreviewFile) -> RowName {
    RowName { path: file.path.clone(), old_path: file.old_path.clone() }
}

fn last_of_each<Row>(rows: impl Iterator<Item = Row>, path: impl Fn(&Row) -> &String) -> Vec<Row> {
    rows.map(|row| (path(&row).clone(), row)).collect::<BTreeMap<_, _>>().into_values().collect()
}

/// The rows that a typed path stands for: its own and, for a folder, those inside it. A slip of the finger must not
/// restore the very file that was to stay, so a path without a row is refused.
fn rows_at(typed: &str, files: &[PreviewFile]) -> Result<Vec<String>> {
    let is_at =
        |name: &String| name.strip_prefix(typed).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    let rows = files.iter().filter(|file| names(&file.path, &file.old_path).any(is_at));
    let rows: Vec<String> = rows.map(|file| file.path.clone()).collect();
    let refusal = format!("{} cannot be skipped: this restore does not list it", serde_json::json!(typed));
    if rows.is_empty() { Err(Code::BadRequest.error(refusal)) } else { Ok(rows) }
}

/// A rewind that is moved still leaves out what it did, but for the rows that are now asked for by name.
/// Returns those that stay out.
fn carry_over(choices: &mut Choices, earlier: &RewindChoices, unskip: &[String], turn: u64) -> Vec<RowName> {
    let overwritten = choices.resolve.iter().flatten().filter(|(_, how)| **how == Resolution::Overwrite);
    let named = choices.paths.iter().chain(&choices.also).flatten().chain(unskip);
    let named = named.chain(choices.hunks.iter().flatten().map(|(path, _)| path));
    let wanted: HashSet<&String> = named.chain(overwritten.map(|(path, _)| path)).collect();
    let stays = |row: &&RowName| !names(&row.path, &row.old_path).any(|name| wanted.contains(name));
    let left_out: Vec<RowName> = earlier.left_out.iter().filter(stays).cloned().collect();
    let skipped = left_out.iter().flat_map(|row| names(&row.path, &row.old_path));
    choices.skip.get_or_insert_default().extend(skipped.cloned());
    // Further back there may be uncertain changes that the person has not seen.
    if turn >= earlier.turn {
        choices.also.get_or_insert_default().extend(earlier.also.iter().cloned());
    }
    choices.scopes = choices.scopes.take().or_else(|| earlier.scopes.clone());
    left_out
}

/// The rows whose edits are overwritten once this plan is applied, in the rewind's restore number `since`.
fn overwritten_by(
    files: &[PreviewFile],
    earlier: &[Overwritten],
    turn: u64,
    since: u64,
    exact: bool,
) -> Vec<Overwritten> {
    let earliest: BTreeMap<&String, u64> = earlier.iter().map(|row| (&row.path, row.turn)).collect();
    let overwrites = |file: &&PreviewFile| {
        let goes_further =
            file.state == FileState::Clean && earliest.get(&file.path).is_some_and(|own| turn < *own);
        file.left_alone != Some(true)
            && (exact || file.resolution == Some(Resolution::Overwrite) || goes_further)
    };
    let anew =
        files.iter().filter(overwrites).map(|file| Overwritten { path: file.path.clone(), turn, since });
    last_of_each(earlier.iter().cloned().chain(anew), |row| &row.path)
}

fn left_by(files: &[PreviewFile], unlisted: &[PreviewFile]) -> Option<LeftFiles> {
    let stays =
        |file: &&PreviewFile| file.left_alone.or(file.keeps_uncertain).or(file.keeps_hunks) == Some(true);
    let left: Vec<_> = files.iter().filter(stays).chain(unlisted).collect();
    let paths = left.iter().take(NAMED_FILES).map(|file| file.path.clone()).collect();
    (!left.is_empty()).then_some(LeftFiles { paths, count: left.len() as u64 })
}

impl From<Preview> for CheckpointPreview {
    fn from(Preview { token, files, warnings }: Preview) -> Self {
        Self {
            writes: files.iter().any(|file| file.left_alone != Some(true)),
            token,
            files,
            warnings,
            elsewhere: Vec::new(),
            obstacle: None,
            unlisted: None,
            left: None,
            choices: None,
            remember: None,
            note: None,
            rejected: None,
        }
    }
}

impl Engine {
    pub fn preview_in_session(
        &mut self,
        mut request: CheckpointPreviewRequest,
        mut choices: Choices,
        SessionChoices { leave, resolve_all, rewind, purpose, note, name, explain }: SessionChoices,
    ) -> Result<CheckpointPreview> {
        let leave = leave.unwrap_or_default();
        let explanation = match name {
            Some(name) => self.undo_named(name, &mut request, &mut choices, !leave.is_empty())?,
            None => notes::review_note(&request, &choices),
        };
        let note = if explain == Some(true) { Some(explanation) } else { note };
        let plan = |engine: &mut Self, choices: Choices| match &rewind {
            Some(rewind) => engine.preview_rewind(&request, choices, rewind),
            None => engine.preview_checkpoints(request.clone(), choices).map(Into::into),
        };
        if !leave.is_empty() || resolve_all.is_some() {
            let CheckpointPreview { token, files, .. } = plan(self, choices.clone())?;
            self.tickets.remove(&token);
            for typed in &leave {
                choices.skip.get_or_insert_default().extend(rows_at(typed, &files)?);
            }
            let conflicts = files.into_iter().filter(|file| file.state == FileState::Conflict);
            for (path, how) in conflicts.filter_map(|file| Some((file.path, resolve_all?))) {
                choices.resolve.get_or_insert_default().entry(path).or_insert(how);
            }
        }
        let mut preview = CheckpointPreview { note, ..plan(self, choices)? };
        if let Some(ticket) = self.tickets.get_mut(&preview.token) {
            preview.rejected = ticket.undid.hunks.clone();
            let moved =
                preview.files.iter().filter(|file| file.git.is_some() && file.left_alone != Some(true));
            ticket.undid.git = moved.take(NAMED_FILES).cloned().collect();
            ticket.undid.warnings =
                preview.warnings.iter().map(|own| Warning::new(&own.code, &own.message)).collect();
            ticket.kept = purpose.map(|purpose| (purpose, Box::new(preview.clone())));
        }
        self.with_obstacles(preview)
    }

    /// A plan that is only looked at.
    pub(super) fn rows(
        &mut self,
        request: CheckpointPreviewRequest,
        choices: Choices,
    ) -> Result<Vec<PreviewFile>> {
        let Preview { token, files, .. } = self.preview_checkpoints(request, choices)?;
        self.tickets.remove(&token);
        Ok(files)
    }

    fn preview_rewind(
        &mut self,
        request: &CheckpointPreviewRequest,
        mut choices: Choices,
        rewind: &Rewinding,
    ) -> Result<CheckpointPreview> {
        let (earlier, restores) = (rewind.earlier.as_ref(), rewind.restores.as_deref().unwrap_or_default());
        let skipped =
            choices.skip.iter().flatten().map(|path| RowName { path: path.clone(), old_path: None });
        let mut left_out: Vec<RowName> = skipped.collect();
        if let Some((earlier, turn)) = earlier.zip(request.from_turn).filter(|_| rewind.afresh != Some(true))
        {
            left_out.extend(carry_over(
                &mut choices,
                earlier,
                rewind.unskip.as_deref().unwrap_or_default(),
                turn,
            ));
        }
        let overwritten = earlier.and_then(|earlier| earlier.overwritten.as_deref()).unwrap_or_default();
        // To overwrite some lines is no leave to overwrite their file.
        let is_by_hunks =
            |path: &String| choices.hunks.as_ref().is_some_and(|hunks| hunks.contains_key(path));
        let mut again = self.still_overwritten(request, overwritten, restores)?;
        again.retain(|path| !is_by_hunks(path));
        let preview = self.overwriting(request, &choices, again)?;

        let mut unlisted = Vec::new();
        if choices.paths.is_some() {
            let listed: HashSet<&String> = preview.files.iter().map(|file| &file.path).collect();
            unlisted = self.rows(request.clone(), Choices { paths: None, ..choices.clone() })?;
            unlisted.retain(|file| !listed.contains(&file.path));
        }
        let is_kept = |file: &&PreviewFile| {
            file.skipped.or(file.keeps_hunks) == Some(true) || file.resolution == Some(Resolution::Keep)
        };
        left_out.extend(unlisted.iter().chain(preview.files.iter().filter(is_kept)).map(name_of));
        let (since, exact) = (restores.len() as u64, request.exact == Some(true));
        let remember = request.from_turn.map(|turn| RewindChoices {
            turn,
            left_out: last_of_each(left_out.into_iter(), |row| &row.path),
            also: last_of_each(choices.also.iter().flatten().cloned(), |path| path),
            overwritten: Some(
                overwritten_by(&preview.files, overwritten, turn, since, exact)
                    .into_iter()
                    .filter(|row| !is_by_hunks(&row.path))
                    .collect(),
            ),
            scopes: choices.scopes.clone().or_else(|| earlier?.scopes.clone()),
        });
        let left = left_by(&preview.files, &unlisted);
        Ok(CheckpointPreview {
            left,
            unlisted: Some(unlisted),
            choices: Some(choices),
            remember,
            ..preview.into()
        })
    }

    /// An edit that a rewind overwrote is in none of the turns that a move forward brings back. The plan would put it
    /// back first and find it in their way, and ask again about a file that nobody has touched. These are such files.
    fn still_overwritten(
        &mut self,
        request: &CheckpointPreviewRequest,
        overwritten: &[Overwritten],
        restores: &[String],
    ) -> Result<BTreeSet<String>> {
        let counts =
            |row: &&Overwritten| Some(row.turn) <= request.from_turn && row.since < restores.len() as u64;
        let mut untouched = BTreeSet::new();
        for since in overwritten.iter().filter(counts).map(|row| row.since).collect::<BTreeSet<_>>() {
            let undo = Some(restores[since as usize..].to_vec());
            let taking_back =
                CheckpointPreviewRequest { session: request.session.clone(), undo, ..<_>::default() };
            let files =
                self.rows(taking_back, Choices { scopes: Some(Scope::ALL.into()), ..<_>::default() })?;
            let clean = files.iter().filter(|file| file.state == FileState::Clean);
            let clean: HashSet<&String> = clean.flat_map(|file| names(&file.path, &file.old_path)).collect();
            let rows = overwritten
                .iter()
                .filter(counts)
                .filter(|row| row.since == since && clean.contains(&row.path));
            untouched.extend(rows.map(|row| row.path.clone()));
        }
        Ok(untouched)
    }

    /// Plans with these paths overwritten without a question, unless the choices say what to do about them.
    fn overwriting(
        &mut self,
        request: &CheckpointPreviewRequest,
        choices: &Choices,
        mut again: BTreeSet<String>,
    ) -> Result<Preview> {
        let mut all = choices.clone();
        let resolve = all.resolve.get_or_insert_default();
        again.retain(|path| !resolve.contains_key(path));
        resolve.extend(again.iter().map(|path| (path.clone(), Resolution::Overwrite)));
        let mut preview = self.preview_checkpoints(request.clone(), all)?;
        let is_unasked = |file: &&mut PreviewFile| {
            file.resolution == Some(Resolution::Overwrite) && again.contains(&file.path)
        };
        for file in preview.files.iter_mut().filter(is_unasked) {
            // A file in the way is the person's own, so that is still theirs to decide.
            if file.reason.as_deref() == Some("in-the-way") {
                self.tickets.remove(&preview.token);
                return self.preview_checkpoints(request.clone(), choices.clone());
            }
            (file.state, file.reason, file.resolution) = (FileState::Clean, None, None);
        }
        Ok(preview)
    }
}
