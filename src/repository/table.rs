//! Refs, index entries or object files by name, spread over blobs by their folder. So a change costs one blob, and
//! two tables are compared without reading what they share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::error::{Result, corrupt};
use crate::path;
use crate::store::tree::{self, TreeEntry};
use crate::store::{ObjectKind, Objects, Oid, PackWriter};

/// A value has no tab. One of several lines is stored as a record for each.
pub type Rows = BTreeMap<Vec<u8>, String>;

/// A name, and its value in each of two tables.
pub type Change = (Vec<u8>, Option<String>, Option<String>);

#[derive(Clone, Default)]
pub struct Table(BTreeMap<u8, Part>);

#[derive(Clone)]
struct Part {
    oid: Oid,
    /// Unless the store has them.
    bytes: Option<Arc<Vec<u8>>>,
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.ids().eq(other.ids())
    }
}

fn part_of(name: &[u8]) -> u8 {
    (crc32fast::hash(path::split(name).0) % 128) as u8
}

impl Table {
    /// The names come sorted.
    pub fn of<N: AsRef<[u8]>, V: AsRef<str>>(rows: impl IntoIterator<Item = (N, V)>) -> Self {
        let mut parts: BTreeMap<u8, Vec<u8>> = BTreeMap::new();
        for (name, value) in rows {
            let bytes = parts.entry(part_of(name.as_ref())).or_default();
            for line in value.as_ref().split('\n') {
                [line.as_bytes(), b"\t", name.as_ref(), b"\0"].iter().for_each(|piece| bytes.extend(*piece));
            }
        }
        let part =
            |bytes: Vec<u8>| Part { oid: Oid::of(ObjectKind::Blob, &bytes), bytes: Some(bytes.into()) };
        Self(parts.into_iter().map(|(number, bytes)| (number, part(bytes))).collect())
    }

    pub fn ids(&self) -> impl Iterator<Item = Oid> {
        self.0.values().map(|part| part.oid)
    }

    fn part(&self, objects: &Objects, number: u8) -> Result<Rows> {
        match self.0.get(&number) {
            None => Ok(Rows::new()),
            Some(Part { bytes: Some(bytes), .. }) => Ok(decode(bytes)),
            Some(Part { oid, .. }) => Ok(decode(&objects.read(*oid, ObjectKind::Blob)?)),
        }
    }

    /// For values of one line.
    pub fn get(&self, objects: &Objects, name: &[u8]) -> Result<Option<String>> {
        let Some(Part { oid, bytes }) = self.0.get(&part_of(name)) else { return Ok(None) };
        let bytes = bytes.clone().map_or_else(|| objects.read(*oid, ObjectKind::Blob).map(Arc::new), Ok)?;
        let found = records(&bytes).find(|(own, _)| *own == name);
        Ok(found.map(|(_, value)| String::from_utf8_lossy(value).into()))
    }

    pub fn rows(&self, objects: &Objects) -> Result<Rows> {
        let parts = self.0.keys().map(|number| self.part(objects, *number)).collect::<Result<Vec<_>>>()?;
        Ok(parts.into_iter().flatten().collect())
    }

    /// Sorted by name.
    pub fn changes(&self, objects: &Objects, other: &Self) -> Result<Vec<Change>> {
        let mut found = Vec::new();
        for number in self.0.keys().chain(other.0.keys()).collect::<BTreeSet<_>>() {
            if self.0.get(number).map(|part| part.oid) == other.0.get(number).map(|part| part.oid) {
                continue;
            }
            let mut theirs = other.part(objects, *number)?;
            for (name, ours) in self.part(objects, *number)? {
                let theirs = theirs.remove(&name);
                if theirs.as_ref() != Some(&ours) {
                    found.push((name, Some(ours), theirs));
                }
            }
            found.extend(theirs.into_iter().map(|(name, value)| (name, None, Some(value))));
        }
        found.sort();
        Ok(found)
    }

    pub fn edit(
        &mut self,
        objects: &Objects,
        edits: impl IntoIterator<Item = (Vec<u8>, Option<String>)>,
    ) -> Result<()> {
        let mut by_part: BTreeMap<u8, Vec<_>> = BTreeMap::new();
        edits.into_iter().for_each(|edit| by_part.entry(part_of(&edit.0)).or_default().push(edit));
        for (number, edits) in by_part {
            let mut rows = self.part(objects, number)?;
            for (name, value) in edits {
                match value {
                    Some(value) => rows.insert(name, value),
                    None => rows.remove(&name),
                };
            }
            self.0.remove(&number);
            self.0.extend(Self::of(rows).0);
        }
        Ok(())
    }

    /// Returns its tree, unless it is empty.
    pub fn write(&self, pack: &PackWriter) -> Result<Option<Oid>> {
        let mut entries = Vec::new();
        for (number, Part { oid, bytes }) in &self.0 {
            bytes.as_ref().map(|bytes| pack.add(ObjectKind::Blob, bytes)).transpose()?;
            entries.push(TreeEntry { mode: tree::FILE, name: format!("{number:02x}"), oid: *oid });
        }
        (!entries.is_empty()).then(|| pack.add(ObjectKind::Tree, &tree::encode(entries))).transpose()
    }

    /// For a table that has been written.
    pub fn free_memory(&mut self) {
        self.0.values_mut().for_each(|part| part.bytes = None);
    }

    pub fn read(objects: &Objects, id: Option<Oid>) -> Result<Self> {
        let part = |(name, oid): (String, Oid)| {
            let number = u8::from_str_radix(&name, 16).map_err(|_| corrupt("a table is malformed"))?;
            Ok((number, Part { oid, bytes: None }))
        };
        let entries = id.map(|id| tree_entries(objects, id)).transpose()?;
        entries.into_iter().flatten().map(part).collect::<Result<_>>().map(Self)
    }
}

fn records(bytes: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    bytes.split(|byte| *byte == 0).filter_map(|record| {
        let tab = record.iter().position(|byte| *byte == b'\t')?;
        Some((&record[tab + 1..], &record[..tab]))
    })
}

pub fn decode(bytes: &[u8]) -> Rows {
    let mut rows = Rows::new();
    for (name, line) in records(bytes) {
        let value = rows.entry(name.to_vec()).or_default();
        value.extend((!value.is_empty()).then_some('\n'));
        value.push_str(&String::from_utf8_lossy(line));
    }
    rows
}

pub fn tree_entries(objects: &Objects, id: Oid) -> Result<BTreeMap<String, Oid>> {
    let bytes = if id == Oid::EMPTY_TREE { Vec::new() } else { objects.read(id, ObjectKind::Tree)? };
    let entries = tree::decode(&bytes).ok_or_else(|| corrupt(format_args!("{id} is malformed")))?;
    Ok(entries.iter().map(|entry| (String::from_utf8_lossy(entry.name).into(), entry.oid)).collect())
}
