// A seeded random walk, checked against a model that knows nothing of cuts, forks or checkpoints.
// TURNBACK_SEED and TURNBACK_STEPS choose another walk.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, startDsh, writeFiles } from '../rig/index.mjs'
import { disk, follow, heard, hears, ok, requestsOf, view } from './scenes.mjs'

const SEED = Number(process.env.TURNBACK_SEED ?? 1)
const STEPS = Number(process.env.TURNBACK_STEPS ?? 70)

function randomSource(seed) {
  let state = seed
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * below)
  }
}

class Walk {
  /** The conversation, pending turns included. Each turn writes its prompt to `a` and to a file of that name. */
  turns = []
  /** How many of them are left by the pending rewind, if there is one. */
  kept
  /** How many turns each summary holds. */
  summaries = []
  mine = {}
  count = 0

  constructor(session, random) {
    Object.assign(this, { session, random })
  }

  get shown() {
    return this.turns.slice(0, this.kept)
  }

  get files() {
    const prompts = this.shown.map(({ prompt }) => prompt)
    return {
      ...this.mine,
      a: prompts.at(-1) ?? '',
      ...Object.fromEntries(prompts.map((name) => [name, name])),
    }
  }

  /** Commits the pending rewind, and gives the prompts that the model then still has word for word. */
  commit() {
    this.turns = this.shown
    this.kept = undefined
    this.summaries = this.summaries.filter((held) => held <= this.turns.length)
    return this.turns.slice(this.summaries.at(-1) ?? 0).map(({ prompt }) => prompt)
  }

  async prompt() {
    const prompt = `P${++this.count}`
    await hears(this.session, prompt, this.commit(), [bash(`printf ${prompt} | tee a >${prompt}; seq 300`)])
    const { turn } = (await this.session.events()).findLast(({ type }) => type === 'turn/start').data
    this.turns.push({ prompt, turn })
  }

  async rewind() {
    if (this.turns.length === 0) return
    this.kept = this.random(this.turns.length)
    this.session = await follow(this.session, 'rewind', { turn: this.turns[this.kept].turn })
  }

  async redo() {
    if (this.kept === undefined) return
    const upTo = this.kept + this.random(this.turns.length - this.kept + 1)
    this.session = await follow(this.session, 'redo', { turn: this.turns[upTo]?.turn })
    this.kept = upTo + 1 < this.turns.length ? upTo + 1 : undefined
  }

  async compact() {
    const prompts = this.commit()
    const before = requestsOf(this.session).length
    const { text } = await this.session.command('/compact')
    for (const request of requestsOf(this.session).slice(before)) assert.deepEqual(heard(request), prompts)
    if (text.startsWith('Compacted')) this.summaries.push(this.turns.length)
  }

  async branch() {
    if (this.shown.length === 0) return
    const kept = this.random(this.shown.length)
    const { pending } = await view(this.session)
    // A fork that has had no prompt branches from its origin, which then keeps its own pending rewind.
    if (pending?.origin) return
    this.session = await follow(this.session, 'branch', { turn: this.turns[kept].turn })
    this.kept = kept
    this.commit()
  }

  async dshBranch() {
    const { pending } = await view(this.session)
    if (this.turns.length === 0 || pending?.origin) return
    this.session = await this.session.fork({ atSeq: (await this.session.events()).at(-1).seq })
  }

  edit() {
    this.mine[`mine${this.random(2)}`] = String(++this.count)
    writeFiles(this.session.cwd, this.mine)
  }

  async restart() {
    // DSH writes the end of a turn a moment after it, and this walk is not about what DSH loses.
    await this.session.dsh.inHost(async (ctx) => {
      for (const { session } of ctx.get('agents').list()) await ctx.get('sessions').flush(session)
    })
    await this.session.dsh.restart(this.random(2) ? 'SIGKILL' : 'SIGTERM')
  }
}

const WEIGHTS = { prompt: 16, rewind: 9, redo: 6, compact: 3, branch: 1, dshBranch: 2, edit: 2, restart: 1 }

test(`random walk ${SEED}: the disk and each request are as the model says`, async (t) => {
  const dsh = await startDsh(t)
  const random = randomSource(SEED)
  const walk = new Walk(await dsh.createSession({ files: { a: '' } }), random)
  const choices = Object.entries(WEIGHTS).flatMap(([step, weight]) => Array(weight).fill(step))
  const steps = [...Array.from({ length: STEPS }, () => choices[random(choices.length)]), 'restart', 'prompt']
  for (const [index, step] of steps.entries()) {
    try {
      await walk[step]()
      assert.deepEqual(disk(walk.session), walk.files)
    } catch (error) {
      t.diagnostic(steps.slice(0, index + 1).join(' '))
      throw error
    }
  }
  assert.deepEqual((await ok(walk.session, 'errors')).errors, [])
})
