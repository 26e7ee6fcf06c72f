//! A store follows its folder: to a new path where that is sure, and else when a person says so.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::{Engine, Workspace, paths, stores};
use crate::api::Warning;
use crate::api::store::{AdoptRequest, Adopted};
use crate::error::{Code, Doing, Result};
use crate::os::disk::{self, Lock};
use crate::os::{self, Identity, Sources, Volume};
use crate::path::{self, RelPath};
use crate::store::marker::Marker;
use crate::store::register::{self, Register};
use crate::store::{Entry, FolderId, Layout, ObjectKind, Objects, Oid, Snapshot};
use crate::timeline::{Timeline, log};

/// A new folder is compared with this many abandoned stores, the newest first, by this many of their files.
const MOST_COMPARED: (usize, usize) = (10, 50);
const LARGEST_COMPARED: u64 = 1 << 20;
/// For how long a new store names those that may be its folder's.
const OFFER_MS: u64 = 30 * 24 * 3600 * 1000;

/// The first files of a store's last snapshot that has any, from the top down.
fn last_files(layout: &Layout) -> Result<Vec<(RelPath, Oid)>> {
    let (objects, mut files) = (Objects::glimpse(layout)?, Vec::new());
    let mut roots =
        stores::snapshots_of(layout)?.into_iter().filter_map(|id| Snapshot::read(&objects, id).ok());
    let root = roots.find(|own| own.root.tree != Oid::EMPTY_TREE).map_or(FolderId::EMPTY, |own| own.root);
    let mut pending = VecDeque::from([(RelPath::new(), root)]);
    while let Some((at, id)) = pending.pop_front().filter(|_| files.len() < MOST_COMPARED.1) {
        for (name, entry) in objects.listing(id)?.iter() {
            match entry {
                Entry::File { oid, .. } => files.push((path::join(&at, name), *oid)),
                Entry::Folder { id, .. } => pending.push_back((path::join(&at, name), *id)),
                _ => {}
            }
        }
    }
    files.truncate(MOST_COMPARED.1);
    Ok(files)
}

/// Whether most of the store's files are in the folder: unchanged, or if the folder has the same name, at all.
fn has_files_of(root: &Path, store: &Layout) -> bool {
    let files = last_files(store).unwrap_or_default();
    let is_there = |(path, oid): &&(RelPath, Oid)| {
        let file = root.join(os::from_bytes(path));
        let Ok(Some(stamp)) = disk::stamp(&file) else { return false };
        // Closing a database would drop this process's locks on it.
        let may_read = stamp.size <= LARGEST_COMPARED && !crate::sqlite::may_have_size(stamp.size);
        let bytes = || may_read.then(|| disk::read_foreign(&file).ok()?).flatten();
        root.file_name() == store.root.file_name()
            || bytes().is_some_and(|own| Oid::of(ObjectKind::Blob, &own) == *oid)
    };
    files.iter().filter(is_there).count() * 2 > files.len()
}

/// The keys of the abandoned stores that may be this folder's.
fn alike(register: &Register, root: &Path) -> Vec<String> {
    let Some(identity) = Identity::of(root) else { return Vec::new() };
    let last_used = |layout: &Layout| Some(disk::stamp(&layout.timeline()).ok()??.modified);
    let abandoned = register.stores.iter().filter(|store| register.is_abandoned(store));
    let mut used: Vec<_> =
        abandoned.filter_map(|store| Some((last_used(&register.layout(store))?, store))).collect();
    used.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    let is_alike = |(position, (_, store)): &(usize, (i64, &(String, Marker)))| {
        store.1.folders.iter().any(|known| known.may_be(identity))
            || (*position < MOST_COMPARED.0 && has_files_of(root, &register.layout(store)))
    };
    used.into_iter().enumerate().filter(is_alike).map(|(_, (_, store))| store.0.clone()).collect()
}

