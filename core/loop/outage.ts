// When a call whose provider refuses requests may send the next one. Times are the database's, in milliseconds.

export const OUTAGE_REASONS = ['unavailable', 'rate_limit'] as const
export type OutageReason = (typeof OUTAGE_REASONS)[number]

export const DEFAULT_RETRY_FOR_MS = 30 * 60_000

const SECOND = 1000
const FIRST_BACKOFF_MS = 500
const LONGEST_BACKOFF_MS = 30 * SECOND
/** One reply's `Retry-After` holds its own call for as long as it says, and the others for this long at most. */
const LONGEST_CLOSURE_MS = 300 * SECOND
const SHORTEST_SLEEP_MS = 10 * SECOND
const LONGEST_SLEEP_MS = 120 * SECOND
/** From this `doubt` on, the provider counts as down and one call probes it for all. One call alone never gets there. */
const OUTAGE_DOUBT = 2
/** Late answers keep a busy provider that refuses one request in ten from being taken for down. */
const WORTH_OF_LATE_ANSWER = 0.1
/** So many calls wake for each probe, as some of them may have been paused or cancelled by then. */
const PROBERS = 3
const BETWEEN_PROBERS_MS = 500
export const PROBE_WINDOW_MS = (PROBERS + 1) * BETWEEN_PROBERS_MS

/** What all calls know of a provider that has refused requests. `doubt` weighs the signs that it is down for all. */
export type Trouble = { since: number; reason: OutageReason; doubt: number; closedUntil: number }
/** `refusals` counts those of one call, this one included. */
export type Refusal = { reason: OutageReason; refusals: number; retryAfterMs?: number }

export function isOutageReason(kind: string): kind is OutageReason {
  return OUTAGE_REASONS.some((reason) => reason === kind)
}

const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most)

/** Probes come often while the outage is young, and while only a few requests speak for it. */
function betweenProbes({ since, doubt }: Trouble, now: number): number {
  if (doubt < OUTAGE_DOUBT) return 0
  return clamp(Math.min((now - since) / 4, (Math.floor(doubt) - 1) ** 2 * SECOND), SECOND, LONGEST_BACKOFF_MS)
}

/** Closing it for no time must leave no mark, as a transaction that began a moment earlier would take it for closed. */
function closedFor(trouble: Trouble, ms: number, now: number): Trouble {
  return ms > 0 ? { ...trouble, closedUntil: Math.max(trouble.closedUntil, now + ms) } : trouble
}

/** The next probe is timed from this one's start, so one that hangs or dies holds nobody up. */
export function afterProbe(trouble: Trouble, now: number): Trouble {
  return closedFor(trouble, betweenProbes(trouble, now), now)
}

/** The more often one request is refused, the likelier it is that the fault is its own, and the less it counts. */
export function afterRefusal(known: Trouble | undefined, refusal: Refusal, now: number): Trouble {
  const { since = now, doubt = 0, closedUntil = 0 } = known ?? {}
  const { reason, refusals, retryAfterMs = 0 } = refusal
  const doubted = { since, reason, doubt: doubt + 1 / refusals ** 2, closedUntil }
  const holdsOthers = refusals === 1 || doubted.doubt >= OUTAGE_DOUBT
  const trouble = closedFor(doubted, holdsOthers ? Math.min(retryAfterMs, LONGEST_CLOSURE_MS) : 0, now)
  return doubt < OUTAGE_DOUBT ? afterProbe(trouble, now) : trouble
}

/** The answer to a request from before the trouble began does not show that it is over. */
export function afterLateAnswer(trouble: Trouble): Trouble {
  return { ...trouble, doubt: Math.max(0, trouble.doubt - WORTH_OF_LATE_ANSWER) }
}

/** A call's own back-off. `chance` is between 0 and 1. */
export function backoffMs(refusals: number, chance: number): number {
  return Math.min(FIRST_BACKOFF_MS * 2 ** (refusals - 1), LONGEST_BACKOFF_MS) * (1 - chance / 4)
}

/**
 * When a call that is held back looks again. `ahead` others wake for the next probe, and have been refused no more
 * often. If those are enough, it sleeps: the first answer wakes it.
 */
export function nextLook(
  trouble: Trouble,
  place: { ahead: number; refusals: number },
  now: number,
  chance: number,
): number {
  const { ahead, refusals } = place
  if (ahead < PROBERS) return trouble.closedUntil + (ahead + Math.min(refusals, 1)) * BETWEEN_PROBERS_MS
  const sleepMs = clamp(now - trouble.since, SHORTEST_SLEEP_MS, LONGEST_SLEEP_MS)
  return Math.max(trouble.closedUntil, now + sleepMs * (1 - chance / 2))
}

const TOPIC_PREFIX = 'model:'

/** Each call has its own, so that those of one run can be woken one by one. */
export const modelTopic = (key: string, model: string): string => `${TOPIC_PREFIX}${key}:${model}`

/** The model that a topic waits for, if it is of that kind. */
export function modelInTopic(topic: string): string | undefined {
  return topic.startsWith(TOPIC_PREFIX) ? topic.slice(topic.indexOf(':', TOPIC_PREFIX.length) + 1) : undefined
}
