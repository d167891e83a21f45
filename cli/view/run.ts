import type { Run, RunEvent, RunSummary } from '../../core/contract/run.js'
import type { FailureGroup } from '../../core/contract/run-search.js'
import { summariseInput } from '../../core/search/input-summary.js'
import { describeLine, describeModelWait } from '../../sdk/wording.js'
import { describeMissingWorker } from './event.js'
import { block, describeUsage, dollars, indent, localTime, oneLine, table } from './text.js'

export function describeFailure({ code, layer, node, message }: NonNullable<Run['error']>): string {
  return `${code} (${layer} layer)${node === null ? '' : ` at ${node}`}: ${oneLine(message, 2000)}`
}

/** An event's name may come from a run's input, and the command is there to be pasted into a shell. */
export function signalCommand(runId: string, event: string): string {
  const word = /^[\w.:/@-]+$/.test(event) ? event : `'${event.replaceAll("'", "'\\''")}'`
  return `belay signal ${runId} ${event.startsWith('-') ? '-- ' : ''}${word}`
}

export function describeRun(run: Run, missingWorkers: RunEvent[]): string {
  const facts = [
    ['Run', run.id],
    ['Graph', `${run.graph.name}, version ${run.graph.version}`],
    ['Status', run.attempt > 1 ? `${run.status}, attempt ${run.attempt}` : run.status],
    ...run.inLine.map((wait) => ['In line for', `${describeLine(wait)} (${wait.calls} waiting)`]),
    ...run.waitingFor.map((wait) => ['Waits for', `${describeModelWait(wait)}, until ${localTime(wait.until)}`]),
    ...missingWorkers.map(({ node, data }) => ['Waits for', `${describeMissingWorker(data)} (at ${node})`]),
    ...(run.undoing ? [['Effects', 'being undone']] : []),
    ['Submitted', `${localTime(run.createdAt)} by ${run.submittedBy}`],
    ['Owner', run.owner],
    ...(run.tenant === null ? [] : [['Tenant', run.tenant]]),
    ...(run.purpose === null ? [] : [['Purpose', run.purpose]]),
    ...(run.forkedFrom === null ? [] : [['Forked from', run.forkedFrom]]),
    ...(run.failureGroup === null ? [] : [['Failure group', run.failureGroup]]),
    ['Usage', describeUsage(run.usage)],
    ...(run.temporal.url === null ? [] : [['Temporal', run.temporal.url]]),
  ]
  const shown = (status: string): string => (status === 'running' && run.status === 'paused' ? 'paused' : status)
  const nodes = Object.entries(run.nodes).map(([id, { status, visits, error, cause }]) => [
    id,
    visits > 1 ? `${shown(status)}, ${visits} visits` : shown(status),
    error?.message ?? cause ?? '',
  ])
  return [
    table(facts),
    block('Input', run.input),
    ...(Object.keys(run.metadata).length === 0 ? [] : [block('Metadata', run.metadata)]),
    `Nodes:\n${indent(table(nodes))}`,
    ...(run.error === null ? [] : [`Error: ${describeFailure(run.error)}`]),
    ...(run.status === 'succeeded' ? [block('Output', run.output)] : []),
  ].join('\n\n')
}

function stateOf({ status, error, undoing, waitingFor: [wait] }: RunSummary): string {
  const notes = [undoing && 'undoing', wait && `waits for the model ${wait.model}`].filter(Boolean)
  return [error === null ? status : `${status} (${error.code})`, ...notes].join(', ')
}

function aboutOf({ inputSummary, metadata, error }: RunSummary): string {
  const parts = [oneLine(inputSummary, 70), oneLine(summariseInput(metadata), 50), error && oneLine(error.message, 90)]
  return parts.filter(Boolean).join(' | ')
}

export function listRuns(runs: RunSummary[]): string {
  const rows = runs.map((run) => {
    const marks = [run.purpose, run.forkedFrom && 'fork'].filter(Boolean).join(', ')
    const graph = marks === '' ? run.graph.name : `${run.graph.name} (${marks})`
    return [run.id, graph, stateOf(run), localTime(run.createdAt), dollars(run.usage.costUsd), aboutOf(run)]
  })
  return table([['ID', 'GRAPH', 'STATUS', 'SUBMITTED', 'COST', 'ABOUT'], ...rows])
}

export function listFailures(groups: FailureGroup[]): string {
  const rows = groups.map(({ id, runs, graph, node, code, lastFailedAt, pattern }) => [
    id,
    String(runs),
    graph,
    node ?? '-',
    code,
    localTime(lastFailedAt),
    oneLine(pattern, 160),
  ])
  return table([['GROUP', 'RUNS', 'GRAPH', 'NODE', 'CODE', 'LAST', 'MESSAGE'], ...rows])
}
