//! Copies objects into one new pack, with the versions of each path as deltas of one another.
//!
//! The newest version is stored whole, and each older one as a delta of a newer, so that expiring the oldest never
//! makes another larger.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use super::pack::{Contents, Form};
use super::repack::{Marks, stop_if};
use super::writer::Written;
use super::{Objects, Oid, PackWriter, delta};
use crate::error::Result;

/// Making a delta holds three copies in memory, so an object above this size is always stored whole.
const LARGEST_DELTA: u64 = 256 << 20;

/// Whether to try a delta between two whole objects of one pack, although whoever wrote that pack may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    No,
    Yes,
}

/// The number of the version that version `number` is a delta of, counting from 1 for the oldest. Every 16th leaps
/// 16, every 256th 256, and so on: no copy but the newest is whole, and yet reading one takes few steps.
fn base_of(number: usize, newest: usize) -> usize {
    (number + (1 << (number.trailing_zeros() / 4 * 4))).min(newest)
}

pub fn write(
    source: &Objects,
    mut oids: Vec<Oid>,
    marks: &Marks,
    retry: Retry,
    temporary: PathBuf,
    cancelled: &AtomicBool,
) -> Result<Option<Written>> {
    let nothing = Objects::default();
    let output = PackWriter::new(&nothing, Some(temporary));
    let copied: HashSet<Oid> = oids.iter().copied().collect();
    for newest_first in marks.by_path(&mut oids) {
        let (mut versions, count) = (Versions::new(source), newest_first.len());
        for (position, oid) in newest_first.iter().enumerate() {
            stop_if(cancelled)?;
            let base = (position > 0).then(|| newest_first[count - base_of(count - position, count)]);
            // An object of no known path stays the delta that it is. Whole, it could be far larger.
            let base = if marks.contains(*oid) { base } else { versions.stored_base(*oid)? };
            versions.copy(*oid, base.filter(|base| copied.contains(base)), retry, &output)?;
        }
    }
    output.finish()
}

/// Reads the versions of one path, and keeps the last at hand, since the next is compared with it.
pub(super) struct Versions<'a> {
    source: &'a Objects,
    last: Option<(Oid, Contents)>,
}

impl<'a> Versions<'a> {
    pub fn new(source: &'a Objects) -> Self {
        Self { source, last: None }
    }

    fn read(&self, oid: Oid) -> Result<(Oid, Contents)> {
        let (pack, slot) = self.source.require(oid)?;
        Ok((oid, pack.open()?.read_beside(slot, self.last.as_ref())?))
    }

    fn stored_base(&self, oid: Oid) -> Result<Option<Oid>> {
        let (pack, slot) = self.source.require(oid)?;
        Ok(match pack.open()?.header(slot)?.form {
            Form::Delta { base, .. } => Some(base.oid),
            Form::Whole(_) => None,
        })
    }

    /// `None` if the two are too large, or too little alike.
    pub fn delta(&mut self, base: Oid, target: Oid) -> Result<Option<Vec<u8>>> {
        if self.source.size(base)?.max(self.source.size(target)?) > LARGEST_DELTA {
            return Ok(None);
        }
        if self.last.as_ref().is_none_or(|(last, _)| *last != base) {
            self.last = Some(self.read(base)?);
        }
        let own = self.read(target)?;
        let base = self.last.take().filter(|(_, (kind, _))| *kind == own.1.0);
        let (_, (_, bytes)) = self.last.insert(own);
        // The old copy is about to be deleted, so the delta must be known to work.
        Ok(base.and_then(|(_, (_, base))| {
            delta::encode(&base, bytes).filter(|delta| delta::apply(&base, delta).as_ref() == Some(bytes))
        }))
    }

    fn copy(&mut self, oid: Oid, base: Option<Oid>, retry: Retry, output: &PackWriter) -> Result<()> {
        let (pack, slot) = self.source.require(oid)?;
        let mut reader = pack.open()?;
        let form = reader.header(slot)?.form;
        match (&form, base) {
            (Form::Delta { base: stored, by_id: true }, Some(base)) if stored.oid == base => {
                return output.copy(&reader, slot);
            }
            (Form::Whole(_), Some(base)) if retry == Retry::No && pack.find(base).is_some() => {}
            (_, Some(base)) => {
                if let Some(delta) = self.delta(base, oid)? {
                    return output.add_delta(oid, base, &delta);
                }
            }
            (_, None) => {}
        }
        match form {
            Form::Whole(_) => output.copy(&reader, slot),
            Form::Delta { .. } => {
                self.read(oid).and_then(|(_, (kind, bytes))| output.add(kind, &bytes)).map(drop)
            }
        }
    }
}

#[test]
fn any_of_thousands_of_versions_is_a_few_steps_from_the_newest() {
    for newest in [2, 17, 300, 4000] {
        let steps = |first| {
            std::iter::successors(Some(first), |n| (*n < newest).then(|| base_of(*n, newest))).count()
        };
        assert!((1..=newest).map(steps).max() <= Some(48), "{newest}");
    }
}
