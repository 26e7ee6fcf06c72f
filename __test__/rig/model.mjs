import { serveModel } from '../../scripts/dsh/model-server.mjs'

/*
 * A script is the list of replies to one prompt. Each step is one of
 * - text, which ends the turn;
 * - a tool call, or an array of calls made at once;
 * - a reply of the model server, `{ text, calls, status, inputTokens }`;
 * - a function of the request that gives one of those, and may take its time.
 * Past its last step, and for any prompt without a script, the model says "Done."
 */
export const call = (name, input = {}) => ({ name, input })
export const bash = (command, more) => call('bash', { command, description: 'Run a command', ...more })
export const read = (file) => call('read', { file_path: file })
export const write = (file, content) => call('write', { file_path: file, content })
export const edit = (file, from, to) => call('edit', { file_path: file, old_string: from, new_string: to })
export const subagent = (prompt, more) =>
  call('subagent', { description: 'Delegate a task', prompt, ...more })

/** Fails the request. DSH retries 429 and 5xx, but not the default. */
export const fail = (status = 400) => ({ status })

/** A step at which the model waits, once: await `reached`, do something meanwhile, then `release(nextStep)`. */
export function pause() {
  let arrive
  const step = (request) => {
    if (!arrive) return 'Done.'
    arrive(request)
    arrive = undefined
    return released
  }
  step.reached = new Promise((resolve) => {
    arrive = resolve
  })
  const released = new Promise((resolve) => {
    step.release = resolve
  })
  return step
}

const textsOf = ({ content }) => content.filter((block) => block.type === 'text').map((block) => block.text)

function toReply(step = 'Done.') {
  if (typeof step === 'string') return { text: step }
  if (Array.isArray(step)) return { calls: step }
  return step.name ? { calls: [step] } : step
}

/** Why a strict gateway would refuse this history, if it would. */
function faultIn(messages) {
  const ids = (message, type, key) =>
    (message?.content ?? []).filter((block) => block.type === type).map((block) => block[key])
  for (const [at, message] of messages.entries()) {
    if (message.content.length === 0 || textsOf(message).includes('')) return `Message ${at} is empty`
  }
  for (let at = 0; at <= messages.length; at++) {
    const asked = ids(messages[at - 1], 'tool_use', 'id').sort()
    const answered = ids(messages[at], 'tool_result', 'tool_use_id').sort()
    if (asked.join() !== answered.join()) return `Tool calls and results do not pair up at message ${at}`
  }
}

export async function startModel() {
  const scripts = []
  const requests = []

  /** The step follows from the history alone, so a script survives restarts, and replays after a rewind. */
  function nextStep(messages) {
    let replies = 0
    for (const message of messages.toReversed()) {
      if (message.role === 'assistant') replies++
      if (message.role !== 'user') continue
      for (const text of textsOf(message).toReversed()) {
        const script = scripts.findLast(({ prompt }) => prompt.test?.(text) ?? text.trim() === prompt.trim())
        if (script) return script.steps[replies]
      }
    }
  }

  const server = await serveModel(async (request) => {
    if (request.purpose === 'title') return { text: 'Scripted session' }
    const blocks = request.messages.flatMap((message) => message.content)
    requests.push({
      ...request,
      texts: request.messages.flatMap(textsOf),
      results: blocks
        .filter((block) => block.type === 'tool_result')
        .map((block) => ({ text: textsOf(block).join('\n'), isError: block.is_error === true })),
    })
    const fault = faultIn(request.messages)
    if (fault) return { status: 400, text: fault }
    if (request.purpose === 'compaction') return { text: 'Scripted summary.' }
    const step = nextStep(request.messages)
    return toReply(typeof step === 'function' ? await step(requests.at(-1)) : step)
  })

  return {
    ...server,
    /** Every request but those for titles, with its `texts` and tool `results` laid out flat. */
    requests,
    last: (sessionId) => requests.findLast((request) => !sessionId || request.sessionId === sessionId),
    /** `prompt` is the exact text of a person's or a subagent's prompt, or a RegExp. */
    script: (prompt, steps) => scripts.push({ prompt, steps }),
    knows: (text) => scripts.some(({ prompt }) => prompt.test?.(text) ?? prompt === text),
  }
}
