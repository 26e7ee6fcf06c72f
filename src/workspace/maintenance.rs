//! Expires what is old, frees its space and merges small packs.
//!
//! The long part, copying, runs without the store's lock. Snapshots taken meanwhile may rely on objects that
//! looked unneeded, so those are copied too, under the lock, before any pack is deleted.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::{Engine, Workspace};
use crate::api::{MaintainRequest, Maintained};
use crate::error::{Code, Doing, Result};
use crate::os;
use crate::os::disk::{self, Lock};
use crate::store::repack::{self, Marks};
use crate::store::{Objects, Oid, Written, refs};
use crate::timeline::{Record, Retention, owners, record};

pub const ROLL_UP_AT: usize = 48;
/// Copying a large pack is not worth it for less waste than this, in parts of a hundred.
const TOLERATED_WASTE: u64 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thoroughness {
    /// Merge the small packs, and drop nothing.
    RollUp,
    /// Also rewrite the packs that are wasteful.
    Usual,
    /// Leave no waste at all.
    Exact,
    /// Rewrite every pack.
    Full,
}

pub struct Sweep {
    thoroughness: Thoroughness,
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

    fn note_maintenance(&mut self, was_full: bool) -> Result<()> {
        let (known, bytes) = (self.timeline.state.upkeep, disk::tree_bytes(&self.store.layout.dir));
        let bytes_after_repack = if was_full { bytes } else { bytes.min(known.bytes_after_repack) };
        self.timeline.append(vec![Record::Upkeep(record::Upkeep { turns: 0, bytes_after_repack, ..known })])
    }

    /// The snapshots of the operation under way, and of an interrupted restore.
    pub(super) fn needed_now(&self) -> Result<Vec<Oid>> {
        let journal = match self.journal() {
            // There is no telling which two it named.
            Err(error) if error.code == Code::StoreCorrupt => return Ok(self.newest_first()),
            journal => journal?,
        };
        Ok(journal
            .iter()
            .flat_map(|journal| [journal.before, journal.after])
            .chain(self.in_use.iter().copied())
            .collect())
    }

    fn newest_first(&self) -> Vec<Oid> {
        let state = &self.timeline.state;
        let mut ids: Vec<_> = state
            .snapshots
            .iter()
            .map(|(id, known)| (Some(*id) == state.head, known.first_seen, *id))
            .collect();
        ids.sort_unstable();
        ids.into_iter().rev().map(|(.., id)| id).collect()
    }

    /// Applies every limit, and returns how thorough the sweep after it must be at least.
    fn expire(&mut self) -> Result<Thoroughness> {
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
        owners::sweep(&self.store.layout, |owner| owner == self.owner.id || named.contains(owner))?;
        Ok(if self.apply_quota()? { Thoroughness::Exact } else { Thoroughness::Usual })
    }
}

impl Sweep {
    /// Forgets the snapshots that nothing needs: first on the timeline, then as refs, and only later as objects.
    pub fn begin(engine: &mut Engine, thoroughness: Thoroughness) -> Result<Self> {
        if thoroughness != Thoroughness::RollUp {
            let mut live = Retention::new(&engine.timeline.state, os::now_ms()).live();
            live.extend(engine.needed_now()?);
            engine.timeline.compact(&live)?;
        }
        let objects = engine.store.objects.clone();
        // A ref to a lost commit would only make git refuse the whole store.
        let known = engine.timeline.state.snapshots.iter().filter(|(id, _)| objects.contains(**id));
        refs::replace_all(&engine.store.layout, known.map(|(id, known)| (*id, known.first_seen)))?;
        Ok(Self { thoroughness, objects, snapshots: engine.newest_first() })
    }

