//! Reads the workspace. `Scanner::survey` finds what has changed without opening a file, so that limits
//! can be checked before anything is written; `Scanner::capture` then stores it.
//!
//! A file is unchanged if its inode, size, mode, mtime and ctime all are, and its ctime was already in
//! the past when it was last read.

mod arrivals;
mod aside;
pub mod cache;
mod capture;
mod databases;
pub mod git_index;
pub mod git_refs;
mod inventory;
mod judging;
mod lineage;
mod model;
pub mod names;
mod noted;
pub mod outside;
mod path_set;
mod patterns;
pub mod reftable;
pub mod repository;
mod rules;
mod surroundings;
mod walk;
mod whereabouts;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use arrivals::Arrivals;
use aside::Allotment;
use git_refs::KnownRefs;
use lineage::Lineage;
pub use model::Totals;
use model::{Folder, Item};
use outside::Outside;
use parking_lot::Mutex;
pub use path_set::PathSet;
pub use patterns::{Matcher, Patterns};
use repository::Repository;
pub use rules::{Needs, Rules};
use surroundings::Surroundings;
use walk::{Place, Walk};

use crate::api::{Phase, Scopes, Skipped, Warning};
use crate::error::{Code, Doing, Error, Result};
use crate::os::{self, Dir, Events, Volume, Watcher, disk};
use crate::path::{self, RelPath};
use crate::progress::Progress;
use crate::repository::Found;
use crate::store::{self, GitState, LargeFiles, Objects, Oid, PackWriter, Snapshot, Store};

pub struct Scanner {
    root: PathBuf,
    volume: Volume,
    tree: Folder,
    surroundings: Surroundings,
    refs: KnownRefs,
    /// The root as the store last saw it.
    pub last_seen: Option<os::Identity>,
    /// The last survey found the root itself deleted.
    pub is_deleted: bool,
    /// The last survey took the watcher's word.
    pub was_quick: bool,
    /// The mount points in the workspace, as of the last full scan.
    pub mounts: Vec<RelPath>,
    allotment: Allotment,
    /// The scopes, the budget and `maxFileBytes` that it was made under.
    terms: Option<(Scopes, u64, u64)>,
    /// The list of the large files in `tree`, while its id is valid.
    large_list: Option<Oid>,
    /// Large files have been found that the background has yet to copy.
    pub has_new_large: bool,
    pub outside: Outside,
    /// The file clock at the start of the last walk.
    last_scan: Option<i64>,
    watcher: Option<Watcher>,
    lineage: Lineage,
    /// The last walk failed part-way, and took with it the events that it had drained.
    interrupted: bool,
    /// Files read since the cache was saved.
    unsaved: u64,
    saved_at: Option<Instant>,
}

pub struct Survey {
    git: GitState,
    pub repositories: Found,
    max_file_bytes: u64,
    /// Files and whole folders that changed with no word from the watcher, at a time that nobody knows.
    pub unannounced: Vec<RelPath>,
    pub totals: Totals,
    /// Something may have to be stored.
    pub changed: bool,
}

impl Scanner {
    pub fn new(root: PathBuf, volume: Volume) -> Self {
        let watcher = volume.local.then(|| Watcher::new(&root)).flatten();
        let tree = Folder::default();
        Self {
            root,
            volume,
            tree,
            surroundings: Surroundings::default(),
            refs: KnownRefs::default(),
            last_seen: None,
            is_deleted: false,
            was_quick: false,
            mounts: Vec::new(),
            allotment: Allotment::default(),
            terms: None,
            large_list: None,
            has_new_large: false,
            outside: Outside::default(),
            last_scan: None,
            watcher,
            lineage: Lineage::default(),
            interrupted: false,
            unsaved: 0,
            saved_at: None,
        }
    }

    /// Takes up the stat cache, before the store's first refresh.
    pub fn load_cache(&mut self, store: &mut Store) {
        let bytes = disk::read(&store.layout.stat_cache()).unwrap_or_default();
        if let Some(cache) = bytes.and_then(|bytes| cache::decode(&bytes)) {
            (self.tree, self.last_scan, self.saved_at) = (cache.root, cache.last_scan, Some(Instant::now()));
            store.stamps = cache.packs.into_iter().collect();
            store.lost_objects = true;
        }
    }

