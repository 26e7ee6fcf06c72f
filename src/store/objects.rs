//! The objects of a store: a view of its packs at one moment.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::folder::{self, FolderId};
use super::index::Slot;
use super::pack::{Pack, Reader, damaged};
use super::{LargeFiles, Layout, Listing, ObjectKind, Oid};
use crate::api::Scopes;
use crate::error::{Result, corrupt};
use crate::os::disk;

#[derive(Clone, Default)]
pub struct Objects {
    /// Largest first, since that is where most lookups end.
    pub(super) packs: Vec<Arc<Pack>>,
    /// The folders that one operation has read, and how many entries they have in all.
    listings: Arc<Mutex<(Listings, usize)>>,
    /// The scopes whose files read as covered.
    pub view: Scopes,
    pub large: LargeFiles,
}

type Listings = HashMap<(FolderId, Scopes), Arc<Listing>>;

/// About 15 MiB: both sides of a change to every folder of 100,000 files.
const MOST_CACHED_ENTRIES: usize = 200_000;

impl Objects {
    pub(super) fn of(packs: Vec<Arc<Pack>>) -> Self {
        Self { packs, ..Self::default() }
    }

    /// For a reader without the store's lock, to whom any object may turn out to be missing.
    pub fn glimpse(layout: &Layout) -> Result<Self> {
        let mut packs = Vec::new();
        for name in disk::list(&layout.packs())?.iter().filter(|name| name.ends_with(".pack")) {
            packs.extend(Pack::at(layout.packs().join(name))?.map(Arc::new));
        }
        packs.sort_by_key(|pack| std::cmp::Reverse(pack.bytes));
        Ok(Self { large: LargeFiles::of(layout), ..Self::of(packs) })
    }

    pub fn in_view(&self, view: Scopes) -> Self {
        Self { view, ..self.clone() }
    }

    pub fn listing(&self, id: FolderId) -> Result<Arc<Listing>> {
        // Only notes keep anything for a scope.
        let key = (id, if id.notes.is_some() { self.view } else { Scopes::default() });
        if let Some(listing) = self.listings.lock().0.get(&key) {
            return Ok(listing.clone());
        }
        let listing = Arc::new(folder::read(self, id)?.in_view(self.view));
        let (cached, entries) = &mut *self.listings.lock();
        *entries += listing.iter().len();
        if *entries > MOST_CACHED_ENTRIES {
            (*cached, *entries) = (HashMap::new(), listing.iter().len());
        }
        cached.insert(key, listing.clone());
        Ok(listing)
    }

    /// Gives back their memory, and lets the next operation notice damage.
    pub fn forget_listings(&self) {
        *self.listings.lock() = Default::default();
    }

    /// For about so many reads. While the result lives, they need not each open their pack.
    pub fn keep_open(&self, reads: usize) -> Vec<Reader<'_>> {
        const MOST_OPEN: usize = 32;
        self.packs.iter().take(MOST_OPEN.min(reads / 8)).filter_map(|pack| pack.open().ok()).collect()
    }

    pub fn locate(&self, oid: Oid) -> Option<(&Arc<Pack>, &Slot)> {
        self.packs.iter().find_map(|pack| Some((pack, pack.find(oid)?)))
    }

    pub(super) fn require(&self, oid: Oid) -> Result<(&Arc<Pack>, &Slot)> {
        self.locate(oid).ok_or_else(|| corrupt(format_args!("object {oid} is missing")))
    }

    pub fn contains(&self, oid: Oid) -> bool {
        self.locate(oid).is_some()
    }

    /// The object's bytes, checked against its id.
    pub fn read(&self, oid: Oid, kind: ObjectKind) -> Result<Vec<u8>> {
        let (pack, slot) = self.require(oid)?;
        let (found, bytes) = pack.open()?.read(slot)?;
        if found == kind { Ok(bytes) } else { Err(damaged(oid)) }
    }

    /// A blob's bytes, or `None` if there are more than `limit`.
    pub fn read_up_to(&self, oid: Oid, limit: u64) -> Result<Option<Vec<u8>>> {
        let (pack, slot) = self.require(oid)?;
        let mut reader = pack.open()?;
        if reader.size(slot)? > limit { Ok(None) } else { Ok(Some(reader.read(slot)?.1)) }
    }

    /// `read_up_to` for the versions of one file, newest first. Most are deltas of the one before, so each takes one step.
    pub fn read_versions(&self, versions: &[Oid], limit: u64) -> Result<Vec<Option<Vec<u8>>>> {
        let mut last = None;
        let read = |oid: &Oid| {
            let (pack, slot) = self.require(*oid)?;
            let mut reader = pack.open()?;
            if reader.size(slot)? > limit {
                return Ok(None);
            }
            let contents = reader.read_beside(slot, last.as_ref())?;
            Ok(Some(last.insert((*oid, contents)).1.1.clone()))
        };
        versions.iter().map(read).collect()
    }

    pub fn size(&self, oid: Oid) -> Result<u64> {
        let (pack, slot) = self.require(oid)?;
        pack.open()?.size(slot)
    }

    /// Hands an object of any size to `sink`. It is known to be sound only once this returns.
    pub fn stream(&self, oid: Oid, sink: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (pack, slot) = self.require(oid)?;
        pack.open()?.stream(slot, sink)
    }

    /// Checks that an object of any size can be read back.
    pub fn check(&self, oid: Oid) -> Result<()> {
        let (pack, slot) = self.require(oid)?;
        pack.open()?.check(slot)
    }

    pub fn bytes(&self) -> u64 {
        self.packs.iter().map(|pack| pack.bytes).sum()
    }

    pub fn pack_count(&self) -> usize {
        self.packs.len()
    }
}
