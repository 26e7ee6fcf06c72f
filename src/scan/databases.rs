//! A database and its logs are only good as of one moment. If any of them has been written since the walk saw them,
//! what was read may never have been on the disk together.

use std::time::Duration;

use super::aside::Keeping;
use super::capture::Capture;
use super::model::{Folder, Item};
use super::noted;
use crate::error::Result;
use crate::os::{self, Dir, Kind, Stamp};
use crate::store::Reason;
use crate::{path, sqlite};

/// A database is read again this many times, if all of it is no larger than this.
const RETRIES: usize = 4;
const MOST_RETRIED_BYTES: u64 = 8 << 20;

fn stamp_of(item: &Item) -> Option<Stamp> {
    match item {
        Item::Blob(blob) => Some(blob.stamp),
        Item::Aside(file) => Some(file.stamp),
        _ => None,
    }
}

fn is_torn(folder: &Folder, dir: &Dir, members: &[Vec<u8>]) -> bool {
    members.iter().any(|name| {
        let (then, now) =
            (folder.position(name).map(|position| &folder.nodes[position].item), dir.stat(name).ok());
        match then {
            None | Some(Item::Gone) => then.is_some() || now.is_some(),
            Some(item) => stamp_of(item).is_some_and(|then| now.is_none_or(|now| now.stamp != then)),
        }
    })
}

/// Gives the members that have changed their new stamps, so that they are read again. Returns whether that is enough:
/// not if one has come or gone, is a large file, or may be written again within this tick of the clock.
fn look_again(folder: &mut Folder, dir: &Dir, members: &[Vec<u8>]) -> bool {
    let (clock, mut found) = (os::file_clock(), Vec::new());
    for name in members {
        match (folder.position(name), dir.stat(name).ok()) {
            (None, None) => {}
            (Some(position), Some(stat)) if stat.kind == Kind::File && stat.stamp.changed < clock => {
                found.push((position, stat))
            }
            _ => return false,
        }
    }
    let is_stored = |item: &Item| match item {
        Item::Aside(file) => matches!(file.keeping, Keeping::Blob(_)),
        other => matches!(other, Item::Blob(_)),
    };
    if found.iter().map(|(_, stat)| stat.stamp.size).sum::<u64>() > MOST_RETRIED_BYTES
        || !found.iter().all(|(position, _)| is_stored(&folder.nodes[*position].item))
    {
        return false;
    }
    for (position, stat) in found {
        let node = &mut folder.nodes[position];
        match &mut node.item {
            Item::Blob(blob) => (blob.stamp, blob.oid, blob.settled) = (stat.stamp, None, false),
            Item::Aside(file) => {
                (file.stamp, file.keeping, file.settled) = (stat.stamp, Keeping::Blob(None), false);
                file.mark = noted::mark_of(dir, &node.name, &stat);
            }
            _ => {}
        }
    }
    true
}

impl Capture<'_> {
    /// Reads a torn database again, and failing that leaves it uncovered this time.
    pub(super) fn make_whole(
        &self,
        folder: &mut Folder,
        dir: &Dir,
        at: &[u8],
        database: &[u8],
    ) -> Result<()> {
        let (members, Some(own)) = (&sqlite::family(database)[..3], folder.position(database)) else {
            return Ok(());
        };
        let may_be_database =
            stamp_of(&folder.nodes[own].item).is_some_and(|stamp| sqlite::may_have_size(stamp.size));
        if !may_be_database || !is_torn(folder, dir, members) {
            return Ok(());
        }
        for _ in 0..RETRIES {
            if !look_again(folder, dir, members) {
                std::thread::sleep(Duration::from_millis(2));
                continue;
            }
            for name in members {
                let node = folder.position(name).map(|position| &mut folder.nodes[position]);
                node.map(|node| self.read(node, dir, &path::join(at, name))).transpose()?;
            }
            if !is_torn(folder, dir, members) {
                return Ok(());
            }
        }
        match &mut folder.nodes[own].item {
            Item::Aside(file) if file.kept().is_some() => file.keeping = Keeping::Torn,
            item @ Item::Blob(_) => *item = Item::uncovered(Reason::Database),
            _ => {}
        }
        Ok(())
    }
}
