import { Webhook } from 'lucide-react'
import type { ReactNode } from 'react'
import { LIVE, useList } from '../data.js'
import { href } from '../router.js'
import type { Trigger } from '../types.js'
import { PageHeader } from '../ui/layout.js'
import { Empty, Loaded } from '../ui/states.js'
import { Status } from '../ui/status.js'
import { type Column, RowLink, Table } from '../ui/table.js'
import { Time } from '../ui/time.js'

const COLUMNS: Column<Trigger>[] = [
  { title: 'Trigger', cell: ({ name }) => <RowLink to={href(['triggers', name])}>{name}</RowLink> },
  { title: 'Graph', cell: ({ graph }) => graph },
  { title: 'Scheme', cell: ({ scheme }) => scheme, wideOnly: true },
  { title: 'Latest delivery', cell: ({ latest }) => (latest ? <Status status={latest.status} /> : 'None') },
  { title: 'Arrived', cell: ({ latest }) => latest && <Time at={latest.lastAt} />, numeric: true, wideOnly: true },
]

export function TriggersPage(): ReactNode {
  const list = useList<Trigger>('/v1/triggers', {}, LIVE)
  return (
    <div className="page">
      <PageHeader title="Triggers">Signed webhooks that start runs.</PageHeader>
      <Loaded from={list}>
        {(triggers) =>
          triggers.length > 0 ? (
            <Table rows={triggers} columns={COLUMNS} keyOf={({ name }) => name} />
          ) : (
            <Empty icon={Webhook} title="No triggers">
              Add them to <code>triggers</code> in the config.
            </Empty>
          )
        }
      </Loaded>
    </div>
  )
}
