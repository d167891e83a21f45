// The frames that the editor's forms are made of. Each has a `data-path`, by which a problem finds its field.

import { ArrowUp, Plus, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { abridge } from '../../format.js'
import type { Finding } from '../../graphs/validation.js'
import { isWithin, listOr, objectOr, textOf } from '../../json.js'
import type { Json } from '../../types.js'
import { IconButton, TextButton } from '../../ui/controls.js'
import { type Control, Field } from '../../ui/form.js'
import { useEditing } from '../editing.js'
import type { Place } from '../model/place.js'

/** `tools` stand at the end of the label's line. */
export type FieldProps = { place: Place; label: string; hint?: string; tools?: ReactNode }

/** A field that is merely empty needs no word about the file's format. */
function wordsOf({ message, remedy }: Finding): string {
  if (/^`\w+` is required$|^must not be empty$|the expression is empty$/.test(message)) return 'Fill this in.'
  return remedy ? `${message} – ${remedy}` : message
}

/** The problems of a node, a list or a group itself, as against those of a field in it. */
export function Problems({ place }: { place: { name: string } }): ReactNode {
  const own = useEditing().findings.filter(({ path }) => path === place.name)
  return own.map((finding, index) => (
    <p key={index} className="small toned" data-tone={finding.severity === 'error' ? 'bad' : 'warning'}>
      {wordsOf(finding)}
    </p>
  ))
}

type LabelledProps = FieldProps & { error?: string; children(control: Control): ReactNode }

export function Labelled({ place, label, hint, tools, error, children }: LabelledProps): ReactNode {
  const inside = useEditing().findings.filter(({ path }) => isWithin(path, place.name))
  const words = (wanted: Finding['severity']): string | undefined =>
    inside.flatMap((finding) => (finding.severity === wanted ? [wordsOf(finding)] : [])).join('\n') || undefined
  return (
    <div className="labelled" data-path={place.name}>
      <Field label={label} hint={words('warning') ?? hint} error={error ?? words('error')}>
        {children}
      </Field>
      {tools && <div className="tools">{tools}</div>}
    </div>
  )
}

export function Group({ place, label, hint, tools, children }: FieldProps & { children: ReactNode }): ReactNode {
  return (
    <fieldset className="labelled fields" data-path={place.name}>
      <legend>{label}</legend>
      {hint && <p className="small muted">{hint}</p>}
      <Problems place={place} />
      {children}
      {tools && <div className="tools">{tools}</div>}
    </fieldset>
  )
}

/** It starts open if one of its `places` holds something, and says so when one has an error. */
export function Section({
  title,
  places,
  children,
}: {
  title: string
  places: Place[]
  children: ReactNode
}): ReactNode {
  const [startsOpen] = useState(() => places.some(({ value }) => value !== undefined))
  const hasErrors = useEditing().findings.some(
    ({ severity, path }) => severity === 'error' && places.some(({ name }) => isWithin(path, name)),
  )
  return (
    <details className="fold" open={startsOpen}>
      <summary>
        {title} {hasErrors && <span className="small bad">has errors</span>}
      </summary>
      <div className="fields">{children}</div>
    </details>
  )
}

export function AddButton({ onClick, children }: { onClick(): void; children: ReactNode }): ReactNode {
  return (
    <button type="button" className="text-button add" onClick={onClick}>
      <Plus size={14} /> {children}
    </button>
  )
}

/** The focus goes to what is left, since the button goes with what it removes. */
export function RemoveButton({ label, from, onClick }: { label: string; from: Place; onClick(): void }): ReactNode {
  const { reveal } = useEditing()
  const remove = (): void => {
    onClick()
    reveal(from.path)
  }
  return <IconButton icon={Trash2} label={`Remove ${label}`} onClick={remove} />
}

/** Says that the forms have no field for what stands at `place`, or for its `parts`. */
export function KeptNote({ place, label, parts }: FieldProps & { parts?: string[] }): ReactNode {
  const { showText } = useEditing()
  return (
    <p className="small muted">
      Kept as written{parts && `: ${parts.join(', ')}`}.{' '}
      <TextButton aria-label={`Edit in YAML: ${label}`} onClick={() => showText(place.path)}>
        Edit in YAML
      </TextButton>
    </p>
  )
}

export function Kept({ place, label }: FieldProps): ReactNode {
  return (
    <div className="as-written" data-path={place.name}>
      <p className="small">
        <strong>{label}</strong> <code>{abridge(textOf(place.value), 120)}</code>
      </p>
      <KeptNote place={place} label={label} />
      <Problems place={place} />
    </div>
  )
}

/** Every field of a mapping but the `known` ones. */
export function Others({ place, known }: { place: Place; known: string[] }): ReactNode {
  return Object.keys(objectOr(place.value))
    .filter((name) => !known.includes(name))
    .map((name) => <Kept key={name} place={place.at(name)} label={name} />)
}

type ItemsProps = { place: Place; noun: string; blank: Json; children(item: Place): ReactNode }

/** A list whose order counts, with a card for each item. */
export function Items({ place, noun, blank, children }: ItemsProps): ReactNode {
  const { reveal } = useEditing()
  if (place.value !== undefined && !Array.isArray(place.value)) return <Kept place={place} label={noun} />
  const items = listOr(place.value)
  const add = (): void => {
    place.append(blank)
    reveal([...place.path, items.length])
  }
  const raise = (index: number): void => {
    place.set(items.toSpliced(index - 1, 2, ...items.slice(index - 1, index + 1).reverse()))
    reveal([...place.path, index - 1])
  }
  return (
    <div className="fields" data-path={place.name}>
      <Problems place={place} />
      {items.map((_, index) => {
        const label = `${noun} ${index + 1}`
        const tools = (
          <>
            {index > 0 && <IconButton icon={ArrowUp} label={`Move ${label} up`} onClick={() => raise(index)} />}
            <RemoveButton label={label} from={place} onClick={() => place.at(index).set(undefined)} />
          </>
        )
        // What a card remembers must not pass to the one that takes its position.
        return (
          <div key={`${index} of ${items.length}`} className="item">
            <Group place={place.at(index)} label={label} tools={tools}>
              {children(place.at(index))}
            </Group>
          </div>
        )
      })}
      <AddButton onClick={add}>Add a {noun.toLowerCase()}</AddButton>
    </div>
  )
}
