// The engine and the host explain a failure in English, and that text is stored. The replies and the page both put it
// into Chinese here, sentence by sentence. `{}` stands for a name or a number, and `$1` is the first of them.

const SENTENCES = {
  "{} has the pattern {}, which is not relative to the workspace's root.":
    '$1 中的规则 $2 不是相对于工作区根目录的路径。',
  '{} has the pattern {}, which can match nothing: check its brackets.':
    '$1 中的规则 $2 无法匹配任何文件，请检查括号。',
}

const PATTERNS = Object.entries(SENTENCES).map(([english, chinese]) => {
  const literal = english.replace(/[.*+?^$()|[\]\\]/g, '\\$&')
  return { pattern: new RegExp(`^${literal.replaceAll('{}', '(.+?)')}(?: +|$)`), chinese }
})

/**
 * @param {string} message
 * @returns {string}
 */
export function detailInChinese(message) {
  for (const { pattern, chinese } of PATTERNS) {
    const match = message.match(pattern)
    if (match) return match[0].replace(pattern, chinese) + detailInChinese(message.slice(match[0].length))
  }
  return message
}
