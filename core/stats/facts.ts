// What stats keep of an ended run, worked out from its events.

import { acrossItems, pathsAround } from '../compile/node-paths.js'
import type { Json, JsonObject } from '../values/json.js'

/** `at` is in milliseconds since 1970. */
export type TimedEvent = { seq: number; type: string; node: string | null; at: number; data: JsonObject }

/** `costUsd` is null if a call had no price. */
export type NodeSpend = { node: string; costUsd: number | null }

type NodeFact = {
  node: string
  succeeded: boolean
  retried: boolean
  sentBack: boolean
  durationMs: number
  costUsd: number | null
}
type CheckFact = { node: string; name: string; passed: number; failed: number }
export type Facts = { decisions: number; waitingMs: number; nodes: NodeFact[]; checks: CheckFact[] }

/** `setback` says that a model call or a check has failed in this attempt. `failedCalls` has the keys of tool calls. */
type Execution = Omit<NodeFact, 'node' | 'succeeded'> & {
  succeeded?: boolean
  startedAt?: number
  setback?: boolean
  failedCalls?: Json[]
}

/** A failure is no retry until something is tried again. */
function noteTry(execution: Execution, { type, data }: TimedEvent): void {
  const { setback = false, failedCalls = [] } = execution
  if (type === 'model.called' || type === 'model.failed') execution.retried ||= setback
  if (type === 'model.failed' || type === 'check.failed') execution.setback = true
  if (type === 'tool.started') execution.retried ||= failedCalls.includes(data.step ?? null)
  if (type === 'tool.failed' && data.step !== undefined) execution.failedCalls = [...failedCalls, data.step]
}

function nodeFacts(events: TimedEvent[], spends: NodeSpend[]): NodeFact[] {
  const executions = new Map<string, Execution>()
  for (const event of events) {
    const { type, node, at, data } = event
    if (node === null) continue
    const execution = executions.get(node) ?? { retried: false, sentBack: false, durationMs: 0, costUsd: 0 }
    executions.set(node, execution)
    noteTry(execution, event)
    if (type === 'node.started') execution.startedAt = at
    else if (type === 'node.succeeded' || type === 'node.failed' || type === 'node.interrupted') {
      execution.durationMs += at - (execution.startedAt ?? at)
      execution.startedAt = undefined
      if (type === 'node.interrupted') continue
      execution.setback = false
      execution.succeeded = type === 'node.succeeded'
      execution.retried ||= Number(data.attempt) > 1
      execution.sentBack ||= Number(data.visit) > 1
    }
  }
  for (const { node, costUsd } of spends) {
    for (const execution of pathsAround(node).flatMap((path) => executions.get(path) ?? [])) {
      execution.costUsd = costUsd === null || execution.costUsd === null ? null : execution.costUsd + costUsd
    }
  }
  return [...executions].flatMap(([path, { startedAt, setback, failedCalls, succeeded, ...fact }]) =>
    succeeded === undefined ? [] : [{ node: acrossItems(path), succeeded, ...fact }],
  )
}

function checkFacts(events: TimedEvent[]): CheckFact[] {
  const facts = new Map<string, CheckFact>()
  for (const { type, node: path, data } of events) {
    if (path === null || (type !== 'check.passed' && type !== 'check.failed') || data.check === undefined) continue
    const [node, name] = [acrossItems(path), String(data.check)]
    const fact = facts.get(`${node} ${name}`) ?? { node, name, passed: 0, failed: 0 }
    facts.set(`${node} ${name}`, fact)
    fact[type === 'check.passed' ? 'passed' : 'failed']++
  }
  return [...facts.values()]
}

/** How long at least one approval stood open. */
function waitingMs(events: TimedEvent[]): number {
  let [open, since, total] = [0, 0, 0]
  for (const { type, at } of events) {
    if (type === 'approval.requested' && open++ === 0) since = at
    if ((type === 'approval.decided' || type === 'approval.closed') && --open === 0) total += at - since
  }
  return total
}

export function isDecision({ type }: TimedEvent): boolean {
  return type === 'approval.decided' || type === 'approval.voted'
}

export function factsOf(events: TimedEvent[], spends: NodeSpend[]): Facts {
  return {
    decisions: events.filter(isDecision).length,
    waitingMs: waitingMs(events),
    nodes: nodeFacts(events, spends),
    checks: checkFacts(events),
  }
}
