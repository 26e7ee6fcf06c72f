//! Restoring and recovering: the order of steps that makes a restore all or nothing.

use std::collections::HashSet;

use super::Engine;
use super::snapshots::{Purpose, Take};
use super::tickets::Ticket;
use crate::api::{CheckpointKind, Guard, Phase, Recovered, RestoreRecord, RestoreRequest, Restored, Scopes};
use crate::error::{Code, Doing, Error, Result};
use crate::os::{self, Departed, Dir};
use crate::plan::Plan;
use crate::repository::{Shift, Undo};
use crate::restore::{Journal, Restorer};
use crate::store::folder::USUAL_FOLDER_MODE;
use crate::store::{Annex, Difference, Entry, ObjectKind, Oid, Rewrite, Snapshot, large, outside};
use crate::timeline::record::{Checkpoint, Details};
use crate::timeline::{OwnedChange, Record};
use crate::{path, plan};

/// An uncovered folder that is moved counts as one.
fn is_file(entry: Option<Entry>) -> bool {
    entry.is_some_and(|entry| !entry.is_folder())
}

impl Engine {
    /// The journal of a restore that did not finish.
    pub(super) fn journal(&self) -> Result<Option<Journal>> {
        let finished = self.timeline.state.last_restore.as_ref();
        Ok(Journal::read(&self.store.layout)?.filter(|journal| finished != Some(&journal.name())))
    }

    pub(super) fn is_interrupted(&self) -> Result<bool> {
        match self.journal() {
            Err(error) if error.code == Code::StoreCorrupt => Ok(true),
            journal => Ok(journal?.is_some()),
        }
    }

    pub(super) fn require_recovered(&self) -> Result<()> {
        let message =
            "An earlier restore was interrupted, and files may be half restored. Run recover first.";
        if self.is_interrupted()? { Err(Code::RecoveryNeeded.error(message)) } else { Ok(()) }
    }

    fn with_restorer<T>(&self, view: Scopes, work: impl FnOnce(&Restorer) -> Result<T>) -> Result<T> {
        let root = Dir::open(&self.root.path).doing("open the workspace", &self.root.path)?;
        work(&Restorer {
            root: &root,
            volume: self.volume,
            objects: &self.store.objects.in_view(view),
            progress: &self.progress,
        })
    }

