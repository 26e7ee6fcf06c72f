//! The repositories' part in forgetting: their own files, and the objects that are versions of a forgotten path.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use git2::{ObjectType, Repository};

use super::commits::Commits;
use super::index::Line;
use super::names::{self, STASH_LOG, full_path};
use super::supply::ids_in;
use super::table::{self, tree_entries};
use super::unit::{self, Shape, Shelf, State, Unit};
use super::{Site, refs};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::scan::PathSet;
use crate::store::{Browser, Entry, FolderId, ObjectKind, Objects, Oid, PackWriter};

/// Of what is in a `.git`, only the files that may hold a password can go alone. Git is whole without them.
pub fn can_forget(path: &[u8]) -> bool {
    let Some(top) = path::ancestors(path).find(|folder| path::split(folder).1 == b".git") else {
        return true;
    };
    let inner = &path[top.len() + 1..];
    names::is_hook(inner)
        || names::is_setting(inner)
        || matches!(path::split(inner).1, b"config" | b"FETCH_HEAD" | b"COMMIT_EDITMSG")
}

/// The tree of all repositories without those that lie in `paths`. `erase_in` is given the place and the files of each
/// that is concerned, and returns what is left of them.
pub fn erase(
    objects: &Objects,
    pack: &PackWriter,
    id: Oid,
    paths: &PathSet,
    erase_in: &mut dyn FnMut(&[u8], FolderId) -> Result<FolderId>,
) -> Result<Oid> {
    let (mut units, mut has_changed) = (Vec::new(), false);
    for mut tree in tree_entries(objects, id)?.into_values() {
        let mut unit = Unit::read(objects, tree)?;
        let place = path::from_text(&unit.about.place);
        let (goes, old) = (paths.covers(&place), unit.files);
        if goes || paths.has_any_inside(&place) {
            unit.files = erase_in(&place, old)?;
        }
        if unit.files != old {
            unit.about.partial = true;
            tree = unit.write(pack)?;
        }
        has_changed |= goes || unit.files != old;
        units.extend((!goes).then_some((unit.about.place, tree)));
    }
    if has_changed {
        unit::write_all(pack, units.iter().map(|(place, tree)| (&**place, *tree)))
    } else {
        Ok(id)
    }
}

/// What is known of one repository, with all its worktrees.
#[derive(Default)]
struct Trail {
    /// The paths as its commits would name them. The empty one stands for all.
    paths: BTreeSet<RelPath>,
    tips: HashSet<git2::Oid>,
    /// The versions, in hex.
    found: BTreeSet<String>,
}

/// Finds the versions of some paths among git's objects.
pub struct Tracer<'a> {
    site: &'a Site,
    objects: &'a Objects,
    paths: &'a [RelPath],
    shelf: Shelf<'a>,
    /// The objects of the store that have been searched, and for which place.
    pub seen: HashSet<(Oid, String)>,
    trails: BTreeMap<String, Trail>,
}

fn is_among(paths: &PathSet, path: &[u8]) -> bool {
    paths.contains(b"") || paths.covers(path)
}

impl<'a> Tracer<'a> {
    pub fn new(site: &'a Site, objects: &'a Objects, paths: &'a [RelPath]) -> Self {
        Self {
            site,
            objects,
            paths,
            shelf: Shelf::new(objects),
            seen: HashSet::new(),
            trails: BTreeMap::new(),
        }
    }

    fn paths_in(&self, state: &State, unit: &Unit) -> Vec<RelPath> {
        let known_as = names::known_as(state, unit);
        let top = self.site.path(names::parent(known_as));
        let inside = |path: &RelPath| match full_path(&self.site.root, path) {
            full if top.starts_with(&full) => Some(RelPath::new()),
            full => full.starts_with(&top).then(|| path::from_text(&names::place_of(&top, &full))),
        };
        self.paths.iter().filter(|_| names::is_dot_git(known_as)).filter_map(inside).collect()
    }

    /// `id` is a snapshot's tree of all repositories.
    pub fn search_indexes(&mut self, id: Oid) -> Result<()> {
        if !self.seen.insert((id, String::new())) {
            return Ok(());
        }
        let state = self.shelf.state(id)?;
        for unit in state.values().filter(|unit| unit.about.shape != Shape::Gitfile) {
            let own = self.paths_in(&state, unit);
            let (paths, trail) = (
                PathSet::new(&own, self.site.volume.folds_case),
                self.trails.entry(unit.common().into()).or_default(),
            );
            for part in unit
                .index
                .ids()
                .filter(|part| !own.is_empty() && self.seen.insert((*part, unit.about.place.clone())))
            {
                let rows = table::decode(&self.objects.read(part, ObjectKind::Blob)?);
                let lines = rows
                    .iter()
                    .filter(|(path, _)| is_among(&paths, path))
                    .flat_map(|(_, value)| value.lines());
                trail.found.extend(
                    lines
                        .filter_map(Line::parse)
                        .filter(|line| line.mode >> 12 != 0o16)
                        .map(|line| hex::encode(line.id)),
                );
            }
            trail.paths.extend(own);
        }
        Ok(())
    }

