//! Taking a snapshot: survey, check the limits, store, and only then put it on the timeline.

use std::collections::HashSet;

use super::{Engine, late};
use crate::api::{self, CheckpointState, SnapshotRequest};
use crate::error::{Code, Result};
use crate::os;
use crate::path::{self, RelPath};
use crate::repository;
use crate::scan::{Needs, Rules, Survey};
use crate::store::{Difference, Oid, Snapshot, refs, snapshot};
use crate::timeline::authorship::{self, Interval};
use crate::timeline::{Record, owners};

/// How far a turn under way may take the workspace past `maxFiles`, or as far again if that is more.
const FILES_OVERDRAFT: u64 = 200_000;

/// What a snapshot is for, which says how strictly the limits hold for it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Begin,
    /// Records a turn that began within the limits. It may overstep them, or that turn could not be undone.
    Finish,
    /// Shows what an undo would do. It may overstep the limits as far, and never costs history.
    Undo,
    /// Captures what one undo needs. No limit holds but the disk's size: that is how people get back under them.
    Rescue,
}

impl Purpose {
    pub fn stretch(self, limit: u64, overdraft: u64) -> u64 {
        match self {
            Self::Begin => limit,
            Self::Finish | Self::Undo => limit.saturating_add(overdraft),
            Self::Rescue => u64::MAX,
        }
    }

