//! Writes one git pack, from any number of threads. Nothing is visible until `Written::publish`.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use libdeflater::{CompressionLvl, Compressor};
use parking_lot::Mutex;
use rayon::prelude::*;
use sha1::{Digest, Sha1};

use super::index::{self, Slot};
use super::pack::{Checksummed, REF_DELTA, Reader, damaged};
use super::{ObjectKind, Objects, Oid};
use crate::error::{Doing, Result};
use crate::os::disk::{self, Output};

const HEADER_BYTES: u64 = 12;
const MOST_POSTPONED_BYTES: usize = 16 << 20;
const WRITEBACK_EVERY: u64 = 8 << 20;

pub struct PackWriter<'a> {
    /// What is already here is not written again.
    known: &'a Objects,
    /// `None` when only measuring.
    temporary: Option<PathBuf>,
    claimed: Mutex<HashSet<Oid>>,
    postponed: Mutex<Postponed>,
    body: Mutex<Body>,
}

/// Blobs that `finish` compresses, and how many more bytes of them may be held.
#[derive(Default)]
struct Postponed {
    blobs: Vec<(Oid, Vec<u8>)>,
    room: usize,
}

struct Body {
    output: Option<BufWriter<Output>>,
    slots: Vec<Slot>,
    end: u64,
}

/// A finished, synced pack and index under their temporary names.
pub struct Written {
    temporary: PathBuf,
    checksum: Oid,
}

fn entry_header(code: u8, size: u64) -> Vec<u8> {
    let mut header = Vec::with_capacity(32);
    let (mut byte, mut rest) = (code << 4 | (size & 0xF) as u8, size >> 4);
    while rest != 0 {
        header.push(byte | 0x80);
        (byte, rest) = ((rest & 0x7F) as u8, rest >> 7);
    }
    header.push(byte);
    header
}

fn deflate_onto(mut entry: Vec<u8>, bytes: &[u8], compress: bool) -> Vec<u8> {
    thread_local! {
        static COMPRESSORS: RefCell<[Compressor; 2]> =
            RefCell::new([0, 1].map(|level| Compressor::new(CompressionLvl::new(level).expect("it is valid"))));
    }
    COMPRESSORS.with_borrow_mut(|compressors| {
        let compressor = &mut compressors[usize::from(compress)];
        let start = entry.len();
        entry.resize(start + compressor.zlib_compress_bound(bytes.len()), 0);
        let length = compressor.zlib_compress(bytes, &mut entry[start..]).expect("the bound leaves room");
        entry.truncate(start + length);
        entry
    })
}

/// Reads `size` bytes into `sink` and returns their blob id, or `None` if the source ends early.
pub fn hash_stream(
    source: &mut impl Read,
    size: u64,
    mut sink: impl FnMut(&[u8]),
) -> io::Result<Option<Oid>> {
    let (mut hasher, mut left) = (ObjectKind::Blob.hasher(size), size);
    let mut buffer = vec![0; size.min(1 << 18) as usize];
    while left > 0 {
        let most = left.min(buffer.len() as u64) as usize;
        let count = source.read(&mut buffer[..most])?;
        if count == 0 {
            return Ok(None);
        }
        hasher.update(&buffer[..count]);
        sink(&buffer[..count]);
        left -= count as u64;
    }
    Ok(Some(hasher.into()))
}

impl Postponed {
    fn hold(&mut self, oid: Oid, bytes: &[u8]) -> bool {
        let fits = bytes.len() < self.room;
        if fits {
            self.room -= bytes.len();
            self.blobs.push((oid, bytes.to_vec()));
        }
        fits
    }
}

impl<'a> PackWriter<'a> {
    /// The file is made with the first object, so a writer that gets nothing new writes nothing.
    pub fn new(known: &'a Objects, temporary: Option<PathBuf>) -> Self {
        let body = Body { output: None, slots: Vec::new(), end: HEADER_BYTES };
        Self {
            known,
            temporary,
            claimed: Mutex::default(),
            postponed: Mutex::default(),
            body: Mutex::new(body),
        }
    }

