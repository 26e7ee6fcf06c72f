//! Takes a history's steps back from a state, newest first, and keeps what others have done since.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::history::{History, Span};
use super::names::{BRANCHES, HEAD, STASH, STASH_LOG, is_within};
use super::sections;
use super::steps::{self, Item, Step};
use super::unit::{State, Unit};
use crate::error::Result;
use crate::path;
use crate::plan;
use crate::store::{Entry, ObjectKind, Objects, Oid};

pub const COMMITTED_SINCE: &str = "committed-since";
pub const DELETED: &str = "deleted";
pub const EDITED: &str = "edited";

pub type Blobs = HashMap<Oid, Vec<u8>>;

#[derive(Clone, Copy, Default)]
pub struct Note {
    pub conflict: Option<&'static str>,
    pub merged: bool,
    pub uncertain: bool,
}

pub struct Reverted<'a> {
    objects: &'a Objects,
    may_merge: bool,
    /// With every conflict overwritten.
    pub wanted: State,
    pub notes: BTreeMap<Step, Note>,
    /// What merges have made.
    pub blobs: Blobs,
}

pub fn blob(objects: &Objects, blobs: &Blobs, entry: Option<&Entry>) -> Result<Vec<u8>> {
    let read = |oid| blobs.get(&oid).cloned().map_or_else(|| objects.read(oid, ObjectKind::Blob), Ok);
    entry.and_then(|entry| entry.blob()).map_or(Ok(Vec::new()), read)
}

/// The stash's entries, oldest first: the lines of its log without the id that came before.
pub fn stash_entries(objects: &Objects, blobs: &Blobs, unit: &Unit) -> Result<Vec<Vec<u8>>> {
    let log = blob(objects, blobs, unit.own.get(STASH_LOG))?;
    Ok(log
        .split(|byte| *byte == b'\n')
        .filter_map(|line| line.get(41..).filter(|rest| rest.len() > 40))
        .map(<[u8]>::to_vec)
        .collect())
}

impl<'a> Reverted<'a> {
    pub fn of(objects: &'a Objects, history: &History, now: &State, may_merge: bool) -> Result<Self> {
        let mut reverted =
            Self { objects, may_merge, wanted: now.clone(), notes: BTreeMap::new(), blobs: Blobs::new() };
        for span in history.spans.iter().rev() {
            for step in steps::between(objects, &span.before, &span.after)? {
                if let Some((step, note)) = reverted.take_back(history, span, step)? {
                    let known = reverted.notes.entry(step).or_default();
                    known.conflict = known.conflict.or(note.conflict);
                    (known.merged, known.uncertain) =
                        (known.merged || note.merged, known.uncertain || span.uncertain);
                }
            }
        }
        Ok(reverted)
    }

    /// All that is noted of a step, and for a whole, of the steps in it.
    pub fn note(&self, step: &Step) -> Note {
        let within = self.notes.iter().filter(|(own, _)| {
            *own == step || (step.item == Item::Whole && is_within(&own.place, &step.place))
        });
        within.fold(Note::default(), |sum, (_, note)| Note {
            conflict: sum.conflict.or(note.conflict),
            merged: sum.merged || note.merged,
            uncertain: sum.uncertain || note.uncertain,
        })
    }

    fn take_back(&mut self, history: &History, span: &Span, step: Step) -> Result<Option<(Step, Note)>> {
        let [now, before, after] =
            [&self.wanted, &span.before, &span.after].map(|state| state.get(&step.place).cloned());
        let opaque = |reason: &str| {
            Ok(Some((Step { item: Item::Opaque(reason.into()), ..step.clone() }, Note::default())))
        };
        let conflict = match (&step.item, now, before, after) {
            (Item::Opaque(reason), ..) => return opaque(reason),
            (Item::Whole, ..) if steps::are_alike(&self.wanted, &span.before, &step.place) => {
                return Ok(None);
            }
            // Nobody wants a repair undone.
            (Item::Whole, _, Some(before), Some(_))
                if steps::is_corrupt(&before) && history.by_calls.contains(&step) =>
            {
                return opaque(super::refs::CORRUPT);
            }
            (Item::Whole, ..) if steps::are_alike(&self.wanted, &span.after, &step.place) => None,
            (Item::Whole, None, ..) => Some(DELETED),
            (Item::Whole, Some(now), _, after) => {
                Some(if after.is_some_and(|after| after.refs == now.refs) { EDITED } else { COMMITTED_SINCE })
            }
            (item, Some(now), Some(before), Some(after)) => {
                if let Some(problem) = &now.about.problem {
                    return opaque(problem);
                } else if item.is_same(self.objects, &now, &before)? {
                    return Ok(None);
                } else if item.is_same(self.objects, &now, &after)? {
                    None
                } else if let Some(merged) = self.merge(item, &now, &before, &after)? {
                    self.wanted.insert(step.place.clone(), Arc::new(Unit { is_edited: true, ..merged }));
                    return Ok(Some((step, Note { merged: true, ..Note::default() })));
                } else if self
                    .notes
                    .keys()
                    .any(|outer| outer.item == Item::Whole && is_within(&step.place, &outer.place))
                {
                    // The repository comes back as one row, so it comes with what others have done in it.
                    return Ok(None);
                } else {
                    Some(self.conflict(item, &now, &after)?)
                }
            }
            _ => return opaque(DELETED),
        };
        step.copy(self.objects, &span.before, &mut self.wanted)?;
        Ok(Some((step, Note { conflict, ..Note::default() })))
    }

