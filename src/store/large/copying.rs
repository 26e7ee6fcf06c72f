//! The long work on a large file: copying it into the store, and back out.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;

use super::{COPY, Check, LINK, LargeFiles, Sighting, Version};
use crate::error::{Code, Doing, Error, Result};
use crate::os::disk::{self, Output};
use crate::os::{self, Dir, Source};
use crate::path;
use crate::store::{ObjectKind, Oid};

/// Is asked between pieces, and ends the work with its error.
pub type Heed<'a> = &'a dyn Fn() -> Result<()>;

/// What `copy` has made, under a temporary name.
pub struct Copied {
    version: Version,
    id: Oid,
    file: Option<PathBuf>,
}

/// Returns the bytes' id. Runs of zeros become holes, so that a sparse file stays one.
fn pour(source: &mut Source, size: u64, mut output: Option<&mut Output>, heed: Heed) -> io::Result<Oid> {
    let (mut hasher, mut buffer, mut done) = (ObjectKind::Blob.hasher(size), vec![0; 1 << 20], 0);
    let zeros = vec![0; buffer.len()];
    while done < size {
        heed().map_err(io::Error::other)?;
        let piece = &mut buffer[..(size - done).min(1 << 20) as usize];
        source.read_exact(piece)?;
        sha1::Digest::update(&mut hasher, &*piece);
        done += piece.len() as u64;
        match &mut output {
            Some(output) if *piece == zeros[..piece.len()] => output.truncate(done)?,
            Some(output) => output.write_all(piece)?,
            None => {}
        }
    }
    Ok(hasher.into())
}

fn explained<T>(result: io::Result<T>, verb: &str, path: &[u8]) -> Result<T> {
    result
        .or_else(|error| error.downcast::<Error>().map_or_else(|other| Err(other).doing_to(verb, path), Err))
}

impl LargeFiles {
    fn open(&self, version: Version, ending: &str) -> io::Result<Source> {
        let name = format!("{version}.{ending}");
        Ok(Dir::open(&self.dir)?.read_file(name.as_bytes(), version.size)?.0)
    }

    /// Whether the background has nothing left to learn of a version that there is no room to copy.
    pub fn is_checked(&self, version: Version) -> bool {
        self.link(version).is_none() || self.check(version).is_ok_and(|check| check.id.is_some())
    }

    /// Reads a workspace file for its id, and with `keep` for a copy. Needs no lock. `None` if it has changed since
    /// it was seen, or does meanwhile.
    pub fn copy(
        &self,
        root: &Dir,
        path: &[u8],
        seen: Sighting,
        keep: bool,
        heed: Heed,
    ) -> Result<Option<Copied>> {
        let (version, (folder, name)) = (seen.version, path::split(path));
        // Read through the link, a database does not look as if someone had it open.
        let own_name = || root.descend(folder)?.read_file(name, version.size).map(|(source, _)| source);
        let Ok(mut source) = self.open(version, LINK).or_else(|_| own_name()) else { return Ok(None) };
        let is_unchanged = || {
            let stat = root.descend(folder).and_then(|dir| dir.stat(name));
            stat.is_ok_and(|stat| version.fits(&stat) && stat.stamp.changed == seen.changed)
        };
        let heed = || match is_unchanged() {
            true => heed(),
            false => Err(Code::PreviewStale.error("It has changed.")),
        };
        disk::create_folders(&self.dir)?;
        let file = keep.then(|| self.dir.join(format!("{version}.{:x}.tmp", os::random())));
        let mut output = file.as_deref().map(Output::create).transpose()?;
        let poured = pour(&mut source, version.size, output.as_mut(), &heed)
            .and_then(|id| output.take().map_or(Ok(()), |output| output.sync()).map(|()| id));
        drop(output);
        match explained(poured, "copy", path).and_then(|id| heed().map(|()| id)) {
            Ok(id) => Ok(Some(Copied { version, id, file })),
            Err(error) => {
                file.as_deref().map_or(Ok(()), disk::remove)?;
                if is_unchanged() { Err(error) } else { Ok(None) }
            }
        }
    }

    /// Puts a copy in the place of its link. Needs the store's lock, so that no scan sees the link go unexplained.
    pub fn adopt(&self, root: &Dir, path: &[u8], Copied { version, id, file }: Copied) -> Result<()> {
        self.set_check(version, &Check { id: Some(id), ..self.check(version)? })?;
        if let Some(file) = file {
            disk::rename(&file, &self.path(version, COPY))?;
            self.sync()?;
            disk::remove(&self.path(version, LINK))?;
        }
        self.note_touched(root, path, version)
    }

    /// Whether the workspace's file really holds its version. A rename or a `chmod` can hide a write that kept the
    /// time, so then it is read. If it fails, it is another version from now on.
    pub fn confirm(&self, root: &Dir, path: &[u8], version: Version, heed: Heed) -> Result<bool> {
        let (Check { id, left }, (folder, name)) = (self.check(version)?, path::split(path));
        let dir = root.descend(folder).doing_to("read", path)?;
        let (mut source, stat) = dir.read_file(name, version.size).doing_to("read", path)?;
        if id.is_none()
            || left.is_some_and(|(changed, _)| changed == stat.stamp.changed)
            || id == Some(explained(pour(&mut source, version.size, None, heed), "read", path)?)
        {
            return Ok(true);
        }
        self.supersede(&dir, name, &stat, version).map(|_| false)
    }

