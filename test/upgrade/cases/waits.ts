// Runs that wait for an event, for a timer, or to be resumed.

import { setTimeout as delay } from 'node:timers/promises'
import { defineCase } from './parts.js'

/** This is long enough to outlast the old worker's shutdown, and for the new one to take the run up. */
const TIMER_MS = 45_000

/** A timer that started again would do so after this, however long the new worker took to come to the run. */
async function replacedAt(belay, id) {
  const [{ at }] = await belay.api.events(id, 'run.replaced')
  return Date.parse(at)
}
/** A pause that was lost would show within this time. */
const WATCH_MS = 15_000

const waitForEvent = defineCase('wait-for-event', ({ tool }) => ({
  happens: ['look stock', 'save early late'],
  async leave(belay) {
    const id = await belay.start({
      nodes: {
        look: tool('look', 'stock'),
        late: { type: 'wait', event: 'late', needs: ['look'] },
        early: { type: 'wait', event: 'early', needs: ['late'] },
        save: tool('save', '${{ nodes.early.word }} ${{ nodes.late.word }}'),
      },
    })
    await belay.reaches(id, 'waiting')
    // Nothing waits for this one yet, so it has to be kept through the upgrade.
    await belay.command(id, 'signals/early', { word: 'early' })
    return id
  },
  async finish(belay, id) {
    await belay.command(id, 'signals/late', { word: 'late' })
    await belay.succeeds(id, { save: 'did save early late' })
  },
}))

const waitOnTimer = defineCase('wait-on-timer', ({ tool }) => ({
  last: true,
  happens: ['look stock', 'save order'],
  async leave(belay) {
    const id = await belay.start({
      nodes: {
        look: tool('look', 'stock'),
        nap: { type: 'wait', for: `${TIMER_MS}ms`, needs: ['look'] },
        save: tool('save', 'order', { needs: ['nap'] }),
      },
    })
    await belay.until(id, 'the timer to start', (run) => run.nodes.nap.status === 'running')
    return id
  },
  async finish(belay, id) {
    await belay.succeeds(id, { save: 'did save order' })
    const { createdAt, endedAt } = await belay.api.get(`/v1/runs/${id}`)
    if (Date.parse(endedAt) < Date.parse(createdAt) + TIMER_MS) throw new Error('The timer fired early')
    if (Date.parse(endedAt) >= (await replacedAt(belay, id)) + TIMER_MS)
      throw new Error('The timer started again at the upgrade')
  },
}))

const waitWithTimeout = defineCase('wait-with-timeout', () => ({
  last: true,
  happens: [],
  async leave(belay) {
    const id = await belay.start({ nodes: { reply: { type: 'wait', event: 'reply', timeout: `${TIMER_MS}ms` } } })
    await belay.reaches(id, 'waiting')
    return id
  },
  async finish(belay, id) {
    await belay.fails(id, 'timeout')
    const { createdAt, endedAt } = await belay.api.get(`/v1/runs/${id}`)
    if (Date.parse(endedAt) < Date.parse(createdAt) + TIMER_MS) throw new Error('The time ran out early')
    if (Date.parse(endedAt) >= (await replacedAt(belay, id)) + TIMER_MS)
      throw new Error('The time started again at the upgrade')
  },
}))

const paused = defineCase('paused', ({ tool }) => ({
  happens: ['look price', 'ask pay order', 'pay order'],
  async leave(belay) {
    const id = await belay.start({
      nodes: { look: tool('look', 'price'), pay: tool('pay', 'order', { needs: ['look'] }) },
    })
    const gate = await belay.asks(id, 'ask pay order')
    await belay.command(id, 'pause')
    await belay.reaches(id, 'paused')
    await belay.decide(gate)
    return id
  },
  async finish(belay, id) {
    await delay(WATCH_MS)
    if (belay.hasHappened('pay order')) throw new Error('The paused run paid before it was resumed')
    await belay.reaches(id, 'paused')
    await belay.command(id, 'resume')
    await belay.succeeds(id, { pay: 'did pay order' })
  },
}))

export default [waitForEvent, waitOnTimer, waitWithTimeout, paused]
