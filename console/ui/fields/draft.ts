// What a form holds. The controls show a draft and nothing else, and the value is read from it and nothing else, so what
// is sent is what is shown.

import { isObject, listOr, objectOr, partOf, sameJson, textOf } from '../../json.js'
import type { Json } from '../../types.js'
import { fieldNames } from '../schema.js'
import {
  anyShape,
  bestVariant,
  canShow,
  fieldShape,
  itemShape,
  leadingItems,
  type Shape,
  type TypedKind,
  variantShapes,
} from './shape.js'

type Slot = {
  shape: Shape
  /** It is never left out. That also holds for a field with a default, which would come back unseen. */
  required: boolean
  /** What it stands for while it is empty. Without this, it is then left out, or asked for if it is required. */
  ifEmpty: Json | undefined
}
/** `added` says that the schema does not name it, so that it can be removed, and renamed if it has a name. */
export type Row = { id: number; name: string; added: boolean; draft: Draft }

export type Typed = Slot & { kind: TypedKind; text: string }
export type Picked = Slot & { kind: 'choice' | 'choices' | 'file'; value: Json | undefined }
/** A group without rows has not been added. */
export type Rows = Slot & { kind: 'list' | 'group' | 'map'; rows: Row[] }
export type Union = Slot & { kind: 'union' | 'any'; chosen: { index: number; draft: Draft } | undefined }
/** A value with so many parts that they get controls only when someone asks. */
export type Folded = Slot & { kind: 'folded'; value: Json }
export type Draft = Typed | Picked | Rows | Union | Folded

const MOST_ROWS_AT_ONCE = 50
/** A required group may hold itself, so deeper ones are added by hand. */
const DEEPEST_UNASKED = 5

let lastRowId = 0
const row = (name: string, added: boolean, draft: Draft): Row => ({ id: ++lastRowId, name, added, draft })

function ifEmptyOf({ kind, nullable }: Shape, value: Json | undefined, required: boolean): Json | undefined {
  const none = kind === 'map' ? {} : ['list', 'lines', 'choices'].includes(kind) ? [] : undefined
  if (value === null && nullable) return null
  if (value === '' && kind === 'text') return ''
  if (value !== undefined && none !== undefined) return none
  if (!required) return undefined
  if (nullable) return null
  return kind === 'text' && value !== undefined ? '' : none
}

export function fieldsOf(shape: Shape, value: Json | undefined, depth = 0): Row[] {
  const names = fieldNames(shape.schema)
  const others = Object.keys(objectOr(value)).filter((name) => !names.includes(name))
  return [...names, ...others].map((name) => {
    const added = !names.includes(name)
    const required = added || listOr(shape.schema.required).includes(name)
    return row(name, added, draftOf(fieldShape(shape, name), partOf(value, name), required, depth + 1))
  })
}

function itemRow(shape: Shape, index: number, value?: Json, depth = 0): Row {
  return row('', index >= leadingItems(shape.schema).length, draftOf(itemShape(shape, index), value, true, depth + 1))
}

function itemsOf({ shape, required }: Slot, value: Json | undefined, depth: number): Row[] {
  if (Array.isArray(value)) return value.map((item, index) => itemRow(shape, index, item, depth))
  if (!required || shape.nullable || depth > DEEPEST_UNASKED) return []
  const length = Math.max(leadingItems(shape.schema).length, Math.min(Number(shape.schema.minItems ?? 0), 3))
  return Array.from({ length }, (_, index) => itemRow(shape, index, undefined, depth))
}

function variantOf({ shape, required }: Slot, index: number, value?: Json, depth = 0): Union['chosen'] {
  const variant = variantShapes(shape)[index]
  // Text is where a value of any kind starts, so leaving that empty is no choice.
  return variant && { index, draft: draftOf(variant, value, required || shape.kind === 'union' || index > 0, depth) }
}

function filled(slot: Slot, value: Json | undefined, depth: number): Draft {
  const { shape, required, ifEmpty } = slot
  const { kind, options } = shape
  const mustBeFilled = required && ifEmpty === undefined
  switch (kind) {
    case 'choice':
      return {
        ...slot,
        kind,
        value: value === undefined && mustBeFilled && options.length === 1 ? options[0]?.value : value,
      }
    case 'choices':
    case 'file':
      return { ...slot, kind, value }
    case 'list':
      return { ...slot, kind, rows: itemsOf(slot, value, depth) }
    case 'group':
    case 'map': {
      const isThere = isObject(value) || (mustBeFilled && depth <= DEEPEST_UNASKED)
      return { ...slot, kind, rows: isThere ? fieldsOf(shape, value, depth) : [] }
    }
    case 'union':
    case 'any': {
      const index = value !== undefined ? bestVariant(shape, value) : kind === 'any' ? 0 : -1
      return { ...slot, kind, chosen: variantOf(slot, index, value, depth) }
    }
    default:
      return { ...slot, kind, text: Array.isArray(value) ? value.join('\n') : textOf(value) }
  }
}

/** The nearest control that can show a value which does not fit its schema. */
function widened(shape: Shape, value: Json): Shape {
  if (canShow(shape, value)) return shape
  const isList = Array.isArray(value) && (shape.kind === 'lines' || shape.kind === 'choices')
  return isList ? { ...shape, kind: 'list' } : anyShape(shape)
}

export function draftOf(wanted: Shape, given: Json | undefined, isRequired: boolean, depth = 0): Draft {
  const written = wanted.schema.default
  const preset = written !== undefined && depth <= DEEPEST_UNASKED * 4 && canShow(wanted, written) ? written : undefined
  const value = given === undefined ? preset : given
  const shape = value === undefined ? wanted : widened(wanted, value)
  const required = isRequired || preset !== undefined
  const slot = { shape, required, ifEmpty: ifEmptyOf(shape, value, required) }
  const hasRows = shape.kind === 'list' || shape.kind === 'map'
  if (hasRows && value && Object.keys(value).length > MOST_ROWS_AT_ONCE) return { ...slot, kind: 'folded', value }
  return filled(slot, value === null && shape.nullable ? undefined : value, depth)
}

export function unfolded({ kind, value, ...slot }: Folded): Draft {
  return filled(slot, value, 0)
}

export function mayBeEmpty({ required, ifEmpty }: Draft): boolean {
  return !required || ifEmpty !== undefined
}

export function withNewRow(draft: Rows): Rows {
  const { kind, shape, rows } = draft
  const added =
    kind === 'list' ? itemRow(shape, rows.length) : row('', true, draftOf(fieldShape(shape, ''), undefined, true))
  return { ...draft, rows: [...rows, added] }
}

/** What has been entered stays, where the other kind has a place for it. */
function carriedOver(before: Draft | undefined, after: Draft): Draft {
  const isPlain = (draft?: Draft): draft is Typed => draft?.kind === 'text' || draft?.kind === 'number'
  if (isPlain(before) && isPlain(after)) return { ...after, text: before.text }
  if (before?.kind !== 'group' || after.kind !== 'group') return after
  const isAlike = (one: Row, other: Row): boolean =>
    one.name === other.name &&
    one.draft.required === other.draft.required &&
    sameJson(one.draft.shape.schema, other.draft.shape.schema)
  return { ...after, rows: after.rows.map((next) => before.rows.find((earlier) => isAlike(earlier, next)) ?? next) }
}

export function withVariant(draft: Union, index: number): Union {
  const chosen = variantOf(draft, index)
  return { ...draft, chosen: chosen && { index, draft: carriedOver(draft.chosen?.draft, chosen.draft) } }
}
