//! Writes the difference between a journal's two states to the repositories, or takes it back. Going back it works
//! from the disk as it is, and spares what has changed since.

use std::io::Write;
use std::path::Path;

use super::names::{self, HEAD, full_path};
use super::unit::{Shelf, State, Unit};
use super::{Site, id_bytes, index, locks, refs, steps};
use crate::api::Recovered;
use crate::error::{Code, Doing, Result};
use crate::os::{self, Dir, disk};
use crate::path::{self, RelPath};
use crate::progress::Progress;
use crate::restore::{Journal, Restorer, stale};
use crate::store::{Difference, Entry, FolderId, Objects, Snapshot, snapshot};

/// The number of the temporary file for an index or an object.
const TEMPORARY: usize = usize::MAX - 1;

pub struct Shift<'a> {
    pub(super) site: &'a Site,
    pub(super) objects: &'a Objects,
    pub(super) journal: &'a Journal,
    pub(super) from: State,
    pub(super) to: State,
    pub(super) wholes: Vec<String>,
    pub(super) is_rollback: bool,
    /// Never cancelled.
    progress: Progress,
}

impl<'a> Shift<'a> {
    pub fn of(site: &'a Site, objects: &'a Objects, journal: &'a Journal, is_rollback: bool) -> Result<Self> {
        let [before, after] = [journal.before, journal.after].map(|id| Snapshot::read(objects, id));
        let (mut shelf, ids) =
            (Shelf::new(objects), before?.annex.repositories.zip(after?.annex.repositories));
        let (mut from, mut to) = match ids.filter(|(before, after)| before != after) {
            Some((before, after)) => (shelf.state(before)?, shelf.state(after)?),
            None => Default::default(),
        };
        if is_rollback {
            std::mem::swap(&mut from, &mut to);
        }
        let (wholes, progress) = (steps::wholes(&from, &to), Progress::default());
        Ok(Self { site, objects, journal, from, to, wholes, is_rollback, progress })
    }

    fn pairs(&self) -> Vec<(&Unit, &Unit)> {
        steps::pairs(&self.from, &self.to, &self.wholes)
    }

    fn row(&self, unit: &Unit, name: &[u8]) -> RelPath {
        path::join(&path::from_text(names::known_as(&self.from, unit)), name)
    }

    pub(super) fn edits(&self, from: FolderId, to: FolderId) -> Result<Vec<Difference>> {
        let bare = |edit: Difference| Difference {
            before: edit.before.map(Entry::bare),
            after: edit.after.map(Entry::bare),
            ..edit
        };
        Ok(snapshot::compare(self.objects, from, to)?.into_iter().map(bare).collect())
    }

    pub(super) fn restorer<'b>(&'b self, root: &'b Dir) -> Restorer<'b> {
        Restorer { root, volume: self.site.volume, objects: self.objects, progress: &self.progress }
    }

    /// Refuses if a ref or a `.git` is not as the plan found it. Writes nothing in them.
    pub fn check(&self) -> Result<()> {
        for (from, to) in self.pairs() {
            let repository =
                refs::open(&self.site.path(&from.about.place)).map_err(|_| stale(&self.row(from, HEAD)))?;
            let mut expected = from.refs.changes(self.objects, &to.refs)?;
            if from.index != to.index {
                // The index is only right beside the commit that it was planned for.
                let branch = from.branch(self.objects)?.zip(self.from.get(from.common()));
                let branch = branch.map(|(name, common)| {
                    common.value_of(self.objects, &name).map(|value| (name, value, None))
                });
                expected.extend(branch.transpose()?.into_iter().chain([(
                    HEAD.to_vec(),
                    from.value_of(self.objects, HEAD)?,
                    None,
                )]));
            }
            for (name, value, _) in expected {
                if refs::current(&repository, &path::to_text(&name)).ok() != Some(value) {
                    return Err(stale(&self.row(from, &name)));
                }
            }
        }
        self.wholes.iter().try_for_each(|place| self.check_whole(place))
    }

