// What the CLI and the console say of a rule that was tried on past runs.

import type { Backtest, CallOutcome } from '../contract/backtest.js'

export const OUTCOME_NAMES: Record<CallOutcome, string> = {
  approved: 'Approved',
  edited: 'Edited',
  answered: 'Answered by a person',
  rejected: 'Rejected',
  undecided: 'Not decided',
  unasked: 'Nobody was asked',
}

export function outcomesIn({ outcomes }: Backtest): { name: string; calls: number; stopped: number }[] {
  const all = Object.entries(OUTCOME_NAMES).map(([outcome, name]) => ({ name, ...outcomes[outcome as CallOutcome] }))
  return all.filter(({ calls }) => calls > 0)
}

export function summaryOf(backtest: Backtest): string {
  const { runs, stopped } = backtest
  const calls = outcomesIn(backtest).reduce((sum, each) => sum + each.calls, 0)
  const inRuns = `in ${runs} ${runs === 1 ? 'run' : 'runs'}`
  if (calls === 0) return `The rule is about no call ${inRuns}. Check the names of the tool and the graph.`
  return `It would have stopped ${stopped.length} of ${calls} ${calls === 1 ? 'call' : 'calls'} ${inRuns}.`
}

/** Two looks as one, where `older` went on from `newer`. */
export function joinBacktests(newer: Backtest, older: Backtest): Backtest {
  const outcomes = Object.entries(newer.outcomes).map(([outcome, { calls, stopped }]) => {
    const more = older.outcomes[outcome as CallOutcome]
    return [outcome, { calls: calls + more.calls, stopped: stopped + more.stopped }]
  })
  return {
    runs: newer.runs + older.runs,
    since: older.since ?? newer.since,
    outcomes: Object.fromEntries(outcomes),
    stopped: [...newer.stopped, ...older.stopped],
    incomplete: [...newer.incomplete, ...older.incomplete],
    next: older.next,
  }
}
