//! The Node binding: one class, which `engine/index.mjs` wraps. Calls run in order on a thread of ours,
//! never on the JS thread or in libuv's pool, which the host needs for its own files.

pub mod dispatch;
mod request;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, SendError, Sender};
use std::time::{Duration, Instant};

use dispatch::{Dispatcher, Reply};
use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;

use crate::progress::{CALLER, Cancellation, Progress};
use crate::workspace;

/// A method's name, its request, what cancels it, and where the answer goes.
type Call = (String, String, Cancellation, Reply);

/// Takes calls in order. The memory that a long one has freed goes back in the next pause, so nobody waits for that.
fn serve(mut dispatcher: Dispatcher, queue: &Receiver<Call>) {
    const LONG_CALL: Duration = Duration::from_millis(100);
    const PAUSE: Duration = Duration::from_millis(500);
    let mut has_worked_hard = false;
    loop {
        let soon = queue.recv_timeout(PAUSE).ok();
        if soon.is_none() && std::mem::take(&mut has_worked_hard) {
            dispatcher.release_memory();
        }
        let Some((method, request, cancellation, reply)) = soon.or_else(|| queue.recv().ok()) else { return };
        let start = Instant::now();
        CALLER.set(cancellation);
        dispatcher.handle(&method, request, reply);
        has_worked_hard |= start.elapsed() > LONG_CALL;
    }
}

#[napi]
pub struct Channel {
    calls: Sender<Call>,
    progress: Arc<Progress>,
    /// By the numbers that their callers gave them.
    cancellable: HashMap<u32, Cancellation>,
}

#[napi]
impl Channel {
    /// The thread ends after `close`, or when this object is collected.
    #[napi(constructor, catch_unwind)]
    pub fn new() -> napi::Result<Self> {
        let (calls, queue) = mpsc::channel();
        let progress = Arc::<Progress>::default();
        let dispatcher = Dispatcher::new(progress.clone());
        workspace::spawn("turnback", move || serve(dispatcher, &queue))
            .map_err(|error| napi::Error::from_reason(error.message))?;
        Ok(Self { calls, progress, cancellable: HashMap::new() })
    }

    /// Resolves with the JSON of `{ok}` or `{error}`, and never rejects.
    #[napi(catch_unwind)]
    pub fn call<'env>(
        &mut self,
        env: &'env Env,
        method: String,
        request: String,
        number: Option<u32>,
    ) -> napi::Result<Object<'env>> {
        let (deferred, promise) = env.create_deferred()?;
        let reply: Reply = Box::new(move |text| deferred.resolve(move |_| Ok(text)));
        let is_last = method == "close";
        let cancellation = Cancellation::default();
        self.cancellable.retain(|_, other| Arc::strong_count(other) > 1);
        self.cancellable.extend(number.map(|number| (number, cancellation.clone())));
        if let Err(SendError((.., reply))) = self.calls.send((method, request, cancellation, reply)) {
            reply(dispatch::answer(|| Err(dispatch::closed())));
        }
        if is_last {
            self.calls = mpsc::channel().0;
        }
        Ok(promise)
    }

    /// Stops the call with this number at its next safe point, if it has one left.
    #[napi(catch_unwind)]
    pub fn cancel(&self, number: u32) {
        self.cancellable.get(&number).inspect(|cancellation| cancellation.store(true, Relaxed));
    }

    /// The JSON of a `ProgressReport`, if a long operation is under way.
    #[napi(catch_unwind)]
    pub fn progress(&self) -> Option<String> {
        self.progress.report().and_then(|report| serde_json::to_string(&report).ok())
    }
}
