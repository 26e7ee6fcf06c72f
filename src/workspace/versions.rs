//! The calls about one file: its history, its blame, and its versions.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Engine;
use super::review::{Job, job};
use crate::api::review::{
    Blame, BlameRequest, ChangedBy, CompareVersions, Content, ContentRequest, Display, FileHistory,
    FileHistoryRequest, FileVersion, Side, Source, WantedVersion,
};
use crate::api::{FileDiff, FileKind, FileStatus, Scope, Scopes, flag};
use crate::error::{Code, Result};
use crate::os;
use crate::path::{self, RelPath};
use crate::plan::{self, Blobs, Budget, LARGEST_TEXT, Lines, Merged, PlannedRow, Text};
use crate::review::{self, Found, Past, Transition, Until, find};
use crate::store::{Entry, Objects, Oid};

fn version_of(
    blobs: Blobs,
    Transition { author, time, uncertain, unrecorded, counts, before, after }: &Transition,
) -> Result<FileVersion> {
    let (old, new) = (before.as_ref().and_then(|own| own.entry), after.entry);
    let old_path = before.as_ref().map(|own| &own.path).filter(|own| **own != after.path);
    let mut lines = Lines::default();
    match counts {
        Some(counts) => [lines.additions, lines.deletions] = *counts,
        None => lines.add_entries(blobs, old, new)?,
    }
    Ok(FileVersion {
        by: match (before, author) {
            (None, _) => ChangedBy::Start,
            (_, Some(_)) => ChangedBy::Checkpoint,
            (_, None) => ChangedBy::Others,
        },
        status: match (old, new) {
            (_, Some(Entry::Uncovered { .. })) => FileStatus::Uncovered,
            _ if old_path.is_some() => FileStatus::Renamed,
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        },
        path: path::to_text(&after.path),
        time: *time,
        additions: lines.additions,
        deletions: lines.deletions,
        at: after.snapshot.to_string(),
        stored: is_stored(blobs.objects, new),
        before: before.as_ref().map(|own| own.snapshot.to_string()),
        old_path: old_path.map(|own| path::to_text(own)),
        checkpoint: author.cloned(),
        binary: flag(lines.binary),
        oversized: flag(lines.oversized),
        uncertain: flag(*uncertain),
        unrecorded: flag(*unrecorded),
        secret: flag(before.iter().chain([after]).any(|state| state.is_secret)),
    })
}

fn is_stored(objects: &Objects, entry: Option<Entry>) -> bool {
    entry.is_some_and(|entry| {
        entry.blob().is_some() || entry.large().is_some_and(|own| objects.large.has(own))
    })
}

impl Engine {
    fn in_every_view(&self) -> Objects {
        self.store.objects.in_view(Scopes::ALL)
    }

    fn file_path(&self, text: &str) -> Result<RelPath> {
        let not_a_file = || Code::BadRequest.error(format!("{text:?} is not a path inside the workspace."));
        Some(self.row_path(text)?).filter(|path| !path.is_empty()).ok_or_else(not_a_file)
    }

