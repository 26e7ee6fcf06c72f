import { fileSizeText } from '@deepseek-ai/dsh-client-ui-primitives'
import { useCallback, useState } from 'react'
import { call } from '../state/api.ts'
import { useText } from '../state/app.ts'
import { useLoaded } from '../state/store.ts'
import type { ContentRequest } from './contents.ts'
import css from './diff.module.css'

export const isImage = (path: string) => /\.(a?png|jpe?g|gif|webp|avif|bmp|ico|svg)$/i.test(path)

/** Through a `data:` address in an `<img>`, where an SVG runs no script, and cannot be opened as a page of DSH's. */
export function Picture({ request, label }: { request: ContentRequest; label: string }) {
  const t = useText()
  const { value, failure } = useLoaded(useCallback(() => call('content', request), [request]))
  const [pixels, setPixels] = useState('')
  // The engine knows the other formats by their first bytes. To it an SVG is text.
  const type = value?.image ?? (/\.svg$/i.test(request.path) && 'image/svg+xml')
  const [broken, setBroken] = useState<typeof value>()
  const caption = [label, pixels, value && fileSizeText(value.size)].filter(Boolean).join(' · ')
  const absent = failure?.code === 'NO_POINT' ? 'image.none' : failure ? 'image.failed' : 'loading'
  return (
    <figure className={css.picture}>
      <figcaption className={css.remark}>{caption}</figcaption>
      {value && type && !value.more && broken !== value ? (
        <img
          alt={label}
          src={`data:${type};base64,${value.base64}`}
          onError={() => setBroken(value)}
          onLoad={({ currentTarget: image }) => setPixels(`${image.naturalWidth} × ${image.naturalHeight}`)}
        />
      ) : (
        <p className={css.remark}>{t(value ? (value.more ? 'diff.oversized' : 'image.failed') : absent)}</p>
      )}
    </figure>
  )
}
