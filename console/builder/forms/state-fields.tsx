// The values that a graph's nodes share, and what one node adds to them.

import type { ReactNode } from 'react'
import { objectOr } from '../../json.js'
import { Offering, useEditing } from '../editing.js'
import { renameState } from '../model/nodes.js'
import type { Offer } from '../model/offers.js'
import type { Place } from '../model/place.js'
import { freeName } from '../model/schemas.js'
import { MenuField, type Option } from './chosen-fields.js'
import { AddButton, Problems, RemoveButton, Section } from './parts.js'
import { keyProblem, NameInput } from './typed-fields.js'
import { ValueField } from './value-field.js'

const REDUCERS: Option[] = [
  ['append', 'Making a list of them'],
  ['union', 'Making a list without duplicates'],
  ['merge', 'Merging their fields'],
  ['sum', 'Adding them up'],
  ['replace', 'Keeping the last'],
]

export function StateSection({ place }: { place: Place }): ReactNode {
  const { graph, change, reveal } = useEditing()
  const state = place.sparse()
  const keys = Object.keys(objectOr(state.value))
  const add = (): void => {
    const key = freeName(state.value, 'shared')
    state.at(key).set({ reducer: 'append' })
    reveal([...state.path, key])
  }
  return (
    <Section title="Shared values" places={[state]}>
      <div className="fields" data-path={state.name}>
        {keys.map((key, index) => (
          <div key={`${index} of ${keys.length}`} className="item fields" data-path={state.at(key).name}>
            <div className="row unwrapped top">
              <NameInput
                label="Name of the shared value"
                name={key}
                problemWith={(wanted) => keyProblem(keys, wanted)}
                onRename={(wanted) => change(renameState(graph, key, wanted))}
              />
              <RemoveButton label={key} from={state} onClick={() => state.at(key).set(undefined)} />
            </div>
            <Problems place={state.at(key)} />
            <MenuField place={state.at(key, 'reducer')} label="Combine what nodes add by" options={REDUCERS} />
          </div>
        ))}
        <AddButton onClick={add}>Add a shared value</AddButton>
      </div>
    </Section>
  )
}

/** `result` are the offers of the node's own result. */
export function WritesSection({ place, result }: { place: Place; result: Offer[] }): ReactNode {
  const keys = Object.keys(objectOr(useEditing().graph.state))
  if (keys.length === 0 && place.value === undefined) return null
  const properties = Object.fromEntries(keys.map((key) => [key, {}]))
  return (
    <Section title="Shared values" places={[place]}>
      <Offering offers={result}>
        <ValueField place={place.sparse()} label="What it adds" schema={{ properties, additionalProperties: false }} />
      </Offering>
    </Section>
  )
}
