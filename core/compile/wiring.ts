// Works out a graph's edges from what its nodes read, need and branch to.

import { groupBy } from '../collections/group-by.js'
import { dependenciesOf } from '../engine/topology.js'
import type { Path } from '../values/path.js'
import { abridge } from '../values/text.js'
import { Ancestry } from './ancestry.js'
import type { GraphDefinition } from './format.js'
import type { Draft } from './nodes.js'
import type { Plan, PlanNode } from './plan.js'
import type { Report } from './report.js'

export type Wired = Pick<Plan, 'nodes' | 'state'> & { ancestry: Ancestry }

/** The node ids or state keys that a node reads through `variable`. */
export function keysRead({ reads }: Pick<Draft, 'reads'>, variable: 'nodes' | 'errors' | 'state'): string[] {
  return [...new Set(reads.filter(({ read }) => read[0] === variable).map(({ read }) => String(read[1])))]
}

export function wire(drafts: Draft[], declared: GraphDefinition['state'] = {}, report: Report): Wired {
  const writers = groups(drafts.flatMap(({ id, writes }) => Object.keys(writes).map((key) => [key, id] as const)))
  const branchers = groups(
    drafts.flatMap(({ id, targets }) =>
      targets.flatMap(({ target }) => (target.kind === 'node' ? [[target.node, id] as const] : [])),
    ),
  )
  const stated = drafts.map((draft) => ({ draft, node: placeNode(draft, branchers.get(draft.id) ?? []) }))
  const withoutState = ancestryOf(stated.map(({ node }) => node))

  const nodes = stated.map(({ draft, node }): PlanNode => {
    const known = new Set([node.id, ...dependenciesOf(node)])
    const awaited = [...new Set(keysRead(draft, 'state').flatMap((key) => writers.get(key) ?? []))].filter(
      (writer) => !known.has(writer) && !withoutState.isUpstream(node.id, writer),
    )
    return { ...node, after: [...node.after, ...awaited] }
  })
  const ancestry = ancestryOf(nodes)
  if (withoutState.cycles.length > 0) {
    reportCycles(withoutState, drafts, 'to repeat work, send it back with { back, max }', report)
  } else {
    reportCycles(
      ancestry,
      drafts,
      'a node waits for the writers of the state that it reads: put these in order with `needs`',
      report,
    )
  }

  const state: Plan['state'] = {}
  for (const [key, { reducer }] of Object.entries(declared)) {
    state[key] = { reducer, writers: ancestry.sort(writers.get(key) ?? []) }
  }
  return { nodes, state, ancestry }
}

function groups(pairs: (readonly [key: string, member: string])[]): Map<string, string[]> {
  return new Map([...groupBy(pairs, ([key]) => key)].map(([key, group]) => [key, group.map(([, member]) => member)]))
}

function ancestryOf(nodes: PlanNode[]): Ancestry {
  return new Ancestry(new Map(nodes.map((node) => [node.id, dependenciesOf(node)])))
}

function placeNode(draft: Draft, branchers: string[]): PlanNode {
  // A dependency counts once, as the first kind that claims it.
  const claimed = new Set<string>()
  const claim = (ids: string[]): string[] => ids.filter((id) => claimed.size < claimed.add(id).size)
  const branchedFrom = claim(branchers)
  const optional = claim(draft.optional)
  const required = claim([...keysRead(draft, 'nodes'), ...draft.needs])
  const after = claim(keysRead(draft, 'errors'))
  return {
    id: draft.id,
    ...draft.step,
    required,
    optional,
    branchedFrom,
    after,
    needs: [...new Set([...draft.needs, ...optional.filter((id) => !keysRead(draft, 'nodes').includes(id))])],
    writes: draft.writes,
  }
}

function reportCycles({ cycles }: Ancestry, drafts: Draft[], remedy: string, report: Report): void {
  for (const cycle of cycles) {
    const [first = '', second = first] = cycle
    const chain = abridge([...cycle, first].join(' → '), 500)
    report.error(edgePath(drafts, first, second), `a cycle, in which each node waits for the next: ${chain}`, remedy)
  }
}

/** Where the file makes `id` depend on `dependency`. */
function edgePath(drafts: Draft[], id: string, dependency: string): Path {
  const [node, other] = [id, dependency].map((wanted) => drafts.find((draft) => draft.id === wanted))
  const branch = other?.targets.find(({ target }) => target.kind === 'node' && target.node === id)
  const read = node?.reads.find(({ read }) => (read[0] === 'nodes' || read[0] === 'errors') && read[1] === dependency)
  return branch?.path ?? read?.path ?? (node?.needs.includes(dependency) ? ['nodes', id, 'needs'] : ['nodes', id])
}
