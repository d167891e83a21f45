import { describe, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { ALL_ROLES, outcome } from '../support/keys.js'

const LISTED = 'https://app.example.com'
const OTHERS = ['https://app.example.com.example.org', 'http://app.example.com', 'https://app.example.com:444', 'null']
const belay = useBelay({ api: { cors: [LISTED] } })
const from = (origin, key) => belay.as(key, { origin })
const allowed = ({ headers }) => headers.get('access-control-allow-origin')
const preflight = (origin, path) =>
  from(origin).request('OPTIONS', path, undefined, {
    'access-control-request-method': 'POST',
    'access-control-request-headers': 'authorization, content-type',
  })

describe.each([
  ['without keys', undefined],
  ['with keys', 'ops-secret'],
])('%s', (_, key) => {
  test('a listed origin may call, follow a stream and read a refusal', async () => {
    if (key) {
      await belay.restartApi({ change: { keys: [{ name: 'ops', key, roles: ALL_ROLES }] } })
      await eventually(() => belay.get('/healthz').catch(() => false))
    }
    for (const path of ['/v1/runs', '/mcp']) {
      const reply = await preflight(LISTED, path)
      expect([reply.status, allowed(reply)]).toEqual([204, LISTED])
      expect(reply.headers.get('access-control-allow-headers')).toBe('authorization, content-type')
    }
    const page = from(LISTED, key)
    const id = await page.start({ nodes: { one: { type: 'value', value: 1 } } })
    const ping = { jsonrpc: '2.0', id: 1, method: 'ping' }
    const replies = [
      await page.request('GET', `/v1/runs/${id}/events?format=sse`),
      await page.request('POST', '/mcp', ping, { accept: 'application/json, text/event-stream' }),
      await from(LISTED, 'wrong').request('GET', '/v1/runs/absent'),
    ]
    expect(replies.map(({ status }) => status)).toEqual([200, 200, key ? 401 : 404])
    for (const reply of replies) {
      expect([allowed(reply), reply.headers.get('vary')]).toEqual([LISTED, 'Origin'])
      expect(reply.headers.get('access-control-allow-credentials')).toBeNull()
    }
  })

  test.each(OTHERS)('%s may not', async (origin) => {
    expect(outcome(await preflight(origin, '/v1/runs'))).toEqual([403, 'forbidden_origin'])
    expect(outcome(await from(origin, key).request('POST', '/mcp', {}))).toEqual([403, 'forbidden_origin'])
    const reply = await from(origin).request('GET', '/v1/runs')
    expect([reply.status, allowed(reply)]).toEqual([key ? 401 : 403, null])
  })

  test("Belay's own origin needs no listing", async () => {
    const [ping, accept] = [{ jsonrpc: '2.0', id: 1, method: 'ping' }, 'application/json, text/event-stream']
    expect((await from(belay.url, key).request('POST', '/mcp', ping, { accept })).status).toBe(200)
  })

  test("a listed origin cannot read a session's CSRF token", async () => {
    for (const reply of [await from(LISTED).request('GET', '/auth/session'), await preflight(LISTED, '/auth/session')])
      expect(allowed(reply)).toBeNull()
  })
})
