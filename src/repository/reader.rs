//! Reads one git folder into a unit, and again only as far as its stamps have changed.
//! What cannot be read makes the unit partial or corrupt: it must not cost the workspace its protection.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::listing::Listing;
use super::names::{self, GITFILE, full_path};
use super::pool::{Pool, Unlinked};
use super::refs::{self, CORRUPT, LARGEST_PACKED_REFS, TOO_MANY_REFS, UNREADABLE, UNSUPPORTED};
use super::table::Table;
use super::unit::{About, Own, Shape, Unit, own_among};
use super::{Site, id_bytes, index};
use crate::error::Result;
use crate::os::{self, Dir, Kind, Stamp, disk};
use crate::path::{self, RelPath};
use crate::scan::{self, git_refs::KnownRefs};
use crate::store::{Entry, FolderId, ObjectKind, PackWriter, Reason, folder, mark};

/// The most names under `refs` and under `logs`, and under any other folder.
const MOST_REFS: usize = 20_000;
const MOST_OTHERS: usize = 2_000;
const LARGEST_FILE: u64 = 32 << 20;
/// For what other programs keep in a git folder.
const LARGEST_OTHER: u64 = 1 << 20;

/// A stamp that a reading rests on. Those that are `prompt` speak for rows, so a quick snapshot looks at them too.
pub struct Source {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub prompt: bool,
}

/// A unit, and what lets the next reading pass over what is unchanged.
pub struct Reading {
    pub unit: Unit,
    /// The git folders of its linked worktrees and submodules.
    pub inner: Vec<PathBuf>,
    pub unlinked: Vec<Unlinked>,
    sources: Vec<Source>,
    is_settled: bool,
    files: HashMap<RelPath, (Stamp, Entry)>,
    /// The files that its refs come from.
    ref_files: Own,
    index: (Option<Stamp>, Option<u64>),
    listing: Listing,
}

impl Reading {
    pub fn holds(&self, quick: bool) -> bool {
        let sources: Vec<_> = self.sources.iter().filter(|source| source.prompt || !quick).collect();
        let holds = |source: &Source| disk::stamp(&source.path).is_ok_and(|now| now == Some(source.stamp));
        self.is_settled && sources.into_par_iter().with_min_len(32).all(holds)
    }
}

pub struct Reader<'a> {
    site: &'a Site,
    pack: &'a PackWriter<'a>,
    top: &'a Path,
    clock: i64,
    old: HashMap<RelPath, (Stamp, Entry)>,
    new: Reading,
    found: Own,
    /// The names that the present top-level folder may still have.
    allowance: usize,
    problem: Option<&'static str>,
    /// Then it is kept as a file.
    has_bad_index: bool,
}

fn has_rows(path: &[u8], is_folder: bool) -> bool {
    match is_folder {
        true => {
            refs::has_row(&[path, b"/"].concat())
                || names::is_hook(path)
                || names::is_of_operation(path)
                || matches!(path, b"info" | b"refs")
                || (path.starts_with(b"refs/remotes") && path::names(path).count() <= 3)
        }
        false => {
            matches!(path, names::HEAD | names::STASH_LOG | names::STASH | b"reftable/tables.list")
                || names::is_setting(path)
                || names::is_hook(path)
                || names::is_of_operation(path)
        }
    }
}

fn matters_outside(folder: &[u8]) -> bool {
    names::may_hold_own(folder) || matches!(folder, b"reftable" | b"worktrees")
}

/// Kept in another way, made again by git, or only there while a command runs.
fn is_passed_over(path: &[u8]) -> bool {
    let (folder, name) = path::split(path);
    matches!(path, b"index" | b"lfs/objects" | b"lfs/tmp" | b"gc.pid")
        || path.starts_with(b"sharedindex.")
        || (folder == b"objects" && !matches!(name, b"info" | b"pack"))
        || (folder == b"objects/info" && !name.ends_with(b"alternates"))
        || (name.ends_with(b".lock") && !names::is_hook(path))
        || path::staged_by(name).is_some()
        || !path::is_plain_name(name)
}

