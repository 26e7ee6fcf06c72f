// Generated from src/api/. To update: UPDATE_TYPES=1 cargo test typescript

export type JsonValue = any

export type Phase = "scan" | "store" | "restore";

/**
 * What a change did to a path.
 */
export type FileStatus = "added" | "deleted" | "modified" | "renamed" | "uncovered";

export type FileKind = "file" | "link" | "folder";

/**
 * What a restore will do about a path. An `uncertain` one is left alone unless `paths` names it.
 */
export type FileState = "clean" | "merged" | "conflict" | "uncovered" | "uncertain";

export type Resolution = "keep" | "overwrite";

export type CheckpointKind = "turn" | "restore" | "save";

export type CheckpointState = "open" | "closed" | "interrupted";

/**
 * A `file` call owns only its paths, and a `shell` call what changes while it runs. What changes
 * beside a background `job` is uncertain.
 */
export type CallKind = "file" | "shell" | "job";

/**
 * How much an undo can take back: all, all but what is named beside this, or nothing.
 */
export type Protection = "protected" | "partial" | "unprotected";

export type Undone = "wholly" | "partly";

export type StoreSettings = "write" | "read";

export type Location = { root: string, dataDir: string,
/**
 * Absolute paths that are never captured, such as DSH's home.
 */
never?: Array<string>,
/**
 * `write` keeps the settings and `never` in the store. `read` takes from there whatever is not given.
 */
storeSettings?: StoreSettings, };

export type Settings = { include?: Array<string>, exclude?: Array<string>, maxFileBytes?: number, maxFiles?: number, maxStoreBytes?: number, maxRecords?: number, keepTurns?: number,
/**
 * Checkpoints expire at this age. With 0, the default, none does.
 */
keepDays?: number, maxDiffChars?: number, previewTtlMs?: number, merge?: boolean, protect?: Protect, autoMaintenance?: AutoMaintenance,
/**
 * Pass over a bad pattern and name it in `warnings`, in place of refusing all settings.
 */
skipBadPatterns?: boolean, };

/**
 * Two snapshot ids.
 */
export type Change = { before: string, after: string, };

export type Failure = { code: string, message: string, };

/**
 * Where a repository's `HEAD` stands. Neither is known without a repository.
 */
export type GitHead = { commit?: string, branch?: string, };

/**
 * `HEAD_MOVED` has `from` and `to`, `OTHER_SCOPES` has `scopes`, and one about files the first few `paths`.
 */
export type Warning = { code: string, message: string, from?: GitHead, to?: GitHead, paths?: Array<string>, scopes?: Array<Scope>,
/**
 * `MAYBE_MOVED`: the key of the old store, whose folder is in `paths`, and the command that adopts it.
 */
store?: string, command?: string, };

export type Skipped = { path: string, reason: string, };

export type ProgressReport = { phase: Phase, done: number, total: number, };

export type SnapshotRequest = {
/**
 * Ignored paths to capture from now on.
 */
include?: Array<string>,
/**
 * The scan may trust the file watcher.
 */
quick?: boolean, };

export type Snapshot = { id: string, skipped: Array<Skipped>, warnings: Array<Warning>, };

export type DiffRequest = { before: string, after: string,
/**
 * List only these files and folders, with patches. A `secret` file has one only if it is named exactly.
 */
paths?: Array<string>, scopes?: Array<Scope>, };

export type FileDiff = { path: string, status: FileStatus, kind: FileKind, additions: number, deletions: number, oldPath?: string, binary?: boolean,
/**
 * Too large to compare line by line.
 */
oversized?: boolean, patch?: string,
/**
 * The patch was cut at `maxDiffChars`.
 */
truncated?: boolean, uncertain?: boolean,
/**
 * Absent for an ordinary file.
 */
scope?: Scope,
/**
 * It may hold passwords or keys. Its patch is only for a person who has asked to see it.
 */
secret?: boolean, git?: GitRow,
/**
 * Of a text file, in `previewDiff` and `changes`.
 */
hunks?: Array<Hunk>,
/**
 * In `changes`: someone has since edited what it changed.
 */
conflict?: boolean,
/**
 * In a session's `changes`: it grows whenever a turn changes the file.
 */
stamp?: number, reviewed?: boolean, latin1?: boolean, };

export type Diff = { files: Array<FileDiff>, };

/**
 * Which rows of a plan to apply, and how.
 */
export type Choices = {
/**
 * Only these files and folders.
 */
paths?: Array<string>,
/**
 * Rows to leave alone, whatever else is asked. Each is named exactly: a folder's row is not its contents.
 */
skip?: Array<string>,
/**
 * Rows, each named exactly, that go back although they are uncertain or not `advised`.
 */
also?: Array<string>,
/**
 * What may go back beside ordinary files. If more could, the warnings have `OTHER_SCOPES`.
 */
scopes?: Array<Scope>,
/**
 * For a caller in a sandbox: git's config and hooks, a whole `.git` and files outside are left alone.
 */
confined?: boolean,
/**
 * Of these files, only these hunks. `resolve` then speaks of those among them that collide.
 */
hunks?: { [key in string]?: Array<string> }, resolve?: { [key in string]?: Resolution },
/**
 * Resolve every other conflict as `keep`.
 */
keepConflicts?: boolean,
/**
 * Count lines for each row. On by default only in `previewCheckpoints`.
 */
counts?: boolean,
/**
 * For first rows to show. Where the watcher's view saves time they come from that, and the token is empty:
 * only a preview that has scanned fully can be restored.
 */
quick?: boolean, };

