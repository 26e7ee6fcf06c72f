//! Finds the git folders behind each `.git` that the scan met, and stores them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::names::{full_path, place_of};
use super::pool::Unlinked;
use super::reader::{Reader, Reading};
use super::unit::{self, State};
use super::{Found, Site};
use crate::api::{Scope, ScopeStatus, SizedFile, Skipped, Warning};
use crate::error::Result;
use crate::store::{Objects, Oid, PackWriter};
use crate::{os, path};

/// The repositories as they were last read.
pub struct Repositories {
    pub site: Site,
    /// With its tree, by its full path.
    known: HashMap<PathBuf, (Reading, Oid)>,
    /// What could not be linked, and what of that is yet to be given to a copier.
    unlinked: Vec<Unlinked>,
    pub to_copy: Vec<Unlinked>,
}

impl Repositories {
    pub fn new(site: Site) -> Self {
        Self { site, known: HashMap::new(), unlinked: Vec::new(), to_copy: Vec::new() }
    }

    /// For when the store may lack objects or links that were there.
    pub fn forget(&mut self) {
        *self = Self::new(self.site.clone());
    }

    /// If this fails, or the pack is then not published, `forget` must follow.
    pub fn capture(&mut self, found: &Found, pack: &PackWriter) -> Result<Oid> {
        let (site, mut old) = (&self.site, std::mem::take(&mut self.known));
        // One that is not `direct` may turn out to be, so those come first.
        let mut pending: std::collections::VecDeque<_> =
            found.paths.iter().map(|path| (path.clone(), true)).collect();
        while let Some((mut top, direct)) = pending.pop_front() {
            if direct && top.is_symlink() {
                top = os::canonical(&top).unwrap_or(top);
            }
            let is_forgotten = || site.forgotten.covers(&path::from_text(&place_of(&site.root, &top)));
            if self.known.contains_key(&top)
                || top == site.root
                || (!site.forgotten.is_empty() && is_forgotten())
            {
                continue;
            }
            let (reading, tree) = match old.remove(&top) {
                Some(known) if known.0.unit.about.direct == direct && known.0.holds(found.quick) => known,
                _ if !top.exists() || (!direct && !top.join("HEAD").is_file()) => continue,
                last => {
                    let mut reading =
                        Reader::read(site, pack, &top, Some(&site.pool), last.map(|last| last.0))?;
                    let unit = &mut reading.unit;
                    unit.about.direct = direct;
                    let tree = unit.write(pack)?;
                    for table in [&mut unit.refs, &mut unit.remotes, &mut unit.index, &mut unit.objects] {
                        table.free_memory();
                    }
                    if !reading.unlinked.is_empty() {
                        self.unlinked
                            .retain(|(source, name)| !site.pool.has_or_stands_in(name) && source.is_file());
                        self.unlinked.extend(reading.unlinked.iter().cloned());
                        self.to_copy.append(&mut reading.unlinked);
                    }
                    (reading, tree)
                }
            };
            let linked =
                reading.unit.about.link.iter().map(|place| full_path(&site.root, path::from_text(place)));
            pending.extend(linked.chain(reading.inner.iter().cloned()).map(|path| (path, false)));
            self.known.insert(top, (reading, tree));
        }
        unit::write_all(pack, self.known.values().map(|(reading, tree)| (&*reading.unit.about.place, *tree)))
    }

    /// What is not covered in full, by its place.
    fn left_out(&self) -> BTreeMap<String, String> {
        let mut found = BTreeMap::new();
        let waiting: Vec<_> = self
            .unlinked
            .iter()
            .filter(|(source, name)| !self.site.pool.has_or_stands_in(name) && source.is_file())
            .collect();
        for (top, (Reading { unit, .. }, _)) in &self.known {
            let waits = waiting.iter().any(|(source, name)| *source == full_path(top, name));
            let reason = unit.about.problem.clone().or(waits.then(|| super::NOT_COPIED.into()));
            found.extend(reason.map(|reason| (unit.about.place.clone(), reason)));
        }
        found
    }

    /// `files` counts repositories, and `bytes` their packs.
    pub fn status(&self, objects: &Objects, on: bool) -> (ScopeStatus, Vec<Warning>) {
        let mut largest = Vec::new();
        for (Reading { unit, .. }, _) in
            self.known.values().filter(|known| known.0.unit.about.shape == unit::Shape::Repository)
        {
            let sizes = unit.objects.rows(objects).unwrap_or_default().into_values();
            let bytes = sizes.filter_map(|size| size.parse::<u64>().ok()).sum();
            largest.push(SizedFile { path: unit.about.place.clone(), bytes });
        }
        largest.sort_by(|a, b| (b.bytes, &a.path).cmp(&(a.bytes, &b.path)));
        let (files, bytes) = (largest.len() as u64, largest.iter().map(|file| file.bytes).sum());
        largest.truncate(10);
        let left_out: Vec<_> =
            self.left_out().into_iter().map(|(path, reason)| Skipped { path, reason }).collect();
        let warning = left_out.iter().find(|own| own.reason == super::NOT_COPIED).map(|own| {
            let message = format!(
                "The objects of {} cannot be linked into the store, and are not covered until they have been copied.",
                path::quoted(own.path.as_bytes())
            );
            Warning::new("GIT_NOT_COPIED", message)
        });
        let (left_out_count, left_out) = (left_out.len() as u64, left_out.into_iter().take(100).collect());
        let status =
            ScopeStatus { scope: Scope::Repository, on, files, bytes, largest, left_out, left_out_count };
        (status, warning.into_iter().collect())
    }
}

/// The git folder or gitfile at `top` as it is now, with all git folders in it. Nothing is stored or linked.
pub fn look(site: &Site, objects: &Objects, top: &Path) -> Result<State> {
    let (pack, mut state) = (PackWriter::new(objects, None), State::new());
    let mut pending: Vec<_> = top.symlink_metadata().is_ok().then(|| top.to_owned()).into_iter().collect();
    while let Some(top) = pending.pop() {
        let reading = Reader::read(site, &pack, &top, None, None)?;
        pending.extend(reading.inner);
        state.insert(place_of(&site.root, &top), Arc::new(reading.unit));
    }
    Ok(state)
}
