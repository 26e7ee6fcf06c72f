//! The calls of an open workspace. Each is declared once, here: that makes its method, which `engine/index.mjs`
//! finds by itself, and its line of `Calls` in `engine/types.d.ts`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;

use super::queue::Answer::Now;
use super::queue::{Queue, answer, early, later, respond};
use super::request::Request;
use crate::api::erasure::{CaptureAgain, ForgetRequest, Forgotten, StillForgotten};
use crate::api::review::*;
use crate::api::sessions::{CheckpointPreview, Naming, Recall, SessionChoices};
use crate::api::terminal::*;
use crate::api::*;
use crate::progress::{CALLER, Cancellation, Progress};
use crate::workspace::Workspace;

#[napi]
pub struct Canceller(Cancellation);

#[napi]
impl Canceller {
    #[napi(constructor, catch_unwind)]
    pub fn unused() -> Self {
        Self(Cancellation::default())
    }

    /// Stops the call that was given this at its next safe point, if it has one left.
    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

#[napi]
pub struct Channel {
    pub(super) queue: Queue,
    pub(super) progress: Arc<Progress>,
}

#[napi]
impl Channel {
    /// The thread ends after `close`, or when this object is collected.
    #[napi(constructor, catch_unwind)]
    pub fn start() -> napi::Result<Self> {
        Ok(Self { queue: Queue::start()?, progress: Arc::default() })
    }

    #[napi(catch_unwind)]
    pub fn configure<'env>(&self, env: &'env Env, json: String) -> napi::Result<Object<'env>> {
        self.queue.push(env, None, |slot, reply| {
            respond(slot, Request::new(json), reply, |workspace, request| {
                request.settings().map(|settings| workspace.configure(settings)).map(Now)
            })
        })
    }

    /// The JSON of a `ProgressReport`, if a long operation is under way.
    #[napi(catch_unwind)]
    pub fn progress(&self) -> Option<String> {
        self.progress.report().and_then(|report| serde_json::to_string(&report).ok())
    }

    #[napi(catch_unwind)]
    pub fn close<'env>(&mut self, env: &'env Env) -> napi::Result<Object<'env>> {
        let closed = self.queue.push(env, None, |slot, reply| {
            reply(answer(|| {
                slot.take().into_iter().for_each(Workspace::close);
                Ok("null".into())
            }))
        });
        self.queue.stop();
        closed
    }
}

/// A call's one JSON object is read into each of its shapes before the lock is taken, so that a bad request touches
/// nothing. `locked` is that method of the engine, under the store's lock, and `aside` one that returns a job
/// to be done without it.
macro_rules! calls {
    (@run $workspace:ident, $name:ident($($argument:ident),*), locked) => {
        calls!(@run $workspace, $name($($argument),*), (locked $name))
    };
    (@run $workspace:ident, $name:ident($($argument:ident),*), aside) => {
        $workspace.aside(move |engine| engine.$name($(&$argument),*)).map(later)
    };
    (@run $workspace:ident, $name:ident($($argument:ident),*), (locked $method:ident)) => {
        $workspace.locked(|engine| engine.$method($($argument),*)).map(Now)
    };
    (@run $workspace:ident, $name:ident($($argument:ident),*), { |$own:ident| $body:expr }) => {{
        let $own = $workspace;
        $body
    }};
    ($($(#[doc = $doc:literal])* fn $name:ident($($argument:ident: $shape:ty),*) -> $reply:ty = $how:tt;)*) => {
        #[napi]
        impl Channel {$(
            #[napi(catch_unwind)]
            pub fn $name<'env>(
                &self,
                env: &'env Env,
                json: String,
                canceller: Option<&Canceller>,
            ) -> napi::Result<Object<'env>> {
                self.queue.push(env, canceller.map(|canceller| canceller.0.clone()), |slot, reply| {
                    respond::<$reply>(slot, Request::new(json), reply, |workspace, _request| {
                        $(let $argument: $shape = _request.read()?;)*
                        calls!(@run workspace, $name($($argument),*), $how)
                    })
                })
            }
        )*}

        #[cfg(test)]
        pub fn signatures() -> Vec<crate::tests::types::Signature> {
            use ts_rs::TS;
            vec![$(crate::tests::types::Signature {
                name: stringify!($name),
                docs: &[$($doc),*],
                shapes: vec![$((<$shape>::name(), serde_json::from_str::<$shape>("{}").is_ok())),*],
                reply: <$reply>::name(),
            }),*]
        }
    };
}

