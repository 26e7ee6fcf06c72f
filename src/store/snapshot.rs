//! A snapshot: a commit of the root's tree, whose parent, if it has one, is a commit of the root's notes, and whose
//! grandparent is one of its annex. Commits carry no time, so the same workspace always has the same id.

use percent_encoding::{percent_decode, percent_encode};
use rayon::prelude::*;

use super::folder::{ESCAPED, Entry, FolderId, differ};
use super::tree::{self, TreeEntry};
use super::{ObjectKind, Objects, Oid, PackWriter, outside};
use crate::api::Scopes;
use crate::error::{Result, corrupt};
use crate::path::{self, RelPath};

const SIGNATURE: &str = "dsh-turnback <> 0 +0000";
const HEAD_FIELD: &str = "Workspace-Head: ";
const BRANCH_FIELD: &str = "Workspace-Branch: ";
const REFS_FIELD: &str = "Workspace-Refs: ";
const MOVE_FIELD: &str = "Moved: ";
const RESTORED_FIELD: &str = "Restored-From: ";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub root: FolderId,
    pub git: GitState,
    /// In the outcome of a restore, what that restore moves without storing it.
    pub moves: Vec<Move>,
    /// In the outcome of a restore that has rows of a scope, the snapshot that it began with. What such a restore
    /// has made was not made by a turn, so a redo takes it away without being asked twice.
    pub restored_from: Option<Oid>,
    pub annex: Annex,
}

/// What a snapshot knows beside the workspace's folders. Each is a tree, or `None` if that was not looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Annex {
    pub large: Option<Oid>,
    pub outside: Option<Oid>,
    pub repositories: Option<Oid>,
}

impl Annex {
    const NAMES: [&str; 3] = ["large", "outside", "repositories"];

    fn write(self, pack: &PackWriter) -> Result<Option<Oid>> {
        let parts = Self::NAMES.into_iter().zip([self.large, self.outside, self.repositories]);
        let entries: Vec<_> =
            parts.filter_map(|(name, oid)| Some(TreeEntry { mode: tree::FOLDER, name, oid: oid? })).collect();
        if entries.iter().any(|entry| entry.oid == Oid::EMPTY_TREE) {
            pack.add(ObjectKind::Tree, b"")?;
        }
        (!entries.is_empty()).then(|| pack.add(ObjectKind::Tree, &tree::encode(entries))).transpose()
    }

    fn read(objects: &Objects, id: Oid) -> Result<Self> {
        let bytes = objects.read(id, ObjectKind::Tree)?;
        let entries = tree::decode(&bytes).ok_or_else(|| corrupt(format_args!("{id} is malformed")))?;
        let [large, outside, repositories] = Self::NAMES
            .map(|name| entries.iter().find(|entry| entry.name == name.as_bytes()).map(|entry| entry.oid));
        Ok(Self { large, outside, repositories })
    }
}

/// How the workspace's own repository stood.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct GitState {
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// Changes with any branch, tag or stash entry. Snapshots of version 0.1 have neither this nor `branch`.
    pub refs: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    pub from: RelPath,
    pub to: RelPath,
}

/// The values of the lines of a commit that start with `name`.
fn fields<'a>(commit: &'a [u8], name: &'a str) -> impl Iterator<Item = &'a [u8]> {
    commit.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(name.as_bytes()))
}

fn field<'a>(commit: &'a [u8], name: &'a str) -> Option<&'a [u8]> {
    fields(commit, name).next()
}

impl Move {
    /// `None` also if a path could lead out of the workspace.
    fn parse(line: &[u8]) -> Option<Self> {
        let mut paths =
            line.split(|byte| *byte == b' ').map(|path| percent_decode(path).collect::<RelPath>());
        let stays_inside = |path: &RelPath| {
            let (folder, name) = path::split(path);
            path::names(folder).all(path::is_plain_name) && (path::is_plain_name(name) || name == b".git")
        };
        Some(Self { from: paths.next().filter(stays_inside)?, to: paths.next().filter(stays_inside)? })
    }
}