    /// Needs no lock.
    fn copy(self, temporary: PathBuf, cancelled: &AtomicBool) -> Result<Copied> {
        let (objects, small) = (&self.objects, self.objects.small_packs());
        let mut marks = Marks::default();
        for id in &self.snapshots {
            // A roll-up only wants to know which of its objects are versions of one path.
            marks.add(
                if self.thoroughness == Thoroughness::RollUp { &small } else { objects },
                *id,
                cancelled,
            )?;
        }
        let mut old = match self.thoroughness {
            Thoroughness::RollUp => small,
            Thoroughness::Usual => objects.wasteful_packs(&marks, TOLERATED_WASTE, &small),
            Thoroughness::Exact => objects.wasteful_packs(&marks, 0, &small),
            Thoroughness::Full => objects.clone(),
        };
        let to_copy = |old: &Objects| {
            let staying = objects.without(old);
            old.select(|oid| {
                (self.thoroughness == Thoroughness::RollUp || marks.contains(oid)) && !staying.contains(oid)
            })
        };
        let dir = temporary.parent().unwrap_or(&temporary);
        if old.stored_bytes(&to_copy(&old))
            > os::free_space(dir).doing("measure the free space of", dir)?.0 / 2
        {
            // With no room for a copy, only the packs that are nearly all waste can go.
            old = if self.thoroughness == Thoroughness::RollUp {
                Objects::default()
            } else {
                objects.wasteful_packs(&marks, 75, &Objects::default())
            };
        }
        let written = repack::write(&old, to_copy(&old), &marks, temporary, cancelled)?;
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
        if sweep.thoroughness != Thoroughness::RollUp {
            if marks.has_gaps {
                marks = Marks::default();
            }
            let never = AtomicBool::new(false);
            for id in engine.newest_first() {
                marks.add(&engine.store.objects, id, &never)?;
            }
            let staying = engine.store.objects.without(&old.except(&new));
            let revived = old.select(|oid| marks.contains(oid) && !staying.contains(oid));
            let written = repack::write(&old, revived, &marks, engine.store.layout.temporary_pack(), &never)?;
            new.extend(engine.store.publish(written)?);
        }
        // An unchanged pack comes out of a repack under the name that it had.
        engine.store.delete_packs(&old.except(&new))
    }
}

impl Workspace {
    /// Needs the maintenance lock.
    fn sweep(self: &Arc<Self>, begin: impl FnOnce(&mut Engine) -> Result<Sweep> + Send) -> Result<()> {
        let sweep = self.locked(begin)?;
        let seen = sweep.objects.clone();
        let copied = sweep.copy(self.layout.temporary_repack(), &self.closing);
        self.locked(|engine| match copied {
            Err(_) if self.closing.load(Relaxed) || !engine.store.objects.holds_all(&seen) => Ok(()),
            copied => copied?.finish(engine),
        })
    }

    /// Waits for any other maintenance of this store. If the workspace closes, it stops early.
    pub fn maintain(self: &Arc<Self>, request: MaintainRequest) -> Result<Maintained> {
        let (bytes_before, mut expired) = (disk::tree_bytes(&self.layout.dir), 0);
        disk::create_folders(&self.layout.dir)?;
        while !self.closing.load(Relaxed) {
            let Some(_lock) = Lock::attempt(&self.layout.maintenance_lock())? else {
                std::thread::sleep(Duration::from_millis(20));
                continue;
            };
            disk::remove(&self.layout.temporary_repack())?;
            self.sweep(|engine| {
                let count = engine.timeline.state.points.len();
                let at_least = engine.expire()?;
                expired = count.saturating_sub(engine.timeline.state.points.len()) as u64;
                Sweep::begin(engine, if request.full == Some(true) { Thoroughness::Full } else { at_least })
            })?;
            if !self.closing.load(Relaxed) {
                self.locked(|engine| engine.note_maintenance(request.full == Some(true)))?;
            }
            break;
        }
        Ok(Maintained { bytes_before, bytes_after: disk::tree_bytes(&self.layout.dir), expired })
    }

    /// Every lookup tries every pack, so their number is kept down without anyone asking.
    pub(super) fn roll_up_if_due(self: &Arc<Self>, engine: &mut Engine) {
        let count = engine.store.objects.pack_count();
        if count < ROLL_UP_AT {
            engine.roll_up_at = ROLL_UP_AT;
        } else if count >= engine.roll_up_at && !self.closing.load(Relaxed) {
            // One that fails, or finds maintenance under way, is tried again some packs later.
            engine.roll_up_at = count + ROLL_UP_AT / 3;
            let _ = self.in_background(|workspace| {
                if let Ok(Some(_lock)) = Lock::attempt(&workspace.layout.maintenance_lock()) {
                    let _ = workspace.sweep(|engine| Sweep::begin(engine, Thoroughness::RollUp));
                }
            });
        }
    }
}
