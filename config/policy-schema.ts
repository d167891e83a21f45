import { z } from 'zod'
import type { RuleFunction } from '../core/contract/rule.js'
import type { Policy } from '../core/contract/tool.js'
import { readsIn, readsOf } from '../core/expression/reads.js'
import { parseCondition, parseTemplate } from '../core/expression/template.js'
import { RULE_VARIABLES } from '../core/rules/judge.js'
import { expressionProblems } from './expressions.js'
import { type ConfigProblem, count, duration, fields, risk, text } from './fields.js'

const VISIBLE = { reader: 'a policy', variables: ['args', 'tool', 'caller'] }
const VISIBLE_TO_RULE = { reader: 'a rule', variables: RULE_VARIABLES }

/** An expression's value is not known until a call is made, so only a literal's type is checked. */
function orExpression(literal: z.ZodType, expected: string): z.ZodOptional<z.ZodType<z.core.util.JSONType>> {
  const fits = (value: unknown): boolean =>
    String(JSON.stringify(value)).includes('${{') || literal.safeParse(value).success
  return z.json().refine(fits, `must be ${expected}, or an expression in \${{ }}`).optional()
}

const approvers = orExpression(z.array(text).min(1), 'a list of people, keys or roles')
const time = orExpression(duration, 'a duration such as 2h')

export const policy: z.ZodType<Policy> = fields({
  tool: text,
  if: text.optional(),
  deny: text.optional(),
  allow: z.literal(true, 'can only be true: to stop or hold a call, use deny or gate').optional(),
  require: z
    .custom<string | RuleFunction>(
      (value) => typeof value === 'function' || typeof value === 'string',
      'must be an expression, or a function of { args, calls, caller }',
    )
    .optional(),
  expected: text.optional(),
  name: text.max(200).optional(),
  gate: fields({
    risk: orExpression(risk, 'read, reversible, costly or irreversible'),
    approvals: orExpression(count, 'a whole number above zero'),
    approvers,
    title: text.optional(),
    show: z.json().optional(),
    timeout: time,
    remind: time,
    escalate: fields({ after: time.unwrap(), approvers: approvers.unwrap() }).optional(),
  }).optional(),
}).refine(
  ({ deny, gate, allow, require }) => [deny, gate, allow, require].filter((field) => field !== undefined).length === 1,
  'needs exactly one of deny, gate, allow and require',
)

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
