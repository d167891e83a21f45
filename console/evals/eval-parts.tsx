// What the list of evals and an eval's own page both show.

import type { ReactNode } from 'react'
import { POLL_MS } from '../data.js'
import type { Part } from '../stats/charts.js'
import type { EvalSummary } from '../types.js'
import { Status } from '../ui/status.js'

export const UNTIL_ENDED = { refreshInterval: (data?: EvalSummary): number => (data?.endedAt ? 0 : POLL_MS / 3) }

/** An eval that "succeeded" has run all of its trials, which says nothing of whether they passed. */
export function EvalStatus({ status }: Pick<EvalSummary, 'status'>): ReactNode {
  return <Status status={status === 'succeeded' ? 'finished' : status} />
}

export function passesOf({ finished, passed }: { finished: number; passed: number }): Part[] {
  return [
    { label: 'Passed', value: passed, tone: 'good' },
    { label: 'Did not pass', value: finished - passed, tone: 'bad' },
  ]
}
