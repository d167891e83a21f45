import { expect, test } from 'vitest'
import { latch } from '../support/agent-script.js'
import { useBelay } from '../support/belay.js'
import { ALL_ROLES, clientOf, key } from '../support/keys.js'
import { refusing, tool, untilUndone, useShop } from '../support/shop.js'

const shop = useShop({ reserve: { undo: { tool: 'release' } } })
const belay = useBelay({
  tools: shop.tools,
  tenants: { poor: { budget: { tokens: 10 } }, narrow: { concurrency: 1 } },
  keys: [
    key('ops', ALL_ROLES),
    key('app', [...ALL_ROLES, 'delegate']),
    key('plain', ['submit']),
    key('reader', ['read']),
    key('listed', ALL_ROLES, { graphs: ['other'] }),
  ],
})
const as = (name, actingFor) => clientOf(belay, name, actingFor)
const idsOf = (matches) => matches.map(({ id }) => id)
const preview = (filter, client = belay) => client.post('/v1/runs/retry?dryRun=true', filter)
const attemptsOf = (ids) => Promise.all(ids.map(async (id) => (await belay.ended(id)).attempt))

async function retry(filter, client = belay) {
  const { failedBefore } = await preview(filter, client)
  return client.post('/v1/runs/retry', { ...filter, failedBefore })
}

/** A graph whose runs fail until `ship` is mended. Its error holds NUL, which SQL cannot look past. */
function failingGraph(more = {}) {
  shop.ship.behave = refusing('The depot is shut\u0000')
  return belay.upload({ nodes: { ship: tool('ship'), ...more } })
}

/** One run for each client, in that order. */
async function failedRuns(graph, ...clients) {
  const ids = []
  for (const client of clients) ids.push((await client.post('/v1/runs', { graph })).id)
  await Promise.all(ids.map(belay.ended))
  return ids
}

test('a dry run changes nothing, and the runs that it lists are then retried', async () => {
  const [graph, other] = [await failingGraph(), await failingGraph()]
  const [ids, others] = await Promise.all([failedRuns(graph, belay, belay), failedRuns(other, belay)])
  shop.ship.reset()

  const listed = await preview({ graph })
  expect(listed).toMatchObject({
    retried: ids.map((id) => ({ id, graph, code: 'tool_failed' })),
    skipped: [],
    next: null,
  })
  expect(await attemptsOf(ids)).toEqual([1, 1])
  expect(await belay.post('/v1/runs/retry', { graph, failedBefore: listed.failedBefore })).toEqual(listed)
  expect(await Promise.all(ids.map(belay.ended))).toMatchObject(Array(2).fill({ status: 'succeeded', attempt: 2 }))
  expect(await belay.events(ids[0], 'run.retried')).toMatchObject([{ data: { by: 'ops' } }])
  expect(await attemptsOf(others)).toEqual([1])
})

test('it goes by code, reason and time, and leaves out the runs that Belay made for itself', async () => {
  const graph = await failingGraph()
  const [early] = await failedRuns(graph, belay)
  const { failedBefore: between } = await preview({ graph })
  const [late, own] = await failedRuns(graph, belay, belay)
  await belay.sql(`update runs set purpose = 'trial' where id = $1`, [own])
  const found = async (filter) => idsOf((await preview({ graph, ...filter })).retried)

  expect(await found({ code: 'tool_failed' })).toEqual([early, late])
  expect(await found({ code: 'model_failed' })).toEqual([])
  expect(await found({ reason: 'unavailable' })).toEqual([])
  expect(await found({ failedAfter: between })).toEqual([late])
  expect(await found({ failedBefore: between })).toEqual([early])
})

test('a request that is sent again, at once or after the runs have failed again, retries each once', async () => {
  const graph = await failingGraph()
  const ids = await failedRuns(graph, belay, belay, belay)
  const request = { graph, failedBefore: (await preview({ graph })).failedBefore }
  const replies = await Promise.all([1, 2, 3].map(() => belay.post('/v1/runs/retry', request)))
  expect(idsOf(replies.flatMap(({ retried }) => retried)).sort()).toEqual(ids.toSorted())
  expect(await attemptsOf(ids)).toEqual([2, 2, 2])
  expect(await belay.post('/v1/runs/retry', request)).toMatchObject({ retried: [], skipped: [] })
})

