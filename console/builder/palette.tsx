import { Settings2, ShieldCheck } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { STEP_ICONS } from '../drawing/steps.js'
import type { JsonObject } from '../types.js'
import { FilterInput } from '../ui/search-field.js'
import { useEditing } from './editing.js'
import { blankNode, NODE_KINDS, type NodeType } from './model/nodes.js'

/** A node to add, and the id that it gets if that is free. */
export type NewNode = { preferredId: string; node: JsonObject }
type Props = { isGraphShown: boolean; onShowGraph(): void; onAdd(newNode: NewNode): void }
type EntryProps = {
  type: NodeType
  title: string
  about: string
  newNode: NewNode
  children?: ReactNode
  onAdd(newNode: NewNode): void
}

export const DRAGGED_NODE = 'application/x-belay-node'
/** With more tools than this, they can be searched. */
const FEW_TOOLS = 8

function Entry({ type, title, about, newNode, children, onAdd }: EntryProps): ReactNode {
  const Icon = STEP_ICONS[type]
  return (
    <li>
      <button
        type="button"
        aria-label={`Add ${title}`}
        title={about}
        draggable
        onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED_NODE, JSON.stringify(newNode))}
        onClick={() => onAdd(newNode)}
      >
        <Icon size={15} />
        <span className="clip grow">{title}</span>
        {children}
      </button>
    </li>
  )
}

export function PalettePanel({ isGraphShown, onShowGraph, onAdd }: Props): ReactNode {
  const { tools } = useEditing().palette
  const [search, setSearch] = useState('')
  const found = tools.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()))
  return (
    <section className="palette" aria-label="Palette">
      <button type="button" aria-pressed={isGraphShown} onClick={onShowGraph}>
        <Settings2 size={15} /> Input and output
      </button>
      <h3>Nodes</h3>
      <ul>
        {(Object.keys(NODE_KINDS) as NodeType[]).map((type) => {
          const { title, about } = NODE_KINDS[type]
          return (
            <Entry
              key={type}
              type={type}
              title={title}
              about={about}
              newNode={{ preferredId: title, node: blankNode(type) }}
              onAdd={onAdd}
            />
          )
        })}
      </ul>
      {tools.length > 0 && <h3>Tools</h3>}
      {tools.length > FEW_TOOLS && <FilterInput label="Find a tool" value={search} onChange={setSearch} />}
      <ul>
        {found.map(({ name, description, risk }) => (
          <Entry
            key={name}
            type="tool"
            title={name}
            about={`${name} (${risk}): ${description}`}
            newNode={{ preferredId: name, node: { type: 'tool', tool: name } }}
            onAdd={onAdd}
          >
            {risk === 'irreversible' && <ShieldCheck size={14} className="toned" data-tone="warning" />}
          </Entry>
        ))}
      </ul>
    </section>
  )
}
