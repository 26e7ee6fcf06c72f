//! Who else has a hold on a path: a mount over it, or a process that has it open.

use std::path::Path;

use crate::path::RelPath;

/// The mount points below a folder, from that folder. Only Linux mounts single files.
pub fn mount_points(root: &Path) -> Vec<RelPath> {
    let table = if cfg!(target_os = "linux") { std::fs::read("/proc/self/mountinfo").ok() } else { None };
    let prefix = [super::to_bytes(root.as_os_str()), b"/".to_vec()].concat();
    let point = |line: &[u8]| {
        // Spaces, tabs, newlines and backslashes are written as a backslash and three octal digits.
        let mut parts = line.split(|byte| *byte == b' ').nth(4)?.split(|byte| *byte == b'\\');
        let mut path = parts.next()?.to_vec();
        for part in parts {
            let (digits, rest) = part.split_at_checked(3)?;
            path.push(u8::from_str_radix(str::from_utf8(digits).ok()?, 8).ok()?);
            path.extend_from_slice(rest);
        }
        Some(path.strip_prefix(&prefix[..])?.to_vec())
    };
    table.unwrap_or_default().split(|byte| *byte == b'\n').filter_map(point).collect()
}

/// That some process has a file open, and which, where the system tells.
#[derive(Clone, Debug)]
pub struct Holder(pub Option<String>);

/// An idle SQLite connection may hold no lock, so descriptors come first. Those of other users are hidden, but
/// their locks are not.
#[cfg(target_os = "linux")]
pub fn holder_of(file: &Path) -> Option<Holder> {
    use std::fs;
    use std::os::unix::fs::MetadataExt;
    let identity = |path: &Path| fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()));
    let (device, inode) = identity(file)?;
    let pids = fs::read_dir("/proc")
        .ok()?
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
    // The name is compared first, since a stat of some other descriptor could wait on a dead server.
    let is_ours = |descriptor: fs::DirEntry| {
        fs::read_link(descriptor.path()).is_ok_and(|target| target.file_name() == file.file_name())
            && identity(&descriptor.path()) == Some((device, inode))
    };
    let has_it_open =
        |pid: &u32| fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten().any(is_ours);
    let pid = pids.into_iter().find(has_it_open).map(|pid| pid.to_string()).or_else(|| {
        let place = format!(" {:02x}:{:02x}:{inode} ", rustix::fs::major(device), rustix::fs::minor(device));
        let locks = fs::read_to_string("/proc/locks").ok()?;
        Some(locks.split_once(&place)?.0.rsplit(' ').next()?.to_owned())
    })?;
    let name = fs::read_to_string(format!("/proc/{pid}/comm")).ok();
    Some(Holder(name.map(|name| format!("{} (pid {pid})", name.trim_end()))))
}

#[cfg(target_os = "macos")]
pub fn holder_of(file: &Path) -> Option<Holder> {
    use std::ffi::{CString, c_char, c_int, c_void};
    unsafe extern "C" {
        fn proc_listpidspath(
            kind: u32,
            of: u32,
            path: *const c_char,
            flags: u32,
            pids: *mut c_void,
            bytes: c_int,
        ) -> c_int;
    }
    const ALL_PIDS: u32 = 1;
    const NOT_MERE_WATCHERS: u32 = 2;
    let (path, mut pid): (_, c_int) = (CString::new(super::to_bytes(file.as_os_str())).ok()?, 0);
    let room = size_of::<c_int>() as c_int;
    // SAFETY: `path` is a C string, and `pid` has the `room` that the call may fill.
    let filled = unsafe {
        proc_listpidspath(ALL_PIDS, 0, path.as_ptr(), NOT_MERE_WATCHERS, (&raw mut pid).cast(), room)
    };
    (filled > 0).then(|| Holder(Some(format!("pid {pid}"))))
}

/// A file that is open elsewhere cannot be opened with no sharing.
#[cfg(windows)]
pub fn holder_of(file: &Path) -> Option<Holder> {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARING_VIOLATION: i32 = 32;
    let refusal = std::fs::File::options().read(true).share_mode(0).open(file).err()?;
    (refusal.raw_os_error() == Some(SHARING_VIOLATION)).then_some(Holder(None))
}
