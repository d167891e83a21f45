// Reads what format 1 stored of a run, and makes the first entry of its log from that.

import type { ApprovalStatus } from '../../core/contract/approval.js'
import type { Program } from '../../core/engine/program.js'
import type { StepState } from '../../core/engine/state.js'
import { importRun } from '../../core/format-1/import.js'
import {
  EVENT_TYPES,
  type OldEscalation,
  type OldEvent,
  type OldResult,
  type OldRun,
} from '../../core/format-1/stored.js'
import type { RunTransaction } from '../run-transaction.js'
import { packSteps } from './pack.js'

type EscalationRow = Pick<OldEscalation, 'id' | 'key' | 'subject' | 'epoch'> & {
  status: ApprovalStatus
  closedAt: Date | null
  body: { show: Pick<OldEscalation, 'error' | 'tried'>; decisions: { comment?: string }[] }
}

function escalationOf({ body: { show, decisions }, closedAt, ...row }: EscalationRow): OldEscalation {
  const { error, tried } = show
  return { ...row, error, tried, comment: decisions.at(-1)?.comment, closedAt: closedAt?.getTime() ?? null }
}

async function readOldRun({ sql, run, now }: RunTransaction): Promise<OldRun> {
  const [results, events, escalations, keys] = await Promise.all([
    sql.rows<OldResult>(
      `select key, visit, round, inputs, outcome, carry, container, redo, inherited
       from format_1_results where run_id = $1`,
      [run.id],
    ),
    sql.rows<Omit<OldEvent, 'at'> & { at: Date }>(
      'select id, type, node, at, data from events where run_id = $1 and type = any($2) order by seq',
      [run.id, EVENT_TYPES],
    ),
    sql.rows<EscalationRow>(
      `select id, node_key as key, subject, epoch, status, closed_at as "closedAt", body
       from approvals where run_id = $1 and kind = 'escalation'`,
      [run.id],
    ),
    sql.rows<{ key: string }>(
      `select node_key as key from approvals where run_id = $1
       union select node_key from journal where origin = $2 and run_id = $1`,
      [run.id, run.origin],
    ),
  ])
  return {
    results,
    events: events.map((event) => ({ ...event, at: event.at.getTime() })),
    escalations: escalations.map(escalationOf),
    keys: keys.map(({ key }) => key),
    now: now.getTime(),
  }
}

/** The approval keeps its id, and becomes the latest of those that have the subject. */
const CHANGE_SUBJECT = `update approvals
  set subject = $3, ordinal = (select count(*) from approvals where run_id = $1 and subject = $3) where id = $2`

/** The steps with which the log of a run of format 1 starts. Its escalations are filed where the engine looks for them. */
export async function importSteps(transaction: RunTransaction, program: Program): Promise<Record<string, StepState>> {
  const { sql, run } = transaction
  const { steps, subjects } = importRun(program, await readOldRun(transaction))
  for (const [id, subject] of subjects) sql.write(CHANGE_SUBJECT, [run.id, id, subject])
  await packSteps(transaction, steps)
  return steps
}
