//! Finds the objects that snapshots need, and copies them out of old packs into one new pack.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::index::Slot;
use super::pack::{Form, Pack, Reader, STREAM_ABOVE, damaged};
use super::writer::Written;
use super::{ObjectKind, Objects, Oid, PackWriter, delta, snapshot, tree};
use crate::error::{Code, Result};

/// Bounds the cost of reading an old version.
const LONGEST_CHAIN: usize = 24;
/// A pack's index costs this much for each object.
const INDEX_BYTES: u64 = 28;

/// The objects that some snapshots reach, each with a hash of its path and the order it was found in.
#[derive(Default)]
pub struct Marks {
    found: HashMap<Oid, (u64, u32)>,
    /// Something was missing, so what lies under it is not marked.
    pub has_gaps: bool,
}

fn stop_if(cancelled: &AtomicBool) -> Result<()> {
    if cancelled.load(Relaxed) {
        Err(Code::Io.error("Maintenance stopped: the workspace is closing."))
    } else {
        Ok(())
    }
}

impl Marks {
    /// Marks all that a snapshot reaches among `objects`, and returns the stored bytes that this adds.
    /// Snapshots should come newest first. What is missing is passed over; what cannot be read is an error.
    pub fn add(&mut self, objects: &Objects, snapshot: Oid, cancelled: &AtomicBool) -> Result<u64> {
        let mut bytes = 0;
        let mut pending = vec![(snapshot, ObjectKind::Commit, 0)];
        while let Some((oid, kind, place)) = pending.pop() {
            if self.contains(oid) {
                continue;
            }
            let Some((_, slot)) = objects.locate(oid) else {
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
                ObjectKind::Blob => {}
                ObjectKind::Commit => {
                    let links = snapshot::commit_links(&objects.read(oid, kind)?);
                    let (tree, parent) = links.ok_or_else(|| damaged(oid))?;
                    pending.push((tree, ObjectKind::Tree, child(b"", ObjectKind::Tree)));
                    pending.extend(parent.map(|parent| (parent, kind, child(b"", kind))));
                }
                ObjectKind::Tree => {
                    stop_if(cancelled)?;
                    for entry in tree::decode(&objects.read(oid, kind)?).ok_or_else(|| damaged(oid))? {
                        if !self.found.contains_key(&entry.oid) {
                            let kind = if entry.mode == tree::FOLDER { kind } else { ObjectKind::Blob };
                            pending.push((entry.oid, kind, child(entry.name, kind)));
                        }
                    }
                }
            }
        }
        Ok(bytes)
    }

    pub fn contains(&self, oid: Oid) -> bool {
        self.found.contains_key(&oid)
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

    /// The packs of which more than `tolerance` parts in a hundred are unmarked or duplicates, and `also`.
    pub fn wasteful_packs(&self, marks: &Marks, tolerance: u64, also: &Self) -> Self {
        let wanted = |pack: &&Arc<Pack>| {
            let needed = |slot: &Slot| {
                marks.contains(slot.oid)
                    && self.locate(slot.oid).is_some_and(|(first, _)| Arc::ptr_eq(first, pack))
            };
            let waste: u64 = pack.slots.iter().filter(|slot| !needed(slot)).map(|slot| slot.length).sum();
            waste * 100 > pack.bytes * tolerance || also.holds(pack)
        };
        Self::of(self.packs.iter().filter(wanted).cloned().collect())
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

/// Writes `oids` from `source` into one pack. The newest version of a path is stored whole, and each older
/// one as a delta of the next newer, so that expiring the oldest never makes another larger.
pub fn write(
    source: &Objects,
    mut oids: Vec<Oid>,
    marks: &Marks,
    temporary: PathBuf,
    cancelled: &AtomicBool,
) -> Result<Option<Written>> {
    let nothing = Objects::default();
    let output = PackWriter::new(&nothing, Some(temporary));
    let place = |oid: &Oid| marks.found.get(oid).map(|(place, _)| *place);
    oids.sort_by_cached_key(|oid| marks.found.get(oid).copied());
    for versions in oids.chunk_by(|a, b| place(a).is_some() && place(a) == place(b)) {
        let mut chain = Chain { source, output: &output, newer: None, depth: 0 };
        for oid in versions {
            stop_if(cancelled)?;
            chain.push(*oid)?;
        }
    }
    output.finish()
}

/// The versions of one path, newest first.
struct Chain<'a> {
    source: &'a Objects,
    output: &'a PackWriter<'a>,
    /// The version before this one, with its contents if they had to be read.
    newer: Option<(Oid, Option<Contents>)>,
    depth: usize,
}

type Contents = (ObjectKind, Vec<u8>);

fn read_small(reader: &mut Reader, slot: &Slot) -> Result<Option<Contents>> {
    (reader.size(slot)? <= STREAM_ABOVE).then(|| reader.read(slot)).transpose()
}

impl Chain<'_> {
    fn push(&mut self, oid: Oid) -> Result<()> {
        let (pack, slot) = self.source.require(oid)?;
        let mut reader = pack.open()?;
        let form = reader.header(slot)?.form;
        let newer = self.newer.replace((oid, None)).filter(|_| self.depth < LONGEST_CHAIN);
        self.depth += 1;
        match (&form, newer) {
            (Form::Delta { base, by_id: true }, Some((newer, _))) if base.oid == newer => {
                return self.output.copy(&mut reader, slot);
            }
            // Both were in one pack, so a delta was tried before.
            (Form::Whole(_), Some((newer, _))) if pack.find(newer).is_some() => {}
            (_, Some((newer, known))) => {
                let (newer_pack, newer_slot) = self.source.require(newer)?;
                let base =
                    if known.is_some() { known } else { read_small(&mut newer_pack.open()?, newer_slot)? };
                let contents = read_small(&mut reader, slot)?;
                let pair = base.as_ref().zip(contents.as_ref()).filter(|(base, own)| base.0 == own.0);
                let delta = pair.and_then(|(base, own)| {
                    // The old copy is about to be deleted, so the delta must be known to work.
                    delta::encode(&base.1, &own.1)
                        .filter(|d| delta::apply(&base.1, d).as_ref() == Some(&own.1))
                });
                self.newer = Some((oid, contents));
                if let Some(delta) = delta {
                    return self.output.add_delta(oid, newer, &delta);
                }
            }
            (_, None) => {}
        }
        self.depth = 0;
        match form {
            Form::Whole(_) => self.output.copy(&mut reader, slot),
            Form::Delta { .. } => {
                reader.read(slot).and_then(|(kind, bytes)| self.output.add(kind, &bytes)).map(drop)
            }
        }
    }
}
