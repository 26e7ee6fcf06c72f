import { refusal } from './refusal.mjs'
import { excerpt } from './text.mjs'

/** All that can go back beside ordinary files. @type {import('../host/wire.js').Scope[]} */
export const SCOPES = ['ignored', 'large', 'repository', 'outside']

/** @param {string[]} words What a person or a model gave: scopes, or `all`. */
export function scopesNamed(words) {
  return words.flatMap((word) => {
    const named = SCOPES.filter((scope) => word === 'all' || word === scope)
    if (named.length > 0) return named
    const typed = JSON.stringify(excerpt(word, 80))
    throw refusal('BAD_REQUEST', `there is no scope ${typed}: use all, or some of ${SCOPES.join(', ')}`)
  })
}
