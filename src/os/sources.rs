//! The files and folders that something was read from. While they keep their stamps, it need not be read again.

use std::path::PathBuf;

use super::{Stamp, Stat, Volume, disk};

pub struct Sources {
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    volume: Volume,
    /// The file clock before the first of them was looked at.
    clock: i64,
}

impl Sources {
    pub fn new(volume: Volume) -> Self {
        Self { stamps: Vec::new(), volume, clock: super::file_clock() }
    }

    /// Must come before the reading. What is missing counts too.
    pub fn add(&mut self, path: PathBuf) -> Option<Stat> {
        let stat = disk::stat(&path).unwrap_or_default();
        self.stamps.push((path, stat.map(|stat| stat.stamp)));
        stat
    }

    pub fn hold(&self) -> bool {
        self.stamps.iter().all(|(path, known)| {
            known.is_none_or(|known| self.volume.has_settled(&known, self.clock))
                && disk::stamp(path).unwrap_or_default() == *known
        })
    }
}
