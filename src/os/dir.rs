//! An open workspace folder. Every operation takes one name and never follows a link, so a path that
//! is opened name by name from the root cannot lead out of the workspace.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::disk::Output;
use super::platform::{Handle, from_bytes};
use super::{Helper, Kind, Source, Stat, Step, step, volume_sync};

pub struct Dir {
    handle: Handle,
    path: PathBuf,
    landings: Mutex<Landings>,
}

/// Every so many levels of the last deep path stay open, so that the next one near it need not start at the top.
const LEVELS_BETWEEN_LANDINGS: usize = 32;

#[derive(Default)]
struct Landings {
    path: Vec<u8>,
    /// Each with the length of its own path.
    open: Vec<(usize, Arc<Handle>)>,
}

impl Landings {
    /// The nearest one above `path`.
    fn above(&mut self, path: &[u8]) -> Option<(usize, Arc<Handle>)> {
        let is_above =
            |(end, _): &(usize, _)| *end < path.len() && crate::path::is_within(path, &self.path[..*end]);
        let count = self.open.partition_point(is_above);
        // On Windows a folder that is held open may linger after its removal.
        if cfg!(windows) {
            self.open.truncate(count);
        }
        self.open[..count].last().cloned()
    }

    fn keep(&mut self, path: &[u8], handle: Arc<Handle>) {
        if !crate::path::is_within(&self.path, path)
            || self.open.last().is_none_or(|(end, _)| *end < path.len())
        {
            let shared =
                self.open.partition_point(|(end, _)| crate::path::is_within(path, &self.path[..*end]));
            self.open.truncate(shared);
            self.open.push((path.len(), handle));
            self.path = path.to_vec();
        }
    }
}

impl Dir {
    fn new(handle: Handle, path: PathBuf) -> Self {
        Self { handle, path, landings: Mutex::default() }
    }

    pub fn open(root: &Path) -> io::Result<Self> {
        step(Step::Read, || root.to_owned())?;
        if root.is_symlink() {
            return Err(io::Error::other("it has been replaced by a link"));
        }
        Ok(Self::new(Handle::open(root)?, root.to_owned()))
    }

    /// Makes a folder unless it is there, durably, and never its parent.
    pub fn create(path: &Path, mode: u16) -> io::Result<()> {
        let Some((parent, name)) = path.parent().zip(path.file_name()).filter(|_| !path.exists()) else {
            return Ok(());
        };
        let (parent, name) = (Self::open(parent)?, super::to_bytes(name));
        parent.create_folder(&name)?;
        parent.child(&name)?.set_mode(mode)?;
        parent.sync()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn handle(&self) -> &Handle {
        &self.handle
    }

    fn path_of(&self, name: &[u8]) -> PathBuf {
        self.path.join(from_bytes(name))
    }

    pub fn child(&self, name: &[u8]) -> io::Result<Self> {
        step(Step::Read, || self.path_of(name))?;
        Ok(Self::new(self.handle.child(name)?, self.path_of(name)))
    }

    /// The same, only to look into. That it cannot be listed may show only when it is.
    pub fn passage(&self, name: &[u8]) -> io::Result<Self> {
        step(Step::Read, || self.path_of(name))?;
        Ok(Self::new(self.handle.passage(name)?, self.path_of(name)))
    }

    /// Opens the folder at a relative path.
    pub fn descend(&self, path: &[u8]) -> io::Result<Self> {
        step(Step::Read, || self.path_of(path))?;
        let landing = self.landings.lock().above(path);
        let (mut end, mut handle) = landing.map_or((0, None), |(end, handle)| (end, Some(handle)));
        for (level, name) in (1..).zip(crate::path::names(&path[end..])) {
            let parent = handle.as_deref().unwrap_or(&self.handle);
            end += usize::from(end > 0) + name.len();
            let child =
                Arc::new(if end + 1 < path.len() { parent.passage(name) } else { parent.child(name) }?);
            if level % LEVELS_BETWEEN_LANDINGS == 0 && end < path.len() {
                self.landings.lock().keep(&path[..end], child.clone());
            }
            handle = Some(child);
        }
        let mut full = self.path.clone();
        if cfg!(windows) {
            full.extend(crate::path::names(path).map(from_bytes));
        } else if !path.is_empty() {
            full.push(from_bytes(path));
        }
        Ok(Self::new(handle.and_then(Arc::into_inner).map_or_else(|| self.handle.reopen(), Ok)?, full))
    }

    pub fn own_stat(&self) -> io::Result<Stat> {
        self.handle.own_stat()
    }

    /// Names and kinds, in no order.
    pub fn list(&self) -> io::Result<Vec<(Vec<u8>, Kind)>> {
        step(Step::Read, || self.path.clone())?;
        self.handle.list()
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        step(Step::Read, || self.path_of(name))?;
        self.handle.stat(name)
    }

    /// When the file came to exist, under whatever name. Never earlier than the truth.
    pub fn birth(&self, name: &[u8]) -> Option<i64> {
        self.handle.birth(name)
    }

    /// Opens a file without waiting, even if it has just become a FIFO. The caller checks the kind.
    pub fn open_file(&self, name: &[u8]) -> io::Result<(File, Stat)> {
        step(Step::Read, || self.path_of(name))?;
        self.handle.open_file(name)
    }

    /// Like `open_file`, for a file of about this size that may be a database.
    pub fn read_file(&self, name: &[u8], size: u64) -> io::Result<(Source, Stat)> {
        let stat = crate::sqlite::may_have_size(size).then(|| self.stat(name)).transpose()?;
        match stat.filter(|stat| stat.kind == Kind::File).and_then(|stat| Some((Source::lent(stat)?, stat))) {
            Some(lent) => Ok(lent),
            None => self.open_file(name).map(|(file, stat)| (Source::Own(file), stat)),
        }
    }

    /// Gives a file another name, outside this folder.
    pub fn link_out(&self, name: &[u8], to: &Path) -> io::Result<()> {
        step(Step::Create, || to.to_owned())?;
        self.handle.link_out(name, to)
    }

    pub fn link_in(&self, from: &Path, name: &[u8]) -> io::Result<()> {
        step(Step::Create, || self.path_of(name))?;
        self.handle.link_in(from, name)
    }

    /// Makes a copy that costs no time or space, where the filesystem can. It is the caller's to sync.
    pub fn reflink(&self, source: &Source, name: &[u8]) -> io::Result<Output> {
        step(Step::Create, || self.path_of(name))?;
        Ok(Output::new(self.handle.reflink(source.file(), name)?, self.path_of(name)))
    }

    /// It is durable afterwards.
    pub fn set_file_mode(&self, name: &[u8], mode: u16) -> io::Result<()> {
        step(Step::SetMode, || self.path_of(name))?;
        self.handle.set_file_mode(name, mode)?;
        step(Step::Sync, || self.path_of(name))
    }

    pub fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        step(Step::Read, || self.path_of(name))?;
        self.handle.read_link(name)
    }