fn offers(register: &Register, keys: &[String]) -> Vec<Warning> {
    let stores = keys.iter().filter_map(|key| register.require(key).ok());
    let offer = |(key, Marker { root, .. }): &(String, Marker)| {
        let command = format!("turnback adopt {key}");
        let message = format!(
            "This folder may have been moved from {root}, whose history is in the store {key}. \
             If so, run this in it: {command}"
        );
        let (paths, store) = (Some(vec![root.clone()]), Some(key.clone()));
        Warning { paths, store, command: Some(command), ..Warning::new("MAYBE_MOVED", message) }
    };
    stores.filter(|store| register.is_abandoned(store)).map(offer).collect()
}

fn offered(marker: &Marker) -> &[String] {
    if os::now_ms().saturating_sub(marker.since) < OFFER_MS { &marker.alike } else { &[] }
}

/// The nearest folder upwards that has a store or may claim one, and the stores that may be its own. Writes nothing.
pub fn nearest_with_store(data_dir: &Path, start: &Path) -> Result<(Option<PathBuf>, Vec<Warning>)> {
    let register = Register::read(data_dir)?;
    let found =
        start.ancestors().find_map(|folder| register.of_folder(folder).filter(|own| own.timeline().exists()));
    let keys = match &found {
        Some(layout) => offered(&register.require(&layout.key())?.1).to_vec(),
        None => alike(&register, start),
    };
    Ok((found.map(|layout| layout.root), offers(&register, &keys)))
}

/// Gives a folder the store of one that is gone. The store that it had stays, and can be adopted again.
pub fn adopt_store(request: AdoptRequest) -> Result<Adopted> {
    let (data_dir, root) =
        (paths::resolve("dataDir", &request.data_dir)?, paths::resolve("root", &request.root)?);
    let Some(identity) = Identity::of(&root) else {
        return Err(Code::BadRequest.error(format!("root {:?} is not a folder.", request.root)));
    };
    let register = Register::read(&data_dir)?;
    let store = register.require(&request.key)?;
    if store.1.path() != root && register.has_workspace(store) && !register.is_abandoned(store) {
        return Err(Code::BadRequest.error(format!(
            "The store {} belongs to {}, which is still there. A copy starts a history of its own.",
            store.0, store.1.root
        )));
    }
    let is_rival =
        |(key, marker): &&(String, Marker)| *key != store.0 && !marker.displaced && marker.path() == root;
    let rivals: Vec<_> =
        register.stores.iter().filter(is_rival).filter(|rival| !register.is_abandoned(rival)).collect();
    if rivals.iter().any(|rival| !log::holders(&register.layout(rival).timeline()).is_empty()) {
        return Err(
            Code::Conflict.error("A pending rewind needs this folder's present store. End that first.")
        );
    }
    if rivals.iter().any(|rival| register.layout(rival).journal().exists()) {
        return Err(Code::RecoveryNeeded.error("This store holds an interrupted restore. Run recover first."));
    }
    let change = |layout: Layout, change: &dyn Fn(&mut Marker)| {
        let (_lock, Some(mut marker)) = (layout.lock()?, layout.marker()?) else { return Ok(()) };
        change(&mut marker);
        marker.write(&layout.dir)
    };
    // In this order a crash leaves the folder with a store, and the command can be run again.
    change(register.layout(store), &|marker| {
        (marker.folders, marker.alike, marker.displaced) = (Vec::new(), Vec::new(), true);
        marker.give_to(&root, Some(identity));
    })?;
    rivals.iter().try_for_each(|rival| change(register.layout(rival), &|marker| marker.displaced = true))?;
    let mut timeline = Timeline::new(register.layout(store).timeline());
    let has_forgotten = timeline.refresh().is_ok() && !timeline.state.erasure.paths.is_empty();
    let may_hold = |rival: &&(String, Marker)| {
        let dir = register.layout(rival).dir;
        let message = format!(
            "The store in {} may have captured what this one has forgotten. Delete it.",
            dir.display()
        );
        Warning::new("OTHER_STORES", message)
    };
    let warnings = rivals.iter().filter(|_| has_forgotten).map(may_hold).collect();
    Ok(Adopted { displaced: rivals.into_iter().map(|(key, _)| key.clone()).collect(), warnings })
}

