import type { Stale } from '../../core/effects/stale.js'
import { call } from '../calls.js'
import type { StepContext } from '../context.js'
import { type Obstacle, obstacleOf } from './obstacles.js'

const hasEffects = ({ program }: StepContext): boolean =>
  Object.values(program.tools).some(({ risk }) => risk !== 'read')

function invalidate({ task }: StepContext, steps: Stale[]): void {
  if (steps.length > 0) task.append({ type: 'invalidated', steps })
}

/**
 * What follows a step may count on its effects not having happened. So before a run goes on from a step that was
 * stopped or has failed, each effect that was cut off in it is resolved. With `undo`, all of them are then undone.
 */
export async function windUp(context: StepContext, undo?: true): Promise<Obstacle | undefined> {
  if (!hasEffects(context) && !context.state.timedOut) return undefined
  await context.task.host.dispatcher.untilStopped()
  const label = undo ? 'undo effects' : 'resolve effects'
  const { stale, unresolved } = await call(context, 'resolveEffects', { label }, { site: context.site, undo })
  invalidate(context, stale)
  return unresolved && obstacleOf(context, unresolved)
}

/** A graph that starts again, as in a retry or a fork, goes on only from results whose effects still stand. */
export async function reviewEffects(context: StepContext): Promise<Obstacle | undefined> {
  if (!context.task.host.state.disturbed || !hasEffects(context)) return undefined
  const reply = await call(context, 'reviewEffects', { label: 'review effects' }, { site: context.site })
  return reply.status === 'reviewed' ? void invalidate(context, reply.stale) : obstacleOf(context, reply)
}