calls! {
    /// An unchanged workspace gives the same id, and writes nothing.
    fn snapshot(request: SnapshotRequest) -> Snapshot = {
        |workspace| workspace.locked_for(request.quick == Some(true), |engine| engine.snapshot(request)).map(Now)
    };
    /// Takes a snapshot that nothing keeps, so that the next one is quick.
    fn warm_up() -> () = locked;
    fn diff(request: DiffRequest) -> Diff = locked;
    /// Plans an undo on top of the disk as it is now. Its token works once, for `previewTtlMs`.
    fn preview(request: PreviewRequest, choices: Choices) -> Preview = locked;
    /// Patches from the disk now to what a preview's restore would write.
    fn preview_diff(request: PreviewDiffRequest, display: Display) -> Diff = locked;
    fn restore(request: RestoreRequest, guard: Guard) -> Restored = (locked redeem);
    /// Rolls back an interrupted restore.
    fn recover(guard: Guard) -> Recovered = locked;
    fn status(request: StatusRequest) -> Status = (locked report);
    /// Expires, sweeps and repacks. Other calls go on meanwhile, and `close` stops it.
    fn maintain(request: MaintainRequest) -> Maintained = {
        |_workspace| {
            let stop = CALLER.with_borrow(Arc::clone);
            Ok(later(move |workspace| workspace.maintain(request, &stop)))
        }
    };
    /// Likewise, if `autoMaintenance` says that it is time. The store counts the turns of all processes.
    fn maintain_if_due() -> Option<Maintained> = {
        |workspace| {
            let stop = CALLER.with_borrow(Arc::clone);
            let due = workspace.locked(|engine| Ok(engine.maintenance_due()))?;
            Ok(due.map_or(Now(None), |_| later(move |workspace| workspace.maintain_if_due(&stop))))
        }
    };
    /// Erases every stored version of some paths and stops capturing them, or drops one checkpoint. It waits for
    /// maintenance while other calls go on, and ends every token.
    fn forget(request: ForgetRequest) -> Forgotten = {
        |_workspace| {
            let stop = CALLER.with_borrow(Arc::clone);
            Ok(later(move |workspace| workspace.forget(request, &stop)))
        }
    };
    /// Has forgotten paths captured from now on. What was erased stays so.
    fn capture_again(request: CaptureAgain) -> StillForgotten = locked;

    /// If this or one of the next three rejects, the turn is marked as unprotected.
    fn begin_turn(request: BeginTurn) -> Checkpoint = { |workspace| workspace.begin_turn(request).map(Now) };
    /// Later calls do not wait while its lines are counted. It also applies `keepTurns` and `maxRecords`.
    fn end_turn(request: EndTurn) -> Checkpoint = {
        |workspace| workspace.close_turn(request).map(|id| later(move |workspace| workspace.summarize(&id)))
    };
    /// The turn may have ended: subagents and jobs outlive theirs.
    fn begin_call(request: BeginCall) -> () = {
        |_workspace| Ok(early(move |workspace, answer| workspace.begin_call(request, answer)))
    };
    fn end_call(request: EndCall) -> () = {
        |_workspace| Ok(early(move |workspace, answer| workspace.end_call(request, answer)))
    };
    fn annotate(request: Annotation) -> Checkpoint = locked;
    /// Remembers whose a row's change was. A person's is left alone like an uncertain one, and the agent's goes back.
    fn claim(request: authors::Claim) -> () = locked;
    /// A checkpoint of now, to restore exactly.
    fn save(request: Save) -> Checkpoint = locked;
    /// Lists or searches. Turns that a dead process left open are closed as `interrupted` first.
    fn timeline(request: TimelineRequest) -> Timeline = locked;
    /// The restores among those, oldest first, as `restore` answers. Of `notable`, only 40 rows of git's are kept.
    fn restores(request: TimelineRequest) -> Vec<Restored> = locked;
    fn checkpoint_id(request: Naming) -> String = locked;
    fn checkpoint_diff(request: CheckpointDiffRequest) -> Diff = locked;
    /// Its token needs `restore`'s `record` to have the same `session` and `purpose`.
    fn preview_checkpoints(request: CheckpointPreviewRequest, choices: Choices, more: SessionChoices)
        -> CheckpointPreview = (locked preview_in_session);
    /// The reply that came with a token, with what stands in its way now.
    fn recall(request: Recall) -> CheckpointPreview = locked;
    /// The turns that other processes have under way in this folder.
    fn activity() -> Vec<Turn> = locked;
    /// Shares a session's checkpoints with its fork.
    fn inherit(request: Inherit) -> () = locked;
    fn hold(request: Hold) -> () = locked;

    /// A checkpoint of any session, with all its files.
    fn locate(request: Lookup) -> Located = locked;
    fn cautions() -> Cautions = locked;
    /// Opens a turn of one shell call in a session of the terminal's, and ends the watching of files.
    fn begin_run(request: BeginRun) -> Turn = locked;
    fn end_run(request: EndTurn) -> Checkpoint = { |workspace| workspace.end_run(request).map(Now) };
    /// Waits until large files and git's objects are copied and small packs merged, for a process that will soon end.
    fn settle() -> () = { |workspace| workspace.settle().map(Now) };
    /// Writes a checkpoint's files, ignored and large ones too, into a new or an empty folder.
    fn export(request: ExportRequest) -> Exported = locked;
    /// Makes a copy with the first state to judge. The copy goes when the search ends or fails, or with `close`.
    fn begin_bisect(request: BisectRequest) -> BisectStep = { |workspace| workspace.begin_bisect(request).map(Now) };
    fn continue_bisect(request: BisectAnswer) -> BisectStep = {
        |workspace| workspace.continue_bisect(request).map(Now)
    };
    /// A session's net change, a checkpoint's, or what differs between two moments. Like the five after it, it lets
    /// other calls go on while it reads files.
    fn changes(source: Source, request: ChangesRequest, display: Display) -> Changes = aside;
    fn patch(source: Source, request: PatchRequest) -> Patch = aside;
    fn content(source: Source, request: ContentRequest) -> Content = aside;
    /// Through renames, and across sessions.
    fn file_history(request: FileHistoryRequest) -> FileHistory = aside;
    fn compare_versions(request: CompareVersions, display: Display) -> FileDiff = aside;
    /// A line that a restore has brought back is its first author's.
    fn blame(request: BlameRequest, display: Display) -> Blame = aside;
    /// Where the hunks that these restores undid by name are now, less those that have been taken back.
    fn rejections(request: RejectionsRequest) -> Rejections = aside;
    fn mark_reviewed(request: MarkReviewed) -> () = locked;
}
