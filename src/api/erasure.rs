//! The requests and replies that are about erasing part of a store for good.

use super::shapes::shapes;
use super::{CheckpointKind, Warning};

shapes! {
    /// Under another name in this store, in a repository of the user's, or in another workspace's store.
    enum CopyPlace { Store, Git, OtherStore }
    ;
    /// Takes `paths` or `matching`, or else `checkpoint`.
    struct ForgetRequest {}
    optional {
        /// Files and folders. One outside the workspace has its absolute path.
        paths: Vec<String>,
        /// Gitignore patterns, which stand for the stored paths that they match and `include` does not.
        matching: Vec<String>,
        /// A checkpoint of any session, to drop with its prompt and commands.
        checkpoint: String,
        /// Only say what would go.
        dry_run: bool,
    }
    struct Affected { id: String, session: String, kind: CheckpointKind, time: u64, }
    optional { turn: u64, label: String, prompt: String, }
    struct OtherCopy { path: String, place: CopyPlace, }
    #[derive(Default)]
    struct Forgotten {
        /// With the logs of each database.
        paths: Vec<String>,
        /// How many versions of them were stored, and their size.
        versions: u64,
        bytes: u64,
        /// Those that changed them, and the saved points that hold them, newest first. Or the one that is dropped.
        checkpoints: Vec<Affected>,
        /// How many checkpoints hold a version, whether or not they changed it.
        held_by: u64,
        /// These are not erased. At most 100.
        copies: Vec<OtherCopy>,
        /// The checkpoints whose prompt or commands have a word of the files that looks like a key.
        mentions: Vec<String>,
        /// They tell of `copies` and `mentions` too.
        warnings: Vec<Warning>,
    }
    struct CaptureAgain { paths: Vec<String>, }
    struct StillForgotten { forgotten: Vec<String>, }
}
