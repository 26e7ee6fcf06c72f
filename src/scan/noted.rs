//! The marks of what is not stored, by which a change to it can at least be told.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::model::Item;
use crate::os::{Dir, Kind, Stat, disk};
use crate::store::{ObjectKind, Oid, Reason, mark};

/// How many names are noted in one ignored folder, with all below it, and in all of them together.
const MOST_IN_FOLDER: u64 = 10_000;
const MOST_IN_ALL: u64 = 50_000;
/// A folder with no more than this has as much room again, so that large ones do not crowd it out.
const FEW: u64 = 100;

/// Counts the names in one ignored folder, and in all, while they are walked.
#[derive(Clone, Default)]
pub struct Allowance {
    folder: Arc<AtomicU64>,
    all: Arc<AtomicU64>,
}

impl Allowance {
    pub fn for_another_folder(&self) -> Self {
        Self { folder: Arc::default(), all: self.all.clone() }
    }

    /// Returns whether they fit.
    pub fn take(&self, names: usize) -> bool {
        self.folder.fetch_add(names as u64, Relaxed);
        !self.is_spent()
    }

    fn is_spent(&self) -> bool {
        let names = self.folder.load(Relaxed);
        let most = if names <= FEW { 2 * MOST_IN_ALL } else { MOST_IN_ALL };
        names > MOST_IN_FOLDER || names + self.all.load(Relaxed) > most
    }

    /// Ends the folder's walk. Returns whether all of it fitted.
    pub fn close(&self) -> bool {
        let fitted = !self.is_spent();
        self.all.fetch_add(if fitted { self.folder.load(Relaxed) } else { 0 }, Relaxed);
        fitted
    }
}

pub fn mark_of(dir: &Dir, name: &[u8], stat: &Stat) -> u64 {
    let contents = || {
        if stat.kind == Kind::Link {
            return dir.read_link(name).ok();
        }
        let mut bytes = Vec::new();
        let (file, _) =
            dir.read_file(name, stat.stamp.size).ok().filter(|(_, opened)| opened.kind == Kind::File)?;
        file.take(mark::LARGEST_READ).read_to_end(&mut bytes).ok().map(|_| bytes)
    };
    let is_small = matches!(stat.kind, Kind::File | Kind::Link) && stat.stamp.size <= mark::LARGEST_READ;
    match is_small.then(contents).flatten() {
        Some(bytes) => mark::of_blob(Oid::of(ObjectKind::Blob, &bytes), bytes.len() as u64),
        None => mark::of_time(stat.stamp.modified, stat.stamp.size),
    }
}

pub fn crowded(stat: &Stat) -> Item {
    Item::Crowded {
        reason: Reason::Ignored,
        inode: stat.stamp.inode,
        mark: mark::of_time(stat.stamp.modified, 0),
    }
}

/// The mark of another system's repository, from the files in it that a commit changes.
pub fn mark_of_telltales(folder: &std::path::Path, files: &[&str]) -> u64 {
    let stamps = files.iter().filter_map(|file| disk::stamp(&folder.join(file)).ok()?);
    let marks = stamps.flat_map(|stamp| mark::of_time(stamp.modified, stamp.size).to_be_bytes());
    mark::digest(&marks.collect::<Vec<u8>>())
}
