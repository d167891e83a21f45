import { ChartNoAxesColumn } from 'lucide-react'
import { type ReactNode, useMemo } from 'react'
import { v1 } from '../../sdk/request-parts.js'
import { useGet } from '../data.js'
import { count, duration, percent, plural, sentence, shortVersion, UNKNOWN, usd } from '../format.js'
import { go, type Query } from '../router.js'
import type { GraphStats } from '../types.js'
import { Chips } from '../ui/controls.js'
import { Figures } from '../ui/layout.js'
import { Empty, Loaded } from '../ui/states.js'
import { type Column, Table } from '../ui/table.js'
import { type Bar, Bars, Chart, Legend, Meter, type Part } from './charts.js'

type NodeRow = GraphStats['nodes'][string] & { path: string }

const DAY_MS = 86_400_000
const MOST_BARS = 10
const PERIODS: [string, string][] = [
  ['', 'All time'],
  ['30', '30 days'],
  ['7', '7 days'],
  ['1', '24 hours'],
]

const NODE_COLUMNS: Column<NodeRow>[] = [
  { title: 'Node', cell: ({ path }) => <strong className="clip">{path}</strong> },
  { title: 'Times run', cell: ({ executions }) => count(executions), numeric: true },
  { title: 'Succeeded', cell: ({ successRate }) => percent(successRate), numeric: true },
  { title: 'Retried', cell: ({ retryRate }) => percent(retryRate), numeric: true, wideOnly: true },
  { title: 'Visited again', cell: ({ sendBackRate }) => percent(sendBackRate), numeric: true, wideOnly: true },
  { title: 'Median time', cell: ({ durationMs }) => duration(durationMs.p50), numeric: true, wideOnly: true },
  { title: 'Total cost', cell: ({ costUsd }) => usd(costUsd.total), numeric: true, wideOnly: true },
]

function outcomesOf({ succeeded, failed, cancelled, unfinished }: GraphStats): Part[] {
  return [
    { label: 'Succeeded', value: succeeded, tone: 'good' },
    { label: 'Failed', value: failed, tone: 'bad' },
    { label: 'Cancelled', value: cancelled, tone: 'neutral' },
    { label: 'Unfinished', value: unfinished, tone: 'warning' },
  ]
}

function largest(nodes: NodeRow[], pick: (node: NodeRow) => number | null, print: (value: number) => string): Bar[] {
  return nodes
    .map((node) => ({ label: node.path, value: pick(node) ?? 0 }))
    .filter(({ value }) => value > 0)
    .sort((a, b) => b.value - a.value)
    .map(({ label, value }) => ({ label, text: print(value), parts: [{ label, value, tone: 'info' }] }))
}

/** A chart's note, which says so if the chart leaves some out. */
function noting(all: unknown[], note?: string): string | undefined {
  if (all.length <= MOST_BARS) return note
  return [note, `Shows ${MOST_BARS} of ${count(all.length)}`].filter(Boolean).join('. ')
}

function spending({ costUsd, learningCostUsd }: GraphStats): string {
  if (costUsd === null || learningCostUsd === null) return 'unknown, as a call had no price'
  const inAll = `${usd(costUsd + learningCostUsd)} in all`
  return learningCostUsd > 0 ? `${inAll}, ${usd(learningCostUsd)} of it on lessons` : inAll
}

