//! The first half of a snapshot: brings the model up to date with the disk, by names and stat data alone.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::arrivals::{self, Arrivals};
use super::aside::{Aside, Keeping};
use super::lineage::Lineage;
use super::model::{Blob, Folder, Item, Node};
use super::names;
use super::noted::{self, Allowance};
use super::rules::{Rules, Scope, Verdict};
use crate::error::{Code, Doing, Result};
use crate::os::{self, Dir, Events, Kind, Stat, Volume, WatchId, Watcher};
use crate::path::{self, RelPath};
use crate::progress::Progress;
use crate::store::{Reason, mark};

/// Git refuses trees deeper than 2,048.
const DEEPEST: usize = 2000;
/// Below this, handing files to another thread costs more than it saves.
const FILES_PER_TASK: usize = 256;
/// A folder of build output is not looked into past this many names.
const MOST_SIFTED_NAMES: usize = 5000;
/// How many folders below it are looked into. Each shares what is left of that among its own.
const MOST_SIFTED_FOLDERS: usize = 64;

pub struct Walk<'a> {
    pub rules: &'a Rules<'a>,
    pub volume: Volume,
    /// The file clock when the scan began.
    pub clock: i64,
    /// The root's. Other filesystems mounted below it are not watched.
    pub device: u64,
    pub watcher: Option<&'a Watcher>,
    pub events: &'a Events,
    /// The watches that have events, in their own folders or below.
    pub stirred: &'a HashSet<WatchId>,
    pub lineage: Mutex<&'a mut Lineage>,
    /// The watches with events that no folder has turned out to have: theirs were moved out, or are no longer covered.
    pub strays: Mutex<HashSet<WatchId>>,
    pub progress: &'a Progress,
    pub arrivals: Arrivals,
    /// The mount points in the workspace.
    pub mounts: &'a [RelPath],
    /// Files and folders that have changed, come or gone although the watcher said nothing.
    pub unannounced: Mutex<Vec<RelPath>>,
    /// Each `.git` and bare repository. The folders above them are never vouched for, so every walk meets them all.
    pub repositories: Mutex<Vec<std::path::PathBuf>>,
    pub out_of_watches: AtomicBool,
    /// A file has got a second name, so its first may have changed with no word from the watcher.
    pub new_hard_link: AtomicBool,
}

/// Where the walk stands.
pub struct Place {
    pub path: RelPath,
    pub depth: usize,
    /// The watch of the folder above, and whether that folder has had it throughout.
    pub parent: Option<(WatchId, bool)>,
    pub scope: Scope,
    /// Look at every file here and below, whatever the watcher says.
    pub thorough: bool,
    /// The folder was uncovered until now, so what is in it has not just arrived.
    pub newly_covered: bool,
    pub allowance: Allowance,
    /// In build output, how many folders below this one may be looked into.
    pub sifting_room: usize,
}

/// What is known of a folder while its nodes are looked at.
struct Inside<'a> {
    place: Place,
    /// Stat every file, not only those that the watcher named.
    every_file: bool,
    /// The watcher has seen this folder throughout, so silence about a file means something.
    watched: bool,
    watch: Option<WatchId>,
    /// Its names and its rules are those of the last scan, and so are the rules that its subfolders inherit.
    is_steady: bool,
    settled: bool,
    named: Option<&'a HashSet<Vec<u8>>>,
    /// The mark of the `.git` in it. The workspace's own has none, as each snapshot says more of it.
    git_mark: u64,
    /// It has few enough ignored files to keep their marks.
    may_note: bool,
    /// In build output, the `sifting_room` of each subfolder, if there is room for them all.
    sifting_room: Option<usize>,
}

impl Inside<'_> {
    fn is_named(&self, node: &Node) -> bool {
        self.named.is_some_and(|names| names.contains(&*Watcher::key(&node.name)))
    }
}

