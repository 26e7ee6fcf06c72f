//! The requests and replies that are about looking at changes: hunks, a session's net change, and a file's past.
//!
//! A *moment* is `now`, a snapshot's id, a checkpoint's id for how it left the workspace, or that id and `^` for how
//! it found it.

use std::collections::BTreeMap;

use super::shapes::shapes;
use super::{CheckpointKind, FileDiff, FileKind, FileStatus, Scope, Skipped};

shapes! {
    /// How a hunk stands on the disk now.
    enum HunkState { Clean, Conflict, Undone }
    enum Side { Before, After }
    /// `start` is a file as it was first seen.
    enum ChangedBy { Checkpoint, Others, Start }
    ;

    /// One run of changed lines. The four numbers leave out its context, and count from 1. A side with no lines starts
    /// at the line that follows.
    struct Hunk {
        id: String,
        state: HunkState,
        /// This hunk alone, in the direction of its file's patch.
        patch: String,
        old_start: u64,
        old_lines: u64,
        new_start: u64,
        new_lines: u64,
    }
    optional {
        /// Its texts were cut, since the hunks of one file share `maxChars`.
        truncated: bool,
        /// The preview's restore does not undo it.
        left_alone: bool,
        /// The three versions of a conflict's lines.
        agent: String,
        earlier: String,
        present: String,
    }
    /// A hunk that a restore undid by name. Afterwards, the `lines` that came back start at `line`.
    struct Rejected { path: String, id: String, line: u64, lines: u64, }
    /// The checkpoints of some restores.
    struct RejectionsRequest { restores: Vec<String>, }
    /// With no `lines`, it is just before `line`.
    struct Place { path: String, line: u64, lines: u64, }
    struct Rejections { places: Vec<Place>, }

    /// Two moments. `to` is now by default.
    struct Span { from: String, }
    optional { to: String, }
    /// A file at a moment.
    struct FileAt { at: String, path: String, }
    struct WantedVersion { at: String, path: String, }
    optional {
        /// The name that it gets, if not `path`.
        r#as: String,
    }

    /// Which changes: a checkpoint's with `id`, what differs between two moments with `from`, else the net change
    /// of `session`.
    struct Source {}
    optional {
        session: String,
        id: String,
        call: String,
        from: String,
        to: String,
        scopes: Vec<Scope>,
    }
    struct ChangesRequest {}
    optional {
        /// List only these files and folders, with patches and hunks. A `secret` file has them only if named exactly.
        paths: Vec<String>,
        /// The session's turns that may have changed files. By default, all up to its last on record.
        expect_turns: Vec<u64>,
    }
    /// How to give the texts of files.
    struct Display {}
    optional {
        /// For each file, in place of `maxDiffChars`.
        max_chars: u64,
        /// Give a file that is not UTF-8 with one character for each byte, and mark it `latin1`, for the caller to decode.
        latin1: bool,
    }
    struct Changes {
        files: Vec<FileDiff>,
        additions: u64,
        deletions: u64,
        /// The session's turns that are left out, being unprotected or no longer on record. The last 100.
        missing_turns: Vec<u64>,
    }
    struct MarkReviewed {
        session: String,
        /// The `stamp` that each file had when it was read, or null to take its mark away.
        files: BTreeMap<String, Option<u64>>,
    }
    struct PatchRequest {}
    optional { paths: Vec<String>, }
    struct Patch {
        /// What `git apply` takes. It need not be UTF-8.
        base64: String,
        bytes: u64,
        files: u64,
        /// The reasons are `secret`, `too-large`, `uncovered`, `outside`, `repository`, `database` and `folder`.
        omitted: Vec<Skipped>,
    }

    /// Takes either `at`, or a `side` of what `changes` compares for this path, or with a `token` of what
    /// `previewDiff` does.
    struct ContentRequest { path: String, }
    optional {
        at: String,
        side: Side,
        token: String,
        offset: u64,
        /// With `at`: a file of the `large` scope too, which is otherwise refused.
        large: bool,
    }
    struct Content { base64: String, size: u64, kind: FileKind, }
    optional {
        binary: bool,
        /// The media type of a picture, known by its first bytes.
        image: String,
        secret: bool,
        /// There are bytes after these 8 MiB.
        more: bool,
    }

    struct Author { id: String, kind: CheckpointKind, session: String, seq: u64, time: u64, }
    optional { turn: u64, prompt: String, label: String, }
    struct FileHistoryRequest { path: String, }
    optional { limit: u64, }
    struct FileVersion {
        by: ChangedBy,
        status: FileStatus,
        path: String,
        /// For a change by others, when it was first seen.
        time: u64,
        additions: u64,
        deletions: u64,
        /// The moment that has this version.
        at: String,
        /// Whether it can be brought back.
        stored: bool,
    }
    optional {
        /// The moment that has the version before, under `oldPath` if there is one.
        before: String,
        old_path: String,
        checkpoint: Author,
        binary: bool,
        oversized: bool,
        uncertain: bool,
        /// It is by `others`, or by a turn that was unprotected or has expired.
        unrecorded: bool,
        secret: bool,
    }
    /// Newest first. `total` counts all, whatever the `limit`.
    struct FileHistory { path: String, versions: Vec<FileVersion>, total: u64, }
    struct CompareVersions { from: FileAt, to: FileAt, }

    struct BlameRequest { path: String, }
    optional { at: String, }
    /// With neither `checkpoint` nor `others`, its author is not on record.
    struct BlameLine {
        /// Without its line end.
        text: String,
    }
    optional { checkpoint: String, others: bool, uncertain: bool, }
    struct Blame { lines: Vec<BlameLine>, checkpoints: Vec<Author>, }
    optional {
        secret: bool,
        /// Older versions could not be compared, so a line without an author may have one.
        incomplete: bool,
        latin1: bool,
    }
}
