//! How far a long operation has come, and whether it is to go on. Any thread can ask without waiting.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::api::{Phase, ProgressReport};
use crate::error::{Code, Result};

/// Set by a caller who no longer wants the answer.
pub type Cancellation = Arc<AtomicBool>;

thread_local! {
    /// That of the call which this thread is serving. Work in the background has none.
    pub static CALLER: RefCell<Cancellation> = RefCell::default();
}

#[derive(Default)]
pub struct Progress {
    stage: Mutex<Option<(Phase, u64)>>,
    done: AtomicU64,
    cancellation: Mutex<Cancellation>,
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

    /// Lets this thread's caller cancel the operation that it is about to run.
    pub fn heed_caller(&self) {
        *self.cancellation.lock() = CALLER.with_borrow(Arc::clone);
    }

    /// For the points at which an operation may stop.
    pub fn check(&self) -> Result<()> {
        if self.cancellation.lock().load(Relaxed) {
            Err(Code::Cancelled.error("The call was cancelled."))
        } else {
            Ok(())
        }
    }

    pub fn stop(&self) {
        *self.stage.lock() = None;
    }

    pub fn report(&self) -> Option<ProgressReport> {
        let (phase, total) = (*self.stage.lock())?;
        Some(ProgressReport { phase, done: self.done.load(Relaxed), total })
    }
}
