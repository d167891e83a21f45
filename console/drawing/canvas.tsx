import { Background, Controls, Position, ReactFlow } from '@xyflow/react'
import { type ReactNode, useMemo } from 'react'
import '@xyflow/react/dist/base.css'
import '../styles/diagram.css'
import { Framing } from './framing.js'
import { type Box, layOut } from './layout.js'
import { ExitBox, type ExitNode, type RoutedEdge, RoutedLine, StepBox, type StepNode } from './parts.js'
import type { DiagramProps } from './props.js'

const NODE_TYPES = { step: StepBox, exit: ExitBox }
const EDGE_TYPES = { routed: RoutedLine }

/** With its size and handles given, React Flow need not hide a node to measure it each time that its state changes. */
function placed({ id, x, y, width, height }: Box): Omit<ExitNode, 'data' | 'type'> {
  const handles = [
    { type: 'target' as const, position: Position.Top, x: width / 2, y: 0 },
    { type: 'source' as const, position: Position.Bottom, x: width / 2, y: height },
  ]
  return { id, position: { x, y }, width, height, measured: { width, height }, handles }
}

export function Canvas({
  drawing,
  selected,
  inView = selected,
  onSelect,
  stateOf,
  passagesOf,
}: DiagramProps): ReactNode {
  const layout = useMemo(() => layOut(drawing), [drawing])
  const steps = new Map(drawing.nodes.map(({ id, step }) => [id, step]))
  const nodes = [...layout.boxes.values()].map((box): StepNode | ExitNode => {
    const step = steps.get(box.id)
    if (step === undefined) return { ...placed(box), type: 'exit', data: { name: box.id.split(':')[1] ?? '' } }
    return {
      ...placed(box),
      type: 'step',
      data: { step, state: stateOf?.(box.id), chosen: box.id === selected, select: onSelect },
    }
  })
  const edges = layout.lines.map(
    (line): RoutedEdge => ({
      id: line.id,
      type: 'routed',
      source: line.edge.from,
      target: line.target,
      data: { line, passages: passagesOf?.(line.edge) },
    }),
  )
  return (
    <ReactFlow
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      aria-label={`Graph ${drawing.name}`}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      zoomOnScroll={false}
      zoomOnDoubleClick={false}
      preventScrolling={false}
      minZoom={0.1}
      maxZoom={1.5}
    >
      <Background gap={20} />
      <Controls showInteractive={false} />
      <Framing layout={layout} inView={inView} />
    </ReactFlow>
  )
}
