//! Whether a file's bytes must have shown in its writer's counters.

use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use crate::os::counters::{Inode, Paging};
use crate::os::{Dir, Source};

pub fn paging(root: &Path) -> Paging {
    // ext2 to ext4, XFS, Btrfs and F2FS.
    const COUNTED: [u32; 4] = [0xEF53, 0x5846_5342, 0x9123_683E, 0xF2F5_2010];
    const OVERLAY: u32 = 0x794C_7630;
    let bypasses_pages = || {
        let device = std::fs::metadata(root).ok()?.dev();
        let number = format!(" {}:{} ", rustix::fs::major(device), rustix::fs::minor(device));
        let table = std::fs::read("/proc/self/mountinfo").ok()?;
        let is_bypass = |word: &str| matches!(word, "data=journal" | "dax" | "dax=always");
        let table = String::from_utf8_lossy(&table);
        Some(
            table
                .lines()
                .filter(|line| line.contains(&number))
                .flat_map(|line| line.split(','))
                .any(is_bypass),
        )
    };
    match rustix::fs::statfs(root).map(|volume| volume.f_type as u32) {
        Ok(OVERLAY) => Paging::Likely,
        Ok(kind) if COUNTED.contains(&kind) && bypasses_pages() == Some(false) => Paging::Counted,
        _ => Paging::Uncounted,
    }
}

pub fn inode_of(path: &Path) -> Option<Inode> {
    let metadata = std::fs::symlink_metadata(path).ok()?;
    let birth = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Some(Inode {
        device: metadata.dev(),
        number: metadata.ino(),
        birth: birth.map(|since| since.as_nanos() as i64),
        // That is how ext4 reports data that it keeps in the inode.
        has_pages: metadata.blocks() != 1,
    })
}

fn has_shared_extent(source: &Source) -> bool {
    const EXTENTS: usize = 16;
    /// `struct fiemap`, with room for its extents. The flags of each are its eleventh word.
    #[repr(C)]
    struct Map {
        range: [u64; 2],
        flags: u32,
        filled: u32,
        room: [u32; 2],
        extents: [[u32; 14]; EXTENTS],
    }
    const FS_IOC_FIEMAP: u32 = 0xC020_660B;
    // Btrfs clones a small file by copying it inline.
    const SHARED_OR_INLINE: u32 = 0x2000 | 0x200;
    let mut map = Map {
        range: [0, u64::MAX],
        flags: 0,
        filled: 0,
        room: [EXTENTS as u32, 0],
        extents: [[0; 14]; EXTENTS],
    };
    // SAFETY: `map` has the layout that the call expects, and the room that it states.
    let result = unsafe { libc::ioctl(source.file().as_raw_fd(), FS_IOC_FIEMAP as _, &raw mut map) };
    result == 0 && map.extents.iter().take(map.filled as usize).any(|own| own[10] & SHARED_OR_INLINE != 0)
}

/// Whether the file may be a reflink, which is made without writing a byte.
pub fn shares_blocks(folder: &Dir, name: &[u8], size: u64) -> bool {
    folder.read_file(name, size).is_ok_and(|(source, _)| has_shared_extent(&source))
}

/// Whether none of the file's pages is dirty, by cachestat(2) of Linux 6.5. So it is just after a file was emptied,
/// written and closed, since the filesystems that count pages then write it out, and after any save that syncs.
pub fn is_flushed(source: &Source) -> bool {
    const SYS_CACHESTAT: libc::c_long = 451;
    let (whole, mut counts) = ([0u64; 2], [0u64; 5]);
    // SAFETY: both arrays have the layouts that the call expects. A seccomp filter may kill for a call that is new to it.
    let is_read = unsafe {
        libc::prctl(libc::PR_GET_SECCOMP) == 0
            && libc::syscall(SYS_CACHESTAT, source.file().as_raw_fd(), &raw const whole, &raw mut counts, 0)
                == 0
    };
    is_read && counts[1] == 0
}
