//! Large files after the snapshot that found them: copied in the background, and let go of when room is needed.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Engine, Workspace};
use crate::api::Scope;
use crate::error::{Code, Doing, Result};
use crate::os::disk::Lock;
use crate::os::{self, Dir};
use crate::restore;
use crate::store::large::{self, Holding};
use crate::store::{Difference, Oid, Snapshot, Version};
use crate::timeline::Retention;

/// A file that has left the workspace is the very thing that someone will ask for.
const KEEP_MS: u64 = 7 * 24 * 3600 * 1000;

impl Engine {
    fn free_bytes(&self) -> Result<u64> {
        let dir = &self.store.layout.dir;
        let (free, total) = os::free_space(dir).doing("measure the free space of", dir)?;
        Ok(free.saturating_sub(os::disk_reserve(total)))
    }

    fn bytes_with(&self, holdings: &[Holding]) -> u64 {
        self.store.objects.bytes() + holdings.iter().map(|holding| holding.bytes).sum::<u64>()
    }

    /// Copies may fill half of the disk's free space, and of the quota three quarters.
    fn room_for_copies(&self) -> Result<u64> {
        let taken = self.bytes_with(&self.store.objects.large.holdings()?);
        Ok((self.settings.max_store_bytes / 4 * 3).saturating_sub(taken).min(self.free_bytes()? / 2))
    }

    pub(super) fn versions_in(&self, snapshots: impl IntoIterator<Item = Oid>) -> Result<HashSet<Version>> {
        let (objects, mut lists, mut versions) = (&self.store.objects, HashSet::new(), HashSet::new());
        for id in snapshots.into_iter().filter(|id| objects.contains(*id)) {
            let list = Snapshot::read(objects, id)?.annex.large;
            versions.extend(large::read_list(objects, list.filter(|list| lists.insert(*list)))?);
        }
        Ok(versions)
    }

    /// Lets go of the large files that nothing can restore, and then of the oldest while the quota or the disk asks
    /// for it. The disk is to have `wanted` bytes free beside its reserve. Returns the versions that snapshots name.
    pub(super) fn release_large(&mut self, wanted: u64) -> Result<HashSet<Version>> {
        let (files, state) = (&self.store.objects.large, &self.timeline.state);
        if !self.store.layout.large().exists() {
            return Ok(HashSet::new());
        }
        let (holdings, retention) = (files.holdings()?, Retention::new(state, os::now_ms()));
        let present = self.versions_in(state.head)?;
        let needed = self.versions_in([retention.protected(), self.needed_now()?].concat())?;
        let mut named = self.versions_in(retention.live())?;
        named.extend(&needed);
        let mut away = Vec::new();
        for holding in &holdings {
            let time = files.time_away(holding.version, present.contains(&holding.version))?;
            away.extend((!needed.contains(&holding.version)).then_some((time, holding)));
        }
        away.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
        let mut excess = self.bytes_with(&holdings).saturating_sub(self.settings.max_store_bytes);
        let mut lack = wanted.max(1).saturating_sub(self.free_bytes()?);
        for (time, Holding { version, is_copy, bytes }) in away {
            let is_old = time > KEEP_MS;
            // With the scope off, a link to a file that is still there only gets in the way of `gzip`.
            let is_unwanted = *bytes == 0 && !self.settings.protect.has(Scope::Large);
            let is_useless = !named.contains(version) && (is_old || *is_copy || *bytes == 0);
            if is_unwanted || is_useless || (*bytes > 0 && (lack > 0 || (is_old && excess > 0))) {
                files.release(*version)?;
                (excess, lack) = (excess.saturating_sub(*bytes), lack.saturating_sub(*bytes));
            }
        }
        Ok(named)
    }

    /// Makes sure that the store has the large files that these edits take off the disk.
    pub(super) fn secure_large(&mut self, edits: &[Difference]) -> Result<()> {
        let leaving = edits.iter().filter_map(|edit| Some((&edit.path, edit.before?.large()?)));
        let (files, heed) = (&self.store.objects.large, || self.progress.check());
        for (path, version) in leaving {
            let root = Dir::open(&self.root.path).doing("open the workspace", &self.root.path)?;
            if !files.confirm(&root, path, version, &heed)? {
                self.scanner.look_again(path);
                return Err(restore::stale(path));
            }
            if !files.has(version) {
                let seen = self.scanner.sighting(path).ok_or_else(|| restore::stale(path))?;
                let copied = files.copy(&root, path, seen, true, &heed)?;
                files.adopt(&root, path, copied.ok_or_else(|| restore::stale(path))?)?;
            }
        }
        Ok(())
    }
}

impl Workspace {
    /// Tests that count I/O steps leave it to `maintain`.
    pub(super) fn copy_large_if_due(self: &Arc<Self>, engine: &Engine) {
        if cfg!(test)
            || !engine.scanner.has_new_large
            || self.closing.load(Relaxed)
            || self.is_copying.swap(true, Relaxed)
        {
            return;
        }
        // After a failure the links stay, and the next large file or maintenance tries again.
        let started = self.in_background(|workspace| {
            let _ = workspace.copy_large(&workspace.closing);
            workspace.is_copying.store(false, Relaxed);
        });
        self.is_copying.fetch_and(started.is_ok(), Relaxed);
    }

    /// Gives each large file a copy, the smallest first, or where there is no room a checksum. Returns the lock
    /// that keeps others from copying, unless it was stopped.
    pub(super) fn copy_large(self: &Arc<Self>, stop: &AtomicBool) -> Result<Option<Lock>> {
        let heed = || {
            if stop.load(Relaxed) { Err(Code::Cancelled.error("The call was cancelled.")) } else { Ok(()) }
        };
        self.engine.lock().scanner.has_new_large = false;
        let Some(lock) = Lock::wait_unless(&self.layout().copying_lock(), stop)? else { return Ok(None) };
        loop {
            let (root, files, mut found, mut room) = self.locked(|engine| {
                engine.scanner.has_new_large = false;
                let found = engine.scanner.large_files();
                let room = if found.is_empty() { 0 } else { engine.room_for_copies()? };
                Ok((engine.root.path.clone(), engine.store.objects.large.clone(), found, room))
            })?;
            found.sort_by_key(|(_, seen)| seen.version.size);
            for (path, seen) in found.into_iter().filter(|(_, seen)| !files.has_copy(seen.version)) {
                let (keep, Ok(root)) = (seen.version.size <= room, Dir::open(&root)) else { break };
                match (keep || !files.is_checked(seen.version))
                    .then(|| files.copy(&root, &path, seen, keep, &heed))
                {
                    _ if heed().is_err() => return Ok(None),
                    Some(copied) => {
                        copied?.map_or(Ok(()), |copied| self.locked(|_| files.adopt(&root, &path, copied)))?
                    }
                    None => {}
                }
                room -= if keep { seen.version.size } else { 0 };
            }
            if !self.engine.lock().scanner.has_new_large {
                return Ok(Some(lock));
            }
        }
    }

    pub(super) fn maintain_large(self: &Arc<Self>, stop: &AtomicBool) -> Result<()> {
        if !self.layout().large().exists() {
            return Ok(());
        }
        self.locked(|engine| engine.release_large(0))?;
        let Some(_lock) = self.copy_large(stop)? else { return Ok(()) };
        self.locked(|engine| {
            engine.release_large(0).and_then(|named| engine.store.objects.large.tidy(&named))
        })
    }
}
