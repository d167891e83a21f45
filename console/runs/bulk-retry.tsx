import { RotateCw } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import useSWR from 'swr'
import type { BelayClient, RetryFilter, RetryReport } from '../../sdk/client.js'
import { FIXED, useAction } from '../data.js'
import { plural, sentence, shortId } from '../format.js'
import { GraphFilter } from '../graphs/graph-filter.js'
import { href } from '../router.js'
import { useSession } from '../session.js'
import type { FailureGroup, RunFilter } from '../types.js'
import { useClickGuard } from '../ui/click-guard.js'
import { Button, Select } from '../ui/controls.js'
import { Dialog } from '../ui/dialog.js'
import { Field, Form, FormFooter } from '../ui/form.js'
import { Section } from '../ui/layout.js'
import { Loaded, Notice } from '../ui/states.js'
import { Text } from '../ui/text.js'
import { Time } from '../ui/time.js'

type Code = NonNullable<RetryFilter['code']>
type Match = RetryReport['retried'][number] & { message?: string }
/** The fields as typed. Times are local. */
type Draft = { graph: string; code: string; from: string; to: string; overrule: boolean }
type Plan = { filter: RetryFilter; report: RetryReport }

const MOST_LISTED = 10
/** A record, so that the compiler notices a new code. */
const CODES: Record<Code, true> = {
  model_failed: true,
  tool_failed: true,
  timeout: true,
  budget_exceeded: true,
  check_failed: true,
  stuck: true,
  max_turns: true,
  max_rounds: true,
  denied: true,
  rejected: true,
  expression_failed: true,
  routed_to_fail: true,
  terminated: true,
}
export const CODE_OPTIONS = Object.keys(CODES).map((code): [string, string] => [code, sentence(code)])

function filterOf({ graph, code, from, to, overrule }: Draft): RetryFilter {
  if (!graph && !code && !from) throw new Error('Choose a graph, an error, or a time after which the runs failed.')
  const instant = (local: string): string | undefined => (local ? new Date(local).toISOString() : undefined)
  return {
    graph: graph || undefined,
    code: (code || undefined) as Code | undefined,
    failedAfter: instant(from),
    failedBefore: instant(to),
    overrule,
  }
}

async function planOf(client: BelayClient, filter: RetryFilter): Promise<Plan> {
  const report = await client.forecastRetryAll(filter)
  // Runs that fail while the plan is being read are not part of what is confirmed.
  return { filter: { ...filter, failedBefore: report.failedBefore }, report }
}

function Matches({ title, runs }: { title: string; runs: Match[] }): ReactNode {
  if (runs.length === 0) return null
  return (
    <Section title={title}>
      <ul aria-label={title}>
        {runs.slice(0, MOST_LISTED).map(({ id, graph, code, failedAt, message }) => (
          <li key={id}>
            <a href={href(['runs', id])}>
              {graph} {shortId(id)}
            </a>{' '}
            · {sentence(code)} <Time at={failedAt} />
            {message && <div className="small muted">{message}</div>}
          </li>
        ))}
        {runs.length > MOST_LISTED && <li className="muted">and {runs.length - MOST_LISTED} more</li>}
      </ul>
    </Section>
  )
}

type FilterProps = { draft: Draft; onChange(draft: Draft): void; onPlan(plan: Plan): void }

