// Random histories of the agent's edits, a person's, ignore rules, background jobs, renamed folders, partial undos,
// redos and maintenance.
//
// A simple model says what must become of the `MODELLED` files. Under `wild`, kinds clash and files move,
// and there only the invariants judge: whatever leaves the disk is in the store, paths outside the plan
// keep their inode and time, a row that is shown as left alone keeps its bytes, kind and mode, and redo is exact.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import os from 'node:os'
import test from 'node:test'
import { churn } from './support/churn.mjs'
import { blobId, folder, lines, movedFrom, readIdentities, walk } from './support/disk.mjs'
import { assertSound, gitBytes } from './support/git.mjs'
import { has } from './support/needs.mjs'
import { seeded, seeds } from './support/random.mjs'
import { scene } from './support/scene.mjs'
import { session } from './support/turns.mjs'

const MODELLED = ['a', 'b', 'x.log', 'd/a', 'd/x.log', 'd/e/a']
const UNCOVERED = Symbol('uncovered')
const STEPS = 40
const HOMES = ['wild/svc', 'wild/backend', 'wild/apps/api']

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
async function restoreChecked(s, preview, taken, record) {
  const [texts, blobs, identities] = [textsOf(s), blobsOf(s.root), readIdentities(s.root)]
  const tree = s.tree()
  const restored = await s.ws.restore(preview.token, record)
  const treeNow = s.tree()
  for (const row of preview.files) {
    const isLeftAlone =
      ['uncovered', 'uncertain'].includes(row.state) || row.resolution === 'keep' || row.skipped
    assert.equal(row.leftAlone ?? false, isLeftAlone ?? false, row.path)
    for (const name of isLeftAlone ? [row.path, row.oldPath ?? row.path] : [])
      assert.equal(treeNow[name], tree[name], name)
  }
  const [blobsNow, identitiesNow] = [new Map(blobsOf(s.root)), readIdentities(s.root)]
  const acting = preview.files.filter((row) => !row.leftAlone)
  const isPlanned = (name) =>
    acting.some(({ path, oldPath = path, resolution }) =>
      [path, oldPath].some(
        (own) => own === name || (resolution && (name.startsWith(`${own}/`) || own.startsWith(`${name}/`))),
      ),
    )
  const carried = acting.filter((row) => row.carried)
  for (const [name, id] of blobs) {
    const carrier = carried.find((row) => `${name}/`.startsWith(`${row.path}/`))
    if (carrier) {
      assert.equal(identitiesNow[carrier.oldPath + name.slice(carrier.path.length)], identities[name], name)
      continue
    }
    if (blobsNow.get(name) !== id) taken.set(`${restored.before}:${name}`, id)
    if (!isPlanned(name)) assert.equal(identitiesNow[name], identities[name], name)
  }
  return {
    before: restored.before,
    after: restored.after,
    checkpoint: restored.checkpoint,
    views: [texts, textsOf(s)],
  }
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
  const skip = rows.filter(() => random.oneIn(6)).map((row) => row.path)
  const preview = await s.preview(changes, { paths, resolve, skip, keepConflicts: true })

  const [tree, texts] = [s.tree(), textsOf(s)]
  const undone = await restoreChecked(s, preview, taken)
  for (const name of MODELLED) {
    const { state, wanted, uncovered } = predict(name, changes, texts[name]) ?? {}
    if (wanted === undefined) continue
    if (!uncovered) assert.equal(rows.find((row) => row.path === name)?.state, state, name)
    const goesAhead =
      preview.files.some((row) => row.path === name) && resolve[name] !== 'keep' && !skip.includes(name)
    assert.equal(undone.views[1][name], goesAhead ? wanted : texts[name], name)
  }
  history.push(undone)
  if (random.oneIn(2)) {
    history.push(await restoreChecked(s, await s.preview(undone), taken))
    assert.deepEqual(s.tree(), tree)
  }
}

