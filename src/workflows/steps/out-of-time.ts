import type { ResolveReply } from '../../activities/types.js'
import { type FailedResult, failed, type Interrupted } from '../../core/graph/outcome.js'
import { callStore, failureOf, once, untilAnswered } from '../calls.js'
import { type StepContext, siteOf } from '../context.js'

/**
 * Winds up a step whose time limit has stopped its calls. What follows may count on its effects not having happened, so
 * each that was cut off is resolved first. Undefined once they all are.
 */
export async function windUp(context: StepContext): Promise<FailedResult | Interrupted | undefined> {
  const { dispatcher, opening } = context.pass
  const site = siteOf(context)
  dispatcher.notes.push({ type: 'abandoned', site })
  if (Object.values(opening.program.tools).every(({ risk }) => risk === 'read')) return undefined

  await dispatcher.untilStopped()
  const name = `${site.key}/wound up`
  const reply = await once(context, name, () =>
    untilAnswered<ResolveReply>(context, name, (closable) =>
      callStore(context, 'resolveEffects', 'resolve its effects', { site, ...closable }),
    ),
  )
  if (reply.status === 'resolved') return undefined
  return reply.status === 'failed' ? failed(failureOf(context, reply)) : reply
}
