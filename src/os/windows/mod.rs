//! Windows 10 version 1809 and later.

mod busy;
mod changes;
mod handle;
mod names;
mod nt;
mod private;
mod stat;
pub mod watcher;

use std::fs::{File, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::ptr::null_mut;

pub use handle::Handle;
pub use names::{canonical, from_bytes, is_git_name, to_bytes};
pub use private::create_private_folder;
pub use stat::of as stat_of;
use windows_sys::Win32::Foundation::{
    ERROR_CANT_ACCESS_FILE, ERROR_CLOUD_FILE_ACCESS_DENIED, ERROR_CLOUD_FILE_AUTHENTICATION_FAILED,
    ERROR_CLOUD_FILE_NETWORK_UNAVAILABLE, ERROR_CLOUD_FILE_PROVIDER_NOT_RUNNING,
    ERROR_CLOUD_FILE_PROVIDER_TERMINATED, ERROR_CLOUD_FILE_REQUEST_TIMEOUT, ERROR_CLOUD_FILE_UNSUCCESSFUL,
    ERROR_FILE_CORRUPT, ERROR_FILE_SYSTEM_VIRTUALIZATION_UNAVAILABLE, ERROR_LOCK_VIOLATION,
    ERROR_SHARING_VIOLATION, ERROR_VIRUS_DELETED, ERROR_VIRUS_INFECTED, FILETIME,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, GetDiskFreeSpaceExW,
};
use windows_sys::Win32::System::SystemInformation::GetSystemTimeAsFileTime;

use super::{Stat, Volume};

/// Windows does not promise that a folder's times are up to date with its names.
pub const FOLDER_STAMPS_ARE_PROMPT: bool = false;

/// The name no longer leads to what was there: it is gone, or is now of another kind.
pub fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub fn is_unreadable(error: &io::Error) -> bool {
    let barred = [
        ERROR_SHARING_VIOLATION,
        ERROR_LOCK_VIOLATION,
        ERROR_CANT_ACCESS_FILE,
        ERROR_FILE_CORRUPT,
        ERROR_VIRUS_INFECTED,
        ERROR_VIRUS_DELETED,
        // A cloud folder that is partly elsewhere cannot be listed while its provider is out of reach.
        ERROR_CLOUD_FILE_AUTHENTICATION_FAILED,
        ERROR_CLOUD_FILE_ACCESS_DENIED,
        ERROR_CLOUD_FILE_NETWORK_UNAVAILABLE,
        ERROR_CLOUD_FILE_PROVIDER_NOT_RUNNING,
        ERROR_CLOUD_FILE_PROVIDER_TERMINATED,
        ERROR_CLOUD_FILE_REQUEST_TIMEOUT,
        ERROR_CLOUD_FILE_UNSUCCESSFUL,
        ERROR_FILE_SYSTEM_VIRTUALIZATION_UNAVAILABLE,
    ];
    matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidFilename)
        || nt::is_any(error, &barred)
}

/// Of a mode, Windows keeps only whether the file is read-only. Rights come from its folder.
pub fn set_access(file: &File, mode: u16, _owner: Option<(u32, u32)>) -> io::Result<()> {
    if mode & 0o200 == 0 { nt::set_read_only(file, true) } else { Ok(()) }
}

pub fn start_writeback(_file: &File) {}

pub fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// A folder counts as missing.
pub fn open_to_read(path: &Path) -> io::Result<File> {
    File::open(path).map_err(|error| if path.is_dir() { io::ErrorKind::NotFound.into() } else { error })
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::windows::fs::FileExt::seek_read(file, bytes, offset)
}

/// It inherits the rights of the folder made by `create_private_folder`.
pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    busy::retry_change(|| std::fs::rename(from, to))
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    busy::retry_change(|| std::fs::remove_file(path))
}

fn open_path(path: &Path, access: u32) -> io::Result<File> {
    File::options().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(names::verbatim(path)?)
}

pub fn stat(path: &Path) -> io::Result<Stat> {
    stat::of(&open_path(path, FILE_READ_ATTRIBUTES)?)
}

/// A time no later than any that a local filesystem will give to a file from now on. This clock moves in
/// ticks, and so never runs ahead of the one that files are stamped with.
pub fn file_clock() -> i64 {
    let mut now = FILETIME::default();
    // SAFETY: the pointer is to a value of the right type.
    unsafe { GetSystemTimeAsFileTime(&mut now) };
    stat::nanoseconds(i64::from(now.dwHighDateTime) << 32 | i64::from(now.dwLowDateTime))
}

/// Free and total bytes of the disk that holds `path`.
pub fn free_space(path: &Path) -> io::Result<(u64, u64)> {
    // The name of a network share must end in a backslash.
    let folder = names::for_win32(&names::verbatim(path)?.join(""));
    let (mut free, mut total) = (0, 0);
    // SAFETY: `folder` ends in NUL, and the other pointers are to values of the right type, or optional.
    nt::check(unsafe { GetDiskFreeSpaceExW(folder.as_ptr(), &mut free, &mut total, null_mut()) })?;
    Ok((free, total))
}

/// A folder can be made case-sensitive. Taking it for the usual kind only errs towards conflicts.
pub fn volume(root: &Path) -> io::Result<Volume> {
    let is_share = names::verbatim(root)?.as_os_str().as_encoded_bytes().starts_with(br"\\?\UNC\");
    let filesystem = nt::filesystem_name(&open_path(root, FILE_READ_ATTRIBUTES)?).unwrap_or_default();
    Ok(Volume { local: !is_share && matches!(&*filesystem, "NTFS" | "ReFS"), folds_case: true })
}
