// Finding runs and grouping their failures, through the API, the SDK and the CLI.

import { expect, test } from 'vitest'
import { BelayClient } from '../../sdk/index.js'
import { runCommand } from '../cli/command-line.js'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { temporaryFolder } from '../support/folders.js'
import { ALL_ROLES, clientOf, key } from '../support/keys.js'
import { final, tool, useShop } from '../support/shop.js'

const shop = useShop()
const belay = useBelay({
  tools: shop.tools,
  keys: [
    key('ops', ALL_ROLES),
    key('app', [...ALL_ROLES, 'delegate']),
    key('plain', ['submit']),
    key('others', ['submit', 'approve', 'admin']),
    key('listed', ['read'], { graphs: ['elsewhere'] }),
  ],
})
const ECHO = { nodes: { reply: { type: 'value', value: "${{ 'Re' + 'plied' }}" } } }
const SHIP = { nodes: { ship: tool('ship', { problem: '${{ input.problem }}' }) } }

const sdk = () => new BelayClient({ url: belay.url, key: 'ops-secret' })
const cli = (...args) =>
  runCommand(args, { cwd: temporaryFolder(), env: { BELAY_URL: belay.url, BELAY_KEY: 'ops-secret', NO_COLOR: '1' } })
const idsOf = (runs) => runs.map(({ id }) => id)
const find = async (query, client = belay) => idsOf(await client.all(`/v1/runs?${new URLSearchParams(query)}`))

/** Ended runs, in the order of their requests. */
async function runsOf(definition, requests) {
  const graph = await belay.upload(definition)
  const ids = []
  for (const { client = belay, ...request } of requests)
    ids.push((await client.post('/v1/runs', { graph, ...request })).id)
  await Promise.all(ids.map(belay.settled))
  return { graph, ids }
}

function failWithInput() {
  shop.ship.behave = ({ problem }) => Promise.reject(final(problem))
}

test('a run is found by any part of its input or output, in any script and with any sign', async () => {
  const { graph, ids } = await runsOf(ECHO, [
    { input: { order: 'ORD-2031-48213', to: 'Ann.Lee+shop@example.com', note: 'A late\ndelivery, 100% sure\u0000' } },
    { input: { note: `Привет, 我要退款 STRASSE. O'Brien's 5" nail_gun C:\\tmp. The delivery was late, 100 days.` } },
    { input: { document: `Preamble ${'lorem ipsum '.repeat(100_000)}signature`, order: 'HUGE-9' } },
  ])
  const [order, mixed, huge] = ids
  const cases = [
    [
      [order],
      ['4821', 'ord-2031', 'ann.lee+shop@example.com', '@example', '100%', '%', '"late delivery"', 'sure\u0000'],
    ],
    [[mixed], ['ПРИВ', '退款', '退', 'straße', "o'brien", '5"', '_', '\\', mixed, mixed.slice(0, 8).toUpperCase()]],
    [[huge], ['preamble signature', 'huge-9']],
    [[mixed, order], ['delivery late']],
    [
      [huge, mixed, order],
      ['replied', ' '],
    ],
    [[], ['48214', 'late 退货', '1%e', "'; --", 'orem lorem"', mixed.slice(9, 23)]],
  ]
  for (const [expected, searches] of cases)
    for (const q of searches) expect(await find({ graph, q }), q).toEqual(expected)

  const { data } = await belay.get(`/v1/runs?graph=${graph}`)
  expect(data[0].inputSummary).toMatch(/^document: Preamble lorem .*… · order: HUGE-9$/)
  expect((await belay.get(`/v1/runs/${huge}`)).inputSummary).toBe(data[0].inputSummary)
})

