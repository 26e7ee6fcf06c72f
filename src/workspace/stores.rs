//! The stores of a data folder, seen from outside: no workspace is opened, and no lock taken to list them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::api::{SizedFile, StoreInfo, StoreRequest};
use crate::erasure::{census, matches};
use crate::error::Result;
use crate::os::{self, disk};
use crate::path::{self, RelPath};
use crate::scan::Patterns;
use crate::store::register::Register;
use crate::store::{Layout, Objects, Oid};
use crate::timeline::{Timeline, log};

const LARGEST_NAMED: usize = 10;

/// Newest first.
pub(super) fn snapshots_of(layout: &Layout) -> Result<Vec<Oid>> {
    let mut timeline = Timeline::new(layout.timeline());
    timeline.refresh().map(|()| timeline.state.newest_first())
}

/// The paths whose versions take the most room. What several paths share counts for the first.
fn largest_files(layout: &Layout) -> Result<Vec<SizedFile>> {
    let objects = Objects::glimpse(layout)?;
    let (mut blobs, mut versions, mut sizes) =
        (HashSet::new(), HashSet::new(), HashMap::<RelPath, u64>::new());
    census::walk(&objects, &snapshots_of(layout)?, &mut |path, entry| {
        let stored = entry.blob().filter(|oid| blobs.insert(*oid)).map(|oid| objects.stored_bytes(&[oid]));
        let large = entry.large().filter(|own| versions.insert(*own)).map(|own| objects.large.bytes_of(own));
        if let Some(bytes @ 1..) = stored.or(large) {
            *sizes.entry(path.to_vec()).or_default() += bytes;
        }
        true
    })?;
    let mut sizes: Vec<_> = sizes.into_iter().collect();
    sizes.sort_unstable_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
    let named = sizes.into_iter().take(LARGEST_NAMED);
    Ok(named.map(|(path, bytes)| SizedFile { path: path::to_text(&path), bytes }).collect())
}

fn stored_matches(layout: &Layout, patterns: [&Patterns; 2]) -> Result<Vec<String>> {
    let folds_case = os::volume(&layout.root).is_ok_and(|volume| volume.folds_case);
    let found = matches::find(&Objects::glimpse(layout)?, &snapshots_of(layout)?, patterns, folds_case)?;
    Ok(found.iter().map(|path| path::to_text(path)).collect())
}

pub fn list_stores(request: StoreRequest) -> Result<Vec<StoreInfo>> {
    let register = Register::read(Path::new(&request.data_dir))?;
    let matching = request.matching.as_deref().map(matches::patterns).transpose()?;
    let include =
        Patterns::from_setting("include", request.include.as_deref().unwrap_or_default(), &mut Vec::new());
    let mut stores = Vec::new();
    for store in register.stores.iter().filter(|(key, _)| request.key.as_ref().is_none_or(|own| own == key)) {
        let layout = register.layout(store);
        stores.push(StoreInfo {
            key: store.0.clone(),
            root: store.1.root.clone(),
            dir: layout.dir.display().to_string(),
            exists: register.has_workspace(store),
            bytes: disk::tree_bytes(&layout.dir),
            holds: log::holders(&layout.timeline()),
            // One store that cannot be read must not cost the list.
            largest: (request.largest == Some(true)).then(|| largest_files(&layout).ok()).flatten(),
            matches: matching.as_ref().and_then(|own| stored_matches(&layout, [own, &include]).ok()),
            displaced: store.1.displaced.then_some(true),
        });
    }
    stores.sort_by(|a, b| (&a.root, &a.key).cmp(&(&b.root, &b.key)));
    Ok(stores)
}

pub fn delete_store(request: StoreRequest) -> Result<()> {
    let register = Register::read(Path::new(&request.data_dir))?;
    let store = register.require(&request.key.unwrap_or_default())?;
    register.layout(store).delete(register.has_workspace(store))
}
