// The controls for a single value.

import type { ReactNode, WheelEvent } from 'react'
import { listOr, sameJson } from '../../json.js'
import { type Control, Field, Fieldset } from '../form.js'
import { Text } from '../text.js'
import { type PartProps, useNote } from './context.js'
import { mayBeEmpty, type Picked, type Typed } from './draft.js'

const LONG_TEXT = /\b(body|comment|content|description|instructions|message|notes?|prompt|reply|summary|text)$/i

/** The wheel would change a date that has the focus. */
const leave = ({ currentTarget }: WheelEvent<HTMLInputElement>): void => currentTarget.blur()

/** As a `datetime-local` field has it. */
function localTime(moment: string): string {
  if (moment === '') return ''
  const at = new Date(moment)
  const local = new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString()
  return local.replace(/(:00)?\.000Z$|Z$/, '')
}

function utcTime(local: string): string {
  return local === '' ? '' : new Date(local).toISOString().replace('.000Z', 'Z')
}

type BoxProps = { draft: Typed; label: string; control: Control; set(text: string): void }

function Box({ draft: { kind, text, shape, ifEmpty }, label, control, set }: BoxProps): ReactNode {
  const { format, maxLength, contentMediaType } = shape.schema
  const shared = {
    ...control,
    value: text,
    placeholder: ifEmpty === null ? 'None' : undefined,
    onChange: ({ target }: { target: { value: string } }) => set(target.value),
  }
  if (kind === 'date') return <input {...shared} type="date" max="9999-12-31" onWheel={leave} />
  if (kind === 'moment') {
    return (
      <input
        {...control}
        type="datetime-local"
        max="9999-12-31T23:59"
        defaultValue={localTime(text)}
        step={localTime(text).length > 16 ? 'any' : undefined}
        onWheel={leave}
        onChange={({ target }) => set(utcTime(target.value))}
      />
    )
  }
  // A phone's number pad may have neither a point nor a minus, so none is asked for.
  if (kind === 'number') return <input {...shared} autoComplete="off" />
  if (kind === 'lines') return <textarea {...shared} rows={3} placeholder="One on each line" />
  const isLong = LONG_TEXT.test(label) || Number(maxLength) > 500 || contentMediaType !== undefined
  if (format !== undefined && !/[\r\n]/.test(text))
    return <input {...shared} inputMode={format === 'email' ? 'email' : undefined} autoCapitalize="off" />
  return <textarea {...shared} rows={isLong ? 3 : 1} />
}

export function TypedInput({ draft, label, change }: PartProps<Typed>): ReactNode {
  const note = useNote(draft)
  const zone = draft.kind === 'moment' && `In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`
  const sent = zone && draft.text && `It is sent as ${draft.text}.`
  return (
    <Field label={label} {...note} hint={[note.hint, zone, sent].filter(Boolean).join(' ')}>
      {(control) => (
        <Box draft={draft} label={label} control={control} set={(text) => change((before) => ({ ...before, text }))} />
      )}
    </Field>
  )
}

/** It has one value, which it must have. */
export function isFixed(draft: Picked): boolean {
  return draft.kind === 'choice' && draft.shape.options.length === 1 && !mayBeEmpty(draft)
}

export function ChoiceInput({ draft, label, change }: PartProps<Picked>): ReactNode {
  const note = useNote(draft)
  const { options } = draft.shape
  const index = options.findIndex(({ value }) => sameJson(value, draft.value))
  if (isFixed(draft)) {
    return (
      <p className="muted">
        <Text text={`${label}: ${options[0]?.label}`} />
      </p>
    )
  }
  return (
    <Field label={label} {...note}>
      {(control) => (
        <select
          {...control}
          value={index}
          onChange={({ target }) => change((before) => ({ ...before, value: options[Number(target.value)]?.value }))}
        >
          <option value={-1}>{mayBeEmpty(draft) ? 'None' : 'Choose…'}</option>
          {options.map((option, place) => (
            <option key={place} value={place}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  )
}

export function ChoicesInput({ draft, label, change }: PartProps<Picked>): ReactNode {
  const chosen = listOr(draft.value)
  return (
    <Fieldset label={label} {...useNote(draft)} plain>
      <div className="row choices">
        {draft.shape.options.map((option, place) => {
          const others = chosen.filter((each) => !sameJson(each, option.value))
          const toggled = others.length < chosen.length ? others : [...chosen, option.value]
          return (
            <label key={place} className="choice">
              <input
                type="checkbox"
                checked={others.length < chosen.length}
                onChange={() => change((before) => ({ ...before, value: toggled }))}
              />
              {option.label}
            </label>
          )
        })}
      </div>
    </Fieldset>
  )
}
