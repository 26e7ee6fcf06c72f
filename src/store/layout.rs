//! Where a store keeps what, and how one is made, locked, listed and deleted.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{ObjectKind, Oid};
use crate::api::StoreInfo;
use crate::error::{Code, Result};
use crate::os::disk::{self, Lock};
use crate::{os, path};

const FORMAT: u64 = 2;
const MARKER: &str = "turnback.json";
const GIT_HEAD: &str = "ref: refs/heads/unused\n";
/// A workspace's `.gitmodules` and `.gitattributes` are data here: git never acts on them, so it need not
/// judge them.
const GIT_CONFIG: &str = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n[gc]\n\tauto = 0\n\
    [fsck]\n\tgitmodulesName = ignore\n\tgitmodulesPath = ignore\n\tgitmodulesUrl = ignore\n\
    \tgitmodulesUpdate = ignore\n\tgitmodulesParse = ignore\n\tgitattributesLineLength = ignore\n";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Marker {
    format: u64,
    #[serde(default)]
    root: String,
    /// The format that the store was made with, if that was an earlier one.
    #[serde(skip_serializing_if = "Option::is_none")]
    upgraded_from: Option<u64>,
}

fn read_marker(dir: &Path) -> Result<Option<Marker>> {
    Ok(disk::read(&dir.join(MARKER))?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}

#[derive(Clone)]
pub struct Layout {
    pub dir: PathBuf,
    root: String,
}

impl Layout {
    /// `root` is in its canonical spelling, so that a folder has one store however it is reached.
    pub fn new(data_dir: &Path, root: &Path) -> Self {
        let spelled = os::to_bytes(root.as_os_str());
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let hint: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(24).collect();
        let digest = Oid::of(ObjectKind::Blob, &spelled).to_string();
        Self { dir: data_dir.join(format!("ws-{hint}-{}", &digest[..16])), root: path::to_text(&spelled) }
    }

    fn has_workspace(&self) -> bool {
        Path::new(&os::from_bytes(&path::from_text(&self.root))).is_dir()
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

    fn mark(&self, upgraded_from: Option<u64>) -> Result<()> {
        let marker = serde_json::json!(Marker { format: FORMAT, root: self.root.clone(), upgraded_from });
        disk::replace_durably(&self.dir.join(MARKER), format!("{marker}\n").as_bytes())
    }

    pub fn was_upgraded(&self) -> Result<bool> {
        Ok(read_marker(&self.dir)?.is_some_and(|marker| marker.upgraded_from.is_some()))
    }

    pub fn copying_lock(&self) -> PathBuf {
        self.dir.join("copying")
    }

    /// Waits for the store's lock, and makes whatever part of the store is missing or broken.
    pub fn lock(&self) -> Result<Lock> {
        disk::create_folders(&self.dir)?;
        let lock = Lock::wait(&self.dir.join("lock"))?;
        match read_marker(&self.dir)? {
            Some(Marker { format: FORMAT, .. }) => {}
            Some(Marker { format, .. }) if format > FORMAT => {
                return Err(Code::StoreCorrupt.error(format!(
                    "The store in {} has format {format}, from a newer dsh-turnback. Upgrade the plugin to use it.",
                    self.dir.display()
                )));
            }
            // Format 2 only adds to format 1, so the marker is all there is to migrate. A store that cannot be
            // written must still be read, and the next lock tries again.
            Some(Marker { format: 1, .. }) => _ = self.mark(Some(1)),
            _ => self.mark(None)?,
        }
        disk::create_folders(&self.packs())?;
        disk::create_folders(&self.git().join("refs"))?;
        for (name, text) in [("HEAD", GIT_HEAD), ("config", GIT_CONFIG)] {
            let path = self.git().join(name);
            if disk::stamp(&path)?.is_none_or(|stamp| stamp.size == 0) {
                disk::replace_via(&self.scratch(), &path, text.as_bytes())?;
            }
        }
        Ok(lock)
    }
}

/// Our stores in a data folder. Anything else in it, such as another plugin's stores, is passed over.
/// `holds_of` is given the path of each timeline.
pub fn list_stores(data_dir: &Path, holds_of: fn(&Path) -> Vec<String>) -> Result<Vec<StoreInfo>> {
    let mut stores = Vec::new();
    for key in disk::list(data_dir)? {
        let dir = data_dir.join(&key);
        if let Ok(Some(Marker { root, .. })) = read_marker(&dir) {
            let layout = Layout { dir, root };
            stores.push(StoreInfo {
                key,
                exists: layout.has_workspace(),
                bytes: disk::tree_bytes(&layout.dir),
                holds: holds_of(&layout.timeline()),
                dir: layout.dir.display().to_string(),
                root: layout.root,
            });
        }
    }
    stores.sort_by(|a, b| a.root.cmp(&b.root));
    Ok(stores)
}

pub fn delete_store(data_dir: &Path, key: &str) -> Result<()> {
    let dir = data_dir.join(key);
    let marker = if disk::list(data_dir)?.iter().any(|name| name == key) { read_marker(&dir)? } else { None };
    let Some(Marker { root, .. }) = marker else {
        return Err(Code::BadRequest.error(format!("There is no store with the key {key:?}.")));
    };
    let layout = Layout { dir, root };
    let _lock = Lock::wait(&layout.dir.join("lock"))?;
    if layout.journal().exists() && layout.has_workspace() {
        return Err(Code::RecoveryNeeded.error("This store holds an interrupted restore. Run recover first."));
    }
    // The timeline goes first and the marker last, so that a half-deleted store is empty but still listed.
    // The empty lock file stays, since another process may be waiting on it.
    disk::remove(&layout.timeline())?;
    for name in disk::list(&layout.dir)?.iter().filter(|name| !matches!(name.as_str(), "lock" | MARKER)) {
        let path = layout.dir.join(name);
        if path.is_dir() { disk::remove_tree(&path) } else { disk::remove(&path) }?;
    }
    disk::remove(&layout.dir.join(MARKER))
}
