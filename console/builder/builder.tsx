// The visual editor. It holds no graph of its own: it reads the text, and each edit is a rewrite of that text.

import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { formatPath, type Path, readSource } from '../../sdk/graph-text.js'
import { useGet } from '../data.js'
import { messageOf } from '../format.js'
import type { History } from '../graphs/history.js'
import type { Finding, Jump } from '../graphs/validation.js'
import { isWithin, objectOr } from '../json.js'
import type { JsonObject, Palette } from '../types.js'
import { Button } from '../ui/controls.js'
import { ErrorNotice, Loading, Notice } from '../ui/states.js'
import { Board } from './board.js'
import { ConnectDialog, DeleteDialog } from './dialogs.js'
import { type Editing, EditingContext } from './editing.js'
import { GraphForm } from './forms/graph-form.js'
import { nodesOf } from './model/links.js'
import { deleteNode, edited, freeId, mentionsOf, renameNode } from './model/nodes.js'
import { offersFor } from './model/offers.js'
import { Place } from './model/place.js'
import { NodePanel } from './node-panel.js'
import { type NewNode, PalettePanel } from './palette.js'
import { readGraph, rewrite } from './text/rewrite.js'
import '../styles/builder.css'

type Props = {
  text: string
  findings: Finding[]
  history: History
  jump?: Jump
  selected: string | undefined
  onSelect(id: string | undefined): void
  onShowText(line: number | undefined): void
}
type Question = { ask: 'connect'; from: string; to?: string } | { ask: 'delete'; id: string }
/** What there is to say of the last edit. It goes when the text changes again. */
type Remark = { text: string; tone: 'info' | 'bad'; words: string }

const UNSHARED =
  'This value was shared through a YAML anchor. It has been written out, so that only this place changes.'

const CONTROLS = 'input, textarea, select, button'

/** Gives the focus to the field for `path`, or else to the nearest thing around it that has one. */
function focusField(panel: HTMLElement, path: string): void {
  const around = [...panel.querySelectorAll<HTMLElement>('[data-path]')].filter(({ dataset }) =>
    isWithin(path, dataset.path ?? ''),
  )
  const [field] = around.toSorted((a, b) => (b.dataset.path?.length ?? 0) - (a.dataset.path?.length ?? 0))
  if (field === undefined) {
    panel.focus()
    return
  }
  for (let fold = field.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null)
    fold.open = true
  const control = field.querySelector<HTMLElement>(CONTROLS)
  control?.focus()
  if (control instanceof HTMLInputElement && control.closest('.name')) control.select()
}

function focusNode(board: HTMLElement | null, id: string | undefined): void {
  board?.querySelector<HTMLElement>(`[data-node="${CSS.escape(id ?? '')}"] button`)?.focus()
}

