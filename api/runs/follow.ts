// Reads a run's events as they come.

import { hasEnded, type RunEvent, type RunStatus } from '../../core/contract/run.js'
import { listEvents } from '../../store/events.js'
import { type Pulse, readPulses } from '../../store/run-views.js'
import { eventsIn } from '../../store/text-blocks.js'
import type { ApiContext } from '../context.js'
import { notFound } from '../http/problems.js'

const BATCH = 200
const KEEP_ALIVE_MS = 15_000
/** Asking whether the caller is still allowed can take several queries, which is too much for every piece of text. */
const TEXT_RECHECK_MS = 2000

/** `status` comes with the events that catch up with the run. There are no events when it has been quiet. */
export type Progress = { events: RunEvent[]; status?: RunStatus }

export async function pulseOf({ database }: ApiContext, id: string): Promise<Pulse> {
  const [pulse] = await readPulses(database, [id])
  if (pulse === undefined) throw notFound('run', id)
  return pulse
}

export async function* stored(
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

/** The events after `seq`, if the pulse has brought all of them along. */
function textIn({ recentText, lastEvent }: Pulse, seq: number): RunEvent[] | undefined {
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
): AsyncGenerator<Progress> {
  let pulse: Pulse | undefined
  let checkedAt = 0
  for (let seq = after; !connected.aborted && !context.watcher.closed; ) {
    pulse ??= await pulseOf(context, id)
    const { status, lastEvent } = pulse
    const text = textIn(pulse, seq)
    if (text === undefined || performance.now() - checkedAt > TEXT_RECHECK_MS) {
      checkedAt = performance.now()
      if (!(await isStillAllowed())) return
    }
    if (lastEvent <= seq) yield { events: [], status }
    for await (const events of text ? [text] : stored(context, id, seq, lastEvent))
      yield { events, status: events.at(-1)?.seq === lastEvent ? status : undefined }
    if (hasEnded(status)) return
    seq = Math.max(seq, lastEvent)
    const waitMs = Math.max(0, checkedAt + KEEP_ALIVE_MS - performance.now())
    pulse = await context.watcher.until(id, (next) => next.lastEvent > lastEvent, waitMs, connected, seq)
  }
}
