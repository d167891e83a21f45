import type { ReactNode } from 'react'
import { describeLine, describeModelWait } from '../../sdk/wording.js'
import { abridge, elapsed, sentence, shortId, usd } from '../format.js'
import { textOf } from '../json.js'
import { href } from '../router.js'
import type { RunSummary } from '../types.js'
import { Status } from '../ui/status.js'
import { type Column, RowLink, Table } from '../ui/table.js'
import { Revealed } from '../ui/text.js'
import { Time } from '../ui/time.js'
import { RunMarks } from './run-marks.js'

const LINE_LENGTH = 240
const MOST_METADATA = 6

function Line({ text, className }: { text: string | undefined; className: string }): ReactNode {
  if (!text) return null
  return (
    <span className={`clip ${className}`}>
      <Revealed text={abridge(text, LINE_LENGTH)} />
    </span>
  )
}

function labelsOf({ metadata, thread }: RunSummary): string {
  const fields = Object.entries(metadata).slice(0, MOST_METADATA)
  const labels = fields.map(([name, value]) => `${name}: ${abridge(textOf(value), 40)}`)
  return [...labels, ...(thread === null ? [] : [`thread ${thread}`])].join(' · ')
}

function waitOf({ waitingFor: [wait], inLine: [line] }: RunSummary): string | undefined {
  if (wait) return `Waiting for ${describeModelWait(wait)}`
  return line && `In line for ${describeLine(line)}`
}

function About({ run }: { run: RunSummary }): ReactNode {
  const { id, graph, inputSummary, error } = run
  const failure = error && `${error.node ?? sentence(error.code)}: ${error.message}`
  return (
    <>
      <span className="row unwrapped run-name">
        <RowLink to={href(['runs', id])}>
          {graph.name} <code className="muted">{shortId(id)}</code>
        </RowLink>
        <RunMarks run={run} />
      </span>
      <Line text={inputSummary} className="small" />
      <Line text={labelsOf(run)} className="small muted" />
      <Line text={waitOf(run)} className="small muted" />
      <Line text={failure ?? undefined} className="small bad" />
      <span className="row narrow-only small muted">
        <Status status={run.status} /> <Time at={run.createdAt} />
      </span>
    </>
  )
}

const COLUMNS: Column<RunSummary>[] = [
  { title: 'Run', cell: (run) => <About run={run} /> },
  { title: 'Status', cell: (run) => <Status status={run.status} />, wideOnly: true },
  {
    title: 'By',
    cell: ({ submittedBy, tenant }) => abridge(tenant === null ? submittedBy : `${submittedBy} of ${tenant}`, 28),
    wideOnly: true,
  },
  { title: 'Time', cell: (run) => elapsed(run, Date.now()), numeric: true, wideOnly: true },
  { title: 'Cost', cell: (run) => usd(run.usage.costUsd), numeric: true, wideOnly: true },
  { title: 'Started', cell: (run) => <Time at={run.createdAt} />, numeric: true, wideOnly: true },
]

export function RunTable({ runs }: { runs: RunSummary[] }): ReactNode {
  return <Table rows={runs} columns={COLUMNS} keyOf={(run) => run.id} />
}
