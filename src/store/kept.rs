//! What a scope keeps of a path that the git tree leaves out, and how a folder reads with some scopes in view.
//! With a scope in view, what it keeps is an entry like any other, so nothing after this knows the difference.

use super::folder::{Stored, octal};
use super::{Entry, FolderId, Listing, Oid, Reason, Version, tree};
use crate::api::{Scope, Scopes};

/// The words of its fact, and the mode and id of its entry among the notes.
pub(super) fn encode(entry: Entry) -> (String, Option<(u32, Oid)>) {
    match entry {
        Entry::File { oid, mode, .. } => (format!("file {mode:o}"), Some((tree::FILE, oid))),
        Entry::Link { oid } => ("link".into(), Some((tree::FILE, oid))),
        Entry::Folder { id, mode } => (format!("folder {mode:o}"), id.notes.map(|oid| (tree::FOLDER, oid))),
        Entry::Large { version, mode, origin } => (format!("large {mode:o} {version} {origin:x}"), None),
        Entry::Uncovered { seen: Some(oid), .. } => ("names".into(), Some((tree::FOLDER, oid))),
        Entry::Uncovered { .. } => ("torn".into(), None),
    }
}

/// `None` for what this version does not know, which then stays uncovered.
pub(super) fn decode(words: &[&str], oid: Option<Oid>, plain: Entry) -> Option<Entry> {
    let Entry::Uncovered { folder, mark, .. } = plain else { return None };
    Some(match (words, folder) {
        (["file", mode], false) => Entry::File { oid: oid?, mode: octal(mode)?, origin: 0 },
        (["link"], false) => Entry::Link { oid: oid? },
        (["large", mode, version, origin], false) => Entry::Large {
            version: Version::parse(version)?,
            mode: octal(mode)?,
            origin: u64::from_str_radix(origin, 16).ok()?,
        },
        (["torn"], false) => Entry::Uncovered { reason: Reason::Database, folder, mark, seen: None },
        (["folder", mode], true) => {
            Entry::Folder { id: FolderId { notes: oid, ..FolderId::EMPTY }, mode: octal(mode)? }
        }
        (["names"], true) => Entry::Uncovered { reason: Reason::Remade, folder, mark: 0, seen: Some(oid?) },
        _ => return None,
    })
}

impl Stored {
    pub(super) fn in_view(mut self, view: Scopes) -> Listing {
        let is_shown = |(_, entry): &(_, Entry)| match entry {
            Entry::Large { .. } => view.has(Scope::Large),
            // A large file may lie in an ignored folder.
            Entry::Folder { .. } => view.has(Scope::Large) || view.has(Scope::Ignored),
            _ => view.has(Scope::Ignored),
        };
        self.listing.extend(self.kept.iter().map(|(name, entry)| (name, *entry)).filter(is_shown));
        self.listing
    }
}
