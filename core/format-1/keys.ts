// Finds steps by the keys and paths under which format 1 stored them.

import { type Cursor, childOf, innerPlanOf } from '../engine/tree.js'
import { own } from '../values/json.js'

const ITEM = /^\[([^\]]+)\]/
const CALL = /^\.(([^[]+)\[[^\]]+\])/
const NODE = /^\.([^.[]+)/
const BRACKETS = /\[([^\]]*)\]/g

/** The step directly inside `parent` that `rest` starts with, and how much of `rest` names it. */
function firstIn(parent: Cursor, rest: string): [child: Cursor, length: number] | undefined {
  const { type } = parent.step
  const [whole, name, graph = ''] = (type === 'map' ? ITEM : type === 'agent' ? CALL : NODE).exec(rest) ?? []
  if (whole === undefined || name === undefined) return undefined
  if (type === 'agent') {
    if (own(parent.program.graphs, graph) === undefined) return undefined
    const call = { graph, input: null, label: name }
    parent.state.children ??= {}
    parent.state.children[name] ??= { phase: 'pending', call }
  } else if (type !== 'map' && (type !== 'graph' || !innerPlanOf(parent).nodes.some(({ id }) => id === name))) {
    return undefined
  }
  return [childOf(parent, name), whole.length]
}

/**
 * Every step that the keys name or lead through, and every node of the graphs among those, by key. A fork to another
 * version of its graph may have results of steps that it lacks, and those are left out.
 */
export function stepsByKey(root: Cursor, keys: string[]): Map<string, Cursor> {
  const steps = new Map<string, Cursor>()
  const add = (cursor: Cursor): void => {
    if (steps.has(cursor.key)) return
    steps.set(cursor.key, cursor)
    if (cursor.step.type === 'graph') for (const { id } of innerPlanOf(cursor).nodes) add(childOf(cursor, id))
  }
  add(root)
  for (const key of keys) {
    let rest = `.${key}`
    for (let found = firstIn(root, rest); found !== undefined; found = firstIn(found[0], rest)) {
      add(found[0])
      rest = rest.slice(found[1])
    }
  }
  return steps
}

/** The steps that lead to this one, from the outermost, and then the step itself. The root is left out. */
export function lineOf(cursor: Cursor): Cursor[] {
  return cursor.parent === undefined ? [] : [...lineOf(cursor.parent), cursor]
}

/** Gives the items and calls on the way to a step the indexes and labels that the step's path shows. */
export function placeAt(cursor: Cursor, path: string): void {
  const shown = [...path.matchAll(BRACKETS)].map(([, inside]) => inside)
  for (const { state, role } of lineOf(cursor)) {
    if (role === 'item') state.index = Number(shown.shift())
    else if (state.call !== undefined) state.call.label = `${state.call.graph}[${shown.shift()}]`
  }
}
