//! Whether a process is connected to a server on this machine, which may write files for it.

use std::collections::HashMap;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::time::{Duration, Instant};

use crate::os::counters::Pid;

const MOST_DESCRIPTORS: usize = 256;
const MOST_REMEMBERED: usize = 4096;
/// The table of TCP sockets takes the kernel a millisecond or more.
const TABLE_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Connections {
    /// By a socket's inode: whether its other end is such a server.
    known: HashMap<u32, bool>,
    table_read: Option<Instant>,
}

/// The inode and path of each socket but the standard streams.
fn sockets(pid: Pid) -> Vec<(u32, String)> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let socket = |entry: fs::DirEntry| {
        entry.file_name().to_str()?.parse::<u32>().ok().filter(|number| *number > 2)?;
        let target = fs::read_link(entry.path()).ok()?;
        let inode = target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()?;
        Some((inode, entry.path().to_str()?.to_owned()))
    };
    descriptors.take(MOST_DESCRIPTORS).filter_map(socket).collect()
}

fn protocol(path: &str) -> Option<Vec<u8>> {
    let (path, mut name) = (CString::new(path).ok()?, [0u8; 32]);
    let length = rustix::fs::getxattr(&*path, "system.sockprotoname", &mut name[..]).ok()?;
    Some(name[..length].to_vec())
}

/// One attribute of a Unix socket, by sock_diag(7). The outer `None` is a failure to ask.
fn unix_attribute(inode: u32, show: u32, wanted: u16) -> Option<Option<Vec<u8>>> {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    // SAFETY: the call takes no pointer, and the descriptor that it returns is nobody else's.
    let mut link = unsafe {
        let kind = libc::SOCK_RAW | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
        let number = libc::socket(libc::AF_NETLINK, kind, libc::NETLINK_SOCK_DIAG);
        (number >= 0).then(|| File::from_raw_fd(number))?
    };
    let header = [&40u32.to_ne_bytes()[..], &SOCK_DIAG_BY_FAMILY.to_ne_bytes(), &1u16.to_ne_bytes(), &[0; 8]];
    let question = [u32::MAX, inode, show, u32::MAX, u32::MAX].map(u32::to_ne_bytes);
    link.write_all(&[header.concat(), vec![libc::AF_UNIX as u8, 0, 0, 0], question.concat()].concat())
        .ok()?;
    let mut reply = [0; 512];
    let length = link.read(&mut reply).ok()?;
    let word = |bytes: &[u8], at: usize| Some(u16::from_ne_bytes(*bytes.get(at..)?.first_chunk()?));
    word(&reply, 4).filter(|kind| *kind == SOCK_DIAG_BY_FAMILY)?;
    let mut rest = reply.get(32..length)?;
    while let Some((size, kind)) = word(rest, 0).zip(word(rest, 2)) {
        let value = rest.get(4..usize::from(size))?;
        if kind == wanted {
            return Some(Some(value.to_vec()));
        }
        rest = rest.get(usize::from(size).next_multiple_of(4)..)?;
    }
    Some(None)
}

/// A server's end of a connection has the server's name. The ends of a mere pair have none.
fn has_named_peer(inode: u32) -> Option<bool> {
    let (name, peer) = ((1, 0), (4, 2));
    let Some(other) = unix_attribute(inode, peer.0, peer.1)? else { return Some(false) };
    Some(unix_attribute(u32::from_ne_bytes(*other.first_chunk()?), name.0, name.1)?.is_some())
}

/// For each TCP socket: whether it is connected to a port of this machine on which none of `own` listens.
fn tcp_table(own: &[u32]) -> HashMap<u32, bool> {
    const LISTENING: &str = "0A";
    let text = ["/proc/net/tcp", "/proc/net/tcp6"].map(|path| fs::read_to_string(path).unwrap_or_default());
    let rows = text.iter().flat_map(|table| table.lines()).filter_map(|line| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let inode: u32 = words.get(9)?.parse().ok()?;
        Some((inode, words[1].split_once(':')?, words[2].split_once(':')?, words[3] == LISTENING))
    });
    let rows: Vec<_> = rows.collect();
    let servers = rows.iter().filter(|(inode, .., listens)| *listens && !own.contains(inode));
    let ports: Vec<&str> = servers.map(|(_, (_, port), ..)| *port).collect();
    let asks = |(here, _): (&str, &str), (there, port): (&str, &str)| here == there && ports.contains(&port);
    rows.iter().map(|(inode, local, remote, _)| (*inode, asks(*local, *remote))).collect()
}

impl Connections {
    /// The servers of `family` do not count. `None` if it is too early to look again, unless that `is_urgent`.
    pub fn has_server(&mut self, pid: Pid, family: &[Pid], is_urgent: bool) -> Option<bool> {
        if self.known.len() > MOST_REMEMBERED {
            self.known.clear();
        }
        let (mut table, mut is_sure) = (None, true);
        for (inode, path) in sockets(pid) {
            let is_server = match self.known.get(&inode) {
                Some(known) => *known,
                None => match protocol(&path) {
                    Some(name) if name.starts_with(b"UNIX") => {
                        has_named_peer(inode).unwrap_or_else(|| protocol(&path).is_some())
                    }
                    Some(name) if name.starts_with(b"TCP") => {
                        if !is_urgent
                            && table.is_none()
                            && self.table_read.is_some_and(|at| at.elapsed() < TABLE_EVERY)
                        {
                            is_sure = false;
                            continue;
                        }
                        let table = table.get_or_insert_with(|| {
                            self.table_read = Some(Instant::now());
                            let own = family.iter().flat_map(|pid| sockets(*pid)).map(|(inode, _)| inode);
                            tcp_table(&own.collect::<Vec<_>>())
                        });
                        // One that is not listed has yet to connect.
                        let Some(asks) = table.get(&inode) else { continue };
                        *asks
                    }
                    _ => false,
                },
            };
            self.known.insert(inode, is_server);
            if is_server {
                return Some(true);
            }
        }
        is_sure.then_some(false)
    }
}
