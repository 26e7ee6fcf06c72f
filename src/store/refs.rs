//! One git ref for each snapshot, so that `git gc` keeps it and people can find it by its time.
//! We never read them: the timeline says which snapshots exist, and refs are rebuilt from it.

use std::collections::BTreeMap;

use super::{Layout, Oid};
use crate::error::Result;
use crate::os::disk;

fn name(id: Oid, time_ms: u64) -> String {
    let time = jiff::Timestamp::from_millisecond(time_ms as i64).unwrap_or_default();
    format!("{}-{id:.12}", time.strftime("%Y%m%dT%H%M%S%.3fZ"), id = id.to_string())
}

pub fn add(layout: &Layout, id: Oid, time_ms: u64) -> Result<()> {
    let folder = layout.snapshot_refs();
    disk::create_folders(&folder)?;
    disk::replace_via(&layout.scratch(), &folder.join(name(id, time_ms)), format!("{id}\n").as_bytes())
}

/// Makes these the only snapshot refs, all in one file. Refs that a person added elsewhere go too, since
/// maintenance does not keep their objects.
pub fn replace_all(layout: &Layout, snapshots: impl Iterator<Item = (Oid, u64)>) -> Result<()> {
    let sorted: BTreeMap<String, Oid> = snapshots.map(|(id, time_ms)| (name(id, time_ms), id)).collect();
    let text: String = sorted.iter().map(|(name, id)| format!("{id} refs/snapshots/{name}\n")).collect();
    let packed = layout.git().join("packed-refs");
    if disk::read(&packed)?.unwrap_or_default() != text.as_bytes() {
        disk::replace_durably(&packed, text.as_bytes())?;
    }
    let folder = layout.snapshot_refs();
    disk::list(&folder)?.iter().try_for_each(|name| disk::remove(&folder.join(name)))
}
