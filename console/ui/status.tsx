import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  Clock,
  Hand,
  Lightbulb,
  LoaderCircle,
  type LucideIcon,
} from 'lucide-react'
import type { ReactNode } from 'react'
import { sentence } from '../format.js'

export type Tone = 'neutral' | 'info' | 'good' | 'warning' | 'bad'

const LOOKS: Record<string, [Tone, LucideIcon]> = {
  queued: ['neutral', Clock],
  running: ['info', LoaderCircle],
  waiting: ['warning', Hand],
  paused: ['neutral', CirclePause],
  succeeded: ['good', CircleCheck],
  finished: ['neutral', CircleCheck],
  passed: ['good', CircleCheck],
  approved: ['good', CircleCheck],
  answered: ['good', CircleCheck],
  accepted: ['good', CircleCheck],
  proposed: ['warning', Lightbulb],
  failed: ['bad', CircleX],
  rejected: ['bad', CircleX],
  cancelled: ['neutral', Ban],
  expired: ['neutral', Clock],
  skipped: ['neutral', CircleMinus],
  superseded: ['neutral', CircleMinus],
  started: ['good', CircleCheck],
  ignored: ['neutral', CircleMinus],
  refused: ['bad', CircleX],
  retired: ['neutral', CircleMinus],
}

export function toneOf(status: string): Tone {
  return LOOKS[status]?.[0] ?? 'neutral'
}

/** Each status has a shape as well as a colour. */
export function StatusIcon({ status, size = 15 }: { status: string; size?: number }): ReactNode {
  const Icon = LOOKS[status]?.[1] ?? CircleDashed
  return <Icon size={size} data-tone={toneOf(status)} className={status === 'running' ? 'toned spin' : 'toned'} />
}

export function Badge({
  tone = 'neutral',
  title,
  children,
}: {
  tone?: Tone
  title?: string
  children: ReactNode
}): ReactNode {
  return (
    <span className="badge" data-tone={tone} title={title}>
      {children}
    </span>
  )
}

export function Status({ status, label }: { status: string; label?: string }): ReactNode {
  return (
    <Badge tone={toneOf(status)}>
      <StatusIcon status={status} size={13} /> {label ?? sentence(status)}
    </Badge>
  )
}

export function RiskBadge({ risk }: { risk: string }): ReactNode {
  if (risk === 'irreversible') return <Badge tone="bad">Cannot be undone</Badge>
  return (
    <Badge tone={risk === 'costly' ? 'warning' : 'neutral'}>{risk === 'read' ? 'Only reads' : sentence(risk)}</Badge>
  )
}
