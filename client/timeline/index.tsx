// The timeline is a tab of DSH's right sidebar. A button by the composer, a key and a slash command open it.
import { useEffect } from 'react'
import { addToSlot, perSession, withServices } from '../dsh/contain.tsx'
import type { Context, Dispose, Services } from '../dsh/types.ts'
import { IconButton } from '../parts/controls.tsx'
import { HistoryIcon } from '../parts/icons.tsx'
import { type App, type RequiredService, useText } from '../state/app.ts'
import { Store } from '../state/store.ts'
import { TimelinePanel } from './TimelinePanel.tsx'
import css from './timeline.module.css'

const TAB = 'dsh-turnback'

/** On macOS, Option+T alone types a character. */
function chordOf(shortcuts: Services['shortcuts'] | undefined) {
  return shortcuts?.platform === 'macos'
    ? { meta: true, keys: ['⌘', '⌥', 'T'], modifiers: ['primary', 'alt'] }
    : { meta: false, keys: ['Alt', 'T'], modifiers: ['alt'] }
}

/** A fixed shortcut, because DSH refuses Alt+T as a configurable one in a browser. */
function addShortcut(shortcuts: Services['shortcuts'], app: App, toggle: () => void): Dispose {
  const { meta, keys, modifiers } = chordOf(shortcuts)
  const unlist = shortcuts.registerFixed({
    id: 'turnback.timeline',
    label: () => app.t('timeline.open'),
    keys,
    bindings: [{ code: 'KeyT', modifiers }],
    group: 'application',
  })
  const unobserve = shortcuts.observeFixedInput(({ type, gesture, context, consume }) => {
    if (type === 'reset' || context.modal || context.region === 'terminal') return
    if (gesture.code !== 'KeyT' || !gesture.alt || gesture.meta !== meta || gesture.control || gesture.shift)
      return
    if (gesture.repeat || gesture.composing || gesture.defaultPrevented) return
    consume()
    toggle()
  })
  return () => {
    unobserve()
    unlist()
  }
}

/**
 * Other plugins want `/rewind` too. Whoever registers it second throws, so this waits until the page is up; and a clash
 * with a command of the host would break the whole slash menu, so there it steps aside.
 */
function RewindCommand({
  commandUi,
  app,
  open,
}: {
  commandUi: Services['commandUi']
  app: App
  open(): void
}) {
  useEffect(() => {
    try {
      return commandUi.register({
        name: 'rewind',
        description: () => app.t('timeline.about'),
        icon: HistoryIcon,
        available: ({ sessionId }) =>
          Boolean(commandUi.directory?.resolve) && !commandUi.directory?.resolve(sessionId, 'rewind'),
        ui: { kind: 'action', run: open },
      })
    } catch {
      return undefined
    }
  }, [commandUi, app, open])
  return null
}

function TabTitle() {
  return (
    <>
      <HistoryIcon />
      <span className={css.tabTitle}>{useText()('timeline.title')}</span>
    </>
  )
}

export function addTimeline(root: Context<RequiredService>, app: App) {
  withServices(root, ['sidebarRight', 'sidebarRightTabs'], (ctx) => {
    const { slots, sidebarRight } = ctx
    const focusWanted = new Store(false)

    function open() {
      if (sidebarRight.mounted.getSnapshot() === undefined) return
      sidebarRight.openTab(TAB)
      focusWanted.set(true)
    }

    function toggle() {
      const tab = sidebarRight.isExpanded() ? sidebarRight.active() : undefined
      if (tab?.kind !== TAB) return open()
      const sessionId = sidebarRight.mounted.getSnapshot()
      sidebarRight.close(tab.id)
      if (sessionId) app.session(sessionId).composer.focus()
    }

    function Entry() {
      const t = useText()
      const { keys } = chordOf(ctx.get('shortcuts'))
      return (
        <IconButton
          label={t('timeline.title')}
          shortcutKeys={keys}
          side="top"
          data-turnback="timeline-entry"
          onClick={toggle}
        >
          <HistoryIcon />
        </IconButton>
      )
    }

    const removeTab = ctx.sidebarRightTabs.register({
      id: TAB,
      kind: TAB,
      title: () => app.t('timeline.title'),
    })
    addToSlot(slots, app, { name: 'sidebar.right.pane.tab.title', key: TAB }, TabTitle)
    addToSlot(slots, app, { name: 'conversation.input.left', id: 'turnback', order: 100 }, perSession(Entry))
    addToSlot(
      slots,
      app,
      { name: 'sidebar.right.pane.tab', key: TAB },
      perSession((props) => <TimelinePanel {...props} focusWanted={focusWanted} />),
    )
    withServices(ctx, ['shortcuts'], ({ shortcuts }) => addShortcut(shortcuts, app, toggle))
    withServices(ctx, ['commandUi'], (scope) => {
      const { commandUi } = scope
      addToSlot(scope.slots, app, { name: 'shell.overlay', id: 'turnback.command' }, () => (
        <RewindCommand commandUi={commandUi} app={app} open={open} />
      ))
      return undefined
    })

    app.timelinePanel.set({ open })
    return () => {
      app.timelinePanel.set(undefined)
      removeTab()
    }
  })
}
