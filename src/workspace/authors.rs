//! Who made a change: gathers the evidence for an interval, tells each row, and takes a person's word for it.

use std::collections::{HashMap, HashSet};

use super::Engine;
use crate::api::CallKind;
use crate::api::authors::{Claim, Processes, RowAuthor, Watch};
use crate::error::{Code, Result};
use crate::evidence::{Ear, Part};
use crate::os::Stamp;
use crate::path::{self, RelPath};
use crate::plan::History;
use crate::sqlite;
use crate::store::{Difference, Entry, ObjectKind, Oid, Rewrite, Snapshot};
use crate::timeline::authorship::{Findings, Stage};
use crate::timeline::record::Writer;
use crate::timeline::{OwnedChange, Record};

/// Each costs a snapshot for each of its parts. Further files that both have written stay whole, and uncertain.
const MOST_PARTED_FILES: usize = 32;

/// What `attribute` needs to know beside the differences.
#[derive(Default)]
pub struct Gathered {
    pub findings: Vec<Findings>,
    pub stamps: HashMap<RelPath, Stamp>,
    /// They make the snapshots of the findings' stages known.
    pub records: Vec<Record>,
}

/// What a row with these names knows of its author. `changes` are those of `history`.
pub fn author_of(
    history: &History,
    changes: &[OwnedChange],
    names: [Option<&String>; 2],
) -> Option<RowAuthor> {
    let names: Vec<_> = names.into_iter().flatten().map(|text| (text, path::from_text(text))).collect();
    let by_command =
        |change: &OwnedChange| change.call.as_ref().is_some_and(|call| call.kind != CallKind::File);
    let mut own: Vec<(usize, &OwnedChange, &String)> = Vec::new();
    for (text, path) in names.iter().rev() {
        let positions = history.chains.get(path).into_iter().flat_map(|chain| &chain.changes);
        own.extend(positions.filter_map(|n| Some((*n, changes.get(*n)?, *text))));
    }
    own.retain(|(_, change, _)| by_command(change) || change.uncertain);
    own.sort_by_key(|(position, ..)| *position);
    let is_open = |change: &OwnedChange, text: &String| change.uncertain || change.claims.contains_key(text);
    let mut open: Vec<_> = own.iter().filter(|(_, change, text)| is_open(change, text)).collect();
    if open.is_empty() {
        open.extend(own.last());
    }
    let &&(_, change, text) = open.last()?;
    let watches = own.iter().filter(|(_, change, text)| !is_open(change, text));
    let mut orders: Vec<u64> = open.iter().map(|(_, change, _)| change.order).collect();
    orders.dedup();
    Some(RowAuthor {
        changes: orders,
        tool: change.call.as_ref().map(|call| call.tool.clone()),
        command: change.call.as_ref().filter(|_| by_command(change)).and_then(|call| call.summary.clone()),
        time: change.written_at(text),
        doubt: change.doubt,
        claimed: change.claims.get(text).copied(),
        watch: watches.map(|(_, change, _)| change.watch.unwrap_or(Watch::None)).min(),
    })
}

impl Engine {
    fn ear(&self) -> Option<Ear> {
        let base = self.timeline.state.head?;
        let (root, objects) = (self.root.path.clone(), self.store.objects.clone());
        Some(Ear { root, listener: self.scanner.listener(), objects, base })
    }

    /// For a call that has just been opened, at a snapshot that has just been taken.
    pub(super) fn watch_processes(&mut self, writer: &Writer, Processes { mark }: Processes) {
        let ear = self.ear();
        self.evidence.watch(writer, mark, ear);
    }

    /// For each new snapshot of the whole workspace.
    pub(super) fn begin_interval(&mut self, scanned: i64) {
        if self.evidence.is_watching() {
            let ear = self.ear();
            self.evidence.start_over(ear, scanned);
        }
    }

