//! macOS has no way to know that all earlier changes have been reported, so there is no watcher and every
//! snapshot scans.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use super::{Events, WatchId};

pub enum Watcher {}

impl Watcher {
    pub const IS_SURE: bool = true;

    pub fn new(_root: &Path) -> Option<Self> {
        None
    }

    pub fn key(name: &[u8]) -> Cow<'_, [u8]> {
        name.into()
    }

    pub fn rest(&mut self) {}

    pub fn add(&self, _folder: &Path) -> io::Result<WatchId> {
        match *self {}
    }

    pub fn remove(&self, _watch: WatchId) {
        match *self {}
    }

    pub fn drain(&mut self) -> Option<Events> {
        match *self {}
    }
}
