import { Activity, CircleCheck } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { LIVE, type List, useList, useRefresh } from '../data.js'
import { go, href, type Query } from '../router.js'
import type { FailureGroup, RunSummary } from '../types.js'
import { Tabs } from '../ui/controls.js'
import { PageHeader } from '../ui/layout.js'
import { Empty, Loaded, More, Notice } from '../ui/states.js'
import { BulkRetry, GroupRetry } from './bulk-retry.js'
import { FailureGroups } from './failure-groups.js'
import { filterOf, RunFilters } from './run-filters.js'
import { RunTable } from './run-table.js'

const VIEWS: [string, string][] = [
  ['', 'All runs'],
  ['failures', 'Failures by cause'],
]

type ListProps = { query: Query; filtered: boolean; retries: number }

function Found<Item>({ list, children }: { list: List<Item>; children(items: Item[]): ReactNode }): ReactNode {
  return (
    <>
      {list.incomplete && <Notice tone="warning">Some runs are still being indexed, and may be missing here.</Notice>}
      <Loaded from={list}>{children}</Loaded>
      <More list={list} />
    </>
  )
}

function Runs({ query, filtered, retries }: ListProps): ReactNode {
  const list = useList<RunSummary>(
    '/v1/runs',
    { ...filterOf(query), status: query.status, purpose: query.purpose },
    LIVE,
  )
  useRefresh(list.mutate, retries)
  const none = filtered ? (
    <Empty icon={Activity} title="No runs match these filters" />
  ) : (
    <Empty icon={Activity} title="No runs yet">
      <a href="#/graphs">Choose a graph</a> to start the first.
    </Empty>
  )
  return <Found list={list}>{(runs) => (runs.length > 0 ? <RunTable runs={runs} /> : none)}</Found>
}

function Failures({ query, filtered, retries }: ListProps): ReactNode {
  const filter = filterOf(query)
  const list = useList<FailureGroup>('/v1/failures', filter, LIVE)
  useRefresh(list.mutate, retries)
  // Kept here, as the group leaves the list once it has been retried.
  const [retrying, setRetrying] = useState<FailureGroup>()
  const link = (group: string): string => href(['runs'], { ...query, view: undefined, group })
  return (
    <>
      <Found list={list}>
        {(groups) =>
          groups.length > 0 ? (
            <FailureGroups groups={groups} link={link} onRetry={setRetrying} />
          ) : (
            <Empty icon={CircleCheck} title={filtered ? 'No failed runs match these filters' : 'No failed runs'} />
          )
        }
      </Found>
      {retrying && (
        <GroupRetry group={retrying} filter={filter} onDone={list.mutate} onClose={() => setRetrying(undefined)} />
      )}
    </>
  )
}

export function RunsPage({ query }: { query: Query }): ReactNode {
  const { view, ...filters } = query
  const ofFailures = view === 'failures'
  const filtered = Object.values(filters).some(Boolean)
  const [retries, setRetries] = useState(0)
  const Shown = ofFailures ? Failures : Runs
  return (
    <div className="page">
      <PageHeader
        title="Runs"
        actions={
          <>
            <BulkRetry graph={query.graph} onDone={() => setRetries(retries + 1)} />
            <a className="button" href="#/graphs">
              Start a run
            </a>
          </>
        }
      >
        {ofFailures ? 'The most common cause first.' : 'Newest first.'}
      </PageHeader>
      <Tabs
        label="Views"
        current={ofFailures ? view : ''}
        tabs={VIEWS}
        link={(name) =>
          href(['runs'], {
            ...filters,
            ...(name && { view: name, status: undefined, purpose: undefined, group: undefined }),
          })
        }
      />
      <RunFilters
        query={query}
        ofFailures={ofFailures}
        clear={filtered ? href(['runs'], { view }) : undefined}
        onChange={(change) => go(['runs'], { ...query, ...change })}
      />
      <Shown query={query} filtered={filtered} retries={retries} />
    </div>
  )
}
