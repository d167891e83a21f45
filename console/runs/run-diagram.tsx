import type { ReactNode } from 'react'
import { Diagram } from '../drawing/diagram.js'
import type { NodeState, Passages } from '../drawing/props.js'
import { count, plural } from '../format.js'
import { isWithin } from '../json.js'
import type { DrawnEdge } from '../types.js'
import { nodeStatus, type RunView } from './live-run.js'
import { type Instance, within } from './paths.js'
import { type NodeLog, tally } from './run-log.js'

export type StageProps = { view: RunView; instance: Instance; selected: string | undefined; link(node: string): string }

function itemsNote({ children, status, items }: NodeLog): string {
  const counts = tally(children)
  const trouble = (['failed', 'waiting'] as const).flatMap((each) =>
    counts.has(each) ? [`${count(counts.get(each) ?? 0)} ${each}`] : [],
  )
  // Where the list's length was not recorded, only a map that has succeeded is known to have started every item.
  const total = items ?? (status === 'succeeded' ? children.length : undefined)
  const done = `${count(counts.get('succeeded') ?? 0)}${total === undefined ? '' : ` of ${count(total)}`} done`
  return [status === 'running' || total === undefined ? done : plural(total, 'item'), ...trouble].join(' · ')
}

function matches({ on }: DrawnEdge, afterError: string | undefined): boolean {
  if (afterError === undefined) return on === 'route' || on === 'default'
  return on === 'error' || (on === 'reject' && afterError === 'rejected')
}

export function RunDiagram({ view, instance, selected, link }: StageProps): ReactNode {
  const logOf = (id: string): NodeLog | undefined => view.log.nodes.get(within(instance.path, id))
  const statusOf = (id: string): NodeState['status'] => nodeStatus(view, within(instance.path, id))
  const maps = new Set(instance.drawing.nodes.flatMap(({ id, step }) => (step.type === 'map' ? [id] : [])))

  const stateOf = (id: string): NodeState => {
    const log = logOf(id)
    const note =
      maps.has(id) && log && (log.children.length > 0 || log.items !== undefined) ? itemsNote(log) : undefined
    return { status: statusOf(id), visits: log?.visits ?? 0, kept: log?.reused, note }
  }
  const passagesOf = (edge: DrawnEdge): Passages => {
    const [from, to] = [statusOf(edge.from), statusOf(edge.to)]
    if (edge.kind === 'back') return logOf(edge.from)?.sentBack.get(within(instance.path, edge.to))
    if (from === 'skipped' || (to === 'skipped' && edge.kind !== 'exit')) return 0
    if (from !== 'succeeded' && from !== 'failed') return undefined
    if (edge.on === undefined) return to === 'pending' ? undefined : 1
    const chosen = logOf(edge.from)?.chosen
    // A node that a fork has kept chose its way in the other run, and a router's output says which.
    if (chosen === undefined && logOf(edge.from)?.reused) {
      const output = instance.path === '' ? view.run.nodes[edge.from]?.output : undefined
      return output === undefined || from === 'failed'
        ? undefined
        : Number(output === edge.to && matches(edge, undefined))
    }
    if (chosen === undefined) return 0
    return Number(chosen.to === edge.to && matches(edge, chosen.afterError))
  }
  const ids = instance.drawing.nodes.map(({ id }) => id)
  const isCause = (id: string): boolean => isWithin(view.run.error?.node ?? '', within(instance.path, id))
  const first = (status: NodeState['status']): string | undefined => ids.find((id) => statusOf(id) === status)
  const failed = view.run.status === 'failed' ? (ids.find(isCause) ?? first('failed')) : undefined
  const select = (id: string): void => {
    location.hash = link(within(instance.path, id))
  }
  return (
    <Diagram
      drawing={instance.drawing}
      selected={selected}
      inView={selected ?? failed ?? first('waiting')}
      onSelect={select}
      stateOf={stateOf}
      passagesOf={passagesOf}
    />
  )
}
