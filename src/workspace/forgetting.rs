//! Forgetting: the order of steps that erases bytes for good, and keeps all else through any crash.
//!
//! First the snapshots are stored again without the paths. One replacement of the timeline then puts them in the place
//! of the old ones, and says that the work is unfinished. From there on it is a sweep, which anyone can repeat.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::maintenance::{Sweep, Thoroughness};
use super::snapshots::Take;
use super::{Engine, Workspace};
use crate::api::Warning;
use crate::api::erasure::{CaptureAgain, ForgetRequest, Forgotten, StillForgotten};
use crate::erasure::Eraser;
use crate::error::{Code, Error, Result};
use crate::os::disk::Lock;
use crate::path::{self, RelPath};
use crate::progress::Cancellation;
use crate::repository::Tracer;
use crate::scan::PathSet;
use crate::store::Oid;
use crate::timeline::record::Erasure;
use crate::timeline::{Record, Retention, State, Timeline};

/// How much of the timeline's `Erasure` this process has acted on.
#[derive(Default)]
pub struct Heeded {
    /// With its paths, since a store that has been deleted counts its editions afresh.
    edition: (u64, Vec<String>),
    objects: usize,
    /// What has been searched for new versions of the paths.
    traced: HashSet<(Oid, String)>,
}

/// What forgetting some paths will do.
#[derive(Default)]
pub struct Findings {
    pub reply: Forgotten,
    pub paths: Vec<RelPath>,
    /// The git objects that are versions of them.
    pub objects: Vec<String>,
    /// The checkpoints that changed them.
    pub changers: HashSet<String>,
    /// The names that those renamed them to.
    pub heirs: Vec<RelPath>,
}

fn cancelled() -> Error {
    Code::Cancelled.error("The call was cancelled.")
}

impl Workspace {
    pub fn forget(self: &Arc<Self>, request: ForgetRequest, stop: &Cancellation) -> Result<Forgotten> {
        // A bad request is refused before any waiting, and a damaged pack is mended by the attempt to read it.
        let look = || self.locked(|engine| engine.forget(&request, true));
        let foreseen = look().or_else(|error| if error.needs_repair { look() } else { Err(error) })?;
        if request.dry_run == Some(true) {
            return Ok(foreseen);
        }
        // Whoever holds one of these may be making another copy of the bytes.
        let _maintenance = self.lock_maintenance(stop)?.ok_or_else(cancelled)?;
        let _copying = Lock::wait_unless(&self.layout().copying_lock(), stop)?.ok_or_else(cancelled)?;
        self.locked(|engine| engine.forget(&request, false))
    }

    /// Ends what a crash has cut off. Needs the maintenance lock.
    pub(super) fn finish_forgetting(self: &Arc<Self>, stop: &AtomicBool) -> Result<()> {
        if !self.locked(|engine| Ok(engine.timeline.state.erasure.is_unfinished))? {
            return Ok(());
        }
        let copying = Lock::wait_unless(&self.layout().copying_lock(), stop)?;
        copying.map_or(Ok(()), |_lock| self.locked(Engine::wipe))
    }
}

impl Engine {
    fn forget(&mut self, request: &ForgetRequest, is_dry: bool) -> Result<Forgotten> {
        // Its rollback needs the bytes, and has some of them under temporary names in the workspace.
        self.require_recovered()?;
        let reply = match (&request.checkpoint, request.paths.is_some() || request.matching.is_some()) {
            (Some(id), false) => self.forget_checkpoint(id, is_dry)?,
            (None, true) => {
                let findings = self.foresee(request)?;
                if !is_dry && !findings.paths.is_empty() {
                    self.forget_paths(&findings)?;
                }
                findings.reply
            }
            _ => return Err(Code::BadRequest.error("forget needs either paths or a checkpoint.")),
        };
        if !is_dry && self.timeline.state.erasure.is_unfinished {
            self.wipe().map_err(|error| Error {
                message: format!(
                    "{} The bytes may still be on the disk. Tidy the store to finish.",
                    error.sentence()
                ),
                ..error
            })?;
        }
        Ok(reply)
    }

