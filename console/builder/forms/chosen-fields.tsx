// Fields whose value is chosen from what is offered.

import { X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { listOr, sameJson, textOf } from '../../json.js'
import type { Json } from '../../types.js'
import { IconButton } from '../../ui/controls.js'
import { useEditing } from '../editing.js'
import { AddButton, type FieldProps, Group, Kept, Labelled, Problems } from './parts.js'
import { type Choice, Picker } from './picker.js'

export type Option = [value: Json | undefined, text: string]
type MenuProps = { value: Json | undefined; options: Option[]; onChange(value: Json | undefined): void }

export function named(names: string[]): Option[] {
  return names.map((name) => [name, name])
}

/** A value that is not among the options is listed too, so that it is neither hidden nor lost. */
export function Menu({
  value,
  options,
  onChange,
  ...control
}: MenuProps & { id?: string; 'aria-label'?: string }): ReactNode {
  const isListed = options.some(([each]) => sameJson(each, value))
  const listed: Option[] = isListed ? options : [[value, textOf(value) || 'Choose…'], ...options]
  const keyOf = (each: Json | undefined): string => JSON.stringify(each) ?? ''
  return (
    <select
      {...control}
      value={keyOf(listed.find(([each]) => sameJson(each, value))?.[0])}
      onChange={({ target }) => onChange(listed[target.selectedIndex]?.[0])}
    >
      {listed.map(([each, text], index) => (
        <option key={index} value={keyOf(each)}>
          {text}
        </option>
      ))}
    </select>
  )
}

export function MenuField({
  options,
  onChange,
  ...props
}: FieldProps & Partial<MenuProps> & { options: Option[] }): ReactNode {
  const { place } = props
  return (
    <Labelled {...props}>
      {(control) => (
        <Menu {...control} value={place.value} options={options} onChange={onChange ?? ((next) => place.type(next))} />
      )}
    </Labelled>
  )
}

export function Tick({
  label,
  checked,
  onChange,
}: {
  label: string
  checked: boolean
  onChange(checked: boolean): void
}): ReactNode {
  return (
    <label className="choice">
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      {label}
    </label>
  )
}

/** Ticked, the field holds `on`. Otherwise it is left out. */
export function TickField({ place, label, on = true }: FieldProps & { on?: Json }): ReactNode {
  if (![undefined, false, on].includes(place.value)) return <Kept place={place} label={label} />
  return (
    <div data-path={place.name}>
      <Tick label={label} checked={place.value === on} onChange={(checked) => place.set(checked ? on : undefined)} />
      <Problems place={place} />
    </div>
  )
}

/** A list of names. `adding` words the button that picks another. */
export function NamesField({
  choices,
  adding,
  ...props
}: FieldProps & { choices: Choice[]; adding: string }): ReactNode {
  const { place } = props
  const { findings, reveal } = useEditing()
  const [open, setOpen] = useState(false)
  if (place.value !== undefined && !Array.isArray(place.value)) return <Kept {...props} />
  const names = listOr(place.value)
  const labelOf = (name: Json): string => choices.find(({ value }) => value === name)?.label ?? textOf(name)
  const remove = (index: number): void => {
    place.at(index).set(undefined)
    reveal(place.path)
  }
  return (
    <Group {...props}>
      <div className="row tight">
        {names.map((name, index) => (
          <span key={index} className="token" data-wrong={findings.some(({ path }) => path === place.at(index).name)}>
            {labelOf(name)}
            <IconButton icon={X} label={`Remove ${labelOf(name)}`} onClick={() => remove(index)} />
          </span>
        ))}
        <AddButton onClick={() => setOpen(true)}>{adding}</AddButton>
      </div>
      {names.map((_, index) => (
        <Problems key={index} place={place.at(index)} />
      ))}
      {open && (
        <Picker
          title={adding}
          choices={choices.filter(({ value }) => !names.includes(value))}
          onPick={(name) => place.append(name)}
          onClose={() => setOpen(false)}
        />
      )}
    </Group>
  )
}
