import { layout as arrange, Graph } from '@dagrejs/dagre'
import { abridge } from '../format.js'
import type { Drawing, DrawnEdge } from '../types.js'

export type Point = { x: number; y: number }
export type Box = Point & { id: string; width: number; height: number }
export type Line = { id: string; edge: DrawnEdge; target: string; points: Point[]; label: string; labelAt: Point }
export type Layout = { boxes: Map<string, Box>; lines: Line[]; width: number; height: number }

const NODE = { width: 212, height: 62 }
const EXIT = { width: 84, height: 28 }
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

export function layOut({ nodes, edges }: Drawing): Layout {
  const graph = new Graph({ multigraph: true })
  const ranker = nodes.length > LARGE ? 'tight-tree' : 'network-simplex'
  graph.setGraph({ nodesep: 32, ranksep: 40, edgesep: 24, ranker })
  for (const { id } of nodes) graph.setNode(`:${id}`, { ...NODE })

  const drafts = edges.map((edge, index) => {
    const target = targetOf(edge)
    if (edge.kind === 'exit') graph.setNode(`:${target}`, { ...EXIT })
    const label = abridge(labelOf(edge).replace(/\s+/g, ' '), LABEL.characters)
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

  const boxes = graph.nodes().map((key): [string, Box] => {
    const { x = 0, y = 0, width, height } = graph.node(key)
    return [key.slice(1), { id: key.slice(1), x: x - width / 2, y: y - height / 2, width, height }]
  })
  const lines = drafts.map(({ link, ...line }): Line => {
    const { points = [], x = 0, y = 0 } = graph.edge(link)
    return {
      ...line,
      id: link.name,
      points: line.edge.kind === 'back' ? points.toReversed() : points,
      labelAt: { x, y },
    }
  })
  const { width = 0, height = 0 } = graph.graph()
  return { boxes: new Map(boxes), lines, width, height }
}

/** Keeps the ends, and rounds each corner between them. */
export function curveThrough(points: Point[]): string {
  return points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]]
      if (before === undefined) return `M${point.x},${point.y}`
      if (after === undefined) return `L${point.x},${point.y}`
      const halfway = (other: Point): string => `${(point.x + other.x) / 2},${(point.y + other.y) / 2}`
      return `L${halfway(before)} Q${point.x},${point.y} ${halfway(after)}`
    })
    .join(' ')
}
