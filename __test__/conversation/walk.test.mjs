// A seeded random walk, checked against a model that knows nothing of cuts, forks or checkpoints. After each step the
// disk is as the model says, and so is the dock's claim about it; each request holds the turns that the dock left.
// TURNBACK_SEED and TURNBACK_STEPS choose another walk.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, startDsh, writeFiles } from '../rig/index.mjs'
import { isLong, sized } from '../rig/size.mjs'
import { disk, heard, hears, ok, requestsOf, takeBack, view } from './scenes.mjs'

const SEED = Number(process.env.TURNBACK_SEED ?? 1)
const STEPS = Number(process.env.TURNBACK_STEPS ?? sized(30, 120))

function randomSource(seed) {
  let state = seed
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * below)
  }
}

const differing = (one, other) =>
  Object.keys({ ...one, ...other })
    .filter((name) => one[name] !== other[name])
    .sort()

class Walk {
  /** The conversation, pending turns included. Each turn writes its prompt to `a` and to a file of that name. */
  turns = []
  /** How many turns each summary holds. */
  summaries = []
  /** The agent's files: now, before each turn by its number, and when no restore stands. */
  files = { a: '' }
  before = {}
  untouched = this.files
  mine = {}
  /** `kept` turns are left, `start` is what Restore all returns to, and `leftOut` has been unticked. */
  pending
  /** The last restore since the chat went on, with the files as it found them. */
  newest
  count = 0
  /** The kinds of step that had something to do. */
  done = new Set()

  constructor(session, random) {
    Object.assign(this, { session, random })
  }

  pick(list) {
    return list[this.random(list.length)]
  }

  async check() {
    assert.deepEqual(disk(this.session), { ...this.mine, ...this.files })
    const { pending, unsent } = await view(this.session)
    assert.equal(unsent, undefined)
    assert.deepEqual(
      pending?.turns.map(({ prompt }) => prompt),
      this.pending && this.turns.slice(this.pending.kept).map(({ prompt }) => prompt),
    )
    if (!pending) return
    const { files, turn, filesTurn, left } = pending
    const claimed = {
      restored: this.before[turn],
      partly: this.before[turn],
      elsewhere: this.before[filesTurn],
      untouched: this.untouched,
    }[files]
    assert.ok(claimed, `the dock says ${files}`)
    assert.deepEqual(differing(this.files, claimed), left?.paths.toSorted() ?? [], `the dock says ${files}`)
  }

  async post(route, body) {
    const reply = await ok(this.session, route, body)
    this.session = this.session.dsh.session(reply.sessionId, this.session.cwd)
    return reply
  }

  restored(checkpoint, files, more) {
    if (checkpoint)
      this.newest = { id: checkpoint, found: this.files, ofPending: Boolean(this.pending), ...more }
    this.files = files
  }

  /** Takes the chat, the files or both to before `turns[index]`. */
  async go(route, body, index, mode) {
    const { turn } = this.turns[index]
    const reply = await this.post(route, body)
    const { leftOut = [], start = this.files, withFiles, kept } = this.pending ?? {}
    this.done.add(route === 'redo' ? 'Restore to here' : this.pending ? `move ${mode}` : `rewind ${mode}`)
    const isMove = mode === 'chat' || route === 'redo' || kept !== index
    const stays = [...(isMove ? leftOut : []), ...(body.skip ?? [])]
    if (mode !== 'files') this.pending = { kept: index, start, leftOut: stays, withFiles: mode === 'all' }
    else if (this.pending) this.pending = { kept, start, leftOut: stays, withFiles }
    if (mode === 'chat') return
    const files = { ...this.before[turn] }
    for (const name of [...stays, ...reply.files.filter(({ skipped }) => skipped).map(({ path }) => path)]) {
      if (name in this.files) files[name] = name
      else delete files[name]
    }
    this.restored(reply.checkpoint, files)
  }

  async rewind() {
    if (this.turns.length === 0) return
    const index = this.random(this.turns.length)
    const mode = this.pick(['all', 'all', 'files', 'chat'])
    const skip = mode !== 'chat' && this.random(3) === 0 ? [this.pick(this.turns).prompt] : undefined
    await this.go('rewind', { turn: this.turns[index].turn, mode, skip }, index, mode)
  }

  async redo() {
    if (!this.pending) {
      if (!this.newest?.isTakeBack) return
      const { checkpoint } = await this.post('redo')
      return this.restored(checkpoint, this.newest.found)
    }
    const { start } = this.pending
    await this.post('redo', { turn: this.pick([undefined, this.turns.at(-1).turn]) })
    this.done.add('Restore all')
    Object.assign(this, { files: start, pending: undefined, newest: undefined })
  }

  /** Brings some of the rewound turns back, but never all. */
  async restoreToHere() {
    const { kept = Infinity, withFiles } = this.pending ?? {}
    if (kept + 1 >= this.turns.length) return
    const upTo = kept + this.random(this.turns.length - kept - 1)
    await this.go('redo', { turn: this.turns[upTo].turn }, upTo + 1, withFiles ? 'all' : 'chat')
  }

  async takeBack() {
    const { id, found, ofPending } = this.newest ?? {}
    const { checkpoints } = await ok(this.session, 'timeline')
    if (!checkpoints.some((checkpoint) => checkpoint.id === id)) return
    const { checkpoint } = await takeBack(this.session, id)
    this.done.add('Take back')
    this.restored(checkpoint, found, { ofPending, isTakeBack: true })
    if (this.pending && !ofPending) this.pending.start = found
  }

