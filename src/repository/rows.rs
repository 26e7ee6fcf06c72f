//! The rows between the state of now and the one that an undo wants, and what each says.

use std::collections::HashSet;

use super::Site;
use super::commits::{self, Commits};
use super::history::History;
use super::names::{self, BRANCHES, HEAD, TAGS};
use super::revert::{self, Note, Reverted};
use super::steps::{self, Item, Step};
use super::unit::{Shape, State, Unit};
use crate::api::git::{GitKind, GitRow, GitSide};
use crate::api::{FileKind, FileStatus};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::{Browser, Entry, FolderId, Move, Objects};

pub const PUSHED: &str = "pushed";

pub struct Row {
    pub step: Step,
    pub path: RelPath,
    pub git: GitRow,
    pub status: FileStatus,
    pub kind: FileKind,
    pub note: Note,
    /// Why it cannot go back, and why it had better not.
    pub uncovered: Option<String>,
    pub unadvised: Option<&'static str>,
    pub lost: bool,
    /// Rows with the same number go together.
    pub group: usize,
    /// The object files that it needs put back, and in which repository.
    pub needs: Vec<(String, RelPath)>,
    /// A config file or hook, as wanted and as it is.
    pub entries: [Option<Entry>; 2],
}

/// How much is worked out: for a caller who did not ask for the scope, for a list, or for a restore.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Depth {
    Glance,
    List,
    Restore,
}

pub struct Review<'a> {
    pub site: &'a Site,
    pub objects: &'a Objects,
    pub depth: Depth,
    pub history: History,
    pub now: State,
    pub reverted: Reverted<'a>,
    pub rows: Vec<Row>,
    /// Those that come or go.
    pub commits: HashSet<git2::Oid>,
}

impl<'a> Review<'a> {
    pub fn of(
        site: &'a Site,
        objects: &'a Objects,
        mut history: History,
        (now, root, moves): (State, FolderId, Option<&[Move]>),
        may_merge: bool,
        depth: Depth,
    ) -> Result<Self> {
        history.follow_renames(objects, &now, root, moves)?;
        let reverted = Reverted::of(objects, &history, &now, may_merge)?;
        let mut steps = steps::between(objects, &reverted.wanted, &now)?;
        let is_told = |step: &Step| {
            steps.iter().any(|own| {
                own == step || (own.item == Item::Whole && names::is_within(&step.place, &own.place))
            })
        };
        let opaque =
            reverted.notes.keys().filter(|step| matches!(step.item, Item::Opaque(_)) && !is_told(step));
        steps.extend(opaque.cloned().collect::<Vec<_>>());
        let mut review =
            Self { site, objects, depth, history, now, reverted, rows: Vec::new(), commits: HashSet::new() };
        for step in steps {
            if review.is_ours(&step) {
                review.rows.push(review.row(step)?);
            }
        }
        review.rows.sort_by(|a, b| a.path.cmp(&b.path));
        review.rows.dedup_by(|a, b| a.path == b.path && a.uncovered.is_some());
        if depth > Depth::Glance {
            review.read_commits()?;
        }
        review.find_obstacles()?;
        Ok(review)
    }

    /// As wanted, and as it is.
    pub fn sides(&self, place: &str) -> [Option<&Unit>; 2] {
        [&self.reverted.wanted, &self.now].map(|state| state.get(place).map(|unit| &**unit))
    }

    pub fn is_our_place(&self, place: &str) -> bool {
        let states = [&self.reverted.wanted, &self.now];
        states.iter().any(|state| state.get(place).is_some_and(|unit| names::is_ours(state, unit)))
    }

    /// What belongs to a worktree outside the workspace is none of our business.
    fn is_ours(&self, step: &Step) -> bool {
        let is_worktree = |unit: &&Unit| unit.about.shape == Shape::Worktree;
        let [wanted, now] = self.sides(&step.place);
        let is_private = step.item.is_private() || wanted.iter().chain(&now).any(is_worktree);
        let has_branches =
            step.item == Item::Whole || now.is_none_or(|unit| self.now.contains_key(unit.common()));
        !is_private || (self.is_our_place(&step.place) && has_branches)
    }

