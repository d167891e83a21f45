// The form of a node, or of the step that a map does for each item.

import type { ReactNode } from 'react'
import { objectOr } from '../../json.js'
import type { Json } from '../../types.js'
import { Offering, useEditing } from '../editing.js'
import { REJECTABLE } from '../model/connections.js'
import { soleExpression } from '../model/expressions.js'
import { blankNode, isNodeType, NODE_KINDS, type NodeType } from '../model/nodes.js'
import { FAILURE, itemOffers, offersIn, resultOf } from '../model/offers.js'
import { Place } from '../model/place.js'
import { AgentForm, AgentSections } from './agent-form.js'
import { Arguments, OfferingCall, ToolCall } from './calls.js'
import { ChecksField } from './checks-field.js'
import { MenuField, named, type Option, Tick, TickField } from './chosen-fields.js'
import { ConditionField } from './condition-field.js'
import { GateFields } from './gate-fields.js'
import { Group, Others, Section } from './parts.js'
import { SchemaField } from './schema-field.js'
import { WritesSection } from './state-fields.js'
import { OnErrorField, Routes, TargetField } from './target-field.js'
import { NumberField, TemplateField, TextField } from './typed-fields.js'
import { ValueField } from './value-field.js'

type Props = { step: Place }

function RouterForm({ step }: Props): ReactNode {
  return (
    <>
      <p className="small muted">The first branch whose condition holds is taken.</p>
      <Routes place={step.at('routes')} noun="Branch" />
      <TargetField place={step.at('default')} label="Otherwise" />
    </>
  )
}

function ApprovalForm({ step }: Props): ReactNode {
  return (
    <>
      <TemplateField place={step.at('title')} label="Question" />
      <ValueField place={step.at('show')} label="Show" />
      <SchemaField
        place={step.at('schema')}
        label="Fields to fill in"
        hint="Without any, the person approves or rejects."
      />
    </>
  )
}

function MapForm({ step }: Props): ReactNode {
  const { offers } = useEditing()
  const [over, body] = [step.at('over'), step.at('node')]
  const lists = offers.filter(({ schema }) => schema.type === undefined || schema.type === 'array')
  const types = Object.entries(NODE_KINDS).flatMap(([type, { title }]): Option[] =>
    type === 'router' ? [] : [[type, title]],
  )
  const choose = (type: Json | undefined): void => body.type(isNodeType(type) ? blankNode(type) : undefined)
  return (
    <>
      {Array.isArray(over.value) ? (
        <ValueField place={over} label="List" schema={{ type: 'array' }} />
      ) : (
        <MenuField
          place={new Place(over.path, soleExpression(over.value) ?? over.value, over.set)}
          label="List"
          options={[...lists.map(({ expression, label }): Option => [expression, label]), [[], 'Write the items here']]}
        />
      )}
      <div className="pair">
        <NumberField place={step.at('concurrency')} label="Items at once" placeholder="16" />
        <NumberField place={step.at('tolerate')} label="Items that may fail" placeholder="0" />
      </div>
      <div className="item">
        <Group place={body} label="For each item">
          <MenuField place={body.at('type')} label="Kind of step" options={types} onChange={choose} />
          <Offering offers={itemOffers(over.value, offers)}>
            <StepForm step={body} />
          </Offering>
        </Group>
      </div>
    </>
  )
}

function SubgraphForm({ step }: Props): ReactNode {
  const { graph, palette } = useEditing()
  const others = palette.graphs.filter(({ name }) => name !== graph.name)
  const input = others.find(({ name }) => name === step.at('graph').value)?.input
  return (
    <>
      <MenuField place={step.at('graph')} label="Graph to run" options={named(others.map(({ name }) => name))} />
      <ValueField place={step.at('input').sparse()} label="Its input" schema={input} first="object" />
    </>
  )
}

function WaitForm({ step }: Props): ReactNode {
  return (
    <>
      <TemplateField place={step.at('for')} label="Wait for a time" placeholder="such as 30s, 2h or 3d" />
      <TemplateField place={step.at('event')} label="Or for an event" placeholder="The event's name" />
      <TickField place={step.at('shared')} label="Any event of this name will do" />
    </>
  )
}

