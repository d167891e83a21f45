// Which reply a user means who presses Stop without naming one.

import { hasEnded, type RunStatus } from '../contract/run.js'

/** A Stop that comes this soon after a reply has ended was probably meant for that reply. */
const LATE_STOP_MS = 10_000

type Reply = { status: RunStatus; updatedAt: Date; endedAt: Date | null }

export const isAtWork = ({ status }: { status: RunStatus }): boolean => !hasEnded(status) && status !== 'waiting'

/** `replies` are a thread's, oldest first. Undefined if none is unfinished, or if the user may mean another. */
export function replyToStop<Each extends Reply>(replies: Each[], now: number): Each | undefined {
  const latest = replies.at(-1)
  if (latest === undefined || isAtWork(latest)) return latest

  const unfinished = replies.filter(({ status }) => !hasEnded(status))
  const isClear = unfinished.length === 1 || (latest.status === 'waiting' && !unfinished.some(isAtWork))
  const chosen = unfinished.at(-1)
  if (chosen === undefined || !isClear) return undefined

  // If the latest reply has moved since another one ended, the user is watching the latest.
  const since = Math.max(now - LATE_STOP_MS, chosen === latest ? latest.updatedAt.getTime() : 0)
  return replies.some(({ endedAt }) => endedAt !== null && endedAt.getTime() > since) ? undefined : chosen
}
