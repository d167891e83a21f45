import { type ReactNode, useState } from 'react'
import { v1 } from '../../sdk/request-parts.js'
import { POLL_MS, useAction, useGet, useList } from '../data.js'
import { count, percent, plural, sentence, shortVersion, usd } from '../format.js'
import { go, href, type Query } from '../router.js'
import { isOperator, useSession } from '../session.js'
import { Bars, Chart, Shares } from '../stats/charts.js'
import type { Eval, EvalSummary, Page, Trial } from '../types.js'
import { Button, Select } from '../ui/controls.js'
import { Dialog } from '../ui/dialog.js'
import { Figures, PageHeader } from '../ui/layout.js'
import { Paged } from '../ui/paged.js'
import { ErrorNotice, Loaded, More, Notice } from '../ui/states.js'
import { Status } from '../ui/status.js'
import { type Column, RowLink, Table } from '../ui/table.js'
import { Time } from '../ui/time.js'
import { Comparison } from './comparison.js'
import { EvalStatus, passesOf, UNTIL_ENDED } from './eval-parts.js'
import { RerunForm } from './rerun-form.js'

const MOST_COLUMNS = 8

const TRIAL_COLUMNS: Column<Trial>[] = [
  {
    title: 'Case',
    cell: ({ name, runId, reason }) => (
      <>
        {runId === null ? <span className="clip">{name}</span> : <RowLink to={href(['runs', runId])}>{name}</RowLink>}
        <span className="clip small muted">{reason}</span>
      </>
    ),
  },
  { title: 'Trial', cell: ({ trial }) => trial, numeric: true },
  { title: 'Status', cell: ({ status }) => <Status status={status} /> },
  { title: 'Cost', cell: ({ costUsd }) => usd(costUsd), numeric: true, wideOnly: true },
]

function Trials({ id, finished }: { id: string; finished: boolean }): ReactNode {
  const trials = useList<Trial>(v1('evals', id, 'trials'), { limit: 50 }, { refreshInterval: finished ? 0 : POLL_MS })
  return (
    <>
      <Loaded from={trials}>
        {(rows) => <Table rows={rows} columns={TRIAL_COLUMNS} keyOf={(row) => `${row.case}/${row.trial}`} />}
      </Loaded>
      <More list={trials} />
    </>
  )
}

function Results({ result }: { result: Eval }): ReactNode {
  const { progress, passK, passKIntervals, error, stubbed } = result
  const shares = passK.map((value, index) => ({ label: `pass^${index + 1}`, value, interval: passKIntervals[index] }))
  const hardest = result.cases.toSorted((a, b) => b.finished - b.passed - (a.finished - a.passed))
  return (
    <>
      {error && (
        <Notice tone="bad" title={sentence(error.code)}>
          {error.message}
        </Notice>
      )}
      <Figures
        figures={[
          [
            'Trials passed',
            `${count(progress.passed)} of ${count(progress.finished)}`,
            progress.finished === progress.total
              ? 'all have finished'
              : `${count(progress.total - progress.finished)} not finished`,
          ],
          [`pass^${Math.max(1, passK.length)}`, percent(passK.at(-1) ?? null), 'every trial of a case passes'],
          ['Consistency', percent(result.consistency), 'two trials end alike'],
          ['Cost per success', usd(result.costPerSuccessUsd), `${usd(result.usage.costUsd)} in all`],
        ]}
      />
      <div className="charts">
        <Chart title="Reliability" note="The chance that k trials of a case all pass, with its 95% interval">
          {shares.length > 0 ? (
            <Shares
              shares={
                shares.length > MOST_COLUMNS ? [...shares.slice(0, MOST_COLUMNS - 1), ...shares.slice(-1)] : shares
              }
            />
          ) : (
            <p className="muted">No case has finished.</p>
          )}
        </Chart>
        <Chart title="Cases" note="The most failures first">
          <Paged items={hardest} size={MOST_COLUMNS}>
            {(shown) => (
              <Bars
                whole={result.trials}
                empty="No cases."
                bars={shown.map((each) => ({
                  label: each.name,
                  text: `${each.passed} of ${each.finished}`,
                  parts: passesOf(each),
                }))}
              />
            )}
          </Paged>
        </Chart>
      </div>
      <p className="muted small">
        Checks were {result.checks ? 'on' : 'off'} and rules {result.rules ? 'on' : 'off'}, with{' '}
        {plural(result.lessons.length, 'lesson')} in force.
        {result.rulesKept.length > 0 && ` Rules that still held: ${result.rulesKept.join('; ')}.`}
        {stubbed.length > 0 && ` Not really called: ${stubbed.join(', ')}.`}
      </p>
      <Trials key={result.endedAt} id={result.id} finished={result.endedAt !== null} />
    </>
  )
}

export function EvalPage({ id, query }: { id: string; query: Query }): ReactNode {
  const session = useSession()
  const { client, may } = session
  const reading = useGet<Eval>(v1('evals', id), {}, UNTIL_ENDED)
  const { data: result } = reading
  const baseline = query.baseline ?? result?.baseline ?? undefined
  const [rerunning, setRerunning] = useState(false)
  const siblings = useGet<Page<EvalSummary>>(result && '/v1/evals', { graph: result?.graph.name })
  const others = (siblings.data?.data ?? []).filter((other) => other.id !== id)
  const action = useAction()
  const cancel = async (): Promise<unknown> => reading.mutate(await client.cancelEval(id))
  const options = others.map((other): [string, string] => [
    other.id,
    [other.name, shortVersion(other.graph.version), new Date(other.createdAt).toLocaleString()]
      .filter(Boolean)
      .join(' · '),
  ])
  const actions = (
    <>
      {others.length > 0 && (
        <Select
          label="Baseline"
          value={baseline}
          options={[['', 'Compare with…'], ...options]}
          onChange={(next) => go(['evals', id], { baseline: next })}
        />
      )}
      {result?.endedAt && isOperator(session) && <Button onClick={() => setRerunning(true)}>Run again</Button>}
      {result?.endedAt === null && may('admin') && (
        <Button busy={action.busy} onClick={() => action.run(cancel)}>
          Cancel
        </Button>
      )}
    </>
  )
  return (
    <div className="page">
      <PageHeader
        title={result?.name ?? result?.graph.name ?? 'Eval'}
        parent={['evals', 'Evals']}
        badges={result && <EvalStatus status={result.status} />}
        actions={actions}
      >
        {result && (
          <>
            <a href={href(['graphs', result.graph.name], { version: result.graph.version })}>
              {result.graph.name}, version {shortVersion(result.graph.version)}
            </a>{' '}
            · {plural(result.cases.length, 'case')} × {plural(result.trials, 'trial')} · started{' '}
            <Time at={result.createdAt} /> by {result.submittedBy}
          </>
        )}
      </PageHeader>
      <ErrorNotice error={action.error} />
      {baseline && result && <Comparison result={result} baseline={baseline} />}
      <Loaded from={reading}>{(data) => <Results result={data} />}</Loaded>
      {result && rerunning && (
        <Dialog title="Run this eval again" onClose={() => setRerunning(false)}>
          <RerunForm earlier={result} />
        </Dialog>
      )}
    </div>
  )
}
