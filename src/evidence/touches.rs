//! When each path was touched since the last snapshot, and the versions that small files went through.

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;

use crate::api::Scopes;
use crate::os::counters::{Act, Inode};
use crate::os::{self, Dir, Listener, Stamp, processes};
use crate::path::{self, RelPath};
use crate::store::{Browser, Entry, Objects, Oid, Snapshot};

const MOST_PATHS: usize = 50_000;
/// Of one path. Later ones are joined to the last.
const MOST_SPANS: usize = 16;
const MOST_VERSIONS: usize = 32;
/// More files than this at one moment are a program's bulk work, and reading them would cost too much.
const MOST_AT_ONCE: usize = 4;
const LARGEST_VERSION: u64 = 1 << 20;
const MOST_VERSION_BYTES: u64 = 16 << 20;

/// How a file got from one version to the next.
#[derive(Clone, Copy, Default)]
pub struct Way {
    /// It may be another file under the same name.
    pub has_arrived: bool,
    /// No system call wrote it before this.
    pub modified_from: Option<i64>,
}

pub struct Version {
    pub stamp: Stamp,
    pub inode: Inode,
    pub way: Way,
    pub contents: Vec<u8>,
    pub is_flushed: bool,
    /// When the reading began and ended.
    pub read: (i64, i64),
}

#[derive(Default)]
pub struct Touch {
    /// The times between which its events came.
    pub spans: Vec<(i64, i64)>,
    /// It came or went, and if so whether it is gone.
    pub is_gone: Option<bool>,
    pub versions: Vec<Version>,
    /// Since the last of them.
    pub way: Way,
}

#[derive(Default)]
pub struct Touches {
    paths: HashMap<RelPath, Touch>,
    has_missed: bool,
    bytes: u64,
}

/// What it takes to follow a workspace from one snapshot on.
pub struct Ear {
    pub root: PathBuf,
    pub listener: Option<Listener>,
    pub objects: Objects,
    pub base: Oid,
}

impl Ear {
    /// Only what the snapshot has as an ordinary file is ever read.
    fn read(&self, path: &[u8], way: Way) -> Option<Version> {
        let objects = self.objects.in_view(Scopes::default());
        let root = Snapshot::read_root(&objects, self.base).ok()?;
        Browser::new(&objects, root).get(path).ok()?.filter(|own| matches!(own, Entry::File { .. }))?;
        let (folder, name) = path::split(path);
        let (read_at, dir) = (os::now_ns(), Dir::open(&self.root).ok()?.descend(folder).ok()?);
        // An empty file is as a rule in the middle of being saved.
        let size =
            Some(dir.stat(name).ok()?.stamp.size).filter(|size| (1..=LARGEST_VERSION).contains(size))?;
        let (mut source, stat) = dir.read_file(name, size).ok()?;
        let mut contents = vec![0; usize::try_from(size).ok().filter(|_| stat.kind == os::Kind::File)?];
        source.read_exact(&mut contents).ok()?;
        let inode = processes::inode_of(&self.root.join(os::from_bytes(path)))?;
        let (is_flushed, stamp) = (processes::is_flushed(&source), source.stat().ok()?.stamp);
        let is_whole = stamp == stat.stamp && (stamp.size, stamp.inode) == (size, inode.number);
        is_whole.then_some(Version { stamp, inode, way, contents, is_flushed, read: (read_at, os::now_ns()) })
    }
}

impl Touches {
    /// Nothing is known of a path once events have been missed.
    pub fn of(&self, path: &[u8]) -> Option<&Touch> {
        self.paths.get(path).filter(|_| !self.has_missed)
    }

    /// Keeps for the next interval what may have come after the scan began.
    pub fn start_over(&mut self, scanned: i64) {
        let is_late = |touch: &Touch| touch.spans.last().is_some_and(|(_, to)| *to >= scanned);
        let late = self.paths.drain().filter(|(_, touch)| is_late(touch) && !self.has_missed);
        let carried = |(path, touch): (RelPath, Touch)| {
            let has_arrived = touch.way.has_arrived || touch.versions.iter().any(|own| own.way.has_arrived);
            // The scan may have come before a write that the next trace does not have.
            let way = Way { has_arrived, modified_from: Some(i64::MIN) };
            let spans = touch.spans.last().copied().into_iter().collect();
            (path, Touch { spans, way, versions: Vec::new(), ..touch })
        };
        *self = Self { paths: late.map(carried).collect(), ..Self::default() };
    }

    /// Returns whether there was any event.
    pub fn listen(&mut self, ear: &Ear, reads_versions: bool) -> bool {
        let heard = ear.listener.as_ref().and_then(Listener::listen);
        self.has_missed |= heard.is_none() || self.paths.len() > MOST_PATHS;
        let (root, mut saved) = (os::to_bytes(ear.root.as_os_str()), Vec::new());
        for heard in heard.iter().flatten().filter(|_| !self.has_missed) {
            let Some(path) = heard.path.strip_prefix(&root[..]).and_then(|rest| rest.strip_prefix(b"/"))
            else {
                continue;
            };
            let touch = self.paths.entry(path.to_vec()).or_default();
            let is_full = touch.spans.len() == MOST_SPANS;
            match touch.spans.last_mut() {
                Some((_, to)) if *to == heard.to || is_full => *to = heard.to,
                _ => touch.spans.push((heard.from, heard.to)),
            }
            match heard.act {
                Act::Arrived => (touch.way.has_arrived, touch.is_gone) = (true, Some(false)),
                Act::Left => touch.is_gone = Some(true),
                Act::Modified => _ = touch.way.modified_from.get_or_insert(heard.from),
                Act::Closed | Act::Other => {}
            }
            if saved.len() <= 4 * MOST_AT_ONCE && heard.act != Act::Other {
                saved.retain(|other| *other != path);
                saved.extend(matches!(heard.act, Act::Arrived | Act::Closed).then_some(path));
            }
        }
        for path in saved.iter().filter(|_| reads_versions && saved.len() <= MOST_AT_ONCE) {
            if let Some(touch) = self.paths.get_mut(*path)
                && touch.versions.len() < MOST_VERSIONS
                && self.bytes < MOST_VERSION_BYTES
                && let Some(version) = ear.read(path, touch.way)
            {
                self.bytes += version.stamp.size;
                touch.way = Way::default();
                touch.versions.push(version);
            }
        }
        heard.is_some_and(|heard| !heard.is_empty())
    }
}