export type PreviewRequest = {
/**
 * Changes to take back, oldest first.
 */
undo?: Array<Change>,
/**
 * A snapshot to go back to exactly.
 */
to?: string, };

/**
 * Takes exactly one of `undo`, `fromTurn`, `to`, `net`, `between` and `version`.
 */
export type CheckpointPreviewRequest = { session: string,
/**
 * Checkpoints to take back. A saved point means an exact restore to it.
 */
undo?: Array<string>,
/**
 * Take back only this tool call.
 */
call?: string,
/**
 * Take back all that the session did from this turn on, restores included.
 */
fromTurn?: number,
/**
 * With `undo`: also all that the session did from this place in its log on.
 */
sinceSeq?: number,
/**
 * Turns that must be on record and protected, else `NO_POINT`.
 */
expectTurns?: Array<number>,
/**
 * Checkpoints to leave out.
 */
except?: Array<string>, to?: string,
/**
 * Go back exactly to the state before the first checkpoint.
 */
exact?: boolean,
/**
 * `undo` may name checkpoints of other sessions.
 */
anySession?: boolean,
/**
 * Take back the session's net change, as `changes` lists it.
 */
net?: boolean,
/**
 * Take back what differs between two moments.
 */
between?: Span,
/**
 * Bring back one version of one file.
 */
version?: WantedVersion,
/**
 * With one checkpoint in `undo`, of any session: go back exactly to how it left the folder or, if false, found it.
 */
asLeft?: boolean, };

/**
 * `status` and `oldPath` describe the change that is taken back. The restore removes `additions` lines
 * and brings back `deletions`; for a conflict, if it is overwritten.
 */
export type PreviewFile = { path: string, state: FileState, status: FileStatus, kind: FileKind, oldPath?: string, uncertain?: boolean,
/**
 * Absent for an ordinary file. On an `uncovered` row, the scope that would bring it back.
 */
scope?: Scope,
/**
 * If false, it is left alone unless `paths` or `also` names it exactly.
 */
advised?: boolean, git?: GitRow,
/**
 * Why the path is a conflict, is not covered, or is not advised.
 */
reason?: string,
/**
 * Not covered, and removed or overwritten by the change.
 */
lost?: boolean,
/**
 * The restore will not write it: it is uncovered, uncertain, skipped or kept.
 */
leftAlone?: boolean, skipped?: boolean,
/**
 * Only its known changes go back. The uncertain ones stay, unless `also` names it.
 */
keepsUncertain?: boolean,
/**
 * Only some of its hunks go back.
 */
keepsHunks?: boolean,
/**
 * Not covered, but moved back with its renamed folder.
 */
carried?: boolean,
/**
 * Of a change that a command or a job made, or that is uncertain.
 */
by?: RowAuthor,
/**
 * The process that has a database `in-use`.
 */
holder?: string, resolution?: Resolution, additions?: number, deletions?: number, binary?: boolean, oversized?: boolean, };

export type Preview = { token: string, files: Array<PreviewFile>, warnings: Array<Warning>, };

export type PreviewDiffRequest = { token: string, paths: Array<string>, session?: string, };

export type Guard = {
/**
 * Refuse with `SESSION_RUNNING` while another process has a turn under way in this folder.
 */
alone?: boolean, };

export type RestoreRequest = { token: string, record?: RestoreRecord, };

/**
 * Puts a restore on a session's timeline, in the same durable step.
 */
export type RestoreRecord = { session: string, seq: number,
/**
 * Forks that start from this restore, without the turns that it undoes. Their rewinds pass over it.
 */
also?: Array<string>, data?: JsonValue, purpose?: string,
/**
 * The session's hold from then on. With `fromTurn` it takes in this restore too.
 */
hold?: NewHold, };

export type NewHold = { checkpoints?: Array<string>, fromTurn?: number, };

export type Restored = { before: string, after: string, written: Array<string>, deleted: Array<string>, checkpoint?: string,
/**
 * If its token had a `purpose`.
 */
outcome?: Outcome, };

export type Recovered = {
/**
 * Put back as they were before the interrupted restore.
 */
files: Array<string>,
/**
 * Edited since, and left alone.
 */
spared: Array<string>, };

export type Status = { root: string, store: StoreSummary, gitDir: string, bytes: number, interrupted: boolean, checkpoints: number, watching: boolean, evidence: EvidenceStatus, turnsSinceMaintenance: number,
/**
 * The store's size after its last full repack, or the least that it has been since.
 */
bytesAfterRepack: number,
/**
 * The paths that were erased, and are no longer captured.
 */
forgotten: Array<string>,
/**
 * As of the last scan, like all that follows.
 */
protection: Protection,
/**
 * How many files are covered, and how many ignored ones are watched for changes.
 */
covered: number, ignored: number, scopes: Array<ScopeStatus>, skipped: Array<Skipped>,
/**
 * Those of `skipped` that no scope keeps either.
 */
uncovered: Array<Skipped>, skippedCount: number, uncoveredCount: number, warnings: Array<Warning>,
/**
 * Why the workspace is `unprotected`.
 */
problem?: Failure, };

