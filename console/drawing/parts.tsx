import {
  type Edge,
  EdgeLabelRenderer,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
} from '@xyflow/react'
import { type ReactNode, useId } from 'react'
import type { DrawnStep } from '../types.js'
import { StatusIcon, toneOf } from '../ui/status.js'
import { type Box, curveThrough, type Line, labelOf } from './layout.js'
import type { NodeState, Passages } from './props.js'
import { StepCard } from './step-card.js'
import { describeStep, STEP_ICONS } from './steps.js'

export type StepNode = Node<{ step: DrawnStep; state?: NodeState; chosen: boolean; select?(id: string): void }, 'step'>
export type ExitNode = Node<{ name: string }, 'exit'>
export type RoutedEdge = Edge<{ line: Line; passages: Passages }, 'routed'>

/** React Flow draws no edge without them, although the layout says where each edge goes. */
const HANDLES = (
  <>
    <Handle type="target" position={Position.Top} isConnectable={false} />
    <Handle type="source" position={Position.Bottom} isConnectable={false} />
  </>
)

export function StepBox({ id, data: { step, state, chosen, select } }: NodeProps<StepNode>): ReactNode {
  return (
    <>
      <StepCard
        name={id}
        note={state?.note ?? describeStep(step)}
        icon={STEP_ICONS[step.type]}
        look={{
          'data-type': step.type,
          'data-status': state?.status,
          'data-tone': toneOf(state?.status ?? ''),
          'data-kept': state?.kept || undefined,
        }}
        button={{
          'aria-label': [id, state?.status, state?.kept && 'kept'].filter(Boolean).join(', '),
          'aria-pressed': chosen,
          title: [step.description ?? id, state?.note].filter(Boolean).join('\n'),
          disabled: !select,
          onClick: () => select?.(id),
        }}
      >
        {state && <StatusIcon status={state.status} size={17} />}
        {state?.kept && <span className="reused">kept</span>}
        {state && state.visits > 1 && <span className="visits">visit {state.visits}</span>}
      </StepCard>
      {HANDLES}
    </>
  )
}

export function ExitBox({ data }: NodeProps<ExitNode>): ReactNode {
  return (
    <>
      <div className="exit">{data.name}</div>
      {HANDLES}
    </>
  )
}

export function RoutedLine({ data }: EdgeProps<RoutedEdge>): ReactNode {
  const arrow = useId()
  if (data === undefined) return null
  const { line, passages } = data
  const { kind, max } = line.edge
  const look = { 'data-kind': kind, 'data-taken': passages === undefined ? undefined : passages > 0 }
  return (
    <g className="line" {...look}>
      <marker
        id={arrow}
        viewBox="0 0 10 10"
        refX="9"
        refY="5"
        markerWidth="9"
        markerHeight="9"
        markerUnits="userSpaceOnUse"
        orient="auto"
      >
        <path d="M0,0.5 L10,5 L0,9.5 z" />
      </marker>
      <path d={curveThrough(line.points)} markerEnd={`url(#${arrow})`} />
      {line.label && (
        <EdgeLabelRenderer>
          <span
            className="line-label"
            {...look}
            title={kind === 'back' ? `${labelOf(line.edge)}: sends back, at most ${max} times` : labelOf(line.edge)}
            style={{ transform: `translate(-50%, -50%) translate(${line.labelAt.x}px, ${line.labelAt.y}px)` }}
          >
            {line.label}
            {kind === 'back' && (passages ? ` ${passages}/${max}` : ' ↺')}
          </span>
        </EdgeLabelRenderer>
      )}
    </g>
  )
}

/** With its size and handles given, React Flow need not hide a node to measure it each time that its state changes. */
export function placed({ id, x, y, width, height }: Box): Omit<ExitNode, 'data' | 'type'> {
  const handles = [
    { type: 'target' as const, position: Position.Top, x: width / 2, y: 0 },
    { type: 'source' as const, position: Position.Bottom, x: width / 2, y: height },
  ]
  return { id, position: { x, y }, width, height, measured: { width, height }, handles }
}
