/** @import { ErrorCode, FileDiff, Resolution, Status } from '../wire.js' */

/** @typedef {typeof en} Messages */

/** @param {number} count */
const files = (count) => (count === 1 ? '1 file' : `${count} files`)

/** The replies of `/time_machine`. Names and labels arrive already made safe for one line. */
export const en = {
  description: 'List, preview and undo what the agent did to your files',
  usage: [
    '/time_machine list [count]: the checkpoints of this session',
    '/time_machine preview <id> [paths…] [--keep | --overwrite] [--exact]: what undoing one would do',
    '/time_machine undo <token>: apply a preview',
    '/time_machine rewind <turn> [files | chat] [--keep | --overwrite] [--exact]: go back to before a turn',
    '/time_machine redo [turn] [chat] [--keep | --overwrite]: take a rewind back',
    '/time_machine name <id> <label>: name a checkpoint, and keep it',
    '/time_machine save [label]: make a checkpoint of now',
    '/time_machine recover: roll back an interrupted restore',
    '/time_machine status: what is protected, and where it is stored',
  ].join('\n'),

  files,
  /** @type {(count: number) => string} */
  more: (count) => `… and ${count} more`,
  /** @type {(turn: number) => string} */
  turn: (turn) => `turn ${turn}`,
  kinds: { restore: 'restore', save: 'saved point' },
  states: { open: '(running)', interrupted: '(interrupted)' },
  noChanges: 'no changes',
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
  /** @type {(why: string, resolution?: Resolution) => string} */
  conflict: (why, resolution) => `conflict (${why})${resolution ? `, ${resolution}` : ''}`,
  /** @type {(why: string, lost: boolean) => string} */
  uncovered: (why, lost) =>
    `uncovered (${why}), ${lost ? 'removed and cannot be brought back' : 'left alone'}`,
  uncertain: 'uncertain who changed it, left alone unless you name it',
  /** @type {Record<string, string>} */
  reasons: {
    edited: 'edited since',
    deleted: 'deleted since',
    'in-the-way': 'other files are in the way',
    'moved-in': 'moved here from a place that is not covered',
    'cannot-store': 'what is there now cannot be stored',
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
  conflictHint:
    'Conflicts block the undo. Preview again with --keep or --overwrite, or name only the other files.',
  toApply: 'To apply:',
  /** @type {(text: string) => string} */
  warning: (text) => `Note: ${text}`,
  /** @type {Record<string, string>} */
  warnings: {
    HEAD_MOVED: "the repository's HEAD has moved since. Commits are never undone.",
    MERGE_IN_PROGRESS: 'the repository is in the middle of a merge or rebase.',
    LONG_COMMAND: 'a command ran for a long time, and anything you edited meanwhile counts as its work.',
    OUTSIDE_WORKSPACE: 'the working directory is outside the workspace, and files there are not protected.',
  },

  /** @type {(written: number, deleted: number, id: string) => string} */
  restored: (written, deleted, id) =>
    `Restored ${files(written)} and deleted ${deleted}.\nTo take this back: /time_machine preview ${id}`,
  nothingRestored: 'No file needed to change.',
  /** @type {(id: string, label: string) => string} */
  named: (id, label) => `Named ${id} “${label}”. Named checkpoints never expire.`,
  /** @type {(id: string) => string} */
  unnamed: (id) => `Removed the name of ${id}.`,
  /** @type {(id: string) => string} */
  saved: (id) => `Saved. To come back to this moment: /time_machine preview ${id}`,
  /** @type {(count: number) => string} */
  recovered: (count) =>
    count ? `Recovered: put ${files(count)} back as before the restore.` : 'No file needed recovering.',

  /** @type {(turn: number) => string} */
  rewound: (turn) => `Rewound to before turn ${turn}. Your next prompt goes on from there.`,
  /** @type {(turn: number) => string} */
  filesRewound: (turn) => `Rewound the files to before turn ${turn}. The conversation is as it was.`,
  allBack: 'Took the rewind back.',
  /** @type {(sessionId: string) => string} */
  continuesIn: (sessionId) => `The conversation goes on in session ${sessionId}.`,
  filesOnSend: 'The files will be restored when you send it.',
  redoHint: 'To take this back: /time_machine redo',

  protecting: 'Turns are protected.',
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
    SESSION_RUNNING: 'Wait for that agent or stop it, then try again.',
    CONVERSATION_UNAVAILABLE:
      'The conversation cannot be rewound here. The files can: /time_machine rewind <turn> files',
    NO_SESSION: 'Open the session and try again.',
    DISABLED: "Switch Turnback on in the plugin's settings.",
    REMOTE_WORKSPACE: 'Only folders on the computer that runs DSH can be protected.',
    ENGINE_UNAVAILABLE: 'Install a build of Turnback for this platform, then restart DSH.',
    NOT_APPROVED: 'Nothing was changed.',
    TIMEOUT: 'The work may still finish. Check /time_machine list before trying again.',
    INTERNAL: 'This is a fault in Turnback. Check /time_machine status, and report it if it comes back.',
  },
}
