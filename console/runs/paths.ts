// Node paths, such as `bugs[3].fix`. A graph that an agent calls as a tool is `agent.graph[call]`.

import type { Drawing, DrawnStep, RunDrawing } from '../types.js'

/** One instance of a graph. The run's own has the path ''. */
export type Instance = { path: string; drawing: Drawing }
/** `breadcrumbs` ends with the instance that is drawn for the path: the one that it names, or else the one around it. */
type Location = { breadcrumbs: Instance[]; step: DrawnStep | undefined; nodeId: string | undefined }

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('.'), path.lastIndexOf('[')))
}

export function within(instance: string, id: string): string {
  return instance === '' ? id : `${instance}.${id}`
}

export function itemIndex(path: string): number {
  return Number(path.slice(path.lastIndexOf('[') + 1, -1))
}

function descend(step: DrawnStep, rest: string, graphs: Drawing[]): { step: DrawnStep; rest: string } {
  const afterBrackets = rest.slice(rest.indexOf(']') + 1)
  if (step.body && rest.startsWith('[')) return descend(step.body, afterBrackets, graphs)
  const called = step.type === 'agent' ? graphs.find(({ name }) => rest.startsWith(`.${name}[`)) : undefined
  return called ? { step: { type: 'graph', uses: called.name, checks: 0 }, rest: afterBrackets } : { step, rest }
}

export function locate(root: RunDrawing, path: string): Location {
  const breadcrumbs: Instance[] = [{ path: '', drawing: root }]
  let drawing: Drawing = root
  for (let unread = path; ; ) {
    const [nodeId = ''] = unread.split(/[.[]/, 1)
    const node = drawing.nodes.find(({ id }) => id === nodeId)
    if (node === undefined) return { breadcrumbs, step: undefined, nodeId: undefined }
    const { step, rest } = descend(node.step, unread.slice(nodeId.length), root.subgraphs)
    const inner = step.type === 'graph' ? root.subgraphs.find(({ name }) => name === step.uses) : undefined
    if (inner === undefined) return { breadcrumbs, step: rest === '' ? step : undefined, nodeId }
    breadcrumbs.push({ path: path.slice(0, path.length - rest.length), drawing: inner })
    if (rest === '') return { breadcrumbs, step, nodeId: undefined }
    drawing = inner
    unread = rest.slice(1)
  }
}
