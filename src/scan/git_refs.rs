//! Where a repository's `HEAD`, branches, tags and stash stand, whether it keeps them as files or in a reftable.
//! libgit2 opens neither reftable nor SHA-256 repositories.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::reftable;
use super::repository::Repository;
use crate::error::Result;
use crate::os::{self, Stamp, Volume, disk};
use crate::store::{GitState, mark};

/// Beyond this many files of loose refs, only `HEAD` is followed.
const MOST_LOOSE: usize = 20_000;
const WATCHED: [&str; 3] = ["refs/heads", "refs/tags", "refs/stash"];

/// By name. A value is an id in hex, or `ref: ` and a name.
pub type Refs = BTreeMap<Vec<u8>, Vec<u8>>;

/// The last reading, which holds while the files and folders that it came from keep their stamps.
#[derive(Default)]
pub struct KnownRefs {
    pub state: GitState,
    sources: Vec<(PathBuf, Option<Stamp>)>,
}

#[derive(Default)]
struct Reader {
    refs: Refs,
    sources: Vec<(PathBuf, Option<Stamp>)>,
    loose: usize,
}

fn stamp(path: &Path) -> Option<Stamp> {
    disk::stamp(path).unwrap_or_default()
}

fn contents(file: &Path) -> Result<Vec<u8>> {
    Ok(disk::read_foreign(file)?.unwrap_or_default())
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

impl Reader {
    fn read(&mut self, file: PathBuf) -> Result<Vec<u8>> {
        self.sources.push((file.clone(), stamp(&file)));
        contents(&file)
    }

    fn add_file(&mut self, folder: &Path, name: &[u8]) -> Result<()> {
        let value = self.read(folder.join(os::from_bytes(name)))?;
        self.refs.extend(lines(&value).next().map(|value| (name.to_vec(), value.to_vec())));
        Ok(())
    }

    /// Git changes a ref by a rename, so the stamp of its folder speaks for it.
    fn add_loose(&mut self, common: &Path, name: String) -> Result<()> {
        let folder = common.join(&name);
        self.sources.push((folder.clone(), stamp(&folder)));
        for inner in disk::list(&folder).unwrap_or_default().iter().filter(|inner| !inner.ends_with(".lock"))
        {
            self.loose += 1;
            if self.loose > MOST_LOOSE {
                break;
            }
            let (name, file) = (format!("{name}/{inner}"), folder.join(inner));
            match lines(&contents(&file)?).next() {
                Some(value) => _ = self.refs.insert(name.into_bytes(), value.to_vec()),
                None if !file.is_symlink() => self.add_loose(common, name)?,
                None => {}
            }
        }
        Ok(())
    }

    /// Returns whether there are any.
    fn add_tables(&mut self, folder: &Path) -> Result<bool> {
        let list = self.read(folder.join("reftable/tables.list"))?;
        for name in lines(&list) {
            reftable::add(&contents(&folder.join("reftable").join(os::from_bytes(name)))?, &mut self.refs);
        }
        Ok(!list.is_empty())
    }

    fn state(&mut self, Repository { git_dir, common_dir }: &Repository) -> Result<GitState> {
        self.add_file(git_dir, b"HEAD")?;
        if !self.add_tables(common_dir)? {
            for line in lines(&self.read(common_dir.join("packed-refs"))?) {
                let mut words = line.split(|byte| *byte == b' ').map(<[u8]>::to_vec);
                self.refs.extend(words.next().zip(words.next()).map(|(id, name)| (name, id)));
            }
            self.add_loose(common_dir, WATCHED[0].into())?;
            self.add_loose(common_dir, WATCHED[1].into())?;
            for name in [WATCHED[2].as_bytes().to_vec()].into_iter().chain(target(&self.refs, b"HEAD")) {
                self.add_file(common_dir, &name)?;
            }
        } else if git_dir != common_dir {
            self.add_tables(git_dir)?;
        }
        // Older stash entries are only lines of this log.
        let stash = self.read(common_dir.join("logs/refs/stash"))?;
        Ok(state_of(&self.refs, Some(stash).filter(|_| self.loose <= MOST_LOOSE)))
    }
}

fn target(refs: &Refs, name: &[u8]) -> Option<Vec<u8>> {
    Some(refs.get(name)?.strip_prefix(b"ref:")?.trim_ascii().to_vec())
}

/// Without the stash's log, only `HEAD` is followed.
pub fn state_of(refs: &Refs, mut stash_log: Option<Vec<u8>>) -> GitState {
    let branch = target(refs, b"HEAD");
    let id = refs.get(branch.as_deref().unwrap_or(b"HEAD")).and_then(|id| hex::decode(id).ok());
    let is_watched = |name: &[u8]| WATCHED.iter().any(|kind| name.starts_with(kind.as_bytes()));
    if let Some(all) = &mut stash_log {
        for (name, value) in refs.iter().filter(|(name, _)| is_watched(name)) {
            all.extend([name, &b" "[..], value, b"\n"].concat());
        }
    }
    let short =
        |name: Vec<u8>| String::from_utf8_lossy(name.strip_prefix(b"refs/heads/").unwrap_or(&name)).into();
    GitState {
        commit: id.filter(|id| matches!(id.len(), 20 | 32)).map(hex::encode),
        branch: branch.map(short),
        refs: Some(mark::digest(&stash_log.unwrap_or_default())),
    }
}

impl KnownRefs {
    pub fn refresh(&mut self, repository: &Repository, volume: Volume) -> Result<()> {
        let is_this =
            self.sources.first().is_some_and(|(head, _)| head.parent() == Some(&repository.git_dir));
        if is_this && self.sources.iter().all(|(path, known)| stamp(path) == *known) {
            return Ok(());
        }
        let (clock, mut reader) = (os::file_clock(), Reader::default());
        self.state = reader.state(repository)?;
        let mut stamps = reader.sources.iter().filter_map(|(_, stamp)| stamp.as_ref());
        let settled = os::FOLDER_STAMPS_ARE_PROMPT && stamps.all(|stamp| volume.has_settled(stamp, clock));
        self.sources = if settled { reader.sources } else { Vec::new() };
        Ok(())
    }

    /// The mark of a repository other than the workspace's own.
    pub fn mark(&self) -> u64 {
        let GitState { commit, branch, refs } = self.state.clone();
        let parts = [commit, branch, refs.map(|refs| refs.to_string())];
        mark::digest(parts.map(Option::unwrap_or_default).join(" ").as_bytes())
    }
}
