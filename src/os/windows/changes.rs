//! Listens to all that changes under one folder, on a thread of its own.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OVERLAPPED, FILE_LIST_DIRECTORY, FILE_NOTIFY_CHANGE_ATTRIBUTES,
    FILE_NOTIFY_CHANGE_DIR_NAME, FILE_NOTIFY_CHANGE_FILE_NAME, FILE_NOTIFY_CHANGE_LAST_WRITE,
    FILE_NOTIFY_CHANGE_SECURITY, FILE_NOTIFY_CHANGE_SIZE, FILE_NOTIFY_INFORMATION, ReadDirectoryChangesW,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Threading::{CreateEventW, SetEvent, WaitForMultipleObjects};

use super::{names, nt};

const KINDS: u32 = FILE_NOTIFY_CHANGE_FILE_NAME
    | FILE_NOTIFY_CHANGE_DIR_NAME
    | FILE_NOTIFY_CHANGE_ATTRIBUTES
    | FILE_NOTIFY_CHANGE_SIZE
    | FILE_NOTIFY_CHANGE_LAST_WRITE
    | FILE_NOTIFY_CHANGE_SECURITY;
/// Windows keeps a buffer of this size for what happens between two reads.
const BUFFER_BYTES: usize = 256 << 10;
const MOST_UNREAD: usize = 30_000;
/// Windows refuses to rename a folder above an open one, so a listener that nobody asks lets go.
const IDLE: Duration = Duration::from_secs(60);

pub struct Change {
    /// One of `FILE_ACTION_…`.
    pub action: u32,
    /// From the folder, with `/`.
    pub path: Vec<u8>,
}

/// It ends as soon as one change may have been lost.
pub struct Listener {
    changes: Receiver<Change>,
    asked: Arc<Mutex<Instant>>,
    stop: Arc<OwnedHandle>,
    thread: Option<JoinHandle<()>>,
}

fn new_event() -> io::Result<OwnedHandle> {
    // SAFETY: both pointers are optional.
    let event = unsafe { CreateEventW(null(), 1, 0, null()) };
    // SAFETY: the handle is new, and so ours to own.
    nt::check((!event.is_null()).into()).map(|()| unsafe { OwnedHandle::from_raw_handle(event) })
}

impl Listener {
    /// It hears all that happens after this returns.
    pub fn start(folder: &Path) -> io::Result<Self> {
        let folder = File::options()
            .access_mode(FILE_LIST_DIRECTORY)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OVERLAPPED)
            .open(names::verbatim(folder)?)?;
        let (stop, asked) = (Arc::new(new_event()?), Arc::new(Mutex::new(Instant::now())));
        let ((sink, changes), (ready, started)) = (mpsc::sync_channel(MOST_UNREAD), mpsc::sync_channel(1));
        let reader = Reader { folder, done: new_event()?, stop: stop.clone(), asked: asked.clone() };
        let thread = thread::Builder::new().name("turnback-watch".into());
        let thread = Some(thread.spawn(move || _ = reader.listen(&ready, &sink))?);
        started.recv().map(|()| Self { changes, asked, stop, thread }).map_err(io::Error::other)
    }

    /// The next change, or why there is none: `Disconnected` once the listener has ended.
    pub fn next(&self, deadline: Instant) -> Result<Change, RecvTimeoutError> {
        let now = Instant::now();
        *self.asked.lock() = now;
        self.changes.recv_timeout(deadline.saturating_duration_since(now))
    }
}

impl Drop for Listener {
    /// The folder is closed afterwards.
    fn drop(&mut self) {
        // SAFETY: the handle is open.
        unsafe { SetEvent(self.stop.as_raw_handle()) };
        self.thread.take().map(JoinHandle::join);
    }
}

struct Reader {
    folder: File,
    done: OwnedHandle,
    stop: Arc<OwnedHandle>,
    asked: Arc<Mutex<Instant>>,
}

impl Reader {
    fn listen(&self, ready: &SyncSender<()>, sink: &SyncSender<Change>) -> Option<()> {
        let mut buffer = vec![0_u32; BUFFER_BYTES / 4];
        loop {
            let length = self.read(&mut buffer, || _ = ready.try_send(()))?;
            let bytes: Vec<u8> =
                buffer[..length.div_ceil(4)].iter().flat_map(|word| word.to_le_bytes()).collect();
            parse(&bytes)?.into_iter().try_for_each(|change| sink.try_send(change).ok())?;
        }
    }

    /// Returns how many bytes it has filled. After an overflow Windows fills none, or fails with
    /// `ERROR_NOTIFY_ENUM_DIR`. It also fails once the folder is deleted, which then waits for us to close it.
    fn read(&self, buffer: &mut [u32], on_start: impl FnOnce()) -> Option<usize> {
        let (folder, size, mut filled) = (self.folder.as_raw_handle(), size_of_val(buffer) as u32, 0);
        let mut request = OVERLAPPED { hEvent: self.done.as_raw_handle(), ..Default::default() };
        let (request, events) = (&raw mut request, [self.stop.as_raw_handle(), self.done.as_raw_handle()]);
        let patience = IDLE.checked_sub(self.asked.lock().elapsed())?;
        // SAFETY: the buffer and the request outlive the read, since its end is awaited even if it is cancelled.
        unsafe {
            let start = buffer.as_mut_ptr().cast();
            nt::check(ReadDirectoryChangesW(folder, start, size, 1, KINDS, null_mut(), request, None))
                .ok()?;
            on_start();
            if WaitForMultipleObjects(2, events.as_ptr(), 0, patience.as_millis() as u32) != WAIT_OBJECT_0 + 1
            {
                CancelIoEx(folder, request);
            }
            nt::check(GetOverlappedResult(folder, request, &mut filled, 1)).ok()?;
        }
        (filled > 0).then_some(filled as usize)
    }
}

fn parse(mut bytes: &[u8]) -> Option<Vec<Change>> {
    let mut changes = Vec::new();
    loop {
        let field = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        let length = field(offset_of!(FILE_NOTIFY_INFORMATION, FileNameLength))? as usize;
        let (units, _) =
            bytes.get(offset_of!(FILE_NOTIFY_INFORMATION, FileName)..)?.get(..length)?.as_chunks();
        let wide: Vec<u16> = units.iter().copied().map(u16::from_le_bytes).collect();
        let mut path = names::to_bytes(&OsString::from_wide(&wide));
        path.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
        changes.push(Change { action: field(offset_of!(FILE_NOTIFY_INFORMATION, Action))?, path });
        match field(offset_of!(FILE_NOTIFY_INFORMATION, NextEntryOffset))? {
            0 => return Some(changes),
            next => bytes = bytes.get(next as usize..)?,
        }
    }
}
