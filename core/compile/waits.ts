// An event goes to whichever wait asks for its name first. These checks find waits that could take each other's events.

import type { Branches } from './branches.js'
import { type EventWait, EventWaits, type Repeated } from './event-names.js'
import type { Report } from './report.js'
import type { Resources } from './resources.js'
import type { Wired } from './wiring.js'

type Placed = EventWait & { node: string }

const OR_SHARE = 'or say `shared: true` on the wait if any such event will do'

export function checkWaits(wired: Wired, branches: Branches, resources: Resources, report: Report): void {
  const waits = new EventWaits(resources)
  const repeated: Repeated = (wait, by) => reportRepeated(wait, by, report)
  const conditionsOf = conditionsIn(wired)
  const { ancestry } = wired
  const byIdentity = new Map<string, Placed[]>()

  for (const node of wired.nodes) {
    const { id } = node
    for (const wait of waits.in(node, ['nodes', id], repeated)) {
      const earlier = byIdentity.get(wait.identity) ?? []
      const rivals = earlier
        .filter(({ node: other, shared }) => other !== id && !(shared && wait.shared))
        .map(({ node: other }) => other)
        .filter((other) => !ancestry.isUpstream(other, id) && !ancestry.isUpstream(id, other))
        .filter((other) => !branches.areExclusive(other, id))
      earlier.push({ ...wait, node: id })
      byIdentity.set(wait.identity, earlier)

      const certain = rivals.find((other) => !mayExclude(conditionsOf(other), conditionsOf(id)))
      const rival = certain ?? rivals[0]
      if (rival === undefined) continue
      const cause = `"${rival}" and "${id}" can wait for the same event at once${where(wait)}, and either could take the other's`
      const remedy = 'give each its own event name, order them with `needs`, or say `shared: true` on both waits'
      if (certain === undefined) report.warn(wait.path, `unless an \`if\` skips one of them, ${cause}`, remedy)
      else report.error(wait.path, cause, remedy)
    }
  }
}

function where({ home }: EventWait): string {
  return home ? ` (at "${home.node}" in ${home.graph})` : ''
}

function reportRepeated(wait: EventWait, by: 'map' | 'agent', report: Report): void {
  const each = by === 'map' ? 'item of the map' : 'call of this graph'
  const name = wait.home
    ? `put a value that differs for each ${by === 'map' ? 'item' : 'call'} into the wait's \`event\`, as in "done-\${{ input.id }}"`
    : 'put the item into `event`, as in "done-${{ item.id }}"'
  report.error(
    wait.path,
    `every ${each} waits for the same event${where(wait)}, so one could take another's`,
    `${name}, ${OR_SHARE}`,
  )
}

/** Gives the `if` conditions of a node and of the nodes upstream of it. */
function conditionsIn({ nodes, ancestry }: Wired): (id: string) => Set<string> {
  const known = new Map<string, Set<string>>()
  return (id) => {
    const conditions =
      known.get(id) ??
      new Set(nodes.flatMap((node) => (node.if && (node.id === id || ancestry.isUpstream(node.id, id)) ? node.if : [])))
    known.set(id, conditions)
    return conditions
  }
}

/** Two nodes that each stand behind a condition of their own may never run together, which only their author knows. */
function mayExclude(one: Set<string>, other: Set<string>): boolean {
  return [...one].some((condition) => !other.has(condition)) && [...other].some((condition) => !one.has(condition))
}
