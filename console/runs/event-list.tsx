import { type ReactNode, useState } from 'react'
import { abridge } from '../format.js'
import type { RunEvent } from '../types.js'
import { Chips } from '../ui/controls.js'
import { Paged } from '../ui/paged.js'
import { Revealed } from '../ui/text.js'
import { Value } from '../ui/value.js'
import { describeEvent, figuresOf, isProblem, toneOfEvent } from './event-wording.js'
import type { RunView } from './live-run.js'

const FILTERS = {
  All: () => true,
  Calls: ({ type }) => /^(model|tool)\./.test(type),
  Checks: ({ type }) => type.startsWith('check.'),
  People: ({ type }) => /^(approval|signal|message)\./.test(type),
  Problems: isProblem,
} satisfies Record<string, (event: RunEvent) => boolean>
type Filter = keyof typeof FILTERS
const CHOICES = Object.keys(FILTERS).map((name): [Filter, string] => [name as Filter, name])
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' })

function EventRow({ event, link }: { event: RunEvent; link?(node: string): string }): ReactNode {
  const [open, setOpen] = useState(false)
  const { seq, type, node, at, data } = event
  return (
    <details className="event" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span className="dot" data-tone={toneOfEvent(event)} />
        <span className="grow">
          {link && node !== null && <strong className="event-node">{node} </strong>}
          <Revealed text={abridge(describeEvent(event), 200)} /> <span className="muted small">{figuresOf(event)}</span>
        </span>
        <time className="muted small numeric" dateTime={at}>
          {clock.format(new Date(at))}
        </time>
      </summary>
      {open && (
        <div className="well stack tight">
          <p className="muted small">
            #{seq} {type} {link && node !== null && <a href={link(node)}>Open {node}</a>}
          </p>
          {Object.keys(data).length > 0 && <Value value={data} />}
        </div>
      )}
    </details>
  )
}

export function EventList({ events, link }: { events: RunEvent[]; link?(node: string): string }): ReactNode {
  if (events.length === 0) return <p className="muted">No events.</p>
  return (
    <div>
      <Paged items={events} size={50}>
        {(shown) => shown.map((event) => <EventRow key={event.seq} event={event} link={link} />)}
      </Paged>
    </div>
  )
}

export function AllEvents({ view: { log }, link }: { view: RunView; link(node: string): string }): ReactNode {
  const [filter, setFilter] = useState<Filter>('All')
  const events = filter === 'All' ? log.events : log.events.filter(FILTERS[filter])
  return (
    <div className="scrolls padded stack">
      <Chips current={filter} choices={CHOICES} onChange={setFilter} />
      <EventList key={filter} events={events} link={link} />
    </div>
  )
}
