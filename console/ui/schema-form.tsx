import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from 'react'
import type { Json, JsonObject, ProblemDetail } from '../types.js'
import { TextButton } from './controls.js'
import { type Change, Complaints } from './fields/context.js'
import { type Draft, draftOf } from './fields/draft.js'
import { Part } from './fields/part.js'
import { readDraft } from './fields/reading.js'
import { isUnder, placeRefusals } from './fields/refusals.js'
import { shapeOf } from './fields/shape.js'
import { Field, reveal } from './form.js'
import { JsonInput } from './json-input.js'

type Props = {
  label: string
  /** What the server calls this value in `problems`. */
  path: string
  schema: JsonObject
  /** Read once. Start from `initialValue`, so that it is what the form shows before anything is changed. */
  value: Json | undefined
  onChange(value: Json | undefined): void
  /** From the server's last refusal. */
  problems: ProblemDetail[]
  /** For a few settings, which nobody would want to write as JSON. */
  withoutJson?: boolean
}

const startDraft = (schema: JsonObject, value: Json | undefined): Draft => draftOf(shapeOf(schema), value, true)

/** What a new form shows: `given`, and the schema's defaults where that leaves a field out. */
export function initialValue(schema: JsonObject, given?: Json): Json | undefined {
  return readDraft(startDraft(schema, given)).value
}

function Fields({ label, path, schema, value, onChange, problems }: Props): ReactNode {
  const [draft, setDraft] = useState(() => startDraft(schema, value))
  const latest = useRef({ draft, onChange })
  useLayoutEffect(() => {
    latest.current.onChange = onChange
  })
  const change: Change = (update) => {
    const next = update(latest.current.draft)
    latest.current.draft = next
    setDraft(next)
    latest.current.onChange(readDraft(next).value)
  }
  const reading = useMemo(() => readDraft(draft, path), [draft, path])
  // A refusal is about the draft as it was when that came.
  const refusals = useMemo(() => placeRefusals(reading.places, problems), [problems[0]])
  const area = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    if (refusals.size > 0) reveal(area.current?.querySelector('.note[role=alert]'))
  }, [refusals])
  return (
    <Complaints value={{ problems: reading.problems, refusals }}>
      <div ref={area}>
        <Part draft={draft} label={label} change={change} bare />
      </div>
    </Complaints>
  )
}

/** A form for a JSON Schema. It holds its `Form` back until it is filled in. */
export function SchemaForm(props: Props): ReactNode {
  const { label, path, schema, value, onChange, problems, withoutJson } = props
  const [asJson, setAsJson] = useState(false)
  const refused = problems.filter((problem) => isUnder(problem.path, path))
  const toggle = (): void => {
    if (asJson) onChange(initialValue(schema, value))
    setAsJson(!asJson)
  }
  return (
    <div className="stack tight">
      {asJson ? (
        <Field label={label} error={refused.map((each) => `${each.path}: ${each.message}`).join('\n') || undefined}>
          {(control) => <JsonInput control={control} value={value} onChange={onChange} required />}
        </Field>
      ) : (
        <Fields {...props} />
      )}
      {!withoutJson && shapeOf(schema).kind !== 'text' && (
        <div className="as-json">
          <TextButton onClick={toggle}>{asJson ? 'Use the form' : 'Edit as JSON'}</TextButton>
        </div>
      )}
    </div>
  )
}
