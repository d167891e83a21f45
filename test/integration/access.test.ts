import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { get } from 'node:http'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { startApi } from '../../api/main.js'
import { apiClient, eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'

const key = (name, roles, more = {}) => ({ name, key: `${name}-secret`, roles, ...more })
const pay = spyTool('pay', 'irreversible')
const belay = useBelay({
  tools: [pay.definition],
  selfApproval: false,
  api: { maxBodyBytes: 100_000, wrongKeysPerMinute: 1000 },
  keys: [
    key('ops', ['submit', 'approve', 'read', 'admin']),
    key('app', ['submit']),
    key('other-app', ['submit']),
    key('auditor', ['read']),
    key('ui', ['codec']),
    key('slow', ['read'], { requestsPerMinute: 2 }),
    key('small', ['submit'], { maxBodyBytes: 1000 }),
    { name: 'finance', sha256: createHash('sha256').update('finance-secret').digest('hex'), roles: ['approve'] },
  ],
})
const as = (name) => belay.as(`${name}-secret`)
const PAY = { name: 'pay', nodes: { pay: { type: 'tool', tool: 'pay', args: { amount: 5 } } } }
const outcome = ({ status, body }) => [status, body.code]

test('every route but the public ones wants a key', async () => {
  const { paths } = await belay.as(undefined).get('/openapi.json')
  const open = []
  for (const [path, operations] of Object.entries(paths)) {
    for (const method of Object.keys(operations)) {
      const reply = await belay.as('wrong').request(method.toUpperCase(), path.replace(/\{\w+\}/g, 'x'))
      if (reply.status === 401) expect(reply.headers.get('www-authenticate')).toBe('Bearer')
      else open.push(path)
    }
  }
  expect(open).toContain('/healthz')
  expect(open.filter((path) => path.startsWith('/v1/'))).toEqual(['/v1/callbacks/{token}', '/v1/triggers/{name}'])
})

test("roles say what a key may do, and a decision is in the key's name", async () => {
  await belay.upload(PAY)
  const { id } = await as('app').post('/v1/runs', { graph: 'pay' })
  const [approval] = await as('app').pending(id)
  const decision = `/v1/approvals/${approval.id}/decision`
  for (const [name, method, path, body] of [
    ['app', 'PUT', '/v1/graphs/pay', PAY],
    ['app', 'GET', '/v1/runs'],
    ['app', 'POST', decision, { decision: 'approve' }],
    ['app', 'DELETE', `/v1/runs/${id}`],
    ['app', 'PUT', '/v1/schedules/daily', { graph: 'pay', cron: '@daily' }],
    ['other-app', 'GET', `/v1/runs/${id}`],
    ['other-app', 'POST', `/v1/runs/${id}/cancel`],
    ['other-app', 'POST', `/v1/runs/${id}/fork`, { from: 'pay' }],
    ['other-app', 'GET', `/v1/approvals/${approval.id}`],
    ['auditor', 'POST', '/v1/runs', { graph: 'pay' }],
    ['auditor', 'POST', `/v1/runs/${id}/cancel`],
    ['auditor', 'POST', decision, { decision: 'approve' }],
    ['ui', 'GET', '/v1/graphs'],
  ]) {
    expect(outcome(await as(name).request(method, path, body)), `${name} ${method} ${path}`).toEqual([403, 'forbidden'])
  }
  expect((await as('app').post(`/v1/runs/${id}/pause`)).status).toBe('paused')
  expect((await as('ops').post(`/v1/runs/${id}/resume`)).status).not.toBe('paused')
  expect((await as('finance').request('POST', decision, { decision: 'approve', by: 'ops' })).status).toBe(422)
  expect((await as('finance').decide(approval)).decisions).toMatchObject([{ by: 'finance' }])
  expect(await as('app').ended(id)).toMatchObject({ status: 'succeeded', submittedBy: 'app' })
})

test('a key cannot approve its own run, by the API or by a signal, but may reject it', async () => {
  pay.reset()
  const id = await belay.start(PAY)
  const [approval] = await belay.pending(id)
  for (const body of [{ decision: 'approve' }, { decision: 'edit', args: {} }, { decision: 'respond', value: 1 }])
    expect(outcome(await belay.request('POST', `/v1/approvals/${approval.id}/decision`, body))).toEqual([
      403,
      'own_run',
    ])

  await belay.temporal.workflow
    .getHandle(id)
    .signal('decision', { approvalId: approval.id, decision: 'approve', by: 'ops' })
  const answer = await eventually(async () => (await belay.events(id)).find(({ type }) => type.startsWith('signal.')))
  expect(answer).toMatchObject({ type: 'signal.ignored', data: { reason: expect.stringContaining('selfApproval') } })

  await belay.decide(approval, 'reject')
  expect((await belay.ended(id)).error.code).toBe('rejected')
  expect(pay.calls).toEqual([])
})

test('a key over its rate gets 429 and the time to wait, and other keys are not held up', async () => {
  const replies = await Promise.all([1, 2, 3].map(() => as('slow').request('GET', '/v1/graphs')))
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 429])
  const { body, headers } = replies.find(({ status }) => status === 429)
  expect(body).toMatchObject({ code: 'rate_limited', detail: expect.stringContaining('2 requests a minute') })
  expect(Number(headers.get('retry-after'))).toBeGreaterThan(0)
  expect((await as('auditor').request('GET', '/v1/graphs')).status).toBe(200)
})

