//! Files too large to read on a tool's time. Each version is kept in `large/` as a reflink or a copy, or until there
//! is one as a hard link. A link is the user's own inode: it is never written, only made and removed.

mod copying;
mod holdings;

use std::fmt;
use std::path::PathBuf;

pub use copying::Wanted;
pub use holdings::Holding;
use serde::{Deserialize, Serialize};

use super::tree::{self, TreeEntry};
use super::{Layout, ObjectKind, Objects, Oid, PackWriter, mark};
use crate::error::{Doing, Result, corrupt};
use crate::os::{self, Dir, Stat, disk};

const COPY: &str = "copy";
const LINK: &str = "link";
/// What the background work has found out.
const CHECK: &str = "check";
/// Names the version that an inode holds, where that is not the one that its stat data would give.
const ALIAS: &str = "is";

/// The contents of a large file, known without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    key: u64,
    pub size: u64,
    pub modified: i64,
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:016x}-{:x}-{:x}", self.key, self.size, self.modified)
    }
}

impl Version {
    /// Inodes are used again at once, so the birth time counts too. Windows has ids that are not, and birth times
    /// that pass from one file to the next.
    fn by_stat(dir: &Dir, name: &[u8], stat: &Stat) -> Self {
        let birth = if cfg!(windows) { None } else { dir.birth(name) };
        let key = mark::digest(&[stat.stamp.inode.to_be_bytes(), birth.unwrap_or(0).to_be_bytes()].concat());
        Self { key, size: stat.stamp.size, modified: stat.stamp.modified }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split('-').map(|digits| u64::from_str_radix(digits, 16).ok());
        Some(Self { key: numbers.next()??, size: numbers.next()??, modified: numbers.next()?? as i64 })
    }

    fn fits(self, stat: &Stat) -> bool {
        (self.size, self.modified) == (stat.stamp.size, stat.stamp.modified)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Check {
    /// Its id as a blob.
    id: Option<Oid>,
    /// The ctime and the link count that we left the user's file with.
    left: Option<(i64, u64)>,
}

/// How a file stood when its version was last known.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sighting {
    pub version: Version,
    changed: i64,
    links: u64,
    mode: u16,
}

#[derive(Clone, Default)]
pub struct LargeFiles {
    dir: PathBuf,
}

impl LargeFiles {
    pub fn of(layout: &Layout) -> Self {
        Self { dir: layout.large() }
    }

    fn path(&self, version: Version, ending: &str) -> PathBuf {
        self.dir.join(format!("{version}.{ending}"))
    }

    /// The store's link, unless the file has been written in place since.
    fn link(&self, version: Version) -> Option<Stat> {
        disk::stat(&self.path(version, LINK)).ok()?.filter(|stat| version.fits(stat))
    }

    pub fn has_copy(&self, version: Version) -> bool {
        disk::stamp(&self.path(version, COPY))
            .is_ok_and(|copy| copy.is_some_and(|copy| copy.size == version.size))
    }

    pub fn has(&self, version: Version) -> bool {
        self.has_copy(version) || self.link(version).is_some()
    }

    fn check(&self, version: Version) -> Result<Check> {
        let bytes = disk::read(&self.path(version, CHECK))?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default())
    }

    /// Its id as a blob, once the background has read it.
    pub fn checksum(&self, version: Version) -> Option<Oid> {
        self.check(version).ok()?.id
    }

    fn set_check(&self, version: Version, check: &Check) -> Result<()> {
        let text = serde_json::json!(check).to_string();
        disk::replace_via(&self.path(version, "tmp"), &self.path(version, CHECK), text.as_bytes())
    }

    /// Notes that we have changed the ctime of the workspace's file, if that still is this version.
    pub fn note_touched(&self, root: &Dir, path: &[u8], version: Version) -> Result<()> {
        let (folder, name) = crate::path::split(path);
        let stat = root.descend(folder).and_then(|dir| dir.stat(name)).ok().filter(|stat| version.fits(stat));
        let Some(stat) = stat.filter(|_| self.has(version)) else { return Ok(()) };
        self.set_check(
            version,
            &Check { left: Some((stat.stamp.changed, stat.links)), ..self.check(version)? },
        )
    }

    fn alias(&self, by_stat: Version) -> Result<Option<Version>> {
        let text = disk::read(&self.path(by_stat, ALIAS))?.and_then(|bytes| String::from_utf8(bytes).ok());
        Ok(text.and_then(|text| Version::parse(&text)))
    }

    fn set_alias(&self, dir: &Dir, name: &[u8], stat: &Stat, version: Version) -> Result<()> {
        let by_stat = Version::by_stat(dir, name, stat);
        disk::create_folders(&self.dir)?;
        disk::replace_durably(&self.path(by_stat, ALIAS), version.to_string().as_bytes())
    }

