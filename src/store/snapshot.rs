//! A snapshot: a commit of the root's tree, whose parent, if it has one, is a commit of the root's notes.
//! Commits carry no time, so the same workspace always has the same id.

use std::collections::{HashMap, hash_map};
use std::sync::Arc;

use rayon::prelude::*;

use super::folder::{self, Entry, FolderId, Listing, alike};
use super::{ObjectKind, Objects, Oid, PackWriter};
use crate::error::{Result, corrupt};
use crate::path::{self, RelPath};

const SIGNATURE: &str = "dsh-turnback <> 0 +0000";
const HEAD_FIELD: &str = "Workspace-Head: ";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub root: FolderId,
    /// Where `HEAD` of the workspace's own repository stood.
    pub head: Option<String>,
}

/// The value of the first line of a commit that starts with `name`.
fn field<'a>(commit: &'a [u8], name: &str) -> Option<&'a [u8]> {
    commit.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(name.as_bytes()))
}

/// A commit's tree and parent.
pub(super) fn commit_links(commit: &[u8]) -> Option<(Oid, Option<Oid>)> {
    Some((Oid::parse(field(commit, "tree ")?)?, field(commit, "parent ").and_then(Oid::parse)))
}

impl Snapshot {
    pub fn write(&self, pack: &PackWriter) -> Result<Oid> {
        let commit = |tree: Oid, parent: Option<Oid>, message: &str| {
            let parent = parent.map(|oid| format!("parent {oid}\n")).unwrap_or_default();
            let text =
                format!("tree {tree}\n{parent}author {SIGNATURE}\ncommitter {SIGNATURE}\n\n{message}\n");
            pack.add(ObjectKind::Commit, text.as_bytes())
        };
        if self.root.tree == Oid::EMPTY_TREE {
            pack.add(ObjectKind::Tree, b"")?;
        }
        let notes = self.root.notes.map(|notes| commit(notes, None, "Notes")).transpose()?;
        let head = self.head.as_ref().map(|head| format!("\n\n{HEAD_FIELD}{head}")).unwrap_or_default();
        commit(self.root.tree, notes, &format!("Snapshot{head}"))
    }

    pub fn read(objects: &Objects, id: Oid) -> Result<Self> {
        let links =
            |commit: &[u8]| commit_links(commit).ok_or_else(|| corrupt(format_args!("{id} is malformed")));
        let commit = objects.read(id, ObjectKind::Commit)?;
        let (tree, parent) = links(&commit)?;
        let notes = parent.map(|parent| links(&objects.read(parent, ObjectKind::Commit)?)).transpose()?;
        Ok(Self {
            root: FolderId { tree, notes: notes.map(|(tree, _)| tree) },
            head: field(&commit, HEAD_FIELD).map(|head| String::from_utf8_lossy(head).into_owned()),
        })
    }
}

/// One path in two states. `None` is known absent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub path: RelPath,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// Every path that differs between two snapshots, parents first, reading only the folders that differ.
/// Nothing is said about what lies inside a folder that one side does not cover.
pub fn compare(objects: &Objects, before: FolderId, after: FolderId) -> Result<Vec<Difference>> {
    let mut found = compare_folders(objects, &[], before, after)?;
    found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}

fn compare_folders(
    objects: &Objects,
    at: &[u8],
    before: FolderId,
    after: FolderId,
) -> Result<Vec<Difference>> {
    if before == after {
        return Ok(Vec::new());
    }
    let (old, new) = rayon::join(|| objects.listing(before), || objects.listing(after));
    let (old, new) = (old?, new?);
    let (mut old, mut new, mut found) = (old.iter().peekable(), new.iter().peekable(), Vec::new());
    while let Some(name) = [old.peek(), new.peek()].into_iter().flatten().map(|(name, _)| *name).min() {
        let [before, after] =
            [&mut old, &mut new].map(|side| side.next_if(|next| next.0 == name).map(|next| *next.1));
        if before != after {
            found.push(Difference { path: path::join(at, name), before, after });
        }
    }
    let inside = |entry: Option<Entry>| match entry {
        Some(Entry::Folder { id, .. }) => Some(id),
        Some(Entry::Uncovered { .. }) => None,
        _ => Some(FolderId::EMPTY),
    };
    let folders = found.iter().filter_map(|own| Some((&own.path, inside(own.before)?, inside(own.after)?)));
    let folders: Vec<_> = folders.filter(|(_, before, after)| before != after).collect();
    let deeper =
        folders.into_par_iter().map(|(path, before, after)| compare_folders(objects, path, before, after));
    let deeper: Vec<Vec<Difference>> = deeper.collect::<Result<_>>()?;
    found.retain(|own| match (own.before, own.after) {
        // Another reason for the same absence of knowledge is no change.
        (
            Some(Entry::Uncovered { folder: a, mark: m, .. }),
            Some(Entry::Uncovered { folder: b, mark: n, .. }),
        ) => (a, m) != (b, n),
        (before, after) => !alike(before, after),
    });
    found.extend(deeper.into_iter().flatten());
    Ok(found)
}