function Workspace({ graph, palette, ...props }: Props & { graph: JsonObject; palette: Palette }): ReactNode {
  const { text, findings, history, jump, onSelect, onShowText } = props
  const selected = Object.keys(nodesOf(graph)).find((id) => id === props.selected)
  const whole = useRef<HTMLDivElement>(null)
  const panel = useRef<HTMLElement>(null)
  const [question, setQuestion] = useState<Question>()
  const [remark, setRemark] = useState<Remark>()
  const [focus, setFocus] = useState<{ path: string }>()
  // A form starts afresh for another node, but not for another name of the same one.
  const [formKey, setFormKey] = useState(0)

  const change = (next: JsonObject, burst?: string): void => {
    try {
      history.edit((before) => {
        const rewritten = rewrite(before, next)
        if (rewritten.unshared) setRemark({ text: rewritten.text, tone: 'info', words: UNSHARED })
        return rewritten.text
      }, burst)
    } catch (error) {
      const cause = messageOf(error)
      setRemark({ text, tone: 'bad', words: `This change has not been made: ${cause}. Make it in the YAML view.` })
    }
  }
  const select = (id: string | undefined): void => {
    if (id !== selected) setFormKey(formKey + 1)
    onSelect(id)
  }
  const reveal = (path: Path): void => {
    select(path[0] === 'nodes' ? String(path[1]) : undefined)
    setFocus({ path: formatPath(path) })
  }
  const followJump = useEffectEvent((path: string): void => {
    select(Object.keys(nodesOf(graph)).find((id) => isWithin(path, formatPath(['nodes', id]))))
    setFocus({ path })
  })
  useEffect(() => {
    if (jump?.path !== undefined) followJump(jump.path)
  }, [jump])
  useEffect(() => {
    if (focus && panel.current) focusField(panel.current, focus.path)
  }, [focus])

  const add = ({ preferredId, node }: NewNode, after?: string): void => {
    const id = freeId(graph, preferredId)
    change(edited(graph, ['nodes', id], node))
    if (after === undefined) reveal(['nodes', id])
    else setQuestion({ ask: 'connect', from: after, to: id })
  }
  const remove = (id: string): void => {
    setQuestion(undefined)
    change(deleteNode(graph, id))
    reveal([])
  }
  const choose = (id: string | undefined, byKeyboard?: boolean): void => {
    if (byKeyboard && id) reveal(['nodes', id])
    else flushSync(() => select(id))
    // On a narrow screen the form is below the drawing, where a tap would seem to have done nothing.
    if (id && !byKeyboard) panel.current?.scrollIntoView({ block: 'nearest' })
  }
  const actions = {
    onSelect: choose,
    onConnect: (from: string, to?: string) => setQuestion({ ask: 'connect', from, to }),
    onDelete: (id: string) => (mentionsOf(graph, id).length > 0 ? setQuestion({ ask: 'delete', id }) : remove(id)),
  }
  const leaveForm = ({ key, target }: KeyboardEvent): void => {
    if (key === 'Escape' && target instanceof Element && !target.closest('dialog')) focusNode(whole.current, selected)
  }
  const showText = (path: Path): void => {
    const read = readSource(text)
    onShowText('lineOf' in read ? read.lineOf(path) : undefined)
  }

  const offers = offersFor(graph, selected, palette)
  const editing: Editing = { graph, palette, findings, offers, change, reveal, showText }
  const root = new Place([], graph, (value, burst) => change(objectOr(value), burst))
  const close = (): void => setQuestion(undefined)
  return (
    <EditingContext value={editing}>
      {remark?.text === text && <Notice tone={remark.tone}>{remark.words}</Notice>}
      <div ref={whole} className="builder">
        <PalettePanel isGraphShown={selected === undefined} onShowGraph={() => reveal([])} onAdd={add} />

        <Board selected={selected} onAdd={add} {...actions} />

        <aside
          key={`${formKey} ${selected === undefined}`}
          ref={panel}
          className="inspector fields"
          aria-label="Settings"
          tabIndex={-1}
          onKeyDown={leaveForm}
        >
          {selected === undefined ? (
            <GraphForm root={root} />
          ) : (
            <NodePanel
              id={selected}
              node={root.at('nodes', selected)}
              onRename={(id) => {
                change(renameNode(graph, selected, id))
                onSelect(id)
              }}
              onConnect={() => actions.onConnect(selected)}
              onDelete={() => actions.onDelete(selected)}
            />
          )}
        </aside>
      </div>
      {question?.ask === 'delete' && (
        <DeleteDialog id={question.id} onDelete={() => remove(question.id)} onClose={close} />
      )}
      {question?.ask === 'connect' && (
        <ConnectDialog
          {...question}
          onClose={close}
          onConnect={(connected) => {
            close()
            change(connected.graph)
            reveal(connected.path)
          }}
        />
      )}
    </EditingContext>
  )
}

export function Builder(props: Props): ReactNode {
  const read = useMemo(() => readGraph(props.text), [props.text])
  const { data: palette, error, mutate } = useGet<Palette>('/v1/palette')
  if ('graph' in read && palette) return <Workspace {...props} graph={read.graph} palette={palette} />
  return (
    <div className="padded grow">
      {'problem' in read ? (
        <Notice
          tone="warning"
          title="The YAML cannot be read, so it cannot be drawn"
          action={<Button onClick={() => props.onShowText(read.line)}>Show the YAML</Button>}
        >
          {read.line !== undefined && `Line ${read.line}: `}
          {read.problem}. Nothing is lost: mend it there, or undo.
        </Notice>
      ) : error ? (
        <ErrorNotice error={error} retry={() => mutate()} />
      ) : (
        <Loading />
      )}
    </div>
  )
}
