//! Virus scanners, indexers and editors hold files for a moment, and meanwhile Windows refuses others.

use std::time::Duration;
use std::{io, thread};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};

use super::nt;

fn retry<T>(pauses_ms: &[u64], busy: &[u32], mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for pause in pauses_ms {
        match attempt() {
            Err(error) if nt::is_any(&error, busy) => thread::sleep(Duration::from_millis(*pause)),
            other => return other,
        }
    }
    attempt()
}

/// Barely waits: an IDE keeps files locked for hours, and every snapshot meets each of them.
pub fn retry_read<T>(attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retry(&[5, 20], &[ERROR_SHARING_VIOLATION], attempt)
}

/// Waits for about a second. Replacing a file that is open fails as "access denied".
pub fn retry_change<T>(attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retry(&[10, 20, 50, 100, 200, 300, 400], &[ERROR_SHARING_VIOLATION, ERROR_ACCESS_DENIED], attempt)
}
