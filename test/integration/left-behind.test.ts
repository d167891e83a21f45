// What a run has done to the world is not forgotten when it goes on another way. The model is scripted.

import { expect, test } from 'vitest'
import { agentGraph, call, inTurn, latch, toolResults } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { pendingOfKind, refusing, tool, untilUndone, useShop } from '../support/shop.js'

const shop = useShop({ reserve: { undo: { tool: 'release' } } })
const belay = useBelay({ tools: shop.tools, policies: [{ tool: 'charge', allow: true }] })

const post = (id, command, body) => belay.post(`/v1/runs/${id}/${command}`, body)

test('a retry that would charge another account asks first, and can take the earlier charge', async () => {
  shop.look.behave = () => `account ${shop.look.calls.length}`
  shop.ship.behave = refusing('No van')
  const { id } = await belay.run({
    undo: ['failure'],
    nodes: {
      reserve: tool('reserve'),
      account: tool('look', {}, { needs: ['reserve'] }),
      charge: tool('charge', { account: '${{ nodes.account }}' }),
      ship: tool('ship', { paid: '${{ nodes.charge.id }}' }),
    },
  })
  shop.ship.reset()
  await post(id, 'retry')
  const approval = await belay.decideNext(id, 'respond')
  expect(approval).toMatchObject({ args: { account: 'account 2' }, earlier: { result: { id: 'charge 1' } } })
  expect(approval.reason).toContain('with {"account":"account 1"} for charge')
  expect((await belay.ended(id)).output).toEqual({ ship: { paid: 'charge 1' } })
  expect(shop.charge.calls).toEqual([{ account: 'account 1' }])
})

test('a fork asks before it charges for an item that has changed, and not for one that was only added', async () => {
  const each = { type: 'map', over: 'input.bills', node: tool('charge', { bill: '${{ item }}' }) }
  const { id } = await belay.run({ nodes: { each } }, { bills: [10, 20] })
  const added = await post(id, 'fork', { from: 'each', input: { bills: [5, 10, 20] } })
  expect((await belay.settled(added.id)).status).toBe('succeeded')

  const changed = await post(added.id, 'fork', { from: 'each', input: { bills: [5, 10, 25] } })
  const [approval] = await belay.pending(changed.id)
  expect(approval).toMatchObject({ args: { bill: 25 }, earlier: null })
  expect(approval.reason).toContain('with {"bill":20} for each[1]. That has not been undone')
  expect(shop.charge.calls.map(({ bill }) => bill).sort((a, b) => a - b)).toEqual([5, 10, 20])
})

const chargeOf = (amount, more) => tool('charge', { amount }, more)
const LOOK_AND_CHARGE = { look: tool('look'), charge: chargeOf('${{ nodes.look }}') }

async function expectToBeAsked(id, earlier) {
  const [{ reason }] = await belay.pending(id)
  expect([reason, shop.charge.calls]).toEqual([expect.stringContaining(`{"amount":${earlier}}`), [{ amount: earlier }]])
}

test('a retry asks before it charges what a fork has charged otherwise', async () => {
  shop.look.behave = refusing('Down')
  const { id } = await belay.run({ nodes: LOOK_AND_CHARGE })
  shop.look.behave = () => shop.look.calls.length
  await belay.ended((await post(id, 'fork', { from: 'look' })).id)
  await post(id, 'retry')
  await expectToBeAsked(id, 2)
})

test('of forks that charge at the same moment, only one does so unasked', async () => {
  shop.look.behave = refusing('Down')
  const { id } = await belay.run({ nodes: LOOK_AND_CHARGE })
  const together = latch()
  shop.look.behave = async () => {
    const amount = shop.look.calls.length
    if (amount === 7) together.open()
    return together.then(() => amount)
  }
  const forks = await Promise.all(Array.from({ length: 6 }, () => post(id, 'fork', { from: 'look' })))
  await Promise.all(forks.map((fork) => belay.settled(fork.id)))
  expect(shop.charge.calls).toHaveLength(1)
})

test.each([
  ['renames', { pay: chargeOf(2, { needs: ['look'] }) }],
  ['wraps', { charge: { type: 'map', over: [2], node: chargeOf('${{ item }}'), needs: ['look'] } }],
])('a fork to a version that %s the node asks before it charges', async (name, nodes) => {
  shop.look.behave = () => 1
  const { id } = await belay.run({ name, nodes: LOOK_AND_CHARGE })
  await belay.upload({ name, nodes: { look: tool('look'), ...nodes } })
  await expectToBeAsked((await post(id, 'fork', { from: 'look', version: 'latest' })).id, 1)
})

