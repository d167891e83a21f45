import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import { BelayError } from '../../sdk/client.js'
import { messageOf } from '../format.js'
import type { ProblemDetail } from '../types.js'
import { Button } from './controls.js'

const ICONS = { info: Info, good: CircleCheck, warning: TriangleAlert, bad: CircleAlert }
type NoticeProps = { tone: keyof typeof ICONS; title?: ReactNode; action?: ReactNode; children?: ReactNode }

export function Notice({ tone, title, action, children }: NoticeProps): ReactNode {
  const Icon = ICONS[tone]
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon size={17} />
      <div className="grow">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {action}
    </div>
  )
}

export function problemsOf(error: unknown): ProblemDetail[] {
  return error instanceof BelayError ? (error.problem.errors ?? []) : []
}

export function ErrorNotice({ error, retry }: { error: unknown; retry?(): void }): ReactNode {
  if (!error) return null
  const lines = problemsOf(error).map(
    ({ path, message, remedy }) => `${path && `${path}: `}${message}${remedy ? ` (${remedy})` : ''}`,
  )
  return (
    <Notice tone="bad" action={retry && <Button onClick={retry}>Try again</Button>}>
      <span className="prose">{lines.join('\n') || messageOf(error)}</span>
    </Notice>
  )
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status">
      <LoaderCircle size={18} className="spin" /> Loading…
    </div>
  )
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon
  title: string
  children?: ReactNode
}): ReactNode {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon size={22} />
      </span>
      <h2>{title}</h2>
      <p className="muted">{children}</p>
    </div>
  )
}

type LoadedProps<Data> = {
  from: { data: Data | undefined; error: unknown; mutate(): unknown }
  children(data: Data): ReactNode
}

/** What has been read stays up when a later read fails: the banner above all pages says so. */
export function Loaded<Data>({ from, children }: LoadedProps<Data>): ReactNode {
  if (from.data !== undefined) return children(from.data)
  return from.error ? <ErrorNotice error={from.error} retry={() => from.mutate()} /> : <Loading />
}

export function More({ list }: { list: { more: (() => void) | undefined } }): ReactNode {
  return (
    list.more && (
      <div className="row centre">
        <Button onClick={list.more}>Show more</Button>
      </div>
    )
  )
}