    fn row(&self, step: Step) -> Result<Row> {
        let (objects, units) = (self.objects, self.sides(&step.place));
        let path = step.path(&self.reverted.wanted, &self.now);
        let about = &units.iter().flatten().next().map(|unit| unit.about.clone()).unwrap_or_default();
        let git_name =
            Step { item: Item::Opaque(String::new()), ..step.clone() }.path(&self.reverted.wanted, &self.now);
        let folder = if path::split(&git_name).1 == b".git" { path::split(&git_name).0 } else { &git_name };
        let (mut sides, mut entries, mut counts): ([Option<GitSide>; 2], [Option<Entry>; 2], _) =
            Default::default();
        let blank = GitSide { commit: None, subject: None, branch: None, operation: None };
        let (kind, name) = match &step.item {
            Item::Whole if about.shape != Shape::Repository => (GitKind::Worktree, None),
            Item::Whole | Item::Opaque(_) => (GitKind::Repository, None),
            Item::Ref(name) if name == HEAD => (GitKind::Head, None),
            Item::Ref(name) if name.starts_with(TAGS) => (GitKind::Tag, name.strip_prefix(TAGS)),
            Item::Ref(name) => (GitKind::Branch, name.strip_prefix(BRANCHES)),
            Item::Stash => (GitKind::Stash, None),
            Item::Index => (GitKind::Index, None),
            Item::Operation => (GitKind::Operation, None),
            Item::File(path) if names::is_hook(path) => (GitKind::Hook, Some(path::split(path).1)),
            Item::File(path) => (GitKind::Config, Some(&path[..]).filter(|path| *path != b"config")),
        };
        let mut exists = units.map(|unit| unit.is_some());
        for (side, unit) in units.into_iter().enumerate().filter_map(|(side, unit)| Some((side, unit?))) {
            match &step.item {
                Item::Ref(name) => {
                    let state = [&self.reverted.wanted, &self.now][side];
                    let value = unit.value_of(objects, name)?;
                    let target = value.as_deref().and_then(|value| value.strip_prefix("ref: "));
                    let commit = match target.zip(state.get(unit.common())) {
                        Some((target, common)) => common.value_of(objects, &path::from_text(target))?,
                        None => value.clone().filter(|_| target.is_none()),
                    };
                    let branch =
                        target.map(|target| target.strip_prefix("refs/heads/").unwrap_or(target).into());
                    sides[side] = value.is_some().then(|| GitSide { commit, branch, ..blank.clone() });
                    exists[side] = value.is_some();
                }
                Item::Operation => {
                    let operation = names::operation(&unit.own).map(|(_, operation)| operation);
                    sides[side] = operation.map(|_| GitSide { operation, ..blank.clone() });
                    exists[side] = unit.own.keys().any(|path| names::is_of_operation(path));
                }
                Item::Stash => exists[side] = unit.value_of(objects, names::STASH)?.is_some(),
                Item::File(path) => {
                    (entries[side], exists[side]) = (unit.own.get(path).copied(), unit.own.contains_key(path))
                }
                _ => {}
            }
        }
        match (&step.item, units) {
            (Item::Index, [Some(wanted), Some(now)]) if self.depth > Depth::Glance => {
                counts = (Some(wanted.index.changes(objects, &now.index)?.len() as u64), None);
            }
            (Item::Stash, [Some(wanted), Some(now)]) => {
                let entries = |unit| revert::stash_entries(objects, &self.reverted.blobs, unit);
                let (wanted, now) = (entries(wanted)?, entries(now)?);
                let only = |a: &[Vec<u8>], b: &[Vec<u8>]| {
                    Some(a.iter().filter(|entry| !b.contains(entry)).count() as u64)
                };
                counts = (only(&now, &wanted), only(&wanted, &now));
            }
            _ => {}
        }
        let uncovered = if let Item::Opaque(reason) = &step.item { Some(reason.clone()) } else { None };
        let status = match exists {
            _ if uncovered.is_some() => FileStatus::Uncovered,
            [false, true] => FileStatus::Added,
            [true, false] => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        let is_new = kind == GitKind::Repository
            && status == FileStatus::Added
            && self.history.by_calls.contains(&step)
            && self
                .reverted
                .wanted
                .values()
                .all(|unit| (unit.about.born, unit.about.lineage) != (about.born, about.lineage));
        let ([before, after], (added, removed)) = (sides, counts);
        let (folder, name) = (path::to_text(folder), name.map(path::to_text));
        Ok(Row {
            git: GitRow { kind, folder, name, before, after, added, removed, group: None },
            kind: if path == git_name && about.shape != Shape::Gitfile || kind == GitKind::Repository {
                FileKind::Folder
            } else {
                FileKind::File
            },
            note: self.reverted.note(&step),
            unadvised: is_new
                .then_some("created")
                .or(names::is_outside(&path::to_text(&path)).then_some("above")),
            lost: false,
            group: 0,
            needs: Vec::new(),
            step,
            path,
            status,
            uncovered,
            entries,
        })
    }

    /// The commits that the repository has pushed since the changes began.
    fn pushed(&self, place: &str, commits: &Commits) -> Result<Vec<git2::Oid>> {
        let (Some(start), Some(now)) = (self.history.start.get(place), self.now.get(place)) else {
            return Ok(Vec::new());
        };
        let (mut logs, mut tips) = (Browser::new(self.objects, now.files), Vec::new());
        for (name, _, value) in start.remotes.changes(self.objects, &now.remotes)? {
            let log = revert::blob(
                self.objects,
                &self.reverted.blobs,
                logs.get(&path::join(b"logs", &name))?.as_ref(),
            )?;
            tips.extend(value.and_then(|value| commits.peel(commits::last_push(&log, &value)?)));
        }
        Ok(tips)
    }

    fn read_commits(&mut self) -> Result<()> {
        let mut rows = std::mem::take(&mut self.rows);
        for rows in rows.chunk_by_mut(|a, b| a.step.place == b.step.place) {
            let place = self
                .sides(&rows[0].step.place)
                .into_iter()
                .flatten()
                .next()
                .map(|unit| unit.common().to_owned());
            let mut rows = rows.iter_mut().filter(|row| matches!(row.step.item, Item::Ref(_))).peekable();
            let Some(place) = place.filter(|_| rows.peek().is_some()) else { continue };
            let Some(commits) = Commits::open(self.site, &place) else { continue };
            let (pushed, mut branches) = (self.pushed(&place, &commits)?, [Vec::new(), Vec::new()]);
            for (tips, unit) in branches.iter_mut().zip(self.sides(&place)) {
                let all = unit.map(|unit| unit.refs.rows(self.objects)).transpose()?.into_iter().flatten();
                tips.extend(
                    all.filter(|(name, _)| !name.starts_with(TAGS))
                        .filter_map(|(_, value)| value.parse::<git2::Oid>().ok()),
                );
            }
            for row in rows {
                let git = &mut row.git;
                let [wanted, now] = [&mut git.before, &mut git.after].map(|side| {
                    let side = side.as_mut()?;
                    let id = commits.peel(side.commit.as_ref()?)?;
                    (side.commit, side.subject) = (Some(id.to_string()), commits.subject(id));
                    side.branch.is_none().then_some(id)
                });
                if git.kind == GitKind::Tag || (wanted, now) == (None, None) {
                    continue;
                }
                // A new branch or a detached `HEAD` has only those that no branch had.
                let beside = |side: usize, other: Option<git2::Oid>| match other
                    .filter(|_| git.kind == GitKind::Branch)
                {
                    Some(other) => vec![other],
                    None => branches[side].iter().copied().chain(other).collect(),
                };
                let [added, removed] = [(now, beside(0, wanted)), (wanted, beside(1, now))]
                    .map(|(tip, others)| tip.map_or(Some(Vec::new()), |tip| commits.only_in(tip, others)));
                let is_pushed = |oldest: &[git2::Oid]| {
                    let has = |tip: &git2::Oid, id: &git2::Oid| {
                        tip == id || commits.0.graph_descendant_of(*tip, *id) == Ok(true)
                    };
                    pushed
                        .iter()
                        .any(|tip| oldest.contains(tip) || oldest.last().is_some_and(|id| has(tip, id)))
                };
                if added.as_deref().is_some_and(is_pushed) && self.history.by_calls.contains(&row.step) {
                    row.unadvised = Some(PUSHED);
                }
                [git.added, git.removed] =
                    [&added, &removed].map(|ids| ids.as_ref().map(|ids| ids.len() as u64));
                self.commits.extend(added.into_iter().chain(removed).flatten());
            }
        }
        // The config says where a branch is pushed to.
        let pushed: Vec<_> = rows
            .iter()
            .filter(|row| row.unadvised == Some(PUSHED))
            .map(|row| row.step.place.clone())
            .collect();
        for row in rows
            .iter_mut()
            .filter(|row| row.step.item == Item::File(b"config".into()) && pushed.contains(&row.step.place))
        {
            row.unadvised = Some(PUSHED);
        }
        self.rows = rows;
        Ok(())
    }
}
