// The tool calls of one of an agent's turns.

import type { Persona } from '../../activities/types.js'
import type { AgentStep } from '../../core/compile/plan.js'
import { failed, INTERRUPTED, outputOf } from '../../core/engine/outcome.js'
import { isActive } from '../../core/engine/state.js'
import { childOf } from '../../core/engine/tree.js'
import { isBeyondWorkers } from '../../core/errors/failure.js'
import { settleHandoffs, told, toldOfBreaches, toldOfFailure } from '../../core/loop/call-results.js'
import { type CallResult, type Conversation, closeCall, lanesOf, type OpenCall } from '../../core/loop/conversation.js'
import type { NamedFile } from '../../core/loop/message.js'
import { ASK_USER, GRAPH_PREFIX, HANDOFF_PREFIX } from '../../core/loop/names.js'
import { asText, type Json, type JsonObject } from '../../core/values/json.js'
import { report } from '../calls.js'
import { compute, orElse, whole } from '../compute.js'
import type { StepContext } from '../context.js'
import { type Obstacle, obstacleOf, refusalOf } from './obstacles.js'
import { ask, renderGate } from './people.js'
import { useTool } from './tool.js'

export type Agent = {
  step: AgentStep
  conversation: Conversation
  persona: Persona
  model: string
  task: string
  files?: NamedFile[]
}
/** An obstacle stops the whole node rather than being told to the model. */
type Attempted = CallResult | Obstacle

async function toldOfValue(context: StepContext, value: Json): Promise<CallResult> {
  const content = await compute(context, 'asText', value)
  return (await compute(context, 'isText', value)) ? told(content) : told(content, { answer: { content, json: true } })
}

function withEdit(attempted: Attempted, editedArgs: JsonObject | undefined): Attempted {
  return 'status' in attempted || !editedArgs
    ? attempted
    : { ...attempted, answer: { ...attempted.answer, editedArgs } }
}

async function askUser(context: StepContext, agent: Agent, position: string, packed: JsonObject): Promise<Attempted> {
  const args = await whole(context, packed)
  const timeout = agent.step.gate?.timeout
  const gate = timeout && (await renderGate(context, { timeout }, { args, tool: ASK_USER }))
  const question = { subject: [position, args], title: asText(args.question ?? ''), show: null, gate }
  const reason = 'The agent has a question.'
  const reply = await ask(
    context,
    { kind: 'question', reason, ifRejected: 'agent_is_told', ...question },
    `${position}/question`,
  )
  if (reply.status === 'approved' || reply.status === 'answered') return toldOfValue(context, reply.value ?? null)
  if (reply.status !== 'rejected') return obstacleOf(context, reply)
  return told(`The user declined to answer${reply.comment ? `: ${reply.comment}` : '.'}`, { rejected: true })
}

/** The scheduler runs the graph as a step inside the agent, which waits for it. */
async function callGraph(context: StepContext, call: OpenCall, input: JsonObject): Promise<Attempted> {
  const { task, frame, accounts, workspace, timed } = context
  const { place, effect } = call.occurrence
  const graph = call.name.slice(GRAPH_PREFIX.length)
  const name = `${graph}[${(await compute(context, 'digest', input)).slice(0, 20)}~${place ?? effect}]`
  const label = `${graph}[${call.id}]`
  if (!frame.replies?.[label]) {
    frame.replies = { ...frame.replies, [label]: true }
    task.append({ type: 'called', name, call: { graph, input, label }, around: { accounts, workspace, timed }, frame })
  }
  const { state } = childOf(context, name)
  while (isActive(state)) await task.park()

  if (state.outcome?.status !== 'failed')
    return state.outcome ? toldOfValue(context, outputOf(state.outcome)) : INTERRUPTED
  const { error } = state.outcome
  // Running out of money or time is not something that the model can work around.
  if (error.code === 'budget_exceeded' || isBeyondWorkers(error)) return failed(error)
  return toldOfFailure({ code: 'tool_failed', message: `${graph} failed with ${error.code}: ${error.message}` })
}

async function attemptCall(context: StepContext, agent: Agent, call: OpenCall, position: string): Promise<Attempted> {
  const { step, conversation, persona, model } = agent
  const { id, name: tool, args, problem, raw, occurrence } = call
  const allowed = [...persona.tools, ...persona.handoffs.map(({ name }) => HANDOFF_PREFIX + name)]
  const gate = await orElse(renderGate(context, step.gate, { args, tool }), (error) => error)
  if (typeof gate === 'string') {
    report(context, 'tool.denied', position, { tool, input: await whole(context, args), error: gate, reason: 'gate' })
    const message = `This call was refused, as its gate could not be evaluated: ${gate}`
    return toldOfFailure({ code: 'denied', message })
  }
  const proposal = { tool, args, occurrence, allowed, model, gate, call: { id, problem, raw } }
  const reply = await useTool(
    context,
    position,
    { ...proposal, fence: conversation.fence, caller: 'agent' },
    agent.task,
  )

  switch (reply.status) {
    case 'done': {
      const { ref, editedArgs, identity, skipped } = reply
      return { answer: { ref, editedArgs }, identity, skipped }
    }
    case 'failed':
      if (reply.code === 'budget_exceeded' || reply.reason === 'outcome_unknown' || isBeyondWorkers(reply))
        return obstacleOf(context, reply)
      if ('breaches' in reply && reply.breaches !== undefined)
        return toldOfBreaches(reply, tool, await whole(context, reply.editedArgs ?? args), conversation.deadEnds)
      return withEdit(toldOfFailure(reply), reply.editedArgs)
    case 'rejected':
      if (step.onReject !== undefined) return obstacleOf(context, reply)
      return told(`This call did not run. ${refusalOf(context, reply).message}`, { rejected: true })
    case 'cleared': {
      const edit = reply.edited ? reply.args : undefined
      if (tool === ASK_USER) return withEdit(await askUser(context, agent, position, reply.args), edit)
      if (tool.startsWith(GRAPH_PREFIX)) return withEdit(await callGraph(context, call, reply.args), edit)
      return told(`The conversation is now with ${tool.slice(HANDOFF_PREFIX.length)}.`)
    }
    default:
      return obstacleOf(context, reply)
  }
}

/** Makes the turn's unanswered calls side by side, and puts each result on its call. */
export async function makeCalls(context: StepContext, agent: Agent, calls: OpenCall[]): Promise<Obstacle | undefined> {
  const { conversation } = agent
  const open = calls.filter((call) => call.result === undefined)
  const oneByOne = async (lane: OpenCall[]): Promise<Obstacle | undefined> => {
    for (const call of lane) {
      const attempted = await attemptCall(context, agent, call, `${conversation.position}.${calls.indexOf(call)}`)
      if ('status' in attempted) return attempted
      closeCall(conversation, calls, call, attempted)
    }
    return undefined
  }
  // In a workspace, a call may rely on the files that the one before it wrote.
  const lanes = context.workspace === undefined ? lanesOf(conversation, open) : [open]
  const obstacles = await context.task.sideBySide(lanes, oneByOne)
  const obstacle = obstacles.find((each) => each?.status === 'failed') ?? obstacles.find((each) => each !== undefined)
  const to = obstacle === undefined ? settleHandoffs(calls, agent.persona.handoffs) : undefined
  if (to === undefined) return obstacle
  report(context, 'agent.handoff', conversation.position, { from: conversation.handoff ?? null, to })
  conversation.handoff = to
  return undefined
}
