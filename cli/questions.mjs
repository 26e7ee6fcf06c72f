/** @import { Invocation } from './types.js' */
import { refusal } from '../words/refusal.mjs'
import { remark, safe } from './output.mjs'
import { ERRORS, INPUT, isTerminal, send } from './streams.mjs'

export const canAsk = () => isTerminal(INPUT) && isTerminal(ERRORS)

/** One for all questions, so that an answer typed ahead is not lost. @type {AsyncIterator<string> | undefined} */
let typedLines

/**
 * Asks until the answer is one of `letters`. The terminal itself edits the line and sees Ctrl-C.
 * @param {Invocation} invocation
 * @param {string} question
 * @param {string} letters
 * @param {{ fallback?: string, help?: string }} [more] what Enter alone means, and what to say to any other answer
 */
export async function ask({ signal }, question, letters, { fallback, help } = {}) {
  const { createInterface } = await import('node:readline')
  typedLines ??= createInterface({ input: process.stdin, terminal: false, signal })[Symbol.asyncIterator]()
  for (;;) {
    await send(ERRORS, `${safe(question)} `)
    const { value, done } = await typedLines.next()
    if (done) {
      await send(ERRORS, '\n')
      throw refusal('CANCELLED', 'The question was not answered.')
    }
    const word = value.normalize('NFKC').trim().toLowerCase()
    const letter = { yes: 'y', 是: 'y', no: 'n', 否: 'n', '': fallback }[word] ?? word
    if (letter.length === 1 && letters.includes(letter)) return letter
    await remark(help)
  }
}

/** Refuses unless `--yes` was given, or the person says so. @type {(invocation: Invocation, question: string) => Promise<void>} */
export async function confirm(invocation, question) {
  if (invocation.options.yes) return
  if (!canAsk()) throw refusal('NOT_APPROVED', 'There is no terminal to ask on. Add --yes to go ahead.')
  if ((await ask(invocation, `${question} [y/N]`, 'yn', { fallback: 'n' })) === 'n')
    throw refusal('NOT_APPROVED', 'The answer was no.')
}
