// Steps and parts of steps that ask a person.

import type { Question, QuestionReply } from '../../activities/types.js'
import type { ApprovalStep, GateTemplate, Step } from '../../core/compile/plan.js'
import type { Result } from '../../core/engine/outcome.js'
import type { Failure } from '../../core/errors/failure.js'
import type { Scope } from '../../core/expression/types.js'
import { ifRejected } from '../../core/loop/asking.js'
import type { JsonObject } from '../../core/values/json.js'
import { call } from '../calls.js'
import { render, renderText } from '../compute.js'
import type { StepContext } from '../context.js'
import { obstacleOf } from './obstacles.js'

type Gate = JsonObject

/** The gate, packed like any value. `about` has the `tool` and `args` of the call that it stands before. */
export async function renderGate(context: StepContext, gate?: GateTemplate, about?: Scope): Promise<Gate | undefined> {
  return gate && ((await render(context, { object: Object.entries(gate) }, { ...context.scope, ...about })) as Gate)
}

export function ask(context: StepContext, question: Omit<Question, 'site'>, name?: string): Promise<QuestionReply> {
  return call(context, 'askPerson', { name, label: question.kind }, { ...question, site: context.site })
}

export async function runApproval(step: ApprovalStep, context: StepContext): Promise<Result> {
  const title = step.title === undefined ? `Review ${context.path}` : await renderText(context, step.title)
  const show = step.show === undefined ? null : await render(context, step.show)
  const subject = [title, show, step.schema ?? null, context.state.misses ?? 0]
  const reason = step.schema === undefined ? 'The graph asks for a review here.' : 'The graph asks for input here.'
  const question = { subject, title, reason, show, schema: step.schema, gate: await renderGate(context, step.gate) }
  const reply = await ask(context, { kind: 'review', ifRejected: ifRejected(step, context.state), ...question })
  if (reply.status !== 'approved' && reply.status !== 'answered') return obstacleOf(context, reply)
  const { status, by, comment = null, value = null } = reply
  return {
    status: 'succeeded',
    output: { decision: status === 'answered' ? 'respond' : 'approve', by, comment, value },
  }
}

/** Shows a person the state, what was tried, and the open question. */
export async function escalate(context: StepContext, { progress, ...error }: Failure): Promise<QuestionReply> {
  const { step, path, scope } = context
  const question =
    step.type === 'router'
      ? `Which way should ${path} go? Respond with a node's id, or with end to take no branch, or reject to fail.`
      : `Should ${path} try again? Approve to let it, with your comment as feedback; respond with its output; or reject to fail.`
  const { input = null, nodes = null, state = null, item } = scope
  const known = { input, nodes, state, ...(item === undefined ? {} : { item }) }
  return ask(context, {
    kind: 'escalation',
    subject: [context.site.attempt, null],
    title: `${path} needs help`,
    reason: error.message,
    show: { question, error, tried: progress ?? null, state: known },
    schema: escalationSchema(step),
    resultOf: step.type === 'tool' ? step.tool : undefined,
    accepts: step.type === 'router' ? ['respond', 'reject'] : undefined,
    ifRejected: 'fails',
    gate: await renderGate(context, escalationGate(step), { args: {}, tool: null }),
  })
}

/** A response stands in for an approval node's decision, so it takes the same people. Other gates are about calls. */
function escalationGate({ type, gate = {} }: Step): GateTemplate {
  const fields =
    type === 'approval' ? ['timeout', 'remind', 'approvals', 'approvers', 'escalate'] : ['timeout', 'remind']
  return Object.fromEntries(Object.entries(gate).filter(([field]) => fields.includes(field)))
}

function escalationSchema(step: Step): JsonObject | undefined {
  if (step.type === 'agent') return step.schema
  if (step.type !== 'router') return undefined
  const targets = [...step.routes.map((route) => route.to), step.default]
  return { enum: [...new Set(targets.flatMap((target) => (target.kind === 'node' ? [target.node] : []))), 'end'] }
}
