// The life of a pending rewind. These transitions are all that ever changes a session's record, and they do no I/O.
// docs/architecture.md has the diagram.
/** @import { Dsh } from '../types.js' */
/** @import { ConversationAlert, PendingRewind } from '../conversation/wire.js' */
/** @import { FileList } from '../conversation/model-messages.mjs' */
/** @import { Deferred, Effect, Transaction, News, Pending, SessionRecord, Standing, State, Trail, Transition } from './types.js' */
import { textOf } from '../conversation/history.mjs'
import { extendNotice, filesTold, joinFiles } from '../conversation/model-messages.mjs'

/** @type {(record: SessionRecord) => State} */
export function stateOf({ transaction, pending, origin }) {
  if (transaction) return 'changing'
  if (pending) return pending.fork ? 'forked' : 'pending'
  return origin ? 'showing' : 'idle'
}

/** @type {State[]} */
const ANY = ['idle', 'changing', 'pending', 'forked', 'showing']

/** @type {(states: State[], change: (record: SessionRecord) => Partial<SessionRecord>) => Transition} */
const from = (states, change) => (record) => {
  const state = stateOf(record)
  if (!states.includes(state)) throw new Error(`The rewind is ${state}, and not ${states.join(' or ')}.`)
  return { ...record, ...change(record) }
}

/** @type {<T>(list: T[] | undefined) => T[] | undefined} */
const orNothing = (list) => (list?.length ? list : undefined)
/** @type {(...lists: (Dsh[] | undefined)[]) => Dsh[] | undefined} Of prompts, or of deferred wake-ups. */
const joinMessages = (...lists) =>
  orNothing([
    ...new Map(lists.flatMap((list) => list ?? []).map((one) => [(one.message ?? one).id, one])).values(),
  ])

/** @type {(record: SessionRecord) => Partial<SessionRecord>} Queued prompts outlive the rewind, unless sent with another. */
function withoutPending({ pending, unsent }) {
  const left = pending?.queued.filter(
    (queued) => !unsent?.some((sent) => textOf(sent).includes(textOf(queued))),
  )
  return { pending: undefined, fileRewinds: undefined, trail: undefined, unsent: joinMessages(unsent, left) }
}

/** @type {(transaction: Transaction) => Transition} Before any file is touched. */
export const begin = (transaction) => from(['idle', 'pending', 'forked', 'showing'], () => ({ transaction }))

/** @type {(alert?: ConversationAlert) => Transition} The restore did not happen, so nothing has. */
export const abandon = (alert) =>
  from(['changing'], (record) => ({ transaction: undefined, alert: alert ?? record.alert }))

/** @type {(checkpoint: string | undefined, restored: FileList, lastTurn: number) => Transition} The transaction comes true. */
export const finish = (checkpoint, restored, lastTurn) =>
  from(['changing'], (record) => {
    const { pending, fileRewinds, effect = {}, tell, kept } = /** @type {Transaction} */ (record.transaction)
    const made = checkpoint ? [checkpoint] : []
    const isFileRewind = tell && !pending && (!effect.undid || undoesAny(effect, fileRewinds))
    const restores = [...(fileRewinds?.restores ?? []), ...(isFileRewind ? made : [])]
    return {
      ...(!pending && withoutPending(record)),
      transaction: undefined,
      alert: undefined,
      pending: pending && {
        ...pending,
        restores: [...pending.restores, ...made],
        restored: joinFiles(restored, pending.restored),
      },
      fileRewinds: fileRewinds && restores.length > 0 ? { ...fileRewinds, lastTurn, restores } : undefined,
      trail: { ...afterRestore(record.trail, checkpoint, effect), lastTurn },
      notice: extendNotice(record.notice, { restored: tell ? restored : undefined, kept }),
    }
  })

/** @type {(kept: FileList) => Transition} The restore that waited for the send has failed. */
export const keepFiles = (kept) =>
  from(['pending', 'forked'], ({ pending }) => ({
    pending: pending && { ...pending, onSend: undefined, kept },
  }))

/** @type {(record: SessionRecord) => Pick<SessionRecord, 'held' | 'unsent'>} What the session that goes on is left with. */
export const survivors = (record) => ({
  held: orNothing(record.held?.filter(({ turn = 0 }) => turn < (record.pending?.turn ?? 0))),
  unsent: withoutPending(record).unsent,
})

