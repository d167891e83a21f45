import type { ReactNode } from 'react'
import { describeOmitted, describeSource, fromNowhere, listValues, NOWHERE_MEANS } from '../../sdk/wording.js'
import type { Approval } from '../types.js'
import { Section } from '../ui/layout.js'
import { Notice } from '../ui/states.js'
import { StatusIcon } from '../ui/status.js'
import { Text } from '../ui/text.js'
import { withFilesNamed } from './file-origins.js'

/** A longer list would push the buttons out of sight. */
const SHOWN_AT_ONCE = 8

export function FromNowhere({ approval }: { approval: Approval }): ReactNode {
  const values = fromNowhere(approval.origins)
  if (values.length === 0) return null
  return (
    <Notice tone="warning" title={<Text text={`From nowhere: ${listValues(values)}`} first={300} />}>
      {NOWHERE_MEANS}
    </Notice>
  )
}

export function OriginList({ approval: { origins, args } }: { approval: Approval }): ReactNode {
  if (origins === null || origins.values.length === 0) return null
  const values = withFilesNamed(origins.values, args)
  const list = (
    <ul className="checks">
      {values.map((origin, index) => (
        <li key={index}>
          <StatusIcon
            status={origin.from === 'nowhere' ? 'failed' : origin.from === 'unknown' ? 'skipped' : 'passed'}
          />
          <span>
            <Text text={listValues([origin])} first={300} />{' '}
            <span className={origin.from === 'nowhere' ? 'bad small' : 'muted small'}>
              <Text text={describeSource(origin)} first={300} />
            </span>
          </span>
        </li>
      ))}
    </ul>
  )
  return (
    <Section title="Where the values came from">
      {values.length <= SHOWN_AT_ONCE ? (
        list
      ) : (
        <details>
          <summary>{values.length} numbers and ids</summary>
          {list}
        </details>
      )}
      {origins.omitted > 0 && <p className="muted small">{describeOmitted(origins)}</p>}
    </Section>
  )
}
