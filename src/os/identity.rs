//! What a folder is known by, whatever its name.

use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::platform;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub volume: u64,
    pub inode: u64,
    /// In nanoseconds since 1970, where the filesystem tells. Inodes are used again at once, so without it nothing
    /// is sure.
    pub birth: Option<u64>,
}

impl Identity {
    /// `None` unless a folder itself is there, and no link to one.
    pub fn of(path: &Path) -> Option<Self> {
        let (metadata, stat) = (path.symlink_metadata().ok()?, platform::stat(path).ok()?);
        let age = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let birth = age.map(|age| age.as_nanos() as u64).filter(|birth| *birth != 0);
        metadata.is_dir().then_some(Self { volume: stat.device, inode: stat.stamp.inode, birth })
    }

    /// Whether two of the three agree, and the third proves nothing. A volume's number can change at each mount.
    pub fn may_be(self, other: Self) -> bool {
        self.inode == other.inode
            && self.birth.zip(other.birth).map_or(self.volume == other.volume, |(own, other)| own == other)
    }
}