/// Where a workspace was opened. Its folder and its store may be elsewhere by now.
pub struct Address {
    pub root: PathBuf,
    pub data_dir: PathBuf,
}

impl Workspace {
    /// Locks the store that is the folder's now, after making or claiming it if need be.
    pub(super) fn lock_store(&self, engine: &mut Engine) -> Result<Lock> {
        loop {
            let (layout, address) = (engine.store.layout.clone(), &engine.address);
            let (lock, identity) = (layout.lock()?, Identity::of(&layout.root));
            let is_where_asked = layout.root == address.root || Identity::of(&address.root).is_none();
            let is_home = |marker: &Marker| is_where_asked && marker.is_home_of(&layout.root, identity);
            if engine.marker_source.as_ref().is_some_and(Sources::hold) && is_home(&engine.marker) {
                return Ok(lock);
            }
            engine.marker_source = None;
            engine.writing.iter_mut().for_each(|writing| writing.doubt(&layout));
            let mut source = Sources::new(Volume::UNKNOWN);
            source.add(layout.marker_file());
            engine.marker = match layout.marker()? {
                Some(marker) if is_home(&marker) => {
                    engine.marker_source = Some(source);
                    marker
                }
                marker => match register::locate(&address.data_dir, &address.root)? {
                    found if found == layout => claim(&address.data_dir, &layout, marker, identity)?,
                    found => {
                        engine.move_to(found.clone())?;
                        *self.layout.lock() = found;
                        continue;
                    }
                },
            };
            return Ok(lock);
        }
    }
}

fn claim(
    data_dir: &Path,
    layout: &Layout,
    known: Option<Marker>,
    identity: Option<Identity>,
) -> Result<Marker> {
    let is_in_place = known.as_ref().is_some_and(|own| own.folders.is_empty() || own.path() == layout.root);
    let mut marker = known.clone().unwrap_or_default();
    if known.is_none() {
        marker.alike = alike(&Register::read(data_dir)?, &layout.root);
    }
    marker.give_to(&layout.root, identity);
    match marker.write(&layout.dir) {
        // A store that cannot be written must still be read, and the next lock tries again.
        Err(_) if is_in_place => Ok(marker),
        written => written.map(|()| marker),
    }
}

impl Engine {
    fn move_to(&mut self, layout: Layout) -> Result<()> {
        let root = paths::Root { path: layout.root.clone() };
        let on_disk = root.path.ancestors().find(|folder| folder.is_dir()).unwrap_or(&root.path);
        (self.volume, self.reserved) =
            (os::volume(on_disk).doing("read", on_disk)?, root.reserved(&self.never)?);
        (self.root, self.store.layout, self.consistent) = (root, layout, false);
        self.tickets.clear();
        self.writing.iter_mut().for_each(|writing| writing.is_done = false);
        Ok(())
    }

    pub(super) fn move_warnings(&self) -> Result<Vec<Warning>> {
        let keys = offered(&self.marker);
        let mut warnings =
            if keys.is_empty() { Vec::new() } else { offers(&Register::read(&self.address.data_dir)?, keys) };
        warnings.extend(self.moved_warning());
        Ok(warnings)
    }

    /// For a caller that still knows the workspace by a path that it has left.
    pub(super) fn moved_warning(&self) -> Option<Warning> {
        let (old, new) = (self.address.root.display(), self.root.path.display());
        let message = || {
            format!(
                "The workspace has been moved from {old} to {new}. Its history has followed, and a restore writes there."
            )
        };
        (self.address.root != self.root.path).then(|| Warning::new("WORKSPACE_MOVED", message()))
    }
}
