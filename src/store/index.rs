//! A pack's `.idx` file, in git's version 2: where each object is, and the checksum of its bytes.

use sha1::{Digest, Sha1};

use super::Oid;

const MAGIC: &[u8; 8] = b"\xfftOc\0\0\0\x02";
/// Marks an offset that is really a position in the table of 64-bit offsets.
const LARGE: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub oid: Oid,
    pub crc: u32,
    pub offset: u64,
    pub length: u64,
}

pub fn encode(mut slots: Vec<Slot>, pack_checksum: Oid) -> Vec<u8> {
    slots.sort_unstable_by_key(|slot| slot.oid);
    let mut out = Vec::with_capacity(1100 + slots.len() * 28);
    out.extend(MAGIC);
    for first_byte in 0..=255 {
        out.extend((slots.partition_point(|slot| slot.oid.0[0] <= first_byte) as u32).to_be_bytes());
    }
    out.extend(slots.iter().flat_map(|slot| slot.oid.0));
    out.extend(slots.iter().flat_map(|slot| slot.crc.to_be_bytes()));
    let mut large = Vec::new();
    for slot in &slots {
        let small = u32::try_from(slot.offset).ok().filter(|offset| *offset < LARGE).unwrap_or_else(|| {
            large.push(slot.offset);
            LARGE | (large.len() as u32 - 1)
        });
        out.extend(small.to_be_bytes());
    }
    out.extend(large.into_iter().flat_map(u64::to_be_bytes));
    out.extend(pack_checksum.0);
    let checksum = Sha1::digest(&out);
    out.extend(checksum);
    out
}

/// The slots, sorted by id, of a pack of `pack_bytes` bytes. `None` if the index is damaged.
pub fn decode(bytes: &[u8], pack_bytes: u64) -> Option<Vec<Slot>> {
    let (body, checksum) = bytes.split_last_chunk::<20>()?;
    if Sha1::digest(body)[..] != checksum[..] {
        return None;
    }
    let mut rest = body.strip_prefix(MAGIC)?;
    let count = u32::from_be_bytes(*rest.split_off(..1024)?.last_chunk()?) as usize;
    let oids = rest.split_off(..count * 20)?.as_chunks::<20>().0;
    let crcs = rest.split_off(..count * 4)?.as_chunks::<4>().0;
    let offsets = rest.split_off(..count * 4)?.as_chunks::<4>().0;
    let large = rest.as_chunks::<8>().0;
    let mut slots = Vec::with_capacity(count);
    for ((oid, crc), offset) in oids.iter().zip(crcs).zip(offsets) {
        let offset = match u32::from_be_bytes(*offset) {
            small if small < LARGE => u64::from(small),
            position => u64::from_be_bytes(*large.get((position - LARGE) as usize)?),
        };
        slots.push(Slot { oid: Oid(*oid), crc: u32::from_be_bytes(*crc), offset, length: 0 });
    }
    // An entry ends where the next begins. Those past the end of a truncated pack get no length.
    let mut by_offset: Vec<&mut Slot> = slots.iter_mut().collect();
    by_offset.sort_unstable_by_key(|slot| slot.offset);
    let mut end = pack_bytes.saturating_sub(20);
    for slot in by_offset.into_iter().rev() {
        slot.length = end.saturating_sub(slot.offset);
        end = end.min(slot.offset);
    }
    Some(slots)
}
