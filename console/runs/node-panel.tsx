import { ArrowLeft, X } from 'lucide-react'
import { type ReactNode, useEffect, useRef } from 'react'
import { ApprovalCard } from '../approvals/approval-card.js'
import { useFollowing } from '../data.js'
import { describeStep } from '../drawing/steps.js'
import { duration, failureTitle, plural, usd } from '../format.js'
import { textOf } from '../json.js'
import { useSession } from '../session.js'
import type { DrawnStep, NodeView } from '../types.js'
import { Section } from '../ui/layout.js'
import { isScripted } from '../ui/scripted.js'
import { ErrorNotice, Notice } from '../ui/states.js'
import { RiskBadge, Status } from '../ui/status.js'
import { Text } from '../ui/text.js'
import { ValueSection } from '../ui/value.js'
import { EventList } from './event-list.js'
import { nodeStatus, type RunView } from './live-run.js'
import { MapItems } from './map-items.js'
import { readNestedNode } from './nested-node.js'
import { NodeChecks } from './node-checks.js'
import { parentOf } from './paths.js'
import { busyMs, type NodeLog } from './run-log.js'
import { Transcript } from './transcript.js'

type Props = { view: RunView; path: string; step: DrawnStep | undefined; link(node: string): string }

function useResult({ run, log }: RunView, path: string): { data: NodeView | undefined; error?: unknown } {
  const { client } = useSession()
  const under = parentOf(path)
  const node = log.nodes.get(path)
  const nested = useFollowing(
    under && node ? ['node', run.id, path] : null,
    `${node?.status} ${node?.spans.length}`,
    () => readNestedNode(client, run.id, path),
  )
  return under ? nested : { data: Object.hasOwn(run.nodes, path) ? run.nodes[path] : undefined }
}

function OpenApproval({ id, revision }: { id: string; revision: number }): ReactNode {
  const { client } = useSession()
  const { data, error } = useFollowing(['approval', id], revision, () => client.getApproval(id))
  return data ? <ApprovalCard approval={data} inRun /> : <ErrorNotice error={error} />
}

function openApprovals({ events }: NodeLog): string[] {
  const open = new Set<string>()
  for (const { type, data } of events) {
    if (type === 'approval.requested') open.add(textOf(data.approvalId))
    if (type === 'approval.decided' || type === 'approval.closed') open.delete(textOf(data.approvalId))
  }
  return [...open]
}

/** The instances of graphs that an agent has called as tools. */
function calledGraphs({ children }: NodeLog): NodeLog[] {
  return children.flatMap((child) => (child.path.endsWith(']') ? [child] : calledGraphs(child)))
}

function figuresOf(node: NodeLog | undefined): string[] {
  if (node === undefined) return []
  return [
    node.visits > 1 ? plural(node.visits, 'visit') : '',
    node.spans.length > 0 ? duration(busyMs(node, Date.now())) : '',
    node.tokens > 0 ? plural(node.tokens, 'token') : '',
    node.costUsd === null ? 'cost unknown' : node.costUsd > 0 ? usd(node.costUsd) : '',
  ].filter(Boolean)
}

function Work({
  view: { run },
  step,
  link,
  node,
  result,
}: Props & { node: NodeLog; result: NodeView | undefined }): ReactNode {
  const called = step?.type === 'agent' ? calledGraphs(node) : []
  const isJudged = node.events.some(({ type }) => type.startsWith('model.'))
  const args =
    step?.type === 'tool' || step?.type === 'code'
      ? node.events.findLast(({ type, data }) => type.startsWith('tool.') && data.tool === step.uses && data.input)
          ?.data.input
      : undefined
  return (
    <>
      {openApprovals(node).map((id) => (
        <OpenApproval key={id} id={id} revision={node.events.length} />
      ))}
      {step?.type === 'map' && node.children.length > 0 && <MapItems map={node} link={link} />}
      {args && node.openGates === 0 && <ValueSection title="Arguments" value={args} />}
      {result?.status === 'succeeded' && <ValueSection title="Output" value={result.output} />}
      <NodeChecks events={node.events} />
      {((step?.type === 'agent' && node.status !== 'skipped') || isJudged) && (
        <Transcript run={run} node={node} scripted={isScripted(step)} />
      )}
      {called.length > 0 && (
        <Section title="Graphs that it called">
          {called.map(({ path }) => (
            <a key={path} href={link(path)}>
              {path.slice(node.path.length + 1)}
            </a>
          ))}
        </Section>
      )}
      {node.events.length > 0 && (
        <Section title="Events">
          <EventList events={node.events} />
        </Section>
      )}
    </>
  )
}

export function NodePanel(props: Props): ReactNode {
  const { view, path, step, link } = props
  const node = view.log.nodes.get(path)
  const { data: result, error } = useResult(view, path)
  const status = nodeStatus(view, path)
  const panel = useRef<HTMLElement>(null)
  // On a phone the panel lies below the graph, out of sight.
  useEffect(() => {
    const top = panel.current?.getBoundingClientRect().top ?? 0
    if (top > innerHeight / 2 && step?.type !== 'graph') scrollBy({ top: top - innerHeight / 4, behavior: 'smooth' })
  }, [step?.type])

  return (
    <aside ref={panel} className="card panel padded stack" aria-label="Node details">
      <header className="stack tight">
        <div className="row unwrapped">
          {parentOf(path) && (
            <a
              className="icon-button"
              href={link(parentOf(path))}
              aria-label={`Up to ${parentOf(path)}`}
              title={`Up to ${parentOf(path)}`}
            >
              <ArrowLeft size={16} />
            </a>
          )}
          <h2 className="grow">{path}</h2>
          {node?.events.length !== 0 && <Status status={status} />}
          <a className="icon-button" href={link('')} aria-label="Close" title="Close">
            <X size={16} />
          </a>
        </div>
        <p className="muted small">
          {[step && describeStep(step), ...figuresOf(node)].filter(Boolean).join(' · ')}{' '}
          {step?.risk && step.risk !== 'read' && status !== 'waiting' && <RiskBadge risk={step.risk} />}
        </p>
        {step?.description && <Text text={step.description} />}
      </header>
      <ErrorNotice error={error} />
      {result?.error && status === 'failed' && (
        <Notice tone="bad" title={failureTitle(result.error)}>
          <Text text={result.error.message} />
        </Notice>
      )}
      {result?.cause && <p className="muted">Skipped: {result.cause}.</p>}
      {node?.reused && <p className="muted">It kept its earlier result, and cost nothing again.</p>}
      {node ? (
        <Work {...props} node={node} result={result} />
      ) : (
        <p className="muted">{step ? 'The run has not reached this node.' : 'The run has no such node.'}</p>
      )}
    </aside>
  )
}