  get everyFile() {
    return Array.from({ length: this.count }, (_, index) => `P${index + 1}`)
  }

  /** Commits the pending rewind, and gives the prompts that the model then still has word for word. */
  async commit() {
    const { pending } = await view(this.session)
    // To a fork, what is left of turns that it never had is the user's own work, which this model has no place for.
    if (pending?.origin && pending.files !== 'restored') {
      await this.post('rewind', { turn: pending.turn, unskip: this.everyFile })
      this.files = this.before[pending.turn]
    }
    if (pending) Object.assign(this, { untouched: this.files, newest: undefined })
    return this.keepTurns(this.pending?.kept)
  }

  keepTurns(count) {
    Object.assign(this, { turns: this.turns.slice(0, count), pending: undefined })
    this.summaries = this.summaries.filter((held) => held <= this.turns.length)
    return this.turns.slice(this.summaries.at(-1) ?? 0).map(({ prompt }) => prompt)
  }

  async prompt() {
    const prompt = `P${++this.count}`
    if (this.pending) this.done.add('send')
    const earlier = await this.commit()
    await hears(this.session, prompt, earlier, [bash(`printf ${prompt} | tee a >${prompt}; seq 300`)])
    const { turn } = (await this.session.events()).findLast(({ type }) => type === 'turn/start').data
    this.turns.push({ prompt, turn })
    this.before[turn] = this.files
    this.files = { ...this.files, a: prompt, [prompt]: prompt }
    Object.assign(this, { untouched: this.files, newest: undefined })
  }

  async compact() {
    if (this.pending) this.done.add('compact')
    const prompts = await this.commit()
    const before = requestsOf(this.session).length
    const { text } = await this.session.command('/compact')
    for (const request of requestsOf(this.session).slice(before)) assert.deepEqual(heard(request), prompts)
    if (text.startsWith('Compacted')) this.summaries.push(this.turns.length)
  }

  /** A fork that has had no prompt branches from its origin, which then keeps its own pending rewind. */
  async canBranch() {
    return (this.pending?.kept ?? this.turns.length) > 0 && !(await view(this.session)).pending?.origin
  }

  async branch() {
    if (!(await this.canBranch())) return
    const kept = this.random(this.pending?.kept ?? this.turns.length)
    const { turn } = this.turns[kept]
    const { checkpoint } = await this.post('branch', { turn, unskip: this.everyFile })
    this.done.add('branch')
    this.keepTurns(kept)
    Object.assign(this, { untouched: this.files, newest: undefined })
    this.restored(checkpoint, this.before[turn])
  }

  async dshBranch() {
    if (!(await this.canBranch())) return
    this.session = await this.session.fork({ atSeq: (await this.session.events()).at(-1).seq })
    this.done.add("DSH's Branch")
    if (!this.pending) Object.assign(this, { untouched: this.files, newest: undefined })
  }

  edit() {
    this.mine[`mine${this.random(2)}`] = String(++this.count)
    writeFiles(this.session.cwd, this.mine)
  }

  async restart() {
    if (this.pending) this.done.add('restart')
    // DSH writes the end of a turn a moment after it, and this walk is not about what DSH loses.
    await this.session.dsh.inHost(async (ctx) => {
      for (const { session } of ctx.get('agents').list()) await ctx.get('sessions').flush(session)
    })
    await this.session.dsh.restart(this.random(2) ? 'SIGKILL' : 'SIGTERM')
  }
}

const WEIGHTS = {
  prompt: 20,
  rewind: 24,
  redo: 8,
  restoreToHere: 14,
  takeBack: 10,
  compact: 3,
  branch: 2,
  dshBranch: 3,
  edit: 3,
  restart: 1,
}

const ENDING = [
  'prompt',
  'prompt',
  'rewind',
  'rewind',
  'compact',
  'prompt',
  'rewind',
  'rewind',
  'restart',
  'prompt',
]
/** The long run's walk does them all, and the last three while a rewind is pending. */
const KINDS = [
  ...['all', 'files', 'chat'].flatMap((mode) => [`rewind ${mode}`, `move ${mode}`]),
  ...['Restore to here', 'Restore all', 'Take back', 'branch', "DSH's Branch", 'send', 'compact', 'restart'],
]

test(`random walk ${SEED}: the disk, the dock and each request are as the model says`, async (t) => {
  const dsh = await startDsh(t)
  const random = randomSource(SEED)
  const walk = new Walk(await dsh.createSession({ files: { a: '' } }), random)
  const choices = Object.entries(WEIGHTS).flatMap(([step, weight]) => Array(weight).fill(step))
  const middle = Array.from({ length: STEPS }, () => choices[random(choices.length)])
  const steps = ['prompt', 'prompt', 'prompt', ...middle, ...ENDING]
  for (const [index, step] of steps.entries()) {
    try {
      await walk[step]()
      await walk.check()
    } catch (error) {
      t.diagnostic(steps.slice(0, index + 1).join(' '))
      throw error
    }
  }
  assert.deepEqual((await ok(walk.session, 'errors')).errors, [])
  if (isLong && !process.env.TURNBACK_SEED && !process.env.TURNBACK_STEPS)
    assert.deepEqual(walk.done, new Set(KINDS))
})
