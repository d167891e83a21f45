import type { AgentCall, FewerImages, Turn, Unanswered } from '../../activities/types.js'
import type { AgentStep } from '../../core/compile/plan.js'
import { failed, type Result } from '../../core/engine/outcome.js'
import { ExpressionError } from '../../core/expression/evaluate.js'
import { openCalls, progressOf, type Stage } from '../../core/loop/conversation.js'
import {
  afterCalls,
  afterMiss,
  afterReflection,
  afterUnusableReply,
  beforeTurn,
  resumeConversation,
  type Stop,
} from '../../core/loop/decide.js'
import type { NamedFile, UserMessage } from '../../core/loop/message.js'
import { isJsonObject, type Json, type JsonObject, own } from '../../core/values/json.js'
import { call, callAt, callOut, withFallbacks } from '../calls.js'
import { render, renderLongText, whole } from '../compute.js'
import type { StepContext } from '../context.js'
import { type Agent, makeCalls } from './agent-calls.js'
import { type Checked, reportMiss, runChecks } from './checks.js'
import { failureOf } from './obstacles.js'

type Speaker = Pick<Agent, 'persona' | 'model'>
type Reply = Exclude<Turn, { status: 'overflow' | 'again' }> | Unanswered

async function namedFiles(step: AgentStep, context: StepContext, field: 'files' | 'images'): Promise<NamedFile[]> {
  const template = step[field]
  const listed = template === undefined ? [] : [await whole(context, await render(context, template))].flat(2)
  return listed.map((file) => {
    const { id, name, type, size } = isJsonObject(file) ? file : ({ id: file } as JsonObject)
    if (typeof id !== 'string') throw new ExpressionError(`"${field}" has to list files or their ids.`)
    return typeof name === 'string' && typeof type === 'string' && typeof size === 'number'
      ? { id, name, type, size }
      : { id }
  })
}

async function promptOf(step: AgentStep, context: StepContext): Promise<UserMessage> {
  const content = await renderLongText(context, step.prompt)
  const images = (await namedFiles(step, context, 'images')).map(({ id }) => id)
  const files = await namedFiles(step, context, 'files')
  return { role: 'user', content, ...(step.images && { images }), ...(files.length > 0 && { files }) }
}

async function personaOf(step: AgentStep, context: StepContext, current?: string): Promise<Speaker> {
  const handoff = current === undefined ? undefined : own(step.handoffs, current)
  const instructions = handoff?.instructions ?? step.instructions
  const others = Object.entries(step.handoffs).filter(([name]) => name !== current)
  const persona = {
    instructions: instructions && (await renderLongText(context, instructions)),
    tools: handoff?.tools ?? step.tools,
    handoffs: others.map(([name, { description }]) => ({ name, description })),
    schema: step.schema,
  }
  return { persona, model: handoff?.model ?? step.model }
}

function agentCall(context: StepContext, { step, conversation }: Agent, position: string, model: string): AgentCall {
  const { head, pending } = conversation
  const params = model === step.model ? step.params : undefined
  return { ...callAt(context, position), head, pending, memory: step.memory === 'thread', model, params }
}

/** One reply from one model, after making room for it if need be. */
async function nextReply(context: StepContext, agent: Agent, model: string): Promise<Reply> {
  const { conversation, persona } = agent
  const position = String(conversation.position + 1)
  const compacted = new Set<boolean>()
  let images: FewerImages | undefined
  for (;;) {
    const asked = { name: `${position}/${model}/${compacted.size}${images ?? ''}`, label: `model ${model}` }
    const turn = await callOut(
      context,
      'callModel',
      asked,
      { ...agentCall(context, agent, position, model), images },
      persona,
    )
    if (turn.status === 'again') {
      images = turn.images
      continue
    }
    if (turn.status !== 'overflow') return turn
    if (compacted.has(turn.refused)) {
      const message = `The conversation does not fit the context window of the model "${model}", even after compacting it.`
      return { status: 'failed', code: 'model_failed', reason: 'context_overflow', message }
    }
    compacted.add(turn.refused)
    const request = { ...agentCall(context, agent, `${position}/compact`, model), images, force: turn.refused }
    const shorter = await callOut(
      context,
      'compact',
      { name: `${asked.name}/compact`, label: 'compact' },
      request,
      persona,
    )
    if (shorter.status !== 'compacted') return shorter
    Object.assign(conversation, { head: shorter.head, pending: [] })
  }
}

