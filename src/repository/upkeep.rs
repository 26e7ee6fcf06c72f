//! Lets go of the links that no snapshot needs.

use std::collections::HashSet;

use super::Pool;
use super::table::{self, tree_entries};
use crate::error::{Code, Result};
use crate::path::RelPath;
use crate::store::{ObjectKind, Objects, Oid, Snapshot};

/// Adds the object files that a snapshot lists, reading nothing that is `seen`.
fn add_listed(
    objects: &Objects,
    id: Oid,
    seen: &mut HashSet<Oid>,
    names: &mut HashSet<RelPath>,
) -> Result<()> {
    let mut inside = |tree: Option<Oid>| {
        tree.filter(|id| seen.insert(*id)).map_or(Ok(Default::default()), |id| tree_entries(objects, id))
    };
    let mut parts = Vec::new();
    for unit in inside(Snapshot::read(objects, id)?.annex.repositories)?.into_values() {
        let listing = inside(Some(unit))?.remove("objects");
        parts.extend(inside(listing)?.into_values());
    }
    for part in parts.into_iter().filter(|part| seen.insert(*part)) {
        names.extend(table::decode(&objects.read(part, ObjectKind::Blob)?).into_keys());
    }
    Ok(())
}

/// `needed` are the snapshots that no limit may take. `limits` are as for `Pool::release`.
pub fn release_links(
    pool: &Pool,
    objects: &Objects,
    [needed, all]: [Vec<Oid>; 2],
    limits: [u64; 2],
) -> Result<()> {
    let (files, mut seen, mut names) = (pool.files(), HashSet::new(), HashSet::new());
    if files.is_empty() {
        return Ok(());
    }
    let mut add = |ids: Vec<Oid>| {
        for id in ids {
            match add_listed(objects, id, &mut seen, &mut names) {
                // What a lost snapshot lists is of no more use to it.
                Err(error) if error.code == Code::StoreCorrupt => {}
                other => other?,
            }
        }
        Result::Ok(names.clone())
    };
    let needed = add(needed)?;
    pool.release(files, &add(all)?, &needed, limits)
}