/// A commit's tree and parent.
pub(super) fn commit_links(commit: &[u8]) -> Option<(Oid, Option<Oid>)> {
    Some((Oid::parse(field(commit, "tree ")?)?, field(commit, "parent ").and_then(Oid::parse)))
}

impl Snapshot {
    pub fn of(root: FolderId, git: GitState) -> Self {
        Self { root, git, moves: Vec::new(), restored_from: None, annex: Annex::default() }
    }

    /// Whether a scope of files can make a difference between the two.
    pub fn differs_aside(&self, other: &Self) -> bool {
        self.root.notes != other.root.notes || self.annex.outside != other.annex.outside
    }

    pub fn write(&self, pack: &PackWriter) -> Result<Oid> {
        let commit = |tree: Oid, parent: Option<Oid>, message: &str| {
            let parent = parent.map(|oid| format!("parent {oid}\n")).unwrap_or_default();
            let text =
                format!("tree {tree}\n{parent}author {SIGNATURE}\ncommitter {SIGNATURE}\n\n{message}\n");
            pack.add(ObjectKind::Commit, text.as_bytes())
        };
        let annex = self.annex.write(pack)?.map(|annex| commit(annex, None, "Annex")).transpose()?;
        let notes = self.root.notes.or(annex.and(Some(Oid::EMPTY_TREE)));
        if self.root.tree == Oid::EMPTY_TREE || notes == Some(Oid::EMPTY_TREE) {
            pack.add(ObjectKind::Tree, b"")?;
        }
        let notes = notes.map(|notes| commit(notes, annex, "Notes")).transpose()?;
        let escaped = |text: &[u8]| percent_encode(text, ESCAPED).to_string();
        let GitState { commit: head, branch, refs } = &self.git;
        let git = [
            head.as_ref().map(|head| format!("\n{HEAD_FIELD}{head}")),
            branch.as_ref().map(|branch| format!("\n{BRANCH_FIELD}{}", escaped(branch.as_bytes()))),
            refs.map(|refs| format!("\n{REFS_FIELD}{refs:x}")),
            self.restored_from.map(|base| format!("\n{RESTORED_FIELD}{base}")),
        ];
        let moved = |Move { from, to }: &Move| format!("\n{MOVE_FIELD}{} {}", escaped(from), escaped(to));
        let fields: String = git.into_iter().flatten().chain(self.moves.iter().map(moved)).collect();
        commit(self.root.tree, notes, format!("Snapshot\n{fields}").trim_end())
    }

    /// The `root` of `read`, for half the work.
    pub fn read_root(objects: &Objects, id: Oid) -> Result<FolderId> {
        let links = |commit: Oid| {
            let links = commit_links(&objects.read(commit, ObjectKind::Commit)?);
            links.ok_or_else(|| corrupt(format_args!("{id} is malformed")))
        };
        let (tree, parent) = links(id)?;
        let notes = parent.map(links).transpose()?.map(|(notes, _)| notes);
        Ok(FolderId { tree, notes: notes.filter(|notes| *notes != Oid::EMPTY_TREE) })
    }

