// What a tool's error says about its call.

import { causeChain, errorCode, fieldOf, neverConnected } from '../../core/errors/thrown.js'
import { Refusal } from '../../harness/refusal.js'

const CONNECTION_LOST = [
  'ECONNRESET',
  'ECONNABORTED',
  'EPIPE',
  'ETIMEDOUT',
  'UND_ERR_SOCKET',
  'UND_ERR_HEADERS_TIMEOUT',
  'UND_ERR_BODY_TIMEOUT',
]

/** A connection that was made, and then lost or given up on, may have carried the request. */
function lostItsConnection(error: unknown): boolean {
  for (const each of causeChain(error)) {
    if (fieldOf(each, 'syscall') === 'connect') return false
    if (fieldOf(each, 'name') === 'TimeoutError' || CONNECTION_LOST.includes(errorCode(each) ?? '')) return true
  }
  return false
}

export function isRetryable(error: unknown, safeToRepeat: boolean): boolean {
  return safeToRepeat ? fieldOf(error, 'retryable') !== false : fieldOf(error, 'retryable') === true
}

/** The HTTP status on the error or its cause, under the names that common clients give it. */
function statusOf(error: unknown): number {
  const given = causeChain(error).flatMap((each) => [
    fieldOf(each, 'status'),
    fieldOf(each, 'statusCode'),
    fieldOf(fieldOf(each, 'response'), 'status'),
  ])
  return given.find((each): each is number => typeof each === 'number' && each >= 400 && each < 600) ?? 0
}

/** The tool's own word comes first. */
export function leavesOutcomeUnknown(error: unknown, safeToRepeat: boolean): boolean {
  const said = fieldOf(error, 'outcomeUnknown')
  if (typeof said === 'boolean') return said
  const status = statusOf(error)
  return (
    !safeToRepeat &&
    fieldOf(error, 'retryable') !== true &&
    (status >= 500 || status === 408 || lostItsConnection(error))
  )
}

export function provesNothingHappened(error: unknown): boolean {
  const status = statusOf(error)
  const wasRefused =
    (status >= 400 && status < 500 && status !== 408) || neverConnected(error) || error instanceof Refusal
  return wasRefused || fieldOf(error, 'retryable') === true || fieldOf(error, 'outcomeUnknown') === false
}
