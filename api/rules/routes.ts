import { expressionProblems } from '../../config/expressions.js'
import { Backtest, BacktestRequest } from '../../core/contract/backtest.js'
import { readsOf } from '../../core/expression/reads.js'
import { parseCondition } from '../../core/expression/template.js'
import { RULE_VARIABLES } from '../../core/rules/judge.js'
import type { ApiContext, App } from '../context.js'
import { replies } from '../http/parameters.js'
import { invalid } from '../http/problems.js'
import { backtest } from './backtest.js'

const VISIBLE = { reader: 'a rule', variables: RULE_VARIABLES }

export function ruleRoutes(app: App, { database, hideSecrets }: ApiContext): void {
  const schema = {
    tags: ['Rules'],
    summary: 'Try a rule on past runs, and change nothing',
    body: BacktestRequest,
    response: replies({ 200: Backtest }),
  }
  app.post('/v1/rules/try', { config: { access: ['read'], scoped: true }, schema }, async ({ caller, body }) => {
    const { rule, ...query } = body
    const problems = (['require', 'if'] as const).flatMap((field) =>
      expressionProblems([], VISIBLE, () => readsOf(parseCondition(rule[field] ?? 'true'))).map(({ message }) => ({
        path: `rule.${field}`,
        message,
      })),
    )
    if (problems.length > 0) throw invalid('invalid_request', problems)
    return backtest({ database, hideSecrets }, caller, { expected: rule.require, ...rule }, query)
  })
}