/** @type {(news: News) => Transition} The turns are cut. */
export const commit = (news) =>
  from(['pending'], (record) => ({
    ...withoutPending(record),
    ...survivors(record),
    notice: extendNotice(record.notice, news),
  }))

/** @type {(inherited: ReturnType<typeof survivors>, news: News) => Transition} In the fork, just before `handOver`. */
export const takeOver = ({ held, unsent }, news) =>
  from(ANY, (record) => ({
    held: joinMessages(record.held, held),
    unsent: joinMessages(record.unsent, unsent),
    notice: extendNotice(record.notice, news),
  }))

/** @type {(alert?: ConversationAlert) => Transition} The conversation goes on with all its turns. The files stay restored. */
export const letGo = (alert) =>
  from(['pending', 'forked'], (record) => ({
    ...withoutPending(record),
    notice: extendNotice(record.notice, { restored: record.pending?.restored }),
    alert: alert ?? record.alert,
  }))

/** @type {Transition} The conversation goes on in the fork. */
export const handOver = from(['forked'], (record) => ({
  ...letGo()(record),
  held: undefined,
  unsent: undefined,
}))

/** @type {(origin: string) => Transition} A new fork shows the rewind that `origin` keeps. */
export const show = (origin) => from(['idle'], () => ({ origin }))

/** @type {Transition} It no longer does. */
export const detach = from(ANY, () => ({ origin: undefined }))

/** @type {(copy: Pick<SessionRecord, 'pending' | 'trail' | 'fileRewinds'>) => Transition} A new branch starts as a copy. */
export const adopt = (copy) => from(['idle'], () => copy)

/** @type {(checkpoint: string, to: Standing, lastTurn: number) => Transition} The files were restored for this new branch. */
export function adoptFiles(checkpoint, to, lastTurn) {
  const trail = { ...afterRestore(undefined, checkpoint, { to }), lastTurn }
  return adopt({ trail, fileRewinds: { lastTurn, restores: [checkpoint] } })
}

/** @type {(effect: Effect, rewind: { restores: string[] } | undefined) => boolean} */
const undoesAny = ({ undid }, rewind) => Boolean(undid?.some((id) => rewind?.restores.includes(id)))

/**
 * Something other than a rewind of this session has restored files. If that undid a restore of the rewind, it is part
 * of the rewind from now on, so that the two cancel out when the rewind is taken back.
 * @type {(checkpoint: string | undefined, effect: Effect) => Transition}
 */
export const restoredOtherwise = (checkpoint, effect) =>
  from(ANY, ({ trail, pending, fileRewinds }) => {
    if (!trail || !checkpoint) return {}
    /** @type {<Rewind extends { restores: string[] }>(rewind?: Rewind) => Rewind | undefined} */
    const joined = (rewind) =>
      rewind && undoesAny(effect, rewind) ? { ...rewind, restores: [...rewind.restores, checkpoint] } : rewind
    return {
      trail: { ...trail, ...afterRestore(trail, checkpoint, effect) },
      pending: joined(pending),
      fileRewinds: joined(fileRewinds),
    }
  })

/**
 * The same, where the model is to be told. A restore that was looked up in the store is one from a terminal.
 * @type {(restored: import('dsh-turnback/engine').Restored) => Transition}
 */
export const heardOf = (restored) => (record) => {
  const { takenBack = {}, time: heardUntil = record.heardUntil } = restored.outcome ?? {}
  const moved = restoredOtherwise(restored.checkpoint, takenBack)(record)
  return { ...tell({ restored: filesTold(restored) })(moved), heardUntil }
}

/** @type {(held: Deferred[]) => Transition} */
export const defer = (held) => from(ANY, (record) => ({ held: joinMessages(record.held, held) }))

/** @type {(news: News) => Transition} The model hears it at its next step. */
export const tell = (news) => from(ANY, ({ notice }) => ({ notice: extendNotice(notice, news) }))

/** @type {Transition} */
export const dropNotice = from(ANY, () => ({ notice: undefined }))

/** @type {(prompts: Dsh[]) => Transition} DSH has taken them from its inbox, and has yet to log them. */
export const keepUnsent = (prompts) => from(ANY, ({ unsent }) => ({ unsent: joinMessages(unsent, prompts) }))

