//! Expires what is old, frees its space and merges small packs.
//!
//! The long part, copying, runs without the store's lock. Snapshots taken meanwhile may rely on objects that
//! looked unneeded, so those are copied too, under the lock, before any pack is deleted.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Engine, Workspace};
use crate::api::{AutoMaintenance, MaintainRequest, Maintained};
use crate::error::{Code, Doing, Result};
use crate::os;
use crate::os::disk::{self, Lock};
use crate::progress::Cancellation;
use crate::store::repack::Marks;
use crate::store::versions::{self, Retry};
use crate::store::{Objects, Oid, Written, refs};
use crate::timeline::{Record, Retention, owners, record};

pub const ROLL_UP_AT: usize = 48;
/// Copying a large pack is not worth it for less waste than this, in parts of a hundred.
const TOLERATED_WASTE: u64 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thoroughness {
    /// Merge the small packs, and drop nothing.
    RollUp,
    /// Merge the packs that hold like versions of a file, and drop nothing.
    Squeeze,
    /// Do both, and rewrite the packs that are wasteful.
    Usual,
    /// Leave no waste at all.
    Exact,
    /// The same, or fail: no want of room excuses it.
    Erase,
    /// Rewrite every pack.
    Full,
}

impl Thoroughness {
    fn drops(self) -> bool {
        !matches!(self, Self::RollUp | Self::Squeeze)
    }
}

pub struct Sweep {
    thoroughness: Thoroughness,
    retry: Retry,
    objects: Objects,
    /// Newest first.
    snapshots: Vec<Oid>,
}

/// A sweep whose new pack is written.
struct Copied {
    sweep: Sweep,
    old: Objects,
    marks: Marks,
    written: Option<Written>,
}

/// What the store knows of its own maintenance.
pub struct Upkeep {
    pub turns_since_maintenance: u64,
    pub bytes_after_repack: u64,
    pub warnings: Vec<crate::api::Warning>,
}

impl Engine {
    pub(super) fn upkeep(&self) -> Upkeep {
        let known = self.timeline.state.upkeep;
        Upkeep {
            turns_since_maintenance: known.turns,
            bytes_after_repack: known.bytes_after_repack,
            warnings: self.eviction_warning().into_iter().collect(),
        }
    }

    /// The maintenance that `autoMaintenance` asks for now, if any.
    pub fn maintenance_due(&self) -> Option<MaintainRequest> {
        let AutoMaintenance { enabled, check_every_turns, threshold_bytes } =
            self.settings.given.auto_maintenance.clone().unwrap_or_default();
        let known = self.timeline.state.upkeep;
        // A store that stays over the threshold is repacked in full again only once it has grown by a quarter.
        let much =
            threshold_bytes.unwrap_or(512 << 20).max(known.bytes_after_repack + known.bytes_after_repack / 4);
        let has_come = enabled != Some(false) && known.turns >= check_every_turns.unwrap_or(5);
        (has_come || self.timeline.state.erasure.is_unfinished)
            .then(|| MaintainRequest { full: Some(disk::tree_bytes(&self.store.layout.dir) >= much) })
    }

    fn note_maintenance(&mut self, was_full: bool) -> Result<()> {
        let (known, bytes) = (self.timeline.state.upkeep, disk::tree_bytes(&self.store.layout.dir));
        let bytes_after_repack = if was_full { bytes } else { bytes.min(known.bytes_after_repack) };
        self.timeline.append(vec![Record::Upkeep(record::Upkeep {
            is_maintained: true,
            turns: 0,
            bytes_after_repack,
            ..known
        })])
    }

    /// The snapshots of the operation under way, and of an interrupted restore.
    pub(super) fn needed_now(&self) -> Result<Vec<Oid>> {
        let journal = match self.journal() {
            // There is no telling which two it named.
            Err(error) if error.code == Code::StoreCorrupt => return Ok(self.timeline.state.newest_first()),
            journal => journal?,
        };
        Ok(journal
            .iter()
            .flat_map(|journal| [journal.before, journal.after])
            .chain(self.in_use.iter().copied())
            .collect())
    }

