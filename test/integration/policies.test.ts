// What stands between a call and its tool: policies, gates, and the tool's own limits. The models are scripted.

import { Worker } from '@temporalio/worker'
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { ReferenceCodec } from '../../src/store/codec.js'
import { Database } from '../../src/store/database.js'
import { workflowBundle } from '../../src/worker/bundle.js'
import { startWorker } from '../../src/worker/main.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'

const refund = spyTool('refund', 'reversible', {
  input: z.object({ amount: z.number(), country: z.string().toUpperCase().default('FR') }),
})
const rent = spyTool('rent_server', 'costly')
const note = spyTool('note', 'reversible')
const slow = spyTool('slow', 'read', { timeout: '100ms' })
const scarce = spyTool('scarce', 'read', { concurrency: 2 })
const typed = spyTool('typed', 'irreversible', { output: z.object({ id: z.string() }) })
const paid = spyTool('paid', 'read', { costUsd: 0.25 })
const quick = spyTool('quick', 'read', { local: true })
const spies = [refund, rent, note, slow, scarce, typed, paid, quick]

const ROLES = {
  ops: ['submit', 'approve', 'read', 'admin'],
  support: ['submit', 'trainee'],
  lead: ['approve'],
  payables: ['approve', 'finance'],
  treasury: ['approve', 'finance'],
}
const keyOf = (name) => `the-key-of-${name}-0123456789`
const belay = useBelay((url) => ({
  models: { reviewer: { baseUrl: url, model: 'reviewer', price: { input: 1, output: 2 } } },
  tools: spies.map((spy) => spy.definition),
  keys: Object.entries(ROLES).map(([name, roles]) => ({ name, roles, key: keyOf(name) })),
  policies: [
    { tool: 'refund', if: 'args.country == "XX"', deny: 'No refunds to that country.' },
    { tool: 'refund', if: 'args.amount > 100', gate: { title: 'Refund ${{ args.amount }}' } },
    { tool: 'refund', if: 'args.amount > 500', gate: { approvals: 2, approvers: ['finance'] } },
    { tool: 'refund', if: 'args.country == "US"', gate: { approvers: ['finance'] } },
    { tool: 'ref*', if: '"trainee" in caller.roles', gate: { approvers: ['lead'] } },
    { tool: 'quick', if: 'args.n == 99', gate: {} },
    { tool: 'note', if: 'args.size > 10', gate: { risk: 'costly' } },
  ],
}))

beforeEach(() => {
  for (const spy of spies) spy.reset()
})

const calling = (tool, args = {}, more = {}) => ({ nodes: { call: { type: 'tool', tool, args, ...more } } })
const mapping = (tool, count, more = {}) => ({
  nodes: {
    each: { type: 'map', over: `[${[...Array(count).keys()]}]`, node: calling(tool, { n: '${{ item }}' }).nodes.call },
  },
  ...more,
})
const vote = (name, { id }, decision = 'approve', more = {}) =>
  belay.as(keyOf(name)).request('POST', `/v1/approvals/${id}/decision`, { decision, ...more })

