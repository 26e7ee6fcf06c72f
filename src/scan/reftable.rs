//! The refs in one table of a reftable stack, as <https://git-scm.com/docs/reftable> lays them out.

use super::git_refs::Refs;
use crate::store::take_offset;

fn number(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |sum, byte| sum << 8 | usize::from(*byte))
}

/// Lays the table over those that came before it. It stops where the bytes make no sense.
pub fn add(table: &[u8], refs: &mut Refs) -> Option<()> {
    let (mut header, id_bytes) = match table.strip_prefix(b"REFT")?.first()? {
        1 => (24, 20),
        _ => (28, if table.get(24..28)? == b"s256" { 32 } else { 20 }),
    };
    let mut rest = table;
    // The file's header counts as part of the first block.
    while *rest.get(header)? == b'r' {
        let block = rest.split_off(..number(rest.get(header + 1..header + 4)?))?;
        let (block, restarts) = block.split_last_chunk::<2>()?;
        add_records(block.get(header + 4..block.len().checked_sub(3 * number(restarts))?)?, id_bytes, refs)?;
        rest.split_off(..rest.iter().position(|padding| *padding != 0)?)?;
        header = 0;
    }
    Some(())
}

fn add_records(mut rest: &[u8], id_bytes: usize, refs: &mut Refs) -> Option<()> {
    let mut name = Vec::new();
    while !rest.is_empty() {
        name.truncate(take_offset(&mut rest)? as usize);
        let length_and_kind = take_offset(&mut rest)? as usize;
        name.extend_from_slice(rest.split_off(..length_and_kind >> 3)?);
        let _update = take_offset(&mut rest)?;
        match length_and_kind & 7 {
            0 => refs.remove(&name),
            // A tag may be followed by the id of what it points to.
            ids @ (1 | 2) => {
                refs.insert(name.clone(), hex::encode(&rest.split_off(..ids * id_bytes)?[..id_bytes]).into())
            }
            _ => {
                let length = take_offset(&mut rest)? as usize;
                refs.insert(name.clone(), [b"ref: ", rest.split_off(..length)?].concat())
            }
        };
    }
    Some(())
}
