//! Fits the wanted entries into the tree as it is now: makes the folders that they need, removes the
//! folders that end up empty, and finds what stands in the way.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::history::History;
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::folder::{USUAL_FOLDER_MODE, alike};
use crate::store::{Browser, Difference, Entry, Reason};

pub type Targets = BTreeMap<RelPath, Option<Entry>>;

pub struct Arranger<'a> {
    pub history: &'a History,
    pub now: Browser<'a>,
    /// The history's two ends.
    pub ends: Vec<Browser<'a>>,
    pub folds_case: bool,
    /// For each folder looked at on a disk that ignores case, its names by their folded form.
    pub spellings: HashMap<RelPath, HashMap<Vec<u8>, Vec<u8>>>,
}

/// Whether what is at a path could be stored and then removed.
pub enum Clearing {
    /// The paths to remove.
    Ready(Vec<RelPath>),
    /// Once its uncovered files have been captured.
    AfterRescue,
    Impossible,
}

pub fn can_rescue(reason: Reason) -> bool {
    reason.is_by_rule() || reason == Reason::TooLarge
}

impl Arranger<'_> {
    fn planned(&mut self, targets: &Targets, path: &[u8]) -> Result<Option<Entry>> {
        targets.get(path).map_or_else(|| self.now.get(path), |target| Ok(*target))
    }

    /// A sibling that stays, and that this disk takes for the same name.
    fn twin(&mut self, targets: &Targets, path: &[u8]) -> Result<Option<RelPath>> {
        if !self.folds_case || self.now.get(path)?.is_some() {
            return Ok(None);
        }
        let (folder, name) = path::split(path);
        if !self.spellings.contains_key(folder) {
            let names =
                self.now.list(folder)?.names().map(|name| (path::fold(name), name.to_vec())).collect();
            self.spellings.insert(folder.to_vec(), names);
        }
        let twin = self.spellings[folder].get(&path::fold(name)).map(|name| path::join(folder, name));
        Ok(twin.filter(|twin| targets.get(twin) != Some(&None)))
    }

    fn ends_up_empty(&mut self, targets: &Targets, folder: &[u8]) -> Result<bool> {
        let goes = |name: &[u8]| targets.get(&path::join(folder, name)) == Some(&None);
        Ok(self.now.list(folder)?.names().all(goes)
            && path::below(targets, folder).all(|(_, target)| target.is_none()))
    }

    /// Takes back the removal of each folder that would not be empty. Such a folder is no conflict.
    pub fn spare_occupied_folders(&mut self, targets: &mut Targets) -> Result<()> {
        let removed: Vec<RelPath> = targets
            .iter()
            .rev()
            .filter(|(_, target)| target.is_none())
            .map(|(path, _)| path.clone())
            .collect();
        for path in removed {
            if self.now.get(&path)?.is_some_and(Entry::is_folder) && !self.ends_up_empty(targets, &path)? {
                targets.remove(&path);
            }
        }
        Ok(())
    }

    /// Whether a folder above `path` is there under another spelling, even if that is to go.
    pub fn has_twin_above(&mut self, path: &[u8]) -> Result<bool> {
        let no_targets = Targets::new();
        path::ancestors(path)
            .try_fold(false, |found, folder| Ok(found || self.twin(&no_targets, folder)?.is_some()))
    }

    /// The path of whatever keeps `entry` from being put at `path`. `open` are the folders that have been found
    /// to have nothing in their way, with these targets.
    pub fn obstacle<'p>(
        &mut self,
        targets: &Targets,
        open: &mut HashSet<&'p [u8]>,
        path: &'p [u8],
        entry: Entry,
    ) -> Result<Option<RelPath>> {
        let unknown: Vec<_> =
            path::ancestors(path).rev().take_while(|folder| !open.contains(folder)).collect();
        for folder in unknown.into_iter().rev() {
            let found = match self.planned(targets, folder)? {
                Some(entry) if !entry.is_folder() => Some(folder.to_vec()),
                _ => self.twin(targets, folder)?,
            };
            if found.is_some() {
                return Ok(found);
            }
            open.insert(folder);
        }
        let replaces_folder = !entry.is_folder() && self.now.get(path)?.is_some_and(Entry::is_folder);
        if replaces_folder && !self.ends_up_empty(targets, path)? {
            return Ok(Some(path.to_vec()));
        }
        self.twin(targets, path)
    }

    pub fn clearing(&mut self, path: &[u8]) -> Result<Clearing> {
        let (mut pending, mut paths, mut ready) = (vec![path.to_vec()], Vec::new(), true);
        while let Some(path) = pending.pop() {
            match self.now.get(&path)?.and_then(Entry::uncovered) {
                Some(reason) if can_rescue(reason) => ready = false,
                Some(_) => return Ok(Clearing::Impossible),
                None => pending.extend(self.now.list(&path)?.names().map(|name| path::join(&path, name))),
            }
            paths.push(path);
        }
        Ok(if ready { Clearing::Ready(paths) } else { Clearing::AfterRescue })
    }

    /// The modes that a folder had around the changes, the earliest first.
    fn old_modes(&mut self, folder: &[u8]) -> Result<Vec<u16>> {
        let mut entries = vec![self.history.chains.get(folder).and_then(|chain| chain.before())];
        for end in &mut self.ends {
            entries.push(end.get(folder)?);
        }
        Ok(entries
            .into_iter()
            .filter_map(|entry| if let Some(Entry::Folder { mode, .. }) = entry { Some(mode) } else { None })
            .collect())
    }

    /// The edits that give the targets, parents first. Nothing may be in their way any more.
    pub fn into_edits(mut self, mut targets: Targets) -> Result<Vec<Difference>> {
        let made = targets.iter().filter(|(_, target)| target.is_some()).map(|(path, _)| &path[..]);
        for folder in path::all_ancestors(made).into_iter().map(<[u8]>::to_vec).collect::<Vec<_>>() {
            if self.planned(&targets, &folder)?.is_none() {
                let mode = self.old_modes(&folder)?.first().copied().unwrap_or(USUAL_FOLDER_MODE);
                targets.insert(folder, Some(Entry::folder(mode)));
            }
        }
        let mut edits = BTreeMap::new();
        for (path, target) in targets {
            let now = self.now.get(&path)?;
            if !alike(now, target) {
                edits.insert(path, (now, target));
            }
        }
        // An edit from a folder to itself lets the restore open up a read-only folder for a moment. One that
        // has been made read-only since the changes is somebody's lock, and the restore fails on it.
        for folder in edits.keys().map(|path| path::split(path).0.to_vec()).collect::<BTreeSet<_>>() {
            if let Some(entry @ Entry::Folder { mode, .. }) = self.now.get(&folder)?
                && is_read_only(mode)
                && self.old_modes(&folder)?.into_iter().any(is_read_only)
            {
                edits.entry(folder).or_insert((Some(entry), Some(entry)));
            }
        }
        let edit = |(path, (now, target)): (RelPath, (Option<Entry>, Option<Entry>))| Difference {
            path,
            before: now.map(Entry::bare),
            after: target.map(Entry::bare),
        };
        Ok(edits.into_iter().map(edit).collect())
    }
}

pub fn is_read_only(folder_mode: u16) -> bool {
    folder_mode & 0o300 != 0o300
}
