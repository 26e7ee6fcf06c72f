//! A thread that works beside its owner, and ends with it.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

/// Dropping it closes the channel that its work was given, and waits for that work to end.
pub struct Helper(Option<(SyncSender<()>, JoinHandle<()>)>);

impl Helper {
    /// `None` if no thread can be had.
    pub fn start(name: &str, work: impl FnOnce(Receiver<()>) + Send + 'static) -> Option<Self> {
        let (wake, woken) = mpsc::sync_channel(1);
        let thread = thread::Builder::new().name(name.into()).spawn(move || work(woken)).ok()?;
        Some(Self(Some((wake, thread))))
    }

    /// Wake-ups that come while it is busy count as one.
    pub fn wake(&self) {
        self.0.iter().for_each(|(wake, _)| _ = wake.try_send(()));
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        if let Some((wake, thread)) = self.0.take() {
            drop(wake);
            let _ = thread.join();
        }
    }
}
