// Runs and nodes as the API shows them.

import type { Budget } from '../core/compile/plan.js'
import type {
  LineWait,
  ModelWait,
  NodeView,
  Run,
  RunPurpose,
  RunStatus,
  RunSummary,
  Usage,
} from '../core/contract/run.js'
import type { Page } from '../core/contract/values.js'
import type { Outcome } from '../core/engine/outcome.js'
import type { Failure } from '../core/errors/failure.js'
import { nameInId } from '../core/people/owner.js'
import { failureGroupOf } from '../core/search/failure-group.js'
import { summariseInput } from '../core/search/input-summary.js'
import { formatDuration } from '../core/values/duration.js'
import type { Json, JsonObject } from '../core/values/json.js'
import type { Sql } from './database.js'
import { paginate } from './paging.js'
import { LIMIT_AND_NAME } from './queued-calls.js'
import { RunNotFound, type RunRow } from './run-transaction.js'
import type { TextBlock } from './text-blocks.js'
import { isUndoing } from './undo.js'
import { Values } from './values.js'

type Spend = Pick<RunRow, 'inputTokens' | 'outputTokens' | 'costUsd' | 'unmeteredCalls' | 'unpricedCalls'>
type SummaryRow = Spend & {
  id: string
  seq: number
  graph: string
  version: string
  status: RunStatus
  input: Json
  error: Failure | null
  waitingFor: ModelWait[] | null
  inLine: LineWait[] | null
  budget: Budget
  attempt: number
  aftermath: RunRow['aftermath']
  thread: string | null
  metadata: JsonObject
  submitter: string
  owner: string
  tenant: string | null
  forkedFrom: string | null
  purpose: RunPurpose | null
  createdAt: Date
  startedAt: Date | null
  updatedAt: Date
  endedAt: Date | null
}

const WAITING_FOR = `case when state = 'active' then (
  select json_agg(waits order by since) from (
    select model, reason, count(*) as calls, min(since) as since, min(gives_up_at) as until
    from model_waits where run_id = runs.id group by model, reason
  ) as waits
) end`

const IN_LINE = `(
  select json_agg(waits order by since) from (
    select ${LIMIT_AND_NAME}, count(*) as calls, min(since) as since from queued_calls where run_id = runs.id group by 1, 2
  ) as waits
)`

const SUMMARY = `id, seq, graph, version, status, error, budget, attempt, aftermath, thread, metadata, submitter,
  purpose, owner, nullif(tenant, '') as tenant, ${WAITING_FOR} as "waitingFor", ${IN_LINE} as "inLine",
  forked_from as "forkedFrom", input_tokens as "inputTokens", output_tokens as "outputTokens", cost_usd as "costUsd",
  unmetered_calls as "unmeteredCalls", unpriced_calls as "unpricedCalls",
  created_at as "createdAt", started_at as "startedAt", updated_at as "updatedAt", ended_at as "endedAt"`

export type LinkToTemporal = (runId: string) => string | null

/** A run's cost in SQL, by the rule of `usageOf`. */
export const KNOWN_COST =
  'case when unpriced_calls = 0 and (unmetered_calls = 0 or runs.cost_usd > 0) then runs.cost_usd end'

/** Unknown is never shown as zero. */
export function usageOf({ inputTokens, outputTokens, costUsd, unmeteredCalls, unpricedCalls }: Spend): Usage {
  const known = (total: number): number | null => (total === 0 && unmeteredCalls > 0 ? null : total)
  return {
    inputTokens: known(inputTokens),
    outputTokens: known(outputTokens),
    costUsd: unpricedCalls > 0 ? null : known(costUsd),
    ...(unmeteredCalls > 0 ? { unmeteredCalls } : {}),
  }
}

const inUtc = (time: string): string => new Date(time).toISOString()

function summaryOf(row: SummaryRow, link: LinkToTemporal): RunSummary {
  const { id, status, error, attempt, thread, metadata, owner, tenant, forkedFrom, purpose } = row
  const { timeMs, ...spend } = row.budget
  return {
    id,
    graph: { name: row.graph, version: row.version },
    status,
    inputSummary: summariseInput(row.input),
    error,
    failureGroup: error && failureGroupOf(row.graph, error),
    waitingFor: (row.waitingFor ?? []).map((wait) => ({ ...wait, since: inUtc(wait.since), until: inUtc(wait.until) })),
    inLine: (row.inLine ?? []).map((wait) => ({ ...wait, since: inUtc(wait.since) })),
    usage: usageOf(row),
    budget: timeMs === undefined ? spend : { ...spend, time: formatDuration(timeMs) },
    attempt,
    undoing: isUndoing(row),
    thread,
    metadata,
    submittedBy: nameInId(row.submitter),
    owner,
    tenant,
    forkedFrom,
    purpose,
    temporal: { workflowId: id, url: link(id) },
    createdAt: row.createdAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    updatedAt: row.updatedAt.toISOString(),
    endedAt: row.endedAt?.toISOString() ?? null,
  }
}

