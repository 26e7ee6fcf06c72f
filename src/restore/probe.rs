//! Looks at what is really at a workspace path, by reading it.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::{Doing, Result};
use crate::os::{self, Dir, Kind, Stat, Volume};
use crate::path::{self, RelPath};
use crate::store::{Difference, Entry, LargeFiles, ObjectKind, Oid, Reason, hash_stream};

#[derive(Clone, Copy, Default)]
pub struct Seen {
    /// Bare. `Uncovered` stands for anything that could not be stored.
    pub entry: Option<Entry>,
    pub stat: Option<Stat>,
    /// While the stamp stays the same, so does the entry.
    pub settled: bool,
}

/// `None` where the name leads nowhere, or to something of another kind.
pub fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if os::is_gone(&error) => Ok(None),
        other => other.map(Some),
    }
}

/// A large file is known without being read, if it is one of the `expected`.
pub fn look(
    dir: &Dir,
    name: &[u8],
    volume: Volume,
    large: &LargeFiles,
    expected: [Option<Entry>; 2],
) -> io::Result<Seen> {
    let clock = os::file_clock();
    let Some(stat) = unless_gone(dir.stat(name))? else { return Ok(Seen::default()) };
    let read = || match stat.kind {
        Kind::Folder => Ok(Some(Entry::folder(stat.stamp.mode))),
        Kind::Link => Ok(Some(Entry::Link { oid: Oid::of(ObjectKind::Blob, &dir.read_link(name)?) })),
        Kind::File => {
            let mode = stat.stamp.mode;
            let expects_large = expected.iter().flatten().any(|entry| entry.large().is_some());
            let version = expects_large.then(|| large.version_of(dir, name, &stat)).transpose();
            let as_large =
                version.map_err(io::Error::other)?.map(|version| Entry::Large { version, mode, origin: 0 });
            let is_expected = |found: &Entry| {
                expected
                    .iter()
                    .flatten()
                    .any(|own| (own.blob(), own.large()) == (found.blob(), found.large()))
            };
            let [first_is_blob, second_is_blob] = expected.map(|side| side.and_then(Entry::blob).is_some());
            if as_large.is_some_and(|found| !first_is_blob && (is_expected(&found) || !second_is_blob)) {
                return Ok(as_large);
            }
            let (mut file, opened) = dir.read_file(name, stat.stamp.size)?;
            let oid = (opened.stamp == stat.stamp)
                .then(|| hash_stream(&mut file, stat.stamp.size, |_| ()))
                .transpose()?;
            let as_blob = oid.flatten().map(|oid| Entry::File { oid, mode, origin: 0 });
            Ok(as_blob.filter(is_expected).or(as_large).or(as_blob))
        }
        Kind::Special | Kind::Placeholder => Ok(None),
    };
    let unknown = Entry::unknown(Reason::Unreadable);
    let entry = unless_gone(read())?.flatten().unwrap_or(unknown);
    Ok(Seen { entry: Some(entry), stat: Some(stat), settled: volume.has_settled(&stat.stamp, clock) })
}

/// Looks at paths from the root. A disk that ignores case answers for `a` when it holds `A`, so there
/// each name is also checked against its folder's listing.
pub struct Probe<'a> {
    root: &'a Dir,
    volume: Volume,
    large: &'a LargeFiles,
    listings: Mutex<HashMap<RelPath, Arc<HashSet<Vec<u8>>>>>,
    /// Folders that have been found under this very spelling, as have all above them.
    spelled_so: Mutex<HashSet<RelPath>>,
}

impl<'a> Probe<'a> {
    pub fn new(root: &'a Dir, volume: Volume, large: &'a LargeFiles) -> Self {
        Self { root, volume, large, listings: Mutex::default(), spelled_so: Mutex::default() }
    }

    /// The names in a folder; none if it is no folder.
    pub fn names_in(&self, folder: &[u8]) -> Result<Arc<HashSet<Vec<u8>>>> {
        if let Some(names) = self.listings.lock().get(folder) {
            return Ok(names.clone());
        }
        let listed =
            unless_gone(self.root.descend(folder).and_then(|dir| dir.list())).doing_to("list", folder)?;
        let names = Arc::new(listed.into_iter().flatten().map(|(name, _)| name).collect::<HashSet<_>>());
        self.listings.lock().insert(folder.to_vec(), names.clone());
        Ok(names)
    }

    /// Whether anything has this name, without reading it.
    pub fn exists(&self, path: &[u8]) -> Result<bool> {
        let (folder, name) = path::split(path);
        let stat = unless_gone(self.root.descend(folder).and_then(|dir| dir.stat(name)));
        Ok(stat.doing_to("read", path)?.is_some())
    }

    /// `None` if the path's parent is not a folder, or is one only by way of a link.
    pub fn at(&self, edit: &Difference) -> Result<Option<Seen>> {
        let path = &edit.path[..];
        let is_unchecked = |step: &&[u8]| self.volume.folds_case && !self.spelled_so.lock().contains(*step);
        let unchecked: Vec<_> = path::ancestors(path).chain([path]).rev().take_while(is_unchecked).collect();
        for step in unchecked.into_iter().rev() {
            let (folder, name) = path::split(step);
            if !self.names_in(folder)?.contains(name) {
                return Ok((step == path).then(Seen::default));
            }
            self.spelled_so.lock().insert(step.to_vec());
        }
        let (folder, name) = path::split(path);
        let seen = unless_gone(self.root.descend(folder)).and_then(|dir| {
            dir.map(|dir| look(&dir, name, self.volume, self.large, [edit.before, edit.after])).transpose()
        });
        seen.doing_to("read", path)
    }
}
