import type { ReactNode } from 'react'
import { v1 } from '../../sdk/request-parts.js'
import { explainComparison, headlineOf } from '../../sdk/wording.js'
import { useFollowing, useGet } from '../data.js'
import { percent, plural, shortVersion, usd } from '../format.js'
import { href } from '../router.js'
import { useSession } from '../session.js'
import type { Eval, EvalComparison } from '../types.js'
import { Facts } from '../ui/layout.js'
import { Loaded, Notice } from '../ui/states.js'
import { UNTIL_ENDED } from './eval-parts.js'

const MOST_CASES = 8

function toneOf({ verdict, casesNeeded }: EvalComparison): 'good' | 'bad' | 'warning' | 'info' {
  if (verdict === 'inconclusive') return casesNeeded === null ? 'info' : 'warning'
  return verdict === 'better' ? 'good' : 'bad'
}

export function Comparison({ result, baseline }: { result: Eval; baseline: string }): ReactNode {
  const { client } = useSession()
  const { data: other } = useGet<Eval>(v1('evals', baseline), {}, UNTIL_ENDED)
  const progress = `${result.progress.finished} ${other?.progress.finished}`
  const comparison = useFollowing(['comparison', result.id, baseline], progress, () =>
    client.compareEvals(result.id, baseline),
  )
  const isOpen = result.endedAt === null || other?.endedAt === null
  return (
    <Loaded from={comparison}>
      {(found) => {
        const { changed, costPerSuccessUsd: cost } = found
        const rows = changed
          .slice(0, MOST_CASES)
          .map(({ name, ...rates }): [string, string] => [name, `${percent(rates.baseline)} → ${percent(rates.eval)}`])
        return (
          <Notice tone={isOpen ? 'info' : toneOf(found)} title={`${headlineOf(found)}${isOpen ? ', so far' : ''}`}>
            <p>{explainComparison(found)}</p>
            {other && (
              <p>
                <a href={href(['evals', baseline])}>The baseline</a> is of version {shortVersion(other.graph.version)}
                {other.status === 'failed' || other.status === 'cancelled' ? ', and did not finish.' : '.'}
                {cost.eval !== null &&
                  cost.baseline !== null &&
                  ` Cost per success went from ${usd(cost.baseline)} to ${usd(cost.eval)}.`}
              </p>
            )}
            <Facts rows={rows} />
            {changed.length > rows.length && (
              <p className="muted">And {plural(changed.length - rows.length, 'more case')}.</p>
            )}
          </Notice>
        )
      }}
    </Loaded>
  )
}
