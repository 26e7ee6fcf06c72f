//! Stores the folders that result from a restore's edits, before the edits are made.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::folder;
use super::{Difference, Entry, FolderId, Objects, Oid, PackWriter, Reason, mark};
use crate::error::Result;
use crate::path::RelPath;

pub struct Rewrite<'a> {
    pub objects: &'a Objects,
    pub pack: &'a PackWriter<'a>,
    /// The paths that are ignored. They stay out of the git tree, as does all that is large or in a kept folder.
    pub aside: &'a HashSet<RelPath>,
    pub size_of: &'a (dyn Fn(Oid) -> Result<u64> + Sync),
}

/// An edit, and its path from the folder at hand.
type Edit<'a> = (&'a [u8], &'a Difference);

impl Rewrite<'_> {
    /// Gives each path its `after` entry. Folders keep their contents.
    pub fn apply(&self, root: FolderId, edits: &[Difference]) -> Result<FolderId> {
        self.folder(root, edits.iter().map(|edit| (&edit.path[..], edit)).collect(), false)
    }

    /// What a scan would record of a path that a scope keeps as this.
    fn stand_in(&self, kept: Entry, is_ignored: bool) -> Result<Entry> {
        let (reason, mark) = match (kept.blob(), kept.large()) {
            (Some(oid), _) => (Reason::Ignored, mark::of_blob(oid, (self.size_of)(oid)?)),
            (_, Some(large)) if is_ignored => (Reason::Ignored, mark::of_time(large.modified, large.size)),
            (_, Some(large)) => (Reason::TooLarge, mark::of_large(large.modified, large.size)),
            _ => (Reason::Ignored, 0),
        };
        let folder = kept.is_folder();
        Ok(Entry::Uncovered { reason, folder, mark, seen: folder.then_some(Oid::EMPTY_TREE) })
    }

    fn folder(&self, id: FolderId, edits: Vec<Edit>, is_kept: bool) -> Result<FolderId> {
        let stored = folder::read(self.objects, id)?;
        let (mut listing, mut kept) = (stored.listing.to_map(), stored.kept.to_map());
        let mut deeper: HashMap<&[u8], Vec<Edit>> = HashMap::new();
        for (name, edit) in edits {
            if let Some(slash) = name.iter().position(|byte| *byte == b'/') {
                deeper.entry(&name[..slash]).or_default().push((&name[slash + 1..], edit));
                continue;
            }
            if let (Some(Entry::Folder { mode: new, .. }), Some(Entry::Folder { mode, .. })) =
                (edit.after, kept.get_mut(name).or(listing.get_mut(name)))
            {
                *mode = new;
                continue;
            }
            listing.remove(name);
            kept.remove(name);
            let Some(entry) = edit.after.map(Entry::bare) else { continue };
            let is_ignored = is_kept || self.aside.contains(&edit.path);
            if entry.uncovered().is_none() && (is_ignored || entry.large().is_some()) {
                listing.insert(name, self.stand_in(entry, is_ignored)?);
                kept.insert(name, entry);
            } else {
                listing.insert(name, entry);
            }
        }
        let of_kept = kept.iter_mut().map(|(name, entry)| (name, entry, true));
        let entries = of_kept.chain(listing.iter_mut().map(|(name, entry)| (name, entry, false)));
        let folders: Vec<_> = entries
            .filter_map(|(name, entry, is_kept)| Some((entry, deeper.remove(name)?, is_kept)))
            .collect();
        folders.into_par_iter().try_for_each(|(entry, edits, is_kept)| match entry {
            Entry::Folder { id, .. } => self.folder(*id, edits, is_kept).map(|new| *id = new),
            _ => Ok(()),
        })?;
        for (name, entry) in &kept {
            if let (Entry::Folder { id, .. }, Some(Entry::Uncovered { seen: Some(seen), .. })) =
                (entry, listing.get_mut(name))
            {
                *seen = id.notes.unwrap_or(Oid::EMPTY_TREE);
            }
        }
        folder::write(self.pack, listing.iter().map(|(name, entry)| (*name, *entry, kept.get(name).copied())))
    }
}
