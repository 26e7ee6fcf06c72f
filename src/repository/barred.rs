//! Keeps the versions of forgotten files out of the pool. A pack that has one is never linked: a copy without them
//! stands in for it, named `<the pack's name>.<the copy's checksum>`.

use std::collections::HashSet;
use std::path::Path;

use super::pool::{Kept, Pool};
use crate::error::{Code, Doing, Result};
use crate::os::{self, disk, sharing};
use crate::path::{self, RelPath};
use crate::store::{Oid, sift};

const PACKS: &[u8] = b"objects/pack";

#[derive(Default)]
pub struct Barred {
    /// Of objects and of LFS files, in hex.
    ids: HashSet<RelPath>,
    /// Those that a pack may have, sorted.
    packed: Vec<Oid>,
}

/// The name of the file that this one stands in for, or its own.
pub fn original_of(name: &[u8]) -> RelPath {
    let mut parts = name.split(|byte| *byte == b'.');
    parts.next().into_iter().chain(parts.next_back()).collect::<Vec<_>>().join(&b'.')
}

impl Pool {
    /// `ids` are sorted.
    pub fn bar(&mut self, ids: &[String]) {
        let packed = ids.iter().filter_map(Oid::parse).collect();
        self.barred = Barred { ids: ids.iter().map(|id| path::from_text(id)).collect(), packed }.into();
    }

    /// `file` has this `name` in a git folder. A pack that cannot be searched counts too.
    pub(super) fn may_be_barred(&self, file: &Path, name: &[u8]) -> Result<bool> {
        let (Barred { ids, packed }, (folder, last)) = (&*self.barred, path::split(name));
        match folder {
            _ if ids.is_empty() => Ok(false),
            PACKS if last.ends_with(b".pack") || last.ends_with(b".idx") => {
                sift::may_hold(&file.with_extension("pack"), packed)
            }
            _ => Ok(ids.contains(last) || ids.contains(&[path::split(folder).1, last].concat())),
        }
    }

    /// The copy that stands in for a pack or an index which is not here.
    pub(super) fn stand_in(&self, name: &[u8]) -> Option<RelPath> {
        let names =
            (name.starts_with(PACKS) && !self.has(name)).then(|| disk::list(&self.path(PACKS)).ok())??;
        names.iter().map(|own| path::join(PACKS, own.as_bytes())).find(|own| original_of(own) == name)
    }

    pub(super) fn has_or_stands_in(&self, name: &[u8]) -> bool {
        self.has(name) || self.stand_in(name).is_some()
    }

    /// Gives a pack its stand-in, durably.
    pub(super) fn sift(&self, pack: &Path, name: &[u8]) -> Result<()> {
        let (folder, original) = (self.path(PACKS), original_of(path::split(name).1));
        sharing::create_folders(&folder).doing("create", &folder)?;
        let temporary = self.dir.join(format!("{:x}.tmp", os::random()));
        match sift::without(pack, &self.barred.packed, temporary) {
            Ok(Some(copy)) => {
                copy.publish_as(&folder, path::to_text(&original).trim_end_matches("pack")).map(drop)
            }
            // No restore would use a damaged pack.
            Err(error) if error.code == Code::StoreCorrupt => Ok(()),
            other => other.map(drop),
        }?;
        disk::sync_folder(&folder)
    }

    /// Needs the store's lock.
    pub fn remove_barred(&self) -> Result<()> {
        let mut files = if self.barred.ids.is_empty() { Vec::new() } else { self.files() };
        // A pack before its index, which is of no use alone.
        files.sort_unstable_by(|a, b| b.name.cmp(&a.name));
        for Kept { name, bytes, is_sole, .. } in &files {
            let file = self.path(name);
            if self.may_be_barred(&file, name)? {
                // What git still has is not worth the disk's reserve. The status says that it is not copied.
                if name.ends_with(b".pack") && (*is_sole || *bytes as i64 <= self.room()?) {
                    self.sift(&file, name)?;
                }
                disk::remove(&file)?;
            }
        }
        Ok(())
    }
}
