//! Where a store keeps what, and how one is made, locked and deleted.

use std::path::PathBuf;

use super::marker::{self, FORMAT, Marker};
use crate::error::{Code, Result};
use crate::os::disk::{self, Lock};

const GIT_HEAD: &str = "ref: refs/heads/unused\n";
/// A workspace's `.gitmodules` and `.gitattributes` are data here: git never acts on them, so it need not
/// judge them.
const GIT_CONFIG: &str = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n[gc]\n\tauto = 0\n\
    [fsck]\n\tgitmodulesName = ignore\n\tgitmodulesPath = ignore\n\tgitmodulesUrl = ignore\n\
    \tgitmodulesUpdate = ignore\n\tgitmodulesParse = ignore\n\tgitattributesLineLength = ignore\n";

#[derive(Clone, PartialEq, Eq)]
pub struct Layout {
    pub dir: PathBuf,
    /// The workspace.
    pub root: PathBuf,
}

impl Layout {
    pub fn key(&self) -> String {
        self.dir.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn git(&self) -> PathBuf {
        self.dir.join("git")
    }

    pub fn packs(&self) -> PathBuf {
        self.git().join("objects").join("pack")
    }

    pub fn snapshot_refs(&self) -> PathBuf {
        self.git().join("refs").join("snapshots")
    }

    pub fn timeline(&self) -> PathBuf {
        self.dir.join("timeline")
    }

    pub fn journal(&self) -> PathBuf {
        self.dir.join("journal")
    }

    pub fn stat_cache(&self) -> PathBuf {
        self.dir.join("stat-cache")
    }

    pub fn owners(&self) -> PathBuf {
        self.dir.join("owners")
    }

    pub fn large(&self) -> PathBuf {
        self.dir.join("large")
    }

    /// The links to the objects of the workspace's repositories.
    pub fn repositories(&self) -> PathBuf {
        self.dir.join("repositories")
    }

    pub fn damaged(&self) -> PathBuf {
        self.dir.join("damaged")
    }

    /// Belongs to the holder of the store's lock, as does `scratch`.
    pub fn temporary_pack(&self) -> PathBuf {
        self.dir.join("incoming.tmp")
    }

    pub fn scratch(&self) -> PathBuf {
        self.dir.join("scratch.tmp")
    }

    /// Belongs to the holder of the maintenance lock.
    pub fn temporary_repack(&self) -> PathBuf {
        self.dir.join("repack.tmp")
    }

    pub fn maintenance_lock(&self) -> PathBuf {
        self.dir.join("maintenance")
    }

    pub fn copying_lock(&self) -> PathBuf {
        self.dir.join("copying")
    }

    pub fn marker_file(&self) -> PathBuf {
        self.dir.join(marker::NAME)
    }

    /// Waits for the store's lock.
    pub fn lock(&self) -> Result<Lock> {
        disk::create_folders(&self.dir)?;
        Lock::wait(&self.dir.join("lock"))
    }

    /// Comes before any other use of a store that has just been locked.
    pub fn marker(&self) -> Result<Option<Marker>> {
        match Marker::read(&self.dir)? {
            Some(Marker { format, .. }) if format > FORMAT => Err(Code::StoreCorrupt.error(format!(
                "The store in {} has format {format}, from a newer dsh-turnback. Upgrade the plugin to use it.",
                self.dir.display()
            ))),
            marker => Ok(marker),
        }
    }

    /// Makes whatever part of the store is missing or broken. Needs its lock and its marker.
    pub fn complete(&self) -> Result<()> {
        disk::create_folders(&self.packs())?;
        disk::create_folders(&self.git().join("refs"))?;
        for (name, text) in [("HEAD", GIT_HEAD), ("config", GIT_CONFIG)] {
            let path = self.git().join(name);
            if disk::stamp(&path)?.is_none_or(|stamp| stamp.size == 0) {
                disk::replace_via(&self.scratch(), &path, text.as_bytes())?;
            }
        }
        Ok(())
    }

    pub fn delete(&self, has_workspace: bool) -> Result<()> {
        let _lock = Lock::wait(&self.dir.join("lock"))?;
        if self.journal().exists() && has_workspace {
            return Err(
                Code::RecoveryNeeded.error("This store holds an interrupted restore. Run recover first.")
            );
        }
        // The timeline goes first and the marker last, so that a half-deleted store is empty but still listed.
        // The empty lock file stays, since another process may be waiting on it.
        disk::remove(&self.timeline())?;
        disk::clear(&self.dir, |name| !matches!(name, "lock" | marker::NAME))?;
        disk::remove(&self.marker_file())
    }
}
