import { MessagesSquare } from 'lucide-react'
import type { ReactNode } from 'react'
import { count } from '../format.js'
import { href, type Query } from '../router.js'
import type { RunView } from '../runs/live-run.js'
import type { ModelCall } from '../types.js'
import { Empty, Loaded, More } from '../ui/states.js'
import { Status } from '../ui/status.js'
import { type Column, RowLink, Table } from '../ui/table.js'
import { CallView } from './call-view.js'
import { callLink, changesOf, titleOf, useCalls } from './calls.js'

const WITHOUT_REQUEST: Record<string, string> = {
  recording: 'from a recording',
  earlier_release: 'made by an earlier release',
  unsent: 'not sent',
}

function columnsOf(runId: string, node: string | undefined): Column<ModelCall>[] {
  return [
    {
      title: 'Call',
      cell: (call) => (
        <>
          <RowLink to={callLink(runId, call.id, node)}>
            {titleOf(call)} · {call.node}
          </RowLink>
          <div className="muted small">
            {[call.model, WITHOUT_REQUEST[call.source ?? ''], changesOf(call)].filter(Boolean).join(' · ')}
          </div>
        </>
      ),
    },
    { title: 'Status', cell: ({ status }) => <Status status={status} /> },
    { title: 'Tokens in', cell: ({ inputTokens }) => count(inputTokens), numeric: true, wideOnly: true },
  ]
}

function CallList({
  view: { run, log },
  node,
  revision,
}: {
  view: RunView
  node?: string
  revision: string
}): ReactNode {
  const list = useCalls(run.id, undefined, revision)
  const hasKept = [...log.nodes.values()].some(({ reused }) => reused)
  return (
    <div className="scrolls padded stack">
      {run.forkedFrom && hasKept && (
        <p className="muted">
          The calls behind the results that this fork kept are in{' '}
          <a href={href(['runs', run.forkedFrom], { view: 'calls' })}>the run that it was forked from</a>.
        </p>
      )}
      <Loaded from={list}>
        {(calls) =>
          calls.length > 0 ? (
            <Table rows={calls} columns={columnsOf(run.id, node)} keyOf={({ id }) => id} />
          ) : (
            <Empty icon={MessagesSquare} title="No model calls">
              Each request to a model appears here, as it was sent.
            </Empty>
          )
        }
      </Loaded>
      <More list={list} />
    </div>
  )
}

export function RunCalls({ view, query: { call, node } }: { view: RunView; query: Query }): ReactNode {
  const { id, updatedAt } = view.run
  if (call === undefined) return <CallList view={view} node={node} revision={updatedAt} />
  return <CallView key={call} runId={id} id={call} node={node} revision={updatedAt} />
}
