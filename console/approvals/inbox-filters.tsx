import { SlidersHorizontal } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { sentence } from '../format.js'
import { GraphFilter } from '../graphs/graph-filter.js'
import type { Query } from '../router.js'
import type { ApprovalStatus } from '../types.js'
import { Select } from '../ui/controls.js'
import { Day, startOf } from '../ui/day.js'
import { SearchField } from '../ui/search-field.js'
import { KIND_NAMES } from './wording.js'

export type View = 'mine' | 'decided' | 'all'

const CLOSED: ApprovalStatus[] = ['approved', 'answered', 'rejected', 'expired', 'superseded', 'cancelled']
const STATUSES: [string, string][] = [
  ['', 'Pending'],
  ...CLOSED.map((each): [string, string] => [each, sentence(each)]),
  ['any', 'Any status'],
]

/** The API's filters for what the page's address says. */
export function filterOf(view: View, { status = 'pending', kind, graph, runId, search, from, to }: Query): Query {
  const whose = view === 'all' ? { status: status === 'any' ? undefined : status } : { [view]: 'true' }
  return { ...whose, kind, graph, runId, search, since: startOf(from), until: startOf(to, 1) }
}

type Props = { view: View; query: Query; onChange(change: Query): void }

export function InboxFilters({ view, query, onChange }: Props): ReactNode {
  const { search, graph, kind, status, order, from, to } = query
  const set = [graph, kind, status, order, from, to].filter(Boolean).length
  const [open, setOpen] = useState(set > 0)
  const [usual, other] = view === 'decided' ? ['newest', 'oldest'] : ['oldest', 'newest']
  return (
    <search className="stack tight inbox-filters">
      <div className="row unwrapped">
        <SearchField
          label="Search approvals"
          placeholder="Title or arguments"
          value={search}
          onChange={(next) => onChange({ search: next })}
        />
        <button type="button" className="button" aria-expanded={open} onClick={() => setOpen(!open)}>
          <SlidersHorizontal size={15} /> Filters{set > 0 && ` (${set})`}
        </button>
      </div>
      {open && (
        <div className="card padded choices">
          <GraphFilter value={graph} onChange={(next) => onChange({ graph: next })} />
          <Select
            label="Kind"
            value={kind}
            options={[['', 'All kinds'], ...Object.entries(KIND_NAMES)]}
            onChange={(next) => onChange({ kind: next })}
          />
          <Select
            label="Order"
            value={order === usual ? '' : order}
            options={[
              ['', `${sentence(usual)} first`],
              [other, `${sentence(other)} first`],
            ]}
            onChange={(next) => onChange({ order: next })}
          />
          {view === 'all' && (
            <Select label="Status" value={status} options={STATUSES} onChange={(next) => onChange({ status: next })} />
          )}
          <Day label="From" value={from} onChange={(day) => onChange({ from: day })} />
          <Day label="To" value={to} onChange={(day) => onChange({ to: day })} />
        </div>
      )}
    </search>
  )
}
