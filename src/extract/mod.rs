//! Writes a snapshot's files into a folder that is not the workspace: an export, or the copy that a bisection tests in.
//! Nothing here is synced, and no file is ever a hard link, through which a write would reach the original.

mod borrow;
mod likeness;
mod scratch;

use std::collections::{BTreeMap, HashMap};
use std::io::Write;

pub use borrow::Lender;
pub use likeness::Likenesses;
use rayon::prelude::*;
pub use scratch::Scratch;

use crate::api::Phase;
use crate::error::{Doing, Result};
use crate::os::{Dir, Kind, Stamp};
use crate::path::{self, RelPath};
use crate::progress::Progress;
use crate::store::{Entry, FolderId, ObjectKind, Objects, Reason};

#[derive(Clone, PartialEq)]
pub enum Item {
    Folder {
        mode: u16,
    },
    Link {
        target: Vec<u8>,
    },
    Stored(Entry),
    /// A file of the workspace as it is now.
    Borrowed(Stamp),
}

/// What a folder is to hold. Parents come before their contents.
#[derive(Default)]
pub struct Contents {
    pub items: BTreeMap<RelPath, Item>,
    /// What the snapshot saw and does not have, with the reason.
    pub lacking: Vec<(RelPath, Reason)>,
}

impl Contents {
    pub fn of(objects: &Objects, root: FolderId) -> Result<Self> {
        let (mut contents, mut folders) = (Self::default(), vec![(RelPath::new(), root)]);
        while let Some((folder, id)) = folders.pop() {
            for (name, entry) in objects.listing(id)?.iter() {
                let path = path::join(&folder, name);
                let item = match *entry {
                    Entry::Folder { id, mode } => {
                        folders.push((path.clone(), id));
                        Ok(Item::Folder { mode })
                    }
                    Entry::Link { oid } => Ok(Item::Link { target: objects.read(oid, ObjectKind::Blob)? }),
                    Entry::Large { version, .. } if !objects.large.has(version) => Err(Reason::TooLarge),
                    Entry::Uncovered { reason, .. } => Err(reason),
                    file => Ok(Item::Stored(file.bare())),
                };
                match item {
                    Ok(item) => _ = contents.items.insert(path, item),
                    Err(reason) => contents.lacking.push((path, reason)),
                }
            }
        }
        contents.lacking.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(contents)
    }
}

/// A folder of ours, and what we have put in it.
pub struct Target {
    root: Dir,
    written: HashMap<RelPath, (Item, Stamp)>,
}

impl Target {
    pub fn new(root: Dir) -> Self {
        Self { root, written: HashMap::new() }
    }

    /// Makes the items that are `wanted` and not there yet.
    fn fill(
        &mut self,
        contents: &Contents,
        wanted: impl Fn(&Item) -> bool,
        progress: &Progress,
        make: impl Fn(&Dir, &[u8], &Item) -> Result<()> + Sync,
    ) -> Result<()> {
        let is_due = |(path, item): &(&RelPath, &Item)| wanted(item) && !self.written.contains_key(*path);
        let due: Vec<_> = contents.items.iter().filter(is_due).collect();
        progress.start(Phase::Restore, due.len() as u64);
        let write = |&(path, item): &(&RelPath, &Item)| {
            let (folder, name) = path::split(path);
            progress.check()?;
            progress.advance(1);
            let dir = self.root.descend(folder).doing_to("write", path)?;
            make(&dir, path, item)?;
            let stamp = dir.stat(name).map(|stat| stat.stamp).unwrap_or_default();
            Ok((path.clone(), (item.clone(), stamp)))
        };
        let (folders, files): (Vec<_>, Vec<_>) =
            due.iter().partition(|(_, item)| matches!(item, Item::Folder { .. }));
        let folders: Vec<_> = folders.iter().map(write).collect::<Result<_>>()?;
        let files: Vec<_> = files.par_iter().map(write).collect::<Result<_>>()?;
        self.written.extend(folders.into_iter().chain(files));
        Ok(())
    }

    /// Writes all but what is borrowed. Folders stay open to their owner.
    pub fn write(&mut self, contents: &Contents, objects: &Objects, progress: &Progress) -> Result<()> {
        let make = |dir: &Dir, path: &[u8], item: &Item| {
            let name = path::split(path).1;
            match *item {
                Item::Folder { mode } => dir
                    .create_folder(name)
                    .and_then(|()| dir.child(name)?.set_mode(mode | 0o700))
                    .doing_to("create", path),
                Item::Link { ref target } => dir.create_link(name, target).doing_to("make the link", path),
                Item::Stored(Entry::File { oid, mode, .. }) => {
                    let mut output = dir.create_file(name).doing_to("write", path)?;
                    objects.stream(oid, &mut |bytes| output.write_all(bytes).doing_to("write", path))?;
                    output.set_access(mode, None).doing_to("set the mode of", path)
                }
                Item::Stored(Entry::Large { version, mode, .. }) => {
                    let output = objects.large.copy_out(version, dir, path, &|| progress.check())?;
                    output.set_access(mode, None).doing_to("set the mode of", path)
                }
                _ => Ok(()),
            }
        };
        self.fill(contents, |item| !matches!(item, Item::Borrowed(_)), progress, make)
    }

    /// Gives the folders that were closed to their owner their own modes.
    pub fn close_folders(&self, contents: &Contents) -> Result<()> {
        contents.items.iter().rev().try_for_each(|(path, item)| match *item {
            Item::Folder { mode } if mode & 0o700 != 0o700 => {
                self.root.descend(path).and_then(|dir| dir.set_mode(mode)).doing_to("set the mode of", path)
            }
            _ => Ok(()),
        })
    }

    /// Removes all that is not in `contents`, or is no longer as it was written.
    pub fn prune(&mut self, contents: &Contents) -> Result<()> {
        // Under Wine, a handle that has listed its folder gives that same list ever after.
        self.root = Dir::open(self.root.path()).doing("open", self.root.path())?;
        let earlier = std::mem::take(&mut self.written);
        let is_kept = |path: &RelPath, kind: Kind, stamp: Stamp| {
            let (item, written) =
                earlier.get(path).filter(|(item, _)| contents.items.get(path) == Some(item))?;
            let is_same = match item {
                Item::Folder { .. } => kind == Kind::Folder && stamp.mode == written.mode,
                _ => stamp == *written,
            };
            is_same.then(|| (item.clone(), *written))
        };
        let mut folders = vec![RelPath::new()];
        while let Some(folder) = folders.pop() {
            let dir = self.root.descend(&folder).doing_to("read", &folder)?;
            for (name, kind) in dir.list().doing_to("read", &folder)? {
                let path = path::join(&folder, &name);
                match is_kept(&path, kind, dir.stat(&name).doing_to("read", &path)?.stamp) {
                    Some(kept) => {
                        folders.extend((kind == Kind::Folder).then(|| path.clone()));
                        self.written.insert(path, kept);
                    }
                    None => remove(&dir, &name, kind).doing_to("remove", &path)?,
                }
            }
        }
        Ok(())
    }
}

/// Follows no link, and is not stopped by a read-only folder.
fn remove(parent: &Dir, name: &[u8], kind: Kind) -> std::io::Result<()> {
    if kind != Kind::Folder {
        return parent.remove_file(name);
    }
    let dir = parent.child(name)?;
    dir.set_mode(0o700)?;
    dir.list()?.iter().try_for_each(|(name, kind)| remove(&dir, name, *kind))?;
    drop(dir);
    parent.remove_folder(name)
}
