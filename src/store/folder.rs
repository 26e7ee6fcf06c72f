//! One folder of a snapshot: a git tree, and beside it *notes* with what a tree cannot say.
//! `docs/store.md` specifies the format, which must stay readable for ever.

use std::collections::BTreeMap;
use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};
use serde::{Deserialize, Serialize};

use super::tree::{self, TreeEntry};
use super::{Listing, ObjectKind, Objects, Oid, PackWriter, Version, kept};
use crate::error::{Result, corrupt};
use crate::path::is_plain_name;

pub(super) const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
const FACTS: &str = "facts";
const INSIDE: &str = "in.";
const ASIDE: &str = "as.";
const SEEN: &str = "seen.";
const KEPT: &str = "kept.";
pub const USUAL_FOLDER_MODE: u16 = 0o755;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FolderId {
    pub tree: Oid,
    pub notes: Option<Oid>,
}

impl FolderId {
    pub const EMPTY: Self = Self { tree: Oid::EMPTY_TREE, notes: None };
}

/// Why a path is not covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reason {
    Repository,
    Reserved,
    Special,
    Placeholder,
    Unreadable,
    TooLarge,
    TooDeep,
    Excluded,
    Ignored,
    Generated,
    /// In a folder of build output, and no document.
    Remade,
    /// An SQLite file that cannot be had together with its log.
    Database,
    /// Erased from every snapshot on request.
    Forgotten,
    /// A reason that a later version wrote.
    Unsupported,
}

impl Reason {
    const NAMES: [(Self, &str); 13] = [
        (Self::Repository, "repository"),
        (Self::Reserved, "reserved"),
        (Self::Special, "special"),
        (Self::Placeholder, "placeholder"),
        (Self::Unreadable, "unreadable"),
        (Self::TooLarge, "too-large"),
        (Self::TooDeep, "too-deep"),
        (Self::Excluded, "excluded"),
        (Self::Ignored, "ignored"),
        (Self::Generated, "generated"),
        (Self::Remade, "remade"),
        (Self::Database, "database"),
        (Self::Forgotten, "forgotten"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(reason, _)| *reason == self).map_or("unsupported", |(_, name)| name)
    }

    pub(super) fn named(name: &str) -> Self {
        Self::NAMES.iter().find(|(_, known)| *known == name).map_or(Self::Unsupported, |(reason, _)| *reason)
    }

    /// Left out although nobody asked for that, so worth reporting.
    pub fn is_skip(self) -> bool {
        !self.is_by_rule() && !matches!(self, Self::Repository | Self::Reserved | Self::Forgotten)
    }

    /// Left out by a rule, though it could be read and stored.
    pub fn is_by_rule(self) -> bool {
        matches!(self, Self::Excluded | Self::Ignored | Self::Generated | Self::Remade)
    }
}

/// What a snapshot knows of a name. A name that its folder does not list is known to be absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// `origin` is 0, or a tag that the file got when it was moved in from an uncovered place.
    File {
        oid: Oid,
        mode: u16,
        origin: u64,
    },
    Link {
        oid: Oid,
    },
    Folder {
        id: FolderId,
        mode: u16,
    },
    /// A file whose bytes are not objects, but are kept by `LargeFiles` for as long as there is room.
    Large {
        version: Version,
        mode: u16,
        /// 0, or a tag that it got for being older than a scan which did not see it under this name.
        origin: u64,
    },
    /// `mark` is 0, or changes when the thing does. `seen` is the notes of an ignored folder, which give the
    /// names and marks of all in it.
    Uncovered {
        reason: Reason,
        folder: bool,
        mark: u64,
        seen: Option<Oid>,
    },
}

impl Entry {
    pub fn folder(mode: u16) -> Self {
        Self::Folder { id: FolderId::EMPTY, mode }
    }

    /// A file of which nothing is known.
    pub fn unknown(reason: Reason) -> Self {
        Self::Uncovered { reason, folder: false, mark: 0, seen: None }
    }

    /// What is known of the names in a folder, covered or not.
    pub fn inside(self) -> Option<FolderId> {
        match self {
            Self::Folder { id, .. } => Some(id),
            Self::Uncovered { seen: notes @ Some(_), .. } => Some(FolderId { notes, ..FolderId::EMPTY }),
            _ => None,
        }
    }

    /// The entry as it stands on a disk: without a file's history, or a folder's contents.
    pub fn bare(self) -> Self {
        match self {
            Self::File { oid, mode, .. } => Self::File { oid, mode, origin: 0 },
            Self::Large { version, mode, .. } => Self::Large { version, mode, origin: 0 },
            Self::Folder { mode, .. } => Self::folder(mode),
            other => other,
        }
    }

    pub fn blob(self) -> Option<Oid> {
        match self {
            Self::File { oid, .. } | Self::Link { oid } => Some(oid),
            _ => None,
        }
    }

