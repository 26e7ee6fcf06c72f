//! Keeps the store within `maxStoreBytes` and off the last of the disk, before a snapshot writes anything.

use std::sync::atomic::AtomicBool;

use super::Engine;
use super::maintenance::{Sweep, Thoroughness};
use super::snapshots::Purpose;
use crate::api::Warning;
use crate::error::{Code, Doing, Error, Result};
use crate::os;
use crate::scan::{Survey, Totals};
use crate::store::PackWriter;
use crate::store::repack::Marks;
use crate::timeline::record::{Eviction, Upkeep};
use crate::timeline::{Record, Retention};

/// When the disk looks too full for more than this, there is no time to see how well it compresses.
const WORTH_MEASURING: u64 = 256 << 20;

/// How far a turn under way may take the store past its quota.
const OVERDRAFT: u64 = 1 << 30;

pub fn size_text(bytes: u64) -> String {
    match bytes {
        ..0x400 => format!("{bytes} bytes"),
        0x400..0x10_0000 => format!("{} KiB", bytes >> 10),
        0x10_0000..0x4000_0000 => format!("{:.1} MiB", bytes as f64 / 1_048_576.0),
        _ => format!("{:.1} GiB", bytes as f64 / 1_073_741_824.0),
    }
}

impl Engine {
    /// What the store takes beside its packs: the timeline, refs, the stat cache and git's own files.
    fn overhead(&self, files: u64) -> u64 {
        self.timeline.bytes() + self.timeline.state.snapshots.len() as u64 * 100 + files * 100 + 4096
    }

    fn refusal(&self, problem: String, advice: &str) -> Error {
        let largest = self.scanner.largest_folders(|totals| totals.bytes, size_text);
        Code::LimitExceeded.error(format!("{problem}{largest} {advice}"))
    }

    fn over_quota(&self, what: String) -> Error {
        let problem =
            format!("{what} does not fit in maxStoreBytes ({}).", size_text(self.settings.max_store_bytes));
        self.refusal(
            problem,
            "Add folders to exclude, raise maxStoreBytes, or take the names off old checkpoints.",
        )
    }

    pub(super) fn make_room(&mut self, survey: &Survey, purpose: Purpose) -> Result<()> {
        if !survey.changed {
            return Ok(());
        }
        let Totals { files, bytes, unread_files, unread_bytes, .. } = survey.totals;
        let at_most = unread_bytes + unread_bytes / 100 + (unread_files + files.min(10_000)) * 200 + 4096;
        let stretched = purpose.stretch(self.settings.max_store_bytes, OVERDRAFT);
        let may_overdraw = purpose != Purpose::Begin && self.taken(files) + at_most <= stretched;
        if bytes > self.settings.max_store_bytes && !may_overdraw {
            return Err(self.over_quota(format!("The workspace, at {},", size_text(bytes))));
        }
        let needed = self.check_disk(survey, at_most, purpose)?;
        // An undo costs nobody's history, and nor does a workspace that cannot fit whatever goes.
        if purpose.is_undo() || bytes > self.settings.max_store_bytes || self.fits(files, needed) {
            return Ok(());
        }
        match self.free_space_for(survey)? {
            Some(needed) if !may_overdraw => Err(self
                .over_quota(format!("A snapshot of {}, beside those that must be kept,", size_text(needed)))),
            _ => Ok(()),
        }
    }

    /// Returns a size that the snapshot will not exceed.
    fn check_disk(&mut self, survey: &Survey, at_most: u64, purpose: Purpose) -> Result<u64> {
        let dir = self.store.layout.dir.clone();
        let measure = || os::free_space(&dir).doing("measure the free space of", &dir);
        let (mut free, total) = measure()?;
        if at_most + os::disk_reserve(total) > free
            && self.release_large(at_most).and_then(|_| self.release_git_objects(at_most)).is_ok()
        {
            free = measure()?.0;
        }
        let usable = free.saturating_sub(if purpose.is_undo() { 0 } else { os::disk_reserve(total) });
        let is_worth_measuring = at_most > usable && survey.totals.unread_bytes <= WORTH_MEASURING;
        let needed = if is_worth_measuring { self.measure(survey)? } else { at_most };
        if needed <= usable {
            return Ok(needed);
        }
        let (dir, needed, free) = (dir.display(), size_text(needed), size_text(free));
        let problem = format!(
            "A snapshot of {needed} would leave the disk of dataDir nearly full: {dir} has {free} free."
        );
        Err(self.refusal(problem, "Free some space, move dataDir, or add folders to exclude."))
    }

    fn taken(&self, files: u64) -> u64 {
        self.store.objects.bytes() + self.overhead(files)
    }

    fn fits(&self, files: u64, needed: u64) -> bool {
        needed == 0
            || self.taken(files) + needed
                <= self.settings.max_store_bytes.saturating_add(self.store.overdraft)
    }

