// A graph's text while someone edits it, and how it is saved.

import { useEffect, useState } from 'react'
import { useAction } from '../data.js'
import { httpStatusOf, isOperator, type Session, useSession } from '../session.js'
import { keep, recall } from '../storage.js'
import type { DraftDrawing, Drawing, Graph } from '../types.js'
import { type Finding, findingsOf, useValidation } from './validation.js'

/** Without `graph`, it is new and is saved under the name in its text. `saved` is the text to start from. */
export type DraftProps = {
  graph?: Graph
  saved: string
  savedDrawing?: Drawing
  onSaved(name: string): unknown
  /** Someone else has changed the graph, so it has to be read again. */
  onOutdated?(): unknown
}

export type Draft = {
  source: string
  editable: boolean
  findings: Finding[]
  errors: number
  /** Of the last text that had no errors. */
  drawing: Drawing | undefined
  change(text: string): void
  save(): void
  saving: Saving
}

/** `base` is the saved text that `text` was made from. */
type Edit = { base: string; text: string }

/** Someone else has saved `theirs` since the edit began. `resolve` goes on with a text that is meant to replace it. */
export type EditConflict = Edit & { theirs: string; graph: Graph; resolve(text: string): void }

/** What `SaveControls` and `SaveNotices` show. `locked` says why it cannot be edited. */
type Saving = {
  locked: string | undefined
  unsaved: boolean
  savable: boolean
  busy: boolean
  error: unknown
  conflict: EditConflict | undefined
  discard?(): void
}

function whyLocked(session: Session, graph: Graph | undefined): string | undefined {
  if (!isOperator(session))
    return session.may('admin') ? 'Only the operator may edit graphs.' : 'Editing needs the role admin.'
  if (graph?.archived) return 'Bring it back to edit it.'
  return graph && graph.version !== graph.live.version ? 'Only the live version can be edited.' : undefined
}

/** Unsaved text lasts as long as the browser's tab, so a visit to another page does not lose it. */
function useEdit(name: string | undefined): [Edit | undefined, (change: (edit?: Edit) => Edit | undefined) => void] {
  const slot = `edit.${name ?? ''}`
  const kept = (): Edit | undefined => JSON.parse(recall('sessionStorage', slot) ?? 'null') ?? undefined
  const [edit, setEdit] = useState(kept)
  const update = (change: (edit?: Edit) => Edit | undefined): void => {
    // The two are changed apart, since a save may end after the page has been left.
    keep('sessionStorage', slot, JSON.stringify(change(kept())))
    setEdit(change)
  }
  return [edit, update]
}

export function useDraft({ graph, saved, savedDrawing, onSaved, onOutdated }: DraftProps): Draft {
  const session = useSession()
  const { client, http } = session
  const locked = whyLocked(session, graph)
  const editable = locked === undefined
  const [stored, update] = useEdit(graph?.name)
  const edit = editable && stored?.text !== saved ? stored : undefined
  const source = edit?.text ?? saved
  // A save whose reply was lost leaves its edit behind, which would come back as a conflict with the next person's.
  const isSpent = editable && stored?.text === saved
  useEffect(() => {
    if (isSpent) update(() => undefined)
  })
  const validation = useValidation(graph?.name, editable ? source : undefined)
  const action = useAction()
  const setText = (text: string, base: string): void => {
    update(() => (text === saved ? undefined : { base, text }))
    action.clear()
  }

  const findings = editable ? validation.findings : findingsOf([], graph?.warnings)
  const errors = findings.filter(({ severity }) => severity === 'error').length
  const unsaved = edit !== undefined || graph === undefined
  const isBehind = graph !== undefined && edit !== undefined && edit.base !== saved && !action.busy
  const conflict = isBehind
    ? { ...edit, theirs: saved, graph, resolve: (text: string) => setText(text, saved) }
    : undefined
  // The server checks the text as it saves it, so a check that is still out, or has failed, holds nothing up.
  const savable = editable && unsaved && errors === 0 && conflict === undefined
  const save = (): void => {
    if (!savable) return
    action.run(async () => {
      const { name } =
        graph ?? (await http.json<DraftDrawing>({ method: 'POST', path: '/v1/drawings', json: { source } }))
      await client
        .saveGraph(name, source, { via: 'console', ifRevision: graph?.revision ?? 0 })
        .catch(async (error) => {
          if (httpStatusOf(error) === 412 || httpStatusOf(error) === 409) await onOutdated?.()
          throw error
        })
      await onSaved(name)
      // Whatever was typed meanwhile stays.
      update((now) => (now === undefined || now.text === source ? undefined : { base: source, text: now.text }))
    })
  }

  return {
    source,
    editable,
    findings,
    errors,
    drawing: (editable ? validation.drawing : undefined) ?? savedDrawing,
    change: (text) => setText(text, edit?.base ?? saved),
    save,
    saving: {
      locked,
      unsaved,
      savable,
      busy: action.busy,
      error: action.error ?? validation.failure,
      conflict,
      discard: edit && (() => setText(saved, saved)),
    },
  }
}
