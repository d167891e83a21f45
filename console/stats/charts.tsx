// Small charts in plain HTML. Each prints its figures, so none depends on colour or on pointing at it.

import type { ReactNode } from 'react'
import { count, percent } from '../format.js'
import type { Tone } from '../ui/status.js'

export type Part = { label: string; value: number; tone: Tone }
export type Bar = { label: string; text: string; parts: Part[] }

export function Chart({ title, note, children }: { title: string; note?: string; children: ReactNode }): ReactNode {
  return (
    <section className="card padded stack chart">
      <header>
        <h2>{title}</h2>
        {note && <p className="muted small">{note}</p>}
      </header>
      {children}
    </section>
  )
}

export function Meter({ parts, whole }: { parts: Part[]; whole: number }): ReactNode {
  return (
    <span className="meter">
      {parts.map(
        ({ label, value, tone }) =>
          value > 0 && (
            <span key={label} data-tone={tone} title={label} style={{ width: `${(100 * value) / whole}%` }} />
          ),
      )}
    </span>
  )
}

export function Legend({ parts }: { parts: Part[] }): ReactNode {
  return (
    <ul className="row legend small">
      {parts.map(({ label, value, tone }) => (
        <li key={label}>
          <span className="dot" data-tone={tone} /> {label} <strong>{count(value)}</strong>
        </li>
      ))}
    </ul>
  )
}

/** By default the longest bar fills the width. */
export function Bars({ bars, whole, empty }: { bars: Bar[]; whole?: number; empty: string }): ReactNode {
  if (bars.length === 0) return <p className="muted">{empty}</p>
  const longest = Math.max(...bars.map(({ parts }) => parts.reduce((sum, { value }) => sum + value, 0)))
  return (
    <ul className="bars">
      {bars.map(({ label, text, parts }, index) => (
        <li key={index}>
          <span className="clip" title={label}>
            {label}
          </span>
          <Meter parts={parts} whole={whole ?? longest} />
          <span className="numeric muted small">{text}</span>
        </li>
      ))}
    </ul>
  )
}

type Share = { label: string; value: number; interval?: { low: number; high: number } }

export function Shares({ shares }: { shares: Share[] }): ReactNode {
  return (
    <ul className="shares">
      {shares.map(({ label, value, interval }) => (
        <li key={label}>
          <strong>{percent(value)}</strong>
          <span className="column">
            <span className="fill" style={{ height: `${100 * value}%` }} />
            {interval && (
              <span
                className="whisker"
                style={{ bottom: `${100 * interval.low}%`, height: `${100 * (interval.high - interval.low)}%` }}
              />
            )}
          </span>
          <span className="small">{label}</span>
          {interval && (
            <span className="muted small">
              {percent(interval.low)}–{percent(interval.high)}
            </span>
          )}
        </li>
      ))}
    </ul>
  )
}
