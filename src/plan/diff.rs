//! Describes a history: its files, their line counts and, on request, their patches.

use rayon::prelude::*;

use super::budget::Budget;
use super::chain::is_ignored;
use super::history::History;
use super::rows::{Named, Row, RowKind, Table};
use super::text::{Blobs, Lines, Merged, shown};
use super::weave::Trail;
use super::{hidden, losses};
use crate::api::{FileDiff, FileKind, FileStatus, Gap, Scopes, flag};
use crate::error::Result;
use crate::path;
use crate::store::{Browser, Entry, FolderId, Objects, Reason};

pub struct Description {
    pub files: Vec<FileDiff>,
    /// Losses first.
    pub gaps: Vec<Gap>,
}

fn count_lines(blobs: Blobs, row: &Row, with_hunks: bool) -> Result<Lines> {
    let mut lines = Lines { hunks: with_hunks.then(Vec::new), ..Lines::default() };
    lines.binary = matches!(row.kind, RowKind::Database(_));
    for step in row.steps().iter().filter(|_| row.uncovered().is_none() && matches!(row.kind, RowKind::Plain))
    {
        lines.add_entries(blobs, step.before, step.after)?;
    }
    Ok(lines)
}

/// The first two lines of a patch. `sides` are the paths that the two versions have, where they exist.
pub fn header(sides: [Option<&[u8]>; 2]) -> String {
    let label = |prefix: &str, path: Option<&[u8]>| match path
        .map(|path| format!("{prefix}{}", path::to_text(path)))
    {
        None => "/dev/null".into(),
        Some(name) if name.contains(|c: char| c.is_control() || c == '"' || c == '\\') => {
            serde_json::json!(name).to_string()
        }
        Some(name) => name,
    };
    format!("--- {}\n+++ {}\n", label("a/", sides[0]), label("b/", sides[1]))
}

/// Shortens a text to whole lines within `max_chars`, and returns whether it had to.
pub fn cut(text: &mut String, max_chars: usize) -> bool {
    let Some((end, _)) = text.char_indices().nth(max_chars) else { return false };
    text.truncate(text[..end].rfind('\n').map_or(end, |newline| newline + 1));
    true
}

/// Fills in a file's counts, and its patch if hunks were gathered.
pub fn with_lines(file: FileDiff, lines: Lines, sides: [Option<&[u8]>; 2], max_chars: usize) -> FileDiff {
    let hunks = lines.hunks.filter(|hunks| !hunks.is_empty() && !lines.binary && !lines.oversized);
    let mut patch = hunks.map(|hunks| header(sides) + &shown(&hunks, lines.latin1));
    let is_cut = patch.as_mut().is_some_and(|patch| cut(patch, max_chars));
    FileDiff {
        additions: lines.additions,
        deletions: lines.deletions,
        binary: flag(lines.binary),
        oversized: flag(lines.oversized),
        latin1: flag(lines.latin1),
        patch,
        truncated: flag(is_cut),
        ..file
    }
}

/// The line counts between two entries that no history has, and with `max_chars` their patch.
pub fn diff_of(
    objects: &Objects,
    merged: &Merged,
    path: &[u8],
    entries: [Option<Entry>; 2],
    max_chars: Option<usize>,
) -> Result<FileDiff> {
    let mut lines = Lines { hunks: max_chars.map(|_| Vec::new()), ..Lines::default() };
    lines.add_entries(Blobs { objects, merged, budget: &Budget::for_counts() }, entries[0], entries[1])?;
    let (outline, sides) =
        (blank(path, FileStatus::Modified, FileKind::File), entries.map(|entry| entry.map(|_| path)));
    Ok(with_lines(outline, lines, sides, max_chars.unwrap_or(0)))
}

pub fn blank(path: &[u8], status: FileStatus, kind: FileKind) -> FileDiff {
    FileDiff {
        path: path::to_text(path),
        status,
        kind,
        additions: 0,
        deletions: 0,
        old_path: None,
        binary: None,
        oversized: None,
        patch: None,
        truncated: None,
        uncertain: None,
        scope: None,
        secret: None,
        git: None,
        hunks: None,
        conflict: None,
        stamp: None,
        reviewed: None,
        latin1: None,
    }
}

/// The status under which the row is listed. That an ignored file has appeared is not worth one. That it is gone
/// or overwritten, is.
fn news(objects: &Objects, row: &Row) -> Result<Option<FileStatus>> {
    let chain = row.new.chain;
    if row.lacks_large(objects) {
        return Ok(Some(FileStatus::Uncovered));
    }
    if row.old.is_none() && chain.hides() && !chain.lost {
        let has_changed = hidden::held(objects, chain.after(), chain.before())? == Some(false);
        return Ok(has_changed.then_some(FileStatus::Modified));
    }
    let is_news = row.uncovered().is_none_or(Reason::is_skip) || chain.after().is_none() || chain.lost;
    Ok(is_news.then(|| row.status()))
}

