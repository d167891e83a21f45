// Evals as they are worked off. Whoever holds an eval's row moves its trials.

import type { Eval, EvalCase, Trial } from '../../core/contract/eval.js'
import type { Caller } from '../../core/contract/tool.js'
import type { Allowance } from '../../core/evals/trial.js'
import { json, type Sql, type Transaction } from '../database.js'
import { KNOWN_COST } from '../run-views.js'
import type { EvalTerms } from './evals.js'

export type OpenEval = {
  id: string
  caller: Caller
  terms: EvalTerms
  concurrency: number
  /** What the trials that have ended count against the budget. */
  held: Required<Allowance>
}

export function listOpenEvals(sql: Sql): Promise<{ id: string; program: string }[]> {
  return sql.rows('select id, program from evals where ended_at is null order by seq', [])
}

/** Undefined if it has ended. */
export async function lockEval(sql: Transaction, id: string): Promise<OpenEval | undefined> {
  const [open] = await sql.rows<OpenEval>(
    `select id, caller, terms, concurrency, json_build_object('tokens', held_tokens, 'usd', held_usd) as held
     from evals where id = $1 and ended_at is null for no key update`,
    [id],
  )
  return open
}

/** `alone` says that it was all that the eval had left. */
type Share = Allowance & { alone: boolean }

type TrialKey = { evalId: string; seq: number }
export type PlannedTrial = TrialKey & { position: number; trial: number; wording: number; definition: EvalCase }

export type RunningTrial = TrialKey & {
  position: number
  allowance: Share
  /** Null if the run has been deleted. */
  runId: string | null
  ended: boolean
  overdue: boolean
  approvalIds: string[]
}

export function listRunningTrials(sql: Sql, { id, terms }: OpenEval): Promise<RunningTrial[]> {
  return sql.rows(
    `select eval_id as "evalId", trials.seq, position, allowance, run_id as "runId", ended_at is not null as ended,
       coalesce(extract(epoch from now() - runs.created_at) * 1000 > $2, false) as overdue,
       array(select id from approvals where run_id = runs.id and status = 'pending' order by seq) as "approvalIds"
     from trials left join runs on runs.id = run_id where eval_id = $1 and trials.status = 'running' order by trials.seq`,
    [id, terms.timeoutMs],
  )
}

export function listPendingTrials(sql: Sql, id: string, limit: number): Promise<PlannedTrial[]> {
  return sql.rows(
    `select eval_id as "evalId", seq, position, trial, wording, definition from trials join eval_cases using (eval_id, position)
     where eval_id = $1 and status = 'pending' order by seq limit $2`,
    [id, limit],
  )
}

export async function readCase(sql: Sql, { evalId, position }: RunningTrial): Promise<EvalCase> {
  const [row] = await sql.rows<{ definition: EvalCase }>(
    'select definition from eval_cases where eval_id = $1 and position = $2',
    [evalId, position],
  )
  if (row === undefined) throw new Error(`The eval ${evalId} has lost its case ${position}.`)
  return row.definition
}

/** How often the node of this approval has asked, this time included. */
export async function timesAsked(sql: Sql, approvalId: string): Promise<number> {
  const [row] = await sql.rows<{ count: number }>(
    `select count(*) from approvals as this join approvals as other using (run_id, node) where this.id = $1 and other.seq <= this.seq`,
    [approvalId],
  )
  return row?.count ?? 1
}

export function startTrial(sql: Transaction, { evalId, seq }: TrialKey, runId: string, allowance: Share): void {
  sql.write(`update trials set status = 'running', run_id = $3, allowance = $4 where eval_id = $1 and seq = $2`, [
    evalId,
    seq,
    runId,
    json(allowance),
  ])
  sql.write(`update evals set status = 'running' where id = $1 and status = 'queued'`, [evalId])
}

/** `pending` has the trial run again. Either way, the eval has paid for this run. */
export function finishTrial(
  sql: Transaction,
  { evalId, seq, runId }: RunningTrial,
  status: Exclude<Trial['status'], 'running'>,
  reason?: string,
): void {
  sql.write(
    `update trials set status = $3, reason = $4,
       cost_usd = (select ${KNOWN_COST} from runs where id = run_id)
     where eval_id = $1 and seq = $2`,
    [evalId, seq, status, json(reason)],
  )
  const sums = [
    'input_tokens',
    'output_tokens',
    'cost_usd',
    'unmetered_calls',
    'unpriced_calls',
    'held_tokens',
    'held_usd',
  ]
  sql.write(
    `update evals set ${sums.map((column) => `${column} = evals.${column} + runs.${column}`).join(', ')}
     from runs where evals.id = $1 and runs.id = $2`,
    [evalId, runId],
  )
}

export function runOneAtATime(sql: Transaction, id: string): void {
  sql.write('update evals set concurrency = 1 where id = $1', [id])
}

export type EvalEnding = { status: 'succeeded' | 'cancelled' } | { status: 'failed'; error: Eval['error'] }

export function endEval(sql: Transaction, id: string, ending: EvalEnding): void {
  const error = ending.status === 'failed' ? ending.error : undefined
  sql.write(`update trials set status = 'cancelled' where eval_id = $1 and status = 'pending'`, [id])
  sql.write('update evals set status = $2, error = $3, ended_at = now() where id = $1', [
    id,
    ending.status,
    json(error),
  ])
}
