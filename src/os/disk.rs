//! Files by their full path: the store's, and the few that we read of the user's repository.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{Kind, Stamp, Stat, Step, platform, step};
use crate::error::{Doing, Result};

/// A file that is being written.
pub struct Output {
    file: File,
    path: PathBuf,
}

impl Output {
    pub(super) fn new(file: File, path: PathBuf) -> Self {
        Self { file, path }
    }

    /// Makes an empty, owner-only file, in place of any that is there.
    pub fn create(path: &Path) -> Result<Self> {
        let mut options = platform::private_file();
        options.read(true).write(true).create(true).truncate(true);
        let file = step(Step::Create, || path.to_owned()).and_then(|()| options.open(path));
        Ok(Self::new(file.doing("create", path)?, path.to_owned()))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = step(Step::Read, || path.to_owned()).and_then(|()| File::options().write(true).open(path));
        Ok(Self::new(file.doing("write", path)?, path.to_owned()))
    }

    /// Cuts the file to `length` bytes, and goes on writing there.
    pub fn truncate(&mut self, length: u64) -> io::Result<()> {
        step(Step::Write, || self.path.clone())?;
        if self.file.seek(SeekFrom::End(0))? != length {
            self.file.set_len(length)?;
        }
        self.seek_to(length)
    }

    pub fn seek_to(&mut self, offset: u64) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset)).map(drop)
    }

    /// Sets the mode, and the owner as far as this process may.
    pub fn set_access(&self, mode: u16, owner: Option<(u32, u32)>) -> io::Result<()> {
        step(Step::SetMode, || self.path.clone())?;
        platform::set_access(&self.file, mode, owner)
    }

    /// In nanoseconds since 1970.
    pub fn set_modified(&self, time: i64) -> io::Result<()> {
        step(Step::SetMode, || self.path.clone())?;
        let span = Duration::from_nanos(time.unsigned_abs());
        self.file.set_modified(if time < 0 { UNIX_EPOCH - span } else { UNIX_EPOCH + span })
    }

    /// Returns how many bytes there were.
    pub(super) fn copy_from(&mut self, source: &mut io::Take<&File>) -> io::Result<u64> {
        step(Step::Write, || self.path.clone())?;
        io::copy(source, &mut self.file)
    }

    /// Asks for writing to begin, so that a later `sync` has less to wait for.
    pub fn start_writeback(&self) {
        platform::start_writeback(&self.file);
    }

    pub fn sync(&self) -> io::Result<()> {
        step(Step::Sync, || self.path.clone())?;
        platform::sync_file(&self.file)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A fault in the second step leaves a torn write behind.
        let (first, rest) = bytes.split_at(if cfg!(test) { bytes.len() / 2 } else { 0 });
        for part in [first, rest] {
            step(Step::Write, || self.path.clone())?;
            self.file.write_all(part)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// `None` if there is no regular file. Never waits on a FIFO.
pub fn open(path: &Path) -> Result<Option<File>> {
    Ok(open_sized(path)?.map(|(file, _)| file))
}

/// The same, with its length.
pub fn open_sized(path: &Path) -> Result<Option<(File, u64)>> {
    let regular = || {
        step(Step::Read, || path.to_owned())?;
        let file = platform::open_to_read(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() { Ok((file, metadata.len())) } else { Err(io::ErrorKind::NotFound.into()) }
    };
    unless_missing(regular()).doing("read", path)
}

/// Reads a file from an offset on, whatever other threads read of it meanwhile.
pub struct ReadAt<'a>(pub &'a File, pub u64);

impl Read for ReadAt<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        platform::read_at(self.0, bytes, self.1).inspect(|count| self.1 += *count as u64)
    }
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let Some((file, length)) = open_sized(path)? else { return Ok(None) };
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize).map_err(io::Error::from).doing("read", path)?;
    // As a plain reader, which does not ask for the length again.
    file.take(u64::MAX).read_to_end(&mut bytes).doing("read", path)?;
    Ok(Some(bytes))
}

/// Like `read`, for a file that is not ours: one that we may not read, cannot name or would have to
/// download counts as missing.
pub fn read_foreign(path: &Path) -> Result<Option<Vec<u8>>> {
    let barred = |error: io::Error| platform::is_unreadable(&error);
    let on_disk = platform::stat(path).is_ok_and(|stat| stat.kind == Kind::File);
    if !on_disk || File::open(path).is_err_and(barred) { Ok(None) } else { read(path) }
}

pub fn stat(path: &Path) -> Result<Option<Stat>> {
    unless_missing(platform::stat(path)).doing("read", path)
}

