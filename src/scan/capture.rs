//! The second half of a snapshot: reads the files that the walk found changed, and stores their folders.

use std::collections::BTreeSet;
use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::aside::{Aside, Keeping};
use super::model::{Folder, Item, LeftOut, Node};
use super::rules::Verdict;
use super::walk::{instead, item_after};
use crate::error::{Doing, Result};
use crate::os::{self, Dir, Kind, Stamp, Stat};
use crate::progress::Progress;
use crate::store::{FolderId, LargeFiles, ObjectKind, Oid, PackWriter, Reason, STREAM_ABOVE, folder, mark};
use crate::{path, sqlite};

pub struct Capture<'a> {
    pub pack: &'a PackWriter<'a>,
    pub progress: &'a Progress,
    pub max_file_bytes: u64,
    pub large: &'a LargeFiles,
    /// `large` has new files, whose names are not durable yet.
    pub has_held: AtomicBool,
}

/// What came of reading a file.
enum Reading {
    Stored {
        oid: Oid,
        stamp: Option<Stamp>,
        is_database: bool,
    },
    /// It has grown since the walk, past all that the limits were checked against.
    Grown(Stat),
    Failed(Option<io::Error>),
}

impl Capture<'_> {
    /// Reads all that is unread in and below a folder. Needs fresh `totals`.
    pub fn read_all(&self, folder: &mut Folder, dir: Dir, at: &[u8]) -> Result<()> {
        let unread = |node: &&mut Node| match &node.item {
            Item::Blob(blob) => blob.oid.is_none(),
            Item::Aside(file) => file.is_due(),
            _ => false,
        };
        let files: Vec<_> = folder.nodes.iter_mut().filter(unread).collect();
        let read = |node: &mut Node| {
            let is_database = self.read(node, &dir, &path::join(at, &node.name))?;
            Ok(sqlite::owner_of(&node.name).or(is_database.then_some(&node.name)).map(<[u8]>::to_vec))
        };
        let databases: Vec<_> =
            files.into_par_iter().map(read).filter_map(Result::transpose).collect::<Result<_>>()?;
        for name in databases.into_iter().collect::<BTreeSet<_>>() {
            self.make_whole(folder, &dir, at, &name)?;
        }
        let has_unread = |node: &&mut Node| node.folder().is_some_and(|child| child.totals.unread_files > 0);
        let dir = Arc::new(dir);
        let children: Vec<_> =
            folder.nodes.iter_mut().filter(has_unread).map(|node| (node, dir.clone())).collect();
        drop(dir);
        children.into_par_iter().try_for_each(|(node, dir)| self.read_child(node, dir, at))
    }

    fn read_child(&self, node: &mut Node, parent: Arc<Dir>, at: &[u8]) -> Result<()> {
        let (path, opened) = (path::join(at, &node.name), parent.child(&node.name));
        drop(parent);
        match (opened, &mut node.item) {
            (Ok(dir), Item::Folder(folder)) => self.read_all(folder, dir, &path)?,
            (Err(error), item) => {
                *item = instead(node.verdict.unwrap_or(Verdict::Cover), item_after(error, &path))?
            }
            _ => {}
        }
        Ok(())
    }

    /// Stores the folders that have changed. It no longer looks at the workspace.
    pub fn store(&self, folder: &mut Folder) -> Result<FolderId> {
        if let Some(id) = folder.id {
            return Ok(id);
        }
        let changed = folder.nodes.iter_mut().filter_map(Node::folder_mut).filter(|child| child.id.is_none());
        changed.collect::<Vec<_>>().into_par_iter().try_for_each(|child| self.store(child).map(drop))?;

        let listed = folder.nodes.len();
        folder.nodes.retain(|node| !matches!(node.item, Item::Gone));
        folder.settled &= folder.nodes.len() == listed;
        folder.tally();
        let entries = folder
            .nodes
            .iter()
            .map(|node| (&*node.name, node.entry().expect("all in it has been stored"), node.kept()));
        let id = match folder.left_out {
            Some(LeftOut::Whole { .. }) => FolderId::EMPTY,
            _ => folder::write(self.pack, entries)?,
        };
        Ok(*folder.id.insert(id))
    }

    /// Returns whether it may be an SQLite database.
    pub(super) fn read(&self, node: &mut Node, dir: &Dir, path: &[u8]) -> Result<bool> {
        self.progress.check()?;
        self.progress.advance(1);
        let blob = match &mut node.item {
            Item::Blob(blob) => blob,
            Item::Aside(file) => return self.keep(file, dir, path),
            _ => return Ok(false),
        };
        let most = if node.verdict == Some(Verdict::Rescued) { u64::MAX } else { self.max_file_bytes };
        match self.store_file(dir, path, blob.is_link, blob.stamp.size, most)? {
            Reading::Stored { oid, stamp, is_database } => {
                blob.oid = Some(oid);
                blob.settled &= stamp.is_none_or(|stamp| stamp == blob.stamp);
                return Ok(is_database);
            }
            Reading::Grown(Stat { stamp, .. }) => {
                let mark = mark::of_large(stamp.modified, stamp.size);
                node.item = Item::Uncovered { reason: Reason::TooLarge, mark, identity: 0 };
            }
            Reading::Failed(None) => node.item = Item::uncovered(Reason::Unreadable),
            Reading::Failed(Some(error)) => node.item = item_after(error, path)?,
        }
        Ok(false)
    }

    /// A file that cannot be had only goes without its scope.
    fn keep(&self, file: &mut Aside, dir: &Dir, path: &[u8]) -> Result<bool> {
        let name = path::split(path).1;
        if std::mem::replace(&mut file.keeping, Keeping::Unreadable) == Keeping::Blob(None) {
            let most = file.stamp.size.saturating_mul(2).max(STREAM_ABOVE).min(self.max_file_bytes);
            let reading = self.store_file(dir, path, file.is_link, file.stamp.size, most)?;
            let Reading::Stored { oid, stamp, is_database } = reading else { return Ok(false) };
            file.keeping = Keeping::Blob(Some(oid));
            file.settled &= stamp.is_none_or(|stamp| stamp == file.stamp);
            return Ok(is_database);
        }
        let Some(stat) = dir.stat(name).ok().filter(|stat| stat.kind == Kind::File) else { return Ok(false) };
        let (sighting, linked, is_new) = self.large.hold(dir, name, stat, file.sighting)?;
        self.has_held.fetch_or(is_new, Relaxed);
        let is_as_walked = (stat.stamp.size, stat.stamp.modified) == (file.stamp.size, file.stamp.modified);
        (file.sighting, file.keeping) = (Some(sighting), Keeping::Large { is_held: true });
        file.stamp = if is_as_walked { linked.stamp } else { file.stamp };
        Ok(true)
    }

    fn store_file(&self, dir: &Dir, path: &[u8], is_link: bool, size: u64, most: u64) -> Result<Reading> {
        /// A file that keeps shrinking under us is reported as unreadable.
        const ATTEMPTS: usize = 3;
        let name = path::split(path).1;
        if is_link {
            return Ok(match dir.read_link(name) {
                Ok(target) => Reading::Stored {
                    oid: self.pack.add(ObjectKind::Blob, &target)?,
                    stamp: None,
                    is_database: false,
                },
                // It is a link no more.
                Err(error) if error.kind() == io::ErrorKind::InvalidInput => Reading::Failed(None),
                Err(error) => Reading::Failed(Some(error)),
            });
        }
        for _ in 0..ATTEMPTS {
            let (mut file, stat) = match dir.read_file(name, size) {
                Ok((file, stat)) if stat.kind == Kind::File => (file, stat),
                other => return Ok(Reading::Failed(other.err())),
            };
            let (size, mut is_database) = (stat.stamp.size, false);
            if size > most {
                return Ok(Reading::Grown(stat));
            }
            if sqlite::may_have_size(size) {
                is_database = sqlite::has_header(&mut file);
                file.rewind().doing_to("read", path)?;
            }
            let oid = if size > STREAM_ABOVE {
                self.pack.add_stream(&mut file, size, path)?
            } else {
                let mut bytes = Vec::with_capacity(size as usize);
                match file.take(size).read_to_end(&mut bytes) {
                    // On Windows a file can open, and then have a locked range.
                    Err(error) if os::is_unreadable(&error) => break,
                    other => other.doing_to("read", path)?,
                };
                Some(self.pack.add(ObjectKind::Blob, &bytes)?)
            };
            if let Some(oid) = oid {
                return Ok(Reading::Stored { oid, stamp: Some(stat.stamp), is_database });
            }
        }
        Ok(Reading::Failed(None))
    }
}
