//! Takes back whatever part of a restore was done, after a failure or a crash. It works from the disk as
//! it is, so it can itself be cut off and run again.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::apply::{Apply, Edit};
use super::probe::{Probe, unless_gone};
use super::{Journal, Restorer};
use crate::api::Recovered;
use crate::error::{Doing, Result};
use crate::path::{self, RelPath};
use crate::plan::is_read_only;
use crate::store::folder::alike;
use crate::store::snapshot::{self, Browser};
use crate::store::{Difference, Entry, Snapshot};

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
        let before = before?.root;
        let done = snapshot::compare(self.objects, before, after?.root)?;
        let folders: BTreeSet<RelPath> = done
            .iter()
            .flat_map(|edit| path::ancestors(&edit.path).chain([&[][..]]))
            .map(<[u8]>::to_vec)
            .collect();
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
        let probe = Probe::new(self.root, self.volume);
        let look = |(path, suspect)| Ok((probe.at(path)?.unwrap_or_default(), suspect));
        let found: Vec<_> =
            suspects.par_iter().map(|(path, suspect)| look((&path[..], suspect))).collect::<Result<_>>()?;
        let (mut edits, mut spared) = (BTreeMap::new(), BTreeSet::new());
        for (seen, suspect) in found.into_iter().rev() {
            // A read-only folder that is as it was must still be opened up for what is in it.
            let to_open = matches!(seen.entry, Some(Entry::Folder { mode, .. }) if is_read_only(mode))
                && path::below(&edits, &suspect.path).next().is_some();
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
        apply.run(&edits)?;
        let spared = apply.spared.unwrap_or_default().into_inner();
        // This also syncs what an earlier rollback put back before it was cut off.
        self.remove_staged(journal, &folders)?;
        for folder in &folders {
            unless_gone(self.root.descend(folder).and_then(|dir| dir.sync())).doing_to("sync", folder)?;
        }
        let is_file = |edit: &&Edit| {
            [edit.seen.entry, edit.wanted].into_iter().flatten().any(|entry| !entry.is_folder())
        };
        let put_back = edits.iter().filter(is_file).filter(|edit| !spared.contains(&edit.path));
        Ok(Recovered {
            files: put_back.map(|edit| path::to_text(&edit.path)).collect(),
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
