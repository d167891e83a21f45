// What the controls of one form share.

import { createContext, useContext } from 'react'
import { textOf } from '../../json.js'
import type { Note } from '../form.js'
import type { Draft, Row } from './draft.js'

/** It takes a function, so that an upload which ends late does not undo what has been typed since. */
export type Change<Part = Draft> = (update: (before: Part) => Part) => void
export type PartProps<Part> = { draft: Part; label: string; change: Change<Part> }

export const FieldErrors = createContext<{ problems: Map<Draft | Row, string>; refusals: Map<Draft, string> }>({
  problems: new Map(),
  refusals: new Map(),
})

export function useNote(draft: Draft): Note & { optional: boolean } {
  const { problems, refusals } = useContext(FieldErrors)
  return {
    optional: !draft.required || draft.ifEmpty === null,
    hint: textOf(draft.shape.schema.description),
    problem: problems.get(draft),
    error: refusals.get(draft),
  }
}

/** A change for one kind of draft. It is dropped if the draft has meanwhile become another kind. */
export function changeOf<Part extends Draft>({ kind }: Part, change: Change): Change<Part> {
  return (update) => change((before) => (before.kind === kind ? update(before as Part) : before))
}
