//! Reads one git pack. No file stays open or mapped once its readers are done, so any number of packs costs no
//! descriptors, and another process can delete one at any time, on Windows too.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use sha1::Digest;

use super::index::{self, Slot};
use super::{ObjectKind, Oid, delta};
use crate::error::{Doing, Error, Result, corrupt};
use crate::os::Stamp;
use crate::os::disk::{self, ReadAt};

/// Objects above this size are streamed, not held in memory.
pub const STREAM_ABOVE: u64 = 4 << 20;
pub const REF_DELTA: u8 = 7;
const OFFSET_DELTA: u8 = 6;
/// Deflate cannot shrink anything further than this, so a larger claim is damage.
const BEST_RATIO: u64 = 1100;
/// A small entry is read with so much of what lies before it, which as a rule has the bases of its delta.
const WINDOW_BYTES: u64 = 2048;
/// Git's own limit.
const LONGEST_CHAIN: usize = 4095;

pub type Contents = (ObjectKind, Vec<u8>);

pub struct Pack {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub index_stamp: Option<Stamp>,
    /// Of the pack and its index together.
    pub bytes: u64,
    /// Sorted by id.
    pub slots: Vec<Slot>,
    by_offset: OnceLock<Vec<u32>>,
    /// Its readers share one descriptor.
    file: Mutex<Weak<File>>,
}

pub enum Form {
    Whole(ObjectKind),
    /// We name a base by its id. `git gc` names it by its offset, which a copy would break.
    Delta {
        base: Slot,
        by_id: bool,
    },
}

pub struct Header {
    pub form: Form,
    /// Of the entry once inflated.
    pub size: u64,
    pub length: usize,
}

impl Pack {
    /// `None` if the index is missing or damaged.
    pub fn load(path: PathBuf, stamp: Stamp) -> Result<Option<Self>> {
        let index_stamp = disk::stamp(&path.with_extension("idx"))?;
        let bytes = disk::read(&path.with_extension("idx"))?.unwrap_or_default();
        Ok(index::decode(&bytes, stamp.size).map(|slots| Self {
            path,
            stamp,
            index_stamp,
            bytes: stamp.size + bytes.len() as u64,
            slots,
            by_offset: OnceLock::new(),
            file: Mutex::default(),
        }))
    }

    /// Likewise if the pack itself is missing.
    pub fn at(path: PathBuf) -> Result<Option<Self>> {
        disk::stamp(&path)?.map_or(Ok(None), |stamp| Self::load(path, stamp))
    }

    /// The same pack, read afresh. An index that is lost or damaged is written again from what we remember.
    pub fn mended(&self, scratch: &Path) -> Result<Option<Self>> {
        if let Some(sound) = Self::load(self.path.clone(), self.stamp)? {
            return Ok(Some(sound));
        }
        let (reader, mut checksum) = (self.open()?, Oid([0; 20]));
        ReadAt(&reader.file, self.stamp.size.saturating_sub(20))
            .read_exact(&mut checksum.0)
            .doing("read", &self.path)?;
        disk::replace_via(
            scratch,
            &self.path.with_extension("idx"),
            &index::encode(self.slots.clone(), checksum),
        )?;
        Self::load(self.path.clone(), self.stamp)
    }

    pub fn find(&self, oid: Oid) -> Option<&Slot> {
        // Comparing as numbers is several times faster than as bytes.
        let key = |oid: &Oid| oid.0.first_chunk().map(|start| u64::from_be_bytes(*start));
        let first = self.slots.partition_point(|slot| key(&slot.oid) < key(&oid));
        self.slots[first..].iter().take_while(|slot| key(&slot.oid) == key(&oid)).find(|slot| slot.oid == oid)
    }

    fn at_offset(&self, offset: u64) -> Option<&Slot> {
        let order = self.by_offset.get_or_init(|| {
            let mut order: Vec<u32> = (0..self.slots.len() as u32).collect();
            order.sort_unstable_by_key(|n| self.slots[*n as usize].offset);
            order
        });
        let position = order.binary_search_by_key(&offset, |n| self.slots[*n as usize].offset).ok()?;
        Some(&self.slots[order[position] as usize])
    }

