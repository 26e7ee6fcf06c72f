//! An open folder. Names are opened relative to it, and a reparse point is opened as itself.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::{symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use windows_sys::Wdk::Storage::FileSystem::{
    FILE_CREATE, FILE_DIRECTORY_FILE, FILE_NON_DIRECTORY_FILE, FILE_OPEN, FILE_OPEN_NO_RECALL,
    FILE_OPEN_REPARSE_POINT,
};
use windows_sys::Win32::Foundation::ERROR_PRIVILEGE_NOT_HELD;
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_ADD_FILE, FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_READONLY, FILE_ATTRIBUTE_REPARSE_POINT,
    FILE_GENERIC_WRITE, FILE_LIST_DIRECTORY, FILE_READ_ATTRIBUTES, FILE_READ_DATA, FILE_WRITE_ATTRIBUTES,
};

use super::names::{self, from_bytes, to_bytes};
use super::nt::{self, Semantics};
use super::{busy, is_gone, open_path, stat};
use crate::os::{Kind, NotDownloaded, Stat};

pub struct Handle(Arc<Folder>);

struct Folder {
    file: File,
    /// Verbatim. For links, since Win32 alone knows their format, and for renames on a network share.
    path: PathBuf,
    listing: Mutex<()>,
}

/// Windows has one kind of link for files and one for folders. The second is stored with this at its end.
const FOLDER_LINK: &[u8] = b"/";

fn has(file: &File, attribute: u32) -> io::Result<bool> {
    Ok(nt::basics(file)?.FileAttributes & attribute != 0)
}

fn other_kind() -> io::Error {
    io::Error::new(io::ErrorKind::NotADirectory, "something else has taken its place")
}

impl Handle {
    fn new(file: File, path: PathBuf) -> Self {
        Self(Arc::new(Folder { file, path, listing: Mutex::new(()) }))
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        let file = open_path(path, FILE_LIST_DIRECTORY | FILE_READ_ATTRIBUTES)?;
        if !has(&file, FILE_ATTRIBUTE_DIRECTORY)? {
            return Err(other_kind());
        }
        Ok(Self::new(file, names::verbatim(path)?))
    }

    pub fn reopen(&self) -> io::Result<Self> {
        Ok(Self(self.0.clone()))
    }

    fn path_of(&self, name: &[u8]) -> io::Result<PathBuf> {
        names::single(name).map(|_| self.0.path.join(from_bytes(name)))
    }

    fn open_itself(&self, name: &[u8], access: u32) -> io::Result<File> {
        let options = FILE_OPEN_REPARSE_POINT | FILE_OPEN_NO_RECALL;
        nt::open(&self.0.file, &names::single(name)?, access, FILE_OPEN, options)
    }

    /// Opens a file or folder to read what is in it. Anything else comes back opened as itself.
    fn open_contents(&self, name: &[u8]) -> io::Result<(File, Stat)> {
        let file = busy::retry_read(|| self.open_itself(name, FILE_READ_DATA))?;
        let stat = stat::of(&file)?;
        if !matches!(stat.kind, Kind::File | Kind::Folder) || !has(&file, FILE_ATTRIBUTE_REPARSE_POINT)? {
            return Ok((file, stat));
        }
        // Opened as itself, a compressed or deduplicated file could read as zeros: its driver has the bytes.
        let file = nt::open(&self.0.file, &names::single(name)?, FILE_READ_DATA, FILE_OPEN, 0)?;
        let opened = stat::of(&file)?;
        let same = (opened.device, opened.stamp.inode) == (stat.device, stat.stamp.inode);
        if same { Ok((file, opened)) } else { Err(other_kind()) }
    }

    pub fn child(&self, name: &[u8]) -> io::Result<Self> {
        let (file, stat) = self.open_contents(name)?;
        match stat.kind {
            Kind::Folder => Ok(Self::new(file, self.path_of(name)?)),
            Kind::Placeholder => Err(io::Error::other(NotDownloaded)),
            _ => Err(other_kind()),
        }
    }

    pub fn passage(&self, name: &[u8]) -> io::Result<Self> {
        self.child(name)
    }

    pub fn own_stat(&self) -> io::Result<Stat> {
        stat::of(&self.0.file)
    }

    pub fn list(&self) -> io::Result<Vec<(Vec<u8>, Kind)>> {
        let (_cursor, mut entries) = (self.0.listing.lock(), Vec::new());
        nt::list(&self.0.file, |name, attributes, tag| {
            if name != "." && name != ".." {
                entries.push((to_bytes(&name), stat::kind_on_disk(attributes, tag)));
            }
        })?;
        Ok(entries)
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        stat::of(&self.open_itself(name, 0)?)
    }

    pub fn birth(&self, name: &[u8]) -> Option<i64> {
        stat::birth(&self.open_itself(name, 0).ok()?).ok()
    }

    pub fn open_file(&self, name: &[u8]) -> io::Result<(File, Stat)> {
        self.open_contents(name)
    }

    pub fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        let link = self.open_itself(name, 0)?;
        if stat::of(&link)?.kind != Kind::Link {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let ending = if has(&link, FILE_ATTRIBUTE_DIRECTORY)? { FOLDER_LINK } else { b"" };
        Ok([&to_bytes(fs::read_link(self.path_of(name)?)?.as_os_str()), ending].concat())
    }

