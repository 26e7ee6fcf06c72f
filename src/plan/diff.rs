//! Describes a history: its files, their line counts and, on request, their patches.

use std::collections::HashSet;

use rayon::prelude::*;

use super::history::History;
use super::rows::{Row, rows};
use super::text::{self, Lines};
use crate::api::{FileDiff, FileKind, FileStatus, flag};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::{Entry, Objects, Reason};

pub fn count_lines(objects: &Objects, row: &Row, with_hunks: bool) -> Result<Lines> {
    let mut lines = Lines { hunks: with_hunks.then(Vec::new), ..Lines::default() };
    for step in row.steps().iter().filter(|_| row.status() != FileStatus::Uncovered) {
        let (old, new) = (step.before.and_then(Entry::blob), step.after.and_then(Entry::blob));
        if old != new {
            lines.add(&text::load(objects, old)?, &text::load(objects, new)?)?;
        }
    }
    Ok(lines)
}

/// Fills in a file's counts, and its patch if hunks were gathered. `sides` are the paths that the two
/// versions have, where they exist.
pub fn with_lines(file: FileDiff, lines: Lines, sides: [Option<&[u8]>; 2], max_chars: usize) -> FileDiff {
    let label = |prefix: &str, path: Option<&[u8]>| match path
        .map(|path| format!("{prefix}{}", path::to_text(path)))
    {
        None => "/dev/null".into(),
        Some(name) if name.contains(|c: char| c.is_control() || c == '"' || c == '\\') => {
            serde_json::json!(name).to_string()
        }
        Some(name) => name,
    };
    let hunks = lines.hunks.filter(|hunks| !hunks.is_empty() && !lines.binary && !lines.oversized);
    let mut patch = hunks.map(|hunks| {
        format!(
            "--- {}\n+++ {}\n{}",
            label("a/", sides[0]),
            label("b/", sides[1]),
            String::from_utf8_lossy(&hunks)
        )
    });
    let cut =
        patch.as_ref().and_then(|patch| patch.char_indices().nth(max_chars)).map(|(position, _)| position);
    if let (Some(patch), Some(cut)) = (&mut patch, cut) {
        patch.truncate(patch[..cut].rfind('\n').map_or(cut, |newline| newline + 1));
    }
    FileDiff {
        additions: lines.additions,
        deletions: lines.deletions,
        binary: flag(lines.binary),
        oversized: flag(lines.oversized),
        patch,
        truncated: flag(cut.is_some()),
        ..file
    }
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
    }
}

/// That a cache or a log has appeared is not worth a row. That an ignored file is gone, is.
fn is_news(row: &Row) -> bool {
    row.new.chain.uncovered().is_none_or(Reason::is_skip) || row.new.chain.after().is_none()
}

/// All files without patches, or those in `paths` with them.
pub fn describe(
    objects: &Objects,
    history: &History,
    paths: Option<&HashSet<RelPath>>,
    max_chars: usize,
) -> Result<Vec<FileDiff>> {
    let describe = |row: &Row| {
        let old = row.old.unwrap_or(row.new);
        let sides = [(old.path, old.chain.before()), (row.new.path, row.new.chain.after())];
        let sides = sides.map(|(path, entry)| entry.and_then(Entry::blob).map(|_| path));
        let outline = FileDiff {
            old_path: row.old.map(|old| path::to_text(old.path)),
            uncertain: flag(row.is_uncertain()),
            ..blank(row.new.path, row.status(), row.new.chain.kind())
        };
        Ok(with_lines(outline, count_lines(objects, row, paths.is_some())?, sides, max_chars))
    };
    let rows = rows(objects, history)?;
    let wanted = |row: &&Row| is_news(row) && paths.is_none_or(|paths| row.is_among(paths));
    rows.par_iter().filter(wanted).map(describe).collect()
}
