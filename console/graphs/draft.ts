// A graph's text while someone edits it, and how it is saved.

import { useState } from 'react'
import { type BelayClient, BelayError } from '../../sdk/client.js'
import { useAction } from '../data.js'
import { isOperator } from '../operator.js'
import { useSession } from '../session.js'
import { keep, recall } from '../storage.js'
import type { Drawing, ProblemDetail } from '../types.js'
import { type Finding, findingsOf, useVerdict } from './verdict.js'

/** Without `name`, the graph is new and is saved under the name in its text. */
export type DraftProps = {
  name?: string
  version?: string
  saved: string
  savedDrawing?: Drawing
  savedWarnings?: ProblemDetail[]
  onSaved(name: string): unknown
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

/** What `SaveControls` and `SaveNotices` show. */
type Saving = { unsaved: boolean; savable: boolean; busy: boolean; error: unknown; discard?(): void }

async function isTaken(client: BelayClient, name: string): Promise<boolean> {
  try {
    await client.getGraph(name)
    return true
  } catch (error) {
    if (error instanceof BelayError && error.status === 404) return false
    throw error
  }
}

export function useDraft({ name, version, saved, savedDrawing, savedWarnings, onSaved }: DraftProps): Draft {
  const session = useSession()
  const { client } = session
  const editable = isOperator(session)
  // Unsaved text lasts as long as the browser's tab, so a visit to another page does not lose it.
  const slot = `draft.${name ?? ''}@${version ?? ''}`
  const [draft, setDraft] = useState(() => (editable ? recall('sessionStorage', slot) : undefined))
  const source = draft ?? saved
  const verdict = useVerdict(name, editable ? source : undefined)
  const action = useAction()
  const change = (text: string): void => {
    const next = text === saved ? undefined : text
    setDraft(next)
    keep('sessionStorage', slot, next)
    action.clear()
  }

  const findings = editable ? verdict.findings : findingsOf([], savedWarnings)
  const errors = findings.filter(({ severity }) => severity === 'error').length
  const drawing = verdict.drawing ?? savedDrawing
  const unsaved = draft !== undefined || name === undefined
  const savable = (unsaved || version !== undefined) && verdict.source === source && errors === 0 && !verdict.failure
  const save = (): void => {
    if (!savable || drawing === undefined) return
    action.run(async () => {
      if (name === undefined && (await isTaken(client, drawing.name))) {
        throw new Error(`There is already a graph named ${drawing.name}. Choose another name, or edit that one.`)
      }
      await client.saveGraph(drawing.name, source)
      await onSaved(drawing.name)
      // Whatever was typed meanwhile stays.
      setDraft((current) => (current === source ? undefined : current))
      if (recall('sessionStorage', slot) === source) keep('sessionStorage', slot, undefined)
    })
  }
  const discard = draft === undefined ? undefined : () => change(saved)
  const saving = { unsaved, savable, busy: action.busy, error: action.error ?? verdict.failure, discard }
  return { source, editable, findings, errors, drawing, change, save, saving }
}
