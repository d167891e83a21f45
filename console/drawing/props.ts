import type { Drawing, DrawnEdge, NodeStatus } from '../types.js'

/** `kept` says that its result was taken over, and not worked out in this run. */
export type NodeState = { status: NodeStatus; visits: number; kept?: boolean; note?: string }
/** How often a run has gone along an edge. Undefined while it still may. */
export type Passages = number | undefined

export type DiagramProps = {
  drawing: Drawing
  selected?: string
  /** The node to bring into view, where the graph is too large to be shown whole. */
  inView?: string
  onSelect?(id: string): void
  stateOf?(id: string): NodeState
  passagesOf?(edge: DrawnEdge): Passages
}
