import { type ReactNode, useId } from 'react'
import useSWR from 'swr'
import { allPages, type BelayClient } from '../../sdk/client.js'
import { FIXED, useAction, useFollowing } from '../data.js'
import { plural } from '../format.js'
import { useSession } from '../session.js'
import type { Effect, Run } from '../types.js'
import { useClickGuard } from '../ui/click-guard.js'
import { Form, FormFooter } from '../ui/form.js'
import { Section } from '../ui/layout.js'
import { Loaded } from '../ui/states.js'
import { EffectList } from './effect-list.js'

type Plan = { undo: Effect[]; stand: Effect[] }
type Props = { run: Run; onDone(run: Run): void }

/** Whether this key can undo anything of the run now. It asks again whenever `revision` changes. */
export function useUndoable(run: Run, revision: unknown): boolean {
  const { client, may } = useSession()
  const possible = may('submit') && run.endedAt !== null && !run.undoing
  const { data } = useFollowing(possible ? ['undoable', run.id] : null, revision, () => client.forecastUndo(run.id))
  return data !== undefined && data.data.length > 0
}

async function readPlan(client: BelayClient, id: string): Promise<Plan> {
  const { data: undo } = await client.forecastUndo(id)
  const planned = new Set(undo.map((effect) => effect.id))
  const stand: Effect[] = []
  for await (const effect of allPages((after) => client.listEffects(id, { after }))) {
    if (effect.status !== 'undone' && !planned.has(effect.id)) stand.push(effect)
  }
  return { undo, stand }
}

function Confirmation({ run, onDone, plan: { undo, stand } }: Props & { plan: Plan }): ReactNode {
  const { client } = useSession()
  const action = useAction()
  useClickGuard()
  if (undo.length === 0) return <p>There is nothing left to undo.</p>
  return (
    <Form onSubmit={() => action.run(async () => onDone(await client.undo(run.id)))}>
      <p>Each undo is a tool call, and may need an approval of its own. If one fails, a person is asked.</p>
      <Section title="Will be undone, in this order">
        <EffectList label="Will be undone" effects={undo} runId={run.id} />
      </Section>
      {stand.length > 0 && (
        <Section title="Will stand">
          <EffectList label="Will stand" effects={stand} runId={run.id} />
        </Section>
      )}
      <FormFooter action={action} label={`Undo ${plural(undo.length, 'effect')}`} danger />
    </Form>
  )
}

export function UndoForm({ run, onDone }: Props): ReactNode {
  const { client } = useSession()
  // Each opening has a key of its own, so that a plan from an earlier one is never up for confirmation.
  const plan = useSWR(['undo', run.id, useId()], () => readPlan(client, run.id), FIXED)
  return <Loaded from={plan}>{(loaded) => <Confirmation run={run} onDone={onDone} plan={loaded} />}</Loaded>
}
