//! The timeline written afresh, from what its records add up to.

use std::collections::HashSet;

use super::record::{Checkpoint, Details, OwnedChange, Record};
use super::state::{Point, State, damage};
use crate::api::CheckpointState;
use crate::path;
use crate::store::Oid;

/// What is left of a checkpoint whose own line is lost.
fn stub(checkpoint: &Checkpoint) -> Record {
    let Details { turn, before, ref label, .. } = checkpoint.details;
    let details =
        Details { turn, before, label: label.clone(), unprotected: Some(damage()), ..Details::default() };
    Checkpoint { state: CheckpointState::Closed, details, ..checkpoint.clone() }.into()
}

impl State {
    /// The lines that give this state, less the snapshots that are not `live`. A checkpoint shares its line with
    /// all its changes, and replaces a stub from further up: so it is whole, or it is listed as unprotected.
    pub fn to_lines(&self, live: &HashSet<Oid>, now: u64) -> Vec<Vec<Record>> {
        // It is there twice, since its loss would have a secret captured again.
        let erasure = (self.erasure.edition > 0).then(|| Record::Erasure(self.erasure.clone()));
        let mut records = vec![Record::Head { id: self.head }];
        records.extend(erasure.clone().into_iter().chain(self.alias_records(live)));
        for (&id, known) in self.snapshots.iter().filter(|(id, _)| live.contains(id)) {
            records.push(Record::Snapshot {
                id,
                time: known.first_seen,
                pinned: known.pinned == Some(known.first_seen),
            });
            let later = known.pinned.filter(|time| *time != known.first_seen);
            records.extend(later.map(|time| Record::Snapshot { id, time, pinned: true }));
        }
        for (set, secret) in [(&self.included, false), (&self.secret, true)] {
            records.push(Record::Include {
                paths: set.iter().map(|path| path::to_text(path)).collect(),
                secret,
            });
        }
        let paths: Vec<_> = self.outside.iter().map(|path| path::to_text(path)).collect();
        records.extend((!paths.is_empty()).then_some(Record::Outside { paths }));
        let leases = self.leases.iter().filter(|(_, until)| **until > now);
        records.extend(leases.map(|(id, until)| Record::Lease { snapshots: vec![*id], until: *until }));
        records.extend(self.points.values().map(|point| stub(&point.checkpoint)));
        let mut lines: Vec<Vec<Record>> = records.into_iter().map(|record| vec![record]).collect();
        for Point { checkpoint, changes, .. } in self.points.values() {
            let change = |change: &OwnedChange| Record::Change {
                checkpoint: checkpoint.id.clone(),
                change: change.clone(),
            };
            lines
                .push(std::iter::once(checkpoint.clone().into()).chain(changes.iter().map(change)).collect());
        }
        let mut records: Vec<Record> = self.writers.iter().cloned().map(Record::Open).collect();
        let hold = |(session, ids): (&String, &Vec<String>)| Record::Hold {
            session: session.clone(),
            checkpoints: ids.clone(),
        };
        records.extend(self.holds.iter().map(hold));
        records.extend(self.last_restore.clone().map(|restore| Record::Restored { restore }));
        records.extend(self.review_records());
        records.extend(erasure);
        records.push(Record::Upkeep(self.upkeep));
        lines.extend(records.into_iter().map(|record| vec![record]));
        lines
    }
}