    pub fn large(self) -> Option<Version> {
        if let Self::Large { version, .. } = self { Some(version) } else { None }
    }

    /// A file or link that a restore can write.
    pub fn has_contents(self) -> bool {
        self.blob().is_some() || self.large().is_some()
    }

    pub fn is_folder(self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn uncovered(self) -> Option<Reason> {
        if let Self::Uncovered { reason, .. } = self { Some(reason) } else { None }
    }
}

/// Whether two entries, or absences, look the same on a disk.
pub fn alike(a: Option<Entry>, b: Option<Entry>) -> bool {
    a.map(Entry::bare) == b.map(Entry::bare)
}

/// Whether anything shows that the one became the other. Another reason for the same lack of knowledge is
/// no change, and nor is a mark where there was none.
pub fn differ(before: Option<Entry>, after: Option<Entry>) -> bool {
    match (before, after) {
        (
            Some(Entry::Uncovered { reason: why, folder: was_folder, mark: old, .. }),
            Some(Entry::Uncovered { reason, folder, mark, .. }),
        ) => {
            let are_of_one_make = why == reason && (reason != Reason::Forgotten || old % 2 == mark % 2);
            was_folder != folder || (are_of_one_make && old != 0 && mark != 0 && old != mark)
        }
        _ => !alike(before, after),
    }
}

/// A folder as it is stored. Some of the names that `listing` has as uncovered are `kept` for a scope.
pub struct Stored {
    pub listing: Listing,
    pub kept: Listing,
}

/// Stores a folder whose entries come sorted by name, each with what is kept of it if it is uncovered.
pub fn write<'a>(
    pack: &PackWriter,
    entries: impl Iterator<Item = (&'a [u8], Entry, Option<Entry>)>,
) -> Result<FolderId> {
    let (mut listed, mut notes, mut facts) = (Vec::new(), Vec::new(), String::new());
    for (name, entry, kept) in entries {
        let escaped = || percent_encode(name, ESCAPED);
        let mut fact = |words: std::fmt::Arguments| {
            writeln!(facts, "{words} {}", escaped()).expect("a string takes any write");
        };
        let (mode, oid) = match entry {
            Entry::File { oid, mode, origin } => {
                if !matches!(mode, 0o644 | 0o755) {
                    fact(format_args!("mode {mode:o}"));
                }
                if origin != 0 {
                    fact(format_args!("origin {origin:x}"));
                }
                (if mode & 0o100 == 0 { tree::FILE } else { tree::EXECUTABLE }, oid)
            }
            Entry::Link { oid } => (tree::LINK, oid),
            Entry::Folder { id, mode } => {
                if mode != USUAL_FOLDER_MODE || id.tree == Oid::EMPTY_TREE {
                    fact(format_args!("folder {mode:o}"));
                }
                if let Some(oid) = id.notes {
                    notes.push(TreeEntry { mode: tree::FOLDER, name: format!("{INSIDE}{}", escaped()), oid });
                }
                if id.tree == Oid::EMPTY_TREE {
                    continue;
                }
                (tree::FOLDER, id.tree)
            }
            Entry::Uncovered { reason, folder, mark, seen } => {
                if let Some(oid) = seen {
                    if oid == Oid::EMPTY_TREE {
                        pack.add(ObjectKind::Tree, b"")?;
                    }
                    notes.push(TreeEntry { mode: tree::FOLDER, name: format!("{SEEN}{}", escaped()), oid });
                }
                let kind = if folder { "folder" } else { "file" };
                fact(format_args!("uncovered {kind} {} {mark:x}", reason.name()));
                if let Some((words, object)) = kept.map(kept::encode) {
                    fact(format_args!("kept {words}"));
                    if let Some((mode, oid)) = object {
                        if oid == Oid::EMPTY_TREE {
                            pack.add(ObjectKind::Tree, b"")?;
                        }
                        notes.push(TreeEntry { mode, name: format!("{KEPT}{}", escaped()), oid });
                    }
                }
                continue;
            }
            Entry::Large { .. } => unreachable!("a large file is only ever kept beside an uncovered entry"),
        };
        if tree::git_refuses(name, mode) {
            notes.push(TreeEntry { mode, name: format!("{ASIDE}{}", escaped()), oid });
        } else {
            listed.push(TreeEntry { mode, name, oid });
        }
    }
    if !facts.is_empty() {
        let oid = pack.add(ObjectKind::Blob, facts.as_bytes())?;
        notes.push(TreeEntry { mode: tree::FILE, name: FACTS.into(), oid });
    }
    let add = |bytes: Vec<u8>| (!bytes.is_empty()).then(|| pack.add(ObjectKind::Tree, &bytes)).transpose();
    Ok(FolderId {
        tree: add(tree::encode(listed))?.unwrap_or(Oid::EMPTY_TREE),
        notes: add(tree::encode(notes))?,
    })
}

pub fn read(objects: &Objects, id: FolderId) -> Result<Stored> {
    let load = |oid: Option<Oid>, kind| match oid {
        None | Some(Oid::EMPTY_TREE) => Ok(Vec::new()),
        Some(oid) => objects.read(oid, kind),
    };
    let malformed = || corrupt(format_args!("folder {} is malformed", id.tree));
    let (listed, notes) = (load(Some(id.tree), ObjectKind::Tree)?, load(id.notes, ObjectKind::Tree)?);
    let (listed, notes) = tree::decode(&listed).zip(tree::decode(&notes)).ok_or_else(malformed)?;
    let facts =
        load(notes.iter().find(|note| note.name == FACTS.as_bytes()).map(|note| note.oid), ObjectKind::Blob)?;
    assemble(&listed, &notes, &facts).ok_or_else(malformed)
}

/// A mode, as facts spell it.
pub(super) fn octal(text: &str) -> Option<u16> {
    u16::from_str_radix(text, 8).ok().filter(|mode| *mode <= 0o7777)
}

/// `None` if anything is malformed, or a name could lead a restore out of its folder.
pub fn assemble(listed: &[TreeEntry<&[u8]>], notes: &[TreeEntry<&[u8]>], facts: &[u8]) -> Option<Stored> {
    let entry_of = |TreeEntry { mode, oid, .. }: &TreeEntry<&[u8]>| match *mode {
        tree::FILE | tree::EXECUTABLE => {
            Some(Entry::File { oid: *oid, mode: *mode as u16 & 0o777, origin: 0 })
        }
        tree::LINK => Some(Entry::Link { oid: *oid }),
        tree::FOLDER => {
            Some(Entry::Folder { id: FolderId { tree: *oid, notes: None }, mode: USUAL_FOLDER_MODE })
        }
        _ => None,
    };
    let unescape = |name: &[u8]| percent_decode(name).collect::<Vec<u8>>();
    let prefixed = |prefix: &'static str| {
        notes
            .iter()
            .filter_map(move |note| Some((unescape(note.name.strip_prefix(prefix.as_bytes())?), note)))
    };
    let (mut listing, mut is_sound) = (Listing::default(), true);
    listing.extend(listed.iter().map_while(|own| {
        let entry = entry_of(own);
        is_sound &= entry.is_some();
        Some((own.name, entry?))
    }));
    listing
        .extend(prefixed(ASIDE).map(|(name, own)| Some((name, entry_of(own)?))).collect::<Option<Vec<_>>>()?);
    let (mut noted, mut kept, objects) =
        (BTreeMap::new(), Vec::new(), prefixed(KEPT).collect::<BTreeMap<_, _>>());
    for line in str::from_utf8(facts).ok()?.lines() {
        let (words, name) = line.rsplit_once(' ')?;
        let name = unescape(name.as_bytes());
        match (&words.split(' ').collect::<Vec<_>>()[..], listing.get_mut(&name).or(noted.get_mut(&name))) {
            (["mode", bits], Some(Entry::File { mode, .. }))
            | (["folder", bits], Some(Entry::Folder { mode, .. })) => *mode = octal(bits)?,
            (["origin", tag], Some(Entry::File { origin, .. })) => {
                *origin = u64::from_str_radix(tag, 16).ok()?
            }
            (["folder", bits], None) => _ = noted.insert(name, Entry::folder(octal(bits)?)),
            (["uncovered", kind, reason, mark], None) => {
                let (reason, mark) = (Reason::named(reason), u64::from_str_radix(mark, 16).ok()?);
                noted.insert(name, Entry::Uncovered { reason, folder: *kind == "folder", mark, seen: None });
            }
            (["kept", words @ ..], Some(plain @ Entry::Uncovered { .. })) if is_plain_name(&name) => {
                let entry = kept::decode(words, objects.get(&name).map(|note| note.oid), *plain);
                kept.extend(entry.map(|entry| (name, entry)));
            }
            (["mode" | "folder" | "origin" | "uncovered", ..], _) => return None,
            // A fact that a later version added.
            _ => {}
        }
    }
    listing.extend(noted);
    for (name, note) in prefixed(INSIDE) {
        let Entry::Folder { id, .. } = listing.get_mut(&name)? else { return None };
        id.notes = Some(note.oid);
    }
    for (name, note) in prefixed(SEEN) {
        let Entry::Uncovered { seen, folder: true, .. } = listing.get_mut(&name)? else { return None };
        *seen = Some(note.oid);
    }
    let safe = |(name, entry): (&[u8], &Entry)| {
        is_plain_name(name) || (name == b".git" && entry.uncovered().is_some())
    };
    is_sound &= listing.iter().all(safe);
    let mut stored = Stored { listing, kept: Listing::default() };
    stored.kept.extend(kept);
    is_sound.then_some(stored)
}