/** Renames a folder that holds ignored files, or changes something in it. */
function stirService(s, random) {
  const [home, text] = [HOMES.find((name) => s.exists(name)) ?? HOMES[0], random.bytes(4).toString('hex')]
  const elsewhere = random.pick(HOMES.filter((name) => name !== home))
  const rename = s.exists(home) && !s.exists(elsewhere) ? { [elsewhere]: movedFrom(home) } : {}
  const modes = has('posix') ? [{ [home]: folder(random.pick([0o700, 0o755])) }] : []
  const files = ['code', 'lib/code', 'secret', 'data/rows'].map((name) => ({ [`${home}/${name}`]: text }))
  s.write(random.pick([rename, rename, rename, { [`${home}/${text}`]: folder() }, ...modes, ...files]))
}

const START = {
  a: 'first',
  text: lines(),
  'wild/root/a': 'wild',
  'wild/.gitignore': 'secret\ndata/\n',
  'wild/svc/code': 'code',
  'wild/svc/secret': 'key',
  'wild/svc/data/rows': 'rows',
}

async function assertStored(s, taken) {
  assert.notEqual(taken.size, 0)
  if (!has('git')) return
  // Git cannot read packs while they are being rolled up, and closing waits for that.
  await s.restart()
  const args = [`--git-dir=${(await s.ws.status()).gitDir}`, 'cat-file', '--batch-check=%(objectname)']
  const found = gitBytes(os.tmpdir(), args, [...taken.keys()].join('\n'))
  assert.deepEqual(String(found).trim().split('\n'), [...taken.values()])
  await assertSound(s.ws)
}

for (const seed of seeds(6)) {
  test(`a random timeline with jobs, seed ${seed}`, async (t) => {
    const random = seeded(`timeline ${seed}`)
    const s = await scene(t, START)
    const [main, taken, jobs] = [session(s), new Map(), []]
    const edit = () => {
      stirService(s, random)
      s.write({ text: s.read('text').replace(new RegExp(`line ${random.below(20)}\\b`), '$& edited') })
      fs.mkdirSync(s.path('wild/root'), { recursive: true })
      churn(s.path('wild/root'), random, random.below(4))
    }
    const turn = async () => {
      await main.begin()
      for (const each of random.some(2, () => edit)) await main.shell(each)
      if (random.oneIn(4)) jobs.push(await main.open('job'))
      await main.end()
    }
    const rewind = async () => {
      const request = { fromTurn: 1 + random.below(main.number), keepConflicts: true }
      const { files } = await main.preview(request)
      const some = (rows) => rows.filter(() => random.oneIn(3)).map((row) => row.path)
      const resolve = Object.fromEntries(
        some(files.filter((row) => row.state === 'conflict')).map((name) => [name, 'overwrite']),
      )
      const [tree, record] = [s.tree(), { session: 'main', seq: 0 }]
      const preview = await main.preview({ ...request, resolve, skip: some(files), also: some(files) })
      const { checkpoint } = await restoreChecked(s, preview, taken, record)
      if (!checkpoint || random.oneIn(2)) return
      await restoreChecked(s, await main.preview({ undo: [checkpoint] }), taken, record)
      assert.deepEqual(s.tree(), tree)
    }
    await turn()
    for (let step = 0; step < STEPS; step++)
      await random.pick([turn, turn, edit, rewind, rewind, () => jobs.pop()?.()])()
    await assertStored(s, taken)
  })

  test(`a random history, seed ${seed}`, async (t) => {
    const random = seeded(seed)
    const s = await scene(t, START)
    const [history, taken] = [[], new Map()]
    const edit = () => {
      for (const name of random.some(3, () => random.pick(MODELLED))) {
        s.write({ [name]: random.oneIn(3) ? null : random.bytes(8).toString('hex') })
      }
      if (random.oneIn(4)) s.write({ '.gitignore': random.pick(['*.log\n', '# none\n', null]) })
      fs.mkdirSync(s.path('wild/root'), { recursive: true })
      churn(s.path('wild/root'), random, random.below(5))
      stirService(s, random)
    }
    const turn = async () => {
      const before = viewOf(s)
      history.push({ ...(await s.change(edit)), views: [before, viewOf(s)] })
    }
    const undo = () => undoSome(s, random, history, taken)
    const upkeep = () => (random.oneIn(2) ? s.restart() : s.ws.maintain({ full: random.oneIn(2) }))
    await turn()
    for (let step = 0; step < STEPS; step++) await random.pick([turn, turn, edit, undo, undo, undo, upkeep])()
    await assertStored(s, taken)
  })
}
