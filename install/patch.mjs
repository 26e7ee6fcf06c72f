import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { isMap, isNode, isPair, isSeq, parseDocument } from 'yaml'
import { ProfileFile } from './files.mjs'

/** @typedef {import('yaml').YAMLMap | import('yaml').YAMLSeq} Collection */

const ROW_ID = 'turnback'

/** @type {(node: unknown) => import('yaml').Range} */
const rangeOf = (node) => (isNode(node) && node.range) || [0, 0, 0]

/**
 * A profile's cordis.patch.yml: a list of rows, each of which overrides fields of the plugin with its `id`.
 * Edits are spliced into the text, and then checked by parsing it again.
 */
export class ProfilePatch extends ProfileFile {
  /** @param {import('./profile.mjs').Profile} profile */
  constructor({ dir }) {
    super(path.join(dir, 'cordis.patch.yml'), '[]\n')
    // DSH takes a lone CR for a line break, and this parser does not.
    if (/\r(?!\n)/.test(this.text)) throw this.refusal('its lines end in CR alone; save it with LF or CRLF')
    this.#parse()
  }

  /** @returns {string | undefined} */
  get dataDir() {
    const { dataDir, storageRoot } = this.#inEffect().config ?? {}
    return [dataDir, storageRoot].find((value) => typeof value === 'string')
  }

  get turnsPluginOff() {
    const { disabled, config } = this.#inEffect()
    return disabled === true || config?.enabled === false
  }

  /** @param {string} dataDir */
  setDataDir(dataDir) {
    if (this.#inEffect().config?.dataDir === dataDir) return
    const { list, rows } = this.#parse()
    // A JSON string is a YAML string, whatever the path holds.
    const quoted = JSON.stringify(dataDir)
    // A row's `config` replaces any earlier one as a whole, so the other settings must be in the same row.
    const at = rows.findLastIndex((row) => row.id === ROW_ID && row.config)
    if (at < 0) {
      rows.push({ id: ROW_ID, config: { dataDir } })
      this.#appendRow(list, quoted)
    } else {
      rows[at].config = { ...rows[at].config, dataDir }
      const config = list?.getIn([at, 'config'], true)
      if (isMap(config)) this.#setField(config, 'dataDir', quoted)
    }
    this.#expect(rows, `set dataDir in the row "${ROW_ID}" by hand`)
  }

  /** DSH warns at every start about a row for a plugin that is gone. @returns {object[]} the rows removed */
  removeSettings() {
    const { rows } = this.#parse()
    const own = rows.filter((row) => row.id === ROW_ID)
    const advice = `remove the row "${ROW_ID}" by hand`
    for (const row of own) {
      const { list } = this.#parse()
      const at = rows.indexOf(row)
      if (list) this.#removeRow(list, at)
      rows.splice(at, 1)
      this.#expect(rows, advice)
    }
    return own
  }

  /** @returns {{ disabled?: unknown, config?: Record<string, any> }} */
  #inEffect() {
    return Object.assign({}, ...this.#parse().rows.filter((row) => row.id === ROW_ID))
  }

  /** @returns {{ list?: import('yaml').YAMLSeq, rows: any[] }} */
  #parse() {
    const customTags = [{ tag: 'tag:yaml.org,2002:js', resolve: (/** @type {string} */ js) => ({ js }) }]
    const document = parseDocument(this.text, { customTags, keepSourceTokens: true })
    const [error] = document.errors
    if (error) throw this.refusal(`it is not valid YAML (${error.message.split(/:?\n/)[0]})`)
    const rows = document.toJS() ?? []
    if (!Array.isArray(rows) || !rows.every((row) => row?.constructor === Object)) {
      throw this.refusal('it is not a list of rows')
    }
    return { list: isSeq(document.contents) ? document.contents : undefined, rows }
  }

