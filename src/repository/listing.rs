//! The object files of one git folder: loose objects, packs and LFS files.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;

use super::names::full_path;
use super::pool::{Pool, Unlinked};
use super::reader::Source;
use super::table::Table;
use crate::os::{Dir, Kind, Stamp, disk};
use crate::path::{self, RelPath};

const PACKS: &[u8] = b"objects/pack";

#[derive(Default)]
pub struct Listing {
    folders: BTreeMap<RelPath, Folder>,
    pub unlinked: Vec<Unlinked>,
    pub has_changed: bool,
    pub has_failed: bool,
}

#[derive(Default)]
struct Folder {
    stamp: Stamp,
    is_settled: bool,
    inner: Vec<Vec<u8>>,
    /// Sorted. A pack has its size, and the others 0.
    files: Vec<(Vec<u8>, u64)>,
}

fn is_hex(name: &[u8], lengths: &[usize]) -> bool {
    lengths.contains(&name.len()) && name.iter().all(u8::is_ascii_hexdigit)
}

fn list(git_dir: &Path, at: &[u8], stamp: Stamp) -> std::io::Result<Folder> {
    let (dir, mut folder) = (Dir::open(&full_path(git_dir, at))?, Folder { stamp, ..Folder::default() });
    let endings = [&b".pack"[..], b".idx", b".promisor", b".keep"];
    for (name, kind) in dir.list()? {
        match kind {
            Kind::Folder if is_hex(&name, &[2]) && at.len() < "lfs/objects/00/00".len() => {
                folder.inner.push(name)
            }
            Kind::File if at != PACKS && is_hex(&name, &[38, 62, 64]) => folder.files.push((name, 0)),
            // What git is still writing has a name that starts with a dot or `tmp_`.
            Kind::File
                if at == PACKS
                    && !matches!(name[0], b'.' | b't')
                    && endings.iter().any(|own| name.ends_with(own)) =>
            {
                let size = dir.stat(&name).map_or(0, |stat| stat.stamp.size);
                folder.files.push((name, size));
            }
            _ => {}
        }
    }
    folder.files.sort_unstable();
    Ok(folder)
}

impl Listing {
    /// Lists again the folders whose stamps have changed or cannot be trusted, and links what is new in them.
    pub fn refreshed(
        mut self,
        git_dir: &Path,
        pool: Option<&Pool>,
        has_settled: impl Fn(&Stamp) -> bool + Sync,
    ) -> Self {
        let mut new = Self::default();
        // Packs come last: a repack writes them before it removes the loose objects.
        for top in [&b"lfs/objects"[..], b"objects", PACKS] {
            let mut level = vec![top.to_vec()];
            while !level.is_empty() {
                let known: Vec<_> = level.drain(..).map(|at| (self.folders.remove(&at), at)).collect();
                let refresh = |(old, at): (Option<Folder>, RelPath)| {
                    let Some(stamp) = disk::stamp(&full_path(git_dir, &at)).unwrap_or_default() else {
                        return (at, Ok(None), old.is_some(), Vec::new());
                    };
                    if old
                        .as_ref()
                        .is_some_and(|old| old.is_settled && old.stamp == stamp && has_settled(&stamp))
                    {
                        return (at, Ok(old), false, Vec::new());
                    }
                    let folder = list(git_dir, &at, stamp)
                        .map(|own| Folder { is_settled: has_settled(&stamp), ..own });
                    let (old, files) =
                        (old.unwrap_or_default().files, folder.as_ref().map_or(&[][..], |own| &own.files));
                    let added: Vec<_> = files
                        .iter()
                        .filter(|file| old.binary_search(file).is_err())
                        .map(|file| &*file.0)
                        .collect();
                    let unlinked =
                        pool.filter(|_| !added.is_empty()).map(|pool| pool.keep(git_dir, &at, &added));
                    let has_changed = old != files;
                    (at, folder.map(Some), has_changed, unlinked.unwrap_or_default())
                };
                let refreshed: Vec<_> = known.into_par_iter().with_min_len(16).map(refresh).collect();
                for (at, folder, has_changed, unlinked) in refreshed {
                    new.has_changed |= has_changed;
                    new.has_failed |= folder.as_ref().is_err_and(|error| !crate::os::is_gone(error));
                    new.unlinked.extend(unlinked);
                    if let Ok(Some(folder)) = folder {
                        level.extend(folder.inner.iter().map(|name| path::join(&at, name)));
                        new.folders.insert(at, folder);
                    }
                }
            }
        }
        new.has_changed |= !self.folders.is_empty();
        new
    }

    pub fn table(&self) -> Table {
        let files =
            self.folders.iter().flat_map(|(at, folder)| folder.files.iter().map(move |file| (at, file)));
        let mut rows: Vec<_> =
            files.map(|(at, (name, size))| (path::join(at, name), size.to_string())).collect();
        rows.sort_unstable();
        Table::of(rows)
    }

    /// New loose objects matter only once a ref or the index names them, and those are looked at anyway.
    pub fn sources(&self, git_dir: &Path) -> impl Iterator<Item = Source> {
        let source = |(at, folder): (&RelPath, &Folder)| Source {
            path: full_path(git_dir, at),
            stamp: folder.stamp,
            prompt: at == PACKS,
        };
        self.folders.iter().map(source)
    }
}
