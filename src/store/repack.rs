//! Finds the objects that snapshots need, and the packs that are worth rewriting.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::index::Slot;
use super::pack::{Contents, Pack, damaged};
use super::versions::{Retry, Versions};
use super::{ObjectKind, Objects, Oid, snapshot, tree};
use crate::error::{Code, Result};

/// A tree this large is worth keeping at hand, for its next version is likely a delta of it.
const LARGE_TREE: usize = 64 << 10;
/// A pack's index costs this much for each object.
const INDEX_BYTES: u64 = 28;

/// The objects that some snapshots reach, each with a hash of its path and the order it was found in.
#[derive(Default)]
pub struct Marks {
    found: HashMap<Oid, (u64, u32)>,
    /// The version of each large folder that was read last.
    recent: HashMap<u64, (Oid, Contents)>,
    /// All that there is to find, where most of what the trees name is known to be elsewhere.
    only: Option<HashSet<Oid>>,
    /// Something was missing, so what lies under it is not marked.
    pub has_gaps: bool,
}

pub(super) fn stop_if(cancelled: &AtomicBool) -> Result<()> {
    if cancelled.load(Relaxed) {
        Err(Code::Io.error("Maintenance stopped: the workspace is closing."))
    } else {
        Ok(())
    }
}

impl Marks {
    /// For a few packs of many. `has_gaps` then says nothing.
    pub fn within(objects: &Objects) -> Self {
        Self { only: Some(objects.select(|_| true).into_iter().collect()), ..Self::default() }
    }

    /// Marks all that a snapshot reaches among `objects`, and returns the stored bytes that this adds.
    /// Snapshots should come newest first. What is missing is passed over; what cannot be read is an error.
    pub fn add(&mut self, objects: &Objects, snapshot: Oid, cancelled: &AtomicBool) -> Result<u64> {
        let mut bytes = 0;
        let mut pending = vec![(snapshot, ObjectKind::Commit, 0)];
        while let Some((oid, kind, place)) = pending.pop() {
            if self.contains(oid) {
                continue;
            }
            let Some((pack, slot)) = objects.locate(oid) else {
                self.has_gaps = true;
                continue;
            };
            self.found.insert(oid, (place, self.found.len() as u32));
            bytes += slot.length + INDEX_BYTES;
            let child = |name: &[u8], kind: ObjectKind| {
                let mut hasher = DefaultHasher::new();
                (place, name, kind as u8).hash(&mut hasher);
                hasher.finish()
            };
            match kind {
                ObjectKind::Blob | ObjectKind::Tag => {}
                ObjectKind::Commit => {
                    let links = snapshot::commit_links(&objects.read(oid, kind)?);
                    let (tree, parent) = links.ok_or_else(|| damaged(oid))?;
                    pending.push((tree, ObjectKind::Tree, child(b"", ObjectKind::Tree)));
                    pending.extend(parent.map(|parent| (parent, kind, child(b"", kind))));
                }
                ObjectKind::Tree => {
                    stop_if(cancelled)?;
                    let contents = pack.open()?.read_beside(slot, self.recent.get(&place))?;
                    let entries = tree::decode(&contents.1).filter(|_| contents.0 == kind);
                    for entry in entries.ok_or_else(|| damaged(oid))? {
                        let is_here = self.only.as_ref().is_none_or(|only| only.contains(&entry.oid));
                        if is_here && !self.found.contains_key(&entry.oid) {
                            let kind = if entry.mode == tree::FOLDER { kind } else { ObjectKind::Blob };
                            pending.push((entry.oid, kind, child(entry.name, kind)));
                        }
                    }
                    if contents.1.len() > LARGE_TREE {
                        self.recent.insert(place, (oid, contents));
                    }
                }
            }
        }
        Ok(bytes)
    }

    pub fn contains(&self, oid: Oid) -> bool {
        self.found.contains_key(&oid)
    }

    /// Sorts objects into the versions of each path, newest first. One that is not marked stands alone.
    pub(super) fn by_path<'a>(&self, oids: &'a mut [Oid]) -> impl Iterator<Item = &'a [Oid]> {
        let place = |oid: &Oid| self.found.get(oid).map(|(place, _)| *place);
        oids.sort_by_cached_key(|oid| self.found.get(oid).copied());
        oids.chunk_by(move |a, b| place(a).is_some() && place(a) == place(b))
    }
}

