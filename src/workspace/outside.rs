//! Which files outside the workspace are captured: those that a file tool is about to write, and no others.

use std::collections::HashSet;
use std::path::Path;

use super::Engine;
use crate::api::Scope;
use crate::error::Result;
use crate::os;
use crate::path::{self, RelPath};
use crate::scan::Matcher;
use crate::timeline::Record;

impl Engine {
    /// Those of these paths that the settings let us capture.
    pub(super) fn allowed_outside<'a>(&self, paths: &'a [RelPath]) -> Vec<&'a RelPath> {
        let exclude = Matcher::new(self.settings.exclude.clone(), self.volume.folds_case);
        let is_allowed = |path: &&RelPath| {
            let full = os::from_bytes(path);
            let names: Vec<_> = Path::new(&full).iter().skip(1).map(os::to_bytes).collect();
            let is_excluded = |count: usize| {
                exclude.decide(&path::to_text(&names[..count].join(&b'/')), count < names.len()) == Some(true)
            };
            // The workspace may have been moved to where such a file was.
            !self.never.iter().chain([&self.root.path]).any(|folder| Path::new(&full).starts_with(folder))
                && !self.repositories.site.forgotten.covers(path)
                && !names.iter().any(|name| os::is_git_name(name, true))
                && !(1..=names.len()).any(is_excluded)
        };
        paths.iter().filter(|_| self.settings.protect.has(Scope::Outside)).filter(is_allowed).collect()
    }

    /// Has the files outside that a write to these paths would change captured from now on, and returns them.
    pub(super) fn include_outside(&mut self, typed: &[String]) -> Result<Vec<String>> {
        let targets: Vec<_> = typed.iter().filter_map(|text| self.root.outside_target(text)).collect();
        let paths: Vec<_> =
            self.allowed_outside(&targets).into_iter().map(|path| path::to_text(path)).collect();
        if !paths.is_empty() {
            self.timeline.append_unsynced(vec![Record::Outside { paths: paths.clone() }])?;
        }
        Ok(paths)
    }

    /// A path as a row names it, which may be that of a file outside.
    pub(super) fn row_path(&self, text: &str) -> Result<RelPath> {
        let is_followed = |path: &RelPath| {
            self.timeline.state.outside.contains(path) || crate::repository::is_row_above(text)
        };
        let outside = || {
            [Some(path::from_text(text)), self.root.outside_target(text)]
                .into_iter()
                .flatten()
                .find(is_followed)
        };
        self.root.relative(text).or_else(|error| outside().ok_or(error))
    }

    pub(super) fn row_paths(&self, texts: &[String]) -> Result<HashSet<RelPath>> {
        texts.iter().map(|text| self.row_path(text)).collect()
    }
}
