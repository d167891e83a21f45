import { Cable, Pencil, Trash2, X } from 'lucide-react'
import { type ReactNode, useRef } from 'react'
import { formatPath } from '../../sdk/graph-text.js'
import { isObject, isWithin, objectOr } from '../json.js'
import { IconButton } from '../ui/controls.js'
import { useEditing } from './editing.js'
import { Kept, Problems } from './forms/parts.js'
import { StepForm } from './forms/step-form.js'
import { NameInput } from './forms/typed-fields.js'
import { disconnect } from './model/connections.js'
import { linksOf } from './model/links.js'
import { idProblem, isNodeType, NODE_KINDS } from './model/nodes.js'
import type { Place } from './model/place.js'
import { describeLink } from './model/wording.js'

type Props = { id: string; node: Place; onRename(id: string): void; onConnect(): void; onDelete(): void }

/** Every line of the drawing that touches the node, in words. */
function Lines({ id, node, onConnect }: Pick<Props, 'id' | 'node' | 'onConnect'>): ReactNode {
  const { graph, findings, change, reveal } = useEditing()
  const adding = useRef<HTMLButtonElement>(null)
  const touching = linksOf(graph).filter(({ from, to, kind }) => kind !== 'exit' && (from === id || to === id))
  const lines = new Map(touching.map((link) => [describeLink(link, id), link]))
  const lists = [node.at('needs'), node.at('optional')]
  const faulty = new Set(
    findings.map(({ path }) => path).filter((path) => lists.some(({ name }) => isWithin(path, name))),
  )
  return (
    <section className="fields" aria-label="Connections">
      <h3>Connections</h3>
      <ul>
        {[...lines].map(([words, link]) => (
          <li key={words} className="row unwrapped" data-path={link.by === 'list' ? formatPath(link.path) : undefined}>
            <span className="grow small">{words}</span>
            {link.by !== 'list' && (
              <IconButton icon={Pencil} label={`Edit: ${words}`} onClick={() => reveal(link.path)} />
            )}
            {link.by !== 'read' && (
              <IconButton
                icon={X}
                label={`Disconnect: ${words}`}
                onClick={() => {
                  change(disconnect(graph, link))
                  adding.current?.focus()
                }}
              />
            )}
          </li>
        ))}
      </ul>
      {[...faulty].map((path) => (
        <Problems key={path} place={{ name: path }} />
      ))}
      <button ref={adding} type="button" className="text-button add" onClick={onConnect}>
        <Cable size={14} /> Connect to another node
      </button>
    </section>
  )
}

export function NodePanel({ id, node, onRename, onConnect, onDelete }: Props): ReactNode {
  const { graph } = useEditing()
  const { type } = objectOr(node.value)
  return (
    <div className="fields" data-path={node.name}>
      <h2>{isNodeType(type) ? NODE_KINDS[type].title : 'Node'}</h2>
      <div className="row unwrapped top">
        <NameInput label="Node name" name={id} problemWith={(wanted) => idProblem(graph, wanted)} onRename={onRename} />
        <IconButton icon={Trash2} label="Delete this node" onClick={onDelete} />
      </div>
      {isObject(node.value) ? (
        <>
          <Problems place={node} />
          <StepForm step={node} isNode />
        </>
      ) : (
        <Kept place={node} label={id} />
      )}
      <Lines id={id} node={node} onConnect={onConnect} />
    </div>
  )
}
