// A person may answer a gate with the result of an earlier call. That result is worth nothing once the call is undone.

import { expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { pendingOfKind, refusing, statusesOf, tool, untilUndone, useShop } from '../support/shop.js'

const shop = useShop({ charge: { undo: { tool: 'refund', args: { id: '${{ result.id }}' } } } })
const belay = useBelay({ tools: shop.tools, policies: [{ tool: 'charge', allow: true }] })

const post = (id, command, body) => belay.post(`/v1/runs/${id}/${command}`, body)
const charge = tool('charge', { to: '${{ input.to }}' })

async function expectToBeAskedAgain(id, paid) {
  const approval = await belay.decideNext(id)
  expect(approval).toMatchObject({ earlier: null, reason: expect.stringContaining('has since been undone') })
  expect((await belay.ended(id)).output).toEqual(paid)
}

test('a retry does not keep an earlier result whose effect was undone', async () => {
  shop.look.behave = () => Math.min(shop.look.calls.length, 2)
  shop.ship.behave = refusing('No van')
  const id = await belay.start({
    undo: ['failure'],
    nodes: {
      look: tool('look'),
      charge: tool('charge', { to: '${{ nodes.look }}' }),
      review: { type: 'approval', needs: ['charge'], onReject: { back: 'look', max: 1 } },
      ship: tool('ship', {}, { needs: ['review'] }),
    },
    output: '${{ nodes.charge.id }}',
  })
  for (const decision of ['reject', 'respond', 'approve']) await belay.decideNext(id, decision)
  await belay.ended(id)
  expect(shop.refund.calls).toEqual([{ id: 'charge 1' }])
  shop.ship.reset()
  await post(id, 'retry')
  await belay.decideNext(id)
  await belay.decideNext(id)
  expect((await belay.ended(id)).output).toBe('charge 2')
})

test("a retry does not keep another node's result whose effect was undone", async () => {
  shop.ship.behave = refusing('No van')
  const id = await belay.start({
    undo: ['failure'],
    nodes: {
      first: tool('charge'),
      second: tool('charge', {}, { optional: ['first'], if: 'nodes.first != null' }),
      ship: tool('ship', {}, { needs: ['second'] }),
    },
    output: '${{ nodes.second.id }}',
  })
  await belay.decideNext(id, 'respond')
  await belay.ended(id)
  shop.ship.reset()
  await post(id, 'retry')
  expect((await belay.decideNext(id, 'respond')).earlier.result).toEqual({ id: 'charge 2' })
  expect((await belay.ended(id)).output).toBe('charge 2')
})

test.each([{}, { value: { id: 'charge 1' } }])(
  'a fork that takes the result with %j lists the effect, and its source spares it',
  async (answer) => {
    const graph = { undo: ['cancel'], nodes: { charge, review: { type: 'approval', needs: ['charge'] } } }
    const source = await belay.run(graph, { to: 'a' })
    const fork = await post(source.id, 'fork', { from: 'charge', input: { to: 'b' } })
    await belay.decideNext(fork.id, 'respond', answer)
    await belay.pending(fork.id)
    await post(source.id, 'cancel')
    await untilUndone(belay, source.id)
    expect([await statusesOf(belay, fork.id), shop.refund.calls]).toEqual([['charge done'], []])
  },
)

test('a subgraph that fails spares an effect whose result a node outside it has taken', async () => {
  const review = { type: 'approval', needs: ['charge'] }
  await belay.upload({ name: 'inner', undo: ['failure'], nodes: { charge: tool('charge'), review } })
  const id = await belay.start({
    nodes: {
      first: { type: 'graph', graph: 'inner', onError: 'end', onReject: 'end' },
      later: { type: 'wait', event: 'go' },
      second: tool('charge', {}, { needs: ['later'] }),
      taken: tool('look', {}, { needs: ['second'] }),
    },
  })
  const inner = await pendingOfKind(belay, id, 'review')
  await post(id, 'signals/go')
  await belay.decide(await pendingOfKind(belay, id, 'tool'), 'respond')
  await eventually(() => shop.look.calls.length > 0)
  await belay.decide(inner, 'reject')
  expect([(await belay.ended(id)).status, shop.refund.calls]).toEqual(['succeeded', []])
})

test('a person who takes a result that was undone while the gate was open is asked again', async () => {
  const source = await belay.run({ nodes: { charge } }, { to: 'a' })
  const fork = await post(source.id, 'fork', { from: 'charge', input: { to: 'b' } })
  await belay.pending(fork.id)
  await post(source.id, 'undo')
  await untilUndone(belay, source.id)
  await belay.decideNext(fork.id, 'respond')
  await expectToBeAskedAgain(fork.id, { charge: { id: 'charge 2' } })
})
