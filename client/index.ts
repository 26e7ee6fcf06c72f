// The plugin's half in DSH's page. It requires no service at this level: an unmet one would stop the whole page.
import { addChat } from './chat/index.ts'
import { Overlay } from './dialog/Overlay.tsx'
import { Dock } from './dock/Dock.tsx'
import { addToSlot, attempt, perSession, withServices } from './dsh/contain.tsx'
import type { Context, Dispose } from './dsh/types.ts'
import { addSettings } from './settings/SettingsCard.tsx'
import { call, listen } from './state/api.ts'
import { App, REQUIRED_SERVICES } from './state/app.ts'
import { registerDictionary } from './text/index.ts'
import { addTimeline } from './timeline/index.tsx'

function addStyles(): Dispose {
  const style = document.head.appendChild(document.createElement('style'))
  style.textContent = STYLES
  return () => style.remove()
}

/** Follows the host's pushes, and keeps it told of the language that its command replies should be in. */
function connect(app: App): Dispose {
  const { locale } = app.dsh
  let told: string | undefined
  function tellLanguage() {
    told = locale.getSnapshot().active
    // Each new connection tells it again.
    call('language', { language: told }).catch(() => {})
  }
  const unsubscribe = locale.subscribe(() => {
    if (told && told !== locale.getSnapshot().active) tellLanguage()
  })
  const disconnect = listen((push) => {
    if (push.type === 'hello') tellLanguage()
    app.receive(push)
  })
  return () => {
    unsubscribe()
    disconnect()
  }
}

export function apply(root: Context) {
  withServices(root, REQUIRED_SERVICES, (ctx) => {
    const app = new App(ctx)
    ctx.effect(() => () => app.close())
    ctx.effect(addStyles)
    ctx.effect(() => registerDictionary(ctx.locale))
    ctx.effect(() => attempt('connecting', () => connect(app)))
    addToSlot(ctx.slots, app, { name: 'shell.overlay', id: 'turnback' }, Overlay)
    addToSlot(
      ctx.slots,
      app,
      { name: 'conversation.input.dock', id: 'turnback', order: -10 },
      perSession(Dock),
    )
    addChat(ctx, app)
    addTimeline(ctx, app)
    addSettings(ctx, app)
  })
}