    pub fn read(objects: &Objects, id: Oid) -> Result<Self> {
        let links =
            |commit: &[u8]| commit_links(commit).ok_or_else(|| corrupt(format_args!("{id} is malformed")));
        let commit = objects.read(id, ObjectKind::Commit)?;
        let (tree, parent) = links(&commit)?;
        let notes = parent.map(|parent| links(&objects.read(parent, ObjectKind::Commit)?)).transpose()?;
        let annex = notes.and_then(|(_, parent)| parent);
        let annex = annex.map(|id| Annex::read(objects, links(&objects.read(id, ObjectKind::Commit)?)?.0));
        let text =
            |name| field(&commit, name).map(|text| percent_decode(text).decode_utf8_lossy().into_owned());
        let moves = fields(&commit, MOVE_FIELD).map(Move::parse).collect::<Option<_>>();
        Ok(Self {
            root: FolderId {
                tree,
                notes: notes.map(|(tree, _)| tree).filter(|tree| *tree != Oid::EMPTY_TREE),
            },
            annex: annex.transpose()?.unwrap_or_default(),
            restored_from: field(&commit, RESTORED_FIELD).and_then(Oid::parse),
            git: GitState {
                commit: text(HEAD_FIELD),
                branch: text(BRANCH_FIELD),
                refs: text(REFS_FIELD).and_then(|refs| u64::from_str_radix(&refs, 16).ok()),
            },
            moves: moves.ok_or_else(|| corrupt(format_args!("{id} is malformed")))?,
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

impl Difference {
    fn is_kept_otherwise(&self) -> bool {
        self.before.zip(self.after).is_some_and(|(before, after)| {
            (before.blob().is_some(), before.large().is_some())
                != (after.blob().is_some(), after.large().is_some())
        })
    }

    /// The two listings to compare below this path, if they differ.
    fn insides(&self) -> Option<(FolderId, FolderId)> {
        let sides = [self.before, self.after];
        let all_covered = sides.iter().all(|side| side.and_then(Entry::uncovered).is_none());
        let [before, after] =
            sides.map(|side| side.and_then(Entry::inside).or(all_covered.then_some(FolderId::EMPTY)));
        before.zip(after).filter(|(before, after)| before != after)
    }
}

/// Every path that differs between two snapshots, parents first, reading only the folders that differ.
/// Inside a folder that one side does not cover, it says only what both sides have seen.
pub fn compare(objects: &Objects, before: FolderId, after: FolderId) -> Result<Vec<Difference>> {
    let mut found = compare_folders(objects, &[], before, after)?;
    found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}

/// Every path that differs with all scopes in view, or with none.
pub fn compare_in_every_view(
    objects: &Objects,
    before: &Snapshot,
    after: &Snapshot,
) -> Result<Vec<Difference>> {
    let mut found = compare(&objects.in_view(Scopes::ALL), before.root, after.root)?;
    if before.differs_aside(after) {
        found.extend(compare(&objects.in_view(Scopes::default()), before.root, after.root)?);
        found.extend(outside::compare(objects, before.annex.outside, after.annex.outside)?);
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found.dedup_by(|a, b| a.path == b.path);
    }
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
    loop {
        let order = match (old.peek(), new.peek()) {
            (Some(old), Some(new)) => old.0.cmp(new.0),
            (old, new) => old.is_none().cmp(&new.is_none()),
        };
        let (before, after) = (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge()));
        let Some((name, _)) = before.or(after) else { break };
        let [before, after] = [before, after].map(|side| side.map(|(_, entry)| entry));
        if before != after {
            found.push(Difference {
                path: path::join(at, name),
                before: before.copied(),
                after: after.copied(),
            });
        }
    }
    if found.iter().any(Difference::is_kept_otherwise) {
        // An ignored file that has only crossed the budget has not changed.
        let plain = objects.in_view(Scopes::default());
        let (old, new) = (plain.listing(before)?, plain.listing(after)?);
        found.retain(|own| {
            let [old, new] = [&old, &new].map(|listing| listing.get(path::split(&own.path).1));
            !own.is_kept_otherwise() || old != new || !matches!(old, Some(Entry::Uncovered { mark: 1.., .. }))
        });
    }
    let deeper: Vec<_> = found.iter().filter_map(|own| Some((own, own.insides()?))).collect();
    let deeper = deeper.into_par_iter().map(|(own, (before, after))| {
        let mut inner = compare_folders(objects, &own.path, before, after)?;
        // What has come into view in it is not thereby new, and must never be deleted.
        if own.before.and_then(Entry::uncovered).is_some() && own.after.is_some_and(Entry::is_folder) {
            inner.retain(|inner| inner.before.is_some() || inner.after.and_then(Entry::uncovered).is_some());
        }
        Ok(inner)
    });
    let deeper: Vec<Vec<Difference>> = deeper.collect::<Result<_>>()?;
    found.retain(|own| differ(own.before, own.after));
    found.extend(deeper.into_iter().flatten());
    Ok(found)
}
