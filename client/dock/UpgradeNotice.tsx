import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import type { Warning } from '../../host/wire.js'
import { Note } from '../parts/Note.tsx'
import { call } from '../state/api.ts'
import { useApp, useText } from '../state/app.ts'

const CODE = 'SCOPES_ADDED'

export const isUpgradeNotice = ({ code }: Warning) => code === CODE

/** The host remembers its dismissal, for every workspace and browser. */
export function UpgradeNotice({ sessionId }: { sessionId: string }) {
  const app = useApp()
  const t = useText()

  function dismiss() {
    app.session(sessionId).composer.focus()
    call('dismiss-warning', { code: CODE }).catch((error) => app.report(error))
  }

  const button = (
    <Button variant="outline" size="sm" onClick={dismiss}>
      {t('action.dismiss')}
    </Button>
  )
  return (
    <Note tone="info" actions={button}>
      <span data-turnback="upgrade">{t('upgrade.scopes')}</span>
    </Note>
  )
}
