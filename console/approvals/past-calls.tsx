import type { ReactNode } from 'react'
import { href } from '../router.js'
import { useSession } from '../session.js'
import type { Approval } from '../types.js'
import { Notice } from '../ui/states.js'
import { Text } from '../ui/text.js'
import { Time } from '../ui/time.js'
import { ValueSection } from '../ui/value.js'

/** Warns that approving may make something happen twice. */
export function PastCalls({ approval: { earlier, lastError, runId } }: { approval: Approval }): ReactNode {
  const { may } = useSession()
  const place = earlier && `${earlier.node}, in ${earlier.runId === runId ? 'this run' : 'an earlier run'}`
  return (
    <>
      {lastError !== null && (
        <Notice tone="warning" title="The last try failed, and may have taken effect">
          <Text text={lastError} first={600} />
        </Notice>
      )}
      {earlier && (
        <>
          <Notice tone="warning" title="This call has been made before">
            <Time at={earlier.at} />, by{' '}
            {may('read') ? <a href={href(['runs', earlier.runId], { node: earlier.node })}>{place}</a> : place}
          </Notice>
          <ValueSection title="The earlier result" value={earlier.result} />
        </>
      )}
    </>
  )
}
