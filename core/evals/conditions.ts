import type { Problem } from '../compile/report.js'
import { messageOf } from '../errors/thrown.js'
import { ExpressionError, holds } from '../expression/evaluate.js'
import { readsOf } from '../expression/reads.js'
import { parseCondition } from '../expression/template.js'
import type { Scope } from '../expression/types.js'

/** What is wrong with a condition that may read only `variables`. */
export function conditionProblems(path: string, source: string | undefined, variables: string[]): Problem[] {
  if (source === undefined) return []
  try {
    const unknown = readsOf(parseCondition(source)).find(([variable]) => !variables.includes(variable))
    return unknown ? [{ path, message: `It reads "${unknown[0]}", but sees only ${variables.join(', ')}` }] : []
  } catch (error) {
    return [{ path, message: messageOf(error) }]
  }
}

/** Why a condition does not hold, or undefined if it does. One that throws does not. */
export function whyUnmet(source: string, scope: Scope): string | undefined {
  try {
    return holds(parseCondition(source), scope) ? undefined : `"${source}" is false.`
  } catch (error) {
    if (error instanceof ExpressionError) return error.message
    throw error
  }
}
