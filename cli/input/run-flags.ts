// Turns the flags that several commands share into the API's filter of runs, and into a run's budget.

import type { RunBudget } from '../../core/contract/run.js'
import type { RunFilter } from '../../core/contract/run-search.js'
import { UsageError } from '../exit.js'

export type RunFilterFlags = Omit<RunFilter, 'q' | 'metadata' | 'version'> & {
  search?: string
  metadata?: string[]
  graphVersion?: string
}

function metadataOf(pairs: string[]): Record<string, string> {
  const values = new Map<string, string>()
  for (const pair of pairs) {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? []
    if (name === undefined) throw new UsageError(`--metadata takes name=value, such as customer=acme, not "${pair}".`)
    if (values.has(name)) throw new UsageError(`--metadata names "${name}" twice.`)
    values.set(name, value)
  }
  return Object.fromEntries(values)
}

export function runFilterOf(flags: RunFilterFlags): RunFilter {
  const { search: q, metadata, graph, graphVersion: version, thread, tenant, owner, code, group, from, to } = flags
  return { q, metadata: metadata && metadataOf(metadata), graph, version, thread, tenant, owner, code, group, from, to }
}

export type BudgetFlags = { budgetUsd?: number; budgetTokens?: number; budgetTime?: string }

export function budgetOf({
  budgetUsd: usd,
  budgetTokens: tokens,
  budgetTime: time,
}: BudgetFlags): RunBudget | undefined {
  return (usd ?? tokens ?? time) === undefined ? undefined : { usd, tokens, time }
}