    pub fn restore(&mut self, request: RestoreRequest, guard: Guard) -> Result<Restored> {
        self.require_alone(&guard)?;
        let RestoreRequest { token, record } = request;
        self.require_recovered()?;
        self.ticket(&token, record.as_ref().map(|record| &record.session))?.plan.refuse_conflicts()?;
        self.ticket(&token, record.as_ref().map(|record| &record.session))?
            .git
            .require_unlocked(&self.repositories.site, &self.store.objects)?;
        let ticket = self.tickets.remove(&token).expect("it was there a line ago");
        let Plan { edits, moves, outside, view, .. } = &ticket.plan;
        let moved: HashSet<_> = moves.iter().map(|own| &own.from).collect();
        let rewritten = edits.iter().map(|edit| &edit.path).filter(|path| !moved.contains(path));
        if let Some((path, holder)) = self.databases_in_use(rewritten).iter().next() {
            let refusal = plan::in_use(path, holder);
            self.tickets.insert(token, ticket);
            return Err(refusal);
        }
        let files = |keep: fn(&Difference) -> bool| {
            edits
                .iter()
                .chain(outside)
                .filter(|edit| keep(edit))
                .map(|edit| path::to_text(&edit.path))
                .collect()
        };
        let mut restored = Restored {
            before: ticket.base.to_string(),
            after: ticket.base.to_string(),
            written: files(|edit| is_file(edit.after)),
            deleted: files(|edit| is_file(edit.before) && !is_file(edit.after)),
            checkpoint: None,
            outcome: None,
        };
        Undo::report(&ticket.plan, &mut restored);
        // An id that goes to a caller of the engine stays. On a timeline, its checkpoint keeps it.
        let pinned = record.is_none();
        if edits.is_empty() && outside.is_empty() && !ticket.git.writes() {
            let records = self.register(ticket.base, pinned)?;
            return self.timeline.append(records).map(|()| restored);
        }

        if ticket.makes_root {
            let mode = self.scanner.root_mode().unwrap_or(USUAL_FOLDER_MODE);
            Dir::create(&self.root.path, mode).doing("make the workspace", &self.root.path)?;
        }
        // Only a scan can tell that a large file has been written and given its old time.
        let has_large = edits.iter().any(|edit| edit.before.and_then(Entry::large).is_some());
        let must_look = has_large || !self.timeline.state.writers.is_empty();
        let around = Take { quick: true, purpose: Purpose::Undo, ..Take::default() };
        // What open calls have changed so far is theirs, even where the restore is about to write.
        let start = match must_look.then(|| self.take(around)) {
            Some(Err(error)) if error.code == Code::LimitExceeded => None,
            taken => taken.transpose()?,
        };
        self.in_use.extend(start);
        self.progress.start(Phase::Restore, restored.written.len() as u64);
        // If a file has changed behind an unchanged stamp, the next preview must not be fooled again.
        edits.iter().for_each(|edit| self.scanner.distrust(&edit.path));
        let (checked, checked_outside) = self.with_restorer(*view, |restorer| {
            Ok((restorer.check(edits, moves)?, restorer.check_outside(outside)?))
        })?;
        self.secure_large(edits)?;
        let after = self.store_outcome(&ticket)?;
        let journal = Journal { restore: os::random(), before: ticket.base, after, view: *view };
        Shift::of(&self.repositories.site, &self.store.objects, &journal, false)?.check()?;
        let records =
            [self.register(journal.before, pinned)?, self.register(journal.after, pinned)?].concat();
        self.timeline.append(records)?;

        let hold = record.as_ref().and_then(|record| Some((record.session.clone(), record.hold.clone()?)));
        let checkpoint = record.map(|record| self.restore_checkpoint(record, &journal, &ticket));
        restored.after = journal.after.to_string();
        restored.checkpoint = checkpoint.as_ref().map(|checkpoint| checkpoint.id.clone());
        let mut records =
            vec![Record::Restored { restore: journal.name() }, Record::Head { id: Some(journal.after) }];
        records.extend(
            self.timeline.state.hunk_records((&restored.written, &ticket.undid), ticket.plan.rejected()),
        );
        if let Some(checkpoint) = checkpoint {
            let (id, change) = (
                checkpoint.id.clone(),
                OwnedChange::whole(checkpoint.order + 1, journal.before, journal.after),
            );
            records.extend([checkpoint.into(), Record::Change { checkpoint: id, change }]);
        }
        records.extend(
            hold.and_then(|(session, hold)| self.new_hold(session, hold, restored.checkpoint.as_ref())),
        );
        let mut departed = Departed::default();
        let done = journal.write(&self.store.layout).and_then(|()| {
            Shift::of(&self.repositories.site, &self.store.objects, &journal, false)?.apply(|| {
                self.with_restorer(*view, |restorer| {
                    departed = restorer.apply(&journal, &checked, moves)?;
                    restorer.apply_outside(&journal, checked_outside)
                })
            })
        });
        // The restore has happened once this line of the timeline is durable, and not before.
        if let Err(error) = done.and_then(|()| self.timeline.append(records)) {
            return Err(self.give_up(&journal, error));
        }
        self.departed = departed;
        // A journal that stays, or comes back after a power cut, is known by the timeline to be finished.
        let _ = os::disk::remove(&self.store.layout.journal());
        if let Some(start) = start {
            // Without it, the open calls get only what a restored ignore rule has uncovered.
            let _ = self.take(Take { after_restore: Some((start, edits)), ..around });
        }
        Ok(restored)
    }

