//! The second half of a snapshot: reads the files that the walk found changed, and stores their folders.

use std::io::{self, Read, Seek};
use std::sync::Arc;

use rayon::prelude::*;

use super::model::{Blob, Folder, Item, LeftOut, Node};
use super::rules::Verdict;
use super::walk::item_after;
use crate::error::{Doing, Result};
use crate::os::{Dir, Kind};
use crate::progress::Progress;
use crate::store::{FolderId, ObjectKind, PackWriter, Reason, STREAM_ABOVE, folder, mark};
use crate::{path, sqlite};

pub struct Capture<'a> {
    pub pack: &'a PackWriter<'a>,
    pub progress: &'a Progress,
    pub max_file_bytes: u64,
}

impl Capture<'_> {
    /// Needs fresh `totals`. `dir` may be left out if there is no file to read.
    pub fn store(&self, folder: &mut Folder, dir: Option<Arc<Dir>>, at: &[u8]) -> Result<FolderId> {
        if let Some(id) = folder.id {
            return Ok(id);
        }
        if let Some(dir) = &dir {
            let unread = |node: &&mut Node| matches!(&node.item, Item::Blob(blob) if blob.oid.is_none());
            let files: Vec<_> = folder.nodes.iter_mut().filter(unread).collect();
            let read = |node: &mut Node| {
                let is_database = self.read(node, dir, &path::join(at, &node.name))?;
                Ok(sqlite::owner_of(&node.name).or(is_database.then_some(&node.name)).map(<[u8]>::to_vec))
            };
            let databases: Vec<_> =
                files.into_par_iter().map(read).filter_map(Result::transpose).collect::<Result<_>>()?;
            databases.iter().for_each(|name| drop_if_torn(folder, dir, name));
        }
        let changed =
            folder.nodes.iter_mut().filter(|node| node.folder().is_some_and(|child| child.id.is_none()));
        let children: Vec<_> = changed.map(|node| (node, dir.clone())).collect();
        drop(dir);
        children.into_par_iter().try_for_each(|(node, dir)| self.store_child(node, dir, at))?;

        let listed = folder.nodes.len();
        folder.nodes.retain(|node| !matches!(node.item, Item::Gone));
        folder.settled &= folder.nodes.len() == listed;
        folder.tally();
        let entries =
            folder.nodes.iter().map(|node| (&*node.name, node.entry().expect("all in it has been stored")));
        let id = match folder.left_out {
            Some(LeftOut::Whole { .. }) => FolderId::EMPTY,
            _ => folder::write(self.pack, entries)?,
        };
        Ok(*folder.id.insert(id))
    }

    fn store_child(&self, node: &mut Node, parent: Option<Arc<Dir>>, at: &[u8]) -> Result<()> {
        let path = path::join(at, &node.name);
        let Item::Folder(folder) = &mut node.item else { return Ok(()) };
        let opened = parent.filter(|_| folder.totals.unread_files > 0).map(|parent| parent.child(&node.name));
        match opened.transpose() {
            Ok(dir) => _ = self.store(folder, dir.map(Arc::new), &path)?,
            Err(error) => node.item = item_after(error, &path)?,
        }
        Ok(())
    }

    /// Returns whether it is an SQLite database.
    fn read(&self, node: &mut Node, dir: &Dir, path: &[u8]) -> Result<bool> {
        /// A file that keeps shrinking under us is reported as unreadable.
        const ATTEMPTS: usize = 3;
        self.progress.check()?;
        self.progress.advance(1);
        let Item::Blob(blob) = &mut node.item else { return Ok(false) };
        let (mut failure, mut is_database) = (None, false);
        for _ in 0..ATTEMPTS {
            if blob.is_link {
                match dir.read_link(&node.name) {
                    Ok(target) => blob.oid = Some(self.pack.add(ObjectKind::Blob, &target)?),
                    // It is a link no more.
                    Err(error) if error.kind() == io::ErrorKind::InvalidInput => {}
                    Err(error) => failure = Some(error),
                }
                break;
            }
            let (mut file, stat) = match dir.open_file(&node.name) {
                Ok((file, stat)) if stat.kind == Kind::File => (file, stat),
                other => {
                    failure = other.err();
                    break;
                }
            };
            blob.settled &= stat.stamp == blob.stamp;
            let size = stat.stamp.size;
            // It may have grown since the walk, past all that the limits were checked against.
            if size > self.max_file_bytes && node.verdict != Some(Verdict::Rescued) {
                let mark = mark::of_large(stat.stamp.modified, size);
                node.item = Item::Uncovered { reason: Reason::TooLarge, mark, identity: 0 };
                return Ok(false);
            }
            if sqlite::may_have_size(size) {
                let mut start = [0; sqlite::HEADER.len()];
                is_database = file.read_exact(&mut start).is_ok() && start == sqlite::HEADER;
                file.rewind().doing_to("read", path)?;
            }
            blob.oid = if size > STREAM_ABOVE {
                self.pack.add_stream(&mut file, size, path)?
            } else {
                let mut bytes = Vec::with_capacity(size as usize);
                match file.take(size).read_to_end(&mut bytes) {
                    // On Windows a file can open, and then have a locked range.
                    Err(error) if crate::os::is_unreadable(&error) => break,
                    other => other.doing_to("read", path)?,
                };
                Some(self.pack.add(ObjectKind::Blob, &bytes)?)
            };
            if blob.oid.is_some() {
                break;
            }
        }
        if blob.oid.is_none() {
            node.item =
                failure.map_or(Ok(Item::uncovered(Reason::Unreadable)), |error| item_after(error, path))?;
        }
        Ok(is_database)
    }
}

/// A database and its logs are only good as of one moment. If any of them has been written since the walk saw
/// them, what was read may never have been on the disk together, and the database goes uncovered this time.
fn drop_if_torn(folder: &mut Folder, dir: &Dir, database: &[u8]) {
    let has_moved_on = |name: Vec<u8>| {
        let then = folder.position(&name).map(|position| &folder.nodes[position].item);
        match (then, dir.stat(&name).ok()) {
            (Some(Item::Blob(Blob { stamp, .. }) | Item::Noted { stamp, .. }), now) => {
                now.is_none_or(|now| now.stamp != *stamp)
            }
            (None | Some(Item::Gone), now) => then.is_some() || now.is_some(),
            _ => false,
        }
    };
    let is_torn =
        [""].iter().chain(&sqlite::LOGS).map(|ending| sqlite::beside(database, ending)).any(has_moved_on);
    let node = folder.position(database).map(|position| &mut folder.nodes[position]);
    if let Some(node) = node.filter(|_| is_torn)
        && matches!(&node.item, Item::Blob(blob) if sqlite::may_have_size(blob.stamp.size))
    {
        node.item = Item::uncovered(Reason::Database);
    }
}