    /// Runs `files` between what must come before it and what must follow it. If this fails, any part may be done.
    pub fn apply(&self, files: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut unheard = Recovered { files: Vec::new(), spared: Vec::new() };
        for (from, to) in self.pairs() {
            let dir = self.open(from)?;
            for name in locks::of_files(from, to) {
                if !locks::take(&dir, name, self.journal.restore)? {
                    let refusal = locks::refusal(&from.about.place, name.as_bytes());
                    return Err(Code::PreviewStale.error(refusal.message));
                }
            }
            self.put_back_objects(dir.path(), to)?;
        }
        for (from, to) in self.pairs() {
            let dir = self.open(from)?;
            let (restorer, edits) = (self.restorer(&dir), self.edits(from.files, to.files)?);
            let renamed = |error: crate::error::Error| match &error.path {
                Some(name) if error.code == Code::PreviewStale => {
                    stale(&self.row(from, &path::from_text(name)))
                }
                _ => error,
            };
            restorer
                .check(&edits, &[])
                .and_then(|edits| restorer.apply(self.journal, &edits, &[]))
                .map_err(renamed)?;
            self.shift_index(&dir, from, to, true, &mut unheard)?;
            self.shift_refs(from, to, &mut unheard)?;
        }
        self.pairs().into_iter().try_for_each(|(from, _)| self.unlock(&self.site.path(&from.about.place)))?;
        self.remove_wholes(&mut unheard)?;
        files()?;
        self.create_wholes(&mut unheard)
    }

    pub fn roll_back(&self, files: impl FnOnce() -> Result<Recovered>) -> Result<Recovered> {
        let mut done = Recovered { files: Vec::new(), spared: Vec::new() };
        self.remove_wholes(&mut done)?;
        let Recovered { files, spared } = files()?;
        done = Recovered { files: [done.files, files].concat(), spared: [done.spared, spared].concat() };
        self.create_wholes(&mut done)?;
        let mut pairs = self.pairs();
        let is_broken = |(from, _): &mut (&Unit, &Unit)| {
            refs::open(&self.site.path(&from.about.place))
                .is_err_and(|error| error.class() != git2::ErrorClass::Os)
        };
        done.spared.extend(pairs.extract_if(.., is_broken).map(|(from, _)| from.about.place.clone()));
        for (from, to) in &pairs {
            let git_dir = self.site.path(&from.about.place);
            // While we held the index, no git can have begun on these.
            if locks::release(&git_dir, self.journal.restore)? {
                locks::of_refs(self.objects, from, to)?
                    .iter()
                    .try_for_each(|name| disk::remove(&full_path(&git_dir, name)))?;
            }
            disk::remove(&self.temporary(&git_dir))?;
            self.put_back_objects(&git_dir, to)?;
        }
        for (from, to) in pairs {
            let dir = self.open(from)?;
            let is_locked = locks::take(&dir, locks::INDEX, self.journal.restore)?;
            let written = self.edits(to.files, from.files)?;
            let own = self.restorer(&dir).take_back(self.journal, written, to.files, &[])?;
            let rows = |names: Vec<String>| {
                names.into_iter().map(|name| path::to_text(&self.row(from, &path::from_text(&name))))
            };
            done.files.extend(rows(own.files));
            done.spared.extend(rows(
                own.spared.into_iter().filter(|name| !dir.path().join(name).is_dir()).collect(),
            ));
            self.shift_index(&dir, from, to, is_locked, &mut done)?;
            self.shift_refs(from, to, &mut done)?;
            self.unlock(dir.path())?;
        }
        Ok(done)
    }

    fn open(&self, unit: &Unit) -> Result<Dir> {
        let git_dir = self.site.path(&unit.about.place);
        Dir::open(&git_dir).doing("open", &git_dir)
    }

    fn unlock(&self, git_dir: &Path) -> Result<()> {
        locks::release(git_dir, self.journal.restore)?;
        disk::sync_folder(git_dir)
    }

    fn temporary(&self, git_dir: &Path) -> std::path::PathBuf {
        git_dir.join(os::from_bytes(&path::staged_name(self.journal.restore, TEMPORARY)))
    }