/// The snapshot that results from giving each path its `after` entry. Folders keep their contents.
pub fn rewrite(
    objects: &Objects,
    pack: &PackWriter,
    root: FolderId,
    edits: &[Difference],
) -> Result<FolderId> {
    type Edit<'a> = (&'a [u8], Option<Entry>);
    fn apply(objects: &Objects, pack: &PackWriter, id: FolderId, edits: Vec<Edit>) -> Result<FolderId> {
        let mut listing = folder::read(objects, id)?;
        let mut deeper: HashMap<&[u8], Vec<Edit>> = HashMap::new();
        for (path, entry) in edits {
            match (path.iter().position(|byte| *byte == b'/'), entry, listing.get_mut(path)) {
                (Some(slash), ..) => {
                    deeper.entry(&path[..slash]).or_default().push((&path[slash + 1..], entry))
                }
                (None, Some(Entry::Folder { mode: new, .. }), Some(Entry::Folder { mode, .. })) => {
                    *mode = new
                }
                (None, Some(entry), _) => _ = listing.insert(path.to_vec(), entry.bare()),
                (None, None, _) => _ = listing.remove(path),
            }
        }
        let folders: Vec<_> =
            listing.iter_mut().filter_map(|(name, entry)| Some((entry, deeper.remove(&name[..])?))).collect();
        folders.into_par_iter().try_for_each(|(entry, edits)| match entry {
            Entry::Folder { id, .. } => apply(objects, pack, *id, edits).map(|new| *id = new),
            _ => Ok(()),
        })?;
        folder::write(pack, listing.iter().map(|(name, entry)| (&name[..], *entry)))
    }
    apply(objects, pack, root, edits.iter().map(|edit| (&edit.path[..], edit.after)).collect())
}

/// Looks up paths in one snapshot, reading each folder once.
pub struct Browser<'a> {
    objects: &'a Objects,
    root: FolderId,
    listings: HashMap<FolderId, Arc<Listing>>,
}

impl<'a> Browser<'a> {
    pub fn new(objects: &'a Objects, root: FolderId) -> Self {
        Self { objects, root, listings: HashMap::new() }
    }

    /// What is in the folder at `path`: nothing, if no covered folder is there.
    pub fn list(&mut self, path: &[u8]) -> Result<Arc<Listing>> {
        match self.get(path)? {
            Some(Entry::Folder { id, .. }) => self.listing(id),
            _ => Ok(Arc::default()),
        }
    }

    fn listing(&mut self, id: FolderId) -> Result<Arc<Listing>> {
        Ok(match self.listings.entry(id) {
            hash_map::Entry::Occupied(known) => known.get().clone(),
            hash_map::Entry::Vacant(new) => new.insert(self.objects.listing(id)?).clone(),
        })
    }

    /// The entry at `path`. Inside an uncovered folder, that is the folder's own entry.
    pub fn get(&mut self, path: &[u8]) -> Result<Option<Entry>> {
        let mut entry = Some(Entry::Folder { id: self.root, mode: folder::USUAL_FOLDER_MODE });
        for name in path::names(path) {
            entry = match entry {
                Some(Entry::Folder { id, .. }) => self.listing(id)?.get(name).copied(),
                Some(Entry::Uncovered { folder: true, .. }) => break,
                _ => return Ok(None),
            };
        }
        Ok(entry)
    }
}
