//! Writes edits to the workspace. All new files are first written beside their places and synced, so a
//! full disk or a damaged object is met before anything has changed. Each path is then checked once more,
//! and changed by one rename or removal.
//!
//! A write that lands between that check and the rename is lost: no system offers both in one step.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ScopedJoinHandle};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::probe::{Seen, look, unless_gone};
use super::{paths_of, stale};
use crate::error::{Code, Doing, Error, Result};
use crate::os::disk::Output;
use crate::os::{self, Departed, Dir, Helper, Volume};
use crate::path::{self, RelPath};
use crate::plan::is_read_only;
use crate::progress::Progress;
use crate::store::large::Wanted;
use crate::store::{Entry, Move, ObjectKind, Objects, Version};

/// Files that are open at once, waiting to be synced.
const BATCH: usize = 128;
/// Tests that count I/O steps need them to come in one order.
const WAITING_THREADS: usize = if cfg!(test) { 1 } else { 16 };

/// One path to change. It must still be as `seen`.
pub struct Edit {
    pub path: RelPath,
    pub seen: Seen,
    pub wanted: Option<Entry>,
}

impl Edit {
    fn was_folder(&self) -> bool {
        self.seen.entry.is_some_and(Entry::is_folder)
    }

    fn wants_folder(&self) -> bool {
        self.wanted.is_some_and(Entry::is_folder)
    }

    pub(super) fn had_contents(&self) -> bool {
        self.seen.entry.is_some_and(Entry::has_contents)
    }

    fn wants_contents(&self) -> bool {
        self.wanted.is_some_and(Entry::has_contents)
    }

    /// The mode to give a large file that is otherwise as wanted.
    fn large_mode(&self) -> Option<u16> {
        let Some(Entry::Large { version, mode, .. }) = self.wanted else { return None };
        (self.seen.entry.and_then(Entry::large) == Some(version)).then_some(mode)
    }
}

pub struct Apply<'a> {
    pub root: &'a Dir,
    pub volume: Volume,
    pub objects: &'a Objects,
    pub progress: &'a Progress,
    pub restore: u64,
    /// In a rollback, the paths that have changed under us: they are passed over, and listed here.
    pub spared: Option<Mutex<BTreeSet<RelPath>>>,
    pub departed: Departed,
}

/// For steps that wait on the disk more than they work: when they wait together, they share its flushes.
/// After a failure no more are begun.
fn overlapped<T: Sync>(items: &[T], step: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut own = std::iter::from_fn(|| items.get(next.fetch_add(1, Relaxed)));
        own.try_for_each(&step).inspect_err(|_| next.store(items.len(), Relaxed))
    };
    // They outnumber the cores, and must not keep the host's event loop waiting for one.
    let help = || {
        os::give_way();
        work()
    };
    thread::scope(|scope| {
        // A thread that cannot be had only makes it slower.
        let helpers = 1..(items.len() / 2).min(WAITING_THREADS);
        let helpers: Vec<_> =
            helpers.filter_map(|_| thread::Builder::new().spawn_scoped(scope, help).ok()).collect();
        let join = |helper: ScopedJoinHandle<_>| {
            helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        helpers.into_iter().fold(work(), |result, helper| result.and(join(helper)))
    })
}

fn is_on(dir: &Dir, device: Option<u64>) -> io::Result<bool> {
    device.map_or(Ok(false), |device| Ok(dir.own_stat()?.device == device))
}

