// What a comparison of two evals comes to, in the words that the CLI and the console share.

import type { EvalComparison } from '../contract/eval.js'
import { percent } from '../values/figures.js'

function points(share: number): string {
  return `${share > 0 ? '+' : ''}${Math.round(share * 100)}`
}

export function headlineOf({ verdict, passK: [first], casesNeeded }: EvalComparison): string {
  if (first === undefined) return 'Nothing to compare'
  if (verdict !== 'inconclusive') return `${verdict === 'better' ? 'Better' : 'Worse'} than the baseline`
  if (casesNeeded === null) return 'No clear difference from the baseline'
  return `${first.difference > 0 ? 'Higher' : 'Lower'} than the baseline, but too few cases to be sure`
}

export function explainComparison({ cases, passK: [first], casesNeeded }: EvalComparison): string {
  if (first === undefined) return 'The two have no finished case in common.'
  const shared = `${cases} shared case${cases === 1 ? '' : 's'}`
  const interval = `95% interval: ${points(first.interval.low)} to ${points(first.interval.high)} points`
  const change = `pass^1 went from ${percent(first.baseline)} to ${percent(first.eval)} over ${shared} (${interval}).`
  if (casesNeeded === null) return change
  return `${change} It would take ${casesNeeded} cases like these to rule out chance. More trials of the same cases do not help.`
}
