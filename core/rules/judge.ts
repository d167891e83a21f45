// Whether a call meets a rule.

import type { Rule, RuleInput } from '../contract/rule.js'
import type { Caller, Policy } from '../contract/tool.js'
import { messageOf } from '../errors/thrown.js'
import { holds } from '../expression/evaluate.js'
import { readsOf } from '../expression/reads.js'
import { parseCondition } from '../expression/template.js'
import type { Scope } from '../expression/types.js'
import { matchesGlob } from '../values/glob.js'
import { type JsonObject, jsonCopy } from '../values/json.js'

export const RULE_VARIABLES = ['args', 'tool', 'calls', 'caller']

/** `skipped` says that the rule is not about this call. A rule that is simply false gives no `reason`. */
type Judgement = { status: 'passed' | 'skipped' } | { status: 'broken'; reason?: string }

/** A rule as gates, events and stats show it. */
export type RuleLabel = { name: string; expected: string }
export type Breach = RuleLabel & { reason?: string }

export function isRule(policy: Policy): policy is Rule {
  return policy.require !== undefined
}

export function labelOf({ name, expected }: Rule): RuleLabel {
  return { name: name ?? expected, expected }
}

/** There is no telling what a function reads. */
export function readsCalls({ require, if: condition = 'true' }: Rule): boolean {
  if (typeof require === 'function') return true
  return [require, condition].some((source) => readsOf(parseCondition(source)).some(([name]) => name === 'calls'))
}

/** As expressions see it. `user` and `tenant` are always there, so that reading one does not fail on some runs. */
export function callerInScope(caller: Caller): JsonObject {
  return { ...caller, user: caller.user ?? null, tenant: caller.tenant ?? null }
}

function broken(reason: string): Judgement {
  return { status: 'broken', reason }
}

function judgementOf(answer: unknown): Judgement {
  if (answer === true) return { status: 'passed' }
  if (answer === false || answer === '') return { status: 'broken' }
  if (typeof answer === 'string') return broken(answer)
  if (!(answer instanceof Promise)) return broken(`It returned ${answer === null ? 'null' : typeof answer}, not true.`)
  // Nobody awaits it, and a rejection must not reach the process.
  answer.catch(() => {})
  return broken('It returned a promise, but a rule has to answer at once.')
}

/** Never throws: a rule that cannot be evaluated is broken. */
export function judgeRule(rule: Rule, { tool, args, calls, caller }: RuleInput): Judgement {
  if (!matchesGlob(rule.tool, tool)) return { status: 'skipped' }
  const scope: Scope = { tool, args, calls, caller: callerInScope(caller) }
  try {
    if (rule.if !== undefined && !holds(parseCondition(rule.if), scope)) return { status: 'skipped' }
    if (typeof rule.require === 'string') return judgementOf(holds(parseCondition(rule.require), scope))
    // Copies, so that a function changes neither the call nor what the next rule sees.
    return judgementOf(rule.require({ tool, args: jsonCopy(args), calls: [...calls], caller: jsonCopy(caller) }))
  } catch (error) {
    return broken(`It could not be evaluated: ${messageOf(error)}`)
  }
}
