// How a call or a question that has no usable answer ends its step.

import type { Expired, Fault, Rejected } from '../../activities/types.js'
import { type FailedResult, failed, type Interrupted } from '../../core/engine/outcome.js'
import { type Failure, failure } from '../../core/errors/failure.js'
import type { StepContext } from '../context.js'

export type Obstacle = FailedResult | Interrupted

export function failureOf(context: StepContext, { code, message, reason, budget }: Omit<Fault, 'status'>): Failure {
  return { ...failure(code, context.path, message, reason), budget }
}

export function refusalOf(context: StepContext, reply: Rejected | Expired): Failure {
  if (reply.status === 'expired') return failure('timeout', context.path, 'Nobody decided in time.', 'gate')
  const { by, comment } = reply
  const rejection = failure('rejected', context.path, `Rejected by ${by}${comment ? `: ${comment}` : '.'}`)
  return comment ? { ...rejection, comment } : rejection
}

/** What becomes of a step whose call or question has had no answer that it can go on from. */
export function obstacleOf(context: StepContext, reply: Rejected | Expired | Fault | Interrupted): Obstacle {
  if (reply.status === 'interrupted') return reply
  return failed(reply.status === 'failed' ? failureOf(context, reply) : refusalOf(context, reply))
}