    /// All that the unit lists and the folder lacks, also if git has pruned it since the preview.
    pub(super) fn put_back_objects(&self, git_dir: &Path, unit: &Unit) -> Result<()> {
        let (pool, mut lacking) = (&self.site.pool, Vec::new());
        for name in
            unit.objects.rows(self.objects)?.into_keys().filter(|name| !full_path(git_dir, name).exists())
        {
            // A repository that the restore has removed comes back as it was, sound or not.
            if if self.is_rollback {
                pool.has(&name)
            } else {
                pool.is_sound(&name, id_bytes(unit.about.problem.as_deref()))?
            } {
                lacking.push(name);
            } else if !self.is_rollback {
                return Err(stale(&path::from_text(&unit.about.place)));
            }
        }
        pool.put_back(git_dir, &lacking, unit.about.mode, &self.temporary(git_dir))
    }

    pub(super) fn shift_index(
        &self,
        dir: &Dir,
        from: &Unit,
        to: &Unit,
        is_locked: bool,
        done: &mut Recovered,
    ) -> Result<()> {
        if from.index == to.index {
            return Ok(());
        }
        let (file, row, id_bytes) =
            (dir.path().join("index"), self.row(from, b"index"), id_bytes(to.about.problem.as_deref()));
        let (stamp, bytes) = (disk::stamp(&file)?, disk::read(&file)?);
        let entries = bytes
            .map_or(Ok(Some(index::Entries::new())), |bytes| index::parse(dir.path(), &bytes, id_bytes))?;
        let (mut is_spared, mut has_changed, mut entries) = (entries.is_none(), false, entries);
        for (path, old, new) in from.index.changes(self.objects, &to.index)? {
            let Some(entries) = &mut entries else { break };
            let found = entries.get(&path).map(|staged| &staged.value);
            if found == old.as_ref() {
                entries.remove(&path);
                entries.extend(new.map(|value| (path, value.into())));
                has_changed = true;
            } else {
                is_spared |= found != new.as_ref();
            }
        }
        if is_spared && !self.is_rollback {
            return Err(stale(&row));
        }
        done.spared.extend(is_spared.then(|| path::to_text(&row)));
        let Some(entries) = entries.filter(|_| has_changed) else { return Ok(()) };
        if !is_locked {
            return Err(locks::refusal(&from.about.place, locks::INDEX.as_bytes()));
        }
        let staged = path::staged_name(self.journal.restore, TEMPORARY);
        let write = || {
            let mut output = dir.create_file(&staged)?;
            output.write_all(&index::encode(
                &entries,
                id_bytes,
                stamp.map_or(0, |stamp| stamp.modified / 1_000_000_000),
            ))?;
            let owner = dir.own_stat()?.owner;
            output.set_access(stamp.map_or(to.about.mode & 0o666, |stamp| stamp.mode), Some(owner))?;
            output.sync()?;
            drop(output);
            dir.rename(&staged, dir, b"index")
        };
        done.files.push(path::to_text(&row));
        write().doing("write", &file)
    }

    fn shift_refs(&self, from: &Unit, to: &Unit, done: &mut Recovered) -> Result<()> {
        let (git_dir, mut changes) =
            (self.site.path(&from.about.place), from.refs.changes(self.objects, &to.refs)?);
        // Removals make room for other names, and `HEAD` needs its branch.
        changes.sort_by_key(|(name, _, new)| (new.is_some(), name == HEAD));
        for (name, old, new) in changes {
            let (row, text) = (self.row(from, &name), path::to_text(&name));
            let found = refs::open(&git_dir).and_then(|repository| refs::current(&repository, &text));
            let found = found.map_err(refs::as_io).doing_to("read", &row)?;
            if found == old && refs::set(&git_dir, &name, old.as_deref(), new.as_deref())? {
                done.files.push(path::to_text(&row));
            } else if !self.is_rollback {
                return Err(stale(&row));
            } else if found == new {
                // An earlier rollback may have been cut off before it synced this.
                refs::sync(&git_dir, &name)?;
            } else {
                done.spared.push(path::to_text(&row));
            }
        }
        Ok(())
    }
}
