//! Second names and copies of files that are never written again, such as git's objects.

use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::disk::{self, Output};
use super::{Step, platform, step};
use crate::error::{Doing, Result};

/// Fails if the name is taken, or on another volume.
pub fn link(file: &Path, name: &Path) -> io::Result<()> {
    step(Step::Create, || name.to_owned())?;
    std::fs::hard_link(file, name)
}

/// Makes a folder and its missing parents, owner-only, with no sync.
pub fn create_folders(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else { return Ok(()) };
    create_folders(parent)?;
    match step(Step::Create, || path.to_owned()).and_then(|()| platform::create_private_folder(path)) {
        Err(_) if path.is_dir() => Ok(()),
        other => other,
    }
}

/// Makes a synced, read-only copy. On Linux that is a reflink wherever the filesystem has them.
pub fn copy(from: &Path, to: &Path, cancelled: &AtomicBool) -> Result<()> {
    let source = disk::open(from)?.ok_or_else(|| io::ErrorKind::NotFound.into()).doing("read", from)?;
    let mut output = Output::create(to)?;
    let mut fill = || {
        while output.copy_from(&mut (&source).take(64 << 20))? > 0 {
            if cancelled.load(Relaxed) {
                return Err(io::ErrorKind::Interrupted.into());
            }
        }
        output.set_access(0o444, None)?;
        output.sync()
    };
    fill().doing("write", to)
}
