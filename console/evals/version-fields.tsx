import type { ReactNode } from 'react'
import { versionOptions } from '../graphs/version-options.js'
import type { Graph } from '../types.js'
import { SelectField } from '../ui/form.js'

export type ChosenVersions = { version: string; against?: string }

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
      <SelectField
        label="Version"
        value={chosen.version}
        options={options}
        onChange={(version) => onChange({ ...chosen, version })}
      />
      <SelectField
        label="Against"
        hint="The cases run on that version too, which doubles the trials."
        value={chosen.against ?? ''}
        options={[['', 'No other version'], ...options]}
        onChange={(against) => onChange({ ...chosen, against: against || undefined })}
      />
    </>
  )
}
