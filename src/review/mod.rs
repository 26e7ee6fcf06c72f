//! Looking at changes: their net effect, their patch, and a file's past. Like a plan, it reads only the store.

mod blame;
mod changes;
mod content;
mod past;
mod patch;

pub use blame::blame;
pub use changes::Comparison;
pub use content::{content_of, content_of_entry, content_of_large};
pub use past::{Past, Transition};
pub use patch::{LARGEST_PATCH, Section};

use crate::error::{Code, Error, Result};
use crate::path;
use crate::store::{Browser, Entry, Objects, Oid, Reason, Snapshot, outside};

/// The file or link at a path in a snapshot, or that it is not covered. A folder counts as nothing.
pub fn entry_at(objects: &Objects, snapshot: Oid, path: &[u8]) -> Result<Option<Entry>> {
    if outside::is_outside(path) {
        let files = outside::read(objects, Snapshot::read(objects, snapshot)?.annex.outside)?;
        return Ok(files.get(path).copied().unwrap_or(Some(Entry::unknown(Reason::Unsupported))));
    }
    Ok(match Browser::new(objects, Snapshot::read_root(objects, snapshot)?).get(path)? {
        Some(Entry::Folder { .. }) => None,
        Some(Entry::Uncovered { folder: true, reason, .. }) => Some(Entry::unknown(reason)),
        other => other,
    })
}

/// Why there are no bytes to show of this entry.
pub fn unreadable(path: &[u8], entry: Option<Entry>) -> Error {
    let name = path::quoted(path);
    match entry {
        Some(Entry::Large { .. }) => Code::LimitExceeded.error(format!("{name} is too large to show.")),
        Some(Entry::Uncovered { .. }) => {
            Code::NoPoint.error(format!("That version of {name} was not stored."))
        }
        _ => Code::NoPoint.error(format!("There was no file {name} at that moment.")),
    }
    .at(path)
}
