import type { Check } from '../compile/plan.js'
import { readsIn, readsOf } from '../expression/reads.js'

/** From weakest to strongest. `trace` looks at what the agent did rather than at what came of it. */
export const STRENGTHS = ['none', 'judge', 'trace', 'deterministic'] as const
type Strength = (typeof STRENGTHS)[number]

export type PassedCheck = { kind: Check['kind']; expected: string; strength: Strength }
/** `strength` is that of the weakest check. */
export type Evidence = { strength: Strength; checks: PassedCheck[] }

export function strengthOf(check: Check): Strength {
  if (check.kind === 'judge') return 'judge'
  const reads = check.kind === 'assert' ? readsOf(check.assert) : check.kind === 'code' ? readsIn(check.args) : []
  return reads.some(([variable]) => variable === 'calls') ? 'trace' : 'deterministic'
}

export function evidenceOf(checks: PassedCheck[]): Evidence {
  const weakest = STRENGTHS.find((strength) => checks.some((check) => check.strength === strength))
  return { strength: weakest ?? 'none', checks }
}
