// Tools that finish later, by callback or by polling. The model is scripted.

import { setTimeout as delay } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { startCommand } from '../cli/command-line.js'
import { agentGraph, calls, inTurn, toolResults } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { reset, resetPoints } from '../support/histories.js'
import { effectsOf, final, pendingOfKind, statusesOf, tool, untilUndone, useShop } from '../support/shop.js'

const hooks = { polls: [], cancels: [], answer: undefined }
const shop = useShop({
  reserve: { output: z.object({ id: z.string() }), undo: { tool: 'release' } },
  ship: {
    poll: (state, context) => hooks.polls.push(state) && hooks.answer(state, context),
    cancel: (state) => hooks.cancels.push(state),
  },
})
const belay = useBelay({ tools: shop.tools })

const send = async (url, body) => {
  const reply = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  })
  const { status, code } = await reply.json()
  return [reply.status, code ?? status]
}

/** Has the tool return `pending`, and gives the list of its callback URLs. */
function later(spy, options) {
  Object.assign(hooks, { polls: [], cancels: [], answer: (_, context) => context.pending() })
  const urls = []
  spy.behave = (_, context) => urls.push(context.callbackUrl) && context.pending(options)
  return urls
}

const one = (name, more, graph) => ({ nodes: { act: tool(name, {}, more) }, output: '${{ nodes.act }}', ...graph })

test.each(['reserve', 'look'])(
  'a call of %s waits through a deploy and a reset, and the callback is its result',
  async (name) => {
    const urls = later(shop[name])
    const { id, status } = await belay.run(one(name))
    expect(status).toBe('waiting')
    await reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[0])
    await belay.restartWorker({
      meanwhile: async () => expect(await send(urls[0], { id: 'a' })).toEqual([200, 'accepted']),
    })
    expect((await belay.ended(id)).output).toEqual({ id: 'a' })
    expect([await send(urls[0], { id: 'a' }), await send(urls[0], { id: 'b' })]).toEqual([
      [200, 'repeated'],
      [409, 'already_answered'],
    ])
    expect(shop.calls).toEqual([name])
  },
)

test('a script’s command follows a run through a pending call, as nobody has to act', async () => {
  const urls = later(shop.look)
  const { id } = await belay.run(one('look'))
  const command = startCommand(['watch', id], { env: { BELAY_URL: belay.url }, cwd: belay.home })
  await command.sees('It goes on')
  expect(await Promise.race([command.exited, delay(500, 'following')])).toBe('following')
  await send(urls[0], { id: 'a' })
  expect(await command.exited).toBe(0)
})

test.each(['reserve', 'look'])('the callback of %s may come before its tool has returned', async (name) => {
  shop[name].behave = (_, context) => send(context.callbackUrl, { id: 'early' }).then(() => context.pending())
  expect((await belay.run(one(name))).output).toEqual({ id: 'early' })
  expect(shop.calls).toEqual([name])
})

test('a callback needs its own URL, and a result that meets the tool’s schema', async () => {
  const urls = later(shop.reserve)
  const { id } = await belay.run(one('reserve'))
  const [{ id: key }] = await effectsOf(belay, id)
  expect(await send(`${belay.url}/v1/callbacks/${key}${'A'.repeat(43)}`, { id: 'a' })).toEqual([404, 'not_found'])
  expect(await send(urls[0], { id: 7 })).toEqual([422, 'invalid_request'])
  expect(JSON.stringify(await belay.events(id))).not.toContain(urls[0].slice(-43))
  expect((await belay.settled(id)).status).toBe('waiting')
})

test('each of an agent’s calls gets its own result', async () => {
  const urls = later(shop.reserve)
  belay.script = inTurn(calls(['reserve', { n: 1 }], ['reserve', { n: 2 }]), (request) => toolResults(request).join())
  const { id } = await belay.run(agentGraph({ tools: ['reserve'] }))
  for (const index of [1, 0]) await send(urls[index], { id: `for ${shop.reserve.calls[index].n}` })
  expect((await belay.ended(id)).output).toBe('{"id":"for 1"},{"id":"for 2"}')
})

