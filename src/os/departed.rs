//! Files that have lost their names, and are kept open so that the system frees their blocks later. Where it also
//! tells the drive of each, that takes several times as long as the rename.

use parking_lot::Mutex;

use super::platform::Handle;
use super::{Dir, Kind, Stat};

const MOST_FILES: usize = 2048;
/// With the above, this bounds the space that stays taken for a moment.
const LARGEST_FILE: u64 = 256 << 10;

/// Dropping it frees them.
#[derive(Default)]
pub struct Departed {
    files: Mutex<Vec<Handle>>,
    room: usize,
}

impl Departed {
    /// For up to so many files on a local disk. It keeps none unless there are descriptors and space to spare.
    pub fn expecting(root: &Dir, files: usize) -> Self {
        let room = files.min(MOST_FILES);
        let has_space = || {
            super::free_space(root.path()).is_ok_and(|(free, _)| free > 2 * MOST_FILES as u64 * LARGEST_FILE)
        };
        let may_keep = room > 0 && has_space() && has_descriptors(root.handle(), 4 * room);
        Self { files: Mutex::default(), room: if may_keep { room } else { 0 } }
    }

    pub fn has_room_for(&self, files: usize) -> bool {
        files <= self.room
    }

    pub fn is_empty(&self) -> bool {
        self.files.lock().is_empty()
    }

    /// For a file that is about to be replaced or removed.
    pub fn keep(&self, dir: &Dir, name: &[u8], stat: &Stat) {
        if stat.kind == Kind::File && stat.stamp.size <= LARGEST_FILE && self.files.lock().len() < self.room {
            let file = pin(dir.handle(), name);
            self.files.lock().extend(file);
        }
    }
}

/// Also grows the table of descriptors in one step, since each step waits for all of the process's threads.
#[cfg(target_os = "linux")]
fn has_descriptors(any: &Handle, count: usize) -> bool {
    rustix::io::fcntl_dupfd_cloexec(&any.0, count as i32).is_ok()
}

/// Unlike a descriptor that can read, closing this one leaves the process's locks on the file alone.
#[cfg(target_os = "linux")]
fn pin(folder: &Handle, name: &[u8]) -> Option<Handle> {
    use rustix::fs::{Mode, OFlags, openat};
    openat(&folder.0, name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()).ok().map(Handle)
}

#[cfg(not(target_os = "linux"))]
fn has_descriptors(_any: &Handle, _count: usize) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
fn pin(_folder: &Handle, _name: &[u8]) -> Option<Handle> {
    None
}
