//! The files and folders that a history renamed.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::chain::{Chain, Step, is_ignored};
use super::history::Chains;
use super::losses::{identity, is_loss};
use super::origins::origin;
use super::pairing::pair_files;
use super::rows::Side;
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::{Browser, Entry, FolderId, Objects};

/// Each gives the old path by the new one.
pub struct Renames {
    pub files: BTreeMap<RelPath, RelPath>,
    pub folders: BTreeMap<RelPath, RelPath>,
    /// What was stored under a folder's old name, and is ignored under the new one.
    pub hidden: BTreeMap<RelPath, RelPath>,
    /// What restores have moved without storing it.
    pub moved: BTreeMap<RelPath, RelPath>,
}

pub fn find(
    objects: &Objects,
    chains: &mut Chains,
    end: FolderId,
    mut moved: BTreeMap<RelPath, RelPath>,
) -> Result<Renames> {
    let paired = pair_files(objects, chains.iter().map(|(path, chain)| Side { path, chain }))?;
    let mut files = paired.into_iter().map(|(new, old)| (new.to_vec(), old.path.to_vec())).collect();
    let folders = find_folders(chains, &files);
    let (mut hidden, mut end) = (BTreeMap::new(), Browser::new(objects, end));
    let mut outer: Option<(&RelPath, &RelPath)> = None;
    for (new, old) in &folders {
        // A folder that kept its place in a renamed one has been dealt with as part of that.
        if outer.is_some_and(|(top, old_top)| {
            path::is_within(new, top) && old.strip_prefix(&old_top[..]) == Some(&new[top.len()..])
        }) {
            continue;
        }
        outer = Some((new, old));
        adopt_uncovered(objects, chains, &mut files, new, old)?;
        hidden.extend(follow_into_ignored(chains, &mut end, new, old)?);
    }
    moved.retain(|new, old| {
        chains.get(new).is_some_and(|chain| chain.before().is_none())
            && chains.get(old).is_some_and(|chain| chain.after().is_none())
    });
    Ok(Renames { files, folders, hidden, moved })
}

/// A new folder was renamed from the one that most of its contents came from, if that is gone or if something
/// uncovered came along.
fn find_folders(chains: &Chains, files: &BTreeMap<RelPath, RelPath>) -> BTreeMap<RelPath, RelPath> {
    let gone = chains.iter().filter(|(_, chain)| chain.after().is_none());
    let gone: HashMap<_, &RelPath> = gone
        .filter_map(|(old, chain)| Some(((identity(chain.before())?, path::split(old).1), old)))
        .collect();
    let uncovered = chains.iter().filter(|(_, chain)| chain.before().is_none()).filter_map(|(new, chain)| {
        Some((new, *gone.get(&(identity(chain.after())?, path::split(new).1))?, true))
    });
    // Deepest last, so that each pair has all its votes before it hands them on to the pair above.
    let mut pending: BTreeMap<_, (usize, bool)> = BTreeMap::new();
    for (new, old, is_uncovered) in files.iter().map(|(new, old)| (new, old, false)).chain(uncovered) {
        pending.insert((new.len(), &new[..], &old[..]), (1, is_uncovered));
    }
    let mut candidates = Vec::new();
    while let Some(((_, new, old), (votes, has_uncovered))) = pending.pop_last() {
        if chains.get(new).is_some_and(Chain::creates_folder)
            && (has_uncovered || chains.get(old).is_some_and(Chain::removes_folder))
            && !path::is_within(new, old)
        {
            candidates.push((std::cmp::Reverse(votes), new, old));
        }
        let ((new, name), (old, old_name)) = (path::split(new), path::split(old));
        if name == old_name && !new.is_empty() && !old.is_empty() {
            let above = pending.entry((new.len(), new, old)).or_default();
            *above = (above.0 + votes, above.1 || has_uncovered);
        }
    }
    candidates.sort_unstable();
    let (mut folders, mut taken) = (BTreeMap::new(), HashSet::new());
    for (_, new, old) in candidates {
        if !folders.contains_key(new) && taken.insert(old) {
            folders.insert(new.to_vec(), old.to_vec());
        }
    }
    folders
}

/// What an ignore rule hid under the folder's old name only is stored under the new one. It goes back as a rename.
fn adopt_uncovered(
    objects: &Objects,
    chains: &mut Chains,
    files: &mut BTreeMap<RelPath, RelPath>,
    new_folder: &[u8],
    old_folder: &[u8],
) -> Result<()> {
    let is_gone =
        |chain: &Chain| chain.before().and_then(Entry::uncovered).is_some() && chain.after().is_none();
    let gone = path::below(chains, old_folder).filter(|(_, chain)| is_gone(chain));
    for top in gone.map(|(old, _)| old.clone()).collect::<Vec<_>>() {
        let new_top = [new_folder, &top[old_folder.len()..]].concat();
        let arrived = chains.get_key_value(&new_top).into_iter().chain(path::below(chains, &new_top));
        let arrived =
            arrived.filter(|(_, chain)| chain.creates_folder() || origin(chain.steps[0].after) != 0);
        let arrived: Vec<_> = arrived.map(|(new, chain)| (new.clone(), chain.steps[0].after)).collect();
        if arrived.iter().all(|(_, entry)| origin(*entry) == 0) {
            continue;
        }
        let Some(uncovered) = chains.remove(&top) else { continue };
        for (new, entry) in arrived {
            let (old, entry) = ([&top[..], &new[new_top.len()..]].concat(), entry.map(Entry::bare));
            let lost = old == top && is_loss(objects, uncovered.before(), entry)?;
            let step = Step::new(entry, None, uncovered.is_uncertain());
            chains.insert(
                old.clone(),
                Chain { lost, changes: uncovered.changes.clone(), ..Chain::single(step) },
            );
            if let Some(chain) = chains.get_mut(&new).filter(|chain| !chain.creates_folder()) {
                // It is no longer in danger as the only copy.
                chain.steps.iter_mut().for_each(|step| step.after = step.after.map(Entry::bare));
                chain.known = None;
                files.insert(new, old);
            }
        }
    }
    Ok(())
}

/// Finds what has left the old folder among the ignored things in the new one, and gives it a chain there.
/// Returns the new and old paths of those that were stored.
fn follow_into_ignored(
    chains: &mut Chains,
    end: &mut Browser,
    new_folder: &[u8],
    old_folder: &[u8],
) -> Result<Vec<(RelPath, RelPath)>> {
    let (mut arrived, mut stored) = (Vec::new(), Vec::new());
    for (old, chain) in path::below(chains, old_folder).filter(|(_, chain)| chain.after().is_none()) {
        let new = [new_folder, &old[old_folder.len()..]].concat();
        let entry = end.get_seen(&new)?;
        let is_listed = end.get_seen(path::split(&new).0)?.and_then(Entry::inside).is_some();
        if is_ignored(entry) && is_listed && chains.get(&new).is_none_or(|own| own.before().is_none()) {
            stored.extend(chain.uncovered().is_none().then(|| (new.clone(), old.clone())));
            arrived.push((
                new,
                Chain {
                    changes: chain.changes.clone(),
                    ..Chain::single(Step::new(None, entry, chain.is_uncertain()))
                },
            ));
        }
    }
    for (new, chain) in arrived {
        chains.entry(new).or_insert(chain);
    }
    Ok(stored)
}
