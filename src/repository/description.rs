//! What changes did to the repositories, for a checkpoint or a diff.

use super::Site;
use super::history::History;
use super::names::{self};
use super::rows::{Depth, PUSHED, Review};
use super::steps::Item;
use super::unit::Shelf;
use crate::api::{FileDiff, FileKind, FileStatus, Gap, Scope, flag};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::plan::{self, Named};
use crate::store::Objects;
use crate::timeline::OwnedChange;
use std::collections::HashSet;

#[derive(Default)]
pub struct Description {
    files: Vec<FileDiff>,
    gaps: Vec<Gap>,
    pub commits: u64,
    /// The paths of each `.git` of which this tells all.
    explained: HashSet<String>,
}

impl Description {
    /// Whether it tells all that has happened to the workspace's own repository.
    pub fn covers_own(&self) -> bool {
        self.explained.iter().any(|place| place.trim_start_matches("../") == ".git") && self.gaps.is_empty()
    }

    /// Puts its rows in the place of those that only say that a `.git` has changed.
    pub fn merge_into(self, files: &mut Vec<FileDiff>) {
        files.retain(|file| file.status != FileStatus::Uncovered || !self.explained.contains(&file.path));
        files.extend(self.files);
        files.sort_by(|a, b| a.path.cmp(&b.path));
    }

    /// The same for gaps, and gives such files the scope if that brings them back.
    pub fn correct(&self, files: &mut [FileDiff], gaps: &mut Vec<Gap>) {
        for file in files
            .iter_mut()
            .filter(|file| file.status == FileStatus::Uncovered && self.explained.contains(&file.path))
        {
            file.scope = self
                .files
                .iter()
                .any(|own| names::is_within(&own.path, &file.path))
                .then_some(Scope::Repository);
        }
        gaps.retain(|gap| !self.explained.contains(&gap.path));
        gaps.extend(self.gaps.iter().cloned());
        gaps.sort_by_key(|gap| gap.lost.is_none());
    }
}

/// All rows, or those in `paths`. A config file or hook that is named exactly has its patch.
pub fn describe(
    site: &Site,
    objects: &Objects,
    changes: &[OwnedChange],
    paths: Option<&Named>,
    max_chars: usize,
) -> Result<Description> {
    let history = History::of(objects, &mut Shelf::new(objects), changes)?;
    let mut description = Description { explained: history.explained.clone(), ..Description::default() };
    let pushed = |path: &RelPath| Gap {
        path: path::to_text(path),
        kind: FileKind::File,
        reason: PUSHED.into(),
        lost: None,
    };
    description.gaps.extend(history.pushes.iter().map(pushed));
    let Some(end) = history.spans.last().map(|span| span.after.clone()).zip(history.end) else {
        return Ok(description);
    };
    let review = Review::of(site, objects, history, (end.0, end.1, None), true, Depth::List)?;
    description.commits = review.commits.len() as u64;
    for row in review.rows.iter().filter(|row| paths.is_none_or(|named| named.cover(&row.path))) {
        let reason = row.uncovered.clone().or(row.lost.then(|| "too-large".into()));
        let gap =
            |reason| Gap { path: path::to_text(&row.path), kind: row.kind, reason, lost: flag(row.lost) };
        description.gaps.extend(reason.map(gap));
        if row.uncovered.is_none() {
            let max_chars = paths.is_some_and(|named| named.paths.contains(&row.path)).then_some(max_chars);
            let file = plan::diff_of(objects, &review.reverted.blobs, &row.path, row.entries, max_chars)?;
            description.files.push(FileDiff {
                status: row.status,
                kind: row.kind,
                scope: Some(Scope::Repository),
                secret: flag(matches!(row.step.item, Item::File(_))),
                uncertain: flag(row.note.uncertain),
                git: Some(row.git.clone()),
                ..file
            });
        }
    }
    Ok(description)
}
