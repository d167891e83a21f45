// Budgets through the HTTP API. The model is scripted, and reports the usage that each test states.

import { beforeEach, expect, test } from 'vitest'
import { agentGraph, call, inTurn, isJudging, lastSaid, latch, verdict } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'

const look = spyTool('look', 'read')
const search = spyTool('search', 'read', { costUsd: 0.01 })
const belay = useBelay((baseUrl) => ({
  tools: [look.definition, search.definition],
  models: {
    default: { baseUrl, model: 'scripted', maxOutputTokens: 1000, price: { input: 1, output: 10 } },
    cached: { baseUrl, model: 'cached', price: { input: 2, cachedInput: 0.5, output: 8 } },
    unpriced: { baseUrl, model: 'unpriced' },
  },
}))
const tokensOf = ({ usage }) => usage.inputTokens + usage.outputTokens
/** Uses all of the output that the request allows, as the worst model would. */
const greedy = (reply) => (request) => ({
  ...reply,
  usage: { input: 10, output: request.max_tokens },
  ...(request.max_tokens < 1000 && { finish: 'length' }),
})
const forever = (request) => greedy(call('look', { turn: request.messages.length }))(request)
const hang = () => new Promise(() => {})
const thirty = (budget) => ({
  budget,
  nodes: {
    all: {
      type: 'map',
      over: Array.from({ length: 30 }, (_, index) => index),
      concurrency: 30,
      node: { type: 'agent', prompt: 'Item ${{ item }}' },
    },
  },
  output: '${{ nodes.all }}',
})
async function subgraph(name, budget, fields = {}) {
  await belay.upload({ ...agentGraph({ tools: ['look'] }), name, budget })
  return { nodes: { inner: { type: 'graph', graph: name, ...fields } }, output: '${{ nodes.inner }}' }
}

beforeEach(() => {
  for (const tool of [look, search]) tool.reset()
})

test.each([
  ['tokens', 5100, 31_000, tokensOf],
  ['usd', 0.0502, 0.31, ({ usage }) => usage.costUsd],
])(
  'thirty parallel agents keep a %s budget that covers five, and a retry pays for none twice',
  async (unit, small, large, spent) => {
    belay.script = greedy({ text: 'done' })
    const failed = await belay.run(thirty({ [unit]: small }))
    expect(failed.error).toMatchObject({ code: 'budget_exceeded', layer: 'loop', reason: unit })
    expect(spent(failed)).toBeLessThanOrEqual(small)
    const whole = () => belay.model.requests.filter((request) => request.max_tokens === 1000).map(lastSaid)
    expect(whole()).toHaveLength(5)

    await belay.post(`/v1/runs/${failed.id}/retry`, { budget: { [unit]: large } })
    const run = await belay.settled(failed.id)
    expect(run.output).toEqual(Array(30).fill('done'))
    expect([whole().length, new Set(whole()).size]).toEqual([30, 30])
    expect(spent(run)).toBeLessThanOrEqual(large)
  },
)

test('calls wait for what other reservations give back, rather than fail', async () => {
  belay.script = () => ({ text: 'done', usage: { input: 10, output: 10 } })
  const run = await belay.run(thirty({ tokens: 5100 }))
  expect(run).toMatchObject({ status: 'succeeded', usage: { inputTokens: 300, outputTokens: 300 } })
})

test.each([
  ['a node', 'tokens', 3000, 'work', async (limits) => agentGraph({ tools: ['look'], limits })],
  ['a node', 'usd', 0.025, 'work', async (limits) => agentGraph({ tools: ['look'], limits })],
  ['a subgraph', 'tokens', 3000, 'inner', (budget) => subgraph('by-tokens', budget)],
  ['a subgraph', 'usd', 0.025, 'inner', (budget) => subgraph('by-usd', budget)],
])(
  '%s stops at its budget in %s, and the last reply is capped to what is left',
  async (_, unit, limit, owner, graphOf) => {
    belay.script = forever
    const run = await belay.run(await graphOf({ [unit]: limit }))
    expect(run.error).toMatchObject({
      code: 'budget_exceeded',
      message: expect.stringContaining(`budget of ${owner} (`),
    })
    expect(belay.model.requests.map((request) => request.max_tokens < 1000)).toEqual([false, false, true])
    expect(unit === 'usd' ? run.usage.costUsd : tokensOf(run)).toBeLessThanOrEqual(limit)
  },
)

test("an agent that runs out of the run's budget goes on from its transcript", async () => {
  belay.script = inTurn(greedy(call('look')), 'done')
  const failed = await belay.run(agentGraph({ tools: ['look'] }), {}, { budget: { tokens: 1200 } })
  expect(failed.error).toMatchObject({ code: 'budget_exceeded', progress: { turns: 1 } })

  await belay.post(`/v1/runs/${failed.id}/retry`, { budget: { tokens: 9000 } })
  expect(await belay.settled(failed.id)).toMatchObject({ output: 'done' })
  expect([belay.model.requests.length, look.calls.length]).toEqual([2, 1])
})

