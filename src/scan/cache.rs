//! The stat cache on disk. It only saves time: one that is missing, damaged or of another version is ignored.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::model::Folder;
use crate::error::{Code, Result};
use crate::os::{Stamp, disk};
use crate::store::Layout;

/// Raise the last number when the model or a coverage rule changes within a version.
const HEADER: &str = concat!("turnback stat cache ", env!("CARGO_PKG_VERSION"), " 4\n");

#[derive(Serialize, Deserialize)]
pub struct Cache<F> {
    pub root: F,
    pub last_scan: Option<i64>,
    /// So that a pack that was tampered with while no process ran is noticed.
    pub packs: Vec<(PathBuf, Stamp)>,
}

pub fn save(layout: &Layout, cache: &Cache<&Folder>) -> Result<()> {
    let mut bytes = postcard::to_extend(cache, HEADER.as_bytes().to_vec())
        .map_err(|error| Code::Io.error(error.to_string()))?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    disk::replace_via(&layout.scratch(), &layout.stat_cache(), &bytes)
}

pub fn decode(bytes: &[u8]) -> Option<Cache<Folder>> {
    let (body, _) =
        bytes.split_last_chunk().filter(|(body, crc)| crc32fast::hash(body).to_le_bytes() == **crc)?;
    let cache: Cache<Folder> = postcard::from_bytes(body.strip_prefix(HEADER.as_bytes())?).ok()?;
    cache.root.is_well_formed().then_some(cache)
}
