import type { ActivityOptions } from '@temporalio/workflow'
import { head } from '../core/values/text.js'

/** Temporal allows 400 bytes, and a character takes at most three. */
const SUMMARY_LENGTH = 130
/**
 * An activity counts a call's real failures in the journal. These further tries are for when the activity itself is
 * lost, to a dead worker or a database that is away.
 */
const SPARE_ATTEMPTS = 100

/** Until a worker has said what the config sets. */
export const FIRST_HEARTBEAT_TIMEOUT_MS = 5000

/** One try in the workflow's own worker, short enough not to outlast the workflow task. */
export const IN_PASSING = { startToCloseTimeout: '4s', retry: { maximumAttempts: 1 } } as const

/** A model or tool call has `attempts`. Bookkeeping has no outcome but success, so it is tried for as long as it takes. */
export function activityOptions(label: string, heartbeatTimeout: number, attempts?: number): ActivityOptions {
  const common = { summary: head(label, SUMMARY_LENGTH), heartbeatTimeout }
  if (attempts === undefined)
    return { ...common, startToCloseTimeout: '5 minutes', retry: { initialInterval: '500ms', maximumInterval: '5s' } }
  const retry = {
    initialInterval: '500ms',
    maximumInterval: '15s',
    maximumAttempts: attempts + SPARE_ATTEMPTS,
  } as const
  // The call keeps its own deadline.
  return { ...common, startToCloseTimeout: '30 days', retry }
}
