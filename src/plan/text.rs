//! Line counts, patches and three-way merges of blobs, by libgit2.

use std::collections::HashMap;

use git2::{DiffOptions, MergeFileInput, MergeFileOptions, Patch};

use super::budget::Budget;
use crate::error::{Code, Error, Result};
use crate::store::{Entry, Objects, Oid};

/// Larger files are neither compared nor merged by lines.
pub const LARGEST_TEXT: u64 = 4 << 20;

pub enum Contents {
    Text(Vec<u8>),
    Binary,
    Oversized,
}

/// No blob at all reads as empty text.
pub fn load(objects: &Objects, oid: Option<Oid>) -> Result<Contents> {
    let bytes = oid.map_or(Ok(Some(Vec::new())), |oid| objects.read_up_to(oid, LARGEST_TEXT))?;
    Ok(match bytes {
        None => Contents::Oversized,
        Some(bytes) if bytes.contains(&0) => Contents::Binary,
        Some(bytes) => Contents::Text(bytes),
    })
}

/// The texts that merges have made for one plan.
pub type Merged = HashMap<Oid, Vec<u8>>;

/// Where the texts of one operation come from, and what it may still spend on them.
#[derive(Clone, Copy)]
pub struct Blobs<'a> {
    pub objects: &'a Objects,
    pub merged: &'a Merged,
    pub budget: &'a Budget,
}

impl Blobs<'_> {
    pub fn load(&self, oid: Option<Oid>) -> Result<Contents> {
        if !self.budget.spend(0) {
            return Ok(Contents::Oversized);
        }
        let contents = match oid.and_then(|oid| self.merged.get(&oid)) {
            Some(text) => Contents::Text(text.clone()),
            None => load(self.objects, oid)?,
        };
        self.budget.spend(match (&contents, oid) {
            (Contents::Text(text), _) => text.len(),
            (Contents::Binary, Some(oid)) => self.objects.size(oid)? as usize,
            _ => 0,
        });
        Ok(contents)
    }
}

pub(super) fn failed(error: git2::Error) -> Error {
    Code::Io.error(format!("Could not compare two versions of a file: {}", error.message()))
}

#[derive(Default)]
pub struct Lines {
    pub additions: u64,
    pub deletions: u64,
    pub binary: bool,
    pub oversized: bool,
    /// Gathered only if it starts as `Some`.
    pub hunks: Option<Vec<u8>>,
    /// They are to be given byte by byte.
    pub latin1: bool,
}

/// How a caller wants texts.
#[derive(Clone, Copy)]
pub struct Showing {
    pub max_chars: usize,
    pub allows_latin1: bool,
}

impl Showing {
    pub fn is_latin1<'a>(self, texts: impl IntoIterator<Item = &'a Vec<u8>>) -> bool {
        self.allows_latin1 && texts.into_iter().any(|text| str::from_utf8(text).is_err())
    }
}

pub fn shown(bytes: &[u8], latin1: bool) -> String {
    if latin1 {
        bytes.iter().map(|byte| *byte as char).collect()
    } else {
        String::from_utf8_lossy(bytes).into()
    }
}

impl Lines {
    pub fn add_entries(&mut self, blobs: Blobs, old: Option<Entry>, new: Option<Entry>) -> Result<()> {
        match [old, new].map(|side| side.and_then(Entry::large)) {
            [None, None] => return self.add(blobs, old.and_then(Entry::blob), new.and_then(Entry::blob)),
            [old, new] => self.oversized |= old != new,
        }
        Ok(())
    }

    /// Adds the difference between two versions. What the budget does not allow counts as oversized.
    fn add(&mut self, blobs: Blobs, old: Option<Oid>, new: Option<Oid>) -> Result<()> {
        if old == new {
            return Ok(());
        }
        let (old, new) = (&blobs.load(old)?, &blobs.load(new)?);
        let (Contents::Text(old), Contents::Text(new)) = (old, new) else {
            self.binary |= [old, new].iter().any(|side| matches!(side, Contents::Binary));
            self.oversized |= [old, new].iter().any(|side| matches!(side, Contents::Oversized));
            return Ok(());
        };
        if self.hunks.is_none() && (old.is_empty() || new.is_empty()) {
            let count = |text: &[u8]| text.split_inclusive(|byte| *byte == b'\n').count() as u64;
            (self.additions, self.deletions) = (self.additions + count(new), self.deletions + count(old));
            return Ok(());
        }
        if !blobs.budget.allows_diff(old, new) {
            self.oversized = true;
            return Ok(());
        }
        let mut options = DiffOptions::new();
        let mut patch =
            Patch::from_buffers(old, None, new, None, Some(options.force_text(true))).map_err(failed)?;
        let mut print = |_: git2::DiffDelta, _: Option<git2::DiffHunk>, line: git2::DiffLine| {
            let origin = line.origin();
            self.additions += u64::from(origin == '+');
            self.deletions += u64::from(origin == '-');
            if let Some(hunks) = self.hunks.as_mut().filter(|_| origin != 'F') {
                hunks.extend(matches!(origin, '+' | '-' | ' ').then_some(origin as u8));
                hunks.extend_from_slice(line.content());
            }
            true
        };
        patch.print(&mut print).map_err(failed)
    }
}

/// `None` unless all three are text and no two edits touch. Conflict markers never get out of here.
pub fn merge(
    budget: &Budget,
    base: &Contents,
    ours: &Contents,
    theirs: &Contents,
) -> Result<Option<Vec<u8>>> {
    let (Contents::Text(base), Contents::Text(ours), Contents::Text(theirs)) = (base, ours, theirs) else {
        return Ok(None);
    };
    // With an empty side, every edit of the other touches it.
    if ours.is_empty() || theirs.is_empty() {
        return Ok(None);
    }
    if ![(base, ours), (base, theirs), (ours, theirs)].iter().all(|(old, new)| budget.allows_diff(old, new)) {
        return Ok(None);
    }
    // Making a buffer is what starts libgit2, which `merge_file` does not do for itself.
    drop(git2::Buf::new());
    let [base, ours, theirs] = [base, ours, theirs].map(|text| {
        let mut input = MergeFileInput::new();
        input.content(text);
        input
    });
    let merged =
        git2::merge_file(&base, &ours, &theirs, Some(&mut MergeFileOptions::new())).map_err(failed)?;
    Ok(merged.is_automergeable().then(|| merged.content().to_vec()))
}

/// Like `merge`, for the base, ours and theirs as blobs.
pub fn merge_blobs(objects: &Objects, merged: &Merged, ids: [Oid; 3]) -> Result<Option<Vec<u8>>> {
    let budget = &Budget::for_merges();
    let [base, ours, theirs] = ids.map(|id| Blobs { objects, merged, budget }.load(Some(id)));
    merge(budget, &base?, &ours?, &theirs?)
}
