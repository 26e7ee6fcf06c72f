//! Syncing a whole filesystem in one call. It writes many small files several times faster than a sync of each,
//! but also waits for whatever other programs have written.

use std::io;

use super::Helper;
use super::platform::Handle;

/// At each wake-up, has the disk write what is there while more is being made, so that the sync which counts has less
/// to wait for. That one still hears of every failure, since it has another descriptor.
pub fn start_flusher(folder: Handle) -> Option<Helper> {
    Helper::start("turnback-flush", move |woken| {
        for () in &woken {
            let _ = sync(&folder);
            // One that came meanwhile may be the last, and the sync which counts would wait for it.
            let _ = woken.try_recv();
        }
    })
}

#[cfg(target_os = "linux")]
pub fn pays_off(folder: &Handle, files: usize) -> bool {
    const FEWEST_FILES: usize = 32;
    /// Writing this much of other programs' data takes about as long as one sync of a file.
    const KIB_PER_FILE: usize = 256;
    /// ext4, XFS and Btrfs. Some others return before the data is on the disk.
    const TRUSTED: [u32; 3] = [0xEF53, 0x5846_5342, 0x9123_683E];
    let judge = || {
        let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").ok()?;
        let version: Vec<u32> = release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
        let memory = std::fs::read_to_string("/proc/meminfo").ok()?;
        let dirty = memory.lines().find_map(|line| line.strip_prefix("Dirty:")?.strip_suffix("kB"))?;
        let trusted = TRUSTED.contains(&(rustix::fs::fstatfs(&folder.0).ok()?.f_type as u32));
        // Before Linux 5.17, `syncfs` can fail without saying so.
        Some(trusted && version >= vec![5, 17] && dirty.trim().parse::<usize>().ok()? <= files * KIB_PER_FILE)
    };
    files >= FEWEST_FILES && judge() == Some(true)
}

#[cfg(target_os = "linux")]
pub fn sync(folder: &Handle) -> io::Result<()> {
    rustix::fs::syncfs(&folder.0)?;
    // Without a journal, ext4 writes the last inodes after it has flushed the drive's cache.
    folder.sync()
}

#[cfg(not(target_os = "linux"))]
pub fn pays_off(_folder: &Handle, _files: usize) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
pub fn sync(_folder: &Handle) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
