// Whatever happens to the timeline's file, a rewind is whole or refused. What a later version wrote there is kept.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { scene } from './support/scene.mjs'
import { linesOf, recordsOf, seal } from './support/seal.mjs'
import { session } from './support/turns.mjs'

const timelineOf = async (s) => path.join(await s.storeDir(), 'timeline')

/** Each rewrites the timeline of a workspace, and closes it. */
const FORMS = {
  'as it was written': (s) => s.ws.close(),
  compacted: (s) => s.ws.maintain().then(s.ws.close),
  'as version 0.1 compacts it': async (s, file) => {
    await s.ws.maintain().then(s.ws.close)
    const isOurs = (record) => record.type === 'upkeep' || record.unprotected?.code === 'STORE_CORRUPT'
    const lines = recordsOf(file).flatMap((record) => (isOurs(record) ? [] : seal([record])))
    fs.writeFileSync(file, lines.join(''))
  },
}

const flipped = (line, at) =>
  line.slice(0, at) + String.fromCharCode(line.charCodeAt(at) ^ 1) + line.slice(at + 1)
const flipAfter = (pattern) => (line) => {
  const match = pattern.exec(line)
  return match && flipped(line, match.index + match[0].length)
}
const HARMS = {
  'a flip in its type': flipAfter(/"type":"/),
  'a flip in an id': flipAfter(/"(id|checkpoint)":"/),
  'a flip in its newline': (line) => flipped(line, line.length - 1),
  'a newline in its middle': (line) => line.replace(/(?<=.{60})./, '\n'),
  zeros: (line) => `${'\0'.repeat(line.length - 1)}\n`,
}

/** Every kind of checkpoint. The restore brings back a file that was deleted before turn 2. */
async function playHistory(s) {
  const main = session(s)
  const starts = {}
  const turn = async (...works) => {
    starts[main.number + 1] = s.tree()
    await main.begin()
    for (const work of works) await main.shell(work)
    return main.end()
  }
  const first = await turn({ a: null })
  await turn({ b: '2' }, { c: '2' })
  await main.restore({ undo: [first.id] })
  await turn({ d: '2' })
  return { main, starts }
}

for (const [form, rewrite] of Object.entries(FORMS)) {
  test(`no damaged line of a timeline ${form} gives half a rewind`, async (t) => {
    const s = await scene(t, { a: '1', b: '1', c: '1', d: '1' })
    const { main } = await playHistory(s)
    const turns = [1, 2, 3]
    const plans = await Promise.all(turns.map((fromTurn) => main.states({ fromTurn })))
    const counts = new Map((await main.list()).map((point) => [point.id, point.fileCount]))
    const file = await timelineOf(s)
    await rewrite(s, file)
    const sound = linesOf(file)
    const refusals = new Set()
    for (const [n, line] of sound.entries()) {
      for (const [name, harm] of Object.entries(HARMS)) {
        if (!harm(line)) continue
        const context = `${name}: ${line}`
        fs.writeFileSync(file, sound.with(n, harm(line)).join(''))
        await s.restart()
        for (const point of await main.list()) {
          if (point.unprotected) continue
          const { files } = await s.ws.checkpointDiff({ session: 'main', id: point.id })
          assert.deepEqual([point.fileCount, files.length], Array(2).fill(counts.get(point.id)), context)
        }
        for (const fromTurn of turns) {
          const plan = await main.states({ fromTurn }).catch((error) => error.code)
          if (plan === 'NO_POINT' || plan === 'STORE_CORRUPT') refusals.add(fromTurn)
          else assert.deepEqual(plan, plans[fromTurn - 1], `from turn ${fromTurn} with ${context}`)
        }
        await s.ws.close()
      }
    }
    assert.deepEqual([...refusals].sort(), turns)
  })

  test(`a damaged change in a timeline ${form} costs its own turn and no other, for good`, async (t) => {
    const s = await scene(t, { a: '1', b: '1', c: '1', d: '1' })
    const other = session(s, 'other')
    await other.turn({ theirs: '1' })
    const { main, starts } = await playHistory(s)
    const { id } = (await main.list()).find((point) => point.turn === 2)
    const file = await timelineOf(s)
    await rewrite(s, file)
    const text = fs.readFileSync(file, 'utf8')
    fs.writeFileSync(file, flipped(text, text.lastIndexOf(`"change","checkpoint":"${id}"`)))
    for (const _ of ['at once', 'after maintenance']) {
      await s.restart()
      const unprotected = (await s.ws.timeline()).checkpoints.filter((point) => point.unprotected)
      assert.deepEqual(
        unprotected.map((point) => [point.id, point.unprotected.code]),
        [[id, 'STORE_CORRUPT']],
      )
      await s.refuses(() => main.restore({ fromTurn: 1 }), { code: 'NO_POINT', turn: 2 })
      await s.ws.maintain({ full: true })
    }
    await main.restore({ fromTurn: 3 })
    assert.deepEqual(s.tree(), starts[3])
    assert.deepEqual(await other.states({ fromTurn: 1 }), { theirs: 'clean' })
  })
}

test('the turns that are cut off the end of a compacted timeline are listed as unprotected', async (t) => {
  const s = await scene(t, { a: '1', b: '1', c: '1', d: '1' })
  const { main } = await playHistory(s)
  const file = await timelineOf(s)
  await FORMS.compacted(s)
  fs.truncateSync(file, fs.readFileSync(file).lastIndexOf('"change"'))
  await s.restart()
  await s.refuses(() => main.restore({ fromTurn: 1 }), { code: 'NO_POINT', turn: 3 })
})

test('a turn whose snapshots are on a damaged line keeps them through maintenance', async (t) => {
  const s = await scene(t, { a: '1', b: '1', c: '1', d: '1' })
  const { main, starts } = await playHistory(s)
  const file = await timelineOf(s)
  await FORMS.compacted(s)
  const lines = linesOf(file).map((line) => (line.includes('"snapshot"') ? flipped(line, 0) : line))
  fs.writeFileSync(file, lines.join(''))
  await s.restart()
  await s.ws.maintain({ full: true })
  await main.restore({ fromTurn: 1 })
  assert.deepEqual(s.tree(), starts[1])
})

test('records, fields and values of a later version survive changes and compactions', async (t) => {
  const s = await scene(t, { a: '1', b: '1' })
  const main = session(s)
  const original = s.tree()
  await main.turn({ a: '2' })
  await main.turn({ b: '2' })
  const file = await timelineOf(s)
  await s.ws.close()
  const later = { type: 'bookmark', name: 'mine', at: [1, { deep: true }] }
  const enrich = (record) => {
    if (record.type === 'snapshot') record.scopes = ['ignored']
    if (record.type === 'checkpoint')
      Object.assign(record, { color: 'red' }, record.turn === 2 && { kind: 'run' })
    if (record.summary?.files) record.summary.files[0].scope = 'large'
    if (record.type === 'change') Object.assign(record.change.call, { kind: 'daemon', pid: 7 })
    return record
  }
  const lines = linesOf(file).map((line) => seal(JSON.parse(line.slice(9)).map(enrich)))
  fs.writeFileSync(file, lines.join('') + seal([later]))
  for (const label of ['One name', 'Another']) {
    await s.restart()
    for (const turn of [1, 2]) await s.ws.annotate({ session: 'main', turn, label })
    await s.ws.maintain({ full: true })
    const of = (type) => recordsOf(file).filter((record) => record.type === type)
    const turn = (number) => of('checkpoint').findLast((record) => record.turn === number)
    assert.deepEqual(of('bookmark'), [later])
    assert.deepEqual(
      [1, 2]
        .map(turn)
        .map((record) => [record.kind, record.color, record.label, record.summary.files[0].scope]),
      [
        ['turn', 'red', label, 'large'],
        ['run', 'red', label, 'large'],
      ],
    )
    assert.deepEqual(
      of('change').map(({ change }) => [change.call.kind, change.call.pid]),
      Array(2).fill(['daemon', 7]),
    )
    assert.deepEqual(
      of('snapshot').map((record) => record.scopes),
      Array(3).fill(['ignored']),
    )
  }
  await main.restore({ fromTurn: 1 })
  assert.deepEqual(s.tree(), original)
})
