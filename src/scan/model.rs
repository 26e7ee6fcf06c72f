//! The workspace as last seen, in memory. It is the stat cache: a scan mends it in place, and only the
//! folders whose `id` that clears are stored again.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::aside::{Aside, Keeping};
use super::git_refs::KnownRefs;
use super::repository::Tracked;
use super::rules::Verdict;
use super::{PathSet, Patterns};
use crate::api::{Skipped, Warning};
use crate::os::{Stamp, WatchId};
use crate::path;
use crate::store::{Entry, FolderId, Objects, Oid, Reason};

#[derive(Default, Serialize, Deserialize)]
pub struct Folder {
    /// Sorted by name.
    pub nodes: Vec<Node>,
    pub stamp: Stamp,
    /// While this holds and the stamp is the same, so are the names.
    pub settled: bool,
    /// The `Rules::key` that the nodes were judged under.
    pub rules_key: u64,
    /// Set if it is listed, and yet recorded as uncovered.
    pub left_out: Option<LeftOut>,
    /// The `ignored` scope is on, so such a folder is kept all the same.
    pub is_kept: bool,
    #[serde(skip)]
    pub id: Option<FolderId>,
    /// Valid while `id` is.
    #[serde(skip)]
    pub totals: Totals,
    #[serde(skip)]
    pub ignore_file: Option<Box<IgnoreFile>>,
    /// Set if the folder is the top of a nested repository.
    #[serde(skip)]
    pub tracked: Option<Tracked>,
    /// Set if the folder holds a repository, or is one.
    #[serde(skip)]
    pub refs: Option<Box<KnownRefs>>,
    /// The `Rules::key` that came from above, before the folder's own files had their say.
    #[serde(skip)]
    pub inherited_key: u64,
    #[serde(skip)]
    pub watch: Option<WatchId>,
    /// Nothing in here, at any depth, can change without a word from the watcher.
    #[serde(skip)]
    pub is_vouched_for: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum LeftOut {
    /// For what is in it: a marker of generated content, or the files of a repository.
    Whole { reason: Reason, mark: u64 },
    /// It is ignored, and the marks of all in it are kept.
    Noted,
    /// It is build output, in which only documents and databases are noted.
    Sifted(Reason),
}

pub struct IgnoreFile {
    /// `None` if it has not settled.
    pub stamp: Option<Stamp>,
    pub patterns: Patterns,
    pub utf16: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Node {
    /// Most names fit without an allocation of their own.
    pub name: SmallVec<[u8; 16]>,
    pub is_folder: bool,
    pub verdict: Option<Verdict>,
    pub item: Item,
}

#[derive(Serialize, Deserialize)]
pub enum Item {
    /// Listed, and not yet looked at.
    Unseen,
    /// Vanished during the scan.
    Gone,
    Blob(Blob),
    Folder(Box<Folder>),
    Aside(Box<Aside>),
    /// A left-out folder with too much in it to note. Its mark is 0, or follows only its own names.
    Crowded {
        reason: Reason,
        inode: u64,
        mark: u64,
    },
    /// `identity` is 0, or lets `Arrivals` know a very new file again under another name.
    Uncovered {
        reason: Reason,
        mark: u64,
        identity: u64,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Blob {
    pub stamp: Stamp,
    pub settled: bool,
    pub is_link: bool,
    /// It has other names, or is a mount point: either way it can change with no word from the watcher.
    pub hard_linked: bool,
    /// `None` until it has been read.
    pub oid: Option<Oid>,
    pub origin: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub files: u64,
    pub bytes: u64,
    pub unread_files: u64,
    pub unread_bytes: u64,
    /// Ignored files and folders of which marks are kept.
    pub noted: u64,
    /// Files that are ignored or too large, and what the ignored ones would take to store.
    pub aside: u64,
    pub ignored_bytes: u64,
    /// Those of them that are kept as large files.
    pub large: u64,
    /// Some file in here is left out by a rule.
    pub has_left_out: bool,
    /// Something in here is skipped, or calls for a warning.
    notable: bool,
}

impl Item {
    pub fn uncovered(reason: Reason) -> Self {
        Self::Uncovered { reason, mark: 0, identity: 0 }
    }
}

impl Node {
    pub fn folder(&self) -> Option<&Folder> {
        if let Item::Folder(folder) = &self.item { Some(folder) } else { None }
    }

    pub fn folder_mut(&mut self) -> Option<&mut Folder> {
        if let Item::Folder(folder) = &mut self.item { Some(folder) } else { None }
    }

    /// What a snapshot records of this node. `None` if it is gone, or has not been stored.
    pub fn entry(&self) -> Option<Entry> {
        let uncovered =
            |reason, mark| Some(Entry::Uncovered { reason, folder: self.is_folder, mark, seen: None });
        match &self.item {
            Item::Blob(Blob { is_link: true, oid, .. }) => Some(Entry::Link { oid: (*oid)? }),
            Item::Blob(blob) => {
                Some(Entry::File { oid: blob.oid?, mode: blob.stamp.mode, origin: blob.origin })
            }
            Item::Folder(folder) => match folder.left_out {
                None => Some(Entry::Folder { id: folder.id?, mode: folder.stamp.mode }),
                Some(LeftOut::Whole { reason, mark }) => uncovered(reason, mark),
                Some(LeftOut::Sifted(reason)) => uncovered(reason, 0),
                Some(LeftOut::Noted) => {
                    let seen = folder.id?.notes.or(Some(Oid::EMPTY_TREE));
                    Some(Entry::Uncovered { reason: Reason::Ignored, folder: true, mark: 0, seen })
                }
            },
            Item::Aside(file) => uncovered(file.reason, file.mark),
            Item::Crowded { reason, mark, .. } | Item::Uncovered { reason, mark, .. } => {
                uncovered(*reason, *mark)
            }
            Item::Unseen => uncovered(Reason::Unreadable, 0),
            Item::Gone => None,
        }
    }

    /// What a scope keeps of it, if the git tree leaves it out.
    pub fn kept(&self) -> Option<Entry> {
        match &self.item {
            Item::Aside(file) => file.kept(),
            Item::Folder(folder) if folder.is_kept => match (folder.left_out?, folder.id?) {
                (LeftOut::Whole { .. }, _) => None,
                (LeftOut::Sifted(_), FolderId { notes, .. }) if folder.totals.aside == 0 => {
                    let seen = notes.or(Some(Oid::EMPTY_TREE));
                    Some(Entry::Uncovered { reason: Reason::Remade, folder: true, mark: 0, seen })
                }
                (_, id) => Some(Entry::Folder { id, mode: folder.stamp.mode }),
            },
            _ => None,
        }
    }

    /// A repository and a file's other names change where no watch of ours sees it.
    pub fn is_vouched_for(&self) -> bool {
        match &self.item {
            Item::Blob(blob) => !blob.hard_linked,
            Item::Folder(folder) => folder.is_vouched_for,
            Item::Crowded { mark: 1.., .. } | Item::Uncovered { reason: Reason::Repository, .. } => false,
            _ => true,
        }
    }

    fn skipped(&self) -> Option<Reason> {
        match &self.item {
            Item::Uncovered { reason, .. } => Some(*reason),
            Item::Aside(file) => Some(file.reason),
            _ => None,
        }
        .filter(|reason| reason.is_skip())
    }
}

impl Folder {
    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.nodes.binary_search_by(|node| (*node.name).cmp(name)).ok()
    }

    pub fn has(&self, name: &str) -> bool {
        self.position(name.as_bytes()).is_some()
    }

    /// Whether it is the folder in which git keeps a repository, or a linked worktree's part of one.
    pub fn is_git_dir(&self) -> bool {
        let has = |name: &str, is_folder| {
            self.position(name.as_bytes()).is_some_and(|n| self.nodes[n].is_folder == is_folder)
        };
        has("HEAD", false)
            && ((has("objects", true) && has("refs", true))
                || (has("commondir", false) && has("gitdir", false)))
    }

    pub fn blob_at(&mut self, path: &[u8]) -> Option<&mut Blob> {
        if let Item::Blob(blob) = self.item_at(path)? { Some(blob) } else { None }
    }

    pub fn item_at(&mut self, path: &[u8]) -> Option<&mut Item> {
        let (parent, name) = path::split(path);
        let folder = path::names(parent).try_fold(self, |folder, name| {
            folder.position(name).and_then(|position| folder.nodes[position].folder_mut())
        })?;
        let position = folder.position(name)?;
        Some(&mut folder.nodes[position].item)
    }

    /// Brings `totals` up to date, looking only into the folders that have changed.
    pub fn tally(&mut self) -> Totals {
        if self.id.is_none() {
            let mut sum = Totals {
                notable: self.ignore_file.as_ref().is_some_and(|file| file.utf16),
                ..Totals::default()
            };
            for node in &mut self.nodes {
                let part = match &mut node.item {
                    Item::Folder(folder) => folder.tally(),
                    Item::Blob(Blob { stamp: Stamp { size, .. }, oid, .. }) => {
                        let unread = u64::from(oid.is_none());
                        Totals {
                            files: 1,
                            bytes: *size,
                            unread_files: unread,
                            unread_bytes: unread * *size,
                            ..Totals::default()
                        }
                    }
                    Item::Aside(file) => {
                        let is_ignored = file.reason == Reason::Ignored;
                        Totals {
                            noted: is_ignored.into(),
                            aside: 1,
                            ignored_bytes: if is_ignored { file.stamp.size } else { 0 },
                            large: matches!(file.keeping, Keeping::Large { .. }).into(),
                            unread_files: file.is_due().into(),
                            unread_bytes: if matches!(file.keeping, Keeping::Blob(None)) {
                                file.stamp.size
                            } else {
                                0
                            },
                            has_left_out: is_ignored,
                            notable: !is_ignored,
                            ..Totals::default()
                        }
                    }
                    Item::Crowded { .. } => Totals { noted: 1, has_left_out: true, ..Totals::default() },
                    Item::Uncovered { reason, .. } => Totals {
                        notable: reason.is_skip(),
                        has_left_out: reason.is_by_rule(),
                        ..Totals::default()
                    },
                    Item::Unseen | Item::Gone => Totals::default(),
                };
                sum.noted += part.noted;
                sum.aside += part.aside;
                sum.large += part.large;
                sum.ignored_bytes = sum.ignored_bytes.saturating_add(part.ignored_bytes);
                sum.has_left_out |= part.has_left_out;
                sum.files += part.files;
                sum.bytes = sum.bytes.saturating_add(part.bytes);
                sum.unread_files += part.unread_files;
                sum.unread_bytes = sum.unread_bytes.saturating_add(part.unread_bytes);
                sum.notable |= part.notable;
            }
            // Nobody expects anything in an uncovered folder to be stored.
            sum.notable &= self.left_out.is_none();
            sum.has_left_out |= self.left_out.is_some_and(|how| matches!(how, LeftOut::Sifted(_)));
            self.totals = sum;
        }
        self.totals
    }

    pub fn report(&self, at: &[u8], skipped: &mut Vec<Skipped>, warnings: &mut Vec<Warning>) {
        if !self.totals.notable {
            return;
        }
        if self.ignore_file.as_ref().is_some_and(|file| file.utf16) {
            let file = path::quoted(&path::join(at, b".gitignore"));
            let message = format!("{file} has UTF-16 text in it, which git does not read. Save it as UTF-8.");
            warnings.push(Warning::new("IGNORE_FILE_UTF16", message));
        }
        for node in &self.nodes {
            if let Some(folder) = node.folder().filter(|folder| folder.totals.notable) {
                folder.report(&path::join(at, &node.name), skipped, warnings);
            } else if let Some(reason) = node.skipped() {
                skipped.push(Skipped {
                    path: path::to_text(&path::join(at, &node.name)),
                    reason: reason.name().into(),
                });
            }
        }
    }

    /// Makes the next snapshot store again whatever the store lacks.
    pub fn forget_missing(&mut self, objects: &Objects) {
        self.id = None;
        for node in &mut self.nodes {
            match &mut node.item {
                Item::Blob(blob) => blob.oid = blob.oid.filter(|oid| objects.contains(*oid)),
                Item::Aside(file) => file.forget_missing(objects),
                Item::Folder(folder) => folder.forget_missing(objects),
                _ => {}
            }
        }
    }

    /// `at` is the folder's own path.
    pub fn leave_out(&mut self, forgotten: &PathSet, at: &[u8]) {
        self.id = None;
        for node in self.nodes.iter_mut().filter(|node| *node.name != *b".git") {
            let path = path::join(at, &node.name);
            if forgotten.contains(&path) {
                node.item = Item::uncovered(Reason::Forgotten);
            } else if let Some(folder) = node.folder_mut().filter(|_| forgotten.has_any_inside(&path)) {
                folder.leave_out(forgotten, &path);
            }
        }
    }

    pub fn forget_watches(&mut self) {
        (self.watch, self.is_vouched_for) = (None, false);
        self.nodes.iter_mut().filter_map(Node::folder_mut).for_each(Self::forget_watches);
    }

    /// Whether a tree read from the stat cache is safe to scan with.
    pub fn is_well_formed(&self) -> bool {
        let sound = |node: &Node| match &node.item {
            Item::Uncovered { .. } if *node.name == *b".git" => {
                node.verdict == Some(Verdict::Skip(Reason::Repository))
            }
            Item::Folder(folder) => {
                node.is_folder && path::is_plain_name(&node.name) && folder.is_well_formed()
            }
            _ => path::is_plain_name(&node.name),
        };
        self.nodes.is_sorted_by(|a, b| a.name < b.name) && self.nodes.iter().all(sound)
    }
}
