import type { ReactNode } from 'react'
import { useFollowing } from '../data.js'
import { readNestedNode } from '../runs/nested-node.js'
import { locate, parentOf, within } from '../runs/paths.js'
import { useSession } from '../session.js'
import type { Approval, Drawing, NodeView, Run, RunDrawing } from '../types.js'
import { Section } from '../ui/layout.js'
import { ErrorNotice } from '../ui/states.js'
import { StatusIcon } from '../ui/status.js'
import { Text } from '../ui/text.js'

type Check = NonNullable<NodeView['evidence']>['checks'][number]
type Source = Drawing['nodes'][number]

export const STRENGTH_NAMES: Record<Check['strength'], string> = {
  deterministic: 'checked by code',
  trace: 'checked on what the agent did',
  judge: 'judged by a model',
  none: 'not checked',
}

function upstreamOf({ edges }: Drawing, node: string): Set<string> {
  const found = new Set([node])
  for (const later of found) {
    for (const { from, to, kind } of edges) if (to === later && kind !== 'back' && kind !== 'exit') found.add(from)
  }
  found.delete(node)
  return found
}

/** What has checks or is an agent, among all that leads to `path`: in its own graph and in each one around it. */
function sourcesOf(root: RunDrawing, path: string): Source[] {
  return locate(root, path).breadcrumbs.flatMap(({ path: instance, drawing }) => {
    const [next = ''] = path.slice(within(instance, '').length).split(/[.[]/)
    const upstream = upstreamOf(drawing, next)
    return drawing.nodes
      .filter(({ id, step }) => upstream.has(id) && (step.type === 'agent' || step.checks > 0))
      .map(({ id, step }) => ({ id: within(instance, id), step }))
  })
}

/** The checks behind what is being asked, and the agents whose work nothing has checked. */
export function Evidence({ run, drawing, path }: { run: Run; drawing: RunDrawing; path: string }): ReactNode {
  const { client } = useSession()
  const sources = sourcesOf(drawing, path)
  const inner = sources.filter(({ id }) => parentOf(id) !== '')
  const { data: nested, error } = useFollowing(
    inner.length > 0 ? ['evidence', run.id, path] : null,
    run.updatedAt,
    async () =>
      Object.fromEntries(
        await Promise.all(inner.map(async ({ id }) => [id, await readNestedNode(client, run.id, id)] as const)),
      ),
  )
  const lines = sources.flatMap(({ id, step }) => {
    const node = run.nodes[id] ?? nested?.[id]
    if (node?.status !== 'succeeded') return []
    const checks = node.evidence?.checks ?? []
    if (checks.length > 0) return checks.map(({ expected, strength }) => ({ id, expected, strength }))
    return step.type === 'agent' ? [{ id, expected: 'Written by a model', strength: 'none' as const }] : []
  })
  if (lines.length === 0 && !error) return null
  return (
    <Section title="Evidence">
      <ul className="checks">
        {lines.map(({ id, expected, strength }, index) => (
          <li key={index}>
            <StatusIcon status={strength === 'none' ? 'skipped' : 'passed'} />
            <span>
              <Text text={expected} first={300} />{' '}
              <span className="muted small">
                {id} · {STRENGTH_NAMES[strength]}
              </span>
            </span>
          </li>
        ))}
      </ul>
      <ErrorNotice error={error} />
    </Section>
  )
}

/** What code has made sure of, so that the person can attend to the rest. */
export function PassedRules({ approval: { rules } }: { approval: Approval }): ReactNode {
  if (rules.length === 0) return null
  return (
    <Section title="Rules that passed">
      <ul className="checks">
        {rules.map(({ name, expected }, index) => (
          <li key={index}>
            <StatusIcon status="passed" />
            <Text text={name === expected ? expected : `${name}: ${expected}`} first={300} />
          </li>
        ))}
      </ul>
    </Section>
  )
}