    fn forget_checkpoint(&mut self, id: &str, is_dry: bool) -> Result<Forgotten> {
        self.notice_crashes()?;
        let state = &self.timeline.state;
        let point = state.require_any(id)?;
        if Retention::new(state, 0).is_in_use(&point.checkpoint) {
            return Err(Code::Conflict.error(format!(
                "Checkpoint {id} is still under way, or a pending rewind needs it. End that first."
            )));
        }
        let reply =
            Forgotten { checkpoints: vec![super::foresight::affected(point)], ..Forgotten::default() };
        if !is_dry {
            self.rewrite_timeline(|state| state.apply(Record::Expire { checkpoint: id.into() }))?;
        }
        Ok(reply)
    }

    fn forget_paths(&mut self, findings: &Findings) -> Result<()> {
        let (paths, pack) = (PathSet::new(&findings.paths, self.volume.folds_case), self.store.writer());
        let (mut eraser, mut new) = (Eraser::new(&self.store.objects, &pack, &paths), HashMap::new());
        eraser.heirs = PathSet::new(&findings.heirs, self.volume.folds_case);
        for old in self.timeline.state.newest_first().into_iter().rev() {
            new.extend(Some((old, eraser.snapshot(old)?)).filter(|(old, id)| old != id));
        }
        drop(eraser);
        let written = pack.finish()?;
        self.store.publish(written)?;
        self.rewrite_timeline(|state| {
            state.replace_snapshots(&new);
            // The id of a hunk is a digest of its lines.
            let stays = |text: &String| !paths.covers(&path::from_text(text));
            state.review.undone.retain(|(path, _)| stays(path));
            let undid = state.points.values_mut().flat_map(|point| &mut point.checkpoint.details.undid);
            undid.flat_map(|undid| &mut undid.hunks).for_each(|hunks| hunks.retain(|hunk| stays(&hunk.path)));
            for point in
                state.points.values_mut().filter(|point| findings.changers.contains(&point.checkpoint.id))
            {
                point.checkpoint.details.summary = None;
            }
            let Erasure { paths, objects, .. } = &mut state.erasure;
            for (list, more) in [(paths, &findings.reply.paths), (objects, &findings.objects)] {
                list.extend(more.iter().cloned());
                list.sort_unstable();
                list.dedup();
            }
        })
    }

    /// The one step at which it happens.
    fn rewrite_timeline(&mut self, change: impl FnOnce(&mut State)) -> Result<()> {
        let state = &mut self.timeline.state;
        change(state);
        state.leases.clear();
        (state.erasure.edition, state.erasure.is_unfinished) = (state.erasure.edition + 1, true);
        let live = Retention::new(state, crate::os::now_ms()).live();
        // After a failure, what is in memory is not what is on the disk.
        self.timeline
            .compact(&live)
            .inspect_err(|_| self.timeline = Timeline::new(self.store.layout.timeline()))?;
        self.heed_erasure();
        Ok(())
    }

    /// Deletes all that no snapshot needs, wherever it is. Needs the locks of maintenance and of copying.
    fn wipe(&mut self) -> Result<()> {
        self.scanner.discard_cache(&self.store)?;
        let sweep = |engine: &mut Self| Sweep::begin(engine, Thoroughness::Erase)?.run_at_once(engine);
        match sweep(self) {
            Err(error) if error.needs_repair => self.store.repair().and_then(|()| sweep(self)),
            swept => swept,
        }?;
        self.store.objects.large.keep_only(&self.versions_in(self.timeline.state.newest_first())?)?;
        let pool = &self.repositories.site.pool;
        let pooled = pool.names();
        pool.remove_barred()?;
        self.release_git_objects(0)?;
        pool.sync(&pooled)?;
        self.store.remove_strays()?;
        self.store.lost_objects = true;
        self.timeline.append(vec![Record::Erasure(Erasure {
            is_unfinished: false,
            ..self.timeline.state.erasure.clone()
        })])?;
        // Only so that the stat cache is saved again.
        let _ = self.take(Take::default());
        Ok(())
    }

