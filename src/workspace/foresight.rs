//! What forgetting some paths takes with it, and what it leaves. Nothing is written to find out.

use std::collections::{BTreeSet, HashSet};

use super::Engine;
use super::forgetting::Findings;
use crate::api::erasure::{Affected, CopyPlace, ForgetRequest, Forgotten, OtherCopy};
use crate::api::{CheckpointKind, Scopes, Warning};
use crate::erasure::census::{self, unless_lost};
use crate::erasure::{Eraser, matches, mentions};
use crate::error::{Code, Result};
use crate::os::{self, Dir};
use crate::path::{self, RelPath};
use crate::plan::History;
use crate::repository::{self, Tracer};
use crate::scan::PathSet;
use crate::sqlite;
use crate::store::register::Register;
use crate::store::{Entry, ObjectKind, Oid, PackWriter, Snapshot};
use crate::timeline::{OwnedChange, Point, Retention, Share};

const MOST_COPIES: usize = 100;

pub fn affected(Point { checkpoint, .. }: &Point) -> Affected {
    let (id, session, details) = (checkpoint.id.clone(), checkpoint.session.clone(), &checkpoint.details);
    let (label, prompt) = (details.label.clone(), details.prompt.clone());
    Affected { id, session, kind: checkpoint.kind, time: checkpoint.time, turn: details.turn, label, prompt }
}

/// A sentence about the first few of these, if there are any.
fn about(code: &str, names: &[String], sentence: fn(String) -> String) -> Option<Warning> {
    const NAMED: usize = 5;
    let first: Vec<_> = names.iter().take(NAMED).map(|name| path::quoted(name.as_bytes())).collect();
    let more = if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
    (!names.is_empty()).then(|| Warning::new(code, sentence(first.join(", ") + &more)))
}

fn warnings(copies: &[OtherCopy], mentions: &[String], holders: &[String]) -> Vec<Warning> {
    let at = |place| {
        copies.iter().filter(|own| own.place == place).map(|own| own.path.clone()).collect::<Vec<_>>()
    };
    let possible = [
        about("COPIES_REMAIN", &at(CopyPlace::Store), |names| {
            format!("Not erased: the store also has it as {names}. Forget that too.")
        }),
        about("IN_GIT", &at(CopyPlace::Git), |names| {
            format!(
                "Not erased: git has it in {names}. The store lets go of those objects, so it cannot bring that \
                 repository back if it is deleted."
            )
        }),
        about("OTHER_STORES", &at(CopyPlace::OtherStore), |names| {
            format!(
                "Not erased: another store, of {names}, may have it too. Forget it there as well, or delete that store."
            )
        }),
        about("MENTIONED", mentions, |names| {
            format!(
                "Not erased: the prompt or a command of {names} repeats part of it. Drop each with turnback forget --checkpoint."
            )
        }),
        about("REWIND_PENDING", holders, |names| {
            format!(
                "A rewind is pending in {names}. What it took out of these files cannot be brought back afterwards."
            )
        }),
    ];
    possible.into_iter().flatten().collect()
}

impl Engine {
    /// A path as snapshots name it, in the workspace or outside.
    pub(super) fn forgettable(&self, text: &str) -> Result<RelPath> {
        let is_named = !text.is_empty();
        let path = self
            .row_path(text)
            .or_else(|error| self.root.outside_target(text).filter(|_| is_named).ok_or(error))?;
        let refuse =
            |why: &str| Err(Code::BadRequest.error(format!("{} {why}", path::quoted(&path))).at(&path));
        match () {
            () if path.is_empty() => refuse("is the whole workspace. To forget all of it, delete its store."),
            () if !repository::can_forget(&path) => {
                refuse("cannot be forgotten apart from its repository. Name the whole git folder.")
            }
            () => Ok(path),
        }
    }

    /// Those of the paths that are SQLite databases, or ever were.
    fn databases(&self, paths: &BTreeSet<RelPath>, eraser: &Eraser) -> Result<Vec<RelPath>> {
        let (objects, mut found) = (&self.store.objects, HashSet::new());
        for (oid, path) in
            eraser.blobs.iter().filter(|(oid, path)| !path.is_empty() && objects.contains(**oid))
        {
            if !found.contains(path) && sqlite::may_have_size(objects.size(*oid)?) {
                let mut start = Vec::<u8>::new();
                objects.stream(*oid, &mut |piece| {
                    start.extend(piece.iter().take(sqlite::HEADER.len() - start.len()));
                    Ok(())
                })?;
                found.extend((start == sqlite::HEADER).then_some(path));
            }
        }
        let is_one_now = |path: &RelPath| {
            let (folder, name) = path::split(path);
            let dir = Dir::open(&self.root.path).and_then(|root| root.descend(folder));
            let opened = dir.and_then(|dir| dir.read_file(name, dir.stat(name)?.stamp.size));
            opened.is_ok_and(|(mut file, stat)| stat.kind == os::Kind::File && sqlite::has_header(&mut file))
        };
        Ok(paths.iter().filter(|path| found.contains(path) || is_one_now(path)).cloned().collect())
    }

