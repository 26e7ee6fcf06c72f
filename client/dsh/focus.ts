/**
 * Calls `rescue` if the focus has fallen to the page, or does so because the control that has it now goes away, as a
 * button does once its action shows. It ends when the focus moves on.
 */
export function catchFocus(rescue: () => void) {
  const holder = document.activeElement
  if (!holder || holder === document.body) return rescue()
  const observer = new MutationObserver(() => {
    const gone = !holder.isConnected || holder.matches(':disabled')
    const { activeElement } = document
    if (!gone && activeElement === holder) return
    observer.disconnect()
    if (gone && (activeElement === holder || activeElement === document.body)) rescue()
  })
  observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ['disabled'] })
}

/** The session in whose composer the user is in the middle of a text, if any. */
export function sessionBeingTypedIn(): string | undefined {
  const composer = document.activeElement?.closest('[data-composer-input]')
  if (!composer?.textContent) return undefined
  return composer.closest<HTMLElement>('[data-conversation-session]')?.dataset.conversationSession
}

/** If the focus loses its place in a list of files, it goes to the row that takes that place, or else to the panel or card. */
export function keepFocusNear() {
  const holder = document.activeElement
  const list = holder?.closest('[data-turnback=files]')
  const index = holder?.closest<HTMLElement>('[data-index]')?.dataset.index
  const panel = holder?.closest<HTMLElement>('[data-keys]')
  catchFocus(() => {
    const openers = list?.isConnected ? [...list.querySelectorAll<HTMLElement>('[data-opener]')] : []
    const same = openers.find((opener) => opener.closest(`[data-index="${index}"]`))
    const heir = same ?? openers.at(-1) ?? panel
    heir?.focus()
    // A file's diff may go a moment before its row does.
    if (heir && heir !== panel) keepFocusNear()
  })
}