    pub fn capture_again(&mut self, request: CaptureAgain) -> Result<StillForgotten> {
        let mut erasure = self.timeline.state.erasure.clone();
        for text in &request.paths {
            let (path, count) = (self.forgettable(text)?, erasure.paths.len());
            let family = crate::sqlite::family(&path);
            let is_database = family.iter().all(|own| erasure.paths.contains(&path::to_text(own)));
            let again = PathSet::new(
                if is_database { family.to_vec() } else { vec![path.clone()] },
                self.volume.folds_case,
            );
            erasure.paths.retain(|own| !again.covers(&path::from_text(own)));
            if erasure.paths.len() == count {
                let message =
                    format!("{} is not among the forgotten paths, which status lists.", path::quoted(&path));
                return Err(Code::BadRequest.error(message).at(&path));
            }
        }
        erasure.objects.retain(|_| !erasure.paths.is_empty());
        erasure.edition += 1;
        let forgotten = erasure.paths.clone();
        self.timeline.append(vec![Record::Erasure(erasure)]).map(|()| StillForgotten { forgotten })
    }

    /// Catches up with what this process or another has forgotten. Tokens go, since they hold merged text.
    pub(super) fn heed_erasure(&mut self) {
        let Erasure { edition, paths, objects, .. } = &self.timeline.state.erasure;
        let is_same_edition = (self.erased.edition.0, &self.erased.edition.1) == (*edition, paths);
        if is_same_edition && self.erased.objects == objects.len() {
            return;
        }
        let site = &mut self.repositories.site;
        site.pool.bar(objects);
        self.erased.objects = objects.len();
        if !is_same_edition {
            self.erased.edition = (*edition, paths.clone());
            site.forgotten =
                PathSet::new(paths.iter().map(|text| path::from_text(text)), self.volume.folds_case).into();
            self.scanner.leave_out(&site.forgotten);
            self.repositories.forget();
            self.erased.traced.clear();
            self.tickets.clear();
        }
    }

    /// A forgotten file that git tracks gets new versions among its objects, and a snapshot has just linked those.
    pub(super) fn bar_staged(&mut self, repositories: Option<Oid>) -> Result<()> {
        let erasure = &self.timeline.state.erasure;
        let Some(id) = repositories.filter(|_| !erasure.paths.is_empty()) else { return Ok(()) };
        let paths: Vec<_> = erasure.paths.iter().map(|text| path::from_text(text)).collect();
        let mut tracer = Tracer::new(&self.repositories.site, &self.store.objects, &paths);
        tracer.seen = std::mem::take(&mut self.erased.traced);
        tracer.search_indexes(id)?;
        let (traced, mut found) = (std::mem::take(&mut tracer.seen), tracer.finish().0);
        found.retain(|id| erasure.objects.binary_search(id).is_err());
        if !found.is_empty() {
            let mut erasure = erasure.clone();
            erasure.objects.extend(found);
            erasure.objects.sort_unstable();
            self.repositories.site.pool.bar(&erasure.objects);
            self.repositories.site.pool.remove_barred()?;
            self.timeline.append(vec![Record::Erasure(erasure)])?;
        }
        self.erased.traced = traced;
        Ok(())
    }

    pub(super) fn unfinished_warning(&self) -> Option<Warning> {
        let message =
            "Forgetting was cut off, so the bytes may still be on the disk. Tidy the store to finish.";
        self.timeline.state.erasure.is_unfinished.then(|| Warning::new("FORGET_UNFINISHED", message))
    }
}