    pub fn version_of(&self, dir: &Dir, name: &[u8], stat: &Stat) -> Result<Version> {
        let by_stat = Version::by_stat(dir, name, stat);
        Ok(self.alias(by_stat)?.unwrap_or(by_stat))
    }

    /// Whether the file may have been written since `last`, and given its old time again, as `cp -p` does. That
    /// shows only as a new ctime which no link, no `chmod` and nothing of ours explains.
    fn is_written_in_secret(&self, version: Version, last: Sighting, stat: &Stat) -> Result<bool> {
        if version != last.version {
            // It has been given the time of a version that it had before.
            return Ok(
                disk::stamp(&self.path(version, COPY))?.is_some_and(|copy| copy.changed <= last.changed)
            );
        }
        if last.changed == stat.stamp.changed || last.mode != stat.stamp.mode {
            return Ok(false);
        }
        let ours = self.check(last.version)?.left;
        let (changed, links) =
            ours.filter(|left| left.0 >= last.changed).unwrap_or((last.changed, last.links));
        Ok(changed != stat.stamp.changed && links == stat.links)
    }

    /// Gives a file a new version, because it has been written although its stat data says otherwise.
    fn supersede(&self, dir: &Dir, name: &[u8], stat: &Stat, old: Version) -> Result<Version> {
        disk::remove(&self.path(old, LINK))?;
        let key = mark::digest(&[old.key.to_be_bytes(), stat.stamp.changed.to_be_bytes()].concat());
        self.set_alias(dir, name, stat, Version { key, ..old }).map(|()| Version { key, ..old })
    }

    /// Keeps a workspace file as far as that takes no time. Returns its stat, which a link changes, and whether
    /// `sync` is needed. A file that can be neither cloned nor linked is left to `copy`.
    pub fn hold(
        &self,
        dir: &Dir,
        name: &[u8],
        stat: Stat,
        last: Option<Sighting>,
    ) -> Result<(Sighting, Stat, bool)> {
        let mut version = self.version_of(dir, name, &stat)?;
        if let Some(last) = last
            && self.is_written_in_secret(version, last, &stat)?
        {
            version = self.supersede(dir, name, &stat, version)?;
        }
        let is_new = !self.has(version);
        if is_new {
            disk::create_folders(&self.dir)?;
            if !self.reflink(dir, name, version)? && dir.link_out(name, &self.path(version, LINK)).is_ok() {
                // Another file may have taken the name a moment ago.
                if self.link(version).is_none_or(|link| link.stamp.inode != stat.stamp.inode) {
                    disk::remove(&self.path(version, LINK))?;
                }
            }
        }
        let is_same = |now: &Stat| version.fits(now) && now.stamp.inode == stat.stamp.inode;
        let stat = dir.stat(name).ok().filter(is_same).unwrap_or(stat);
        let sighting =
            Sighting { version, changed: stat.stamp.changed, links: stat.links, mode: stat.stamp.mode };
        Ok((sighting, stat, is_new))
    }

    fn reflink(&self, dir: &Dir, name: &[u8], version: Version) -> Result<bool> {
        let (own, temporary) =
            (Dir::open(&self.dir).doing("open", &self.dir)?, format!("{version}.{:x}.tmp", os::random()));
        let cloned = dir.read_file(name, version.size).and_then(|(source, _)| {
            let clone = own.reflink(&source, temporary.as_bytes())?;
            clone.sync().and_then(|()| source.stat())
        });
        match cloned {
            Ok(stat) if version.fits(&stat) => {
                disk::rename(&self.dir.join(temporary), &self.path(version, COPY)).map(|()| true)
            }
            _ => disk::remove(&self.dir.join(temporary)).map(|()| false),
        }
    }

    pub fn sync(&self) -> Result<()> {
        disk::sync_folder(&self.dir)
    }
}

const LIST: &str = "versions";

/// Stores which versions a snapshot has, so that maintenance need not walk it.
pub fn write_list(pack: &PackWriter, mut versions: Vec<Version>) -> Result<Option<Oid>> {
    if versions.is_empty() {
        return Ok(None);
    }
    versions.sort_unstable();
    let text: String = versions.iter().map(|version| format!("{version}\n")).collect();
    let list = TreeEntry { mode: tree::FILE, name: LIST, oid: pack.add(ObjectKind::Blob, text.as_bytes())? };
    pack.add(ObjectKind::Tree, &tree::encode(vec![list])).map(Some)
}

pub fn read_list(objects: &Objects, id: Option<Oid>) -> Result<Vec<Version>> {
    let Some(id) = id else { return Ok(Vec::new()) };
    let bytes = objects.read(id, ObjectKind::Tree)?;
    let list = tree::decode(&bytes).into_iter().flatten().find(|entry| entry.name == LIST.as_bytes());
    let list = list.ok_or_else(|| corrupt(format_args!("{id} is malformed")))?;
    let text = objects.read(list.oid, ObjectKind::Blob)?;
    Ok(String::from_utf8_lossy(&text).lines().filter_map(Version::parse).collect())
}
