//! What Windows knows of an open file, in the engine's terms. A folder's listing has the same fields, but
//! NTFS updates those lazily.

use std::fs::File;
use std::io;

use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_OFFLINE, FILE_ATTRIBUTE_READONLY,
    FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS, FILE_ATTRIBUTE_REPARSE_POINT,
};
use windows_sys::Win32::System::SystemServices::{
    IO_REPARSE_TAG_CLOUD, IO_REPARSE_TAG_CLOUD_MASK, IO_REPARSE_TAG_DEDUP, IO_REPARSE_TAG_PROJFS,
    IO_REPARSE_TAG_STORAGE_SYNC, IO_REPARSE_TAG_SYMLINK, IO_REPARSE_TAG_WCI, IO_REPARSE_TAG_WCI_1,
    IO_REPARSE_TAG_WOF,
};

use super::nt;
use crate::os::{Kind, Stamp, Stat};

/// Reparse points that lead nowhere else, and only say how the file's own bytes are kept. Every file in
/// OneDrive is one.
const STORAGE_TAGS: [u32; 7] = [
    IO_REPARSE_TAG_CLOUD,
    IO_REPARSE_TAG_DEDUP,
    IO_REPARSE_TAG_PROJFS,
    IO_REPARSE_TAG_STORAGE_SYNC,
    IO_REPARSE_TAG_WCI,
    IO_REPARSE_TAG_WCI_1 & !IO_REPARSE_TAG_CLOUD_MASK,
    IO_REPARSE_TAG_WOF,
];

/// `tag` counts only where the attributes say that there is a reparse point.
pub fn kind_on_disk(attributes: u32, tag: u32) -> Kind {
    match attributes & FILE_ATTRIBUTE_REPARSE_POINT != 0 {
        true if tag == IO_REPARSE_TAG_SYMLINK => Kind::Link,
        true if !STORAGE_TAGS.contains(&(tag & !IO_REPARSE_TAG_CLOUD_MASK)) => Kind::Special,
        _ if attributes & FILE_ATTRIBUTE_DIRECTORY != 0 => Kind::Folder,
        _ => Kind::File,
    }
}

/// On a folder these attributes mean only that some of it is elsewhere. One with anything on this disk is listed
/// whole, which fetches names but no contents: a name left out would later pass for a new file.
fn kind_of(attributes: u32, tag: u32, has_local_entries: impl FnOnce() -> bool) -> Kind {
    match kind_on_disk(attributes, tag) {
        kind if attributes & (FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS | FILE_ATTRIBUTE_OFFLINE) == 0 => kind,
        Kind::Folder if has_local_entries() => Kind::Folder,
        _ => Kind::Placeholder,
    }
}

/// On ReFS only the 128-bit id is unique, and both halves are small counters. On NTFS the upper half is 0.
fn inode_of(long_id: u128) -> u64 {
    long_id as u64 ^ ((long_id >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// From Windows' 100 ns steps since 1601.
pub fn nanoseconds(ticks: i64) -> i64 {
    const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;
    ticks.saturating_sub(TICKS_BEFORE_1970).saturating_mul(100)
}

pub fn of(file: &File) -> io::Result<Stat> {
    let (info, times) = (nt::identity(file)?, nt::basics(file)?);
    let attributes = times.FileAttributes;
    let tag = if attributes & FILE_ATTRIBUTE_REPARSE_POINT == 0 { 0 } else { nt::reparse_tag(file)? };
    let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let is_folder = attributes & FILE_ATTRIBUTE_DIRECTORY != 0;
    let long_id = nt::long_id(file).ok().filter(|id| ![0, u128::MAX].contains(id));
    Ok(Stat {
        kind: kind_of(attributes, tag, || nt::has_local_entries(file).unwrap_or(false)),
        stamp: Stamp {
            inode: long_id.map_or(join(info.nFileIndexHigh, info.nFileIndexLow), inode_of),
            size: join(info.nFileSizeHigh, info.nFileSizeLow),
            modified: nanoseconds(times.LastWriteTime),
            // FAT has no change time.
            changed: nanoseconds(if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime }),
            // On a folder the read-only attribute bars no writing. Explorer uses it to mark a custom icon.
            mode: match attributes & FILE_ATTRIBUTE_READONLY {
                _ if is_folder => 0o755,
                0 => 0o644,
                _ => 0o444,
            },
        },
        device: info.dwVolumeSerialNumber.into(),
        hard_linked: !is_folder && info.nNumberOfLinks > 1,
        links: info.nNumberOfLinks.into(),
        owner: (0, 0),
    })
}

/// A new file inherits the creation time of one that had its name moments ago, so the last write counts too.
pub fn birth(file: &File) -> io::Result<i64> {
    nt::basics(file).map(|times| nanoseconds(times.CreationTime.max(times.LastWriteTime)))
}

/// Wine has no reparse points and no cloud, so the values here are those of Microsoft's documentation.
#[test]
fn only_reparse_points_that_hold_their_own_bytes_are_files_and_folders() {
    for (what, attributes, tag, kind) in [
        ("a file whose listing gives the size of its extended attributes", 0x20, 0xA000_000C, Kind::File),
        ("a link to a folder", 0x410, 0xA000_000C, Kind::Link),
        ("a junction", 0x410, 0xA000_0003, Kind::Special),
        ("a link made in WSL", 0x420, 0xA000_001D, Kind::Special),
        ("a socket", 0x420, 0x8000_0023, Kind::Special),
        ("a deduplicated file", 0x620, 0x8000_0013, Kind::File),
        ("a downloaded cloud file", 0x420, 0x9000_601A, Kind::File),
        ("a downloaded cloud folder", 0x8_0410, 0x9000_E01A, Kind::Folder),
        ("an online-only file", 0x40_1620, 0x9000_601A, Kind::Placeholder),
        ("an online-only file whose reparse point is disguised", 0x40_0020, 0, Kind::Placeholder),
        ("an online-only folder", 0x40_0410, 0x9000_E01A, Kind::Placeholder),
    ] {
        assert_eq!(kind_of(attributes, tag, || false), kind, "{what}");
    }
}

#[test]
fn a_cloud_folder_that_is_partly_on_this_disk_is_entered() {
    assert_eq!(kind_of(0x40_0410, 0x9000_E01A, || true), Kind::Folder);
    assert_eq!(kind_of(0x40_1620, 0x9000_601A, || true), Kind::Placeholder);
}

#[test]
fn files_whose_ids_differ_in_either_half_are_told_apart() {
    let ids =
        (0x600..0x700).flat_map(|folder: u128| (0..0x100).map(move |file| inode_of(folder << 64 | file)));
    assert_eq!(ids.collect::<std::collections::HashSet<_>>().len(), 0x10000);
    assert_eq!(inode_of(0x0005_0000_0000_1234), 0x0005_0000_0000_1234);
}
