// What is shown of each model call, against what the model's server received. All models are scripted.

import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { createAnthropic } from '@ai-sdk/anthropic'
import pg from 'pg'
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { BelayClient } from '../../sdk/index.js'
import { runCommand } from '../cli/command-line.js'
import { agentGraph, call, calls, inTurn, isSummarising, latch, verdict } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { makePdf, scanPage } from '../support/documents.js'
import { temporaryFolder } from '../support/folders.js'
import { makeImage } from '../support/images.js'
import { ALL_ROLES, clientOf, key } from '../support/keys.js'
import { NATIVE_SERVERS } from '../support/native-models.js'

const API_KEY = 'sk-provider-0a1b2c3d4e'
const MCP_TOKEN = 'mcp-token-5f6a7b8c'
const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='
const TURNS = Number(process.env.BELAY_TEST_TURNS ?? 6)

const look = spyTool('look', 'read')
const pay = spyTool('pay', 'irreversible')
const native = {
  anthropic: await NATIVE_SERVERS.anthropic((...args) => belay.script(...args)),
  gemini: await NATIVE_SERVERS.gemini((...args) => belay.script(...args)),
}
const handed = []
const claude = createAnthropic({ baseURL: `${native.anthropic.url}/v1`, apiKey: API_KEY })('claude-test')
const languageModel = {
  specificationVersion: 'v3',
  provider: 'own',
  modelId: 'claude-test',
  doStream({ abortSignal, includeRawChunks, headers, ...options }) {
    handed.push(JSON.stringify(options))
    return claude.doStream({ ...options, abortSignal, headers })
  },
}
const belay = useBelay((baseUrl) => {
  const secured = { apiKey: API_KEY, headers: { 'x-team': 'header-value' } }
  return {
    tools: [look.definition, pay.definition],
    keys: [
      key('ops', ALL_ROLES),
      key('app', ['submit', 'chat', 'delegate']),
      key('acme', ['submit', 'read'], { tenant: 'acme' }),
      key('shop', ['submit']),
    ],
    models: {
      chat: { baseUrl, model: 'chat-test', ...secured },
      responses: { baseUrl, model: 'responses-test', api: 'responses', ...secured },
      anthropic: { baseUrl: native.anthropic.url, model: 'claude-test', api: 'anthropic', ...secured },
      gemini: { baseUrl: native.gemini.url, model: 'gemini-3-test', api: 'gemini', ...secured },
      handed: { languageModel, headers: secured.headers },
      careful: { baseUrl, model: 'careful', redactPersonalData: true },
      backed: { baseUrl, model: 'backed', fallback: 'anthropic' },
      remote: { baseUrl, model: 'remote', params: { mcp: [{ authorization_token: MCP_TOKEN }], note: API_KEY } },
    },
  }
})
afterAll(() => Promise.all(Object.values(native).map((server) => server.close())))
beforeEach(() => {
  look.reset()
  for (const list of [handed, native.anthropic.texts, native.gemini.texts]) list.length = 0
})

const client = () => new BelayClient({ url: belay.url, key: 'ops-secret' })
const cli = (...args) =>
  runCommand(args, { cwd: temporaryFolder(), env: { BELAY_URL: belay.url, BELAY_KEY: 'ops-secret' } })
const callsOf = (id) => belay.all(`/v1/runs/${id}/model-calls?limit=3`)
const bodiesOf = async (id) => Promise.all((await callsOf(id)).map((each) => client().getModelCallBody(id, each.id)))
const received = () => belay.model.requests.map((body) => JSON.stringify(body))
const upload = ({ bytes, ...file }) => client().uploadFile(bytes, file)
const refusal = (status, error) => ({ status, body: { error } })
/** Text that no compression shortens. */
const noise = (seed, length) =>
  createHash('shake256', { outputLength: length / 2 })
    .update(String(seed))
    .digest('hex')
const storedFor = async (id) =>
  JSON.stringify(
    await belay.sql(
      `select t::text from model_calls t where run_id = $1 union all select t::text from request_parts t where run_id = $1`,
      [id],
    ),
  )

