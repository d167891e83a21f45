// The model is scripted.

import { expect, test } from 'vitest'
import { call, inTurn, latch } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { reset, resetPoints } from '../support/histories.js'
import { effectsOf, pendingOfKind, refusing, statusesOf, tool, untilUndone, useShop } from '../support/shop.js'

const shop = useShop({
  reserve: { undo: { tool: 'release', args: '${{ args }}' } },
  charge: { undo: { tool: 'refund', args: { id: '${{ result.id }}' } } },
})
const belay = useBelay({
  tools: shop.tools,
  worker: { heartbeatTimeout: '2s' },
  policies: [
    { tool: 'charge', allow: true },
    { tool: 'release', if: 'has(args.guarded)', gate: {} },
  ],
})

const order = (more, reserved = {}) => ({
  nodes: {
    reserve: tool('reserve', reserved),
    charge: tool('charge', {}, { needs: ['reserve'] }),
    note: tool('set', {}, { needs: ['charge'] }),
    ship: tool('ship', { paid: '${{ nodes.charge.id }}' }, { needs: ['note'] }),
  },
  ...more,
})
const ON_FAILURE = { undo: ['failure'] }
const WAITING = { nodes: { ...order().nodes, ship: { type: 'wait', event: 'go', needs: ['note'] } } }
const FORTH_AND_BACK = ['reserve', 'charge', 'set', 'ship', 'refund', 'release']
const post = (id, command, body) => belay.post(`/v1/runs/${id}/${command}`, body)

async function failedOrder(graph = order(ON_FAILURE)) {
  shop.ship.behave = refusing('No van')
  const run = await belay.run(graph)
  shop.ship.reset()
  return run
}

test('a run that fails undoes its effects, the newest first, and lists those that stand', async () => {
  const { id, status, error } = await failedOrder()
  expect([status, error.node]).toEqual(['failed', 'ship'])
  expect([shop.calls, shop.refund.calls]).toEqual([FORTH_AND_BACK, [{ id: 'charge 1' }]])
  expect(await statusesOf(belay, id)).toEqual(['reserve undone', 'charge undone', 'set done'])
  expect((await effectsOf(belay, id)).map(({ undoable }) => undoable)).toEqual([true, true, false])
})

test('without `undo` on the graph, a failure undoes nothing', async () => {
  await failedOrder(order())
  expect(shop.calls).toEqual(FORTH_AND_BACK.slice(0, 4))
})

test.each([
  ['retry', (id) => post(id, 'retry')],
  ['fork', (id) => post(id, 'fork', { from: 'ship' })],
  [
    'reset',
    async (id) => reset(belay.temporal, id, (await resetPoints(belay.temporal, id)).at(-2)).then(() => ({ id })),
  ],
])('a %s after an undo makes the effects afresh, and redoes what read them', async (_, again) => {
  const failed = await failedOrder()
  expect((await post(failed.id, 'retry?dryRun=true')).reuse).toEqual([])
  const { id } = await again(failed.id)
  await belay.until(id, ({ status }) => status === 'succeeded' || status === 'waiting')
  expect(shop.calls.slice(FORTH_AND_BACK.length).filter((name) => name !== 'set')).toEqual([
    'reserve',
    'charge',
    'ship',
  ])
  expect(shop.ship.calls).toEqual([{ paid: 'charge 2' }])
})