    /// Applies every limit but the quota.
    fn expire(&mut self) -> Result<()> {
        self.notice_crashes()?;
        let checkpoints = self.timeline.state.points.values().map(|point| &point.checkpoint);
        let sessions: BTreeSet<String> =
            checkpoints.flat_map(|point| point.members.iter().chain(&point.guests)).cloned().collect();
        self.apply_counts(sessions)?;
        self.store.mend_indexes()?;
        self.store.sweep_leftovers()?;
        let state = &self.timeline.state;
        let of_turns = state.open_points().filter_map(|point| point.checkpoint.details.owner.as_deref());
        let named: HashSet<&str> =
            of_turns.chain(state.writers.iter().map(|writer| &*writer.owner)).collect();
        owners::sweep(&self.store.layout, |owner| owner == self.owner.id || named.contains(owner))
    }
}

impl Sweep {
    /// Forgets the snapshots that nothing needs: first on the timeline, then as refs, and only later as objects.
    pub fn begin(engine: &mut Engine, thoroughness: Thoroughness) -> Result<Self> {
        if thoroughness.drops() {
            let mut live = Retention::new(&engine.timeline.state, os::now_ms()).live();
            live.extend(engine.needed_now()?);
            engine.timeline.compact(&live)?;
        }
        let objects = &engine.store.objects;
        // A ref to a lost commit would only make git refuse the whole store.
        let known = engine.timeline.state.snapshots.iter().filter(|(id, _)| objects.contains(**id));
        refs::replace_all(&engine.store.layout, known.map(|(id, known)| (*id, known.first_seen)))?;
        Ok(Self::of(engine, thoroughness))
    }

    fn of(engine: &Engine, thoroughness: Thoroughness) -> Self {
        // Version 0.1 left large objects whole in the packs that it merged.
        let may_be_old = !engine.timeline.state.upkeep.is_maintained && thoroughness != Thoroughness::RollUp;
        let retry = if may_be_old || thoroughness == Thoroughness::Full { Retry::Yes } else { Retry::No };
        Self {
            thoroughness,
            retry,
            objects: engine.store.objects.clone(),
            snapshots: engine.timeline.state.newest_first(),
        }
    }

    /// Frees what it can with no loss, for a caller that holds the store's lock. It writes nothing in vain.
    pub fn squeeze(engine: &mut Engine) -> Result<()> {
        Self::of(engine, Thoroughness::Squeeze).run_at_once(engine)
    }

    /// Needs no lock.
    fn copy(self, temporary: PathBuf, cancelled: &AtomicBool) -> Result<Copied> {
        let (objects, small) = (&self.objects, self.objects.small_packs());
        // A roll-up only wants to know which of its objects are versions of one path.
        let (searched, mut marks) = match self.thoroughness {
            Thoroughness::RollUp => (&small, Marks::within(&small)),
            _ => (objects, Marks::default()),
        };
        for id in &self.snapshots {
            marks.add(searched, *id, cancelled)?;
        }
        let alike =
            |merging: &Objects| objects.alike_packs(&marks, TOLERATED_WASTE, merging, self.retry, cancelled);
        let worth_rewriting = |tolerance| -> Result<Objects> {
            let anyway = objects.either(&small, &objects.wasteful_packs(&marks, tolerance));
            Ok(objects.either(&anyway, &alike(&anyway)?))
        };
        let mut old = match self.thoroughness {
            Thoroughness::RollUp => small.clone(),
            Thoroughness::Squeeze => alike(&Objects::default())?,
            Thoroughness::Usual => worth_rewriting(TOLERATED_WASTE)?,
            Thoroughness::Exact => worth_rewriting(0)?,
            Thoroughness::Erase => objects.wasteful_packs(&marks, 0),
            Thoroughness::Full => objects.clone(),
        };
        let to_copy = |old: &Objects| {
            let staying = objects.without(old);
            old.select(|oid| (!self.thoroughness.drops() || marks.contains(oid)) && !staying.contains(oid))
        };
        let dir = temporary.parent().unwrap_or(&temporary);
        if self.thoroughness != Thoroughness::Erase
            && old.stored_bytes(&to_copy(&old))
                > os::free_space(dir).doing("measure the free space of", dir)?.0 / 2
        {
            // With no room for a copy, only the packs that are nearly all waste can go.
            old = if self.thoroughness.drops() {
                objects.wasteful_packs(&marks, 75)
            } else {
                Objects::default()
            };
        }
        let written = versions::write(&old, to_copy(&old), &marks, self.retry, temporary, cancelled)?;
        Ok(Copied { sweep: self, old, marks, written })
    }

