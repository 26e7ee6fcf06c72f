//! A snapshot: a commit of the root's tree, whose parent, if it has one, is a commit of the root's notes.
//! Commits carry no time, so the same workspace always has the same id.

use std::collections::HashMap;
use std::sync::Arc;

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
    let mut found = Vec::new();
    let mut pending = vec![(RelPath::new(), before, after)];
    while let Some((folder, before, after)) = pending.pop() {
        if before == after {
            continue;
        }
        let (old, mut new) = (folder::read(objects, before)?, folder::read(objects, after)?);
        let mut note = |name: &[u8], before: Option<Entry>, after: Option<Entry>| {
            if before == after {
                return;
            }
            let path = path::join(&folder, name);
            let inside = |entry: Option<Entry>| match entry {
                Some(Entry::Folder { id, .. }) => Some(id),
                Some(Entry::Uncovered { .. }) => None,
                _ => Some(FolderId::EMPTY),
            };
            if let (Some(old), Some(new)) = (inside(before), inside(after)) {
                pending.push((path.clone(), old, new));
            }
            let only_the_reason = matches!(
                (before, after),
                (Some(Entry::Uncovered { folder: a, mark: m, .. }), Some(Entry::Uncovered { folder: b, mark: n, .. }))
                    if a == b && m == n
            );
            if !alike(before, after) && !only_the_reason {
                found.push(Difference { path, before, after });
            }
        };
        for (name, entry) in old {
            note(&name, Some(entry), new.remove(&name));
        }
        for (name, entry) in new {
            note(&name, None, Some(entry));
        }
    }
    found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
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
        for (name, edits) in deeper {
            if let Some(Entry::Folder { id, .. }) = listing.get_mut(name) {
                *id = apply(objects, pack, *id, edits)?;
            }
        }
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
        if let Some(listing) = self.listings.get(&id) {
            return Ok(listing.clone());
        }
        let listing = Arc::new(folder::read(self.objects, id)?);
        self.listings.insert(id, listing.clone());
        Ok(listing)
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