describe('policies', () => {
  test('let a call through that none of them matches, and deny by the arguments as the tool reads them', async () => {
    expect((await belay.run(calling('refund', { amount: 5 }))).status).toBe('succeeded')
    const { error } = await belay.run(calling('refund', { amount: 5, country: 'xx' }))
    expect(error).toMatchObject({ code: 'denied', layer: 'harness', message: expect.stringContaining('No refunds') })
    expect(refund.calls).toEqual([{ amount: 5, country: 'FR' }])
  })

  test('tell an agent why its call is denied', async () => {
    belay.script = ({ messages }) =>
      messages.length > 1
        ? messages.at(-1).content
        : { calls: [{ name: 'refund', args: { amount: 5, country: 'XX' } }] }
    const run = await belay.run({ nodes: { agent: { type: 'agent', prompt: 'Go', tools: ['refund'] } } })
    expect(run.output.agent).toContain('No refunds to that country.')
    expect(await belay.events(run.id, 'tool.denied')).toMatchObject([{ data: { reason: 'policy' } }])
    expect(refund.calls).toEqual([])
  })

  test('ask for two different keys of a role', async () => {
    const id = await belay.start(calling('refund', { amount: 900 }))
    const [approval] = await belay.pending(id)
    expect(approval).toMatchObject({ title: 'Refund 900', approvals: 2, approvers: [['finance']] })
    expect(approval.reason.match(/args.amount > 500/g)).toHaveLength(1)
    expect((await vote('ops', approval)).body).toMatchObject({ status: 403, code: 'not_an_approver' })
    await vote('payables', approval)
    expect((await vote('payables', approval, 'approve', { comment: 'Again' })).body.status).toBe('pending')
    expect(refund.calls).toEqual([])
    await vote('treasury', approval)
    expect((await belay.ended(id)).status).toBe('succeeded')
    expect(refund.calls).toHaveLength(1)
  })

  test('depend on who submitted the run, and name a key', async () => {
    const graph = await belay.upload(calling('refund', { amount: 5 }))
    const { id } = await belay.as(keyOf('support')).post('/v1/runs', { graph, input: {} })
    const [approval] = await belay.pending(id)
    expect((await vote('treasury', approval)).status).toBe(403)
    await vote('lead', approval)
    expect((await belay.ended(id)).status).toBe('succeeded')
  })

  test('meet an edit again', async () => {
    const id = await belay.start(calling('refund', { amount: 200 }))
    const [approval] = await belay.pending(id)
    expect((await vote('lead', approval, 'edit', { args: { amount: 200, country: 'XX' } })).status).toBe(422)
    const raised = await vote('lead', approval, 'edit', { args: { amount: 900, country: 'FR' } })
    expect(raised.body).toMatchObject({ status: 'pending', approvals: 2, approvers: [['finance']] })
    expect((await vote('payables', approval)).body.status).toBe('pending')
    await vote('treasury', approval)
    await belay.ended(id)
    expect(refund.calls).toEqual([{ amount: 900, country: 'FR' }])
  })

  test('deny an edit that the schema turns into what they forbid', async () => {
    const id = await belay.start(calling('refund', { amount: 200 }))
    await belay.decideNext(id, 'edit', { args: { amount: 200, country: 'xx' } })
    expect((await belay.ended(id)).error).toMatchObject({ code: 'denied' })
    expect(refund.calls).toEqual([])
  })

  test('deny an edit that the schema turns into what needs other approvers', async () => {
    const id = await belay.start(calling('refund', { amount: 200 }))
    await belay.decideNext(id, 'edit', { args: { amount: 200, country: 'us' } })
    expect((await belay.ended(id)).error).toMatchObject({ code: 'denied' })
    expect(refund.calls).toEqual([])
  })

  test('that are added while a call waits hold for it', async () => {
    const { id } = await belay.run(calling('refund', { amount: 200 }))
    await belay.restartWorker({ change: { policies: [{ tool: '*', deny: 'Frozen.' }] } })
    onTestFinished(() => belay.restartWorker())
    await belay.decideNext(id)
    expect((await belay.ended(id)).error.message).toContain('Frozen.')
    expect(refund.calls).toEqual([])
  })
})

describe("a node's gate", () => {
  test('raises the risk by an expression, and cannot lower it or loosen a policy', async () => {
    const gate = { risk: '${{ args.amount > 50 ? "irreversible" : "reversible" }}', approvals: 1, approvers: ['lead'] }
    expect((await belay.run(calling('refund', { amount: 5 }, { gate }))).status).toBe('succeeded')
    const asked = async (...call) => (await belay.pending(await belay.start(calling(...call, { gate }))))[0]
    expect(await asked('refund', { amount: 60 })).toMatchObject({ risk: 'irreversible', approvers: [['lead']] })
    expect(await asked('refund', { amount: 900 })).toMatchObject({ approvals: 2, approvers: [['lead'], ['finance']] })
    expect(await asked('typed', { amount: 5 })).toMatchObject({ risk: 'irreversible' })
  })

  test('on an agent sets the terms of its risky calls, and leaves the others alone', async () => {
    belay.script = () => ({ calls: [{ name: 'refund', args: { amount: 5 } }, { name: 'typed' }] })
    const agent = { type: 'agent', prompt: 'Go', tools: ['refund', 'typed'], gate: { approvals: 2 } }
    const { id } = await belay.run({ nodes: { agent } })
    expect(await belay.approvals(id)).toMatchObject([{ tool: 'typed', approvals: 2 }])
    expect(refund.calls).toHaveLength(1)
  })
})

describe('the second opinion', () => {
  test('lets a costly call run, having seen its arguments', async () => {
    belay.script = () => JSON.stringify({ reason: 'Fine.', pass: true })
    const run = await belay.run(calling('rent_server', { size: 'small' }))
    expect(run.status).toBe('succeeded')
    expect(belay.model.requests).toMatchObject([{ model: 'reviewer' }])
    expect(belay.model.requests[0].messages.at(-1).content).toContain('"size":"small"')
  })

  test.each([
    ['objects', JSON.stringify({ reason: 'Far too large.', pass: false }), 'Far too large.'],
    ['fails', { status: 400 }, 'No second opinion could be had'],
  ])('leaves it to a person when the reviewer %s', async (_how, reply, reason) => {
    belay.script = () => reply
    const { id } = await belay.run(calling('note', { size: 11 }))
    expect(note.calls).toEqual([])
    expect((await belay.decideNext(id)).reason).toContain(reason)
    expect((await belay.ended(id)).status).toBe('succeeded')
    expect([note.calls.length, belay.model.requests.length]).toEqual([1, 1])
  })

  test('is not skipped by a policy whose condition cannot be evaluated', async () => {
    belay.script = () => JSON.stringify({ reason: 'No.', pass: false })
    const [approval] = await belay.pending(await belay.start(calling('note', {})))
    expect(approval.reason).toContain('could not be evaluated')
  })
})

