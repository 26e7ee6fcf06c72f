import fs from 'node:fs'
import path from 'node:path'

/**
 * @typedef {import('../dsh/model-server.mjs').ModelRequest} ModelRequest
 * @typedef {import('../dsh/model-server.mjs').Reply} Reply
 * @typedef {import('../dsh/model-server.mjs').ToolCall} ToolCall
 * @typedef {{ calls: ToolCall[], en: string, zh: string }} Scene
 */

const ADVICE = {
  en: 'I am a scripted model, and do this whatever you ask. To take it back, hover over your message and press the undo arrow, or send another message for more to undo.',
  zh: '我是脚本模型，无论你说什么都会这样做。把鼠标移到你的消息上，点击撤销箭头即可撤回；也可以再发一条消息，让我继续修改。',
}

const TESTS = `from wordcount import count


def test_ignores_case():
    assert count("Tea, tea and TEA")["tea"] == 3
`

/** @type {(name: string, file: string, input?: object) => ToolCall} */
const fileTool = (name, file, input) => ({ name, input: { file_path: file, ...input } })

/**
 * The next thing to do, chosen by what is on disk, so that it still fits after an undo or a hand edit.
 * @param {string} project
 * @param {(command: string, description: string) => ToolCall} shell its commands suit bash and PowerShell alike
 * @returns {Scene}
 */
function nextScene(project, shell) {
  const has = (/** @type {string} */ file) => fs.existsSync(path.join(project, file))
  const says = (/** @type {string} */ file, /** @type {string} */ text) =>
    has(file) && fs.readFileSync(path.join(project, file), 'utf8').includes(text)
  /** @type {(file: string, from: string, to: string) => ToolCall[]} */
  const edit = (file, from, to) => [
    fileTool('read', file),
    fileTool('edit', file, { old_string: from, new_string: to }),
  ]

  if (says('wordcount.py', 'text.split()') && has('notes/ideas.md') && !has('test_wordcount.py')) {
    return {
      calls: [
        ...edit('wordcount.py', 'text.split()', 'word.strip(".,!?") for word in text.lower().split()'),
        fileTool('write', 'test_wordcount.py', { content: TESTS }),
        shell('rm notes/ideas.md', 'Tidy up'),
      ],
      en: 'I made `wordcount.py` ignore case and punctuation, and added a test. I also deleted `notes/ideas.md`, your only copy.',
      zh: '我让 `wordcount.py` 忽略大小写和标点，并添加了一个测试。我还删除了 `notes/ideas.md`，那是你唯一的一份。',
    }
  }
  if (says('README.md', 'data/poem.txt') && has('data/poem.txt') && !has('data/sample.txt')) {
    return {
      calls: [
        shell('mv data/poem.txt data/sample.txt', 'Rename the sample'),
        ...edit('README.md', 'data/poem.txt', 'data/sample.txt'),
      ],
      en: 'I renamed `data/poem.txt` to `data/sample.txt`, and updated the README.',
      zh: '我把 `data/poem.txt` 重命名为 `data/sample.txt`，并更新了 README。',
    }
  }
  const file = `reports/${Date.now()}.md`
  return {
    calls: [fileTool('write', file, { content: '# Status report\n\nThere is nothing to report.\n' })],
    en: `I wrote \`${file}\`, a report that nobody asked for.`,
    zh: `我写了 \`${file}\`，一份没人要的报告。`,
  }
}

/**
 * A stand-in for the model, which changes the sample project on every prompt.
 * @param {string} project
 * @returns {(request: ModelRequest) => Reply}
 */
export function scriptedAgent(project) {
  /** What is left of each session's turn. @type {Map<string | undefined, Reply[]>} */
  const turns = new Map()
  return ({ purpose, sessionId, messages, tools }) => {
    if (purpose !== 'turn') return { text: 'Changes to wordcount' }
    const latest = messages.at(-1)?.content ?? []
    if (!latest.some((block) => block.type === 'tool_result')) {
      const name = tools.includes('bash') ? 'bash' : 'pwsh'
      const scene = nextScene(project, (command, description) => ({ name, input: { command, description } }))
      const language = /\p{Script=Han}/u.test(latest[0]?.text ?? '') ? 'zh' : 'en'
      const text = `${scene[language]}\n\n${ADVICE[language]}`
      turns.set(sessionId, [...scene.calls.map((call) => ({ calls: [call] })), { text }])
    }
    return turns.get(sessionId)?.shift() ?? { text: ADVICE.en }
  }
}
