import { Toast } from '@deepseek-ai/dsh-client-ui-primitives'
import { Contained } from '../dsh/contain.tsx'
import { useApp } from '../state/app.ts'
import { useStore } from '../state/store.ts'
import { RewindDialog } from './RewindDialog.tsx'

const NOTICE_MS = { success: 7000, other: 15_000 }

/** The dialog and the toast, above every session. */
export function Overlay() {
  const app = useApp()
  const request = useStore(app.dialog)
  const notice = useStore(app.notice)
  const clearNotice = () => app.notice.set(undefined)

  function takeAction() {
    clearNotice()
    notice?.action?.run()
  }

  return (
    <>
      {request && (
        <Contained key={request.id} app={app} onError={(error) => app.report(error)}>
          <RewindDialog request={request} />
        </Contained>
      )}
      {notice && (
        <Toast
          key={notice.id}
          text={notice.text}
          tone={notice.success ? 'success' : undefined}
          holdMs={notice.success ? NOTICE_MS.success : NOTICE_MS.other}
          actions={notice.action && [{ prefix: ' ', label: notice.action.label, onClick: takeAction }]}
          onDone={clearNotice}
        />
      )}
    </>
  )
}
