//! What a snapshot keeps of one git folder or `.git` file. `docs/store.md` specifies the format.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::names::{self, GITFILE};
use super::table::{Table, tree_entries};
use crate::error::{Result, corrupt};
use crate::path::{self, RelPath};
use crate::store::folder::USUAL_FOLDER_MODE;
use crate::store::tree::{self, TreeEntry};
use crate::store::{
    Browser, Difference, Entry, FolderId, GitState, ObjectKind, Objects, Oid, PackWriter, Rewrite,
};

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    #[default]
    Repository,
    /// A linked worktree's own `HEAD`, index and operation.
    Worktree,
    Gitfile,
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    /// Its path from the workspace's root.
    pub place: String,
    pub shape: Shape,
    /// The place that a gitfile points to, or that of a worktree's repository.
    pub link: Option<String>,
    /// It is the `.git` that a folder of the workspace has, or has above it.
    pub direct: bool,
    pub mode: u16,
    /// Digests of the folder's inode and birth time, and of the first line of its log. A repository that has been
    /// replaced differs in both.
    pub born: u64,
    pub lineage: u64,
    /// Why it can only be taken as a whole. Then `head` tells how its refs stand.
    pub problem: Option<String>,
    pub head: Option<GitState>,
    /// Something in it was not kept.
    pub partial: bool,
}

/// The files that have rows: config, hooks, the stash's log and those of an operation under way.
pub type Own = BTreeMap<RelPath, Entry>;

#[derive(Clone)]
pub struct Unit {
    pub about: About,
    /// All in the folder but the index, objects and other git folders.
    pub files: FolderId,
    /// Where these differ from `files`, they hold.
    pub own: Own,
    /// `HEAD`, branches, tags and the stash.
    pub refs: Table,
    pub remotes: Table,
    pub index: Table,
    /// The names of the object files.
    pub objects: Table,
    /// Something in it has been taken from another time.
    pub is_edited: bool,
}

/// By place.
pub type State = BTreeMap<String, Arc<Unit>>;

impl Unit {
    pub fn bare(about: About) -> Self {
        let (own, refs, remotes, index, objects) = Default::default();
        Self { about, files: FolderId::EMPTY, own, refs, remotes, index, objects, is_edited: false }
    }

    /// Whether git shows the same of both.
    pub fn is_like(&self, other: &Self) -> bool {
        let key = |About { shape, problem, head, .. }: &About| (*shape, problem.clone(), head.clone());
        key(&self.about) == key(&other.about)
            && (&self.own, &self.refs, &self.index) == (&other.own, &other.refs, &other.index)
    }

    /// The place of the repository that has its objects and branches.
    pub fn common(&self) -> &str {
        self.about
            .link
            .as_deref()
            .filter(|_| self.about.shape == Shape::Worktree)
            .unwrap_or(&self.about.place)
    }

    pub fn value_of(&self, objects: &Objects, name: &[u8]) -> Result<Option<String>> {
        self.refs.get(objects, name)
    }

    /// The ref that its `HEAD` names.
    pub fn branch(&self, objects: &Objects) -> Result<Option<RelPath>> {
        Ok(self
            .value_of(objects, names::HEAD)?
            .and_then(|head| head.strip_prefix("ref: ").map(path::from_text)))
    }

    pub fn write(&self, pack: &PackWriter) -> Result<Oid> {
        let about =
            pack.add(ObjectKind::Blob, &serde_json::to_vec(&self.about).expect("it is plain data"))?;
        let trees = [
            ("files", Some(self.files.tree).filter(|tree| *tree != Oid::EMPTY_TREE)),
            ("notes", self.files.notes),
            ("refs", self.refs.write(pack)?),
            ("remotes", self.remotes.write(pack)?),
            ("index", self.index.write(pack)?),
            ("objects", self.objects.write(pack)?),
        ];
        let trees = trees
            .into_iter()
            .filter_map(|(name, oid)| Some(TreeEntry { mode: tree::FOLDER, name, oid: oid? }));
        let entries = trees.chain([TreeEntry { mode: tree::FILE, name: "about", oid: about }]).collect();
        pack.add(ObjectKind::Tree, &tree::encode(entries))
    }

