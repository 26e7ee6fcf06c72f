//! A rename carries all that is in the folder. What no snapshot holds goes back by being moved.

use std::collections::{BTreeMap, HashSet};

use super::chain::{Chain, Step};
use super::databases::{Database, was_rewritten};
use super::history::History;
use super::losses::is_loss;
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::sqlite;
use crate::store::folder::differ;
use crate::store::{Browser, Entry, Objects, Reason};

pub struct Carry {
    /// Where it is, and where it goes back to, each with a chain as if it had been renamed.
    pub new: (RelPath, Chain),
    pub old: (RelPath, Chain),
    /// The renamed folder that it is in.
    pub folder: RelPath,
}

/// Moving a folder takes the right to write in it, and the store must stay where it is.
fn can_move(entry: Entry) -> bool {
    match entry {
        Entry::Uncovered { reason: Reason::Unreadable, folder, .. } => !folder,
        Entry::Uncovered { reason, .. } => reason != Reason::Reserved,
        _ => false,
    }
}

pub fn find(
    objects: &Objects,
    history: &History,
    databases: &BTreeMap<RelPath, Database>,
    now: &mut Browser,
) -> Result<Vec<Carry>> {
    // A database with a log in use is only whole as it is, so it is moved too.
    let is_busy = |path: &[u8]| {
        databases.get(sqlite::owner_of(path).unwrap_or(path)).is_some_and(Database::has_live_log)
    };
    let mut candidates = Vec::new();
    for (folder, old_folder) in &history.renames.folders {
        let mut pending = vec![folder.clone()];
        while let Some(inner) = pending.pop() {
            for (name, entry) in now.list(&inner)?.iter() {
                let new = path::join(&inner, name);
                if can_move(*entry) || (!entry.is_folder() && is_busy(&new)) {
                    let old = [old_folder, &new[folder.len()..]].concat();
                    candidates
                        .extend((!was_rewritten(databases, &new, &old)).then(|| (new, old, folder.clone())));
                } else if history.chains.get(&new).is_some_and(Chain::creates_folder)
                    && !history.renames.folders.contains_key(&new)
                {
                    pending.push(new);
                }
            }
        }
    }
    let moved = history
        .renames
        .moved
        .iter()
        .map(|(new, old)| (new.clone(), old.clone(), path::split(new).0.to_vec()));
    let (mut carries, mut taken) = (Vec::new(), HashSet::new());
    for (new, old, folder) in moved.chain(candidates) {
        let (was, became) = (history.chains.get(&old), history.chains.get(&new));
        let (before, after) = (was.and_then(Chain::before), became.and_then(Chain::after));
        let is_listed = now.list(path::split(&new).0)?.get(path::split(&new).1).is_some();
        let entry = now.get(&new)?.filter(|_| is_listed);
        // What the store has under the old name comes back from there.
        let is_stored = before.is_some_and(|before| before.uncovered().is_none())
            && !is_busy(&new)
            && !history.renames.moved.contains_key(&new);
        if entry.is_none()
            || is_stored
            || now.get(&old)?.is_some()
            || !taken.insert(new.clone())
            || !taken.insert(old.clone())
        {
            continue;
        }
        let cause = became.or(history.chains.get(&folder));
        let step = |before, after| Step::new(before, after, cause.is_some_and(Chain::is_uncertain));
        let changes = cause.map(|chain| chain.changes.clone()).unwrap_or_default();
        let is_written = before.is_some() && is_busy(&new) && differ(before, after);
        let is_remade =
            new.ends_with(sqlite::INDEX.as_bytes()) || was.is_some_and(|chain| chain.standing.is_remade);
        let lost = !is_remade && (is_written || is_loss(objects, before, after)?);
        // What happened inside it has no rows of its own, since that moves too.
        let has_loss_inside = |top: &RelPath| {
            path::below(&history.chains, top).any(|(_, chain)| chain.lost && !chain.standing.is_remade)
        };
        let lost = lost || has_loss_inside(&new) || has_loss_inside(&old);
        carries.push(Carry {
            new: (new, Chain { changes, ..Chain::single(step(None, entry)) }),
            old: (old, Chain { lost, ..Chain::single(step(entry, None)) }),
            folder,
        });
    }
    Ok(carries)
}
