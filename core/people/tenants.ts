// What the operator allows each tenant.

import type { Budget } from '../compile/plan.js'
import type { Config, TenantLimits } from '../contract/config.js'
import { own } from '../values/json.js'

const ANY_TENANT = '*'
const BUDGET_FIELDS = ['usd', 'tokens', 'timeMs'] as const

/** A tenant's own limits go over those for any tenant, each by itself. */
export function limitsOf(tenants: Config['tenants'], tenant: string | null): TenantLimits {
  return tenant === null ? {} : { ...own(tenants, ANY_TENANT), ...own(tenants, tenant) }
}

/** The first field in which `budget` allows more than `ceiling` does. */
export function exceeding(budget: Budget, ceiling: Budget = {}): keyof Budget | undefined {
  return BUDGET_FIELDS.find((field) => (budget[field] ?? 0) > (ceiling[field] ?? Infinity))
}

export function atMost(budget: Budget, ceiling: Budget = {}): Budget {
  const lower = BUDGET_FIELDS.filter((field) => (ceiling[field] ?? Infinity) < (budget[field] ?? Infinity))
  return { ...budget, ...Object.fromEntries(lower.map((field) => [field, ceiling[field]])) }
}
