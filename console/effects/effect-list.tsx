import { ChevronRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { abridge, briefOf } from '../format.js'
import { href } from '../router.js'
import type { Effect, EffectStatus } from '../types.js'
import { Paged } from '../ui/paged.js'
import { Badge, type Tone } from '../ui/status.js'
import { Revealed } from '../ui/text.js'
import { Time } from '../ui/time.js'
import { ValueSection } from '../ui/value.js'

const STATES: Record<EffectStatus, [Tone, string]> = {
  done: ['info', 'Stands'],
  unknown: ['warning', 'Outcome unknown'],
  undone: ['neutral', 'Undone'],
  undo_failed: ['bad', 'Stands: its undo failed'],
}

function EffectRow({ effect, runId }: { effect: Effect; runId: string }): ReactNode {
  const { tool, node, args, result, status, undoable, at } = effect
  const [open, setOpen] = useState(false)
  const [tone, state] = STATES[status]
  return (
    <li className="effect">
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <ChevronRight size={15} />
          <span className="grow">
            <strong>{tool}</strong>{' '}
            <span className="muted">
              <Revealed text={abridge(briefOf(args), 90)} />
            </span>
          </span>
          <Badge tone={tone}>{status === 'done' && !undoable ? 'Stands: has no undo' : state}</Badge>
        </summary>
        {open && (
          <div className="stack">
            <p className="muted small">
              <Time at={at} />, by <a href={href(['runs', effect.runId], { node })}>{node}</a>
              {effect.runId !== runId && ' in an earlier run'}
            </p>
            <ValueSection title="Arguments" value={args} />
            {status !== 'unknown' && <ValueSection title="Result" value={result} />}
          </div>
        )}
      </details>
    </li>
  )
}

/** `runId` is the run whose page this is. A fork also lists effects that its source made. */
export function EffectList({ label, effects, runId }: { label: string; effects: Effect[]; runId: string }): ReactNode {
  return (
    <Paged items={effects} size={50}>
      {(shown) => (
        <ol aria-label={label}>
          {shown.map((effect) => (
            <EffectRow key={effect.id} effect={effect} runId={runId} />
          ))}
        </ol>
      )}
    </Paged>
  )
}
