import type { ReactNode } from 'react'
import { STRENGTH_NAMES } from '../approvals/evidence.js'
import { textOf } from '../json.js'
import type { RunEvent } from '../types.js'
import { Facts, Section } from '../ui/layout.js'
import { Paged } from '../ui/paged.js'
import { StatusIcon } from '../ui/status.js'
import { Text } from '../ui/text.js'

function Check({ event: { type, data } }: { event: RunEvent }): ReactNode {
  const passed = type === 'check.passed'
  const strength = Object.entries(STRENGTH_NAMES).find(([name]) => name === data.strength)?.[1]
  return (
    <li>
      <StatusIcon status={passed ? 'passed' : 'failed'} />
      <div className="grow">
        <Text text={textOf(data.expected)} first={300} />{' '}
        <span className="muted small">{passed ? `passed, ${strength}` : 'failed'}</span>
        {!passed && (
          <div className="small">
            <Facts
              rows={[
                ['Why', <Text key="why" text={textOf(data.failed)} first={300} />],
                ['Saw', <Text key="saw" text={textOf(data.saw)} first={300} />],
              ]}
            />
          </div>
        )}
      </div>
    </li>
  )
}

/** Every check of every attempt, in order. */
export function NodeChecks({ events }: { events: RunEvent[] }): ReactNode {
  const checks = events.filter(({ type }) => type === 'check.passed' || type === 'check.failed')
  if (checks.length === 0) return null
  return (
    <Section title="Checks">
      <Paged items={checks} size={20}>
        {(shown) => (
          <ul className="checks">
            {shown.map((event) => (
              <Check key={event.seq} event={event} />
            ))}
          </ul>
        )}
      </Paged>
    </Section>
  )
}
