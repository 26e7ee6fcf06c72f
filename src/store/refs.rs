//! One git ref for each snapshot, so that `git gc` keeps it and people can find it by its time.
//! We never read them: the timeline says which snapshots exist, and refs are rebuilt from it.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use super::{Layout, Oid};
use crate::error::Result;
use crate::os::disk;

fn name(id: Oid, time_ms: u64) -> String {
    const END_OF_9999_MS: u64 = 253_402_300_799_999;
    let time =
        humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(time_ms.min(END_OF_9999_MS)));
    format!("{}-{:.12}", time.to_string().replace(['-', ':'], ""), id.to_string())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_the_time_in_utc_and_the_start_of_the_id() {
        let names = [0, 1_709_251_199_007, u64::MAX].map(|time_ms| name(Oid([0xAB; 20]), time_ms));
        let times = ["19700101T000000.000Z", "20240229T235959.007Z", "99991231T235959.999Z"];
        assert_eq!(names, times.map(|time| format!("{time}-abababababab")));
    }
}
