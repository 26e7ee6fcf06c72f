//! Looking at changes: their net effect, their patch, and a file's past. Like a plan, it reads only the store.

mod blame;
mod changes;
mod content;
mod past;
mod patch;

pub use blame::blame;
pub use changes::Comparison;
pub use content::{content_of, content_of_entry, content_of_large};
pub use past::{Past, Transition, Until};
pub use patch::{LARGEST_PATCH, Section, prefix_of};

use crate::api::Scopes;
use crate::error::{Code, Error, Result};
use crate::path;
use crate::store::{Browser, Entry, Objects, Oid, Reason, Snapshot, outside};

/// What a snapshot has at a path.
#[derive(Clone, Copy)]
pub struct Found {
    /// A file, a link, or that it is not covered. A folder counts as nothing.
    pub entry: Option<Entry>,
    /// It was ignored then, or had come from an uncovered place. The rule may be gone by now.
    pub is_secret: bool,
}

pub fn find(objects: &Objects, snapshot: Oid, path: &[u8]) -> Result<Found> {
    if outside::is_outside(path) {
        let files = outside::read(objects, Snapshot::read(objects, snapshot)?.annex.outside)?;
        let entry = files.get(path).copied().unwrap_or(Some(Entry::unknown(Reason::Unsupported)));
        return Ok(Found { entry, is_secret: true });
    }
    let root = Snapshot::read_root(objects, snapshot)?;
    let mut browser = Browser::new(objects, root);
    let entry = match browser.get(path)? {
        Some(Entry::Folder { .. }) => None,
        Some(Entry::Uncovered { folder: true, reason, .. }) => Some(Entry::unknown(reason)),
        other => other,
    };
    // Only notes keep a file for a scope.
    let has_notes =
        browser.get(path::split(path).0)?.and_then(Entry::inside).is_some_and(|id| id.notes.is_some());
    let is_secret = match entry {
        Some(Entry::File { origin: 1.., .. }) => true,
        Some(Entry::File { .. } | Entry::Link { .. }) if has_notes => {
            Browser::new(&objects.in_view(Scopes::default()), root).get(path)? != entry
        }
        _ => false,
    };
    Ok(Found { entry, is_secret })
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
