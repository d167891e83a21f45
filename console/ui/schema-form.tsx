import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from 'react'
import { readJson, ValueError } from '../../sdk/values.js'
import type { Json, JsonObject, ProblemDetail } from '../types.js'
import { TextButton } from './controls.js'
import { type Change, FieldErrors } from './fields/context.js'
import { type Draft, draftOf } from './fields/draft.js'
import { Part } from './fields/part.js'
import { readDraft } from './fields/reading.js'
import { isUnder, placeRefusals } from './fields/refusals.js'
import { shapeOf } from './fields/shape.js'
import { type Control, Field, reveal } from './form.js'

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
    <FieldErrors value={{ problems: reading.problems, refusals }}>
      <div ref={area}>
        <Part draft={draft} label={label} change={change} bare />
      </div>
    </FieldErrors>
  )
}

type JsonProps = { control: Control; value: Json | undefined; onChange(value: Json | undefined): void }

/** While its text is not JSON, the browser refuses to submit the form, so an older value is never sent. */
function JsonInput({ control, value, onChange }: JsonProps): ReactNode {
  const [text, setText] = useState(() => JSON.stringify(value, null, 2) ?? '')
  const [problem, setProblem] = useState('')
  const change = (input: HTMLTextAreaElement): void => {
    let found = ''
    try {
      onChange(input.value.trim() === '' ? undefined : readJson(input.value))
    } catch (error) {
      found =
        error instanceof ValueError
          ? `This cannot be sent: ${error.message}`
          : 'This is not JSON yet. Check its quotes, commas and brackets.'
    }
    input.setCustomValidity(found)
    setText(input.value)
    setProblem(found)
  }
  return (
    <>
      <textarea
        {...control}
        className="mono"
        spellCheck={false}
        required
        rows={Math.min(14, text.split('\n').length + 1)}
        value={text}
        onChange={(event) => change(event.target)}
      />
      {problem && <p className="small bad">{problem}</p>}
    </>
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
          {(control) => <JsonInput control={control} value={value} onChange={onChange} />}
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