    /// Leaves compression to `finish`, as far as memory allows.
    pub fn in_haste(mut self, is_awaited: bool) -> Self {
        self.postponed.get_mut().room = if is_awaited { MOST_POSTPONED_BYTES } else { 0 };
        self
    }

    /// What the pack and its index take so far.
    pub fn bytes(&self) -> u64 {
        let body = self.body.lock();
        if body.slots.is_empty() { 0 } else { body.end + 1100 + 28 * body.slots.len() as u64 }
    }

    fn path(&self) -> &Path {
        self.temporary.as_deref().unwrap_or(Path::new(""))
    }

    fn has(&self, oid: Oid) -> bool {
        self.known.contains(oid) || self.claimed.lock().contains(&oid)
    }

    /// Appends the entry that `write` produces. If that returns no id, the entry is taken back.
    fn append(&self, write: impl FnOnce(&mut dyn Write) -> Result<Option<Oid>>) -> Result<()> {
        let body = &mut *self.body.lock();
        if let (None, Some(path)) = (&body.output, &self.temporary) {
            let output = body.output.insert(BufWriter::with_capacity(1 << 18, Output::create(path)?));
            output.write_all(&[0; HEADER_BYTES as usize]).doing("write", path)?;
        }
        let mut nowhere = io::sink();
        let mut entry = Checksummed::new(body.output.as_mut().map_or(&mut nowhere as &mut dyn Write, |o| o));
        let oid = write(&mut entry)?;
        let (offset, crc, length) = (body.end, entry.crc(), entry.length);
        if let Some(oid) = oid {
            body.slots.push(Slot { oid, crc, offset, length });
            body.end += length;
        }
        match &mut body.output {
            Some(output) if oid.is_none() => {
                output
                    .flush()
                    .and_then(|()| output.get_mut().truncate(offset))
                    .doing("write", self.path())?;
            }
            Some(output) if body.end / WRITEBACK_EVERY != offset / WRITEBACK_EVERY => {
                output.get_ref().start_writeback();
            }
            _ => {}
        }
        Ok(())
    }

    fn append_bytes(&self, oid: Oid, entry: &[u8]) -> Result<()> {
        self.append(|out| out.write_all(entry).map(|()| Some(oid)).doing("write", self.path()))
    }

    pub fn add(&self, kind: ObjectKind, bytes: &[u8]) -> Result<Oid> {
        let oid = Oid::of(kind, bytes);
        let is_new = !self.known.contains(oid) && self.claimed.lock().insert(oid);
        if is_new && !(kind == ObjectKind::Blob && self.postponed.lock().hold(oid, bytes)) {
            self.append_whole(oid, kind, bytes)?;
        }
        Ok(oid)
    }

    /// A tree is mostly ids. Compressing it would save a quarter, and take most of a quick snapshot's time.
    fn append_whole(&self, oid: Oid, kind: ObjectKind, bytes: &[u8]) -> Result<()> {
        let header = entry_header(kind as u8, bytes.len() as u64);
        self.append_bytes(oid, &deflate_onto(header, bytes, kind == ObjectKind::Blob))
    }

    /// Adds the first `size` bytes of a workspace file without holding them. `None` if it has shrunk.
    pub fn add_stream(&self, file: &mut (impl Read + Seek), size: u64, path: &[u8]) -> Result<Option<Oid>> {
        let mut oid = hash_stream(file, size, |_| ()).doing_to("read", path)?;
        if oid.is_none_or(|oid| self.has(oid)) {
            return Ok(oid);
        }
        file.rewind().doing_to("read", path)?;
        self.append(|out| {
            let mut written = out.write_all(&entry_header(ObjectKind::Blob as u8, size));
            let mut encoder = flate2::write::ZlibEncoder::new(out, flate2::Compression::new(2));
            // The file may have changed since the first pass: its id is that of the bytes that are stored.
            let stored = hash_stream(file, size, |bytes| {
                if written.is_ok() {
                    written = encoder.write_all(bytes);
                }
            });
            written.and_then(|()| encoder.try_finish()).doing("write", self.path())?;
            oid = stored.doing_to("read", path)?;
            Ok(oid.filter(|oid| self.claimed.lock().insert(*oid)))
        })?;
        Ok(oid)
    }

