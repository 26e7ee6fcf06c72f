//! The requests and replies that are about a store as a whole.

use super::Checkpoint;
use super::shapes::shapes;

shapes! {
    ;
    struct MaintainRequest {}
    optional {
        /// Rewrite every pack, not only the small and the wasteful ones.
        full: bool,
    }
    struct Maintained { bytes_before: u64, bytes_after: u64, expired: u64, }
    struct StoreRequest { data_dir: String, }
    optional { key: String, }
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

    struct TimelineRequest {}
    optional {
        session: String,
        limit: u64,
        all_files: bool,
        /// Words, in any order and letter case, each of which must be in the prompt, the label or a changed path.
        query: String,
    }
    /// Newest first. `total` counts all that match, whatever the `limit`.
    struct Timeline { checkpoints: Vec<Checkpoint>, total: u64, }
}
