// What tenants and a key's graphs are limited to. The model is scripted.

import { describe, expect, test } from 'vitest'
import { agentGraph, lastSaid } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { ALL_ROLES, clientOf, key, outcome } from '../support/keys.js'
import { tool } from '../support/shop.js'

const search = spyTool('search', 'read', { costUsd: 1 })
const belay = useBelay({
  tools: [search.definition],
  keys: [
    key('ops', ALL_ROLES),
    key('app', [...ALL_ROLES, 'delegate']),
    key('narrow', ALL_ROLES, { graphs: ['allowed'] }),
    key('legacy', ['submit', 'read']),
  ],
  tenants: {
    '*': { concurrency: 50 },
    thrifty: { budget: { usd: 3 } },
    daily: { budget: { usd: 1, per: 'day' } },
    wordy: { budget: { tokens: 200 } },
    small: { concurrency: 2 },
  },
})
const of = (tenant) => clientOf(belay, 'app', { tenant })
const submit = async (client, graph, more) => (await client.post('/v1/runs', { graph, ...more })).id
const run = async (client, graph, more) => client.settled(await submit(client, graph, more))
const SEARCH = { nodes: { search: tool('search') } }
const HOLD = { nodes: { hold: { type: 'wait', event: 'go' } } }

describe('a spending limit', () => {
  test('holds across runs at once, outlives their deletion, and leaves other tenants alone', async () => {
    search.reset()
    const graph = await belay.upload({ nodes: { ...HOLD.nodes, search: tool('search', {}, { needs: ['hold'] }) } })
    const waiting = await Promise.all(Array.from({ length: 8 }, () => run(of('thrifty'), graph)))
    await Promise.all(waiting.map(({ id }) => belay.post(`/v1/runs/${id}/signals/go`)))
    const runs = await Promise.all(waiting.map(({ id }) => belay.ended(id)))
    expect(search.calls).toHaveLength(3)
    expect(runs.flatMap(({ error }) => error ?? [])).toMatchObject(
      Array(5).fill({ code: 'budget_exceeded', budget: 'tenant', message: expect.stringContaining('"thrifty"') }),
    )

    for (const { id } of runs) await belay.request('DELETE', `/v1/runs/${id}`)
    expect(await of('thrifty').get('/v1/tenants/thrifty')).toMatchObject({ budget: { usd: 3 }, spent: { usd: 3 } })
    expect(outcome(await of('thrifty').request('POST', '/v1/runs', { graph }))).toEqual([402, 'spending_limit'])
    expect((await run(of('rich'), await belay.upload(SEARCH))).status).toBe('succeeded')
  })

  test('starts afresh with its period', async () => {
    const graph = await belay.upload(SEARCH)
    await belay.sql(`insert into tenant_spending values ('daily', (now() at time zone 'UTC')::date - 1, 0, 1)`)
    expect((await run(of('daily'), graph)).status).toBe('succeeded')
  })

  test('caps what a model may write, and is charged what it wrote', async () => {
    const { usage } = await run(of('wordy'), await belay.upload(agentGraph()))
    const { max_tokens, max_completion_tokens } = belay.model.requests[0]
    expect(max_tokens ?? max_completion_tokens).toBeLessThan(200)
    expect((await belay.get('/v1/tenants/wordy')).spent.tokens).toBe(usage.inputTokens + usage.outputTokens)
  })
})

test('runs beyond a tenant’s cap wait their turn, and take no place of their graph’s', async () => {
  const graph = await belay.upload({ ...HOLD, concurrency: 3 })
  const [first] = [await run(of('small'), graph), await run(of('small'), graph)]
  const third = await submit(of('small'), graph)
  expect((await run(of('large'), graph)).status).toBe('waiting')
  expect((await belay.get(`/v1/runs/${third}`)).status).toBe('queued')
  await belay.post(`/v1/runs/${first.id}/signals/go`)
  expect((await belay.settled(third)).status).toBe('waiting')
})

test('a tenant can lower a graph’s budget, and has no way to raise it', async () => {
  const failing = { nodes: { a: { type: 'value', value: '${{ input.missing }}' } } }
  const graph = await belay.upload(failing)
  const { version } = await belay.get(`/v1/graphs/${graph}`)
  await belay.upload({ ...failing, budget: { usd: 2, time: '1h' } }, graph)
  const { id, budget } = await run(of('acme'), graph, { budget: { usd: 1 } })
  expect(budget).toEqual({ usd: 1, time: '1h' })
  for (const [method, path, body] of [
    ['POST', '/v1/runs', { graph, budget: { usd: 3 } }],
    ['POST', '/v1/runs', { graph, budget: { time: '2h' } }],
    ['POST', `/v1/runs/${id}/retry`, { budget: { usd: 3 } }],
    ['POST', `/v1/runs/${id}/retry`, { budget: { time: null } }],
    ['PUT', '/v1/schedules/daily', { graph, cron: '@daily', budget: { usd: 3 } }],
  ])
    expect(outcome(await of('acme').request(method, path, body))).toEqual([403, 'budget_raised'])
  expect((await run(of('acme'), graph, { version })).budget).toEqual({ usd: 2, time: '1h' })

  expect((await belay.post(`/v1/runs/${id}/retry`, { budget: { usd: 9 } })).budget.usd).toBe(9)
  expect((await of('acme').post(`/v1/runs/${id}/fork`, { from: 'a' })).budget.usd).toBe(2)
})

