// Steps that call no model and no tool.

import type { WaitReply } from '../../activities/types.js'
import type { RouterStep, WaitStep } from '../../core/compile/plan.js'
import { DURATION_HINT, parseDuration } from '../../core/duration.js'
import { ExpressionError } from '../../core/expression/evaluate.js'
import { render, renderText } from '../../core/expression/template.js'
import { failure } from '../../core/failure.js'
import { failed, type Result } from '../../core/graph/outcome.js'
import { chooseRoute, nameOf, outOfRounds } from '../../core/graph/routes.js'
import { keepBooks, noteEvent, once, untilAnswered } from '../calls.js'
import { type StepContext, siteOf } from '../context.js'

/** The `reason` of the failure by which a router hands its choice to a person. */
export const ROUTED_TO_PERSON = 'escalated'

export function runRouter(step: RouterStep, context: StepContext): Result {
  const { path } = context
  const { to, problem } = chooseRoute(step, context.scope)
  noteEvent(context, 'route.chosen', null, { to: nameOf(to), ...(problem === undefined ? {} : { error: problem }) })

  const exhausted = outOfRounds(to, context.visit.sendBacks, path)
  if (exhausted !== undefined) return failed(exhausted)
  if (to.kind === 'node' || to.kind === 'back') return { status: 'succeeded', output: to.node, next: to }
  if (to.kind === 'end') return { status: 'succeeded', output: 'end', next: { kind: 'end' } }
  const message = `${path} routed to ${to.kind}.${problem === undefined ? '' : ` ${problem}`}`
  return failed(failure('routed_to_fail', path, message, to.kind === 'escalate' ? ROUTED_TO_PERSON : undefined))
}

function awaited(step: WaitStep, { scope }: StepContext): { event: string } | { ms: number } {
  if (step.event !== undefined) return { event: renderText(step.event, scope) }
  const duration = step.for && render(step.for, scope)
  const ms = parseDuration(duration)
  if (ms === undefined) throw new ExpressionError(`"for" is ${JSON.stringify(duration)}: ${DURATION_HINT}`)
  return { ms }
}

export async function runWait(step: WaitStep, context: StepContext): Promise<Result> {
  const what = awaited(step, context)
  const reply = await once(context, 'wait', () =>
    untilAnswered<WaitReply>(context, 'wait', (closable) =>
      keepBooks(context, 'wait', 'wait', { ...what, ...closable, site: siteOf(context) }),
    ),
  )
  return reply.status === 'done' ? { status: 'succeeded', output: reply.value } : reply
}
