//! Goes through every file of many snapshots, in every scope, and through no folder twice.

use std::collections::HashSet;

use crate::api::Scopes;
use crate::error::{Code, Result};
use crate::path::RelPath;
use crate::store::{Entry, FolderId, Objects, Oid, Snapshot, outside};

/// What is lost holds nothing.
pub fn unless_lost<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.code == Code::StoreCorrupt && !error.needs_repair => Ok(None),
        other => other.map(Some),
    }
}

/// `visit` says whether to look into a folder.
pub fn walk(objects: &Objects, snapshots: &[Oid], visit: &mut dyn FnMut(&[u8], Entry) -> bool) -> Result<()> {
    let objects = &objects.in_view(Scopes::ALL);
    let (mut folders, mut outsides) = (HashSet::<(RelPath, FolderId)>::new(), HashSet::new());
    for id in snapshots {
        let Some(Snapshot { root, annex, .. }) = unless_lost(Snapshot::read(objects, *id))? else { continue };
        let mut pending = vec![(RelPath::new(), root)];
        while let Some(folder) = pending.pop() {
            if !folders.insert(folder.clone()) {
                continue;
            }
            let (mut path, id) = folder;
            path.extend((!path.is_empty()).then_some(b'/'));
            let start = path.len();
            for (name, entry) in unless_lost(objects.listing(id))?.unwrap_or_default().iter() {
                path.truncate(start);
                path.extend(name);
                if let (true, Some(inside)) = (visit(&path, *entry), entry.inside()) {
                    pending.push((path.clone(), inside));
                }
            }
        }
        let files = unless_lost(outside::read(objects, annex.outside.filter(|id| outsides.insert(*id))))?;
        for (path, entry) in files.unwrap_or_default() {
            entry.map(|entry| visit(&path, entry));
        }
    }
    Ok(())
}
