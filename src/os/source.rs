//! A workspace file that is open for reading.
//!
//! Closing any descriptor of a file drops all of this process's POSIX locks on it, and SQLite relies on those. So a
//! possible database that the host has open is read through the host's own descriptor, which is never closed here.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::mem::ManuallyDrop;

use super::{Stat, platform};

pub enum Source {
    Own(File),
    #[cfg_attr(windows, expect(dead_code))]
    Lent {
        file: ManuallyDrop<File>,
        stat: Stat,
        position: u64,
    },
}

fn is_same_file(file: &File, known: &Stat) -> bool {
    platform::stat_of(file)
        .is_ok_and(|now| (now.device, now.stamp.inode) == (known.device, known.stamp.inode))
}

impl Source {
    /// The file with this `stat`, if the host has it open for reading.
    #[cfg(unix)]
    pub(super) fn lent(stat: Stat) -> Option<Self> {
        use std::os::fd::FromRawFd;

        use rustix::fs::{OFlags, fcntl_getfl};
        let numbers = std::fs::read_dir("/dev/fd").ok()?.flatten();
        let numbers: Vec<_> = numbers.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        // SAFETY: it is never closed, and only asked for its identity and read at an offset. If its owner closes it
        // meanwhile, those fail or concern another file, which `read` finds out.
        let mut files =
            numbers.into_iter().map(|number| ManuallyDrop::new(unsafe { File::from_raw_fd(number) }));
        // The engine's own descriptors, which close at any moment, are non-blocking or only name a file.
        #[cfg(target_os = "linux")]
        const OURS: OFlags = OFlags::NONBLOCK.union(OFlags::PATH);
        #[cfg(not(target_os = "linux"))]
        const OURS: OFlags = OFlags::NONBLOCK;
        let may_borrow =
            |file: &File| fcntl_getfl(file).is_ok_and(|flags| !flags.intersects(OURS | OFlags::WRONLY));
        // Twice, since the number may have passed to another file in between.
        let file =
            files.find(|file| is_same_file(file, &stat) && may_borrow(file) && is_same_file(file, &stat))?;
        Some(Self::Lent { file, stat, position: 0 })
    }

    /// There a lock belongs to its handle.
    #[cfg(windows)]
    pub(super) fn lent(_stat: Stat) -> Option<Self> {
        None
    }

    pub(super) fn file(&self) -> &File {
        match self {
            Self::Own(file) => file,
            Self::Lent { file, .. } => file,
        }
    }

    pub fn stat(&self) -> io::Result<Stat> {
        platform::stat_of(self.file())
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Own(file) => file.read(buffer),
            Self::Lent { file, stat, position } => {
                #[cfg(unix)]
                let count = std::os::unix::fs::FileExt::read_at(&**file, buffer, *position);
                #[cfg(windows)]
                let count = std::os::windows::fs::FileExt::seek_read(&**file, buffer, *position);
                if !is_same_file(file, stat) {
                    return Err(io::Error::new(
                        io::ErrorKind::PermissionDenied,
                        "it was closed while being read",
                    ));
                }
                count.inspect(|count| *position += *count as u64)
            }
        }
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match (self, to) {
            (Self::Own(file), _) => file.seek(to),
            (Self::Lent { position, .. }, SeekFrom::Start(offset)) => {
                *position = offset;
                Ok(offset)
            }
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}