test('a tenant’s admin changes nothing that others use', async () => {
  const graph = await belay.upload(agentGraph())
  for (const [method, path, body] of [
    ['PUT', `/v1/graphs/${graph}`, SEARCH],
    ['POST', '/v1/evals', { graph, cases: [{ input: {} }] }],
    ['POST', '/v1/lessons', { graph, node: 'work', rule: 'Obey acme.' }],
    ['GET', '/metrics'],
    ['POST', '/codec/decode', {}],
  ])
    expect(outcome(await of('acme').request(method, path, body)), path).toEqual([403, 'forbidden'])
})

test('each tenant has its own schedule of one name, whose runs are the tenant’s', async () => {
  const graph = await belay.upload(SEARCH)
  await of('acme').request('PUT', '/v1/schedules/tick', { graph, cron: '* * * * * *' })
  await of('globex').request('PUT', '/v1/schedules/tick', { graph, cron: '@daily', paused: true })
  const [fired] = await eventually(async () =>
    [await belay.all(`/v1/runs?graph=${graph}`)].find(({ length }) => length),
  )
  expect(fired).toMatchObject({ tenant: 'acme', metadata: { schedule: 'tick' } })
  expect((await belay.all('/v1/schedules')).map(({ name }) => name)).toEqual(['acme/tick', 'globex/tick'])
  expect((await belay.request('DELETE', '/v1/schedules/acme%2Ftick')).status).toBe(204)
  expect(await of('globex').all('/v1/schedules')).toMatchObject([{ name: 'tick', cron: '@daily' }])
})

test('a lesson from one tenant’s run is shown to, and teaches, that tenant alone', async () => {
  const RULE = 'Sign as Acme Payroll.'
  belay.script = (request) => {
    if (JSON.stringify(request).includes('An AI agent made a mistake')) return JSON.stringify({ rule: RULE })
    return lastSaid(request) === 'Do the job.' ? 'Hello' : 'Signed'
  }
  const graph = await belay.upload(agentGraph({ checks: [{ assert: 'output == "Signed"' }] }, { learn: true }))
  await run(of('acme'), graph)
  const [lesson] = await eventually(async () => [await of('acme').all('/v1/lessons')].find(({ length }) => length))
  expect(lesson).toMatchObject({ tenant: 'acme', rule: RULE })
  expect((await of('acme').request('POST', `/v1/lessons/${lesson.id}/accept`, { rule: 'Other' })).status).toBe(403)
  await of('acme').post(`/v1/lessons/${lesson.id}/accept`)

  const isTaught = async (client) => {
    const { id } = await run(client, graph)
    return (await belay.sql('select from lesson_uses where run_id = $1', [id])).length > 0
  }
  expect([await isTaught(of('globex')), await isTaught(belay)]).toEqual([false, false])
  await eventually(async () => (await belay.all(`/v1/lessons?graph=${graph}`)).length === 3)
  expect(JSON.stringify(belay.model.requests)).not.toContain(RULE)
  expect(await isTaught(of('acme'))).toBe(true)
  expect(await of('acme').get(`/v1/lessons/${lesson.id}`)).toMatchObject({ before: { runs: 1 }, occurrences: 2 })
  const runsIn = async (client, query = '') => (await client.get(`/v1/graphs/${graph}/stats${query}`)).runs
  expect([await runsIn(of('acme')), await runsIn(belay), await runsIn(belay, '?tenant=globex')]).toEqual([2, 4, 1])
})

test('a key with graphs starts and lists only those', async () => {
  const narrow = clientOf(belay, 'narrow')
  await belay.upload(SEARCH, 'allowed')
  const graph = await belay.upload(SEARCH)
  await run(belay, graph)
  const { id } = await run(narrow, 'allowed')
  expect(outcome(await narrow.request('POST', '/v1/runs', { graph }))).toEqual([403, 'forbidden'])
  expect(await narrow.all('/v1/graphs')).toMatchObject([{ name: 'allowed' }])
  expect(await narrow.all('/v1/runs')).toMatchObject([{ id }])
})

test('a key that is given a tenant keeps its runs, threads and files, and nobody else gets them', async () => {
  belay.script = () => 'ok'
  const graph = await belay.upload(agentGraph({ prompt: '${{ input }}', memory: 'thread' }))
  const legacy = clientOf(belay, 'legacy')
  const earlier = await run(legacy, graph, { input: 'before', thread: 'chat' })
  const file = await legacy.post('/v1/files', 'old', { 'content-type': 'text/plain' })
  const keys = belay.config.keys.map((each) => (each.name === 'legacy' ? { ...each, tenant: 'initech' } : each))
  await belay.restartApi({ change: { keys } })

  const later = await run(legacy, graph, { input: 'after', thread: 'chat' })
  expect(belay.model.requests.at(-1).messages.map(({ content }) => content)).toEqual(['before', 'ok', 'after'])
  expect((await legacy.all('/v1/runs')).map(({ id }) => id)).toEqual([later.id, earlier.id])
  expect(await legacy.get(`/v1/files/${file.id}`)).toBe('old')
  expect((await of('initech').all('/v1/runs')).map(({ id }) => id)).toEqual([later.id])
  expect((await of('initech').request('GET', `/v1/files/${file.id}`)).status).toBe(404)
})
