//! Files that were stored when a change began and ignored when it ended. What the change left in them is not in
//! the store, but it is on the disk for as long as their marks stay the same.

use super::chain::{Chain, is_ignored};
use super::history::History;
use crate::api::Scopes;
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::folder::differ;
use crate::store::{Browser, Difference, Entry, FolderId, Objects, mark, snapshot};

/// Gives a difference to all that was in a folder of which nothing has been seen since it became ignored.
pub fn add_contents(objects: &Objects, end: FolderId, differences: &mut Vec<Difference>) -> Result<()> {
    let with_names = objects.in_view(Scopes::ALL);
    let mut end = Browser::new(&with_names, end);
    for position in 0..differences.len() {
        let Difference { path, before, after } = differences[position].clone();
        if let (
            Some(Entry::Folder { id, .. }),
            Some(Entry::Uncovered { reason, folder: true, seen: None, .. }),
        ) = (before, after)
            && is_ignored(after)
        {
            for Difference { path: inner, before, .. } in snapshot::compare(objects, id, FolderId::EMPTY)? {
                let after = Entry::Uncovered {
                    reason,
                    folder: before.is_some_and(Entry::is_folder),
                    mark: 0,
                    seen: None,
                };
                let is_covered = before.and_then(Entry::uncovered).is_none();
                let path = path::join(&path, &inner);
                // Of a folder of build output, at least the names are known.
                let after = end.get_seen(&path)?.map(|_| after);
                differences.extend(is_covered.then_some(Difference { path, before, after }));
            }
        }
    }
    Ok(())
}

/// Whether the ignored file held the bytes of the stored one, if its mark can tell.
pub fn held(objects: &Objects, ignored: Option<Entry>, stored: Option<Entry>) -> Result<Option<bool>> {
    match (ignored, stored.and_then(Entry::blob)) {
        (Some(Entry::Uncovered { mark: mark @ 1.., folder: false, .. }), Some(oid))
            if is_ignored(ignored) =>
        {
            Ok(mark::fits(mark, oid, objects.size(oid)?))
        }
        _ => Ok(None),
    }
}

/// Drops a last step that did nothing to the file but hide it.
pub fn unless_unchanged(objects: &Objects, mut chain: Option<Chain>) -> Result<Option<Chain>> {
    if let Some(Chain { steps, .. }) = &mut chain
        && let Some(last) = steps.last().filter(|last| last.hides())
        && held(objects, last.after, last.before)? == Some(true)
    {
        steps.pop();
    }
    Ok(chain.filter(|chain| !chain.steps.is_empty()))
}

impl History {
    pub fn hidden_files(&self) -> impl Iterator<Item = &RelPath> {
        self.chains
            .iter()
            .filter(|(_, chain)| chain.hides())
            .map(|(path, _)| path)
            .chain(self.renames.hidden.keys())
    }

    /// Takes what is in the hidden files now for what the changes left. That is uncertain unless their marks agree
    /// and are `trusted`. `plain` is the workspace as the rules see it, and `revealed` has those files too.
    pub fn reveal(
        &mut self,
        objects: &Objects,
        [plain, revealed]: [FolderId; 2],
        trusted: bool,
    ) -> Result<()> {
        let (mut plain, mut revealed) = (Browser::new(objects, plain), Browser::new(objects, revealed));
        let renamed = std::mem::take(&mut self.renames.hidden);
        for (path, chain) in
            self.chains.iter_mut().filter(|(path, chain)| chain.hides() || renamed.contains_key(*path))
        {
            let (now, old) =
                (revealed.get(path)?.filter(|entry| entry.uncovered().is_none()), renamed.get(path));
            let Some(last) = chain.steps.last_mut() else { continue };
            let was_folder = matches!(last.after, Some(Entry::Uncovered { folder: true, .. }));
            // Nothing tells whether the changes removed it, or someone else did since.
            if now.is_none()
                && matches!(last.after, Some(Entry::Uncovered { mark: 0, folder: false, .. }))
                && last.before.is_some()
            {
                (last.after, last.uncertain) = (None, true);
                continue;
            }
            if now.is_none_or(|now| now.is_folder() != was_folder) {
                continue;
            }
            if was_folder {
                last.after = now.map(Entry::bare);
                continue;
            }
            self.renames.files.extend(old.map(|old| (path.clone(), old.clone())));
            let has_mark = !matches!(last.after, Some(Entry::Uncovered { mark: 0, .. }));
            let is_as_left =
                held(objects, last.after, now)?.unwrap_or(has_mark && plain.get_seen(path)? == last.after);
            (last.after, last.uncertain) =
                (now.map(Entry::bare), last.uncertain || !is_as_left || (!trusted && old.is_none()));
            chain.steps.pop_if(|last| !differ(last.before, last.after));
        }
        self.chains.retain(|_, chain| !chain.steps.is_empty());
        Ok(())
    }
}