    /// Saves the stat cache if it is closing time, or if losing it would cost the next start much.
    /// A failure is passed over, as the cache can be rebuilt.
    pub fn save_cache(&mut self, store: &Store, closing: bool) {
        const EVERY: Duration = Duration::from_secs(300);
        let worth_it = self.unsaved > 1000.max(self.tree.totals.files / 10);
        let due = closing || worth_it || self.saved_at.is_none_or(|at| at.elapsed() > EVERY);
        if !due || self.unsaved == 0 || self.tree.id.is_none() {
            return;
        }
        let packs = store.stamps.iter().map(|(path, stamp)| (path.clone(), *stamp)).collect();
        let _ =
            cache::save(&store.layout, &cache::Cache { root: &self.tree, last_scan: self.last_scan, packs });
        (self.unsaved, self.saved_at) = (0, Some(Instant::now()));
    }

    pub fn file_count(&self) -> u64 {
        self.tree.totals.files
    }

    pub fn totals(&mut self) -> Totals {
        self.tree.tally()
    }

    /// The mode that the root had when it was last there.
    pub fn root_mode(&self) -> Option<u16> {
        Some(self.tree.stamp.mode).filter(|mode| *mode != 0)
    }

    /// The size of a file that the last snapshot has, in whatever scope.
    pub fn size_at(&mut self, path: &[u8]) -> Option<u64> {
        match self.tree.item_at(path)? {
            Item::Blob(blob) => Some(blob.stamp.size),
            Item::Aside(file) => file.kept().map(|_| file.stamp.size),
            _ => None,
        }
    }

    /// The stamp of a file or folder as the last snapshot has it.
    pub fn stamp_at(&mut self, path: &[u8]) -> Option<os::Stamp> {
        match self.tree.item_at(path)? {
            Item::Blob(blob) => Some(blob.stamp),
            Item::Aside(file) => Some(file.stamp),
            Item::Folder(folder) => Some(folder.stamp),
            _ => None,
        }
    }

    pub fn listener(&self) -> Option<os::Listener> {
        self.watcher.as_ref().and_then(os::Listener::of)
    }

    pub fn is_watching(&self) -> bool {
        self.watcher.is_some() && self.tree.watch.is_some()
    }

    /// For good. To a process that will take no quick snapshot, watches are only a cost.
    pub fn stop_watching(&mut self) {
        if self.watcher.take().is_some() {
            self.tree.forget_watches();
            self.lineage = Lineage::default();
        }
    }

    pub fn is_merging(&self) -> Result<bool> {
        Ok(Repository::around(&self.root)?.is_some_and(|(repository, _)| repository.is_merging()))
    }

    /// Makes the next capture store again whatever the store lacks.
    pub fn forget_missing(&mut self, objects: &Objects) -> Totals {
        self.tree.forget_missing(objects);
        self.tree.tally()
    }

    /// Drops what is remembered of the contents of these paths.
    pub fn leave_out(&mut self, forgotten: &PathSet) {
        self.tree.leave_out(forgotten, &[]);
        self.outside = Outside::default();
    }

    /// Removes the stat cache, which the next snapshot saves again.
    pub fn discard_cache(&mut self, store: &Store) -> Result<()> {
        (self.unsaved, self.saved_at) = (self.unsaved + 1, None);
        disk::remove(&store.layout.stat_cache())
    }

    /// Makes the next full scan read this file, whatever its stamp.
    pub fn distrust(&mut self, path: &[u8]) {
        match self.tree.item_at(path) {
            Some(Item::Blob(blob)) => blob.settled = false,
            Some(Item::Aside(file)) => file.settled = false,
            _ => {}
        }
    }

    /// Gives back the memory and watches of a workspace that is too large to protect.
    pub fn abandon_if_never_stored(&mut self) {
        if self.saved_at.is_none() {
            *self = Self::new(self.root.clone(), self.volume);
        }
    }

    /// For when no quick snapshot is to be expected.
    pub fn rest(&mut self) {
        self.watcher.iter_mut().for_each(Watcher::rest);
    }

    fn take_events(&mut self) -> Events {
        let Some(mut events) = self.watcher.as_mut().and_then(Watcher::drain) else {
            self.stop_watching();
            return Events { incomplete: true, ..Events::default() };
        };
        events.incomplete |= self.interrupted;
        events
    }

