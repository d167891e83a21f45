// Whether a person is asked, and who.

import type { ReactNode } from 'react'
import { objectOr } from '../../json.js'
import { useEditing } from '../editing.js'
import { asksPerson, toolOf } from '../model/offers.js'
import type { Place } from '../model/place.js'
import { OfferingCall } from './calls.js'
import { MenuField, named, Tick } from './chosen-fields.js'
import { Others, Problems } from './parts.js'
import { LinesField, NumberField, TemplateField, TextField } from './typed-fields.js'
import { ValueField } from './value-field.js'

const RISKS = named(['reversible', 'costly', 'irreversible'])
const TERMS = ['approvers', 'approvals', 'timeout', 'remind', 'escalate']

function Terms({ gate }: { gate: Place }): ReactNode {
  const escalate = gate.at('escalate').sparse()
  return (
    <>
      <LinesField
        place={gate.at('approvers')}
        optional
        label="Who may approve"
        hint="People, keys or roles. By default, any approver."
      />
      <div className="pair">
        <NumberField place={gate.at('approvals')} label="Approvals needed" placeholder="1" />
        <TextField place={gate.at('timeout')} label="Time to decide" placeholder="such as 3d" />
        <TextField place={gate.at('remind')} label="Remind every" placeholder="such as 4h" />
        <TextField place={escalate.at('after')} label="Escalate after" placeholder="such as 1d" />
      </div>
      {escalate.value !== undefined && <LinesField place={escalate.at('approvers')} optional label="Escalate to" />}
    </>
  )
}

/** For a tool, an agent or an approval. */
export function GateFields({ step }: { step: Place }): ReactNode {
  const { palette } = useEditing()
  const node = objectOr(step.value)
  const isIrreversible = toolOf(palette, node.tool)?.risk === 'irreversible'
  // On a tool, even a gate without fields asks a person.
  const gate = node.type === 'tool' ? step.at('gate') : step.at('gate').sparse()
  if (node.type === 'approval') {
    return (
      <>
        <Terms gate={gate} />
        <Others place={gate} known={TERMS} />
      </>
    )
  }
  const ask = (asks: boolean): void => {
    if (asks && gate.value !== undefined) gate.at('risk').set(undefined)
    else gate.set(asks ? {} : undefined)
  }
  return (
    <OfferingCall tool={node.tool} sees={['args']}>
      {node.type === 'agent' ? (
        <MenuField
          place={gate.at('risk')}
          label="Treat every call as"
          hint="A person is asked before each irreversible call."
          options={[[undefined, "Its tool's own risk"], ...RISKS]}
        />
      ) : isIrreversible ? (
        <p className="small muted">
          This tool is irreversible, so a person is asked first, unless a policy allows the call.
        </p>
      ) : (
        <Tick label="Ask a person first" checked={asksPerson(node, palette)} onChange={ask} />
      )}
      <Problems place={gate} />
      {(node.type === 'agent' || isIrreversible || gate.value !== undefined) && (
        <>
          <TemplateField place={gate.at('title')} label="Question" />
          <ValueField place={gate.at('show')} label="Also show" />
          <Terms gate={gate} />
          <Others place={gate} known={[...TERMS, 'title', 'show', ...(node.type === 'agent' ? ['risk'] : [])]} />
        </>
      )}
    </OfferingCall>
  )
}
