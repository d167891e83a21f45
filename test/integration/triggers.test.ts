import { createHmac, randomUUID } from 'node:crypto'
import { Webhook } from 'standardwebhooks'
import { beforeAll, describe, expect, test } from 'vitest'
import { BelayClient } from '../../sdk/index.js'
import { runCommand } from '../cli/command-line.js'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { temporaryFolder } from '../support/folders.js'
import { ALL_ROLES, clientOf, key, outcome } from '../support/keys.js'

const secretOf = (letter) => `whsec_${btoa(letter.repeat(32))}`
const [SECRET, NEXT_SECRET, SHARED] = [secretOf('a'), secretOf('b'), 'a shared secret']
const echo = (more) => ({ graph: 'echo', secret: SECRET, ...more })
const triggers = {
  plain: echo({ secret: [SECRET, NEXT_SECRET] }),
  junk: echo(),
  amount: echo({ input: '${{ double(body.amount) }}' }),
  headers: echo({ input: '${{ headers }}' }),
  late: echo({ graph: 'late', if: "headers['x-kind'] == 'order'", input: '${{ headers }}' }),
  shop: echo({ tenant: '${{ body.shop }}', thread: '${{ body.order }}' }),
  upload: echo({ graph: 'read', input: { file: '${{ files[0] }}', body: '${{ body }}' } }),
  mail: echo({
    graph: 'read',
    files: '${{ body.attachments.map(a, { "name": a.Name, "base64": a.Content }) }}',
    input: { file: '${{ files[0] }}' },
  }),
  issues: echo({
    scheme: 'github',
    secret: SHARED,
    if: "headers['x-github-event'] == 'issues'",
    thread: '${{ body.thread }}',
  }),
  payments: echo({ scheme: 'stripe', secret: SHARED }),
}
const belay = useBelay({
  triggers,
  api: { maxBodyBytes: 100_000 },
  keys: [key('ops', ALL_ROLES), key('app', ['submit']), key('acme', ALL_ROLES, { tenant: 'acme' })],
})
const ECHO = { nodes: { echo: { type: 'value', value: '${{ input }}' } }, output: '${{ nodes.echo }}' }

beforeAll(async () => {
  await belay.upload(ECHO, 'echo')
  const read = { type: 'tool', tool: 'read_upload', args: { id: '${{ input.file.id }}' } }
  await belay.upload({ nodes: { read }, output: '${{ nodes.read }}' }, 'read')
})

async function post(name, body, headers) {
  const reply = await fetch(`${belay.url}/v1/triggers/${name}`, { method: 'POST', body, headers })
  return { status: reply.status, body: await reply.json() }
}
const textOf = (body) => (typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body))
const hmac = (text) => createHmac('sha256', SHARED).update(text).digest('hex')

function send(name, body, { id = randomUUID(), secret = SECRET, at = new Date(), headers } = {}) {
  return post(name, textOf(body), {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(at / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, at, textOf(body)),
    ...headers,
  })
}
const fromGitHub = (body, event = 'issues', id = randomUUID(), type = 'application/json') =>
  post('issues', textOf(body), {
    'content-type': type,
    'x-github-event': event,
    'x-github-delivery': id,
    'x-hub-signature-256': `sha256=${hmac(textOf(body))}`,
  })
const runOf = async (sent) => belay.ended((await sent).body.runId)
const deliveries = (name) => belay.all(`/v1/triggers/${name}/deliveries`)
const deliveryOf = async (name, id) => (await deliveries(name)).find(({ deliveryId }) => deliveryId === id)

