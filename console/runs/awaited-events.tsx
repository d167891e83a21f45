// The events that a run's wait nodes are waiting for, and the form that sends one.

import { type ReactNode, useState } from 'react'
import { useAction } from '../data.js'
import { plural } from '../format.js'
import { isWithin } from '../json.js'
import { useSession } from '../session.js'
import type { Json, JsonObject } from '../types.js'
import { Button } from '../ui/controls.js'
import { Dialog } from '../ui/dialog.js'
import { Form, FormFooter } from '../ui/form.js'
import { SchemaForm } from '../ui/schema-form.js'
import { Notice, problemsOf } from '../ui/states.js'
import { Revealed } from '../ui/text.js'
import type { RunView } from './live-run.js'
import { locate } from './paths.js'

/** Without `dataRead`, nothing is known of what the graph reads. */
type Awaited = { path: string; name: string; dataRead: string[][] | undefined }

/** Fields that have a name and no value yet, so that the form asks for each to be filled in or removed. */
function blanksFor(paths: string[][]): JsonObject | undefined {
  const names = new Set(paths.flatMap((path) => path.slice(0, 1)))
  const below = (name: string): string[][] => paths.flatMap(([first, ...rest]) => (first === name ? [rest] : []))
  if (names.size === 0) return undefined
  return Object.fromEntries([...names].map((name) => [name, blanksFor(below(name))])) as JsonObject
}

function EventForm({ runId, awaited, onDone }: { runId: string; awaited: Awaited; onDone(): void }): ReactNode {
  const { client } = useSession()
  const { name, path, dataRead } = awaited
  const [blanks] = useState(() => blanksFor(dataRead ?? []))
  const [data, setData] = useState<Json | undefined>(dataRead?.length === 0 ? null : blanks)
  const action = useAction()
  const send = async (): Promise<void> => {
    await client.signal(runId, name, data)
    onDone()
  }
  return (
    <Form onSubmit={() => action.run(send)} byButtonOnly>
      <p>
        What you send with <Revealed text={`“${name}”`} /> becomes the result of {path}, and the run goes on.
        {blanks && ' These are the fields that the graph reads.'}
      </p>
      <SchemaForm
        label="Data"
        path=""
        schema={blanks ? { type: 'object' } : {}}
        value={data}
        onChange={setData}
        problems={problemsOf(action.error)}
      />
      <FormFooter action={action} label="Send" />
    </Form>
  )
}

/** It offers the event of the selected node, or else of the first that waits. */
export function AwaitedEvents({ view, selected }: { view: RunView; selected: string }): ReactNode {
  const { run, log, drawing } = view
  const { may } = useSession()
  // The form stays with the node that it was opened for, and closes when that no longer waits.
  const [sending, setSending] = useState<Awaited>()
  const waiting = run.endedAt === null ? [...log.nodes.values()].filter(({ awaits }) => awaits) : []
  const { path, awaits } = waiting.find((node) => isWithin(node.path, selected)) ?? waiting[0] ?? {}
  const isStale = sending !== undefined && log.nodes.get(sending.path)?.awaits?.name !== sending.name
  if (isStale) setSending(undefined)
  if (path === undefined || awaits === undefined) return null
  const { name, sentBefore } = awaits
  const isSent = (log.sent.get(name) ?? 0) > sentBefore
  const open = (): void => setSending({ path, name, dataRead: locate(drawing, path).step?.dataRead })
  return (
    <>
      <Notice
        tone="info"
        title={<Revealed text={`${path} is waiting for the event “${name}”`} />}
        action={may('submit') && <Button onClick={open}>{isSent ? 'Send another' : 'Send it'}</Button>}
      >
        {[
          isSent && 'One has been sent since it began to wait.',
          waiting.length > 1 && `${plural(waiting.length, 'node')} wait for events. Select one to see its own.`,
        ]
          .filter(Boolean)
          .join(' ')}
      </Notice>
      {sending && (
        <Dialog title="Send an event" onClose={() => setSending(undefined)}>
          <EventForm runId={run.id} awaited={sending} onDone={() => setSending(undefined)} />
        </Dialog>
      )}
    </>
  )
}
