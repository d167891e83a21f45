import { type ReactNode, useState } from 'react'
import { isObject, objectOr } from '../../json.js'
import { useEditing } from '../editing.js'
import { Place } from '../model/place.js'
import { Tick, TickField } from './chosen-fields.js'
import { Kept, Others, Problems, Section } from './parts.js'
import { SchemaField } from './schema-field.js'
import { StateSection } from './state-fields.js'
import { NumberField, TextField } from './typed-fields.js'
import { ValueField } from './value-field.js'

const KNOWN = [
  'name',
  'description',
  'input',
  'nodes',
  'output',
  'budget',
  'concurrency',
  'serve',
  'undo',
  'learn',
  'state',
]

/** A setting that is one word or a list of them. */
function Words({ place, labels }: { place: Place; labels: Record<string, string> }): ReactNode {
  const words = [place.value ?? []].flat()
  return (
    <div className="fields" data-path={place.name}>
      {Object.entries(labels).map(([word, label]) => (
        <Tick
          key={word}
          label={label}
          checked={words.includes(word)}
          onChange={(checked) => place.sparse().set(checked ? [...words, word] : words.filter((each) => each !== word))}
        />
      ))}
      <Problems place={place} />
    </div>
  )
}

/** A new setting goes above the nodes, where people look for it. */
function aboveNodes(root: Place): Place {
  return new Place(root.path, root.value, (value, burst) => {
    const entries = Object.entries(objectOr(value))
    const added = entries.filter(([key]) => key !== 'output' && root.at(key).value === undefined)
    const others = entries.filter((entry) => !added.includes(entry))
    const position = others.findIndex(([key]) => key === 'nodes')
    root.set(Object.fromEntries(others.toSpliced(position < 0 ? others.length : position, 0, ...added)), burst)
  })
}

export function GraphForm({ root: whole }: { root: Place }): ReactNode {
  const root = aboveNodes(whole)
  const [budget, concurrency, nodes] = [root.at('budget').sparse(), root.at('concurrency'), root.at('nodes')]
  const [serve, undo, learn] = [root.at('serve'), root.at('undo'), root.at('learn')]
  const name = root.at('name')
  // A graph that was saved under a name needs none in its text, and an empty field would suggest that it does.
  const [hadName] = useState(name.value !== undefined)
  const lacksName = useEditing().findings.some(({ path }) => path === name.name)
  return (
    <>
      <h2>Graph</h2>
      {(hadName || lacksName || name.value !== undefined) && <TextField place={name} label="Graph name" />}
      <TextField place={root.at('description')} long label="Description" />
      <SchemaField place={root.at('input')} label="Input" hint="What is asked for when a run starts." />
      <ValueField
        place={root.at('output').sparse()}
        label="Output"
        hint="What a run gives. By default, the results of its last nodes."
        first="object"
      />
      {!isObject(nodes.value ?? {}) && <Kept place={nodes} label="nodes" />}
      <Others place={root} known={KNOWN} />
      <div className="folds">
        <Section title="Limits of a run" places={[budget, concurrency]}>
          <div className="pair">
            <NumberField place={budget.at('usd')} label="US dollars" />
            <NumberField place={budget.at('tokens')} label="Tokens" />
            <TextField place={budget.at('time')} label="Time" placeholder="such as 30m" />
            <NumberField place={concurrency} label="Runs at once" />
          </div>
          <Others place={budget} known={['usd', 'tokens', 'time']} />
        </Section>
        <StateSection place={root.at('state')} />
        <Section title="Options" places={[serve, undo, learn]}>
          <Words place={serve} labels={{ chat: 'Offer it as a chat', mcp: 'Offer it as an MCP tool' }} />
          <Words
            place={undo}
            labels={{ failure: 'Undo its effects if it fails', cancel: 'Undo them if it is cancelled' }}
          />
          <TickField place={learn} label="Propose lessons from its runs" />
        </Section>
      </div>
    </>
  )
}
