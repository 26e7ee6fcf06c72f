//! A compact, sorted set of paths, such as all that a repository tracks.

use std::borrow::Cow;
use std::ops::Range;

use super::patterns::key_of;
use crate::path;

#[derive(Default)]
pub struct PathSet {
    bytes: Vec<u8>,
    /// Sorted by path. Each has the sum of the hashes of the paths up to and including its own.
    paths: Vec<(Range<u32>, u64)>,
    folds_case: bool,
}

impl PathSet {
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<[u8]>>, folds_case: bool) -> Self {
        let mut set = Self { folds_case, ..Self::default() };
        for path in paths {
            let start = set.bytes.len() as u32;
            let spelled = set.spell(path.as_ref());
            set.bytes.extend_from_slice(&spelled);
            set.paths.push((start..set.bytes.len() as u32, 0));
        }
        let mut paths = std::mem::take(&mut set.paths);
        paths.sort_by(|a, b| set.at(&a.0).cmp(set.at(&b.0)));
        let mut sum = 0u64;
        for (range, running) in &mut paths {
            sum = sum.wrapping_add(key_of(set.at(range)));
            *running = sum;
        }
        set.bytes.shrink_to_fit();
        paths.shrink_to_fit();
        Self { paths, ..set }
    }

    fn at(&self, range: &Range<u32>) -> &[u8] {
        &self.bytes[range.start as usize..range.end as usize]
    }

    fn spell<'a>(&self, path: &'a [u8]) -> Cow<'a, [u8]> {
        // Only the path of a file outside has Windows' own separator.
        if cfg!(windows) && path.contains(&b'\\') {
            let slashed: Vec<u8> =
                path.iter().map(|byte| if *byte == b'\\' { b'/' } else { *byte }).collect();
            return self.spell(&slashed).into_owned().into();
        }
        if self.folds_case { path::fold(path).into() } else { path.into() }
    }

    pub fn contains(&self, path: &[u8]) -> bool {
        !self.paths.is_empty() && {
            let path = self.spell(path);
            self.paths.binary_search_by(|(range, _)| self.at(range).cmp(&path)).is_ok()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// Whether it has the path, or a folder above it.
    pub fn covers(&self, path: &[u8]) -> bool {
        !self.is_empty() && {
            let path = self.spell(path);
            path::ancestors(&path).chain([&*path]).any(|own| self.contains(own))
        }
    }

    fn inside(&self, folder: &[u8]) -> Range<usize> {
        if folder.is_empty() || self.paths.is_empty() {
            return 0..self.paths.len();
        }
        let prefix = [&self.spell(folder), &b"/"[..]].concat();
        let start = self.paths.partition_point(|(range, _)| self.at(range) < &prefix[..]);
        start..start + self.paths[start..].partition_point(|(range, _)| self.at(range).starts_with(&prefix))
    }

    pub fn has_any_inside(&self, folder: &[u8]) -> bool {
        !self.inside(folder).is_empty()
    }

    /// Changes when, and only when, the paths inside this folder do.
    pub fn key_inside(&self, folder: &[u8]) -> u64 {
        let sum_before = |position: usize| position.checked_sub(1).map_or(0, |last| self.paths[last].1);
        let inside = self.inside(folder);
        sum_before(inside.end).wrapping_sub(sum_before(inside.start))
    }
}
