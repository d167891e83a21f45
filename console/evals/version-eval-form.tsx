// Sets one version against another, on cases that the graph has already.

import { type ReactNode, useState } from 'react'
import useSWR from 'swr'
import { useAction } from '../data.js'
import { plural } from '../format.js'
import { go, href } from '../router.js'
import { type Session, useSession } from '../session.js'
import type { Eval } from '../types.js'
import { Form, FormFooter, SelectField } from '../ui/form.js'
import { Loaded } from '../ui/states.js'

const RECENT_RUNS = 10
const RECENT_EVALS = 20

type Props = { graph: string; version: string; against: string }
type Cases = { id: string; label: string; hint: string; trials: number; start(): Promise<Eval> }

async function findCases({ client, may }: Session, { graph, ...versions }: Props): Promise<Cases[]> {
  const [evals, runs] = await Promise.all([
    client.listEvals({ graph, limit: RECENT_EVALS }),
    may('read') ? client.listRuns({ graph, status: 'succeeded', limit: RECENT_RUNS }) : { data: [] },
  ])
  const twins = evals.data.map(({ baseline }) => baseline)
  const ofEvals = evals.data
    .filter(({ id }) => !twins.includes(id))
    .map(({ id, name, createdAt, progress }) => ({
      id,
      label: `${name ?? 'The eval'} of ${new Date(createdAt).toLocaleString()}`,
      hint: 'Its cases run with its settings, including any tools that it really calls.',
      trials: progress.total,
      start: () => client.rerunEval(id, versions),
    }))
  const cases = runs.data.map(({ id }) => ({ fromRun: id }))
  const ofRuns = {
    id: 'runs',
    label: `The last ${plural(cases.length, 'run')} that succeeded`,
    hint: 'A trial passes if its run succeeds, whatever its result. Tools that change something are not really called.',
    trials: cases.length,
    start: () => client.startEval({ graph, ...versions, cases }),
  }
  return cases.length > 0 ? [...ofEvals, ofRuns] : ofEvals
}

export function VersionEvalForm(props: Props): ReactNode {
  const session = useSession()
  const found = useSWR(['cases', props], () => findCases(session, props))
  const [picked, setPicked] = useState<Cases>()
  const action = useAction()
  const start = async (cases: Cases): Promise<void> => {
    // After a lost reply the list may get the new eval at its top. A second press has to send the same request.
    setPicked(cases)
    go(['evals', (await cases.start()).id])
  }
  return (
    <Loaded from={found}>
      {(all) => {
        const chosen = picked ?? all[0]
        if (chosen === undefined) {
          return (
            <p>
              This graph has no eval or successful run to take cases from. Write some under{' '}
              <a href={href(['evals'], { graph: props.graph })}>Evals</a>.
            </p>
          )
        }
        return (
          <Form onSubmit={() => action.run(() => start(chosen))}>
            <SelectField
              label="Cases"
              hint={chosen.hint}
              value={chosen.id}
              options={all.map(({ id, label }) => [id, label])}
              onChange={(id) => setPicked(all.find((each) => each.id === id))}
            />
            <FormFooter action={action} label={`Run ${plural(2 * chosen.trials, 'trial')}`} />
          </Form>
        )
      }}
    </Loaded>
  )
}
