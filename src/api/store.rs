//! The requests and replies that are about a store as a whole.

use serde_json::Value;

use super::shapes::shapes;
use super::{Checkpoint, CheckpointKind, SizedFile};

shapes! {
    ;
    struct MaintainRequest {}
    optional {
        /// Rewrite every pack, not only the small and the wasteful ones.
        full: bool,
    }
    /// When `maintainIfDue` does something. By default every 5 turns, and in full from 512 MiB.
    #[derive(Default)]
    struct AutoMaintenance {}
    optional { enabled: bool, check_every_turns: u64, threshold_bytes: u64, }
    struct BadPattern { setting: String, pattern: String, message: String, }
    struct Maintained { bytes_before: u64, bytes_after: u64, expired: u64, }
    struct StoreRequest { data_dir: String, }
    optional {
        /// Only this store.
        key: String,
        /// Also find each store's `largest`, which reads all its folders.
        largest: bool,
        /// Likewise its `matches`: what it holds that these gitignore patterns match, and those of `include` do not.
        matching: Vec<String>,
        include: Vec<String>,
    }
    struct StoreSummary { dir: String, bytes: u64, checkpoints: u64, }
    struct StatusRequest {}
    optional {
        /// Take a snapshot first, so that it tells of now. If that fails, it is the `problem`.
        afresh: bool,
        /// A timeout or a fault in this session's last turn is a `problem` too, since the next may meet the same.
        session: String,
        /// How many of `skipped` and of `uncovered` to list. By default all.
        limit: u64,
    }
    struct AdoptRequest { data_dir: String, key: String, root: String, }
    /// The keys of the stores that the folder had until now.
    struct Adopted { displaced: Vec<String>, warnings: Vec<super::Warning>, }
    /// `exists` tells whether the workspace still does.
    struct StoreInfo {
        key: String,
        root: String,
        dir: String,
        bytes: u64,
        exists: bool,
        /// The sessions whose pending rewind needs this store.
        holds: Vec<String>,
    }
    optional {
        /// The ten paths that take the most room, with all their versions.
        largest: Vec<SizedFile>,
        matches: Vec<String>,
        /// Its folder has adopted another store.
        displaced: bool,
    }

    struct TimelineRequest {}
    optional {
        session: String,
        limit: u64,
        all_files: bool,
        /// For one line a checkpoint: leaves `files` and `calls` empty, and the snapshots out.
        terse: bool,
        /// Words, in any order and letter case, each of which must be in the prompt, the label or a changed path.
        query: String,
        /// This and the rest keep only the checkpoints that have that value.
        id: String,
        kind: CheckpointKind,
        turn: u64,
        /// This place in the session's log, or a later one.
        since_seq: u64,
        /// A folder, in which it changed something.
        inside: String,
        /// This time, or a later one.
        since_time: u64,
        /// An object, each of whose fields the checkpoint's `data` has too.
        data: Value,
        /// Only what a redo can take back: the restores since the last turn that are no redo, and that none has undone.
        redoable: bool,
        /// Unprotected turns that the store may have failed to record. They are listed in their places, or mark the
        /// turns that it has. A `query` finds only the latter.
        unrecorded: Vec<Checkpoint>,
    }
    /// Newest first. `total` counts all that match, whatever the `limit`.
    struct Timeline { checkpoints: Vec<Checkpoint>, total: u64, }
}
