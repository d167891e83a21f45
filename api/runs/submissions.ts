// Accepts new runs.

import type { Plan } from '../../core/compile/plan.js'
import type { RunRequest } from '../../core/contract/run.js'
import { actorOf } from '../../core/people/owner.js'
import { callerOf, ownershipOf, type Principal } from '../../core/people/principal.js'
import { covers } from '../../core/people/scope.js'
import { validateInput } from '../../core/schema/validate.js'
import { within } from '../../core/schema/violations.js'
import { parseTraceparent } from '../../core/stats/spans.js'
import { digest } from '../../core/values/digest.js'
import type { Json } from '../../core/values/json.js'
import type { Transaction } from '../../store/database.js'
import { createRun, findByIdempotencyKey, type NewRun, recordLessonUses, setTraceparent } from '../../store/runs.js'
import { requireGraph } from '../access/confine.js'
import type { ApiContext } from '../context.js'
import type { PinnedGraph } from '../graphs/library.js'
import { idempotencyOf, keyReused } from '../http/idempotency.js'
import { invalid } from '../http/problems.js'
import { budgetFor, requireFunds } from '../tenants/limits.js'

/** `traceparent` is the request's header of that name, and is ignored unless it is well formed. */
export type Submitter = { caller: Principal; idempotencyKey?: string; traceparent?: unknown }

export function requireValidInput(plan: Plan, input: Json): void {
  const violations = validateInput(plan, input)
  if (violations.length > 0) throw invalid('invalid_input', within('input', violations))
}

export function pinnedFields({
  id,
  plan,
  version,
}: PinnedGraph): Pick<NewRun, 'graph' | 'version' | 'program' | 'concurrency' | 'servesChat'> {
  const servesChat = plan.serve?.includes('chat')
  return { graph: plan.name, version, program: id, concurrency: plan.concurrency ?? null, servesChat }
}

export type RunDraft = {
  run: Omit<NewRun, 'submitter' | 'idempotency'>
  alongside: (sql: Transaction, id: string) => void | Promise<void>
}

/** A key that has been used gives its run again, whatever has become of the graph since. */
export async function accept(
  context: ApiContext,
  { caller, idempotencyKey: key, traceparent }: Submitter,
  request: unknown,
  draft: () => Promise<RunDraft>,
): Promise<string> {
  const { database } = context
  const idempotency = key === undefined ? undefined : { ...idempotencyOf(caller, key), digest: digest(request) }
  for (;;) {
    const earlier = idempotency && (await findByIdempotencyKey(database, idempotency))
    if (earlier !== undefined && earlier.digest === idempotency?.digest && covers(caller, earlier)) return earlier.id
    if (earlier !== undefined) throw keyReused()
    const { run, alongside } = await draft()
    await requireFunds(context, run.tenant)
    const id = await database.transaction(async (sql) => {
      const created = await createRun(sql, { ...run, submitter: actorOf(caller), idempotency })
      if (created === undefined) return undefined
      if (parseTraceparent(traceparent) !== undefined) setTraceparent(sql, created, String(traceparent))
      await alongside(sql, created)
      return created
    })
    if (id === undefined) continue
    context.log.debug({ runId: id, graph: run.graph, by: caller.name }, 'A run was accepted')
    context.deliver()
    return id
  }
}

/** `alongside` is done in the transaction that stores the run. If it throws, there is no run. */
export function submitRun(
  context: ApiContext,
  submitter: Submitter,
  request: RunRequest,
  alongside?: RunDraft['alongside'],
): Promise<string> {
  const { input = {}, thread = null, metadata = {} } = request
  const { caller } = submitter
  requireGraph(caller, request.graph)
  return accept(context, submitter, request, async () => {
    const pinned = await context.library.pin(request.graph, request.version, caller)
    requireValidInput(pinned.plan, input)
    return {
      run: {
        ...pinnedFields(pinned),
        ...ownershipOf(caller),
        caller: callerOf(caller),
        input,
        thread,
        metadata,
        budget: await budgetFor(context, caller, request.graph, pinned.plan.budget, request.budget),
      },
      alongside: (sql, id) => {
        recordLessonUses(sql, id, pinned.program)
        return alongside?.(sql, id)
      },
    }
  })
}
