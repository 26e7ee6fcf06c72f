//! A checkpoint as callers see it: what it changed, and how much of that an undo can take back. This is the one
//! place that decides whether a turn is protected.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Engine, Workspace, git_moves};
use crate::api::{self, Call, CheckpointKind, FileDiff, FileStatus, Protection, Scoped, Scopes, Undone};
use crate::error::{Code, Result, corrupt};
use crate::plan::{self, Beyond, Description, History};
use crate::repository::{self, Site};
use crate::store::{Objects, Oid, Snapshot};
use crate::timeline::record::Details;
use crate::timeline::summary::{Gaps, Summary};
use crate::timeline::{OwnedChange, Point};

/// How many of a checkpoint's files, and of its gaps, are kept with it for lists.
const LISTED: usize = 100;

fn calls_of(point: &Point) -> Vec<Call> {
    let mut calls: Vec<Call> = Vec::new();
    for info in point.changes.iter().filter_map(|change| change.call.as_ref()) {
        match calls.iter_mut().rev().find(|call| call.id == info.id) {
            Some(call) => call.ms = info.ms,
            None => calls.push(Call {
                id: info.id.clone(),
                tool: info.tool.clone(),
                summary: info.summary.clone(),
                ms: info.ms,
            }),
        }
    }
    calls
}

/// All that it takes to sum a checkpoint up, so that it can be done without the store's lock.
struct Subject {
    objects: Objects,
    site: Site,
    changes: Vec<OwnedChange>,
    recorded: usize,
    /// A turn's first and last snapshots.
    span: Option<[Oid; 2]>,
    until: Option<Oid>,
}

impl Subject {
    fn of(engine: &Engine, point: &Point) -> Result<Self> {
        let Details { before, after, .. } = point.checkpoint.details;
        let span =
            before.zip(after).filter(|_| point.checkpoint.kind == CheckpointKind::Turn).map(Into::into);
        Ok(Self {
            objects: engine.store.objects.clone(),
            site: engine.repositories.site.clone(),
            changes: point.changes_of(None)?,
            recorded: point.changes.len(),
            span,
            until: after,
        })
    }

    /// With all its files.
    fn summary(&self) -> Result<Summary> {
        let history = History::of(&self.objects, &self.changes)?;
        let Description { mut files, mut gaps } = plan::describe(&self.objects, &history, None, 0)?;
        let mut scoped = Vec::new();
        if let Some(end) = history.ends().last().filter(|_| history.differs_aside) {
            let objects = &self.objects.in_view(Scopes::ALL);
            let history = History::of(objects, &self.changes)?;
            Description { files: scoped, gaps } = plan::describe(objects, &history, None, 0)?;
            scoped.retain(|file| file.scope.is_some());
            let beyond = Beyond::of(objects, &history, end, None)?;
            for file in files.iter_mut().filter(|file| file.status == FileStatus::Uncovered) {
                file.scope = beyond.scope_of(&file.path);
            }
        }
        let repositories = repository::describe(&self.site, &self.objects, &self.changes, None, 0)?;
        let (commits, covers_own) =
            (Some(repositories.commits).filter(|count| *count > 0), repositories.covers_own());
        repositories.correct(&mut files, &mut gaps);
        repositories.merge_into(&mut scoped);
        let scoped = (!scoped.is_empty()).then(|| Scoped {
            count: scoped.len() as u64,
            ordinary: files.iter().filter(|file| file.status != FileStatus::Uncovered).count() as u64,
            files: scoped.into_iter().take(LISTED).collect(),
            commits,
        });
        let git = match self
            .span
            .filter(|_| !covers_own)
            .map(|span| span.map(|id| Snapshot::read(&self.objects, id)))
        {
            Some([before, after]) => git_moves::between(&before?.git, &after?.git),
            None => None,
        };
        let (count, lost) = (gaps.len() as u64, gaps.iter().filter(|gap| gap.lost.is_some()).count() as u64);
        gaps.truncate(LISTED);
        let sum = |count: fn(&FileDiff) -> u64| files.iter().map(count).sum();
        Ok(Summary {
            changes: self.recorded,
            file_count: files.len() as u64,
            additions: sum(|file| file.additions),
            deletions: sum(|file| file.deletions),
            gaps: Some(Gaps { listed: gaps, count, lost, git, until: self.until }),
            scoped,
            files,
        })
    }
}

fn is_current(summary: &Summary, point: &Point) -> bool {
    summary.changes == point.changes.len()
        && summary.gaps.as_ref().is_some_and(|gaps| gaps.until == point.checkpoint.details.after)
}

