//! What may have changed after a process died, and so need not be the work of the calls that it left open.

use std::collections::HashSet;
use std::path::Path;

use crate::os::Dir;
use crate::path::{self, RelPath};
use crate::store::Difference;

/// The paths that cannot be shown to have changed before `time`. One that is gone goes by its folder.
pub fn changed_after(root: &Path, time: i64, differences: &[Difference]) -> HashSet<RelPath> {
    let root = Dir::open(root).ok();
    let is_late = |path: &[u8]| {
        let (root, (folder, name)) = (root.as_ref()?, path::split(path));
        let stat = if path.is_empty() {
            root.own_stat()
        } else {
            root.descend(folder).and_then(|dir| dir.stat(name))
        };
        stat.ok().map(|stat| stat.stamp.changed > time)
    };
    let paths = || differences.iter().map(|difference| &difference.path[..]);

    // Moving a folder changes it and its new parent, and leaves the times of all that is in it as they were.
    let mut maybe_moved = HashSet::new();
    for folder in path::all_ancestors(paths()) {
        let parent = path::split(folder).0;
        if maybe_moved.contains(parent) || [folder, parent].into_iter().all(|own| is_late(own) == Some(true))
        {
            maybe_moved.insert(folder);
        }
    }
    let may_be_late = |path: &&[u8]| {
        let mut nearest = [*path].into_iter().chain(path::ancestors(path).rev()).chain([&[][..]]);
        maybe_moved.contains(path::split(path).0) || nearest.find_map(is_late).unwrap_or(true)
    };
    paths().filter(may_be_late).map(RelPath::from).collect()
}
