//! The file watcher on Windows: one listener for the whole workspace, whose changes are sorted by folder.
//!
//! Changes arrive some time after they are made. So each `drain` makes a file, the *cookie*, and reads on until it
//! hears of that one.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ACTION_ADDED, FILE_ACTION_MODIFIED, FILE_ACTION_RENAMED_NEW_NAME, FILE_ATTRIBUTE_HIDDEN,
    FILE_ATTRIBUTE_TEMPORARY, FILE_FLAG_DELETE_ON_CLOSE,
};

use super::changes::{Change, Listener};
use super::names::{from_bytes, to_bytes, verbatim};
use crate::os::{self, Events, WatchId};
use crate::path::{self, RelPath};

const COOKIE_PATIENCE: Duration = Duration::from_millis(500);
/// After this many cookies in a row that are late or cannot be made, the watcher costs more than it saves.
const MOST_FAILURES: u32 = 3;

pub struct Watcher {
    root: PathBuf,
    listener: Option<Mutex<Listener>>,
    folders: Mutex<Folders>,
    failures: u32,
}

#[derive(Default)]
struct Folders {
    /// By their paths, in the spelling of `Watcher::key`.
    ids: HashMap<RelPath, WatchId>,
    last: WatchId,
}

/// Where `git status` does not see a cookie. There is no such place if the repository is elsewhere.
fn cookie_folder(root: &Path) -> Option<PathBuf> {
    let git = root.join(".git");
    match git.symlink_metadata() {
        Ok(found) => found.is_dir().then_some(git),
        Err(_) => root.ancestors().all(|folder| !folder.join(".git").exists()).then(|| root.to_owned()),
    }
}

/// Windows may report a file by its short name, such as `PROGRA~1`.
fn may_be_short(name: &[u8]) -> bool {
    name.windows(2).any(|pair| pair[0] == b'~' && pair[1].is_ascii_digit())
}

impl Folders {
    fn sort(&self, Change { action, path }: &Change, events: &mut Events) {
        let path = Watcher::key(path);
        if self.ids.contains_key(&*path) {
            // A folder counts as modified whenever something in it changes, and that has its own report.
            events.incomplete |= *action != FILE_ACTION_MODIFIED;
            return;
        }
        let (folder, name) = path::split(&path);
        if let Some(id) = self.ids.get(folder) {
            events.touched.entry(*id).or_default().insert(name.to_vec());
        }
        let mut way = path::ancestors(&path).chain([&*path]);
        events.incomplete |=
            way.find(|own| !self.ids.contains_key(*own)).is_some_and(|own| may_be_short(path::split(own).1));
    }
}

impl Watcher {
    /// Windows reports a write to a file that stays open only once it reaches the disk, and no filter driver is bound
    /// to report at all.
    pub const IS_SURE: bool = false;

    pub fn new(root: &Path) -> Option<Self> {
        cookie_folder(root)?;
        Some(Self { root: root.to_owned(), listener: None, folders: Mutex::default(), failures: 0 })
    }

    /// A name is reported in the letter case in which it was opened.
    pub fn key(name: &[u8]) -> Cow<'_, [u8]> {
        String::from_utf8_lossy(name).to_uppercase().into_bytes().into()
    }

    pub fn add(&self, folder: &Path) -> io::Result<WatchId> {
        let names = folder.strip_prefix(&self.root).map_err(io::Error::other)?.iter().map(to_bytes);
        let Folders { ids, last } = &mut *self.folders.lock();
        *last = last.wrapping_add(1);
        Ok(*ids.entry(Self::key(&names.collect::<Vec<_>>().join(&b'/')).into()).or_insert(*last))
    }

    pub fn remove(&self, watch: WatchId) {
        self.folders.lock().ids.retain(|_, id| *id != watch);
    }

    /// Closes the workspace's folder, so that those above it can be renamed. The next `drain` is incomplete.
    pub fn rest(&mut self) {
        self.listener = None;
    }

    /// `None` if the watcher is of no further use.
    pub fn drain(&mut self) -> Option<Events> {
        let heard = self.listener.as_ref().map(|listener| self.hear(&listener.lock()));
        match heard {
            Some(Ok(events)) => {
                self.failures = 0;
                return Some(events);
            }
            Some(Err(RecvTimeoutError::Timeout)) => self.failures += 1,
            _ => {}
        }
        self.rest();
        (self.failures < MOST_FAILURES).then_some(())?;
        self.listener = Some(Mutex::new(Listener::start(&self.root).ok()?));
        self.folders.get_mut().ids.clear();
        Some(Events { incomplete: true, ..Events::default() })
    }

    fn hear(&self, listener: &Listener) -> Result<Events, RecvTimeoutError> {
        let cookie = self.make_cookie().ok_or(RecvTimeoutError::Timeout)?;
        let (deadline, mut events) = (Instant::now() + COOKIE_PATIENCE, Events::default());
        loop {
            let change = listener.next(deadline)?;
            let name = path::split(&change.path).1;
            if name == cookie && change.action == FILE_ACTION_ADDED {
                return Ok(events);
            }
            if path::staged_by(name).is_none() {
                self.folders.lock().sort(&change, &mut events);
            }
            if events.incomplete || self.has_renamed_folder(&change) {
                return Err(RecvTimeoutError::Disconnected);
            }
        }
    }

    /// Wine goes on reporting a moved folder by its old name. So wherever one may have moved, listening begins afresh.
    fn has_renamed_folder(&self, Change { action, path }: &Change) -> bool {
        *action == FILE_ACTION_RENAMED_NEW_NAME
            && self.folders.lock().ids.contains_key(&*Self::key(path::split(path).0))
            && self.root.join(from_bytes(path)).is_dir()
    }

    /// It is gone at once, even if this process dies, and has a name that scans pass over.
    fn make_cookie(&self) -> Option<Vec<u8>> {
        let name = path::staged_name(os::random(), 0);
        let mut options = File::options();
        options.write(true).create_new(true).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
        options.attributes(FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_TEMPORARY);
        options.open(verbatim(&cookie_folder(&self.root)?.join(from_bytes(&name))).ok()?).ok().map(|_| name)
    }
}

#[test]
fn changes_are_sorted_by_folder_whatever_their_spelling() {
    let sorted = |action, path: &str| {
        let known = ["", "SRC", "SRC/DEEP", "SRC-2"].into_iter().zip(1..);
        let folders = Folders { ids: known.map(|(path, id)| (path.into(), id)).collect(), last: 4 };
        let mut events = Events::default();
        folders.sort(&Change { action, path: path.into() }, &mut events);
        let touched =
            events.touched.into_iter().flat_map(|(id, names)| names.into_iter().map(move |name| (id, name)));
        (touched.last(), events.incomplete)
    };
    assert_eq!(sorted(FILE_ACTION_MODIFIED, "Src/é.c"), (Some((2, "É.C".into())), false));
    assert_eq!(sorted(FILE_ACTION_MODIFIED, "src"), (None, false));
    assert_eq!(sorted(FILE_ACTION_ADDED, "src"), (None, true));
    assert_eq!(sorted(FILE_ACTION_ADDED, "node_modules/LONGNA~1"), (None, false));
    assert_eq!(sorted(FILE_ACTION_MODIFIED, "src/LONGNA~1/a"), (None, true));
}
