/** @import { ErrorCode, FileDiff, Resolution, Status } from '../wire.js' */

/** @typedef {typeof en} Messages */

/** @param {number} count */
const files = (count) => (count === 1 ? '1 file' : `${count} files`)

/** The replies of `/time_machine`. Names and labels arrive already made safe for one line. */
export const en = {
  description: 'List, preview and undo what the agent did to your files',
  usage: [
    '/time_machine list [count]: the checkpoints of this session',
    '/time_machine preview <id or turn> [paths…] [options]: what undoing one would do',
    '/time_machine undo <token>: apply a preview',
    '/time_machine rewind <turn> [files | chat] [options]: go back to before a turn',
    '/time_machine redo [turn] [chat] [options]: take a rewind or an undo back',
    '/time_machine name <id> <label>: name a checkpoint, and keep it',
    '/time_machine save [label]: make a checkpoint of now',
    '/time_machine recover: roll back an interrupted restore',
    '/time_machine status: what is protected, and where it is stored',
    'Options: --skip <path> leaves a file or folder alone. --keep or --overwrite settles conflicts.',
    '--exact, with preview or rewind, reverts your own edits too. --stop, with rewind or redo, stops other agents.',
  ].join('\n'),

  /** A message of the engine's or the host's. @type {(message: string) => string} */
  detail: (message) => message,
  files,
  /** The first few of `count`. @type {(shown: string[], count: number) => string} */
  names: (shown, count) =>
    shown.length === 0
      ? `${count} more`
      : shown.join(', ') + (count > shown.length ? ` and ${count - shown.length} more` : ''),
  /** @type {(count: number) => string} */
  more: (count) => `… and ${count} more`,
  /** @type {(turn: number) => string} */
  turn: (turn) => `turn ${turn}`,
  kinds: { restore: 'restore', save: 'saved point' },
  states: { open: '(running)', interrupted: '(interrupted)' },
  undone: { wholly: '(undone)', partly: '(partly undone)' },
  noChanges: 'no changes',
  /** @type {(names: string) => string} */
  lost: (names) => `lost: ${names}`,
  /** @type {(names: string) => string} */
  notCovered: (names) => `changed, but not covered: ${names}`,
  /** @type {(why: string) => string} */
  unprotected: (why) => `unprotected (${why})`,
  noCheckpoints: 'No checkpoints yet. Each turn makes one.',
  /** @type {(shown: number, total: number) => string} */
  listHeading: (shown, total) =>
    shown < total ? `The newest ${shown} of ${total} checkpoints:` : 'Checkpoints, newest first:',
  listHint: 'To see what undoing one would do: /time_machine preview <id>',

  /** @type {(id: string) => string} */
  previewHeading: (id) => `Preview of ${id}. Nothing has changed yet.`,
  /** @type {(id: string) => string} */
  nothingToUndo: (id) => `Preview of ${id}: no file needs to change.`,
  /** What the restore does, by what the change did. @type {Record<FileDiff['status'], string>} */
  actions: {
    added: 'delete',
    deleted: 'bring back',
    modified: 'restore',
    renamed: 'rename back',
    uncovered: 'leave alone',
  },
  merged: 'restore, merged with later edits',
  keepsUncertain: "take out the agent's own edits; those that may be yours stay",
  skippedRow: 'skipped, left alone',
  /** @type {(why: string, resolution?: Resolution) => string} */
  conflict: (why, resolution) => `conflict (${why})${resolution ? `, ${resolution}` : ''}`,
  /** @type {(why: string, lost: boolean) => string} */
  uncovered: (why, lost) => `uncovered (${why})${lost ? '' : ', left alone'}`,
  lostRow: '. What it held before is lost, and cannot be brought back',
  uncertain: 'uncertain who changed it, left alone unless you name it',
  /** @type {Record<string, string>} */
  reasons: {
    edited: 'edited since',
    deleted: 'deleted since',
    'in-the-way': 'other files are in the way',
    'moved-in': 'moved here from a place that is not covered',
    'cannot-store': 'what is there now cannot be stored',
    'in-use': 'a program has this database open',
    mounted: 'it is a mount point',
    database: 'a database whose log cannot go back with it',
    ignored: 'ignored by git',
    excluded: 'the exclude setting',
    generated: 'a dependency or build folder',
    'too-large': 'larger than maxFileBytes',
    'too-deep': 'nested too deeply',
    unreadable: 'unreadable',
    special: 'not a regular file',
    repository: "a repository's own data",
    reserved: "DSH's or Turnback's own data",
    placeholder: 'not downloaded from the cloud',
    unsupported: 'not supported on this system',
  },
  conflictHint: 'Conflicts block the undo. Preview again with --keep or --overwrite, or with --skip <path>.',
  toApply: 'To apply:',
  /** @type {(text: string) => string} */
  warning: (text) => `Note: ${text}`,
  /** @type {(branch?: string, commit?: string) => string} */
  head: (branch, commit) => (branch ? `${branch} (${commit ?? 'no commit'})` : (commit ?? 'no commit')),
  /** @type {(from: string, to: string) => string} */
  headMoved: (from, to) => `git's HEAD moved from ${from} to ${to}. Commits are never undone.`,
  /** A function is given the warning's own message. @type {Record<string, string | ((detail: string) => string)>} */
  warnings: {
    REFS_CHANGED: "git's branches, tags or stash changed, and an undo leaves them as they are.",
    OUTER_RULES_UNUSED:
      'ignore rules from above this folder would leave nothing in it covered, so they are not applied.',
    NOTHING_COVERED:
      'no file here is covered. Check the ignore files and the exclude setting, or use include.',
    BAD_PATTERN: (detail) => `${detail} It is passed over, and the other settings apply.`,
    HEAD_MOVED: "the repository's HEAD has moved since. Commits are never undone.",
    MERGE_IN_PROGRESS: 'the repository is in the middle of a merge or rebase.',
    LONG_COMMAND: 'a command ran for a long time, and anything you edited meanwhile counts as its work.',
    OUTSIDE_WORKSPACE: 'the working directory is outside the workspace, and files there are not protected.',
  },

  /** @type {(written: number, deleted: number) => string} */
  restored: (written, deleted) => `Restored ${files(written)} and deleted ${deleted}.`,
  /** @type {(id: string) => string} */
  takeBackHint: (id) => `To take this back: /time_machine preview ${id}`,
  nothingNeeded: 'No file needed to change.',
  nothingRestored: 'No file was restored.',
  notRestored: 'Not restored:',
  /** @type {(id: string, label: string) => string} */
  named: (id, label) => `Named ${id} “${label}”. Named checkpoints never expire.`,
  /** @type {(id: string) => string} */
  unnamed: (id) => `Removed the name of ${id}.`,
  /** @type {(id: string) => string} */
  saved: (id) => `Saved. To come back to this moment: /time_machine preview ${id}`,
  /** @type {(count: number) => string} */
  recovered: (count) =>
    count ? `Recovered: put ${files(count)} back as before the restore.` : 'No file needed recovering.',
  spared: 'Edited after the interruption, so left as they are. Check these:',

  /** @type {(turn: number) => string} */
  rewound: (turn) => `Rewound to before turn ${turn}. Your next prompt goes on from there.`,
  /** @type {(turn: number) => string} */
  filesRewound: (turn) => `Rewound the files to before turn ${turn}. The conversation is as it was.`,
  allBack: 'Took the rewind back.',
  restoreTakenBack: 'Took the last restore back. The conversation is as it was.',
  /** @type {Record<'job' | 'subagent', (label: string) => string>} */
  stopped: {
    job: (label) => `Stopped the background job “${label}”. A redo does not start it again.`,
    subagent: (label) => `Stopped the subagent “${label}”.`,
  },
  /** @type {(sessionId: string) => string} */
  continuesIn: (sessionId) => `The conversation goes on in session ${sessionId}.`,
  filesOnSend: 'The files will be restored when you send it.',
  redoHint: 'To take this back: /time_machine redo',

  protection: {
    protected: 'Turns are protected.',
    partial: 'Turns are partly protected: the paths under “Not covered” cannot be restored.',
    unprotected: 'Turns are unprotected.',
  },
  /** @type {(covered: number, ignored: number) => string} */
  coverage: (covered, ignored) =>
    `Covered: ${files(covered)}${ignored > 0 ? `. Ignored, and so not covered: ${files(ignored)}` : ''}`,
  /** @type {(why: string) => string} */
  problem: (why) => `Turns are unprotected. ${why}`,
  /** @type {(root: string) => string} */
  workspace: (root) => `Workspace: ${root}`,
  /** @type {(dir: string, size: string, checkpoints: number) => string} */
  store: (dir, size, checkpoints) => `Store: ${dir} (${size}; checkpoints: ${checkpoints})`,
  /** @type {(mode: Status['conversation']['mode'], reason?: string) => string} */
  conversation: (mode, reason) => `Conversation rewind: ${mode}${reason ? ` (${reason})` : ''}`,
  /** @type {(count: number) => string} */
  skipped: (count) => `Not covered: ${count}`,
  recentErrors: 'Recent errors:',

  /** What to do next. @type {Record<ErrorCode, string>} */
  errors: {
    BAD_REQUEST: 'Nothing was changed. /time_machine help shows the usage.',
    BAD_PATTERN: "Correct the pattern in the plugin's settings.",
    NO_POINT:
      'No usable checkpoint. /time_machine list shows what there is; a rewind with "chat" needs none.',
    CONFLICT: 'Nothing was changed. Add --keep or --overwrite to the preview, rewind or redo.',
    PREVIEW_EXPIRED:
      'A token works once, for a few minutes, in the session that asked for it. Preview again.',
    PREVIEW_STALE: 'A file changed after the preview, so nothing was restored. Preview again.',
    RECOVERY_NEEDED: 'A restore was interrupted. Run /time_machine recover.',
    LIMIT_EXCEEDED: 'Exclude large folders, free some disk space, or raise the setting that is named.',
    STORE_CORRUPT:
      'This part of the history is damaged. Your files were not touched, and new turns are protected.',
    IO: 'Close any program that holds the file, check permissions and free space, and try again.',
    READ_ONLY_SESSION: 'This session is read-only. Let it write to the workspace before restoring files.',
    SESSION_RUNNING: 'Wait for that agent or stop it, then try again. With rewind or redo, --stop stops it.',
    CONVERSATION_UNAVAILABLE:
      'The conversation cannot be rewound here. The files can: /time_machine rewind <turn> files',
    NO_SESSION: 'Open the session and try again.',
    DISABLED: "Switch Turnback on in the plugin's settings.",
    REMOTE_WORKSPACE: 'Only folders on the computer that runs DSH can be protected.',
    ENGINE_UNAVAILABLE: 'Install a build of Turnback for this platform, then restart DSH.',
    NOT_APPROVED: 'Nothing was changed.',
    TIMEOUT: 'The work may still finish. Check /time_machine list before trying again.',
    CANCELLED: 'Nothing was changed.',
    INTERNAL: 'This is a fault in Turnback. Check /time_machine status, and report it if it comes back.',
  },
}
