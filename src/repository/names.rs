//! What the names in a git folder mean, and what its rows are called.

use std::path::{Component, Path, PathBuf};

use super::unit::{Own, Shape, State, Unit};
use crate::api::git::GitOperation;
use crate::{os, path};

pub const HEAD: &[u8] = b"HEAD";
pub const BRANCHES: &[u8] = b"refs/heads/";
pub const TAGS: &[u8] = b"refs/tags/";
pub const STASH: &[u8] = b"refs/stash";
pub const STASH_LOG: &[u8] = b"logs/refs/stash";
/// The name under which a `.git` file is kept.
pub const GITFILE: &[u8] = b"gitfile";

const SIGNS: [(&str, GitOperation); 6] = [
    ("rebase-merge", GitOperation::Rebase),
    ("rebase-apply", GitOperation::Rebase),
    ("MERGE_HEAD", GitOperation::Merge),
    ("CHERRY_PICK_HEAD", GitOperation::CherryPick),
    ("REVERT_HEAD", GitOperation::Revert),
    ("BISECT_START", GitOperation::Bisect),
];

fn is_in(path: &[u8], names: &[&str]) -> bool {
    names.iter().any(|name| path::is_within(path, name.as_bytes()))
}

pub fn is_setting(path: &[u8]) -> bool {
    is_in(path, &["config", "info/exclude", "info/attributes"]) || is_worktree_setting(path)
}

pub fn is_worktree_setting(path: &[u8]) -> bool {
    is_in(path, &["config.worktree", "info/sparse-checkout"])
}

pub fn is_hook(path: &[u8]) -> bool {
    is_in(path, &["hooks"]) && !path.ends_with(b".sample")
}

pub fn is_of_operation(path: &[u8]) -> bool {
    path.starts_with(b"MERGE_") && path != b"MERGE_RR"
        || path.starts_with(b"BISECT_")
        || is_in(path, &SIGNS.map(|(name, _)| name))
        || is_in(path, &["SQUASH_MSG", "sequencer", "refs/bisect", "refs/rewritten"])
}

/// These linger when an operation is over, and then mean nothing.
pub fn serves_operation(path: &[u8]) -> bool {
    is_in(path, &["ORIG_HEAD", "REBASE_HEAD", "AUTO_MERGE", "MERGE_RR"])
}

pub fn belongs_to_operation(path: &[u8]) -> bool {
    is_of_operation(path) || serves_operation(path)
}

pub fn may_hold_own(folder: &[u8]) -> bool {
    matches!(folder, b"info" | b"logs" | b"logs/refs" | b"refs") || is_hook(folder) || is_of_operation(folder)
}

/// The name by which git knows what is under way, and what that is.
pub fn operation(own: &Own) -> Option<(&'static str, GitOperation)> {
    let has = |name: &str| own.keys().any(|path| is_in(path, &[name]));
    // A squashed merge, and a series of picks between two of them.
    let lesser = [("sequencer", GitOperation::CherryPick), ("SQUASH_MSG", GitOperation::Merge)];
    SIGNS.into_iter().chain(lesser).find(|(name, _)| has(name))
}

pub fn is_outside(place: &str) -> bool {
    path::is_within(place.as_bytes(), b"..") || Path::new(place).is_absolute()
}

pub fn is_within(place: &str, folder: &str) -> bool {
    path::is_within(place.as_bytes(), folder.as_bytes())
}

pub fn is_dot_git(place: &str) -> bool {
    path::split(place.as_bytes()).1 == b".git"
}

pub fn parent(place: &str) -> &str {
    place.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Both paths are canonical. A folder on another drive has its absolute path.
pub fn place_of(root: &Path, full: &Path) -> String {
    let shared = root.ancestors().enumerate().find_map(|(up, top)| Some((up, full.strip_prefix(top).ok()?)));
    let Some((up, rest)) = shared else { return path::to_text(&os::to_bytes(full.as_os_str())) };
    let names = std::iter::repeat_n(Component::ParentDir, up).chain(rest.components());
    names.map(|name| path::to_text(&os::to_bytes(name.as_os_str()))).collect::<Vec<_>>().join("/")
}

pub fn full_path(root: &Path, place: impl AsRef<[u8]>) -> PathBuf {
    let (mut full, typed) = (root.to_owned(), PathBuf::from(os::from_bytes(place.as_ref())));
    for component in typed.components() {
        match component {
            Component::ParentDir => _ = full.pop(),
            other => full.push(other),
        }
    }
    full
}

pub fn gitfile_of<'a>(state: &'a State, place: &str) -> Option<&'a str> {
    let mut all = state.values().map(|unit| &unit.about);
    all.find(|about| about.shape == Shape::Gitfile && about.link.as_deref() == Some(place))
        .map(|about| &*about.place)
}

/// Whether its `HEAD` and index are those of a folder in the workspace, or around it.
pub fn is_ours(state: &State, Unit { about, .. }: &Unit) -> bool {
    about.direct
        || (about.shape == Shape::Repository && !is_outside(&about.place))
        || gitfile_of(state, &about.place).is_some()
}

/// The `.git` under which people know it.
pub fn known_as<'a>(state: &'a State, unit: &'a Unit) -> &'a str {
    let place = &*unit.about.place;
    let worktrees = state.values().filter(|other| !is_ours(state, unit) && other.common() == place);
    let mut places = [place].into_iter().chain(worktrees.map(|other| &*other.about.place));
    places
        .find_map(|place| gitfile_of(state, place))
        .filter(|_| !is_dot_git(place) || !unit.about.direct)
        .unwrap_or(place)
}

/// Whether this is the path of a row of a repository above the workspace.
pub fn is_row_above(text: &str) -> bool {
    text.starts_with("../") && is_within(text.trim_start_matches("../"), ".git")
}
