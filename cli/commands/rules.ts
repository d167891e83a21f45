import type { Backtest } from '../../core/contract/backtest.js'
import { OUTCOME_NAMES, outcomesIn, summaryOf } from '../../sdk/wording.js'
import { connect } from '../connect.js'
import type { Invocation } from '../invocation.js'
import { indent, localTime, oneLine, table } from '../view/text.js'

type Flags = { if?: string; graph?: string; limit?: number; after?: string }

function describeBacktest(backtest: Backtest): string {
  const { since, stopped, incomplete } = backtest
  const outcomes = outcomesIn(backtest).map(({ name, calls, stopped }) => [name, `${stopped} of ${calls}`])
  const calls = stopped.map(({ runId, node, outcome, tool, args, reason }) => [
    runId,
    node,
    OUTCOME_NAMES[outcome],
    `${tool} ${args === null ? '(long arguments)' : oneLine(args, 120)}`,
    reason ?? '',
  ])
  return [
    `${summaryOf(backtest)}${since === null ? '' : ` It looked back to ${localTime(since)}.`}`,
    ...(outcomes.length > 0 ? [indent(table(outcomes))] : []),
    ...(calls.length > 0 ? ['', table([['RUN', 'NODE', 'OUTCOME', 'CALL', 'NOTE'], ...calls])] : []),
    ...(incomplete.length > 0 ? ['', `Not every call could be judged in: ${incomplete.join(', ')}`] : []),
  ].join('\n')
}

export async function tryRule(invocation: Invocation, tool: string, require: string, flags: Flags): Promise<void> {
  const { graph, limit, after } = flags
  const backtest = await connect(invocation).tryRule({ rule: { tool, require, if: flags.if }, graph, limit, after })
  invocation.terminal.result(backtest, describeBacktest(backtest))
  if (backtest.next !== null) invocation.terminal.note(`To look further back, add --after ${backtest.next}`)
}
