//! Follows one file back through all the snapshots of a timeline, and through its renames.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::{Found, find};
use crate::api::review::Author;
use crate::api::{CheckpointKind, FileDiff, FileStatus};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::plan::History;
use crate::progress::Progress;
use crate::store::folder::differ;
use crate::store::{Entry, Objects, Oid, Reason};
use crate::timeline::{OwnedChange, Point, Share};

/// How many intervals are looked at together. A rename wastes the rest of them.
const BATCH: usize = 256;

struct Writer {
    author: Author,
    changes: Vec<OwnedChange>,
    /// All the paths that it changed, if its summary has them. Then most checkpoints cost no read.
    paths: Option<Vec<(String, Option<Counts>)>>,
}

/// The lines that were added and deleted.
type Counts = [u64; 2];

/// From one snapshot to the next.
struct Interval {
    before: Oid,
    after: Oid,
    time: u64,
    /// That of its first change, or of whatever came next.
    order: u64,
    /// Positions among the writers, and among their changes. What none of them has a share in is by others.
    shares: Vec<(usize, usize)>,
    /// It leads to the snapshot that a restore was planned on, which may be older than `before`.
    may_go_back: bool,
    /// A checkpoint that is unprotected or has expired lies in it.
    unrecorded: bool,
}

/// All that it takes to follow a file, so that it can be done without the store's lock.
pub struct Past {
    pub objects: Objects,
    writers: Vec<Writer>,
    /// Oldest first, and without a break.
    intervals: Vec<Interval>,
    /// The oldest snapshot, and its time.
    start: (Oid, u64),
}

#[derive(Clone)]
pub struct State {
    pub snapshot: Oid,
    pub path: RelPath,
    pub entry: Option<Entry>,
    pub is_secret: bool,
}

/// What one checkpoint did to the file, or others between two snapshots.
pub struct Transition<'a> {
    pub author: Option<&'a Author>,
    pub time: u64,
    pub uncertain: bool,
    /// Having no author does not make it a change by others.
    pub unrecorded: bool,
    /// If its checkpoint has counted them already.
    pub counts: Option<Counts>,
    /// `None` for the file as it was first seen.
    pub before: Option<State>,
    pub after: State,
}

fn listed_paths(point: &Point) -> Option<Vec<(String, Option<Counts>)>> {
    let summary = point.checkpoint.details.summary.as_ref()?;
    let (gaps, scoped) = (summary.gaps.as_ref()?, summary.scoped.as_ref());
    let is_whole = summary.changes == point.changes.len()
        && summary.file_count == summary.files.len() as u64
        && scoped.is_none_or(|scoped| scoped.count == scoped.files.len() as u64)
        && gaps.count == gaps.listed.len() as u64;
    let files = summary.files.iter().chain(scoped.iter().flat_map(|scoped| &scoped.files));
    let counts = |file: &FileDiff| {
        let is_text = file.status != FileStatus::Uncovered && file.binary.or(file.oversized).is_none();
        (is_text && file.old_path.is_none()).then_some([file.additions, file.deletions])
    };
    let paths = files.flat_map(|file| {
        file.old_path.iter().chain([&file.path]).map(move |own| (own.clone(), counts(file)))
    });
    is_whole.then(|| paths.chain(gaps.listed.iter().map(|gap| (gap.path.clone(), None))).collect())
}

/// Nothing is known of a file outside until a file tool has named it.
fn is_unseen(entry: Option<Entry>) -> bool {
    entry.and_then(Entry::uncovered) == Some(Reason::Unsupported)
}

/// Where a history ends. The workspace may have been the same at several moments.
#[derive(Clone, Copy)]
pub struct Until {
    pub time: u64,
    /// If the moment is a checkpoint's, its last order by then.
    pub order: Option<u64>,
}