test.each([
  ['an agent', async () => agentGraph({ tools: ['look'], limits: { tokens: 1400 }, onError: 'escalate' })],
  ['a subgraph', () => subgraph('escalating', { tokens: 1400 }, { onError: 'escalate' })],
])('approving the escalation of %s grants its budget again', async (_, graphOf) => {
  belay.script = forever
  const id = await belay.start(await graphOf())
  const [approval] = await belay.pending(id)
  belay.script = greedy({ text: 'done' })
  await belay.decide(approval)
  expect(await belay.settled(id)).toMatchObject({ status: 'succeeded', output: 'done' })
})

test("a graph that is called as a tool spends its caller's limits, and so does a judge", async () => {
  await belay.upload({ ...agentGraph({ prompt: 'Help.' }), name: 'helper' })
  belay.script = inTurn(greedy(call('graph__helper')), greedy({ text: 'help' }))
  const caller = await belay.run(agentGraph({ tools: ['graph.helper'], limits: { tokens: 1500 } }))
  expect(caller.error).toMatchObject({ code: 'budget_exceeded', message: expect.stringContaining('budget of work (') })

  belay.script = (request) => (isJudging(request) ? verdict(true) : greedy({ text: 'done' })(request))
  const judged = await belay.run(agentGraph({ checks: [{ judge: 'It is done.' }], limits: { tokens: 1100 } }))
  expect(judged.error).toMatchObject({ code: 'budget_exceeded' })
  expect(belay.model.requests.filter(isJudging)).toEqual([])
})

test("a tool's cost counts against a budget in usd", async () => {
  belay.script = (request) => call('search', { turn: request.messages.length })
  const run = await belay.run(agentGraph({ tools: ['search'] }, { budget: { usd: 0.025 } }))
  expect(run.error).toMatchObject({ code: 'budget_exceeded', reason: 'usd' })
  expect(search.calls).toHaveLength(2)
})

test.each([
  ['the run', 'budget_exceeded', async () => agentGraph({}, { budget: { time: '500ms' } })],
  ['a subgraph', 'budget_exceeded', () => subgraph('by-time', { time: '500ms' })],
  ['a node', 'timeout', async () => agentGraph({ timeout: '500ms' })],
])('%s runs out of time with %s', async (_, code, graphOf) => {
  belay.script = hang
  expect((await belay.run(await graphOf())).error).toMatchObject({ code })
})

test('a retry with more time finishes the run', async () => {
  const reply = latch()
  belay.script = () => reply
  const failed = await belay.run(agentGraph({}, { budget: { time: '500ms' } }))
  expect(failed.error).toMatchObject({ code: 'budget_exceeded' })
  reply.open('done')
  await belay.post(`/v1/runs/${failed.id}/retry`, { budget: { time: '1h' } })
  expect(await belay.settled(failed.id)).toMatchObject({ output: 'done' })
})

test('a child agent is counted once, at the cached price, with a ledger row for each attempt', async () => {
  await belay.upload({ ...agentGraph({ model: 'cached' }), name: 'child' })
  belay.script = inTurn({ status: 500 }, { text: 'done', usage: { input: 1000, output: 100, cached: 800 } })
  const run = await belay.run({ nodes: { child: { type: 'graph', graph: 'child' } } })
  expect(run.usage).toEqual({ inputTokens: 1000, outputTokens: 100, costUsd: expect.closeTo(0.0016, 10) })
  expect(await belay.sql('select claim from ledger where run_id = $1', [run.id])).toHaveLength(2)
})

test('what is unknown is not shown as zero, and stays charged at its worst case', async () => {
  belay.script = () => 'done'
  expect((await belay.run(agentGraph({ model: 'unpriced' }))).usage).toMatchObject({ costUsd: null, outputTokens: 1 })

  const silent = { choices: [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: 'bad' } }] }
  belay.script = () => ({ body: silent })
  const run = await belay.run(agentGraph({ checks: [{ assert: 'output == "good"' }] }, { budget: { tokens: 1100 } }))
  expect(run).toMatchObject({ error: { code: 'budget_exceeded' }, usage: { outputTokens: null, unmeteredCalls: 1 } })
})

test('a budget in usd fails before any call to a model without a price', async () => {
  const run = await belay.run(agentGraph({ model: 'unpriced' }), {}, { budget: { usd: 1 } })
  expect(run.error).toMatchObject({ code: 'budget_exceeded', reason: 'unpriced' })
  expect(belay.model.requests).toEqual([])
})

test("cancelling a run drops its model's connection", async () => {
  const asked = latch()
  belay.script = (_, { signal }) => {
    asked.open(signal)
    return hang()
  }
  const id = await belay.start(agentGraph())
  const connection = await asked
  await belay.post(`/v1/runs/${id}/cancel`)
  await eventually(() => connection.aborted)
  expect(await belay.ended(id)).toMatchObject({ status: 'cancelled', usage: { unmeteredCalls: 1 } })
})
