// The commands and their options, for the parser, the help and the completions alike.
/** @import { Action } from './types.js' */

/** Each is described by the text `option.<name>`. */
export const OPTIONS = {
  C: '-C <folder>',
  dataDir: '--data-dir <dir>',
  json: '--json',
  pager: '--no-pager',
  yes: '-y, --yes',
  dryRun: '--dry-run',
  keep: '--keep',
  overwrite: '--overwrite',
  patch: '-p, --patch',
  scopes: '--scopes <list>',
  skip: '--skip <path>',
  also: '--also <path>',
  call: '--call <call>',
  before: '--before',
  limit: '-n, --limit <count>',
  grep: '--grep <words>',
  session: '--session <session>',
  good: '--good <id>',
  bad: '--bad <id>',
  checkpoint: '--checkpoint <id>',
  captureAgain: '--capture-again',
}

/** @typedef {keyof typeof OPTIONS} OptionName */

/** They may stand before the command or after it. @type {OptionName[]} */
export const EVERYWHERE = ['C', 'dataDir', 'json', 'pager']
/** @type {OptionName[]} */
const OF_A_RESTORE = ['yes', 'dryRun', 'keep', 'overwrite', 'patch', 'scopes', 'skip', 'also']

export const SHELLS = ['bash', 'zsh', 'fish', 'powershell']

/**
 * @typedef {object} Form
 * @property {string} usage Its arguments. Only one that shows `--` tells those after it from the others.
 * @property {[number, number]} takes how many, at least and at most
 * @property {OptionName[]} [options]
 * @property {boolean} [takesNoSnapshot] So closing the workspace would save nothing, and only take time.
 * @property {() => Promise<Action>} load
 */

// Loaded when they are needed, since every start pays for what it loads.
const listing = () => import('./commands/listing.mjs')
const reading = () => import('./commands/reading.mjs')
const restoring = () => import('./commands/restoring.mjs')
const recording = () => import('./commands/recording.mjs')
const upkeep = () => import('./commands/upkeep.mjs')
const stores = () => import('./commands/stores.mjs')
const completing = () => import('./commands/completing.mjs')

/** Each is described by the texts `about.<name>` and `examples.<name>`. @satisfies {Record<string, Form>} */
export const COMMANDS = {
  log: {
    usage: '[path]',
    takes: [0, 1],
    options: ['limit', 'grep', 'session'],
    takesNoSnapshot: true,
    load: async () => (await listing()).log,
  },
  show: { usage: '<id>', takes: [1, 1], load: async () => (await reading()).show },
  diff: {
    usage: '<id> [<id>] [-- paths]',
    takes: [1, Infinity],
    options: ['call'],
    load: async () => (await reading()).diff,
  },
  blame: { usage: '<path>', takes: [1, 1], load: async () => (await reading()).blame },
  cat: { usage: '<id> <path>', takes: [2, 2], options: ['before'], load: async () => (await reading()).cat },
  export: {
    usage: '<id> <folder>',
    takes: [2, 2],
    options: ['before'],
    load: async () => (await reading()).exportFiles,
  },
  undo: {
    usage: '[<id>] [--] [paths]',
    takes: [0, Infinity],
    options: [...OF_A_RESTORE, 'call'],
    load: async () => (await restoring()).undo,
  },
  redo: { usage: '', takes: [0, 0], options: OF_A_RESTORE, load: async () => (await restoring()).redo },
  restore: {
    usage: '<id> [paths]',
    takes: [1, Infinity],
    options: [...OF_A_RESTORE, 'before'],
    load: async () => (await restoring()).restore,
  },
  save: { usage: '[label]', takes: [0, Infinity], load: async () => (await recording()).save },
  run: { usage: '-- <command…>', takes: [0, Infinity], load: async () => (await recording()).run },
  bisect: {
    usage: '-- <command…>',
    takes: [0, Infinity],
    options: ['good', 'bad'],
    load: async () => (await import('./commands/bisect.mjs')).bisect,
  },
  forget: {
    usage: '<path…>',
    takes: [0, Infinity],
    options: ['yes', 'dryRun', 'checkpoint', 'captureAgain'],
    load: async () => (await import('./commands/forgetting.mjs')).forget,
  },
  status: { usage: '', takes: [0, 0], load: async () => (await upkeep()).status },
  recover: { usage: '', takes: [0, 0], options: ['yes'], load: async () => (await restoring()).recover },
  stores: { usage: '', takes: [0, 0], load: async () => (await stores()).stores },
  tidy: { usage: '', takes: [0, 0], load: async () => (await upkeep()).tidy },
  adopt: { usage: '<store>', takes: [1, 1], options: ['yes'], load: async () => (await stores()).adopt },
  completions: {
    usage: `<${SHELLS.join('|')}>`,
    takes: [1, 1],
    load: async () => (await completing()).completions,
  },
}

/** What the scripts of `completions` call at each Tab. @type {Form} */
export const COMPLETE = { usage: '--', takes: [0, 0], load: async () => (await completing()).complete }

/** What a flag takes, as in `<id>`, if anything. @param {string} [flag] */
export const takenBy = (flag = '') =>
  Object.values(OPTIONS)
    .find((spec) => spec.includes('<') && spec.split(/,? /).includes(flag))
    ?.split(' ')
    .at(-1)

/** The command and its arguments. @param {string[]} words */
export const namesIn = (words) => words.filter((word, at) => !word.startsWith('-') && !takenBy(words[at - 1]))

/** @param {Form} form Its arguments are a command of the person's. */
export const runsCommand = ({ usage }) => usage.endsWith('<command…>')

/** An error that ends with the status of bad usage. @param {string} message */
export const misuse = (message) => Object.assign(new Error(message), { code: 'BAD_REQUEST', isMisuse: true })

/** The `--` may be left out, and a later one is then the command's own. @param {import('./types.js').Invocation} invocation */
export function commandOf({ words, rest }) {
  const command = words.length > 0 && rest ? [...words, '--', ...rest] : (rest ?? words)
  if (!command[0]) throw misuse('A command must follow --.')
  return command
}
