// Adding, renaming and deleting nodes.

import { formatPath, type Path } from '../../../sdk/graph-text.js'
import { isObject, objectOr, textOf } from '../../json.js'
import type { DrawnStep, Json, JsonObject } from '../../types.js'
import { mapExpressions, member, quoted, referencesIn, renameReferences, STRING } from './expressions.js'
import { EXITS, linksOf, nodesOf } from './links.js'
import { isEmpty, valueAt, withKeyRenamed, withValue } from './place.js'

export type NodeType = DrawnStep['type']
type Kind = { title: string; about: string; blank: JsonObject }

/** A blank lacks what only its author can say, so a graph cannot be saved with one that was forgotten. */
export const NODE_KINDS: Record<NodeType, Kind> = {
  agent: { title: 'Agent', about: 'A model does a task, with tools', blank: {} },
  tool: { title: 'Tool', about: 'Calls one tool', blank: {} },
  router: { title: 'Branch', about: 'Chooses what runs next', blank: { routes: [], default: 'end' } },
  approval: { title: 'Approval', about: 'Asks a person', blank: {} },
  value: { title: 'Value', about: 'Works out a value', blank: {} },
  map: { title: 'For each', about: 'Does a step for each item of a list', blank: { node: { type: 'agent' } } },
  graph: { title: 'Subgraph', about: 'Runs another graph', blank: {} },
  wait: { title: 'Wait', about: 'Waits for a time or an event', blank: {} },
  code: { title: 'Code', about: 'Calls a function of a graph in TypeScript', blank: {} },
}

export function isNodeType(type: Json | undefined): type is NodeType {
  return typeof type === 'string' && Object.hasOwn(NODE_KINDS, type)
}

export function blankNode(type: NodeType): JsonObject {
  return { type, ...NODE_KINDS[type].blank }
}

export function edited(graph: JsonObject, path: Path, value: Json | undefined): JsonObject {
  return objectOr(withValue(graph, path, value))
}

/** Why a node cannot have this id, if it cannot. */
export function idProblem(graph: JsonObject, id: string): string | undefined {
  if (!/^[A-Za-z_][\w-]{0,99}$/.test(id)) return 'Use up to 100 letters, digits, _ and -, starting with a letter.'
  if (EXITS.includes(id) || id in Object.prototype) return `The name ${id} is reserved.`
  return Object.hasOwn(nodesOf(graph), id) ? `There is already a node named ${id}.` : undefined
}

/** An id that something still mentions is not free: the new node would silently stand in for a deleted one. */
export function freeId(graph: JsonObject, preferred: string): string {
  const stem = preferred.toLowerCase().replace(/\W+/g, '_').replace(/^\d/, '_$&').slice(0, 90)
  for (let count = 1; ; count++) {
    const id = count === 1 ? stem : `${stem}_${count}`
    if (idProblem(graph, id) === undefined && mentionsOf(graph, id).length === 0) return id
  }
}

/** A branch's result is the id of the node that it chose, so `nodes.route == 'manual'` names a node too. */
function renameChoices(graph: JsonObject, routers: string[], from: string, to: string): JsonObject {
  if (routers.length === 0) return graph
  const spellings = routers.flatMap((id) => [member('nodes', id), `nodes['${id}']`, `nodes["${id}"]`])
  const router = `(?<![\\w.])(?:${spellings.map((each) => each.replace(/[.[\]]/g, '\\$&')).join('|')})(?![\\w.[])`
  const comparison = new RegExp(
    `${router}\\s*(?:[=!]=\\s*(?:${STRING})|in\\s*\\[[^\\]]*\\])|(?:${STRING})\\s*[=!]=\\s*${router}`,
    'g',
  )
  const rename = (literal: string): string => (literal.slice(1, -1) === from ? quoted(to) : literal)
  return mapExpressions(graph, (expression) =>
    expression.replace(comparison, (found) => found.replace(new RegExp(STRING, 'g'), rename)),
  )
}

function teaches(graph: JsonObject, id: string): boolean {
  return isObject(graph.learn) && textOf(graph.learn.into).split(/[.[]/)[0] === id
}

export function renameNode(graph: JsonObject, from: string, to: string): JsonObject {
  const named = linksOf(graph).filter(
    (link) => link.by !== 'read' && link.kind !== 'exit' && valueAt(graph, link.path) === from,
  )
  const routers = named.filter(({ on }) => on === 'route' || on === 'default').map((link) => link.from)
  let next = renameChoices(graph, routers, from, to)
  for (const variable of ['nodes', 'errors']) next = renameReferences(next, [variable, from], to)
  for (const { path } of named) next = edited(next, path, to)
  if (teaches(graph, from))
    next = edited(next, ['learn', 'into'], to + textOf(valueAt(graph, ['learn', 'into'])).slice(from.length))
  return { ...next, nodes: withKeyRenamed(nodesOf(next), from, to) }
}

export function renameState(graph: JsonObject, from: string, to: string): JsonObject {
  const holders = [['state'], ...Object.keys(nodesOf(graph)).map((id) => ['nodes', id, 'writes'])]
  return holders.reduce(
    (next, path) => {
      const holder = valueAt(next, path)
      return isObject(holder) ? edited(next, path, withKeyRenamed(holder, from, to)) : next
    },
    renameReferences(graph, ['state', from], to),
  )
}

/** Each place outside a node that names it. One that is `listed` only waits for it. */
export function mentionsOf(graph: JsonObject, id: string): { path: Path; listed: boolean }[] {
  const read = referencesIn(graph).filter(({ variable, name }) => name === id && ['nodes', 'errors'].includes(variable))
  const named = linksOf(graph).filter(({ by, path }) => by !== 'read' && valueAt(graph, path) === id)
  const all = [
    ...read.map(({ path }) => ({ path, listed: false })),
    ...named.map(({ path, by }) => ({ path, listed: by === 'list' })),
    ...(teaches(graph, id) ? [{ path: ['learn', 'into'], listed: false }] : []),
  ].filter(({ path }) => path[0] !== 'nodes' || path[1] !== id)
  return [...new Map(all.map((mention) => [formatPath(mention.path), mention])).values()]
}

/** Takes an item out of its list, and the list with it if it was the last. */
export function withoutItem(graph: JsonObject, path: Path): JsonObject {
  const next = edited(graph, path, undefined)
  return isEmpty(valueAt(next, path.slice(0, -1))) ? edited(next, path.slice(0, -1), undefined) : next
}

/** What reads the node or leads to it is left, as an error: only the author knows what should happen instead. */
export function deleteNode(graph: JsonObject, id: string): JsonObject {
  const waits = mentionsOf(graph, id).filter(({ listed }) => listed)
  const next = waits.reduceRight((each, { path }) => withoutItem(each, path), graph)
  return edited(next, ['nodes', id], undefined)
}
