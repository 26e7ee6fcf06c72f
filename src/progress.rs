//! How far a long operation has come. Readable from any thread without waiting.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::api::{Phase, ProgressReport};

#[derive(Default)]
pub struct Progress {
    stage: Mutex<Option<(Phase, u64)>>,
    done: AtomicU64,
}

impl Progress {
    pub fn start(&self, phase: Phase, total: u64) {
        self.done.store(0, Relaxed);
        *self.stage.lock() = Some((phase, total));
    }

    /// Returns the count so far.
    pub fn advance(&self, by: u64) -> u64 {
        self.done.fetch_add(by, Relaxed) + by
    }

    pub fn stop(&self) {
        *self.stage.lock() = None;
    }

    pub fn report(&self) -> Option<ProgressReport> {
        let (phase, total) = (*self.stage.lock())?;
        Some(ProgressReport { phase, done: self.done.load(Relaxed), total })
    }
}