test('metadata, owner and dates narrow it down, and a wrong filter is refused by name', async () => {
  const { graph, ids } = await runsOf(ECHO, [
    { metadata: { customer: 'acme', user: { id: 17 }, tags: ['vip', 'eu'] } },
    { metadata: { customer: 'acme corp' }, client: clientOf(belay, 'app', { user: 'u1' }) },
  ])
  const [first, second] = ids
  const listed = async (query) => idsOf((await sdk().listRuns({ graph, ...query })).data)
  expect(await listed({ metadata: { customer: 'acme' } })).toEqual([first])
  expect(await listed({ metadata: { 'user.id': '17', tags: 'eu' } })).toEqual([first])
  expect(await listed({ metadata: { customer: 'acme corp', tags: 'eu' } })).toEqual([])
  expect(await listed({ metadata: { customer: '' } })).toEqual([])
  expect(await listed({ q: 'acme', owner: 'user:u1' })).toEqual([second])
  const { createdAt, graph: pinned } = await belay.get(`/v1/runs/${second}`)
  expect([await listed({ version: pinned.version }), await listed({ version: 'other' })]).toEqual([[second, first], []])
  expect([await listed({ from: createdAt }), await listed({ to: createdAt })]).toEqual([[second], [first]])
  expect([await listed({ from: '2020-01-01' }), await listed({ to: '2020-01-01' })]).toEqual([[second, first], []])
  expect(await find({ graph, q: '', from: '', to: '' })).toEqual([second, first])

  const wrong = {
    'metadata.__proto__=1': 'metadata.__proto__',
    'from=yesterday': 'from',
    'customer=acme': 'customer',
    'metadata.a=1&metadata.a=2': 'metadata.a',
  }
  for (const [query, path] of Object.entries(wrong))
    expect(await belay.request('GET', `/v1/runs?${query}`)).toMatchObject({ status: 422, body: { errors: [{ path }] } })

  const { stdout } = await cli('runs', '--search', 'ACME', '--metadata', 'customer=acme', '--from', '2020-01-01')
  expect(stdout.trim().split('\n').slice(1)).toEqual([expect.stringMatching(`^${first} .* customer: acme`)])
  expect((await cli('runs', second.slice(0, 8), '--json')).json.id).toBe(second)
  expect(await cli('runs', '--metadata', 'acme')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('name=value'),
  })
})

test('nobody finds by what they may not read, and a deleted run is gone from the index', async () => {
  failWithInput()
  const [acme, globex] = ['acme', 'globex'].map((tenant) => clientOf(belay, 'app', { tenant }))
  const request = { input: { problem: 'Hushed up' }, metadata: { secret: 'yes' } }
  const { ids } = await runsOf(SHIP, [{ ...request, client: acme }, request])
  expect(await find({ q: 'hushed' })).toEqual(ids.toReversed())
  expect(await find({ q: 'hushed' }, acme)).toEqual([ids[0]])
  expect((await acme.get('/v1/failures?q=hushed')).data).toMatchObject([{ runs: 1, example: { id: ids[0] } }])
  for (const query of ['q=hushed', `q=${ids[0]}`, 'metadata.secret=yes', 'tenant=acme&q=hushed'])
    for (const path of ['/v1/runs', '/v1/failures']) {
      for (const client of [globex, clientOf(belay, 'listed')])
        expect(await client.get(`${path}?${query}`)).toEqual({ data: [], next: null })
      expect((await clientOf(belay, 'others').request('GET', `${path}?${query}`)).status).toBe(403)
    }
  const probe = { code: 'tool_failed', q: 'hushed' }
  expect(await clientOf(belay, 'plain').post('/v1/runs/retry?dryRun=true', probe)).toMatchObject({
    retried: [],
    skipped: [],
  })

  for (const id of ids) await belay.request('DELETE', `/v1/runs/${id}`)
  expect(await belay.sql(`select from run_search where searched_text like '%hushed%'`)).toEqual([])
})

