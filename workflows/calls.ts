// How steps reach activities.

import { ActivityFailure } from '@temporalio/workflow'
import type { Call, Fault, JudgeCall, Judgement, Unanswered, Waiting } from '../activities/types.js'
import { messageOf } from '../core/errors/thrown.js'
import { digest } from '../core/values/digest.js'
import { type JsonObject, jsonCopy, own } from '../core/values/json.js'
import type { StepContext } from './context.js'
import type { ArgsOf, CallName, CallOptions, ReplyOf } from './dispatcher.js'

const DEFAULT_ATTEMPTS = 3

/** `label` is what Temporal's UI shows. It also tells the call from the step's others, unless `name` does. */
type Named = CallOptions & { name?: string }
type Answer<Name extends CallName> = Exclude<ReplyOf<Name>, Waiting>

export function callAt({ site, attempts, accounts, workspace }: StepContext, position: string): Call {
  return { site, position, attempts: attempts ?? DEFAULT_ATTEMPTS, patient: !attempts, accounts, workspace }
}

/** Adds a public event. `identity` tells it from others of its type in the same attempt. */
export function report({ task, site, path }: StepContext, type: string, identity: unknown, data: JsonObject): void {
  const id = digest(type, site.key, site.visit, site.attempt, identity)
  task.append({ type: 'reported', event: { id, type, node: path, data } })
}

/**
 * Makes the call again each time the step is woken, until the answer is something other than to wait. The frame keeps
 * that answer, so that a later task of the step does not ask again.
 */
export async function call<Name extends CallName>(
  { task, frame, state, path, site }: StepContext,
  activity: Name,
  { label, name = label, ...options }: Named,
  ...given: ArgsOf<Name>
): Promise<Answer<Name>> {
  const { dispatcher, mailbox, tickets } = task.host
  while (own(frame.replies ?? {}, name) === undefined) {
    const { tick } = mailbox
    const close = own(state.waits ?? {}, name) && state.closing
    const args = close ? ([{ ...(given[0] as object), close }, ...given.slice(1)] as ArgsOf<Name>) : given
    const request = { ...options, activity, args, label: `${path || 'The run'}: ${label}` }
    const reply = await tickets.take(`${site.key}/${name}`, (ticket) => dispatcher.call(task, { ...request, ticket }))
    const { status, topic, ms, also = [] } = reply as Waiting
    const waits = [topic, ...also].map((each, index) => [
      index === 0 ? name : each,
      { topic: each, until: ms && Date.now() + ms },
    ])
    if (status !== 'waiting') frame.replies = { ...frame.replies, [name]: reply }
    else if (ms !== 0 && ![topic, ...also].some((each) => mailbox.wokenSince(each, tick)))
      await task.park(Object.fromEntries(waits))
    dispatcher.progressed ||= status !== 'waiting' || ms === 0
  }
  return jsonCopy(frame.replies?.[name]) as Answer<Name>
}

/** A model or tool call. If Temporal gives up on the activity, that is a fault of the call like any other. */
export function callOut<Name extends CallName>(
  context: StepContext,
  activity: Name,
  named: Named,
  ...args: ArgsOf<Name>
): Promise<Answer<Name> | Fault> {
  const { attempts = DEFAULT_ATTEMPTS } = context
  return call(context, activity, { ...named, attempts }, ...args).catch((error: unknown): Fault => {
    if (!(error instanceof ActivityFailure)) throw error
    context.task.append({ type: 'lost' })
    const message = `No worker could finish the call to ${named.label}: ${messageOf(error.cause ?? error)}`
    return { status: 'failed', code: activity === 'callTool' ? 'tool_failed' : 'model_failed', message }
  })
}

/** Asks `model`, and then its fallbacks in turn. */
export async function withFallbacks<Reply extends { status: string }>(
  model: string,
  ask: (model: string) => Promise<Reply | Unanswered>,
): Promise<Reply | Unanswered> {
  const asked = new Set([model])
  let reply = await ask(model)
  while ('fallback' in reply && reply.fallback !== undefined && !asked.has(reply.fallback)) {
    asked.add(reply.fallback)
    reply = await ask(reply.fallback)
  }
  return reply
}

export function judge(context: StepContext, label: string, request: JudgeCall): Promise<Judgement | Unanswered> {
  const named = (model: string): Named => ({ name: `${request.position}/${model}`, label: `${label} (${model})` })
  return withFallbacks(request.model, (model) => callOut(context, 'judge', named(model), { ...request, model }))
}