    pub fn open(&self) -> Result<Reader<'_>> {
        let mut shared = self.file.lock();
        let open = || disk::open(&self.path)?.map(Arc::new).ok_or_else(|| corrupt("a pack is missing"));
        let file = shared.upgrade().map_or_else(open, Ok)?;
        *shared = Arc::downgrade(&file);
        Ok(Reader { pack: self, file, window: (0, Vec::new()) })
    }

    fn parse_header(&self, slot: &Slot, bytes: &[u8]) -> Option<Header> {
        let mut rest = bytes;
        let mut byte = *rest.split_off_first()?;
        let (code, mut size, mut shift) = ((byte >> 4) & 7, u64::from(byte & 0xF), 4);
        while byte >= 0x80 {
            byte = *rest.split_off_first()?;
            size |= u64::from(byte & 0x7F).checked_shl(shift)?;
            shift += 7;
        }
        let form = match code {
            1 => Form::Whole(ObjectKind::Commit),
            2 => Form::Whole(ObjectKind::Tree),
            3 => Form::Whole(ObjectKind::Blob),
            4 => Form::Whole(ObjectKind::Tag),
            REF_DELTA => {
                Form::Delta { base: *self.find(Oid::from_slice(rest.split_off(..20)?)?)?, by_id: true }
            }
            OFFSET_DELTA => Form::Delta {
                base: *self.at_offset(slot.offset.checked_sub(take_offset(&mut rest)?)?)?,
                by_id: false,
            },
            _ => return None,
        };
        (size / BEST_RATIO <= slot.length).then_some(Header { form, size, length: bytes.len() - rest.len() })
    }
}

/// Git's variable-length offset, which its index files use too.
pub fn take_offset(bytes: &mut &[u8]) -> Option<u64> {
    let mut byte = *bytes.split_off_first()?;
    let mut offset = u64::from(byte & 0x7F);
    while byte >= 0x80 {
        byte = *bytes.split_off_first()?;
        offset = offset.checked_add(1)?.checked_mul(0x80)? | u64::from(byte & 0x7F);
    }
    Some(offset)
}

pub fn damaged(oid: Oid) -> Error {
    Error { needs_repair: true, ..corrupt(format_args!("object {oid} does not read back as it was written")) }
}

pub struct Reader<'a> {
    pack: &'a Pack,
    file: Arc<File>,
    /// The bytes that were read last, and their offset.
    window: (u64, Vec<u8>),
}

