import assert from 'node:assert/strict'
import test from 'node:test'
import { ProfilePatch } from '../../install/patch.mjs'
import { readFiles, tempDir, writeFiles } from '../rig/index.mjs'

const ROW = '- id: turnback\n  config:\n    dataDir: "/new"\n'

function edited(text, edit) {
  const dir = writeFiles(tempDir(), { 'cordis.patch.yml': text })
  const patch = new ProfilePatch({ dir })
  edit(patch)
  patch.save()
  return readFiles(dir)['cordis.patch.yml']
}

/** Each case is also tried as Windows saves it. */
function check(cases, verb, edit) {
  const crlf = (text) => text.replaceAll('\n', '\r\n')
  for (const [name, [before, after]] of Object.entries(cases)) {
    test(`${verb}: ${name}`, () => {
      assert.equal(edited(before, edit), after)
      assert.equal(edited(`\uFEFF${crlf(before)}`, edit), crlf(after))
    })
  }
}

const setDataDir = (patch) => patch.setDataDir('/new')

check(
  {
    "DSH's empty list": ['# Yours\n[]\n', `# Yours\n${ROW}`],
    'only comments': ['# Nothing\n# yet', `# Nothing\n# yet\n${ROW}`],
    'no last line break': ['- id: a\n  disabled: true', `- id: a\n  disabled: true\n${ROW}`],
    'an indented list': ['---\n  - id: a\n', `---\n  - id: a\n${ROW.replace(/^(?=.)/gm, '  ')}`],
    'expressions and comments': [
      "- id:   a  # one\n  config:\n    key: !!js process.env['KEY']\n\n# The end\n",
      `- id:   a  # one\n  config:\n    key: !!js process.env['KEY']\n${ROW}\n# The end\n`,
    ],
    'after a block of text': ['- id: a\n  text: |\n    # one\n', `- id: a\n  text: |\n    # one\n${ROW}`],
    'a list in brackets': ['[{id: a},]\n', '[{id: a}, { id: turnback, config: { dataDir: "/new" } },]\n'],
    'beside other settings': [
      '- id: turnback\n  config:\n      exclude:\n        - a # why\n- id: b\n',
      '- id: turnback\n  config:\n      exclude:\n        - a # why\n      dataDir: "/new"\n- id: b\n',
    ],
    'in place of an old value': [
      "- id: turnback\n  config:\n    dataDir: 'D:\\old' # why\n    merge: false\n",
      '- id: turnback\n  config:\n    dataDir: "/new" # why\n    merge: false\n',
    ],
    'in place of no value': ['- id: turnback\n  config:\n    dataDir:\n', ROW],
    'in the row that counts': [
      '- {id: turnback, config: {log: true}}\n- {id: turnback, config: {}}\n- {id: turnback, disabled: false}\n',
      '- {id: turnback, config: {log: true}}\n- {id: turnback, config: {dataDir: "/new"}}\n- {id: turnback, disabled: false}\n',
    ],
  },
  'sets dataDir',
  setDataDir,
)

check(
  {
    'the only row': [`# Yours\n${ROW}`, '# Yours\n[]\n'],
    'between others': [`- id: a\n${ROW}\n# About b\n- id: b\n`, '- id: a\n\n# About b\n- id: b\n'],
    'several rows': [`${ROW}- id: a\n-\n  id: turnback\n  disabled: true\n`, '- id: a\n'],
    'a list in brackets': ['[{id: turnback}, {id: a}]\n', '[ {id: a}]\n'],
  },
  'removes our rows',
  (patch) => patch.removeSettings(),
)

test('a path stays text, whatever it holds', () => {
  const dataDir = 'D:\\new\\"快照" #1: !!js {a}\n- id: b'
  const text = edited('[]\n', (patch) => patch.setDataDir(dataDir))
  edited(text, (patch) => assert.equal(patch.dataDir, dataDir))
})

test('refuses an edit that would change another row too', () => {
  const shared = '- id: turnback\n  config: &both\n    log: true\n- id: a\n  config: *both\n'
  assert.throws(() => edited(shared, setDataDir), /set dataDir in the row "turnback" by hand/)
  assert.throws(() => edited(shared, (patch) => patch.removeSettings()), /remove the row "turnback" by hand/)
})
