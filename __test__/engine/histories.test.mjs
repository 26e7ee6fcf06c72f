// Random histories of the agent's edits, a person's, ignore rules, partial undos, redos and maintenance.
//
// A simple model says what must become of the `MODELLED` files. Under `wild`, kinds clash and files move,
// and there only the invariants judge: whatever leaves the disk is in the store, paths outside the plan
// keep their inode and time, and redo is exact.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import os from 'node:os'
import test from 'node:test'
import { churn } from './support/churn.mjs'
import { blobId, readIdentities, walk } from './support/disk.mjs'
import { assertSound, gitBytes } from './support/git.mjs'
import { has } from './support/needs.mjs'
import { seeded, seeds } from './support/random.mjs'
import { scene } from './support/scene.mjs'

const MODELLED = ['a', 'b', 'x.log', 'd/a', 'd/x.log', 'd/e/a']
const UNCOVERED = Symbol('uncovered')
const STEPS = 40

const textsOf = (s) =>
  Object.fromEntries(MODELLED.map((name) => [name, s.exists(name) ? s.read(name) : null]))

/** What a snapshot knows of each file. */
function viewOf(s) {
  const hidden = (name) =>
    name.endsWith('.log') && s.exists('.gitignore') && s.read('.gitignore').includes('*.log')
  const known = ([name, text]) => [name, text !== null && hidden(name) ? UNCOVERED : text]
  return Object.fromEntries(Object.entries(textsOf(s)).map(known))
}

/** The state that an undo gives a file, and its text if it goes ahead. Nothing, if the model cannot tell. */
function predict(name, changes, now) {
  const steps = []
  for (const { views } of changes) {
    let [before, after] = views.map((view) => view[name])
    if (before === after) continue
    if ([before, after].includes(UNCOVERED))
      return changes.length === 1 ? { uncovered: true, wanted: now } : undefined
    if (steps.at(-1)?.after === before) before = steps.pop().before
    if (before !== after) steps.push({ before, after })
  }
  let text = now
  for (const { before, after } of steps.toReversed()) {
    if (text === after) text = before
    else if (text !== before)
      return { state: now === steps[0].before ? undefined : 'conflict', wanted: steps[0].before }
  }
  return { state: text === now ? undefined : 'clean', wanted: text }
}

const blobsOf = (root) =>
  [...walk(root)].flatMap(([name, at, stat]) =>
    stat.isDirectory() ? [] : [[name, blobId(stat.isFile() ? fs.readFileSync(at) : fs.readlinkSync(at))]],
  )

/** Restores, and checks the invariants. Adds to `taken` what left the disk, as the store must spell it. */
async function restoreChecked(s, preview, taken) {
  const [texts, blobs, identities] = [textsOf(s), blobsOf(s.root), readIdentities(s.root)]
  const restored = await s.ws.restore(preview.token)
  const [blobsNow, identitiesNow] = [new Map(blobsOf(s.root)), readIdentities(s.root)]
  const acting = preview.files.filter(
    (row) => ['clean', 'merged'].includes(row.state) || row.resolution === 'overwrite',
  )
  const isPlanned = (name) =>
    acting.some(({ path, oldPath = path, resolution }) =>
      [path, oldPath].some(
        (own) => own === name || (resolution && (name.startsWith(`${own}/`) || own.startsWith(`${name}/`))),
      ),
    )
  for (const [name, id] of blobs) {
    if (blobsNow.get(name) !== id) taken.set(`${restored.before}:${name}`, id)
    if (!isPlanned(name)) assert.equal(identitiesNow[name], identities[name], name)
  }
  return { before: restored.before, after: restored.after, views: [texts, textsOf(s)] }
}

async function undoSome(s, random, history, taken) {
  const start = random.below(history.length)
  const changes = history.slice(start, random.oneIn(2) ? start + 1 : undefined)
  const rows = (await s.preview(changes)).files
  const chosen = random.oneIn(3) ? rows.filter(() => random.oneIn(2)) : rows
  const conflicts = chosen.filter((row) => row.state === 'conflict')
  if (conflicts.length > 0) await s.refuses(() => s.undo(changes), { code: 'CONFLICT' })
  const resolve = Object.fromEntries(conflicts.map((row) => [row.path, random.pick(['keep', 'overwrite'])]))
  const paths = chosen === rows ? undefined : chosen.map((row) => row.path)
  const preview = await s.preview(changes, { paths, resolve, keepConflicts: true })

  const [tree, texts] = [s.tree(), textsOf(s)]
  const undone = await restoreChecked(s, preview, taken)
  for (const name of MODELLED) {
    const { state, wanted, uncovered } = predict(name, changes, texts[name]) ?? {}
    if (wanted === undefined) continue
    if (!uncovered) assert.equal(rows.find((row) => row.path === name)?.state, state, name)
    const goesAhead = preview.files.some((row) => row.path === name) && resolve[name] !== 'keep'
    assert.equal(undone.views[1][name], goesAhead ? wanted : texts[name], name)
  }
  history.push(undone)
  if (random.oneIn(2)) {
    history.push(await restoreChecked(s, await s.preview(undone), taken))
    assert.deepEqual(s.tree(), tree)
  }
}

for (const seed of seeds(6)) {
  test(`a random history, seed ${seed}`, async (t) => {
    const random = seeded(seed)
    const s = await scene(t, { a: 'first', 'wild/root/a': 'wild' })
    const [history, taken] = [[], new Map()]
    const edit = () => {
      for (const name of random.some(3, () => random.pick(MODELLED))) {
        s.write({ [name]: random.oneIn(3) ? null : random.bytes(8).toString('hex') })
      }
      if (random.oneIn(4)) s.write({ '.gitignore': random.pick(['*.log\n', '# none\n', null]) })
      fs.mkdirSync(s.path('wild/root'), { recursive: true })
      churn(s.path('wild/root'), random, random.below(5))
    }
    const turn = async () => {
      const before = viewOf(s)
      history.push({ ...(await s.change(edit)), views: [before, viewOf(s)] })
    }
    const undo = () => undoSome(s, random, history, taken)
    const upkeep = () => (random.oneIn(2) ? s.restart() : s.ws.maintain({ full: random.oneIn(2) }))
    await turn()
    for (let step = 0; step < STEPS; step++) await random.pick([turn, turn, edit, undo, undo, undo, upkeep])()

    assert.notEqual(taken.size, 0)
    if (!has('git')) return
    const args = [`--git-dir=${(await s.ws.status()).gitDir}`, 'cat-file', '--batch-check=%(objectname)']
    const found = gitBytes(os.tmpdir(), args, [...taken.keys()].join('\n'))
    assert.deepEqual(String(found).trim().split('\n'), [...taken.values()])
    await assertSound(s.ws)
  })
}
