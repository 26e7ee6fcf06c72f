//! What Linux tells any user about that user's processes. Nothing here touches or slows the process that is read.

mod pages;
mod sockets;

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::time::Duration;

pub use pages::{inode_of, is_flushed, paging, shares_blocks};
use rustix::time::{ClockId, clock_getres};
pub use sockets::Connections;

use super::counters::{Pid, Status, Written};
use crate::api::authors::EvidenceState;

/// A file of `/proc` is made afresh by each read from its start.
fn reread<T>(file: &File, parse: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    let mut buffer = [0; 1024];
    let length = file.read_at(&mut buffer, 0).ok()?;
    parse(&buffer[..length])
}

fn parse_status(line: &[u8]) -> Option<Status> {
    const PF_EXITING: u64 = 4;
    // The name is in brackets, and may hold any.
    let (open, close) =
        (line.iter().position(|byte| *byte == b'(')?, line.iter().rposition(|byte| *byte == b')')?);
    let mut words = str::from_utf8(line.get(close + 2..)?).ok()?.splitn(12, ' ');
    let state = words.next()?;
    let mut number = |skip| words.nth(skip)?.parse::<u64>().ok();
    let (parent, group, session) = (number(0)? as Pid, number(0)? as Pid, number(0)? as Pid);
    let is_exiting = number(2)? & PF_EXITING != 0;
    let (minor, reaped_minor, major, reaped_major) = (number(0)?, number(0)?, number(0)?, number(0)?);
    Some(Status {
        name: String::from_utf8_lossy(&line[open + 1..close]).into(),
        is_active: matches!(state, "R" | "D"),
        has_exited: is_exiting || matches!(state, "Z" | "X"),
        parent,
        group,
        session,
        faults: minor + major,
        reaped_faults: reaped_minor + reaped_major,
    })
}

fn clock(id: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is there to be filled.
    let is_read = unsafe { libc::clock_gettime(id, &raw mut time) } == 0;
    is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// Of all the threads that the process has had. `None` if there is no such process, as for the id of a mere thread.
pub fn cpu_time(pid: Pid) -> Option<Duration> {
    // What `clock_getcpuclockid` gives, without its system call.
    clock((!(pid as libc::clockid_t) << 3) | 2)
}

pub fn own_cpu_time() -> Duration {
    clock(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or_default()
}

/// The kernel's tick in nanoseconds. The CPU time of a process that is running lags by up to this.
pub fn tick() -> i64 {
    clock_getres(ClockId::RealtimeCoarse).tv_nsec
}

fn of_each_thread(pid: Pid, name: &'static str) -> impl Iterator<Item = Vec<u8>> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    threads.filter_map(move |thread| fs::read(thread.path().join(name)).ok())
}

pub fn children(pid: Pid) -> Vec<Pid> {
    let pids = |list: Vec<u8>| -> Vec<Pid> {
        String::from_utf8_lossy(&list).split_whitespace().filter_map(|word| word.parse().ok()).collect()
    };
    of_each_thread(pid, "children").flat_map(pids).collect()
}

pub fn has_active_thread(pid: Pid) -> bool {
    of_each_thread(pid, "stat").filter_map(|line| parse_status(&line)).any(|status| status.is_active)
}

/// One variable of the environment that the process started with.
pub fn variable(pid: Pid, name: &str) -> Option<String> {
    let all = fs::read(format!("/proc/{pid}/environ")).ok()?;
    let value = |entry: &[u8]| {
        Some(String::from_utf8_lossy(entry.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?).into())
    };
    all.split(|byte| *byte == 0).find_map(value)
}

/// Its files stay open, so they never come to mean another process with the same id.
pub struct Process {
    pid: Pid,
    stat: File,
    io: Option<File>,
}

impl Process {
    pub fn open(pid: Pid) -> Option<Self> {
        Some(Self { pid, stat: File::open(format!("/proc/{pid}/stat")).ok()?, io: None })
    }

    pub fn status(&self) -> Option<Status> {
        reread(&self.stat, parse_status)
    }

    /// `None` for a process of another user, or a set-id one.
    pub fn written(&mut self) -> Option<Written> {
        if self.io.is_none() {
            self.io = File::open(format!("/proc/{}/io", self.pid)).ok();
        }
        reread(self.io.as_ref()?, |text| {
            let text = str::from_utf8(text).ok()?;
            let count = |name| text.lines().find_map(|line| line.strip_prefix(name)?.parse().ok());
            Some(Written { sent: count("wchar: ")?, dirtied: count("write_bytes: ")? })
        })
    }
}

/// This process, as the one that starts commands.
pub struct Host {
    pub pid: Pid,
    pub session: Pid,
    /// An orphan of ours becomes the child of one of these.
    pub ancestors: Vec<Pid>,
    /// All ids are below this.
    pub pid_limit: Pid,
    load: File,
}

impl Host {
    pub fn new() -> Result<Self, EvidenceState> {
        let open = || {
            let pid = std::process::id();
            let mut own = Process::open(pid)?;
            // In the `/proc` of another namespace, the same number is another process.
            fs::read_link("/proc/self").ok().filter(|own| own.as_os_str() == &*pid.to_string())?;
            fs::metadata("/proc/thread-self/children").ok()?;
            own.written()?;
            let parent = |pid: &Pid| Some(Process::open(*pid)?.status()?.parent).filter(|pid| *pid != 0);
            let ancestors = std::iter::successors(parent(&pid), parent).chain([1]).collect();
            let load = File::open("/proc/loadavg").ok()?;
            let pid_limit = fs::read_to_string("/proc/sys/kernel/pid_max").ok()?.trim().parse().ok()?;
            Some(Self { pid, session: own.status()?.session, ancestors, pid_limit, load })
        };
        open().ok_or(EvidenceState::Hidden)
    }

    /// The id that was last given to a process or thread. Ids are given in rising order, until they wrap.
    pub fn newest_pid(&self) -> Option<Pid> {
        reread(&self.load, |text| str::from_utf8(text).ok()?.split_whitespace().nth(4)?.parse().ok())
    }

    /// Grows whenever this process has waited for a child, however briefly that lived.
    pub fn reaped(&self) -> u64 {
        // SAFETY: all zeros is a valid `rusage`, and the call only fills it.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
            usage
        };
        (usage.ru_minflt + usage.ru_nvcsw) as u64
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_cannot_pass_for_the_fields_after_it() {
        let status = super::parse_status(b"7 (a) R 1 (\xff) S 2 3 4 0 -1 4194304 10 200 1 20 5 6").unwrap();
        assert_eq!((status.is_active, status.parent, status.group, status.session), (false, 2, 3, 4));
        assert_eq!((status.faults, status.reaped_faults), (11, 220));
    }
}
