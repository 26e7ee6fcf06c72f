// Who was taken to have made which change, as rows of tables.

/** @import { Confusion } from '../types.d.ts' */

const TITLES = {
  idle: 'Who changed it, with no load added',
  busy: 'Who changed it, with every core kept busy',
}

/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : '')
/** @type {(rows: Confusion[], key: 'changes' | 'doubted' | 'unlisted' | 'watchedMs' | 'cpuMs') => number} */
const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0)
/** @param {Confusion['saves']} saves */
const spared = (saves) => saves.filter((save) => save.isSpared).length

/** @type {(title: string, rows: Confusion[], ways: string[]) => string[]} */
function line(title, rows, ways) {
  const saves = rows.flatMap((row) => row.saves)
  const byWay = ways.map((way) => saves.filter((save) => save.way === way))
  return [
    title,
    ...byWay.map((own) => `${spared(own)}/${own.length}`),
    percent(spared(saves), saves.length),
    `${sum(rows, 'doubted')}/${sum(rows, 'changes')}`,
    percent(sum(rows, 'cpuMs'), sum(rows, 'watchedMs')),
  ]
}

/** @type {(rows: Confusion[]) => string[][][]} */
function tablesOf(rows) {
  const saves = rows.flatMap((row) => row.saves)
  const ways = [...new Set(saves.map((save) => save.way))].sort()
  const [changes, doubted, unlisted] = [sum(rows, 'changes'), sum(rows, 'doubted'), sum(rows, 'unlisted')]
  const rates = rows.flatMap((row) => (row.saves.length > 0 ? [spared(row.saves) / row.saves.length] : []))
  const mean = percent(
    rates.reduce((total, rate) => total + rate, 0),
    rates.length,
  )
  return [
    [
      ['made by', 'goes back', 'uncertain', 'no row'],
      ['the person', String(saves.length - spared(saves)), String(spared(saves)), ''],
      ['the command', ...[changes - doubted - unlisted, doubted, unlisted].map(String)],
    ],
    [
      ['command', ...ways, 'saves spared', 'own changes doubted', 'of one core'],
      ...rows.map((row) => line(row.title + (row.isQuiet ? ' (quiet)' : ''), [row], ways)),
      line(
        'the quiet ones',
        rows.filter((row) => row.isQuiet),
        ways,
      ),
      line('all', rows, ways),
      ['mean of the commands', ...ways.map(() => ''), mean, '', ''],
    ],
  ]
}

/** For each load, its title and its tables. @type {(rows: Confusion[]) => [string, ...string[][][]][]} */
export const confusionTables = (rows) =>
  [...new Set(rows.map((row) => row.load))].map((load) => [
    TITLES[load],
    ...tablesOf(rows.filter((row) => row.load === load)),
  ])
