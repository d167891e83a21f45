import type { CheckStats, GraphStats, NodeStats, RuleStats } from '../../core/contract/stats.js'
import { ratio } from '../../core/evals/estimates.js'
import type { Scope } from '../../core/people/scope.js'
import type { Sql } from '../database.js'
import { filters } from '../paging.js'
import { rowsIn } from '../scope.js'

type StatsFilter = { graph: string; tenant?: string; version?: string; since?: Date; until?: Date }

/** Percentiles need a sort, so they are taken from this many of the newest rows. Counts and totals use all. */
const PERCENTILE_ROWS = 10_000
const PASSES_WITHOUT_FAILURE = 30
const MOST_CAUSES = 100

type Select = <Row>(query: (where: string) => string) => Promise<Row[]>

type Counts = Pick<GraphStats, 'runs' | 'succeeded' | 'failed' | 'cancelled' | 'costUsd'>
type Outcomes = Omit<GraphStats['versions'][number], 'version'>
type PerVersion<Row> = Row & { version: string }

const ofEnded = (column: string): string => `coalesce(sum(${column}) filter (where ended_at is not null), 0)`

function readCounts(select: Select): Promise<PerVersion<Counts>[]> {
  return select(
    (where) => `select version, count(*) as runs, count(*) filter (where state = 'succeeded') as succeeded,
       count(*) filter (where state = 'failed') as failed, count(*) filter (where state = 'cancelled') as cancelled,
       case when ${ofEnded('unpriced_calls')} = 0 and (${ofEnded('unmetered_calls')} = 0 or ${ofEnded('cost_usd')} > 0)
         then ${ofEnded('cost_usd')} end as "costUsd"
     from runs where ${where} and purpose is null group by version order by max(seq) desc`,
  )
}

function readLearningCosts(select: Select): Promise<PerVersion<{ costUsd: number | null }>[]> {
  return select(
    (where) => `select version, case when count(cost_usd) = count(*) then sum(cost_usd) end as "costUsd"
     from proposals where ${where} and lesson_id is not null group by version`,
  )
}

/** Unknown if any part is. */
function total(amounts: (number | null)[]): number | null {
  return amounts.reduce((sum, amount) => (sum === null || amount === null ? null : sum + amount), 0)
}

function outcomesOf(counts: Counts[], learning: { costUsd: number | null }[]): Outcomes {
  const sum = (field: Exclude<keyof Counts, 'costUsd'>): number => total(counts.map((row) => row[field])) ?? 0
  const [runs, succeeded, failed, cancelled] = [sum('runs'), sum('succeeded'), sum('failed'), sum('cancelled')]
  const costUsd = total(counts.map((row) => row.costUsd))
  const learningCostUsd = total(learning.map((row) => row.costUsd))
  return {
    runs,
    succeeded,
    failed,
    cancelled,
    unfinished: runs - succeeded - failed - cancelled,
    successRate: ratio(succeeded, succeeded + failed),
    costUsd,
    learningCostUsd,
    costPerSuccessUsd: ratio(total([costUsd, learningCostUsd]), succeeded),
  }
}

const percentiles = (column: string): string => `percentile_cont(array[0.5, 0.95]) within group (order by ${column})`
const named = (pair: number[] | null | undefined): NodeStats['durationMs'] => ({
  p50: pair?.[0] ?? null,
  p95: pair?.[1] ?? null,
})

async function readDurations(select: Select): Promise<GraphStats['durationMs']> {
  const [row] = await select<{ pair: number[] | null }>(
    (where) => `select ${percentiles('ms')} as pair from (
       select extract(epoch from ended_at - created_at) * 1000 as ms from runs
       where ${where} and purpose is null and state = 'succeeded' order by seq desc limit ${PERCENTILE_ROWS}
     ) as newest`,
  )
  return named(row?.pair)
}

type NodeRow = Omit<NodeStats, 'durationMs' | 'costUsd'> & {
  node: string
  total: number | null
  durations: number[] | null
  costs: number[] | null
}

