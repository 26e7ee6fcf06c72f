//! The files outside the workspace that a snapshot has looked at, each by its absolute path.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use percent_encoding::{percent_decode, percent_encode};

use super::folder::{ESCAPED, differ};
use super::tree::{self, TreeEntry};
use super::{Difference, Entry, ObjectKind, Objects, Oid, PackWriter, Reason};
use crate::error::{Result, corrupt};
use crate::os;
use crate::path::RelPath;

const FACTS: &str = "facts";

/// `None` is known absent. Of a path that is not listed, nothing is known.
pub type Files = BTreeMap<RelPath, Option<Entry>>;

pub fn is_outside(path: &[u8]) -> bool {
    Path::new(&os::from_bytes(path)).is_absolute()
}

pub fn write(pack: &PackWriter, files: &Files) -> Result<Option<Oid>> {
    if files.is_empty() {
        return Ok(None);
    }
    let (mut entries, mut facts) = (Vec::new(), String::new());
    for (path, entry) in files {
        let name = percent_encode(path, ESCAPED).to_string();
        let words = match *entry {
            None => "absent".into(),
            Some(Entry::File { mode, .. }) => format!("file {mode:o}"),
            Some(Entry::Uncovered {
                reason: reason @ (Reason::TooLarge | Reason::Forgotten), mark, ..
            }) => {
                format!("{} {mark:x}", reason.name())
            }
            Some(_) => "unreadable".into(),
        };
        writeln!(facts, "{words} {name}").expect("a string takes any write");
        entries.extend(entry.and_then(Entry::blob).map(|oid| TreeEntry { mode: tree::FILE, name, oid }));
    }
    let oid = pack.add(ObjectKind::Blob, facts.as_bytes())?;
    entries.push(TreeEntry { mode: tree::FILE, name: FACTS.into(), oid });
    pack.add(ObjectKind::Tree, &tree::encode(entries)).map(Some)
}

pub fn read(objects: &Objects, id: Option<Oid>) -> Result<Files> {
    let Some(id) = id else { return Ok(Files::new()) };
    let malformed = || corrupt(format_args!("{id} is malformed"));
    let bytes = objects.read(id, ObjectKind::Tree)?;
    let entries = tree::decode(&bytes).ok_or_else(malformed)?;
    let blobs: BTreeMap<&[u8], Oid> = entries.iter().map(|entry| (entry.name, entry.oid)).collect();
    let facts = objects.read(*blobs.get(FACTS.as_bytes()).ok_or_else(malformed)?, ObjectKind::Blob)?;
    let parse = |line: &str| {
        let (words, name) = line.rsplit_once(' ')?;
        let entry = match words.split_once(' ') {
            None if words == "absent" => None,
            Some(("file", mode)) => {
                let mode = u16::from_str_radix(mode, 8).ok()?;
                Some(Entry::File { oid: *blobs.get(name.as_bytes())?, mode, origin: 0 })
            }
            Some((reason @ ("too-large" | "forgotten"), mark)) => {
                let mark = u64::from_str_radix(mark, 16).ok()?;
                Some(Entry::Uncovered { reason: Reason::named(reason), folder: false, mark, seen: None })
            }
            _ => Some(Entry::unknown(Reason::Unreadable)),
        };
        Some((percent_decode(name.as_bytes()).collect::<RelPath>(), entry))
            .filter(|(path, _)| is_outside(path))
    };
    str::from_utf8(&facts).ok().and_then(|facts| facts.lines().map(parse).collect()).ok_or_else(malformed)
}

/// The paths that both have looked at, and found different.
pub fn compare(objects: &Objects, before: Option<Oid>, after: Option<Oid>) -> Result<Vec<Difference>> {
    if before == after {
        return Ok(Vec::new());
    }
    let after = read(objects, after)?;
    let pair = |(path, before)| Some(Difference { after: *after.get(&path)?, path, before });
    let pairs = read(objects, before)?.into_iter().filter_map(pair);
    Ok(pairs.filter(|pair| differ(pair.before, pair.after)).collect())
}