fn gap(objects: &Objects, row: &Row) -> Option<Gap> {
    let (first, lacks_large) = (row.old.unwrap_or(row.new), row.lacks_large(objects));
    let reason = match row.kind {
        _ if lacks_large => Some(Reason::TooLarge),
        RowKind::Database(database) => database.uncovered(),
        _ if row.old.is_some() => first.chain.lost.then(|| {
            first.chain.uncovered().unwrap_or(if matches!(row.kind, RowKind::Carried(_)) {
                Reason::Database
            } else {
                Reason::Ignored
            })
        }),
        _ => losses::gap(first.chain),
    };
    let (path, kind, lost) =
        (path::to_text(first.path), first.chain.kind(), flag(row.is_lost() || lacks_large));
    reason.map(|reason| Gap { path, kind, reason: reason.name().into(), lost })
}

fn outline_of(objects: &Objects, history: &History, row: &Row, with_patch: bool) -> Result<Option<FileDiff>> {
    Ok(news(objects, row)?.map(|status| FileDiff {
        old_path: row.old.map(|old| path::to_text(old.path)),
        uncertain: flag(row.is_uncertain()),
        // It may have been an ignored file under its old name.
        secret: flag(with_patch && history.was_moved_in(row.new.chain)),
        scope: row.standing().scope.filter(|_| status != FileStatus::Uncovered),
        ..blank(row.new.path, status, row.new.chain.kind())
    }))
}

/// A row before any of its contents are read.
pub struct Outline {
    pub file: FileDiff,
    /// As if nobody had touched the file since.
    pub trail: Trail,
    /// The positions of its changes.
    pub changes: Vec<usize>,
    pub is_database: bool,
    /// A database that is not all in its main file.
    pub has_log: bool,
}

/// The rows of `describe`.
pub fn outline(objects: &Objects, history: &History, paths: Option<&Named>) -> Result<Vec<Outline>> {
    let (plain, end) = (objects.in_view(Scopes::default()), history.ends().last().unwrap_or(FolderId::EMPTY));
    let mut at_end = Browser::new(&plain, end);
    let mut outline = |row: &Row| {
        let Some(mut file) = outline_of(objects, history, row, true)? else { return Ok(None) };
        let is_secret = row.standing().was_ignored || is_ignored(at_end.get(row.new.path)?);
        file.secret = file.secret.or(flag(is_secret));
        let database = if let RowKind::Database(database) = row.kind { Some(database) } else { None };
        let mut logs =
            database.iter().flat_map(|own| own.before[1..3].iter().chain(&own.after[1..3])).flatten();
        let (now, is_contested) = (row.new.chain.after(), history.holds_only_copy(row));
        Ok(Some(Outline {
            file,
            trail: Trail { steps: row.steps(), now, is_contested, undone: Default::default() },
            changes: row.sides().flat_map(|side| &side.chain.changes).copied().collect(),
            is_database: database.is_some(),
            has_log: logs.any(|log| log.has_contents()),
        }))
    };
    let table = Table::new(objects, history, end)?;
    let rows = table.rows().into_iter().filter(|row| paths.is_none_or(|paths| row.is_among(paths)));
    rows.filter_map(|row| outline(&row).transpose()).collect()
}

/// All files without patches, or those in `paths` with them.
pub fn describe(
    objects: &Objects,
    history: &History,
    paths: Option<&Named>,
    max_chars: usize,
) -> Result<Description> {
    let blobs = Blobs { objects, merged: &Merged::new(), budget: &Budget::for_counts() };
    let describe = |row: &Row| {
        let Some(outline) = outline_of(objects, history, row, paths.is_some())? else { return Ok(None) };
        let old = row.old.unwrap_or(row.new);
        let sides = [(old.path, old.chain.before()), (row.new.path, row.new.chain.after())];
        let sides = sides.map(|(path, entry)| entry.and_then(Entry::blob).map(|_| path));
        Ok(Some(with_lines(outline, count_lines(blobs, row, paths.is_some())?, sides, max_chars)))
    };
    let table = Table::new(objects, history, history.ends().last().unwrap_or(FolderId::EMPTY))?;
    let mut rows = table.rows();
    rows.retain(|row| paths.is_none_or(|paths| row.is_among(paths)));
    let mut gaps: Vec<Gap> = rows.iter().filter_map(|row| gap(objects, row)).collect();
    gaps.extend(history.crowded.iter().map(|folder| Gap {
        path: path::to_text(folder),
        kind: FileKind::Folder,
        reason: Reason::Ignored.name().into(),
        lost: None,
    }));
    gaps.sort_by_key(|gap| gap.lost.is_none());
    Ok(Description {
        files: rows.par_iter().map(describe).filter_map(Result::transpose).collect::<Result<_>>()?,
        gaps,
    })
}
