//! Copies one of git's own packs without some of its objects.

use std::path::{Path, PathBuf};

use super::pack::{Form, Pack};
use super::{Objects, Oid, PackWriter, Written};
use crate::error::Result;

/// Whether the pack has any of these objects, or cannot be searched.
pub fn may_hold(pack: &Path, barred: &[Oid]) -> Result<bool> {
    Ok(Pack::at(pack.into())?.is_none_or(|pack| barred.iter().any(|oid| pack.find(*oid).is_some())))
}

/// `barred` is sorted. `None` if nothing is left, or the pack cannot be searched.
pub fn without(pack: &Path, barred: &[Oid], temporary: PathBuf) -> Result<Option<Written>> {
    let Some(pack) = Pack::at(pack.into())? else { return Ok(None) };
    let (nothing, mut reader) = (Objects::default(), pack.open()?);
    let (output, is_barred) =
        (PackWriter::new(&nothing, Some(temporary)), |oid| barred.binary_search(&oid).is_ok());
    let mut slots: Vec<_> = pack.slots.iter().filter(|slot| !is_barred(slot.oid)).collect();
    slots.sort_unstable_by_key(|slot| slot.offset);
    for slot in slots {
        match reader.header(slot)?.form {
            Form::Whole(_) => output.copy(&reader, slot)?,
            Form::Delta { base, .. } if is_barred(base.oid) => {
                let (kind, bytes) = reader.read(slot)?;
                output.add(kind, &bytes)?;
            }
            Form::Delta { base, .. } => output.add_delta(slot.oid, base.oid, &reader.inflate(slot)?.1)?,
        }
    }
    output.finish()
}
