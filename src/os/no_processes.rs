//! Windows and macOS keep no account of a command's processes that we may read: `docs/authorship.md` says why. No
//! `Host` can be had there, so nothing else here is ever called.

use std::path::Path;
use std::time::Duration;

use super::counters::{Heard, Inode, Paging, Pid, Status, Written};
use super::{Dir, Source, Watcher};
use crate::api::authors::EvidenceState;

pub struct Host {
    pub pid: Pid,
    pub session: Pid,
    pub ancestors: Vec<Pid>,
    pub pid_limit: Pid,
    never: Process,
}

impl Host {
    pub fn new() -> Result<Self, EvidenceState> {
        Err(EvidenceState::Unsupported)
    }

    pub fn newest_pid(&self) -> Option<Pid> {
        match self.never {}
    }

    pub fn reaped(&self) -> u64 {
        match self.never {}
    }
}

pub enum Process {}

impl Process {
    pub fn open(_: Pid) -> Option<Self> {
        None
    }

    pub fn status(&self) -> Option<Status> {
        match *self {}
    }

    pub fn written(&mut self) -> Option<Written> {
        match *self {}
    }
}

#[derive(Default)]
pub struct Connections {}

impl Connections {
    pub fn has_server(&mut self, _: Pid, _: &[Pid], _: bool) -> Option<bool> {
        None
    }
}

pub enum Listener {}

impl Listener {
    pub fn of(_: &Watcher) -> Option<Self> {
        None
    }

    pub fn listen(&self) -> Option<Vec<Heard>> {
        match *self {}
    }
}

pub fn cpu_time(_: Pid) -> Option<Duration> {
    None
}

pub fn own_cpu_time() -> Duration {
    Duration::ZERO
}

pub fn tick() -> i64 {
    0
}

pub fn children(_: Pid) -> Vec<Pid> {
    Vec::new()
}

pub fn has_active_thread(_: Pid) -> bool {
    true
}

pub fn variable(_: Pid, _: &str) -> Option<String> {
    None
}

pub fn paging(_: &Path) -> Paging {
    Paging::Uncounted
}

pub fn inode_of(_: &Path) -> Option<Inode> {
    None
}

pub fn is_flushed(_: &Source) -> bool {
    false
}

pub fn shares_blocks(_: &Dir, _: &[u8], _: u64) -> bool {
    true
}
