//! Git's tree objects, and the names that git refuses in them.

use super::Oid;

pub const FILE: u32 = 0o100644;
pub const EXECUTABLE: u32 = 0o100755;
pub const LINK: u32 = 0o120000;
pub const FOLDER: u32 = 0o40000;

pub struct TreeEntry<N> {
    pub mode: u32,
    pub name: N,
    pub oid: Oid,
}

pub fn encode<N: AsRef<[u8]>>(mut entries: Vec<TreeEntry<N>>) -> Vec<u8> {
    // Git sorts a folder as if its name ended in a slash.
    fn rest<N: AsRef<[u8]>>(entry: &TreeEntry<N>, from: usize) -> impl Iterator<Item = &u8> {
        entry.name.as_ref()[from..].iter().chain((entry.mode == FOLDER).then_some(&b'/'))
    }
    entries.sort_by(|a, b| {
        let shared = a.name.as_ref().len().min(b.name.as_ref().len());
        a.name.as_ref()[..shared]
            .cmp(&b.name.as_ref()[..shared])
            .then_with(|| rest(a, shared).cmp(rest(b, shared)))
    });
    let mut out = Vec::with_capacity(entries.len() * 48);
    for entry in &entries {
        out.extend_from_slice(match entry.mode {
            FOLDER => b"40000 ",
            LINK => b"120000 ",
            EXECUTABLE => b"100755 ",
            _ => b"100644 ",
        });
        out.extend_from_slice(entry.name.as_ref());
        out.push(0);
        out.extend_from_slice(&entry.oid.0);
    }
    out
}

/// `None` if the bytes are no tree.
pub fn decode(mut bytes: &[u8]) -> Option<Vec<TreeEntry<&[u8]>>> {
    let mut entries = Vec::with_capacity(bytes.len() / 32);
    while !bytes.is_empty() {
        let mode = match bytes.strip_prefix(b"100644 ") {
            Some(rest) => {
                bytes = rest;
                FILE
            }
            None => {
                let digits = bytes.split_off(..=memchr::memchr(b' ', bytes)?)?;
                u32::from_str_radix(str::from_utf8(digits.trim_ascii_end()).ok()?, 8).ok()?
            }
        };
        let name = bytes.split_off(..=memchr::memchr(0, bytes)?)?;
        entries.push(TreeEntry {
            mode,
            name: &name[..name.len() - 1],
            oid: Oid::from_slice(bytes.split_off(..20)?)?,
        });
    }
    Some(entries)
}

/// Whether `git fsck` may object to this entry: the name could mean `.git` on NTFS or HFS+, or one of
/// git's own files while it is no regular file.
pub fn git_refuses(name: &[u8], mode: u32) -> bool {
    let suspect = |byte: &u8| matches!(byte, b'~' | b'\\');
    if name.first().is_some_and(u8::is_ascii_alphanumeric) && !name.iter().any(suspect) {
        return false;
    }
    let hfs_ignores = |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let name = String::from_utf8_lossy(name).replace(hfs_ignores, "").to_ascii_lowercase();
    name.split('\\').any(|part| {
        // Git takes the first malformed byte for the end of an HFS+ name.
        let stem = part.split([':', '\u{fffd}']).next().unwrap_or(part).trim_end_matches([' ', '.']);
        let short_name = stem.len() == 8 && stem.contains('~');
        let own_file = matches!(stem, ".gitmodules" | ".gitattributes" | ".gitignore" | ".mailmap");
        matches!(stem, ".git" | "git~1") || (matches!(mode, LINK | FOLDER) && (own_file || short_name))
    })
}