async function readNodes(select: Select): Promise<GraphStats['nodes']> {
  const rows = await select<NodeRow>(
    (where) => `select * from (
       select node, count(*) as executions, avg(succeeded::int) as "successRate", avg(retried::int) as "retryRate",
         avg(sent_back::int) as "sendBackRate", case when count(cost_usd) = count(*) then sum(cost_usd) end as total
       from node_facts where ${where} group by node
     ) as totals, lateral (
       select ${percentiles('duration_ms')} as durations, ${percentiles('cost_usd')} as costs from (
         select duration_ms, cost_usd from node_facts where ${where} and node = totals.node
         order by created_at desc limit ${PERCENTILE_ROWS}
       ) as newest
     ) as spread order by node`,
  )
  return Object.fromEntries(
    rows.map(({ node, total, durations, costs, ...rates }) => [
      node,
      { ...rates, durationMs: named(durations), costUsd: { ...named(costs), total } },
    ]),
  )
}

function readChecks(select: Select): Promise<CheckStats[]> {
  return select(
    (where) => `select node, name as "check", sum(passed) as passed, sum(failed) as failed,
       sum(failed) = 0 and sum(passed) >= ${PASSES_WITHOUT_FAILURE} as "neverFails"
     from check_facts where ${where} group by node, name order by node, length(name), name`,
  )
}

function readRules(select: Select): Promise<RuleStats[]> {
  return select(
    (where) => `select node, tool, rule, sum(stopped) as stopped, sum(corrected) as corrected
     from rule_facts where ${where} group by node, tool, rule order by stopped desc, node, tool, rule`,
  )
}

function readFailures(select: Select): Promise<GraphStats['failures']> {
  return select(
    (where) => `select layer, code, node, count(*) as runs from run_facts
     where ${where} and code is not null and exists (select from runs where id = run_id and state = 'failed')
     group by layer, code, node order by runs desc, code, node limit ${MOST_CAUSES}`,
  )
}

type Effort = { decisions: number; waitingMs: number; repeatFailureRate: number | null }

async function readEffort(select: Select): Promise<Effort> {
  const [effort = { decisions: 0, waitingMs: 0, repeatFailureRate: null }] = await select<Effort>(
    (where) => `select coalesce(sum(decisions), 0) as decisions, coalesce(sum(waiting_ms), 0) as "waitingMs",
       (select avg(repeated::int) from mistakes where ${where}) as "repeatFailureRate"
     from run_facts where ${where}`,
  )
  return effort
}

export async function readStats(sql: Sql, scope: Scope, filter: StatsFilter): Promise<GraphStats> {
  const { graph, tenant, version, since, until } = filter
  const { where, values } = filters([
    ...rowsIn(scope),
    ['tenant = ?', tenant],
    ['graph = ?', graph],
    ['version = ?', version],
    ['created_at >= ?', since],
    ['created_at < ?', until],
  ])
  const select: Select = (query) => sql.rows(query(where), values)
  const [counts, learning, durationMs, nodes, checks, rules, failures, effort] = await Promise.all([
    readCounts(select),
    readLearningCosts(select),
    readDurations(select),
    readNodes(select),
    readChecks(select),
    readRules(select),
    readFailures(select),
    readEffort(select),
  ])
  const outcomes = outcomesOf(counts, learning)
  const versions = counts.map((row) => {
    const own = learning.filter((cost) => cost.version === row.version)
    return { version: row.version, ...outcomesOf([row], own) }
  })
  return {
    graph,
    version: version ?? null,
    since: since?.toISOString() ?? null,
    until: until?.toISOString() ?? null,
    ...outcomes,
    decisionsPerSuccess: ratio(effort.decisions, outcomes.succeeded),
    waitingMsPerSuccess: ratio(effort.waitingMs, outcomes.succeeded),
    durationMs,
    repeatFailureRate: effort.repeatFailureRate,
    versions,
    nodes,
    checks,
    rules,
    failures,
  }
}
