// What the page says once a plan has been applied.
import type { PreviewFile } from '../../host/wire.js'
import { namesOf } from '../parts/Note.tsx'
import type { Translate } from '../text/index.ts'
import { isWritten, type Plan } from './intent.ts'
import { isGit } from './scopes.ts'

/** What no restore can do for the user. */
export const leftToDo = (t: Translate, { warnings }: Plan) =>
  t.sentences([
    ...new Set(
      warnings.map(({ code, paths = [] }) => t.optional(`byHand.${code}`, { names: namesOf(t, paths) })),
    ),
  ])

export function whatWasDone(t: Translate, plan: Plan, wrote: boolean): string {
  const { files } = plan
  const [git, others] = [files.filter(isGit), files.filter((file) => !isGit(file))]
  const isLeft = (file: PreviewFile) => file.leftAlone && !file.lost
  const [written, left] = [others.filter(isWritten).length, others.filter(isLeft).length]
  const partly = others.filter((file) => isWritten(file) && file.keepsHunks).length
  const lost = files.filter((file) => file.lost).map(({ path }) => path)
  const sentences = [
    wrote && written > partly && t('toast.restored', { n: written - partly }),
    wrote && partly > 0 && t('toast.hunks', { n: partly }),
    wrote && git.some(isWritten) && t('toast.git'),
    left > 0 && t('outcome.leftAlone', { n: left }),
    git.some(isLeft) && t('outcome.gitLeftAlone'),
    wrote && leftToDo(t, plan),
    lost.length > 0 && t('gaps.lost', { names: namesOf(t, lost) }),
  ]
  return t.sentences(sentences) || t('toast.nothing')
}
