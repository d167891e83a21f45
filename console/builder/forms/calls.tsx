// Fields that name what the workers have: a tool with its arguments, or a model.

import type { ReactNode } from 'react'
import { objectOr } from '../../json.js'
import type { Json, JsonObject, Palette } from '../../types.js'
import { Offering, useEditing } from '../editing.js'
import { offersIn, toolOf } from '../model/offers.js'
import type { Place } from '../model/place.js'
import { MenuField, named } from './chosen-fields.js'
import { ValueField } from './value-field.js'

type Tool = Palette['tools'][number]

/** Arguments are always a mapping, whatever else their schema says. */
export function Arguments({ place, schema }: { place: Place; schema?: JsonObject }): ReactNode {
  return <ValueField place={place.sparse()} label="Arguments" schema={{ ...schema, type: 'object' }} />
}

/** `place` holds `tool` and `args`. The arguments stay when the tool changes, so that none is lost by a slip. */
export function ToolCall({ place, among = () => true }: { place: Place; among?(tool: Tool): boolean }): ReactNode {
  const { palette } = useEditing()
  const tool = toolOf(palette, place.at('tool').value)
  const names = palette.tools.filter(among).map(({ name }) => name)
  return (
    <>
      <MenuField place={place.at('tool')} label="Tool" hint={tool?.description} options={named(names)} />
      {(tool || place.at('args').value !== undefined) && <Arguments place={place.at('args')} schema={tool?.input} />}
    </>
  )
}

export function ModelField({ place }: { place: Place }): ReactNode {
  const others = useEditing().palette.models.filter((name) => name !== 'default')
  return <MenuField place={place} label="Model" options={[[undefined, 'The default model'], ...named(others)]} />
}

type CallProps = { tool: Json | undefined; sees: ('args' | 'result')[]; only?: boolean; children: ReactNode }

/** The fields inside may read the arguments or the result of a call of `tool`. */
export function OfferingCall({ tool, sees, only, children }: CallProps): ReactNode {
  const { input, output } = toolOf(useEditing().palette, tool) ?? {}
  const offers = {
    args: offersIn('args', 'Arguments', objectOr(input)),
    result: offersIn('result', "The tool's result", objectOr(output)),
  }
  return (
    <Offering offers={sees.flatMap((name) => offers[name])} only={only}>
      {children}
    </Offering>
  )
}