test('a call is polled with its latest state, past a look that fails', async () => {
  later(shop.ship, { state: 0, every: '50ms' })
  hooks.answer = (state, context) => {
    if (hooks.polls.length === 2) throw new Error('The farm is away')
    return state < 2 ? context.pending({ state: state + 1 }) : 'rendered'
  }
  expect((await belay.ended(await belay.start(one('ship')))).output).toBe('rendered')
  expect([hooks.polls, shop.calls]).toEqual([[0, 1, 1, 2], ['ship']])
})

test('a poll can say that the work has failed', async () => {
  later(shop.ship, { every: '50ms' })
  hooks.answer = () => Promise.reject(final('Out of memory'))
  expect((await belay.ended(await belay.start(one('ship')))).error).toMatchObject({
    code: 'tool_failed',
    message: expect.stringContaining('Out of memory'),
  })
})

test.each([
  ['its own timeout', { timeout: '200ms' }, {}, 'timeout'],
  ['a cancellation', {}, { cancel: true }, undefined],
])('%s reaches a tool that can cancel, and a late callback is told so', async (_, options, { cancel }, code) => {
  const urls = later(shop.ship, { state: 'job', ...options })
  const { id } = await belay.run(one('ship'))
  if (cancel) await belay.post(`/v1/runs/${id}/cancel`)
  expect((await belay.ended(id)).error?.code).toBe(code)
  await eventually(async () => (await belay.events(id, 'tool.cancelled')).length > 0)
  expect([hooks.cancels, await effectsOf(belay, id), await belay.approvals(id)]).toEqual([['job'], [], []])
  expect(await send(urls[0], 'late')).toEqual([410, 'call_ended'])
})

test('without a way to cancel, a person is asked when time is up, and a late callback withdraws the question', async () => {
  const urls = later(shop.reserve, { timeout: '200ms' })
  const id = await belay.start(one('reserve'))
  await pendingOfKind(belay, id, 'outcome')
  await send(urls[0], { id: 'late' })
  expect((await belay.ended(id)).output).toEqual({ id: 'late' })
  expect(await belay.approvals(id)).toMatchObject([{ status: 'superseded' }])
})

test('a result that comes after its run was cancelled is undone', async () => {
  const urls = later(shop.reserve)
  const { id } = await belay.run(one('reserve', {}, { undo: ['cancel'] }))
  await belay.post(`/v1/runs/${id}/cancel`)
  await pendingOfKind(belay, id, 'outcome')
  await send(urls[0], { id: 'late' })
  await untilUndone(belay, id)
  expect([shop.calls, await statusesOf(belay, id)]).toEqual([['reserve', 'release'], ['reserve undone']])
})

test('a node’s timeout runs while its call is pending', async () => {
  later(shop.ship, { state: 'job' })
  // The call has to start within this, even on a busy machine.
  const { error } = await belay.ended(await belay.start(one('ship', { timeout: '5s' })))
  expect([error.code, hooks.cancels]).toEqual(['timeout', ['job']])
})

test('the late callback of a cancelled call is not taken for that of a fork', async () => {
  const urls = later(shop.ship)
  const source = await belay.run(one('ship'))
  await belay.post(`/v1/runs/${source.id}/cancel`)
  await eventually(async () => (await belay.events(source.id, 'tool.cancelled')).length > 0)
  const { id } = await belay.post(`/v1/runs/${source.id}/fork`, { from: 'act' })
  await belay.settled(id)
  expect([await send(urls[0], 'old'), await send(urls[1], 'new')]).toEqual([
    [410, 'call_ended'],
    [200, 'accepted'],
  ])
  expect([(await belay.ended(id)).output, await effectsOf(belay, source.id)]).toEqual(['new', []])
})
