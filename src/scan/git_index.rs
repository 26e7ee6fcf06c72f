//! The paths in a git index file. libgit2 refuses split and sparse indexes and SHA-256 repositories,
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

/// Reads versions 2 to 4. `None` if the bytes are no index with ids of this length.
pub fn parse(bytes: &[u8], id_bytes: usize) -> Option<Index> {
    const TIMES_AND_SIZES: usize = 40;
    const HAS_MORE_FLAGS: u8 = 0x40;
    let mut rest = bytes.strip_prefix(b"DIRC")?;
    let version = take_u32(&mut rest).filter(|version| (2..=4).contains(version))?;
    let mut index = Index::default();
    let mut path = RelPath::new();
    for _ in 0..take_u32(&mut rest)? {
        let start = rest.len();
        let flags = rest.split_off(..TIMES_AND_SIZES + id_bytes + 2)?[TIMES_AND_SIZES + id_bytes];
        if flags & HAS_MORE_FLAGS != 0 {
            rest.split_off(..2)?;
        }
        let dropped = if version == 4 { take_offset(&mut rest)? as usize } else { path.len() };
        path.truncate(path.len().checked_sub(dropped)?);
        path.extend_from_slice(rest.split_off(..rest.iter().position(|byte| *byte == 0)?)?);
        rest.split_off(..if version == 4 { 1 } else { 8 - (start - rest.len()) % 8 })?;
        index.paths.push(path.clone());
    }
    while rest.len() > id_bytes {
        let name = rest.split_off(..4)?;
        let length = take_u32(&mut rest)? as usize;
        let extension = rest.split_off(..length)?;
        if name == b"link" {
            index.shared = Some(hex::encode(extension.get(..id_bytes)?));
        }
    }
    Some(index)
}
