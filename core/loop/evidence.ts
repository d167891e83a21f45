import type { Check } from '../compile/plan.js'
import { readsOf } from '../expression/reads.js'
import type { Expression, Template } from '../expression/types.js'

/** From weakest to strongest. `trace` looks at what the agent did rather than at what came of it. */
export const STRENGTHS = ['none', 'judge', 'trace', 'deterministic'] as const
export type Strength = (typeof STRENGTHS)[number]

export type PassedCheck = { kind: Check['kind']; expected: string; strength: Strength }
/** `strength` is that of the weakest check. */
export type Evidence = { strength: Strength; checks: PassedCheck[] }

function expressionsIn(template: Template): Expression[] {
  if ('expression' in template) return [template.expression]
  if ('list' in template) return template.list.flatMap(expressionsIn)
  if ('object' in template) return template.object.flatMap(([, item]) => expressionsIn(item))
  return 'text' in template ? template.text.flatMap((part) => (typeof part === 'string' ? [] : part.expression)) : []
}

export function strengthOf(check: Check): Strength {
  if (check.kind === 'judge') return 'judge'
  const judged = check.kind === 'assert' ? [check.assert] : check.kind === 'code' ? expressionsIn(check.args) : []
  const readsTrace = judged.flatMap(readsOf).some(([variable]) => variable === 'calls')
  return readsTrace ? 'trace' : 'deterministic'
}

export function evidenceOf(checks: PassedCheck[]): Evidence {
  const weakest = STRENGTHS.find((strength) => checks.some((check) => check.strength === strength))
  return { strength: weakest ?? 'none', checks }
}
