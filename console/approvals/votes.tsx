import type { ReactNode } from 'react'
import { awaitedOf, nameOf, tallyOf } from '../../sdk/wording.js'
import type { Approval, Vote } from '../types.js'
import { Section } from '../ui/layout.js'
import { Text } from '../ui/text.js'
import { Time } from '../ui/time.js'
import { Value } from '../ui/value.js'
import { verbOf } from './wording.js'

function VoteLine({ approval, vote }: { approval: Approval; vote: Vote }): ReactNode {
  return (
    <li>
      <strong>
        <Text text={nameOf(vote)} />
      </strong>{' '}
      {verbOf(approval, vote)}{' '}
      <span className="muted">
        <Time at={vote.at} />
        {vote.via === 'temporal' && ', through Temporal'}
        {vote.via === 'mcp' && ', through an MCP client'}
        {vote.remark && <Text text={`, signed “${vote.remark}”`} first={220} />}
        {vote.cleared && ' (no longer counts)'}
      </span>
      {vote.comment && (
        <blockquote>
          <Text text={vote.comment} />
        </blockquote>
      )}
      {vote.value !== undefined && vote.value !== null && (
        <blockquote>
          <Value value={vote.value} />
        </blockquote>
      )}
    </li>
  )
}

/** Who has voted, and who is awaited. */
export function Votes({ approval }: { approval: Approval }): ReactNode {
  const { decisions } = approval
  const [tally, awaited] = [tallyOf(approval), awaitedOf(approval)]
  if (decisions.length === 0 && awaited === undefined) return null
  return (
    <Section title={tally ? `Votes: ${tally}` : 'Decisions'}>
      <ul className="stack tight">
        {decisions.map((vote, index) => (
          <VoteLine key={index} approval={approval} vote={vote} />
        ))}
        {awaited && (
          <li className="muted">
            <Text text={`Waiting for ${awaited}.`} first={400} />
          </li>
        )}
      </ul>
    </Section>
  )
}
