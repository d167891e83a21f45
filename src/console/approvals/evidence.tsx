import type { ReactNode } from 'react'
import type { Drawing, NodeView, Run } from '../types.js'
import { Section } from '../ui/layout.js'
import { StatusIcon } from '../ui/status.js'
import { Text } from '../ui/text.js'

type Check = NonNullable<NodeView['evidence']>['checks'][number]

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

/** The checks behind what is being asked, and the agents whose work nothing has checked. */
export function Evidence({ run, drawing, path }: { run: Run; drawing: Drawing; path: string }): ReactNode {
  const upstream = upstreamOf(drawing, path.split(/[.[]/)[0] ?? path)
  const lines = drawing.nodes.flatMap(({ id, step }) => {
    const node = run.nodes[id]
    if (!upstream.has(id) || node?.status !== 'succeeded') return []
    const checks = node.evidence?.checks ?? []
    if (checks.length > 0) return checks.map(({ expected, strength }) => ({ id, expected, strength }))
    return step.type === 'agent' ? [{ id, expected: 'Written by a model', strength: 'none' as const }] : []
  })
  if (lines.length === 0) return null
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
    </Section>
  )
}
