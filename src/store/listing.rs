//! The names in one folder of a snapshot. A comparison reads thousands of these, so each takes two allocations.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Entry;

#[derive(Default)]
pub struct Listing {
    names: Vec<u8>,
    /// Sorted by name, and each name once.
    rows: Vec<(Range<u32>, Entry)>,
}

fn name_at<'a>(names: &'a [u8], range: &Range<u32>) -> &'a [u8] {
    &names[range.start as usize..range.end as usize]
}

impl Listing {
    /// Of two entries with one name, the later stays.
    pub fn extend<N: AsRef<[u8]>>(&mut self, entries: impl IntoIterator<Item = (N, Entry)>) {
        let (Self { names, rows }, entries) = (self, entries.into_iter());
        let (known, expected) = (rows.len(), entries.size_hint().1.unwrap_or(0));
        rows.reserve(expected);
        names.reserve(expected * 16);
        rows.extend(entries.map(|(name, entry)| {
            let start = names.len() as u32;
            names.extend_from_slice(name.as_ref());
            (start..names.len() as u32, entry)
        }));
        let name = |row: &(Range<u32>, Entry)| name_at(names, &row.0);
        if !rows[known.saturating_sub(1)..].is_sorted_by(|a, b| name(a) < name(b)) {
            rows.sort_by(|a, b| name(a).cmp(name(b)));
            rows.dedup_by(|later, earlier| {
                (name(later) == name(earlier)).then(|| earlier.1 = later.1).is_some()
            });
        }
    }

    fn position(&self, name: &[u8]) -> Option<usize> {
        self.rows.binary_search_by(|(range, _)| name_at(&self.names, range).cmp(name)).ok()
    }

    pub fn has_name_starting(&self, start: &[u8]) -> bool {
        let first = self.rows.partition_point(|(range, _)| name_at(&self.names, range) < start);
        self.rows.get(first).is_some_and(|(range, _)| name_at(&self.names, range).starts_with(start))
    }

    pub fn get(&self, name: &[u8]) -> Option<Entry> {
        self.position(name).map(|position| self.rows[position].1)
    }

    pub fn get_mut(&mut self, name: &[u8]) -> Option<&mut Entry> {
        self.position(name).map(|position| &mut self.rows[position].1)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[u8], &Entry)> {
        self.rows.iter().map(|(range, entry)| (name_at(&self.names, range), entry))
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.iter().map(|(name, _)| name)
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.rows.iter().map(|(_, entry)| *entry)
    }

    /// For one who adds and removes names.
    pub fn to_map(&self) -> BTreeMap<&[u8], Entry> {
        self.iter().map(|(name, entry)| (name, *entry)).collect()
    }
}
