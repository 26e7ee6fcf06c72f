//! The store: a bare git repository of packs, outside the workspace and shared by all its processes.
//!
//! Two rules keep it whole through any crash. An object is durable before anything names it. A pack is
//! deleted only when all of it that is still needed is durable in another.

mod browser;
pub mod delta;
pub mod folder;
pub mod index;
mod kept;
pub mod large;
mod layout;
mod listing;
pub mod mark;
pub mod marker;
mod objects;
mod oid;
pub mod outside;
mod pack;
pub mod refs;
pub mod register;
pub mod repack;
mod rewrite;
pub mod sift;
pub mod snapshot;
pub mod tree;
pub mod versions;
mod writer;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use browser::Browser;
pub use folder::{Entry, FolderId, Reason};
pub use large::{LargeFiles, Version};
pub use layout::Layout;
pub use listing::Listing;
pub use objects::Objects;
pub use oid::{ObjectKind, Oid};
use pack::Pack;
pub use pack::{STREAM_ABOVE, take_offset};
pub use rewrite::Rewrite;
pub use snapshot::{Annex, Difference, GitState, Move, Snapshot};
pub use writer::{PackWriter, Written, hash_stream};

use crate::error::{Code, Result};
use crate::os::{self, Stamp, disk};

/// Every method needs the store's lock.
pub struct Store {
    pub layout: Layout,
    pub objects: Objects,
    /// Each pack's stamp when we first saw it. Packs never change, so another stamp means a check.
    pub stamps: HashMap<PathBuf, Stamp>,
    /// Objects have gone since this was last cleared, so ids that the scanner remembers may dangle.
    pub lost_objects: bool,
    /// What the store may take beyond its quota for now, because it is past it and cannot drop enough yet.
    pub overdraft: u64,
    /// A pack's name may not be durable yet: its writer can have died before it synced the folder.
    unsynced: bool,
}