    /// For a caller that holds the store's lock and cannot wait.
    pub fn run_at_once(self, engine: &mut Engine) -> Result<()> {
        self.copy(engine.store.layout.temporary_pack(), &AtomicBool::new(false))?.finish(engine)
    }
}

impl Copied {
    fn finish(self, engine: &mut Engine) -> Result<()> {
        let Self { sweep, old, mut marks, written } = self;
        // A snapshot in need of room, a repair or git has been at the packs. What was copied is out of date.
        if !engine.store.objects.holds_all(&sweep.objects) {
            return written.map_or(Ok(()), Written::discard);
        }
        let mut new: Vec<PathBuf> = engine.store.publish(written)?.into_iter().collect();
        if sweep.thoroughness.drops() {
            if marks.has_gaps {
                marks = Marks::default();
            }
            let never = AtomicBool::new(false);
            for id in engine.timeline.state.newest_first() {
                marks.add(&engine.store.objects, id, &never)?;
            }
            let staying = engine.store.objects.without(&old.except(&new));
            let revived = old.select(|oid| marks.contains(oid) && !staying.contains(oid));
            let written = versions::write(
                &old,
                revived,
                &marks,
                Retry::No,
                engine.store.layout.temporary_pack(),
                &never,
            )?;
            new.extend(engine.store.publish(written)?);
        }
        // An unchanged pack comes out of a repack under the name that it had.
        engine.store.delete_packs(&old.except(&new))
    }
}

impl Workspace {
    /// Needs the maintenance lock.
    fn sweep(self: &Arc<Self>, sweep: Sweep, stop: &AtomicBool) -> Result<()> {
        let seen = sweep.objects.clone();
        let copied = sweep.copy(self.layout().temporary_repack(), stop);
        self.locked(|engine| match copied {
            Err(_) if stop.load(Relaxed) || !engine.store.objects.holds_all(&seen) => Ok(()),
            copied => copied?.finish(engine),
        })
    }

    pub fn maintain(self: &Arc<Self>, request: MaintainRequest, stop: &Cancellation) -> Result<Maintained> {
        self.maintain_as(|| Ok(Some(request)), stop)
    }

    /// Another maintenance may have done the work while this one waited for it.
    pub fn maintain_if_due(self: &Arc<Self>, stop: &Cancellation) -> Result<Option<Maintained>> {
        let mut due = None;
        let decide = || self.locked(|engine| Ok(engine.maintenance_due())).inspect(|now| due.clone_from(now));
        let maintained = self.maintain_as(decide, stop)?;
        Ok(due.map(|_| maintained))
    }

    /// Waits for any other maintenance of this store. Closing the workspace sets `stop`, which gives `None`.
    pub(super) fn lock_maintenance(&self, stop: &Cancellation) -> Result<Option<Lock>> {
        {
            let mut stops = self.maintaining.lock();
            stops.retain(|other| Arc::strong_count(other) > 1);
            stops.push(stop.clone());
            stop.fetch_or(self.closing.load(Relaxed), Relaxed);
        }
        disk::create_folders(&self.layout().dir)?;
        Lock::wait_unless(&self.layout().maintenance_lock(), stop)
    }