    /// Stores the workspace as the plan will leave it, before it is so.
    fn store_outcome(&mut self, Ticket { base, plan, git, .. }: &Ticket) -> Result<Oid> {
        let (objects, pack) = (&self.store.objects, self.store.writer());
        for text in
            plan.edits.iter().chain(&plan.outside).filter_map(|edit| plan.merged.get(&edit.after?.blob()?))
        {
            pack.add(ObjectKind::Blob, text)?;
        }
        let before = Snapshot::read(objects, *base)?;
        let size_of =
            |oid| plan.merged.get(&oid).map_or_else(|| objects.size(oid), |text| Ok(text.len() as u64));
        let root = Rewrite { objects, pack: &pack, aside: &plan.aside, size_of: &size_of }
            .apply(before.root, &plan.edits)?;
        let mut versions = large::read_list(objects, before.annex.large)?;
        for Difference { before, after, .. } in &plan.edits {
            let gone = versions.iter().position(|version| Some(*version) == before.and_then(Entry::large));
            gone.map(|position| versions.swap_remove(position));
            versions.extend(after.and_then(Entry::large));
        }
        let mut outside = outside::read(objects, before.annex.outside)?;
        outside.extend(plan.outside.iter().map(|edit| (edit.path.clone(), edit.after)));
        let annex = Annex {
            large: large::write_list(&pack, versions)?,
            outside: outside::write(&pack, &outside)?,
            repositories: git.store(objects, &pack)?.or(before.annex.repositories),
        };
        let restored_from = plan.going().any(|file| file.scope.is_some()).then_some(*base);
        let git = git.after.clone().map_or(before.git, |(state, _)| state);
        let id = Snapshot { root, git, annex, moves: plan.moves.clone(), restored_from }.write(&pack)?;
        let written = pack.finish()?;
        self.store.publish(written)?;
        Ok(id)
    }

    fn restore_checkpoint(&self, record: RestoreRecord, journal: &Journal, ticket: &Ticket) -> Checkpoint {
        let details = Details {
            before: Some(journal.before),
            after: Some(journal.after),
            data: record.data,
            undid: Some(ticket.undid.clone()),
            ..Details::default()
        };
        let draft = self.timeline.state.draft(CheckpointKind::Restore, &record.session, record.seq, details);
        Checkpoint { guests: record.also.unwrap_or_default(), ..draft }
    }

    /// Rolls a failed restore back, and says how that went.
    fn give_up(&mut self, journal: &Journal, error: Error) -> Error {
        match self.roll_back(journal) {
            Ok(_) if error.code == Code::PreviewStale => error,
            Ok(_) => Error { message: format!("{} Nothing was changed.", error.sentence()), ..error },
            Err(second) => {
                let message = format!(
                    "{} Taking the restore back failed too. {} Run recover.",
                    error.sentence(),
                    second.sentence()
                );
                Error { code: Code::RecoveryNeeded, message, ..error }
            }
        }
    }

    fn roll_back(&mut self, journal: &Journal) -> Result<Recovered> {
        self.progress.start(Phase::Restore, 0);
        let recovered = Shift::of(&self.repositories.site, &self.store.objects, journal, true)?
            .roll_back(|| self.with_restorer(journal.view, |restorer| restorer.roll_back(journal)))?;
        Journal::remove(&self.store.layout)?;
        Ok(recovered)
    }

    pub fn recover(&mut self, guard: Guard) -> Result<Recovered> {
        self.require_alone(&guard)?;
        let nothing = Recovered { files: Vec::new(), spared: Vec::new() };
        match self
            .journal()
            .and_then(|journal| journal.map_or(Ok(nothing), |journal| self.roll_back(&journal)))
        {
            // The way back is lost. Keeping the journal would only bar every later restore.
            Err(error) if error.code == Code::StoreCorrupt => {
                Journal::remove(&self.store.layout)?;
                let message = format!(
                    "{} The interrupted restore could not be taken back: check your files.",
                    error.sentence()
                );
                Err(Error { message, ..error })
            }
            other => other,
        }
    }
}
