import type { ReactNode } from 'react'
import { capitalised } from '../format.js'
import { Badge } from '../ui/status.js'
import type { Finding, Jump } from './verdict.js'

type Props = { findings: Finding[]; byLine: boolean; onPick(jump: Jump): void }

export function Findings({ findings, byLine, onPick }: Props): ReactNode {
  if (findings.length === 0) return null
  return (
    <ul className="findings" aria-label="Problems">
      {findings.map(({ severity, line, path, message, remedy }, index) => (
        <li key={index}>
          <button type="button" onClick={() => onPick({ line, path })}>
            <Badge tone={severity === 'error' ? 'bad' : 'warning'}>
              {byLine && line ? `Line ${line}` : capitalised(severity)}
            </Badge>
            <span className="grow">
              {path && <code>{path}</code>} {message}
              {remedy && <span className="muted"> – {remedy}</span>}
            </span>
          </button>
        </li>
      ))}
    </ul>
  )
}
