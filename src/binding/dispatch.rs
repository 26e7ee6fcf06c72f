//! Calls the engine by a method's name, with JSON in and out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::StoreRequest;
use crate::error::{Code, Result};
use crate::progress::Progress;
use crate::settings::Settings;
use crate::store;
use crate::timeline::log;
use crate::workspace::Workspace;

/// Takes the JSON of `{ok}` or `{error}`.
pub type Reply = Box<dyn FnOnce(String) + Send>;

/// Reads one shape out of a request. Fields of other shapes are passed over.
fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        let (field, cause) = (error.path().to_string(), error.inner().to_string());
        let cause = cause
            .split(" at line ")
            .next()
            .unwrap_or_default()
            .replace("u64", "a whole number that is not negative");
        Code::BadRequest.error(if field == "." {
            format!("Bad request: {cause}.")
        } else {
            format!("Bad {field}: {cause}.")
        })
    })
}

fn json(result: Result<impl Serialize>) -> Result<String> {
    Ok(serde_json::to_string(&result?).expect("our replies have only string keys"))
}

/// A panic must never leave our thread with a promise unanswered.
pub fn answer(work: impl FnOnce() -> Result<String>) -> String {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref::<&str>().copied());
        Err(Code::Internal.error(format!("The engine met a fault of its own: {}", text.unwrap_or("unknown"))))
    });
    match result {
        Ok(value) => format!("{{\"ok\":{value}}}"),
        Err(error) => serde_json::json!({ "error": error }).to_string(),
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
        let Some(workspace) = self.workspace.as_ref().filter(|_| method == "maintain") else {
            return reply(answer(|| self.call(method, &request)));
        };
        // Maintenance is long, so other calls must not queue behind it.
        let reply = Arc::new(parking_lot::Mutex::new(Some(reply)));
        let send = move |text: String| reply.lock().take().map_or((), |reply| reply(text));
        let send_later = send.clone();
        let started = workspace.in_background(move |workspace| {
            send_later(answer(|| json(workspace.maintain(parse(&request)?))))
        });
        if let Err(error) = started {
            send(answer(|| Err(error)));
        }
    }

    pub fn release_memory(&self) {
        if let Some(workspace) = &self.workspace {
            workspace.release_memory();
        }
    }

    fn call(&mut self, method: &str, request: &str) -> Result<String> {
        let settings = || Settings::new(parse(request)?);
        match method {
            "open" => {
                self.workspace = Some(Workspace::open(parse(request)?, settings()?, self.progress.clone())?);
                json(Ok(()))
            }
            "close" => json(Ok(self.workspace.take().map(Workspace::close))),
            "checkSettings" => json(settings().map(drop)),
            "listStores" => {
                json(store::list_stores(Path::new(&parse::<StoreRequest>(request)?.data_dir), log::holders))
            }
            "deleteStore" => {
                let StoreRequest { data_dir, key } = parse(request)?;
                json(store::delete_store(Path::new(&data_dir), &key.unwrap_or_default()))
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

fn call_workspace(workspace: &Arc<Workspace>, method: &str, request: &str) -> Result<String> {
    /// Parses the arguments before the lock is taken, so that a bad request touches nothing.
    macro_rules! locked {
        ($operation:ident $(, $argument:ident)*) => {{
            $(let $argument = parse(request)?;)*
            json(workspace.locked(|engine| engine.$operation($($argument),*)))
        }};
    }
    match method {
        "configure" => json(Settings::new(parse(request)?).map(|settings| workspace.configure(settings))),
        "snapshot" => locked!(snapshot, options),
        "warmUp" => locked!(warm_up),
        "diff" => locked!(diff, change),
        "preview" => locked!(preview, target, choices),
        "previewCheckpoints" => locked!(preview_checkpoints, target, choices),
        "previewDiff" => locked!(preview_diff, token),
        "restore" => locked!(restore, token),
        "recover" => locked!(recover),
        "status" => locked!(status),
        "beginTurn" => json(workspace.begin_turn(parse(request)?)),
        "endTurn" => json(workspace.end_turn(parse(request)?)),
        "beginCall" => json(workspace.begin_call(parse(request)?)),
        "endCall" => json(workspace.end_call(parse(request)?)),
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