test('effects in agents, maps and subgraphs are undone, and a node’s own undo takes the place of its tool’s', async () => {
  const inner = await belay.upload({ nodes: { reserve: tool('reserve', { for: '${{ input.for }}' }) } })
  belay.script = inTurn(call('reserve', { for: 'agent' }), call(`graph_${inner}`, { for: 'tool' }), 'done')
  const { id } = await failedOrder({
    ...ON_FAILURE,
    nodes: {
      agent: { type: 'agent', prompt: 'Reserve.', tools: ['reserve', `graph.${inner}`] },
      each: {
        type: 'map',
        over: '[1, 2]',
        concurrency: 1,
        needs: ['agent'],
        node: { type: 'graph', graph: inner, input: { for: '${{ item }}' } },
      },
      own: tool('reserve', {}, { needs: ['each'], undo: { tool: 'release', args: { for: 'node' } } }),
      ship: tool('ship', {}, { needs: ['own'] }),
    },
  })
  expect(shop.release.calls.map((args) => args.for)).toEqual(['node', 2, 1, 'tool', 'agent'])

  belay.script = inTurn(call('reserve', { for: 'agent' }), 'done')
  await post(id, 'retry')
  expect((await belay.ended(id)).status).toBe('succeeded')
  expect(shop.reserve.calls.slice(5).map((args) => args.for)).toEqual(['agent', 1, 2, undefined])
})

test('a subgraph that fails undoes its own effects, in a run that succeeds', async () => {
  const inner = await belay.upload({
    ...ON_FAILURE,
    nodes: { reserve: tool('reserve', '${{ input }}'), ship: tool('ship', '${{ nodes.reserve }}') },
  })
  shop.ship.behave = ({ order }) => (order === 2 ? refusing('No van')() : 'shipped')
  const orders = {
    type: 'map',
    over: '[1, 2, 3]',
    tolerate: 1,
    node: { type: 'graph', graph: inner, input: { order: '${{ item }}' } },
  }
  shop.look.behave = refusing('Broken')
  const { id } = await belay.run({ nodes: { orders, look: tool('look', {}, { needs: ['orders'] }) } })
  shop.look.reset()
  await post(id, 'retry')
  expect((await belay.ended(id)).status).toBe('succeeded')
  expect([shop.reserve.calls.length, shop.release.calls]).toEqual([3, [{ order: 2 }]])
})

test.each([
  ['cancel', (id) => post(id, 'cancel')],
  ['cancel', (id) => belay.temporal.workflow.getHandle(id).cancel()],
  ['failure', (id) => belay.temporal.workflow.getHandle(id).terminate()],
])('a run that is ended from outside undoes its effects on %s (%#)', async (cause, end) => {
  const { id } = await belay.run({ ...WAITING, undo: [cause] })
  await end(id)
  await untilUndone(belay, id)
  expect(shop.calls).toEqual(['reserve', 'charge', 'set', 'refund', 'release'])
})

test('a cancellation undoes nothing in a graph that undoes only on failure', async () => {
  const { id } = await belay.run({ ...WAITING, ...ON_FAILURE })
  await post(id, 'cancel')
  await untilUndone(belay, id)
  expect(await statusesOf(belay, id)).toEqual(['reserve done', 'charge done', 'set done'])
})

test('an ended run is undone on request, once, and through the undo’s own gate', async () => {
  const { id } = await belay.run({
    nodes: { ...order({}, { guarded: true }).nodes, wait: { type: 'wait', event: 'go', needs: ['ship'] } },
  })
  expect((await belay.request('POST', `/v1/runs/${id}/undo`)).body.code).toBe('run_not_ended')
  await post(id, 'signals/go')
  await belay.ended(id)
  expect((await post(id, 'undo?dryRun=true')).data.map(({ tool }) => tool)).toEqual(['charge', 'reserve'])
  await Promise.all([post(id, 'undo'), post(id, 'undo')])

  const [gate] = await belay.pending(id)
  expect((await belay.request('POST', `/v1/runs/${id}/fork`, { from: 'ship' })).body.code).toBe('undoing')
  await belay.restartWorker()
  await belay.decide(gate)
  expect((await untilUndone(belay, id)).status).toBe('succeeded')
  expect((await post(id, 'undo')).undoing).toBe(false)
  expect(shop.calls).toEqual(FORTH_AND_BACK)
})