export type Turn = { session: string, turn: number, };

export type BeginTurn = { session: string, turn: number, seq: number, prompt?: string, data?: JsonValue, };

export type EndTurn = { session: string, turn: number, outcome?: string, };

/**
 * Sent again for the same `call`, it adds paths and sets the kind.
 */
export type BeginCall = { session: string, turn: number, call: string, tool: string, kind: CallKind,
/**
 * Absolute, or relative to the root. Of a `file` call, those outside the workspace are captured too.
 */
paths?: Array<string>, summary?: string,
/**
 * Has what others save meanwhile told from the call's own work, where the system allows.
 */
processes?: Processes, };

export type EndCall = { session: string, call: string,
/**
 * Answer as soon as the files have been read. Later calls wait until they are stored, and a failure to store
 * them shows only on the turn's checkpoint.
 */
early?: boolean, };

/**
 * Names a checkpoint by `id` or `turn`. With `turn` and `seq`, a missing turn is created.
 */
export type Annotation = { session: string, id?: string, turn?: number, seq?: number, prompt?: string, label?: string, data?: JsonValue, unprotected?: Failure, };

export type Save = { session: string, seq: number, label?: string, };

export type Inherit = { from: string, to: string, belowSeq: number,
/**
 * Later checkpoints that the fork gets too.
 */
also?: Array<string>,
/**
 * Likewise the restores of rewinds. One that came after work which the fork lacks is its guest: the fork
 * lists it, and its own rewinds pass over it.
 */
restores?: Array<string>,
/**
 * Checkpoints that it gets as a guest, if at all.
 */
guests?: Array<string>, };

/**
 * What a pending rewind needs kept. It replaces the session's earlier hold.
 */
export type Hold = { session: string, checkpoints?: Array<string>, fromTurn?: number, };

export type Call = { id: string, tool: string, ms: number, summary?: string, };

/**
 * Something that a checkpoint changed, and that undoing it leaves as it is.
 */
export type Gap = { path: string, kind: FileKind, reason: string,
/**
 * What was there before is gone.
 */
lost?: boolean, };

export type Checkpoint = { id: string, kind: CheckpointKind,
/**
 * The session that made it.
 */
session: string, seq: number, time: number, state: CheckpointState,
/**
 * The first 100, unless `allFiles` was asked for.
 */
files: Array<FileDiff>, fileCount: number, additions: number, deletions: number,
/**
 * The tool calls that changed something.
 */
calls: Array<Call>,
/**
 * `partial` if there are `gaps` or `git`.
 */
protection: Protection,
/**
 * The first 100, losses first.
 */
gaps: Array<Gap>, gapCount: number, lostCount: number, turn?: number, prompt?: string, label?: string, outcome?: string, unprotected?: Failure,
/**
 * What it changed that goes back only with `scopes`.
 */
scoped?: Scoped,
/**
 * How the repository moved meanwhile: `HEAD_MOVED` or `REFS_CHANGED`.
 */
git?: Warning,
/**
 * How much of it a restore has taken back, and which restore, while that stands.
 */
undone?: Undone, undoneBy?: string,
/**
 * Of a restore: the first 100 hunks that it undid by name.
 */
rejected?: Array<Rejected>, before?: string, after?: string,
/**
 * The caller's own JSON.
 */
data?: JsonValue, };

export type CheckpointDiffRequest = { session: string, id: string, call?: string, paths?: Array<string>, scopes?: Array<Scope>, };

/**
 * Under another name in this store, in a repository of the user's, or in another workspace's store.
 */
export type CopyPlace = "store" | "git" | "other-store";

/**
 * Takes `paths` or `matching`, or else `checkpoint`.
 */
export type ForgetRequest = {
/**
 * Files and folders. One outside the workspace has its absolute path.
 */
paths?: Array<string>,
/**
 * Gitignore patterns, which stand for the stored paths that they match and `include` does not.
 */
matching?: Array<string>,
/**
 * A checkpoint of any session, to drop with its prompt and commands.
 */
checkpoint?: string,
/**
 * Only say what would go.
 */
dryRun?: boolean, };

export type Affected = { id: string, session: string, kind: CheckpointKind, time: number, turn?: number, label?: string, prompt?: string, };

export type OtherCopy = { path: string, place: CopyPlace, };

export type Forgotten = {
/**
 * With the logs of each database.
 */
paths: Array<string>,
/**
 * How many versions of them were stored, and their size.
 */
versions: number, bytes: number,
/**
 * Those that changed them, and the saved points that hold them, newest first. Or the one that is dropped.
 */
checkpoints: Array<Affected>,
/**
 * How many checkpoints hold a version, whether or not they changed it.
 */
heldBy: number,
/**
 * These are not erased. At most 100.
 */
copies: Array<OtherCopy>,
/**
 * The checkpoints whose prompt or commands have a word of the files that looks like a key.
 */
mentions: Array<string>,
/**
 * They tell of `copies` and `mentions` too.
 */
warnings: Array<Warning>, };

export type CaptureAgain = { paths: Array<string>, };

export type StillForgotten = { forgotten: Array<string>, };

