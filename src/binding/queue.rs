//! The thread that takes a workspace's calls in order, and the ways in which it answers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SendError, Sender};
use std::time::{Duration, Instant};

use napi::Env;
use napi::bindgen_prelude::Object;
use serde::Serialize;

use super::pages;
use super::request::Request;
use crate::error::{Code, Result};
use crate::progress::{CALLER, Cancellation};
use crate::workspace::{self, Workspace};

/// Takes the JSON of `{error}`, or `pages::of` an answer.
pub type Reply = Box<dyn FnOnce(String) + Send>;
/// `None` before `open` and after `close`.
pub type Slot = Option<Arc<Workspace>>;
type Job = Box<dyn FnOnce(&mut Slot) + Send>;
type Rest<T> = Box<dyn FnOnce(&Arc<Workspace>) -> Result<T> + Send>;
type Hasty<T> = Box<dyn FnOnce(&Arc<Workspace>, &(dyn Fn() + Sync)) -> Result<T>>;

pub enum Answer<T> {
    Now(T),
    /// The rest is done on a thread of its own, so that other calls do not queue behind it.
    Later(Rest<T>),
    /// The work may answer before its end, with nothing. Other calls wait for all of it.
    Early(Hasty<T>),
}

pub fn later<T>(rest: impl FnOnce(&Arc<Workspace>) -> Result<T> + Send + 'static) -> Answer<T> {
    Answer::Later(Box::new(rest))
}

pub fn early(work: impl FnOnce(&Arc<Workspace>, &(dyn Fn() + Sync)) -> Result<()> + 'static) -> Answer<()> {
    Answer::Early(Box::new(work))
}

/// A panic must never leave our thread with a promise unanswered.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref::<&str>().copied());
        Err(Code::Internal.error(format!("The engine met a fault of its own: {}", text.unwrap_or("unknown"))))
    })
}

pub fn answer(work: impl FnOnce() -> Result<String>) -> String {
    match guarded(work) {
        Ok(value) => pages::of(&value),
        Err(error) => serde_json::json!({ "error": error }).to_string(),
    }
}

/// Runs one call on the open workspace.
pub(super) fn respond<T: Serialize + 'static>(
    slot: &Slot,
    mut request: Request,
    reply: Reply,
    call: impl FnOnce(&Arc<Workspace>, &mut Request) -> Result<Answer<T>>,
) {
    let Some(workspace) = slot else {
        return reply(answer(|| Err(Code::BadRequest.error("The workspace has been closed."))));
    };
    let reply = Arc::new(parking_lot::Mutex::new(Some(reply)));
    let send = move |text: String| reply.lock().take().map_or((), |reply| reply(text));
    let rest = match guarded(|| call(workspace, &mut request)) {
        Ok(Answer::Later(rest)) => rest,
        Ok(Answer::Now(value)) => return send(answer(|| request.reply(value))),
        Ok(Answer::Early(work)) => {
            return send(answer(|| request.reply(work(workspace, &|| send(answer(|| request.reply(()))))?)));
        }
        Err(error) => return send(answer(|| Err(error))),
    };
    let send_later = send.clone();
    let finish = move |workspace: &Arc<Workspace>| send_later(answer(|| request.reply(rest(workspace)?)));
    if let Err(error) = workspace.in_background(finish) {
        send(answer(|| Err(error)));
    }
}

/// The memory that a long call has freed goes back in the next pause, so nobody waits for that.
fn serve(jobs: &Receiver<Job>) {
    const LONG_CALL: Duration = Duration::from_millis(100);
    const PAUSE: Duration = Duration::from_millis(500);
    let (mut slot, mut has_worked_hard): (Slot, bool) = (None, false);
    loop {
        let soon = jobs.recv_timeout(PAUSE).ok();
        if soon.is_none() && std::mem::take(&mut has_worked_hard) {
            slot.iter().for_each(|workspace| workspace.release_memory());
        }
        let Some(job) = soon.or_else(|| jobs.recv().ok()) else { break };
        let start = Instant::now();
        job(&mut slot);
        has_worked_hard |= start.elapsed() > LONG_CALL;
    }
    slot.into_iter().for_each(Workspace::close);
}

/// Its thread ends after the last job, once this is stopped or dropped.
pub struct Queue(Sender<Job>);

impl Queue {
    pub fn start() -> napi::Result<Self> {
        let (sender, jobs) = mpsc::channel();
        workspace::spawn("turnback", move || serve(&jobs))
            .map_err(|error| napi::Error::from_reason(error.message))?;
        Ok(Self(sender))
    }

    pub fn stop(&mut self) {
        self.0 = mpsc::channel().0;
    }

    pub fn push<'env>(
        &self,
        env: &'env Env,
        cancellation: Option<Cancellation>,
        work: impl FnOnce(&mut Slot, Reply) + Send + 'static,
    ) -> napi::Result<Object<'env>> {
        let (deferred, promise) = env.create_deferred()?;
        let job: Job = Box::new(move |slot| {
            CALLER.set(cancellation.unwrap_or_default());
            work(slot, Box::new(move |text| deferred.resolve(move |_| Ok(text))));
        });
        // After `stop` there is no workspace, so the job only says so.
        if let Err(SendError(job)) = self.0.send(job) {
            job(&mut None);
        }
        Ok(promise)
    }
}
