//! The mark of an ignored file: enough to see that it has changed, without keeping what is in it. The low half
//! is its size. The high half comes from its bytes if it is small, and else from its time.
//! Marks go into snapshots, so they must be the same in every build.

use super::{ObjectKind, Oid};

/// Files up to this size are read for their mark, so that writing the same bytes again is no change.
pub const LARGEST_READ: u64 = 16 << 10;

/// Never 0, which stands for no mark.
pub fn digest(bytes: &[u8]) -> u64 {
    short(Oid::of(ObjectKind::Blob, bytes))
}

fn short(oid: Oid) -> u64 {
    u64::from_be_bytes(*oid.0.first_chunk().expect("an id has 20 bytes")) | 1 << 63
}

fn with_size(high: u64, size: u64) -> u64 {
    high & !u64::from(u32::MAX) | size.min(u32::MAX.into())
}

pub fn of_blob(oid: Oid, size: u64) -> u64 {
    with_size(short(oid), size)
}

pub fn of_time(modified: i64, size: u64) -> u64 {
    with_size(digest(&modified.to_be_bytes()), size)
}

/// A file over `maxFileBytes` has a mark of another make, which does not tell its size.
pub fn of_large(modified: i64, size: u64) -> u64 {
    size.rotate_left(32) ^ modified as u64
}

/// Nothing in it comes from the file's bytes. It is even, and those of erased versions are odd.
pub fn of_forgotten(modified: i64, size: u64) -> u64 {
    digest(&[modified.to_be_bytes(), size.to_be_bytes()].concat()) & !1
}

pub fn size(mark: u64) -> Option<u64> {
    (mark != 0).then_some(mark & u64::from(u32::MAX))
}

/// Whether the file that had this mark held this blob. `None` if the mark cannot tell.
pub fn fits(mark: u64, oid: Oid, blob_size: u64) -> Option<bool> {
    match size(mark)? {
        ..=LARGEST_READ => Some(mark == of_blob(oid, blob_size)),
        size => (size != blob_size).then_some(false),
    }
}
