import type { Policy } from '../core/contract/tool.js'
import { readsIn, readsOf } from '../core/expression/reads.js'
import { parseCondition, parseTemplate } from '../core/expression/template.js'
import { RULE_VARIABLES } from '../core/rules/judge.js'
import { expressionProblems } from './expressions.js'
import type { ConfigProblem } from './fields.js'

const VISIBLE = { reader: 'a policy', variables: ['args', 'tool', 'caller'] }
const VISIBLE_TO_RULE = { reader: 'a rule', variables: RULE_VARIABLES }

function wordingProblems(policy: Policy, at: ConfigProblem['path']): ConfigProblem[] {
  if (policy.require === undefined) {
    const strays = (['expected', 'name'] as const).filter((field) => policy[field] !== undefined)
    return strays.map((field) => ({ path: [...at, field], message: 'belongs to a policy with require' }))
  }
  const message = 'is required beside require: say what a call has to be like, so that an agent can correct it'
  return policy.expected === undefined ? [{ path: [...at, 'expected'], message }] : []
}

/** A mistake in a policy would otherwise show only when a call meets it. */
export function policyProblems(policy: Policy, index: number): ConfigProblem[] {
  const at = ['policies', index]
  const { gate = {} } = policy
  const visible = policy.require === undefined ? VISIBLE : VISIBLE_TO_RULE
  return [
    ...wordingProblems(policy, at),
    ...(['if', 'require'] as const).flatMap((field) => {
      const source = policy[field]
      if (typeof source !== 'string') return []
      return expressionProblems([...at, field], visible, () => readsOf(parseCondition(source)))
    }),
    ...Object.entries(gate).flatMap(([field, value]) =>
      expressionProblems([...at, 'gate', field], VISIBLE, () => readsIn(parseTemplate(value))),
    ),
  ]
}
