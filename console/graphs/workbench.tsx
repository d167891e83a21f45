import { Redo2, Undo2 } from 'lucide-react'
import { lazy, type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { Diagram } from '../drawing/diagram.js'
import { capitalised } from '../format.js'
import { keep, recall } from '../storage.js'
import { Boundary } from '../ui/boundary.js'
import { Chips, IconButton, TextButton } from '../ui/controls.js'
import { Badge } from '../ui/status.js'
import { type DraftProps, useDraft } from './draft.js'
import { useHistory } from './history.js'
import { SaveControls, SaveNotices } from './saving.js'
import type { Finding, Jump } from './validation.js'

const Editor = lazy(() => import('./editor.js').then((module) => ({ default: module.Editor })))
const Builder = lazy(() => import('../builder/builder.js').then((module) => ({ default: module.Builder })))

type View = 'visual' | 'yaml'
const VIEWS: [View, string][] = [
  ['visual', 'Visual'],
  ['yaml', 'YAML'],
]
/** Typing that goes on after so long a pause is another step to undo. */
const PAUSE_MS = 700

/** On the whole page, since the control that had the focus may have gone with the last edit. */
function useEditingKeys(actions: { save(): void; undo?(): void; redo?(): void }): void {
  const act = useEffectEvent((name: keyof typeof actions) => actions[name]?.())
  useEffect(() => {
    const press = (event: KeyboardEvent): void => {
      const key = event.key.toLowerCase()
      const name = key === 's' ? 'save' : key === 'z' && !event.shiftKey ? 'undo' : /^[yz]$/.test(key) && 'redo'
      const { target } = event
      if (!name || !(event.ctrlKey || event.metaKey) || event.altKey) return
      if (!(target instanceof HTMLElement) || target.closest('dialog')) return
      // A name that is being typed is not in the graph yet. The browser undoes it, and leaving its field puts it in.
      if (target.closest('[data-uncommitted=true]')) {
        if (name !== 'save') return
        flushSync(() => target.blur())
        target.focus()
      }
      event.preventDefault()
      act(name)
    }
    addEventListener('keydown', press)
    return () => removeEventListener('keydown', press)
  }, [])
}

type FindingsProps = { findings: Finding[]; byLine: boolean; onPick(jump: Jump): void }

function Findings({ findings, byLine, onPick }: FindingsProps): ReactNode {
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

/** `blank` is offered in place of a new graph's example. */
export function Workbench({ blank, ...props }: DraftProps & { blank?: string }): ReactNode {
  const draft = useDraft(props)
  const { source, editable, findings, errors, drawing } = draft
  const history = useHistory(source, props.saved, draft.change)
  const [view, setView] = useState<View>(() => (recall('localStorage', 'editor') === 'yaml' ? 'yaml' : 'visual'))
  const [jump, setJump] = useState<Jump>()
  const [selected, setSelected] = useState<string>()
  const typing = useRef({ at: 0, since: 0 })
  useEditingKeys(editable ? { save: draft.save, ...history } : draft)

  const show = (next: View, at?: Jump): void => {
    setView(next)
    setJump(at)
    typing.current.at = 0
    if (at === undefined) keep('localStorage', 'editor', next)
  }
  const type = (text: string): void => {
    const at = Date.now()
    typing.current = { at, since: at - typing.current.at > PAUSE_MS ? at : typing.current.since }
    history.edit(() => text, `typing since ${typing.current.since}`)
  }
  const isVisual = editable && view === 'visual'
  return (
    <>
      <SaveNotices draft={draft} />
      <div className="workbench" data-view={isVisual ? 'visual' : 'yaml'}>
        <section className="card stage">
          <header className="row toolbar">
            {editable && (
              <>
                <Chips current={view} choices={VIEWS} onChange={show} />
                <span className="row tight unwrapped">
                  <IconButton icon={Undo2} label="Undo" aria-disabled={!history.undo} onClick={history.undo} />
                  <IconButton icon={Redo2} label="Redo" aria-disabled={!history.redo} onClick={history.redo} />
                </span>
              </>
            )}
            {editable && blank !== undefined && source === props.saved && (
              <TextButton onClick={() => history.edit(() => blank)}>Clear the example</TextButton>
            )}
            <SaveControls draft={draft} />
          </header>
          <Boundary>
            {isVisual ? (
              <Builder
                text={source}
                findings={findings}
                history={history}
                jump={jump}
                selected={selected}
                onSelect={setSelected}
                onShowText={(line) => show('yaml', { line })}
              />
            ) : (
              <Editor text={source} editable={editable} findings={findings} jump={jump} onChange={type} />
            )}
          </Boundary>
          <Findings findings={findings} byLine={!isVisual} onPick={setJump} />
        </section>
        {!isVisual && (
          <section className="card stage" data-stale={errors > 0}>
            <header className="row toolbar muted">{errors > 0 ? 'The last drawing without errors' : 'Drawing'}</header>
            {drawing ? <Diagram drawing={drawing} /> : <div className="diagram" />}
          </section>
        )}
      </div>
    </>
  )
}
