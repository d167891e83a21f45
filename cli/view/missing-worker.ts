// A run's own view does not say that a node waits for a worker. Only its events do.

import type { RunEvent } from '../../core/contract/run.js'

/** The `worker.missing` events after which nothing has happened at their node. */
export async function waitsForWorkers(events: AsyncIterable<RunEvent>): Promise<RunEvent[]> {
  const waits = new Map<string | null, RunEvent>()
  for await (const event of events) {
    if (event.type === 'worker.missing') waits.set(event.node, event)
    else if (event.type === 'run.retried') waits.clear()
    else waits.delete(event.node)
  }
  return [...waits.values()]
}