describe("a tool's", () => {
  test('timeout aborts its signal, on each of three tries', async () => {
    const signals = []
    slow.behave = (_args, { signal }) => new Promise(() => signals.push(signal))
    const { error } = await belay.run(calling('slow'))
    expect(error).toMatchObject({ code: 'tool_failed', message: expect.stringContaining('within 0.1 s') })
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true])
  })

  test('concurrency holds across two workers', async () => {
    const seen = { now: 0, most: 0, workers: new Set() }
    const runOn = (worker) => async () => {
      seen.workers.add(worker)
      seen.most = Math.max(seen.most, ++seen.now)
      await belay.sql('select pg_sleep(0.1)')
      seen.now--
    }
    scarce.behave = runOn('first')
    const tools = belay.config.tools.map((tool) => (tool.name === 'scarce' ? { ...tool, run: runOn('second') } : tool))
    const second = await startWorker(belay.settings, { ...belay.config, tools })
    onTestFinished(() => second.stop())
    await eventually(async () => {
      const runs = await Promise.all([1, 2, 3, 4].map(() => belay.run(mapping('scarce', 3))))
      expect(runs.map(({ status }) => status)).toEqual(Array(4).fill('succeeded'))
      return seen.workers.size === 2 && seen.most >= 2
    })
    expect(seen.most).toBe(2)
  })

  test('output schema fails a bad result, and a retry does not repeat the effect', async () => {
    typed.behave = () => ({ id: 7 })
    const id = await belay.start(calling('typed'))
    await belay.decideNext(id)
    expect((await belay.ended(id)).error.message).toMatch(/output schema.*id.*took effect/s)
    await belay.post(`/v1/runs/${id}/retry`)
    expect(await belay.ended(id)).toMatchObject({ status: 'failed', attempt: 2 })
    expect(typed.calls).toHaveLength(1)
  })

  test.each([
    ['over 32 MB', () => 'x'.repeat(32 * 2 ** 20), /limit is 33554432/],
    ['that is not JSON', () => ({ n: 1n }), /cannot be stored as JSON/],
  ])('result %s fails the call with the cause', async (_what, behave, cause) => {
    paid.behave = behave
    expect((await belay.run(calling('paid'))).error).toMatchObject({
      code: 'tool_failed',
      message: expect.stringMatching(cause),
    })
    expect(paid.calls).toHaveLength(1)
  })

  test('cost is held to the budget, however many calls start at once', async () => {
    const run = await belay.run(mapping('paid', 6, { budget: { usd: 1 } }))
    expect(run).toMatchObject({ error: { code: 'budget_exceeded' }, usage: { costUsd: 1 } })
    expect(paid.calls).toHaveLength(4)
  })
})

test('local tools run in a chain and side by side, are retried, and replay', async () => {
  let failed = false
  quick.behave = ({ n }) => {
    if (n !== 3 || failed) return n + 1
    failed = true
    throw new Error('Once more')
  }
  const step = (n) => calling('quick', { n }).nodes.call
  const { nodes } = mapping('quick', 8)
  const chain = { a: step(10), b: step('${{ nodes.a }}'), c: step('${{ nodes.b }}') }
  const run = await belay.run({ nodes: { ...nodes, ...chain, remote: calling('paid').nodes.call } })
  expect(run.output).toEqual({ each: [1, 2, 3, 4, 5, 6, 7, 8], c: 13, remote: {} })
  expect(quick.calls).toHaveLength(12)

  const history = await belay.temporal.workflow.getHandle(run.id).fetchHistory()
  const scheduled = history.events.map((event) => event.activityTaskScheduledEventAttributes?.activityType.name)
  expect(scheduled.filter((name) => name === 'callTool')).toHaveLength(1)
  const database = new Database(belay.settings.databaseUrl, {
    connections: 1,
    connectTimeoutMs: 30_000,
    onIdleError() {},
  })
  onTestFinished(() => database.close())
  const dataConverter = { payloadCodecs: [new ReferenceCodec(database)] }
  await Worker.runReplayHistory(
    { workflowBundle: await workflowBundle(belay.settings.cache), dataConverter },
    history,
    run.id,
  )
})

test('a local tool waits at a gate, and is told when its run is cancelled', async () => {
  const signals = []
  quick.behave = (_args, { signal }) => new Promise(() => signals.push(signal))
  const { id } = await belay.run(calling('quick', { n: 99 }))
  expect(signals).toEqual([])
  await belay.decideNext(id)
  await eventually(() => signals.length === 1)
  await belay.post(`/v1/runs/${id}/cancel`)
  await eventually(() => signals[0].aborted)
  await expect(belay.temporal.workflow.getHandle(id).result()).rejects.toThrow(/cancelled/i)
})
