import { INTERRUPTED } from '../core/engine/outcome.js'
import { eventTopic, TIMER_TOPIC } from '../core/engine/site.js'
import { digest } from '../core/values/digest.js'
import { findEntry, storeReply } from '../store/journal.js'
import { takeEvent } from '../store/run-inbox.js'
import type { RunTransaction } from '../store/run-transaction.js'
import { enter } from './enter.js'
import type { Services } from './services.js'
import type { Envelope, Waiting, WaitReply, WaitRequest } from './types.js'

/** A timer's end is journalled when it starts, so that neither a reset nor a retry makes it longer. */
async function msLeft(transaction: RunTransaction, key: string, nodeKey: string, ms: number): Promise<number> {
  const now = transaction.now.getTime()
  const started = await findEntry<{ endsAt: number }>(transaction.sql, key)
  if (started === undefined) await storeReply(transaction, { key, nodeKey, reply: { endsAt: now + ms } })
  return started === undefined ? ms : started.reply.endsAt - now
}

export function wait(services: Services, envelope: Envelope, request: WaitRequest): Promise<WaitReply | Waiting> {
  const { site, close } = request
  const keyOf = (...more: unknown[]): string =>
    digest('wait', envelope.runId, site.key, site.visit, site.attempt, ...more)
  const key = keyOf(site.round)
  return enter(services, envelope, async (transaction) => {
    const stored = await findEntry<WaitReply>(transaction.sql, key)
    if (stored !== undefined) return stored.reply
    const store = async (reply: WaitReply): Promise<WaitReply> => {
      await storeReply(transaction, { key, nodeKey: site.key, reply })
      return reply
    }

    let waiting: Waiting
    if ('event' in request) {
      const event = await takeEvent(transaction, request.event)
      if (event !== undefined) return store({ status: 'done', value: event.data })
      waiting = { status: 'waiting', topic: eventTopic(request.event) }
      if (close === undefined && !(await transaction.seen([key])).has(key))
        transaction.emit('signal.awaited', site.path, { name: request.event }, { id: key })
    } else {
      const ms = await msLeft(transaction, keyOf('timer'), site.key, request.ms)
      if (ms <= 0) return { status: 'done', value: null }
      waiting = { status: 'waiting', topic: TIMER_TOPIC, ms }
    }
    // A wait that closes with its run is taken up again by a retry. One that a send-back closed stays closed.
    if (close === 'superseded') return store(INTERRUPTED)
    return close === undefined ? waiting : INTERRUPTED
  })
}
