//! The journal: durable before a restore's first write, and there until its last is durable too. It only
//! names two snapshots; their difference is all that the restore may have done.

use serde::{Deserialize, Serialize};

use crate::api::Scopes;
use crate::error::{Result, corrupt};
use crate::os::disk;
use crate::store::{Layout, Oid};
use crate::timeline::log::{seal, unseal};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Journal {
    /// Random. It is in the names of the restore's temporary files.
    pub restore: u64,
    pub before: Oid,
    pub after: Oid,
    /// The scopes with which the two are to be compared.
    #[serde(default)]
    pub view: Scopes,
}

impl Journal {
    pub fn read(layout: &Layout) -> Result<Option<Self>> {
        let decode =
            |bytes: Vec<u8>| unseal(&bytes).ok_or_else(|| corrupt("the journal of a restore is unreadable"));
        disk::read(&layout.journal())?.map(decode).transpose()
    }

    pub fn write(&self, layout: &Layout) -> Result<()> {
        disk::replace_durably(&layout.journal(), &seal(self))
    }

    pub fn remove(layout: &Layout) -> Result<()> {
        disk::remove(&layout.journal())?;
        disk::sync_folder(&layout.dir)
    }

    /// How the timeline names this restore.
    pub fn name(&self) -> String {
        format!("{:016x}", self.restore)
    }
}
