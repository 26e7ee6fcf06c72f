/**
 * The start of `text`, at most `length` characters, never ending in half of one.
 * @param {string} text
 * @param {number} length
 */
export function shorten(text, length) {
  return (
    text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text
  ).toWellFormed()
}

/**
 * Someone else's words on one line, so that they cannot pass for a line of ours.
 * @param {string} text
 * @param {number} length
 */
export const excerpt = (text, length) => shorten(text.replace(/[\s\p{Cc}]+/gu, ' ').trim(), length)

/** @param {number} bytes */
export function formatBytes(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB']
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), units.length - 1)
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`
}

/**
 * A path as one word on one line, which can be pasted back into a command.
 * @param {string} path
 */
export function quotePath(path) {
  if (!/^--|[\s"'“\\\p{Cc}\p{Cf}]/u.test(path)) return path
  const escapeUnit = (/** @type {string} */ unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return JSON.stringify(path).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (hidden) =>
    hidden.split('').map(escapeUnit).join(''),
  )
}

/** A word that the person's shell reads back as it is. @param {string} word */
export function shellWord(word) {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word
  return process.platform === 'win32'
    ? `"${word.replaceAll('"', '\\"')}"`
    : `'${word.replaceAll("'", "'\\''")}'`
}