test('a send-back that takes another branch asks before it charges, where a second node of one pass does not', async () => {
  const id = await belay.start({
    nodes: {
      pick: { type: 'router', routes: [{ if: 'visit == 1', to: 'first' }], default: 'second' },
      first: chargeOf(1),
      second: chargeOf(2),
      review: { type: 'approval', optional: ['first', 'second'], onReject: { back: 'pick', max: 1 } },
    },
  })
  await belay.decideNext(id, 'reject')
  await expectToBeAsked(id, 1)

  const review = { type: 'approval', needs: ['set'], onReject: { back: 'set', max: 1 } }
  const other = await belay.start({
    nodes: {
      first: chargeOf(1),
      set: tool('set', {}, { needs: ['first'] }),
      review,
      second: chargeOf(2, { needs: ['review'] }),
    },
  })
  await belay.decideNext(other, 'reject')
  await belay.decideNext(other)
  expect((await belay.settled(other)).status).toBe('succeeded')
})

test('an agent that an undo has restarted is asked about the graph that it calls again', async () => {
  await belay.upload({ name: 'pay', nodes: { charge: chargeOf('${{ input.amount }}') } })
  const turns = (amount) => [call('reserve'), call('graph_pay', { amount })]
  belay.script = inTurn(...turns(1), 'done', ...turns(2))
  shop.ship.behave = refusing('No van')
  const { nodes } = agentGraph({ tools: ['reserve', 'graph.pay'] })
  const { id } = await belay.run({
    undo: ['failure'],
    nodes: { ...nodes, ship: tool('ship', {}, { needs: ['work'] }) },
  })
  await post(id, 'retry')
  await expectToBeAsked(id, 1)
})

test('an agent that has seen its charges goes on unasked, and one that starts afresh does not', async () => {
  const charge = (amount) => call('charge', { amount })
  belay.script = inTurn(charge(1), 'done', charge(2), 'done', charge(3))
  const { nodes } = agentGraph({ tools: ['charge'] })
  const review = { type: 'approval', show: '${{ nodes.work }}', onReject: { back: 'work', max: 1 } }
  const id = await belay.start({ nodes: { ...nodes, review } })
  await belay.decideNext(id, 'reject')
  expect((await belay.decideNext(id)).kind).toBe('review')
  await belay.ended(id)

  const fork = await post(id, 'fork', { from: 'work' })
  const [{ reason }] = await belay.pending(fork.id)
  expect(reason).toContain('with {"amount":1} for work, {"amount":2} for work')
  expect(shop.charge.calls).toEqual([{ amount: 1 }, { amount: 2 }])
})

test.each([
  ['waits for', { optional: ['reserve'] }],
  ['reads', { args: { seat: '${{ nodes.seat }}' } }],
])('a check that %s an undone effect is made again, although nothing reads differently', async (_, link) => {
  shop.look.behave = () => shop.look.calls.length === 1
  shop.ship.behave = refusing('No van')
  const { id } = await belay.run({
    undo: ['failure'],
    nodes: {
      reserve: tool('reserve', { seat: 4 }),
      seat: { type: 'value', value: '${{ nodes.reserve.seat }}' },
      healthy: tool('look', {}, { ...link, checks: [{ assert: 'output' }] }),
      ship: tool('ship', {}, { needs: ['healthy'] }),
    },
  })
  shop.ship.reset()
  const fork = await post(id, 'fork', { from: 'ship' })
  expect((await belay.ended(fork.id)).error).toMatchObject({ code: 'check_failed', node: 'healthy' })
  await post(id, 'retry')
  expect((await belay.ended(id)).error).toMatchObject({ code: 'check_failed', node: 'healthy' })
})

test('what follows an effect that was made afresh is frozen again afterwards', async () => {
  const review = { type: 'approval', needs: ['look'], onReject: { back: 'reserve', max: 1 } }
  const nodes = { reserve: tool('reserve', { seat: 4 }), look: tool('look', '${{ nodes.reserve }}'), review }
  const { id } = await belay.run({
    undo: ['failure'],
    nodes: { ...nodes, ship: tool('ship', {}, { needs: ['review'] }) },
  })
  shop.ship.behave = refusing('No van')
  await belay.decideNext(id)
  await belay.ended(id)
  shop.ship.reset()
  await post(id, 'retry')
  await belay.decideNext(id, 'reject')
  await belay.decideNext(id)
  expect((await belay.ended(id)).status).toBe('succeeded')
  expect([shop.reserve.calls.length, shop.look.calls.length]).toEqual([3, 2])
})

test('a node that waits for an optional one runs again when that is sent back', async () => {
  const id = await belay.start({
    nodes: {
      set: tool('set'),
      look: tool('look', {}, { optional: ['set'] }),
      review: { type: 'approval', needs: ['look'], onReject: { back: 'set', max: 1 } },
    },
  })
  await belay.decideNext(id, 'reject')
  await belay.decideNext(id)
  await belay.ended(id)
  expect(shop.calls).toEqual(['set', 'look', 'set', 'look'])
})

