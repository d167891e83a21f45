// What can be said of a pass rate from a finite number of trials.

export type Tally = { finished: number; passed: number }
type Interval = { low: number; high: number }

/** For 95% confidence. */
const Z = 1.959964

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length
}

export function ratio(part: number | null, whole: number): number | null {
  return part === null || whole === 0 ? null : part / whole
}

/** The chance that k of these trials, drawn without putting back, all passed: C(passed, k) / C(finished, k). */
export function allPass({ finished, passed }: Tally, k: number): number {
  if (passed < k) return 0
  let chance = 1
  for (let drawn = 0; drawn < k; drawn++) chance *= (passed - drawn) / (finished - drawn)
  return chance
}

/** 1, 2, … up to the most trials that every case has had. */
export function depths(tallies: Tally[]): number[] {
  const length = tallies.length === 0 ? 0 : Math.min(...tallies.map(({ finished }) => finished))
  return Array.from({ length }, (_, index) => index + 1)
}

export function passK(tallies: Tally[]): number[] {
  return depths(tallies).map((k) => mean(tallies.map((tally) => allPass(tally, k))))
}

/** The chance that two trials of one case both pass or both fail. */
export function consistency(tallies: Tally[]): number | null {
  const alike = ({ finished, passed }: Tally): number =>
    allPass({ finished, passed }, 2) + allPass({ finished, passed: finished - passed }, 2)
  const repeated = tallies.filter(({ finished }) => finished > 1)
  return repeated.length === 0 ? null : mean(repeated.map(alike))
}

/**
 * Wilson's interval, which stays wide at a rate of 0 or 1. For pass^k the sample is the cases, as trials of one case
 * are not independent. A case's score lies in [0, 1], so it varies no more than a coin with the same mean.
 */
export function wilson(rate: number, samples: number): Interval {
  const pull = Z ** 2 / samples
  const centre = (rate + pull / 2) / (1 + pull)
  const spread = (Z * Math.sqrt((rate * (1 - rate) + pull / 4) / samples)) / (1 + pull)
  return { low: rate === 0 ? 0 : centre - spread, high: rate === 1 ? 1 : centre + spread }
}

/**
 * For the mean of paired differences in [-1, 1]. One made-up pair on each side keeps a few cases that happen to agree
 * from looking certain. For pass-or-fail pairs this is Bonett and Price's interval.
 */
export function pairedInterval(differences: number[]): Interval {
  return intervalOver(differences.length, mean(differences), mean(differences.map((each) => each ** 2)))
}

function intervalOver(pairs: number, meanDifference: number, meanSquare: number): Interval {
  const padded = pairs + 2
  const centre = (pairs * meanDifference) / padded
  const spread = Z * Math.sqrt(((pairs * meanSquare + 2) / padded - centre ** 2) / padded)
  return { low: Math.max(-1, centre - spread), high: Math.min(1, centre + spread) }
}

/** The fewest pairs like these whose interval would leave out zero. Null if `most` are not enough. */
export function pairsNeeded(differences: number[], most: number): number | null {
  const [meanDifference, meanSquare] = [mean(differences), mean(differences.map((each) => each ** 2))]
  for (let pairs = differences.length; pairs <= most; pairs++) {
    const { low, high } = intervalOver(pairs, meanDifference, meanSquare)
    if (low > 0 || high < 0) return pairs
  }
  return null
}

type Recurrence = { runs: number; failures: number }

// Fewer than these could be luck.
const TELLING_RECURRENCES = 5
const TELLING_RUNS = 10

/** A lesson helps once the fall in its mistake's rate is beyond chance, by Newcombe's interval. */
export function lessonVerdict(before: Recurrence, after: Recurrence): 'helps' | 'does_not_help' | 'too_early' {
  if (after.runs < TELLING_RUNS) return 'too_early'
  const [was, is] = [ratio(before.failures, before.runs) ?? 0, after.failures / after.runs]
  const doubt = was === 0 ? 1 : Math.hypot(was - wilson(was, before.runs).low, wilson(is, after.runs).high - is)
  if (was - is > doubt) return 'helps'
  return after.failures >= TELLING_RECURRENCES && is > was / 2 ? 'does_not_help' : 'too_early'
}
