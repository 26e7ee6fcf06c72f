//! The part of the walk that reads a folder's own rules, and applies all rules to the names in it.

use std::io::Read;

use super::model::{Folder, IgnoreFile, LeftOut};
use super::names::{MARKERS, is_gits_own, manifests_of};
use super::patterns::Patterns;
use super::repository::{Offset, Repository};
use super::rules::Verdict;
use super::walk::{Place, Walk, item_after};
use crate::error::Result;
use crate::os::{Dir, Kind};
use crate::path;
use crate::store::Reason;

impl Walk<'_> {
    /// Adds the folder's own rules to `place`, and gives each node its verdict. Returns whether the rules
    /// differ from those of the last scan.
    pub fn judge(&self, folder: &mut Folder, dir: &Dir, place: &mut Place, relisted: bool) -> Result<bool> {
        let Place { path, scope, .. } = place;
        let offset = || Offset { above: Vec::new(), inside: path.clone() };
        folder.inherited_key = self.rules.key(scope, path);
        let nested = if folder.has(".git") && !path.is_empty() { Repository::at(dir.path())? } else { None };
        let is_git_dir = folder.is_git_dir();
        let bare = (is_git_dir && !path.is_empty()).then(|| Repository::bare(dir.path()));
        if bare.is_some() && !self.rules.excludes_repository(path) {
            self.repositories.lock().push(dir.path().into());
        } else if folder.has(".git") && !self.rules.excludes_repository(&path::join(path, b".git")) {
            self.repositories.lock().push(dir.path().join(".git"));
        }
        match bare.as_ref().or(nested.as_ref()) {
            Some(repository) => folder.refs.get_or_insert_default().refresh(repository, self.volume)?,
            None => folder.refs = None,
        }
        match nested.as_ref().filter(|_| !matches!(scope.verdict, Verdict::Note | Verdict::Sift(_))) {
            Some(repository) => {
                scope.enter(repository, offset(), &mut folder.tracked, self.rules.folds_case)?
            }
            None => folder.tracked = None,
        }
        if bare.is_some() {
            scope.verdict = Verdict::Skip(Reason::Repository);
        } else if MARKERS.iter().any(|marker| folder.has(marker)) {
            scope.verdict = self.rules.judge_marked(scope, path);
        }
        let left_out = match scope.verdict {
            Verdict::Skip(reason) => {
                let refs = folder.refs.as_ref().filter(|_| bare.is_some());
                Some(LeftOut::Whole { reason, mark: refs.map_or(0, |refs| refs.mark()) })
            }
            Verdict::Sift(reason) => Some(LeftOut::Sifted(reason)),
            verdict => (verdict == Verdict::Note).then_some(LeftOut::Noted),
        };
        let is_kept = self.rules.keeps_ignored();
        if (folder.left_out, folder.is_kept) != (left_out, is_kept) {
            (folder.left_out, folder.is_kept, folder.id) = (left_out, is_kept, None);
        }
        scope.remade |= matches!(scope.verdict, Verdict::Skip(_));
        self.read_ignore_file(folder, dir, path)?;
        if let Some(file) = &folder.ignore_file {
            scope.add_ignore_file(file.patterns.clone(), offset(), self.rules.folds_case);
        }
        let key = self.rules.key(scope, path) ^ u64::from(is_git_dir);
        let rejudge = std::mem::replace(&mut folder.rules_key, key) != key;
        for position in 0..if rejudge || relisted { folder.nodes.len() } else { 0 } {
            let node = &folder.nodes[position];
            let manifests = manifests_of(&node.name);
            if rejudge || node.verdict.is_none() || !manifests.is_empty() {
                let built = manifests.iter().any(|manifest| folder.has(manifest));
                let verdict = match is_git_dir && is_gits_own(&node.name) {
                    true => Verdict::Skip(Reason::Repository),
                    false => self.rules.judge(scope, &path::join(path, &node.name), node.is_folder, built),
                };
                folder.nodes[position].verdict = Some(verdict);
            }
        }
        Ok(rejudge)
    }

    fn read_ignore_file(&self, folder: &mut Folder, dir: &Dir, at: &[u8]) -> Result<()> {
        const NAME: &str = ".gitignore";
        /// As in git.
        const LARGEST: u64 = 100 << 20;
        let known = folder.ignore_file.take();
        let load = || {
            let stat = dir.stat(NAME.as_bytes())?;
            if known.as_ref().is_some_and(|file| file.stamp == Some(stat.stamp)) {
                return Ok(known);
            }
            if stat.kind != Kind::File || stat.stamp.size > LARGEST {
                return Ok(None);
            }
            let mut bytes = Vec::new();
            dir.open_file(NAME.as_bytes())?.0.take(LARGEST).read_to_end(&mut bytes)?;
            let stamp = Some(stat.stamp).filter(|stamp| self.volume.has_settled(stamp, self.clock));
            Ok(Some(Box::new(IgnoreFile {
                stamp,
                patterns: Patterns::from_file(&bytes),
                utf16: bytes.contains(&0),
            })))
        };
        if folder.has(NAME) && folder.left_out.is_none() {
            folder.ignore_file =
                load().or_else(|error| item_after(error, &path::join(at, NAME.as_bytes())).map(|_| None))?;
        }
        Ok(())
    }
}
