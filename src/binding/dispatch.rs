//! Calls the engine by a method's name, with JSON in and out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use super::request::Request;
use crate::api::StoreRequest;
use crate::error::{Code, Result};
use crate::progress::Progress;
use crate::store;
use crate::timeline::log;
use crate::workspace::Workspace;

/// Takes the JSON of `{ok}` or `{error}`.
pub type Reply = Box<dyn FnOnce(String) + Send>;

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
        Ok(value) => format!("{{\"ok\":{value}}}"),
        Err(error) => serde_json::json!({ "error": error }).to_string(),
    }
}

/// Replies from a thread of its own, so that other calls do not queue behind long work.
fn answer_in_background(
    workspace: &Arc<Workspace>,
    reply: Reply,
    work: impl FnOnce(&Arc<Workspace>) -> Result<String> + Send + 'static,
) {
    let reply = Arc::new(parking_lot::Mutex::new(Some(reply)));
    let send = move |text: String| reply.lock().take().map_or((), |reply| reply(text));
    let send_later = send.clone();
    if let Err(error) = workspace.in_background(move |workspace| send_later(answer(|| work(workspace)))) {
        send(answer(|| Err(error)));
    }
}

pub struct Dispatcher {
    workspace: Option<Arc<Workspace>>,
    progress: Arc<Progress>,
}

impl Dispatcher {
    pub fn new(progress: Arc<Progress>) -> Self {
        Self { workspace: None, progress }
    }

    pub fn handle(&mut self, method: &str, request: String, reply: Reply) {
        let mut request = Request::new(request);
        match (&self.workspace, method) {
            (Some(workspace), "maintain") => answer_in_background(workspace, reply, move |workspace| {
                let maintained = workspace.maintain(request.read()?)?;
                request.reply(maintained)
            }),
            (Some(workspace), "endTurn") => match guarded(|| workspace.close_turn(request.read()?)) {
                Ok(id) => answer_in_background(workspace, reply, move |workspace| {
                    request.reply(workspace.summarize(&id)?)
                }),
                Err(error) => reply(answer(|| Err(error))),
            },
            _ => reply(answer(|| self.call(method, &mut request))),
        }
    }

    pub fn release_memory(&self) {
        if let Some(workspace) = &self.workspace {
            workspace.release_memory();
        }
    }

    fn call(&mut self, method: &str, request: &mut Request) -> Result<String> {
        match method {
            "open" => {
                self.workspace =
                    Some(Workspace::open(request.read()?, request.settings()?, self.progress.clone())?);
                request.reply(())
            }
            "close" => request.reply(self.workspace.take().map(Workspace::close)),
            "checkSettings" => request.settings().and_then(|_| request.reply(())),
            "listStores" => {
                let StoreRequest { data_dir, .. } = request.read()?;
                request.reply(store::list_stores(Path::new(&data_dir), log::holders)?)
            }
            "deleteStore" => {
                let StoreRequest { data_dir, key } = request.read()?;
                request.reply(store::delete_store(Path::new(&data_dir), &key.unwrap_or_default())?)
            }
            _ => call_workspace(self.workspace.as_ref().ok_or_else(closed)?, method, request),
        }
    }
}

impl Drop for Dispatcher {
    fn drop(&mut self) {
        if let Some(workspace) = self.workspace.take() {
            workspace.close();
        }
    }
}

pub fn closed() -> crate::error::Error {
    Code::BadRequest.error("The workspace has been closed.")
}

fn call_workspace(workspace: &Arc<Workspace>, method: &str, request: &mut Request) -> Result<String> {
    /// Reads the arguments before the lock is taken, so that a bad request touches nothing.
    macro_rules! locked {
        ($operation:ident $(, $argument:ident)*) => {{
            $(let $argument = request.read()?;)*
            request.reply(workspace.locked(|engine| engine.$operation($($argument),*))?)
        }};
    }
    /// For an operation that takes the lock itself.
    macro_rules! step {
        ($operation:ident) => {{
            let argument = request.read()?;
            request.reply(workspace.$operation(argument)?)
        }};
    }
    match method {
        "configure" => {
            request.settings().map(|settings| workspace.configure(settings)).and_then(|()| request.reply(()))
        }
        "snapshot" => locked!(snapshot, options),
        "warmUp" => locked!(warm_up),
        "diff" => locked!(diff, change),
        "preview" => locked!(preview, target, choices),
        "previewCheckpoints" => locked!(preview_checkpoints, target, choices),
        "previewDiff" => locked!(preview_diff, token),
        "restore" => locked!(restore, token, guard),
        "recover" => locked!(recover, guard),
        "status" => locked!(status),
        "beginTurn" => step!(begin_turn),
        "beginCall" => step!(begin_call),
        "endCall" => step!(end_call),
        "annotate" => locked!(annotate, annotation),
        "save" => locked!(save, point),
        "timeline" => locked!(timeline, filter),
        "checkpointDiff" => locked!(checkpoint_diff, checkpoint),
        "activity" => locked!(activity),
        "inherit" => locked!(inherit, fork),
        "hold" => locked!(hold, hold),
        _ => Err(Code::BadRequest.error(format!("There is no method {method:?}."))),
    }
}
