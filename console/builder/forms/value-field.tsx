// Any value of a graph, such as a tool's arguments: written out, picked from upstream, or made of both.

import { X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { own } from '../../../sdk/graph-text.js'
import { listOr, objectOr, textOf } from '../../json.js'
import type { Json, JsonObject } from '../../types.js'
import { IconButton } from '../../ui/controls.js'
import { useEditing } from '../editing.js'
import { inBraces, soleExpression } from '../model/expressions.js'
import { Place, withKeyRenamed } from '../model/place.js'
import { freeName } from '../model/schemas.js'
import { Menu, MenuField, type Option } from './chosen-fields.js'
import { AddButton, type FieldProps, Group, Labelled, RemoveButton } from './parts.js'
import { ValuePicker } from './picker.js'
import { keyProblem, NameInput, NumberField, TemplateField } from './typed-fields.js'

const KINDS = {
  string: 'Text',
  number: 'Number',
  boolean: 'Yes or no',
  array: 'List',
  object: 'Fields',
  null: 'Nothing',
}
type Kind = keyof typeof KINDS
const BLANKS: Partial<Record<Kind, Json>> = { array: [], object: {}, null: null }
const YES_OR_NO: Option[] = [
  [true, 'Yes'],
  [false, 'No'],
]

/** `first` is the kind that a value without a schema starts as. */
type Props = FieldProps & { schema?: JsonObject; first?: Kind }

function kindIn({ type, properties }: JsonObject): Kind | undefined {
  const name = type === 'integer' ? 'number' : (type ?? (properties && 'object'))
  return typeof name === 'string' && Object.hasOwn(KINDS, name) ? (name as Kind) : undefined
}

function kindOf(value: Json | undefined, wanted: Kind): Kind {
  if (value === undefined || (value === '' && wanted === 'boolean')) return wanted
  // What is typed into a number's field is text until it is a number.
  if (typeof value === 'string') return wanted === 'number' && !value.includes('${{') ? wanted : 'string'
  return Array.isArray(value) ? 'array' : value === null ? 'null' : (typeof value as Kind)
}

/** An item, or a field of the author's own, stays while it is empty. Only its Remove button takes it out. */
function staying({ path, value, set }: Place): Place {
  return new Place(path, value, (next, burst) => set(next === undefined ? '' : next, burst))
}

function Fields({ place, schema = {} }: Props): ReactNode {
  const { reveal } = useEditing()
  const properties = objectOr(schema.properties)
  const value = objectOr(place.value)
  const others = Object.keys(value).filter((name) => !Object.hasOwn(properties, name))
  const { additionalProperties = Object.keys(properties).length === 0 } = schema
  const add = (): void => {
    const name = freeName({ ...properties, ...value }, 'field')
    place.at(name).set('')
    reveal([...place.path, name])
  }
  return (
    <>
      {Object.keys(properties).map((name) => {
        const property = objectOr(own(properties, name))
        const isRequired = listOr(schema.required).includes(name)
        const hint = [isRequired ? '' : 'Optional.', textOf(property.description)].join(' ').trim()
        const field = isRequired ? place.at(name) : place.at(name).sparse()
        return (
          <ValueField key={name} place={field} label={textOf(property.title) || name} hint={hint} schema={property} />
        )
      })}
      {others.map((name, index) => (
        <div key={`${index} of ${others.length}`} className="item fields" data-path={place.at(name).name}>
          <div className="row unwrapped top">
            <NameInput
              label="Field name"
              name={name}
              problemWith={(wanted) => keyProblem(Object.keys(value), wanted)}
              onRename={(wanted) => place.set(withKeyRenamed(value, name, wanted))}
            />
            <RemoveButton label={name} from={place} onClick={() => place.at(name).set(undefined)} />
          </div>
          <ValueField
            place={staying(place.at(name))}
            label={`Value of ${name}`}
            schema={objectOr(additionalProperties)}
          />
        </div>
      ))}
      {additionalProperties && <AddButton onClick={add}>Add a field</AddButton>}
    </>
  )
}

function List({ place, label, schema = {} }: Props): ReactNode {
  const { reveal } = useEditing()
  const items = listOr(place.value)
  const itemSchema = objectOr(schema.items)
  const add = (): void => {
    place.append(BLANKS[kindIn(itemSchema) ?? 'string'] ?? '')
    reveal([...place.path, items.length])
  }
  return (
    <>
      {items.map((_, index) => {
        const name = `${label} ${index + 1}`
        const remove = <RemoveButton label={name} from={place} onClick={() => place.at(index).set(undefined)} />
        return (
          <ValueField
            key={`${index} of ${items.length}`}
            place={staying(place.at(index))}
            label={name}
            schema={itemSchema}
            tools={remove}
          />
        )
      })}
      <AddButton onClick={add}>Add an item</AddButton>
    </>
  )
}

function Picked({ name, onClear, ...props }: FieldProps & { name: string; onClear(): void }): ReactNode {
  return (
    <Labelled {...props}>
      {(control) => (
        <div className="picked">
          <input {...control} readOnly value={name} />
          <IconButton icon={X} label={`Clear ${props.label}`} onClick={onClear} />
        </div>
      )}
    </Labelled>
  )
}

export function ValueField({ schema = {}, first = 'string', tools, ...props }: Props): ReactNode {
  const { place, label } = props
  const { offers, reveal } = useEditing()
  const [chosen, setChosen] = useState<Kind>()
  const fixed = kindIn(schema)
  const choices = Array.isArray(schema.enum) ? schema.enum.map((each): Option => [each, textOf(each)]) : undefined
  const wanted = fixed ?? chosen ?? first
  const kind = kindOf(place.value, wanted)
  const offer = offers.find(({ expression }) => expression === soleExpression(place.value))
  // A field that is emptied, or a number that passes through text as it is retyped, keeps its control.
  if (fixed === undefined && kind !== wanted && offer === undefined) setChosen(kind)

  // Another kind of value has another control, to which the focus has to follow.
  const replace = (value: Json | undefined): void => {
    place.set(value)
    reveal(place.path)
  }
  const choose = (next: Json | undefined): void => {
    setChosen(next as Kind)
    replace(BLANKS[next as Kind])
  }
  const picker = <ValuePicker label={label} onPick={(expression) => replace(inBraces(expression))} />
  const isPicked = offer !== undefined && (wanted !== 'string' || choices !== undefined)
  const isText = kind === 'string' && !choices && !isPicked
  const all = (
    <>
      {!isText && picker}
      {!isPicked && (fixed ? kind !== fixed : !choices) && (
        <Menu aria-label={`Kind of ${label}`} value={kind} options={Object.entries(KINDS)} onChange={choose} />
      )}
      {tools}
    </>
  )
  if (isPicked) return <Picked {...props} name={offer.label} tools={all} onClear={() => replace(undefined)} />
  if (isText) return <TemplateField {...props} tools={all} />
  if (choices || kind === 'boolean') {
    const unset: Option = [place.value === '' ? '' : undefined, 'Choose…']
    return <MenuField {...props} options={[unset, ...(choices ?? YES_OR_NO)]} tools={all} />
  }
  if (kind === 'number') return <NumberField {...props} tools={all} />
  return (
    <Group {...props} tools={all}>
      {kind !== 'null' && (
        <div className="fields nested">
          {kind === 'object' ? <Fields {...props} schema={schema} /> : <List {...props} schema={schema} />}
        </div>
      )}
    </Group>
  )
}