test('failures are grouped by cause, and a retry takes just the runs that a group counted', async () => {
  failWithInput()
  const request = (problem, region = 'eu') => ({ input: { problem }, metadata: { region } })
  const { graph, ids } = await runsOf(SHIP, [
    request('Depot 7 has no order A-1042'),
    request('The address is not valid'),
    request('Depot 12 has no order B-9'),
    request('Depot 1 has no order C-33', 'us'),
  ])
  const { data: groups } = await sdk().listFailures({ graph })
  expect(groups).toMatchObject([
    {
      runs: 3,
      code: 'tool_failed',
      node: 'ship',
      pattern: 'ship failed: Depot … has no order …',
      example: { id: ids[3] },
    },
    { runs: 1, example: { id: ids[1] } },
  ])
  expect(await belay.all(`/v1/failures?graph=${graph}&limit=1`)).toEqual(groups)
  const [{ id: group }] = groups
  expect((await belay.get(`/v1/runs/${ids[0]}`)).failureGroup).toBe(group)
  expect(await find({ group })).toEqual([ids[3], ids[2], ids[0]])
  expect(await find({ graph, q: '"failed: the address"', code: 'tool_failed' })).toEqual([ids[1]])
  expect(await find({ graph, code: 'timeout' })).toEqual([])

  shop.ship.reset()
  const flags = ['--metadata', 'region=eu']
  expect((await cli('failures', ...flags)).stdout).toMatch(new RegExp(`^${group} +2 +${graph} +ship`, 'm'))
  expect(idsOf((await cli('retry-all', '--group', group, ...flags, '--json')).json.retried)).toEqual([ids[0], ids[2]])
  expect((await Promise.all(ids.map(belay.ended))).map(({ attempt }) => attempt)).toEqual([2, 1, 2, 1])
  expect(await find({ group })).toEqual([ids[3]])
  expect(await find({ graph, q: '"failed: depot"' })).toEqual([ids[3]])
  expect(await find({ graph, q: 'depot', status: 'succeeded,waiting' })).toEqual([ids[2], ids[0]])
})

test('a trial is listed only when it is asked for, and says what it is', async () => {
  const graph = await belay.upload(ECHO)
  const { id } = await belay.post('/v1/evals', { graph, trials: 1, cases: [{ input: { word: 'rehearsal' } }] })
  await sdk().waitForEval(id)
  const [trial] = await belay.all(`/v1/runs?purpose=trial&metadata.evalId=${id}`)
  expect(trial).toMatchObject({ purpose: 'trial', inputSummary: 'word: rehearsal' })
  expect([await find({ graph }), await find({ q: 'rehearsal' }), await find({ q: trial.id })]).toEqual([
    [],
    [],
    [trial.id],
  ])
})

test('pages go on across blocks of the index, and a search says so while it may be missing runs', async () => {
  const { graph, ids } = await runsOf(ECHO, [{}])
  // Runs 3,000 apart, some of them in one block, and then a wide gap.
  const copy = (first, last, step) =>
    `insert into runs (id, seq, origin, graph, version, program, caller, idempotency_scope, owner, submitter, input, metadata, budget,
       admitted, state, summarised_attempt) overriding system value
     select 'copy' || n, n, 'copy' || n, graph, version, program, caller, '', owner, submitter, to_json('copy ' || n % 2), metadata, budget,
       admitted, state, attempt from runs, generate_series(${first}, ${last}, ${step}) as n where id = '${ids[0]}'`
  await belay.sql(`${copy(8191, 41_000, 3001)}; ${copy(8192, 8192, 1)}; ${copy(9e8, 9e8, 1)}`)
  const even = [9e8, 35_200, 29_198, 23_196, 17_194, 11_192, 8192].map((n) => `copy${n}`)
  for (const limit of [1, 3, 50]) expect(await find({ graph, q: '"copy 0"', limit })).toEqual(even)

  // An indexer that takes nothing out of the backlog is one that cannot catch up.
  await belay.sql(`create rule keep as on delete to run_search_backlog do instead nothing;
    insert into run_search_backlog (seq) select generate_series(1000, 1300)`)
  const retry = belay.request('POST', '/v1/runs/retry?dryRun=true', { graph, q: 'copy' })
  expect(await belay.get('/v1/runs?q=copy')).toMatchObject({ incomplete: true })
  expect((await retry).status).toBe(503)
  await belay.sql('drop rule keep on run_search_backlog')
  await eventually(async () => !('incomplete' in (await belay.get('/v1/runs?q=copy'))))
})
