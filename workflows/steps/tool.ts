import type { Call, ToolReply, ToolRequest } from '../../activities/types.js'
import type { CodeStep, ToolStep } from '../../core/compile/plan.js'
import type { Interrupted, Result } from '../../core/engine/outcome.js'
import { gateSourceOf, ifRejected } from '../../core/loop/asking.js'
import { REVIEWER_MODEL } from '../../core/loop/names.js'
import { viewpointOf } from '../../core/rules/viewpoint.js'
import { type Json, own } from '../../core/values/json.js'
import { callAt, callOut, judge } from '../calls.js'
import { render } from '../compute.js'
import type { StepContext } from '../context.js'
import { obstacleOf } from './obstacles.js'
import { renderGate } from './people.js'

const FIRST_OCCURRENCE = { effect: 1, proposal: 1 }
const NODE_CALL = 'call'

type Proposal = Omit<ToolRequest, keyof Call>
type Settled = Exclude<ToolReply, { status: 'needsOpinion' }>

const OPINION_RUBRIC =
  'An automated job wants to make the costly tool call below. Pass it only if it is plainly called for by the task, ' +
  'in proportion to it, and safe. If in doubt, fail it: a person will then decide.'

/** The reviewer's objection to a costly call, or null. A reviewer that cannot answer objects. */
async function secondOpinion(
  context: StepContext,
  position: string,
  task: string,
  result: Json,
): Promise<string | null | Interrupted> {
  const request = { ...callAt(context, `${position}/opinion`), rubric: OPINION_RUBRIC, task, result }
  const opinion = await judge(context, 'second opinion', { ...request, purpose: 'opinion', model: REVIEWER_MODEL })
  if (opinion.status === 'interrupted') return opinion
  if (opinion.status === 'failed') return `No second opinion could be had: ${opinion.message}`
  return opinion.pass ? null : `The reviewer objects: ${opinion.reason}`
}

/** Sees one call through whatever stands before it: a second opinion, a person, or an earlier try that was cut off. */
export async function useTool(context: StepContext, position: string, call: Proposal, task: string): Promise<Settled> {
  const { tool } = call
  const { local, risk = 'read' } = own(context.program.tools, tool) ?? {}
  const how = {
    label: tool,
    placement: local ? 'local' : 'queue',
    waitsForStop: context.timed && risk !== 'read',
  } as const
  const { step, state, scope } = context
  const terms = call.caller === 'check' ? {} : { gateSource: gateSourceOf(step, scope) }
  const viewpoint = viewpointOf(context, context.frame.conversation, call.caller === 'check')
  const { revisited, disturbed } = context.task.host.state
  const around = { viewpoint, ifRejected: ifRejected(step, state, call.caller), offCourse: revisited ?? disturbed }
  const request = { ...callAt(context, position), ...call, ...terms, ...around }

  let reply = await callOut(context, 'callTool', { ...how, name: position }, request)
  if (reply.status === 'needsOpinion') {
    const { description, args } = reply
    const objection = await secondOpinion(context, position, task, { tool, description, args })
    if (objection !== null && typeof objection === 'object') return objection
    reply = await callOut(context, 'callTool', { ...how, name: `${position}/reviewed` }, { ...request, objection })
  }
  if (reply.status === 'needsOpinion') throw new Error(`The second opinion on ${tool} was not taken`)
  if (reply.status === 'done' && reply.files !== undefined) context.frame.files = reply.files
  return reply
}

/** For a node's or a check's call. Only an agent's can be handed back for the workflow to carry out. */
export async function runCall(
  context: StepContext,
  position: string,
  call: Omit<Proposal, 'occurrence'>,
  task: string,
): Promise<Exclude<Settled, { status: 'cleared' }>> {
  const reply = await useTool(context, position, { ...call, occurrence: FIRST_OCCURRENCE }, task)
  if (reply.status === 'cleared') throw new Error(`${call.tool} is a tool for agents only`)
  return reply
}

async function proposalOf({ tool, ...step }: ToolStep, context: StepContext): Promise<Proposal> {
  const args = await render(context, step.args)
  const gate = await renderGate(context, step.gate, { args, tool })
  return { tool, args, gate, undo: step.undo, occurrence: FIRST_OCCURRENCE, caller: 'node' }
}

/** Whether the node's time ran out during its call, and the effect has turned out to have happened. */
export async function tookEffectLate(step: ToolStep, context: StepContext): Promise<boolean> {
  const { late, returned } = context.frame.replies ?? {}
  if (own(context.program.tools, step.tool)?.risk === 'read' || (returned && !late)) return false
  const request = { ...callAt(context, NODE_CALL), ...(await proposalOf(step, context)), recallOnly: true }
  return (await callOut(context, 'callTool', { name: 'late', label: step.tool }, request)).status === 'done'
}

export async function runTool(step: ToolStep, context: StepContext): Promise<Result> {
  const task = [context.plan.description ?? context.plan.name, step.description ?? context.path].join(': ')
  const reply = await runCall(context, NODE_CALL, await proposalOf(step, context), task)
  context.frame.replies = { ...context.frame.replies, returned: true }
  return reply.status === 'done' ? { status: 'succeeded', output: reply.value ?? null } : obstacleOf(context, reply)
}

/** A graph's own function takes the path of a tool that only reads. */
export async function runCode(step: CodeStep, context: StepContext): Promise<Result> {
  const args = await render(context, step.args)
  const reply = await runCall(context, NODE_CALL, { tool: step.function, args, caller: 'node' }, context.path)
  return reply.status === 'done' ? { status: 'succeeded', output: reply.value ?? null } : obstacleOf(context, reply)
}
