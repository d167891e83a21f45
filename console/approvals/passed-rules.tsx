import type { ReactNode } from 'react'
import type { Approval } from '../types.js'
import { Section } from '../ui/layout.js'
import { StatusIcon } from '../ui/status.js'
import { Text } from '../ui/text.js'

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
