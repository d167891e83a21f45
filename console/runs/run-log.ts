// A run's events, folded into what the page shows. Each event costs the same however many have come before.

import { textOf } from '../json.js'
import type { NodeStatus, RunEvent } from '../types.js'
import { itemIndex, parentOf } from './paths.js'

type Span = { start: number; end?: number; status: NodeStatus }

export type NodeLog = {
  path: string
  status: NodeStatus
  visits: number
  /** Whether its result came from the run that this one was forked from. */
  reused: boolean
  /** How long a map's list is. A run of an earlier release did not say. */
  items?: number
  /** Set while it is under way in a run that is paused. */
  pause?: Span
  /** The tools that it is calling now, once for each call. */
  calls: string[]
  /** One for each time that it ran, and one for each time that it asked a person. */
  spans: Span[]
  events: RunEvent[]
  children: NodeLog[]
  /** These three include what is inside it. An unknown cost is null. */
  costUsd: number | null
  tokens: number
  openGates: number
  /** The event that a wait node is waiting for, and how many of that name the run had been sent before. */
  awaits?: { name: string; sentBefore: number }
  /** The reply that a model is writing now. */
  draft: string
  /** Where its latest visit sent the run. */
  chosen?: { to: string; afterError?: string }
  /** How often it has sent work back, by the target's path. */
  sentBack: Map<string, number>
}

const ENDINGS: Record<string, NodeStatus> = {
  'node.succeeded': 'succeeded',
  'node.failed': 'failed',
  'node.skipped': 'skipped',
  'node.interrupted': 'pending',
  'node.reused': 'succeeded',
}
const RUN_ENDINGS = ['run.succeeded', 'run.failed', 'run.cancelled']

const CALL_ENDINGS = /^tool\.(called|failed|pending|lost|cancelled)$/

/** A pause lets calls in flight finish. */
function isCalling({ status, calls, draft, children }: NodeLog): boolean {
  return status === 'running' && (calls.length > 0 || draft !== '' || children.some(isCalling))
}

export function statusOf(node: NodeLog | undefined): NodeStatus {
  if (node?.status !== 'running') return node?.status ?? 'pending'
  if (node.openGates > 0) return 'waiting'
  return node.pause !== undefined && !isCalling(node) ? 'paused' : 'running'
}

export function tally(nodes: NodeLog[]): Map<NodeStatus, number> {
  const counts = new Map<NodeStatus, number>()
  for (const node of nodes) counts.set(statusOf(node), (counts.get(statusOf(node)) ?? 0) + 1)
  return counts
}

export function busyMs(node: NodeLog, now: number): number {
  const runs = node.spans.filter(({ status }) => status !== 'waiting' && status !== 'paused')
  return runs.reduce((sum, { start, end = now }) => sum + Math.max(0, end - start), 0)
}

function tokensIn({ usage }: RunEvent['data']): number {
  const { inputTokens = 0, outputTokens = 0 } = (usage ?? {}) as { inputTokens?: number; outputTokens?: number }
  return inputTokens + outputTokens
}

export class RunLog {
  readonly nodes = new Map<string, NodeLog>()
  /** All but the pieces of streamed text. */
  readonly events: RunEvent[] = []
  /** How many events for wait nodes the run has been sent, by their name. */
  readonly sent = new Map<string, number>()
  lastSeq = 0
  private paused = false
  private readonly gates = new Map<string, { node: NodeLog; span: Span }>()
  private readonly running = new Map<NodeLog, Span>()

  add(event: RunEvent): void {
    const { type, data } = event
    this.lastSeq = event.seq
    const node = event.node === null ? undefined : this.nodeAt(event.node)
    if (node && type === 'model.delta') node.draft += textOf(data.text)
    if (node && type.startsWith('model.') && type !== 'model.delta') node.draft = ''
    if (type === 'model.delta' || type === 'model.reset') return

    this.events.push(event)
    const at = Date.parse(event.at)
    const name = textOf(data.name)
    if (RUN_ENDINGS.includes(type)) for (const each of this.running.keys()) this.end(each, 'cancelled', at)
    if (RUN_ENDINGS.includes(type) || type === 'run.paused' || type === 'run.resumed') {
      this.paused = type === 'run.paused'
      for (const each of this.running.keys()) this.setPaused(each, this.paused, at)
    }
    if (type === 'signal.received') this.sent.set(name, (this.sent.get(name) ?? 0) + 1)
    if (node === undefined) return
    if (type === 'signal.awaited') node.awaits = { name, sentBefore: this.sent.get(name) ?? 0 }
    node.events.push(event)
    this.follow(node, event, at)
    if (/^(model|tool)\.(called|failed)$/.test(type)) this.charge(node, event)
  }

