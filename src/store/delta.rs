//! Git's delta format: an object as ranges copied from another, and bytes of its own.

const LONGEST_COPY: usize = 0xFF_FFFF;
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
        let size = ((length - offset).min(LONGEST_COPY) as u32).to_le_bytes();
        let command = out.len();
        out.push(0x80);
        for (bit, byte) in from.into_iter().chain(size).take(7).enumerate().filter(|(_, byte)| *byte != 0) {
            out[command] |= 1 << bit;
            out.push(byte);
        }
    }
}

/// How many bytes the two have in common at their starts.
fn common_start(a: &[u8], b: &[u8]) -> usize {
    let whole = a.chunks_exact(256).zip(b.chunks_exact(256)).take_while(|(a, b)| a == b).count() * 256;
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

fn common_end(a: &[u8], b: &[u8]) -> usize {
    let whole = a.rchunks_exact(256).zip(b.rchunks_exact(256)).take_while(|(a, b)| a == b).count() * 256;
    let (a, b) = (&a[..a.len() - whole], &b[..b.len() - whole]);
    whole + a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}

/// The blocks of a base, by a hash that can roll along a target. Matches are found as blocks, and then grown.
struct Blocks<'a> {
    base: &'a [u8],
    /// Larger in a large base, so that the table stays within 2 MiB.
    size: usize,
    /// The factor that a block's first byte has in its hash.
    leading: u32,
    /// Where a block starts.
    table: Vec<u32>,
}

impl<'a> Blocks<'a> {
    const FACTOR: u32 = 0x0100_0193;

    fn of(base: &'a [u8]) -> Self {
        let size = base.len().div_ceil(1 << 18).max(16);
        let table = vec![0; (2 * base.len() / size).next_power_of_two()];
        let mut blocks = Self { base, size, leading: Self::FACTOR.wrapping_pow(size as u32 - 1), table };
        // Reversed, so that the first of equal blocks wins and runs are matched whole.
        for (n, block) in base.chunks_exact(size).enumerate().rev() {
            let slot = blocks.slot(Self::hash(block));
            blocks.table[slot] = (n * size) as u32;
        }
        blocks
    }

    fn hash(block: &[u8]) -> u32 {
        block.iter().fold(0, |hash, byte| hash.wrapping_mul(Self::FACTOR).wrapping_add(u32::from(*byte)))
    }

    fn slot(&self, hash: u32) -> usize {
        (u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize & (self.table.len() - 1)
    }

    /// The first place in `target`, up to `last`, where one of the blocks is, and where that is in the base.
    fn first_in(&self, target: &[u8], last: usize) -> Option<(usize, usize)> {
        let mut hash = Self::hash(target.get(..self.size).filter(|_| self.base.len() >= self.size)?);
        for at in 0..=last {
            let start = self.table[self.slot(hash)] as usize;
            if self.base[start] == target[at] && self.base[start..][..self.size] == target[at..][..self.size]
            {
                return Some((at, start));
            }
            let rest = hash.wrapping_sub(u32::from(target[at]).wrapping_mul(self.leading));
            hash = rest.wrapping_mul(Self::FACTOR).wrapping_add(u32::from(*target.get(at + self.size)?));
        }
        None
    }
}

/// `None` if the delta would not be well under the size of `target`. `base` must be under 4 GiB.
pub fn encode(base: &[u8], target: &[u8]) -> Option<Vec<u8>> {
    let budget = target.len() / 2;
    let mut out = Vec::new();
    push_size(&mut out, base.len());
    push_size(&mut out, target.len());
    // Most edits leave both ends alone, and those need no search.
    let head = common_start(base, target);
    let tail = common_end(&base[head..], &target[head..]);
    let (middle, mut rest) = (&base[head..base.len() - tail], &target[head..target.len() - tail]);
    let blocks = Blocks::of(middle);
    push_copy(&mut out, 0, head);
    while let Some((at, start)) = blocks.first_in(rest, budget.checked_sub(out.len())?) {
        let (back, ahead) =
            (common_end(&middle[..start], &rest[..at]), common_start(&middle[start..], &rest[at..]));
        push_insert(&mut out, &rest[..at - back]);
        push_copy(&mut out, head + start - back, back + ahead);
        rest = &rest[at + ahead..];
    }
    (out.len() + rest.len() <= budget).then(|| {
        push_insert(&mut out, rest);
        push_copy(&mut out, base.len() - tail, tail);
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
