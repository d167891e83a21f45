import { ChevronRight } from 'lucide-react'
import { type ReactNode, useEffect } from 'react'
import { hrefOfList } from '../scroll-restoration.js'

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
            <a className="parent" href={hrefOfList(parent[0])}>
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
