// An effect that a run and its fork both rely on stands until the last of them gives it up, and no longer.

import { expect, test } from 'vitest'
import { useBelay } from '../support/belay.js'
import { pendingOfKind, refusing, statusesOf, tool, untilUndone, useShop } from '../support/shop.js'

const shop = useShop({ charge: { undo: { tool: 'refund', args: { id: '${{ result.id }}' } } } })
const belay = useBelay({ tools: shop.tools, policies: [{ tool: 'charge', allow: true }] })

const post = (id, command, body) => belay.post(`/v1/runs/${id}/${command}`, body)
const ORDER = { undo: ['failure'], nodes: { charge: tool('charge'), review: { type: 'approval', needs: ['charge'] } } }

/** Both wait at the review, with one charge between them. */
async function sourceAndFork(graph, from) {
  const source = await belay.start(graph)
  await belay.pending(source)
  const { id: fork } = await post(source, 'fork', { from })
  await belay.pending(fork)
  return [source, fork]
}

async function withSubgraph(more, others) {
  const order = { type: 'graph', graph: await belay.upload(ORDER), ...more }
  return sourceAndFork({ nodes: { order, ...others } }, 'order')
}

async function finish(id, decision) {
  await belay.decideNext(id, decision)
  return (await belay.ended(id)).status
}

test.each([
  ['source', (runs) => runs],
  ['fork', (runs) => runs.toReversed()],
])('a charge is refunded once its subgraph has failed in both runs, first in the %s', async (_, inOrder) => {
  const [first, second] = inOrder(await withSubgraph({ onError: 'end' }))
  expect([await finish(first, 'reject'), shop.calls]).toEqual(['succeeded', ['charge']])
  expect([await finish(second, 'reject'), shop.calls]).toEqual(['succeeded', ['charge', 'refund']])
})

test('a fork that keeps a failed subgraph does not keep its charge from being refunded', async () => {
  const [source, fork] = await withSubgraph({ onError: 'note' }, { note: tool('look') })
  await finish(source, 'reject')
  await belay.ended((await post(source, 'fork', { from: 'note' })).id)
  await finish(fork, 'reject')
  expect(shop.refund.calls).toEqual([{ id: 'charge 1' }])
})

test('a charge is refunded once when both runs fail at the same moment', async () => {
  const runs = await sourceAndFork(ORDER, 'review')
  expect(await Promise.all(runs.map((id) => finish(id, 'reject')))).toEqual(['failed', 'failed'])
  expect(shop.calls).toEqual(['charge', 'refund'])
})

test('a run that is retried relies again on the charge that was spared', async () => {
  const [source, fork] = await sourceAndFork(ORDER, 'review')
  await finish(source, 'reject')
  await post(source, 'retry')
  await belay.pending(source)
  expect([await finish(fork, 'reject'), await finish(source), shop.calls]).toEqual(['failed', 'succeeded', ['charge']])
})

test('a subgraph that gets another attempt relies again on the charge that was spared', async () => {
  const [source, fork] = await withSubgraph({ onError: 'escalate' })
  await belay.decideNext(source, 'reject')
  await pendingOfKind(belay, source, 'escalation')
  await belay.decideNext(source)
  await pendingOfKind(belay, source, 'review')
  await belay.decideNext(fork, 'reject')
  await pendingOfKind(belay, fork, 'escalation')
  expect([await finish(source), shop.calls]).toEqual(['succeeded', ['charge']])
})

test('a subgraph that gets another attempt charges afresh if the other run has refunded meanwhile', async () => {
  const [source, fork] = await withSubgraph({ onError: 'escalate' })
  for (const id of [source, fork]) {
    await belay.decideNext(id, 'reject')
    await pendingOfKind(belay, id, 'escalation')
  }
  await belay.decideNext(source)
  await pendingOfKind(belay, source, 'review')
  expect([await finish(source), shop.calls]).toEqual(['succeeded', ['charge', 'refund', 'charge']])
})

test('a run whose charge was declined neither lists nor spares the one that its fork then makes', async () => {
  shop.charge.behave = refusing('Declined')
  const { id } = await belay.run({
    ...ORDER,
    nodes: { ...ORDER.nodes, charge: tool('charge', {}, { onError: 'end' }) },
  })
  shop.charge.behave = () => ({ id: 'paid' })
  const fork = await post(id, 'fork', { from: 'charge' })
  await belay.pending(fork.id)
  expect(await statusesOf(belay, id)).toEqual([])
  await finish(fork.id, 'reject')
  await untilUndone(belay, fork.id)
  expect(shop.refund.calls).toEqual([{ id: 'paid' }])
})
