import { lazy, type ReactNode, useState } from 'react'
import { Diagram } from '../drawing/diagram.js'
import { Boundary } from '../ui/boundary.js'
import { Badge } from '../ui/status.js'
import { type DraftProps, useDraft } from './draft.js'
import { SaveControls, SaveNotices } from './saving.js'
import type { Finding } from './verdict.js'

const Editor = lazy(() => import('./editor.js').then((module) => ({ default: module.Editor })))

function Findings({ findings, onPick }: { findings: Finding[]; onPick(line: number): void }): ReactNode {
  if (findings.length === 0) return null
  return (
    <ul className="findings" aria-label="Problems">
      {findings.map(({ severity, line, path, message, remedy }, index) => (
        <li key={index}>
          <button type="button" onClick={() => onPick(line ?? 1)}>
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

export function Workbench(props: DraftProps): ReactNode {
  const draft = useDraft(props)
  const { source, editable, findings, errors, drawing, change, save } = draft
  const [jump, setJump] = useState<{ line: number }>()
  return (
    <>
      <SaveNotices draft={draft} />
      <div className="workbench">
        <section className="card stage">
          <header className="row toolbar">
            <SaveControls draft={draft} />
          </header>
          <Boundary>
            <Editor text={source} editable={editable} findings={findings} jump={jump} onChange={change} onSave={save} />
          </Boundary>
          <Findings findings={findings} onPick={(line) => setJump({ line })} />
        </section>
        <section className="card stage" data-stale={errors > 0}>
          <header className="row toolbar muted">{errors > 0 ? 'The last drawing without errors' : 'Drawing'}</header>
          {drawing ? <Diagram drawing={drawing} /> : <div className="diagram" />}
        </section>
      </div>
    </>
  )
}
