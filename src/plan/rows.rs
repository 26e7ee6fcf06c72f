//! The rows that people see for a history: one for each path, one for both halves of a rename, and one for a
//! database with its logs.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use super::carry::{self, Carry};
use super::chain::{Chain, Step};
use super::databases::{self, Database};
use super::history::History;
use super::standing::Standing;
use crate::api::{FileStatus, Scope};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::sqlite;
use crate::store::{Browser, Entry, FolderId, Objects, Reason};

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub path: &'a [u8],
    pub chain: &'a Chain,
}

#[derive(Clone, Copy)]
pub enum RowKind<'a> {
    Plain,
    Database(&'a Database),
    /// With the renamed folder that it is in.
    Carried(&'a [u8]),
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub new: Side<'a>,
    /// Where a renamed file came from.
    pub old: Option<Side<'a>>,
    pub kind: RowKind<'a>,
}

/// Files and folders that a caller has named.
pub struct Named {
    pub paths: HashSet<RelPath>,
    /// So that not every folder above a deep path is hashed.
    lengths: HashSet<usize>,
}

impl From<HashSet<RelPath>> for Named {
    fn from(paths: HashSet<RelPath>) -> Self {
        Self { lengths: paths.iter().map(Vec::len).collect(), paths }
    }
}

impl Named {
    /// Whether it is named, or in a folder that is.
    pub fn cover(&self, path: &[u8]) -> bool {
        let mut candidates = [&[][..], path].into_iter().chain(path::ancestors(path));
        !self.paths.is_empty()
            && candidates.any(|own| self.lengths.contains(&own.len()) && self.paths.contains(own))
    }
}

impl<'a> Row<'a> {
    pub fn plain(path: &'a [u8], chain: &'a Chain) -> Self {
        Self { new: Side { path, chain }, old: None, kind: RowKind::Plain }
    }

    pub fn sides(&self) -> impl Iterator<Item = Side<'a>> + use<'a> {
        self.old.into_iter().chain([self.new])
    }

    /// Why the row cannot go back, as far as the changes themselves tell.
    pub fn uncovered(&self) -> Option<Reason> {
        match self.kind {
            RowKind::Plain => self.new.chain.uncovered(),
            RowKind::Database(database) => database.uncovered(),
            RowKind::Carried(_) => None,
        }
    }

    pub fn status(&self) -> FileStatus {
        match (self.old, self.uncovered()) {
            (Some(_), _) => FileStatus::Renamed,
            (_, Some(_)) => FileStatus::Uncovered,
            _ => self.new.chain.status(),
        }
    }

    /// A renamed file stands as it did under its old name.
    pub fn standing(&self) -> Standing {
        self.old.unwrap_or(self.new).chain.standing
    }

    /// Whether it was a large file that the store has not been able to keep.
    pub fn lacks_large(&self, objects: &Objects) -> bool {
        let lacks = |before: Option<Entry>, after: Option<Entry>| {
            let was = before.and_then(Entry::large);
            was.is_some_and(|was| after.and_then(Entry::large) != Some(was) && !objects.large.has(was))
        };
        match self.kind {
            RowKind::Database(own) => {
                own.before.into_iter().zip(own.after).any(|(before, after)| lacks(before, after))
            }
            _ => lacks(self.old.unwrap_or(self.new).chain.before(), self.new.chain.after()),
        }
    }

    /// The paths by which it can be named. A database that is moved and its logs are named together.
    pub fn names(&self) -> impl Iterator<Item = Cow<'a, [u8]>> + use<'a> {
        let is_carried = matches!(self.kind, RowKind::Carried(_));
        let family = self.sides().filter(move |_| is_carried).flat_map(|side| sqlite::family(side.path));
        self.sides().map(|side| side.path.into()).chain(family.map(Cow::from))
    }

    pub fn is_uncertain(&self) -> bool {
        self.sides().any(|side| side.chain.is_uncertain())
    }

    pub fn is_lost(&self) -> bool {
        self.sides().any(|side| side.chain.lost)
    }

    pub fn is_among(&self, named: &Named) -> bool {
        match self.standing().scope {
            Some(Scope::Outside) => named.paths.contains(self.new.path),
            _ => self.names().any(|name| named.cover(&name)),
        }
    }

    /// The same row without its uncertain changes, if it has others and still makes sense.
    pub fn known_part(&self) -> Option<Self> {
        let known = |Side { path, chain }: Side<'a>| {
            let chain = if chain.is_uncertain() { chain.known.as_deref()? } else { chain };
            Some(Side { path, chain })
        };
        let (new, old) = (known(self.new)?, self.old.map_or(Some(None), |old| known(old).map(Some))?);
        let is_whole = old.is_none_or(|old| old.chain.after().is_none() && new.chain.before().is_none());
        (self.is_uncertain() && is_whole).then_some(Self { new, old, ..*self })
    }

    /// The steps of its contents, oldest first.
    pub fn steps(&self) -> Vec<Step> {
        let mut steps = self.new.chain.steps.clone();
        if let Some((last, earlier)) = self.old.and_then(|old| old.chain.steps.split_last()) {
            steps[0].before = last.before;
            steps.splice(..0, earlier.iter().copied());
        }
        steps
    }
}

