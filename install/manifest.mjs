import path from 'node:path'
import { applyEdits, modify } from 'jsonc-parser'
import { ProfileFile } from './files.mjs'

export const PACKAGE_NAME = 'dsh-turnback'

const BUNDLES = ['dsh', 'profile', 'bundles']
const REWIND_PLUGIN = /rewind|time-?machine|undo|rollback|recall-plugin/i

/** @type {(value: unknown) => boolean} */
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)

/** A profile's package.json. DSH loads the packages in its `dsh.profile.bundles`. */
export class ProfileManifest extends ProfileFile {
  /** @param {import('./profile.mjs').Profile} profile */
  constructor({ dir, name, stockBundles }) {
    const blank = { name: `dsh-profile-${name}`, private: true, dependencies: {} }
    super(path.join(dir, 'package.json'), `${JSON.stringify(blank, null, 2)}\n`)
    const { dependencies = {}, dsh } = this.#parse()
    /** True when DSH has not set this profile up, as after a plain `npm install` into an empty folder. */
    this.isBare = dsh?.profile?.bundles === undefined
    /** @type {string[]} */
    this.bundles = dsh?.profile?.bundles ?? stockBundles
    this.listsDependency = PACKAGE_NAME in dependencies
    this.otherRewindPlugins = [...new Set([...Object.keys(dependencies), ...this.bundles])].filter((other) =>
      REWIND_PLUGIN.test(other),
    )
  }

  /** @param {string} folder relative to the profile */
  dependOn(folder) {
    this.#set(['dependencies', PACKAGE_NAME], `file:${folder}`)
  }

  activate() {
    if (this.isBare) this.#set(BUNDLES, [...this.bundles, PACKAGE_NAME])
    else if (!this.bundles.includes(PACKAGE_NAME)) this.#set([...BUNDLES, -1], PACKAGE_NAME)
  }

  remove() {
    if (this.listsDependency) this.#set(['dependencies', PACKAGE_NAME], undefined)
    const others = this.bundles.filter((name) => name !== PACKAGE_NAME)
    if (others.length < this.bundles.length) this.#set(BUNDLES, others)
  }

  #parse() {
    let manifest
    try {
      manifest = JSON.parse(this.text)
    } catch (error) {
      throw this.refusal(`it is not valid JSON (${/** @type {Error} */ (error).message})`)
    }
    if (!isObject(manifest)) throw this.refusal('it does not hold a JSON object')
    const { dependencies, dsh } = manifest
    for (const [field, value] of Object.entries({ dependencies, dsh, 'dsh.profile': dsh?.profile })) {
      if (value !== undefined && !isObject(value)) throw this.refusal(`"${field}" is not an object`)
    }
    const bundles = dsh?.profile?.bundles
    if (bundles !== undefined && !(Array.isArray(bundles) && bundles.every((it) => typeof it === 'string'))) {
      throw this.refusal('"dsh.profile.bundles" is not a list of names')
    }
    return manifest
  }

  /** @param {(string | number)[]} where @param {unknown} value `undefined` removes it */
  #set(where, value) {
    const indent = this.original.match(/^[ \t]+(?=")/m)?.[0] ?? '  '
    const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: this.eol }
    this.text = applyEdits(this.text, modify(this.text, where, value, { formattingOptions }))
  }
}
