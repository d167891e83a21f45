import { ChevronLeft, ChevronRight } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import { count, fromNow } from '../format.js'
import { href } from '../router.js'
import { IconButton } from './controls.js'

type HeaderProps = {
  title: string
  parent?: [section: string, label: string]
  badges?: ReactNode
  actions?: ReactNode
  children?: ReactNode
}

export function PageHeader({ title, parent, badges, actions, children }: HeaderProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Belay`
  }, [title])
  return (
    <header className="page-header">
      <div className="grow">
        <div className="row">
          {parent && (
            <a className="parent" href={href([parent[0]])}>
              {parent[1]} <ChevronRight size={15} />
            </a>
          )}
          <h1>{title}</h1>
          {badges}
        </div>
        {children && <div className="muted subtitle">{children}</div>}
      </div>
      {actions && <div className="row page-actions">{actions}</div>}
    </header>
  )
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string
  aside?: ReactNode
  children: ReactNode
}): ReactNode {
  return (
    <section className="section">
      <header className="row spread">
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  )
}

/** Rows without a value are left out. */
export function Facts({ rows }: { rows: [label: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="facts">
      {rows.map(
        ([label, value]) =>
          Boolean(value) && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  )
}

export function Figures({ figures }: { figures: [label: string, value: string, note?: string][] }): ReactNode {
  return (
    <dl className="figures">
      {figures.map(([label, value, note]) => (
        <div key={label} className="card">
          <dt>{label}</dt>
          <dd className="figure">{value}</dd>
          {note && <dd className="muted small">{note}</dd>}
        </div>
      ))}
    </dl>
  )
}

export type Column<Row> = { title: string; cell(row: Row): ReactNode; numeric?: boolean; wideOnly?: boolean }

export function Table<Row>({
  rows,
  columns,
  keyOf,
}: {
  rows: Row[]
  columns: Column<Row>[]
  keyOf(row: Row): string
}): ReactNode {
  const classOf = ({ numeric, wideOnly }: Column<Row>): string =>
    `${numeric ? 'numeric' : ''} ${wideOnly ? 'wide-only' : ''}`
  return (
    <div className="card table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} className={classOf(column)}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td key={column.title} className={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

/** Makes its whole table row a link. */
export function RowLink({ to, children }: { to: string; children: ReactNode }): ReactNode {
  return (
    <a className="row-link" href={to} data-item>
      {children}
    </a>
  )
}

/** However long the list, only `size` of its items are in the page. */
export function Paged<Item>({
  items,
  size,
  children,
}: {
  items: Item[]
  size: number
  children(shown: Item[]): ReactNode
}): ReactNode {
  const [wanted, setPage] = useState(0)
  const pages = Math.ceil(items.length / size)
  const page = Math.max(0, Math.min(wanted, pages - 1))
  const shown = items.slice(page * size, (page + 1) * size)
  return (
    <>
      {children(shown)}
      {pages > 1 && (
        <div className="pager muted small">
          <span className="grow">
            {count(page * size + 1)}–{count(page * size + shown.length)} of {count(items.length)}
          </span>
          <IconButton
            icon={ChevronLeft}
            label="Previous page"
            disabled={page === 0}
            onClick={() => setPage(page - 1)}
          />
          <input
            type="number"
            aria-label="Page"
            min={1}
            max={pages}
            value={page + 1}
            onChange={(event) => setPage(Math.trunc(Number(event.target.value)) - 1)}
          />
          <IconButton
            icon={ChevronRight}
            label="Next page"
            disabled={page === pages - 1}
            onClick={() => setPage(page + 1)}
          />
        </div>
      )}
    </>
  )
}

/** Stands still without `everyMs`. */
export function useNow(everyMs: number | undefined): number {
  const [, tick] = useState(0)
  useEffect(() => {
    const timer = everyMs === undefined ? undefined : setInterval(() => tick((ticks) => ticks + 1), everyMs)
    return () => clearInterval(timer)
  }, [everyMs])
  return Date.now()
}

export function Time({ at }: { at: string }): ReactNode {
  const now = useNow(30_000)
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {fromNow(at, now)}
    </time>
  )
}
