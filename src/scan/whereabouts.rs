//! Tells a workspace that was deleted from one that was renamed, or that went with its volume. Only the first
//! may be recorded as empty.

use std::path::Path;

use crate::os::{self, Dir, Kind, Stat};

/// The root as it was last seen.
#[derive(Clone, Copy)]
pub struct Whereabouts {
    device: u64,
    inode: u64,
    birth: Option<i64>,
}

fn parent_and_name(root: &Path) -> Option<(Dir, Vec<u8>)> {
    Some((Dir::open(root.parent()?).ok()?, os::to_bytes(root.file_name()?)))
}

impl Whereabouts {
    pub fn of(root: &Path, stat: &Stat, known: Option<Self>) -> Self {
        let (device, inode) = (stat.device, stat.stamp.inode);
        let birth = || parent_and_name(root).and_then(|(parent, name)| parent.birth(&name));
        known.filter(|known| (known.device, known.inode) == (device, inode)).unwrap_or_else(|| Self {
            device,
            inode,
            birth: birth(),
        })
    }
}

pub fn was_deleted(root: &Path, known: Option<Whereabouts>) -> bool {
    let Some((parent, _)) = parent_and_name(root) else { return false };
    known.is_none_or(|Whereabouts { device, inode, birth }| {
        let is_root = |(name, kind): &(Vec<u8>, Kind)| {
            *kind == Kind::Folder
                && parent.stat(name).is_ok_and(|stat| stat.stamp.inode == inode)
                && parent.birth(name) == birth
        };
        parent.own_stat().is_ok_and(|stat| stat.device == device)
            && !parent.list().unwrap_or_default().iter().any(is_root)
    })
}
