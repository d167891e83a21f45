// The lines between a graph's nodes. The server draws only a graph without errors, and one that is being built
// mostly has some, so they are worked out here from whatever can be read.

import { own, type Path } from '../../../sdk/graph-text.js'
import { isObject, listOr, objectOr, textOf } from '../../json.js'
import type { DrawnEdge, Json, JsonObject } from '../../types.js'
import { referencesIn } from './expressions.js'

/** `path` is where the graph says so: in a value that is read, in a list of nodes, or in a target. */
export type Link = DrawnEdge & { path: Path; by: 'read' | 'list' | 'target' }

export const EXITS = ['end', 'fail', 'escalate']

export function nodesOf(graph: JsonObject): JsonObject {
  return objectOr(graph.nodes)
}

export function nodeOf(graph: JsonObject, id: string): JsonObject {
  return objectOr(own(nodesOf(graph), id))
}

function targetsOf(from: string, node: JsonObject): Link[] {
  const link = (on: Link['on'], target: Json | undefined, steps: Path, condition?: Json): Link[] => {
    const path = ['nodes', from, ...steps]
    const start = { from, on, if: condition === undefined ? undefined : textOf(condition), by: 'target' as const }
    if (typeof target === 'string')
      return [{ ...start, path, to: target, kind: EXITS.includes(target) ? 'exit' : 'branch' }]
    if (!isObject(target)) return []
    return [{ ...start, path: [...path, 'back'], to: textOf(target.back), kind: 'back', max: Number(target.max) }]
  }
  const routes = (on: Link['on'], field: string): Link[] =>
    listOr(node[field]).flatMap((route, index) =>
      link(on, objectOr(route).to, [field, index, 'to'], objectOr(route).if),
    )
  return [
    ...routes('route', 'routes'),
    ...link('default', node.default, ['default']),
    ...routes('error', 'onError'),
    ...link('error', node.onError, ['onError']),
    ...link('reject', node.onReject, ['onReject']),
  ]
}

/** Each mention of a node, even of one that does not exist. */
export function linksOf(graph: JsonObject): Link[] {
  const nodes = Object.entries(nodesOf(graph)).map(([id, node]) => [id, objectOr(node)] as const)
  const references = referencesIn(graph).filter(({ path }) => path[0] === 'nodes')
  const listed = (field: string, kind: Link['kind']): Link[] =>
    nodes.flatMap(([to, node]) =>
      listOr(node[field]).map((from, index) => {
        return { from: textOf(from), to, kind, path: ['nodes', to, field, index], by: 'list' }
      }),
    )
  const read = (variable: string, kind: Link['kind'], sourcesOf = (name: string) => [name]): Link[] =>
    references
      .filter((reference) => reference.variable === variable)
      .flatMap(({ name, path }) =>
        sourcesOf(name).map((from) => ({ from, to: String(path[1]), kind, path, by: 'read' })),
      )
  const stated = [
    ...nodes.flatMap(([id, node]) => targetsOf(id, node)),
    ...listed('optional', 'optional'),
    ...read('nodes', 'required'),
    ...listed('needs', 'required'),
    ...read('errors', 'after'),
  ]
  const writersOf = (key: string): string[] =>
    nodes.filter(([, node]) => Object.hasOwn(objectOr(node.writes), key)).map(([id]) => id)
  const awaited = read('state', 'after', writersOf).filter(({ from, to }) => !downstreamOf(stated, to).has(from))
  return [...stated, ...awaited]
}

/** The node itself, and all that run after it. */
export function downstreamOf(links: Link[], id: string): Set<string> {
  const found = new Set([id])
  for (const each of found) {
    for (const { from, to, kind } of links) if (from === each && kind !== 'back' && kind !== 'exit') found.add(to)
  }
  return found
}

/** Those to draw. As in the compiler, a dependency counts once, as the first kind that claims it. */
export function drawnLinks(graph: JsonObject, links: Link[]): Link[] {
  const exists = (id: string): boolean => Object.hasOwn(nodesOf(graph), id)
  const claimed = new Set<string>()
  return links.filter(({ from, to, kind, by }) => {
    if (kind === 'exit') return true
    if (!exists(from) || !exists(to) || from === to) return false
    const isFirst = kind === 'back' || claimed.size < claimed.add(JSON.stringify([from, to])).size
    return isFirst || by === 'target'
  })
}