    /// If the workspace closes, it stops early and is no failure.
    fn maintain_as(
        self: &Arc<Self>,
        decide: impl FnOnce() -> Result<Option<MaintainRequest>>,
        stop: &Cancellation,
    ) -> Result<Maintained> {
        let (bytes_before, mut expired) = (disk::tree_bytes(&self.layout().dir), 0);
        if let Some(_lock) = self.lock_maintenance(stop)?
            && let Some(request) = decide()?
        {
            expired = self.tidy(request.full == Some(true), stop)?;
        }
        if stop.load(Relaxed) && !self.closing.load(Relaxed) {
            return Err(Code::Cancelled.error("The call was cancelled."));
        }
        Ok(Maintained { bytes_before, bytes_after: disk::tree_bytes(&self.layout().dir), expired })
    }

    /// Needs the maintenance lock. Returns how many checkpoints have expired.
    fn tidy(self: &Arc<Self>, is_full: bool, stop: &AtomicBool) -> Result<u64> {
        disk::remove(&self.layout().temporary_repack())?;
        self.finish_forgetting(stop)?;
        let mut expired = 0;
        let mut count_expired = |engine: &Engine, before: usize| {
            expired += before.saturating_sub(engine.timeline.state.points.len()) as u64;
        };
        let sweep = self.locked(|engine| {
            let before = engine.timeline.state.points.len();
            engine.expire()?;
            count_expired(engine, before);
            Sweep::begin(engine, if is_full { Thoroughness::Full } else { Thoroughness::Usual })
        })?;
        self.sweep(sweep, stop)?;
        if stop.load(Relaxed) {
            return Ok(expired);
        }
        // History goes for the quota's sake only if repacking has not made the room.
        let eviction = self.locked(|engine| {
            let before = engine.timeline.state.points.len();
            let frees_space = engine.apply_quota()?;
            count_expired(engine, before);
            frees_space.then(|| Sweep::begin(engine, Thoroughness::Exact)).transpose()
        })?;
        eviction.map_or(Ok(()), |sweep| self.sweep(sweep, stop))?;
        self.maintain_large(stop)?;
        self.locked(|engine| engine.release_git_objects(0))?;
        self.locked(|engine| engine.note_maintenance(is_full))?;
        Ok(expired)
    }

    /// Every lookup tries every pack, and only versions within one pack can be deltas. So small packs are merged
    /// without anyone asking, when they are many or hold much.
    pub(super) fn roll_up_if_due(self: &Arc<Self>, engine: &mut Engine) {
        let (count, small) = (engine.store.objects.pack_count(), engine.store.objects.small_packs());
        // A roll-up goes through every snapshot, so the more there are, the longer it is put off.
        let much = ((16 << 20) + (128 << 10) * engine.timeline.state.snapshots.len() as u64).min(256 << 20);
        if count < ROLL_UP_AT && (small.pack_count() < 4 || small.bytes() < much) {
            engine.roll_up_at = 0;
        } else if count >= engine.roll_up_at && !self.closing.load(Relaxed) {
            // One that fails, or finds maintenance under way, is tried again some packs later.
            engine.roll_up_at = count + ROLL_UP_AT / 3;
            let _ = self.in_background(move |workspace| {
                if let Ok(Some(_lock)) = Lock::attempt(&workspace.layout().maintenance_lock()) {
                    let sweep = workspace.locked(|engine| Sweep::begin(engine, Thoroughness::RollUp));
                    let _ = sweep.and_then(|sweep| workspace.sweep(sweep, &workspace.closing));
                }
                let engine = &mut *workspace.engine.lock();
                if !engine.store.objects.holds_all(&small) {
                    engine.roll_up_at = 0;
                }
            });
        }
    }
}
