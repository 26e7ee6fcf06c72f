//! Finds what a person in a terminal means: which workspace, and which checkpoint.

use std::collections::BTreeSet;
use std::path::Path;

use super::runs::is_terminal;
use super::{Engine, moves, paths};
use crate::api::terminal::{FolderRequest, FoundWorkspace, Located, Lookup};
use crate::api::{CheckpointKind, CheckpointPreviewRequest, Choices, Protection, Scope, Undone};
use crate::error::{Code, Result};
use crate::timeline::{Point, Query};
use crate::{os, path};

const NAMED_IDS: usize = 8;

/// Makes no store.
pub fn find_workspace(request: FolderRequest) -> Result<FoundWorkspace> {
    let folder = paths::resolve("folder", &request.folder)?;
    let data_dir = paths::resolve("dataDir", &request.data_dir)?;
    let (found, warnings) = moves::nearest_with_store(&data_dir, &folder)?;
    if found.is_none() && !folder.is_dir() {
        return Err(Code::BadRequest.error(format!("{:?} is not a folder.", request.folder)));
    }
    let text = |path: &Path| path::to_text(&os::to_bytes(path.as_os_str()));
    Ok(FoundWorkspace {
        root: text(found.as_ref().unwrap_or(&folder)),
        warnings,
        has_store: found.is_some(),
        folder: text(&folder),
    })
}

/// An undo or a redo only moves through the history. An exact restore is a step of its own.
fn is_own_step(Point { checkpoint, .. }: &Point) -> bool {
    let undo = checkpoint.details.data.as_ref().and_then(|data| data.get("undo"));
    checkpoint.kind == CheckpointKind::Turn
        || undo.is_some_and(|undo| undo["exact"] == true || undo["kind"] == "save")
}

/// The session that made it may have let it expire while a fork keeps it.
fn holder_of(Point { checkpoint, .. }: &Point) -> String {
    let own = checkpoint.sessions().find(|session| **session == checkpoint.session);
    own.or(checkpoint.sessions().next()).unwrap_or(&checkpoint.session).clone()
}

impl Engine {
    fn starting_with(&self, prefix: &str) -> Vec<&Point> {
        let (prefix, points) = (prefix.to_ascii_lowercase(), self.timeline.state.points.values().rev());
        points.filter(|point| !prefix.is_empty() && point.checkpoint.id.starts_with(&prefix)).collect()
    }

    pub(super) fn by_prefix(&self, prefix: &str) -> Result<&Point> {
        match &self.starting_with(prefix)[..] {
            [only] => Ok(only),
            [] => {
                Err(Code::NoPoint.error(format!("There is no checkpoint {prefix:?}. It may have expired.")))
            }
            several => {
                let ids: Vec<_> = several.iter().take(NAMED_IDS).map(|point| &*point.checkpoint.id).collect();
                let (count, ids) = (several.len(), ids.join(", "));
                Err(Code::NoPoint
                    .error(format!("{prefix:?} is the start of {count} checkpoints, such as {ids}.")))
            }
        }
    }

    fn has_changed(&self, point: &Point, path: &[u8]) -> bool {
        let wanted = Query::index([path::to_text(path)].into_iter());
        // A name may hold a line end itself, so the index is not split into lines.
        let all = self.paths_of(point);
        let ends_name = |end: usize| matches!(all.as_bytes().get(end), None | Some(b'\n' | b'/'));
        all.match_indices(&wanted).any(|(at, _)| path.is_empty() || ends_name(at + wanted.len()))
    }

