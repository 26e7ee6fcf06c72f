//! Writes snapshots again, with some paths uncovered wherever they were there.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use super::census::unless_lost;
use crate::api::Scopes;
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::repository;
use crate::scan::PathSet;
use crate::store::folder;
use crate::store::{
    Entry, FolderId, ObjectKind, Objects, Oid, PackWriter, Reason, Snapshot, Version, large, outside,
};

/// What was taken out of one snapshot or folder.
#[derive(Clone, Default)]
pub struct Taken {
    /// Differs between two of them if what was taken does.
    pub digest: u64,
    pub has_contents: bool,
    large: Vec<Version>,
}

impl Taken {
    fn add(&mut self, more: Self) {
        self.digest ^= more.digest;
        self.has_contents |= more.has_contents;
        self.large.extend(more.large);
    }
}

pub struct Eraser<'a> {
    objects: Objects,
    pack: &'a PackWriter<'a>,
    paths: &'a PathSet,
    /// The marks that it gives still show which turn changed a file. Their key is thrown away, so no guess at the
    /// contents can be tested against them.
    secret: RandomState,
    folders: HashMap<(RelPath, FolderId), (FolderId, Taken)>,
    insides: HashMap<FolderId, Taken>,
    repositories: HashMap<Oid, (Oid, Taken)>,
    /// The names that forgotten files were renamed to. What stands there is marked as moved in, or the undo of the
    /// rename would delete the only copy.
    pub heirs: PathSet,
    /// Each snapshot's new id.
    pub snapshots: HashMap<Oid, (Oid, Taken)>,
    /// The versions that were taken out, each with its path unless it went with a folder.
    pub blobs: HashMap<Oid, RelPath>,
    pub large: HashSet<Version>,
    /// The paths that some snapshot knew.
    pub met: HashSet<RelPath>,
}

impl<'a> Eraser<'a> {
    pub fn new(objects: &Objects, pack: &'a PackWriter<'a>, paths: &'a PathSet) -> Self {
        let (secret, folders, insides, repositories, heirs, snapshots, blobs, large, met) =
            Default::default();
        let objects = objects.in_view(Scopes::ALL);
        Self {
            objects,
            pack,
            paths,
            secret,
            folders,
            insides,
            repositories,
            heirs,
            snapshots,
            blobs,
            large,
            met,
        }
    }

    /// Returns its new id.
    pub fn snapshot(&mut self, id: Oid) -> Result<Oid> {
        if !self.snapshots.contains_key(&id) {
            // What is left of a damaged one may still lead to the paths. It gets an id that leads nowhere.
            let lost = (
                if self.objects.contains(id) { Oid::of(ObjectKind::Commit, &id.0) } else { id },
                Taken::default(),
            );
            let rewritten = unless_lost(self.rewrite(id))?.unwrap_or(lost);
            self.snapshots.insert(id, rewritten);
        }
        Ok(self.snapshots[&id].0)
    }

    fn rewrite(&mut self, id: Oid) -> Result<(Oid, Taken)> {
        let old = Snapshot::read(&self.objects, id)?;
        let (root, mut taken) = self.folder(&[], old.root)?;
        let mut new = Snapshot { root, ..old.clone() };
        if !taken.large.is_empty() {
            let mut versions = large::read_list(&self.objects, old.annex.large)?;
            for gone in &taken.large {
                versions.iter().position(|own| own == gone).map(|position| versions.swap_remove(position));
            }
            new.annex.large = large::write_list(self.pack, versions)?;
        }
        let mut files = outside::read(&self.objects, old.annex.outside)?;
        for (path, entry) in files.iter_mut().filter(|(path, _)| self.paths.covers(path)) {
            if let Some(entry) = entry {
                taken.add(self.take(path, entry, None)?);
            }
        }
        if files.keys().any(|path| self.paths.covers(path)) {
            new.annex.outside = outside::write(self.pack, &files)?;
        }
        if let Some(id) = old.annex.repositories {
            let (id, more) = self.repositories(id)?;
            new.annex.repositories = Some(id);
            taken.add(more);
        }
        new.restored_from = old.restored_from.map(|base| self.snapshot(base)).transpose()?;
        Ok((if new == old { id } else { new.write(self.pack)? }, taken))
    }