    /// Makes a new file that only its owner can read. Fails if the name is taken.
    pub fn create_file(&self, name: &[u8]) -> io::Result<Output> {
        step(Step::Create, || self.path_of(name))?;
        Ok(Output::new(self.handle.create_file(name)?, self.path_of(name)))
    }

    pub fn create_link(&self, name: &[u8], target: &[u8]) -> io::Result<()> {
        step(Step::Create, || self.path_of(name))?;
        self.handle.create_link(name, target)
    }

    /// Makes a new folder with mode 0700.
    pub fn create_folder(&self, name: &[u8]) -> io::Result<()> {
        step(Step::Create, || self.path_of(name))?;
        self.handle.create_folder(name)
    }

    /// Replaces a file or link that has the new name.
    pub fn rename(&self, name: &[u8], into: &Self, new_name: &[u8]) -> io::Result<()> {
        step(Step::Rename { from: &self.path_of(name) }, || into.path_of(new_name))?;
        self.handle.rename(name, &into.handle, new_name)
    }

    pub fn remove_file(&self, name: &[u8]) -> io::Result<()> {
        step(Step::Remove, || self.path_of(name))?;
        self.handle.remove_file(name)
    }

    /// Fails unless the folder is empty.
    pub fn remove_folder(&self, name: &[u8]) -> io::Result<()> {
        step(Step::Remove, || self.path_of(name))?;
        self.handle.remove_folder(name)
    }

    pub fn set_mode(&self, mode: u16) -> io::Result<()> {
        step(Step::SetMode, || self.path.clone())?;
        self.handle.set_mode(mode)
    }

    /// Whether `sync_volume` is a sure and a quicker way than to sync this many files one by one.
    pub fn can_sync_volume(&self, files: usize) -> bool {
        volume_sync::pays_off(&self.handle, files)
    }

    /// Makes everything on this folder's filesystem durable, and reports any write that has failed since the
    /// folder was opened.
    pub fn sync_volume(&self) -> io::Result<()> {
        step(Step::SyncVolume, || self.path.clone())?;
        volume_sync::sync(&self.handle)
    }

    /// A thread that gives `sync_volume` a head start whenever it is woken.
    pub fn start_flusher(&self) -> Option<Helper> {
        volume_sync::start_flusher(Handle::open(&self.path).ok()?)
    }

    /// Makes the folder's names and mode durable.
    pub fn sync(&self) -> io::Result<()> {
        step(Step::Sync, || self.path.clone())?;
        self.handle.sync()
    }
}