impl Objects {
    /// The packs worth merging: from the smallest up, until one dwarfs all before it. Each byte is thus
    /// copied only a logarithmic number of times.
    pub fn small_packs(&self) -> Self {
        const ALWAYS_SMALL: u64 = 1 << 20;
        let (mut total, mut count) = (0, 0);
        for (position, pack) in self.packs.iter().rev().enumerate() {
            if pack.bytes <= ALWAYS_SMALL.max(2 * total) {
                count = position + 1;
            }
            total += pack.bytes;
        }
        Self::of(self.packs[self.packs.len() - if count > 1 { count } else { 0 }..].to_vec())
    }

    /// The packs of which more than `tolerance` parts in a hundred are unmarked or duplicates.
    pub fn wasteful_packs(&self, marks: &Marks, tolerance: u64) -> Self {
        let wanted = |pack: &&Arc<Pack>| {
            let needed = |slot: &Slot| {
                marks.contains(slot.oid)
                    && self.locate(slot.oid).is_some_and(|(first, _)| Arc::ptr_eq(first, pack))
            };
            let waste: u64 = pack.slots.iter().filter(|slot| !needed(slot)).map(|slot| slot.length).sum();
            waste * 100 > pack.bytes * tolerance
        };
        Self::of(self.packs.iter().filter(wanted).cloned().collect())
    }

    /// The packs that would shrink by more than `tolerance` parts in a hundred if rewritten as one, because they
    /// hold like versions of a path. Those within `merging` are about to be, and are not compared.
    pub fn alike_packs(
        &self,
        marks: &Marks,
        tolerance: u64,
        merging: &Self,
        retry: Retry,
        cancelled: &AtomicBool,
    ) -> Result<Self> {
        const WORTH_COMPARING: u64 = 512;
        let mut oids = self.select(|oid| marks.contains(oid));
        let (mut pairs, mut savings) = (Vec::new(), HashMap::<&Path, u64>::new());
        for pair in marks.by_path(&mut oids).flat_map(|versions| versions.windows(2)) {
            let ((newer_pack, _), (older_pack, older)) = (self.require(pair[0])?, self.require(pair[1])?);
            let packs = [newer_pack, older_pack];
            let is_untried = retry == Retry::Yes || !Arc::ptr_eq(newer_pack, older_pack);
            if is_untried && older.length >= WORTH_COMPARING && !packs.iter().all(|pack| merging.holds(pack))
            {
                stop_if(cancelled)?;
                let Some(delta) = Versions::new(self).delta(pair[0], pair[1])? else { continue };
                for pack in packs {
                    *savings.entry(&pack.path).or_default() +=
                        older.length.saturating_sub(delta.len() as u64);
                }
                pairs.push(packs);
            }
        }
        pairs.retain(|packs| packs.iter().all(|pack| savings[&*pack.path] * 100 > pack.bytes * tolerance));
        let is_paired = |pack: &&Arc<Pack>| pairs.iter().flatten().any(|paired| Arc::ptr_eq(paired, pack));
        Ok(Self::of(self.packs.iter().filter(is_paired).cloned().collect()))
    }

    /// The packs here that are in either.
    pub fn either(&self, a: &Self, b: &Self) -> Self {
        Self::of(self.packs.iter().filter(|pack| a.holds(pack) || b.holds(pack)).cloned().collect())
    }

    fn holds(&self, pack: &Pack) -> bool {
        self.packs.iter().any(|own| own.path == pack.path)
    }

    pub fn holds_all(&self, other: &Self) -> bool {
        other.packs.iter().all(|pack| self.holds(pack))
    }

    pub fn without(&self, other: &Self) -> Self {
        Self::of(self.packs.iter().filter(|pack| !other.holds(pack)).cloned().collect())
    }

    pub fn except(&self, paths: &[PathBuf]) -> Self {
        Self::of(self.packs.iter().filter(|pack| !paths.contains(&pack.path)).cloned().collect())
    }

    /// The objects here for which `wanted` holds, each once.
    pub fn select(&self, wanted: impl Fn(Oid) -> bool) -> Vec<Oid> {
        let all = self.packs.iter().flat_map(|pack| &pack.slots).map(|slot| slot.oid);
        let mut oids: Vec<Oid> = all.filter(|oid| wanted(*oid)).collect();
        oids.sort_unstable();
        oids.dedup();
        oids
    }

    /// What these objects take as they are stored now.
    pub fn stored_bytes(&self, oids: &[Oid]) -> u64 {
        oids.iter().filter_map(|oid| self.locate(*oid)).map(|(_, slot)| slot.length + INDEX_BYTES).sum()
    }
}
