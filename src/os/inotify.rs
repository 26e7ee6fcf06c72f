//! The file watcher on Linux. The kernel queues an event before the writer's call returns, so reading
//! until the queue is empty sees every write that has finished.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::mem::{MaybeUninit, take};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::counters::{Act, Heard};
use super::{Events, WatchId};

/// A writer that never pauses must not keep us reading, nor fill the memory.
const MOST_EVENTS: usize = 100_000;

pub struct Watcher(Arc<Queue>);

/// A second reader, which learns when each event came, and takes none away from the scanner.
pub struct Listener(Weak<Queue>);

struct Queue {
    descriptor: OwnedFd,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    folders: HashMap<WatchId, Box<[u8]>>,
    /// For the scanner, and how many names they have.
    events: Events,
    names: usize,
    /// For the listener.
    heard: Vec<Heard>,
    has_missed: bool,
    /// When the queue was last found empty.
    emptied: i64,
}

fn act_of(flags: ReadFlags) -> Act {
    let acts = [
        (ReadFlags::CREATE | ReadFlags::MOVED_TO, Act::Arrived),
        (ReadFlags::DELETE | ReadFlags::MOVED_FROM, Act::Left),
        (ReadFlags::MODIFY, Act::Modified),
        (ReadFlags::CLOSE_WRITE, Act::Closed),
    ];
    acts.into_iter().find(|(own, _)| flags.intersects(*own)).map_or(Act::Other, |(_, act)| act)
}

impl Queue {
    fn read(self: &Arc<Self>, state: &mut State) {
        let (began, known, is_heard) = (super::now_ns(), state.heard.len(), Arc::weak_count(self) > 0);
        let mut buffer = [MaybeUninit::uninit(); 32 << 10];
        let mut reader = inotify::Reader::new(&self.descriptor, &mut buffer);
        let (mut is_empty, mut has_dropped) = (false, false);
        for _ in 0..MOST_EVENTS {
            let Ok(event) = reader.next().inspect_err(|error| is_empty = *error == Errno::AGAIN) else {
                break;
            };
            has_dropped |= event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
            if event.events().contains(ReadFlags::IGNORED) {
                state.events.ended.insert(event.wd());
                state.folders.remove(&event.wd());
                continue;
            }
            let names = state.events.touched.entry(event.wd()).or_default();
            let Some(name) = event.file_name().map(|name| name.to_bytes()) else { continue };
            if state.names >= MOST_EVENTS {
                has_dropped = true;
            } else if !names.contains(name) {
                names.insert(name.to_vec());
                state.names += 1;
            }
            if let Some(folder) = state.folders.get(&event.wd()).filter(|_| is_heard) {
                let (path, act) = ([folder, &b"/"[..], name].concat(), act_of(event.events()));
                state.heard.push(Heard { path, act, from: state.emptied, to: 0 });
            }
        }
        let ended = super::now_ns();
        state.heard[known..].iter_mut().for_each(|heard| heard.to = ended);
        state.events.incomplete |= has_dropped || !is_empty;
        state.has_missed |= has_dropped && is_heard;
        if is_empty {
            state.emptied = began;
        }
    }
}

impl Watcher {
    /// What it misses is known: writes through a mapping, or through a name elsewhere.
    pub const IS_SURE: bool = true;

    pub fn new(_root: &Path) -> Option<Self> {
        let descriptor = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        Some(Self(Arc::new(Queue { descriptor, state: Mutex::default() })))
    }

    pub fn key(name: &[u8]) -> Cow<'_, [u8]> {
        name.into()
    }

    /// Its watches are in nobody's way.
    pub fn rest(&mut self) {}

    /// Fails with `StorageFull` when the user has no watches left.
    pub fn add(&self, folder: &Path) -> io::Result<WatchId> {
        let changes = WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVE
            | WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::CLOSE_WRITE;
        let flags = changes | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW;
        let watch = inotify::add_watch(&self.0.descriptor, folder, flags)?;
        let path = folder.as_os_str().as_encoded_bytes();
        self.0.state.lock().folders.insert(watch, path.strip_suffix(b"/").unwrap_or(path).into());
        Ok(watch)
    }

    pub fn remove(&self, watch: WatchId) {
        // Fails only if the watch has ended already.
        let _ = inotify::remove_watch(&self.0.descriptor, watch);
    }

    pub fn drain(&mut self) -> Option<Events> {
        let state = &mut *self.0.state.lock();
        self.0.read(state);
        state.names = 0;
        Some(take(&mut state.events))
    }
}

impl Listener {
    /// There is one at a time.
    pub fn of(watcher: &Watcher) -> Option<Self> {
        Some(Self(Arc::downgrade(&watcher.0)))
    }

    /// The events since it last asked. `None` if some were missed.
    pub fn listen(&self) -> Option<Vec<Heard>> {
        let queue = self.0.upgrade()?;
        let state = &mut *queue.state.lock();
        queue.read(state);
        Some(take(&mut state.heard)).filter(|_| !take(&mut state.has_missed))
    }
}
