import type { ReactNode } from 'react'
import { objectOr } from '../../json.js'
import type { Json, JsonObject } from '../../types.js'
import type { Place } from '../model/place.js'
import { ModelField, OfferingCall, ToolCall } from './calls.js'
import { Menu, type Option } from './chosen-fields.js'
import { ConditionField } from './condition-field.js'
import { Items, Others } from './parts.js'
import { LinesField, TemplateField } from './typed-fields.js'

/** By the field that makes a check one of this kind. A tool's check has an `assert` too, so it is looked for first. */
const KINDS: Record<string, { title: string; fields: string[]; blank: JsonObject }> = {
  tool: { title: 'A tool confirms it', fields: ['tool', 'args', 'assert'], blank: { tool: '' } },
  assert: { title: 'A condition holds', fields: ['assert'], blank: { assert: '' } },
  judge: { title: 'A second model agrees', fields: ['judge', 'model'], blank: {} },
  command: { title: 'A command succeeds', fields: ['command'], blank: { command: [] } },
}
const OPTIONS = Object.entries(KINDS).map(([kind, { title }]): Option => [kind, title])

function Check({ place }: { place: Place }): ReactNode {
  const check = objectOr(place.value)
  // An empty rubric leaves no field behind.
  const kind = [...Object.keys(KINDS), 'function'].find((field) => field in check) ?? 'judge'
  const fields = KINDS[kind]?.fields ?? []
  const choose = (next: Json | undefined): void => {
    const advice = Object.entries(check).filter(([field]) => ![...fields, 'function', 'args'].includes(field))
    place.type({ ...KINDS[String(next)]?.blank, ...Object.fromEntries(advice) })
  }
  return (
    <>
      <Menu aria-label="Kind of check" value={kind} options={OPTIONS} onChange={choose} />
      {kind === 'assert' && <ConditionField place={place.at('assert')} label="Passes if" />}
      {kind === 'tool' && (
        <>
          <ToolCall place={place} among={({ risk }) => risk === 'read' || risk === 'reversible'} />
          <OfferingCall tool={check.tool} sees={['result']}>
            <ConditionField place={place.at('assert')} label="Passes if" optional />
          </OfferingCall>
        </>
      )}
      {kind === 'judge' && (
        <>
          <TemplateField place={place.at('judge')} label="What a good result is like" rows={2} />
          <ModelField place={place.at('model')} />
        </>
      )}
      {kind === 'command' && <LinesField place={place.at('command')} label="The program, and then its arguments" />}
      <TemplateField place={place.at('expected')} label="Expected" hint="What is said when the check fails." />
      <Others place={place} known={[...fields, 'expected']} />
    </>
  )
}

export function ChecksField({ place }: { place: Place }): ReactNode {
  return (
    <Items place={place.sparse()} noun="Check" blank={{ assert: '' }}>
      {(check) => <Check place={check} />}
    </Items>
  )
}
