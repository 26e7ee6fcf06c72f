//! The file watcher on Linux. The kernel queues an event before the writer's call returns, so reading
//! until the queue is empty sees every write that has finished.

use std::borrow::Cow;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::{Events, WatchId};

pub struct Watcher(OwnedFd);

impl Watcher {
    /// What it misses is known: writes through a mapping, or through a name elsewhere.
    pub const IS_SURE: bool = true;

    pub fn new(_root: &Path) -> Option<Self> {
        inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok().map(Self)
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
        Ok(inotify::add_watch(&self.0, folder, changes | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW)?)
    }

    pub fn remove(&self, watch: WatchId) {
        // Fails only if the watch has ended already.
        let _ = inotify::remove_watch(&self.0, watch);
    }

    pub fn drain(&mut self) -> Option<Events> {
        // A writer that never pauses must not keep us here.
        const MOST_EVENTS: usize = 100_000;
        let mut events = Events::default();
        let mut buffer = [MaybeUninit::uninit(); 32 << 10];
        let mut reader = inotify::Reader::new(&self.0, &mut buffer);
        for _ in 0..MOST_EVENTS {
            let event = match reader.next() {
                Ok(event) => event,
                Err(Errno::AGAIN) => return Some(events),
                Err(_) => break,
            };
            events.incomplete |= event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
            if event.events().contains(ReadFlags::IGNORED) {
                events.ended.insert(event.wd());
            } else {
                let names = events.touched.entry(event.wd()).or_default();
                names.extend(event.file_name().map(|name| name.to_bytes().to_vec()));
            }
        }
        Some(Events { incomplete: true, ..events })
    }
}
