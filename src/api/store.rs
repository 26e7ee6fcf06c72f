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
    struct StoreInfo { key: String, root: String, dir: String, bytes: u64, exists: bool, }

    struct TimelineRequest {}
    optional { session: String, limit: u64, all_files: bool, query: String, }
    /// Newest first.
    struct Timeline { checkpoints: Vec<Checkpoint>, total: u64, }
}