    pub(super) fn foresee(&self, request: &ForgetRequest) -> Result<Findings> {
        let objects = &self.store.objects;
        let mut snapshots = self.timeline.state.newest_first();
        snapshots.reverse();
        let typed =
            request.paths.iter().flatten().map(|text| self.forgettable(text)).collect::<Result<Vec<_>>>()?;
        let mut paths: BTreeSet<_> = typed.iter().cloned().collect();
        if let Some(lines) = &request.matching {
            let patterns = [&matches::patterns(lines)?, &self.settings.include];
            paths.extend(matches::find(objects, &snapshots, patterns, self.volume.folds_case)?);
        }
        if paths.is_empty() {
            return Ok(Findings::default());
        }
        loop {
            let (set, pack) = (PathSet::new(&paths, self.volume.folds_case), PackWriter::new(objects, None));
            let mut eraser = Eraser::new(objects, &pack, &set);
            snapshots.iter().try_for_each(|id| eraser.snapshot(*id).map(drop))?;
            let count = paths.len();
            paths.extend(self.databases(&paths, &eraser)?.iter().flat_map(|path| sqlite::family(path)));
            if paths.len() == count {
                let findings = self.findings(paths.into_iter().collect(), &set, &eraser, &snapshots)?;
                return typed
                    .iter()
                    .try_for_each(|path| self.require_real(path, &eraser, &findings))
                    .map(|()| findings);
            }
        }
    }

    /// A mistyped path must not pass for one that has been erased.
    fn require_real(&self, path: &[u8], eraser: &Eraser, findings: &Findings) -> Result<()> {
        let own = PathSet::new([path], self.volume.folds_case);
        let is_real = eraser.met.contains(path)
            || self.root.path.join(os::from_bytes(path)).symlink_metadata().is_ok()
            || self.repositories.site.forgotten.covers(path)
            || eraser.met.iter().any(|met| own.covers(met) || path::is_within(path, met))
            // It may be only in git's history.
            || (findings.paths.len() == 1 && !findings.objects.is_empty());
        let message = || format!("There is no {} in the store or in the workspace.", path::quoted(path));
        if is_real { Ok(()) } else { Err(Code::BadRequest.error(message()).at(path)) }
    }

    fn findings(
        &self,
        paths: Vec<RelPath>,
        set: &PathSet,
        eraser: &Eraser,
        snapshots: &[Oid],
    ) -> Result<Findings> {
        let (state, objects) = (&self.timeline.state, &self.store.objects);
        let taken = |id: Oid| eraser.snapshots.get(&id).map(|(_, taken)| taken);
        let holds = |point: &&Point| point.snapshots().filter_map(taken).any(|own| own.has_contents);
        let changes = |change: &OwnedChange| {
            let is_about = |text: &String| {
                set.covers(&path::from_text(text)) || set.has_any_inside(&path::from_text(text))
            };
            taken(change.before).map(|own| own.digest) != taken(change.after).map(|own| own.digest)
                && !matches!(&change.share, Share::Only(own) if !own.iter().any(is_about))
        };
        let changers = state.points.values().filter(|point| point.changes.iter().any(changes));
        let changers: HashSet<_> = changers.map(|point| point.checkpoint.id.clone()).collect();
        let is_affected = |point: &&Point| {
            changers.contains(&point.checkpoint.id)
                || (point.checkpoint.kind == CheckpointKind::Save && holds(point))
        };
        let holders = state.holds.iter().filter(|(_, ids)| ids.iter().any(|id| changers.contains(id)));
        let holders: Vec<_> = holders.map(|(session, _)| session.clone()).collect();

        let (mut names, staying) = self.other_names(set, eraser)?;
        let [sources, heirs] = self.renames(set, &changers)?;
        names.extend(sources.iter().chain(&heirs).map(|path| path::to_text(path)));
        let mut tracer = Tracer::new(&self.repositories.site, objects, &paths);
        for id in snapshots {
            let annex = unless_lost(Snapshot::read(objects, *id))?.and_then(|own| own.annex.repositories);
            annex
                .map(|id| unless_lost(tracer.search_indexes(id).and_then(|()| tracer.note_tips(id))))
                .transpose()?;
        }
        tracer.search_commits(eraser.blobs.keys().filter(|oid| !staying.contains(oid)).copied().collect());
        let (barred, places) = tracer.finish();
        let groups = [
            (CopyPlace::Store, names),
            (CopyPlace::Git, places),
            (CopyPlace::OtherStore, self.other_stores(&paths)?),
        ];
        let copies = groups
            .into_iter()
            .flat_map(|(place, all)| all.into_iter().map(move |path| OtherCopy { path, place }));
        let mut copies: Vec<_> = copies.collect();
        let mentions = mentions::find(objects, eraser.blobs.keys().copied(), state)?;
        let warnings = warnings(&copies, &mentions, &holders);
        copies.drain(..copies.len().saturating_sub(MOST_COPIES));
        let sizes = eraser.blobs.keys().filter_map(|oid| objects.size(*oid).ok());
        let sizes: Vec<_> = sizes.chain(eraser.large.iter().map(|version| version.size)).collect();
        let reply = Forgotten {
            paths: paths.iter().map(|path| path::to_text(path)).collect(),
            versions: sizes.len() as u64,
            bytes: sizes.iter().sum(),
            checkpoints: state.points.values().rev().filter(is_affected).map(affected).collect(),
            held_by: state.points.values().filter(holds).count() as u64,
            copies,
            mentions,
            warnings,
        };
        Ok(Findings { reply, paths, objects: barred, changers, heirs })
    }

