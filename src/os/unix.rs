//! Linux and macOS.

use std::ffi::{OsStr, OsString};
use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::{Kind, NotDownloaded, Stamp, Stat, Volume};

/// A folder's stamp changes as soon as its names do.
pub const FOLDER_STAMPS_ARE_PROMPT: bool = true;

pub struct Handle(pub(super) OwnedFd);

const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);
const BY_NAME: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);

fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        FileType::RegularFile => Kind::File,
        FileType::Symlink => Kind::Link,
        FileType::Directory => Kind::Folder,
        _ => Kind::Special,
    }
}

fn nanoseconds(seconds: i64, fraction: i64) -> i64 {
    seconds.saturating_mul(1_000_000_000).saturating_add(fraction)
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
fn convert(stat: fs::Stat) -> Stat {
    let kind = kind_of(FileType::from_raw_mode(stat.st_mode));
    #[cfg(target_os = "macos")]
    let kind = {
        const SF_DATALESS: u32 = 0x4000_0000;
        if stat.st_flags & SF_DATALESS == 0 { kind } else { Kind::Placeholder }
    };
    Stat {
        kind,
        stamp: Stamp {
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            modified: nanoseconds(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: nanoseconds(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            mode: (stat.st_mode & 0o7777) as u16,
        },
        device: stat.st_dev as u64,
        hard_linked: kind != Kind::Folder && stat.st_nlink > 1,
        links: stat.st_nlink as u64,
        owner: (stat.st_uid, stat.st_gid),
    }
}

impl Handle {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(fs::open(path, FOLDER, Mode::empty())?))
    }

    pub fn reopen(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    pub fn child(&self, name: &[u8]) -> io::Result<Self> {
        if cfg!(target_os = "macos") && self.stat(name)?.kind == Kind::Placeholder {
            return Err(io::Error::other(NotDownloaded));
        }
        Ok(Self(fs::openat(&self.0, name, FOLDER | BY_NAME, Mode::empty())?))
    }

    /// A subfolder that will not be changed or synced. Linux opens it more quickly for that.
    pub fn passage(&self, name: &[u8]) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        return Ok(Self(fs::openat(&self.0, name, FOLDER | BY_NAME | OFlags::PATH, Mode::empty())?));
        #[cfg(not(target_os = "linux"))]
        self.child(name)
    }

    pub fn own_stat(&self) -> io::Result<Stat> {
        Ok(convert(fs::fstat(&self.0)?))
    }

    pub fn list(&self) -> io::Result<Vec<(Vec<u8>, Kind)>> {
        let mut entries = Vec::new();
        for entry in fs::Dir::new(fs::openat(&self.0, c".", FOLDER, Mode::empty())?)? {
            let entry = entry?;
            let name = entry.file_name().to_bytes();
            let kind = match entry.file_type() {
                _ if matches!(name, b"." | b"..") => continue,
                FileType::Unknown => match self.stat(name) {
                    Err(error) if is_gone(&error) => continue,
                    stat => stat?.kind,
                },
                known => kind_of(known),
            };
            entries.push((name.to_vec(), kind));
        }
        Ok(entries)
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        Ok(convert(fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    #[cfg(target_os = "linux")]
    pub fn birth(&self, name: &[u8]) -> Option<i64> {
        let stat = fs::statx(&self.0, name, AtFlags::SYMLINK_NOFOLLOW, fs::StatxFlags::BTIME).ok()?;
        let known = stat.stx_mask & fs::StatxFlags::BTIME.bits() != 0;
        known.then(|| nanoseconds(stat.stx_btime.tv_sec, stat.stx_btime.tv_nsec.into()))
    }

    #[cfg(target_os = "macos")]
    pub fn birth(&self, name: &[u8]) -> Option<i64> {
        // A copy that keeps its times looks as old as its source here, which errs towards asking.
        let stat = fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        Some(nanoseconds(stat.st_birthtime, stat.st_birthtime_nsec))
    }

    pub fn open_file(&self, name: &[u8]) -> io::Result<(File, Stat)> {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | BY_NAME;
        let file = fs::openat(&self.0, name, flags, Mode::empty())?;
        let stat = convert(fs::fstat(&file)?);
        Ok((file.into(), stat))
    }

    pub fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        Ok(fs::readlinkat(&self.0, name, Vec::new())?.into_bytes())
    }

    pub fn create_file(&self, name: &[u8]) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | BY_NAME;
        Ok(fs::openat(&self.0, name, flags, Mode::RUSR | Mode::WUSR)?.into())
    }

    pub fn create_link(&self, name: &[u8], target: &[u8]) -> io::Result<()> {
        Ok(fs::symlinkat(target, &self.0, name)?)
    }

    pub fn link_out(&self, name: &[u8], to: &Path) -> io::Result<()> {
        Ok(fs::linkat(&self.0, name, fs::CWD, to, AtFlags::empty())?)
    }

    pub fn link_in(&self, from: &Path, name: &[u8]) -> io::Result<()> {
        Ok(fs::linkat(fs::CWD, from, &self.0, name, AtFlags::empty())?)
    }

    pub fn set_file_mode(&self, name: &[u8], mode: u16) -> io::Result<()> {
        let (file, _) = self.open_file(name)?;
        set_access(&file, mode, None).and_then(|()| sync_file(&file))
    }

    /// Makes a file that shares its blocks with `source` until either is written.
    #[cfg(target_os = "linux")]
    pub fn reflink(&self, source: &File, name: &[u8]) -> io::Result<File> {
        let file = self.create_file(name)?;
        fs::ioctl_ficlone(&file, source).inspect_err(|_| drop(self.remove_file(name)))?;
        Ok(file)
    }

    #[cfg(target_os = "macos")]
    pub fn reflink(&self, source: &File, name: &[u8]) -> io::Result<File> {
        fs::fclonefileat(source, &self.0, name, fs::CloneFlags::empty())?;
        Ok(self.open_file(name)?.0)
    }

    pub fn create_folder(&self, name: &[u8]) -> io::Result<()> {
        Ok(fs::mkdirat(&self.0, name, Mode::RWXU)?)
    }

    pub fn rename(&self, name: &[u8], into: &Self, new_name: &[u8]) -> io::Result<()> {
        Ok(fs::renameat(&self.0, name, &into.0, new_name)?)
    }

    pub fn remove_file(&self, name: &[u8]) -> io::Result<()> {
        Ok(fs::unlinkat(&self.0, name, AtFlags::empty())?)
    }

    pub fn remove_folder(&self, name: &[u8]) -> io::Result<()> {
        Ok(fs::unlinkat(&self.0, name, AtFlags::REMOVEDIR)?)
    }

    pub fn set_mode(&self, mode: u16) -> io::Result<()> {
        Ok(fs::fchmod(&self.0, Mode::from_raw_mode(mode as _))?)
    }

    pub fn sync(&self) -> io::Result<()> {
        match fs::fsync(&self.0) {
            // Some network and FUSE filesystems cannot sync a folder.
            Err(Errno::INVAL | Errno::NOTSUP) => Ok(()),
            #[cfg(target_os = "macos")]
            Ok(()) => fs::fcntl_fullfsync(&self.0).or(Ok(())),
            other => Ok(other?),
        }
    }
}

/// The name no longer leads to what was there: it is gone, or is now of another kind.
pub fn is_gone(error: &io::Error) -> bool {
    use Errno as E;
    matches!(E::from_io_error(error), Some(E::NOENT | E::NOTDIR | E::LOOP | E::NXIO | E::STALE))
}

/// Whether this name reaches a repository's `.git`.
pub fn is_git_name(name: &[u8], folds_case: bool) -> bool {
    name == b".git" || (folds_case && name.eq_ignore_ascii_case(b".git"))
}

pub fn is_unreadable(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

pub fn stat_of(file: &File) -> io::Result<Stat> {
    Ok(convert(fs::fstat(file)?))
}

pub fn set_access(file: &File, mode: u16, owner: Option<(u32, u32)>) -> io::Result<()> {
    if let Some((user, group)) = owner.filter(|owner| !stat_of(file).is_ok_and(|own| own.owner == *owner)) {
        // Only root may give a file away. For anyone else it stays theirs, as after saving in an editor.
        let _ = std::os::unix::fs::fchown(file, Some(user), Some(group));
    }
    match fs::fchmod(file, Mode::from_raw_mode(mode as _)) {
        // The file is ours, so this is a filesystem without modes.
        Err(Errno::PERM | Errno::NOTSUP) => Ok(()),
        other => Ok(other?),
    }
}

pub fn start_writeback(_file: &File) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open, and no memory is passed.
    unsafe {
        libc::sync_file_range(std::os::fd::AsRawFd::as_raw_fd(_file), 0, 0, libc::SYNC_FILE_RANGE_WRITE);
    }
}

/// On macOS `sync_all` is `F_FULLFSYNC`, which also empties the drive's own cache. Network volumes lack it.
pub fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|error| match Errno::from_io_error(&error) {
        Some(Errno::NOTSUP | Errno::NOTTY | Errno::INVAL) if cfg!(target_os = "macos") => {
            Ok(fs::fsync(file)?)
        }
        _ => Err(error),
    })
}

