//! Which store of a data folder is which folder's. A store is named after the path that it was made for, and keeps
//! that name: when its folder moves, only its marker changes.

use std::path::Path;

use super::marker::{Marker, spell};
use super::{Layout, ObjectKind, Oid};
use crate::error::{Code, Result};
use crate::os::{self, Identity, disk};

/// Our stores by their keys. Anything else in the data folder, such as another plugin's stores, is passed over.
pub struct Register<'a> {
    data_dir: &'a Path,
    pub stores: Vec<(String, Marker)>,
}

fn key_for(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let hint: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(24).collect();
    let digest = Oid::of(ObjectKind::Blob, &os::to_bytes(root.as_os_str())).to_string();
    format!("ws-{hint}-{}", &digest[..16])
}

/// The store of a folder that has never moved.
pub fn usual(data_dir: &Path, root: &Path) -> Layout {
    Layout { dir: data_dir.join(key_for(root)), root: root.into() }
}

/// The store that a folder has, may claim, or is to get. `root` is in its canonical spelling, so that a folder has one
/// store however it is reached. If it has moved away, the layout's `root` is where to.
pub fn locate(data_dir: &Path, root: &Path) -> Result<Layout> {
    let (usual, identity) = (usual(data_dir, root), Identity::of(root));
    let marker = Marker::read(&usual.dir)?;
    if identity.is_some() && marker.is_some_and(|marker| marker.is_home_of(root, identity)) {
        return Ok(usual);
    }
    let register = Register::read(data_dir)?;
    Ok(register.of_folder(root).or_else(|| register.of_former(root)).unwrap_or_else(|| register.unused(root)))
}

impl<'a> Register<'a> {
    pub fn read(data_dir: &'a Path) -> Result<Self> {
        let mut stores = Vec::new();
        for key in disk::list(data_dir)? {
            let dir = data_dir.join(&key);
            match Marker::read(&dir) {
                // It is another account's. After any other failure, a folder could be given a second store.
                Err(_) if dir.read_dir().is_err() => {}
                marker => stores.extend(marker?.map(|marker| (key, marker))),
            }
        }
        Ok(Self { data_dir, stores })
    }

    pub fn layout(&self, (key, marker): &(String, Marker)) -> Layout {
        Layout { dir: self.data_dir.join(key), root: marker.path() }
    }

    pub fn require(&self, key: &str) -> Result<&(String, Marker)> {
        let found = self.stores.iter().find(|(own, _)| own == key);
        found.ok_or_else(|| Code::BadRequest.error(format!("There is no store with the key {key:?}.")))
    }

    fn newest(&self, is_wanted: impl Fn(&str, &Marker) -> bool) -> Option<&(String, Marker)> {
        let wanted = self.stores.iter().filter(|(key, marker)| !marker.displaced && is_wanted(key, marker));
        wanted.max_by_key(|(_, marker)| marker.since)
    }

    /// The store that knows this very folder, or else the one of its path.
    pub fn of_folder(&self, root: &Path) -> Option<Layout> {
        let (sure, path, usual) =
            (Identity::of(root).filter(|own| own.birth.is_some()), spell(root), key_for(root));
        let knows = |marker: &Marker| sure.is_some_and(|own| marker.folders.contains(&own));
        let (key, _) = self
            .newest(|_, marker| knows(marker) && marker.root == path)
            // A folder that is still there too is only mounted twice.
            .or_else(|| self.newest(|_, marker| knows(marker) && Identity::of(&marker.path()) != sure))
            .or_else(|| {
                self.newest(|key, marker| marker.root == path || (marker.folders.is_empty() && key == usual))
            })?;
        Some(Layout { dir: self.data_dir.join(key), root: root.into() })
    }

    fn of_former(&self, root: &Path) -> Option<Layout> {
        let is_gone = root.symlink_metadata().is_err() || root.is_symlink();
        let moved = self.newest(|_, marker| is_gone && marker.former.contains(&spell(root)))?;
        Some(self.layout(moved))
    }

    fn unused(&self, root: &Path) -> Layout {
        let usual = key_for(root);
        let mut keys = std::iter::once(usual.clone()).chain((2..).map(|number| format!("{usual}-{number}")));
        let key = keys.find(|key| self.require(key).is_err()).expect("the supply is endless");
        Layout { dir: self.data_dir.join(key), root: root.into() }
    }

    /// Whether a folder stands at the store's path, and would use it.
    pub fn has_workspace(&self, store: &(String, Marker)) -> bool {
        let layout = self.layout(store);
        layout.root.is_dir() && self.of_folder(&layout.root).is_some_and(|own| own.dir == layout.dir)
    }

    /// Whether the folder that the store last saw is no longer at its path.
    pub fn is_abandoned(&self, store: &(String, Marker)) -> bool {
        let last = store.1.folders.last();
        let is_another = |now: Identity| last.is_some_and(|last| !last.may_be(now));
        !store.1.displaced && Identity::of(&store.1.path()).is_none_or(is_another)
    }
}
