// Follows the name of a wait's event outwards, through the maps and graphs around the wait, to learn what it depends on.

import { distinctReads, readsIn, readsOf } from '../expression/reads.js'
import type { Read, Template } from '../expression/types.js'
import { digest } from '../values/digest.js'
import { isJsonObject, own } from '../values/json.js'
import type { Path } from '../values/path.js'
import type { GraphStep, MapStep, Step } from './plan.js'
import type { Resources } from './resources.js'
import { usesIn } from './uses.js'

/** A wait for an event, as it looks from a step that is or holds it. */
export type EventWait = {
  /** Two waits of one graph that have the same identity wait for the same name. */
  identity: string
  /** What the name depends on, in the variables of that step. */
  reads: Read[]
  shared: boolean
  /** Where that step has the wait, or names the graph that leads to it. */
  path: Path
  /** The graph and the node that have the wait, if that is a subgraph. */
  home?: { graph: string; node: string }
}

/** A wait that runs many times at once under one name, as the items of a map or as the calls of an agent. */
export type Repeated = (wait: EventWait, by: 'map' | 'agent') => void

/** Each instance of a graph has its own values of these, so nothing is known of a name that reads one. */
const OWN_VARIABLES = ['nodes', 'errors', 'state']
/** Graphs that each use the next twice double the number at every level, so an upload follows only this many. */
const MOST_FOLLOWED = 1000

export class EventWaits {
  private readonly ofGraphs: Map<string, EventWait[]> = new Map()

  constructor(private readonly resources: Resources) {}

  in(step: Step, path: Path, repeated: Repeated): EventWait[] {
    if (step.type === 'wait' && step.event !== undefined) {
      const identity = JSON.stringify(step.event)
      return [{ identity, reads: readsIn(step.event), shared: step.shared === true, path: [...path, 'event'] }]
    }
    if (step.type === 'graph') {
      return this.ofGraph(step.graph).map((wait) => ({ ...outOfGraph(wait, step), path: [...path, 'graph'] }))
    }
    if (step.type === 'map') {
      return this.in(step.body, [...path, 'node'], repeated).flatMap((wait) => {
        if (wait.shared || reads(wait, 'item', 'index')) return [outOfMap(wait, step)]
        repeated(wait, 'map')
        return []
      })
    }
    // The model chooses the input of a graph that it calls, so a name that reads it may differ from call to call.
    return usesIn(step, path)
      .flatMap((use) =>
        use.kind === 'graph' ? this.ofGraph(use.name).map((each) => ({ ...each, path: use.path })) : [],
      )
      .filter((wait) => !reads(wait, 'input'))
      .filter((wait) => {
        if (!wait.shared) repeated(wait, 'agent')
        return wait.shared
      })
  }

  /** A subgraph's own faults are left to its own check, which is made again whenever a run is submitted. */
  private ofGraph(graph: string): EventWait[] {
    const known = this.ofGraphs.get(graph)
    if (known) return known
    // Graphs that run each other are refused elsewhere, and must not keep this from ending.
    this.ofGraphs.set(graph, [])
    const distinct = new Map<string, EventWait>()
    for (const node of this.resources.subgraph(graph)?.plan.nodes ?? []) {
      if (distinct.size >= MOST_FOLLOWED) break
      for (const wait of this.in(node, [], () => {})) {
        if (reads(wait, ...OWN_VARIABLES)) continue
        distinct.set(`${wait.shared} ${wait.identity}`, { home: { graph, node: node.id }, ...wait })
      }
    }
    const waits = [...distinct.values()]
    this.ofGraphs.set(graph, waits)
    return waits
  }
}

function reads(wait: EventWait, ...variables: string[]): boolean {
  return wait.reads.some(([variable]) => variables.includes(variable))
}

/** Outside the map, `item` stands for what `over` reads. `index` stands for nothing, as every map counts from 0. */
function outOfMap(wait: EventWait, { over }: MapStep): EventWait {
  const others = wait.reads.filter(([variable]) => variable !== 'item' && variable !== 'index')
  if (!reads(wait, 'item')) return { ...wait, reads: others }
  return { ...wait, identity: digest(wait.identity, over), reads: distinctReads([...others, ...readsOf(over)]) }
}

/** Outside the subgraph, `input` stands for what the node passes in. */
function outOfGraph(wait: EventWait, { input }: GraphStep): EventWait {
  const passed = wait.reads.filter(([variable]) => variable === 'input').map(([, field]) => partOf(input, field))
  if (passed.length === 0) return wait
  const identity = digest(wait.identity, JSON.stringify(passed))
  return { ...wait, identity, reads: distinctReads(passed.flatMap(readsIn)) }
}

function partOf(input: Template, field: Read[number] | undefined): Template {
  if (typeof field !== 'string') return input
  if ('object' in input) return input.object.find(([key]) => key === field)?.[1] ?? { literal: null }
  return 'literal' in input && isJsonObject(input.literal) ? { literal: own(input.literal, field) ?? null } : input
}
