// Retry and fork, each with the server's forecast of what it would redo.

import { type ReactNode, useLayoutEffect, useState } from 'react'
import useSWR, { type SWRResponse } from 'swr'
import { v1 } from '../../sdk/request-parts.js'
import { useAction, useGet } from '../data.js'
import { EffectList } from '../effects/effect-list.js'
import { inputSchemaOf } from '../graphs/input-schema.js'
import { sameJson } from '../json.js'
import { go } from '../router.js'
import { useSession } from '../session.js'
import type { Effect, Forecast, ForkRequest, Graph, Json, JsonObject, ProblemDetail, Run } from '../types.js'
import { Form, FormFooter, SelectField } from '../ui/form.js'
import { Facts, Section } from '../ui/layout.js'
import { initialValue, SchemaForm } from '../ui/schema-form.js'
import { Loaded, Notice, problemsOf } from '../ui/states.js'
import { BudgetFields } from './budget-fields.js'

function ForecastFacts({ from }: { from: SWRResponse<Forecast> }): ReactNode {
  if (problemsOf(from.error).some(({ path }) => path.startsWith('input')))
    return <p className="muted">What is kept will be shown once the input is complete.</p>
  return (
    <Loaded from={from}>
      {({ reuse, run }) => (
        <div className="well">
          <Facts
            rows={[
              ['Kept', reuse.join(', ') || 'nothing'],
              ['May run', run.join(', ') || 'nothing'],
            ]}
          />
        </div>
      )}
    </Loaded>
  )
}

export function RetryForm({ run, onDone }: { run: Run; onDone(run: Run): void }): ReactNode {
  const { client } = useSession()
  const forecast = useSWR(['retry', run.id, run.attempt], () => client.forecastRetry(run.id))
  const [repeated, setRepeated] = useState(false)
  const [budget, setBudget] = useState<JsonObject>(run.budget)
  const action = useAction()
  const retry = async (): Promise<void> => {
    // The server keeps a limit that is left out, so one that has been emptied is lifted in so many words.
    const lifted = Object.fromEntries(Object.keys(run.budget).map((name) => [name, null]))
    const next = await client.retry(run.id, { budget: { ...lifted, ...budget } })
    if (next.status === 'failed' && next.attempt === run.attempt) setRepeated(true)
    else onDone(next)
  }
  return (
    <Form onSubmit={() => action.run(retry)}>
      <p>The run goes on from what failed. Finished work is kept, and no effect that stands is repeated unasked.</p>
      <ForecastFacts from={forecast} />
      <details open={run.error?.code === 'budget_exceeded'}>
        <summary>Budget, including what has been spent</summary>
        <BudgetFields budget={budget} otherwise={{}} problems={problemsOf(action.error)} onChange={setBudget} />
      </details>
      {repeated && (
        <Notice tone="info">Your earlier press had gone through, so this one started no further attempt.</Notice>
      )}
      <FormFooter action={action} label="Retry now" placed={['budget']} />
    </Form>
  )
}

type Answer = ForkRequest['effects']
type DoubtProps = { effects: Effect[]; runId: string; answer: Answer; onChange(answer: Answer): void }

const ANSWERS: [Answer, string][] = [
  [undefined, 'Ask a person about each'],
  ['reuse', 'They still stand: use their results'],
  ['repeat', 'They were reversed: make the calls again'],
]

function DoubtfulEffects({ effects, runId, answer, onChange }: DoubtProps): ReactNode {
  const title = 'Effects that may no longer stand'
  return (
    <Section title={title}>
      <p className="muted">The fork would make these calls too. What came after them may have reversed them.</p>
      <EffectList label={title} effects={effects} runId={runId} />
      <fieldset aria-label="What to do about them" className="stack tight">
        {ANSWERS.map(([each, text]) => (
          <label key={text} className="choice">
            <input type="radio" name="effects" checked={each === answer} onChange={() => onChange(each)} /> {text}
          </label>
        ))}
      </fieldset>
    </Section>
  )
}

type InputProps = { run: Run; graph: Graph; problems: ProblemDetail[]; onChange(input: Json | undefined): void }

function InputForm({ run, graph, problems, onChange }: InputProps): ReactNode {
  const schema = inputSchemaOf(graph.definition)
  const [first] = useState(() => initialValue(schema, run.input))
  const [value, setValue] = useState(first)
  // The form adds the defaults, which the run had too. Only a real change makes a new input.
  useLayoutEffect(() => {
    onChange(sameJson(value, first) ? undefined : value)
    return () => onChange(undefined)
  }, [value, first, onChange])
  return <SchemaForm label="Input" path="input" schema={schema} value={value} onChange={setValue} problems={problems} />
}

export function ForkForm({ run, selected }: { run: Run; selected: string | undefined }): ReactNode {
  const { client } = useSession()
  const ids = Object.keys(run.nodes)
  const [from, setFrom] = useState(
    () => ids.find((id) => id === (selected ?? run.error?.node)?.split(/[.[]/)[0]) ?? ids[0] ?? '',
  )
  const [latest, setLatest] = useState(false)
  const [changing, setChanging] = useState(false)
  const [input, setInput] = useState<Json>()
  const graph = useGet<Graph>(changing ? v1('graphs', run.graph.name) : undefined, {
    version: latest ? undefined : run.graph.version,
  })
  const [thread, setThread] = useState<ForkRequest['thread']>()
  const request = { from, input, thread, version: latest ? 'latest' : undefined }
  const forecast = useSWR(['fork', run.id, request], () => client.forecastFork(run.id, request))
  const action = useAction()
  const doubtful = forecast.data?.effects ?? []
  // An answer holds only for the effects that were listed when it was given.
  const listed = doubtful.map(({ id }) => id).join()
  const [given, setGiven] = useState<{ listed: string; answer: Answer }>()
  const effects = given?.listed === listed ? given.answer : undefined
  const start = async (): Promise<void> => go(['runs', (await client.fork(run.id, { ...request, effects })).id])
  return (
    <Form onSubmit={() => action.run(start)}>
      <p>A new run that keeps what lies upstream of a node, and runs the rest again.</p>
      <SelectField label="Run again from" value={from} options={ids.map((id) => [id, id])} onChange={setFrom} />
      <label className="choice">
        <input type="checkbox" checked={latest} onChange={({ target }) => setLatest(target.checked)} /> Use the newest
        version of the graph
      </label>
      {run.thread !== null && (
        <label className="choice">
          <input
            type="checkbox"
            checked={thread !== undefined}
            onChange={({ target }) => setThread(target.checked ? 'continue' : undefined)}
          />{' '}
          Continue the thread from this fork, so that later runs remember it
        </label>
      )}
      <label className="choice">
        <input type="checkbox" checked={changing} onChange={({ target }) => setChanging(target.checked)} /> Change the
        input
      </label>
      {changing && (
        <Loaded from={graph}>
          {(loaded) => (
            <InputForm
              key={loaded.version}
              run={run}
              graph={loaded}
              problems={problemsOf(action.error)}
              onChange={setInput}
            />
          )}
        </Loaded>
      )}
      <ForecastFacts from={forecast} />
      {doubtful.length > 0 && (
        <DoubtfulEffects
          effects={doubtful}
          runId={run.id}
          answer={effects}
          onChange={(answer) => setGiven({ listed, answer })}
        />
      )}
      <FormFooter action={action} label="Start the fork" placed={changing ? ['input'] : []} />
    </Form>
  )
}