test.each([
  ['ops', '/v1/runs', 100_000],
  ['small', '/v1/runs', 1000],
  ['small', '/v1/files', 1000],
])('%s gets 413 with the limit for too large a body to %s', async (name, path, limit) => {
  const { status, body } = await as(name).request('POST', path, { graph: 'pay', input: 'x'.repeat(8_000_000) })
  expect([status, body.code, body.detail]).toEqual([413, 'too_large', expect.stringContaining(`${limit} bytes`)])
  expect((await as(name).request('POST', '/v1/files', 'little')).status).toBe(201)
})

test("a body of unstated length is held to the key's limit too", async () => {
  const upload = { method: 'POST', headers: { authorization: 'Bearer small-secret' }, duplex: 'half' }
  const reply = await fetch(`${belay.url}/v1/files`, { ...upload, body: new Blob(['x'.repeat(2_000_000)]).stream() })
  expect(await reply.json()).toMatchObject({ status: 413, detail: expect.stringContaining('1000 bytes') })
})

test('the codec endpoint shows the Temporal UI a stored payload', async () => {
  const text = 'long '.repeat(2000)
  const { id } = await belay.run({ nodes: { a: { type: 'value', value: text } }, output: '${{ nodes.a }}' })
  const stored = await eventually(async () => {
    const { events } = await belay.temporal.workflow.getHandle(id).fetchHistory()
    return events.at(-1).workflowExecutionCompletedEventAttributes?.result.payloads[0]
  })
  const base64 = (bytes) => Buffer.from(bytes).toString('base64')
  const body = { payloads: [{ metadata: { encoding: base64(stored.metadata.encoding) }, data: base64(stored.data) }] }
  expect(Buffer.from(stored.data).toString()).not.toContain('long')

  const origin = belay.env.TEMPORAL_UI_URL
  const ask = (method, path, from = origin) =>
    belay.as(undefined).request(method, path, method === 'POST' ? body : undefined, { origin: from })
  const decoded = await ask('POST', '/codec/ui-secret/decode')
  expect(JSON.parse(atob(decoded.body.payloads[0].data))).toBe(text)
  for (const reply of [decoded, await ask('OPTIONS', '/codec/ui-secret/decode')])
    expect(reply.headers.get('access-control-allow-origin')).toBe(origin)
  expect(
    (await ask('OPTIONS', '/codec/decode', 'https://example.com')).headers.has('access-control-allow-origin'),
  ).toBe(false)
  expect((await ask('POST', '/codec/decode')).status).toBe(401)
  expect((await ask('POST', '/codec/ops-secret/decode')).status).toBe(401)
  expect(await as('auditor').post('/codec/decode', body)).toEqual(decoded.body)
})

test('without keys, Belay serves only loopback, its own host names and its own pages', async () => {
  const config = { ...belay.config, keys: [], selfApproval: true }
  await expect(startApi({ ...belay.settings, host: '0.0.0.0' }, config)).rejects.toThrow('without keys')

  const api = await startApi(belay.settings, config)
  onTestFinished(() => api.stop())
  const from = (origin, path = '/v1/files', body = 'text') => apiClient(api.url).request('POST', path, body, { origin })
  expect((await from(api.url)).status).toBe(201)
  expect(outcome(await from('https://example.com'))).toEqual([403, 'forbidden_origin'])
  expect(outcome(await from(belay.env.TEMPORAL_UI_URL))).toEqual([403, 'forbidden_origin'])
  expect((await from(belay.env.TEMPORAL_UI_URL, '/codec/decode', { payloads: [] })).status).toBe(200)
  const [renamed] = await once(get(`${api.url}/v1/runs`, { headers: { host: 'example.com' } }), 'response')
  expect(await json(renamed)).toMatchObject({ status: 403, code: 'forbidden_host' })
})
