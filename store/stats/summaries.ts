// Takes ended runs into the tables that stats read. It happens after the run, so that no step waits for it.

import { groupBy } from '../../core/collections/group-by.js'
import { acrossItems } from '../../core/compile/node-paths.js'
import type { RunPurpose } from '../../core/contract/run.js'
import type { Failure } from '../../core/errors/failure.js'
import type { Mistake } from '../../core/lessons/mistakes.js'
import type { Facts, NodeSpend, TimedEvent } from '../../core/stats/facts.js'
import type { RuleFact } from '../../core/stats/rule-facts.js'
import { json, lockName, type Sql, type Transaction } from '../database.js'
import { queueJob } from '../work-queue.js'

export type EndedRun = {
  id: string
  graph: string
  program: string
  purpose: RunPurpose | null
  status: 'succeeded' | 'failed' | 'cancelled'
  attempt: number
  error: Failure | null
  /** The events up to here were taken in after an earlier attempt. */
  summarisedEvent: number
  lastEvent: number
}

const DUE = `state in ('succeeded', 'failed', 'cancelled') and summarised_attempt < attempt`
const MOST_RUNS = 200
/** A batch ends with the run that passes this many events. */
const MOST_EVENTS = 20_000
/** An event that carries more, in a call's arguments, is read without its data. */
const MOST_EVENT_BYTES = 256 * 1024

/** The next batch. Another API may take it first. */
export function listEndedRuns(sql: Sql): Promise<{ id: string; program: string }[]> {
  return sql.rows(
    `select id, program from (
       select id, program, sum(last_event) over (order by seq) - last_event as events_before
       from (select id, program, seq, last_event from runs where ${DUE} order by seq limit $1) as due
     ) as sized where events_before < $2`,
    [MOST_RUNS, MOST_EVENTS],
  )
}

/** One API at a time, since whether a mistake is a repeat depends on those stored before it. */
export function claimEndedRuns(sql: Transaction, ids: string[]): Promise<EndedRun[]> {
  lockName(sql, 'belay summaries')
  return sql.rows(
    `select id, graph, program, purpose, status, attempt, error,
       summarised_event as "summarisedEvent", last_event as "lastEvent"
     from runs where id = any($1) and ${DUE} order by seq for no key update`,
    [ids],
  )
}

export async function readTimedEvents(sql: Sql, runIds: string[]): Promise<Map<string, TimedEvent[]>> {
  const rows = await sql.rows<TimedEvent & { runId: string }>(
    `select run_id as "runId", seq, type, node, round(extract(epoch from at) * 1000) as at,
       case when octet_length(data::text) <= $2 then data else '{}' end as data
     from events where run_id = any($1) and type <> 'model.delta' order by run_id, seq`,
    [runIds, MOST_EVENT_BYTES],
  )
  return groupBy(rows, ({ runId }) => runId)
}

export async function readSpends(sql: Sql, runIds: string[]): Promise<Map<string, NodeSpend[]>> {
  const rows = await sql.rows<NodeSpend & { runId: string }>(
    `select run_id as "runId", node, case when not bool_or(settled and cost_usd is null) then sum(cost_usd) end as "costUsd"
     from ledger where run_id = any($1) group by run_id, node`,
    [runIds],
  )
  return groupBy(rows, ({ runId }) => runId)
}

const OF_RUN = 'select id, graph, version, created_at'

/** Replaces what an earlier attempt left. */
export function saveFacts(sql: Transaction, run: EndedRun, { decisions, waitingMs, nodes, checks }: Facts): void {
  if (run.summarisedEvent > 0) {
    for (const table of ['run_facts', 'node_facts', 'check_facts']) {
      sql.write(`delete from ${table} where run_id = $1`, [run.id])
    }
  }
  const { layer, code, node } = run.error ?? {}
  sql.write(`insert into run_facts ${OF_RUN}, $2, $3, $4, $5, $6, tenant from runs where id = $1`, [
    run.id,
    decisions,
    waitingMs,
    layer,
    code,
    node && acrossItems(node),
  ])
  sql.write(
    `insert into node_facts ${OF_RUN}, fact.*, tenant from runs, json_to_recordset($2) as fact
       (node text, succeeded bool, retried bool, "sentBack" bool, "durationMs" float8, "costUsd" float8) where id = $1`,
    [run.id, json(nodes)],
  )
  if (checks.length === 0) return
  sql.write(
    `insert into check_facts ${OF_RUN}, fact.*, tenant from runs, json_to_recordset($2) as fact
       (node text, name text, passed int, failed int) where id = $1`,
    [run.id, json(checks)],
  )
}

export function saveRuleFacts(sql: Transaction, run: EndedRun, facts: RuleFact[]): void {
  if (run.summarisedEvent > 0) sql.write('delete from rule_facts where run_id = $1', [run.id])
  if (facts.length === 0) return
  sql.write(
    `insert into rule_facts ${OF_RUN}, tenant, fact.* from runs, json_to_recordset($2) as fact
       (node text, tool text, rule text, stopped int, corrected int) where id = $1`,
    [run.id, json(facts)],
  )
}

export function saveMistake(sql: Transaction, run: EndedRun, mistake: Mistake): void {
  const values = [run.id, mistake.signature]
  sql.write(
    `insert into mistakes ${OF_RUN}, $2, exists (select from mistakes where graph = runs.graph and tenant = runs.tenant and signature = $2), $3, tenant
     from runs where id = $1 on conflict do nothing`,
    [...values, json(mistake)],
  )
  if (mistake.teach === undefined) return
  sql.write(
    `insert into proposals (source_run_id, graph, version, created_at, signature, tenant) ${OF_RUN}, $2, tenant from runs where id = $1
     on conflict (graph, tenant, signature) do update set source_run_id = excluded.source_run_id
       where proposals.source_run_id is null and proposals.lesson_id is null`,
    values,
  )
}

export function markSummarised(sql: Transaction, runs: EndedRun[]): void {
  sql.write('update runs set summarised_attempt = attempt, summarised_event = last_event where id = any($1)', [
    runs.map(({ id }) => id),
  ])
}

export const TRACE_TASK = 'trace'

/** A stretch of a run's events that has yet to reach the OpenTelemetry collector. */
export type TraceExport = { runId: string; afterEvent: number; lastEvent: number; queuedAt: string }

export function queueTrace(sql: Transaction, { id: runId, summarisedEvent: afterEvent, lastEvent }: EndedRun): void {
  const payload: TraceExport = { runId, afterEvent, lastEvent, queuedAt: new Date().toISOString() }
  queueJob(sql, { task: TRACE_TASK, key: `${runId} ${afterEvent}`, payload })
}

type TracedRun = { graph: string; version: string; traceparent: string | null }

export async function findTracedRun(sql: Sql, id: string): Promise<TracedRun | undefined> {
  return (await sql.rows<TracedRun>('select graph, version, traceparent from runs where id = $1', [id]))[0]
}
