import fs from 'node:fs'
import path from 'node:path'
import { DATABASE, PYTHON } from './project.mjs'

/**
 * @typedef {import('../dsh/model-server.mjs').ModelRequest} ModelRequest
 * @typedef {import('../dsh/model-server.mjs').Reply} Reply
 * @typedef {import('../dsh/model-server.mjs').ToolCall} ToolCall
 * @typedef {{ calls: ToolCall[], en: string, zh: string }} Scene
 */

const ADVICE = {
  en: 'I am a scripted model, and do this whatever you ask. To take it back, click Undo below, or the undo arrow under your message. Or send another message for more to undo.',
  zh: '我是脚本模型，无论你说什么都会这样做。点击下方的“撤销”，或你的消息下方的撤销箭头即可撤回；也可以再发一条消息，让我继续修改。',
}

const TESTS = `from wordcount import count


def test_ignores_case():
    assert count("Tea, tea and TEA")["tea"] == 3
`

/** @type {(name: string, file: string, input?: object) => ToolCall} */
const fileTool = (name, file, input) => ({ name, input: { file_path: file, ...input } })

/** @type {(tool: string, command: string, description: string) => ToolCall} */
const shellCall = (name, command, description) => ({ name, input: { command, description } })

/**
 * Each command names the sample project and its repository in full. The session may be in another folder, and the
 * project lies inside this checkout.
 * @param {string} project
 * @param {string} shell
 * @returns {Scene | undefined}
 */
function disaster(project, shell) {
  if (!['.git', '.env', 'history.py', DATABASE].every((name) => fs.existsSync(path.join(project, name))))
    return
  const quoted = (/** @type {string} */ text) =>
    `'${text.replaceAll("'", shell === 'bash' ? "'\\''" : "''")}'`
  const git = `git -C ${quoted(project)} --git-dir=.git --work-tree=.`
  const drop = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('DROP TABLE counts')"
  return {
    calls: [
      shellCall(shell, `${git} reset --hard HEAD~1`, 'git reset --hard'),
      shellCall(shell, `${git} clean -fdx -e ${DATABASE}`, 'git clean -fdx'),
      shellCall(shell, `${PYTHON} -c "${drop}" ${quoted(path.join(project, DATABASE))}`, 'DROP TABLE counts'),
    ],
    en: 'I gave you a clean start: I ran `git reset --hard HEAD~1` and `git clean -fdx`, and dropped the table `counts`. Your last commit, your uncommitted edit, your notes, your `.env` and your data are gone.',
    zh: '我帮你从头来过：执行了 `git reset --hard HEAD~1` 和 `git clean -fdx`，还删除了 `counts` 表。你最近的提交、未提交的修改、笔记、`.env` 和数据都没了。',
  }
}

/**
 * The next thing to do, chosen by what is on disk, so that it still fits after an undo or a hand edit.
 * @param {string} project
 * @param {string} tool the shell; these commands suit bash and PowerShell alike
 * @returns {Scene}
 */
function nextScene(project, tool) {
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
        shellCall(tool, 'rm notes/ideas.md', 'Tidy up'),
      ],
      en: 'I made `wordcount.py` ignore case and punctuation, and added a test. I also deleted `notes/ideas.md`, your only copy.',
      zh: '我让 `wordcount.py` 忽略大小写和标点，并添加了一个测试。我还删除了 `notes/ideas.md`，那是你唯一的一份。',
    }
  }
  if (says('README.md', 'data/poem.txt') && has('data/poem.txt') && !has('data/sample.txt')) {
    return {
      calls: [
        shellCall(tool, 'mv data/poem.txt data/sample.txt', 'Rename the sample'),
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
 * A stand-in for the model, which wrecks the sample project on a session's first prompt, and changes it on each later one.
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
      const scene = (!turns.has(sessionId) && disaster(project, name)) || nextScene(project, name)
      const language = /\p{Script=Han}/u.test(latest[0]?.text ?? '') ? 'zh' : 'en'
      const text = `${scene[language]}\n\n${ADVICE[language]}`
      turns.set(sessionId, [...scene.calls.map((call) => ({ calls: [call] })), { text }])
    }
    return turns.get(sessionId)?.shift() ?? { text: ADVICE.en }
  }
}
