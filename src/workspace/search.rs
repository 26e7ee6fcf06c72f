//! Lists a timeline, or the part of it that matches a search.

use std::collections::HashSet;

use super::Engine;
use crate::api::{self, CheckpointKind, TimelineRequest};
use crate::error::Result;
use crate::path;
use crate::plan::History;
use crate::timeline::record::Checkpoint;
use crate::timeline::summary::Summary;
use crate::timeline::{Point, Query};

fn has_values(checkpoint: &Checkpoint, wanted: &TimelineRequest) -> bool {
    let mut fields = wanted.data.iter().filter_map(|data| data.as_object()).flatten();
    let data = checkpoint.details.data.as_ref();
    wanted.id.as_ref().is_none_or(|id| *id == checkpoint.id)
        && wanted.kind.is_none_or(|kind| kind == checkpoint.kind)
        && wanted.turn.is_none_or(|turn| Some(turn) == checkpoint.details.turn)
        && wanted.since_seq.is_none_or(|seq| seq <= checkpoint.seq)
        && wanted.since_time.is_none_or(|time| time <= checkpoint.time)
        && fields.all(|(name, value)| data.and_then(|data| data.get(name)) == Some(value))
}

/// A redo is known by `rewind.undid` in its data. Both lists are oldest first.
fn redoable(points: Vec<&Point>) -> Vec<&Point> {
    let (mut taken_back, mut standing) = (HashSet::new(), Vec::new());
    for point in points.into_iter().rev().take_while(|point| point.checkpoint.kind != CheckpointKind::Turn) {
        let Checkpoint { id, kind, details, .. } = &point.checkpoint;
        if *kind == CheckpointKind::Restore && !taken_back.contains(id.as_str()) {
            match details.data.as_ref().and_then(|data| data.pointer("/rewind/undid")?.as_array()) {
                Some(undid) => taken_back.extend(undid.iter().filter_map(|id| id.as_str())),
                None => standing.push(point),
            }
        }
    }
    standing.reverse();
    standing
}

fn add_unrecorded(timeline: &mut api::Timeline, turn: api::Checkpoint, request: &TimelineRequest) {
    let (listed, is_one_session) = (&mut timeline.checkpoints, request.session.is_some());
    let is_it =
        |own: &&mut api::Checkpoint| own.turn == turn.turn && (is_one_session || own.session == turn.session);
    if let Some(known) = listed.iter_mut().find(is_it) {
        known.protection = turn.protection;
        known.unprotected = known.unprotected.take().or(turn.unprotected);
    } else if request.query.as_ref().is_none_or(|typed| typed.trim().is_empty()) {
        let is_older =
            |own: &api::Checkpoint| if is_one_session { own.seq <= turn.seq } else { own.time <= turn.time };
        listed.insert(listed.iter().position(is_older).unwrap_or(listed.len()), turn);
        listed.truncate(request.limit.unwrap_or(u64::MAX) as usize);
        timeline.total += 1;
    }
}

impl Engine {
    pub fn timeline(&mut self, request: TimelineRequest) -> Result<api::Timeline> {
        // A store that cannot be written can still be listed, with its crashed turns shown as open.
        let _ = self.notice_crashes();
        let state = &self.timeline.state;
        let mut points: Vec<&Point> = match &request.session {
            Some(session) => state.of_session(session).collect(),
            None => state.points.values().collect(),
        };
        if request.redoable == Some(true) {
            points = redoable(points);
        }
        points.retain(|point| has_values(&point.checkpoint, &request));
        if let Some(folder) = request.inside.as_ref().map(|text| self.row_path(text)).transpose()? {
            let start = Query::index([path::to_text(&path::join(&folder, b""))].into_iter());
            points.retain(|point| self.paths_of(point).contains(&start));
        }
        let locate = |text: &str| self.root.relative(text).ok().map(|path| path::to_text(&path));
        let root = self.root.path.to_string_lossy();
        if let Some(query) = request.query.as_ref().and_then(|typed| Query::new(typed, &root, locate)) {
            points.retain(|point| query.matches(&point.checkpoint.details, || self.paths_of(point)));
        }
        let total = points.len() as u64;
        let newest = points.iter().rev().take(request.limit.unwrap_or(total) as usize);
        let ids: Vec<String> = newest.map(|point| point.checkpoint.id.clone()).collect();
        let undone = state.undone();
        let as_asked = |whole: api::Checkpoint| match request.terse {
            Some(true) => {
                api::Checkpoint { files: Vec::new(), calls: Vec::new(), before: None, after: None, ..whole }
            }
            _ => whole,
        };
        let checkpoints = ids
            .iter()
            .map(|id| {
                self.progress
                    .check()
                    .and_then(|()| self.present_with(id, request.all_files == Some(true), &undone))
                    .map(as_asked)
            })
            .collect::<Result<_>>()?;
        let mut timeline = api::Timeline { checkpoints, total };
        for turn in request.unrecorded.iter().flatten() {
            add_unrecorded(&mut timeline, turn.clone(), &request);
        }
        Ok(timeline)
    }

    /// Every path that a checkpoint changed. Only folders are read for this, never files, and only once.
    pub(super) fn paths_of<'a>(&self, point: &'a Point) -> &'a str {
        point.searched_paths.get_or_init(|| {
            let unknown = Summary::default();
            let summary = point.checkpoint.details.summary.as_ref().unwrap_or(&unknown);
            let gaps = summary.gaps.as_ref().map_or(&[][..], |gaps| &gaps.listed);
            let lists_all = summary.changes == point.changes.len()
                && summary.file_count == summary.files.len() as u64
                && summary.scoped.as_ref().is_none_or(|scoped| scoped.count == scoped.files.len() as u64)
                && summary.gaps.as_ref().is_none_or(|all| all.count == gaps.len() as u64);
            let files = summary
                .files
                .iter()
                .chain(summary.scoped.iter().flat_map(|scoped| &scoped.files))
                .flat_map(|file| file.old_path.iter().chain([&file.path]));
            let listed = Query::index(files.chain(gaps.iter().map(|gap| &gap.path)));
            // A checkpoint whose snapshots are lost is still found by what its summary lists.
            match (!lists_all)
                .then(|| History::of(&self.store.objects.in_view(api::Scopes::ALL), &point.changes))
            {
                Some(Ok(history)) => {
                    listed + &Query::index(history.chains.keys().map(|path| path::to_text(path)))
                }
                _ => listed,
            }
        })
    }
}
