//! The only writer of workspace files. A restore checks the disk against its plan, and the store against
//! the disk; the caller then makes the journal durable; only then is anything written.

mod apply;
mod journal;
mod outside;
mod probe;
mod rollback;

use std::collections::HashSet;

use apply::Apply;
pub use apply::Edit;
pub use journal::Journal;
use probe::Probe;
use rayon::prelude::*;

use crate::error::{Code, Error, Result};
use crate::os::{Departed, Dir, Volume};
use crate::path;
use crate::progress::Progress;
use crate::store::{Difference, Entry, Move, Objects, Reason};

#[derive(Clone, Copy)]
pub struct Restorer<'a> {
    pub root: &'a Dir,
    pub volume: Volume,
    pub objects: &'a Objects,
    pub progress: &'a Progress,
}

pub fn stale(path: &[u8]) -> Error {
    let message =
        format!("{} has changed since the preview. Nothing was changed: preview again.", path::quoted(path));
    Code::PreviewStale.error(message).at(path)
}

/// A whole `.git` that comes or goes, which is not a restorer's to write.
fn is_of_repository(edit: &Difference) -> bool {
    [edit.before, edit.after].iter().any(|side| side.and_then(Entry::uncovered) == Some(Reason::Repository))
}

fn paths_of(moves: &[Move]) -> HashSet<&[u8]> {
    moves.iter().flat_map(|Move { from, to }| [&from[..], to]).collect()
}

impl Restorer<'_> {
    /// Checks that each path is as the plan found it, and that what will leave the disk reads back from the
    /// store. Writes nothing.
    pub fn check(&self, planned: &[Difference], moves: &[Move]) -> Result<Vec<Edit>> {
        let probe = Probe::new(self.root, self.volume, &self.objects.large);
        for Move { from, to } in moves {
            if !probe.exists(from)? {
                return Err(stale(from));
            }
            if probe.exists(to)? {
                return Err(stale(to));
            }
        }
        let (moved, _packs) = (paths_of(moves), self.objects.keep_open(planned.len()));
        let paths: HashSet<&[u8]> = planned.iter().map(|edit| &edit.path[..]).collect();
        let check = |edit: &Difference| {
            let Difference { path, before, after } = edit;
            let parent_is_planned = || paths.contains(path::split(path).0).then(Default::default);
            let seen = probe.at(edit)?.or_else(parent_is_planned).filter(|seen| seen.entry == *before);
            let seen = seen.ok_or_else(|| stale(path))?;
            if before.is_some_and(Entry::is_folder) && !after.is_some_and(Entry::is_folder) {
                let names = probe.names_in(path)?;
                if let Some(new) =
                    names.iter().map(|name| path::join(path, name)).find(|inner| !paths.contains(&inner[..]))
                {
                    return Err(stale(&new));
                }
            }
            if let Some(oid) = before.and_then(Entry::blob) {
                self.objects.check(oid)?;
            }
            Ok(Edit { path: path.clone(), seen, wanted: *after })
        };
        planned
            .par_iter()
            .filter(|edit| !moved.contains(&edit.path[..]) && !is_of_repository(edit))
            .map(check)
            .collect()
    }

    /// If this fails, any part may have been done, and `roll_back` must follow.
    pub fn apply(&self, journal: &Journal, edits: &[Edit], moves: &[Move]) -> Result<Departed> {
        let leaving = edits.iter().filter(|edit| self.volume.local && edit.had_contents()).count();
        let apply = Apply { departed: Departed::expecting(self.root, leaving), ..self.writer(journal) };
        apply.run(edits, moves).map(|()| apply.departed)
    }

    fn writer(&self, journal: &Journal) -> Apply<'_> {
        let Self { root, volume, objects, progress } = *self;
        Apply {
            root,
            volume,
            objects,
            progress,
            restore: journal.restore,
            spared: None,
            departed: Departed::default(),
        }
    }
}