describe.concurrent('a delivery', () => {
  test('starts a run that the trigger owns, under either of its secrets', async () => {
    expect(await runOf(send('plain', { a: 1 }, { id: 'first', secret: NEXT_SECRET }))).toMatchObject({
      output: { a: 1 },
      owner: 'key:trigger:plain',
      tenant: null,
      metadata: { trigger: 'plain', deliveryId: 'first' },
    })
    expect(outcome(await send('constructor', {}))).toEqual([404, 'not_found'])
  })

  test('keeps every digit of a long id', async () => {
    const { output } = await runOf(send('plain', '{"id":7312640981234567891,"small":17}'))
    expect(output).toEqual({ id: '7312640981234567891', small: 17 })
  })

  test('can name its tenant and thread, and is refused where the tenant is missing', async () => {
    const [own, other] = await Promise.all(['acme', 'other'].map((shop) => runOf(send('shop', { shop, order: 17 }))))
    expect(own).toMatchObject({ owner: 'tenant:acme', tenant: 'acme', thread: '17' })
    const seen = await Promise.all(
      [own, other].map(({ id }) => clientOf(belay, 'acme').request('GET', `/v1/runs/${id}`)),
    )
    expect(seen.map(({ status }) => status)).toEqual([200, 404])
    for (const shop of [null, '', undefined])
      expect(outcome(await send('shop', { shop, order: 17 }))).toEqual([422, 'expression_failed'])
  })

  test('that was refused starts its run when it is sent again after the mend', async () => {
    const id = randomUUID()
    const attempt = (count, kind = 'order') => send('late', {}, { id, headers: { 'x-kind': kind, 'x-attempt': count } })
    expect(outcome(await attempt('1'))).toEqual([422, 'unknown_graph'])
    expect(await deliveryOf('late', id)).toMatchObject({
      status: 'refused',
      reason: expect.stringContaining('no graph "late"'),
    })
    await belay.upload(ECHO, 'late')
    expect(outcome(await attempt('2', 'other'))).toEqual([409, 'headers_changed'])
    const { runId } = (await attempt('3')).body
    expect(await deliveries('late')).toMatchObject([{ status: 'started', reason: null, runId, arrivals: 3 }])
  })

  test('carries files as its body, in a form, or in base64', async () => {
    const form = new FormData()
    form.set('subject', 'Lease')
    form.set('scan', new File(['from a form'], 'scan.txt', { type: 'text/plain' }))
    const encoded = new Response(form)
    const typed = (type) => ({ headers: { 'content-type': type } })
    const attachments = ['from base64', 'not used'].map((text) => ({ Name: 'a.txt', Content: btoa(text) }))
    const runs = await Promise.all([
      runOf(send('upload', 'from the body', typed('text/csv'))),
      runOf(send('upload', Buffer.from(await encoded.arrayBuffer()), typed(encoded.headers.get('content-type')))),
      runOf(send('mail', { attachments })),
    ])
    expect(runs.map(({ output }) => output)).toEqual(['from the body', 'from a form', 'from base64'])
    expect(runs[1].input.body).toMatchObject({
      subject: 'Lease',
      scan: { name: 'scan.txt', type: 'text/plain', size: 11 },
    })
    expect(await belay.sql(`select from file_owners where owner = 'key:trigger:mail'`)).toHaveLength(1)
    const { body } = await send('mail', { attachments: [...attachments, { Name: 'a', Content: 'data:,no' }] })
    expect(body.detail).toContain('files[2].base64: is not base64')
  })

  test.for([
    ['application/x-www-form-urlencoded', (bytes) => `to=${bytes.toString('hex').replace(/../g, '%$&')}`],
    [
      'multipart/form-data; boundary=b',
      (bytes) => `--b\r\nContent-Disposition: form-data; name="to"\r\n\r\n${bytes.toString('latin1')}\r\n--b--\r\n`,
    ],
  ])('as %s keeps its text exactly, or is refused', async ([type, formOf]) => {
    const submit = (bytes) => send('plain', Buffer.from(formOf(bytes), 'latin1'), { headers: { 'content-type': type } })
    expect(outcome(await submit(Buffer.from('café', 'latin1')))).toEqual([400, 'bad_encoding'])
    expect((await runOf(submit(Buffer.from('café \ufffd')))).input).toEqual({ to: 'café \ufffd' })
  })

  test('brings no signature, credential or secret into the database', async () => {
    const headers = { authorization: 'Basic abc', cookie: 'a=b', 'x-api-key': 'abc', 'x-source': 'crm' }
    const { input } = await runOf(send('headers', {}, { headers, id: `id ${SHARED}` }))
    expect(input['x-source']).toBe('crm')
    expect(Object.keys(input).filter((name) => /auth|cookie|key|signature/.test(name))).toEqual([])
    expect(await deliveries('headers')).toMatchObject([{ deliveryId: 'id [SECRET]' }])
  })

  test('from Stripe is known by its event, whatever else changes between tries', async () => {
    const fromStripe = (event, t = Math.floor(Date.now() / 1000)) =>
      post('payments', textOf(event), {
        'stripe-signature': `t=${t},v1=${'0'.repeat(64)},v1=${hmac(`${t}.${textOf(event)}`)}`,
      })
    const { id } = await runOf(fromStripe({ id: 'evt_1', pending_webhooks: 2 }))
    expect((await fromStripe({ id: 'evt_1', pending_webhooks: 1 })).body).toEqual({ status: 'repeated', runId: id })
    expect(outcome(await fromStripe({ id: 'evt_2' }, 1_700_000_000))).toEqual([401, 'bad_timestamp'])
  })

  test('from GitHub may be a form, and a ping starts nothing', async () => {
    const event = { thread: randomUUID() }
    const form = new URLSearchParams({ payload: textOf(event) }).toString()
    expect((await runOf(fromGitHub(form, 'issues', 'f', 'application/x-www-form-urlencoded'))).input).toEqual(event)
    await fromGitHub({ zen: 'Hello.' }, 'ping', 'p')
    expect(await deliveryOf('issues', 'p')).toMatchObject({ status: 'ignored', code: 'ping' })
  })

  test('that a filter passed over cannot be relabelled to get through', async () => {
    const [event, id] = [{ thread: randomUUID() }, randomUUID()]
    expect(await fromGitHub(event, 'push', id)).toEqual({ status: 200, body: { status: 'ignored', runId: null } })
    for (const again of [id, randomUUID()])
      expect(outcome(await fromGitHub(event, 'issues', again))).toEqual([409, 'headers_changed'])
    expect(await deliveryOf('issues', id)).toMatchObject({ status: 'ignored', code: 'filtered', arrivals: 3 })
    expect(await belay.all(`/v1/runs?thread=${event.thread}`)).toEqual([])
  })
})

