import type { ReactNode } from 'react'
import { ASK_USER, GRAPH_PREFIX } from '../../../sdk/graph-text.js'
import { listOr, textOf } from '../../json.js'
import { useEditing } from '../editing.js'
import { inBraces } from '../model/expressions.js'
import { Place } from '../model/place.js'
import { mayHoldFiles } from '../model/schemas.js'
import { ModelField, OfferingCall } from './calls.js'
import { MenuField, NamesField, named, TickField } from './chosen-fields.js'
import { ConditionField } from './condition-field.js'
import { Items, Others, Section } from './parts.js'
import { SchemaField } from './schema-field.js'
import { NumberField, TemplateField, TextField } from './typed-fields.js'

const LIMITS = [
  ['turns', 'Turns', '20'],
  ['attempts', 'Checked answers', '3'],
  ['repeats', 'Repeated calls', '3'],
  ['toolFailures', 'Failed calls in a row', '3'],
  ['tokens', 'Tokens', 'no limit'],
  ['usd', 'US dollars', 'no limit'],
] as const

function FilesField({ place }: { place: Place }): ReactNode {
  const offers = useEditing().offers.filter(({ expression, schema }) => expression !== 'input' && mayHoldFiles(schema))
  const choices = offers.map(({ expression, label }) => ({ value: inBraces(expression), label }))
  // One expression means the same as a list of just that one.
  const list = typeof place.value === 'string' ? new Place(place.path, [place.value], place.set) : place
  return <NamesField place={list.sparse()} label="Files to read" adding="Add a file" choices={choices} />
}

export function AgentForm({ step }: { step: Place }): ReactNode {
  const { graph, palette } = useEditing()
  const tools = [
    ...palette.tools,
    { name: ASK_USER, description: 'Puts a question to a person.' },
    ...palette.graphs
      .filter(({ name }) => name !== graph.name)
      .map(({ name }) => ({ name: GRAPH_PREFIX + name, description: 'Runs that graph.' })),
  ]
  const choices = tools.map(({ name, description }) => ({ value: name, label: name, note: description }))
  return (
    <>
      <TemplateField place={step.at('prompt')} label="Prompt" rows={3} placeholder="The task" />
      <TemplateField
        place={step.at('instructions')}
        label="Instructions"
        placeholder="How to behave, whatever the task"
      />
      <FilesField place={step.at('files')} />
      <ModelField place={step.at('model')} />
      <NamesField place={step.at('tools').sparse()} label="Tools" adding="Add a tool" choices={choices} />
      <SchemaField place={step.at('schema')} label="Answer fields" hint="Without any, it answers in text." />
    </>
  )
}

export function AgentSections({ step }: { step: Place }): ReactNode {
  const limits = step.at('limits').sparse()
  const [rules, memory, reflect] = [step.at('rules').sparse(), step.at('memory'), step.at('reflect')]
  const tools = named(listOr(step.at('tools').value).map(textOf))
  return (
    <>
      <Section title="Rules for its calls" places={[rules]}>
        <Items place={rules} noun="Rule" blank={{ tool: '', require: '' }}>
          {(rule) => (
            <OfferingCall tool={rule.at('tool').value} sees={['args']} only>
              <MenuField place={rule.at('tool')} label="Tool" options={tools} />
              <ConditionField place={rule.at('require')} label="May be called only if" />
              <TextField
                place={rule.at('expected')}
                long
                label="Expected"
                hint="What the agent is told of a call that is refused."
              />
              <Others place={rule} known={['tool', 'require', 'expected']} />
            </OfferingCall>
          )}
        </Items>
      </Section>
      <Section title="Limits and memory" places={[limits, memory, reflect]}>
        <div className="pair">
          {LIMITS.map(([field, label, usual]) => (
            <NumberField key={field} place={limits.at(field)} label={label} placeholder={usual} />
          ))}
        </div>
        <Others place={limits} known={LIMITS.map(([field]) => field)} />
        <TickField place={memory} label="Remember earlier runs of the thread" on="thread" />
        <TickField place={reflect} label="Stop to reflect after a failure" />
      </Section>
    </>
  )
}
