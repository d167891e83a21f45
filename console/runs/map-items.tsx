import { type ReactNode, useState } from 'react'
import { count, plural, sentence } from '../format.js'
import type { NodeStatus } from '../types.js'
import { Chips } from '../ui/controls.js'
import { Section } from '../ui/layout.js'
import { Paged } from '../ui/paged.js'
import { toneOf } from '../ui/status.js'
import { itemIndex } from './paths.js'
import { type NodeLog, statusOf, tally } from './run-log.js'

const ORDER: NodeStatus[] = ['failed', 'waiting', 'running', 'paused', 'succeeded', 'skipped', 'cancelled', 'pending']
const PAGE_SIZE = 100

export function MapItems({ map, link }: { map: NodeLog; link(node: string): string }): ReactNode {
  const [filter, setFilter] = useState<NodeStatus | 'all'>('all')
  const { children: items, items: listed = 0 } = map
  const counts = tally(items)
  const choices = ORDER.filter((status) => counts.has(status) || status === filter).map(
    (status): [NodeStatus, string] => [status, `${sentence(status)} ${count(counts.get(status) ?? 0)}`],
  )
  const matching = filter === 'all' ? items : items.filter((item) => statusOf(item) === filter)
  return (
    <Section title="Items">
      {listed > items.length && (
        <p className="muted">
          {count(listed - items.length)} of {plural(listed, 'item')}{' '}
          {map.status === 'running' ? 'yet to start' : 'never started'}.
        </p>
      )}
      <Chips
        current={filter}
        choices={[['all', `${listed > items.length ? 'Started' : 'All'} ${count(items.length)}`], ...choices]}
        onChange={setFilter}
      />
      <Paged key={filter} items={matching} size={PAGE_SIZE}>
        {(shown) => (
          <div className="items">
            {shown.map((item) => (
              <a
                key={item.path}
                href={link(item.path)}
                data-tone={toneOf(statusOf(item))}
                aria-label={`Item ${itemIndex(item.path)}, ${statusOf(item)}`}
                title={statusOf(item)}
              >
                {itemIndex(item.path)}
              </a>
            ))}
          </div>
        )}
      </Paged>
    </Section>
  )
}