/**
 * Why a change is probably not the command's. `idle`: none of its processes ran at that moment. `unwritten`:
 * they wrote too few bytes. `editor`: it was saved as an editor saves. `mixed`: it was written several times, and
 * not always by the command.
 */
export type Doubt = "idle" | "unwritten" | "editor" | "mixed";

/**
 * How well saves by hand were told from a command's own. `none`: not at all. `partial`: not while it was busy
 * writing, which it was for a while.
 */
export type Watch = "none" | "partial" | "close";

export type Party = "person" | "agent";

/**
 * Whether a command's changes can be told from others. `unsupported`: not on this system. `hidden`: `/proc` does
 * not tell. `remote`: the folder's times are another machine's. `not-found`: the last command was not seen.
 */
export type EvidenceState = "on" | "unsupported" | "hidden" | "remote" | "not-found";

/**
 * Says that a call does all its work in descendants of this process, which it starts once `beginCall` is done.
 */
export type Processes = {
/**
 * `NAME=value`, in the environment of its processes. Those with another value are not its own.
 */
mark?: string, };

/**
 * What a row knows of the command, job or turn that its change was given to.
 */
export type RowAuthor = {
/**
 * For `claim`.
 */
changes: Array<number>, tool?: string, command?: string,
/**
 * When the file was last written, to the second. A file that is gone has none.
 */
time?: number, doubt?: Doubt,
/**
 * What a person has said of it.
 */
claimed?: Party,
/**
 * The least of the row's commands whose change counts as the agent's.
 */
watch?: Watch, };

/**
 * `paths` are a row's `path` and `oldPath`, and `changes` are those of its `by`.
 */
export type Claim = { paths: Array<string>, changes: Array<number>,
/**
 * Without it, an earlier claim is withdrawn.
 */
party?: Party, };

/**
 * The counts are of this process, since it opened the workspace.
 */
export type EvidenceStatus = { state: EvidenceState, samples: number,
/**
 * For how long commands were watched, and the CPU time that the watching took.
 */
watchedMs: number, cpuMicros: number, };

/**
 * An `operation` is a merge, rebase or the like under way. A `worktree` is the `.git` file or the data of a linked
 * worktree or submodule, and a `repository` a whole `.git`.
 */
export type GitKind = "head" | "branch" | "tag" | "index" | "stash" | "config" | "hook" | "operation" | "worktree" | "repository";

export type GitOperation = "merge" | "rebase" | "cherry-pick" | "revert" | "bisect";

/**
 * Where a ref or `HEAD` stands, or what is under way.
 */
export type GitSide = { commit?: string, subject?: string, branch?: string, operation?: GitOperation, };

/**
 * `folder` is that of the repository's `.git`: empty for the workspace's own, `..` for one above it.
 */
export type GitRow = { kind: GitKind, folder: string,
/**
 * Of a branch, tag or hook.
 */
name?: string,
/**
 * Before the change, which is where an undo goes, and after it. Absent where there is no such thing.
 */
before?: GitSide, after?: GitSide,
/**
 * The commits, index entries or stash entries that an undo takes away, and those that it brings back.
 * Commits are counted up to 1,000.
 */
added?: number, removed?: number,
/**
 * Rows of one group go back together or not at all. What is asked for one of them holds for all.
 */
group?: string, };

/**
 * How a hunk stands on the disk now.
 */
export type HunkState = "clean" | "conflict" | "undone";

export type Side = "before" | "after";

/**
 * `start` is a file as it was first seen.
 */
export type ChangedBy = "checkpoint" | "others" | "start";

/**
 * One run of changed lines. The four numbers leave out its context, and count from 1. A side with no lines starts
 * at the line that follows.
 */
export type Hunk = { id: string, state: HunkState,
/**
 * This hunk alone, in the direction of its file's patch.
 */
patch: string, oldStart: number, oldLines: number, newStart: number, newLines: number,
/**
 * Its texts were cut, since the hunks of one file share `maxChars`.
 */
truncated?: boolean,
/**
 * The preview's restore does not undo it.
 */
leftAlone?: boolean,
/**
 * The three versions of a conflict's lines.
 */
agent?: string, earlier?: string, present?: string, };

/**
 * A hunk that a restore undid by name. Afterwards, the `lines` that came back start at `line`.
 */
export type Rejected = { path: string, id: string, line: number, lines: number, };

/**
 * The checkpoints of some restores.
 */
export type RejectionsRequest = { restores: Array<string>, };

/**
 * With no `lines`, it is just before `line`.
 */
export type Place = { path: string, line: number, lines: number, };

export type Rejections = { places: Array<Place>, };

/**
 * Two moments. `to` is now by default.
 */
export type Span = { from: string, to?: string, };

/**
 * A file at a moment.
 */
export type FileAt = { at: string, path: string, };

export type WantedVersion = { at: string, path: string,
/**
 * The name that it gets, if not `path`.
 */
as?: string, };

/**
 * Which changes: a checkpoint's with `id`, what differs between two moments with `from`, else the net change
 * of `session`.
 */
export type Source = { session?: string, id?: string, call?: string, from?: string, to?: string, scopes?: Array<Scope>, };

export type ChangesRequest = {
/**
 * List only these files and folders, with patches and hunks. A `secret` file has them only if named exactly.
 */
paths?: Array<string>,
/**
 * The session's turns that may have changed files. By default, all up to its last on record.
 */
expectTurns?: Array<number>, };

