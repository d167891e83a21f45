import type { Plan, PlanNode, Target, Wiring } from '../compile/plan.js'

export function dependenciesOf(node: Wiring): string[] {
  return [...node.required, ...node.optional, ...node.branchedFrom, ...node.after]
}

function targetsOf(node: PlanNode): Target[] {
  const routes = node.type === 'router' ? [...node.routes, { to: node.default }] : []
  return [...routes, ...node.onError].map((route) => route.to).concat(node.onReject ?? [])
}

export function sendsBack(node: PlanNode): boolean {
  return targetsOf(node).some(({ kind }) => kind === 'back')
}

function reachable(starts: Iterable<string>, step: (id: string) => string[]): Set<string> {
  const seen = new Set(starts)
  for (const id of seen) for (const next of step(id)) seen.add(next)
  return seen
}

/** A back edge, and the nodes that can run while its sender is undecided. */
type BackEdge = { sender: string; target: string; region: Set<string> }
type Loop = { edges: BackEdge[]; region: Set<string> }

/**
 * A plan's edges, indexed.
 *
 * A loop is a set of back edges whose send-backs take effect together. Two loops are one if their senders can be
 * undecided at the same time and their regions overlap, since their order would otherwise show in the result.
 */
class Topology {
  private readonly byId = new Map<string, { node: PlanNode; index: number; dependents: string[]; loops: number[] }>()
  private readonly downstreamSets = new Map<string, Set<string>>()
  private readonly loopByEdge = new Map<string, number>()
  readonly loopCount: number

  constructor(plan: Plan) {
    for (const [index, node] of plan.nodes.entries()) this.byId.set(node.id, { node, index, dependents: [], loops: [] })
    for (const node of plan.nodes) for (const id of dependenciesOf(node)) this.entry(id).dependents.push(node.id)

    const loops = this.groupEdges(plan.nodes.flatMap((node) => this.backEdgesOf(node)))
    this.loopCount = loops.length
    for (const [loop, edges] of loops.entries()) {
      for (const edge of edges) this.loopByEdge.set(`${edge.sender}>${edge.target}`, loop)
      // A node in the region may still be waiting for something outside it, so the loop waits for that too.
      const regions = edges.flatMap((edge) => [...edge.region])
      for (const id of reachable(regions, (from) => dependenciesOf(this.node(from)))) this.entry(id).loops.push(loop)
    }
  }

  node(id: string): PlanNode {
    return this.entry(id).node
  }

  /** The node's place in the file. */
  index(id: string): number {
    return this.entry(id).index
  }

  dependents(id: string): string[] {
    return this.entry(id).dependents
  }

  /** The node itself and everything that depends on it, however indirectly. */
  fromHereOn(id: string): Set<string> {
    const nodes = this.downstreamSets.get(id) ?? reachable([id], (from) => this.dependents(from))
    this.downstreamSets.set(id, nodes)
    return nodes
  }

  /** The loops whose send-backs wait while this node can still move. */
  loopsAwaiting(id: string): number[] {
    return this.entry(id).loops
  }

  loopOf(sender: string, target: string): number {
    const loop = this.loopByEdge.get(`${sender}>${target}`)
    if (loop === undefined) throw new Error(`"${sender}" has no way back to "${target}"`)
    return loop
  }

  private entry(id: string): { node: PlanNode; index: number; dependents: string[]; loops: number[] } {
    const entry = this.byId.get(id)
    if (entry === undefined) throw new Error(`The graph has no node "${id}"`)
    return entry
  }

  private backEdgesOf(node: PlanNode): BackEdge[] {
    const targets = new Set(targetsOf(node).flatMap((target) => (target.kind === 'back' ? [target.node] : [])))
    return [...targets].map((target) => {
      const behind = this.fromHereOn(node.id)
      const region = [...this.fromHereOn(target)].filter((id) => id === node.id || !behind.has(id))
      return { sender: node.id, target, region: new Set(region) }
    })
  }

  private groupEdges(edges: BackEdge[]): BackEdge[][] {
    let loops: Loop[] = []
    for (const edge of edges) {
      let loop: Loop = { edges: [edge], region: edge.region }
      // A loop that has grown may reach one that its parts did not.
      for (;;) {
        const other = loops.find((each) => this.interfere(loop, each))
        if (other === undefined) break
        loops = loops.filter((each) => each !== other)
        loop = { edges: [...other.edges, ...loop.edges], region: new Set([...other.region, ...loop.region]) }
      }
      loops.push(loop)
    }
    return loops.map((loop) => loop.edges)
  }

  private interfere(a: Loop, b: Loop): boolean {
    const ordered = (one: string, other: string): boolean =>
      this.fromHereOn(one).has(other) || this.fromHereOn(other).has(one)
    const concurrent = a.edges.some((one) => b.edges.some((other) => !ordered(one.sender, other.sender)))
    return concurrent && [...a.region].some((id) => b.region.has(id))
  }
}

const topologies = new WeakMap<Plan, Topology>()

export function topologyOf(plan: Plan): Topology {
  const topology = topologies.get(plan) ?? new Topology(plan)
  topologies.set(plan, topology)
  return topology
}
