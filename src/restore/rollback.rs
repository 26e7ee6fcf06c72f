//! Takes back whatever part of a restore was done, after a failure or a crash. It works from the disk as
//! it is, so it can itself be cut off and run again.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::apply::{Apply, Edit};
use super::probe::{Probe, unless_gone};
use super::{Journal, Restorer, paths_of};
use crate::api::Recovered;
use crate::error::{Doing, Result};
use crate::path::{self, RelPath};
use crate::plan::is_read_only;
use crate::store::folder::alike;
use crate::store::{Browser, Difference, Entry, FolderId, Move, Snapshot, snapshot};

/// Whether the restore, or an earlier rollback of it, can have left `found` at this path.
fn is_our_doing(found: Option<Entry>, Difference { before, after, .. }: &Difference) -> bool {
    let modes = [before, after]
        .map(|side| if let Some(Entry::Folder { mode, .. }) = side { Some(*mode) } else { None });
    match found {
        // A folder is made, or opened up, with all rights for its owner, and gets its own mode last.
        Some(Entry::Folder { mode, .. }) if modes[0].is_some() => {
            mode == 0o700 || modes.iter().flatten().any(|own| mode == *own || mode == own | 0o700)
        }
        Some(Entry::Folder { .. }) => modes[1].is_some(),
        // Between a folder and a file there is a moment with neither.
        None if modes[0].is_some() != modes[1].is_some() => true,
        _ => alike(found, *after),
    }
}

impl Restorer<'_> {
    pub fn roll_back(&self, journal: &Journal) -> Result<Recovered> {
        let [before, after] = [journal.before, journal.after].map(|id| Snapshot::read(self.objects, id));
        let (before, after) = (before?, after?);
        let done = snapshot::compare(self.objects, before.root, after.root)?;
        let mut recovered = self.take_back(journal, done, before.root, &after.moves)?;
        self.take_back_outside(journal, [before.annex.outside, after.annex.outside], &mut recovered)?;
        Ok(recovered)
    }

    /// `before` is how the root was.
    pub fn take_back(
        &self,
        journal: &Journal,
        mut done: Vec<Difference>,
        before: FolderId,
        moved_by_it: &[Move],
    ) -> Result<Recovered> {
        let large: Vec<_> =
            done.iter().filter_map(|edit| Some((edit.path.clone(), edit.before?.large()?))).collect();
        let above = path::all_ancestors(done.iter().map(|edit| &edit.path[..]));
        let folders: BTreeSet<RelPath> = above.into_iter().chain([&[][..]]).map(<[u8]>::to_vec).collect();
        let moved = paths_of(moved_by_it);
        done.retain(|edit| !super::is_of_repository(edit));
        done.retain(|edit| {
            moved.is_empty()
                || !path::ancestors(&edit.path).chain([&edit.path[..]]).any(|own| moved.contains(own))
        });
        self.remove_staged(journal, &folders)?;

        let mut suspects: BTreeMap<RelPath, Difference> =
            done.into_iter().map(|edit| (edit.path.clone(), edit)).collect();
        let mut browser = Browser::new(self.objects, before);
        for path in &folders {
            if let entry @ Some(Entry::Folder { mode, .. }) = browser.get(path)?
                && is_read_only(mode)
            {
                suspects.entry(path.clone()).or_insert(Difference {
                    path: path.clone(),
                    before: entry,
                    after: entry,
                });
            }
        }
        let probe = Probe::new(self.root, self.volume, &self.objects.large);
        let look = |(_, suspect)| Ok((probe.at(suspect)?.unwrap_or_default(), suspect));
        let found: Vec<_> = suspects.par_iter().map(look).collect::<Result<_>>()?;
        let (mut edits, mut spared, mut moves) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
        for Move { from, to } in moved_by_it {
            match (probe.exists(from)?, probe.exists(to)?) {
                (false, true) => moves.push(Move { from: to.clone(), to: from.clone() }),
                (true, false) => {}
                _ => _ = spared.insert(to.clone()),
            }
        }
        let around_moves = path::all_ancestors(paths_of(&moves));
        for (seen, suspect) in found.into_iter().rev() {
            // A read-only folder that is as it was must still be opened up for what is in it.
            let to_open = matches!(seen.entry, Some(Entry::Folder { mode, .. }) if is_read_only(mode))
                && (path::below(&edits, &suspect.path).next().is_some()
                    || around_moves.contains(&suspect.path[..]));
            if alike(seen.entry, suspect.before) && !to_open {
                continue;
            }
            if is_our_doing(seen.entry, suspect) {
                edits.insert(
                    suspect.path.clone(),
                    Edit { path: suspect.path.clone(), seen, wanted: suspect.before },
                );
            } else {
                spared.insert(suspect.path.clone());
            }
        }

        let edits: Vec<Edit> = edits.into_values().collect();
        let apply = Apply { spared: Some(Mutex::new(spared)), ..self.writer(journal) };
        apply.run(&edits, &moves)?;
        let spared = apply.spared.unwrap_or_default().into_inner();
        // This also syncs what an earlier rollback put back before it was cut off.
        self.remove_staged(journal, &folders)?;
        for folder in &folders {
            unless_gone(self.root.descend(folder).and_then(|dir| dir.sync())).doing_to("sync", folder)?;
        }
        for (path, version) in large {
            self.objects.large.note_touched(self.root, &path, version)?;
        }
        let is_file = |edit: &&Edit| {
            [edit.seen.entry, edit.wanted].into_iter().flatten().any(|entry| !entry.is_folder())
        };
        let put_back =
            edits.iter().filter(is_file).map(|edit| &edit.path).chain(moves.iter().map(|own| &own.to));
        Ok(Recovered {
            files: put_back.filter(|path| !spared.contains(*path)).map(|path| path::to_text(path)).collect(),
            spared: spared.iter().map(|path| path::to_text(path)).collect(),
        })
    }

    fn remove_staged(&self, journal: &Journal, folders: &BTreeSet<RelPath>) -> Result<()> {
        let clean = |folder: &[u8]| {
            let dir = self.root.descend(folder)?;
            let mut staged =
                dir.list()?.into_iter().filter(|(name, _)| path::staged_by(name) == Some(journal.restore));
            staged.try_for_each(|(name, _)| dir.remove_file(&name))
        };
        folders.iter().try_for_each(|folder| unless_gone(clean(folder)).map(drop).doing_to("tidy", folder))
    }
}
