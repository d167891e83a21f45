// The control for any draft, and those that hold other drafts.

import { Plus, X } from 'lucide-react'
import { type ReactNode, useContext, useRef } from 'react'
import { flushSync } from 'react-dom'
import { count } from '../../format.js'
import { IconButton, TextButton } from '../controls.js'
import { Field, Fieldset, focusFirstIn } from '../form.js'
import { Value } from '../value.js'
import { type Change, changeOf, FieldErrors, type PartProps, useNote } from './context.js'
import {
  type Draft,
  type Folded,
  fieldsOf,
  mayBeEmpty,
  type Row,
  type Rows,
  type Union,
  unfolded,
  withNewRow,
  withVariant,
} from './draft.js'
import { FileInput } from './file-input.js'
import { ChoiceInput, ChoicesInput, isFixed, TypedInput } from './inputs.js'
import { labelOf, variantLabel } from './labels.js'
import { leadingItems, variantShapes } from './shape.js'

/** `bare` leaves out the frame and the label, where what is around it already has them. */
type Props<Part> = PartProps<Part> & { bare?: boolean }

function mayAddRow({ kind, shape: { schema }, rows }: Rows): boolean {
  if (kind === 'group') return rows.length > 0 && Boolean(schema.additionalProperties ?? schema.patternProperties)
  if (kind === 'map') return schema.additionalProperties !== false || schema.patternProperties !== undefined
  const { length } = leadingItems(schema)
  const rest = Array.isArray(schema.items) ? schema.additionalItems : schema.items
  return rows.length < Number(schema.maxItems ?? Infinity) && (length === 0 || rows.length < length || Boolean(rest))
}

type RowProps = { row: Row; label: string; named: boolean; change: Change<Row>; remove(): void }

function RowInput({ row, label, named, change, remove }: RowProps): ReactNode {
  const { problems } = useContext(FieldErrors)
  const changeDraft: Change = (update) => change((before) => ({ ...before, draft: update(before.draft) }))
  if (!row.added) return <Part draft={row.draft} label={label} change={changeDraft} />
  return (
    <div className="added">
      <div className={named ? 'entry grow' : 'grow'}>
        {named && (
          <Field label="Name" problem={problems.get(row)}>
            {(control) => (
              <input
                {...control}
                data-field-name
                autoCapitalize="off"
                value={row.name}
                onChange={({ target }) => change((before) => ({ ...before, name: target.value }))}
              />
            )}
          </Field>
        )}
        <Part draft={row.draft} label={label} change={changeDraft} />
      </div>
      {/* The second click of a double click would remove the row that has moved up. */}
      <IconButton icon={X} label={`Remove ${label}`} onClick={({ detail }) => detail < 2 && remove()} />
    </div>
  )
}

function rowLabel({ kind }: Rows, label: string, { name, added, draft }: Row, index: number): string {
  if (kind === 'list')
    return added ? `${draft.shape.schema.title || label} ${index + 1}` : labelOf(draft.shape, `${label} ${index + 1}`)
  return added ? (name === '' ? 'Value' : `Value of ${name}`) : labelOf(draft.shape, name)
}

function RowsInput({ draft, label, change, bare }: Props<Rows>): ReactNode {
  const { kind, rows, shape } = draft
  const note = useNote(draft)
  const [body, buttons] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)]
  const setRows = (update: (rows: Row[]) => Row[]): void =>
    change((before) => ({ ...before, rows: update(before.rows) }))
  // The focus goes to what was added, and does not get lost with what was removed.
  const add = (): void => {
    const isWhole = kind === 'group' && rows.length === 0
    flushSync(() => (isWhole ? setRows(() => fieldsOf(shape, undefined)) : change(withNewRow)))
    focusFirstIn(isWhole ? body.current : body.current?.lastElementChild)
  }
  const remove = (isKept: (row: Row) => boolean): void => {
    flushSync(() => setRows((before) => before.filter(isKept)))
    focusFirstIn(buttons.current)
  }
  const isAbsent = kind === 'group' && rows.length === 0
  const adding = isAbsent ? `Add ${label}` : kind === 'list' ? `Add to ${label}` : `Add a field to ${label}`
  return (
    <Fieldset label={label} {...note} bare={bare && kind === 'group'} plain={bare}>
      <div ref={body} className="stack rows">
        {rows.map((row, index) => (
          <RowInput
            key={row.id}
            row={row}
            label={rowLabel(draft, label, row, index)}
            named={kind !== 'list'}
            change={(update) => setRows((before) => before.map((each) => (each.id === row.id ? update(each) : each)))}
            remove={() => remove(({ id }) => id !== row.id)}
          />
        ))}
      </div>
      <div ref={buttons} className="row row-actions">
        {rows.length === 0 && (
          <span className="muted small">{isAbsent || draft.ifEmpty === null ? 'None.' : 'Empty.'}</span>
        )}
        {(isAbsent || mayAddRow(draft)) && (
          <TextButton className="text-button add" onClick={add}>
            <Plus size={14} /> {adding}
          </TextButton>
        )}
        {mayBeEmpty(draft) && rows.some(({ added }) => !added) && (
          <TextButton onClick={() => remove(() => false)}>Remove {label}</TextButton>
        )}
      </div>
    </Fieldset>
  )
}

function UnionInput({ draft, label, change }: PartProps<Union>): ReactNode {
  const { chosen, shape } = draft
  const inner = chosen?.draft
  const changeChosen: Change = (update) =>
    change((before) =>
      before.chosen && before.chosen.index === chosen?.index
        ? { ...before, chosen: { ...before.chosen, draft: update(before.chosen.draft) } }
        : before,
    )
  return (
    <Fieldset label={label} {...useNote(draft)} plain={inner !== undefined && !('rows' in inner)}>
      <div className="union">
        <select
          aria-label={`Kind of ${label}`}
          value={chosen?.index ?? -1}
          onChange={({ target }) => change((before) => withVariant(before, Number(target.value)))}
        >
          {draft.kind === 'union' && <option value={-1}>{mayBeEmpty(draft) ? 'None' : 'Choose…'}</option>}
          {variantShapes(shape).map((variant, index) => (
            <option key={index} value={index}>
              {variantLabel(variant)}
            </option>
          ))}
        </select>
        {inner && !(inner.kind === 'choice' && isFixed(inner)) && (
          <Part key={chosen.index} draft={inner} label={label} change={changeChosen} bare />
        )}
      </div>
    </Fieldset>
  )
}

function FoldedInput({ draft, label, change }: { draft: Folded; label: string; change: Change }): ReactNode {
  return (
    <Fieldset label={label} {...useNote(draft)}>
      <Value value={draft.value} />
      <TextButton onClick={() => change(() => unfolded(draft))}>
        Edit all {count(Object.keys(draft.value ?? {}).length)}
      </TextButton>
    </Fieldset>
  )
}

export function Part({ draft, label, change, bare }: Props<Draft>): ReactNode {
  if ('text' in draft) return <TypedInput draft={draft} label={label} change={changeOf(draft, change)} />
  if ('rows' in draft) return <RowsInput draft={draft} label={label} change={changeOf(draft, change)} bare={bare} />
  if ('chosen' in draft) return <UnionInput draft={draft} label={label} change={changeOf(draft, change)} />
  if (draft.kind === 'folded') return <FoldedInput draft={draft} label={label} change={change} />
  const Input = { choice: ChoiceInput, choices: ChoicesInput, file: FileInput }[draft.kind]
  return <Input draft={draft} label={label} change={changeOf(draft, change)} />
}
