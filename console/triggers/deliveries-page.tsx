import { Webhook } from 'lucide-react'
import type { ReactNode } from 'react'
import { LIVE, useList } from '../data.js'
import { count } from '../format.js'
import { href, type Query } from '../router.js'
import type { Delivery } from '../types.js'
import { Tabs } from '../ui/controls.js'
import { PageHeader } from '../ui/layout.js'
import { Empty, Loaded, More } from '../ui/states.js'
import { Status } from '../ui/status.js'
import { type Column, RowLink, Table } from '../ui/table.js'
import { Time } from '../ui/time.js'

const TABS: [string, string][] = [
  ['all', 'All'],
  ['started', 'Started'],
  ['ignored', 'Ignored'],
  ['refused', 'Refused'],
]

function Summary({ delivery: { deliveryId, signed, status, runId, reason, code } }: { delivery: Delivery }): ReactNode {
  const name = deliveryId ?? (signed ? 'Without an id' : 'Not signed')
  return (
    <>
      {runId === null ? name : <RowLink to={href(['runs', runId])}>{name}</RowLink>}
      <div className="small muted">
        {status === 'started' && runId === null ? 'Its run was deleted.' : (reason ?? code)}
      </div>
    </>
  )
}

const COLUMNS: Column<Delivery>[] = [
  { title: 'Delivery', cell: (delivery) => <Summary delivery={delivery} /> },
  { title: 'Status', cell: ({ status }) => <Status status={status} /> },
  { title: 'Times sent', cell: ({ arrivals }) => count(arrivals), numeric: true, wideOnly: true },
  { title: 'Arrived', cell: ({ lastAt }) => <Time at={lastAt} />, numeric: true, wideOnly: true },
]

export function DeliveriesPage({ trigger, query: { status } }: { trigger: string; query: Query }): ReactNode {
  const list = useList<Delivery>(`/v1/triggers/${encodeURIComponent(trigger)}/deliveries`, { status }, LIVE)
  const link = (tab: string): string => href(['triggers', trigger], { status: tab === 'all' ? undefined : tab })
  return (
    <div className="page">
      <PageHeader title={trigger} parent={['triggers', 'Triggers']}>
        What was sent to <code>/v1/triggers/{trigger}</code>, and what came of it.
      </PageHeader>
      <Tabs label="Status" current={status ?? 'all'} tabs={TABS} link={link} />
      <Loaded from={list}>
        {(deliveries) =>
          deliveries.length > 0 ? (
            <Table rows={deliveries} columns={COLUMNS} keyOf={({ id }) => id} />
          ) : (
            <Empty icon={Webhook} title="No deliveries" />
          )
        }
      </Loaded>
      <More list={list} />
    </div>
  )
}
