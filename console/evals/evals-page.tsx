import { FlaskConical } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { LIVE, useList } from '../data.js'
import { count, shortVersion, usd } from '../format.js'
import { GraphFilter } from '../graphs/graph-filter.js'
import { go, href, type Query } from '../router.js'
import { isOperator, useSession } from '../session.js'
import { Meter } from '../stats/charts.js'
import type { EvalSummary } from '../types.js'
import { Button } from '../ui/controls.js'
import { Dialog } from '../ui/dialog.js'
import { PageHeader } from '../ui/layout.js'
import { Empty, Loaded, More } from '../ui/states.js'
import { type Column, RowLink, Table } from '../ui/table.js'
import { Time } from '../ui/time.js'
import { EvalForm } from './eval-form.js'
import { EvalStatus, passesOf } from './eval-parts.js'

const COLUMNS: Column<EvalSummary>[] = [
  {
    title: 'Eval',
    cell: ({ id, name, graph }) => (
      <>
        <RowLink to={href(['evals', id])}>{name ?? graph.name}</RowLink>
        <span className="clip small muted">
          {name ? graph.name : 'version'} {shortVersion(graph.version)}
        </span>
      </>
    ),
  },
  { title: 'Status', cell: ({ status }) => <EvalStatus status={status} /> },
  {
    title: 'Trials',
    cell: ({ progress }) => <Meter parts={passesOf(progress)} whole={progress.total} />,
    wideOnly: true,
  },
  {
    title: 'Passed',
    cell: ({ progress }) => `${count(progress.passed)} of ${count(progress.finished)}`,
    numeric: true,
  },
  { title: 'Cost', cell: ({ usage }) => usd(usage.costUsd), numeric: true, wideOnly: true },
  { title: 'Started', cell: ({ createdAt }) => <Time at={createdAt} />, numeric: true, wideOnly: true },
]

export function EvalsPage({ query: { graph } }: { query: Query }): ReactNode {
  const session = useSession()
  const list = useList<EvalSummary>('/v1/evals', { graph }, LIVE)
  const [starting, setStarting] = useState(false)
  const actions = (
    <>
      <GraphFilter value={graph} onChange={(next) => go(['evals'], { graph: next })} />
      {isOperator(session) && (
        <Button tone="primary" onClick={() => setStarting(true)}>
          New eval
        </Button>
      )}
    </>
  )
  return (
    <div className="page">
      <PageHeader title="Evals" actions={actions}>
        How reliably a graph gets the same cases right.
      </PageHeader>
      <Loaded from={list}>
        {(evals) =>
          evals.length > 0 ? (
            <Table rows={evals} columns={COLUMNS} keyOf={({ id }) => id} />
          ) : (
            <Empty icon={FlaskConical} title="No evals yet">
              {isOperator(session) ? (
                <>
                  Start one here, or from a file of cases with <code>belay eval</code>.
                </>
              ) : (
                'The operator starts them.'
              )}
            </Empty>
          )
        }
      </Loaded>
      <More list={list} />
      {starting && (
        <Dialog title="New eval" onClose={() => setStarting(false)}>
          <EvalForm graph={graph} />
        </Dialog>
      )}
    </div>
  )
}
