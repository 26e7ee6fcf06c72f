//! The store's links to git's objects and LFS files. Each is named for its contents, so all repositories share one
//! folder. A link is the user's own file: it is only ever read, linked to and unlinked.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;

use super::barred::{Barred, original_of};
use super::checksums;
use super::names::full_path;
use crate::error::{Doing, Result};
use crate::os::{self, disk, sharing};
use crate::path::{self, RelPath};

/// A link that alone holds its data stays this long, whatever the quota.
const GRACE_NS: i64 = 7 * 24 * 3600 * 1_000_000_000;

/// An object file that could not be linked: where it is, and its name in a git folder.
pub type Unlinked = (PathBuf, RelPath);

/// The inode, size and time with which each file has passed its check.
type Checked = HashMap<RelPath, (u64, u64, i64)>;

#[derive(Clone)]
pub struct Pool {
    pub dir: PathBuf,
    checked: Arc<Mutex<Checked>>,
    pub(super) barred: Arc<Barred>,
}

impl Pool {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, checked: Arc::default(), barred: Arc::default() }
    }

    pub fn path(&self, name: &[u8]) -> PathBuf {
        full_path(&self.dir, name)
    }

    pub fn has(&self, name: &[u8]) -> bool {
        self.path(name).is_file()
    }

    pub fn is_link_to(&self, git_dir: &Path, name: &[u8]) -> bool {
        let identity = |path: PathBuf| disk::stat(&path).ok()?.map(|stat| (stat.device, stat.stamp.inode));
        identity(self.path(name)).is_some_and(|ours| Some(ours) == identity(full_path(git_dir, name)))
    }

    /// Links these files of one folder, and returns those that it could not. Nothing is synced: the files themselves
    /// are still there, and a link that a power cut takes is made again.
    pub fn keep(&self, git_dir: &Path, folder: &[u8], names: &[&[u8]]) -> Vec<Unlinked> {
        let kept: HashSet<String> = disk::list(&self.path(folder)).unwrap_or_default().into_iter().collect();
        let mut new = names.iter().filter(|name| !kept.contains(&*String::from_utf8_lossy(name))).peekable();
        if kept.is_empty() && new.peek().is_some() {
            // If this fails, so do the links.
            let _ = sharing::create_folders(&self.path(folder));
        }
        let link = |name: RelPath| {
            let source = full_path(git_dir, &name);
            let is_done = match self.may_be_barred(&source, &name) {
                // A pack is copied without them.
                Ok(true) if !name.starts_with(b"objects/pack/") => true,
                Ok(false) => sharing::link(&source, &self.path(&name)).is_ok() || self.has(&name),
                _ => self.has_or_stands_in(&name),
            };
            (!is_done).then_some((source, name))
        };
        new.map(|name| path::join(folder, name)).filter_map(link).collect()
    }

    pub(super) fn room(&self) -> Result<i64> {
        let (free, total) = os::free_space(&self.dir).doing("measure the free space of", &self.dir)?;
        Ok(free as i64 - os::disk_reserve(total) as i64)
    }

    /// Copies what could not be linked, as far as `quota` and the disk allow. Needs no lock.
    pub fn copy_in(&self, mut files: Vec<Unlinked>, quota: u64, cancelled: &AtomicBool) -> Result<()> {
        let mut left = quota
            .saturating_sub(self.files().iter().filter(|file| file.is_sole).map(|file| file.bytes).sum());
        // A pack before its index.
        files.sort_by(|a, b| b.1.cmp(&a.1));
        for (source, name) in files.iter().filter(|(_, name)| !self.has_or_stands_in(name)) {
            let Some(size) = disk::stamp(source)?.map(|stamp| stamp.size) else { continue };
            if size > left || size as i64 > self.room()? {
                continue;
            }
            if self.may_be_barred(source, name)? {
                left -= if name.ends_with(b".pack") { self.sift(source, name).map(|()| size)? } else { 0 };
            } else {
                let (temporary, target) = (self.dir.join(format!("{:x}.tmp", os::random())), self.path(name));
                sharing::create_folders(&self.path(path::split(name).0)).doing("create", &target)?;
                let copied = sharing::copy(source, &temporary, cancelled)
                    .and_then(|()| disk::rename(&temporary, &target));
                left -= if copied.is_ok() { size } else { disk::remove(&temporary).map(|()| 0)? };
            }
        }
        Ok(())
    }

    /// Whether it is here, and holds what its name says.
    pub fn is_sound(&self, name: &[u8], id_bytes: usize) -> Result<bool> {
        let Some(stamp) = disk::stamp(&self.path(name))? else { return Ok(false) };
        let key = (stamp.inode, stamp.size, stamp.modified);
        if self.checked.lock().get(name) == Some(&key) {
            return Ok(true);
        }
        let Some(file) = disk::open(&self.path(name))? else { return Ok(false) };
        let is_sound = checksums::holds(name, file, stamp.size, id_bytes).doing("read", &self.path(name))?;
        let mut checked = self.checked.lock();
        // Small files are checked again sooner than remembered.
        checked.extend((is_sound && stamp.size > 1 << 20).then(|| (name.to_vec(), key)));
        Ok(is_sound)
    }

    /// Gives a git folder these files, durably. `temporary` is a free name on its volume.
    pub fn put_back(&self, git_dir: &Path, names: &[RelPath], mode: u16, temporary: &Path) -> Result<()> {
        let folders = path::all_ancestors(names.iter().map(Vec::as_slice));
        for folder in folders.iter().map(|folder| full_path(git_dir, folder)) {
            os::Dir::create(&folder, mode).doing("create", &folder)?;
        }
        // A pack before its index, by which git finds it.
        for name in names.iter().collect::<BTreeSet<_>>().into_iter().rev() {
            let target = full_path(git_dir, name);
            if sharing::link(&self.path(name), &target).is_err() && !target.is_file() {
                sharing::copy(&self.path(name), temporary, &AtomicBool::new(false))?;
                disk::rename(temporary, &target)?;
            }
        }
        folders.iter().try_for_each(|folder| disk::sync_folder(&full_path(git_dir, folder)))
    }

    /// Makes these links durable, before the files that they are links to go.
    pub fn sync(&self, names: &[RelPath]) -> Result<()> {
        let folders = path::all_ancestors(names.iter().map(Vec::as_slice));
        let above = self.dir.ancestors().take(if names.is_empty() { 0 } else { 2 }).map(Path::to_owned);
        folders
            .iter()
            .map(|folder| self.path(folder))
            .chain(above)
            .try_for_each(|folder| disk::sync_folder(&folder))
    }

    pub fn names(&self) -> Vec<RelPath> {
        self.files().into_iter().map(|file| file.name).collect()
    }

    pub fn files(&self) -> Vec<Kept> {
        let (mut found, mut pending) = (Vec::new(), vec![RelPath::new()]);
        while let Some(folder) = pending.pop() {
            let Ok(dir) = os::Dir::open(&self.path(&folder)) else { continue };
            for (name, kind) in dir.list().unwrap_or_default() {
                if kind == os::Kind::Folder {
                    pending.push(path::join(&folder, &name));
                } else if let Ok(stat) = dir.stat(&name) {
                    let (name, stamp) = (path::join(&folder, &name), stat.stamp);
                    found.push(Kept {
                        name,
                        bytes: stamp.size,
                        is_sole: !stat.hard_linked,
                        since: stamp.changed,
                    });
                }
            }
        }
        found
    }

    /// Unlinks what is not `listed`. Of the files that only the store has, the oldest go too, unless they are `needed`:
    /// after a week for what is over `quota`, and at once if the disk has not `wanted` bytes beside its reserve.
    pub fn release(
        &self,
        mut files: Vec<Kept>,
        listed: &HashSet<RelPath>,
        needed: &HashSet<RelPath>,
        [quota, wanted]: [u64; 2],
    ) -> Result<()> {
        let now = os::file_clock();
        let is_being_copied =
            |file: &Kept| !file.name.contains(&b'/') && now - file.since < GRACE_NS / 7 / 24;
        let is_in = |names: &HashSet<RelPath>, file: &Kept| {
            names.contains(&file.name) || names.contains(&original_of(&file.name))
        };
        for file in files.extract_if(.., |file| !is_in(listed, file)).filter(|file| !is_being_copied(file)) {
            // On Windows it cannot go while git has it open under its other name. Then it goes next time.
            disk::remove(&self.path(&file.name))
                .or_else(|error| if cfg!(windows) { Ok(()) } else { Err(error) })?;
        }
        files.retain(|file| file.is_sole);
        files.sort_by_key(|file| file.since);
        let (mut held, mut room) =
            (files.iter().map(|file| file.bytes).sum::<u64>(), self.room()? - wanted as i64);
        for file in files.iter().filter(|file| !is_in(needed, file)) {
            if room < 0 || (held > quota && now - file.since > GRACE_NS) {
                disk::remove(&self.path(&file.name))?;
                (held, room) = (held - file.bytes, room + file.bytes as i64);
            }
        }
        Ok(())
    }
}

pub struct Kept {
    pub(super) name: RelPath,
    pub(super) bytes: u64,
    pub(super) is_sole: bool,
    /// When it was copied, or lost its other name.
    since: i64,
}
