// Fields that are typed into. Each writes whatever is typed, right or wrong, so the graph never holds an older value
// than the form shows: what is wrong is then an error, and keeps the graph from being saved.

import { type ReactNode, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { listOr, sameJson, textOf } from '../../json.js'
import type { Json } from '../../types.js'
import { TextButton } from '../../ui/controls.js'
import { problemWithNumber } from '../../ui/fields/limits.js'
import { useEditing } from '../editing.js'
import { isNumber } from '../model/conditions.js'
import { inBraces, storedText, typedText, withForeignBracesAsText } from '../model/expressions.js'
import type { Place } from '../model/place.js'
import { type FieldProps, Kept, Labelled } from './parts.js'
import { ValuePicker } from './picker.js'

type Props = FieldProps & { placeholder?: string }

/** What a form shows may say more than the value, as `12.` does. It holds until the value is changed elsewhere. */
export function useShown<Shown>(
  place: Place,
  read: (value: Json | undefined) => Shown,
  write: (shown: Shown) => Json | undefined,
): [Shown, (shown: Shown) => void] {
  const [last, setLast] = useState<{ shown: Shown; value: Json | undefined }>()
  const set = (shown: Shown): void => {
    const value = write(shown)
    setLast({ shown, value })
    place.type(value)
  }
  return [last && sameJson(last.value, place.value) ? last.shown : read(place.value), set]
}

function isScalar(value: Json | undefined): boolean {
  return typeof value !== 'object' || value === null
}

/** For text that is never evaluated. With `long`, it may have several lines. */
export function TextField({ placeholder, long, ...props }: Props & { long?: boolean }): ReactNode {
  const { place } = props
  if (!isScalar(place.value)) return <Kept {...props} />
  const text = textOf(place.value ?? '')
  const Input = long || text.includes('\n') ? 'textarea' : 'input'
  return (
    <Labelled {...props}>
      {(control) => (
        <Input
          {...control}
          autoComplete="off"
          placeholder={placeholder}
          value={text}
          onChange={({ target }) => place.type(target.value || undefined)}
        />
      )}
    </Labelled>
  )
}

/** For text into which values can be put. */
export function TemplateField({ rows = 1, placeholder, tools, hint, ...props }: Props & { rows?: number }): ReactNode {
  const { place, label } = props
  const area = useRef<HTMLTextAreaElement>(null)
  const [typed, type] = useShown(
    place,
    (value) => typedText(textOf(value ?? '')),
    (text) => storedText(text) || undefined,
  )
  const isRefused = useEditing().findings.some(({ path, severity }) => path === place.name && severity === 'error')
  if (!isScalar(place.value)) return <Kept {...props} />
  const stored = storedText(typed)
  const insert = (expression: string): void => {
    // Until the field has had the focus, its cursor is at the start, where few would want the value.
    const { selectionStart = 0, selectionEnd = 0, dataset } = area.current ?? {}
    const [from, to] = dataset?.visited ? [selectionStart, selectionEnd] : [typed.length, typed.length]
    const before = typed.slice(0, from) + inBraces(expression)
    flushSync(() => type(before + typed.slice(to)))
    area.current?.focus()
    area.current?.setSelectionRange(before.length, before.length)
  }
  const asText = withForeignBracesAsText(stored)
  return (
    <Labelled
      {...props}
      hint={stored === typed ? hint : 'A ${{ that is never closed is kept as text.'}
      tools={
        <>
          <ValuePicker label={label} onPick={insert} />
          {tools}
        </>
      }
    >
      {(control) => (
        <>
          <textarea
            {...control}
            ref={area}
            rows={rows}
            placeholder={placeholder}
            value={typed}
            onFocus={({ target }) => target.setAttribute('data-visited', 'true')}
            onChange={({ target }) => type(target.value)}
          />
          {isRefused && asText !== stored && (
            <TextButton onClick={() => place.set(asText)}>Keep these braces as text</TextButton>
          )}
        </>
      )}
    </Labelled>
  )
}

export function NumberField({ placeholder, ...props }: Props): ReactNode {
  const { place } = props
  const [typed, type] = useShown(
    place,
    (value) => textOf(value ?? ''),
    (text) => (isNumber(text.trim()) ? Number(text) : text.trim() || undefined),
  )
  if (!isScalar(place.value)) return <Kept {...props} />
  const isWrong = typeof place.value === 'string' && !typed.includes('${{')
  return (
    <Labelled {...props} error={isWrong ? problemWithNumber(typed.trim()) : undefined}>
      {(control) => (
        <input
          {...control}
          autoComplete="off"
          placeholder={placeholder}
          value={typed}
          onChange={({ target }) => type(target.value)}
        />
      )}
    </Labelled>
  )
}

/** A list of short texts, one on each line. With `optional`, an empty one is left out. */
export function LinesField({ optional, ...props }: FieldProps & { optional?: boolean }): ReactNode {
  const { place } = props
  const [typed, type] = useShown(
    place,
    (value) => listOr(value).join('\n'),
    (text) => (optional && text.trim() === '' ? undefined : text.split('\n').filter((line) => line.trim() !== '')),
  )
  const fits =
    Array.isArray(place.value) && place.value.every((line) => typeof line === 'string' && /^.*\S.*$/.test(line))
  if (place.value !== undefined && !fits) return <Kept {...props} />
  return (
    <Labelled {...props}>
      {(control) => (
        <textarea
          {...control}
          rows={1}
          placeholder="One on each line"
          value={typed}
          onChange={({ target }) => type(target.value)}
        />
      )}
    </Labelled>
  )
}

type NameProps = {
  label: string
  name: string
  problemWith(name: string): string | undefined
  onRename(name: string): void
}

/** Renames on Enter, or when it is left: the names on the way to the new one may belong to something else. */
export function NameInput({ label, name, problemWith, onRename }: NameProps): ReactNode {
  const [typed, setTyped] = useState<string>()
  const wanted = typed?.trim() ?? name
  const problem = wanted === name ? undefined : problemWith(wanted)
  const commit = (): void => {
    if (problem !== undefined) return
    setTyped(undefined)
    if (wanted !== name) onRename(wanted)
  }
  return (
    <div className="field name grow" data-uncommitted={typed !== undefined}>
      <input
        aria-label={label}
        aria-invalid={problem !== undefined}
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        value={typed ?? name}
        onChange={({ target }) => setTyped(target.value)}
        onBlur={commit}
        onKeyDown={(event) => {
          if (event.key === 'Enter') commit()
          if (event.key !== 'Escape' || typed === undefined) return
          event.stopPropagation()
          setTyped(undefined)
        }}
      />
      {problem && (
        <p className="small bad" role="alert">
          {problem} It is still called {name}.
        </p>
      )}
    </div>
  )
}

export function keyProblem(taken: string[], name: string): string | undefined {
  if (name === '' || name === '__proto__') return 'Give it a name.'
  return taken.includes(name) ? `There is already a field named ${name}.` : undefined
}
