//! Reads the files outside the workspace that file tools have named. Nothing else out there is ever looked at.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::PathBuf;

use crate::error::Result;
use crate::os::{self, Dir, Kind, Stamp, Volume};
use crate::path::RelPath;
use crate::store::outside::{self, Files};
use crate::store::{Entry, ObjectKind, Objects, Oid, PackWriter, Reason, mark};

/// Each file as it was last read, with its stamp if that had settled.
#[derive(Default)]
pub struct Outside(BTreeMap<RelPath, (Option<Stamp>, Option<Entry>)>);

/// The file's folder and name, unless a link has come to stand on the way to it.
pub fn locate(path: &[u8]) -> io::Result<(Dir, Vec<u8>)> {
    let path = PathBuf::from(os::from_bytes(path));
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    if os::canonical(folder)? != folder {
        return Err(io::Error::new(io::ErrorKind::NotADirectory, "a link now stands on the way to it"));
    }
    Ok((Dir::open(folder)?, os::to_bytes(name)))
}

impl Outside {
    /// A failure to read one only leaves it uncovered.
    pub fn capture<'a>(
        &mut self,
        paths: impl Iterator<Item = &'a RelPath>,
        max_file_bytes: u64,
        objects: &Objects,
        pack: &PackWriter,
    ) -> Result<Option<Oid>> {
        let clock = os::file_clock();
        let mut earlier = std::mem::take(&mut self.0);
        for path in paths {
            let known = earlier
                .remove(path)
                .filter(|(_, entry)| entry.and_then(Entry::blob).is_none_or(|oid| objects.contains(oid)));
            let found = locate(path).and_then(|(dir, name)| Ok((dir.stat(&name)?, dir, name)));
            let (stamp, entry) = match (found, known) {
                (Err(error), _) if error.kind() == io::ErrorKind::NotFound => (None, None),
                (Ok((stat, ..)), Some(known)) if known.0 == Some(stat.stamp) => known,
                (Ok((stat, dir, name)), _) if stat.kind == Kind::File => {
                    let Stamp { size, modified, mode, .. } = stat.stamp;
                    let entry = if size > max_file_bytes {
                        let mark = mark::of_large(modified, size);
                        Entry::Uncovered { reason: Reason::TooLarge, folder: false, mark, seen: None }
                    } else {
                        let mut bytes = Vec::new();
                        match dir
                            .read_file(&name, size)
                            .and_then(|(file, _)| file.take(size).read_to_end(&mut bytes))
                        {
                            Ok(_) => {
                                Entry::File { oid: pack.add(ObjectKind::Blob, &bytes)?, mode, origin: 0 }
                            }
                            Err(_) => Entry::unknown(Reason::Unreadable),
                        }
                    };
                    (Some(stat.stamp).filter(|stamp| Volume::UNKNOWN.has_settled(stamp, clock)), Some(entry))
                }
                _ => (None, Some(Entry::unknown(Reason::Unreadable))),
            };
            self.0.insert(path.clone(), (stamp, entry));
        }
        outside::write(pack, &self.files())
    }

    pub fn files(&self) -> Files {
        self.0.iter().map(|(path, (_, entry))| (path.clone(), *entry)).collect()
    }
}