function Report({ stats, live }: { stats: GraphStats; live: string }): ReactNode {
  if (stats.runs === 0)
    return (
      <Empty icon={ChartNoAxesColumn} title="No runs to count">
        Stats appear once this graph has run.
      </Empty>
    )
  const nodes = Object.entries(stats.nodes).map(([path, node]) => ({ path, ...node }))
  const times = largest(nodes, (node) => node.durationMs.p50, duration)
  const costs = largest(nodes, (node) => node.costUsd.total, usd)
  const unpriced = nodes.filter(({ costUsd }) => costUsd.total === null).length
  const costNote = `Total for each node, with the nodes inside it${unpriced > 0 ? `. Unknown for ${plural(unpriced, 'node')}` : ''}`
  const failures = stats.failures.slice(0, MOST_BARS).map(
    ({ code, layer, node, runs }): Bar => ({
      label: `${sentence(code)}${node ? ` at ${node}` : ''} (${layer})`,
      text: plural(runs, 'run'),
      parts: [{ label: code, value: runs, tone: 'bad' }],
    }),
  )
  const checks = stats.checks.map(
    ({ node, check, passed, failed, neverFails }): Bar => ({
      label: `${node} · ${check === 'schema' ? check : `check ${Number(check) + 1}`}`,
      text: neverFails ? `never fails in ${count(passed)}` : `failed ${count(failed)} of ${count(passed + failed)}`,
      parts: [
        { label: 'Passed', value: passed, tone: 'good' },
        { label: 'Failed', value: failed, tone: 'bad' },
      ],
    }),
  )
  const rules = stats.rules.slice(0, MOST_BARS).map(
    ({ node, tool, rule, stopped, corrected }): Bar => ({
      label: `${node} · ${tool} · ${rule}`,
      text: `stopped ${count(stopped)}, ${count(corrected)} corrected`,
      parts: [
        { label: 'Corrected', value: corrected, tone: 'good' },
        { label: 'Not corrected', value: stopped - corrected, tone: 'bad' },
      ],
    }),
  )
  const versions = stats.versions.slice(0, MOST_BARS).map(
    ({ version, succeeded, failed, successRate, costPerSuccessUsd }): Bar => ({
      label: `${shortVersion(version)}${version === live ? ' (live)' : ''}`,
      text: `${percent(successRate)} of ${count(succeeded + failed)} · ${usd(costPerSuccessUsd)}`,
      parts: [{ label: 'Succeeded', value: successRate ?? 0, tone: 'good' }],
    }),
  )
  return (
    <>
      <Figures
        figures={[
          [
            'Success rate',
            percent(stats.successRate),
            `${count(stats.succeeded)} of ${count(stats.succeeded + stats.failed)} that succeeded or failed`,
          ],
          ['Cost per success', usd(stats.costPerSuccessUsd), spending(stats)],
          [
            'Time to success',
            duration(stats.durationMs.p50),
            stats.durationMs.p95 === null ? undefined : `median; 95% within ${duration(stats.durationMs.p95)}`,
          ],
          [
            'Decisions per success',
            stats.decisionsPerSuccess?.toLocaleString('en-US', { maximumSignificantDigits: 2 }) ?? UNKNOWN,
            stats.waitingMsPerSuccess === null ? undefined : `${duration(stats.waitingMsPerSuccess)} of waiting`,
          ],
        ]}
      />
      <div className="charts">
        <Chart title="Outcomes" note={plural(stats.runs, 'run')}>
          <Meter parts={outcomesOf(stats)} whole={stats.runs} />
          <Legend parts={outcomesOf(stats)} />
        </Chart>
        <Chart
          title="Why runs failed"
          note={noting(
            stats.failures,
            stats.repeatFailureRate === null
              ? undefined
              : `${percent(stats.repeatFailureRate)} of mistakes had been made before`,
          )}
        >
          <Bars bars={failures} empty="No run has failed." />
        </Chart>
        <Chart
          title="Where the time goes"
          note={noting(times, 'Median for each node, with its waits and the nodes inside it')}
        >
          <Bars bars={times.slice(0, MOST_BARS)} empty="No node has finished." />
        </Chart>
        <Chart title="Where the money goes" note={noting(costs, costNote)}>
          <Bars bars={costs.slice(0, MOST_BARS)} empty="No cost is known." />
        </Chart>
        <Chart title="Checks" note="How often each one catches something">
          <Bars bars={checks} empty="No check has run." />
        </Chart>
        <Chart title="Rules" note={noting(stats.rules, 'What each one stopped, and whether the agent put it right')}>
          <Bars bars={rules} empty="No rule has stopped a call." />
        </Chart>
        <Chart title="Versions" note={noting(stats.versions, 'Success rate, and cost per success')}>
          <Bars whole={1} bars={versions} empty="No version has run." />
        </Chart>
      </div>
      {nodes.length > 0 && <Table rows={nodes} columns={NODE_COLUMNS} keyOf={({ path }) => path} />}
    </>
  )
}

export function Stats({ name, live, query }: { name: string; live: string; query: Query }): ReactNode {
  const { version, days = '' } = query
  const since = useMemo(
    () => (/^\d{1,4}$/.test(days) ? new Date(Date.now() - Number(days) * DAY_MS).toISOString() : undefined),
    [days],
  )
  const stats = useGet<GraphStats>(v1('graphs', name, 'stats'), { version, since })
  return (
    <>
      <Chips current={days} choices={PERIODS} onChange={(next) => go(['graphs', name], { ...query, days: next })} />
      <Loaded from={stats}>{(data) => <Report stats={data} live={live} />}</Loaded>
    </>
  )
}
