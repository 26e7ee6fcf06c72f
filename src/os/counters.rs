//! The shapes of what a system tells about processes, and about the files that they write.
#![cfg_attr(not(target_os = "linux"), expect(dead_code))]

pub type Pid = u32;

#[derive(Clone, Debug, Default)]
pub struct Status {
    pub name: String,
    /// Its first thread is running, waits for a core, or waits for a disk.
    pub is_active: bool,
    pub has_exited: bool,
    pub parent: Pid,
    pub group: Pid,
    pub session: Pid,
    /// Page faults: its own, and those of the children that it has waited for.
    pub faults: u64,
    pub reaped_faults: u64,
}

/// In bytes, with those of the children that a process has waited for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Written {
    /// Given to `write` and its like, whether for a file, a pipe or a terminal.
    pub sent: u64,
    /// Of the pages on a disk that it was the first to change since they were last written out, in whatever way.
    pub dirtied: u64,
}

/// Whether the pages of a filesystem count as `dirtied`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paging {
    Counted,
    /// It passes its writes on to another filesystem, as a rule one that counts.
    Likely,
    Uncounted,
}

#[derive(Clone, Copy, Debug)]
pub struct Inode {
    pub device: u64,
    pub number: u64,
    pub birth: Option<i64>,
    pub has_pages: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    /// Created, or renamed to this name.
    Arrived,
    Left,
    /// Written or truncated by a system call. A write through a mapping raises no event.
    Modified,
    Closed,
    Other,
}

/// An event of the file watcher, which came about between these two times.
pub struct Heard {
    /// Absolute, as its folder was named when it was last scanned.
    pub path: Vec<u8>,
    pub act: Act,
    pub from: i64,
    pub to: i64,
}