/// Does not wait on a FIFO. What cannot be opened for its kind counts as missing.
pub fn open_to_read(path: &Path) -> io::Result<File> {
    match fs::open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
    {
        Err(Errno::NXIO | Errno::OPNOTSUPP) => Err(io::ErrorKind::NotFound.into()),
        opened => Ok(opened?.into()),
    }
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, bytes, offset)
}

pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
}

pub fn stat(path: &Path) -> io::Result<Stat> {
    Ok(convert(fs::stat(path)?))
}

/// The one spelling of an existing path. On macOS `realpath` also gives names their stored case.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

pub fn to_bytes(name: &OsStr) -> Vec<u8> {
    name.as_bytes().to_vec()
}

pub fn from_bytes(name: &[u8]) -> OsString {
    OsStr::from_bytes(name).to_owned()
}

/// A time no later than any that a local filesystem will give to a file from now on.
pub fn file_clock() -> i64 {
    #[cfg(target_os = "linux")]
    let now = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
    #[cfg(not(target_os = "linux"))]
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Realtime);
    nanoseconds(now.tv_sec, now.tv_nsec)
}

/// Free and total bytes of the disk that holds `path`.
pub fn free_space(path: &Path) -> io::Result<(u64, u64)> {
    let stat = fs::statvfs(path)?;
    Ok((stat.f_bavail.saturating_mul(stat.f_frsize), stat.f_blocks.saturating_mul(stat.f_frsize)))
}

