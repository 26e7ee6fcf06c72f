//! What callers send and get back. `engine/types.d.ts` is generated from this file, comments included.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Declares JSON objects and string unions. Fields under `optional` are left out when they are `None`.
macro_rules! shapes {
    (
        $($(#[$union_doc:meta])* enum $union:ident { $($member:ident),* $(,)? })*
        ;
        $(
            $(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }
            $(optional { $($(#[$extra_doc:meta])* $extra:ident: $extra_ty:ty,)* })?
        )*
    ) => {
        $(
            $(#[$union_doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
            #[cfg_attr(test, derive(ts_rs::TS))]
            #[serde(rename_all = "kebab-case")]
            pub enum $union { $($member),* }
        )*
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, Serialize, Deserialize)]
            #[cfg_attr(test, derive(ts_rs::TS))]
            #[serde(rename_all = "camelCase")]
            pub struct $name {
                $($(#[$field_doc])* pub $field: $ty,)*
                $($(
                    $(#[$extra_doc])*
                    #[serde(skip_serializing_if = "Option::is_none")]
                    #[cfg_attr(test, ts(optional))]
                    pub $extra: Option<$extra_ty>,
                )*)?
            }
        )*

        /// Each shape's comment and TypeScript declaration.
        #[cfg(test)]
        pub fn declarations() -> Vec<(Option<String>, String)> {
            use ts_rs::TS;
            vec![$(($union::docs(), $union::decl()),)* $(($name::docs(), $name::decl()),)*]
        }
    };
}

/// An optional field that is either `true` or left out.
pub fn flag(on: bool) -> Option<bool> {
    on.then_some(true)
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
    ;

    struct Location { root: String, data_dir: String, }
    optional {
        /// Absolute paths that are never captured, such as DSH's home.
        never: Vec<String>,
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
        max_diff_chars: u64,
        preview_ttl_ms: u64,
        merge: bool,
    }

    /// Two snapshot ids.
    struct Change { before: String, after: String, }
    struct Failure { code: String, message: String, }
    struct Warning { code: String, message: String, }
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
        /// List only these files and folders, with patches.
        paths: Vec<String>,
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
    }
    struct Diff { files: Vec<FileDiff>, }

    /// Which rows of a plan to apply, and how.
    struct Choices {}
    optional {
        paths: Vec<String>,
        resolve: BTreeMap<String, Resolution>,
        /// Resolve every other conflict as `keep`.
        keep_conflicts: bool,
        /// Count lines for each row. On by default only in `previewCheckpoints`.
        counts: bool,
    }
    struct PreviewRequest {}
    optional {
        /// Changes to take back, oldest first.
        undo: Vec<Change>,
        /// A snapshot to go back to exactly.
        to: String,
    }
    /// Takes exactly one of `undo`, `fromTurn` and `to`.
    struct CheckpointPreviewRequest { session: String, }
    optional {
        /// Checkpoints to take back. A saved point means an exact restore to it.
        undo: Vec<String>,
        /// Take back only this tool call.
        call: String,
        /// Take back all that the session did from this turn on, restores included.
        from_turn: u64,
        /// Turns that must be on record and protected, else `NO_POINT`.
        expect_turns: Vec<u64>,
        /// Checkpoints to leave out.
        except: Vec<String>,
        to: String,
        /// Go back exactly to the state before the first checkpoint.
        exact: bool,
    }
    /// `status`, `oldPath` and the counts describe the change that is taken back.
    struct PreviewFile { path: String, state: FileState, status: FileStatus, kind: FileKind, }
    optional {
        old_path: String,
        uncertain: bool,
        /// Why the path is a conflict, or is not covered.
        reason: String,
        /// Not covered, and removed by the change.
        lost: bool,
        resolution: Resolution,
        additions: u64,
        deletions: u64,
        binary: bool,
        oversized: bool,
    }
    struct Preview { token: String, files: Vec<PreviewFile>, warnings: Vec<Warning>, }
    struct PreviewDiffRequest { token: String, paths: Vec<String>, }
    optional { session: String, }

    struct RestoreRequest { token: String, }
    optional { record: RestoreRecord, }
    /// Puts a restore on a session's timeline, in the same durable step.
    struct RestoreRecord { session: String, seq: u64, }
    optional {
        /// Forks that start from this restore, without the turns that it undoes. Their rewinds pass over it.
        also: Vec<String>,
        data: Value,
    }
    struct Restored { before: String, after: String, written: Vec<String>, deleted: Vec<String>, }
    optional { checkpoint: String, }
    struct Recovered {
        /// Put back as they were before the interrupted restore.
        files: Vec<String>,
        /// Edited since, and left alone.
        spared: Vec<String>,
    }

    struct MaintainRequest {}
    optional {
        /// Rewrite every pack, not only the small and the wasteful ones.
        full: bool,
    }
    struct Maintained { bytes_before: u64, bytes_after: u64, expired: u64, }
    struct Status {
        root: String,
        git_dir: String,
        bytes: u64,
        interrupted: bool,
        checkpoints: u64,
        watching: bool,
        /// As of the last scan, like `warnings`.
        skipped: Vec<Skipped>,
        warnings: Vec<Warning>,
    }
    struct StoreRequest { data_dir: String, }
    optional { key: String, }
    /// `exists` tells whether the workspace still does.
    struct StoreInfo { key: String, root: String, dir: String, bytes: u64, exists: bool, }

    struct Turn { session: String, turn: u64, }
    struct BeginTurn { session: String, turn: u64, seq: u64, }
    optional { prompt: String, data: Value, }
    struct EndTurn { session: String, turn: u64, }
    optional { outcome: String, }
    /// Sent again for the same `call`, it adds paths and sets the kind.
    struct BeginCall { session: String, turn: u64, call: String, tool: String, kind: CallKind, }
    optional {
        /// Absolute, or relative to the root. Those outside the workspace are dropped.
        paths: Vec<String>,
        summary: String,
    }
    struct EndCall { session: String, call: String, }
    /// Names a checkpoint by `id` or `turn`. With `turn` and `seq`, a missing turn is created.
    struct Annotation { session: String, }
    optional { id: String, turn: u64, seq: u64, prompt: String, label: String, data: Value, unprotected: Failure, }
    struct Save { session: String, seq: u64, }
    optional { label: String, }
    struct Inherit { from: String, to: String, below_seq: u64, }
    optional {
        /// Later checkpoints that the fork gets too, such as the restores of a pending rewind.
        also: Vec<String>,
    }
    /// What a pending rewind needs kept. It replaces the session's earlier hold.
    struct Hold { session: String, }
    optional { checkpoints: Vec<String>, from_turn: u64, }

    struct Call { id: String, tool: String, ms: u64, }
    optional { summary: String, }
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
    }
    optional {
        turn: u64,
        prompt: String,
        label: String,
        outcome: String,
        unprotected: Failure,
        before: String,
        after: String,
        /// The caller's own JSON.
        data: Value,
    }
    struct TimelineRequest {}
    optional { session: String, limit: u64, all_files: bool, }
    /// Newest first.
    struct Timeline { checkpoints: Vec<Checkpoint>, total: u64, }
    struct CheckpointDiffRequest { session: String, id: String, }
    optional { call: String, paths: Vec<String>, }
}
