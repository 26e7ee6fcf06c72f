//! Names and paths. The engine holds a Windows name as WTF-8: UTF-8 that may have unpaired surrogates.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf, Prefix};

pub fn to_bytes(name: &OsStr) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(name.len());
    for unit in char::decode_utf16(name.encode_wide()) {
        match unit.map_err(|half| half.unpaired_surrogate()) {
            Ok(c) => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(half) => bytes.extend([0xED, 0x80 | (half >> 6 & 0x3F) as u8, 0x80 | (half & 0x3F) as u8]),
        }
    }
    bytes
}

pub fn from_bytes(name: &[u8]) -> OsString {
    OsString::from_wide(&widen(name))
}

/// Bytes that are not WTF-8 become U+FFFD.
fn widen(mut bytes: &[u8]) -> Vec<u16> {
    let mut wide = Vec::with_capacity(bytes.len());
    while let Some(chunk) = bytes.utf8_chunks().next() {
        wide.extend(chunk.valid().encode_utf16());
        let (unit, rest) = match &bytes[chunk.valid().len()..] {
            [] => break,
            [0xED, high @ 0xA0..=0xBF, low @ 0x80..=0xBF, rest @ ..] => {
                (0xD000 | u16::from(high & 0x3F) << 6 | u16::from(low & 0x3F), rest)
            }
            [_, rest @ ..] => (0xFFFD, rest),
        };
        wide.push(unit);
        bytes = rest;
    }
    wide
}

/// Whether this name reaches a repository's `.git`. Windows drops trailing dots and spaces, takes what
/// follows a colon for a stream, and gives `.git` a short name.
pub fn is_git_name(name: &[u8], _folds_case: bool) -> bool {
    let mut stem = name.split(|byte| *byte == b':').next().unwrap_or(name);
    while let [rest @ .., b'.' | b' '] = stem {
        stem = rest;
    }
    stem.eq_ignore_ascii_case(b".git") || stem.eq_ignore_ascii_case(b"git~1")
}

/// One name in a folder, for the native API. That takes `nul` and `x.` literally, but would follow a
/// backslash into another folder and a colon into a stream.
pub fn single(name: &[u8]) -> io::Result<Vec<u16>> {
    const LONGEST: usize = 255;
    let forbidden = |byte: &u8| *byte < b' ' || br#"\/:*?"<>|"#.contains(byte);
    let wide = widen(name);
    let special = matches!(name, b"" | b"." | b"..") || is_git_name(name, true);
    if special || name.iter().any(forbidden) || wide.len() > LONGEST {
        return Err(io::Error::new(io::ErrorKind::InvalidFilename, "this name cannot be used on Windows"));
    }
    Ok(wide)
}

/// The path with the `\\?\` prefix, under which it may be long and its names are taken literally.
pub fn verbatim(path: &Path) -> io::Result<PathBuf> {
    let path = if path.is_absolute() { path.to_owned() } else { std::path::absolute(path)? };
    let mut components = path.components();
    let Some(Component::Prefix(prefix)) = components.next() else { return Ok(path) };
    let mut literal = PathBuf::from(match prefix.kind() {
        Prefix::Disk(letter) => format!(r"\\?\{}:\", char::from(letter)).into(),
        Prefix::UNC(server, share) => share_path(r"\\?\UNC\", server, share),
        _ => return Ok(path),
    });
    // Onto a verbatim path, `push` resolves `..` as Windows would have.
    literal.extend(components.filter(|component| *component != Component::RootDir));
    Ok(literal)
}

fn share_path(start: &str, server: &OsStr, share: &OsStr) -> OsString {
    [start.as_ref(), server, r"\".as_ref(), share, r"\".as_ref()].into_iter().collect()
}

/// The one spelling of an existing path: as people type it, with long names in their stored case, and
/// with junctions, substituted drives and mapped drives resolved.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let resolved = verbatim(path)?.canonicalize()?;
    let mut components = resolved.components();
    let Some(Component::Prefix(prefix)) = components.next() else { return Ok(resolved) };
    let mut typed = PathBuf::from(match prefix.kind() {
        Prefix::VerbatimDisk(letter) => format!(r"{}:\", char::from(letter)).into(),
        Prefix::VerbatimUNC(server, share) => share_path(r"\\", server, share),
        _ => return Ok(resolved),
    });
    typed.extend(components.filter(|component| *component != Component::RootDir));
    Ok(typed)
}

pub fn for_win32(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}