    /// Repacks, and only then drops history, until the snapshot fits. If it cannot, returns the snapshot's size.
    fn free_space_for(&mut self, survey: &Survey) -> Result<Option<u64>> {
        let (files, mut needed) = (survey.totals.files, self.measure(survey)?);
        if !self.fits(files, needed) {
            Sweep::squeeze(self)?;
        }
        for _ in 0..2 {
            if self.fits(files, needed) || !self.drop_oldest(needed + self.overhead(files))? {
                break;
            }
            Sweep::begin(self, Thoroughness::Exact)?.run_at_once(self)?;
            // Dropping old snapshots can take objects that the new one shares, so it is measured again.
            self.scanner.forget_missing(&self.store.objects);
            needed = self.measure(survey)?;
        }
        Ok((!self.fits(files, needed)).then_some(needed))
    }

    /// What the snapshot would add to the store, found by making it without writing.
    fn measure(&mut self, survey: &Survey) -> Result<u64> {
        let pack = PackWriter::new(&self.store.objects, None);
        self.scanner.capture(survey, &pack, &self.store.objects.large, &self.progress, None)?.write(&pack)?;
        self.scanner.forget_missing(&self.store.objects);
        Ok(pack.bytes())
    }

    /// Applies `maxStoreBytes` outside a snapshot. Returns whether a sweep has something to free.
    pub(super) fn apply_quota(&mut self) -> Result<bool> {
        let files = self.scanner.file_count();
        self.store.overdraft = 0;
        Ok(self.taken(files) > self.settings.max_store_bytes && self.drop_oldest(self.overhead(files))?)
    }

    /// Expires the oldest checkpoints until, after a sweep, `extra` more bytes fit. If not even dropping all
    /// that may go would do, it drops nothing and returns false.
    fn drop_oldest(&mut self, extra: u64) -> Result<bool> {
        let retention = Retention::new(&self.timeline.state, os::now_ms());
        let (mut marks, never) = (Marks::default(), AtomicBool::new(false));
        let mut weigh = |snapshots: &[_]| {
            snapshots.iter().map(|id| marks.add(&self.store.objects, *id, &never)).sum::<Result<u64>>()
        };
        let named = weigh(&retention.named())?;
        let passing = weigh(&[retention.protected(), self.needed_now()?].concat())?;
        // What overdrew the quota stays for a while, as the latest snapshot or for a redo. That must not stop all
        // snapshots after it.
        let is_overdrawn = named + passing > self.settings.max_store_bytes;
        self.store.overdraft = if is_overdrawn { passing.min(OVERDRAFT) } else { 0 };
        let quota = self.settings.max_store_bytes.saturating_add(self.store.overdraft);
        let mut total = extra + named + passing;
        if total > quota {
            return Ok(false);
        }
        // A little more goes than must, so that the next snapshots do not each pay for a sweep.
        let target = total.max(quota - quota / 16);
        let mut removals = Vec::new();
        for item in retention.expendable() {
            if removals.is_empty() {
                total += weigh(&item.snapshots)?;
            }
            removals.extend((total > target).then_some(item.removal));
        }
        self.evict(removals)?;
        Ok(true)
    }

    /// The removals and the news of them are one line, so that neither is there without the other.
    fn evict(&mut self, mut removals: Vec<Record>) -> Result<()> {
        if removals.is_empty() {
            return Ok(());
        }
        let checkpoints =
            removals.iter().filter(|record| matches!(record, Record::Expire { .. })).count() as u64;
        let earlier =
            self.recent_eviction().map_or((0, 0), |earlier| (earlier.checkpoints, earlier.snapshots));
        let eviction = Some(Eviction {
            time: os::now_ms(),
            quota: self.settings.max_store_bytes,
            checkpoints: earlier.0 + checkpoints,
            snapshots: earlier.1 + removals.len() as u64 - checkpoints,
        });
        removals.push(Record::Upkeep(Upkeep { eviction, ..self.timeline.state.upkeep }));
        self.timeline.append(removals)
    }

    /// An eviction is news for a week, or until the quota is raised.
    fn recent_eviction(&self) -> Option<Eviction> {
        const WEEK_MS: u64 = 7 * 24 * 3600 * 1000;
        self.timeline.state.upkeep.eviction.filter(|eviction| {
            os::now_ms().saturating_sub(eviction.time) < WEEK_MS
                && self.settings.max_store_bytes <= eviction.quota
        })
    }

    pub(super) fn eviction_warning(&self) -> Option<Warning> {
        let Eviction { checkpoints, snapshots, quota, .. } = self.recent_eviction()?;
        let (count, noun) =
            if checkpoints > 0 { (checkpoints, "checkpoint") } else { (snapshots, "snapshot") };
        let what = if count == 1 { format!("{noun} was") } else { format!("{count} {noun}s were") };
        let message = format!(
            "The store reached maxStoreBytes ({}), so this workspace's oldest {what} dropped. \
             To keep more, raise maxStoreBytes or add folders to exclude.",
            size_text(quota)
        );
        Some(Warning::new("HISTORY_EVICTED", message))
    }
}