    /// The other paths that one of these checkpoints renamed a forgotten file from, and those that it renamed one to.
    fn renames(&self, set: &PathSet, changers: &HashSet<String>) -> Result<[Vec<RelPath>; 2]> {
        let (objects, mut found) = (self.store.objects.in_view(Scopes::ALL), [Vec::new(), Vec::new()]);
        for point in changers.iter().filter_map(|id| self.timeline.state.get(id)) {
            let history = unless_lost(History::of(&objects, &point.changes))?;
            for (new, old) in history.into_iter().flat_map(|history| history.renames.files) {
                match (set.covers(&old), set.covers(&new)) {
                    (false, true) => found[0].push(old),
                    (true, false) => found[1].push(new),
                    _ => {}
                }
            }
        }
        Ok(found)
    }

    /// The other paths that have one of the versions, and those versions.
    fn other_names(&self, set: &PathSet, eraser: &Eraser) -> Result<(BTreeSet<String>, HashSet<Oid>)> {
        let (state, objects) = (&self.timeline.state, &self.store.objects);
        let (mut names, mut staying, empty) =
            (BTreeSet::new(), HashSet::new(), Oid::of(ObjectKind::Blob, b""));
        // A large file is known by its inode, so a copy of it only by the checksum that the background has made.
        let checksums: HashSet<_> =
            eraser.large.iter().filter_map(|own| objects.large.checksum(*own)).collect();
        let sizes: HashSet<_> = eraser.large.iter().map(|own| own.size).collect();
        let is_erased =
            |oid: Oid| oid != empty && (eraser.blobs.contains_key(&oid) || checksums.contains(&oid));
        let is_copy = |entry: Entry| match entry.large() {
            Some(own) if !sizes.contains(&own.size) => false,
            Some(own) => eraser.large.contains(&own) || objects.large.checksum(own).is_some_and(is_erased),
            None => entry.blob().is_some_and(is_erased),
        };
        let has_versions = !eraser.blobs.is_empty() || !eraser.large.is_empty();
        let live = Retention::new(state, os::now_ms()).live().into_iter().filter(|_| has_versions);
        census::walk(objects, &Vec::from_iter(live), &mut |path, entry| {
            if is_copy(entry) && !set.covers(path) {
                names.insert(path::to_text(path));
                staying.extend(entry.blob());
            }
            entry.inside().is_some() && !set.contains(path)
        })?;
        Ok((names, staying))
    }

    /// The other workspaces that lie around these paths, or in them.
    fn other_stores(&self, paths: &[RelPath]) -> Result<BTreeSet<String>> {
        let register = Register::read(&self.address.data_dir)?;
        let full: Vec<_> = paths.iter().map(|path| self.root.path.join(os::from_bytes(path))).collect();
        let others = register
            .stores
            .iter()
            .filter(|(key, marker)| *key != self.store.layout.key() && !marker.root.is_empty());
        let is_near =
            |root: &std::path::Path| full.iter().any(|path| path.starts_with(root) || root.starts_with(path));
        let near = others.filter(|(key, marker)| is_near(&marker.path()) || self.marker.alike.contains(key));
        Ok(near.map(|(_, marker)| marker.root.clone()).collect())
    }
}
