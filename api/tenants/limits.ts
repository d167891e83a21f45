// What a tenant's limits mean for a run that is about to be accepted.

import type { Budget } from '../../core/compile/plan.js'
import type { RetryRequest } from '../../core/contract/run.js'
import type { Principal } from '../../core/people/principal.js'
import { atMost, exceeding, limitsOf } from '../../core/people/tenants.js'
import { formatDuration, parseDuration } from '../../core/values/duration.js'
import { readSpending } from '../../store/tenant-spending.js'
import type { ApiContext } from '../context.js'
import { Problem } from '../http/problems.js'

/**
 * `base` with what was asked for, in which null lifts a limit.
 * A tenant gets no more than the graph's newest version allows, whichever it runs.
 */
export async function budgetFor(
  { library }: ApiContext,
  { tenant }: Principal,
  graph: string,
  base: Budget | undefined,
  { time, ...spend }: RetryRequest['budget'] = {},
): Promise<Budget> {
  const changes = Object.entries({ ...spend, timeMs: time && parseDuration(time) })
  const asked: Budget = Object.fromEntries(
    changes.flatMap(([field, most]) => (most === undefined ? [] : [[field, most ?? Infinity]])),
  )
  const budget: Budget = Object.fromEntries(
    Object.entries({ ...base, ...asked }).filter(([, most]) => most !== Infinity),
  )
  if (tenant === undefined) return budget
  const ceiling = (await library.find(graph)).plan.budget ?? {}
  const field = exceeding(asked, ceiling)
  if (field === undefined) return atMost(budget, ceiling)
  const most = field === 'timeMs' ? formatDuration(ceiling.timeMs ?? 0) : `${ceiling[field]} ${field}`
  throw new Problem(403, 'budget_raised', `A tenant cannot raise the budget of ${graph} beyond ${most}.`)
}

/** Each call is checked too. This only spares a tenant who has nothing left a run that would fail. */
export async function requireFunds({ config, database }: ApiContext, tenant: string | null): Promise<void> {
  const { budget } = limitsOf(config.tenants, tenant)
  if (tenant === null || budget === undefined) return
  const { per = 'month', usd = Infinity, tokens = Infinity } = budget
  const { held, inFlight } = await readSpending(database, tenant, per)
  if (held.usd - inFlight.usd >= usd || held.tokens - inFlight.tokens >= tokens)
    throw new Problem(402, 'spending_limit', `The tenant "${tenant}" has reached its spending limit for this ${per}.`)
}
