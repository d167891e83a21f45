import { layout as arrange, Graph } from '@dagrejs/dagre'
import { abridge } from '../format.js'
import type { Drawing, DrawnEdge } from '../types.js'

type Point = { x: number; y: number }
export type Box = Point & { id: string; width: number; height: number }
export type Line = { id: string; edge: DrawnEdge; target: string; points: Point[]; label: string; labelAt: Point }
export type Layout = { boxes: Map<string, Box>; lines: Line[]; width: number; height: number }
type Route = { id: string; upper: string; lower: string; bends: Point[] }

const NODE = { width: 212, height: 62 }
const EXIT = { width: 84, height: 28 }
const PORT = { gap: 36, length: 8 }
const LABEL = { characters: 30, characterWidth: 6.4, height: 20, padding: 34 }
/** Above this many nodes, the neatest ranking takes seconds. */
const LARGE = 100

/** Each exit is drawn beside its own node. No node's id holds a colon. */
function targetOf({ kind, from, to }: DrawnEdge): string {
  return kind === 'exit' ? `${from}:${to}` : to
}

export function labelOf({ on, if: condition, kind }: DrawnEdge): string {
  if (on === 'route') return condition ?? ''
  if (on === 'error') return condition ? `on error if ${condition}` : 'on error'
  if (on === 'reject') return 'on reject'
  if (on === 'default') return 'otherwise'
  return kind === 'optional' ? 'optional' : ''
}

/** The conditions of one router tend to begin alike, so what tells them apart must not be cut off. */
function shortLabelOf(edge: DrawnEdge): string {
  const label = labelOf(edge)
    .replace(/\s+/g, ' ')
    .replace(/^nodes\./, '')
  if (label.length <= LABEL.characters) return label
  return abridge(label, LABEL.characters / 2) + label.slice(-LABEL.characters / 2)
}

/**
 * Where each line leaves the bottom of its upper box, or meets the top of its lower one, and a short straight piece
 * for the arrow. The lines of one side are spread out in the order in which they head off, so that they do not cross.
 */
function portsOf(routes: Route[], boxes: Map<string, Box>, end: 'upper' | 'lower'): Map<string, Point[]> {
  const heading = ({ bends }: Route): number => bends.at(end === 'upper' ? 0 : -1)?.x ?? 0
  const ports = new Map<string, Point[]>()
  for (const { id, x: left, y: top, width, height } of boxes.values()) {
    const own = routes.filter((route) => route[end] === id).sort((a, b) => heading(a) - heading(b))
    const gap = Math.min(PORT.gap, width / (own.length + 1))
    const [y, outwards] = end === 'upper' ? [top + height, PORT.length] : [top, -PORT.length]
    for (const [index, route] of own.entries()) {
      const x = left + width / 2 + gap * (index - (own.length - 1) / 2)
      ports.set(route.id, [
        { x, y },
        { x, y: y + outwards },
      ])
    }
  }
  return ports
}

/** Dagre's bends lie by turns between two rows and in a row. A line passes a row straight, and turns between rows. */
function wayThrough(bends: Point[], labelAt: Point | undefined): Point[] {
  return bends.flatMap(({ x, y }, index) => {
    if (index % 2 === 1) return [y - NODE.height / 2, y + NODE.height / 2].map((edge) => ({ x, y: edge }))
    return y === labelAt?.y ? [{ x, y }] : []
  })
}

export function layOut({ nodes, edges }: Drawing): Layout {
  const graph = new Graph({ multigraph: true })
  const ranker = nodes.length > LARGE ? 'tight-tree' : 'network-simplex'
  graph.setGraph({ nodesep: 32, ranksep: 64, edgesep: 24, ranker })
  for (const { id } of nodes) graph.setNode(`:${id}`, { ...NODE })

  const drafts = edges.map((edge, index) => {
    const target = targetOf(edge)
    if (edge.kind === 'exit') graph.setNode(`:${target}`, { ...EXIT })
    const label = shortLabelOf(edge)
    const size = label
      ? { width: label.length * LABEL.characterWidth + LABEL.padding, height: LABEL.height, labelpos: 'c' as const }
      : {}
    // A send-back is laid out forwards, so that it cannot change the order of the nodes.
    const [v, w] = edge.kind === 'back' ? [target, edge.from] : [edge.from, target]
    const link = { v: `:${v}`, w: `:${w}`, name: `edge${index}` }
    graph.setEdge(link, size)
    return { link, edge, target, label }
  })
  arrange(graph)

  const boxes = new Map(
    graph.nodes().map((key): [string, Box] => {
      const { x = 0, y = 0, width, height } = graph.node(key)
      return [key.slice(1), { id: key.slice(1), x: x - width / 2, y: y - height / 2, width, height }]
    }),
  )
  const routes = drafts.map(({ link, ...line }) => {
    const { points = [], x = 0, y = 0 } = graph.edge(link)
    const ends = { upper: link.v.slice(1), lower: link.w.slice(1) }
    return { ...line, ...ends, id: link.name, bends: points.slice(1, -1), labelAt: { x, y } }
  })
  const starts = portsOf(routes, boxes, 'upper')
  const ends = portsOf(routes, boxes, 'lower')
  const lines = routes.map(({ upper, lower, bends, ...line }): Line => {
    const way = wayThrough(bends, line.label ? line.labelAt : undefined)
    const points = [...(starts.get(line.id) ?? []), ...way, ...(ends.get(line.id)?.toReversed() ?? [])]
    return { ...line, points: line.edge.kind === 'back' ? points.toReversed() : points }
  })
  const { width = 0, height = 0 } = graph.graph()
  return { boxes, lines, width, height }
}

/** Leaves and reaches each point vertically. */
export function curveThrough(points: Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const before = points[index - 1]
      if (before === undefined) return `M${x},${y}`
      const halfway = (before.y + y) / 2
      return `C${before.x},${halfway} ${x},${halfway} ${x},${y}`
    })
    .join(' ')
}
