import type { ReactNode } from 'react'
import { Badge } from '../ui/status.js'
import type { Finding, Jump } from './verdict.js'

export function Findings({ findings, onPick }: { findings: Finding[]; onPick(jump: Jump): void }): ReactNode {
  if (findings.length === 0) return null
  return (
    <ul className="findings" aria-label="Problems">
      {findings.map(({ severity, line, path, message, remedy }, index) => (
        <li key={index}>
          <button type="button" onClick={() => onPick({ line, path })}>
            <Badge tone={severity === 'error' ? 'bad' : 'warning'}>{line ? `Line ${line}` : severity}</Badge>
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