    fn conflict(&self, item: &Item, now: &Unit, after: &Unit) -> Result<&'static str> {
        let is_commit =
            |value: &Option<String>| value.as_ref().is_some_and(|value| !value.starts_with("ref:"));
        Ok(match item {
            Item::File(path) if !now.own.contains_key(path) => DELETED,
            Item::Ref(name) => match [now.value_of(self.objects, name)?, after.value_of(self.objects, name)?]
            {
                [None, _] => DELETED,
                sides if sides.iter().all(is_commit) && (name == HEAD || name.starts_with(BRANCHES)) => {
                    COMMITTED_SINCE
                }
                _ => EDITED,
            },
            _ => EDITED,
        })
    }

    fn keep(&mut self, bytes: Vec<u8>, mode: u16) -> Entry {
        let oid = Oid::of(ObjectKind::Blob, &bytes);
        self.blobs.insert(oid, bytes);
        Entry::File { oid, mode, origin: 0 }
    }

    fn merge(&mut self, item: &Item, now: &Unit, before: &Unit, after: &Unit) -> Result<Option<Unit>> {
        let mut merged = now.clone();
        match item {
            Item::Index => self.merge_index(&mut merged, before, after)?,
            Item::Stash => self.merge_stash(&mut merged, before, after)?,
            Item::File(path) if self.may_merge => {
                let file = |unit: &Unit| match unit.own.get(path) {
                    Some(Entry::File { oid, mode, .. }) => Some((*oid, *mode)),
                    _ => None,
                };
                let [Some(base), Some(ours), Some(theirs)] = [after, now, before].map(file) else {
                    return Ok(None);
                };
                let mut text = plan::merge_blobs(self.objects, &self.blobs, [base.0, ours.0, theirs.0])?;
                if text.is_none() && path.starts_with(b"config") {
                    let [a, b, c] =
                        [after, now, before].map(|unit| blob(self.objects, &self.blobs, unit.own.get(path)));
                    text = sections::merge([&a?, &b?, &c?]);
                }
                let Some(text) = text else { return Ok(None) };
                merged
                    .own
                    .insert(path.clone(), self.keep(text, if ours.1 == base.1 { theirs.1 } else { ours.1 }));
            }
            _ => return Ok(None),
        }
        Ok(Some(merged))
    }

    /// What has been staged since stays, also where it is a file in the place of a folder, or the other way.
    fn merge_index(&self, now: &mut Unit, before: &Unit, after: &Unit) -> Result<()> {
        let since: BTreeMap<_, _> = after
            .index
            .changes(self.objects, &now.index)?
            .into_iter()
            .map(|(path, _, value)| (path, value))
            .collect();
        let is_staged = |path: &[u8]| since.get(path).is_some_and(Option::is_some);
        let is_in_the_way = |path: &[u8]| {
            // A sparse index lists a whole folder, with a final slash.
            let folder = path.strip_suffix(b"/").unwrap_or(path);
            path::ancestors(folder).any(|above| is_staged(above) || is_staged(&[above, b"/"].concat()))
                || path::below(&since, folder).any(|(_, value)| value.is_some())
        };
        let undone = before.index.changes(self.objects, &after.index)?.into_iter();
        let undone = undone
            .filter(|(path, old, _)| !since.contains_key(path) && (old.is_none() || !is_in_the_way(path)));
        now.index.edit(self.objects, undone.map(|(path, old, _)| (path, old)))
    }

    /// Entries made since stay on top.
    fn merge_stash(&mut self, now: &mut Unit, before: &Unit, after: &Unit) -> Result<()> {
        let entries = |unit| stash_entries(self.objects, &self.blobs, unit);
        let (present, old, new) = (entries(now)?, entries(before)?, entries(after)?);
        let earlier = old.iter().filter(|entry| present.contains(entry) || !new.contains(entry));
        let later = present.iter().filter(|entry| !old.contains(entry) && !new.contains(entry));
        let (mut log, mut tip) = (Vec::new(), &[b'0'; 40][..]);
        for entry in earlier.chain(later) {
            log.extend([tip, b" ", entry, b"\n"].concat());
            tip = &entry[..40];
        }
        now.refs.edit(self.objects, [(STASH.to_vec(), (!log.is_empty()).then(|| path::to_text(tip)))])?;
        let mode = match now.own.remove(STASH_LOG).or(before.own.get(STASH_LOG).copied()) {
            Some(Entry::File { mode, .. }) => mode,
            _ => 0o644,
        };
        now.own.extend((!log.is_empty()).then(|| (STASH_LOG.to_vec(), self.keep(log, mode))));
        Ok(())
    }
}
