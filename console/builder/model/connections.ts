// What a line from one node to another can mean. A graph has no list of edges, so each meaning is another edit.

import type { Path } from '../../../sdk/graph-text.js'
import { listOr, objectOr, textOf } from '../../json.js'
import type { Json, JsonObject, Palette } from '../../types.js'
import { inBraces } from './expressions.js'
import { downstreamOf, type Link, linksOf, nodeOf } from './links.js'
import { edited, withoutItem } from './nodes.js'
import { toolOf } from './offers.js'
import { valueAt } from './place.js'

/** The graph after it, and the field that the author may want to fill in next. */
export type Connected = { graph: JsonObject; path: Path }
/** One that `carries` a value is given the expression for it. */
type Connection = { label: string; hint?: string; carries?: true; make(expression: string): Connected }

export const SEND_BACKS = 3
export const REJECTABLE: Json[] = ['tool', 'approval', 'agent', 'map', 'graph']

function setting(graph: JsonObject, path: Path, value: Json): Connected {
  return { graph: edited(graph, path, value), path }
}

/** The ways in which `from` can choose `target`. */
function choices(graph: JsonObject, from: string, target: Json, verb: string): Connection[] {
  const node = nodeOf(graph, from)
  const single = (field: string, label: string): Connection => {
    const now = textOf(objectOr(node[field]).back ?? node[field])
    return {
      label: `${verb} ${label}`,
      hint: now && now !== 'end' ? `In place of ${now}.` : undefined,
      make: () => setting(graph, ['nodes', from, field], target),
    }
  }
  const route = (field: string, label: string): Connection => {
    const path = ['nodes', from, field, listOr(node[field]).length]
    return {
      label: `${verb} ${label}`,
      hint: 'You set the condition next.',
      make: () => ({ graph: edited(graph, path, { if: '', to: target }), path: [...path, 'if'] }),
    }
  }
  return [
    ...(node.type === 'router' ? [route('routes', 'if a condition holds'), single('default', 'otherwise')] : []),
    ...(REJECTABLE.includes(node.type ?? null) ? [single('onReject', `if a person rejects ${from}`)] : []),
    (Array.isArray(node.onError) ? route : single)('onError', `if ${from} fails`),
  ]
}

/** The fields of a step that can take a value and lose nothing by it. */
function inlets(graph: JsonObject, path: Path, palette: Palette): Connection[] {
  const step = objectOr(valueAt(graph, path))
  const inlet = (label: string, steps: Path, write: (expression: string) => Json = inBraces): Connection => ({
    label,
    carries: true,
    make: (expression) => setting(graph, [...path, ...steps], write(expression)),
  })
  const ifUnset = (label: string, ...steps: Path): Connection[] =>
    valueAt(step, steps) === undefined ? [inlet(label, steps)] : []
  const fields = (field: string, schema: JsonObject | undefined): Connection[] =>
    typeof step[field] === 'string'
      ? []
      : Object.keys(objectOr(schema?.properties)).flatMap((name) => ifUnset(`Use its result as ${name}`, field, name))
  switch (step.type) {
    case 'agent': {
      const before = textOf(step.prompt).replace(/[^\n]$/, '$&\n')
      return [inlet('Add its result to the prompt', ['prompt'], (expression) => before + inBraces(expression))]
    }
    case 'tool':
      return fields('args', toolOf(palette, step.tool)?.input)
    case 'graph':
      return fields('input', palette.graphs.find(({ name }) => name === step.graph)?.input)
    case 'approval':
      return ifUnset('Show its result to the person', 'show')
    case 'value':
      return ifUnset('Use its result as the value', 'value')
    case 'map':
      return [...ifUnset('Go through its result', 'over'), ...inlets(graph, [...path, 'node'], palette)]
    default:
      return []
  }
}

/** The likeliest comes first. A line to a node that runs earlier can only be a send-back. */
export function connectionsBetween(graph: JsonObject, from: string, to: string, palette: Palette): Connection[] {
  if (from === to) return []
  if (downstreamOf(linksOf(graph), to).has(from))
    return choices(graph, from, { back: to, max: SEND_BACKS }, 'Send the work back')
  const waiting = (field: string, label: string, hint: string): Connection[] => {
    const listed = listOr(nodeOf(graph, to)[field])
    const make = (): Connected => setting(graph, ['nodes', to, field], [...listed, from])
    return listed.includes(from) ? [] : [{ label, hint, make }]
  }
  const branches = choices(graph, from, to, 'Go there')
  const others = [
    ...inlets(graph, ['nodes', to], palette),
    ...waiting('needs', `Run after ${from}`, 'Only if it has succeeded.'),
    ...waiting('optional', `Wait for ${from}, which may be skipped`, 'This is how branches meet again.'),
  ]
  return nodeOf(graph, from).type === 'router' ? [...branches, ...others] : [...others, ...branches]
}

/** For a link that is not a read. A read is part of a field's value, and is taken out there. */
export function disconnect(graph: JsonObject, { path, by, on }: Link): JsonObject {
  if (by === 'list') return withoutItem(graph, path)
  if (on === 'default') return edited(graph, path.slice(0, 3), 'end')
  if (on === 'route') return edited(graph, path.slice(0, 4), undefined)
  return typeof path[3] === 'number' ? withoutItem(graph, path.slice(0, 4)) : edited(graph, path.slice(0, 3), undefined)
}