pub fn stamp(path: &Path) -> Result<Option<Stamp>> {
    Ok(stat(path)?.map(|stat| stat.stamp))
}

/// The names in a folder; none if it is missing.
pub fn list(folder: &Path) -> Result<Vec<String>> {
    let names = || {
        step(Step::Read, || folder.to_owned())?;
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    Ok(unless_missing(names()).doing("list", folder)?.unwrap_or_default())
}

/// Makes a folder and its missing parents, owner-only and durably.
pub fn create_folders(path: &Path) -> Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else { return Ok(()) };
    create_folders(parent)?;
    match step(Step::Create, || path.to_owned()).and_then(|()| platform::create_private_folder(path)) {
        Err(_) if path.is_dir() => {}
        other => other.doing("create", path)?,
    }
    sync_folder(parent)
}

pub fn sync_folder(path: &Path) -> Result<()> {
    let synced = step(Step::Sync, || path.to_owned()).and_then(|()| platform::Handle::open(path)?.sync());
    synced.doing("sync", path)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    step(Step::Rename { from }, || to.to_owned())
        .and_then(|()| platform::rename(from, to))
        .doing("replace", to)
}

/// Lets a library make, replace or remove a file in one step. It syncs the bytes, and the caller the folder.
pub fn through_library<T>(path: &Path, write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    step(Step::Create, || path.to_owned()).and_then(|()| write())
}

/// A file that is already gone is no error.
pub fn remove(path: &Path) -> Result<()> {
    let removed = step(Step::Remove, || path.to_owned()).and_then(|()| platform::remove_file(path));
    unless_missing(removed).map(drop).doing("remove", path)
}

pub fn remove_tree(path: &Path) -> Result<()> {
    let removed = step(Step::Remove, || path.to_owned()).and_then(|()| fs::remove_dir_all(path));
    unless_missing(removed).map(drop).doing("remove", path)
}

/// Removes, durably, the files and whole folders in a folder whose names are `unwanted`.
pub fn clear(folder: &Path, unwanted: impl Fn(&str) -> bool) -> Result<()> {
    let names = list(folder)?;
    for path in names.iter().filter(|name| unwanted(name)).map(|name| folder.join(name)) {
        if path.is_dir() { remove_tree(&path) } else { remove(&path) }?;
    }
    if names.is_empty() { Ok(()) } else { sync_folder(folder) }
}

/// Writes a whole file and syncs it. It is the caller's to rename into place.
pub fn write_synced(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut output = Output::create(path)?;
    output.write_all(bytes).and_then(|()| output.sync()).doing("write", path)
}

/// Replaces a file in one step that survives a power cut. The caller holds the store's lock.
pub fn replace_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let temporary = path.with_extension("tmp");
    write_synced(&temporary, bytes)?;
    rename(&temporary, path)?;
    path.parent().map_or(Ok(()), sync_folder)
}

/// Replaces a file in one step, for what can be rebuilt if a power cut takes it.
pub fn replace_via(temporary: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    Output::create(temporary)?.write_all(bytes).doing("write", temporary)?;
    rename(temporary, path)
}

/// The sizes of all files in a folder, added up. What has another name, or vanishes meanwhile, counts as nothing.
pub fn tree_bytes(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => tree_bytes(&entry.path()),
        _ => platform::stat(&entry.path())
            .ok()
            .filter(|stat| !stat.hard_linked)
            .map_or(0, |stat| stat.stamp.size),
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(size).sum()
}

/// An exclusive lock of the operating system. It ends with this value, or with the process.
pub struct Lock(File);

impl Lock {
    fn open(path: &Path) -> Result<File> {
        let mut options = platform::private_file();
        options.read(true).write(true).create(true).truncate(false);
        // A store that has become read-only can still be locked, and so be read.
        options.open(path).or_else(|error| File::open(path).map_err(|_| error)).doing("lock", path)
    }

    pub fn wait(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().doing("lock", path)?;
        Ok(Self(file))
    }

    /// `None` if someone else holds it.
    pub fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).doing("lock", path),
        }
    }

    /// Waits until it is free. `None` once `stop` is set.
    pub fn wait_unless(path: &Path, stop: &AtomicBool) -> Result<Option<Self>> {
        while !stop.load(Relaxed) {
            match Self::attempt(path)? {
                None => std::thread::sleep(Duration::from_millis(20)),
                lock => return Ok(lock),
            }
        }
        Ok(None)
    }

    /// Sets the lock file's time to now. Failure only makes its holder seem to have died earlier.
    pub fn touch(&self) {
        let _ = self.0.set_modified(SystemTime::now());
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that the host has forked shares the lock until it execs.
        let _ = self.0.unlock();
    }
}