/**
 * How to give the texts of files.
 */
export type Display = {
/**
 * For each file, in place of `maxDiffChars`.
 */
maxChars?: number,
/**
 * Give a file that is not UTF-8 with one character for each byte, and mark it `latin1`, for the caller to decode.
 */
latin1?: boolean, };

export type Changes = { files: Array<FileDiff>, additions: number, deletions: number,
/**
 * The session's turns that are left out, being unprotected or no longer on record. The last 100.
 */
missingTurns: Array<number>, };

export type MarkReviewed = { session: string,
/**
 * The `stamp` that each file had when it was read, or null to take its mark away.
 */
files: { [key in string]?: number | null }, };

export type PatchRequest = { paths?: Array<string>, };

export type Patch = {
/**
 * What `git apply` takes. It need not be UTF-8.
 */
base64: string, bytes: number, files: number,
/**
 * The reasons are `secret`, `too-large`, `uncovered`, `outside`, `repository`, `database` and `folder`.
 */
omitted: Array<Skipped>, };

/**
 * Takes either `at`, or a `side` of what `changes` compares for this path, or with a `token` of what
 * `previewDiff` does.
 */
export type ContentRequest = { path: string, at?: string, side?: Side, token?: string, offset?: number,
/**
 * With `at`: a file of the `large` scope too, which is otherwise refused.
 */
large?: boolean, };

export type Content = { base64: string, size: number, kind: FileKind, binary?: boolean,
/**
 * The media type of a picture, known by its first bytes.
 */
image?: string, secret?: boolean,
/**
 * There are bytes after these 8 MiB.
 */
more?: boolean, };

export type Author = { id: string, kind: CheckpointKind, session: string, seq: number, time: number, turn?: number, prompt?: string, label?: string, };

export type FileHistoryRequest = { path: string, limit?: number, };

export type FileVersion = { by: ChangedBy, status: FileStatus, path: string,
/**
 * For a change by others, when it was first seen.
 */
time: number, additions: number, deletions: number,
/**
 * The moment that has this version.
 */
at: string,
/**
 * Whether it can be brought back.
 */
stored: boolean,
/**
 * The moment that has the version before, under `oldPath` if there is one.
 */
before?: string, oldPath?: string, checkpoint?: Author, binary?: boolean, oversized?: boolean, uncertain?: boolean,
/**
 * It is by `others`, or by a turn that was unprotected or has expired.
 */
unrecorded?: boolean, secret?: boolean, };

/**
 * Newest first. `total` counts all, whatever the `limit`.
 */
export type FileHistory = { path: string, versions: Array<FileVersion>, total: number, };

export type CompareVersions = { from: FileAt, to: FileAt, };

export type BlameRequest = { path: string, at?: string, };

/**
 * With neither `checkpoint` nor `others`, its author is not on record.
 */
export type BlameLine = {
/**
 * Without its line end.
 */
text: string, checkpoint?: string, others?: boolean, uncertain?: boolean, };

export type Blame = { lines: Array<BlameLine>, checkpoints: Array<Author>, secret?: boolean,
/**
 * Older versions could not be compared, so a line without an author may have one.
 */
incomplete?: boolean, latin1?: boolean, };

/**
 * Ignored files, files too large to read, git's own state, and files outside the workspace.
 */
export type Scope = "ignored" | "large" | "repository" | "outside";

/**
 * Each scope is captured unless it is set to false.
 */
export type Protect = { ignored?: boolean, large?: boolean, repository?: boolean, outside?: boolean,
/**
 * How much of the ignored files is stored, the smallest first. The rest are treated as large.
 */
ignoredBytes?: number, };

export type Scoped = {
/**
 * The first 100.
 */
files: Array<FileDiff>, count: number,
/**
 * How many of the checkpoint's `fileCount` need no scope.
 */
ordinary: number,
/**
 * How many commits it made or dropped.
 */
commits?: number, };

export type SizedFile = { path: string, bytes: number, };

/**
 * What a scope covers, as of the last scan.
 */
export type ScopeStatus = { scope: Scope, on: boolean, files: number, bytes: number,
/**
 * The ten largest.
 */
largest: Array<SizedFile>,
/**
 * The first 100.
 */
leftOut: Array<Skipped>, leftOutCount: number, };

export type Reviewed = "changes" | "comparison" | "version";

export type SessionChoices = {
/**
 * Files and folders to skip, as a person names them. One that has no row is a `BAD_REQUEST`.
 */
leave?: Array<string>,
/**
 * For every conflict that `resolve` does not name.
 */
resolveAll?: Resolution,
/**
 * Asks for the reply's `unlisted`, `left`, `choices` and `remember`.
 */
rewind?: Rewinding,
/**
 * The token is good only for a `recall` or a `restore` that names the same.
 */
purpose?: string,
/**
 * The caller's own JSON, kept with a token that has a `purpose`. It becomes the `data` of the restore's
 * checkpoint, unless that is given other data.
 */
note?: JsonValue,
/**
 * In place of `undo`: one checkpoint, as `checkpointId` takes it. A restore goes back with all its scopes.
 */
name?: string,
/**
 * The note is to say what is undone: `undo` for a `name`, else `review`.
 */
explain?: boolean, };

