//! Tells which processes with an open turn are still alive. Each holds a lock on a file of its own, which
//! the system releases when it dies. While a tool runs it also keeps touching that file, so the file's
//! time says when it died, and so which changes cannot have been its tool's.

use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use crate::error::Result;
use crate::os::disk::{self, Lock};
use crate::os::{self, Helper};
use crate::store::Layout;

const PULSE: Duration = Duration::from_millis(50);

pub struct Owner {
    pub id: String,
    lock: Option<Arc<Lock>>,
    pulse: Option<Helper>,
}

impl Owner {
    pub fn new() -> Self {
        Self { id: format!("{:016x}", os::random()), lock: None, pulse: None }
    }

    /// Makes this process known as alive. Must come before any record that names it.
    pub fn announce(&mut self, layout: &Layout) -> Result<()> {
        let path = layout.owners().join(&self.id);
        if self.lock.is_none() || disk::stamp(&path)?.is_none() {
            self.set_working(false);
            self.lock = None;
            disk::create_folders(&layout.owners())?;
            self.lock = Some(Arc::new(Lock::wait(&path)?));
        }
        Ok(())
    }

    pub fn set_working(&mut self, working: bool) {
        if !working {
            self.pulse = None;
        } else if let (None, Some(lock)) = (&self.pulse, self.lock.clone()) {
            // Without a pulse, a crash only leaves more files uncertain.
            self.pulse = Helper::start("turnback-pulse", move |stopped| {
                lock.touch();
                while stopped.recv_timeout(PULSE) == Err(RecvTimeoutError::Timeout) {
                    lock.touch();
                }
            });
        }
    }
}

/// `None` if the process is alive, else a time in nanoseconds by which it had died.
pub fn death(layout: &Layout, owner: &str) -> Result<Option<i64>> {
    let path = layout.owners().join(owner);
    let well_formed = owner.bytes().all(|byte| byte.is_ascii_hexdigit()) && !owner.is_empty();
    let Some(stamp) = well_formed.then(|| disk::stamp(&path)).transpose()?.flatten() else {
        return Ok(Some(0));
    };
    Ok(Lock::attempt(&path)?.map(|_| stamp.modified.saturating_add(PULSE.as_nanos() as i64)))
}

/// Deletes the files of the dead processes that no record names any more.
pub fn sweep(layout: &Layout, named: impl Fn(&str) -> bool) -> Result<()> {
    for owner in disk::list(&layout.owners())?.iter().filter(|owner| !named(owner)) {
        if death(layout, owner)?.is_some() {
            disk::remove(&layout.owners().join(owner))?;
        }
    }
    Ok(())
}