impl Store {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            objects: Objects::default(),
            stamps: HashMap::new(),
            lost_objects: false,
            overdraft: 0,
            unsynced: false,
        }
    }

    /// Whether there are packs, and the folder has the names of those that we know, and of no others.
    pub fn has_same_packs(&self) -> Result<bool> {
        let (names, packs) = (disk::list(&self.layout.packs())?, &self.objects.packs);
        let known: HashSet<_> = packs.iter().filter_map(|pack| pack.path.file_stem()?.to_str()).collect();
        let mut stems =
            names.iter().filter_map(|name| name.strip_suffix(".pack").or(name.strip_suffix(".idx")));
        Ok(!packs.is_empty()
            && stems.clone().count() == 2 * packs.len()
            && stems.all(|stem| known.contains(stem)))
    }

    /// Catches up with what other processes, git or an accident did to the packs.
    pub fn refresh(&mut self) -> Result<()> {
        let folder = self.layout.packs();
        let mut old: HashMap<&Path, &Arc<Pack>> = self.objects.packs.iter().map(|p| (&*p.path, p)).collect();
        let (mut packs, mut suspects) = (Vec::new(), Vec::new());
        let names = disk::list(&folder)?;
        for path in names.iter().filter(|name| name.ends_with(".pack")).map(|name| folder.join(name)) {
            let Some(stamp) = disk::stamp(&path)? else { continue };
            let index_stamp = disk::stamp(&path.with_extension("idx"))?;
            if let Some(pack) = old.get(&*path).copied().filter(|pack| pack.stamp == stamp) {
                // What we remember serves even while the index cannot be written.
                let mended =
                    (pack.index_stamp != index_stamp).then(|| pack.mended(&self.layout.scratch()).ok()?);
                packs.push(mended.flatten().map_or_else(|| pack.clone(), Arc::new));
                old.remove(&*path);
                continue;
            }
            if index_stamp.is_none() {
                continue;
            }
            self.unsynced = true;
            let Some(pack) = Pack::load(path.clone(), stamp)?.map(Arc::new) else {
                self.set_aside(&path)?;
                self.lost_objects = true;
                continue;
            };
            let rewritten = |seen: &Stamp| (seen.size, seen.modified) != (stamp.size, stamp.modified);
            if self.stamps.get(&path).is_some_and(rewritten) {
                suspects.push(pack.clone());
            }
            packs.push(pack);
        }
        packs.sort_by_key(|pack| std::cmp::Reverse(pack.bytes));
        let mut objects = Objects::of(packs);
        objects.large = LargeFiles::of(&self.layout);
        self.lost_objects |=
            old.values().flat_map(|pack| &pack.slots).any(|slot| !objects.contains(slot.oid));
        self.objects = objects;
        let repaired = suspects.iter().try_for_each(|pack| self.repair_pack(pack));
        if repaired.is_ok() {
            self.stamps = self.objects.packs.iter().map(|pack| (pack.path.clone(), pack.stamp)).collect();
        } else {
            // Forgetting the packs makes the next refresh suspect them again.
            self.objects = Objects::default();
        }
        repaired
    }

    /// Finds damage to an index that has left its stamp as it was.
    pub fn mend_indexes(&self) -> Result<()> {
        self.objects.packs.iter().try_for_each(|pack| pack.mended(&self.layout.scratch()).map(drop))
    }

    /// Reads every object back, and drops those that are damaged, so that snapshots store them afresh.
    pub fn repair(&mut self) -> Result<()> {
        self.objects.packs.clone().iter().try_for_each(|pack| self.repair_pack(pack))
    }

    fn repair_pack(&mut self, pack: &Arc<Pack>) -> Result<()> {
        let mut sound = Vec::new();
        let mut reader = pack.open()?;
        for slot in &pack.slots {
            match reader.check(slot) {
                Err(error) if error.code == Code::StoreCorrupt => {}
                other => sound.push(other.map(|()| slot.oid)?),
            }
        }
        drop(reader);
        if sound.len() == pack.slots.len() {
            return Ok(());
        }
        let source = Objects::of(vec![pack.clone()]);
        let (marks, never) = (repack::Marks::default(), AtomicBool::new(false));
        let salvaged = versions::write(
            &source,
            sound,
            &marks,
            versions::Retry::No,
            self.layout.temporary_pack(),
            &never,
        )?;
        self.publish(salvaged)?;
        self.set_aside(&pack.path)?;
        self.objects.packs = self.objects.without(&source).packs;
        self.lost_objects = true;
        Ok(())
    }

    /// Moves a damaged pack to where git's own tools can still have a go at it.
    fn set_aside(&self, pack: &Path) -> Result<()> {
        let folder = self.layout.damaged();
        disk::create_folders(&folder)?;
        let name = pack.file_name().unwrap_or_default().display();
        disk::remove(&pack.with_extension("idx"))?;
        disk::rename(pack, &folder.join(format!("{}-{name}", os::now_ms())))
    }

    pub fn writer(&self) -> PackWriter<'_> {
        PackWriter::new(&self.objects, Some(self.layout.temporary_pack()))
    }

    /// Adds a pack, if any, and returns its path. Afterwards every object here is durable.
    pub fn publish(&mut self, written: Option<Written>) -> Result<Option<PathBuf>> {
        let folder = self.layout.packs();
        self.unsynced |= written.is_some();
        let path = written.map(|written| written.publish(&folder)).transpose()?;
        if self.unsynced {
            disk::sync_folder(&folder)?;
            self.unsynced = false;
        }
        if let Some(path) = &path {
            let stamp = disk::stamp(path)?.unwrap_or_default();
            let pack = Pack::load(path.clone(), stamp)?
                .ok_or_else(|| crate::error::corrupt("a new pack is unreadable"))?;
            self.stamps.insert(path.clone(), stamp);
            self.objects.packs.retain(|old| old.path != *path);
            let position = self.objects.packs.partition_point(|other| other.bytes > pack.bytes);
            self.objects.packs.insert(position, Arc::new(pack));
        }
        Ok(path)
    }

    /// All of them that is still needed must be durable in other packs.
    pub fn delete_packs(&mut self, old: &Objects) -> Result<()> {
        // After a `git gc` these may describe the packs, and git rebuilds them when it wants them.
        for summary in ["pack/multi-pack-index", "info/commit-graph", "info/packs"] {
            disk::remove(&self.layout.git().join("objects").join(summary))?;
        }
        for pack in &old.packs {
            for extension in ["pack", "idx", "rev", "bitmap", "mtimes"] {
                disk::remove(&pack.path.with_extension(extension))?;
            }
        }
        disk::sync_folder(&self.layout.packs())?;
        self.refresh()
    }

    /// Deletes all that may hold objects and is no pack of ours: work in progress, damaged packs, and what git has
    /// made. Needs the locks of maintenance and of copying too.
    pub fn remove_strays(&self) -> Result<()> {
        let Layout { dir, .. } = &self.layout;
        let is_ours = |name: &str| {
            let path = self.layout.packs().join(name).with_extension("pack");
            self.objects.packs.iter().any(|pack| pack.path == path)
        };
        disk::clear(&self.layout.packs(), |name| !is_ours(name))?;
        disk::clear(&self.layout.git().join("objects"), |name| name != "pack")?;
        disk::clear(&self.layout.damaged(), |_| true)?;
        disk::clear(&self.layout.repositories(), |name| name.contains('.'))?;
        disk::clear(dir, |name| name.ends_with(".tmp") || name.ends_with(".idx"))
    }

    /// Deletes what crashes left behind. A pack without an index is set aside, as it may be a whole one.
    pub fn sweep_leftovers(&self) -> Result<()> {
        const KEEP_DAMAGED_MS: u64 = 7 * 24 * 3600 * 1000;
        let (packs, damaged) = (self.layout.packs(), self.layout.damaged());
        for path in disk::list(&packs)?.iter().map(|name| packs.join(name)) {
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("pack") if disk::stamp(&path.with_extension("idx"))?.is_none() => {
                    self.set_aside(&path)?
                }
                Some("idx") if disk::stamp(&path.with_extension("pack"))?.is_none() => disk::remove(&path)?,
                _ => {}
            }
        }
        for name in disk::list(&damaged)? {
            let since = name.split('-').next().and_then(|time| time.parse::<u64>().ok()).unwrap_or(0);
            if os::now_ms().saturating_sub(since) > KEEP_DAMAGED_MS {
                disk::remove(&damaged.join(name))?;
            }
        }
        disk::remove(&self.layout.temporary_pack())
    }
}
