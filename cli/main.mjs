#!/usr/bin/env node
// The `turnback` command. docs/terminal.md is its manual, and scripts/build/command.mjs bundles it.
/** @import { Say } from './types.js' */
import { describe } from '../words/refusal.mjs'
import { refusal as refusalText } from '../words/replies.mjs'
import { createInvocation } from './invocation.mjs'
import { speakerOfSystem } from './language.mjs'
import { page, print, printAll, printJson, remark } from './output.mjs'
import { parse } from './parser.mjs'
import { exit, watchSignals } from './signals.mjs'

const REFUSED = 1
const MISUSED = 2

/** @type {(say: Say, args: string[]) => Promise<unknown>} */
async function perform(say, args) {
  const parsed = parse(say, args)
  if ('text' in parsed) {
    process.exitCode = parsed.isMisuse ? MISUSED : 0
    return (parsed.isMisuse ? remark : print)(parsed.text.trimEnd())
  }
  const { form, ...given } = parsed
  const invocation = createInvocation({ ...given, say, signal: watchSignals() })
  const reply = await (await form.load())(invocation).finally(
    form.takesNoSnapshot ? undefined : invocation.close,
  )
  if (given.options.json && reply?.json) return printJson(reply.json)
  if (reply?.text) return (reply.paged && given.options.pager ? page : printAll)(reply.text())
}

async function main() {
  const [say, args] = [speakerOfSystem(), process.argv.slice(2)]
  try {
    await perform(say, args)
  } catch (error) {
    const { isMisuse } = Object(error)
    process.exitCode = isMisuse ? MISUSED : REFUSED
    // Bad usage leaves no options to go by.
    const wantsJson = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined).includes('--json')
    if (wantsJson) await printJson(describe(error)).catch(() => {})
    else await remark([['red', 'turnback: '], refusalText(say, describe(error))])
  }
  exit()
}

main()
