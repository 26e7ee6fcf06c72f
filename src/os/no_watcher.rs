//! Windows and macOS have no way to know that all earlier changes have been reported, so there is no
//! watcher and every snapshot scans.

use std::io;
use std::path::Path;

use super::{Events, WatchId};

pub enum Watcher {}

impl Watcher {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn add(&self, _folder: &Path) -> io::Result<WatchId> {
        match *self {}
    }

    pub fn remove(&self, _watch: WatchId) {
        match *self {}
    }

    pub fn drain(&self) -> Events {
        match *self {}
    }
}
