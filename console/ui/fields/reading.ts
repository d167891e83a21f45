// The value that a draft stands for, and what keeps it from being sent.

import { formatPath, type Path } from '../../../sdk/values.js'
import type { Json } from '../../types.js'
import type { Draft, Row, Rows, Typed } from './draft.js'
import { brokenLimit, problemWithNumber } from './limits.js'

/** The server also complains of the kinds that were not chosen, so what it says `inUnion` may not apply. */
export type DraftAtPath = { draft: Draft; inUnion: boolean }

type Reading = {
  /** Without the parts that are still to be filled in. */
  value: Json | undefined
  /** A row's is about its name. */
  problems: Map<Draft | Row, string>
  /** By the path that the server has for each part. */
  places: Map<string, DraftAtPath>
}

type Notes = Omit<Reading, 'value'>

const ASKS: Partial<Record<Draft['kind'], string>> = {
  choice: 'Choose one.',
  union: 'Choose one.',
  file: 'Choose a file.',
  group: 'Add this.',
}

function readTyped(draft: Typed, { problems }: Notes): Json | undefined {
  const { kind, text } = draft
  if (kind === 'lines') return text.replaceAll('\n', '') === '' ? undefined : text.split('\n').filter(Boolean)
  if (kind !== 'number') return text || undefined
  if (text.trim() === '') return undefined
  const problem = problemWithNumber(text.trim())
  if (problem === undefined) return Number(text)
  problems.set(draft, problem)
  return undefined
}

function readRows({ kind, rows }: Rows, path: Path, inUnion: boolean, notes: Notes): Json | undefined {
  if (rows.length === 0) return undefined
  if (kind === 'list') return rows.map(({ draft }, index) => readPart(draft, [...path, index], inUnion, notes) ?? null)
  const names = new Set<string>()
  const entries = rows.flatMap((row): [string, Json][] => {
    if (row.name === '' && row.added) notes.problems.set(row, 'Give this a name.')
    else if (names.has(row.name)) notes.problems.set(row, 'Another field has this name.')
    names.add(row.name)
    const value = readPart(row.draft, [...path, row.name], inUnion, notes)
    return value === undefined ? [] : [[row.name, value]]
  })
  return Object.fromEntries(entries)
}

/** Undefined for a control that is empty. */
function readEntered(draft: Draft, path: Path, inUnion: boolean, notes: Notes): Json | undefined {
  if ('text' in draft) return readTyped(draft, notes)
  if ('rows' in draft) return readRows(draft, path, inUnion, notes)
  if ('chosen' in draft) return undefined
  return draft.kind === 'choices' && Array.isArray(draft.value) && draft.value.length === 0 ? undefined : draft.value
}

function readPart(draft: Draft, path: Path, inUnion: boolean, notes: Notes): Json | undefined {
  if ('chosen' in draft && draft.chosen)
    return readPart(draft.chosen.draft, path, inUnion || draft.kind === 'union', notes)
  notes.places.set(formatPath(path), { draft, inUnion })
  const entered = readEntered(draft, path, inUnion, notes)
  if (notes.problems.has(draft)) return undefined
  const value = entered === undefined ? draft.ifEmpty : entered
  const missing = draft.required ? (ASKS[draft.kind] ?? 'Fill this in.') : undefined
  const problem = value === undefined ? missing : brokenLimit(draft.shape.schema, value)
  if (problem !== undefined) notes.problems.set(draft, problem)
  return value
}

/** `name` is what the server calls the whole value, if it is a field of the request. */
export function readDraft(draft: Draft, name = ''): Reading {
  const notes: Notes = { problems: new Map(), places: new Map() }
  return { value: readPart(draft, name === '' ? [] : [name], false, notes), ...notes }
}