impl<'a> Reader<'a> {
    /// `top` is a git folder or a gitfile. With a `pool`, its objects are linked.
    pub fn read(
        site: &'a Site,
        pack: &'a PackWriter<'a>,
        top: &'a Path,
        pool: Option<&Pool>,
        mut last: Option<Reading>,
    ) -> Result<Reading> {
        let about = About { place: names::place_of(&site.root, top), ..About::default() };
        let (inner, unlinked, sources, files, ref_files, index, listing) = Default::default();
        let unit = Unit::bare(about);
        let new =
            Reading { unit, inner, unlinked, sources, is_settled: true, files, ref_files, index, listing };
        let old = last.as_mut().map(|last| std::mem::take(&mut last.files)).unwrap_or_default();
        let (clock, found) = (os::file_clock(), Own::new());
        let mut reader = Self {
            site,
            pack,
            top,
            clock,
            old,
            new,
            found,
            allowance: 0,
            problem: None,
            has_bad_index: false,
        };
        match Dir::open(top) {
            Ok(dir) => reader.git_folder(&dir, pool, last)?,
            Err(_) => reader.gitfile()?,
        }
        let mut new = reader.new;
        new.unit.about.problem = reader.problem.map(String::from);
        new.unit.own = own_among(reader.found);
        new.is_settled &= new.sources.iter().all(|source| site.volume.has_settled(&source.stamp, clock))
            && (os::FOLDER_STAMPS_ARE_PROMPT || new.unit.about.shape == Shape::Gitfile);
        Ok(new)
    }

    fn rest_on(&mut self, path: &[u8], stamp: Stamp, prompt: bool) {
        self.new.sources.push(Source { path: full_path(self.top, path), stamp, prompt });
    }

