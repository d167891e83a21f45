import type { ReactNode } from 'react'
import { versionOptions } from '../graphs/version-options.js'
import type { Graph } from '../types.js'
import { Field } from '../ui/form.js'

export type ChosenVersions = { version: string; against?: string }

type MenuProps = {
  label: string
  hint?: string
  value: string
  options: [string, string][]
  onChange(value: string): void
}

export function MenuField({ label, hint, value, options, onChange }: MenuProps): ReactNode {
  return (
    <Field label={label} hint={hint}>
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

export function VersionFields({
  graph,
  chosen,
  onChange,
}: {
  graph: Graph
  chosen: ChosenVersions
  onChange(chosen: ChosenVersions): void
}): ReactNode {
  const options = versionOptions(graph)
  if (options.length < 2) return null
  return (
    <>
      <MenuField
        label="Version"
        value={chosen.version}
        options={options}
        onChange={(version) => onChange({ ...chosen, version })}
      />
      <MenuField
        label="Against"
        hint="The cases run on that version too, which doubles the trials."
        value={chosen.against ?? ''}
        options={[['', 'No other version'], ...options]}
        onChange={(against) => onChange({ ...chosen, against: against || undefined })}
      />
    </>
  )
}
