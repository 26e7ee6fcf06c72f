//! What callers send and get back. `engine/types.d.ts` is generated from this folder, comments included.

pub mod authors;
pub mod erasure;
pub mod git;
pub mod review;
pub mod scopes;
pub mod sessions;
mod shapes;
pub mod store;
pub mod terminal;

use std::collections::BTreeMap;

pub use git::GitRow;
pub use scopes::{Protect, Scope, ScopeStatus, Scoped, Scopes, SizedFile};
use serde_json::Value;
use shapes::shapes;
pub use store::{
    AutoMaintenance, MaintainRequest, Maintained, StatusRequest, StoreInfo, StoreRequest, Timeline,
    TimelineRequest,
};

/// An optional field that is either `true` or left out.
pub fn flag(on: bool) -> Option<bool> {
    on.then_some(true)
}

impl Warning {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            message: message.into(),
            from: None,
            to: None,
            paths: None,
            scopes: None,
            store: None,
            command: None,
        }
    }
}

shapes! {
    enum Phase { Scan, Store, Restore }
    /// What a change did to a path.
    enum FileStatus { Added, Deleted, Modified, Renamed, Uncovered }
    enum FileKind { File, Link, Folder }
    /// What a restore will do about a path. An `uncertain` one is left alone unless `paths` names it.
    enum FileState { Clean, Merged, Conflict, Uncovered, Uncertain }
    enum Resolution { Keep, Overwrite }
    enum CheckpointKind { Turn, Restore, Save }
    enum CheckpointState { Open, Closed, Interrupted }
    /// A `file` call owns only its paths, and a `shell` call what changes while it runs. What changes
    /// beside a background `job` is uncertain.
    enum CallKind { File, Shell, Job }
    /// How much an undo can take back: all, all but what is named beside this, or nothing.
    enum Protection { Protected, Partial, Unprotected }
    enum Undone { Wholly, Partly }
    enum StoreSettings { Write, Read }
    ;

    struct Location { root: String, data_dir: String, }
    optional {
        /// Absolute paths that are never captured, such as DSH's home.
        never: Vec<String>,
        /// `write` keeps the settings and `never` in the store. `read` takes from there whatever is not given.
        store_settings: StoreSettings,
    }

    struct Settings {}
    optional {
        include: Vec<String>,
        exclude: Vec<String>,
        max_file_bytes: u64,
        max_files: u64,
        max_store_bytes: u64,
        max_records: u64,
        keep_turns: u64,
        /// Checkpoints expire at this age. With 0, the default, none does.
        keep_days: u64,
        max_diff_chars: u64,
        preview_ttl_ms: u64,
        merge: bool,
        protect: Protect,
        auto_maintenance: AutoMaintenance,
        /// Pass over a bad pattern and name it in `warnings`, in place of refusing all settings.
        skip_bad_patterns: bool,
    }

    /// Two snapshot ids.
    struct Change { before: String, after: String, }
    struct Failure { code: String, message: String, }
    /// Where a repository's `HEAD` stands. Neither is known without a repository.
    struct GitHead {}
    optional { commit: String, branch: String, }
    /// `HEAD_MOVED` has `from` and `to`, `OTHER_SCOPES` has `scopes`, and one about files the first few `paths`.
    struct Warning { code: String, message: String, }
    optional {
        from: GitHead,
        to: GitHead,
        paths: Vec<String>,
        scopes: Vec<Scope>,
        /// `MAYBE_MOVED`: the key of the old store, whose folder is in `paths`, and the command that adopts it.
        store: String,
        command: String,
    }
    struct Skipped { path: String, reason: String, }
    struct ProgressReport { phase: Phase, done: u64, total: u64, }

    struct SnapshotRequest {}
    optional {
        /// Ignored paths to capture from now on.
        include: Vec<String>,
        /// The scan may trust the file watcher.
        quick: bool,
    }
    struct Snapshot { id: String, skipped: Vec<Skipped>, warnings: Vec<Warning>, }

    struct DiffRequest { before: String, after: String, }
    optional {
        /// List only these files and folders, with patches. A `secret` file has one only if it is named exactly.
        paths: Vec<String>,
        scopes: Vec<Scope>,
    }
    struct FileDiff { path: String, status: FileStatus, kind: FileKind, additions: u64, deletions: u64, }
    optional {
        old_path: String,
        binary: bool,
        /// Too large to compare line by line.
        oversized: bool,
        patch: String,
        /// The patch was cut at `maxDiffChars`.
        truncated: bool,
        uncertain: bool,
        /// Absent for an ordinary file.
        scope: Scope,
        /// It may hold passwords or keys. Its patch is only for a person who has asked to see it.
        secret: bool,
        git: GitRow,
        /// Of a text file, in `previewDiff` and `changes`.
        hunks: Vec<review::Hunk>,
        /// In `changes`: someone has since edited what it changed.
        conflict: bool,
        /// In a session's `changes`: it grows whenever a turn changes the file.
        stamp: u64,
        reviewed: bool,
        latin1: bool,
    }
    struct Diff { files: Vec<FileDiff>, }

    /// Which rows of a plan to apply, and how.
    #[derive(Default)]
    struct Choices {}
    optional {
        /// Only these files and folders.
        paths: Vec<String>,
        /// Rows to leave alone, whatever else is asked. Each is named exactly: a folder's row is not its contents.
        skip: Vec<String>,
        /// Rows, each named exactly, that go back although they are uncertain or not `advised`.
        also: Vec<String>,
        /// What may go back beside ordinary files. If more could, the warnings have `OTHER_SCOPES`.
        scopes: Vec<Scope>,
        /// For a caller in a sandbox: git's config and hooks, a whole `.git` and files outside are left alone.
        confined: bool,
        /// Of these files, only these hunks. `resolve` then speaks of those among them that collide.
        hunks: BTreeMap<String, Vec<String>>,
        resolve: BTreeMap<String, Resolution>,
        /// Resolve every other conflict as `keep`.
        keep_conflicts: bool,
        /// Count lines for each row. On by default only in `previewCheckpoints`.
        counts: bool,
        /// For first rows to show. Where the watcher's view saves time they come from that, and the token is empty:
        /// only a preview that has scanned fully can be restored.
        quick: bool,
    }
    struct PreviewRequest {}
    optional {
        /// Changes to take back, oldest first.
        undo: Vec<Change>,
        /// A snapshot to go back to exactly.
        to: String,
    }
    /// Takes exactly one of `undo`, `fromTurn`, `to`, `net`, `between` and `version`.
    #[derive(Default)]
    struct CheckpointPreviewRequest { session: String, }
    optional {
        /// Checkpoints to take back. A saved point means an exact restore to it.
        undo: Vec<String>,
        /// Take back only this tool call.
        call: String,
        /// Take back all that the session did from this turn on, restores included.
        from_turn: u64,
        /// With `undo`: also all that the session did from this place in its log on.
        since_seq: u64,
        /// Turns that must be on record and protected, else `NO_POINT`.
        expect_turns: Vec<u64>,
        /// Checkpoints to leave out.
        except: Vec<String>,
        to: String,
        /// Go back exactly to the state before the first checkpoint.
        exact: bool,
        /// `undo` may name checkpoints of other sessions.
        any_session: bool,
        /// Take back the session's net change, as `changes` lists it.
        net: bool,
        /// Take back what differs between two moments.
        between: review::Span,
        /// Bring back one version of one file.
        version: review::WantedVersion,
        /// With one checkpoint in `undo`, of any session: go back exactly to how it left the folder or, if false, found it.
        as_left: bool,
    }
    /// `status` and `oldPath` describe the change that is taken back. The restore removes `additions` lines
    /// and brings back `deletions`; for a conflict, if it is overwritten.
    struct PreviewFile { path: String, state: FileState, status: FileStatus, kind: FileKind, }
    optional {
        old_path: String,
        uncertain: bool,
        /// Absent for an ordinary file. On an `uncovered` row, the scope that would bring it back.
        scope: Scope,
        /// If false, it is left alone unless `paths` or `also` names it exactly.
        advised: bool,
        git: GitRow,
        /// Why the path is a conflict, is not covered, or is not advised.
        reason: String,
        /// Not covered, and removed or overwritten by the change.
        lost: bool,
        /// The restore will not write it: it is uncovered, uncertain, skipped or kept.
        left_alone: bool,
        skipped: bool,
        /// Only its known changes go back. The uncertain ones stay, unless `also` names it.
        keeps_uncertain: bool,
        /// Only some of its hunks go back.
        keeps_hunks: bool,
        /// Not covered, but moved back with its renamed folder.
        carried: bool,
        /// Of a change that a command or a job made, or that is uncertain.
        by: authors::RowAuthor,
        /// The process that has a database `in-use`.
        holder: String,
        resolution: Resolution,
        additions: u64,
        deletions: u64,
        binary: bool,
        oversized: bool,
    }
    struct Preview { token: String, files: Vec<PreviewFile>, warnings: Vec<Warning>, }
    struct PreviewDiffRequest { token: String, paths: Vec<String>, }
    optional { session: String, }

    struct Guard {}
    optional {
        /// Refuse with `SESSION_RUNNING` while another process has a turn under way in this folder.
        alone: bool,
    }
    struct RestoreRequest { token: String, }
    optional { record: RestoreRecord, }
    /// Puts a restore on a session's timeline, in the same durable step.
    struct RestoreRecord { session: String, seq: u64, }
    optional {
        /// Forks that start from this restore, without the turns that it undoes. Their rewinds pass over it.
        also: Vec<String>,
        data: Value,
        purpose: String,
        /// The session's hold from then on. With `fromTurn` it takes in this restore too.
        hold: NewHold,
    }
    struct NewHold {}
    optional { checkpoints: Vec<String>, from_turn: u64, }
    struct Restored { before: String, after: String, written: Vec<String>, deleted: Vec<String>, }
    optional {
        checkpoint: String,
        /// If its token had a `purpose`.
        outcome: sessions::Outcome,
    }
    struct Recovered {
        /// Put back as they were before the interrupted restore.
        files: Vec<String>,
        /// Edited since, and left alone.
        spared: Vec<String>,
    }

    struct Status {
        root: String,
        store: store::StoreSummary,
        git_dir: String,
        bytes: u64,
        interrupted: bool,
        checkpoints: u64,
        watching: bool,
        evidence: authors::EvidenceStatus,
        turns_since_maintenance: u64,
        /// The store's size after its last full repack, or the least that it has been since.
        bytes_after_repack: u64,
        /// The paths that were erased, and are no longer captured.
        forgotten: Vec<String>,
        /// As of the last scan, like all that follows.
        protection: Protection,
        /// How many files are covered, and how many ignored ones are watched for changes.
        covered: u64,
        ignored: u64,
        scopes: Vec<ScopeStatus>,
        skipped: Vec<Skipped>,
        /// Those of `skipped` that no scope keeps either.
        uncovered: Vec<Skipped>,
        skipped_count: u64,
        uncovered_count: u64,
        warnings: Vec<Warning>,
    }
    optional {
        /// Why the workspace is `unprotected`.
        problem: Failure,
    }

    struct Turn { session: String, turn: u64, }
    struct BeginTurn { session: String, turn: u64, seq: u64, }
    optional { prompt: String, data: Value, }
    struct EndTurn { session: String, turn: u64, }
    optional { outcome: String, }
    /// Sent again for the same `call`, it adds paths and sets the kind.
    struct BeginCall { session: String, turn: u64, call: String, tool: String, kind: CallKind, }
    optional {
        /// Absolute, or relative to the root. Of a `file` call, those outside the workspace are captured too.
        paths: Vec<String>,
        summary: String,
        /// Has what others save meanwhile told from the call's own work, where the system allows.
        processes: authors::Processes,
    }
    struct EndCall { session: String, call: String, }
    optional {
        /// Answer as soon as the files have been read. Later calls wait until they are stored, and a failure to store
        /// them shows only on the turn's checkpoint.
        early: bool,
    }
    /// Names a checkpoint by `id` or `turn`. With `turn` and `seq`, a missing turn is created.
    struct Annotation { session: String, }
    optional { id: String, turn: u64, seq: u64, prompt: String, label: String, data: Value, unprotected: Failure, }
    struct Save { session: String, seq: u64, }
    optional { label: String, }
    struct Inherit { from: String, to: String, below_seq: u64, }
    optional {
        /// Later checkpoints that the fork gets too.
        also: Vec<String>,
        /// Likewise the restores of rewinds. One that came after work which the fork lacks is its guest: the fork
        /// lists it, and its own rewinds pass over it.
        restores: Vec<String>,
        /// Checkpoints that it gets as a guest, if at all.
        guests: Vec<String>,
    }
    /// What a pending rewind needs kept. It replaces the session's earlier hold.
    struct Hold { session: String, }
    optional { checkpoints: Vec<String>, from_turn: u64, }

    struct Call { id: String, tool: String, ms: u64, }
    optional { summary: String, }
    /// Something that a checkpoint changed, and that undoing it leaves as it is.
    struct Gap { path: String, kind: FileKind, reason: String, }
    optional {
        /// What was there before is gone.
        lost: bool,
    }
    struct Checkpoint {
        id: String,
        kind: CheckpointKind,
        /// The session that made it.
        session: String,
        seq: u64,
        time: u64,
        state: CheckpointState,
        /// The first 100, unless `allFiles` was asked for.
        files: Vec<FileDiff>,
        file_count: u64,
        additions: u64,
        deletions: u64,
        /// The tool calls that changed something.
        calls: Vec<Call>,
        /// `partial` if there are `gaps` or `git`.
        protection: Protection,
        /// The first 100, losses first.
        gaps: Vec<Gap>,
        gap_count: u64,
        lost_count: u64,
    }
    optional {
        turn: u64,
        prompt: String,
        label: String,
        outcome: String,
        unprotected: Failure,
        /// What it changed that goes back only with `scopes`.
        scoped: Scoped,
        /// How the repository moved meanwhile: `HEAD_MOVED` or `REFS_CHANGED`.
        git: Warning,
        /// How much of it a restore has taken back, and which restore, while that stands.
        undone: Undone,
        undone_by: String,
        /// Of a restore: the first 100 hunks that it undid by name.
        rejected: Vec<review::Rejected>,
        before: String,
        after: String,
        /// The caller's own JSON.
        data: Value,
    }
    struct CheckpointDiffRequest { session: String, id: String, }
    optional { call: String, paths: Vec<String>, scopes: Vec<Scope>, }
}
