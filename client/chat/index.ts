// Everything of ours inside the chat's own rows.
import { addToSlot, attempt, perSession, withServices } from '../dsh/contain.tsx'
import type { Context } from '../dsh/types.ts'
import type { App, RequiredService } from '../state/app.ts'
import { CommandCard } from './CommandCard.tsx'
import { CUT_NODE, CutRow, cutDefinition } from './CutRow.tsx'
import { addPromptButtons } from './PromptRow.tsx'
import { filterTurnRail } from './rail.tsx'
import { ReplyButton, TurnTail } from './TurnTail.tsx'

export function addChat(ctx: Context<RequiredService>, app: App) {
  const { slots } = ctx
  addPromptButtons(slots, app)
  addToSlot(
    slots,
    app,
    { name: 'conversation.chat.assistant-actions', id: 'turnback', order: 50 },
    perSession(ReplyButton),
  )
  addToSlot(
    slots,
    app,
    { name: 'conversation.chat.turnTail', id: 'turnback', order: 100 },
    perSession(TurnTail),
  )
  addToSlot(slots, app, { name: 'conversation.chat.commandview', key: 'time_machine' }, CommandCard)
  addToSlot(slots, app, { name: 'conversation.chat.node', key: CUT_NODE }, perSession(CutRow))
  withServices(ctx, ['uiConversation'], ({ uiConversation }) => uiConversation.events.register(cutDefinition))
  ctx.effect(() => attempt('filtering the turn rail', () => filterTurnRail(slots, app)))
}
