//! Where a repository's `HEAD`, branches, tags and stash stand. libgit2 reads them where it can. They are read by
//! hand from reftable, SHA-256 and broken repositories, which it does not open, and where they are too many for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::reftable;
use super::repository::Repository;
use crate::error::Result;
use crate::os::{self, Dir, Kind, Sources, Stat, Volume, disk};
use crate::path;
use crate::repository::refs;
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
    /// With the git folder that it is of.
    sources: Option<(PathBuf, Sources)>,
}

struct Reader {
    refs: Refs,
    sources: Sources,
    /// The names of the files of refs.
    loose: Vec<Vec<u8>>,
    has_special_file: bool,
}

fn contents(file: &Path) -> Result<Vec<u8>> {
    Ok(disk::read_foreign(file)?.unwrap_or_default())
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

impl Reader {
    fn read(&mut self, file: PathBuf) -> Result<Vec<u8>> {
        self.sources.add(file.clone());
        contents(&file)
    }

    fn watch(&mut self, path: PathBuf) -> Option<Stat> {
        let stat = self.sources.add(path);
        self.has_special_file |= stat.is_some_and(|stat| stat.kind == Kind::Special);
        stat
    }

    fn add_file(&mut self, folder: &Path, name: &[u8]) -> Result<()> {
        let value = contents(&folder.join(os::from_bytes(name)))?;
        self.refs.extend(lines(&value).next().map(|value| (name.to_vec(), value.to_vec())));
        Ok(())
    }

    /// Git changes a ref by a rename, so the stamp of its folder speaks for it.
    fn find_loose(&mut self, common: &Path, name: &[u8]) {
        let folder = common.join(os::from_bytes(name));
        self.watch(folder.clone());
        for (inner, kind) in Dir::open(&folder).and_then(|dir| dir.list()).unwrap_or_default() {
            self.has_special_file |= !matches!(kind, Kind::File | Kind::Folder);
            match kind {
                _ if inner.ends_with(b".lock") || self.loose.len() > MOST_LOOSE => {}
                Kind::Folder => self.find_loose(common, &path::join(name, &inner)),
                _ => self.loose.push(path::join(name, &inner)),
            }
        }
    }

    fn add_by_library(&mut self, git_dir: &Path) -> std::result::Result<(), git2::Error> {
        let (repository, mut found) = (refs::open(git_dir)?, Refs::new());
        let mut add = |reference: git2::Reference| {
            found.insert(reference.name_bytes().to_vec(), path::from_text(&refs::value(&reference)))
        };
        let head = repository.find_reference("HEAD")?;
        head.resolve()
            .into_iter()
            .chain([head])
            .chain(repository.find_reference(WATCHED[2]))
            .for_each(|own| _ = add(own));
        for kind in &WATCHED[..2] {
            for reference in repository.references_glob(&format!("{kind}/*"))? {
                add(reference?);
            }
        }
        self.refs = found;
        Ok(())
    }

    fn add_by_hand(&mut self, Repository { git_dir, common_dir }: &Repository) -> Result<()> {
        self.add_file(git_dir, b"HEAD")?;
        for line in lines(&contents(&common_dir.join("packed-refs"))?) {
            let mut words = line.split(|byte| *byte == b' ').map(<[u8]>::to_vec);
            self.refs.extend(words.next().zip(words.next()).map(|(id, name)| (name, id)));
        }
        let loose = self.loose.clone().into_iter().filter(|_| self.loose.len() <= MOST_LOOSE);
        let names: Vec<_> = loose.chain([WATCHED[2].into()]).chain(target(&self.refs, b"HEAD")).collect();
        names.iter().try_for_each(|name| self.add_file(common_dir, name))
    }

    /// Returns whether there are any.
    fn add_tables(&mut self, folder: &Path) -> Result<bool> {
        let list = self.read(folder.join("reftable/tables.list"))?;
        for name in lines(&list) {
            reftable::add(&contents(&folder.join("reftable").join(os::from_bytes(name)))?, &mut self.refs);
        }
        Ok(!list.is_empty())
    }

    fn state(&mut self, repository: &Repository) -> Result<GitState> {
        let Repository { git_dir, common_dir } = repository;
        self.watch(git_dir.join("HEAD"));
        if !self.add_tables(common_dir)? {
            let packed = self.watch(common_dir.join("packed-refs")).map_or(0, |stat| stat.stamp.size);
            self.watch(common_dir.join(WATCHED[2]));
            WATCHED[..2].iter().for_each(|kind| self.find_loose(common_dir, kind.as_bytes()));
            let is_plain = !self.has_special_file
                && packed <= refs::LARGEST_PACKED_REFS
                && self.loose.len() <= MOST_LOOSE;
            if !is_plain || self.add_by_library(git_dir).is_err() {
                self.add_by_hand(repository)?;
            }
        } else if git_dir != common_dir {
            self.add_tables(git_dir)?;
        }
        // Older stash entries are only lines of this log.
        let stash = self.read(common_dir.join("logs/refs/stash"))?;
        Ok(state_of(&self.refs, Some(stash).filter(|_| self.loose.len() <= MOST_LOOSE)))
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
        if self
            .sources
            .as_ref()
            .is_some_and(|(git_dir, sources)| *git_dir == repository.git_dir && sources.hold())
        {
            return Ok(());
        }
        let mut reader = Reader {
            refs: Refs::new(),
            sources: Sources::new(volume),
            loose: Vec::new(),
            has_special_file: false,
        };
        self.state = reader.state(repository)?;
        self.sources = os::FOLDER_STAMPS_ARE_PROMPT.then(|| (repository.git_dir.clone(), reader.sources));
        Ok(())
    }

    /// The mark of a repository other than the workspace's own.
    pub fn mark(&self) -> u64 {
        let GitState { commit, branch, refs } = self.state.clone();
        let parts = [commit, branch, refs.map(|refs| refs.to_string())];
        mark::digest(parts.map(Option::unwrap_or_default).join(" ").as_bytes())
    }
}