    fn repositories(&mut self, id: Oid) -> Result<(Oid, Taken)> {
        if let Some(known) = self.repositories.get(&id) {
            return Ok(known.clone());
        }
        let (objects, pack, paths, mut taken) =
            (self.objects.clone(), self.pack, self.paths, Taken::default());
        let new = repository::erase(&objects, pack, id, paths, &mut |place, files| {
            let (files, more) = match paths.covers(place) {
                true => (files, self.take(place, &mut Entry::Folder { id: files, mode: 0 }, None)?),
                false => self.folder(place, files)?,
            };
            taken.add(more);
            Ok(files)
        })?;
        Ok(self.repositories.entry(id).or_insert((new, taken)).clone())
    }

    fn folder(&mut self, at: &[u8], id: FolderId) -> Result<(FolderId, Taken)> {
        if let Some(known) = self.folders.get(&(at.to_vec(), id)) {
            return Ok(known.clone());
        }
        let stored = folder::read(&self.objects, id)?;
        let (mut listing, mut kept) = (stored.listing.to_map(), stored.kept.to_map());
        let (mut taken, mut has_changed) = (Taken::default(), false);
        for (name, entry) in &mut listing {
            let (path, old) = (path::join(at, name), (*entry, kept.get(name).copied()));
            if self.paths.contains(&path) {
                taken.add(self.take(&path, entry, kept.remove(name))?);
            } else if let Entry::File { origin: origin @ 0, .. } = entry
                && self.heirs.contains(&path)
            {
                *origin = self.secret.hash_one(&path) | 1;
            } else if self.paths.has_any_inside(&path) || self.heirs.has_any_inside(&path) {
                // An ignored folder is there twice, with the same notes.
                let both = [self.look_into(&path, Some(entry))?, self.look_into(&path, kept.get_mut(name))?];
                taken.add(both.into_iter().flatten().last().unwrap_or_default());
            }
            has_changed |= old != (*entry, kept.get(name).copied());
        }
        let entries = listing.iter().map(|(name, entry)| (*name, *entry, kept.get(name).copied()));
        let new = if has_changed { folder::write(self.pack, entries)? } else { id };
        Ok(self.folders.entry((at.to_vec(), id)).or_insert((new, taken)).clone())
    }

    fn look_into(&mut self, path: &[u8], entry: Option<&mut Entry>) -> Result<Option<Taken>> {
        let Some((inside, entry)) = entry.and_then(|entry| Some((entry.inside()?, entry))) else {
            return Ok(None);
        };
        let (new, taken) = self.folder(path, inside)?;
        match entry {
            Entry::Folder { id, .. } => *id = new,
            Entry::Uncovered { seen, .. } => *seen = new.notes.or(*seen),
            _ => {}
        }
        Ok(Some(taken))
    }

    /// Makes an entry uncovered. `kept` is what a scope had of it.
    fn take(&mut self, path: &[u8], entry: &mut Entry, kept: Option<Entry>) -> Result<Taken> {
        self.met.insert(path.to_vec());
        if matches!(entry.uncovered(), Some(Reason::Forgotten | Reason::Repository | Reason::Reserved)) {
            return Ok(Taken::default());
        }
        let was = kept.unwrap_or(*entry);
        let mark = match was.bare() {
            Entry::Uncovered { mark: 0, seen: None, .. } => 0,
            Entry::Uncovered { mark, seen, .. } => self.secret.hash_one((mark, seen)) | 1,
            Entry::File { oid, mode, .. } => self.secret.hash_one((oid, mode)) | 1,
            _ => self.secret.hash_one((was.blob(), was.large(), was.inside())) | 1,
        };
        let folder = matches!(was, Entry::Folder { .. } | Entry::Uncovered { folder: true, .. });
        *entry = Entry::Uncovered { reason: Reason::Forgotten, folder, mark, seen: None };
        Ok(Taken { digest: self.secret.hash_one((path, mark)), ..self.contents(path, was)? })
    }

    fn contents(&mut self, path: &[u8], entry: Entry) -> Result<Taken> {
        if let Entry::Folder { id, .. } = entry {
            if !self.insides.contains_key(&id) {
                let mut all = Taken::default();
                for inner in unless_lost(self.objects.listing(id))?.unwrap_or_default().entries() {
                    all.add(self.contents(&[], inner)?);
                }
                self.insides.insert(id, all);
            }
            return Ok(self.insides[&id].clone());
        }
        self.blobs.extend(entry.blob().map(|oid| (oid, path.to_vec())));
        self.large.extend(entry.large());
        Ok(Taken {
            digest: 0,
            has_contents: entry.has_contents(),
            large: entry.large().into_iter().collect(),
        })
    }
}