/// What becomes of a node that could not be opened or statted. Other failures fail the snapshot.
pub fn item_after(error: io::Error, path: &[u8]) -> Result<Item> {
    if error.kind() == io::ErrorKind::NotFound {
        Ok(Item::Gone)
    } else if error.get_ref().is_some_and(|cause| cause.is::<os::NotDownloaded>()) {
        Ok(Item::uncovered(Reason::Placeholder))
    } else if os::is_gone(&error) || os::is_unreadable(&error) {
        Ok(Item::uncovered(Reason::Unreadable))
    } else {
        Err(error).doing_to("read", path)
    }
}

impl Walk<'_> {
    /// Returns what stands for the folder instead, if it has opened but cannot be listed.
    pub fn visit(&self, folder: &mut Folder, dir: Dir, mut place: Place) -> Result<Option<Item>> {
        self.progress.check()?;
        let stat = dir.own_stat().doing_to("read", &place.path)?;
        let is_live =
            |watch: &WatchId| stat.stamp.inode == folder.stamp.inode && !self.events.ended.contains(watch);
        let old_watch = folder.watch.filter(is_live);
        folder.is_vouched_for = false;
        if old_watch.is_none() || stat.stamp != folder.stamp || self.events.incomplete {
            // Before the listing, so that nothing falls between the two.
            folder.watch = self.watch(&dir, &stat);
        }
        let watched = old_watch.is_some() && old_watch == folder.watch && !self.events.incomplete;
        if let Some(watch) = folder.watch {
            if self.stirred.contains(&watch) {
                self.strays.lock().remove(&watch);
            }
            if let Some((parent, _)) = place.parent.filter(|(_, is_lasting)| !(watched && *is_lasting)) {
                self.lineage.lock().add(watch, parent);
            }
        }
        let named = old_watch.and_then(|watch| self.events.touched.get(&watch));
        let telling = os::FOLDER_STAMPS_ARE_PROMPT && self.volume.local && stat.device == self.device;
        let relisted = stat.stamp != folder.stamp || !folder.settled || !telling;
        let settled = self.volume.has_settled(&stat.stamp, self.clock);
        if relisted {
            folder.settled = false;
            let came_or_went = match dir.list() {
                Err(error) if place.depth > 0 => return item_after(error, &place.path).map(Some),
                listed => self.relist(folder, listed.doing_to("list", &place.path)?, watched && settled),
            };
            let silent = came_or_went
                .iter()
                .filter(|name| !named.is_some_and(|named| named.contains(&*Watcher::key(name))));
            self.unannounced.lock().extend(silent.map(|name| path::join(&place.path, name)));
        }
        if place.scope.verdict == Verdict::Note && !place.allowance.take(folder.nodes.len()) {
            return Ok(None);
        }
        if let Verdict::Sift(reason) = place.scope.verdict
            && folder.nodes.len() > MOST_SIFTED_NAMES
        {
            return Ok(Some(Item::Crowded { reason, inode: stat.stamp.inode, mark: 0 }));
        }
        if stat.stamp.mode != folder.stamp.mode {
            folder.id = None;
        }
        folder.stamp = stat.stamp;
        place.newly_covered |= folder.left_out.is_some();
        let rejudged = self.judge(folder, &dir, &mut place, relisted)?;
        place.thorough |= !watched && folder.watch.is_some();
        let (every_file, git_mark) =
            (place.thorough || !watched || rejudged, folder.refs.as_ref().map_or(0, |refs| refs.mark()));
        let may_note = place.scope.verdict == Verdict::Note || {
            let (allowance, is_noted) =
                (place.allowance.for_another_folder(), |node: &&Node| node.verdict == Some(Verdict::Note));
            allowance.take(folder.nodes.iter().filter(is_noted).count()) && allowance.close()
        };
        let sifting_room = match place.scope.verdict {
            Verdict::Sift(_) => {
                let subfolders = folder.nodes.iter().filter(|node| node.is_folder).count();
                place.sifting_room.checked_sub(subfolders).map(|rest| rest / subfolders.max(1))
            }
            _ => Some(MOST_SIFTED_FOLDERS),
        };
        let (watch, is_steady) = (folder.watch, !relisted && !rejudged && sifting_room.is_some());
        let inside = Inside {
            every_file,
            place,
            watched,
            watch,
            is_steady,
            settled,
            named,
            git_mark,
            may_note,
            sifting_room,
        };

        let files = folder.nodes.par_iter_mut().with_min_len(FILES_PER_TASK).filter(|node| !node.is_folder);
        let mut changed =
            files.map(|node| self.visit_file(node, &dir, &inside)).try_reduce(|| false, |a, b| Ok(a | b))?;
        let covered = folder.nodes.iter().filter(|node| matches!(node.item, Item::Blob(_))).count();
        if self.progress.advance(covered as u64) > self.rules.most_files {
            return Err(Code::LimitExceeded.error("Too many files."));
        }
        // Each child gives up its share of the folder once it is open, so a deep tree holds few handles.
        let dir = Arc::new(dir);
        let children = folder.nodes.iter_mut().filter(|node| node.is_folder && !self.is_still(node, &inside));
        let children: Vec<_> = children.map(|node| (node, dir.clone())).collect();
        drop(dir);
        let visits = children.into_par_iter().map(|(node, dir)| self.visit_child(node, dir, &inside));
        changed |= visits.try_reduce(|| false, |a, b| Ok(a | b))?;
        folder.settled = settled;
        folder.is_vouched_for =
            watch.is_some() && folder.refs.is_none() && folder.nodes.iter().all(Node::is_vouched_for);
        if changed {
            folder.id = None;
        }
        Ok(None)
    }

    /// Whether the watcher vouches that nothing in this subfolder has changed, at any depth.
    fn is_silent(&self, node: &Node, inside: &Inside) -> bool {
        let is_silent = |folder: &Folder| {
            folder.is_vouched_for && folder.watch.is_some_and(|own| !self.stirred.contains(&own))
        };
        !inside.place.thorough && node.folder().is_some_and(is_silent) && !inside.is_named(node)
    }

    fn is_still(&self, node: &Node, inside: &Inside) -> bool {
        inside.is_steady && self.is_silent(node, inside)
    }

    fn watch(&self, dir: &Dir, stat: &Stat) -> Option<os::WatchId> {
        let watcher =
            self.watcher.filter(|_| stat.device == self.device && !self.out_of_watches.load(Relaxed))?;
        let added = watcher.add(dir.path());
        if added.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::StorageFull) {
            self.out_of_watches.store(true, Relaxed);
        }
        added.ok()
    }

    /// Gives the folder the names that are on disk, keeping the nodes of those that stay. With `tell`, returns the
    /// names that have come or gone.
    fn relist(&self, folder: &mut Folder, mut listed: Vec<(Vec<u8>, Kind)>, tell: bool) -> Vec<Vec<u8>> {
        listed.retain(|(name, _)| path::staged_by(name).is_none());
        listed.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        listed.dedup_by(|a, b| a.0 == b.0);
        let is_same = |((name, kind), node): (&(Vec<u8>, Kind), &Node)| {
            *node.name == **name && node.is_folder == (*kind == Kind::Folder)
        };
        if listed.len() == folder.nodes.len() && listed.iter().zip(&folder.nodes).all(is_same) {
            return Vec::new();
        }
        let mut old =
            std::mem::replace(&mut folder.nodes, Vec::with_capacity(listed.len())).into_iter().peekable();
        let (mut changed, mut came, mut went) = (false, Vec::new(), Vec::new());
        let mut depart = |node: Node| {
            self.arrivals.depart(&node.item);
            went.extend((tell && !matches!(node.item, Item::Gone)).then(|| node.name.into_vec()));
            changed = true;
        };
        for (name, kind) in listed {
            let is_folder = kind == Kind::Folder;
            let replaced =
                |node: &Node| *node.name < *name || (*node.name == *name && node.is_folder != is_folder);
            std::iter::from_fn(|| old.next_if(replaced)).for_each(&mut depart);
            let kept = old.next_if(|node| *node.name == *name);
            came.extend((tell && kept.is_none()).then(|| name.clone()));
            folder.nodes.push(kept.unwrap_or_else(|| Node {
                name: SmallVec::from_slice(&name),
                is_folder,
                verdict: None,
                item: Item::Unseen,
            }));
        }
        old.for_each(depart);
        if changed {
            folder.id = None;
        }
        [came, went].concat()
    }

    /// Returns whether the node's entry has changed, or has to be read again.
    fn put(&self, node: &mut Node, item: Item) -> bool {
        let before = node.entry();
        let old = std::mem::replace(&mut node.item, item);
        if matches!(node.item, Item::Gone) {
            self.arrivals.depart(&old);
        }
        let is_aside = [&old, &node.item].iter().any(|item| matches!(item, Item::Aside(_)));
        matches!(old, Item::Unseen) || is_aside || before.is_none() || before != node.entry()
    }

    fn visit_file(&self, node: &mut Node, dir: &Dir, inside: &Inside) -> Result<bool> {
        if node.verdict == Some(Verdict::Note) {
            return Ok(self.note_file(node, dir, inside));
        }
        if node.verdict == Some(Verdict::Skip(Reason::Repository)) {
            return Ok(self.put(node, repository(node, dir, inside)));
        }
        if let Some(Verdict::Skip(reason)) = node.verdict {
            // A write to a forgotten file is a loss, and is told.
            let is_marked = reason == Reason::Forgotten;
            let may_be_written = is_marked && (inside.every_file || inside.is_named(node));
            if !may_be_written
                && matches!(node.item, Item::Uncovered { reason: known, .. } if known == reason)
            {
                return Ok(false);
            }
            // A file born in the clock tick of this scan will not look older than it.
            let stat = (!inside.settled || is_marked).then(|| dir.stat(&node.name).ok()).flatten();
            let mark = stat
                .filter(|_| is_marked)
                .map_or(0, |stat| mark::of_forgotten(stat.stamp.modified, stat.stamp.size));
            let birth = |stat: &Stat| dir.birth(&node.name).unwrap_or(stat.stamp.modified);
            let identity = stat.map_or(0, |stat| arrivals::identity(&stat, birth(&stat)));
            return Ok(self.put(node, Item::Uncovered { reason, mark, identity }));
        }
        let named = inside.is_named(node);
        let known = if let Item::Blob(blob) = &node.item { Some(blob) } else { None };
        if !inside.every_file && !named && known.is_some_and(|blob| !blob.hard_linked) {
            return Ok(false);
        }
        let path = || path::join(&inside.place.path, &node.name);
        let stat = match dir.stat(&node.name) {
            Ok(stat) => stat,
            Err(error) => {
                return Ok(self.put(node, item_after(error, &path::join(&inside.place.path, &node.name))?));
            }
        };
        // A named file is read even if its stamp is the same: writes through a mapping may leave it so.
        if !named && known.is_some_and(|blob| blob.settled && blob.stamp == stat.stamp) {
            return Ok(false);
        }
        let settled = self.volume.has_settled(&stat.stamp, self.clock);
        let too_large =
            stat.stamp.size > self.rules.settings.max_file_bytes && node.verdict != Some(Verdict::Rescued);
        let item = match stat.kind {
            Kind::File if too_large => return Ok(self.set_aside(node, dir, inside, &stat, Reason::TooLarge)),
            Kind::File | Kind::Link => {
                let replaced = known.is_some_and(|blob| blob.stamp.inode != stat.stamp.inode);
                if replaced {
                    self.arrivals.depart(&node.item);
                }
                if replaced || (matches!(node.item, Item::Unseen) && !inside.place.newly_covered) {
                    self.arrivals.arrive(dir, &node.name, path, &stat);
                }
                if inside.watched
                    && !named
                    && settled
                    && known.is_some_and(|blob| !blob.hard_linked && blob.stamp != stat.stamp)
                {
                    self.unannounced.lock().push(path());
                }
                if stat.hard_linked && !known.is_some_and(|blob| blob.hard_linked) {
                    self.new_hard_link.store(true, Relaxed);
                }
                let (is_link, origin) = (stat.kind == Kind::Link, known.map_or(0, |blob| blob.origin));
                Item::Blob(Blob {
                    stamp: stat.stamp,
                    settled,
                    is_link,
                    hard_linked: stat.hard_linked
                        || (!self.mounts.is_empty() && self.mounts.contains(&path())),
                    oid: None,
                    origin,
                })
            }
            Kind::Special => Item::uncovered(Reason::Special),
            Kind::Placeholder => Item::uncovered(Reason::Placeholder),
            // It has become a folder since the listing.
            Kind::Folder => Item::uncovered(Reason::Unreadable),
        };
        Ok(self.put(node, item))
    }

    fn note_file(&self, node: &mut Node, dir: &Dir, inside: &Inside) -> bool {
        if !inside.may_note && !node.name.starts_with(b".env") {
            return self.put(node, Item::uncovered(Reason::Ignored));
        }
        if !inside.every_file
            && !inside.is_named(node)
            && matches!(&node.item, Item::Aside(file) if file.is_whole())
        {
            return false;
        }
        match dir.stat(&node.name) {
            Ok(stat) => self.set_aside(node, dir, inside, &stat, Reason::Ignored),
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.put(node, Item::Gone),
            Err(_) => self.put(node, Item::uncovered(Reason::Ignored)),
        }
    }

    fn set_aside(&self, node: &mut Node, dir: &Dir, inside: &Inside, stat: &Stat, reason: Reason) -> bool {
        let (named, settled) = (inside.is_named(node), self.volume.has_settled(&stat.stamp, self.clock));
        if let Item::Aside(known) = &node.item {
            // The stamp is all that is known of a large file, so nothing is gained by a second look.
            let is_sure = (known.settled && !named) || matches!(known.keeping, Keeping::Large { .. });
            if (known.reason, known.stamp) == (reason, stat.stamp) && is_sure && known.is_whole() {
                return false;
            }
            let is_written =
                (known.stamp.size, known.stamp.modified) != (stat.stamp.size, stat.stamp.modified);
            if inside.watched && !named && settled && is_written {
                self.unannounced.lock().push(path::join(&inside.place.path, &node.name));
            }
        }
        let mark = match reason {
            Reason::TooLarge => mark::of_large(stat.stamp.modified, stat.stamp.size),
            _ => noted::mark_of(dir, &node.name, stat),
        };
        let mut file = Aside::new(reason, stat, settled, mark, &node.item);
        let was_here = match &node.item {
            Item::Blob(blob) => blob.stamp.inode == stat.stamp.inode,
            Item::Aside(known) => known.stamp.inode == stat.stamp.inode,
            _ => false,
        };
        if !was_here
            && stat.stamp.size > self.rules.settings.max_file_bytes
            && self.arrivals.may_be_old(dir, &node.name)
        {
            file.origin = arrivals::identity(stat, 0);
        }
        if !settled {
            // A file born in the clock tick of this scan will not look older than it.
            file.identity = arrivals::identity(stat, dir.birth(&node.name).unwrap_or(stat.stamp.modified));
        }
        self.put(node, Item::Aside(file))
    }

    fn visit_child(&self, node: &mut Node, parent: Arc<Dir>, inside: &Inside) -> Result<bool> {
        let above = &inside.place;
        let verdict = match node.verdict.unwrap_or(Verdict::Cover) {
            Verdict::Skip(Reason::Repository) => return Ok(self.put(node, repository(node, &parent, inside))),
            Verdict::Skip(reason) => return Ok(self.put(node, Item::uncovered(reason))),
            Verdict::Sift(reason) if inside.sifting_room.is_none() => {
                return Ok(self.put(node, Item::uncovered(reason)));
            }
            _ if above.depth >= DEEPEST => return Ok(self.put(node, Item::uncovered(Reason::TooDeep))),
            verdict => verdict,
        };
        let (path, mut scope) = (path::join(&above.path, &node.name), above.scope.clone());
        scope.verdict = verdict;
        scope.remade |= verdict == Verdict::Enter(Reason::Ignored) && names::is_remade(&node.name, true);
        let thorough = above.thorough || inside.is_named(node);
        if self.is_silent(node, inside)
            && node.folder().is_some_and(|own| own.inherited_key == self.rules.key(&scope, &path))
        {
            return Ok(false);
        }
        let begins_noting = verdict == Verdict::Note && above.scope.verdict != Verdict::Note;
        let open = if node.folder().is_some() { Dir::passage } else { Dir::child };
        let dir = match open(&parent, &node.name) {
            Ok(dir) => dir,
            Err(error) => return Ok(self.put(node, instead(verdict, item_after(error, &path))?)),
        };
        drop(parent);
        let noted_stat = begins_noting.then(|| dir.own_stat()).transpose().doing_to("read", &path)?;
        if let Item::Crowded { inode, mark, .. } = node.item {
            match &noted_stat {
                Some(stat) if stat.stamp.inode == inode => return Ok(self.put(node, noted::crowded(stat))),
                None if mark == 0
                    && matches!(verdict, Verdict::Sift(_))
                    && dir.own_stat().is_ok_and(|stat| stat.stamp.inode == inode) =>
                {
                    return Ok(false);
                }
                _ => {}
            }
        }
        let newly_covered =
            above.newly_covered || matches!(node.item, Item::Uncovered { .. } | Item::Crowded { .. });
        if node.folder().is_none() {
            node.item = Item::Folder(Box::default());
        }
        let folder = node.folder_mut().expect("it was just made a folder");
        let allowance =
            if begins_noting { above.allowance.for_another_folder() } else { above.allowance.clone() };
        let place = Place {
            path,
            depth: above.depth + 1,
            parent: inside.watch.map(|watch| (watch, inside.watched)),
            scope,
            thorough,
            newly_covered,
            allowance: allowance.clone(),
            sifting_room: inside.sifting_room.unwrap_or(0),
        };
        let visited = self.visit(folder, dir, place)?;
        match (visited, noted_stat) {
            (Some(item), _) => Ok(self.put(node, instead(verdict, Ok(item))?)),
            (None, Some(stat)) if !allowance.close() => Ok(self.put(node, noted::crowded(&stat))),
            (None, _) => Ok(folder.id.is_none()),
        }
    }
}

/// What stands for a folder that cannot be listed. If it is ignored anyway, that is no failure.
pub fn instead(verdict: Verdict, item: Result<Item>) -> Result<Item> {
    match (item, verdict) {
        (Ok(Item::Uncovered { .. }) | Err(_), Verdict::Note) => Ok(Item::uncovered(Reason::Ignored)),
        (Ok(Item::Uncovered { .. }) | Err(_), Verdict::Sift(reason)) => Ok(Item::uncovered(reason)),
        (other, _) => other,
    }
}

fn repository(node: &Node, parent: &Dir, inside: &Inside) -> Item {
    let mark = match names::telltales_of(&node.name) {
        Some(files) => noted::mark_of_telltales(&parent.path().join(os::from_bytes(&node.name)), files),
        None if *node.name == *b".git" => inside.git_mark,
        None => 0,
    };
    Item::Uncovered { reason: Reason::Repository, mark, identity: 0 }
}