test('it goes on page by page, also past thousands of runs that do not match', async () => {
  const graph = await failingGraph()
  const early = await failedRuns(graph, belay, belay, belay)
  await belay.sql(
    `insert into runs (id, origin, graph, version, program, caller, idempotency_scope, owner, submitter, input, metadata, budget,
       admitted, state, error, ended_at, summarised_attempt)
     select 'copy' || n, 'copy' || n, graph, version, program, caller, idempotency_scope, owner, submitter, input, metadata, budget,
       admitted, state, '{"code":"stuck","node":null,"message":""}', ended_at, attempt from runs, generate_series(1, 2100) as n where id = $1`,
    [early[0]],
  )
  const late = await failedRuns(graph, belay)
  const request = {
    graph,
    code: 'tool_failed',
    limit: 2,
    failedBefore: (await preview({ graph, limit: 1 })).failedBefore,
  }
  const pages = []
  for (let after; after !== null; ) {
    const { retried, next } = await belay.post('/v1/runs/retry', { ...request, after })
    pages.push(idsOf(retried))
    after = next
  }
  expect(pages).toEqual([early.slice(0, 2), early.slice(2), late])
  await attemptsOf([...early, ...late])
})

test('a caller retries only what they could retry one by one', async () => {
  const graph = await failingGraph()
  const [ann, bob, globex] = [
    { user: 'ann', tenant: 'acme' },
    { user: 'bob', tenant: 'acme' },
    { tenant: 'globex' },
  ].map((who) => as('app', who))
  const ids = await failedRuns(graph, ann, bob, globex, as('plain'))
  const { endedAt } = await belay.ended(ids[0])
  const found = async (client) => idsOf((await preview({ graph }, client)).retried)

  expect(await found(belay)).toEqual(ids)
  expect(await found(as('app', { tenant: 'acme' }))).toEqual(ids.slice(0, 2))
  expect(await found(globex)).toEqual([ids[2]])
  expect(await found(as('plain'))).toEqual([ids[3]])
  expect((await retry({ failedAfter: endedAt }, as('listed'))).retried).toEqual([])
  for (const name of ['listed', 'reader'])
    expect((await as(name).request('POST', '/v1/runs/retry?dryRun=true', { graph })).status).toBe(403)
  await retry({ graph }, ann)
  expect(await attemptsOf(ids)).toEqual([2, 1, 1, 1])
})

test("a tenant's spending limit skips its runs, and its cap queues them", async () => {
  const graph = await failingGraph({ ask: { type: 'approval', needs: ['ship'] } })
  const [poor, narrow] = ['poor', 'narrow'].map((tenant) => as('app', { tenant }))
  const [broke, first, second] = await failedRuns(graph, poor, narrow, narrow)
  await belay.sql(
    `insert into tenant_spending values ('poor', now() at time zone 'UTC', 10, 0) on conflict (tenant, day) do update set tokens = 10`,
  )
  shop.ship.reset()

  const reply = await retry({ graph })
  expect(reply).toMatchObject({
    retried: [{ id: first }, { id: second }],
    skipped: [{ id: broke, cause: 'spending_limit' }],
  })
  await belay.pending(first)
  expect((await belay.get(`/v1/runs/${second}`)).status).toBe('queued')
})

test.each([
  ['a gate', { ask: { type: 'approval', needs: ['look'] }, ship: tool('ship', {}, { needs: ['ask'] }) }, 'rejected'],
  ['an escalation', { ship: tool('ship', {}, { onError: 'escalate' }) }, 'tool_failed'],
])('a run that a person rejected at %s is retried only with overrule', async (_, nodes, code) => {
  const graph = await failingGraph({ look: tool('look'), ...nodes })
  const { id } = await belay.post('/v1/runs', { graph })
  await belay.decideNext(id, 'reject')
  await belay.ended(id)
  expect(await retry({ graph, code })).toMatchObject({ retried: [], skipped: [{ id, code, cause: 'rejected' }] })
  expect(await retry({ graph, overrule: true })).toMatchObject({ retried: [{ id }], skipped: [] })
  await belay.pending(id)
})