    /// With `quick`, looks only where the watcher points, unless that has lost its place.
    pub fn survey(
        &mut self,
        rules: &Rules,
        quick: bool,
        progress: &Progress,
        objects: &Objects,
    ) -> Result<Survey> {
        let max_file_bytes = rules.settings.max_file_bytes;
        let dir = match Dir::open(&self.root) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                whereabouts::require_deleted(&self.root, self.last_seen)?;
                let stamp = os::Stamp { mode: self.tree.stamp.mode, ..Default::default() };
                self.tree = Folder::default();
                (self.tree.stamp, self.is_deleted) = (stamp, true);
                let (git, repositories, unannounced, totals) = Default::default();
                return Ok(Survey { git, repositories, max_file_bytes, unannounced, totals, changed: true });
            }
            opened => opened.doing("open the workspace", &self.root)?,
        };
        let stat = dir.own_stat().doing("read", &self.root)?;
        self.is_deleted = false;
        let root = self.root.clone();
        let around = Repository::around(&root)?;
        let scope = self.surroundings.read(&root, around.as_ref(), self.volume)?;
        let clock = if self.last_scan.is_some() { os::file_clock() } else { next_tick() };
        let events = self.take_events();
        let stirred = self.lineage.stirred(&events);
        self.lineage.prune(&events);
        let thorough = !quick || events.incomplete;
        self.was_quick = !thorough;
        if thorough || self.tree.watch.is_none() {
            self.mounts = os::mount_points(&self.root);
        }
        progress.start(Phase::Scan, self.tree.totals.files);
        let walk = Walk {
            rules,
            volume: self.volume,
            clock,
            device: stat.device,
            watcher: self.watcher.as_ref(),
            events: &events,
            stirred: &stirred,
            lineage: Mutex::new(&mut self.lineage),
            strays: Mutex::new(events.touched.keys().copied().collect()),
            progress,
            arrivals: Arrivals::since(self.last_scan.filter(|_| self.volume.local)),
            mounts: &self.mounts,
            unannounced: Default::default(),
            repositories: Default::default(),
            out_of_watches: Default::default(),
            new_hard_link: Default::default(),
        };
        self.interrupted = true;
        let (path, allowance) = Default::default();
        let place = Place {
            path,
            depth: 0,
            parent: None,
            scope,
            thorough,
            newly_covered: false,
            allowance,
            sifting_room: 0,
        };
        let walked = walk.visit(&mut self.tree, dir.descend(&[]).doing("read", &self.root)?, place);
        let Walk { arrivals, strays, unannounced, repositories, out_of_watches, new_hard_link, .. } = walk;
        arrivals.settle(&mut self.tree, &dir);
        if let Some(watcher) = self.watcher.as_ref().filter(|_| walked.is_ok()) {
            strays.into_inner().into_iter().for_each(|watch| watcher.remove(watch));
        }
        let unannounced = unannounced.into_inner();
        // The user's editor needs watches too, so give back the ones that we got.
        if out_of_watches.into_inner() || !(Watcher::IS_SURE || unannounced.is_empty()) {
            self.stop_watching();
        }
        let totals = if walked.is_ok() { self.tree.tally() } else { self.forget_missing(objects) };
        if totals.files > rules.most_files {
            return Err(self.too_many_files(rules.settings.max_files));
        }
        walked?;
        if !thorough && new_hard_link.into_inner() {
            return self.survey(rules, false, progress, objects);
        }
        (self.interrupted, self.last_scan) = (false, Some(clock));
        let totals = self.allot(rules);
        let above = around.as_ref().map(|(_, top)| top.join(".git")).filter(|_| !self.tree.has(".git"));
        let mut paths = repositories.into_inner();
        paths.extend(above.filter(|_| !self.tree.is_git_dir() && !rules.excludes_repository(b".git")));
        let repositories = Found { paths, quick: !thorough };
        let bare = self.tree.is_git_dir().then(|| Repository::bare(&self.root));
        match bare.or(around.map(|(repository, _)| repository)) {
            Some(repository) => self.refs.refresh(&repository, self.volume)?,
            None => self.refs = KnownRefs::default(),
        }
        let git = self.refs.state.clone();
        Ok(Survey { git, repositories, max_file_bytes, unannounced, totals, changed: self.tree.id.is_none() })
    }

    /// Decides how each ignored or large file is kept. Ignored ones get at most a quarter of the room that the
    /// covered files leave, so that they never cost those their protection.
    fn allot(&mut self, rules: &Rules) -> Totals {
        let (settings, totals) = (rules.settings, self.tree.totals);
        let room = settings.max_store_bytes.min(rules.free_bytes).saturating_sub(totals.bytes);
        let terms = (settings.protect, settings.ignored_bytes.min(room / 4), settings.max_file_bytes);
        let is_roomy = |budget| totals.ignored_bytes <= budget;
        let is_as_before = self.terms.replace(terms).is_some_and(|old| {
            (old.0, old.2) == (terms.0, terms.2)
                && (old.1 == terms.1 || (is_roomy(old.1) && is_roomy(terms.1)))
        });
        if totals.aside == 0 || (self.tree.id.is_some() && is_as_before) {
            return totals;
        }
        let allotment = Allotment::of(&self.tree, terms.0, terms.1, terms.2);
        allotment.apply(&mut self.tree, std::mem::replace(&mut self.allotment, allotment) != allotment);
        self.tree.tally()
    }

    pub fn too_many_files(&self, limit: u64) -> Error {
        let largest = self.largest_folders(|totals| totals.files, |count| format!("{count} files"));
        Code::LimitExceeded.error(format!(
            "The workspace has more than {limit} files, the limit set by maxFiles.{largest} \
             Add folders to exclude, raise maxFiles, or open a smaller folder."
        ))
    }

    /// Stores what the last survey found changed. After a failure, or if the pack is then not published,
    /// `forget_missing` must run before the next capture. `once_read` is called when the workspace need no longer be still.
    pub fn capture(
        &mut self,
        survey: &Survey,
        pack: &PackWriter,
        large: &LargeFiles,
        progress: &Progress,
        once_read: Option<&(dyn Fn() + Sync)>,
    ) -> Result<Snapshot> {
        let unread = self.tree.totals.unread_files;
        progress.start(Phase::Store, unread);
        self.unsaved += unread;
        let capture = capture::Capture {
            pack,
            progress,
            max_file_bytes: survey.max_file_bytes,
            large,
            has_held: false.into(),
        };
        let has_changed = self.tree.id.is_none();
        if unread > 0 {
            capture.read_all(
                &mut self.tree,
                Dir::open(&self.root).doing("open the workspace", &self.root)?,
                &[],
            )?;
        }
        once_read.inspect(|tell| tell());
        let root = capture.store(&mut self.tree)?;
        if capture.has_held.into_inner() {
            large.sync()?;
        }
        if has_changed {
            let versions: Vec<_> = self.large_files().iter().map(|(_, seen)| seen.version).collect();
            self.has_new_large |= unread > 0 && !versions.is_empty();
            self.large_list = store::large::write_list(pack, versions)?;
        }
        let mut snapshot = Snapshot::of(root, survey.git.clone());
        snapshot.annex.large = self.large_list;
        Ok(snapshot)
    }

    pub fn report(&self) -> (Vec<Skipped>, Vec<Warning>) {
        let (mut skipped, mut warnings) = (Vec::new(), Vec::new());
        self.tree.report(&[], &mut skipped, &mut warnings);
        if self.surroundings.scope().is_some_and(|scope| scope.outer_rules_unused) {
            let message = "The ignore rules of a repository above this folder would leave its files out, so they \
                are not applied. Its own .gitignore files are.";
            warnings.push(Warning::new("OUTER_RULES_UNUSED", message));
        }
        (skipped, warnings)
    }

    /// A sentence that names where most of the workspace is, with a space before it.
    pub fn largest_folders(&self, measure: fn(&Totals) -> u64, spell: fn(u64) -> String) -> String {
        fn children(folder: &Folder) -> impl Iterator<Item = (&[u8], &Folder)> {
            folder.nodes.iter().filter_map(|node| Some((&*node.name, node.folder()?)))
        }
        let mut largest: Vec<_> =
            children(&self.tree).filter(|(_, folder)| measure(&folder.totals) > 0).collect();
        largest.sort_by_key(|(_, folder)| std::cmp::Reverse(measure(&folder.totals)));
        let describe = |(name, mut folder): (&[u8], &Folder)| {
            let (mut path, size) = (name.to_vec(), measure(&folder.totals));
            while let Some((name, child)) =
                children(folder).find(|(_, child)| measure(&child.totals) > size / 10 * 9 + 9)
            {
                (path, folder) = (path::join(&path, name), child);
            }
            format!("{} ({})", path::quoted(&path), spell(measure(&folder.totals)))
        };
        let mut named: Vec<String> = largest.into_iter().take(3).map(describe).collect();
        if named.is_empty() {
            named.push(format!("the root itself ({})", spell(measure(&self.tree.totals))));
        }
        format!(" The largest folders found: {}.", named.join(", "))
    }
}

/// Waits for the file clock to move, a few milliseconds at most, so that all files so far count as settled.
fn next_tick() -> i64 {
    let start = os::file_clock();
    for _ in 0..40 {
        if os::file_clock() != start {
            break;
        }
        std::thread::sleep(Duration::from_micros(500));
    }
    os::file_clock()
}
