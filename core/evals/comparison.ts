import { type EvalComparison, MAX_TRIALS } from '../contract/eval.js'
import { allPass, depths, mean, pairedInterval, pairsNeeded, type Tally } from './estimates.js'

export type CaseTally = Tally & { name: string; identity: string }

/** Each case is set against itself, so that how hard the cases are drops out of the difference. */
export function compareCases(
  ours: CaseTally[],
  baseline: CaseTally[],
): Pick<EvalComparison, 'cases' | 'passK' | 'verdict' | 'casesNeeded' | 'changed'> {
  const others = new Map(baseline.map((tally) => [tally.identity, tally]))
  const pairs = ours.flatMap((now) => {
    const was = others.get(now.identity)
    return was === undefined ? [] : [{ now, was }]
  })
  const differencesAt = (k: number): number[] => pairs.map(({ now, was }) => allPass(now, k) - allPass(was, k))
  const passK = depths(pairs.flatMap(({ now, was }) => [now, was])).map((k) => {
    const differences = differencesAt(k)
    return {
      eval: mean(pairs.map(({ now }) => allPass(now, k))),
      baseline: mean(pairs.map(({ was }) => allPass(was, k))),
      difference: mean(differences),
      interval: pairedInterval(differences),
    }
  })
  const { low = 0, high = 0 } = passK[0]?.interval ?? {}
  const changed = pairs
    .map(({ now, was }) => ({ name: now.name, eval: allPass(now, 1), baseline: allPass(was, 1) }))
    .filter((rates) => rates.eval !== rates.baseline)
    .sort((a, b) => a.eval - a.baseline - (b.eval - b.baseline))
  const verdict = low > 0 ? 'better' : high < 0 ? 'worse' : 'inconclusive'
  const isOpen = verdict === 'inconclusive' && changed.length > 0
  const casesNeeded = isOpen ? pairsNeeded(differencesAt(1), MAX_TRIALS) : null
  return { cases: pairs.length, passK, verdict, casesNeeded, changed }
}
