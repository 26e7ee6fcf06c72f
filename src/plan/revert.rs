//! Takes one path's steps back, newest first, starting from what is on disk now.

use super::budget::Budget;
use super::chain::Step;
use super::text::{self, Blobs, Merged};
use crate::error::Result;
use crate::store::folder::alike;
use crate::store::{Entry, ObjectKind, Objects, Oid};

pub enum Reverted {
    Clean(Option<Entry>),
    /// Later edits are kept in it.
    Merged(Option<Entry>),
    Conflict,
}

pub struct Reverter<'a> {
    pub objects: &'a Objects,
    pub may_merge: bool,
    pub merged: Merged,
    pub budget: Budget,
}

impl Reverter<'_> {
    pub fn revert(&mut self, now: Option<Entry>, steps: &[Step]) -> Result<Reverted> {
        let (mut current, mut merged) = (now, false);
        // Only the newest merge is held, however many steps there are.
        let mut newest = Merged::new();
        for Step { before, after, .. } in steps.iter().rev().copied() {
            let is_folder = |entry: Option<Entry>| entry.is_some_and(Entry::is_folder);
            current = match (current, before, after) {
                _ if alike(current, after) => before,
                _ if alike(current, before) => current,
                // A folder has only its mode to lose, and one that was set since stays.
                _ if is_folder(before) && (is_folder(current) || (current.is_none() && is_folder(after))) => {
                    current
                }
                _ if is_folder(current) && is_folder(after) => before,
                (Some(ours), Some(before), Some(after)) if self.may_merge => {
                    merged = true;
                    match self.merge(&mut newest, ours, before, after)? {
                        Some(entry) => Some(entry),
                        None => return Ok(stuck(now, steps)),
                    }
                }
                _ => return Ok(stuck(now, steps)),
            };
        }
        self.merged.extend(newest);
        Ok(if merged { Reverted::Merged(current) } else { Reverted::Clean(current) })
    }

    fn merge(&self, newest: &mut Merged, ours: Entry, before: Entry, after: Entry) -> Result<Option<Entry>> {
        let (
            Entry::File { oid: ours, mode, .. },
            Entry::File { oid: before, mode: old_mode, .. },
            Entry::File { oid: after, mode: new_mode, .. },
        ) = (ours, before, after)
        else {
            return Ok(None);
        };
        let oid = if ours == after {
            before
        } else if before == after || ours == before {
            ours
        } else {
            let blobs = Blobs { objects: self.objects, merged: newest, budget: &self.budget };
            let (base, mine, theirs) =
                (blobs.load(Some(after))?, blobs.load(Some(ours))?, blobs.load(Some(before))?);
            let Some(text) = text::merge(&self.budget, &base, &mine, &theirs)? else { return Ok(None) };
            let oid = Oid::of(ObjectKind::Blob, &text);
            *newest = Merged::from([(oid, text)]);
            oid
        };
        Ok(Some(Entry::File { oid, mode: if mode == new_mode { old_mode } else { mode }, origin: 0 }))
    }
}

/// A step cannot be taken back. That is no conflict if the path is as it was before all of them anyway.
fn stuck(now: Option<Entry>, steps: &[Step]) -> Reverted {
    if alike(now, steps[0].before) { Reverted::Clean(now) } else { Reverted::Conflict }
}