    pub(super) fn gather(
        &mut self,
        before: Oid,
        now: (Oid, &Snapshot),
        differences: &[Difference],
    ) -> Gathered {
        if self.timeline.state.writers.iter().all(|writer| writer.call.kind == CallKind::File) {
            return Gathered::default();
        }
        let stamped: Vec<_> = differences.iter().map(|own| (own, self.scanner.stamp_at(&own.path))).collect();
        let stamps = stamped.iter().filter_map(|(own, stamp)| Some((own.path.clone(), (*stamp)?))).collect();
        let (objects, pack, mut files) = (&self.store.objects, self.store.writer(), 0);
        // Another process's snapshot may have come between, and then the versions that were read began earlier.
        let may_part = self.evidence.base() == Some(before);
        let store = |difference: &Difference, parts: &[Part]| {
            files += 1;
            let stage = |Part { end, doubt }: &Part| {
                let Some(version) = end else {
                    return Ok(Stage { after: now.0, doubt: *doubt, stamp: None });
                };
                let oid = pack.add(ObjectKind::Blob, &version.contents)?;
                let after = Some(Entry::File { oid, mode: version.stamp.mode, origin: 0 });
                let rewrite = Rewrite {
                    objects,
                    pack: &pack,
                    aside: &HashSet::new(),
                    size_of: &|oid| objects.size(oid),
                };
                let root = rewrite.apply(now.1.root, &[Difference { after, ..difference.clone() }])?;
                let after = Snapshot { root, ..now.1.clone() }.write(&pack)?;
                Ok(Stage { after, doubt: *doubt, stamp: Some(version.stamp) })
            };
            let is_ordinary = crate::store::Browser::new(objects, now.1.root).get(&difference.path).ok()?;
            is_ordinary.and_then(Entry::blob).filter(|_| may_part && files <= MOST_PARTED_FILES)?;
            parts.iter().map(stage).collect::<Result<_>>().ok()
        };
        let mut findings = self.evidence.findings(objects, &stamped, store);
        let ids: HashSet<Oid> =
            findings.iter().flat_map(|own| own.stages.values()).flatten().map(|stage| stage.after).collect();
        let stored = pack.finish().and_then(|written| self.store.publish(written)).and_then(|_| {
            ids.iter()
                .filter(|id| **id != now.0)
                .map(|id| self.register(*id, false))
                .collect::<Result<Vec<_>>>()
        });
        if stored.is_err() {
            findings.iter_mut().for_each(|own| own.stages.clear());
        }
        Gathered { findings, stamps, records: stored.unwrap_or_default().concat() }
    }

    pub fn claim(&mut self, Claim { paths, changes, party }: Claim) -> Result<()> {
        let named = self.row_paths(&paths)?;
        let (mut found, mut records) = (Vec::new(), Vec::new());
        let orders: HashSet<u64> = changes.into_iter().collect();
        let turns = self.timeline.state.points.values();
        for point in turns.filter(|point| point.checkpoint.kind == crate::api::CheckpointKind::Turn) {
            let own: Vec<_> = point.changes.iter().filter(|change| orders.contains(&change.order)).collect();
            // Calls that overlapped each have the change.
            let is_same = |change: &&OwnedChange| {
                own.iter().any(|other| (other.before, other.after) == (change.before, change.after))
            };
            let changes: Vec<u64> = point.changes.iter().filter(is_same).map(|change| change.order).collect();
            if !changes.is_empty() {
                records.push((point.checkpoint.id.clone(), changes));
            }
            found.extend(own.into_iter().cloned());
        }
        if found.len() < orders.len() {
            return Err(Code::NoPoint.error("There is no such change. It may have expired."));
        }
        let objects = &self.store.objects.in_view(crate::api::Scopes::ALL);
        let mut changed: HashSet<RelPath> = HashSet::new();
        for change in found {
            changed.extend(History::of(objects, &[change])?.chains.into_keys());
        }
        // A database goes with its logs.
        let family = named.iter().flat_map(|path| sqlite::family(path));
        let is_changed = |path: &RelPath| changed.contains(path);
        let paths: Vec<String> = family.filter(is_changed).map(|path| path::to_text(&path)).collect();
        if paths.is_empty() {
            return Err(Code::BadRequest.error("These changes have no such file."));
        }
        let record =
            |(checkpoint, changes)| Record::Claim { checkpoint, changes, paths: paths.clone(), party };
        self.timeline.append(records.into_iter().map(record).collect())
    }
}