function FilterForm({ draft, onChange, onPlan }: FilterProps): ReactNode {
  const { client } = useSession()
  const action = useAction()
  const set = (change: Partial<Draft>): void => onChange({ ...draft, ...change })
  const find = async (): Promise<void> => {
    onPlan(await planOf(client, filterOf(draft)))
  }
  const time = (name: 'from' | 'to', label: string): ReactNode => (
    <Field label={label} optional>
      {(control) => (
        <input
          {...control}
          type="datetime-local"
          value={draft[name]}
          onChange={({ target }) => set({ [name]: target.value })}
        />
      )}
    </Field>
  )
  return (
    <Form onSubmit={() => action.run(find)}>
      <div className="row">
        <GraphFilter value={draft.graph} onChange={(graph) => set({ graph })} />
        <Select
          label="Error"
          value={draft.code}
          options={[['', 'All errors'], ...CODE_OPTIONS]}
          onChange={(code) => set({ code })}
        />
      </div>
      {time('from', 'Failed after')}
      {time('to', 'Failed before')}
      <label className="choice">
        <input type="checkbox" checked={draft.overrule} onChange={({ target }) => set({ overrule: target.checked })} />
        Also runs that a person rejected or had undone
      </label>
      <FormFooter action={action} label="Find runs" />
    </Form>
  )
}

type ConfirmationProps = { plan: Plan; onBack?(): void; onDone(): void }

function Confirmation({ plan: { filter, report }, onBack, onDone }: ConfirmationProps): ReactNode {
  const { client } = useSession()
  const [done, setDone] = useState<RetryReport>()
  const action = useAction()
  useClickGuard()
  if (done !== undefined) {
    return (
      <div className="stack">
        <Notice tone="good" title={`Retried ${plural(done.retried.length, 'run')}`} />
        <Matches title="Skipped" runs={done.skipped} />
      </div>
    )
  }
  const retry = async (): Promise<void> => {
    setDone(await client.retryAll(filter))
    onDone()
  }
  const back = onBack && <Button onClick={onBack}>Back</Button>
  return (
    <Form onSubmit={() => action.run(retry)}>
      {report.retried.length === 0 && <p>No failed run that matches can be retried.</p>}
      <Matches title="Will be retried" runs={report.retried} />
      <Matches title="Will be skipped" runs={report.skipped} />
      {report.retried.length === 0 ? (
        <div className="actions">{back}</div>
      ) : (
        <FormFooter action={action} label={`Retry ${plural(report.retried.length, 'run')}`}>
          {back}
        </FormFooter>
      )}
    </Form>
  )
}

type GroupProps = { group: FailureGroup; filter: RunFilter; onDone(): void; onClose(): void }

/** Retries a group's runs, and of those only the ones that the page's filters had counted. */
export function GroupRetry({ group, filter, onDone, onClose }: GroupProps): ReactNode {
  const { client } = useSession()
  // A plan is read once for each opening, and never changes under the person who is confirming it.
  const [opening] = useState(Math.random)
  const plan = useSWR(['retry', opening], () => planOf(client, { ...filter, group: group.id }), {
    ...FIXED,
    revalidateOnReconnect: false,
  })
  return (
    <Dialog title="Retry this group" onClose={onClose}>
      <div className="stack">
        <p className="muted">
          <Text text={group.pattern} first={300} />
        </p>
        <Loaded from={plan}>{(loaded) => <Confirmation plan={loaded} onDone={onDone} />}</Loaded>
      </div>
    </Dialog>
  )
}

type Props = { graph: string | undefined; onDone(): void }

function Steps({ graph = '', onDone }: Props): ReactNode {
  const [draft, setDraft] = useState<Draft>({ graph, code: '', from: '', to: '', overrule: false })
  const [plan, setPlan] = useState<Plan>()
  if (plan === undefined) return <FilterForm draft={draft} onChange={setDraft} onPlan={setPlan} />
  return <Confirmation plan={plan} onBack={() => setPlan(undefined)} onDone={onDone} />
}

export function BulkRetry(props: Props): ReactNode {
  const { may } = useSession()
  const [open, setOpen] = useState(false)
  if (!may('submit')) return null
  return (
    <>
      <Button icon={RotateCw} onClick={() => setOpen(true)}>
        Retry failed runs
      </Button>
      {open && (
        <Dialog title="Retry failed runs" onClose={() => setOpen(false)}>
          <Steps {...props} />
        </Dialog>
      )}
    </>
  )
}
