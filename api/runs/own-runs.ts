import type { Budget } from '../../core/compile/plan.js'
import type { RunPurpose } from '../../core/contract/run.js'
import type { Caller } from '../../core/contract/tool.js'
import { type Program, planOf } from '../../core/engine/program.js'
import { actorOf } from '../../core/people/owner.js'
import { ownershipOf } from '../../core/people/principal.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import type { Transaction } from '../../store/database.js'
import { saveProgram } from '../../store/programs.js'
import { createRun, setPurpose } from '../../store/runs.js'

type OwnRun = {
  purpose: RunPurpose
  program: Program
  caller: Caller
  input: Json
  metadata: JsonObject
  budget?: Budget
}

/** Starts a run for Belay itself, in the transaction that notes what it is for. */
export async function createOwnRun(sql: Transaction, { purpose, program, budget, ...run }: OwnRun): Promise<string> {
  const plan = planOf(program, program.root)
  const id = await createRun(sql, {
    ...run,
    ...ownershipOf(run.caller),
    submitter: actorOf(run.caller),
    graph: plan.name,
    version: program.versions[plan.name] ?? '',
    program: await saveProgram(sql, program),
    concurrency: plan.concurrency ?? null,
    thread: null,
    budget: { ...plan.budget, ...budget },
  })
  if (id === undefined) throw new Error('A run without an idempotency key was taken for a repeat.')
  setPurpose(sql, id, purpose)
  return id
}