impl Reader<'_> {
    /// An entry's stored bytes from `skip` on.
    pub fn raw(&self, slot: &Slot, skip: usize) -> impl Read + use<'_> {
        ReadAt(&self.file, slot.offset.saturating_add(skip as u64))
            .take(slot.length.saturating_sub(skip as u64))
    }

    fn first_bytes(&mut self, slot: &Slot, most: u64) -> Result<(Header, &[u8])> {
        let (end, (start, bytes)) = (slot.offset.saturating_add(slot.length.min(most)), &mut self.window);
        if slot.offset < *start || end > *start + bytes.len() as u64 {
            *start = slot.offset.min(end.saturating_sub(WINDOW_BYTES));
            let mut fresh = vec![0; (end - *start) as usize];
            bytes.clear();
            match ReadAt(&self.file, *start).read_exact(&mut fresh) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Err(damaged(slot.oid)),
                other => other.doing("read", &self.pack.path)?,
            }
            *bytes = fresh;
        }
        let bytes = &bytes[(slot.offset - *start) as usize..(end - *start) as usize];
        Ok((self.pack.parse_header(slot, bytes).ok_or_else(|| damaged(slot.oid))?, bytes))
    }

    pub fn header(&mut self, slot: &Slot) -> Result<Header> {
        Ok(self.first_bytes(slot, 32)?.0)
    }

    pub fn inflate(&mut self, slot: &Slot) -> Result<(Form, Vec<u8>)> {
        thread_local! {
            static DECOMPRESSOR: RefCell<libdeflater::Decompressor> = RefCell::default();
        }
        let (header, stored) = self.first_bytes(slot, u64::MAX)?;
        let mut bytes = vec![0; header.size as usize];
        match DECOMPRESSOR.with_borrow_mut(|own| own.zlib_decompress(&stored[header.length..], &mut bytes)) {
            Ok(size) if size == bytes.len() => Ok((header.form, bytes)),
            _ => Err(damaged(slot.oid)),
        }
    }

    pub fn size(&mut self, slot: &Slot) -> Result<u64> {
        match self.header(slot)? {
            Header { form: Form::Whole(_), size, .. } => Ok(size),
            _ => delta::result_size(&self.inflate(slot)?.1).ok_or_else(|| damaged(slot.oid)),
        }
    }

    /// The whole object, checked against its id.
    pub fn read(&mut self, slot: &Slot) -> Result<Contents> {
        self.read_beside(slot, None)
    }

    /// The same, but quicker if it is a delta of `known`, whose contents are at hand.
    pub fn read_beside(&mut self, slot: &Slot, known: Option<&(Oid, Contents)>) -> Result<Contents> {
        let (mut deltas, mut next) = (Vec::new(), *slot);
        let (kind, base) = loop {
            if let Some((_, (kind, bytes))) = known.filter(|(oid, _)| *oid == next.oid) {
                break (*kind, Cow::Borrowed(&bytes[..]));
            }
            match self.inflate(&next)? {
                (Form::Whole(kind), bytes) => break (kind, Cow::Owned(bytes)),
                _ if deltas.len() == LONGEST_CHAIN => return Err(damaged(slot.oid)),
                (Form::Delta { base, .. }, delta) => {
                    deltas.push(delta);
                    next = base;
                }
            }
        };
        let bytes =
            deltas.iter().rev().try_fold(base, |base, delta| delta::apply(&base, delta).map(Cow::Owned));
        let sound = bytes.filter(|bytes| Oid::of(kind, bytes) == slot.oid);
        sound.map(|bytes| (kind, bytes.into_owned())).ok_or_else(|| damaged(slot.oid))
    }

    /// Checks that the stored bytes are those that were written, and that a delta still gives its object.
    pub fn check(&mut self, slot: &Slot) -> Result<()> {
        const CHUNK: u64 = 1 << 18;
        let (path, (header, start)) = (&self.pack.path, self.first_bytes(slot, CHUNK)?);
        let mut stored = Checksummed::new(io::sink());
        stored.write_all(start).doing("read", path)?;
        if slot.length > CHUNK {
            io::copy(&mut self.raw(slot, CHUNK as usize), &mut stored).doing("read", path)?;
        }
        match header.form {
            _ if stored.crc() != slot.crc => Err(damaged(slot.oid)),
            Form::Whole(_) => Ok(()),
            Form::Delta { .. } => self.read(slot).map(drop),
        }
    }

    /// Hands the object to `sink` piece by piece. It is known to be sound only once this returns.
    pub fn stream(&mut self, slot: &Slot, sink: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let header = (slot.length > STREAM_ABOVE / BEST_RATIO).then(|| self.header(slot)).transpose()?;
        let Some(header @ Header { form: Form::Whole(kind), .. }) =
            header.filter(|header| header.size > STREAM_ABOVE)
        else {
            return sink(&self.read(slot)?.1);
        };
        let path = &self.pack.path;
        let stored = BufReader::with_capacity(1 << 18, self.raw(slot, header.length));
        let mut inflated = flate2::bufread::ZlibDecoder::new(stored).take(header.size);
        let (mut hasher, mut buffer) = (kind.hasher(header.size), vec![0; 1 << 18]);
        loop {
            let count = match inflated.read(&mut buffer) {
                Ok(0) => return if Oid::from(hasher) == slot.oid { Ok(()) } else { Err(damaged(slot.oid)) },
                Err(error) if error.raw_os_error().is_none() => return Err(damaged(slot.oid)),
                count => count.doing("read", path)?,
            };
            hasher.update(&buffer[..count]);
            sink(&buffer[..count])?;
        }
    }
}

/// Passes bytes on, and keeps their count and checksum.
pub struct Checksummed<W> {
    inner: W,
    crc: crc32fast::Hasher,
    pub length: u64,
}

impl<W> Checksummed<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, crc: crc32fast::Hasher::new(), length: 0 }
    }

    pub fn crc(&self) -> u32 {
        self.crc.clone().finalize()
    }
}

impl<W: Write> Write for Checksummed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write_all(bytes)?;
        self.crc.update(bytes);
        self.length += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