    pub fn read(objects: &Objects, id: Oid) -> Result<Self> {
        let parts = tree_entries(objects, id)?;
        let part = |name: &str| parts.get(name).copied();
        let about = part("about").map(|id| objects.read(id, ObjectKind::Blob)).transpose()?;
        let about = about.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let about: About = about.ok_or_else(|| corrupt(format_args!("{id} is malformed")))?;
        let files = FolderId { tree: part("files").unwrap_or(Oid::EMPTY_TREE), notes: part("notes") };
        Ok(Self {
            own: own_in(objects, files)?,
            refs: Table::read(objects, part("refs"))?,
            remotes: Table::read(objects, part("remotes"))?,
            index: Table::read(objects, part("index"))?,
            objects: Table::read(objects, part("objects"))?,
            is_edited: false,
            about,
            files,
        })
    }

    /// The same, with `files` as `own` says.
    pub fn settled(&self, objects: &Objects, pack: &PackWriter) -> Result<Self> {
        let (stored, mut browser) = (own_in(objects, self.files)?, Browser::new(objects, self.files));
        let mut edits: BTreeMap<&[u8], Option<Entry>> = BTreeMap::new();
        for path in stored.keys().filter(|path| !self.own.contains_key(*path)) {
            // Git takes the mere folder for an operation under way.
            let emptied = path::ancestors(path).find(|folder| {
                names::is_of_operation(folder) && path::below(&self.own, folder).next().is_none()
            });
            edits.insert(emptied.unwrap_or(path), None);
        }
        for (path, entry) in self.own.iter().filter(|(path, entry)| stored.get(*path) != Some(entry)) {
            for folder in path::ancestors(path) {
                if !browser.get(folder)?.is_some_and(Entry::is_folder) {
                    edits.insert(folder, Some(Entry::folder(USUAL_FOLDER_MODE & self.about.mode)));
                }
            }
            edits.insert(path, Some(*entry));
        }
        let edit = |(path, after): (&[u8], _)| Difference { path: path.to_vec(), before: None, after };
        let edits: Vec<_> = edits.into_iter().map(edit).collect();
        let rewrite =
            Rewrite { objects, pack, aside: &Default::default(), size_of: &|oid| objects.size(oid) };
        let files = if edits.is_empty() { self.files } else { rewrite.apply(self.files, &edits)? };
        Ok(Self { files, ..self.clone() })
    }
}

fn own_in(objects: &Objects, files: FolderId) -> Result<Own> {
    let (mut found, mut pending) = (Own::new(), vec![(RelPath::new(), files)]);
    while let Some((at, id)) = pending.pop() {
        for (name, entry) in objects.listing(id)?.iter() {
            let path = path::join(&at, name);
            match entry {
                Entry::Folder { id, .. } => pending.extend(names::may_hold_own(&path).then_some((path, *id))),
                _ => _ = found.insert(path, *entry),
            }
        }
    }
    Ok(own_among(found))
}

pub fn own_among(mut files: Own) -> Own {
    let is_under_way = files.keys().any(|path| names::is_of_operation(path));
    files.retain(|path, _| {
        names::is_setting(path)
            || names::is_hook(path)
            || names::is_of_operation(path)
            || (is_under_way && names::serves_operation(path))
            || path == names::STASH_LOG
            || path == GITFILE
    });
    files
}

/// The tree of all repositories, from each one's place and tree.
pub fn write_all<'a>(pack: &PackWriter, units: impl Iterator<Item = (&'a str, Oid)>) -> Result<Oid> {
    let entry = |(place, oid)| {
        let name = format!("at.{}", utf8_percent_encode(place, const { &NON_ALPHANUMERIC.remove(b'.') }));
        TreeEntry { mode: tree::FOLDER, name, oid }
    };
    pack.add(ObjectKind::Tree, &tree::encode(units.map(entry).collect()))
}

/// Reads states, and each unit only once.
pub struct Shelf<'a> {
    objects: &'a Objects,
    units: HashMap<Oid, Arc<Unit>>,
}

impl<'a> Shelf<'a> {
    pub fn new(objects: &'a Objects) -> Self {
        Self { objects, units: HashMap::new() }
    }

    pub fn state(&mut self, id: Oid) -> Result<State> {
        let mut state = State::new();
        for id in tree_entries(self.objects, id)?.into_values() {
            if !self.units.contains_key(&id) {
                self.units.insert(id, Unit::read(self.objects, id)?.into());
            }
            state.insert(self.units[&id].about.place.clone(), self.units[&id].clone());
        }
        Ok(state)
    }
}