/// A history, with what only shows against one state of the workspace.
pub struct Table<'a> {
    history: &'a History,
    databases: BTreeMap<RelPath, Database>,
    carries: Vec<Carry>,
    /// The folders above them, under either name.
    around_carries: HashSet<RelPath>,
}

impl<'a> Table<'a> {
    pub fn new(objects: &Objects, history: &'a History, now: FolderId) -> Result<Self> {
        let mut databases = databases::find(objects, history, now)?;
        let carries = carry::find(objects, history, &databases, &mut Browser::new(objects, now))?;
        for carry in &carries {
            for path in [&carry.new.0, &carry.old.0] {
                databases.remove(sqlite::owner_of(path).unwrap_or(path));
            }
        }
        for (new, old) in history.renames.files.iter().filter(|_| !databases.is_empty()).collect::<Vec<_>>() {
            if databases::was_rewritten(&databases, new, old) {
                continue;
            }
            let is_busy =
                [new, old].iter().any(|path| databases.get(*path).is_some_and(Database::has_live_log));
            for path in [new, old] {
                match databases.get_mut(path) {
                    // Neither half may go without the other.
                    Some(database) if is_busy => database.now[1] = Some(Entry::unknown(Reason::Database)),
                    _ => _ = databases.remove(path),
                }
            }
        }
        let above = path::all_ancestors(carries.iter().flat_map(|carry| [&carry.new.0[..], &carry.old.0]));
        let around_carries = above.into_iter().map(<[u8]>::to_vec).collect();
        Ok(Self { history, databases, carries, around_carries })
    }

    fn carried_paths(&self) -> Named {
        self.carries
            .iter()
            .flat_map(|carry| [carry.new.0.clone(), carry.old.0.clone()])
            .collect::<HashSet<_>>()
            .into()
    }

    /// A folder that came or went with the things in it. It follows them, and gets no row of its own.
    pub fn is_implied(&self, path: &[u8], chain: &Chain) -> bool {
        self.history.is_implied(path, chain)
            || ((chain.creates_folder() || chain.removes_folder()) && self.around_carries.contains(path))
    }

    /// Sorted by path, and those outside last.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let History { chains, renames, .. } = self.history;
        let mut rows: Vec<Row> = Vec::with_capacity(chains.len());
        let mut taken: HashSet<&[u8]> = HashSet::new();
        for Carry { new, old, folder } in &self.carries {
            let (new, old) = (Side { path: &new.0, chain: &new.1 }, Side { path: &old.0, chain: &old.1 });
            taken.extend([new.path, old.path]);
            rows.push(Row { new, old: Some(old), kind: RowKind::Carried(folder) });
        }
        for (path, database) in &self.databases {
            taken.extend(database.paths.iter().map(Vec::as_slice));
            let row = Row { kind: RowKind::Database(database), ..Row::plain(path, &database.chain) };
            rows.extend(database.has_changed().then_some(row));
        }
        let carried = self.carried_paths();
        let side = |path| chains.get_key_value(path).map(|(path, chain)| Side { path, chain });
        for (new, old) in renames.files.iter().filter_map(|(new, old)| side(new).zip(side(old))) {
            match (taken.insert(new.path), taken.insert(old.path)) {
                (true, true) => rows.push(Row { new, old: Some(old), kind: RowKind::Plain }),
                // Its old name is a database that stays as it is, so this may be the only copy.
                (true, false) => {}
                (false, true) => rows.push(Row::plain(old.path, old.chain)),
                (false, false) => {}
            }
        }
        let is_listed = |(path, chain): &(&RelPath, &Chain)| {
            !taken.contains(&path[..])
                && !self.is_implied(path, chain)
                && !carried.cover(path)
                && !chain.standing.is_remade
        };
        rows.extend(chains.iter().filter(is_listed).map(|(path, chain)| Row::plain(path, chain)));
        rows.sort_by_key(|row| row.new.path);
        rows.extend(self.history.outside.iter().map(|(path, chain)| Row::plain(path, chain)));
        rows
    }
}
