/** @import { Form, OptionName } from './grammar.mjs' */
/** @import { Options, Say } from './types.js' */
import { Command, CommanderError, Option } from 'commander'
import manifest from '../package.json' with { type: 'json' }
import { scopesNamed } from '../words/scopes.mjs'
import { COMMANDS, COMPLETE, EVERYWHERE, misuse, namesIn, OPTIONS, runsCommand } from './grammar.mjs'

/** @type {(value: string, earlier?: string[]) => string[]} */
const repeated = (value, earlier = []) => [...earlier, value]

/** @type {(flag: string) => (value: string) => string} An unset variable must not pass for the default. */
const filled = (flag) => (value) => {
  if (value.trim()) return value
  throw misuse(`${flag} is empty.`)
}

/** @type {Partial<Record<OptionName, (value: string, earlier: any) => unknown>>} */
const READERS = {
  C: filled('-C'),
  dataDir: filled('--data-dir'),
  skip: repeated,
  also: repeated,
  limit(value) {
    if (/^\d{1,9}$/.test(value.normalize('NFKC'))) return Number(value.normalize('NFKC'))
    throw misuse(`--limit needs a whole number, not ${JSON.stringify(value)}.`)
  },
  scopes(value, earlier = []) {
    const words = filled('--scopes')(value)
      .normalize('NFKC')
      .toLowerCase()
      .split(/[,、\s]+/)
    try {
      return [...earlier, ...scopesNamed(words.filter((word) => word && word !== 'none'))]
    } catch (error) {
      throw misuse(/** @type {Error} */ (error).message)
    }
  },
}

/**
 * @param {Say} say
 * @param {string[]} args
 * @returns {{ text: string, isMisuse?: boolean } | { form: Form, options: Options, words: string[], rest?: string[] }}
 *   the help or the version, or what to do
 */
export function parse(say, args) {
  // The parser would drop the `--`, and with it which arguments are paths.
  const end = args.indexOf('--')
  const [own, after] = end < 0 ? [args] : [args.slice(0, end), args.slice(end + 1)]
  // Describing every command to the parser would take longer than parsing.
  const chosen = [namesIn(own)[0]].find(
    (word) => Object.hasOwn(COMMANDS, word) && !own.includes('--help') && !own.includes('-h'),
  )
  let text = ''
  /** @type {ReturnType<typeof parse> | undefined} */
  let parsed
  /** @param {string} more */
  function collect(more) {
    text += more
  }

  /** @type {(command: Command, names: OptionName[]) => void} */
  function offer(command, names) {
    for (const name of names) {
      const option = new Option(OPTIONS[name], say(`option.${name}`))
      if (name === 'keep') option.conflicts('overwrite')
      command.addOption(READERS[name] ? option.argParser(READERS[name]) : option)
    }
  }

  const program = new Command('turnback')
    .exitOverride()
    .enablePositionalOptions()
    .configureOutput({ writeOut: collect, writeErr: collect })
    .configureHelp({
      styleTitle: (title) => say.ifKnown(`title.${title}`) ?? title,
      subcommandTerm: (command) =>
        `${command.name()} ${command.usage()}`.replace(/ \[options]| <bash.*/g, ''),
    })
    .usage('[-C <folder>] [--data-dir <dir>] [--json] <command>')
    .description(say('about'))
    .helpOption('-h, --help', say('option.help'))
    .helpCommand('help [command]', say('about.help'))
    .addHelpText('after', () => `\n${say('title.examples')}\n${say('examples')}`)
  offer(program, EVERYWHERE)
  program.version(manifest.version, '-V, --version', say('option.version'))

  for (const [name, form] of /** @type {[string, Form][]} */ (
    Object.entries({ ...COMMANDS, complete: COMPLETE })
  )) {
    if (name !== (chosen ?? name)) continue
    const command = program
      .command(name, { hidden: form === COMPLETE })
      .usage(`[options] ${form.usage}`.trim())
      .description(say.ifKnown(`about.${name}`) ?? '')
      .argument('[words...]')
      .passThroughOptions(runsCommand(form))
      .addHelpText('after', () => `\n${say('title.examples')}\n${say.ifKnown(`examples.${name}`)}`)
    offer(command, [...(form.options ?? []), ...EVERYWHERE])
    command.action((/** @type {string[]} */ before, /** @type {Options} */ options) => {
      const [words, rest] = form.usage.includes('--') ? [before, after] : [[...before, ...(after ?? [])]]
      if (words.length < form.takes[0] || words.length > form.takes[1])
        throw misuse(`The usage is: turnback ${name} ${form.usage}`.trim())
      const pager = program.opts().pager && options.pager
      parsed = { form, words, rest, options: { ...program.opts(), ...options, pager } }
    })
  }

  try {
    program.parse(own, { from: 'user' })
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error
    if (error.exitCode === 0 || error.code === 'commander.help')
      return { text, isMisuse: error.exitCode !== 0 }
    throw misuse(error.message.replace(/^error: /, '').replace(/\n\((.*)\)$/, '. $1'))
  }
  return /** @type {NonNullable<typeof parsed>} */ (parsed)
}