function CodeForm({ step }: Props): ReactNode {
  const { functions } = useEditing().palette
  const parameters = functions.find(({ name }) => name === step.at('function').value)?.parameters ?? []
  const schema = { required: parameters, properties: Object.fromEntries(parameters.map((name) => [name, {}])) }
  return (
    <>
      <MenuField
        place={step.at('function')}
        label="Function"
        hint="Functions come from the graphs in TypeScript that the workers have."
        options={named(functions.map(({ name }) => name))}
      />
      <Arguments place={step.at('args')} schema={schema} />
    </>
  )
}

/** `fields` are those that a type's form and sections show, besides the common ones. */
const FORMS: Record<NodeType, { Form(props: Props): ReactNode; fields: string }> = {
  agent: {
    Form: AgentForm,
    fields: 'prompt instructions files model tools schema rules limits memory reflect gate onReject',
  },
  tool: { Form: ({ step }) => <ToolCall place={step} />, fields: 'tool args undo gate onReject' },
  router: { Form: RouterForm, fields: 'routes default' },
  approval: { Form: ApprovalForm, fields: 'title show schema gate onReject' },
  value: { Form: ({ step }) => <ValueField place={step.at('value')} label="Value" />, fields: 'value' },
  map: { Form: MapForm, fields: 'over concurrency tolerate node onReject' },
  graph: { Form: SubgraphForm, fields: 'graph input onReject' },
  wait: { Form: WaitForm, fields: 'for event shared' },
  code: { Form: CodeForm, fields: 'function args' },
}
const COMMON = ['type', 'description', 'if', 'checks', 'retry', 'timeout', 'onError']
const WIRING = ['needs', 'optional', 'writes']

function UndoSection({ step }: Props): ReactNode {
  const undo = step.at('undo')
  return (
    <Section title="Undoing it" places={[undo]}>
      <Tick
        label="Choose the call that takes it back"
        checked={undo.value !== undefined}
        onChange={(checked) => undo.set(checked ? {} : undefined)}
      />
      {undo.value !== undefined && (
        <OfferingCall tool={step.at('tool').value} sees={['args', 'result']}>
          <ToolCall place={undo} among={({ risk }) => risk !== 'read'} />
        </OfferingCall>
      )}
    </Section>
  )
}

/** Only a node has the `WIRING`, and a map's step does not. */
export function StepForm({ step, isNode }: Props & { isNode?: boolean }): ReactNode {
  const { palette } = useEditing()
  const node = objectOr(step.value)
  if (!isNodeType(node.type)) return <Others place={step} known={[]} />
  const { Form, fields } = FORMS[node.type]
  const known = fields.split(' ')
  const retry = step.at('retry').sparse()
  const at = (...names: string[]): Place[] => names.map((name) => step.at(name))
  const result = offersIn('output', 'Result', resultOf(node, palette))
  const failure = offersIn('error', 'The failure', FAILURE)
  return (
    <>
      <Form step={step} />
      <Others place={step} known={[...COMMON, ...known, ...(isNode ? WIRING : [])]} />
      <div className="folds">
        {REJECTABLE.includes(node.type) && (
          <Section title="Approval" places={at('gate', 'onReject')}>
            {known.includes('gate') && <GateFields step={step} />}
            <Offering offers={failure}>
              <TargetField
                place={step.at('onReject')}
                label="If it is rejected"
                unset={node.type === 'agent' ? 'Tell the agent' : 'Let it fail'}
              />
            </Offering>
          </Section>
        )}
        <Section title="Checks" places={at('checks')}>
          <Offering offers={result}>
            <ChecksField place={step.at('checks')} />
          </Offering>
        </Section>
        {node.type === 'agent' && <AgentSections step={step} />}
        <Section title="When it runs" places={at('if')}>
          <ConditionField place={step.at('if')} label="Only if" hint="Otherwise it is skipped." optional />
        </Section>
        <Section title="Failures" places={at('onError', 'retry', 'timeout')}>
          <Offering offers={failure}>
            <OnErrorField place={step.at('onError')} />
          </Offering>
          <div className="pair">
            <NumberField place={retry.at('attempts')} label="Tries for each call" placeholder="3" />
            <TextField place={step.at('timeout')} label="Time limit" placeholder="such as 10m" />
          </div>
        </Section>
        {node.type === 'tool' && <UndoSection step={step} />}
        {isNode && <WritesSection place={step.at('writes')} result={result} />}
        <Section title="Note" places={at('description')}>
          <TextField place={step.at('description')} long label="Description" />
        </Section>
      </div>
    </>
  )
}