async function takeTurn(context: StepContext, agent: Agent): Promise<Stop | Unanswered | undefined> {
  const { conversation, step } = agent
  const limit = beforeTurn(conversation, step)
  if (limit !== undefined) return limit
  const turn = await withFallbacks(agent.model, (name) => nextReply(context, agent, name))
  if (turn.status === 'failed' || turn.status === 'interrupted') return turn

  delete context.frame.replies
  Object.assign(conversation, { head: turn.head, pending: [], position: conversation.position + 1 })
  conversation.tally.turns++
  if (turn.status === 'unusable') return afterUnusableReply(conversation, turn)
  conversation.tally.reasks = 0
  if (turn.status === 'called') {
    openCalls(conversation, turn.calls, (tool) => own(context.program.tools, tool)?.risk !== 'read', turn.placed)
  } else if (!turn.unread) {
    conversation.stage = { name: 'check', output: turn.output, schemaProblem: turn.schemaProblem }
  }
  return undefined
}

/** The agent's tool calls, for checks and writes that read them. */
export async function callsOf(step: AgentStep, context: StepContext): Promise<Json> {
  const head = context.frame.conversation?.head
  if (!step.readsCalls || !head) return []
  return (await call(context, 'listCalls', { label: 'list its calls' }, head)).value
}

async function checkResult(context: StepContext, agent: Agent, stage: Stage & { name: 'check' }): Promise<Checked> {
  const { step, task, files } = agent
  const position = String(agent.conversation.position)
  if (stage.schemaProblem === undefined) {
    const scope = { ...context.scope, output: stage.output, calls: await callsOf(step, context) }
    return runChecks(step.checks, context, { scope, task, files, position })
  }
  const expected = `JSON that meets this schema: ${JSON.stringify(step.schema)}`
  const saw = await whole(context, stage.output)
  const miss = { check: 'schema', failed: stage.schemaProblem, expected, saw } as const
  reportMiss(context, position, miss)
  return { status: 'missed', miss }
}

/** Reflection is advice, so the agent goes on without it if it cannot be had. */
async function reflect(context: StepContext, agent: Agent): Promise<void> {
  const request = agentCall(context, agent, `${agent.conversation.position}/reflect`, agent.model)
  const reply = await callOut(context, 'reflect', { name: request.position, label: 'reflect' }, request, agent.persona)
  afterReflection(agent.conversation, reply.status === 'reflected' ? reply : { choice: 'continue', note: '' })
}

function withNodeBudget(step: AgentStep, context: StepContext): StepContext {
  const { tokens, usd } = step.limits
  if (tokens === undefined && usd === undefined) return context
  const { key, visit, attempt, path } = context.site
  return { ...context, accounts: [...context.accounts, { id: `${key}@${visit}#${attempt}`, owner: path, tokens, usd }] }
}

/** The agent loop. It ends with a result that passed its checks, or at a limit. */
export async function runAgent(step: AgentStep, outer: StepContext): Promise<Result> {
  const context = withNodeBudget(step, outer)
  const prompt = await promptOf(step, context)
  const conversation = resumeConversation(step, context.frame, prompt, context.visit.correction?.feedback)
  conversation.since ??= context.site.visit

  for (;;) {
    const { persona, model } = await personaOf(step, context, conversation.handoff)
    const agent = { step, conversation, persona, model, task: prompt.content, files: prompt.files }
    const { stage } = conversation
    let stop: Stop | Unanswered | undefined
    if (stage.name === 'ask') stop = await takeTurn(context, agent)
    else if (stage.name === 'reflect') await reflect(context, agent)
    else if (stage.name === 'act') {
      const obstacle = await makeCalls(context, agent, stage.calls)
      if (obstacle !== undefined) return obstacle
      stop = afterCalls(conversation, stage.calls, step)
    } else {
      const checked = await checkResult(context, agent, stage)
      if (checked.status === 'failed' || checked.status === 'interrupted') return checked
      if (checked.status === 'passed') {
        conversation.stage = { name: 'ask' }
        return { status: 'succeeded', output: stage.output, evidence: checked.evidence }
      }
      stop = afterMiss(conversation, checked.miss, await whole(context, stage.output), step)
    }
    if (stop !== undefined && !('code' in stop)) return stop
    if (stop !== undefined) return failed({ ...failureOf(context, stop), progress: progressOf(conversation) })
  }
}
