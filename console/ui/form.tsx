import { type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react'
import { isTransient } from '../../sdk/error.js'
import type { Action } from '../data.js'
import { Button } from './controls.js'
import { isUnder } from './fields/refusals.js'
import { ErrorNotice, Notice, problemsOf } from './states.js'
import { Revealed } from './text.js'

type FormProps = {
  onSubmit(): void
  /** Enter in a field does not send it. On a phone, that is also the key which people use to leave a field. */
  byButtonOnly?: boolean
  children: ReactNode
}

export function focusFirstIn(area: Element | null | undefined): void {
  const field = area?.querySelector<HTMLElement>('input:not([hidden]), textarea, select')
  const target = field ?? area?.querySelector('button')
  target?.focus()
}

/** Takes the person to the field that this element is part of, even if that is folded away. */
export function reveal(part: Element | null | undefined): void {
  for (let fold = part?.closest('details'); fold; fold = fold.parentElement?.closest('details')) fold.open = true
  focusFirstIn(part?.closest('.field, fieldset'))
}

export function Form({ onSubmit, byButtonOnly, children }: FormProps): ReactNode {
  return (
    <form
      className="stack"
      onKeyDown={(event) => {
        const inField = event.target instanceof Element && event.target.matches('input:not([type=file]), select')
        if (byButtonOnly && inField && event.key === 'Enter') event.preventDefault()
      }}
      onInvalid={({ currentTarget }) => reveal(currentTarget.querySelector(':is(input, select, textarea):invalid'))}
      onSubmit={(event) => {
        event.preventDefault()
        onSubmit()
      }}
    >
      {children}
    </form>
  )
}

export type Note = {
  hint?: string
  /** Shown at once. */
  error?: string
  /** It keeps the form from being sent, and is shown once someone has tried. */
  problem?: string
}

/** A hidden input carries the problem, as the browser does not send a form in which any input is invalid. */
function useNotes(id: string, { hint, error, problem }: Note): { isWrong: boolean; notes: ReactNode } {
  const guard = useRef<HTMLInputElement>(null)
  const [tried, setTried] = useState(false)
  useLayoutEffect(() => guard.current?.setCustomValidity(problem ?? ''), [problem])
  const wrong = (tried ? problem : undefined) ?? error
  const notes = (
    <div id={id} className="notes">
      {wrong && (
        <p className="note small bad prose" role="alert">
          {wrong}
        </p>
      )}
      {hint && <p className="note small muted">{hint}</p>}
      {problem !== undefined && (
        <input
          ref={guard}
          hidden
          onInvalid={(event) => {
            event.preventDefault()
            setTried(true)
          }}
        />
      )}
    </div>
  )
  return { isWrong: Boolean(wrong), notes }
}

export type Control = { id: string; 'aria-describedby': string; 'aria-invalid': boolean }
type Labelled = Note & { label: string; optional?: boolean }

export function Field({
  label,
  optional,
  children,
  ...note
}: Labelled & { children(control: Control): ReactNode }): ReactNode {
  const id = useId()
  const { isWrong, notes } = useNotes(`${id}-note`, note)
  return (
    <div className="field">
      <div className="caption">
        <label htmlFor={id}>
          <Revealed text={label} />
        </label>{' '}
        {optional && <span className="muted small">optional</span>}
      </div>
      {children({ id, 'aria-describedby': `${id}-note`, 'aria-invalid': isWrong })}
      {notes}
    </div>
  )
}

type SelectFieldProps = Labelled & {
  value: string
  options: [value: string, text: string][]
  onChange(value: string): void
}

export function SelectField({ value, options, onChange, ...field }: SelectFieldProps): ReactNode {
  return (
    <Field {...field}>
      {(control) => (
        <select {...control} value={value} onChange={({ target }) => onChange(target.value)}>
          {options.map(([each, text]) => (
            <option key={each} value={each}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  )
}

/** `plain` has no frame, and `bare` no caption either. */
type FieldsetProps = Labelled & { plain?: boolean; bare?: boolean; children: ReactNode }

export function Fieldset({ label, optional, plain, bare, children, ...note }: FieldsetProps): ReactNode {
  const id = useId()
  const { notes } = useNotes(id, note)
  return (
    <fieldset className={plain || bare ? 'fields' : 'fields group'} aria-describedby={id}>
      {!bare && (
        <legend className="caption">
          <Revealed text={label} /> {optional && <span className="muted small">optional</span>}
        </legend>
      )}
      {notes}
      {children}
    </fieldset>
  )
}

type FooterProps = {
  action: Action
  label: string
  danger?: boolean
  /** The paths whose problems are shown beside their fields. */
  placed?: string[]
  children?: ReactNode
}

function Refusal({ error, placed = [] }: { error: unknown; placed?: string[] }): ReactNode {
  const problems = problemsOf(error)
  if (problems.length > 0 && problems.every(({ path }) => placed.some((name) => isUnder(path, name))))
    return <Notice tone="bad">This was not accepted. See what is marked above.</Notice>
  if (!isTransient(error)) return <ErrorNotice error={error} />
  return (
    <Notice tone="bad" title="It may or may not have gone through">
      {error.message} Send it again as it is: nothing will be done twice.
    </Notice>
  )
}

/** Why the form was last refused, and the button that sends it. `children` stand beside the button. */
export function FormFooter({ action, label, danger, placed, children }: FooterProps): ReactNode {
  return (
    <>
      <Refusal error={action.error} placed={placed} />
      <div className="actions">
        <Button type="submit" tone={danger ? 'danger' : 'primary'} busy={action.busy}>
          {label}
        </Button>
        {children}
      </div>
    </>
  )
}
