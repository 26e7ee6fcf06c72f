//! The index as a table of its entries, and back. libgit2 takes neither split, sparse nor SHA-256 indexes, and
//! could not tell that only times have changed without building every entry.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;

use sha1::Digest;

use super::table::Table;
use crate::error::Result;
use crate::os::disk;
use crate::path::RelPath;
use crate::scan::git_index::{self, Entry, STAT_BYTES};

const MODE_AT: usize = 24;
const SIZE_AT: usize = 36;
const STAGE: u32 = 0x3000_0000;
const ASSUME_VALID: u32 = 0x8000_0000;
pub const INTENT_TO_ADD: u32 = 0x2000;

/// What a table's line says of an entry. Git's two words of flags are one here.
pub struct Line {
    pub mode: u32,
    pub id: Vec<u8>,
    pub flags: u32,
}

impl Line {
    fn of(entry: &Entry) -> Self {
        let mode = u32::from_be_bytes(*entry.stat[MODE_AT..].first_chunk().expect("it is inside"));
        Self { mode, id: entry.id.to_vec(), flags: entry.flags & (STAGE | ASSUME_VALID | 0xFFFF) }
    }

    fn text(&self) -> String {
        let plain = format!("{:o} {} {}", self.mode, hex::encode(&self.id), (self.flags & STAGE) >> 28);
        if self.flags & !STAGE == 0 { plain } else { format!("{plain} {:x}", self.flags & !STAGE) }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let (mode, id) = (u32::from_str_radix(words.next()?, 8).ok()?, hex::decode(words.next()?).ok()?);
        let stage = words.next()?.parse::<u32>().ok()? << 28 & STAGE;
        Some(Self { mode, id, flags: stage | u32::from_str_radix(words.next().unwrap_or("0"), 16).ok()? })
    }
}

/// A path's lines, and the times and sizes by which git knows its file to be unchanged.
pub struct Staged {
    pub value: String,
    stat: [u8; STAT_BYTES],
}

impl From<String> for Staged {
    fn from(value: String) -> Self {
        Self { value, stat: [0; STAT_BYTES] }
    }
}

pub type Entries = BTreeMap<RelPath, Staged>;

/// Changes with the entries, and not with the times that `git status` brings up to date. `None` if it cannot tell.
pub fn digest(bytes: &[u8], id_bytes: usize) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    let split = git_index::visit(bytes, id_bytes, |entry| {
        hasher.write(&entry.stat[MODE_AT..MODE_AT + 4]);
        hasher.write(entry.id);
        hasher.write_u32(entry.flags);
        hasher.write(entry.path);
    })?;
    split.is_none().then(|| hasher.finish())
}

/// `None` if the bytes are no index.
pub fn parse(git_dir: &Path, bytes: &[u8], id_bytes: usize) -> Result<Option<Entries>> {
    let own = |entry: Entry| (entry.path.to_vec(), Line::of(&entry), *entry.stat);
    let mut listed = Vec::new();
    let Some(split) = git_index::visit(bytes, id_bytes, |entry| listed.push(own(entry))) else {
        return Ok(None);
    };
    if let Some(split) = split.filter(|split| split.shared.iter().any(|byte| *byte != 0)) {
        let file = git_dir.join(format!("sharedindex.{}", hex::encode(split.shared)));
        let (bytes, mut shared) = (disk::read_foreign(&file)?.unwrap_or_default(), Vec::new());
        let is_sound = git_index::visit(&bytes, id_bytes, |entry| shared.push(own(entry))).is_some();
        let Some([deleted, replaced]) = split.marks(shared.len()).filter(|_| is_sound) else {
            return Ok(None);
        };
        let mut later = listed.into_iter();
        for (old, new) in shared.iter_mut().zip(replaced).filter(|(_, is)| *is).zip(&mut later) {
            (old.0.1, old.0.2) = (new.1, new.2);
        }
        let kept = shared.into_iter().zip(deleted).filter(|(_, is)| !is).map(|(entry, _)| entry);
        let by_stage = kept.chain(later).map(|entry| ((entry.0.clone(), entry.1.flags & STAGE), entry));
        listed = by_stage.collect::<BTreeMap<_, _>>().into_values().collect();
    }
    let mut entries: Vec<(RelPath, Staged)> = Vec::with_capacity(listed.len());
    for (path, line, stat) in listed {
        match entries.last_mut().filter(|last| last.0 == path) {
            Some((_, staged)) => *staged = format!("{}\n{}", staged.value, line.text()).into(),
            None => entries.push((path, Staged { value: line.text(), stat })),
        }
    }
    Ok(Some(entries.into_iter().collect()))
}

pub fn table(entries: &Entries) -> Table {
    Table::of(entries.iter().map(|(path, staged)| (path, &staged.value)))
}

/// An index of version 2 or 3. Git trusts an entry's times only if they are older than the index, so those that were
/// too new for the old one, written in the second `replaced`, are left for git to look at.
pub fn encode(entries: &Entries, id_bytes: usize, replaced: i64) -> Vec<u8> {
    let (mut body, mut count, mut version, mut is_sparse) = (Vec::new(), 0u32, 2u32, false);
    for (path, Staged { value, stat }) in entries {
        for Line { mode, id, flags } in value.lines().filter_map(Line::parse) {
            let (start, mut stat, more) = (body.len(), *stat, flags as u16);
            if i64::from(u32::from_be_bytes(*stat[8..].first_chunk().expect("it is inside"))) >= replaced {
                stat[SIZE_AT..].fill(0);
            }
            stat[MODE_AT..MODE_AT + 4].copy_from_slice(&mode.to_be_bytes());
            let first = (flags >> 16) as u16 | u16::from(more != 0) << 14 | path.len().min(0xFFF) as u16;
            body.extend([&stat[..], &id, &first.to_be_bytes()].concat());
            if more != 0 {
                body.extend(more.to_be_bytes());
                version = 3;
            }
            body.extend(path);
            body.resize(body.len() + 8 - (body.len() - start) % 8, 0);
            (count, is_sparse) = (count + 1, is_sparse || path.ends_with(b"/"));
        }
    }
    let sparse: &[u8] = if is_sparse { b"sdir\0\0\0\0" } else { b"" };
    let bytes = [&b"DIRC"[..], &version.to_be_bytes(), &count.to_be_bytes(), &body, sparse].concat();
    let sum = if id_bytes == 32 {
        sha2::Sha256::digest(&bytes).to_vec()
    } else {
        sha1::Sha1::digest(&bytes).to_vec()
    };
    [bytes, sum].concat()
}
