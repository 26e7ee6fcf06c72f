//! Git's delta format: an object as ranges copied from another, and bytes of its own.

use std::collections::HashMap;

/// Matches are looked for at this granularity, and then grown.
const BLOCK: usize = 16;
const LONGEST_COPY: usize = 0xFFFF;
const LONGEST_INSERT: usize = 0x7F;

fn push_size(out: &mut Vec<u8>, mut size: usize) {
    while size >= 0x80 {
        out.push(size as u8 | 0x80);
        size >>= 7;
    }
    out.push(size as u8);
}

fn take_size(bytes: &mut &[u8]) -> Option<u64> {
    let mut size = 0;
    for shift in (0..63).step_by(7) {
        let byte = *bytes.split_off_first()?;
        size |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Some(size);
        }
    }
    None
}

fn push_insert(out: &mut Vec<u8>, bytes: &[u8]) {
    for chunk in bytes.chunks(LONGEST_INSERT) {
        out.push(chunk.len() as u8);
        out.extend_from_slice(chunk);
    }
}

fn push_copy(out: &mut Vec<u8>, start: usize, length: usize) {
    for offset in (0..length).step_by(LONGEST_COPY) {
        let from = ((start + offset) as u32).to_le_bytes();
        let size = ((length - offset).min(LONGEST_COPY) as u16).to_le_bytes();
        let command = out.len();
        out.push(0x80);
        for (bit, byte) in from.into_iter().chain(size).enumerate().filter(|(_, byte)| *byte != 0) {
            out[command] |= 1 << bit;
            out.push(byte);
        }
    }
}

/// `None` if the delta would not be well under the size of `target`. `base` must be under 4 GiB.
pub fn encode(base: &[u8], target: &[u8]) -> Option<Vec<u8>> {
    let budget = target.len() / 2;
    // Reversed, so that the first of equal blocks wins and runs are matched whole.
    let blocks: HashMap<&[u8], usize> =
        base.chunks_exact(BLOCK).enumerate().rev().map(|(n, b)| (b, n)).collect();
    let mut out = Vec::new();
    push_size(&mut out, base.len());
    push_size(&mut out, target.len());
    let (mut written, mut at) = (0, 0);
    while at + BLOCK <= target.len() && out.len() + (at - written) <= budget {
        let Some(start) = blocks.get(&target[at..at + BLOCK]).map(|block| block * BLOCK) else {
            at += 1;
            continue;
        };
        let behind = base[..start].iter().rev().zip(target[written..at].iter().rev());
        let back = behind.take_while(|(a, b)| a == b).count();
        let ahead = base[start..].iter().zip(&target[at..]).take_while(|(a, b)| a == b).count();
        push_insert(&mut out, &target[written..at - back]);
        push_copy(&mut out, start - back, back + ahead);
        at += ahead;
        written = at;
    }
    (out.len() + (target.len() - written) <= budget).then(|| {
        push_insert(&mut out, &target[written..]);
        out
    })
}

/// The size of the object that a delta gives.
pub fn result_size(mut delta: &[u8]) -> Option<u64> {
    take_size(&mut delta)?;
    take_size(&mut delta)
}

/// `None` if the delta is malformed, or is not for this base.
pub fn apply(base: &[u8], mut delta: &[u8]) -> Option<Vec<u8>> {
    if take_size(&mut delta)? != base.len() as u64 {
        return None;
    }
    let size = usize::try_from(take_size(&mut delta)?).ok()?;
    let mut out = Vec::with_capacity(size.min(base.len() + delta.len()));
    while let Some(&command) = delta.split_off_first() {
        let part = if command < 0x80 {
            delta.split_off(..usize::from(command))?
        } else {
            let mut fields = [0; 8];
            for bit in (0..7).filter(|bit| command & (1 << bit) != 0) {
                fields[bit] = *delta.split_off_first()?;
            }
            let fields = u64::from_le_bytes(fields);
            let (start, length) = (fields as u32 as usize, (fields >> 32) as usize);
            base.get(start..start + if length == 0 { 0x10000 } else { length })?
        };
        if out.len() + part.len() > size {
            return None;
        }
        out.extend_from_slice(part);
    }
    (out.len() == size).then_some(out)
}
