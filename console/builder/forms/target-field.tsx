// Where a branch, a failure or a rejection leads.

import type { ReactNode } from 'react'
import { isObject, objectOr } from '../../json.js'
import type { Json } from '../../types.js'
import { TextButton } from '../../ui/controls.js'
import { useEditing } from '../editing.js'
import { SEND_BACKS } from '../model/connections.js'
import { downstreamOf, linksOf, nodesOf } from '../model/links.js'
import type { Place } from '../model/place.js'
import { Menu, type Option } from './chosen-fields.js'
import { ConditionField } from './condition-field.js'
import { type FieldProps, Items, Labelled, Others, Problems } from './parts.js'
import { NumberField } from './typed-fields.js'
import { ValueField } from './value-field.js'

const FAIL: Option = ['fail', 'Fail']
const ESCALATE: Option = ['escalate', 'Ask a person']

/** A node that runs earlier can only be sent back to. The step of a map can only fail or ask. */
function useTargets({ path }: Place): Option[] {
  const { graph } = useEditing()
  if (path[2] === 'node') return [FAIL, ESCALATE]
  const reversed = linksOf(graph).map((link) => ({ ...link, from: link.to, to: link.from }))
  const earlier = downstreamOf(reversed, String(path[1]))
  const others = Object.keys(nodesOf(graph)).filter((id) => id !== path[1])
  return [
    ...others.filter((id) => !earlier.has(id)).map((id): Option => [id, `Go to ${id}`]),
    ...others.filter((id) => earlier.has(id)).map((id): Option => [{ back: id }, `Send back to ${id}`]),
    ['end', 'End here'],
    FAIL,
    ESCALATE,
  ]
}

/** `unset` words what happens without a target, where one may be left out. */
export function TargetField({ unset, ...props }: FieldProps & { unset?: string }): ReactNode {
  const { place } = props
  const targets = useTargets(place)
  const back = isObject(place.value) ? place.at('back') : undefined
  const choose = (next: Json | undefined): void =>
    place.type(isObject(next) ? { ...next, max: SEND_BACKS, ...objectOr(place.value), ...next } : next)
  return (
    <>
      <Labelled {...props} place={back ?? place}>
        {(control) => (
          <Menu
            {...control}
            value={back ? { back: back.value ?? null } : place.value}
            options={unset ? [[undefined, unset], ...targets] : targets}
            onChange={choose}
          />
        )}
      </Labelled>
      {back && (
        <div className="fields nested" data-path={place.name}>
          <Problems place={place} />
          <NumberField place={place.at('max')} label="Most send-backs" />
          <ValueField
            place={place.at('feedback')}
            label="Feedback"
            hint="By default, the person's comment or the error."
          />
          <Others place={place} known={['back', 'max', 'feedback']} />
        </div>
      )}
    </>
  )
}

/** The first whose condition holds is taken. */
export function Routes({ place, noun, optional }: { place: Place; noun: string; optional?: boolean }): ReactNode {
  return (
    <Items place={place} noun={noun} blank={{ if: '' }}>
      {(route) => (
        <>
          <ConditionField place={route.at('if')} label="If" optional={optional} />
          <TargetField place={route.at('to')} label="Then" />
          <Others place={route} known={['if', 'to']} />
        </>
      )}
    </Items>
  )
}

export function OnErrorField({ place }: { place: Place }): ReactNode {
  const { reveal } = useEditing()
  if (Array.isArray(place.value)) return <Routes place={place.sparse()} noun="Case" optional />
  const split = (): void => {
    place.set([{ if: '', to: place.value ?? 'escalate' }])
    reveal(place.path)
  }
  return (
    <>
      <TargetField place={place} label="If it fails" unset="Let it fail" />
      <TextButton onClick={split}>Tell failures apart</TextButton>
    </>
  )
}