    fn open_kept(&self, version: Version, path: &[u8]) -> Result<Source> {
        self.open(version, if self.has_copy(version) { COPY } else { LINK })
            .doing_to("read the kept copy of", path)
    }

    /// After a read, which gave this id if it was of the whole.
    fn require_sound(&self, version: Version, path: &[u8], id: Option<Oid>) -> Result<()> {
        if self.has(version) && self.check(version)?.id.zip(id).is_none_or(|(expected, id)| expected == id) {
            return Ok(());
        }
        Err(Code::StoreCorrupt
            .error(format!("The kept copy of {} is no longer sound.", path::quoted(path)))
            .at(path))
    }

    /// Makes a copy under the last name of `path`, for a folder that is not the workspace. It is never a link.
    pub fn copy_out(&self, version: Version, dir: &Dir, path: &[u8], heed: Heed) -> Result<Output> {
        let (name, mut source) = (path::split(path).1, self.open_kept(version, path)?);
        let clone = dir.reflink(&source, name);
        let is_cloned = clone.is_ok();
        let mut output = clone.or_else(|_| dir.create_file(name)).doing_to("write", path)?;
        let id = explained(
            pour(&mut source, version.size, (!is_cloned).then_some(&mut output), heed),
            "write",
            path,
        )?;
        self.require_sound(version, path, Some(id)).map(|()| output)
    }

    /// Some of a version's bytes. All of it is checked with the first piece, and not again with each.
    pub fn piece(&self, version: Version, path: &[u8], range: Range<u64>, heed: Heed) -> Result<Vec<u8>> {
        let (mut source, mut piece) = (self.open_kept(version, path)?, Vec::new());
        let id = (range.start == 0).then(|| pour(&mut source, version.size, None, heed)).transpose();
        let id = explained(id, "read", path)?;
        source.seek(SeekFrom::Start(range.start)).doing_to("read", path)?;
        source.take(range.end - range.start).read_to_end(&mut piece).doing_to("read", path)?;
        self.require_sound(version, path, id).map(|()| piece)
    }

    /// Makes the file `name` with this version, durably but for its name. Bytes that fail their check are dropped from the store.
    pub fn stage(&self, wanted: Wanted, dir: &Dir, name: &[u8], heed: Heed) -> Result<()> {
        let Wanted { version, mode, leaving, path } = wanted;
        let link = self.link(version).filter(|_| !self.has_copy(version));
        let ending = if link.is_some() { LINK } else { COPY };
        let lost = || {
            let message =
                format!("The kept copy of {} is no longer sound. Preview again.", path::quoted(path));
            disk::remove(&self.path(version, ending)).and(Err(Code::PreviewStale.error(message).at(path)))
        };
        let Ok(mut source) = self.open(version, ending) else {
            return if self.has(version) {
                Err(io::ErrorKind::PermissionDenied.into()).doing_to("read the kept copy of", path)
            } else {
                lost()
            };
        };
        let expected = self.check(version)?.id;
        let mut read = |output: Option<&mut Output>| -> Result<bool> {
            let is_needed = output.is_some() || expected.is_some();
            let id = is_needed.then(|| pour(&mut source, version.size, output, heed)).transpose();
            let id = explained(id, "write", path)?;
            Ok((expected.is_none() || id == expected) && self.has(version))
        };
        // A name that stays elsewhere must not come to share its inode with this one.
        let is_free =
            |link: &os::Stat| link.links == 1 || (link.links == 1 + leaving && link.stamp.mode == mode);
        if let Some(link) = link.filter(is_free)
            && dir.link_in(&self.path(version, LINK), name).is_ok()
        {
            if !read(None)? {
                return lost();
            }
            let moded = if link.stamp.mode == mode { Ok(()) } else { dir.set_file_mode(name, mode) };
            return moded.doing_to("set the mode of", path);
        }
        let (output, is_sound) =
            match self.open(version, ending).and_then(|source| dir.reflink(&source, name)) {
                Ok(clone) => (clone, read(None)?),
                Err(_) => {
                    let mut output = dir.create_file(name).doing_to("write", path)?;
                    let is_sound = read(Some(&mut output))?;
                    (output, is_sound)
                }
            };
        if !is_sound {
            return lost();
        }
        let finished = output.set_modified(version.modified).and_then(|()| output.set_access(mode, None));
        finished.and_then(|()| output.sync()).doing_to("write", path)?;
        drop(output);
        self.set_alias(dir, name, &dir.stat(name).doing_to("read", path)?, version)
    }
}

pub struct Wanted<'a> {
    pub path: &'a [u8],
    pub version: Version,
    pub mode: u16,
    /// How many of the workspace's names for this version the restore removes.
    pub leaving: u64,
}
