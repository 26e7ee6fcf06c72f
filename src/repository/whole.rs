//! Removes and makes whole git folders and gitfiles. Each comes or goes by one rename.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::names::{self, GITFILE, HEAD};
use super::shift::Shift;
use super::table::Table;
use super::unit::{About, Shape, State, Unit};
use super::{capture, refs, revert, steps};
use crate::api::Recovered;
use crate::error::{Doing, Result};
use crate::os::{self, Dir, disk};
use crate::path;
use crate::restore::stale;
use crate::store::{Browser, Entry, FolderId, ObjectKind, Oid};

/// Temporary names are numbered from here, clear of those of files.
const FIRST_TEMPORARY: usize = usize::MAX / 2;

fn remove_any(path: &Path) -> Result<()> {
    if path.is_dir() { disk::remove_tree(path) } else { disk::remove(path) }
}

impl Shift<'_> {
    fn look(&self, place: &str) -> Result<State> {
        capture::look(self.site, self.objects, &self.site.path(place))
    }

    fn beside(&self, number: usize) -> PathBuf {
        let name = path::staged_name(self.journal.restore, FIRST_TEMPORARY + number);
        self.site.path(&self.wholes[number]).with_file_name(os::from_bytes(&name))
    }

    /// What is there is just what the plan found, and all of it is durable in the store.
    pub(super) fn check_whole(&self, place: &str) -> Result<()> {
        let found = self.look(place)?;
        let mut pairs = steps::family(&self.from, place).zip(found.values());
        if !steps::are_alike(&found, &self.from, place)
            || pairs
                .any(|((_, planned), found)| planned.files != found.files || planned.objects != found.objects)
        {
            return Err(stale(&path::from_text(place)));
        }
        for (_, unit) in steps::family(&self.from, place) {
            let files = self.edits(FolderId::EMPTY, unit.files)?;
            let mut blobs = files.iter().filter_map(|file| file.after?.blob()).chain(unit.index.ids());
            blobs.try_for_each(|oid| self.objects.check(oid))?;
            self.site.pool.sync(&Vec::from_iter(unit.objects.rows(self.objects)?.into_keys()))?;
        }
        Ok(())
    }

    pub(super) fn remove_wholes(&self, done: &mut Recovered) -> Result<()> {
        for (number, place) in self.wholes.iter().enumerate() {
            let (top, aside) = (self.site.path(place), self.beside(number));
            let Some(folder) = top.parent().filter(|folder| folder.is_dir()) else { continue };
            remove_any(&aside)?;
            let found = self.look(place)?;
            if self.from.contains_key(place)
                && steps::are_alike(&found, &self.from, place)
                && !self.is_back(&found, place)
            {
                disk::rename(&top, &aside)?;
                disk::sync_folder(folder)?;
                remove_any(&aside)?;
                done.files.extend((!self.to.contains_key(place)).then(|| place.clone()));
            } else if !self.is_rollback && (self.from.contains_key(place) || !found.is_empty()) {
                return Err(stale(&path::from_text(place)));
            } else if found.values().any(|unit| unit.about.problem.as_deref() == Some(refs::UNREADABLE)) {
                return Err(std::io::ErrorKind::PermissionDenied.into()).doing("read", &top);
            } else if !found.is_empty() && !steps::are_alike(&found, &self.to, place) {
                done.spared.push(place.clone());
            }
            disk::sync_folder(folder)?;
        }
        Ok(())
    }

    /// Whether it is the very folder that was there before the restore.
    fn is_back(&self, found: &State, place: &str) -> bool {
        let born = |state: &State| state.get(place).map(|unit| (unit.about.born, unit.about.lineage));
        self.is_rollback && born(found) == born(&self.to) && steps::are_alike(found, &self.to, place)
    }

    pub(super) fn create_wholes(&self, done: &mut Recovered) -> Result<()> {
        for (number, place) in
            self.wholes.iter().enumerate().filter(|(_, place)| self.to.contains_key(*place))
        {
            let (top, staged) = (self.site.path(place), self.beside(number));
            let outer = self
                .to
                .values()
                .find(|unit| unit.about.place != *place && names::is_within(place, &unit.about.place));
            if let Some(outer) = outer.filter(|outer| self.site.path(&outer.about.place).is_dir()) {
                make_folders(&self.site.path(names::parent(place)), outer.about.mode)?;
            }
            // No link may lead the way there.
            let folder =
                top.parent().filter(|folder| os::canonical(folder).is_ok_and(|real| real == *folder));
            let Some(folder) = folder.filter(|_| top.symlink_metadata().is_err()) else {
                if !self.is_rollback {
                    return Err(stale(&path::from_text(place)));
                }
                done.spared.extend(folder.is_none().then(|| place.clone()));
                continue;
            };
            for (inner, unit) in steps::family(&self.to, place) {
                let at =
                    names::full_path(&staged, path::from_text(inner[place.len()..].trim_start_matches('/')));
                match unit.about.shape {
                    Shape::Gitfile => self.build_gitfile(&at, unit)?,
                    _ => self.build(&at, unit)?,
                }
            }
            disk::rename(&staged, &top)?;
            disk::sync_folder(folder)?;
            done.files.push(place.clone());
        }
        Ok(())
    }

    fn build_gitfile(&self, at: &Path, unit: &Unit) -> Result<()> {
        let entry = unit.own.get(GITFILE);
        let (bytes, mut output) =
            (revert::blob(self.objects, &Default::default(), entry)?, disk::Output::create(at)?);
        let mode = if let Some(Entry::File { mode, .. }) = entry { *mode } else { 0o644 };
        output
            .write_all(&bytes)
            .and_then(|()| output.set_access(mode, None))
            .and_then(|()| output.sync())
            .doing("write", at)
    }

    fn build(&self, at: &Path, unit: &Unit) -> Result<()> {
        make_folders(at, unit.about.mode)?;
        let dir = Dir::open(at).doing("open", at)?;
        let (restorer, mut files) = (self.restorer(&dir), self.edits(FolderId::EMPTY, unit.files)?);
        files.retain(|file| file.after.and_then(Entry::uncovered).is_none());
        restorer.apply(self.journal, &restorer.check(&files, &[])?, &[])?;
        self.put_back_objects(at, unit)?;
        let (nothing, mut unheard) =
            (Unit::bare(About::default()), Recovered { files: Vec::new(), spared: Vec::new() });
        self.shift_index(&dir, &nothing, unit, true, &mut unheard)?;
        if unit.about.problem.is_none() {
            self.set_refs(at, unit)?;
        }
        dir.sync().doing("sync", at)
    }

    /// Its files are as they last were. Where its refs are to go further back than that, they are set one by one.
    fn set_refs(&self, at: &Path, unit: &Unit) -> Result<()> {
        let only_head = unit.about.shape == Shape::Worktree;
        let head = unit
            .value_of(self.objects, HEAD)?
            .map(|value| Oid::of(ObjectKind::Blob, &path::from_text(&format!("{value}\n"))));
        if only_head && head == Browser::new(self.objects, unit.files).get(HEAD)?.and_then(Entry::blob) {
            return Ok(());
        }
        let found = refs::open(at).map_err(refs::as_io).doing("open", at)?;
        let Some((found, _)) = refs::read(&found, only_head) else { return Ok(()) };
        let mut changes = Table::of(found).changes(self.objects, &unit.refs)?;
        changes.sort_by_key(|(name, _, new)| (new.is_some(), name == HEAD));
        for (name, old, new) in changes {
            if !refs::set(at, &name, old.as_deref(), new.as_deref())? {
                return Err(stale(&path::from_text(&unit.about.place)));
            }
        }
        Ok(())
    }
}

fn make_folders(path: &Path, mode: u16) -> Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    missing.into_iter().rev().try_for_each(|folder| Dir::create(folder, mode).doing("create", folder))
}
