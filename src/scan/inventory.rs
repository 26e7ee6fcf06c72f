//! What the last scan found of ignored and large files.

use std::collections::HashMap;

use super::Scanner;
use super::aside::Keeping;
use super::model::{Folder, Item};
use super::repository::Offset;
use super::rules::Verdict;
use crate::api::{Scope, Scopes};
use crate::path::{self, RelPath};
use crate::store::large::Sighting;
use crate::store::{LargeFiles, Reason};

/// A file or folder of a scope: its size if it is covered, and else why it is not.
pub type Found = (Scope, RelPath, Result<u64, &'static str>);

fn crowded(folder: &Folder, at: &[u8], found: &mut Vec<Found>) {
    let mut has_unnoted = false;
    for node in &folder.nodes {
        match &node.item {
            Item::Crowded { mark: 1.., .. } => {
                found.push((Scope::Ignored, path::join(at, &node.name), Err("crowded")))
            }
            Item::Folder(inner) if inner.totals.has_left_out => {
                crowded(inner, &path::join(at, &node.name), found)
            }
            Item::Uncovered { .. } => has_unnoted |= node.verdict == Some(Verdict::Note) && !node.is_folder,
            _ => {}
        }
    }
    found.extend(
        has_unnoted.then(|| {
            (Scope::Ignored, if at.is_empty() { b".".to_vec() } else { at.to_vec() }, Err("crowded"))
        }),
    );
}

impl Scanner {
    pub fn sighting(&mut self, path: &[u8]) -> Option<Sighting> {
        if let Item::Aside(file) = self.tree.item_at(path)? { file.held() } else { None }
    }

    /// Makes the next full scan ask the store which version a large file is.
    pub fn look_again(&mut self, path: &[u8]) {
        if let Some(Item::Aside(file)) = self.tree.item_at(path) {
            file.stamp.changed = 0;
        }
    }

    pub fn large_files(&self) -> Vec<(RelPath, Sighting)> {
        let mut found = Vec::new();
        if self.tree.totals.large > 0 {
            self.tree.each_aside(&[], &mut |path, file| found.extend(file.held().map(|seen| (path(), seen))));
        }
        found
    }

    pub fn inventory(&self, protect: Scopes, large: &LargeFiles) -> Vec<Found> {
        let mut found = Vec::new();
        self.tree.each_aside(&[], &mut |path, file| {
            let own = if file.reason == Reason::Ignored { Scope::Ignored } else { Scope::Large };
            let (scope, size) = match (file.keeping, file.held()) {
                (_, Some(seen)) if large.has(seen.version) => (Scope::Large, Ok(file.stamp.size)),
                (Keeping::Large { .. }, _) => (Scope::Large, Err("not-copied")),
                (Keeping::Blob(_), _) => (own, Ok(file.stamp.size)),
                (Keeping::Torn, _) => (own, Err("database")),
                (Keeping::Unreadable, _) => (own, Err("unreadable")),
                _ if !protect.has(own) => (own, Err("off")),
                _ => (own, Err(if file.is_special { "special" } else { "budget" })),
            };
            found.push((scope, path(), size));
        });
        crowded(&self.tree, &[], &mut found);
        found
    }

    /// Tells whether the ignore rules of the last scan match an untracked file, covered or not.
    pub fn ignore_test(&self) -> impl FnMut(&[u8]) -> bool {
        let mut scopes = HashMap::new();
        move |file| {
            let Some(mut scope) = self.surroundings.scope().cloned().filter(|scope| !scope.tracks(file))
            else {
                return false;
            };
            let (mut folder, mut at) = (Some(&self.tree), &[][..]);
            path::ancestors(file).chain([file]).any(|step| {
                if let Some(rules) = folder.and_then(|folder| folder.ignore_file.as_ref()) {
                    let inside = scopes.entry(at.to_vec()).or_insert_with(|| {
                        let offset = Offset { above: Vec::new(), inside: at.to_vec() };
                        scope.add_ignore_file(rules.patterns.clone(), offset, self.volume.folds_case);
                        scope.clone()
                    });
                    scope = inside.clone();
                }
                folder =
                    folder.and_then(|folder| folder.nodes[folder.position(path::split(step).1)?].folder());
                at = step;
                scope.ignores(step, step != file)
            })
        }
    }
}
