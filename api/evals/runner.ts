// Works evals off. Each round of an eval is one transaction, so any API may do the next, and a crash loses nothing.

import { withDefaults } from '../../core/computations/input-defaults.js'
import { type Program, planOf } from '../../core/engine/program.js'
import type { Failure } from '../../core/errors/failure.js'
import {
  type Allowance,
  allowanceOf,
  assertsOnEffects,
  judgeOutput,
  withStubs,
  wordingsOf,
} from '../../core/evals/trial.js'
import type { Actor } from '../../core/people/owner.js'
import { abridge } from '../../core/values/text.js'
import type { Transaction } from '../../store/database.js'
import { listAllEffects } from '../../store/effects.js'
import {
  type EvalEnding,
  endEval,
  finishTrial,
  listOpenEvals,
  listPendingTrials,
  listRunningTrials,
  lockEval,
  type OpenEval,
  type PlannedTrial,
  type RunningTrial,
  readCase,
  runOneAtATime,
  startTrial,
} from '../../store/evals/trials.js'
import { postEvent } from '../../store/run-inbox.js'
import { lockRun, type RunTransaction } from '../../store/run-transaction.js'
import { cancelRun, readContent, readEnding } from '../../store/runs.js'
import type { ApiContext } from '../context.js'
import { createOwnRun } from '../runs/own-runs.js'
import { answerGate } from './trial-gates.js'

const BUSY_MS = 50
const IDLE_MS = 1000
const REASON_LENGTH = 1000
const UNITS = ['usd', 'tokens'] as const

type Round = OpenEval & { sql: Transaction; program: Program; context: ApiContext }
/** `starved` is a trial that ran out of its share of the eval's budget, which says nothing of the graph. */
type Verdict = { status: 'passed' | 'starved' } | { status: 'failed'; reason: string }

const OUT_OF_BUDGET: EvalEnding = {
  status: 'failed',
  error: { code: 'budget_exceeded', message: "The eval's budget ran out before all trials had been run." },
}

function isStarved({ program }: Round, { allowance }: RunningTrial, error: Failure): boolean {
  const { budget } = planOf(program, program.root)
  const isShort = UNITS.some((unit) => (allowance[unit] ?? Infinity) < (budget?.[unit] ?? Infinity))
  return isShort && error.budget === 'run'
}

function whyOverdue({ startedAt }: RunTransaction['run']): string {
  return startedAt === null
    ? "Its run was still queued at the eval's timeout."
    : "It did not end within the eval's timeout."
}

/** Undefined while the trial goes on. */
async function attend(round: Round, trial: RunningTrial): Promise<Verdict | undefined> {
  const { sql, terms, program, context } = round
  const { runId, approvalIds } = trial
  if (runId === null) return { status: 'failed', reason: 'Its run was deleted.' }
  if (!trial.ended && !trial.overdue && approvalIds.length === 0) return undefined
  const definition = await readCase(sql, trial)
  const input = withDefaults(planOf(program, program.root).input, (await readContent(sql, runId)).input)

  return lockRun(sql, runId, async (transaction): Promise<Verdict | undefined> => {
    if (transaction.ended) {
      const ending = await readEnding(transaction)
      if (ending.status === 'cancelled') return { status: 'failed', reason: 'Its run was cancelled.' }
      if (ending.status === 'failed') {
        const { error } = ending
        if (isStarved(round, trial, error)) return { status: 'starved' }
        return { status: 'failed', reason: `The run failed with ${error.code}: ${error.message}` }
      }
      const effects = assertsOnEffects(definition) ? await listAllEffects(sql, runId) : []
      const reason = judgeOutput(definition, input, ending.output, effects)
      return reason === undefined ? { status: 'passed' } : { status: 'failed', reason }
    }
    const scripts = [definition, terms]
    const policies = [...context.config.policies, ...(program.policies ?? [])]
    const { config, hideSecrets } = context
    const setup = { program: withStubs(program, scripts, terms.live), scripts, input, policies, config, hideSecrets }
    let reason = trial.overdue ? whyOverdue(transaction.run) : undefined
    for (const id of approvalIds) reason ??= await answerGate(transaction, setup, id)
    if (reason === undefined) return undefined
    await cancelRun(transaction, { by: 'eval' })
    return { status: 'failed', reason }
  })
}

