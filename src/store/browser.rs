//! Looks up paths in one snapshot, reading each folder once.

use std::collections::{HashMap, hash_map};
use std::sync::Arc;

use super::folder::{Entry, FolderId, USUAL_FOLDER_MODE};
use super::{Listing, Objects};
use crate::error::Result;
use crate::path::{self, RelPath};

pub struct Browser<'a> {
    objects: &'a Objects,
    root: FolderId,
    listings: HashMap<FolderId, Arc<Listing>>,
    /// The last path, and the covered folders on the way to it, each with the length of its own path. The next
    /// lookup starts from there, so that a walk through a deep tree does not begin at the root for each step.
    last: RelPath,
    trail: Vec<(usize, Entry)>,
}

impl<'a> Browser<'a> {
    pub fn new(objects: &'a Objects, root: FolderId) -> Self {
        Self { objects, root, listings: HashMap::new(), last: RelPath::new(), trail: Vec::new() }
    }

    /// What is in the folder at `path`: nothing, if no covered folder is there.
    pub fn list(&mut self, path: &[u8]) -> Result<Arc<Listing>> {
        match self.get(path)? {
            Some(Entry::Folder { id, .. }) => self.listing(id),
            _ => Ok(Arc::default()),
        }
    }

    fn listing(&mut self, id: FolderId) -> Result<Arc<Listing>> {
        Ok(match self.listings.entry(id) {
            hash_map::Entry::Occupied(known) => known.get().clone(),
            hash_map::Entry::Vacant(new) => new.insert(self.objects.listing(id)?).clone(),
        })
    }

    /// The entry at `path`. Inside an uncovered folder, that is the folder's own entry.
    pub fn get(&mut self, path: &[u8]) -> Result<Option<Entry>> {
        self.find(path, false)
    }

    /// Like `get`, but it also looks at what was seen in ignored folders.
    pub fn get_seen(&mut self, path: &[u8]) -> Result<Option<Entry>> {
        self.find(path, true)
    }

    /// Whether anything was seen under this path with more added to its name.
    pub fn has_name_starting(&mut self, start: &[u8]) -> Result<bool> {
        let (folder, name) = path::split(start);
        let inside = self.get_seen(folder)?.and_then(Entry::inside);
        inside.map_or(Ok(false), |id| Ok(self.listing(id)?.has_name_starting(name)))
    }

    fn find(&mut self, path: &[u8], seen_too: bool) -> Result<Option<Entry>> {
        self.trail.truncate(self.trail.partition_point(|(end, _)| path::is_within(path, &self.last[..*end])));
        self.last.clear();
        self.last.extend_from_slice(path);
        let root = (0, Entry::Folder { id: self.root, mode: USUAL_FOLDER_MODE });
        let (mut end, mut entry) = self.trail.last().copied().unwrap_or(root);
        for name in path::names(&path[end..]) {
            let Some(inside) = entry.inside().filter(|_| seen_too || entry.is_folder()) else {
                return Ok(matches!(entry, Entry::Uncovered { folder: true, .. }).then_some(entry));
            };
            let Some(found) = self.listing(inside)?.get(name) else { return Ok(None) };
            (end, entry) = (end + usize::from(end > 0) + name.len(), found);
            self.trail.extend(entry.is_folder().then_some((end, entry)));
        }
        Ok(Some(entry))
    }
}