async function agentWithGraph(name, last) {
  await belay.upload({ name, nodes: { reserve: tool('reserve'), last: { ...last, needs: ['reserve'] } } })
  return agentGraph({ tools: [`graph.${name}`, 'reserve'], memory: 'thread' }, { name: `${name}-agent` })
}

test('an agent is told what a graph had done before it failed', async () => {
  shop.ship.behave = refusing('No van')
  belay.script = inTurn(call('graph_failing'), 'done')
  await belay.run(await agentWithGraph('failing', tool('ship')))
  expect(toolResults(belay.model.requests[1])).toEqual([
    expect.stringMatching(/No van.*\n.*called reserve, which stands\./),
  ])
})

test('the next run of a thread is told what a graph had done before it was cancelled', async () => {
  belay.script = inTurn(call('graph_slow'), 'done')
  const graph = await agentWithGraph('slow', { type: 'approval' })
  const { id } = await belay.run(graph, {}, { thread: 'slow' })
  await post(id, 'cancel')
  await belay.run(graph, {}, { thread: 'slow' })
  expect(toolResults(belay.model.requests[1])).toEqual([
    'This call was stopped before its result was passed on.\nBefore that it had called reserve, which stands.',
  ])
})

test("the next run of a thread is told once of an effect that has been undone, and another thread's is not", async () => {
  belay.script = inTurn(call('reserve', { seat: 4 }), 'reserved', 'sorry', 'bye', 'hello')
  const graph = agentGraph({ tools: ['reserve'], memory: 'thread' }, { name: 'seats' })
  const { id } = await belay.run(graph, {}, { thread: 'one' })
  await post(id, 'undo')
  await eventually(() => shop.release.calls.length > 0)
  await untilUndone(belay, id)
  for (const thread of ['one', 'one', 'other']) await belay.run(graph, {}, { thread })
  const timesTold = ({ messages }) =>
    messages.filter(({ content }) => content?.includes('Your call to reserve with {"seat":4} has been undone')).length
  expect(belay.model.requests.slice(2).map(timesTold)).toEqual([1, 1, 0])
})

test('a fork asks before it charges in place of a fallback that it has not skipped yet', async () => {
  shop.charge.behave = (args) => (args.amount === 1 ? refusing('No such account')() : args)
  const { id } = await belay.run({ nodes: { first: chargeOf(1, { onError: 'second' }), second: chargeOf(2) } })
  shop.charge.reset()
  const [{ reason }] = await belay.pending((await post(id, 'fork', { from: 'first' })).id)
  expect([reason, shop.charge.calls]).toEqual([expect.stringContaining('{"amount":2} for second'), []])
})

test('a send-back asks before it charges, although the node that charged before is only skipped afterwards', async () => {
  shop.look.behave = () => shop.look.calls.length
  const id = await belay.start({
    nodes: {
      look: tool('look'),
      second: chargeOf(2, { if: 'nodes.look == 2' }),
      first: chargeOf(1, { if: 'nodes.look == 1', optional: ['second'] }),
      review: { type: 'approval', optional: ['first', 'second'], onReject: { back: 'look', max: 1 } },
    },
  })
  await belay.decideNext(id, 'reject')
  await expectToBeAsked(id, 1)
})

test('a fork asks before its fallback charges, when the subgraph that charged before has failed short of that', async () => {
  shop.look.behave = () => 1
  await belay.upload({ name: 'lookAndCharge', nodes: LOOK_AND_CHARGE })
  const usual = { type: 'graph', graph: 'lookAndCharge', onError: 'other' }
  const { id } = await belay.run({ nodes: { usual, other: chargeOf(2) } })
  shop.look.behave = refusing('Down')
  await expectToBeAsked((await post(id, 'fork', { from: 'usual' })).id, 1)
})

test('a fork asks before it charges beside a subgraph that charged before and may yet be given up', async () => {
  await belay.upload({
    name: 'slow',
    nodes: { review: { type: 'approval' }, charge: chargeOf(1, { needs: ['review'] }) },
  })
  const id = await belay.start(
    {
      nodes: {
        usual: { type: 'graph', graph: 'slow', onReject: 'end' },
        pause: { type: 'wait', event: 'go', if: 'input.other' },
        other: chargeOf(2, { needs: ['pause'] }),
      },
    },
    { other: false },
  )
  await belay.decideNext(id)
  await belay.ended(id)
  const fork = await post(id, 'fork', { from: 'usual', input: { other: true } })
  await belay.pending(fork.id)
  await post(fork.id, 'signals/go')
  expect((await pendingOfKind(belay, fork.id, 'tool')).reason).toContain('{"amount":1} for usual.charge')
})

