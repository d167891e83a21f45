import { RotateCw } from 'lucide-react'
import type { ReactNode } from 'react'
import { abridge, plural, sentence } from '../format.js'
import { useSession } from '../session.js'
import type { FailureGroup } from '../types.js'
import { Button } from '../ui/controls.js'
import { Revealed } from '../ui/text.js'
import { Time } from '../ui/time.js'

type Props = { groups: FailureGroup[]; link(group: string): string; onRetry(group: FailureGroup): void }

export function FailureGroups({ groups, link, onRetry }: Props): ReactNode {
  const { may } = useSession()
  return (
    <ul className="card failure-groups" aria-label="Causes of failure">
      {groups.map((group) => {
        const { id, graph, node, code, pattern, runs, firstFailedAt, lastFailedAt } = group
        return (
          <li key={id}>
            <a className="size" href={link(id)} aria-describedby={`cause-${id}`} data-item>
              {plural(runs, 'run')}
            </a>
            <div id={`cause-${id}`} className="cause">
              <strong>
                <Revealed text={abridge(pattern, 300)} />
              </strong>
              <p className="small muted">
                {sentence(code)} in {graph}
                {node !== null && ` at ${node}`} · {runs > 1 && 'last '}
                <Time at={lastFailedAt} />
                {runs > 1 && (
                  <>
                    , first <Time at={firstFailedAt} />
                  </>
                )}
              </p>
            </div>
            {may('submit') && (
              <Button icon={RotateCw} aria-describedby={`cause-${id}`} onClick={() => onRetry(group)}>
                Retry
              </Button>
            )}
          </li>
        )
      })}
    </ul>
  )
}
