//! What a preview says beside its rows: what more could go back, what is left to do by hand, and what is secret.

use std::collections::{BTreeSet, HashSet};

use super::Engine;
use crate::api::{FileDiff, Scope, Warning};
use crate::error::Result;
use crate::os::Dir;
use crate::path::{self, RelPath};
use crate::plan::{History, Plan};
use crate::scan::names;
use crate::sqlite;
use crate::timeline::Record;

/// How many paths a warning names.
const NAMED: usize = 5;

fn about(code: &str, paths: &[&RelPath], message: impl Fn(&str) -> String) -> Option<Warning> {
    let named: Vec<_> = paths.iter().take(NAMED).map(|path| path::quoted(path)).collect();
    let more = if paths.len() > NAMED { format!(" and {} more", paths.len() - NAMED) } else { String::new() };
    let texts = paths.iter().take(NAMED).map(|path| path::to_text(path)).collect();
    (!paths.is_empty())
        .then(|| Warning { paths: Some(texts), ..Warning::new(code, message(&(named.join(", ") + &more))) })
}

pub fn other_scopes(pending: &[(Scope, &RelPath)]) -> Option<Warning> {
    let scopes = Scope::ALL.into_iter().filter(|scope| pending.iter().any(|(own, _)| own == scope)).collect();
    let paths: Vec<_> = pending.iter().map(|(_, path)| *path).collect();
    let warning =
        about("OTHER_SCOPES", &paths, |paths| format!("With more scopes, {paths} would go back too."));
    warning.map(|warning| Warning { scopes: Some(scopes), ..warning })
}

impl Engine {
    /// Whether the workspace has an SQLite database here, that the last snapshot has too.
    pub(super) fn has_database(&mut self, path: &[u8]) -> bool {
        let Some(size) = self.scanner.size_at(path).filter(|size| sqlite::may_have_size(*size)) else {
            return false;
        };
        let (folder, name) = path::split(path);
        let opened = Dir::open(&self.root.path).and_then(|root| root.descend(folder)?.read_file(name, size));
        opened.is_ok_and(|(mut file, _)| sqlite::has_header(&mut file))
    }

    pub(super) fn left_to_do(&mut self, history: &History, plan: &Plan) -> Vec<Warning> {
        let written = plan.edits.iter().map(|edit| &edit.path);
        let mut installs: Vec<_> =
            written.clone().filter(|path| names::is_lockfile(path::split(path).1)).collect();
        installs.extend(history.removed_packages());
        let is_named_so = |path: &[u8]| {
            [".db", ".sqlite", ".sqlite3"].iter().any(|ending| path.ends_with(ending.as_bytes()))
        };
        let mut is_database = |path: &&RelPath| {
            self.has_database(path) || (is_named_so(path) && self.scanner.size_at(path).is_none())
        };
        let owners: BTreeSet<RelPath> =
            written.map(|path| sqlite::owner_of(path).unwrap_or(path).to_vec()).collect();
        let databases: Vec<_> = owners.iter().filter(&mut is_database).collect();
        let possible = [
            about("INSTALL_AGAIN", &installs, |paths| {
                format!(
                    "Installed packages do not go back. Install them again afterwards, because of {paths}."
                )
            }),
            about("RESTART_SERVER", &databases, |paths| {
                format!("Afterwards, restart any server that uses {paths}.")
            }),
        ];
        possible.into_iter().flatten().collect()
    }

    /// Remembers which of these included paths are ignored, for a time when the rule may be gone.
    pub(super) fn note_secrets(&mut self, included: &[String]) -> Result<()> {
        let (known, mut is_ignored) = (&self.timeline.state.secret, self.scanner.ignore_test());
        let is_new = |text: &&String| {
            let path = path::from_text(text);
            !known.contains(&path) && is_ignored(&path)
        };
        let paths: Vec<_> = included.iter().filter(is_new).cloned().collect();
        drop(is_ignored);
        self.timeline.append_unsynced(Vec::from_iter(
            (!paths.is_empty()).then_some(Record::Include { paths, secret: true }),
        ))
    }

    /// Tells whether a file of this name may hold passwords or keys.
    pub(super) fn secret_test(&self) -> impl FnMut(&[u8]) -> bool {
        let mut is_ignored = self.scanner.ignore_test();
        move |path| {
            self.timeline.state.secret.contains(path)
                || crate::store::outside::is_outside(path)
                || is_ignored(path)
        }
    }

    /// Marks the patches that may hold passwords or keys, and drops those of them that were not `named` exactly.
    pub(super) fn guard_secrets(&self, files: &mut [FileDiff], named: &HashSet<RelPath>) {
        self.guard_secrets_among(files.iter_mut(), named, |file| {
            file.patch.is_some() || file.hunks.is_some()
        });
    }

    /// The same, for all the ordinary files that it is worth `asking` about.
    pub(super) fn guard_secrets_among<'a>(
        &self,
        files: impl Iterator<Item = &'a mut FileDiff>,
        named: &HashSet<RelPath>,
        asking: fn(&FileDiff) -> bool,
    ) {
        let mut is_secret = self.secret_test();
        for file in files {
            let paths: Vec<_> =
                file.old_path.iter().chain([&file.path]).map(|text| path::from_text(text)).collect();
            let is_secret = match file.scope {
                Some(Scope::Ignored | Scope::Outside) => true,
                Some(Scope::Repository) => false,
                _ => asking(file) && (file.secret.is_some() || paths.iter().any(|path| is_secret(path))),
            };
            if is_secret {
                file.secret = Some(true);
                if !paths.iter().any(|path| named.contains(path)) {
                    (file.patch, file.hunks) = (None, None);
                }
            }
        }
    }
}
