import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'

const textsIn = (language) =>
  JSON.parse(fs.readFileSync(new URL(`../../words/${language}.json`, import.meta.url)))

test('every reply has the same holes in English and in Chinese', () => {
  // English counts the rest of a list, and Chinese all of it.
  const holesOf = (texts) =>
    Object.entries(texts).map(([key, text]) => [
      key,
      text.replace('{rest}', '{count}').match(/{\w+}/g)?.sort(),
    ])
  assert.deepEqual(holesOf(textsIn('zh')), holesOf(textsIn('en')))
})
