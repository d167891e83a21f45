// The values that a field may read, for the picker.

import { listOr, objectOr, textOf } from '../../json.js'
import type { Json, JsonObject, Palette } from '../../types.js'
import { member, soleExpression } from './expressions.js'
import { downstreamOf, linksOf, nodeOf, nodesOf } from './links.js'

/** `schema` is what is known of the value. */
export type Offer = { expression: string; label: string; schema: JsonObject }

const DEEPEST = 3
const TEXT = { type: 'string' }
const NUMBER = { type: 'number' }
export const FAILURE = record({ code: TEXT, message: TEXT, comment: TEXT })

function record(properties: JsonObject): JsonObject {
  return { type: 'object', properties }
}

export function schemaOfValue(value: Json | undefined): JsonObject {
  if (value === undefined || value === null || soleExpression(value) !== undefined) return {}
  if (Array.isArray(value)) return { type: 'array' }
  if (typeof value !== 'object') return { type: typeof value }
  return record(Object.fromEntries(Object.entries(value).map(([key, item]) => [key, schemaOfValue(item)])))
}

/** The value, and then each field that its schema lists. */
export function offersIn(expression: string, label: string, schema: JsonObject, depth = 0): Offer[] {
  const fields = depth < DEEPEST ? Object.entries(objectOr(schema.properties)) : []
  return [
    { expression, label, schema },
    ...fields.flatMap(([name, field]) =>
      offersIn(member(expression, name), `${label} › ${name}`, objectOr(field), depth + 1),
    ),
  ]
}

export function toolOf(palette: Palette, name: Json | undefined): Palette['tools'][number] | undefined {
  return palette.tools.find((tool) => tool.name === name)
}

export function resultOf(node: JsonObject, palette: Palette): JsonObject {
  switch (node.type) {
    case 'agent':
      return node.schema === undefined ? TEXT : objectOr(node.schema)
    case 'tool':
      return toolOf(palette, node.tool)?.output ?? {}
    case 'value':
      return schemaOfValue(node.value)
    case 'router': {
      const targets = [...listOr(node.routes).map((route) => objectOr(route).to), node.default]
      return { ...TEXT, enum: [...new Set(targets.map((target) => textOf(objectOr(target).back ?? target)))] }
    }
    case 'approval':
      return record({ decision: TEXT, by: TEXT, comment: TEXT, ...(node.schema && { value: node.schema }) })
    case 'map':
      return { type: 'array', items: resultOf(objectOr(node.node), palette) }
    case 'graph': {
      const fields = palette.graphs.find(({ name }) => name === node.graph)?.outputs ?? []
      return { properties: Object.fromEntries(fields.map((name) => [name, {}])) }
    }
    default:
      return {}
  }
}

export function resultOffers(graph: JsonObject, id: string, palette: Palette): Offer[] {
  return offersIn(member('nodes', id), id, resultOf(nodeOf(graph, id), palette))
}

/** For a node, or without `id` for the graph's output. Reading a node that runs later would make a cycle. */
export function offersFor(graph: JsonObject, id: string | undefined, palette: Palette): Offer[] {
  const links = linksOf(graph)
  const later = id === undefined ? new Set() : downstreamOf(links, id)
  const failing = links.filter(({ on, to, kind }) => on === 'error' && kind === 'branch' && to === id)
  const isSentBack = links.some(({ kind, to }) => kind === 'back' && to === id)
  return [
    ...offersIn('input', 'Input', objectOr(graph.input)),
    ...Object.keys(nodesOf(graph)).flatMap((other) => (later.has(other) ? [] : resultOffers(graph, other, palette))),
    ...[...new Set(failing.map(({ from }) => from))].flatMap((from) =>
      offersIn(member('errors', from), `Failure of ${from}`, FAILURE),
    ),
    ...Object.keys(objectOr(graph.state)).flatMap((key) => offersIn(member('state', key), `Shared › ${key}`, {})),
    ...(isSentBack ? [...offersIn('feedback', 'Feedback', {}), ...offersIn('visit', 'Visit number', NUMBER)] : []),
    ...offersIn('run.id', "The run's id", TEXT),
  ]
}

/** What the body of a map over `over` reads besides. */
export function itemOffers(over: Json | undefined, outer: Offer[]): Offer[] {
  const list = outer.find(({ expression }) => expression === (soleExpression(over) ?? over))
  return [...offersIn('item', 'Item', objectOr(list?.schema.items)), ...offersIn('index', "Item's position", NUMBER)]
}

/** Whether the graph itself has a person decide on this step. The operator's policies may ask for more. */
export function asksPerson(step: JsonObject, palette: Palette): boolean {
  if (step.type === 'map') return asksPerson(objectOr(step.node), palette)
  const { risk } = objectOr(step.gate)
  const tools = step.type === 'agent' ? listOr(step.tools) : [step.tool]
  if (risk === 'irreversible' || tools.some((name) => toolOf(palette, name)?.risk === 'irreversible')) return true
  return step.type === 'approval' || (step.type === 'tool' && step.gate !== undefined && risk === undefined)
}
