//! What a scan reads of the user's own git repository. It finds one by itself: libgit2 opens neither reftable nor
//! SHA-256 ones, and reads their config each time, which a quick snapshot cannot afford.
//! What cannot be read counts as empty: a broken repository must not cost the workspace its protection.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::path_set::PathSet;
use super::{Patterns, git_index};
use crate::error::Result;
use crate::os::{self, Stamp, disk};
use crate::path;
use crate::repository::{id_bytes, refs};

#[derive(Clone, PartialEq, Eq)]
pub struct Repository {
    pub git_dir: PathBuf,
    /// Differs from `git_dir` in a linked worktree.
    pub common_dir: PathBuf,
}

/// The tracked paths, as read from the index with this stamp.
#[derive(Clone)]
pub struct Tracked {
    index: Option<Stamp>,
    pub paths: Arc<PathSet>,
}

/// Where a repository's top lies from the workspace's root: above it, or at a folder inside it.
#[derive(Clone, Default)]
pub struct Offset {
    /// From the top to the root, with a final slash. Empty unless the top is above the root.
    pub above: Vec<u8>,
    /// From the root to the top.
    pub inside: Vec<u8>,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(disk::read_foreign(path)?.unwrap_or_default())
}

impl Repository {
    /// The repository whose `.git` is in this folder.
    pub fn at(folder: &Path) -> Result<Option<Self>> {
        let follow = |base: &Path, pointer: &[u8]| base.join(os::from_bytes(pointer.trim_ascii()));
        let dot_git = folder.join(".git");
        let git_dir = match disk::stat(&dot_git).unwrap_or_default() {
            None => return Ok(None),
            Some(stat) if stat.kind == os::Kind::Folder => dot_git,
            Some(_) => read(&dot_git)?.strip_prefix(b"gitdir:").map_or(dot_git, |to| follow(folder, to)),
        };
        if !git_dir.join("HEAD").is_file() {
            return Ok(None);
        }
        Ok(Some(Self { common_dir: follow(&git_dir, &read(&git_dir.join("commondir"))?), git_dir }))
    }

    pub fn bare(folder: &Path) -> Self {
        Self { git_dir: folder.into(), common_dir: folder.into() }
    }

    /// The repository that `root` is in, and its top folder.
    pub fn around(root: &Path) -> Result<Option<(Self, &Path)>> {
        root.ancestors()
            .find_map(|top| Some(Self::at(top).transpose()?.map(|found| (found, top))))
            .transpose()
    }

    pub fn index(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.common_dir.join("info").join("exclude")
    }

    pub fn excludes(&self) -> Result<Patterns> {
        Ok(Patterns::from_file(&read(&self.exclude_file())?))
    }

    /// The tracked paths, from the workspace's root. `known` is returned if the index has not changed.
    pub fn tracked(&self, known: Option<&Tracked>, offset: &Offset, folds_case: bool) -> Result<Tracked> {
        let file = self.index();
        let index = disk::stamp(&file).unwrap_or_default();
        if let Some(known) = known.filter(|known| known.index == index) {
            return Ok(known.clone());
        }
        let id_bytes = id_bytes(refs::foreign_format(&self.common_dir.join("config")));
        let parse = |file: &Path| Ok(git_index::parse(&read(file)?, id_bytes).unwrap_or_default());
        let mut index_file: git_index::Index = parse(&file)?;
        if let Some(id) = &index_file.shared {
            // Its record of removals is not read, so a file stays covered a while after `git rm`.
            index_file.paths.extend(parse(&self.git_dir.join(format!("sharedindex.{id}")))?.paths);
        }
        let ours = index_file.paths.iter().filter_map(|path| path.strip_prefix(&offset.above[..]));
        let paths = ours.filter(|path| !path.is_empty()).map(|path| path::join(&offset.inside, path));
        Ok(Tracked { index, paths: Arc::new(PathSet::new(paths, folds_case)) })
    }

    pub fn is_merging(&self) -> bool {
        let signs = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
        signs.iter().any(|name| self.git_dir.join(name).exists())
    }
}