/** @type {(id: string) => Transition} */
export const dropUnsent = (id) =>
  from(ANY, ({ unsent }) => ({ unsent: orNothing(unsent?.filter((prompt) => prompt.id !== id)) }))

/** @type {(alert: ConversationAlert | undefined) => Transition} */
export const setAlert = (alert) => from(ANY, () => ({ alert }))

/** @type {Transition} The interrupted restore has been rolled back. */
export const recovered = from(ANY, ({ alert }) => {
  const message = 'A rewind was interrupted. Its files are back as they were, so rewind again.'
  return alert?.code === 'INTERRUPTED' ? { alert: { code: alert.code, message } } : {}
})

/**
 * Drops what the log has made obsolete. It comes before every read, and every other transition.
 * @type {(log: { has(messageId: string): boolean, lastTurn: number }) => Transition}
 */
export const followLog = ({ has, lastTurn }) =>
  from(ANY, ({ held, notice, unsent, pending, transaction, trail, fileRewinds }) => {
    // A deferred wake-up takes a turn's number and changes no file, so nothing expires during a rewind.
    /** @type {<Part extends { lastTurn: number }>(part?: Part) => Part | undefined} */
    const current = (part) =>
      (trail && (pending || transaction)) || part?.lastTurn === lastTurn ? part : undefined
    return {
      held: orNothing(held?.filter(({ message }) => !has(message.id))),
      unsent: orNothing(unsent?.filter(({ id }) => !has(id))),
      notice: notice && !has(notice.id) ? notice : undefined,
      fileRewinds: current(fileRewinds),
      ...(pending && !trail ? completed(pending, lastTurn) : { trail: current(trail) }),
    }
  })

/** @type {(pending: Pending, lastTurn: number) => Partial<SessionRecord>} Older records lack `trail` and `choices`. */
function completed(pending, lastTurn) {
  const { turn, withFiles, onSend, kept, restores } = pending
  const by = restores.at(-1)
  const left = kept.paths.length > 0 ? { paths: kept.paths, count: kept.paths.length } : undefined
  const at = withFiles && !onSend ? { turn, left, by } : by ? { mixed: /** @type {const} */ (true), by } : {}
  const choices = withFiles ? { turn, leftOut: kept.paths.map((path) => ({ path })), also: [] } : undefined
  return { trail: { lastTurn, at, restores: [] }, pending: { choices, ...pending } }
}

// Where the files stand, followed from restore to restore.

/** Taking back an older restore counts as any other restore. */
const REMEMBERED_RESTORES = 50

/**
 * Where the files stand once these restores are taken back, if nothing else came after or between them.
 * @param {Omit<Trail, 'lastTurn'>} trail
 * @param {string[]} undid Oldest first.
 */
function before({ at, restores }, undid) {
  let standing = at
  for (const id of undid.toReversed()) {
    const restore = restores.find((candidate) => candidate.id === id)
    if (!restore || restore.to.by !== standing.by) return undefined
    standing = restore.from
  }
  return standing.by ? standing : {}
}

/**
 * @param {Trail | undefined} trail
 * @param {string | undefined} checkpoint Absent if no file had to be written.
 * @param {Effect} effect
 * @returns {Omit<Trail, 'lastTurn'>}
 */
function afterRestore(trail, checkpoint, { to, undid, whole }) {
  const { at: from = {}, restores = [] } = trail ?? {}
  const unknown = checkpoint
    ? { mixed: /** @type {const} */ (true), by: checkpoint, branch: from.branch }
    : from
  const at = to
    ? { ...to, by: checkpoint ?? from.by }
    : (undid && whole && before({ at: from, restores }, undid)) || unknown
  const made = checkpoint ? [{ id: checkpoint, from, to: at }] : []
  return { at, restores: [...restores, ...made].slice(-REMEMBERED_RESTORES) }
}

/**
 * The files as against the chat, in the dock's terms.
 * @param {Pending} pending
 * @param {Standing} at
 * @returns {Pick<PendingRewind, 'files' | 'filesTurn' | 'left'>}
 */
export function filesAgainst({ turn, onSend }, { turn: filesTurn, mixed, left }) {
  if (onSend) return { files: 'on-send' }
  if (mixed) return { files: 'mixed' }
  if (filesTurn === undefined) return { files: 'untouched' }
  if (filesTurn !== turn) return { files: 'elsewhere', filesTurn, left }
  return left ? { files: 'partly', left } : { files: 'restored' }
}
