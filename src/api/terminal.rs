//! The requests and replies of a front that belongs to no session: the terminal command.

use super::shapes::shapes;
use super::{Checkpoint, Skipped};

shapes! {
    /// What a command said of one state of the files. It could not judge one that it `skip`s.
    enum Verdict { Good, Bad, Skip }
    ;
    struct FolderRequest { folder: String, data_dir: String, }
    /// The nearest folder upwards that has a store, else the one that was asked about.
    struct FoundWorkspace {
        root: String,
        has_store: bool,
        /// `MAYBE_MOVED` names each store that may be this folder's, and the command that adopts it.
        warnings: Vec<super::Warning>,
        /// The folder that was asked about, in its one spelling.
        folder: String,
    }

    struct Lookup {}
    optional {
        /// A checkpoint of any session, or the start of only one. Without it, the newest that is left to undo.
        id: String,
        /// The word that `id` came from, read as a path. Where it is that instead, it joins `paths`.
        or_path: String,
        /// Without `id`, only a checkpoint that changed one of these counts.
        paths: Vec<String>,
    }
    struct Located {
        checkpoint: Checkpoint,
        paths: Vec<String>,
        /// A session that has it, and the place in that session's log for a restore.
        session: String,
        seq: u64,
        /// The other sessions, but for the terminal's, that have been at work since it began.
        witnesses: Vec<String>,
    }

    /// What a person should hear before they rely on the files, or on a checkpoint of them.
    struct Cautions { interrupted: bool, }
    optional {
        /// The top of a repository that begins above the workspace. Git's commands reach all of it.
        repository: String,
    }

    struct BeginRun { command: String, }

    struct ExportRequest { id: String, folder: String, }
    optional {
        /// As the checkpoint found the files, not as it left them.
        before: bool,
    }
    struct Exported {
        files: u64,
        /// What was there, and was not stored.
        left_out: Vec<Skipped>,
    }

    /// The copy is made in the folder `temporary`.
    struct BisectRequest { temporary: String, }
    optional {
        /// Checkpoints after which the command passes, and fails. By default the start of the history, and now.
        good: String,
        bad: String,
    }
    struct BisectAnswer { verdict: Verdict, }
    /// One state of the files.
    struct BisectStop { snapshot: String, }
    optional {
        /// What made it. Without one, nothing that was recorded did.
        checkpoint: String,
        call: String,
        /// The last checkpoint before it. The start of the history has none.
        follows: String,
    }
    /// `folder` holds the files of `stop`, to be judged. With `good`, the search is over: `stop` is the first that fails.
    struct BisectStep { stop: BisectStop, folder: String, }
    optional { good: BisectStop, }
}