    pub fn is_undo(self) -> bool {
        matches!(self, Self::Undo | Self::Rescue)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Take<'a> {
    /// May trust the watcher.
    pub quick: bool,
    /// The id goes to a caller, who may come back with it at any time.
    pub pinned: bool,
    /// Quick ones are to follow.
    pub begins_turn: bool,
    /// Is called once the workspace has been read, and need no longer be still.
    pub once_read: Option<&'a (dyn Fn() + Sync)>,
    pub purpose: Purpose,
    /// The snapshot from just before a restore, and the restore's edits, which are no tool call's.
    pub after_restore: Option<(Oid, &'a [Difference])>,
    /// A snapshot that captures more than the rules say is for one preview only.
    pub needs: Option<&'a Needs>,
}

impl Engine {
    pub fn snapshot(&mut self, request: SnapshotRequest) -> Result<api::Snapshot> {
        let include = request.include.unwrap_or_default();
        self.root.relative_set(&include)?;
        let included = self.include(&include)?;
        let id = self.take(Take { quick: request.quick == Some(true), pinned: true, ..Take::default() })?;
        self.note_secrets(&included)?;
        let (skipped, warnings) = self.scanner.report();
        Ok(api::Snapshot { id: id.to_string(), skipped, warnings })
    }

    pub fn warm_up(&mut self) -> Result<()> {
        self.take(Take::default()).map(drop)
    }

    /// Has these paths captured from now on. Returns them as seen from the root.
    pub(super) fn include(&mut self, typed: &[String]) -> Result<Vec<String>> {
        let paths: Vec<RelPath> = typed.iter().flat_map(|text| self.root.written_by(text)).collect();
        let new = paths.iter().filter(|path| !self.timeline.state.included.contains(*path));
        let new: Vec<String> = new.map(|path| path::to_text(path)).collect();
        if !new.is_empty() {
            self.timeline.append_unsynced(vec![Record::Include { paths: new, secret: false }])?;
        }
        Ok(paths.iter().map(|path| path::to_text(path)).collect())
    }

    /// The id of a snapshot that this store has.
    pub(super) fn known(&self, id: &str) -> Result<Oid> {
        require_word("snapshot id", id)?;
        let known = Oid::parse(id).and_then(|oid| self.timeline.state.resolve(oid));
        known.ok_or_else(|| {
            Code::NoPoint.error(format!("This store has no snapshot {id:?}. It may have expired."))
        })
    }

    pub(super) fn take(&mut self, take: Take) -> Result<Oid> {
        self.settle_owed()?;
        if std::mem::take(&mut self.store.lost_objects) {
            self.scanner.forget_missing(&self.store.objects);
            self.repositories.forget();
        }
        let (no_needs, had_large) = (Needs::default(), self.scanner.totals().large > 0);
        let included = &self.timeline.state.included;
        let mut rules = Rules::new(
            &self.settings,
            self.volume.folds_case,
            &self.reserved,
            included,
            take.needs.unwrap_or(&no_needs),
            take.purpose.stretch(self.settings.max_files, self.settings.max_files.max(FILES_OVERDRAFT)),
        );
        rules.forgotten = self.repositories.site.forgotten.clone();
        // In rough steps, so that what is kept does not change with every write to the disk.
        rules.free_bytes =
            os::free_space(&self.store.layout.dir).map_or(0, |(free, _)| 1 << free.max(1).ilog2());
        let scanned = os::now_ns();
        let surveyed = self.scanner.survey(&rules, take.quick, &self.progress, &self.store.objects);
        let stored = surveyed.and_then(|survey| Ok((self.store_survey(&survey, take)?, survey)));
        if take.needs.is_none() {
            self.problem = stored.as_ref().err().filter(|error| error.code != Code::Cancelled).cloned();
        }
        let ((id, snapshot), survey) = stored.inspect_err(|error| {
            self.store.lost_objects = true;
            if error.code == Code::LimitExceeded {
                self.scanner.abandon_if_never_stored();
            }
        })?;

        let mut records = self.register(id, take.pinned)?;
        if take.needs.is_none() {
            let dead = self.dead_owners()?;
            if self.timeline.state.head != Some(id) {
                records.extend(self.attribute(id, &snapshot, &survey, &dead, take)?);
                records.push(Record::Head { id: Some(id) });
            }
            match take.quick && records.is_empty() {
                true => self.timeline.sync_foreign()?,
                false => self.timeline.append(records)?,
            }
            self.begin_interval(scanned);
            self.close_interrupted(&dead, Ok(id))?;
            if !take.quick && !take.begins_turn && self.timeline.state.open.is_empty() {
                self.scanner.rest();
            }
            self.scanner.save_cache(&self.store, false);
            if had_large && !self.settings.protect.has(api::Scope::Large) {
                // Maintenance tries again.
                let _ = self.release_large(0);
            }
        } else {
            self.timeline.append(records)?;
        }
        Ok(id)
    }

    fn store_survey(&mut self, survey: &Survey, take: Take) -> Result<(Oid, Snapshot)> {
        self.make_room(survey, take.purpose)?;
        if self.store.lost_objects {
            self.repositories.forget();
        }
        let pack = self.store.writer().in_haste(take.once_read.is_some());
        let (objects, outside) = (&self.store.objects, self.allowed_outside(&self.timeline.state.outside));
        let outside = self.scanner.outside.capture(
            outside.into_iter(),
            self.settings.max_file_bytes,
            objects,
            &pack,
        )?;
        let repositories = match self.settings.protect.has(api::Scope::Repository) {
            true => Some(self.repositories.capture(&survey.repositories, &pack)?),
            false => {
                self.repositories.forget();
                None
            }
        };
        let mut snapshot =
            self.scanner.capture(survey, &pack, &objects.large, &self.progress, take.once_read)?;
        (snapshot.annex.outside, snapshot.annex.repositories) = (outside, repositories);
        let id = snapshot.write(&pack)?;
        let written = pack.finish()?;
        self.store.publish(written)?;
        self.bar_staged(snapshot.annex.repositories)?;
        Ok((id, snapshot))
    }

    /// Gives a snapshot whose objects are durable its ref, and returns the record that makes it known.
    pub(super) fn register(&self, id: Oid, pinned: bool) -> Result<Vec<Record>> {
        let (state, time) = (&self.timeline.state, os::now_ms());
        match state.snapshots.get(&id) {
            None => refs::add(&self.store.layout, id, time)?,
            Some(known) if !pinned || (known.pinned.is_some() && state.head == Some(id)) => {
                return Ok(Vec::new());
            }
            Some(_) => {}
        }
        Ok(vec![Record::Snapshot { id, time, pinned }])
    }

    /// The processes that died with a turn or a call open, and by when.
    pub(super) fn dead_owners(&self) -> Result<Vec<(String, i64)>> {
        let state = &self.timeline.state;
        let of_turns =
            state.open_points().map(|point| point.checkpoint.details.owner.clone().unwrap_or_default());
        let named: HashSet<String> =
            of_turns.chain(state.writers.iter().map(|writer| writer.owner.clone())).collect();
        let death = |owner: String| {
            Some(owners::death(&self.store.layout, &owner).transpose()?.map(|time| (owner, time)))
        };
        named.into_iter().filter(|owner| *owner != self.owner.id).filter_map(death).collect()
    }

    /// Shares out what has changed since the last snapshot.
    fn attribute(
        &mut self,
        id: Oid,
        now: &Snapshot,
        survey: &Survey,
        dead: &[(String, i64)],
        Take { after_restore, .. }: Take,
    ) -> Result<Vec<Record>> {
        let (state, objects) = (&self.timeline.state, &self.store.objects);
        if state.writers.is_empty() && (state.open.is_empty() || survey.unannounced.is_empty()) {
            return Ok(Vec::new());
        }
        let compare = |before| {
            let earlier = Snapshot::read(objects, before)?;
            let mut differences = snapshot::compare_in_every_view(objects, &earlier, now)?;
            repository::differences(objects, &earlier, now, &mut differences)?;
            Ok((before, differences))
        };
        let (before, differences) = match after_restore
            .map(|(start, _)| start)
            .or(state.head)
            .ok_or_else(|| crate::error::corrupt("a snapshot is missing"))
            .and_then(compare)
        {
            Err(error) if error.code == Code::StoreCorrupt => {
                let at_risk = state.at_risk();
                return Ok(at_risk
                    .iter()
                    .filter_map(|id| state.get(id))
                    .map(|point| point.checkpoint.unprotected_by(&error).into())
                    .collect());
            }
            other => other?,
        };
        let after_death = dead
            .iter()
            .map(|(_, time)| *time)
            .min()
            .map(|time| late::changed_after(&self.root.path, time, &differences));
        let gathered = self.gather(before, (id, now), &differences);
        let interval = Interval {
            findings: &gathered.findings,
            stamps: &gathered.stamps,
            before,
            after: id,
            differences: &differences,
            unannounced: &survey.unannounced,
            restored: after_restore.map(|(_, edits)| edits),
            dead: &dead.iter().map(|(owner, _)| owner.clone()).collect::<Vec<_>>(),
            after_death: &after_death.unwrap_or_default(),
            folds_case: self.volume.folds_case,
            now: os::now_ms(),
        };
        Ok([gathered.records, authorship::attribute(&self.timeline.state, &interval)].concat())
    }

    /// Closes the turns and calls of dead processes, at a snapshot or for want of one.
    pub(super) fn close_interrupted(&mut self, dead: &[(String, i64)], at: Result<Oid>) -> Result<()> {
        let state = &self.timeline.state;
        let is_dead = |owner: &str| dead.iter().any(|(dead, _)| dead == owner);
        let calls = || state.writers.iter().filter(|writer| is_dead(&writer.owner));
        let mut records: Vec<Record> = Vec::new();
        if let Err(error) = &at {
            let late_work = calls().filter_map(|writer| state.get(&writer.checkpoint));
            records.extend(late_work.map(|point| Record::from(point.checkpoint.unprotected_by(error))));
        }
        for point in state
            .open_points()
            .filter(|point| is_dead(point.checkpoint.details.owner.as_deref().unwrap_or_default()))
        {
            records.push(point.checkpoint.ended(CheckpointState::Interrupted, &at).into());
        }
        records.extend(
            calls().map(|writer| Record::Close {
                session: writer.session.clone(),
                call: writer.call.id.clone(),
            }),
        );
        self.timeline.append_unsynced(records)
    }
}

pub fn require_word(what: &str, text: &str) -> Result<()> {
    if !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
    {
        return Ok(());
    }
    Err(Code::BadRequest
        .error(format!("{text:?} is not a {what}: those have only letters, digits, _ and -.")))
}
