// The test kit as users meet it, on this suite's servers.

import { createHmac } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { defineTool, graph, z } from '../../sdk/index.js'
import { callTool, recorded, scripted, testBelay } from '../../testing/index.js'
import { temporaryFolder } from '../support/folders.js'
import { startScriptedModel } from '../support/scripted-model.js'

const real = []
const tool = (name, risk, more = {}) =>
  defineTool({
    name,
    description: name,
    risk,
    input: z.object({ n: z.number() }),
    run: (args) => real.push(name) && args,
    ...more,
  })
const tools = [
  tool('look', 'read'),
  tool('pay', 'irreversible', { output: z.object({ id: z.string() }) }),
  tool('hold', 'reversible', { undo: { tool: 'free', args: { n: 1 } } }),
  tool('free', 'reversible'),
  tool('render', 'read', { poll: () => real.push('poll') }),
]
const double = graph('double', { input: z.object({ n: z.number() }) }, (g) =>
  g.code('twice', { n: g.input.n }, ({ n }) => 2 * n),
)
const approve = () => ({ decision: 'approve' })
const pay = (more = {}) => ({ type: 'tool', tool: 'pay', args: { n: 1 }, ...more })
const ask = (more = {}) => ({ type: 'agent', prompt: 'Go.', ...more })

const secret = 'x'.repeat(32)

let graphs = 0
async function run(belay, nodes, options, more = {}) {
  const name = `graph-${++graphs}`
  await belay.client.saveGraph(name, { nodes, ...more })
  return belay.run(name, {}, options)
}

async function open(config) {
  const belay = await testBelay(config)
  onTestFinished(() => belay.close())
  return belay
}

afterEach(() => vi.unstubAllEnvs())