impl Past {
    /// All of the history and then `end`, or only what led to that snapshot.
    pub fn of<'a>(
        objects: Objects,
        points: impl Iterator<Item = &'a Point>,
        end: Oid,
        until: Option<Until>,
    ) -> Result<Self> {
        // Orders are given out without a break, so one that is missing was that of something lost.
        let (mut recorded, mut next_order) = (Vec::new(), 0);
        let (mut writers, mut events) = (Vec::new(), Vec::new());
        for point @ Point { checkpoint, .. } in points {
            let (details, changes) = (&checkpoint.details, point.changes_of(None)?);
            let orders = point.changes.iter().map(|change| change.order).chain([checkpoint.order]);
            next_order = orders.clone().fold(next_order, |next, order| next.max(order.saturating_add(1)));
            if details.unprotected.is_none() && point.snapshots().all(|id| objects.contains(id)) {
                recorded.extend(orders);
            }
            let start = details.before.filter(|_| checkpoint.kind != CheckpointKind::Restore);
            events.extend(start.map(|start| (checkpoint.order, [start; 2], checkpoint.time, None)));
            for (number, change) in changes.iter().enumerate() {
                let time = change.call.as_ref().map_or(checkpoint.time, |call| call.started + call.ms);
                events.push((
                    change.order,
                    change.part_of.unwrap_or([change.before, change.after]),
                    time,
                    Some((writers.len(), number)),
                ));
            }
            let author = Author {
                id: checkpoint.id.clone(),
                kind: checkpoint.kind,
                session: checkpoint.session.clone(),
                seq: checkpoint.seq,
                time: checkpoint.time,
                turn: details.turn,
                prompt: details.prompt.clone(),
                label: details.label.clone(),
            };
            writers.push(Writer { author, changes, paths: listed_paths(point) });
        }
        // One lost snapshot must not cost the whole history.
        events.retain(|(_, snapshots, ..)| snapshots.iter().all(|id| objects.contains(*id)));
        events.sort_by_key(|(order, ..)| *order);
        if let Some(Until { time, order }) = until {
            let mut reaching = events.iter().enumerate().filter(|(_, (_, [_, after], ..))| *after == end);
            let reached = match order {
                Some(order) => reaching.find(|(_, own)| own.0 >= order),
                None => reaching.next_back(),
            };
            let is_earlier = |own: &(u64, _, u64, _)| order.map_or(own.2 <= time, |order| own.0 <= order);
            events.truncate(reached.map_or_else(|| events.partition_point(is_earlier), |(last, _)| last + 1));
            next_order = events.last().map_or(0, |last| last.0 + 1);
        }
        events.push((next_order, [end; 2], until.map_or_else(crate::os::now_ms, |until| until.time), None));
        recorded.sort_unstable();
        let lacked_below =
            |order: u64| order.saturating_sub(recorded.partition_point(|own| *own < order) as u64);
        let mut lacked = lacked_below(events[0].0);

        let start = (events[0].1[0], events[0].2);
        let (mut intervals, mut last, mut is_open) = (Vec::<Interval>::new(), start.0, false);
        for (order, [before, after], time, share) in events {
            let by_restore =
                share.is_some_and(|(writer, _)| writers[writer].author.kind == CheckpointKind::Restore);
            match (intervals.last_mut(), share) {
                (Some(same), Some(share)) if is_open && (same.before, same.after) == (before, after) => {
                    same.shares.push(share)
                }
                _ => {
                    let gap = Interval {
                        before: last,
                        after: before,
                        time,
                        order,
                        shares: Vec::new(),
                        may_go_back: by_restore,
                        unrecorded: lacked_below(order) > lacked,
                    };
                    intervals.extend((last != before).then_some(gap));
                    let own = |share| Interval {
                        before,
                        after,
                        time,
                        order,
                        shares: vec![share],
                        may_go_back: false,
                        unrecorded: false,
                    };
                    intervals.extend(share.map(own));
                }
            }
            (last, is_open, lacked) = (after, share.is_some() && !by_restore, lacked_below(order));
        }
        Ok(Self { objects, writers, intervals, start })
    }

    fn owner(&self, interval: &Interval, path: &String) -> Option<(&Writer, &OwnedChange)> {
        let mut shares = interval
            .shares
            .iter()
            .map(|&(writer, change)| (&self.writers[writer], &self.writers[writer].changes[change]));
        shares.find(|(_, change)| match &change.share {
            Share::All => true,
            Share::Only(paths) => paths.contains(path),
            Share::Except(paths) => !paths.contains(path),
        })
    }

    /// The entries at both ends of those of these intervals in which the path may have changed.
    fn look_up(&self, intervals: &[Interval], path: &[u8]) -> Result<HashMap<Oid, Found>> {
        let text = path::to_text(path);
        let may_differ = |interval: &&Interval| {
            let listed = self.owner(interval, &text).and_then(|(writer, _)| writer.paths.as_ref());
            listed.is_none_or(|paths| {
                paths.iter().any(|(own, _)| path::is_within(text.as_bytes(), own.as_bytes()))
            })
        };
        let ends = intervals.iter().filter(may_differ).flat_map(|own| [own.before, own.after]);
        let ends: HashSet<Oid> = ends.collect();
        ends.into_par_iter().map(|id| Ok((id, find(&self.objects, id, path)?))).collect()
    }

    /// If these changes renamed a file to or from `path`: its two states, and the order at which that began.
    fn renamed(&self, changes: &[OwnedChange], path: &[u8]) -> Result<Option<([State; 2], u64)>> {
        let History { chains, renames, .. } = History::of(&self.objects, changes)?;
        let found = || {
            let (new, old) = renames.files.iter().find(|(new, old)| *new == path || *old == path)?;
            let (first, last) = (chains.get(old)?.changes.first()?, chains.get(new)?.changes.last()?);
            Some((old, &changes[*first], new, &changes[*last]))
        };
        let Some((old, first, new, last)) = found() else { return Ok(None) };
        Ok(Some(([self.state(first.before, old)?, self.state(last.after, new)?], first.order)))
    }

    fn state(&self, snapshot: Oid, path: &[u8]) -> Result<State> {
        let Found { entry, is_secret } = find(&self.objects, snapshot, path)?;
        Ok(State { snapshot, path: path.to_vec(), entry, is_secret })
    }

    /// Newest first.
    pub fn transitions(&self, path: &[u8], progress: &Progress) -> Result<Vec<Transition<'_>>> {
        let (mut path, mut rest, mut found) = (path.to_vec(), &self.intervals[..], Vec::<Transition>::new());
        let _packs = self.objects.keep_open(rest.len());
        while !rest.is_empty() {
            progress.check()?;
            let batch = &rest[rest.len().saturating_sub(BATCH)..];
            let (entries, text) = (self.look_up(batch, &path)?, path::to_text(&path));
            for interval in batch.iter().rev() {
                rest = &rest[..rest.len() - 1];
                let (Some(&old), Some(&new)) = (entries.get(&interval.before), entries.get(&interval.after))
                else {
                    continue;
                };
                if !differ(old.entry, new.entry) || is_unseen(new.entry) {
                    continue;
                }
                let state = |snapshot, Found { entry, is_secret }| State {
                    snapshot,
                    path: path.clone(),
                    entry,
                    is_secret,
                };
                let (mut before, mut after) = (state(interval.before, old), state(interval.after, new));
                let (old, new) = (old.entry, new.entry);
                let (owner, mut renamed_at) = (self.owner(interval, &text), None);
                if old.is_none() || new.is_none() {
                    progress.check()?;
                    let by_others = [OwnedChange::whole(interval.order, interval.before, interval.after)];
                    match self.renamed(owner.map_or(&by_others[..], |(writer, _)| &writer.changes), &path)? {
                        Some(([was, became], order)) if became.path == path && old.is_none() => {
                            (before, renamed_at) = (was, Some(order.min(interval.order)))
                        }
                        Some(([was, became], _)) if was.path == path && new.is_none() => after = became,
                        _ => {}
                    }
                }
                let mut listed = owner.iter().flat_map(|(writer, _)| &writer.paths).flatten();
                let next = Transition {
                    counts: listed.find_map(|(own, counts)| counts.filter(|_| *own == text)),
                    author: owner.map(|(writer, _)| &writer.author),
                    time: interval.time,
                    uncertain: owner
                        .is_some_and(|(_, change)| change.is_uncertain(&path) || change.part_of.is_some()),
                    unrecorded: interval.unrecorded,
                    before: (!is_unseen(old)).then(|| before.clone()),
                    after,
                };
                add_earlier(&mut found, next, interval.may_go_back);
                if let Some(order) = renamed_at {
                    // A gap has the order of what follows it, so one before the rename's first change stays.
                    let is_earlier =
                        |own: &Interval| own.order < order || (own.order == order && own.shares.is_empty());
                    (path, rest) = (before.path, &rest[..rest.partition_point(is_earlier)]);
                    break;
                }
            }
        }
        let (snapshot, time) = self.start;
        let after = self.state(snapshot, &path)?;
        if !is_unseen(after.entry) {
            found.push(Transition {
                author: None,
                time,
                uncertain: false,
                unrecorded: false,
                counts: None,
                before: None,
                after,
            });
        }
        // A checkpoint's counts are those of all its transitions together.
        let mut shares: HashMap<&String, usize> = HashMap::new();
        found
            .iter()
            .filter_map(|own| own.author)
            .for_each(|author| *shares.entry(&author.id).or_default() += 1);
        for own in found.iter_mut().filter(|own| own.author.is_some_and(|author| shares[&author.id] > 1)) {
            own.counts = None;
        }
        found.retain(|own| own.before.is_some() || own.after.entry.is_some());
        Ok(found)
    }
}

/// What one checkpoint did with nobody in between is one transition, or none if it ends where it began.
fn add_earlier<'a>(found: &mut Vec<Transition<'a>>, earlier: Transition<'a>, may_go_back: bool) {
    let continues = |later: &mut Transition| match (later.author, earlier.author) {
        (Some(later), Some(earlier)) => later.id == earlier.id,
        (None, None) => {
            may_go_back && earlier.before.as_ref().is_some_and(|own| !differ(own.entry, later.after.entry))
        }
        _ => false,
    };
    let joined = match found.pop_if(continues) {
        Some(later) => {
            Transition { before: earlier.before, uncertain: later.uncertain || earlier.uncertain, ..later }
        }
        None => earlier,
    };
    let is_change =
        |before: &State| before.path != joined.after.path || differ(before.entry, joined.after.entry);
    if joined.before.as_ref().is_none_or(is_change) {
        found.push(joined);
    }
}
