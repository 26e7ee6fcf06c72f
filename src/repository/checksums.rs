//! Checks git's object files by the checksums that they carry, and finds an object in a pack's index.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use flate2::bufread::ZlibDecoder;
use sha1::Digest;

use crate::path;

fn sum_with<D: Digest>(mut source: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let (mut hasher, mut buffer) = (D::new(), vec![0; size.clamp(1 << 12, 1 << 18) as usize]);
    loop {
        match source.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().to_vec()),
            count => hasher.update(&buffer[..count]),
        }
    }
}

/// Whether the file holds what its name in a git folder says.
pub fn holds(name: &[u8], mut file: File, size: u64, id_bytes: usize) -> io::Result<bool> {
    let (folder, last) = path::split(name);
    let sum = |source: &mut dyn Read| match id_bytes == 32 || name.starts_with(b"lfs/") {
        true => sum_with::<sha2::Sha256>(source, size),
        false => sum_with::<sha1::Sha1>(source, size),
    };
    if name.starts_with(b"lfs/") {
        return Ok(hex::encode(sum(&mut file)?).as_bytes() == last);
    }
    if folder != b"objects/pack" {
        return match sum(&mut ZlibDecoder::new(BufReader::new(file))) {
            // No system call has failed, so the bytes make no sense.
            Err(error) if error.raw_os_error().is_none() => Ok(false),
            found => Ok(hex::encode(found?).as_bytes() == [path::split(folder).1, last].concat()),
        };
    }
    if !last.ends_with(b".pack") && !last.ends_with(b".idx") {
        return Ok(true);
    }
    let (found, mut trailer) =
        (sum(&mut (&mut file).take(size.saturating_sub(id_bytes as u64)))?, Vec::new());
    file.read_to_end(&mut trailer)?;
    Ok(found == trailer)
}

/// Those of these objects that a pack's index, of version 2, does not list.
pub fn not_listed(mut index: File, ids: &[git2::Oid]) -> io::Result<Vec<git2::Oid>> {
    const NAMES_AT: u64 = 8 + 256 * 4;
    let mut count = [0; 4];
    index.seek(SeekFrom::Start(NAMES_AT - 4))?;
    index.read_exact(&mut count)?;
    let mut names = Vec::new();
    index.take(u64::from(u32::from_be_bytes(count)) * 20).read_to_end(&mut names)?;
    let names = names.as_chunks::<20>().0;
    Ok(ids
        .iter()
        .filter(|id| names.binary_search_by(|name| name[..].cmp(id.as_bytes())).is_err())
        .copied()
        .collect())
}