test('copies start one run: at once, under new ids, after a deploy and after the run is deleted', async () => {
  const [event, id] = [{ thread: randomUUID() }, randomUUID()]
  const copies = () => [fromGitHub(event, 'issues', id), send('plain', event, { id })]
  const replies = await Promise.all(Array.from({ length: 8 }, copies).flat())
  const runIds = [...new Set(replies.map(({ body }) => body.runId))]
  expect([replies.filter(({ status }) => status === 202).length, runIds.length]).toEqual([2, 2])
  expect((await fromGitHub(event)).body).toEqual({ status: 'repeated', runId: runIds[0] })

  for (const runId of runIds) {
    await belay.ended(runId)
    expect((await belay.request('DELETE', `/v1/runs/${runId}`)).status).toBe(204)
  }
  const moved = { ...triggers.plain, tenant: 'acme', input: { other: true } }
  await belay.restartApi({ change: { triggers: { ...triggers, plain: moved } } })
  await eventually(() => belay.get('/healthz').catch(() => false))
  for (const reply of await Promise.all([...copies(), fromGitHub(event)]))
    expect(reply).toEqual({ status: 200, body: { status: 'repeated', runId: null } })
  expect(await belay.all(`/v1/runs?thread=${event.thread}`)).toEqual([])
})

test("a refusal's reason, which may quote the body, goes after 30 days or a shorter retention", async () => {
  const ages = ['31 days', '8 days', '6 days']
  for (const age of ages) {
    await send('amount', { amount: 'private' }, { id: age })
    await belay.sql('update trigger_deliveries set last_at = now() - $1::text::interval where delivery_id = $1', [age])
  }
  const quoting = async () => (await deliveries('amount')).filter(({ reason }) => reason?.includes('private'))
  for (const [retention, kept] of [
    [undefined, ['6 days', '8 days']],
    ['7d', ['6 days']],
  ]) {
    await belay.restartApi({ change: { retention } })
    await eventually(async () => (await quoting().catch(() => ages)).length <= kept.length)
    expect((await quoting()).map(({ deliveryId }) => deliveryId)).toEqual(kept)
  }
  expect(await deliveryOf('amount', '8 days')).toMatchObject({ code: 'expression_failed', reason: null })
  expect((await send('amount', { amount: '5' }, { id: '8 days' })).status).toBe(202)
})

test('unsigned requests are refused, and share one row for each reason', async () => {
  const junk = () => [
    post('junk', randomUUID()),
    send('junk', {}, { secret: NEXT_SECRET }),
    send('junk', {}, { at: new Date(0) }),
    post('junk', 'x'.repeat(100_001)),
  ]
  const replies = await Promise.all(Array.from({ length: 10 }, junk).flat())
  const expected = [
    [401, 'missing_signature'],
    [401, 'bad_signature'],
    [401, 'bad_timestamp'],
    [413, 'too_large'],
  ]
  expect(replies.map(outcome)).toEqual(Array(10).fill(expected).flat())
  const rows = (await deliveries('junk')).map(({ code, signed, arrivals, deliveryId }) => [
    code,
    signed,
    arrivals,
    deliveryId,
  ])
  expect(rows.sort()).toEqual(expected.map(([, code]) => [code, false, 10, null]).sort())
})

test('the operator alone sees deliveries, also in the SDK and the CLI', async () => {
  await send('shop', '{ "shop": ', { id: 'cut' })
  const sdk = new BelayClient({ url: belay.url, key: 'ops-secret' })
  const { data } = await sdk.listTriggers()
  expect(data.find(({ name }) => name === 'shop')).toMatchObject({ scheme: 'standard', latest: { deliveryId: 'cut' } })
  expect(JSON.stringify(data)).not.toMatch(/whsec_|shared secret/)
  expect((await sdk.listDeliveries('shop', { status: 'refused', limit: 1 })).data).toMatchObject([
    { code: 'malformed_json' },
  ])
  const env = { BELAY_URL: belay.url, BELAY_KEY: 'ops-secret', NO_COLOR: '1' }
  const cli = async (...args) => (await runCommand(['triggers', ...args], { cwd: temporaryFolder(), env })).stdout
  expect(await cli()).toMatch(/shop +echo +standard +refused/)
  expect(await cli('shop')).toMatch(/cut +refused +1 +The body is not valid JSON/)
  for (const name of ['app', 'acme'])
    for (const path of ['/v1/triggers', '/v1/triggers/shop/deliveries'])
      expect((await clientOf(belay, name).request('GET', path)).status).toBe(403)
})
