//! `turnback.json`: a store's format, and the folder that it belongs to.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::Result;
use crate::os::{self, Identity, disk};
use crate::path;

pub const FORMAT: u64 = 2;
pub(super) const NAME: &str = "turnback.json";
/// Of `folders` and of `former`.
const MOST_REMEMBERED: usize = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Marker {
    pub format: u64,
    pub root: String,
    /// The format that the store was made with, if that was an earlier one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgraded_from: Option<u64>,
    /// The original, and then each folder that was made afresh in its place. Any of them can claim the store.
    pub folders: Vec<Identity>,
    /// The paths that it has moved from, and when it came to `root`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former: Vec<String>,
    pub since: u64,
    /// The keys of the stores that looked like this folder's when this one was made.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alike: Vec<String>,
    /// Its folder has adopted another store.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub displaced: bool,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

pub fn spell(root: &Path) -> String {
    path::to_text(&os::to_bytes(root.as_os_str()))
}

impl Marker {
    /// `None` if it is missing or damaged.
    pub fn read(dir: &Path) -> Result<Option<Self>> {
        let decode = |bytes: Vec<u8>| {
            let fields: Value = serde_json::from_slice(&bytes).ok()?;
            let format = fields["format"].as_u64()?;
            Some(Self::deserialize(fields).unwrap_or(Self { format, ..Self::default() }))
        };
        Ok(disk::read(&dir.join(NAME))?.and_then(decode))
    }

    /// Format 2 only adds to format 1, so this is all there is to migrate. Needs the store's lock.
    pub fn write(&mut self, dir: &Path) -> Result<()> {
        self.upgraded_from = self.upgraded_from.or((self.format == 1).then_some(1));
        self.format = FORMAT;
        disk::replace_durably(&dir.join(NAME), format!("{}\n", serde_json::json!(self)).as_bytes())
    }

    pub fn path(&self) -> PathBuf {
        os::from_bytes(&path::from_text(&self.root)).into()
    }

    /// Whether it already says all there is to say of this folder, which has no identity if it is missing.
    pub fn is_home_of(&self, root: &Path, identity: Option<Identity>) -> bool {
        self.format == FORMAT
            && !self.displaced
            && self.root == spell(root)
            && (identity.is_none() || self.folders.last() == identity.as_ref())
    }

    /// Makes it this folder's. Those that came after it have no more claim.
    pub fn give_to(&mut self, root: &Path, identity: Option<Identity>) {
        let (root, was_known) = (spell(root), self.format != 0);
        let old = std::mem::replace(&mut self.root, root.clone());
        if old != root || self.displaced {
            self.former.retain(|own| *own != root && *own != old);
            self.former.extend((was_known && !old.is_empty() && old != root).then_some(old));
            self.former.drain(..self.former.len().saturating_sub(MOST_REMEMBERED));
            (self.since, self.displaced) = (os::now_ms(), false);
        }
        match self.folders.iter().position(|own| Some(*own) == identity) {
            Some(position) => self.folders.truncate(position + 1),
            None => self.folders.extend(identity),
        }
        if self.folders.len() > MOST_REMEMBERED {
            self.folders.remove(1);
        }
    }
}
