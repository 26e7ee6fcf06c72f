//! Tells a workspace that was deleted from one that was renamed, or that went with its volume. Only the first
//! may be recorded as empty.

use std::path::Path;

use crate::error::{Code, Result};
use crate::os::Identity;

/// For a root that is not there. `known` is how it was last seen.
pub fn require_deleted(root: &Path, known: Option<Identity>) -> Result<()> {
    let gone = |why: String| Err(Code::Io.error(format!("The workspace {} {why}", root.display())));
    let parent = root.parent().and_then(|parent| Some((parent, Identity::of(parent)?)));
    let Some((parent, _)) = parent.filter(|(_, own)| known.is_none_or(|known| known.volume == own.volume))
    else {
        return gone("is missing, with the folder or the disk that it was in. If it was deleted, make an empty folder there and try again.".into());
    };
    let mut siblings = parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    match known.and_then(|known| siblings.find(|path| Identity::of(path) == Some(known))) {
        Some(path) => gone(format!("has been renamed to {}. Open that folder.", path.display())),
        None => Ok(()),
    }
}