impl Apply<'_> {
    /// `edits` come parents first. When this returns they are durable; if it fails, any part may be done.
    pub fn run(&self, edits: &[Edit], moves: &[Move]) -> Result<()> {
        let unstable: HashSet<&[u8]> =
            edits.iter().filter(|e| e.was_folder() != e.wants_folder()).map(|e| &e.path[..]).collect();
        // The nearest folder that is there both before and after.
        let stage_in = |edit: &Edit| -> RelPath {
            let above: Vec<_> = path::ancestors(&edit.path).collect();
            let stable = above.partition_point(|folder| !unstable.contains(folder));
            above[..stable].last().copied().unwrap_or_default().to_vec()
        };
        let writes: Vec<(usize, &Edit)> = edits
            .iter()
            .filter(|edit| edit.wants_contents() && edit.large_mode().is_none())
            .enumerate()
            .collect();
        let mut leaving: HashMap<Version, u64> = HashMap::new();
        for version in edits.iter().filter_map(|edit| edit.seen.entry?.large()) {
            *leaving.entry(version).or_default() += 1;
        }

        for edit in edits {
            if let Some(Entry::Folder { mode, .. }) = edit.seen.entry
                && is_read_only(mode)
            {
                self.attempt(edit, || {
                    self.set_folder_mode(edit, mode | 0o700)?.sync().doing_to("sync", &edit.path)
                })?;
            }
        }
        let may_sync_volume = self.volume.local && self.root.can_sync_volume(edits.len());
        let synced_device = may_sync_volume.then(|| self.root.own_stat().map(|stat| stat.device));
        let synced_device = synced_device.transpose().doing_to("read", &[])?;
        let _packs = self.objects.keep_open(writes.len());
        self.stage_all(&writes, synced_device.is_some(), |(index, edit)| {
            self.stage(edit, &stage_in(edit), *index, synced_device, &leaving)
        })?;

        let removals: Vec<_> =
            edits.iter().filter(|edit| edit.had_contents() && !edit.wants_contents()).collect();
        self.displace(&removals, |edit| self.change(edit, "remove", edit.seen, Dir::remove_file))?;
        // What is moved needs its new folder before it can leave the old one.
        let awaited = path::all_ancestors(moves.iter().map(|own| &own.to[..]));
        let new_folders = edits.iter().filter(|edit| edit.wants_folder() && !edit.was_folder());
        let (early, late): (Vec<_>, Vec<_>) = new_folders.partition(|edit| awaited.contains(&edit.path[..]));
        for edit in early {
            self.change(edit, "create", Seen::default(), |dir, name| {
                dir.create_folder(name).and_then(|()| dir.sync())
            })?;
        }
        self.carry(moves)?;
        for edit in edits.iter().rev().filter(|edit| edit.was_folder() && !edit.wants_folder()) {
            self.change(edit, "remove", edit.seen, Dir::remove_folder)?;
        }
        for edit in late {
            self.change(edit, "create", Seen::default(), Dir::create_folder)?;
        }
        self.displace(&writes, |(index, edit)| {
            let expected = if edit.had_contents() { edit.seen } else { Seen::default() };
            let (staged_in, staged) = (stage_in(edit), path::staged_name(self.restore, *index));
            self.change(edit, "replace", expected, |dir, name| match staged_in == path::split(&edit.path).0 {
                true => dir.rename(&staged, dir, name),
                false => self.root.descend(&staged_in)?.rename(&staged, dir, name),
            })
        })?;
        for (edit, mode) in edits.iter().filter_map(|edit| Some((edit, edit.large_mode()?))) {
            self.change(edit, "set the mode of", edit.seen, |dir, name| dir.set_file_mode(name, mode))?;
        }

        self.finish_folders(edits, synced_device)
    }

    /// Makes the new files durable under their temporary names: `together` by one sync of the volume, or each by its own.
    fn stage_all(
        &self,
        writes: &[(usize, &Edit)],
        together: bool,
        stage: impl Fn(&(usize, &Edit)) -> Result<Option<Output>> + Sync,
    ) -> Result<()> {
        let stage = |write @ (_, edit): &(usize, &Edit)| {
            Ok(self.attempt(edit, || stage(write))?.flatten().map(|output| (output, edit.path.clone())))
        };
        let flusher = (together && writes.len() > BATCH).then(|| self.root.start_flusher()).flatten();
        for batch in writes.chunks(BATCH) {
            // No path has changed yet. A rollback is never cut short.
            if self.spared.is_none() {
                self.progress.check()?;
            }
            flusher.iter().for_each(Helper::wake);
            let outputs: Vec<_> =
                batch.par_iter().map(stage).filter_map(Result::transpose).collect::<Result<_>>()?;
            overlapped(&outputs, |(output, path)| output.sync().doing_to("write", path))?;
        }
        drop(flusher);
        if together { self.root.sync_volume().doing_to("sync", &[]) } else { Ok(()) }
    }

    /// For steps that take files off the disk. They wait on it, unless those files are kept open.
    fn displace<T: Sync>(&self, items: &[T], step: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
        if self.departed.has_room_for(items.len()) {
            items.par_iter().try_for_each(&step)
        } else {
            overlapped(items, step)
        }
    }

    /// Moves what the store does not have. That is durable before any folder that it was in is removed.
    fn carry(&self, moves: &[Move]) -> Result<()> {
        for Move { from, to } in moves {
            let (edit, (folder, name)) =
                (Edit { path: to.clone(), seen: Seen::default(), wanted: None }, path::split(from));
            self.change(&edit, "move", edit.seen, |into, new_name| {
                self.root.descend(folder)?.rename(name, into, new_name)
            })?;
        }
        let folders: BTreeSet<&[u8]> = paths_of(moves).into_iter().map(|path| path::split(path).0).collect();
        folders.into_iter().try_for_each(|folder| {
            unless_gone(self.root.descend(folder).and_then(|dir| dir.sync()))
                .map(drop)
                .doing_to("sync", folder)
        })
    }

    /// Gives the folders their modes, and makes all that has happened in them durable.
    fn finish_folders(&self, edits: &[Edit], synced_device: Option<u64>) -> Result<()> {
        let modes = edits.iter().rev().filter_map(|edit| match edit.wanted {
            Some(Entry::Folder { mode, .. }) => Some((edit, mode)),
            _ => None,
        });
        // Nothing inside a folder can be reached once it is closed to its owner, so those come last.
        let (open, closed): (Vec<_>, Vec<_>) = modes.partition(|(_, mode)| mode & 0o500 == 0o500);
        for (edit, mode) in &open {
            self.attempt(edit, || self.set_folder_mode(edit, *mode))?;
        }
        let is_covered = |edit: &&Edit| {
            edit.had_contents() && edit.seen.stat.is_some_and(|stat| Some(stat.device) == synced_device)
        };
        let parents = edits.iter().filter(|edit| !is_covered(edit)).map(|edit| path::split(&edit.path).0);
        let folders: BTreeSet<&[u8]> = parents.chain(open.iter().map(|(edit, _)| &edit.path[..])).collect();
        overlapped(&Vec::from_iter(folders), |folder| {
            let sync = |dir: Dir| if is_on(&dir, synced_device)? { Ok(()) } else { dir.sync() };
            unless_gone(self.root.descend(folder).and_then(sync)).map(drop).doing_to("sync", folder)
        })?;
        if synced_device.is_some() {
            self.root.sync_volume().doing_to("sync", &[])?;
        }
        for (edit, mode) in closed {
            self.attempt(edit, || self.set_folder_mode(edit, mode)?.sync().doing_to("sync", &edit.path))?;
        }
        Ok(())
    }

    /// In a rollback, turns "this has changed under us" into a path that is spared.
    fn attempt<T>(&self, edit: &Edit, step: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        match (step(), &self.spared) {
            (Err(Error { code: Code::PreviewStale, .. }), Some(spared)) => {
                spared.lock().insert(edit.path.clone());
                Ok(None)
            }
            (result, _) => result.map(Some),
        }
    }

    fn open(&self, edit: &Edit, folder: &[u8]) -> Result<Dir> {
        unless_gone(self.root.descend(folder))
            .doing_to("open the folder of", &edit.path)?
            .ok_or_else(|| stale(&edit.path))
    }

    fn set_folder_mode(&self, edit: &Edit, mode: u16) -> Result<Dir> {
        let dir = self.open(edit, &edit.path)?;
        dir.set_mode(mode).map(|()| dir).doing_to("set the mode of", &edit.path)
    }

    /// Writes the wanted file or link under a temporary name. Returns the file if it needs a sync of its own.
    fn stage(
        &self,
        edit: &Edit,
        folder: &[u8],
        index: usize,
        synced_device: Option<u64>,
        leaving: &HashMap<Version, u64>,
    ) -> Result<Option<Output>> {
        let (dir, name) = (self.open(edit, folder)?, path::staged_name(self.restore, index));
        self.progress.advance(1);
        match edit.wanted {
            Some(Entry::File { oid, mode, .. }) => {
                let mut output = dir.create_file(&name).doing_to("write", &edit.path)?;
                self.objects
                    .stream(oid, &mut |bytes| output.write_all(bytes).doing_to("write", &edit.path))?;
                let owner = edit.seen.stat.filter(|_| edit.had_contents()).map(|stat| stat.owner);
                output.set_access(mode, owner).doing_to("set the mode of", &edit.path)?;
                if is_on(&dir, synced_device).doing_to("read", folder)? {
                    return Ok(None);
                }
                output.start_writeback();
                Ok(Some(output))
            }
            Some(Entry::Large { version, mode, .. }) => {
                let leaving = leaving.get(&version).copied().unwrap_or(0);
                let heed = || if self.spared.is_none() { self.progress.check() } else { Ok(()) };
                let wanted = Wanted { path: &edit.path, version, mode, leaving };
                self.objects.large.stage(wanted, &dir, &name, &heed).map(|()| None)
            }
            Some(Entry::Link { oid }) => {
                let target = self.objects.read(oid, ObjectKind::Blob)?;
                dir.create_link(&name, &target).map(|()| None).doing_to("make the link", &edit.path)
            }
            _ => Ok(None),
        }
    }

    /// Does `act` to the edit's path, if that is still as `expected`.
    fn change(
        &self,
        edit: &Edit,
        verb: &str,
        expected: Seen,
        act: impl FnOnce(&Dir, &[u8]) -> io::Result<()>,
    ) -> Result<()> {
        // Taking one name off a file changes the stamp of its others, which must not be in the midst of their check.
        static HARD_LINKS: Mutex<()> = Mutex::new(());
        let _alone = expected.stat.filter(|stat| stat.hard_linked).map(|_| HARD_LINKS.lock());
        let (folder, name) = path::split(&edit.path);
        let checked = || {
            let dir = self.open(edit, folder)?;
            expected.stat.inspect(|stat| self.departed.keep(&dir, name, stat));
            let stat = unless_gone(dir.stat(name)).doing_to("read", &edit.path)?;
            let unchanged = match (stat, expected.stat) {
                (None, None) => true,
                (Some(now), Some(then)) if then.kind == os::Kind::Folder => now.kind == then.kind,
                (Some(now), Some(then)) if expected.settled && now.stamp == then.stamp => true,
                _ => {
                    let seen = look(&dir, name, self.volume, &self.objects.large, [expected.entry, None]);
                    seen.doing_to("read", &edit.path)?.entry == expected.entry
                }
            };
            let overtaken = |error: &io::Error| {
                os::is_gone(error)
                    || matches!(error.kind(), io::ErrorKind::DirectoryNotEmpty | io::ErrorKind::AlreadyExists)
            };
            match unchanged.then(|| act(&dir, name)) {
                Some(result) if !result.as_ref().is_err_and(overtaken) => result.doing_to(verb, &edit.path),
                _ => Err(stale(&edit.path)),
            }
        };
        self.attempt(edit, checked).map(drop)
    }
}