/**
 * A checkpoint's id in any letter case, or the number of one of the session's turns, with or without `turn-`.
 */
export type Naming = { session: string, name: string, anySession?: boolean, };

/**
 * The checkpoint that a restore undid, or with `exact` went back to.
 */
export type UndoNote = { id: string, kind: CheckpointKind, turn?: number, call?: string, exact?: boolean,
/**
 * Of chosen files.
 */
some?: boolean,
/**
 * If it was another session's.
 */
session?: string, };

/**
 * A restore that is of no one checkpoint. `path` is the file, if it was asked of one.
 */
export type ReviewNote = { of: Reviewed, path?: string, };

export type Rewinding = {
/**
 * The `remember` of the rewind that this one moves. Its rows stay left out, and its scopes stay.
 */
earlier?: RewindChoices,
/**
 * That rewind's restores, oldest first.
 */
restores?: Array<string>,
/**
 * Of `earlier`, only what was overwritten counts.
 */
afresh?: boolean,
/**
 * Rows that `earlier` left out, and that go along this time.
 */
unskip?: Array<string>, };

/**
 * What a person said of single rows, in a rewind of the files to before `turn`.
 */
export type RewindChoices = { turn: number, leftOut: Array<RowName>, also: Array<string>, overwritten?: Array<Overwritten>, scopes?: Array<Scope>, };

export type RowName = { path: string, oldPath?: string, };

/**
 * A row whose edits a rewind overwrote, going to before `turn`, in its restore number `since`.
 */
export type Overwritten = { path: string, turn: number, since: number, };

/**
 * Rows that a restore leaves alone, wholly or in part. `paths` has the first 40.
 */
export type LeftFiles = { paths: Array<string>, count: number, };

export type Obstacle = { code: string, message: string, path?: string, };

export type CheckpointPreview = { token: string, files: Array<PreviewFile>, warnings: Array<Warning>,
/**
 * Whether any row is not left alone.
 */
writes: boolean,
/**
 * The sessions that other processes have at work in this folder.
 */
elsewhere: Array<string>,
/**
 * Why else `restore` would refuse it now: `RECOVERY_NEEDED` or `CONFLICT`.
 */
obstacle?: Obstacle,
/**
 * The rows that `paths` keeps out of it.
 */
unlisted?: Array<PreviewFile>, left?: LeftFiles,
/**
 * What it was planned with, once `leave`, `resolveAll` and `earlier` had been worked in.
 */
choices?: Choices,
/**
 * Of a preview with `fromTurn`: the `earlier` of the next one.
 */
remember?: RewindChoices, note?: JsonValue,
/**
 * The first 100 hunks that it undoes by name.
 */
rejected?: Array<Rejected>, };

export type Recall = { token: string, session: string, purpose: string, };

/**
 * What a front tells of a restore, beside the paths.
 */
export type Outcome = {
/**
 * The rows that were left alone or lost, or have a scope.
 */
notable: Array<PreviewFile>, warnings: Array<Warning>,
/**
 * The checkpoints that it took back wholly.
 */
undid: Array<string>, note?: JsonValue,
/**
 * The first 100 hunks that it undid by name.
 */
rejected?: Array<Rejected>, takenBack?: TakenBack,
/**
 * The other session whose checkpoint it undid, unless that is the terminal's.
 */
owner?: string,
/**
 * In `restores`.
 */
time?: number, };

/**
 * The restore that this one was asked to take back. `whole` if no row of it was left alone.
 */
export type TakenBack = { undid: Array<string>, whole: boolean, };

export type MaintainRequest = {
/**
 * Rewrite every pack, not only the small and the wasteful ones.
 */
full?: boolean, };

/**
 * When `maintainIfDue` does something. By default every 5 turns, and in full from 512 MiB.
 */
export type AutoMaintenance = { enabled?: boolean, checkEveryTurns?: number, thresholdBytes?: number, };

export type BadPattern = { setting: string, pattern: string, message: string, };

export type Maintained = { bytesBefore: number, bytesAfter: number, expired: number, };

export type StoreRequest = { dataDir: string,
/**
 * Only this store.
 */
key?: string,
/**
 * Also find each store's `largest`, which reads all its folders.
 */
largest?: boolean,
/**
 * Likewise its `matches`: what it holds that these gitignore patterns match, and those of `include` do not.
 */
matching?: Array<string>, include?: Array<string>, };

export type StoreSummary = { dir: string, bytes: number, checkpoints: number, };

export type StatusRequest = {
/**
 * Take a snapshot first, so that it tells of now. If that fails, it is the `problem`.
 */
afresh?: boolean,
/**
 * A timeout or a fault in this session's last turn is a `problem` too, since the next may meet the same.
 */
session?: string,
/**
 * How many of `skipped` and of `uncovered` to list. By default all.
 */
limit?: number, };

export type AdoptRequest = { dataDir: string, key: string, root: string, };

/**
 * The keys of the stores that the folder had until now.
 */
export type Adopted = { displaced: Array<string>, warnings: Array<Warning>, };

/**
 * `exists` tells whether the workspace still does.
 */
