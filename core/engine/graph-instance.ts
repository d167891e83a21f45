// Who runs next among the nodes of a graph.

import type { PlanNode } from '../compile/plan.js'
import { digest } from '../values/digest.js'
import { filesOf, letsGraphGoOn, nextOf } from './outcome.js'
import { type GraphContent, type GraphInstance, noCounts, type SendBack, type Surroundings } from './state.js'
import { dependenciesOf, topologyOf } from './topology.js'
import type { Transition } from './transition.js'
import { type Cursor, childOf, childrenOf, innerPlanOf, nodeIn } from './tree.js'
import { mergeCorrections } from './visits.js'

type NodeCursor = Cursor & { role: 'node' }

export function openGraph(graph: Cursor, content: GraphContent, around: Surroundings): GraphInstance {
  const plan = innerPlanOf(graph)
  for (const node of plan.nodes)
    Object.assign(childOf(graph, node.id).state, { phase: 'pending', unsettled: dependenciesOf(node).length })
  return {
    ...content,
    around,
    counts: { ...noCounts(), pending: plan.nodes.length },
    ready: plan.nodes.filter((node) => dependenciesOf(node).length === 0).map(({ id }) => id),
    busy: Array.from({ length: topologyOf(plan).loopCount }, () => 0),
    sendBacks: [],
  }
}

/** What the workspace went through upstream of the node. A node that calls tools runs again if this changes. */
export function fileHistoriesInto({ parent, step }: NodeCursor): string[] {
  return dependenciesOf(step).flatMap((id) => nodeIn(parent, id).fileHistory ?? [])
}

function countUnsettled(graph: Cursor, id: string, change: number): number {
  const node = nodeIn(graph, id)
  node.unsettled = (node.unsettled ?? 0) + change
  return node.unsettled
}

/** The node has an outcome, new or kept. */
export function settleNode(transition: Transition, node: NodeCursor, instance: GraphInstance): void {
  const { state, parent, step } = node
  const topology = topologyOf(node.plan)
  const next = nextOf(state.outcome)
  if (next?.kind === 'back') {
    const loop = topology.loopOf(step.id, next.node)
    instance.sendBacks.push({ sender: step.id, target: next.node, loop, correction: next.correction })
  }
  if (!letsGraphGoOn(state.outcome)) return void transition.move(node, next === undefined ? 'failed' : 'sending')

  const histories = [...fileHistoriesInto(node), ...[filesOf(state.outcome) ?? []].flat()]
  state.fileHistory = histories.length > 0 ? digest(histories) : undefined
  transition.move(node, 'settled')
  for (const id of topology.dependents(step.id)) if (countUnsettled(parent, id, -1) === 0) instance.ready.push(id)
}

/** The send-backs of the first loop in which nothing can move any more but the senders. */
function dueSendBacks(graph: Cursor, { sendBacks, busy, counts }: GraphInstance): SendBack[] {
  const topology = topologyOf(innerPlanOf(graph))
  const requestsOf = (loop: number): SendBack[] => sendBacks.filter((request) => request.loop === loop)
  const loops = [...new Set(sendBacks.map((request) => request.loop))].sort((a, b) => a - b)
  const rested = loops.find((loop) => busy[loop] === requestsOf(loop).length)
  // Two loops can each wait for the other's sender. When nothing else moves, the first one goes.
  const loop = rested ?? (counts.running === 0 ? loops[0] : undefined)
  if (loop === undefined) return []
  return requestsOf(loop).sort((a, b) => topology.index(a.sender) - topology.index(b.sender))
}

/** Carries out the send-backs of one loop that has come to rest. Says whether it did. */
function sendBack(transition: Transition, graph: Cursor, instance: GraphInstance): boolean {
  const due = dueSendBacks(graph, instance)
  if (due.length === 0) return false
  const topology = topologyOf(innerPlanOf(graph))
  const ids = [...new Set(due.flatMap((request) => [...topology.fromHereOn(request.target)]))]
  const affected = ids.map((id) => childOf(graph, id) as NodeCursor)
  // A decision may yet beat the closing of its gate, so nothing changes until every gate has answered.
  if (transition.interrupt(affected, 'superseded')) return false

  instance.sendBacks = instance.sendBacks.filter((request) => !due.includes(request))
  for (const { sender, target, correction } of due) {
    const from = childOf(graph, sender)
    from.state.correction ??= {}
    from.state.sendBacks = (from.state.sendBacks ?? 0) + 1
    const data = { to: childOf(graph, target).path, round: from.state.sendBacks, ...correction }
    transition.emit(from, 'node.sent_back', data)
  }
  for (const target of new Set(due.map((request) => request.target))) {
    const corrections = due.filter((request) => request.target === target).map((request) => request.correction)
    nodeIn(graph, target).correction = mergeCorrections(corrections)
  }
  for (const node of affected) {
    if (node.state.phase === 'settled') for (const id of topology.dependents(node.step.id)) countUnsettled(graph, id, 1)
    transition.move(node, 'pending')
  }
  instance.ready.push(...ids.filter((id) => nodeIn(graph, id).unsettled === 0))
  return true
}

/** Why the outcomes of its dependencies rule this node of `graph` out, if they do. */
function skipCause(graph: Cursor, node: PlanNode): string | undefined {
  const statusOf = (id: string): string | undefined => nodeIn(graph, id).outcome?.status
  const missing = node.required.find((id) => statusOf(id) !== 'succeeded')
  if (missing !== undefined) return `${missing} ${statusOf(missing) === 'failed' ? 'failed' : 'was skipped'}`

  const chosen = node.branchedFrom.some((id) => {
    const next = nextOf(nodeIn(graph, id).outcome)
    return next?.kind === 'node' && next.node === node.id
  })
  if (chosen) return undefined
  if (node.required.length === 0 && node.optional.length > 0) {
    const met = node.optional.some((id) => statusOf(id) === 'succeeded')
    return met ? undefined : `none of ${node.optional.join(', ')} succeeded`
  }
  return node.branchedFrom.length === 0 ? undefined : `${node.branchedFrom.join(', ')} did not branch here`
}

/** Starts or skips the nodes that are ready, and carries out the send-backs that are due. */
export function reviewGraph(transition: Transition, graph: Cursor, instance: GraphInstance): void {
  do {
    for (const id of instance.ready) {
      const node = childOf(graph, id) as NodeCursor
      const cause = skipCause(graph, node.step)
      if (cause === undefined) transition.start(node)
      else {
        transition.skip(node, cause)
        node.state.under = graph.state.visit?.serial
        settleNode(transition, node, instance)
      }
    }
    instance.ready = []
  } while (sendBack(transition, graph, instance))

  const { running, waiting, failed } = instance.counts
  if (running === 0 && waiting > 0 && failed > 0) transition.interrupt(childrenOf(graph), 'cancelled')
}
