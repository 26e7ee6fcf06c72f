//! What a request asks for each group of rows.

use super::names;
use super::rows::Row;
use super::steps::Item;
use crate::api::{FileState, PreviewFile, Resolution, Scope, flag};
use crate::path;
use crate::plan::Request;

/// Our writes are not sandboxed, and git runs what its config and hooks say.
fn is_beyond_sandbox(row: &Row) -> bool {
    matches!(row.step.item, Item::Whole | Item::File(_))
        || (names::is_outside(&row.step.place) && !row.git.folder.is_empty())
}

/// The rows of one group as the caller sees them. None if `paths` leaves it out.
pub fn choose(group: &[&Row], request: &Request) -> Vec<PreviewFile> {
    let any = |test: &dyn Fn(&Row) -> bool| group.iter().any(|row| test(row));
    if request.paths.as_ref().is_some_and(|named| !any(&|row| named.cover(&row.path))) {
        return Vec::new();
    }
    let is_named = any(&|row| {
        request.also.contains(&row.path)
            || request.paths.as_ref().is_some_and(|named| named.paths.contains(&row.path))
    });
    let asks = |how| any(&|row| request.resolve.get(&row.path) == Some(&how));
    let is_confined = request.confined && any(&is_beyond_sandbox);
    let uncovered =
        group.iter().find_map(|row| row.uncovered.clone()).or(is_confined.then(|| "confined".into()));
    let unadvised = group.iter().find_map(|row| row.unadvised).filter(|_| uncovered.is_none());
    let (is_skipped, is_uncertain) =
        (any(&|row| request.skip.contains(&row.path)), any(&|row| row.note.uncertain));
    let is_doubted = is_uncertain && !is_named && request.paths.is_none();
    let is_kept = is_skipped
        || asks(Resolution::Keep)
        || (request.keep_conflicts
            && !asks(Resolution::Overwrite)
            && any(&|row| row.note.conflict.is_some()));
    let is_left = uncovered.is_some() || is_kept || is_doubted || (unadvised.is_some() && !is_named);
    let show = |row: &&Row| {
        let state = match row.note {
            _ if uncovered.is_some() => FileState::Uncovered,
            _ if is_doubted => FileState::Uncertain,
            note if note.conflict.is_some() => FileState::Conflict,
            note if note.merged => FileState::Merged,
            _ => FileState::Clean,
        };
        let resolution = if is_left {
            Some(Resolution::Keep)
        } else {
            asks(Resolution::Overwrite).then_some(Resolution::Overwrite)
        };
        let reason =
            row.note.conflict.filter(|_| state == FileState::Conflict).or(unadvised).map(String::from);
        let group = (group.len() > 1).then(|| path::to_text(&group[0].path));
        let own = row.uncovered.clone().or(uncovered.clone());
        PreviewFile {
            scope: Some(Scope::Repository),
            git: Some(crate::api::GitRow { group, ..row.git.clone() }),
            uncertain: flag(is_uncertain),
            advised: unadvised.map(|_| false),
            reason: own.or(reason),
            lost: flag(row.lost),
            left_alone: flag(is_left),
            skipped: flag(is_skipped),
            resolution: resolution
                .filter(|_| state == FileState::Conflict || (is_kept && uncovered.is_none())),
            path: path::to_text(&row.path),
            status: row.status,
            kind: row.kind,
            state,
            old_path: None,
            keeps_uncertain: None,
            keeps_hunks: None,
            carried: None,
            holder: None,
            by: None,
            additions: None,
            deletions: None,
            binary: None,
            oversized: None,
        }
    };
    group.iter().map(show).collect()
}
