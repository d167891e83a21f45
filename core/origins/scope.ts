// What a step's expressions saw, read back from the state of its run.

import { withDefaults } from '../computations/input-defaults.js'
import { fold } from '../computations/reducers.js'
import { outputOf } from '../engine/outcome.js'
import { type Cursor, childOf, childrenOf, innerPlanOf } from '../engine/tree.js'
import { readsIn } from '../expression/reads.js'
import { render } from '../expression/template.js'
import type { Read, Template } from '../expression/types.js'
import { type Json, type JsonObject, own } from '../values/json.js'
import { valueAt } from '../values/path.js'
import type { Place } from './search.js'

/** Where a template stands: in a step, or with `inside` in the output of the graph that the step runs. */
export type TemplatePlace = Place & { inside?: true }

export function graphAround({ cursor, inside }: Pick<TemplatePlace, 'cursor' | 'inside'>): Cursor {
  if (inside || cursor.parent === undefined) return cursor
  return cursor.role === 'item' ? graphAround({ cursor: cursor.parent }) : cursor.parent
}

/** Unlike `childOf`, it adds nothing to the state, and gives no step that the run no longer has, as after a fork to another version. */
export function childNamed(parent: Cursor, name: Json | undefined): Cursor | undefined {
  if (typeof name !== 'string') return undefined
  const state = own(parent.state.children ?? {}, name)
  const { type } = parent.step
  const isNode = type === 'graph' && innerPlanOf(parent).nodes.some(({ id }) => id === name)
  return state && (isNode || type === 'map' || (type === 'agent' && state.call)) ? childOf(parent, name) : undefined
}

/** The step with this key, at or under `cursor`. */
export function stepByKey(cursor: Cursor, key: string): Cursor | undefined {
  if (cursor.key === key) return cursor
  const rest = key.slice(cursor.key.length)
  const pattern = { map: /^\[([^\]]*)\]/, agent: /^\.([^\]]*\])/ }[cursor.step.type as string] ?? /^\.?([^.[]+)/
  const child = childNamed(cursor, pattern.exec(rest)?.[1])
  return child && stepByKey(child, key)
}

/** The writes to a key of the state that a template sees, in the order in which they are folded. */
export async function writesTo(at: TemplatePlace, key: string): Promise<{ writer: Cursor; write: Json }[]> {
  const graph = graphAround(at)
  const writes = []
  for (const id of own(innerPlanOf(graph).state, key)?.writers ?? []) {
    const writer = childNamed(graph, id)
    const outcome = writer?.key === at.cursor.key ? undefined : writer?.state.outcome
    const write = outcome?.status === 'succeeded' ? own(outcome.writes ?? {}, key) : undefined
    if (writer !== undefined && write !== undefined) writes.push({ writer, write: await at.run.unpack(write) })
  }
  return writes
}

async function inputOf({ run, cursor }: Place): Promise<Json> {
  const { role, step, state } = cursor
  if (role === 'root') return run.input()
  if (state.instance?.kind === 'graph') return run.unpack(state.instance.input)
  // A fork takes over results without the instances that led to them.
  const given = step.type === 'graph' ? await renderAt({ run, cursor }, step.input) : null
  return withDefaults(innerPlanOf(cursor).input, state.call ? await run.unpack(state.call.input) : given)
}

async function itemOf({ run, cursor }: Place): Promise<Json> {
  const map = cursor.parent
  if (map?.step.type !== 'map') return null
  const { instance } = map.state
  const list = await (instance?.kind === 'map'
    ? run.unpack(instance.list)
    : renderAt({ run, cursor: map }, { expression: map.step.over }))
  return valueAt(list, [cursor.state.index ?? 0]) ?? null
}

async function membersOf(at: TemplatePlace, variable: string, key: Read[number] | undefined): Promise<JsonObject> {
  const graph = graphAround(at)
  const isRead = (name: string): boolean => typeof key !== 'string' || key === name
  const members: [string, Json][] = []
  if (variable === 'state') {
    for (const [name, { reducer }] of Object.entries(innerPlanOf(graph).state).filter(([name]) => isRead(name))) {
      const writes = (await writesTo(at, name)).map(({ write }) => write)
      members.push([name, fold(reducer, writes)])
    }
    return Object.fromEntries(members)
  }
  for (const node of typeof key === 'string' ? [childNamed(graph, key) ?? []].flat() : childrenOf(graph)) {
    const { outcome } = node.state
    const error = outcome?.status === 'failed' ? outcome.error : null
    members.push([node.address.at(-1) ?? '', await at.run.unpack(variable === 'nodes' ? outputOf(outcome) : error)])
  }
  return Object.fromEntries(members)
}

/** As much of the scope as these reads need. */
export async function scopeAt(at: TemplatePlace, reads: Read[]): Promise<JsonObject> {
  const { run, cursor } = at
  const { visit, index = 0, outcome } = cursor.state
  const scope: JsonObject = { run: { id: run.id }, visit: visit?.number ?? 1, index }
  for (const [variable, key] of reads) {
    if (variable === 'input') scope.input = await inputOf({ run, cursor: graphAround(at) })
    else if (variable === 'item') scope.item = await itemOf(at)
    else if (variable === 'feedback') scope.feedback = await run.unpack(visit?.feedback ?? null)
    else if (variable === 'output') scope.output = await run.unpack(outputOf(outcome))
    else if (['nodes', 'errors', 'state'].includes(variable))
      scope[variable] = { ...(scope[variable] as JsonObject), ...(await membersOf(at, variable, key)) }
  }
  return scope
}

export async function renderAt(at: TemplatePlace, template: Template): Promise<Json> {
  return render(template, await scopeAt(at, readsIn(template)))
}