    pub fn create_file(&self, name: &[u8]) -> io::Result<File> {
        let options = FILE_NON_DIRECTORY_FILE | FILE_OPEN_REPARSE_POINT;
        nt::open(&self.0.file, &names::single(name)?, FILE_GENERIC_WRITE, FILE_CREATE, options)
    }

    pub fn create_link(&self, name: &[u8], target: &[u8]) -> io::Result<()> {
        let made = match target.strip_suffix(FOLDER_LINK) {
            Some(folder) => symlink_dir(from_bytes(folder), self.path_of(name)?),
            None => symlink_file(from_bytes(target), self.path_of(name)?),
        };
        let refusal = match made {
            Err(error) if nt::is_any(&error, &[ERROR_PRIVILEGE_NOT_HELD]) => {
                "Windows allows symbolic links only in Developer Mode, or to an administrator"
            }
            // Wine reports success and makes nothing.
            Ok(()) if !self.stat(name).is_ok_and(|stat| stat.kind == Kind::Link) => {
                "this system does not make symbolic links"
            }
            other => return other,
        };
        Err(io::Error::new(io::ErrorKind::PermissionDenied, refusal))
    }

    pub fn link_out(&self, name: &[u8], to: &Path) -> io::Result<()> {
        fs::hard_link(self.path_of(name)?, to)
    }

    pub fn link_in(&self, from: &Path, name: &[u8]) -> io::Result<()> {
        fs::hard_link(from, self.path_of(name)?)
    }

    pub fn set_file_mode(&self, name: &[u8], mode: u16) -> io::Result<()> {
        nt::set_read_only(&self.open_itself(name, FILE_WRITE_ATTRIBUTES)?, mode & 0o200 == 0)
    }

    /// NTFS has none, and the block cloning of ReFS is not used.
    pub fn reflink(&self, _source: &File, _name: &[u8]) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn create_folder(&self, name: &[u8]) -> io::Result<()> {
        let options = FILE_DIRECTORY_FILE | FILE_OPEN_REPARSE_POINT;
        nt::open(&self.0.file, &names::single(name)?, FILE_LIST_DIRECTORY, FILE_CREATE, options).map(drop)
    }

    /// Takes `name` from whatever has it, read-only or not, and waits a moment for programs that hold it.
    /// If one of them has written to it meanwhile, this fails with `AlreadyExists`.
    fn displace(&self, name: &[u8], act: impl Fn(Semantics) -> io::Result<()>) -> io::Result<()> {
        let mut first = None;
        busy::retry_change(|| {
            let now =
                self.stat(name).ok().map(|Stat { stamp, .. }| (stamp.inode, stamp.size, stamp.modified));
            if *first.get_or_insert(now) != now {
                return Err(io::ErrorKind::AlreadyExists.into());
            }
            match act(Semantics::Posix) {
                Err(error) if nt::is_unsupported(&error) => {
                    self.while_writable(name, || act(Semantics::Classic))
                }
                other => other,
            }
        })
    }

    fn while_writable(&self, name: &[u8], act: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        if !self.open_itself(name, 0).and_then(|file| has(&file, FILE_ATTRIBUTE_READONLY)).unwrap_or(false) {
            return act();
        }
        let set_read_only = |to| nt::set_read_only(&self.open_itself(name, FILE_WRITE_ATTRIBUTES)?, to);
        set_read_only(false)?;
        act().inspect_err(|_| drop(set_read_only(true)))
    }

    pub fn rename(&self, name: &[u8], into: &Self, new_name: &[u8]) -> io::Result<()> {
        let wide = names::single(new_name)?;
        // To Windows a link to a folder is a folder, which no rename can replace.
        match into.open_itself(new_name, 0).and_then(|old| has(&old, FILE_ATTRIBUTE_DIRECTORY)) {
            Ok(true) => into.remove_file(new_name)?,
            Err(error) if !is_gone(&error) => return Err(error),
            _ => {}
        }
        into.displace(new_name, |semantics| {
            let renamed = nt::rename(&self.open_itself(name, DELETE)?, &into.0.file, &wide, semantics);
            match (renamed, semantics) {
                // A network share may refuse any rename that is relative to a folder's handle (MS-FSCC).
                (Err(error), Semantics::Classic) if nt::is_unsupported(&error) => {
                    fs::rename(self.path_of(name)?, into.path_of(new_name)?)
                }
                (other, _) => other,
            }
        })
    }

    fn remove(&self, name: &[u8], kinds: &[Kind]) -> io::Result<()> {
        self.displace(name, |semantics| {
            let file = self.open_itself(name, DELETE)?;
            if kinds.contains(&stat::of(&file)?.kind) {
                nt::delete(&file, semantics)
            } else {
                Err(other_kind())
            }
        })
    }

    pub fn remove_file(&self, name: &[u8]) -> io::Result<()> {
        self.remove(name, &[Kind::File, Kind::Link])
    }

    pub fn remove_folder(&self, name: &[u8]) -> io::Result<()> {
        self.remove(name, &[Kind::Folder])
    }

    /// Every folder has the same mode here.
    pub fn set_mode(&self, _mode: u16) -> io::Result<()> {
        Ok(())
    }

    pub fn sync(&self) -> io::Result<()> {
        // Flushing takes the right to write. We lack it in a drive's root, and some filesystems cannot flush a folder.
        match nt::open(&self.0.file, &[], FILE_ADD_FILE, FILE_OPEN, 0).and_then(|folder| folder.sync_all()) {
            Err(error) if nt::is_unsupported(&error) || super::is_unreadable(&error) => Ok(()),
            other => other,
        }
    }
}
