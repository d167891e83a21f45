import { ChevronDown, ChevronRight } from 'lucide-react'
import type { ReactNode } from 'react'
import { awaitedOf, tallyOf } from '../../sdk/wording.js'
import { abridge, briefOf } from '../format.js'
import type { Approval } from '../types.js'
import { Badge, Status } from '../ui/status.js'
import { Revealed } from '../ui/text.js'
import { Time } from '../ui/time.js'
import { endingOf, KIND_NAMES } from './wording.js'

const LINE_CHARACTERS = 200

/** What tells this approval from its neighbours, whose titles are often the same. */
function gistOf({ kind, args, show, reason }: Approval): string {
  const content = args ?? (kind === 'escalation' ? null : show)
  return briefOf(content ?? reason) || reason
}

function Line({ text }: { text: string }): ReactNode {
  return <Revealed text={abridge(text, LINE_CHARACTERS).replace(/[\t\r\n]+/g, ' ')} />
}

function Standing({ approval }: { approval: Approval }): ReactNode {
  const { status, kind, viewer } = approval
  if (status !== 'pending') return <Status status={status} label={endingOf(approval)} />
  return <Badge tone={viewer.mine ? 'warning' : 'neutral'}>{tallyOf(approval) ?? KIND_NAMES[kind]}</Badge>
}

type Props = { approval: Approval; open: boolean; onToggle(): void }

/** It decides nothing, as it does not show all of the arguments. Its height never changes, so no row below it moves. */
export function InboxRow({ approval, open, onToggle }: Props): ReactNode {
  const { title, graph, submittedBy, tenant, createdAt } = approval
  const starter = tenant === null ? submittedBy : `${submittedBy} of ${tenant}`
  const awaited = awaitedOf(approval)
  const Chevron = open ? ChevronDown : ChevronRight
  return (
    <button type="button" className="inbox-row" aria-expanded={open} onClick={onToggle} data-item>
      <Chevron size={15} className="muted" />
      <strong className="clip">
        <Line text={title} />
      </strong>
      <Standing approval={approval} />
      <span className="clip gist">
        <Line text={gistOf(approval)} />
      </span>
      <span className="clip muted small origin">
        <Line text={[graph, starter, awaited && `waiting for ${awaited}`].filter(Boolean).join(' · ')} />
      </span>
      <span className="muted small">
        <Time at={createdAt} />
      </span>
    </button>
  )
}
