// The drawing that nodes are dropped on and connected in. It lays itself out, as a graph's file holds no positions.

import { Background, Controls, type OnConnectEnd, ReactFlow } from '@xyflow/react'
import { type DragEvent, type ReactNode, useMemo } from 'react'
import '@xyflow/react/dist/base.css'
import '../styles/diagram.css'
import { Framing } from '../drawing/framing.js'
import { layOut } from '../drawing/layout.js'
import { ExitBox, type ExitNode, placed, type RoutedEdge } from '../drawing/parts.js'
import { DraftBox, DraftLine, type DraftNode, type NodeActions } from './board-parts.js'
import { useEditing } from './editing.js'
import { drawnLinks, linksOf, nodesOf } from './model/links.js'
import { DRAGGED_NODE, type NewNode } from './palette.js'

/** `onAdd` is also given the node that the new one was dropped on. */
type Props = NodeActions & { selected: string | undefined; onAdd(newNode: NewNode, after?: string): void }

const NODE_TYPES = { draft: DraftBox, exit: ExitBox }
const EDGE_TYPES = { routed: DraftLine }

function nodeAt({ clientX, clientY }: { clientX: number; clientY: number }): string | undefined {
  return document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>('[data-node]')?.dataset.node
}

export function Board({ selected, onAdd, ...actions }: Props): ReactNode {
  const { graph, reveal } = useEditing()
  const ids = Object.keys(nodesOf(graph))
  const links = drawnLinks(graph, linksOf(graph))
  // As text, so that typing in a field does not lay the graph out again.
  const shape = JSON.stringify({ nodes: ids.map((id) => ({ id })), edges: links.map(({ path, by, ...edge }) => edge) })
  const layout = useMemo(() => layOut(JSON.parse(shape)), [shape])

  const nodes = [...layout.boxes.values()].map((each): DraftNode | ExitNode => {
    const box = placed(each)
    const { id } = box
    if (!ids.includes(id))
      return { ...box, type: 'exit', connectable: false, data: { name: id.split(':').at(-1) ?? '' } }
    return { ...box, type: 'draft', data: { ...actions, chosen: id === selected } }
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
    <div className="diagram board">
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
        <Controls showInteractive={false} orientation="horizontal" />
        {ids.length > 0 && <Framing layout={layout} inView={selected} />}
      </ReactFlow>
      {ids.length === 0 && <p className="invitation muted">Drag a node here from the palette, or click one there.</p>}
      {ids.length > 1 && links.every(({ kind }) => kind === 'exit') && (
        <p className="invitation low small muted">Drag from the dot under a node to another node to connect them.</p>
      )}
    </div>
  )
}
