//! Everything that touches a disk or differs between platforms.
//!
//! Each I/O step first calls `step`, where tests inject faults and check the order of syncs.

pub mod counters;
mod departed;
mod dir;
pub mod disk;
#[cfg(test)]
pub mod faults;
mod helper;
mod identity;
pub mod memory;
#[cfg(unix)]
#[path = "unix.rs"]
mod platform;
#[cfg(windows)]
#[path = "windows/mod.rs"]
mod platform;
#[cfg(target_os = "linux")]
pub mod processes;
#[cfg(not(target_os = "linux"))]
#[path = "no_processes.rs"]
pub mod processes;
pub mod sharing;
mod source;
mod sources;
mod users;
mod volume_sync;
#[cfg(target_os = "linux")]
#[path = "inotify.rs"]
mod watcher;
#[cfg(not(any(target_os = "linux", windows)))]
#[path = "no_watcher.rs"]
mod watcher;

use std::collections::{HashMap, HashSet};
use std::time::{SystemTime, UNIX_EPOCH};

pub use departed::Departed;
pub use dir::Dir;
#[cfg(test)]
use faults::step;
pub use helper::Helper;
pub use identity::Identity;
#[cfg(windows)]
use platform::watcher;
pub use platform::{
    FOLDER_STAMPS_ARE_PROMPT, canonical, file_clock, free_space, from_bytes, is_git_name, is_gone,
    is_unreadable, to_bytes, volume,
};
#[cfg(not(target_os = "linux"))]
pub use processes::Listener;
use serde::{Deserialize, Serialize};
pub use source::Source;
pub use sources::Sources;
pub use users::{Holder, holder_of, mount_points};
#[cfg(target_os = "linux")]
pub use watcher::Listener;
pub use watcher::Watcher;

/// Stack size of our threads. Trees are walked recursively, and only touched pages cost memory.
pub const STACK_BYTES: usize = 128 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Link,
    Folder,
    /// A FIFO, socket, device or junction: never opened or followed.
    Special,
    /// A cloud file whose bytes are not on this disk. Reading it would download it.
    Placeholder,
}

/// Why a folder that is a `Placeholder` is not opened: listing it would download it.
#[derive(Debug, thiserror::Error)]
#[error("it is a cloud folder that has not been downloaded")]
pub struct NotDownloaded;

/// What must be equal for a file to count as unchanged. Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub modified: i64,
    /// Unlike `modified`, programs cannot set this back.
    pub changed: i64,
    /// Permission bits.
    pub mode: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: Kind,
    pub stamp: Stamp,
    pub device: u64,
    /// The file has other names, through which it can change unseen by the watcher.
    pub hard_linked: bool,
    pub links: u64,
    /// User and group.
    pub owner: (u32, u32),
}

/// What the filesystem under a workspace can be trusted for.
#[derive(Clone, Copy, Debug)]
pub struct Volume {
    /// A known local filesystem: its times come from our clock, and a folder's stamp follows its listing.
    pub local: bool,
    pub folds_case: bool,
}

impl Volume {
    pub const UNKNOWN: Self = Self { local: false, folds_case: false };

    /// Whether any write after `clock` is sure to change this stamp. One in the same tick might not.
    pub fn has_settled(self, stamp: &Stamp, clock: i64) -> bool {
        const SECOND: i64 = 1_000_000_000;
        let fine_grained = self.local && stamp.changed % SECOND != 0;
        stamp.changed < if fine_grained { clock } else { clock - 3 * SECOND }
    }
}

pub type WatchId = i32;

/// What the watcher saw since it was last asked.
#[derive(Default)]
pub struct Events {
    /// For each watched folder with activity, the `Watcher::key` of each name concerned.
    pub touched: HashMap<WatchId, HashSet<Vec<u8>>>,
    /// Watches that the system has ended.
    pub ended: HashSet<WatchId>,
    /// Some events were dropped.
    pub incomplete: bool,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(test), expect(dead_code))]
pub enum Step<'a> {
    Read,
    Create,
    Write,
    Sync,
    SyncVolume,
    Rename { from: &'a std::path::Path },
    Remove,
    SetMode,
}

#[cfg(not(test))]
#[inline(always)]
fn step(_: Step, _: impl FnOnce() -> std::path::PathBuf) -> std::io::Result<()> {
    Ok(())
}

/// How much of a disk of this size stays free.
pub fn disk_reserve(total: u64) -> u64 {
    (256 << 20).min(total / 20)
}

/// Milliseconds since 1970.
pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

/// Nanoseconds since 1970. No file has a later time from our clock.
pub fn now_ns() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

/// Lowers the calling thread's priority, where threads have their own.
pub fn give_way() {
    // SAFETY: neither takes a pointer.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::nice(10);
        // Or it would finish the turn that it got at its old priority.
        libc::sched_yield();
    }
}

pub fn random() -> u64 {
    getrandom::u64().expect("every supported system has a random source")
}
