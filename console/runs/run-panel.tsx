import type { ReactNode } from 'react'
import { EffectSummary } from '../effects/run-effects.js'
import { count, plural, shortVersion, usd } from '../format.js'
import { href } from '../router.js'
import type { RunBudget } from '../types.js'
import { Facts, Section } from '../ui/layout.js'
import { ValueSection } from '../ui/value.js'
import type { RunView } from './live-run.js'

function describeBudget({ usd: dollars, tokens, time }: RunBudget): string {
  return [dollars && usd(dollars), tokens && plural(tokens, 'token'), time].filter(Boolean).join(' · ')
}

export function RunPanel({ view }: { view: RunView }): ReactNode {
  const { run } = view
  const { graph, usage, thread, forkedFrom, owner, tenant } = run
  return (
    <aside className="card panel padded stack" aria-label="Run details">
      {run.status === 'succeeded' && <ValueSection title="Output" value={run.output} />}
      <EffectSummary view={view} />
      <ValueSection title="Input" value={run.input} />
      <Section title="Details">
        <Facts
          rows={[
            ['Run', <code key="id">{run.id}</code>],
            [
              'Graph',
              <a key="graph" href={href(['graphs', graph.name], { version: graph.version })}>
                {graph.name} ({shortVersion(graph.version)})
              </a>,
            ],
            [
              'Owner',
              <a key="owner" href={href(['runs'], { owner })}>
                {owner}
              </a>,
            ],
            [
              'Tenant',
              tenant && (
                <a key="tenant" href={href(['runs'], { tenant })}>
                  {tenant}
                </a>
              ),
            ],
            [
              'Thread',
              thread && (
                <a key="thread" href={href(['runs'], { thread, owner })}>
                  {thread}
                </a>
              ),
            ],
            [
              'Forked from',
              forkedFrom && (
                <a key="fork" href={href(['runs', forkedFrom])}>
                  {forkedFrom}
                </a>
              ),
            ],
            [
              'Failure',
              run.failureGroup && run.purpose === null && (
                <a key="group" href={href(['runs'], { group: run.failureGroup })}>
                  Runs that failed this way
                </a>
              ),
            ],
            ['Budget', describeBudget(run.budget)],
            ['Tokens', `${count(usage.inputTokens)} in · ${count(usage.outputTokens)} out`],
            [
              'Not counted',
              usage.unmeteredCalls && `${plural(usage.unmeteredCalls, 'model call')} in flight or cut off`,
            ],
          ]}
        />
      </Section>
      {Object.keys(run.metadata).length > 0 && <ValueSection title="Metadata" value={run.metadata} />}
      <p className="muted small">Select a node for its output, transcript, checks and cost.</p>
    </aside>
  )
}