export type StoreInfo = { key: string, root: string, dir: string, bytes: number, exists: boolean,
/**
 * The sessions whose pending rewind needs this store.
 */
holds: Array<string>,
/**
 * The ten paths that take the most room, with all their versions.
 */
largest?: Array<SizedFile>, matches?: Array<string>,
/**
 * Its folder has adopted another store.
 */
displaced?: boolean, };

export type TimelineRequest = { session?: string, limit?: number, allFiles?: boolean,
/**
 * For one line a checkpoint: leaves `files` and `calls` empty, and the snapshots out.
 */
terse?: boolean,
/**
 * Words, in any order and letter case, each of which must be in the prompt, the label or a changed path.
 */
query?: string,
/**
 * This and the rest keep only the checkpoints that have that value.
 */
id?: string, kind?: CheckpointKind, turn?: number,
/**
 * This place in the session's log, or a later one.
 */
sinceSeq?: number,
/**
 * A folder, in which it changed something.
 */
inside?: string,
/**
 * This time, or a later one.
 */
sinceTime?: number,
/**
 * An object, each of whose fields the checkpoint's `data` has too.
 */
data?: JsonValue,
/**
 * Only what a redo can take back: the restores since the last turn that are no redo, and that none has undone.
 */
redoable?: boolean,
/**
 * Unprotected turns that the store may have failed to record. They are listed in their places, or mark the
 * turns that it has. A `query` finds only the latter.
 */
unrecorded?: Array<Checkpoint>, };

/**
 * Newest first. `total` counts all that match, whatever the `limit`.
 */
export type Timeline = { checkpoints: Array<Checkpoint>, total: number, };

/**
 * What a command said of one state of the files. It could not judge one that it `skip`s.
 */
export type Verdict = "good" | "bad" | "skip";

export type FolderRequest = { folder: string, dataDir: string, };

/**
 * The nearest folder upwards that has a store, else the one that was asked about.
 */
export type FoundWorkspace = { root: string, hasStore: boolean,
/**
 * `MAYBE_MOVED` names each store that may be this folder's, and the command that adopts it.
 */
warnings: Array<Warning>,
/**
 * The folder that was asked about, in its one spelling.
 */
folder: string, };

export type Lookup = {
/**
 * A checkpoint of any session, or the start of only one. Without it, the newest that is left to undo.
 */
id?: string,
/**
 * The word that `id` came from, read as a path. Where it is that instead, it joins `paths`.
 */
orPath?: string,
/**
 * Without `id`, only a checkpoint that changed one of these counts.
 */
paths?: Array<string>, };

export type Located = { checkpoint: Checkpoint, paths: Array<string>,
/**
 * A session that has it, and the place in that session's log for a restore.
 */
session: string, seq: number,
/**
 * The other sessions, but for the terminal's, that have been at work since it began.
 */
witnesses: Array<string>, };

/**
 * What a person should hear before they rely on the files, or on a checkpoint of them.
 */
export type Cautions = { interrupted: boolean,
/**
 * The top of a repository that begins above the workspace. Git's commands reach all of it.
 */
repository?: string, };

export type BeginRun = { command: string, };

export type ExportRequest = { id: string, folder: string,
/**
 * As the checkpoint found the files, not as it left them.
 */
before?: boolean, };

export type Exported = { files: number,
/**
 * What was there, and was not stored.
 */
leftOut: Array<Skipped>, };

/**
 * The copy is made in the folder `temporary`.
 */
export type BisectRequest = { temporary: string,
/**
 * Checkpoints after which the command passes, and fails. By default the start of the history, and now.
 */
good?: string, bad?: string, };

export type BisectAnswer = { verdict: Verdict, };

/**
 * One state of the files.
 */
export type BisectStop = { snapshot: string,
/**
 * What made it. Without one, nothing that was recorded did.
 */
checkpoint?: string, call?: string,
/**
 * The last checkpoint before it. The start of the history has none.
 */
follows?: string, };

/**
 * `folder` holds the files of `stop`, to be judged. With `good`, the search is over: `stop` is the first that fails.
 */
export type BisectStep = { stop: BisectStop, folder: string, good?: BisectStop, };

/**
 * Once `signal` aborts, the call rejects with `CANCELLED` at its next safe point, and has then changed no file of the
 * workspace. One that is past its last such point, like a restore that has begun to replace files, ends as usual.
 */
export type Cancellable = { signal?: AbortSignal, };

