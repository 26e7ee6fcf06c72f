import { type Intent, isExact, type Plan } from '../state/intent.ts'
import { isGit } from '../state/scopes.ts'
import type { Translate } from '../text/index.ts'
import { goesBack, type ShownFile } from './usePreview.ts'

export function titleOf(t: Translate, intent: Intent): string {
  switch (intent.kind) {
    case 'rewind': {
      const { turn, after } = intent
      if (intent.branch) return t(after ? 'title.branchAfter' : 'title.branchBefore', { turn })
      return t(after ? 'title.after' : 'rewind.before', { turn })
    }
    case 'redo':
      return intent.turn === undefined ? t('title.redoAll') : t('title.redoTo', { turn: intent.turn })
    case 'reopen':
      return t('title.reopen')
    case 'undo': {
      if (intent.title || !intent.checkpoint) return intent.title ?? t('title.undoChanges')
      const { kind, turn, label, time } = intent.checkpoint
      if (intent.call) return t('title.undoCall', { tool: intent.call.tool })
      if (kind === 'save') return t('title.save', { name: label ?? `${t('point.save')} ${t.time(time)}` })
      return turn === undefined || kind === 'restore'
        ? t('title.undoRestore', { time: t.time(time) })
        : t('title.undoTurn', { turn })
    }
  }
}

export function verbOf(intent: Intent) {
  if (intent.kind === 'rewind') return intent.branch ? 'branch' : 'rewind'
  if (intent.kind === 'undo')
    return (intent.checkpoint ? intent.checkpoint.kind === 'turn' : !intent.other?.version)
      ? 'undo'
      : 'restore'
  return intent.kind
}

function chatSentence(t: Translate, intent: Intent, plan: Plan): string {
  if (intent.kind === 'undo' || plan.conversation === 'untouched') return t('will.keepChat')
  if (intent.kind === 'redo') return t('will.return')
  if (intent.kind === 'reopen') return t('will.reopen')
  if (intent.branch) return t('will.branch')
  if (plan.conversation === 'fork') return t('will.fork')
  return plan.prompts ? t('will.cut', { n: plan.prompts }) : t('will.cutRest')
}

function filesSentence(t: Translate, intent: Intent, plan: Plan, written: ShownFile[]): string {
  const n = written.length
  if (n === 0) return t('will.keepFiles')
  if (intent.kind === 'undo' && intent.other?.version) return t('will.replace')
  if (intent.kind === 'undo' && intent.other?.between) return t('will.undoBetween', { n })
  if (isExact(intent)) return t('will.restoreExactly', { n })
  if (plan.onSend) return t('will.restoreOnSend', { n })
  if (written.some((file) => file.resolution === 'overwrite')) return t('will.overwrite', { n })
  if (written.some((file) => file.also && (file.uncertain || file.advised !== false)))
    return t('will.restoreUncertain', { n })
  const watches = written.map((file) => file.by?.watch)
  if (watches.includes('none')) return t('will.restoreUnwatched', { n })
  return t(watches.includes('partial') ? 'will.restoreHedged' : 'will.restore', { n })
}

/** What the main button will do to the chat and to the files. */
export function outcomeOf(t: Translate, intent: Intent, plan: Plan, files: ShownFile[]): string {
  if (intent.kind === 'rewind' && intent.latest) return t('will.latest')
  if (intent.kind === 'undo' && files.length === 0) return t('will.already')
  const toChat = chatSentence(t, intent, plan)
  const [git, others] = [files.filter(isGit), files.filter((file) => !isGit(file))]
  const written = others.filter(goesBack)
  const gitAlone = plan.onSend ? 'will.gitOnSend' : 'will.git'
  const lost = others.filter((file) => file.lost).length
  const toFiles = t.sentences([
    git.some(goesBack) && written.length === 0 && t(gitAlone),
    filesSentence(t, intent, plan, written),
    written.some((file) => file.keepsHunks) && t('will.keepHunks'),
    git.some(goesBack) && written.length > 0 && t('will.gitToo'),
    lost > 0 && t('outcome.lost', { n: lost }),
    git.some((file) => file.lost) && t('outcome.gitLost'),
  ])
  const filesLead = intent.kind === 'undo' || plan.conversation === 'untouched'
  return t.sentences(filesLead ? [toFiles, toChat] : [toChat, toFiles])
}
