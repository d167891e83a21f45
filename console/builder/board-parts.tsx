import { type EdgeProps, Handle, type Node, type NodeProps, Position } from '@xyflow/react'
import { CircleHelp, ShieldCheck } from 'lucide-react'
import type { ReactNode } from 'react'
import { formatPath } from '../../sdk/graph-text.js'
import { curveThrough } from '../drawing/layout.js'
import { type RoutedEdge, RoutedLine } from '../drawing/parts.js'
import { StepCard } from '../drawing/step-card.js'
import { STEP_ICONS } from '../drawing/steps.js'
import { plural } from '../format.js'
import { isWithin, textOf } from '../json.js'
import { useEditing } from './editing.js'
import { nodeOf } from './model/links.js'
import { isNodeType } from './model/nodes.js'
import { asksPerson } from './model/offers.js'
import { summaryOf } from './model/wording.js'

export type NodeActions = {
  /** From the keyboard, the focus goes on to the node's form. */
  onSelect(id: string | undefined, byKeyboard?: boolean): void
  onConnect(from: string, to?: string): void
  onDelete(id: string): void
}
export type DraftNode = Node<NodeActions & { chosen: boolean }, 'draft'>

export function DraftBox({ id, data }: NodeProps<DraftNode>): ReactNode {
  const { graph, palette, findings } = useEditing()
  const node = nodeOf(graph, id)
  const Icon = isNodeType(node.type) ? STEP_ICONS[node.type] : CircleHelp
  const own = findings.filter(({ path }) => isWithin(path, formatPath(['nodes', id])))
  const errors = own.filter(({ severity }) => severity === 'error').length
  const problems = errors > 0 ? plural(errors, 'error') : own.length > 0 ? plural(own.length, 'warning') : ''
  const isGated = asksPerson(node, palette)
  return (
    <div className="draft-node" data-node={id}>
      <StepCard
        name={id}
        note={summaryOf(node)}
        icon={Icon}
        look={{ 'data-type': textOf(node.type), 'data-wrong': errors > 0 }}
        button={{
          'aria-description': [summaryOf(node), isGated && 'asks a person', problems].filter(Boolean).join(', '),
          'aria-keyshortcuts': 'C Delete',
          'aria-pressed': data.chosen,
          title: [textOf(node.description) || id, isGated && 'Asks a person'].filter(Boolean).join('\n'),
          onClick: ({ detail }) => data.onSelect(id, detail === 0),
          onKeyDown(event) {
            const act =
              event.key === 'c' ? data.onConnect : ['Delete', 'Backspace'].includes(event.key) && data.onDelete
            if (!act || event.ctrlKey || event.metaKey || event.repeat) return
            event.preventDefault()
            act(id)
          },
        }}
      >
        {isGated && (
          <span className="toned" data-tone="warning">
            <ShieldCheck size={17} />
          </span>
        )}
        {problems && (
          <span className="badge flag" data-tone={errors > 0 ? 'bad' : 'warning'}>
            {problems}
          </span>
        )}
      </StepCard>
      <Handle type="target" position={Position.Top} isConnectableStart={false} />
      <Handle type="source" position={Position.Bottom} className="outlet" title="Drag to another node" />
    </div>
  )
}

/** A line with room around it to be clicked. */
export function DraftLine(props: EdgeProps<RoutedEdge>): ReactNode {
  return (
    <>
      <path className="line-reach" d={curveThrough(props.data?.line.points ?? [])} />
      <RoutedLine {...props} />
    </>
  )
}
