//! The previews of a session's checkpoints, as a front needs them: typed choices, rewinds that move, and tokens that
//! carry the front's own JSON.

use serde_json::Value;

use super::shapes::shapes;
use super::{CheckpointKind, Choices, PreviewFile, Resolution, Scope, Warning};

shapes! {
    enum Reviewed { Changes, Comparison, Version }
    ;
    struct SessionChoices {}
    optional {
        /// Files and folders to skip, as a person names them. One that has no row is a `BAD_REQUEST`.
        leave: Vec<String>,
        /// For every conflict that `resolve` does not name.
        resolve_all: Resolution,
        /// Asks for the reply's `unlisted`, `left`, `choices` and `remember`.
        rewind: Rewinding,
        /// The token is good only for a `recall` or a `restore` that names the same.
        purpose: String,
        /// The caller's own JSON, kept with a token that has a `purpose`. It becomes the `data` of the restore's
        /// checkpoint, unless that is given other data.
        note: Value,
        /// In place of `undo`: one checkpoint, as `checkpointId` takes it. A restore goes back with all its scopes.
        name: String,
        /// The note is to say what is undone: `undo` for a `name`, else `review`.
        explain: bool,
    }
    /// A checkpoint's id in any letter case, or the number of one of the session's turns, with or without `turn-`.
    struct Naming { session: String, name: String, }
    optional { any_session: bool, }
    /// The checkpoint that a restore undid, or with `exact` went back to.
    struct UndoNote { id: String, kind: CheckpointKind, }
    optional {
        turn: u64,
        call: String,
        exact: bool,
        /// Of chosen files.
        some: bool,
        /// If it was another session's.
        session: String,
    }
    /// A restore that is of no one checkpoint. `path` is the file, if it was asked of one.
    struct ReviewNote { of: Reviewed, }
    optional { path: String, }
    struct Rewinding {}
    optional {
        /// The `remember` of the rewind that this one moves. Its rows stay left out, and its scopes stay.
        earlier: RewindChoices,
        /// That rewind's restores, oldest first.
        restores: Vec<String>,
        /// Of `earlier`, only what was overwritten counts.
        afresh: bool,
        /// Rows that `earlier` left out, and that go along this time.
        unskip: Vec<String>,
    }
    /// What a person said of single rows, in a rewind of the files to before `turn`.
    struct RewindChoices { turn: u64, left_out: Vec<RowName>, also: Vec<String>, }
    optional { overwritten: Vec<Overwritten>, scopes: Vec<Scope>, }
    struct RowName { path: String, }
    optional { old_path: String, }
    /// A row whose edits a rewind overwrote, going to before `turn`, in its restore number `since`.
    struct Overwritten { path: String, turn: u64, since: u64, }
    /// Rows that a restore leaves alone, wholly or in part. `paths` has the first 40.
    struct LeftFiles { paths: Vec<String>, count: u64, }
    struct Obstacle { code: String, message: String, }
    optional { path: String, }

    struct CheckpointPreview {
        token: String,
        files: Vec<PreviewFile>,
        warnings: Vec<Warning>,
        /// Whether any row is not left alone.
        writes: bool,
        /// The sessions that other processes have at work in this folder.
        elsewhere: Vec<String>,
    }
    optional {
        /// Why else `restore` would refuse it now: `RECOVERY_NEEDED` or `CONFLICT`.
        obstacle: Obstacle,
        /// The rows that `paths` keeps out of it.
        unlisted: Vec<PreviewFile>,
        left: LeftFiles,
        /// What it was planned with, once `leave`, `resolveAll` and `earlier` had been worked in.
        choices: Choices,
        /// Of a preview with `fromTurn`: the `earlier` of the next one.
        remember: RewindChoices,
        note: Value,
        /// The first 100 hunks that it undoes by name.
        rejected: Vec<super::review::Rejected>,
    }
    struct Recall { token: String, session: String, purpose: String, }
    /// What a front tells of a restore, beside the paths.
    struct Outcome {
        /// The rows that were left alone or lost, or have a scope.
        notable: Vec<PreviewFile>,
        warnings: Vec<Warning>,
        /// The checkpoints that it took back wholly.
        undid: Vec<String>,
    }
    optional {
        note: Value,
        /// The first 100 hunks that it undid by name.
        rejected: Vec<super::review::Rejected>,
        taken_back: TakenBack,
        /// The other session whose checkpoint it undid, unless that is the terminal's.
        owner: String,
        /// In `restores`.
        time: u64,
    }
    /// The restore that this one was asked to take back. `whole` if no row of it was left alone.
    struct TakenBack { undid: Vec<String>, whole: bool, }
}