    /// `db` or `cafe` can be both, and a wrong guess would undo something else.
    fn is_path(&self, word: &str, typed: &str) -> Result<bool> {
        let is_known = || {
            let Ok(path) = self.root.relative(typed) else { return false };
            self.root.path.join(os::from_bytes(&path)).symlink_metadata().is_ok()
                || self.timeline.state.points.values().any(|point| self.has_changed(point, &path))
        };
        if !word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(true);
        }
        if self.timeline.state.get(word).is_some() || !is_known() {
            return Ok(false);
        }
        let both = format!(
            "{word:?} is both a path and the start of a checkpoint. Put ./ before it, or type the whole id."
        );
        if self.starting_with(word).is_empty() { Ok(true) } else { Err(Code::BadRequest.error(both)) }
    }

    /// Whether an undo of what a partial one has left would write anything.
    fn has_more_to_undo(&mut self, id: &str, paths: &[String]) -> Result<bool> {
        let (session, undo) = (holder_of(self.by_prefix(id)?), Some(vec![id.to_owned()]));
        let paths = (!paths.is_empty()).then(|| paths.to_vec());
        let choices =
            Choices { paths, scopes: Some(Scope::ALL.into()), counts: Some(false), ..<_>::default() };
        let rows = self.rows(CheckpointPreviewRequest { session, undo, ..<_>::default() }, choices)?;
        Ok(rows.iter().any(|row| row.left_alone != Some(true)))
    }

    /// Each undo goes one further back.
    fn newest_to_undo(&mut self, paths: &[String]) -> Result<String> {
        let (state, wanted) = (&self.timeline.state, self.row_paths(paths)?);
        let undone = state.undone();
        let steps = state.points.values().rev().filter(|point| point.checkpoint.kind != CheckpointKind::Save);
        // After `run -- risky || undo --yes`, a command that changed nothing must not cost the one before it.
        let just_run = steps.clone().next().filter(|point| is_terminal(&point.checkpoint.session));
        let just_run = just_run.filter(|_| paths.is_empty()).map(|point| point.checkpoint.id.clone());
        let ids: Vec<_> =
            steps.filter(|point| is_own_step(point)).map(|point| point.checkpoint.id.clone()).collect();
        for id in ids {
            let point = self.timeline.state.get(&id).expect("a preview expires nothing");
            let is_wanted = wanted.is_empty() || wanted.iter().any(|path| self.has_changed(point, path));
            let is_left = match undone.get(&id) {
                _ if !is_wanted => false,
                Some((Undone::Wholly, _)) => false,
                Some((Undone::Partly, _)) => self.has_more_to_undo(&id, paths)?,
                None => {
                    let shown = self.present_with(&id, false, &undone)?;
                    let has_changes = shown.file_count > 0 || shown.scoped.is_some();
                    has_changes || shown.protection != Protection::Protected || just_run.as_ref() == Some(&id)
                }
            };
            if is_left {
                return Ok(id);
            }
        }
        Err(Code::NoPoint.error(match paths.is_empty() {
            true => "There is nothing left to undo.",
            false => "No checkpoint has changes to these paths that are left to undo.",
        }))
    }

    pub fn locate(&mut self, Lookup { mut id, or_path, paths }: Lookup) -> Result<Located> {
        // As in a list, a store that cannot be written can still be read.
        let _ = self.notice_crashes();
        let mut paths = paths.unwrap_or_default();
        if let Some((word, typed)) = id.as_ref().zip(or_path)
            && self.is_path(word, &typed)?
        {
            paths.insert(0, typed);
            id = None;
        }
        let id = id.map_or_else(|| self.newest_to_undo(&paths), Ok)?;
        let (state, point) = (&self.timeline.state, self.by_prefix(&id)?);
        let (id, session) = (point.checkpoint.id.clone(), holder_of(point));
        // Only DSH knows where the log ends. This is past all of it that the store has heard of.
        let seq = state.of_session(&session).map(|own| own.checkpoint.seq + 1).max().unwrap_or(0);
        let since =
            state.points.range(point.checkpoint.order..).flat_map(|(_, own)| own.checkpoint.sessions());
        let witnesses: BTreeSet<_> =
            since.filter(|other| **other != session && !is_terminal(other)).collect();
        let witnesses = witnesses.into_iter().cloned().collect();
        Ok(Located { checkpoint: self.present(&id, true)?, paths, session, seq, witnesses })
    }
}
