// The fields of a graph's input, of an agent's answer, or of what an approval asks for.

import type { ReactNode } from 'react'
import { isObject, listOr, objectOr, textOf } from '../../json.js'
import type { Json } from '../../types.js'
import { useEditing } from '../editing.js'
import { isEmpty, type Place } from '../model/place.js'
import {
  asKind,
  FIELD_KINDS,
  type FieldKind,
  freeName,
  kindOfField,
  renameField,
  withField,
  withoutField,
  withRequired,
} from '../model/schemas.js'
import { Menu, named, Tick } from './chosen-fields.js'
import { AddButton, type FieldProps, Group, Kept, KeptNote, RemoveButton } from './parts.js'
import { keyProblem, LinesField, NameInput } from './typed-fields.js'

const KINDS = named(Object.keys(FIELD_KINDS))

function KindMenu({ place, label }: FieldProps): ReactNode {
  const schema = objectOr(place.value)
  const choose = (kind: Json | undefined): void => place.type(asKind(schema, kind as FieldKind))
  return <Menu aria-label={label} value={kindOfField(schema) ?? 'As written'} options={KINDS} onChange={choose} />
}

/** What a field's kind asks for besides, and the keywords that the form does not know. */
function Details({ place, label }: FieldProps): ReactNode {
  const schema = objectOr(place.value)
  const kind = kindOfField(schema)
  const known = [
    'description',
    ...Object.keys(kind ? FIELD_KINDS[kind] : {}),
    ...(kind === 'Group of fields' ? ['properties', 'required'] : []),
  ]
  const others = Object.keys(schema).filter((keyword) => !known.includes(keyword))
  return (
    <>
      {kind === 'One of a list' && <LinesField place={place.at('enum')} label={`Choices for ${label}`} />}
      {kind === 'Group of fields' && <FieldList place={place} />}
      {kind === 'List' && (
        <>
          <div className="row unwrapped">
            <span className="small muted">Each item is</span>
            <KindMenu place={place.at('items')} label={`Kind of each item of ${label}`} />
          </div>
          <Details place={place.at('items')} label={`each item of ${label}`} />
        </>
      )}
      {others.length > 0 && <KeptNote place={place} label={label} parts={others} />}
    </>
  )
}

function FieldList({ place }: { place: Place }): ReactNode {
  const { graph, change, reveal } = useEditing()
  const schema = objectOr(place.value)
  const names = Object.keys(objectOr(schema.properties))
  const add = (): void => {
    const name = freeName(schema.properties, 'field')
    place.set(withField(schema, name))
    reveal([...place.path, 'properties', name])
  }
  return (
    <>
      {names.map((name, index) => {
        const field = place.at('properties', name)
        const description = field.at('description')
        return (
          <fieldset
            key={`${index} of ${names.length}`}
            className="item fields"
            aria-label={`Field ${name}`}
            data-path={field.name}
          >
            <div className="row unwrapped top">
              <NameInput
                label="Field name"
                name={name}
                problemWith={(wanted) => keyProblem(names, wanted)}
                onRename={(wanted) => change(renameField(graph, place.path, name, wanted))}
              />
              <KindMenu place={field} label={`Kind of ${name}`} />
              <RemoveButton label={name} from={place} onClick={() => place.set(withoutField(schema, name))} />
            </div>
            <div className="row unwrapped">
              <textarea
                className="grow"
                rows={1}
                aria-label={`Description of ${name}`}
                placeholder="Description"
                value={textOf(description.value)}
                onChange={({ target }) => description.type(target.value || undefined)}
              />
              <Tick
                label="Required"
                checked={listOr(schema.required).includes(name)}
                onChange={(checked) => place.set(withRequired(schema, name, checked))}
              />
            </div>
            <Details place={field} label={name} />
          </fieldset>
        )
      })}
      <AddButton onClick={add}>Add a field</AddButton>
    </>
  )
}

export function SchemaField(props: FieldProps): ReactNode {
  const { place, label } = props
  const { value = {} } = place
  if (!isObject(value)) return <Kept {...props} />
  // Without its last field there is no schema: an agent then answers in text again, and an approval asks for nothing.
  const whole = place.sparse((next) => {
    const { type, properties, additionalProperties, ...others } = objectOr(next)
    return isEmpty(properties) && isEmpty(others)
  })
  const hasFields = isEmpty(value) || kindOfField(value) === 'Group of fields'
  return (
    <Group {...props}>
      {!hasFields && <KindMenu place={place} label={`Kind of ${label}`} />}
      {isEmpty(value) ? <FieldList place={whole} /> : <Details place={whole} label={label} />}
    </Group>
  )
}