describe('one Belay', () => {
  const script = scripted([
    [callTool('look', { n: 1 }), callTool('look', { n: 2 })],
    callTool('pay', { n: 3 }),
    ({ last }) => ({ receipt: JSON.parse(last).id }),
  ])
  let belay
  let server
  beforeAll(async () => {
    server = await startScriptedModel(() => 'real')
    belay = await testBelay({
      tools,
      graphs: [double],
      models: { default: script, short: scripted([]), live: { baseUrl: server.url, model: 'real' } },
      people: [{ user: 'ann', roles: ['finance'] }],
      webhooks: { all: { url: server.url, secret: `whsec_${btoa('x'.repeat(32))}` } },
      triggers: { numbers: { graph: 'double', scheme: 'github', secret } },
      stubs: {
        pay: ({ n }, { caller }) => ({ id: n === 13 ? 13 : `p${n}${caller.user ?? ''}` }),
        hold: { held: true },
        render: (_, context) => context.pending({ timeout: '6h' }),
      },
    })
  })
  afterAll(() => Promise.all([belay.close(), server.close()]))

  test('a script calls tools and answers, and starts afresh in a second Belay that has none of the first’s runs', async () => {
    const nodes = { a: ask({ tools: ['look', 'pay'], schema: { type: 'object' } }) }
    const done = await run(belay, nodes, { decide: approve })
    expect(done).toMatchObject({
      status: 'succeeded',
      nodes: { a: { output: { receipt: 'p3' } } },
      effects: [{ tool: 'pay', args: { n: 3 }, result: { id: 'p3' }, status: 'done' }],
    })
    expect(belay.requests[1]).toMatchObject({ model: 'default', last: '{"n":2}' })
    expect(real.splice(0)).toEqual(['look', 'look'])

    const second = await open({ tools, models: { default: script } })
    expect([(await second.client.listRuns()).data, (await second.client.listGraphs()).data]).toEqual([[], []])
    expect(await run(second, nodes)).toMatchObject({ status: 'waiting', approvals: [{ args: { n: 3 } }], effects: [] })
    real.length = 0
  })

  test.each([
    ['short', 'The script of the model "short" has no reply 1. The request ends with "Go."'],
    ['live', 'a test reaches no real model'],
  ])('asking the model %s fails the test, though the graph has a way round', async (model, message) => {
    const nodes = { a: ask({ model, onError: 'b' }), b: { type: 'value', value: 1 } }
    await expect(run(belay, nodes)).rejects.toThrow(message)
    expect(server.requests).toEqual([])
  })

  test('a graph() runs only if it is the config’s own', async () => {
    expect((await belay.run(double, { n: 2 })).output).toBe(4)
    const namesake = graph('double', {}, (g) => g.value('four', 4))
    await expect(belay.run(namesake, { n: 2 })).rejects.toThrow("not one of the config's")
  })

  test('a stub keeps its tool’s schemas, and its undo is not made for real', async () => {
    const refused = await run(belay, { a: pay({ args: { n: 13 } }) }, { decide: approve })
    expect(refused.error.message).toContain('output schema')
    const nodes = { a: { type: 'tool', tool: 'hold', args: { n: 1 } }, b: pay({ needs: ['a'] }) }
    const decide = ({ tool }) => (tool === 'pay' ? { decision: 'reject' } : undefined)
    await expect(run(belay, nodes, { decide }, { undo: ['failure'] })).rejects.toThrow('Stub "free" too')
    expect(real).toEqual([])
  })

  test('a gate takes as many voters as it asks for, and a named one only if it lets them', async () => {
    const nodes = { a: pay({ gate: { approvals: 2, approvers: ['finance'] } }) }
    const edited = ({ decisions }) => (decisions.length ? approve() : { decision: 'edit', args: { n: 2 } })
    expect((await run(belay, nodes, { decide: edited, actingFor: { user: 'u' } })).effects).toMatchObject([
      { result: { id: 'p2u' } },
    ])
    const waiting = await run(belay, nodes, { decide: () => ({ decision: 'approve', by: 'ann' }) })
    expect(waiting).toMatchObject({ status: 'waiting', approvals: [{ progress: { agreeing: 1 } }] })
    const [gate] = waiting.approvals
    await expect(belay.decide(gate, { decision: 'approve', by: 'bob' })).rejects.toThrow('Only finance')
    await expect(belay.decide(gate, { decision: 'yes' })).rejects.toThrow('is no decision')
    expect((await belay.decide(gate, { decision: 'approve', by: 'bob', roles: ['finance'] })).status).toBe('succeeded')
  })

  test('a file is uploaded for the person that a run acts for, and is not another tenant’s', async () => {
    const sam = { user: 'sam', tenant: 'acme' }
    const receipt = await belay.client.actingFor(sam).uploadFile(new File(['Taxi, 30.00'], 'receipt.txt'))
    await belay.client.saveGraph('claim', { nodes: { a: { type: 'value', value: '${{ input.receipt.name }}' } } })
    const done = await belay.run('claim', { receipt }, { actingFor: sam })
    expect(done).toMatchObject({ status: 'succeeded', owner: 'tenant:acme/user:sam' })
    const stranger = belay.client.actingFor({ ...sam, tenant: 'other' })
    await expect(stranger.downloadFile(receipt.id)).rejects.toMatchObject({ status: 404 })
  })

  test('a delivery to its url starts a trigger’s run', async () => {
    const body = JSON.stringify({ n: 4 })
    const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`
    const headers = { 'content-type': 'application/json', 'x-github-event': 'issues', 'x-hub-signature-256': signature }
    const reply = await fetch(`${belay.url}/v1/triggers/numbers`, { method: 'POST', body, headers })
    expect((await belay.settle({ id: (await reply.json()).runId })).output).toBe(8)
  })

  test('a `decide` outlasts a vote, but neither the next settle nor the end of its run', async () => {
    const nodes = { go: { type: 'wait', event: 'go' }, a: pay({ needs: ['go'] }) }
    const signalled = await run(belay, nodes, { decide: approve })
    await belay.client.signal(signalled.id, 'go')
    expect(await belay.settle(signalled)).toMatchObject({ status: 'waiting', effects: [] })

    const retried = await run(belay, { a: pay() }, { decide: () => ({ decision: 'reject' }) })
    await belay.client.retry(retried.id)
    await belay.advance('1s')
    expect(await belay.settle(retried)).toMatchObject({ status: 'waiting', attempt: 2 })

    const decide = ({ node }) => (node === 'b' ? approve() : undefined)
    const { approvals } = await run(belay, { a: pay(), b: pay({ needs: ['a'], args: { n: 2 } }) }, { decide })
    expect((await belay.decide(approvals[0], approve())).status).toBe('succeeded')
  })

  test('a run that waits for its thread’s turn is returned as queued', async () => {
    const first = await run(belay, { a: pay() }, { thread: 't' })
    const second = await run(belay, { a: { type: 'value', value: 1 } }, { thread: 't' })
    expect(second.status).toBe('queued')
    await belay.decide(first.approvals[0], approve())
    expect((await belay.settle(second)).status).toBe('succeeded')
  })

  test('time passes waits, escalations and timeouts in their order, also after a retry', async () => {
    const gate = { timeout: '2d', approvers: ['ann'], escalate: { after: '1d', approvers: ['boss'] } }
    const gated = await run(belay, { a: { type: 'wait', for: '1d' }, b: pay({ needs: ['a'], gate }) })
    const unpaid = await run(belay, { a: { type: 'wait', event: 'paid', timeout: '60h' } })
    const decided = await run(
      belay,
      { a: { type: 'wait', for: '1h' }, b: pay({ needs: ['a'], gate }) },
      { decide: approve },
    )
    expect([gated.status, unpaid.status, decided.status]).toEqual(['running', 'waiting', 'running'])

    const rendering = await run(belay, { a: { type: 'tool', tool: 'render', args: { n: 1 } } })

    await belay.advance('59h')
    expect([(await belay.settle(rendering)).error.code, real]).toEqual(['timeout', []])
    expect((await belay.settle(gated)).approvals[0].approvers.flat()).toContain('boss')
    expect((await belay.settle(unpaid)).status).toBe('waiting')
    expect((await belay.settle(decided)).status).toBe('succeeded')
    await belay.advance('13h')
    for (const each of [gated, unpaid]) expect((await belay.settle(each)).error.code).toBe('timeout')

    await belay.client.retry(unpaid.id)
    await belay.advance('59h')
    expect((await belay.settle(unpaid)).status).toBe('waiting')
    await belay.advance('1h')
    expect(await belay.settle(unpaid)).toMatchObject({ attempt: 2, error: { code: 'timeout' } })
    await expect(belay.advance('3')).rejects.toThrow('a number and a unit')
    expect(server.requests).toEqual([])
  })
})

test('a model is recorded only with BELAY_RECORD, and then answers from its file', async () => {
  const server = await startScriptedModel(() => 'Recorded.')
  onTestFinished(() => server.close())
  const model = recorded(join(temporaryFolder(), 'model.jsonl'), { baseUrl: server.url, model: 'real' })
  vi.stubEnv('BELAY_RECORD', '1')
  await run(await open({ models: { default: model } }), { a: ask() })
  vi.unstubAllEnvs()

  const belay = await open({ models: { default: { ...model, recording: { ...model.recording, mode: 'record' } } } })
  expect((await run(belay, { a: ask() })).nodes.a.output).toBe('Recorded.')
  await expect(run(belay, { a: ask({ prompt: 'New.' }) })).rejects.toThrow('BELAY_RECORD=1')
  expect(server.requests).toHaveLength(1)
})

test('a script that ran out unseen fails the closing', async () => {
  const belay = await testBelay({ models: { default: scripted([]) } })
  await belay.client.saveGraph('unseen', { nodes: { a: ask() } })
  await belay.client.wait((await belay.client.submit({ graph: 'unseen' })).id)
  await expect(belay.close()).rejects.toThrow('has no reply 1')
})

test('a slip in a stub or a graph, or the developer’s own database, is refused at the start', async () => {
  await expect(testBelay({ tools, stubs: { pey: null } })).rejects.toThrow('did you mean "pay"?')
  const folder = temporaryFolder()
  writeFileSync(join(folder, 'bad.yaml'), 'nodes: { a: { type: tool, tool: nope } }')
  await expect(testBelay({ graphs: folder })).rejects.toThrow(/bad\.yaml.*nope/)

  const url = 'postgres://127.0.0.1:1/mine'
  vi.stubEnv('DATABASE_URL', url)
  await expect(testBelay({ sql: { shop: { url } } })).rejects.toThrow('stub query_sql')
})
