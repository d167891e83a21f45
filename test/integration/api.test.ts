import { Validator } from '@seriousme/openapi-schema-validator'
import { createParser } from 'eventsource-parser'
import { describe, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'

const echo = spyTool('echo', 'read')
const belay = useBelay({ tools: [echo.definition] })

const GREETING = {
  input: { type: 'object', required: ['name'], properties: { name: { type: 'string' } } },
  nodes: { hello: { type: 'value', value: 'Hello, ${{ input.name }}.' } },
}
const GATED = { nodes: { before: { type: 'tool', tool: 'echo' }, ask: { type: 'approval', needs: ['before'] } } }
const raw = (body, type = 'application/json') => belay.request('POST', '/v1/runs', body, { 'content-type': type })

test('the OpenAPI document is valid 3.1', async () => {
  const validator = new Validator()
  expect(await validator.validate(await belay.get('/openapi.json'))).toEqual({ valid: true })
  expect(validator.version).toBe('3.1')
  expect(validator.resolveRefs().paths).toHaveProperty(['/v1/schedules/{name}', 'put', 'requestBody'])
})

test("the document's patterns use no Unicode property classes, which many languages' clients cannot read", async () => {
  const patterns = []
  JSON.stringify(await belay.get('/openapi.json'), (key, value) => {
    if (key === 'pattern' && typeof value === 'string') patterns.push(value)
    return value
  })
  expect(patterns).not.toEqual([])
  expect(patterns.filter((pattern) => /\\p\{/i.test(pattern))).toEqual([])
})

test.each([
  ['a\u0000b', 422],
  ['a\nb', 422],
  ['a\u007fb', 422],
  ['a\u009fb', 422],
  ['user:Zo\u00eb\u00a0\u{1f600} x', 200],
])('the owner %j in a filter gets %i', async (owner, status) => {
  const reply = await belay.request('GET', `/v1/runs?${new URLSearchParams({ owner })}`)
  expect(reply.status).toBe(status)
  if (status === 422) expect(JSON.stringify(reply.body)).toContain('control characters')
})

describe('graphs', () => {
  test('every error comes in one reply, with its path, line and remedy', async () => {
    const source = 'nodes:\n  a: { type: tool, tool: ecoh }\n  b:\n    type: value\n    value: ${{ nodes.c }}\n'
    const { status, headers, body } = await belay.request('PUT', '/v1/graphs/bad', source)
    expect([status, headers.get('content-type'), body.code]).toEqual([
      422,
      expect.stringContaining('application/problem+json'),
      'invalid_graph',
    ])
    expect(body.errors).toMatchObject([
      { path: 'nodes.a.tool', line: 2, remedy: expect.stringContaining('echo') },
      { path: 'nodes.b.value', line: 5 },
    ])
    expect((await belay.request('GET', '/v1/graphs/bad')).status).toBe(404)
  })

  test('a file as Windows saves it has the version of the clean one', async () => {
    const clean = 'nodes:\n  nap: { type: wait, for: 5m }\n'
    const saved = '\uFEFF# A comment\r\nnodes:\r\n  nap: { type: wait, for: 5m }\r\n'
    const put = async (body) =>
      (await (await fetch(`${belay.url}/v1/graphs/nap`, { method: 'PUT', body })).json()).version
    const version = await put(clean)
    expect(version).toMatch(/^\w+$/)
    expect([await put(saved), await put(Buffer.from(saved, 'utf16le'))]).toEqual([version, version])
    expect(await belay.get('/v1/graphs/nap')).toMatchObject({
      version,
      mermaid: expect.stringContaining('nap'),
      versions: [{ version }],
    })
  })

  test('a run keeps the version that it started with, and may name an old one', async () => {
    const saying = (text) => ({
      name: 'pinned',
      nodes: { ask: { type: 'approval' }, say: { type: 'value', value: text, needs: ['ask'] } },
    })
    const first = await belay.run(saying('old'))
    await belay.upload(saying('new'))
    const runs = [
      first,
      await belay.post('/v1/runs', { graph: 'pinned' }),
      await belay.post('/v1/runs', { graph: 'pinned', version: first.graph.version }),
    ]
    for (const { id } of runs) await belay.decideNext(id)
    expect(await Promise.all(runs.map(async ({ id }) => (await belay.ended(id)).output.say))).toEqual([
      'old',
      'new',
      'old',
    ])
  })
})

describe('submissions', () => {
  test.each([
    [{ graph: 'greeting', input: { name: 5 } }, 'invalid_input', 'input.name'],
    [{ graph: 'greeting' }, 'invalid_input', 'input.name'],
    [{ graph: 'greting' }, 'unknown_graph', 'graph'],
    [{ graph: 'greeting', version: 'none' }, 'unknown_graph', 'version'],
    [{ input: {} }, 'invalid_request', 'graph'],
    [{ graph: 'greeting', inptu: {} }, 'invalid_request', 'inptu'],
    [{ graph: 'greeting', budget: { time: 'soon' } }, 'invalid_request', 'budget.time'],
    [{ graph: 'greeting', thread: 'a\u0000b' }, 'invalid_request', 'thread'],
    [{ graph: 'greeting', metadata: [] }, 'invalid_request', 'metadata'],
  ])('%j is refused, naming the field, and starts nothing', async (request, code, path) => {
    await belay.upload(GREETING, 'greeting')
    const { status, body } = await belay.request('POST', '/v1/runs', request)
    expect({ status, body }).toMatchObject({ status: 422, body: { code, errors: [{ path }] } })
    expect(await belay.all('/v1/runs?graph=greeting')).toEqual([])
  })

  test.each([
    ['broken JSON', () => raw('{"graph":'), 400],
    ['no body', () => raw(''), 422],
    ['a form', () => raw('graph=a', 'application/x-www-form-urlencoded'), 415],
    ['a number that would be rounded', () => raw('{"graph":"any","input":{"id":12345678901234567891}}'), 422],
    ['endless nesting', () => raw(`{"graph":"any","input":${'['.repeat(50_000)}${']'.repeat(50_000)}}`), 422],
    ['an unknown run', () => belay.request('GET', '/v1/runs/none?wait=30'), 404],
    ['an id with NUL', () => belay.request('GET', '/v1/runs/a%00b'), 422],
    ['a bad escape', () => belay.request('GET', '/v1/runs/%zz'), 400],
    ['an unknown status', () => belay.request('GET', '/v1/runs?status=done'), 422],
    ['an unknown approval', () => belay.request('POST', '/v1/approvals/none/decision', { decision: 'approve' }), 404],
    ['an unknown route', () => belay.request('GET', '/v1/jobs'), 404],
  ])('%s gets a problem document', async (_, send, status) => {
    // An unknown graph would be a 422 as well.
    await belay.upload(GATED, 'any')
    expect((await send()).body).toMatchObject({ status, code: expect.any(String), detail: expect.any(String) })
  })

  test('one idempotency key gives one run, however many ask at once, and refuses another body', async () => {
    const graph = await belay.upload(GREETING)
    const submit = (name, key = 'order-7') =>
      belay.request('POST', '/v1/runs', { graph, input: { name } }, { 'idempotency-key': key })
    const replies = await Promise.all([submit('a'), submit('a'), submit('a', '"order-7"')])
    expect(new Set(replies.map(({ status, body }) => `${status} ${body.id}`))).toEqual(
      new Set([`202 ${replies[0].body.id}`]),
    )
    expect((await submit('b')).body).toMatchObject({ status: 422, code: 'idempotency_key_reused' })
    expect(await belay.all(`/v1/runs?graph=${graph}`)).toHaveLength(1)
  })

  test('a value is never evaluated a second time', async () => {
    expect((await belay.run(GREETING, { name: '${{ run.id }}' })).output).toEqual({ hello: 'Hello, ${{ run.id }}.' })
  })

  test('runs are listed newest first, in pages, by filter', async () => {
    const graph = await belay.upload(GREETING)
    const ids = []
    for (const name of 'abcde')
      ids.unshift((await belay.settled((await belay.post('/v1/runs', { graph, input: { name } })).id)).id)
    expect((await belay.all(`/v1/runs?graph=${graph}&status=succeeded,failed&limit=2`)).map(({ id }) => id)).toEqual(
      ids,
    )
    expect(await belay.all(`/v1/runs?graph=${graph}&status=waiting`)).toEqual([])
  })

  test('commands that do not fit the state of a run are refused', async () => {
    const { id } = await belay.run(GREETING, { name: 'a' })
    for (const command of ['retry', 'cancel', 'pause', 'signals/x'])
      expect((await belay.request('POST', `/v1/runs/${id}/${command}`)).status).toBe(409)
  })

  test('runs of one thread take turns, and each remembers the last', async () => {
    belay.script = ({ messages }) => messages.map(({ content }) => content[0]).join('')
    const nodes = {
      ask: { type: 'approval', if: 'input.text == "a"' },
      chat: { type: 'agent', prompt: '${{ input.text }}', memory: 'thread', optional: ['ask', 'go'] },
      go: { type: 'value', value: 1 },
    }
    const graph = await belay.upload({ nodes, output: '${{ nodes.chat }}' })
    const runs = []
    for (const [text, thread] of ['at', 'bt', 'ct', 'du'])
      runs.push(await belay.post('/v1/runs', { graph, input: { text }, thread }))
    expect((await belay.ended(runs[3].id)).output).toBe('d')
    expect((await belay.get(`/v1/runs/${runs[1].id}`)).status).toBe('queued')
    await belay.decideNext(runs[0].id)
    expect((await belay.ended(runs[2].id)).output).toBe('aabac')
  })

  test('a run that is accepted while no worker runs is not lost', async () => {
    const graph = await belay.upload(GREETING)
    let run
    await belay.restartWorker({
      meanwhile: async () => (run = await belay.post('/v1/runs', { graph, input: { name: 'a' } })),
    })
    expect([run.status, (await belay.ended(run.id)).status]).toEqual(['queued', 'succeeded'])
  })
})

describe('event streams', () => {
  /** Reads until the stream closes, or up to the event `upTo`. */
  async function follow(id, { from, upTo } = {}) {
    const response = await fetch(`${belay.url}/v1/runs/${id}/events`, {
      headers: { accept: 'text/event-stream', ...(from !== undefined && { 'last-event-id': from }) },
    })
    const events = []
    const parser = createParser({
      onEvent: (event) => events.push({ id: Number(event.id), ...JSON.parse(event.data) }),
    })
    for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      parser.feed(text)
      if (events.length >= upTo) break
    }
    return { status: response.status, events: events.slice(0, upTo) }
  }

  test('a client that reconnects after a restart gets the rest, once each, and then a close', async () => {
    const id = await belay.start(GATED)
    const before = await follow(id, { upTo: 3 })
    await belay.decideNext(id)
    await belay.ended(id)
    await belay.restartApi()

    const stored = (await eventually(() => belay.events(id).catch(() => {}))).map((event) => ({
      id: event.seq,
      ...event,
    }))
    expect([...before.events, ...(await follow(id, { from: '3' })).events]).toEqual(stored)
    expect((await follow(id, { from: '-1' })).events).toEqual(stored)
    expect(await follow(id, { from: String(stored.length) })).toEqual({ status: 204, events: [] })
  })

  test('a stream follows a run as it goes, in the order of cause and effect', async () => {
    const id = await belay.start(GATED)
    const following = follow(id)
    await belay.settled(id)
    await belay.decideNext(id)
    expect((await following).events.map(({ type, node }) => [type, node].join(' ').trim())).toEqual([
      ...[
        'run.queued',
        'run.started',
        'node.started before',
        'tool.started before',
        'tool.called before',
        'node.succeeded before',
      ],
      ...[
        'node.started ask',
        'approval.requested ask',
        'run.waiting',
        'approval.decided ask',
        'node.succeeded ask',
        'run.succeeded',
      ],
    ])
  })
})