impl Workspace {
    /// The second half of ending a turn. Its lines are counted while the next one may already be at work.
    pub fn summarize(self: &Arc<Self>, id: &str) -> Result<api::Checkpoint> {
        let subject = self.locked(|engine| Subject::of(engine, engine.point(id)?))?;
        // If maintenance has moved the objects meanwhile, `present` does it again.
        let summary = self.pool.install(|| subject.summary()).ok();
        drop(subject);
        self.locked(|engine| {
            if let Some(summary) =
                summary.filter(|summary| engine.point(id).is_ok_and(|point| is_current(summary, point)))
            {
                engine.keep_summary(id, &summary)?;
            }
            let shown = engine.present(id, false)?;
            engine.apply_counts([shown.session.clone()])?;
            Ok(shown)
        })
    }
}

impl Engine {
    fn point(&self, id: &str) -> Result<&Point> {
        self.timeline
            .state
            .get(id)
            .ok_or_else(|| Code::NoPoint.error(format!("Checkpoint {id} has expired.")))
    }

    fn keep_summary(&mut self, id: &str, summary: &Summary) -> Result<()> {
        let mut checkpoint = self.point(id)?.checkpoint.clone();
        let files = summary.files.iter().take(LISTED).cloned().collect();
        checkpoint.details.summary =
            Some(Summary { files, gaps: summary.gaps.clone(), scoped: summary.scoped.clone(), ..*summary });
        // It is only a cache.
        let _ = self.timeline.append_unsynced(vec![checkpoint.into()]);
        Ok(())
    }

    pub(super) fn present(&mut self, id: &str, all_files: bool) -> Result<api::Checkpoint> {
        let is_new = self.point(id)?.changes.is_empty();
        let undone = if is_new { HashMap::new() } else { self.timeline.state.undone() };
        self.present_with(id, all_files, &undone)
    }

    /// Its files are worked out if changes have come since the last time.
    pub(super) fn present_with(
        &mut self,
        id: &str,
        all_files: bool,
        undone: &HashMap<String, (Undone, String)>,
    ) -> Result<api::Checkpoint> {
        let point = self.point(id)?;
        let (mut checkpoint, calls) = (point.checkpoint.clone(), calls_of(point));
        let mut summary = checkpoint.details.summary.take().unwrap_or_default();
        if point.snapshots().any(|id| !self.store.objects.contains(id)) {
            checkpoint = checkpoint.unprotected_by(&corrupt("a snapshot of this checkpoint is missing"));
        }
        let has_nothing = point.changes.is_empty()
            && checkpoint.details.after.is_none_or(|after| Some(after) == checkpoint.details.before);
        let outdated = !has_nothing && !is_current(&summary, point);
        if outdated || (all_files && summary.file_count > summary.files.len() as u64) {
            match Subject::of(self, point)?.summary() {
                // One lost checkpoint must not cost the whole list.
                Err(error) if error.code == Code::StoreCorrupt => {
                    checkpoint = checkpoint.unprotected_by(&error)
                }
                fresh => {
                    summary = fresh?;
                    if outdated {
                        self.keep_summary(id, &summary)?;
                    }
                    summary.files.truncate(if all_files { usize::MAX } else { LISTED });
                }
            }
        }
        let Details { turn, prompt, label, outcome, unprotected, before, after, data, undid, .. } =
            checkpoint.details;
        let gaps = summary.gaps.unwrap_or_default();
        let protection = match unprotected {
            Some(_) => Protection::Unprotected,
            None if gaps.count > 0 || gaps.git.is_some() => Protection::Partial,
            None => Protection::Protected,
        };
        let (undone, undone_by) = undone.get(id).cloned().unzip();
        Ok(api::Checkpoint {
            id: checkpoint.id,
            kind: checkpoint.kind,
            session: checkpoint.session,
            seq: checkpoint.seq,
            time: checkpoint.time,
            state: checkpoint.state,
            files: summary.files,
            file_count: summary.file_count,
            additions: summary.additions,
            deletions: summary.deletions,
            before: before.map(|id| id.to_string()),
            after: after.map(|id| id.to_string()),
            gaps: gaps.listed,
            gap_count: gaps.count,
            lost_count: gaps.lost,
            git: gaps.git,
            scoped: summary.scoped,
            protection,
            undone,
            undone_by,
            rejected: undid.and_then(|undid| undid.hunks),
            calls,
            turn,
            prompt,
            label,
            outcome,
            unprotected,
            data,
        })
    }
}
