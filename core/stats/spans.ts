// A run's events as spans, named as OpenTelemetry's GenAI conventions have it. Prompts, arguments and results stay out.

import { pathsAround } from '../compile/node-paths.js'
import { digest } from '../values/digest.js'
import { isJsonObject, type Json } from '../values/json.js'
import type { TimedEvent } from './facts.js'

type Attributes = Record<string, string | number | boolean | string[] | undefined>

/** Times are in milliseconds since 1970. `error` is a code, never a message, which could quote content. */
export type Span = {
  id: string
  parent?: string
  name: string
  client?: true
  start: number
  end: number
  error?: string
  attributes: Attributes
}

type TraceParent = { traceId: string; spanId: string; sampled: boolean }

export function parseTraceparent(header: unknown): TraceParent | undefined {
  const pattern = /^00-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})$/
  const [, traceId, spanId, flags] = (typeof header === 'string' && pattern.exec(header)) || []
  if (traceId === undefined || spanId === undefined || flags === undefined) return undefined
  return { traceId, spanId, sampled: Number.parseInt(flags, 16) % 2 === 1 }
}

type TracedRun = { id: string; graph: string; version: string; parent?: string }
/** Who serves the model that graphs know by this name, and what they call it. */
type ModelOf = (name: string) => { provider?: string; model: string }

const text = (value: Json | undefined): string | undefined => (typeof value === 'string' ? value : undefined)
const number = (value: Json | undefined): number | undefined => (typeof value === 'number' ? value : undefined)
const codeOf = (error: Json | undefined): string => (isJsonObject(error) && text(error.code)) || 'unknown'

type Shape = Pick<Span, 'name' | 'attributes' | 'error' | 'client'>

function modelCall({ type, data }: TimedEvent, modelOf: ModelOf): Shape {
  const { provider, model } = modelOf(text(data.model) ?? '')
  const usage = isJsonObject(data.usage) ? data.usage : {}
  const finish = text(data.finish)
  return {
    name: `chat ${model}`,
    client: true,
    error: type === 'model.failed' ? 'model_failed' : undefined,
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': provider,
      'gen_ai.request.model': model,
      'gen_ai.usage.input_tokens': number(usage.inputTokens),
      'gen_ai.usage.cache_read.input_tokens': number(usage.cachedInputTokens),
      'gen_ai.usage.cache_creation.input_tokens': number(usage.cacheWriteTokens),
      'gen_ai.usage.output_tokens': number(usage.outputTokens),
      'gen_ai.response.finish_reasons': finish === undefined ? undefined : [finish],
      'belay.purpose': text(data.purpose),
      'belay.cost_usd': number(data.costUsd),
    },
  }
}

function toolCall({ type, data }: TimedEvent): Shape {
  // The name of a call that was refused is whatever the model wrote.
  const tool = data.reason === 'not_allowed' ? 'unknown' : (text(data.tool) ?? 'unknown')
  return {
    name: `execute_tool ${tool}`,
    error: type === 'tool.called' ? undefined : type === 'tool.denied' ? 'denied' : 'tool_failed',
    attributes: { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': tool },
  }
}

function nodeVisit(path: string, { data }: TimedEvent): Shape {
  const attributes = { 'belay.node.type': text(data.type), 'belay.visit': number(data.visit) }
  if (data.type !== 'agent') return { name: `${text(data.type)} ${path}`, attributes }
  const agent = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': path }
  return { name: `invoke_agent ${path}`, attributes: { ...attributes, ...agent } }
}

/** `events` are those of one attempt or more, up to an end of the run. The same events give the same ids. */
export function spansOf(run: TracedRun, events: TimedEvent[], modelOf: ModelOf): Span[] {
  const [first, last] = [events[0], events.at(-1)]
  if (first === undefined || last === undefined) return []
  const idAt = (seq: number | string): string => digest(run.id, seq).slice(0, 16)
  const root: Span = {
    id: idAt(`from ${first.seq}`),
    parent: run.parent,
    name: `invoke_workflow ${run.graph}`,
    start: first.at,
    end: last.at,
    attributes: {
      'gen_ai.operation.name': 'invoke_workflow',
      'gen_ai.workflow.name': run.graph,
      'belay.graph.version': run.version,
      'belay.run.id': run.id,
    },
  }
  const spans = [root]
  const visits = new Map<string, Span>()
  const approvals = new Map<Json | undefined, Span>()

  for (const event of events) {
    const { type, node, at, data } = event
    if (type === 'run.succeeded' || type === 'run.failed' || type === 'run.cancelled') {
      root.attributes['belay.run.status'] = type.slice('run.'.length)
      root.error = type === 'run.failed' ? codeOf(data.error) : undefined
    }
    if (node === null) continue
    const add = (shape: Shape, start: number, end: number, within = pathsAround(node)): Span => {
      const parent = within.map((path) => visits.get(path)).find((visit) => visit !== undefined) ?? root
      const attributes = { ...shape.attributes, 'belay.run.id': run.id, 'belay.node': node }
      const span = { ...shape, attributes, id: idAt(event.seq), parent: parent.id, start, end }
      spans.push(span)
      return span
    }
    const began = at - (number(data.durationMs) ?? 0)

    if (type === 'model.called' || type === 'model.failed') add(modelCall(event, modelOf), began, at)
    else if (type === 'tool.called' || type === 'tool.failed' || type === 'tool.denied') add(toolCall(event), began, at)
    else if (type === 'node.started') {
      visits.set(node, add(nodeVisit(node, event), at, last.at, pathsAround(node).slice(1)))
    } else if (type === 'node.succeeded' || type === 'node.failed' || type === 'node.interrupted') {
      Object.assign(visits.get(node) ?? {}, { end: at, error: type === 'node.failed' ? codeOf(data.error) : undefined })
    } else if (type === 'approval.requested') {
      const attributes = { 'belay.approval.kind': text(data.kind) }
      approvals.set(data.approvalId, add({ name: `approval ${node}`, attributes }, at, last.at))
    } else if (type === 'approval.decided' || type === 'approval.closed') {
      const span = approvals.get(data.approvalId)
      if (span === undefined) continue
      span.end = at
      span.attributes['belay.approval.status'] = text(data.status)
    }
  }
  return spans
}
