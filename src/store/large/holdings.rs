//! What `large/` holds, and letting go of it.

use std::collections::{BTreeMap, HashSet};

use super::{ALIAS, CHECK, COPY, LINK, LargeFiles, Version};
use crate::error::Result;
use crate::os::{self, disk};

/// Empty. Its time is when its version was first found to be no longer in the workspace.
const LEFT: &str = "left";

pub struct Holding {
    pub version: Version,
    pub is_copy: bool,
    /// What letting go of it would free: nothing, for a link to a file that still has another name.
    pub bytes: u64,
}

impl LargeFiles {
    /// Each file's version, and its ending.
    fn files(&self) -> Result<Vec<(Version, String)>> {
        let parse = |name: String| {
            let (version, ending) = name.split_once('.')?;
            Some((Version::parse(version)?, ending.to_owned()))
        };
        Ok(disk::list(&self.dir)?.into_iter().filter_map(parse).collect())
    }

    /// Also removes the links that hold nothing any more. Needs the store's lock.
    pub fn holdings(&self) -> Result<Vec<Holding>> {
        let mut found = BTreeMap::new();
        for (version, ending) in self.files()? {
            match (&*ending, self.link(version)) {
                (COPY, _) => {
                    _ = found.insert(version, Holding { version, is_copy: true, bytes: version.size })
                }
                (LINK, Some(link)) => {
                    let bytes = if link.hard_linked { 0 } else { version.size };
                    found.entry(version).or_insert(Holding { version, is_copy: false, bytes });
                }
                (LINK, None) => disk::remove(&self.path(version, LINK))?,
                _ => {}
            }
        }
        Ok(found.into_values().collect())
    }

    /// What the store alone holds of a version.
    pub fn bytes_of(&self, version: Version) -> u64 {
        let is_ours = self.has_copy(version) || self.link(version).is_some_and(|link| !link.hard_linked);
        if is_ours { version.size } else { 0 }
    }

    /// For how many milliseconds the version has been known to be out of the workspace.
    pub fn time_away(&self, version: Version, is_in_workspace: bool) -> Result<u64> {
        let path = self.path(version, LEFT);
        match (disk::stamp(&path)?, is_in_workspace) {
            (Some(_), true) => disk::remove(&path).map(|()| 0),
            (Some(since), false) => Ok(os::now_ms().saturating_sub((since.modified / 1_000_000) as u64)),
            (None, true) => Ok(0),
            // Without it the version only stays longer.
            (None, false) => Ok(disk::Output::create(&path).map_or(0, |_| 0)),
        }
    }

    pub fn release(&self, version: Version) -> Result<()> {
        [COPY, LINK, CHECK, LEFT].iter().try_for_each(|ending| disk::remove(&self.path(version, ending)))
    }

    /// Lets go, durably, of all that no snapshot names, however new it is.
    pub fn keep_only(&self, named: &HashSet<Version>) -> Result<()> {
        let is_unnamed = |name: &str| match name.split_once('.') {
            Some((_, ALIAS)) => false,
            Some((version, COPY | LINK | CHECK | LEFT)) => {
                Version::parse(version).is_none_or(|own| !named.contains(&own))
            }
            _ => true,
        };
        disk::clear(&self.dir, is_unnamed)?;
        self.tidy(named)
    }

    /// Removes what crashes left behind, and all about versions that are neither held nor `named` by a snapshot.
    /// Needs the store's lock and that of maintenance.
    pub fn tidy(&self, named: &HashSet<Version>) -> Result<()> {
        for (version, ending) in self.files()? {
            let about = if ending == ALIAS { self.alias(version)? } else { Some(version) };
            if ending.ends_with("tmp")
                || about.is_none_or(|about| !named.contains(&about) && !self.has(about))
            {
                disk::remove(&self.path(version, &ending))?;
            }
        }
        Ok(())
    }
}
