import { Background, Controls, ReactFlow } from '@xyflow/react'
import { type ReactNode, useMemo } from 'react'
import '@xyflow/react/dist/base.css'
import '../styles/diagram.css'
import { Framing } from './framing.js'
import { layOut } from './layout.js'
import { ExitBox, type ExitNode, placed, type RoutedEdge, RoutedLine, StepBox, type StepNode } from './parts.js'
import type { DiagramProps } from './props.js'

const NODE_TYPES = { step: StepBox, exit: ExitBox }
const EDGE_TYPES = { routed: RoutedLine }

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
      <Framing layout={layout} inView={inView} selected={selected} />
    </ReactFlow>
  )
}