    /// Adds an object as a delta. Its base must go into this pack too.
    pub fn add_delta(&self, oid: Oid, base: Oid, delta: &[u8]) -> Result<()> {
        let mut header = entry_header(REF_DELTA, delta.len() as u64);
        header.extend(base.0);
        self.append_bytes(oid, &deflate_onto(header, delta, true))
    }

    /// Copies an entry as it is stored, checking it on the way. It must not be a delta by offset.
    pub fn copy(&self, source: &Reader, slot: &Slot) -> Result<()> {
        self.append(|out| {
            let mut checked = Checksummed::new(out);
            io::copy(&mut source.raw(slot, 0), &mut checked).doing("write", self.path())?;
            if checked.crc() == slot.crc { Ok(Some(slot.oid)) } else { Err(damaged(slot.oid)) }
        })
    }

    /// `None` if there was nothing to write.
    pub fn finish(self) -> Result<Option<Written>> {
        let postponed = std::mem::take(&mut self.postponed.lock().blobs);
        postponed
            .into_par_iter()
            .try_for_each(|(oid, bytes)| self.append_whole(oid, ObjectKind::Blob, &bytes))?;
        let mut body = self.body.lock();
        let slots = std::mem::take(&mut body.slots);
        let (Some(output), false) = (body.output.take(), slots.is_empty()) else { return Ok(None) };
        let (path, end) = (self.path(), body.end);
        let mut output = output.into_inner().map_err(|error| error.into_error()).doing("write", path)?;
        let header = [*b"PACK", 2u32.to_be_bytes(), (slots.len() as u32).to_be_bytes()].concat();
        output.seek_to(0).and_then(|()| output.write_all(&header)).doing("write", path)?;
        output.start_writeback();
        // The checksum starts with the count, which is known only now.
        let mut file = disk::open(path)?.ok_or(io::ErrorKind::NotFound.into()).doing("read", path)?;
        let (mut hasher, mut buffer) = (Sha1::new(), vec![0; end.min(1 << 18) as usize]);
        while let count @ 1.. = file.read(&mut buffer).doing("read", path)? {
            hasher.update(&buffer[..count]);
        }
        let checksum = Oid::from(hasher);
        output.seek_to(end).and_then(|()| output.write_all(&checksum.0)).doing("write", path)?;
        let index_path = path.with_extension("idx");
        let mut index = Output::create(&index_path)?;
        index.write_all(&index::encode(slots, checksum)).doing("write", &index_path)?;
        // With both under way, one commit of the filesystem's journal serves both syncs.
        output.start_writeback();
        index.start_writeback();
        output.sync().doing("write", path)?;
        index.sync().doing("write", &index_path)?;
        Ok(Some(Written { temporary: path.to_owned(), checksum }))
    }
}

impl Drop for PackWriter<'_> {
    fn drop(&mut self) {
        // An unfinished pack may be what filled the disk. One that stays is overwritten by the next.
        if let Some(output) = self.body.get_mut().output.take() {
            drop(output.into_parts());
            let _ = disk::remove(self.path());
        }
    }
}

impl Written {
    pub fn discard(self) -> Result<()> {
        disk::remove(&self.temporary).and_then(|()| disk::remove(&self.temporary.with_extension("idx")))
    }

    /// Moves the pack into `folder`, the index last: it is what makes a pack visible. Returns the pack's path.
    pub fn publish(self, folder: &Path) -> Result<PathBuf> {
        self.publish_as(folder, "pack-")
    }

    /// The same, with a name that has this before the pack's checksum.
    pub fn publish_as(self, folder: &Path, prefix: &str) -> Result<PathBuf> {
        let path = folder.join(format!("{prefix}{}.pack", self.checksum));
        disk::rename(&self.temporary, &path)?;
        disk::rename(&self.temporary.with_extension("idx"), &path.with_extension("idx"))?;
        Ok(path)
    }
}
