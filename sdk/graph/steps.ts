// Turns the arguments of g.agent(), g.tool() and the rest into a step of a graph file.

import { isBuiltGraph } from '../../core/compile/built-graphs.js'
import type { NodeDefinition } from '../../core/compile/format.js'
import type { ToolDefinition } from '../../core/contract/tool.js'
import { acceptedBy } from '../../core/schema/accepted.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import type { Draft } from './draft.js'
import { declareFunction, NODE_FIELDS, type Site, writeFields } from './fields.js'
import { type Chain, shapeOfPart } from './reference.js'
import { outlineOf, writeSchema } from './schemas.js'
import type { Untyped } from './values.js'

/** `shape` is what the graph declares of the step's output. */
type Step = { definition: JsonObject; shape: Json }
/** `reads` gathers the parts of the node's output that the graph reads. */
type Place = { draft: Draft; place: string; reads: Set<string> }
type Write = (at: Place, ...args: Untyped[]) => Step

const siteOf = ({ draft, place, reads }: Place, shape: Json): Site => ({ draft, place, output: { shape, reads } })

function step(at: Place, own: object, options: object = {}, shape: Json = null): Step {
  const site = siteOf(at, shape)
  return { definition: { ...writeFields(own, NODE_FIELDS, site), ...writeFields(options, NODE_FIELDS, site) }, shape }
}

const shapeOf = (schema: unknown): Json => (schema === undefined ? null : outlineOf(writeSchema(schema)))

/** A tool that is given by name declares nothing more. */
function shapeOfTool(tool: string | Partial<ToolDefinition> | null | undefined): Json {
  if (typeof tool !== 'object' || tool === null) return ['tool', tool ?? null]
  return ['tool', tool.name ?? null, outlineOf(tool.output && acceptedBy(tool.output))]
}

const map: Write = (at, over, body, options) => {
  const { draft } = at
  const read: Chain[] = []
  draft.write(over, read)
  const shapes = read.map(({ shape }) => shapeOfPart(shape, '0'))
  const shape = shapes.length === 1 ? shapes[0] : shapes
  const inner = draft.seeing({ item: { shape }, index: {} }, (item, index) => {
    const made: Step[] = []
    const each = methodsOf((write, args) => {
      made.push(write({ ...at, place: `${at.place}/each` }, ...args))
      return made.at(-1)
    })
    const returned = draft.resolve(body, item, { ...each, index })
    if (made[0] !== undefined && made.length === 1 && made[0] === returned) return made[0]
    throw new Error(
      `The body of the map "${at.place}" has to return one step, as in (item, each) => each.tool(…). For more, map over a subgraph with each.graph().`,
    )
  })
  const outer = step(at, { type: 'map', over }, options, { items: inner.shape })
  return { ...outer, definition: { ...outer.definition, node: inner.definition } }
}

const code: Write = (at, args, run, { version, ...options } = {}) => {
  const made = step(at, { type: 'code' }, options, ['code', at.place, version ?? null])
  const terms = (): unknown[] => [version, [...at.reads].sort()]
  declareFunction(made.definition, { args, run, timeout: options.timeout }, siteOf(at, null), terms)
  return made
}

const STEPS: Record<NodeDefinition['type'], Write> = {
  agent: (at, options) => step(at, { type: 'agent' }, options, shapeOf(options?.schema)),
  tool: (at, tool, args, options) => step(at, { type: 'tool', tool, args }, options, shapeOfTool(tool)),
  code,
  value: (at, value, options) => step(at, { type: 'value', value }, options, at.draft.shapeOf(value)),
  router: (at, options) => step(at, { type: 'router' }, options),
  approval: (at, options) => step(at, { type: 'approval' }, options, ['approval', shapeOf(options?.schema)]),
  map,
  graph: (at, graph, input, options) =>
    step(at, { type: 'graph', graph, input }, options, isBuiltGraph(graph) ? (graph.outputShape ?? null) : graph),
  wait: (at, options) => step(at, { type: 'wait' }, options),
}

/** One method for each type of node. */
export function methodsOf(make: (write: Write, args: unknown[]) => unknown): Record<string, CallableFunction> {
  return Object.fromEntries(
    Object.entries(STEPS).map(([type, write]) => [type, (...args: unknown[]) => make(write, args)]),
  )
}