export interface Calls {
/** An unchanged workspace gives the same id, and writes nothing. */
snapshot(request?: SnapshotRequest, cancellable?: Cancellable): Promise<Snapshot>,
/** Takes a snapshot that nothing keeps, so that the next one is quick. */
warmUp(request?: undefined, cancellable?: Cancellable): Promise<void>,
diff(request: DiffRequest, cancellable?: Cancellable): Promise<Diff>,
/** Plans an undo on top of the disk as it is now. Its token works once, for `previewTtlMs`. */
preview(request?: PreviewRequest & Choices, cancellable?: Cancellable): Promise<Preview>,
/** Patches from the disk now to what a preview's restore would write. */
previewDiff(request: PreviewDiffRequest & Display, cancellable?: Cancellable): Promise<Diff>,
restore(request: RestoreRequest & Guard, cancellable?: Cancellable): Promise<Restored>,
/** Rolls back an interrupted restore. */
recover(request?: Guard, cancellable?: Cancellable): Promise<Recovered>,
status(request?: StatusRequest, cancellable?: Cancellable): Promise<Status>,
/** Expires, sweeps and repacks. Other calls go on meanwhile, and `close` stops it. */
maintain(request?: MaintainRequest, cancellable?: Cancellable): Promise<Maintained>,
/** Likewise, if `autoMaintenance` says that it is time. The store counts the turns of all processes. */
maintainIfDue(request?: undefined, cancellable?: Cancellable): Promise<Maintained | undefined>,
/** Erases every stored version of some paths and stops capturing them, or drops one checkpoint. It waits for maintenance while other calls go on, and ends every token. */
forget(request?: ForgetRequest, cancellable?: Cancellable): Promise<Forgotten>,
/** Has forgotten paths captured from now on. What was erased stays so. */
captureAgain(request: CaptureAgain, cancellable?: Cancellable): Promise<StillForgotten>,
/** If this or one of the next three rejects, the turn is marked as unprotected. */
beginTurn(request: BeginTurn, cancellable?: Cancellable): Promise<Checkpoint>,
/** Later calls do not wait while its lines are counted. It also applies `keepTurns` and `maxRecords`. */
endTurn(request: EndTurn, cancellable?: Cancellable): Promise<Checkpoint>,
/** The turn may have ended: subagents and jobs outlive theirs. */
beginCall(request: BeginCall, cancellable?: Cancellable): Promise<void>,
endCall(request: EndCall, cancellable?: Cancellable): Promise<void>,
annotate(request: Annotation, cancellable?: Cancellable): Promise<Checkpoint>,
/** Remembers whose a row's change was. A person's is left alone like an uncertain one, and the agent's goes back. */
claim(request: Claim, cancellable?: Cancellable): Promise<void>,
/** A checkpoint of now, to restore exactly. */
save(request: Save, cancellable?: Cancellable): Promise<Checkpoint>,
/** Lists or searches. Turns that a dead process left open are closed as `interrupted` first. */
timeline(request?: TimelineRequest, cancellable?: Cancellable): Promise<Timeline>,
/** The restores among those, oldest first, as `restore` answers. Of `notable`, only 40 rows of git's are kept. */
restores(request?: TimelineRequest, cancellable?: Cancellable): Promise<Array<Restored>>,
checkpointId(request: Naming, cancellable?: Cancellable): Promise<string>,
checkpointDiff(request: CheckpointDiffRequest, cancellable?: Cancellable): Promise<Diff>,
/** Its token needs `restore`'s `record` to have the same `session` and `purpose`. */
previewCheckpoints(request: CheckpointPreviewRequest & Choices & SessionChoices, cancellable?: Cancellable): Promise<CheckpointPreview>,
/** The reply that came with a token, with what stands in its way now. */
recall(request: Recall, cancellable?: Cancellable): Promise<CheckpointPreview>,
/** The turns that other processes have under way in this folder. */
activity(request?: undefined, cancellable?: Cancellable): Promise<Array<Turn>>,
/** Shares a session's checkpoints with its fork. */
inherit(request: Inherit, cancellable?: Cancellable): Promise<void>,
hold(request: Hold, cancellable?: Cancellable): Promise<void>,
/** A checkpoint of any session, with all its files. */
locate(request?: Lookup, cancellable?: Cancellable): Promise<Located>,
cautions(request?: undefined, cancellable?: Cancellable): Promise<Cautions>,
/** Opens a turn of one shell call in a session of the terminal's, and ends the watching of files. */
beginRun(request: BeginRun, cancellable?: Cancellable): Promise<Turn>,
endRun(request: EndTurn, cancellable?: Cancellable): Promise<Checkpoint>,
/** Waits until large files and git's objects are copied and small packs merged, for a process that will soon end. */
settle(request?: undefined, cancellable?: Cancellable): Promise<void>,
/** Writes a checkpoint's files, ignored and large ones too, into a new or an empty folder. */
export(request: ExportRequest, cancellable?: Cancellable): Promise<Exported>,
/** Makes a copy with the first state to judge. The copy goes when the search ends or fails, or with `close`. */
beginBisect(request: BisectRequest, cancellable?: Cancellable): Promise<BisectStep>,
continueBisect(request: BisectAnswer, cancellable?: Cancellable): Promise<BisectStep>,
/** A session's net change, a checkpoint's, or what differs between two moments. Like the five after it, it lets other calls go on while it reads files. */
changes(request?: Source & ChangesRequest & Display, cancellable?: Cancellable): Promise<Changes>,
patch(request?: Source & PatchRequest, cancellable?: Cancellable): Promise<Patch>,
content(request: Source & ContentRequest, cancellable?: Cancellable): Promise<Content>,
/** Through renames, and across sessions. */
fileHistory(request: FileHistoryRequest, cancellable?: Cancellable): Promise<FileHistory>,
compareVersions(request: CompareVersions & Display, cancellable?: Cancellable): Promise<FileDiff>,
/** A line that a restore has brought back is its first author's. */
blame(request: BlameRequest & Display, cancellable?: Cancellable): Promise<Blame>,
/** Where the hunks that these restores undid by name are now, less those that have been taken back. */
rejections(request: RejectionsRequest, cancellable?: Cancellable): Promise<Rejections>,
markReviewed(request: MarkReviewed, cancellable?: Cancellable): Promise<void>,
}
