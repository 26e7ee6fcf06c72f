//! The bytes of one version, a piece at a time.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::api::review::Content;
use crate::api::{FileKind, flag};
use crate::error::Result;
use crate::progress::Progress;
use crate::store::{Entry, Objects, Version};

const LARGEST_PIECE: u64 = 8 << 20;

/// Only formats that cannot hold a script.
fn image_type(start: &[u8]) -> Option<&'static str> {
    Some(match start {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        [_, _, _, _, b'f', b't', b'y', b'p', b'a', b'v', b'i', b'f', ..] => "image/avif",
        [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] => "image/bmp",
        [0, 0, 1, 0, ..] => "image/x-icon",
        _ => return None,
    })
}

/// Takes a version's bytes in order, and keeps the piece that was asked for.
#[derive(Default)]
struct Window {
    offset: u64,
    size: u64,
    start: Vec<u8>,
    piece: Vec<u8>,
    is_binary: bool,
}

impl Window {
    fn take(&mut self, bytes: &[u8]) {
        let within = |position: u64| position.saturating_sub(self.size).min(bytes.len() as u64) as usize;
        self.start.extend_from_slice(&bytes[..within(12)]);
        self.piece.extend_from_slice(
            &bytes[within(self.offset)..within(self.offset.saturating_add(LARGEST_PIECE))],
        );
        self.is_binary |= bytes.contains(&0);
        self.size += bytes.len() as u64;
    }

    fn content(self, kind: FileKind) -> Content {
        Content {
            base64: BASE64_STANDARD.encode(&self.piece),
            size: self.size,
            kind,
            binary: flag(self.is_binary),
            image: image_type(&self.start).map(String::from),
            secret: None,
            more: flag(self.size.saturating_sub(self.offset) > LARGEST_PIECE),
        }
    }
}

pub fn content_of(bytes: &[u8], offset: u64) -> Content {
    let mut window = Window { offset, ..Window::default() };
    window.take(bytes);
    window.content(FileKind::File)
}

pub fn content_of_entry(
    objects: &Objects,
    (path, entry): (&[u8], Option<Entry>),
    offset: u64,
    progress: &Progress,
) -> Result<Content> {
    let oid = entry.and_then(Entry::blob).ok_or_else(|| super::unreadable(path, entry))?;
    let mut window = Window { offset, ..Window::default() };
    objects.stream(oid, &mut |bytes| progress.check().map(|()| window.take(bytes)))?;
    Ok(window.content(if matches!(entry, Some(Entry::Link { .. })) {
        FileKind::Link
    } else {
        FileKind::File
    }))
}

/// Only the piece tells whether it is `binary`.
pub fn content_of_large(
    objects: &Objects,
    (path, version): (&[u8], Version),
    offset: u64,
    progress: &Progress,
) -> Result<Content> {
    let range = offset..offset.saturating_add(LARGEST_PIECE);
    let piece = objects.large.piece(version, path, range, &|| progress.check())?;
    let (start, is_binary) = (Vec::new(), piece.contains(&0));
    Ok(Window { offset, size: version.size, start, piece, is_binary }.content(FileKind::File))
}