async function start(round: Round, planned: PlannedTrial, allowance: Allowance, alone: boolean): Promise<void> {
  const { sql, id, terms, caller, program } = round
  const { definition, position, trial, wording } = planned
  const runId = await createOwnRun(sql, {
    purpose: 'trial',
    program: withStubs(program, [definition, terms], terms.live),
    caller,
    input: wordingsOf(definition)[wording] ?? null,
    metadata: { evalId: id, case: position, trial },
    budget: allowance,
  })
  startTrial(sql, planned, runId, { ...allowance, alone })
  for (const [name, data] of Object.entries({ ...terms.signals, ...definition.signals })) {
    await lockRun(sql, runId, (transaction) => postEvent(transaction, name, data, { actor: { by: 'eval' } }))
  }
}

/** The budget, less what ended trials have spent and running ones still may. */
function budgetLeft({ terms, held }: OpenEval, running: RunningTrial[]): Allowance {
  const left: Allowance = {}
  for (const unit of UNITS) {
    const total = terms.budget[unit]
    const promised = running.reduce((sum, { allowance }) => sum + (allowance[unit] ?? 0), 0)
    if (total !== undefined) left[unit] = total - held[unit] - promised
  }
  return left
}

async function startMore(round: Round, running: RunningTrial[]): Promise<boolean> {
  const { sql, id, program } = round
  const plan = planOf(program, program.root)
  // Trials beyond the graph's limit would use up their timeout in the queue.
  const concurrency = Math.min(round.concurrency, plan.concurrency ?? Infinity)
  if (running.length >= concurrency) return false
  const pending = await listPendingTrials(sql, id, concurrency - running.length)
  const allowance = allowanceOf(budgetLeft(round, running), pending.length || 1, plan.budget)
  if (pending.length > 0 && allowance !== undefined) {
    for (const planned of pending) await start(round, planned, allowance, running.length + pending.length === 1)
    return true
  }
  if (running.length === 0) endEval(sql, id, pending.length === 0 ? { status: 'succeeded' } : OUT_OF_BUDGET)
  return false
}

/** Says whether anything changed. Trials start in a round that ended none, as it then knows what has been spent. */
async function advance(round: Round): Promise<boolean> {
  const { sql, id } = round
  const running = await listRunningTrials(sql, round)
  let finished = false
  for (const trial of running) {
    const verdict = await attend(round, trial)
    if (verdict === undefined) continue
    finished = true
    if (verdict.status === 'failed') finishTrial(sql, trial, 'failed', abridge(verdict.reason, REASON_LENGTH))
    else finishTrial(sql, trial, verdict.status === 'passed' ? 'passed' : 'pending')
    if (verdict.status !== 'starved') continue
    // It is run again with all that is left. If it had that already, the budget is spent.
    if (trial.allowance.alone && running.length === 1) endEval(sql, id, OUT_OF_BUDGET)
    else runOneAtATime(sql, id)
  }
  return finished || (await startMore(round, running)) || running.some(({ approvalIds }) => approvalIds.length > 0)
}

export async function advanceEvals(context: ApiContext): Promise<number> {
  const { database, library } = context
  const open = await listOpenEvals(database)
  let changed = false
  for (const { id, program: programId } of open) {
    const { program } = await library.pinned(programId)
    const moved = await database.transaction(async (sql) => {
      const locked = await lockEval(sql, id)
      return locked !== undefined && advance({ ...locked, sql, program, context })
    })
    changed ||= moved
  }
  if (changed) context.deliver()
  return changed ? 0 : open.length > 0 ? BUSY_MS : IDLE_MS
}

/** Does nothing to an eval that has ended. */
export async function cancelEval({ database, deliver }: ApiContext, id: string, actor: Actor): Promise<void> {
  await database.transaction(async (sql) => {
    const open = await lockEval(sql, id)
    if (open === undefined) return
    for (const trial of await listRunningTrials(sql, open)) {
      if (trial.runId !== null)
        await lockRun(sql, trial.runId, async (run) => (run.ended ? undefined : cancelRun(run, actor)))
      finishTrial(sql, trial, 'cancelled')
    }
    endEval(sql, id, { status: 'cancelled' })
  })
  deliver()
}