type NodeRow = {
  path: string
  status: NodeView['status']
  visits: number
  origin: string
  outcome: Outcome | null
  gated: boolean
}

const NODES = `select path, status, visits, outcome, (select origin from runs where id = $1),
    exists (select from approvals where run_id = $1 and node = path and approvals.status = 'pending') as gated
  from nodes where run_id = $1`

async function readNodes(sql: Sql, condition: string, values: unknown[]): Promise<NodeRow[]> {
  const rows = await sql.rows<NodeRow>(`${NODES} and ${condition}`, values)
  for (const row of rows) row.outcome = await new Values(sql, row.origin).unpack(row.outcome)
  return rows
}

function viewOf({ status, visits, outcome, gated }: NodeRow, runIsWaiting: boolean): NodeView {
  const view: NodeView = {
    status: status === 'running' && (gated || runIsWaiting) ? 'waiting' : status,
    visits,
    output: null,
  }
  if (outcome?.status === 'succeeded') return { ...view, output: outcome.output, evidence: outcome.evidence }
  if (outcome?.status === 'failed') return { ...view, error: outcome.error }
  return outcome === null ? view : { ...view, cause: outcome.cause }
}

/** `nodeIds` gives the nodes of a run's graph in file order, so that those not reached yet are listed too. */
export async function readRun(
  sql: Sql,
  id: string,
  link: LinkToTemporal,
  nodeIds: (program: string) => Promise<string[]>,
): Promise<Run> {
  const [row] = await sql.rows<SummaryRow & { output: Json; program: string }>(
    `select ${SUMMARY}, input, output, program from runs where id = $1`,
    [id],
  )
  if (row === undefined) throw new RunNotFound(`There is no run ${id}.`)
  const reached = row.startedAt === null ? [] : await readNodes(sql, 'not nested', [id])
  const views = new Map(reached.map((node) => [node.path, viewOf(node, row.status === 'waiting')]))
  const pending: NodeView = { status: 'pending', visits: 0, output: null }
  const nodes = Object.fromEntries((await nodeIds(row.program)).map((node) => [node, views.get(node) ?? pending]))
  return { ...summaryOf(row, link), input: row.input, output: row.output, nodes }
}

/** The nodes inside maps and subgraphs, in the order of their paths as text. */
export async function listNestedNodes(
  sql: Sql,
  runId: string,
  { under = '', after = '', limit }: { under?: string; after?: string; limit: number },
): Promise<Page<NodeView & { path: string }>> {
  const found = await readNodes(
    sql,
    `nested and (starts_with(path, $2 || '.') or starts_with(path, $2 || '[') or $2 = '') and path > $3 order by path limit $4`,
    [runId, under, after, limit + 1],
  )
  const { rows, next } = paginate(found, limit, (row) => row.path)
  return { data: rows.map((row) => ({ path: row.path, ...viewOf(row, false) })), next }
}

/** A page of the runs that meet `where`, newest first. */
export async function readSummaries(
  sql: Sql,
  { where, values, limit }: { where: string; values: unknown[]; limit: number },
  link: LinkToTemporal,
): Promise<Page<RunSummary>> {
  // An input may be megabytes, so its summary stands in for it as soon as the run has been indexed.
  const found = await sql.rows<SummaryRow>(
    `select ${SUMMARY}, coalesce((select to_json(input_summary) from run_search where seq = runs.seq), input) as input
     from runs where ${where} order by seq desc limit $${values.length + 1}`,
    [...values, limit + 1],
  )
  const { rows, next } = paginate(found, limit, (row) => row.seq)
  return { data: rows.map((row) => summaryOf(row, link)), next }
}

export type RunProgress = { id: string; status: RunStatus; lastEvent: number; recentText: TextBlock | null }

/** A run's recent text comes along only if it goes beyond the event that `textAfter` has for that run. */
export function readProgress(sql: Sql, ids: string[], textAfter: (number | undefined)[] = []): Promise<RunProgress[]> {
  return sql.rows(
    `select id, status, last_event as "lastEvent", case when last_event > after then recent_text end as "recentText"
     from unnest($1::text[], $2::int[]) as watched (run_id, after),
       lateral (select id, status, last_event, recent_text from runs where id = run_id offset 0) as run`,
    [ids, textAfter],
  )
}
