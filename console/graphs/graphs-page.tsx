import { Plus, Workflow } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { whereKept } from '../../sdk/wording.js'
import { useGraphs } from '../data.js'
import { plural, shortVersion } from '../format.js'
import { href, type Query } from '../router.js'
import { isOperator, useSession } from '../session.js'
import type { GraphSummary } from '../types.js'
import { Tabs } from '../ui/controls.js'
import { PageHeader } from '../ui/layout.js'
import { Paged } from '../ui/paged.js'
import { FilterInput } from '../ui/search-field.js'
import { Empty, Loaded } from '../ui/states.js'
import { Badge } from '../ui/status.js'
import { type Column, RowLink, Table } from '../ui/table.js'
import { Time } from '../ui/time.js'

const TABS: [string, string][] = [
  ['', 'In use'],
  ['archived', 'Archived'],
]

function KeptIn({ file }: GraphSummary): ReactNode {
  if (file === null) return null
  const kind = file.via === 'typescript' ? 'TypeScript' : 'File'
  const title = `This graph is ${whereKept(file)}`
  if (file.state === 'live') return <Badge title={title}>{kind}</Badge>
  return (
    <Badge tone="warning" title={title}>
      {file.state === 'conflict' ? `${kind} not live` : `${kind} overridden`}
    </Badge>
  )
}

const COLUMNS: Column<GraphSummary>[] = [
  {
    title: 'Graph',
    cell: ({ name, description }) => (
      <>
        <RowLink to={href(['graphs', name])}>{name}</RowLink>
        <span className="clip small muted">{description}</span>
      </>
    ),
  },
  { title: 'Kept in', cell: KeptIn },
  {
    title: 'Warnings',
    cell: ({ warnings }) => warnings.length > 0 && <Badge tone="warning">{plural(warnings.length, 'warning')}</Badge>,
    wideOnly: true,
  },
  { title: 'Live version', cell: ({ version }) => <code>{shortVersion(version)}</code>, wideOnly: true },
  {
    title: 'Saved',
    cell: ({ live }) => (
      <>
        <Time at={live.at} />
        {live.by && <span className="clip small muted">by {live.by}</span>}
      </>
    ),
    numeric: true,
  },
]

export function GraphsPage({ query }: { query: Query }): ReactNode {
  const session = useSession()
  const archived = query.show === 'archived'
  const graphs = useGraphs(archived)
  const [search, setSearch] = useState('')
  const actions = (
    <>
      <FilterInput label="Find a graph" value={search} onChange={setSearch} />
      {isOperator(session) && (
        <a className="button primary" href="#/new-graph">
          <Plus size={15} /> New graph
        </a>
      )}
    </>
  )
  return (
    <div className="page">
      <PageHeader title="Graphs" actions={actions}>
        Open one to start a run, edit it or see how it does.
      </PageHeader>
      <Tabs
        label="Which graphs"
        current={archived ? 'archived' : ''}
        tabs={TABS}
        link={(show) => href(['graphs'], { show })}
      />
      <Loaded from={graphs}>
        {(all) => {
          const found = all.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()))
          if (found.length === 0) {
            return (
              <Empty
                icon={Workflow}
                title={search ? 'No graphs match' : archived ? 'No graph is archived' : 'No graphs yet'}
              >
                {!search && !archived && isOperator(session) && (
                  <>
                    Write one here, or upload a file with <code>belay push</code>.
                  </>
                )}
              </Empty>
            )
          }
          return (
            <Paged items={found} size={50}>
              {(shown) => <Table rows={shown} columns={COLUMNS} keyOf={({ name }) => name} />}
            </Paged>
          )
        }}
      </Loaded>
    </div>
  )
}