  /** Anchors, aliases and expressions can give a splice a meaning that was not intended. @param {object[]} rows @param {string} advice */
  #expect(rows, advice) {
    try {
      if (isDeepStrictEqual(this.#parse().rows, rows)) return
    } catch {
      // The splice broke the text, which gets the same advice.
    }
    throw this.refusal(`its form is too unusual to edit safely, so ${advice}`)
  }

  /** @param {import('yaml').YAMLSeq | undefined} list @param {string} quoted */
  #appendRow(list, quoted) {
    const lines = [`- id: ${ROW_ID}`, '  config:', `    dataDir: ${quoted}`]
    if (!list) this.#insertLines(this.text.length, lines)
    else if (list.items.length === 0 && rangeOf(list)[1] - rangeOf(list)[0] === '[]'.length) {
      const indent = ' '.repeat(this.#column(rangeOf(list)[0]))
      this.#splice(rangeOf(list)[0], rangeOf(list)[1], lines.join(this.eol + indent))
    } else this.#append(list, `{ id: ${ROW_ID}, config: { dataDir: ${quoted} } }`, lines)
  }

  /** @param {import('yaml').YAMLMap} map @param {string} key @param {string} value */
  #setField(map, key, value) {
    if (!map.has(key)) return this.#append(map, `${key}: ${value}`, [`${key}: ${value}`])
    const field = map.items.find((pair) => String(pair.key) === key)
    const end = this.#endOf(field)
    this.#splice(rangeOf(field?.key)[1], end, `: ${value}${this.text[end] === '#' ? ' ' : ''}`)
  }

  /** @param {Collection} collection @param {string} inline the item between brackets @param {string[]} lines or as a block */
  #append(collection, inline, lines) {
    const [start] = rangeOf(collection)
    const last = collection.items.at(-1)
    const end = last ? this.#endOf(last) : start + 1
    if (collection.flow) return this.#splice(end, end, last ? `, ${inline}` : inline)
    const indent = ' '.repeat(this.#column(start))
    this.#insertLines(
      this.#lineEnd(end),
      lines.map((line) => indent + line),
    )
  }

  /** @param {import('yaml').YAMLSeq} list @param {number} at */
  #removeRow(list, at) {
    const [start] = rangeOf(list.items[at])
    const end = this.#endOf(list.items[at])
    if (list.flow)
      return this.#splice(start, end + (this.text.slice(end).match(/^\s*,/)?.[0].length ?? 0), '')
    const tokens = /** @type {import('yaml').CST.BlockSequence} */ (list.srcToken).items[at].start
    const dash = tokens.find((token) => token.type === 'seq-item-ind')?.offset ?? start
    // DSH refuses a file that holds no list.
    const rest = list.items.length === 1 ? `[]${this.eol}` : ''
    this.#splice(dash - this.#column(dash), this.#lineEnd(end), rest)
  }

  /** Where an item's own text ends, before any comment or blank line. @param {unknown} item @returns {number} */
  #endOf(item) {
    const node = isPair(item) ? (item.value ?? item.key) : item
    if ((isMap(node) || isSeq(node)) && !node.flow) return this.#endOf(node.items.at(-1))
    const [start, end] = rangeOf(node)
    return start + this.text.slice(start, end).trimEnd().length
  }

  /** @param {number} offset */
  #column(offset) {
    return offset - (this.text.slice(0, offset).lastIndexOf('\n') + 1)
  }

  /** @param {number} offset */
  #lineEnd(offset) {
    return this.text.indexOf('\n', offset) + 1 || this.text.length
  }

  /** @param {number} offset @param {string[]} lines */
  #insertLines(offset, lines) {
    const opening = this.#column(offset) > 0 ? this.eol : ''
    this.#splice(offset, offset, opening + lines.map((line) => line + this.eol).join(''))
  }

  /** @param {number} start @param {number} end @param {string} text */
  #splice(start, end, text) {
    this.text = this.text.slice(0, start) + text + this.text.slice(end)
  }
}