  private follow(node: NodeLog, { type, data }: RunEvent, at: number): void {
    const ending = data.status === 'failed' && type === 'node.reused' ? 'failed' : ENDINGS[type]
    if (typeof data.visit === 'number') node.visits = data.visit
    if (type === 'node.started' || type === 'node.skipped') Object.assign(node, { chosen: undefined, items: undefined })
    if (/^node\.(started|skipped|reused)$/.test(type)) node.reused = type === 'node.reused'
    if (ending) this.end(node, ending, at)
    else if (type === 'node.started') this.start(node, at)
    else if (type === 'node.listed') node.items = Number(data.items)
    else if (type === 'tool.started') node.calls.push(textOf(data.tool))
    else if (CALL_ENDINGS.test(type) && node.calls.includes(textOf(data.tool)))
      node.calls.splice(node.calls.indexOf(textOf(data.tool)), 1)
    else if (type === 'route.chosen') node.chosen = { to: textOf(data.to), afterError: textOf(data.after) || undefined }
    else if (type === 'node.sent_back')
      node.sentBack.set(textOf(data.to), (node.sentBack.get(textOf(data.to)) ?? 0) + 1)
    else if (type === 'node.rearranged') this.rearrange(node, new Map(data.moves as [number, number | null][]))
    else if (type === 'approval.requested') this.openGate(node, textOf(data.approvalId), at)
    else if (type === 'approval.decided' || type === 'approval.closed') this.closeGate(textOf(data.approvalId), at)
  }

  /** A map's list has changed. Each item takes its history to its new index, and one that has left is dropped. */
  private rearrange(map: NodeLog, moves: Map<number, number | null>): void {
    const withInner = (node: NodeLog): NodeLog[] => [node, ...node.children.flatMap(withInner)]
    const moved = map.children.filter(({ path }) => moves.has(itemIndex(path)))
    for (const { path } of moved.flatMap(withInner)) this.nodes.delete(path)
    map.children = map.children.filter(({ path }) => moves.get(itemIndex(path)) !== null)
    for (const item of moved) {
      const [from, index] = [item.path, moves.get(itemIndex(item.path))]
      const follow = (path: string): string => `${map.path}[${index}]${path.slice(from.length)}`
      for (const node of index === null ? [] : withInner(item)) {
        node.path = follow(node.path)
        node.sentBack = new Map([...node.sentBack].map(([target, count]) => [follow(target), count]))
        this.nodes.set(node.path, node)
      }
    }
    map.children.sort((a, b) => itemIndex(a.path) - itemIndex(b.path))
  }

  private start(node: NodeLog, at: number): void {
    const earlier = this.running.get(node)
    if (earlier) Object.assign(earlier, { end: at, status: 'failed' })
    const span: Span = { start: at, status: 'running' }
    node.spans.push(span)
    node.status = 'running'
    this.running.set(node, span)
    this.setPaused(node, this.paused, at)
  }

  private setPaused(node: NodeLog, paused: boolean, at: number): void {
    if (node.pause) node.pause.end = at
    node.pause = paused ? { start: at, status: 'paused' } : undefined
    if (node.pause) node.spans.push(node.pause)
  }

  /** What still runs inside a node that has ended was abandoned, and gets no event of its own. */
  private end(node: NodeLog, status: NodeStatus, at: number): void {
    const span = this.running.get(node)
    if (span) Object.assign(span, { end: at, status })
    this.running.delete(node)
    this.setPaused(node, false, at)
    node.calls = []
    node.awaits = undefined
    node.status = status
    node.draft = ''
    for (const child of node.children) if (this.running.has(child)) this.end(child, 'cancelled', at)
  }

  private openGate(node: NodeLog, id: string, at: number): void {
    if (this.gates.has(id)) return
    const span: Span = { start: at, status: 'waiting' }
    node.spans.push(span)
    this.gates.set(id, { node, span })
    for (const each of this.lineage(node)) each.openGates++
  }

  private closeGate(id: string, at: number): void {
    const gate = this.gates.get(id)
    if (gate === undefined) return
    this.gates.delete(id)
    gate.span.end = at
    for (const each of this.lineage(gate.node)) each.openGates--
  }

  /** A tool without a price is free, but a model that answered without one is not. */
  private charge(node: NodeLog, { type, data }: RunEvent): void {
    const cost = typeof data.costUsd === 'number' ? data.costUsd : type === 'model.called' ? null : 0
    for (const each of this.lineage(node)) {
      each.costUsd = cost === null || each.costUsd === null ? null : each.costUsd + cost
      each.tokens += tokensIn(data)
    }
  }

  private *lineage(node: NodeLog): Generator<NodeLog> {
    for (let each: NodeLog | undefined = node; each; each = this.nodes.get(parentOf(each.path))) yield each
  }

  private nodeAt(path: string): NodeLog {
    const known = this.nodes.get(path)
    if (known) return known
    const node: NodeLog = {
      path,
      status: 'pending',
      visits: 0,
      reused: false,
      calls: [],
      spans: [],
      events: [],
      children: [],
      costUsd: 0,
      tokens: 0,
      openGates: 0,
      draft: '',
      sentBack: new Map(),
    }
    this.nodes.set(path, node)
    if (parentOf(path) !== '') this.nodeAt(parentOf(path)).children.push(node)
    return node
  }
}