test.each([
  ['approve', {}, 'undone', 2],
  ['respond', { value: 'by hand' }, 'undone', 1],
  ['reject', {}, 'undo_failed', 1],
])(
  'an undo that fails goes to a person, who can %s, and holds up the older ones',
  async (decision, more, status, tries) => {
    shop.refund.behave = refusing('Account closed')
    const { id } = await failedOrder()
    const question = await pendingOfKind(belay, id, 'escalation')
    expect(question).toMatchObject({ tool: 'charge', reason: expect.stringContaining('Account closed') })
    expect(await statusesOf(belay, id)).toEqual(['reserve done', 'charge undo_failed', 'set done'])
    shop.refund.behave = () => 'refunded'
    await belay.decide(question, decision, more)
    expect((await belay.ended(id)).status).toBe('failed')
    expect([(await effectsOf(belay, id))[1].status, shop.refund.calls.length]).toEqual([status, tries])
    expect(shop.calls.slice(-2)).toEqual(['refund', 'release'])
  },
)

test('an undo that is under way when its run is cancelled is seen through', async () => {
  const slow = latch()
  shop.refund.behave = () => slow
  shop.ship.behave = refusing('No van')
  const id = await belay.start(order(ON_FAILURE))
  await eventually(() => shop.refund.calls.length > 0)
  await post(id, 'cancel')
  slow.open('refunded')
  await untilUndone(belay, id)
  expect(shop.calls).toEqual(FORTH_AND_BACK)
})

test('an effect that was cut off is asked about, and then undone first', async () => {
  shop.charge.behave = (_, { signal }) => new Promise((_resolve, reject) => signal.addEventListener('abort', reject))
  const id = await belay.start(order({ undo: ['cancel'] }))
  await eventually(() => shop.charge.calls.length > 0)
  await post(id, 'cancel')
  await belay.decide(await pendingOfKind(belay, id, 'outcome'), 'respond', { value: { id: 'found' } })
  await untilUndone(belay, id)
  expect([shop.calls, shop.refund.calls]).toEqual([['reserve', 'charge', 'refund', 'release'], [{ id: 'found' }]])
})

test('a fork that fails leaves the effects of its source alone', async () => {
  const source = await belay.run(order(ON_FAILURE))
  shop.look.behave = refusing('Broken')
  const { name } = source.graph
  await belay.upload({ ...ON_FAILURE, nodes: { ...order().nodes, look: tool('look', {}, { needs: ['ship'] }) } }, name)
  const { id } = await post(source.id, 'fork', { from: 'look', version: 'latest' })
  expect((await belay.ended(id)).status).toBe('failed')
  expect(await statusesOf(belay, id)).toEqual(['reserve done', 'charge done', 'set done', 'ship done'])
})

test('an effect that was spared for a fork cannot be undone under it, and is undone when the fork ends too', async () => {
  const source = await belay.run({ ...WAITING, undo: ['cancel'] })
  const fork = await belay.settled((await post(source.id, 'fork', { from: 'ship' })).id)
  await post(source.id, 'cancel')
  await untilUndone(belay, source.id)
  expect((await belay.request('POST', `/v1/runs/${source.id}/undo`)).body.code).toBe('effect_in_use')
  expect(shop.calls).toEqual(['reserve', 'charge', 'set'])

  await post(fork.id, 'cancel')
  await untilUndone(belay, fork.id)
  expect(shop.calls).toEqual(['reserve', 'charge', 'set', 'refund', 'release'])
})

test('a retry keeps an effect whose undo failed and was left', async () => {
  shop.release.behave = refusing('Locked')
  const { id } = await failedOrder()
  await belay.decideNext(id, 'reject')
  await belay.ended(id)
  await post(id, 'retry')
  expect((await belay.ended(id)).status).toBe('succeeded')
  expect([shop.reserve.calls.length, shop.charge.calls.length]).toEqual([1, 2])
})

test('a retry after an undo does not try a call again that was declined, and whose failure was handled', async () => {
  shop.charge.behave = refusing('Declined')
  const nodes = { charge: tool('charge', {}, { onError: 'ship' }), ship: tool('ship') }
  const { id } = await failedOrder({ ...ON_FAILURE, nodes })
  await post(id, 'retry')
  expect([(await belay.ended(id)).status, shop.calls]).toEqual(['succeeded', ['charge', 'ship', 'ship']])
})