    /// Notes the commits that its refs and logs name, for `search_commits`.
    pub fn note_tips(&mut self, id: Oid) -> Result<()> {
        for unit in self.shelf.state(id)?.values().filter(|unit| unit.about.shape != Shape::Gitfile) {
            let mut files = Browser::new(self.objects, unit.files);
            let logs = [files.get(b"logs/HEAD")?, files.get(STASH_LOG)?]
                .into_iter()
                .flatten()
                .filter_map(Entry::blob);
            for blob in unit.refs.ids().chain(unit.remotes.ids()).chain(logs) {
                if self.seen.insert((blob, unit.common().into())) {
                    let text = self.objects.read(blob, ObjectKind::Blob)?;
                    self.trails.entry(unit.common().into()).or_default().tips.extend(ids_in(&text));
                }
            }
        }
        Ok(())
    }

    /// Goes through all that each repository or the pool still has. `stored` are the versions that snapshots had.
    pub fn search_commits(&mut self, stored: Vec<Oid>) {
        for (place, trail) in &mut self.trails {
            let Some(Commits(both)) = Commits::open(self.site, place) else { continue };
            let ids = stored.iter().filter_map(|oid| git2::Oid::from_bytes(&oid.0).ok());
            trail.found.extend(ids.filter(|id| has(&both, *id)).map(|id| id.to_string()));
            if !trail.paths.is_empty() {
                trail
                    .tips
                    .extend(both.references().into_iter().flatten().flatten().filter_map(|own| own.target()));
                trail.follow(&both, &PathSet::new(&trail.paths, self.site.volume.folds_case));
            }
        }
    }

    /// The ids of the versions, sorted, and the places of the repositories that still have any.
    pub fn finish(self) -> (Vec<String>, BTreeSet<String>) {
        let mut ids: BTreeSet<_> = self.trails.values().flat_map(|trail| trail.found.clone()).collect();
        ids.remove(&Oid::of(ObjectKind::Blob, b"").to_string());
        let (mut places, mut files) = (BTreeSet::new(), Vec::new());
        for (place, trail) in self.trails.iter().filter(|_| !ids.is_empty()) {
            let all = || ids.iter().filter(|id| id.len() == 40).filter_map(|id| id.parse().ok());
            if let Some(Commits(both)) = Commits::open(self.site, place) {
                files.extend(all().filter_map(|id| lfs_file(&both, id)));
            }
            let still_has = match refs::open(&self.site.path(place)) {
                Ok(live) => all().any(|id| has(&live, id)),
                Err(_) => !trail.found.is_empty() && self.site.path(place).exists(),
            };
            places.extend(still_has.then(|| place.clone()));
        }
        ids.extend(files);
        (ids.into_iter().collect(), places)
    }
}

fn has(repository: &Repository, id: git2::Oid) -> bool {
    repository.odb().is_ok_and(|odb| odb.exists_ext(id, git2::OdbLookupFlags::NO_REFRESH))
}

/// The id of the file that this blob points to, if it is an LFS pointer.
fn lfs_file(repository: &Repository, id: git2::Oid) -> Option<String> {
    const LARGEST_POINTER: usize = 1024;
    repository.odb().ok()?.read_header(id).ok().filter(|(size, _)| *size < LARGEST_POINTER)?;
    let blob = repository.find_blob(id).ok()?;
    let text = str::from_utf8(blob.content()).ok().filter(|text| text.starts_with("version "))?;
    text.lines().find_map(|line| line.strip_prefix("oid sha256:")).map(str::to_owned)
}

impl Trail {
    /// What is missing is passed over, as in a shallow clone.
    fn follow(&mut self, repository: &Repository, paths: &PathSet) {
        let (mut pending, mut seen) = (Vec::from_iter(self.tips.iter().copied()), HashSet::new());
        while let Some(id) = pending.pop() {
            let Ok(commit) = repository.find_object(id, None).and_then(|object| object.peel_to_commit())
            else {
                continue;
            };
            pending.extend(commit.parent_ids().filter(|parent| self.tips.insert(*parent)));
            let mut trees = vec![(RelPath::new(), commit.tree_id())];
            while let Some((at, id)) = trees.pop() {
                let Some(Ok(tree)) = seen.insert((at.clone(), id)).then(|| repository.find_tree(id)) else {
                    continue;
                };
                for entry in &tree {
                    let path = path::join(&at, entry.name_bytes());
                    match (entry.kind(), is_among(paths, &path)) {
                        (Some(ObjectType::Blob), true) => _ = self.found.insert(entry.id().to_string()),
                        (Some(ObjectType::Tree), is_in) if is_in || paths.has_any_inside(&path) => {
                            trees.push((path, entry.id()))
                        }
                        _ => {}
                    }
                }
            }
        }
    }
}