    /// The snapshot that has it, its path there, and the path that it is to have.
    pub(super) fn wanted_version(&mut self, wanted: &WantedVersion) -> Result<(Oid, [RelPath; 2])> {
        let paths =
            [self.file_path(&wanted.path)?, self.file_path(wanted.r#as.as_ref().unwrap_or(&wanted.path))?];
        // Another name must pass for a file of the workspace, like those that a scan has found.
        let is_plain = |path: &RelPath| {
            !crate::store::outside::is_outside(path)
                && path::names(path).all(|name| path::is_plain_name(name) && !os::is_git_name(name, true))
        };
        if paths[0] != paths[1] && !is_plain(&paths[1]) {
            let message = format!("{:?} is not a path inside the workspace.", path::to_text(&paths[1]));
            return Err(Code::BadRequest.error(message).at(&paths[1]));
        }
        let at = self.moment(&wanted.at)?;
        match find(&self.in_every_view(), at, &paths[0])?.entry {
            Some(entry) if entry.has_contents() => Ok((at, paths)),
            other => Err(review::unreadable(&paths[0], other)),
        }
    }

    /// The timeline up to a moment, or up to now.
    fn past(&mut self, at: Option<&str>) -> Result<(Past, Oid)> {
        let at = at.filter(|at| *at != "now");
        let end = match at {
            Some(at) => self.moment(at)?,
            None => self.now_or_last_seen()?.map_or_else(|| self.moment("now"), Ok)?,
        };
        let state = &self.timeline.state;
        let order = at.and_then(|at| {
            let point = state.get(at.trim_end_matches('^'))?;
            let last = point.changes.last().filter(|_| !at.ends_with('^'));
            Some(last.map_or(point.checkpoint.order, |change| change.order))
        });
        let until = at.and(state.snapshots.get(&end)).map(|known| Until { time: known.first_seen, order });
        Ok((Past::of(self.in_every_view(), state.points.values(), end, until)?, end))
    }

    pub fn file_history(&mut self, request: &FileHistoryRequest) -> Result<Job<FileHistory>> {
        let (path, limit) = (self.file_path(&request.path)?, request.limit.unwrap_or(u64::MAX) as usize);
        let (past, _) = self.past(None)?;
        job(move |progress| {
            let transitions = past.transitions(&path, progress)?;
            let blobs =
                Blobs { objects: &past.objects, merged: &Merged::new(), budget: &Budget::for_counts() };
            let versions = transitions.par_iter().take(limit);
            let versions = versions.map(|own| progress.check().and_then(|()| version_of(blobs, own)));
            let (mut versions, total) = (versions.collect::<Result<Vec<_>>>()?, transitions.len() as u64);
            Ok(move |engine: &Engine| {
                let (mut test, mut known) = (engine.secret_test(), HashMap::new());
                for version in &mut versions {
                    let mut names = version.old_path.iter().chain([&version.path]);
                    let is_secret = names.any(|name| {
                        *known.entry(name.clone()).or_insert_with(|| test(&path::from_text(name)))
                    });
                    version.secret = version.secret.or(flag(is_secret));
                }
                FileHistory { path: path::to_text(&path), versions, total }
            })
        })
    }

    pub fn blame(&mut self, request: &BlameRequest, display: &Display) -> Result<Job<Blame>> {
        let showing = self.showing(display)?;
        let path = self.file_path(&request.path)?;
        let (past, end) = self.past(request.at.as_deref())?;
        job(move |progress| {
            let (objects, name) = (&past.objects, path::quoted(&path));
            let Found { entry, is_secret: was_secret } = find(objects, end, &path)?;
            let oid = entry.and_then(Entry::blob).ok_or_else(|| review::unreadable(&path, entry))?;
            let blobs = Blobs { objects, merged: &Merged::new(), budget: &Budget::for_merges() };
            let Some(text) = Text::of_blob(blobs, Some(oid))? else {
                return Err(match objects.size(oid)? > LARGEST_TEXT {
                    true => Code::LimitExceeded.error(format!("{name} is too large to show.")),
                    false => Code::BadRequest.error(format!("{name} is not a text file.")),
                }
                .at(&path));
            };
            let latin1 = showing.is_latin1([&text.bytes]);
            let blame = review::blame(blobs, &text, &past.transitions(&path, progress)?, latin1, progress)?;
            Ok(move |engine: &Engine| Blame {
                secret: flag(was_secret || engine.secret_test()(&path)),
                ..blame
            })
        })
    }

    pub fn compare_versions(
        &mut self,
        request: &CompareVersions,
        display: &Display,
    ) -> Result<Job<FileDiff>> {
        let (CompareVersions { from, to }, showing) = (request, self.showing(display)?);
        let paths = [self.file_path(&from.path)?, self.file_path(&to.path)?];
        let (moments, objects) = ([self.moment(&from.at)?, self.moment(&to.at)?], self.in_every_view());
        job(move |_| {
            let (mut entries, mut is_secret) = ([None; 2], false);
            for side in 0..2 {
                let Found { entry, is_secret: was_secret } = find(&objects, moments[side], &paths[side])?;
                if entry.is_some_and(|entry| !entry.has_contents()) {
                    return Err(review::unreadable(&paths[side], entry));
                }
                is_secret |= was_secret;
                entries[side] = entry;
            }
            let status = match entries {
                [None, None] => return Err(review::unreadable(&paths[1], None)),
                [None, _] => FileStatus::Added,
                [_, None] => FileStatus::Deleted,
                _ if paths[0] != paths[1] => FileStatus::Renamed,
                _ => FileStatus::Modified,
            };
            let blobs = Blobs { objects: &objects, merged: &Merged::new(), budget: &Budget::for_counts() };
            let mut lines = Lines { hunks: Some(Vec::new()), ..Lines::default() };
            lines.add_entries(blobs, entries[0], entries[1])?;
            lines.latin1 = showing.is_latin1(&lines.hunks);
            let sides = [0, 1].map(|side| entries[side].map(|_| &paths[side][..]));
            let file = plan::with_lines(
                plan::blank(&paths[1], status, FileKind::File),
                lines,
                sides,
                showing.max_chars,
            );
            let old_path = (paths[0] != paths[1]).then(|| path::to_text(&paths[0]));
            Ok(move |engine: &Engine| {
                let is_secret = is_secret || paths.iter().any(|path| engine.secret_test()(path));
                FileDiff { old_path, secret: flag(is_secret), ..file }
            })
        })
    }

    pub fn content(&mut self, source: &Source, request: &ContentRequest) -> Result<Job<Content>> {
        let (path, offset) = (self.file_path(&request.path)?, request.offset.unwrap_or(0));
        let guarded = |content: Content, paths: Vec<RelPath>| {
            move |engine: &Engine| {
                let is_secret = paths.iter().any(|path| engine.secret_test()(path));
                Content { secret: content.secret.or(flag(is_secret)), ..content }
            }
        };
        match (&request.at, request.side, &request.token) {
            (None, Some(side), Some(token)) => {
                let plan = &self.ticket(token, source.session.as_ref())?.plan;
                let row = plan.rows.iter().find(|row| row.file.path == path::to_text(&path));
                let PlannedRow { file, now, wanted } = row.ok_or_else(|| review::unreadable(&path, None))?;
                let entry = if side == Side::Before { *now } else { *wanted };
                let merged = entry.and_then(|entry| plan.merged.get(&entry.blob()?)).cloned();
                let (objects, secret) = (self.in_every_view(), flag(file.scope.is_some()));
                let paths =
                    file.old_path.iter().chain([&file.path]).map(|own| path::from_text(own)).collect();
                job(move |progress| {
                    let content = match merged {
                        Some(bytes) => review::content_of(&bytes, offset),
                        None => review::content_of_entry(&objects, (&path, entry), offset, progress)?,
                    };
                    Ok(guarded(Content { secret, ..content }, paths))
                })
            }
            (Some(at), None, None) => {
                let (at, objects) = (self.moment(at)?, self.in_every_view());
                let takes_large = request.large == Some(true);
                job(move |progress| {
                    let Found { entry, is_secret } = find(&objects, at, &path)?;
                    let content = match entry.and_then(Entry::large).filter(|_| takes_large) {
                        Some(version) => {
                            review::content_of_large(&objects, (&path, version), offset, progress)?
                        }
                        None => review::content_of_entry(&objects, (&path, entry), offset, progress)?,
                    };
                    let secret = flag(is_secret);
                    Ok(guarded(Content { secret, ..content }, vec![path]))
                })
            }
            (None, Some(side), None) => {
                let comparison = self.comparison(source, Some(std::slice::from_ref(&request.path)))?;
                job(move |progress| {
                    let text = path::to_text(&path);
                    let rows = comparison
                        .each(progress, |_, row| Ok((row.outline.file.path == text).then_some(row)))?;
                    let row =
                        rows.into_iter().flatten().next().ok_or_else(|| review::unreadable(&path, None))?;
                    let (entry, file) = (row.entries()[usize::from(side == Side::After)], &row.outline.file);
                    let content = match row.text(side).filter(|text| entry.is_some() || text.count() > 0) {
                        Some(text) => review::content_of(&text.bytes, offset),
                        None => {
                            review::content_of_entry(&comparison.objects, (&path, entry), offset, progress)?
                        }
                    };
                    let secret = file.secret.or(flag(file.scope == Some(Scope::Ignored)));
                    let paths = file.old_path.iter().map(|old| path::from_text(old)).chain([path]).collect();
                    Ok(guarded(Content { secret, ..content }, paths))
                })
            }
            _ => Err(Code::BadRequest.error("content needs either at or side.")),
        }
    }
}
