// Evals as they are accepted and shown.

import { randomUUID } from 'node:crypto'
import type { EvalCase, EvalRequest, EvalSummary, Trial } from '../../core/contract/eval.js'
import type { Caller } from '../../core/contract/tool.js'
import type { Page } from '../../core/contract/values.js'
import type { CaseTally } from '../../core/evals/comparison.js'
import type { Allowance, Script } from '../../core/evals/trial.js'
import { actorOf } from '../../core/people/owner.js'
import type { Scope } from '../../core/people/scope.js'
import { json, type Sql, type Transaction } from '../database.js'
import { filters, paginate } from '../paging.js'
import { usageOf } from '../run-views.js'
import { evalsIn } from '../scope.js'

/** What holds for every trial. */
export type EvalTerms = Script & {
  name: string | null
  trials: number
  budget: Allowance
  timeoutMs: number
  live: string[]
  checks: boolean
  /** Both are absent from evals of a release without rules. */
  rules?: boolean
  rulesKept?: string[]
  lessons: string[]
  stubbed: string[]
  /** What the request said, for running it again. Absent from evals of an earlier release. */
  asked?: Pick<EvalRequest, 'lessons' | 'concurrency'>
  /** The eval of the version that it is set against. */
  baseline?: string
}

export type NewEval = {
  graph: string
  version: string
  program: string
  caller: Caller
  concurrency: number
  terms: EvalTerms
  cases: { name: string; identity: string; definition: EvalCase }[]
}

/** A case's trials follow one another, so that an eval that is cut short has whole cases to report. */
export function createEval(sql: Transaction, { cases, terms, ...head }: NewEval): string {
  const id = randomUUID()
  sql.write(
    'insert into evals (id, graph, version, program, caller, concurrency, terms) values ($1, $2, $3, $4, $5, $6, $7)',
    [id, head.graph, head.version, head.program, json(head.caller), head.concurrency, json(terms)],
  )
  sql.write(
    `insert into eval_cases select $1, number - 1, name, identity, definition
     from unnest($2::text[], $3::text[], $4::json[]) with ordinality as given (name, identity, definition, number)`,
    [
      id,
      cases.map((each) => each.name),
      cases.map((each) => each.identity),
      cases.map((each) => json(each.definition)),
    ],
  )
  sql.write(
    `insert into trials (eval_id, seq, position, trial, wording)
     select $1, (number - 1) * $3 + trial, number - 1, trial, (trial - 1) % wordings
     from unnest($2::int[]) with ordinality as given (wordings, number), generate_series(1, $3::int) as trial`,
    [id, cases.map(({ definition }) => 1 + (definition.rewordings?.length ?? 0)), terms.trials],
  )
  return id
}

type Row = Pick<EvalSummary, 'id' | 'status' | 'error'> &
  EvalSummary['progress'] & {
    seq: number
    graph: string
    version: string
    caller: Caller
    terms: EvalTerms
    inputTokens: number
    outputTokens: number
    costUsd: number
    unmeteredCalls: number
    unpricedCalls: number
    createdAt: Date
    endedAt: Date | null
  }

const EVALS = `select id, seq, graph, version, caller, terms, status, error, progress.*,
    input_tokens as "inputTokens", output_tokens as "outputTokens", cost_usd as "costUsd",
    unmetered_calls as "unmeteredCalls", unpriced_calls as "unpricedCalls", created_at as "createdAt", ended_at as "endedAt"
  from evals, lateral (
    select count(*) as total, count(*) filter (where trials.status in ('passed', 'failed')) as finished,
      count(*) filter (where trials.status = 'passed') as passed
    from trials where eval_id = id
  ) as progress`

function summaryOf(row: Row): EvalSummary {
  const { id, status, error, terms, total, finished, passed } = row
  return {
    id,
    name: terms.name,
    graph: { name: row.graph, version: row.version },
    status,
    error,
    trials: terms.trials,
    progress: { total, finished, passed },
    usage: usageOf(row),
    baseline: terms.baseline ?? null,
    submittedBy: actorOf(row.caller).by,
    createdAt: row.createdAt.toISOString(),
    endedAt: row.endedAt?.toISOString() ?? null,
  }
}

export type StoredEval = { summary: EvalSummary; terms: EvalTerms; tallies: CaseTally[] }

export async function findEval(sql: Sql, id: string): Promise<StoredEval | undefined> {
  const [row] = await sql.rows<Row>(`${EVALS} where id = $1`, [id])
  if (row === undefined) return undefined
  const tallies = await sql.rows<CaseTally>(
    `select name, identity, count(*) filter (where status in ('passed', 'failed')) as finished,
       count(*) filter (where status = 'passed') as passed
     from eval_cases join trials using (eval_id, position) where eval_id = $1 group by position, name, identity order by position`,
    [id],
  )
  return { summary: summaryOf(row), terms: row.terms, tallies }
}

export async function listCases(sql: Sql, id: string): Promise<EvalCase[]> {
  const rows = await sql.rows<{ definition: EvalCase }>(
    'select definition from eval_cases where eval_id = $1 order by position',
    [id],
  )
  return rows.map(({ definition }) => definition)
}

/** Undefined if there is no such eval. */
export async function evalHasEnded(sql: Sql, id: string): Promise<boolean | undefined> {
  const [row] = await sql.rows<{ ended: boolean }>('select ended_at is not null as ended from evals where id = $1', [
    id,
  ])
  return row?.ended
}

/** Newest first. */
export async function listEvals(
  sql: Sql,
  scope: Scope,
  filter: { graph?: string; after?: number; limit: number },
): Promise<Page<EvalSummary>> {
  const { where, values } = filters([...evalsIn(scope), ['graph = ?', filter.graph], ['seq < ?', filter.after]])
  const found = await sql.rows<Row>(`${EVALS} where ${where} order by seq desc limit $${values.length + 1}`, [
    ...values,
    filter.limit + 1,
  ])
  const { rows, next } = paginate(found, filter.limit, (row) => row.seq)
  return { data: rows.map(summaryOf), next }
}

export async function listTrials(sql: Sql, id: string, after: number, limit: number): Promise<Page<Trial>> {
  const found = await sql.rows<Trial & { seq: number }>(
    `select seq, position as "case", name, trial, wording, status, reason, run_id as "runId", cost_usd as "costUsd"
     from trials join eval_cases using (eval_id, position) where eval_id = $1 and seq > $2::bigint order by seq limit $3`,
    [id, after, limit + 1],
  )
  const { rows, next } = paginate(found, limit, (row) => row.seq)
  return { data: rows.map(({ seq, ...trial }) => trial), next }
}