test('each request is shown as it was received, across an edit, a summary, a thread and redaction', async () => {
  const fields = { model: 'careful', instructions: 'You pay bills.', tools: ['look', 'pay'], memory: 'thread' }
  const graph = await belay.upload(agentGraph({ ...fields, prompt: '${{ input.say }}' }))
  const say = (text) => belay.post('/v1/runs', { graph, thread: 'bills', input: { say: text } })
  look.behave = ({ page }) => `Page ${page} \u0000 "é" \ud83d ${noise(page, 3000)}`
  const placeholderIn = (request) => /\[EMAIL_\w+\]/.exec(JSON.stringify(request))[0]
  belay.script = inTurn(
    (request) => calls(['look', { page: 1 }], ['pay', { to: placeholderIn(request), amount: 900 }]),
    call('look', { page: 2 }),
    'Paid.',
    refusal(400, { code: 'context_length_exceeded', message: 'Too long.' }),
    (request) => (isSummarising(request) ? 'I paid 90.' : 'Not asked for a summary.'),
    'It was 90.',
  )
  const first = await say('Pay ann@example.com')
  await belay.decideNext(first.id, 'edit', { args: { to: 'ann@example.com', amount: 90 } })
  await belay.ended(first.id)
  const second = await belay.ended((await say('How much?')).id)
  expect(second.output).toBe('It was 90.')

  const bodies = [...(await bodiesOf(first.id)), ...(await bodiesOf(second.id))]
  expect(bodies).toEqual(received())
  const shown = [...(await callsOf(first.id)), ...(await callsOf(second.id))]
  expect(JSON.stringify([bodies, shown])).not.toContain('ann@example.com')
  const to = placeholderIn(bodies[0])
  expect(shown).toMatchObject([
    {
      source: 'wire',
      reply: { calls: [{ name: 'look' }, { args: { to, amount: 900 } }] },
      changes: { since: null, instructions: 'You pay bills.', added: [{ text: `Pay ${to}` }] },
    },
    {
      changes: {
        kept: 1,
        edited: [{ tool: 'pay' }],
        added: [{ calls: [{}, { args: { to, amount: 90 } }] }, { tool: 'look' }, { tool: 'pay' }],
      },
    },
    { reply: { text: 'Paid.' }, changes: { edited: [], kept: 4, removed: 0 } },
    {
      status: 'failed',
      error: expect.stringContaining('Too long.'),
      changes: { since: { runId: first.id }, kept: 6, added: [{ text: 'Paid.' }, { text: 'How much?' }] },
    },
    { purpose: 'compaction', reply: { text: 'I paid 90.' } },
    { changes: { summarised: true, since: { id: shown[3].id } } },
  ])
  expect((await storedFor(first.id)) + (await storedFor(second.id))).not.toContain(noise(1, 3000))

  const { stdout } = await cli('calls', first.id, shown[1].id)
  expect(stdout).toMatch(/edited by a person: pay.*instructions:\n {2}You pay bills.*result of pay \(new\):/s)
  expect((await cli('calls', second.id)).stdout).toMatch(/turn +careful +failed.*compaction.*a summary in place/s)
  expect((await cli('calls', first.id, shown[1].id, '--body')).stdout).toBe(bodies[1])

  await client().deleteRun(first.id)
  expect(await storedFor(first.id)).toBe('[]')
  const { request } = await client().getModelCall(second.id, shown[3].id)
  expect(request).toMatchObject({
    instructions: 'You pay bills.',
    missing: 7,
    messages: [{ text: 'How much?' }],
  })
  // Its last reply and the record to summarise were first sent by the second run.
  expect(await storedFor(second.id)).not.toMatch(/Paid\.|Pay \[EMAIL/)
  await expect(client().getModelCallBody(second.id, shown[3].id)).rejects.toMatchObject({ status: 410 })
})

test("a deleted run's words and pictures also leave what a later run sent to a fallback", async () => {
  const fields = { model: 'backed', memory: 'thread', prompt: '${{ input.say }}', files: '${{ input.files }}' }
  const graph = await belay.upload(agentGraph(fields))
  const say = async (text, files = []) =>
    (await belay.ended((await belay.post('/v1/runs', { graph, thread: 'scans', input: { say: text, files } })).id)).id
  const picturesOf = (id) => belay.sql('select from request_pictures where run_id = $1', [id])
  belay.script = inTurn('Noted.', refusal(401, { message: 'No.' }), 'Noted.', 'Fine.')
  const letter = { name: 'letter.txt', type: 'text/plain', bytes: Buffer.from('Clinic letter') }
  const first = await say('My diagnosis', [await upload(letter), await upload(await makeImage({ width: 2001 }))])
  const second = await say('Thank you')
  expect(await picturesOf(second)).not.toEqual([])

  await client().deleteRun(first)
  expect(await storedFor(second)).not.toMatch(/diagnosis|Clinic|Noted/)
  expect(await picturesOf(second)).toEqual([])
  for (const { id } of await callsOf(second))
    expect((await client().getModelCall(second, id)).request.messages).toMatchObject([{ text: 'Thank you' }])
  // The second run's reply reads like the deleted one.
  expect(await bodiesOf(await say('Bye'))).toEqual(received().slice(-1))
})

test.each([
  ['chat', received],
  ['responses', received],
  ['anthropic', () => native.anthropic.texts],
  ['gemini', () => native.gemini.texts],
  ['handed', () => handed],
])('%s: the body is kept to the byte and read alike, without keys, headers or files', async (model, sent) => {
  const file = await client().uploadFile(Buffer.from(PNG, 'base64'), { name: 'dot.png', type: 'image/png' })
  const shot = await upload(await makeImage({ name: 'shot.png', grey: 3 }))
  const scan = await upload(makePdf(['Cover', scanPage()], { name: 'scan.pdf' }))
  look.behave = ({ page }) => ({ page, text: noise(page, 400), ...(page === 4 && { shot, scan }) })
  const both = { thinking: 'Hm.', text: 'Looking.', ...calls(['look', { page: 1 }], ['look', { page: 2 }]) }
  belay.script = inTurn(both, call('look', { page: 3 }), call('look', { page: 4 }), 'Done.')
  const { id } = await belay.run(agentGraph({ model, instructions: 'You look.', tools: ['look'], images: [file.id] }))

  expect(await bodiesOf(id)).toEqual(sent())
  const shown = await callsOf(id)
  expect(shown.map(({ changes }) => [changes.kept, changes.removed, changes.settings])).toEqual(
    [0, 1, 4, 6].map((kept) => [kept, 0, []]),
  )
  // A model that takes no PDF is sent a picture of the scanned page.
  const page = ['anthropic', 'gemini'].includes(model) ? scan : { type: 'image/jpeg', pictureOf: id }
  expect(shown[3].changes.added.flatMap(({ files = [] }) => files)).toMatchObject([shot, page])
  expect(await client().getModelCall(id, shown[1].id)).toMatchObject({
    source: model === 'handed' ? 'languageModel' : 'wire',
    bytes: Buffer.byteLength(sent()[1]),
    request: {
      instructions: 'You look.',
      tools: [{ name: 'look', description: 'The look tool.', input: { type: 'object' } }],
      messages: [
        { role: 'user', text: expect.stringContaining('Do the job.'), files: [file] },
        { role: 'assistant', text: 'Looking.', calls: [{ args: { page: 1 } }, { name: 'look', args: { page: 2 } }] },
        ...[1, 2].map((page) => ({ role: 'tool', tool: 'look', text: JSON.stringify(look.behave({ page })) })),
      ],
    },
  })
  const stored = await storedFor(id)
  for (const absent of [API_KEY, 'header-value', PNG, '/9j/', 'JVBERi', noise(1, 400)])
    expect(stored).not.toContain(absent)
  expect(stored.split('Do the job.')).toHaveLength(2)
})

test('failed tries, a fallback and a judge are each listed, and a call that is under way too', async () => {
  const held = latch()
  belay.script = inTurn(
    refusal(401, { message: 'No such key.' }),
    () => held.then(() => 'Draft.'),
    'No verdict.',
    verdict(true),
  )
  const id = await belay.start(agentGraph({ model: 'backed', checks: [{ judge: 'It is good.', model: 'default' }] }))
  await eventually(() => native.anthropic.texts.length > 0)
  expect((await callsOf(id))[1]).toMatchObject({ status: 'running', source: null })
  held.open()
  await belay.ended(id)

  expect(await bodiesOf(id)).toEqual(received().toSpliced(1, 0, native.anthropic.texts[0]))
  expect(await callsOf(id)).toMatchObject([
    { status: 'failed', reply: null, changes: { added: [{ text: 'Do the job.' }] } },
    { model: 'anthropic', status: 'answered', changes: { since: { model: 'backed' }, kept: 1, added: [] } },
    { purpose: 'judge', status: 'failed', reply: { text: 'No verdict.' } },
    { purpose: 'judge', attempt: 2, reply: { text: verdict(true) }, changes: { added: [], removed: 0 } },
  ])
})

test('recording makes no transaction, and waits for Postgres nowhere that a call does not anyway', async () => {
  // A round trip is the statements that a connection is given between two of its answers.
  const [trips, open] = [[], new Map()]
  const { query } = pg.Client.prototype
  const spy = vi.spyOn(pg.Client.prototype, 'query').mockImplementation(function (statement, ...rest) {
    if (!open.has(this)) {
      open.set(this, [])
      trips.push(open.get(this))
      this.connection.once('readyForQuery', () => open.delete(this))
    }
    open.get(this).push(statement.text ?? statement)
    return query.call(this, statement, ...rest)
  })
  onTestFinished(() => spy.mockRestore())
  look.behave = async () => upload(await makeImage())
  belay.script = inTurn(call('look'), refusal(401, { message: 'No.' }), 'Done.')
  await belay.run(agentGraph({ model: 'backed', tools: ['look'], memory: 'thread' }), {}, { thread: 'trips' })

  const records = (text) => /model_calls|request_parts/.test(text)
  const recording = trips.filter((trip) => trip.some(records))
  expect(recording.length).toBeGreaterThanOrEqual(6)
  for (const trip of recording) expect(trip.join('\n')).toMatch(/(into|update|from) (journal|ledger)/)
})

test("a run's calls are for those who may read it, and hold no credential from params", async () => {
  belay.script = () => 'Done.'
  const graph = await belay.upload(agentGraph({ model: 'remote' }))
  const { id } = await clientOf(belay, 'app', { user: 'u1' }).post('/v1/runs', { graph })
  await belay.ended(id)
  const [{ id: callId }] = await callsOf(id)
  expect(received()[0]).toContain(MCP_TOKEN)
  expect((await client().getModelCall(id, callId)).request.settings).toMatchObject({
    mcp: [{ authorization_token: '[hidden]' }],
    note: expect.stringMatching(/^\[SECRET_/),
  })

  const readers = [
    [clientOf(belay, 'app', { user: 'u1' }), 200],
    [clientOf(belay, 'app', { user: 'u1', roles: ['chat'] }), 403],
    [clientOf(belay, 'shop'), 403],
    [clientOf(belay, 'acme'), 404],
  ]
  for (const path of ['', `/${callId}`, `/${callId}/body`])
    for (const [reader, status] of readers)
      expect((await reader.request('GET', `/v1/runs/${id}/model-calls${path}`)).status).toBe(status)
  const own = await clientOf(belay, 'acme').post('/v1/runs', { graph })
  await belay.ended(own.id)
  for (const path of [callId, `${callId}/body`, 'nonsense'])
    expect((await clientOf(belay, 'acme').request('GET', `/v1/runs/${own.id}/model-calls/${path}`)).status).toBe(404)
})

test('what is stored grows with the conversation, and not with its square', async () => {
  look.behave = ({ page }) => noise(page, 5000)
  const bytesAt = async (model, turns) => {
    let turn = 0
    belay.script = () => (++turn > turns ? 'Done.' : { text: noise(-turn, 200), ...call('look', { page: turn }) })
    const { id } = await belay.run(agentGraph({ model, tools: ['look'], limits: { turns: turns + 1 } }))
    const [{ bytes }] = await belay.sql(
      `select (select sum(pg_column_size(t.*)) from model_calls t where run_id = $1)
         + (select sum(pg_column_size(t.*)) from request_parts t where run_id = $1) as bytes`,
      [id],
    )
    const sent = (await callsOf(id)).reduce((sum, each) => sum + each.bytes, 0)
    if (process.env.BELAY_TEST_TURNS) console.log({ model, turns, sent, stored: Number(bytes) })
    return Number(bytes)
  }
  // Anthropic's cache markers move on each turn.
  const [short, long] = [await bytesAt('anthropic', TURNS), await bytesAt('anthropic', 2 * TURNS)]
  expect(long).toBeLessThan(2.1 * short)
  expect(short / TURNS).toBeLessThan(2500)
})

test('a deploy changes no earlier request, and a replayed or kept reply says what it is', async () => {
  const file = join(temporaryFolder(), 'calls.jsonl')
  const deploy = (mode) => {
    const { models } = belay.config
    const changed = { ...models.default, model: 'newer', params: { seed: 1 }, recording: { file, mode } }
    return belay.restartWorker({ change: { models: { ...models, default: changed } } })
  }
  belay.script = inTurn(call('pay'), 'Done.', 'Recorded.')
  const nodes = {
    work: agentGraph({ tools: ['pay'] }).nodes.work,
    after: { type: 'tool', tool: 'look', needs: ['work'] },
  }
  const { id } = await belay.run({ nodes })
  await deploy('record')
  await belay.decideNext(id)
  await belay.ended(id)
  expect(await bodiesOf(id)).toEqual(received())
  expect((await callsOf(id))[1].changes.settings.toSorted()).toEqual(['model', 'seed'])

  const fork = await belay.ended((await client().fork(id, { from: 'after' })).id)
  expect(await client().listModelCalls(fork.id, { node: 'work' })).toEqual({ data: [], next: null, keptFrom: id })

  await belay.run(agentGraph())
  await deploy('replay')
  expect(await callsOf((await belay.run(agentGraph())).id)).toMatchObject([
    { source: 'recording', bytes: null, reply: { text: 'Recorded.' }, changes: { added: [{ text: 'Do the job.' }] } },
  ])
})
