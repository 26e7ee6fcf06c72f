//! A temporary folder that only its owner can enter. It goes with this value or, after a kill, when the next is made.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Target, remove};
use crate::error::{Doing, Result};
use crate::os::disk::{self, Lock};
use crate::os::{self, Dir, Kind, Stamp};

const PREFIX: &str = "turnback-bisect-";
const LOCK: &str = ".turnback-lock";

/// Dropped after all that is open inside it.
struct Holder(PathBuf);

pub struct Scratch {
    pub target: Target,
    pub path: PathBuf,
    _lock: Lock,
    _holder: Holder,
}

impl Drop for Holder {
    fn drop(&mut self) {
        if let Some((parent, name)) = self.0.parent().zip(self.0.file_name()) {
            // What cannot be removed now is tried again by the next.
            let _ = Dir::open(parent).and_then(|parent| remove(&parent, &os::to_bytes(name), Kind::Folder));
        }
    }
}

fn is_abandoned(holder: &Path) -> bool {
    let has_lock =
        Dir::open(holder).and_then(|dir| dir.stat(LOCK.as_bytes())).is_ok_and(|stat| stat.kind == Kind::File);
    has_lock && Lock::attempt(&holder.join(LOCK)).is_ok_and(|lock| lock.is_some())
}

impl Scratch {
    pub fn create(parent: &Path, name: &OsStr) -> Result<Self> {
        let others = disk::list(parent)?.into_iter().filter(|name| name.starts_with(PREFIX));
        others.map(|name| parent.join(name)).filter(|path| is_abandoned(path)).map(Holder).for_each(drop);
        let holder = Holder(parent.join(format!("{PREFIX}{:016x}", os::random())));
        let path = holder.0.join(name);
        disk::create_folders(&path)?;
        let lock = Lock::wait(&holder.0.join(LOCK))?;
        let target = Target::new(Dir::open(&path).doing("open", &path)?);
        Ok(Self { target, path, _lock: lock, _holder: holder })
    }

    /// Waits until any write to one of its files is sure to show in that file's stamp.
    pub fn settle(&self) -> Result<()> {
        let volume = os::volume(&self.path).doing("read", &self.path)?;
        let newest = self.target.written.values().map(|(_, stamp)| stamp.changed).max().unwrap_or(0);
        // A file server's clock may be far ahead of ours.
        let stamp =
            Stamp { changed: newest.min(os::now_ms() as i64 * 1_000_000 + 999_999), ..Stamp::default() };
        while !volume.has_settled(&stamp, os::file_clock()) {
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }
}