    /// Passes over what has vanished, and notes any other failure.
    fn tolerate<T>(&mut self, path: &[u8], result: io::Result<T>) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        self.new.is_settled = false;
        if error.kind() != io::ErrorKind::NotFound {
            self.leave_out(path, UNREADABLE);
        }
        None
    }

    fn leave_out(&mut self, path: &[u8], why: &'static str) {
        self.new.unit.about.partial = true;
        let is_vital = matches!(path, b"" | b"index" | b"packed-refs") || path::is_within(path, b"refs");
        if is_vital || has_rows(path, false) || names::may_hold_own(path) && !path.starts_with(b"logs") {
            self.problem.get_or_insert(why);
        }
    }

    fn pointer(&self, base: &Path, target: &[u8]) -> String {
        let full = base.join(os::from_bytes(target.trim_ascii()));
        let full = os::canonical(&full).unwrap_or_else(|_| full_path(base, target.trim_ascii()));
        names::place_of(&self.site.root, &full)
    }

    fn gitfile(&mut self) -> Result<()> {
        let stamp = disk::stamp(self.top).unwrap_or_default().unwrap_or_default();
        self.rest_on(b"", stamp, true);
        self.new.unit.about.shape = Shape::Gitfile;
        let bytes = (stamp.size <= LARGEST_OTHER).then(|| disk::read_foreign(self.top).unwrap_or_default());
        let Some(bytes) = bytes.flatten() else {
            self.new.is_settled = false;
            self.leave_out(b"", UNREADABLE);
            return Ok(());
        };
        let base = self.top.parent().unwrap_or(self.top);
        self.new.unit.about.link = bytes.strip_prefix(b"gitdir:").map(|target| self.pointer(base, target));
        let entry =
            Entry::File { oid: self.pack.add(ObjectKind::Blob, &bytes)?, mode: stamp.mode, origin: 0 };
        self.new.unit.files = folder::write(self.pack, [(GITFILE, entry, None)].into_iter())?;
        self.found.insert(GITFILE.to_vec(), entry);
        Ok(())
    }

    fn git_folder(&mut self, dir: &Dir, pool: Option<&Pool>, mut last: Option<Reading>) -> Result<()> {
        self.identify(dir);
        let common = full_path(&self.site.root, path::from_text(self.new.unit.common()));
        let format = refs::foreign_format(&common.join("config"));
        self.has_bad_index = !self.index(dir, id_bytes(format), last.as_ref());
        if let Some(Entry::Folder { id, mode }) = self.folder(dir, b"")? {
            (self.new.unit.files, self.new.unit.about.mode) = (id, mode);
        }
        let is_ref_file = |path: &RelPath| {
            matches!(&path[..], names::HEAD | b"packed-refs" | b"config") || path::is_within(path, b"refs")
        };
        self.new.ref_files = self
            .found
            .iter()
            .filter(|(path, _)| is_ref_file(path))
            .map(|(path, entry)| (path.clone(), *entry))
            .collect();
        let is_as_before = last.as_ref().is_some_and(|last| {
            last.ref_files == self.new.ref_files && last.unit.index == self.new.unit.index
        });

        let old = last.as_mut().map(|last| std::mem::take(&mut last.listing)).unwrap_or_default();
        let trusts_stamps = os::FOLDER_STAMPS_ARE_PROMPT || is_as_before;
        let listing = old.refreshed(self.top, pool, |stamp| {
            trusts_stamps && self.site.volume.has_settled(stamp, self.clock)
        });
        self.new.unit.objects = match last.as_ref().filter(|_| !listing.has_changed) {
            Some(last) => last.unit.objects.clone(),
            None => listing.table(),
        };
        self.new.sources.extend(listing.sources(self.top));
        self.new.is_settled &= !listing.has_failed;
        self.new.unit.about.partial |= listing.has_failed;
        self.new.listing = listing;
        self.new.unlinked = std::mem::take(&mut self.new.listing.unlinked);

        self.problem = format.or(self.problem).or(self.has_bad_index.then_some(CORRUPT));
        let is_reusable =
            |last: &Reading| last.unit.about.problem.is_none() && last.unit.objects == self.new.unit.objects;
        match last.filter(|last| is_as_before && is_reusable(last)) {
            _ if self.problem.is_some() => {}
            Some(last) => (self.new.unit.refs, self.new.unit.remotes) = (last.unit.refs, last.unit.remotes),
            None => self.problem = self.refs().err(),
        }
        if self.problem.is_some() {
            let (mut known, git_dir) = (KnownRefs::default(), self.top.to_owned());
            let repository = scan::repository::Repository { git_dir, common_dir: common };
            // A failure to read may pass by itself.
            self.new.is_settled &= known.refresh(&repository, self.site.volume).is_ok()
                && !matches!(self.problem, Some(CORRUPT | UNREADABLE));
            self.new.unit.about.head = Some(known.state);
        }
        Ok(())
    }

    fn identify(&mut self, dir: &Dir) {
        let start_of = |path: &[u8]| {
            let (file, mut bytes) = (disk::open(&full_path(self.top, path)).ok()??, Vec::new());
            file.take(4096).read_to_end(&mut bytes).ok()?;
            bytes.split(|byte| *byte == b'\n').next().map(<[u8]>::to_vec)
        };
        let link = start_of(b"commondir").map(|target| self.pointer(self.top, &target));
        let lineage = start_of(b"logs/HEAD").map_or(0, |line| mark::digest(&line));
        let birth = self.top.parent().zip(self.top.file_name());
        let birth = birth.and_then(|(parent, name)| Dir::open(parent).ok()?.birth(&os::to_bytes(name)));
        let inode = dir.own_stat().map_or(0, |stat| stat.stamp.inode);
        let about = &mut self.new.unit.about;
        about.shape = if link.is_some() { Shape::Worktree } else { Shape::Repository };
        about.born = mark::digest(format!("{inode} {}", birth.unwrap_or(0)).as_bytes());
        (about.link, about.lineage) = (link, lineage);
    }

    fn refs(&mut self) -> std::result::Result<(), &'static str> {
        let only_head = self.new.unit.about.shape == Shape::Worktree;
        let repository = refs::open(self.top).map_err(|error| refs::why_not_opened(&error))?;
        let (refs, remotes) = refs::read(&repository, only_head).ok_or(CORRUPT)?;
        // libgit2 passes over a ref that it cannot read, which would look like its deletion.
        let is_broken = |name: &&RelPath| {
            !only_head
                && refs::has_row(name)
                && !refs.contains_key(*name)
                && !refs.keys().any(|own| !own.is_ascii() && path::fold(own) == path::fold(name))
                && git2::Reference::is_valid_name(&path::to_text(name))
                && full_path(self.top, name).is_file()
        };
        self.new.ref_files.keys().find(is_broken).map_or(Ok(()), |_| Err(CORRUPT))?;
        (self.new.unit.refs, self.new.unit.remotes) = (Table::of(refs), Table::of(remotes));
        Ok(())
    }

    /// Returns false if its bytes are no index.
    fn index(&mut self, dir: &Dir, id_bytes: usize, last: Option<&Reading>) -> bool {
        let stat = match dir.stat(b"index") {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            stat => self.tolerate(b"index", stat),
        };
        let Some(stat) = stat else { return true };
        self.rest_on(b"index", stat.stamp, true);
        let settled = Some(stat.stamp).filter(|stamp| self.site.volume.has_settled(stamp, self.clock));
        if let Some(last) = last.filter(|last| last.index.0 == Some(stat.stamp)) {
            (self.new.unit.index, self.new.index) = (last.unit.index.clone(), last.index);
            return true;
        }
        let bytes = disk::read_foreign(&self.top.join("index")).unwrap_or_default();
        let Some(bytes) = self.tolerate(b"index", bytes.ok_or(io::ErrorKind::PermissionDenied.into())) else {
            return true;
        };
        let digest = index::digest(&bytes, id_bytes);
        let table = match last.filter(|last| digest.is_some() && last.index.1 == digest) {
            Some(last) => Some(last.unit.index.clone()),
            None => index::parse(self.top, &bytes, id_bytes).unwrap_or_default().as_ref().map(index::table),
        };
        let Some(table) = table else { return false };
        (self.new.unit.index, self.new.index) = (table, (settled, digest));
        true
    }

    fn folder(&mut self, dir: &Dir, at: &[u8]) -> Result<Option<Entry>> {
        let Some(stat) = self.tolerate(at, dir.own_stat()) else { return Ok(None) };
        if at == b"objects/pack" {
            return Ok(Some(Entry::folder(stat.stamp.mode)));
        }
        self.rest_on(at, stat.stamp, at.is_empty() || has_rows(at, true));
        let Some(mut names) = self.tolerate(at, dir.list()) else { return Ok(None) };
        names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut entries = BTreeMap::new();
        for (name, kind) in names {
            let path = path::join(at, &name);
            if at.is_empty() {
                self.allowance = if matches!(&name[..], b"refs" | b"logs") { MOST_REFS } else { MOST_OTHERS };
            }
            if is_passed_over(&path) && !(path == b"index" && self.has_bad_index) {
                continue;
            }
            // A bare repository outside may have whole worktrees in it.
            if at.is_empty()
                && kind == Kind::Folder
                && names::is_outside(&self.new.unit.about.place)
                && !matters_outside(&name)
            {
                continue;
            }
            if self.allowance == 0 && path != names::STASH_LOG {
                self.leave_out(at, if path::is_within(at, b"refs") { TOO_MANY_REFS } else { "too-large" });
                continue;
            }
            self.allowance = self.allowance.saturating_sub(1);
            let entry = match kind {
                _ if self.is_forgotten(&path) => Some(self.leave_forgotten(&path, kind == Kind::Folder)),
                Kind::Folder if matches!(&path[..], b"modules" | b"worktrees") => self.find_inner(&path, 0),
                Kind::Folder => match self.tolerate(&path, dir.child(&name)) {
                    Some(child) => self.folder(&child, &path)?,
                    None => None,
                },
                _ => self.file(dir, &name, &path)?,
            };
            entries.extend(entry.map(|entry| (name, entry)));
        }
        let id: FolderId =
            folder::write(self.pack, entries.iter().map(|(name, entry)| (&name[..], *entry, None)))?;
        Ok(Some(Entry::Folder { id, mode: stat.stamp.mode }))
    }

    fn is_forgotten(&self, path: &[u8]) -> bool {
        let forgotten = &self.site.forgotten;
        !forgotten.is_empty()
            && forgotten.contains(&path::join(&path::from_text(&self.new.unit.about.place), path))
    }

    fn leave_forgotten(&mut self, path: &[u8], folder: bool) -> Entry {
        self.new.unit.about.partial = true;
        *self.found.entry(path.to_vec()).or_insert(Entry::Uncovered {
            reason: Reason::Forgotten,
            folder,
            mark: 0,
            seen: None,
        })
    }

    /// A submodule's name may have slashes, so its git folder can lie deeper.
    fn find_inner(&mut self, at: &[u8], depth: usize) -> Option<Entry> {
        let dir = self.tolerate(at, Dir::open(&full_path(self.top, at)))?;
        let stamp = self.tolerate(at, dir.own_stat())?.stamp;
        self.rest_on(at, stamp, true);
        for (name, kind) in self.tolerate(at, dir.list())? {
            let path = path::join(at, &name);
            match kind {
                _ if path::staged_by(&name).is_some() => {}
                Kind::Folder if full_path(self.top, &path).join("HEAD").is_file() => {
                    self.new.inner.push(full_path(self.top, &path))
                }
                Kind::Folder if depth < 16 => _ = self.find_inner(&path, depth + 1),
                _ => self.new.unit.about.partial = true,
            }
        }
        None
    }

    fn file(&mut self, dir: &Dir, name: &[u8], path: &[u8]) -> Result<Option<Entry>> {
        let Some(stat) = self.tolerate(path, dir.stat(name)) else { return Ok(None) };
        let stamp = stat.stamp;
        if stat.kind == Kind::File && !path.ends_with(b".sample") {
            self.rest_on(path, stamp, has_rows(path, false));
        }
        if path == b"packed-refs" && stamp.size > LARGEST_PACKED_REFS {
            self.problem.get_or_insert(TOO_MANY_REFS);
        }
        let is_gits =
            [&b"logs"[..], b"index", b"packed-refs", b"reftable", b"FETCH_HEAD", b"shallow", b"info/refs"];
        let is_gits = has_rows(path, false) || is_gits.iter().any(|own| path::is_within(path, own));
        let entry = match (self.old.get(path).filter(|(known, _)| *known == stamp), stat.kind) {
            (Some((_, entry)), _) => *entry,
            // A daemon's socket holds nothing, but libgit2 would wait for ever on a FIFO among the refs.
            (_, Kind::Special) if path.ends_with(b".ipc") => return Ok(None),
            (_, Kind::Link) => {
                let Some(target) = self.tolerate(path, dir.read_link(name)) else { return Ok(None) };
                // What it leads to may be another repository's, and is not ours to write.
                if path::is_within(path, b"refs") || matches!(path, b"objects" | b"packed-refs") {
                    self.problem.get_or_insert(UNSUPPORTED);
                }
                Entry::Link { oid: self.pack.add(ObjectKind::Blob, &target)? }
            }
            (_, Kind::File) if stamp.size <= if is_gits { LARGEST_FILE } else { LARGEST_OTHER } => {
                let mut bytes = Vec::new();
                let read =
                    dir.open_file(name).and_then(|(file, _)| file.take(LARGEST_FILE).read_to_end(&mut bytes));
                let Some(_) = self.tolerate(path, read) else { return Ok(None) };
                Entry::File { oid: self.pack.add(ObjectKind::Blob, &bytes)?, mode: stamp.mode, origin: 0 }
            }
            (_, kind) => {
                self.leave_out(path, if kind == Kind::File { "too-large" } else { CORRUPT });
                return Ok(None);
            }
        };
        if stat.kind == Kind::File && self.site.volume.has_settled(&stamp, self.clock) {
            self.new.files.insert(path.to_vec(), (stamp, entry));
        }
        self.found.insert(path.to_vec(), entry);
        Ok(Some(entry))
    }
}