test('a rejection that the graph has dealt with does not keep a run from being retried', async () => {
  const graph = await failingGraph({ ask: { type: 'approval', onReject: 'ship' } })
  const { id } = await belay.post('/v1/runs', { graph })
  await belay.decideNext(id, 'reject')
  await belay.ended(id)
  expect(await preview({ graph })).toMatchObject({ retried: [{ id }], skipped: [] })
})

test('a run that is being undone is skipped, and so is one that a person has had undone', async () => {
  const graph = await failingGraph({ reserve: tool('reserve'), ship: tool('ship', {}, { needs: ['reserve'] }) })
  const [id] = await failedRuns(graph, belay)
  const released = latch()
  shop.release.behave = () => released.then(() => 'released')
  await belay.post(`/v1/runs/${id}/undo`)
  expect((await retry({ graph, overrule: true })).skipped).toMatchObject([{ id, cause: 'undoing' }])
  released.open()
  await untilUndone(belay, id)
  expect((await retry({ graph })).skipped).toMatchObject([{ id, cause: 'undone' }])
  expect((await preview({ graph, overrule: true })).retried).toMatchObject([{ id }])
})

test.each([
  [{}, /at least one of graph/],
  [{ failedBefore: '2020-01-01T00:00:00Z' }, /at least one of graph/],
  [{ graph: 'job' }, /failedBefore: Required.*It is now/],
  [{ graph: 'job', failedBefore: '2999-01-01T00:00:00Z' }, /failedBefore: Must not be in the future/],
  [{ failedAfter: '2021-01-01T00:00:00Z', failedBefore: '2020-01-01T00:00:00Z' }, /failedAfter: Must not be later/],
  [{ failedAfter: 'yesterday' }, /failedAfter: Not a time/],
  [{ grpah: 'job' }, /grpah/],
])('%j is refused', async (filter, detail) => {
  const { status, body } = await belay.request('POST', '/v1/runs/retry', filter)
  expect([status, body.detail]).toEqual([422, expect.stringMatching(detail)])
})

test('a retry, an undo, an eval and a lesson act once for each Idempotency-Key, also when sent at the same time', async () => {
  const twice = (path, body, client = belay) =>
    Promise.all([1, 2].map(() => client.post(path, body, { 'idempotency-key': 'press-1' })))
  shop.ship.behave = refusing('No courier')
  const { id } = await belay.run({
    nodes: { reserve: tool('reserve'), ship: tool('ship', {}, { needs: ['reserve'] }) },
  })
  await twice(`/v1/runs/${id}/retry`, {})
  await belay.ended(id)
  await twice(`/v1/runs/${id}/undo`)
  await untilUndone(belay, id)
  await twice(`/v1/runs/${id}/retry`, {})
  expect(await attemptsOf([id])).toEqual([2])
  const other = await belay.request(
    'POST',
    `/v1/runs/${id}/retry`,
    { budget: { usd: 1 } },
    { 'idempotency-key': 'press-1' },
  )
  expect(other.body.code).toBe('idempotency_key_reused')

  // Another caller's key of the same name is their own. Their retry reserves again, and the old undo leaves that alone.
  await twice(`/v1/runs/${id}/retry`, {}, as('app'))
  expect(await attemptsOf([id])).toEqual([3])
  await twice(`/v1/runs/${id}/undo`)
  await untilUndone(belay, id)
  expect([shop.reserve.calls.length, shop.release.calls.length]).toEqual([2, 1])

  const graph = await belay.upload({ nodes: { draft: { type: 'agent', prompt: 'Write' } } })
  for (const [path, body] of [
    ['/v1/evals', { graph, cases: [{}] }],
    ['/v1/lessons', { graph, node: 'draft', rule: 'Be brief.' }],
  ]) {
    const [first, second] = idsOf(await twice(path, body))
    expect([second, ...idsOf(await belay.all(`${path}?graph=${graph}`))]).toEqual([first, first])
  }
})