test('a fork asks before it charges for one item in place of a later one', async () => {
  shop.look.behave = () => 3 - shop.look.calls.length
  const node = chargeOf('${{ item }}', { if: 'item == nodes.look' })
  const { id } = await belay.run({
    nodes: { look: tool('look'), each: { type: 'map', over: [1, 2], concurrency: 1, node } },
  })
  await expectToBeAsked((await post(id, 'fork', { from: 'look' })).id, 2)
})

test('a node asks before it charges in place of an agent that no longer does, and not after one that was kept', async () => {
  belay.script = inTurn(call('charge', { amount: 1 }), 'charged')
  const { nodes } = agentGraph({ tools: ['charge'] })
  const own = chargeOf(2, { if: 'nodes.work != "charged" || input.twice' })
  const { id } = await belay.run({ nodes: { ...nodes, own } }, { twice: false })
  belay.script = () => 'not charged'
  await expectToBeAsked((await post(id, 'fork', { from: 'work' })).id, 1)
  const kept = await post(id, 'fork', { from: 'own', input: { twice: true } })
  expect((await belay.settled(kept.id)).status).toBe('succeeded')
})

test('a fork does not ask about the charges of later items and nodes that it is bound to reach', async () => {
  await belay.upload({ name: 'bill', nodes: { charge: chargeOf('${{ input.amount }}') } })
  const node = { type: 'graph', graph: 'bill', input: { amount: '${{ item }}' } }
  const each = { type: 'map', over: 'input.bills', concurrency: 1, node }
  const { id } = await belay.run({ nodes: { each, fee: chargeOf(9, { needs: ['each'] }) } }, { bills: [2] })
  const fork = await post(id, 'fork', { from: 'each', input: { bills: [1, 2] }, effects: 'reuse' })
  expect((await belay.settled(fork.id)).status).toBe('succeeded')
  expect(shop.charge.calls.map(({ amount }) => amount)).toEqual([2, 9, 1])
})

const CHARGE_AND_SHIP = { charge: chargeOf('${{ input.amount }}'), ship: tool('ship', {}, { needs: ['charge'] }) }
const orderOf = (amount) => ({ type: 'graph', graph: 'chargeAndShip', input: { amount } })

test.each([
  ['a subgraph', orderOf(1)],
  ['a checked node', chargeOf(1, { checks: [{ assert: 'false' }] })],
  ['an agent', { ...agentGraph({ tools: ['charge'] }).nodes.work, limits: { turns: 1 } }],
  ['a map', { type: 'map', over: [1], node: orderOf('${{ item }}') }],
])('a fallback asks before it charges in place of %s that had charged and then failed', async (_, usual) => {
  await belay.upload({ name: 'chargeAndShip', nodes: CHARGE_AND_SHIP })
  shop.ship.behave = refusing('No van')
  belay.script = inTurn(call('charge', { amount: 1 }))
  await expectToBeAsked(await belay.start({ nodes: { usual: { ...usual, onError: 'other' }, other: chargeOf(2) } }), 1)
})

test('an agent is asked before it charges in place of a graph that it called, which charged and then failed', async () => {
  await belay.upload({ name: 'chargeAndShip', nodes: CHARGE_AND_SHIP })
  shop.ship.behave = refusing('No van')
  belay.script = inTurn(call('graph_chargeAndShip', { amount: 1 }), call('charge', { amount: 2 }))
  await expectToBeAsked(await belay.start(agentGraph({ tools: ['charge', 'graph.chargeAndShip'] })), 1)
})

test('the charge of an item that failed holds up what follows its map, and none of the other items', async () => {
  await belay.upload({ name: 'chargeAndShip', nodes: CHARGE_AND_SHIP })
  shop.ship.behave = () => (shop.ship.calls.length === 1 ? refusing('No van')() : 'shipped')
  const each = { type: 'map', over: [1, 2], concurrency: 1, tolerate: 1, node: orderOf('${{ item }}') }
  const id = await belay.start({ nodes: { each, rest: chargeOf(3, { needs: ['each'] }) } })
  const [{ node, reason }] = await belay.pending(id)
  expect([node, reason]).toEqual(['rest', expect.stringContaining('with {"amount":1} for each[0].charge. That')])
  expect(shop.charge.calls).toEqual([{ amount: 1 }, { amount: 2 }])
})

test('a fallback charges unasked when the node before it failed without charging', async () => {
  shop.charge.behave = (args) => (args.amount === 1 ? refusing('No such account')() : args)
  const run = await belay.run({ nodes: { first: chargeOf(1, { onError: 'second' }), second: chargeOf(2) } })
  expect(run.status).toBe('succeeded')
})