#[cfg(target_os = "linux")]
pub fn volume(root: &Path) -> io::Result<Volume> {
    // ext2 to ext4, XFS, Btrfs, F2FS, ZFS, bcachefs, tmpfs and overlayfs.
    const LOCAL: [u32; 8] =
        [0xEF53, 0x5846_5342, 0x9123_683E, 0xF2F5_2010, 0x2FC1_2FC1, 0xCA45_1A4E, 0x0102_1994, 0x794C_7630];
    let local = LOCAL.contains(&(fs::statfs(root)?.f_type as u32));
    // An empty root tells nothing, so its parent answers for it.
    let folds_case = root.ancestors().take(2).find_map(finds_other_case).unwrap_or(false);
    Ok(Volume { local, folds_case })
}

/// There is no call to ask, so this looks for one of the folder's names in a case that it does not list.
#[cfg(target_os = "linux")]
fn finds_other_case(folder: &Path) -> Option<bool> {
    let entries = std::fs::read_dir(folder).ok()?.flatten();
    let names: std::collections::HashSet<_> = entries.map(|entry| to_bytes(&entry.file_name())).collect();
    let swap = |byte: &u8| if byte.is_ascii_alphabetic() { byte ^ 0x20 } else { *byte };
    let mut swapped = names.iter().map(|name| name.iter().map(swap).collect::<Vec<u8>>());
    let unlisted = swapped.find(|name| !names.contains(name))?;
    Some(fs::lstat(folder.join(from_bytes(&unlisted))).is_ok())
}

#[cfg(target_os = "macos")]
pub fn volume(root: &Path) -> io::Result<Volume> {
    let name = fs::statfs(root)?.f_fstypename.map(|c| c as u8);
    let path = std::ffi::CString::new(root.as_os_str().as_bytes())?;
    // SAFETY: `path` is a C string that outlives the call.
    let sensitive = unsafe { libc::pathconf(path.as_ptr(), libc::_PC_CASE_SENSITIVE) };
    Ok(Volume {
        local: name.starts_with(b"apfs\0") || name.starts_with(b"hfs\0"),
        folds_case: sensitive != 1,
    })
}
