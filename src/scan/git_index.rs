//! The entries of a git index file. libgit2 refuses split and sparse indexes and SHA-256 repositories,
//! which would leave their tracked files to the ignore rules.

use crate::path::RelPath;
use crate::store::take_offset;

#[derive(Default)]
pub struct Index {
    pub paths: Vec<RelPath>,
    /// The id, in hex, of the file with the rest of a split index.
    pub shared: Option<String>,
}

fn take_u32(bytes: &mut &[u8]) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.split_off(..4)?.first_chunk()?))
}

/// An entry's times, mode, owner and size.
pub const STAT_BYTES: usize = 40;

pub struct Entry<'a> {
    pub stat: &'a [u8; STAT_BYTES],
    pub id: &'a [u8],
    /// The first word of flags, and the second or 0.
    pub flags: u32,
    pub path: &'a [u8],
}

/// How a split index builds on its shared one.
pub struct Split<'a> {
    pub shared: &'a [u8],
    bitmaps: &'a [u8],
}

impl Split<'_> {
    /// Which of the `count` shared entries are deleted, and which replaced. Each is an EWAH bitmap.
    pub fn marks(&self, count: usize) -> Option<[Vec<bool>; 2]> {
        let mut rest = self.bitmaps;
        let mut take_bitmap = || {
            let mut bits = Vec::new();
            if !rest.is_empty() {
                let length = take_u32(&mut rest).and(take_u32(&mut rest))? as usize;
                let mut words =
                    rest.split_off(..length * 8)?.as_chunks().0.iter().map(|word| u64::from_be_bytes(*word));
                while let Some(marker) = words.next() {
                    let run = (marker >> 1 & 0xFFFF_FFFF).saturating_mul(64).min(count as u64) as usize;
                    bits.resize(count.min(bits.len() + run), marker & 1 == 1);
                    for word in words.by_ref().take((marker >> 33) as usize) {
                        bits.extend((0..64).map(|bit| word >> bit & 1 == 1));
                    }
                }
                take_u32(&mut rest)?;
            }
            bits.resize(count, false);
            Some(bits)
        };
        Some([take_bitmap()?, take_bitmap()?])
    }
}

/// Reads versions 2 to 4. `None` if the bytes are no index with ids of this length.
pub fn visit(bytes: &[u8], id_bytes: usize, mut see: impl FnMut(Entry)) -> Option<Option<Split<'_>>> {
    const HAS_MORE_FLAGS: u16 = 0x4000;
    let take_u16 = |bytes: &mut &[u8]| Some(u16::from_be_bytes(*bytes.split_off(..2)?.first_chunk()?));
    let mut rest = bytes.strip_prefix(b"DIRC")?;
    let version = take_u32(&mut rest).filter(|version| (2..=4).contains(version))?;
    let (mut path, mut split) = (RelPath::new(), None);
    for _ in 0..take_u32(&mut rest)? {
        let start = rest.len();
        let (stat, id) = rest.split_off(..STAT_BYTES + id_bytes)?.split_first_chunk()?;
        let first = take_u16(&mut rest)?;
        let more = if first & HAS_MORE_FLAGS == 0 { 0 } else { take_u16(&mut rest)? };
        let dropped = if version == 4 { take_offset(&mut rest)? as usize } else { path.len() };
        path.truncate(path.len().checked_sub(dropped)?);
        path.extend_from_slice(rest.split_off(..rest.iter().position(|byte| *byte == 0)?)?);
        rest.split_off(..if version == 4 { 1 } else { 8 - (start - rest.len()) % 8 })?;
        see(Entry { stat, id, flags: u32::from(first) << 16 | u32::from(more), path: &path });
    }
    while rest.len() > id_bytes {
        let name = rest.split_off(..4)?;
        let length = take_u32(&mut rest)? as usize;
        let extension = rest.split_off(..length)?;
        if name == b"link" {
            let (shared, bitmaps) = extension.split_at_checked(id_bytes)?;
            split = Some(Split { shared, bitmaps });
        }
    }
    Some(split)
}

pub fn parse(bytes: &[u8], id_bytes: usize) -> Option<Index> {
    let mut paths = Vec::new();
    let split = visit(bytes, id_bytes, |entry| paths.push(entry.path.to_vec()))?;
    Some(Index { paths, shared: split.map(|split| hex::encode(split.shared)) })
}
