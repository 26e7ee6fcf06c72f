//! Workspace paths: raw bytes, relative to the root, with `/`. The root itself is the empty path.

use std::collections::{BTreeMap, BTreeSet};

use unicode_normalization::UnicodeNormalization;

pub type RelPath = Vec<u8>;

/// Bytes that are not UTF-8 travel as the private-use characters U+EF80 to U+EFFF.
const RAW_BYTE_BASE: u32 = 0xEF00;

fn raw_byte(c: char) -> Option<u8> {
    (c as u32).checked_sub(RAW_BYTE_BASE).and_then(|n| u8::try_from(n).ok()).filter(|byte| *byte >= 0x80)
}

/// A string that `from_text` turns back into the same bytes, whatever they are.
pub fn to_text(path: &[u8]) -> String {
    let stand_in = |byte: u8| char::from_u32(RAW_BYTE_BASE + u32::from(byte));
    let mut text = String::with_capacity(path.len());
    for chunk in path.utf8_chunks() {
        for c in chunk.valid().chars() {
            match raw_byte(c) {
                Some(_) => text.extend(c.encode_utf8(&mut [0; 4]).bytes().filter_map(stand_in)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().copied().filter_map(stand_in));
    }
    text
}

pub fn from_text(text: &str) -> RelPath {
    let mut path = Vec::with_capacity(text.len());
    for c in text.chars() {
        match raw_byte(c) {
            Some(byte) => path.push(byte),
            None => path.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    path
}

/// The path as it appears in a message: in quotes, and on one line.
pub fn quoted(path: &[u8]) -> String {
    let text = String::from_utf8_lossy(if path.is_empty() { b"." } else { path });
    format!("\"{}\"", text.replace(char::is_control, "\u{fffd}"))
}

pub fn join(folder: &[u8], name: &[u8]) -> RelPath {
    if folder.is_empty() { name.to_vec() } else { [folder, b"/", name].concat() }
}

/// The folder and the last name.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    match path.iter().rposition(|byte| *byte == b'/') {
        Some(slash) => (&path[..slash], &path[slash + 1..]),
        None => (&[], path),
    }
}

pub fn names(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.split(|byte| *byte == b'/').filter(|name| !name.is_empty())
}

/// The folders above a path, outermost first, without the root.
pub fn ancestors(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(slash, _)| &path[..slash])
}

/// All the folders above these paths, without the root. Each is visited once, however many lie below it.
pub fn all_ancestors<'a>(paths: impl IntoIterator<Item = &'a [u8]>) -> BTreeSet<&'a [u8]> {
    let mut folders = BTreeSet::new();
    for path in paths {
        ancestors(path).rev().find(|folder| !folders.insert(*folder));
    }
    folders
}

/// Whether `path` is this folder, or lies inside it.
pub fn is_within(path: &[u8], folder: &[u8]) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| folder.is_empty() || matches!(rest, [] | [b'/', ..]))
}

/// The entries of a map that lie inside a folder.
pub fn below<'a, T>(
    map: &'a BTreeMap<RelPath, T>,
    folder: &[u8],
) -> impl Iterator<Item = (&'a RelPath, &'a T)> {
    map.range([folder, b"/"].concat()..[folder, b"0"].concat())
}

/// Whether this is one name, that stays in its folder and is not the user's repository.
pub fn is_plain_name(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b".." | b".git") && memchr::memchr2(b'/', 0, name).is_none()
}

/// The form in which a disk that ignores case and Unicode composition compares names.
pub fn fold(path: &[u8]) -> RelPath {
    if path.is_ascii() {
        return path.to_ascii_lowercase();
    }
    from_text(&to_text(path).nfd().flat_map(char::to_lowercase).collect::<String>())
}

const STAGED_PREFIX: &str = ".turnback-";

/// The name under which a restore prepares a file before it renames it into place.
pub fn staged_name(restore: u64, index: usize) -> Vec<u8> {
    format!("{STAGED_PREFIX}{restore:016x}-{index}.tmp").into_bytes()
}

/// The restore that a name made by `staged_name` belongs to.
pub fn staged_by(name: &[u8]) -> Option<u64> {
    let middle = name.strip_prefix(STAGED_PREFIX.as_bytes())?.strip_suffix(b".tmp")?;
    let (restore, index) = str::from_utf8(middle).ok()?.split_once('-')?;
    let restore = u64::from_str_radix(restore, 16).ok()?;
    (staged_name(restore, index.parse().ok()?) == name).then_some(restore)
}
