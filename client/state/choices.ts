// What the user said of single rows in the dialog. It names rows and never lists the plan, so it holds for any later plan.
import type { FileChoice, Hunk, PreviewFile, Resolution } from '../../host/wire.js'
import { canOverwrite } from '../../words/conflicts.mjs'
import { type Intent, isOpenConflict, type UndoIntent } from './intent.ts'

/** `open`: a conflict that is yet to be decided. */
export type HunkChoice = 'undo' | 'open' | Resolution

/** Maps and sets, because a file may be called `constructor`. */
export interface Choices {
  ticks: ReadonlyMap<string, boolean>
  /** Rows that go back although they are uncertain or not advised. */
  also: ReadonlySet<string>
  resolutions: ReadonlyMap<string, Resolution>
  /** Of the files that are decided hunk by hunk, by id. A hunk that is not named is kept. */
  hunks: ReadonlyMap<string, ReadonlyMap<string, HunkChoice>>
  /** As a command gave them, until the first plan shows which rows they mean. */
  given?: Pick<UndoIntent, 'skip' | 'scopes' | 'resolveAll'>
}

export const undone = ({ state }: Pick<Hunk, 'state'>): HunkChoice => (state === 'conflict' ? 'open' : 'undo')

export function startingChoices(intent: Intent): Choices {
  const none: Choices = { ticks: new Map(), also: new Set(), resolutions: new Map(), hunks: new Map() }
  if (intent.kind !== 'undo') return none
  const { skip, scopes, resolveAll, hunk } = intent
  if (hunk) return { ...none, hunks: new Map([[hunk.path, new Map([[hunk.id, undone(hunk)]])]]) }
  return skip?.length || scopes || resolveAll ? { ...none, given: { skip, scopes, resolveAll } } : none
}

/** A file's colliding hunks are overwritten only once each of them is decided. */
export function resolutionOf({ resolutions, hunks }: Choices, path: string): Resolution | undefined {
  const said = new Set(hunks.get(path)?.values())
  return said.has('overwrite') && !said.has('open') ? 'overwrite' : resolutions.get(path)
}

export function selectionOf(choices: Choices): FileChoice {
  const { ticks, also, resolutions, hunks, given } = choices
  const ticked = (wanted: boolean) => [...ticks].flatMap(([path, on]) => (on === wanted ? [path] : []))
  const taken = (said: ReadonlyMap<string, HunkChoice>) =>
    [...said.keys()].filter((id) => said.get(id) !== 'keep')
  const resolved = [...resolutions.keys(), ...hunks.keys()].map((path) => [path, resolutionOf(choices, path)])
  return {
    skip: [...(given?.skip ?? []), ...ticked(false)],
    unskip: ticked(true),
    also: [...also],
    resolve: Object.fromEntries(resolved),
    hunks:
      hunks.size > 0 ? Object.fromEntries([...hunks].map(([path, said]) => [path, taken(said)])) : undefined,
  }
}

export { canOverwrite }

/** Both names of a renamed file, since a later plan may show it as two rows. */
const namesOf = (files: PreviewFile[]) =>
  files.flatMap(({ path, oldPath }) => (oldPath === undefined ? [path] : [path, oldPath]))

/** What was decided of a conflict, or of a hunk, does not carry over to another part of the change. */
function withoutResolutions(choices: Choices, files: PreviewFile[]): Choices {
  const resolutions = new Map(choices.resolutions)
  for (const { path } of files) resolutions.delete(path)
  return { ...withoutHunks(choices, files), resolutions }
}

function withoutHunks(choices: Choices, files: PreviewFile[]): Choices {
  const hunks = new Map(choices.hunks)
  for (const { path } of files) hunks.delete(path)
  return { ...choices, hunks }
}

export function withUncertain(choices: Choices, files: PreviewFile[], taken: boolean): Choices {
  const also = new Set(choices.also)
  for (const { path } of files) also[taken ? 'add' : 'delete'](path)
  return { ...withoutResolutions(choices, files), also }
}

/** Left alone until it is ticked, and then taken whole. */
export const isOptIn = ({ state, advised }: PreviewFile) => state === 'uncertain' || advised === false

export function withTicks(choices: Choices, files: PreviewFile[], ticked: boolean): Choices {
  const ticks = new Map([...choices.ticks, ...namesOf(files).map((path) => [path, ticked] as const)])
  const affected = ticked ? files.filter(isOptIn) : files
  // One kept row would hold back all of its group.
  const kept = files.filter(({ git, resolution }) => git?.group !== undefined && resolution === 'keep')
  return withUncertain(withoutResolutions(withoutHunks({ ...choices, ticks }, files), kept), affected, ticked)
}

export function withResolution(choices: Choices, files: PreviewFile[], resolution: Resolution): Choices {
  const entries = files.map((file) => [file.path, canOverwrite(file) ? resolution : 'keep'] as const)
  return { ...withoutHunks(choices, files), resolutions: new Map([...choices.resolutions, ...entries]) }
}

export function withHunks(choices: Choices, file: PreviewFile, said: Map<string, HunkChoice>): Choices {
  const others = withoutResolutions(file.leftAlone ? withTicks(choices, [file], true) : choices, [file])
  return { ...others, hunks: new Map(others.hunks).set(file.path, said) }
}

/** Their hunks are no longer the ones that were chosen, so none of them goes back unasked. */
export const withHunksKept = (choices: Choices): Choices => ({
  ...choices,
  hunks: new Map([...choices.hunks.keys()].map((path) => [path, new Map()])),
})

export function withoutChoicesOf(choices: Choices, paths: string[]): Choices {
  const others = <T>(chosen: ReadonlyMap<string, T>) =>
    new Map([...chosen].filter(([path]) => !paths.includes(path)))
  return {
    ...choices,
    ticks: others(choices.ticks),
    also: new Set([...choices.also].filter((path) => !paths.includes(path))),
    resolutions: others(choices.resolutions),
    hunks: others(choices.hunks),
  }
}

/** "Overwrite" was said of bytes that may no longer be the ones on disk. */
export const withoutOverwrites = (choices: Choices): Choices => ({
  ...choices,
  resolutions: new Map([...choices.resolutions].filter(([, resolution]) => resolution === 'keep')),
  hunks: new Map(
    [...choices.hunks].map(([path, said]) => [
      path,
      new Map([...said].map(([id, choice]) => [id, choice === 'overwrite' ? 'open' : choice])),
    ]),
  ),
})

/** The choices to plan again with, if these rows show that the present ones do not say what the user meant. */
export function amended({ given, ...choices }: Choices, files: PreviewFile[]): Choices | undefined {
  if (given) {
    const isUnasked = ({ scope }: PreviewFile) => scope && given.scopes && !given.scopes.includes(scope)
    const skipped = files.filter((file) => file.skipped || isUnasked(file))
    const named = withTicks(choices, skipped, false)
    const conflicts = files.filter((file) => isOpenConflict(file) && !isUnasked(file))
    return given.resolveAll ? withResolution(named, conflicts, given.resolveAll) : named
  }
  // Its conflict is gone. An overwrite would now wipe edits that can stay, and a kept row is an unticked one.
  const outlived = files.filter(
    ({ path, state }) => (state === 'clean' || state === 'merged') && choices.resolutions.has(path),
  )
  if (outlived.length === 0) return undefined
  const kept = outlived.filter(({ path }) => choices.resolutions.get(path) === 'keep')
  return withTicks(withoutResolutions(choices, outlived), kept, false)
}
