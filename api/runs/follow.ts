// Reads a run's events as they come.

import { hasEnded, type RunEvent, type RunStatus } from '../../core/contract/run.js'
import { listEvents } from '../../store/events.js'
import { type RunProgress, readProgress } from '../../store/run-views.js'
import { eventsIn } from '../../store/text-blocks.js'
import type { ApiContext } from '../context.js'
import { notFound } from '../http/problems.js'

const BATCH = 200
const KEEP_ALIVE_MS = 15_000
/** Asking whether the caller is still allowed can take several queries, which is too much for every piece of text. */
const TEXT_RECHECK_MS = 2000

/** `status` comes with the events that catch up with the run. There are no events when it has been quiet. */
export type EventBatch = { events: RunEvent[]; status?: RunStatus }

export async function requireProgress({ database }: ApiContext, id: string): Promise<RunProgress> {
  const [progress] = await readProgress(database, [id])
  if (progress === undefined) throw notFound('run', id)
  return progress
}

export async function* storedEvents(
  { database }: ApiContext,
  id: string,
  after: number,
  upTo: number,
): AsyncGenerator<RunEvent[]> {
  for (let seq = after; seq < upTo; ) {
    const events = await listEvents(database, id, seq, Math.min(BATCH, upTo - seq))
    seq = events.at(-1)?.seq ?? upTo
    yield events
  }
}

/** The events after `seq`, if the progress has brought all of them along. */
function textIn({ recentText, lastEvent }: RunProgress, seq: number): RunEvent[] | undefined {
  const events = recentText === null ? [] : eventsIn(recentText, lastEvent, seq)
  return events[0]?.seq === seq + 1 ? events : undefined
}

/** Ends after the run's last event, when the API shuts down, or once the caller's session, token or role is gone. */
export async function* followRun(
  context: ApiContext,
  id: string,
  after: number,
  connected: AbortSignal,
  isStillAllowed: () => Promise<boolean>,
): AsyncGenerator<EventBatch> {
  let progress: RunProgress | undefined
  let checkedAt = 0
  for (let seq = after; !connected.aborted && !context.watcher.closed; ) {
    progress ??= await requireProgress(context, id)
    const { status, lastEvent } = progress
    const text = textIn(progress, seq)
    if (text === undefined || performance.now() - checkedAt > TEXT_RECHECK_MS) {
      checkedAt = performance.now()
      if (!(await isStillAllowed())) return
    }
    if (lastEvent <= seq) yield { events: [], status }
    for await (const events of text ? [text] : storedEvents(context, id, seq, lastEvent))
      yield { events, status: events.at(-1)?.seq === lastEvent ? status : undefined }
    if (hasEnded(status)) return
    seq = Math.max(seq, lastEvent)
    const waitMs = Math.max(0, checkedAt + KEEP_ALIVE_MS - performance.now())
    progress = await context.watcher.until(id, (next) => next.lastEvent > lastEvent, waitMs, connected, seq)
  }
}
