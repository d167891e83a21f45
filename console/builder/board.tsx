// The drawing that nodes are dropped on and connected in. It lays itself out, as a graph's file holds no positions.

import { Background, Controls, type OnConnectEnd, Position, ReactFlow, useReactFlow } from '@xyflow/react'
import { type DragEvent, type ReactNode, useEffect, useEffectEvent, useMemo, useRef } from 'react'
import '@xyflow/react/dist/base.css'
import '../styles/diagram.css'
import { type Layout, layOut } from '../drawing/layout.js'
import { ExitBox, type ExitNode, type RoutedEdge } from '../drawing/parts.js'
import { DraftBox, DraftLine, type DraftNode, type NodeActions } from './board-parts.js'
import { useEditing } from './editing.js'
import { drawnLinks, linksOf, nodesOf } from './model/links.js'
import { DRAGGED_NODE, type Fresh } from './palette.js'

/** `onAdd` is also given the node that the new one was dropped on. */
type Props = NodeActions & { selected: string | undefined; onAdd(fresh: Fresh, after?: string): void }

const NODE_TYPES = { draft: DraftBox, exit: ExitBox }
const EDGE_TYPES = { routed: DraftLine }
const MARGIN = 32
const READABLE_ZOOM = 0.6

function nodeAt({ clientX, clientY }: { clientX: number; clientY: number }): string | undefined {
  return document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>('[data-node]')?.dataset.node
}

/** How far a span has to move to lie within a frame of this size. */
function shiftInto(start: number, length: number, size: number): number {
  return Math.max(MARGIN - start, Math.min(0, size - MARGIN - start - length))
}

/** Frames the graph whenever its outline changes, and gives the way to bring one node into view. */
function useFraming(
  layout: Layout,
  selected: string | undefined,
  frame: { current: HTMLElement | null },
): (id: string) => void {
  const { getViewport, setViewport, viewportInitialized } = useReactFlow()
  const show = (id: string | undefined, { x, y, zoom } = getViewport()): void => {
    const box = layout.boxes.get(id ?? '')
    const { clientWidth = 0, clientHeight = 0 } = frame.current ?? {}
    const right = box ? shiftInto(x + box.x * zoom, box.width * zoom, clientWidth) : 0
    const down = box ? shiftInto(y + box.y * zoom, box.height * zoom, clientHeight) : 0
    void setViewport({ zoom, x: x + right, y: y + down })
  }
  const frameIn = useEffectEvent(({ width, height }: DOMRectReadOnly): void => {
    const fitting = Math.min((width - 2 * MARGIN) / layout.width, (height - 2 * MARGIN) / layout.height, 1)
    const zoom = Math.max(fitting, READABLE_ZOOM)
    show(selected, { zoom, x: (width - layout.width * zoom) / 2, y: MARGIN })
  })
  const showSelected = useEffectEvent(show)
  const outline = layout.boxes.size > 0 && `${layout.width} ${layout.height}`
  useEffect(() => {
    if (!viewportInitialized || !outline || frame.current === null) return undefined
    const observer = new ResizeObserver(([entry]) => entry && frameIn(entry.contentRect))
    observer.observe(frame.current)
    return () => observer.disconnect()
  }, [outline, viewportInitialized, frame])
  useEffect(() => {
    if (selected !== undefined) showSelected(selected)
  }, [selected])
  return show
}

export function Board({ selected, onAdd, ...actions }: Props): ReactNode {
  const { graph, reveal } = useEditing()
  const frame = useRef<HTMLDivElement>(null)
  const ids = Object.keys(nodesOf(graph))
  const links = drawnLinks(graph, linksOf(graph))
  // As text, so that typing in a field does not lay the graph out again.
  const shape = JSON.stringify({ nodes: ids.map((id) => ({ id })), edges: links.map(({ path, by, ...edge }) => edge) })
  const layout = useMemo(() => layOut(JSON.parse(shape)), [shape])
  const onFocus = useFraming(layout, selected, frame)

  const nodes = [...layout.boxes.values()].map(({ id, x, y, ...size }): DraftNode | ExitNode => {
    const handles = [
      { type: 'target' as const, position: Position.Top, x: size.width / 2, y: 0 },
      { type: 'source' as const, position: Position.Bottom, x: size.width / 2, y: size.height },
    ]
    const box = { id, position: { x, y }, ...size, measured: size, handles }
    if (!ids.includes(id))
      return { ...box, type: 'exit', connectable: false, data: { name: id.split(':').at(-1) ?? '' } }
    return { ...box, type: 'draft', data: { ...actions, onFocus, chosen: id === selected } }
  })
  const edges = layout.lines.map((line, index): RoutedEdge => {
    const data = { line, passages: undefined }
    return { id: String(index), type: 'routed', source: line.edge.from, target: line.target, data }
  })
  const connect: OnConnectEnd = (event, { fromNode }) => {
    const pointer = 'changedTouches' in event ? event.changedTouches[0] : event
    const to = pointer && nodeAt(pointer)
    if (fromNode && to !== undefined && to !== fromNode.id) actions.onConnect(fromNode.id, to)
  }
  const drop = (event: DragEvent): void => {
    const dragged = event.dataTransfer.getData(DRAGGED_NODE)
    if (dragged === '') return
    event.preventDefault()
    onAdd(JSON.parse(dragged), nodeAt(event))
  }
  return (
    <div ref={frame} className="diagram board">
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        aria-label="Drawing"
        nodesDraggable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        connectOnClick={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zoomOnScroll={false}
        zoomOnDoubleClick={false}
        preventScrolling={false}
        minZoom={0.1}
        maxZoom={1.5}
        onConnectEnd={connect}
        onPaneClick={() => actions.onSelect(undefined)}
        onEdgeClick={(_, { id }) => reveal(links[Number(id)]?.path ?? [])}
        onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED_NODE) && event.preventDefault()}
        onDrop={drop}
      >
        <Background gap={20} />
        <Controls showInteractive={false} />
      </ReactFlow>
      {ids.length === 0 && <p className="invitation muted">Drag a node here from the palette, or click one there.</p>}
      {ids.length > 1 && links.every(({ kind }) => kind === 'exit') && (
        <p className="invitation low small muted">Drag from the dot under a node to another node to connect them.</p>
      )}
    </div>
  )
}
