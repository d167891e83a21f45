import { expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { delta, replyTo, serve, whole } from './models-support.js'

const FREE = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 }
const error = (fields) => ({ error: { message: 'the cause', ...fields } })
const started = delta({ content: 'The total is' })

test.each([
  [500, error(), 'unavailable', true],
  [502, '<html>the cause</html>', 'unavailable', true],
  [408, error(), 'unavailable', true],
  [409, error(), 'unavailable', true],
  [429, error({ code: 'rate_limit_exceeded' }), 'rate_limit', true],
  [429, error({ type: 'insufficient_quota' }), 'quota', false],
  [429, error({ code: 'project_spend_limit_exceeded' }), 'quota', false],
  [402, error(), 'quota', false],
  [401, error(), 'auth', false],
  [403, { error: 'the cause' }, 'auth', false],
  [404, { detail: 'the cause' }, 'bad_request', false],
  [400, [error({ code: 400, status: 'INVALID_ARGUMENT' })], 'bad_request', false],
  [400, error({ code: 'content_filter' }), 'content_filter', false],
  [400, error({ code: 'context_length_exceeded' }), 'context_overflow', false],
  [400, error({ type: 'exceed_context_size_error' }), 'context_overflow', false],
  [400, { code: 400, message: 'the cause: maximum context length is 4096' }, 'context_overflow', false],
])('status %i with %j is %s, after one request', async (status, body, kind, retryable) => {
  const { ask, requests } = await serve({ status, body })
  const message = expect.stringContaining('the cause')
  await expect(ask()).rejects.toMatchObject({ name: 'ModelError', kind, message, details: { retryable, usage: FREE } })
  expect(requests).toHaveLength(1)
})

test.each([
  [{ 'retry-after': '5' }, { retryAfterMs: 5000 }],
  [{ 'retry-after': '5', 'retry-after-ms': '250' }, { retryAfterMs: 250 }],
  [{ 'retry-after': 'Wed, 01 Jan 2020 00:00:00 GMT' }, { retryAfterMs: 0 }],
  [{ 'retry-after': 'soon' }, {}],
  [{ 'x-should-retry': 'false' }, { retryable: false }],
])('the headers %j decide when to retry', async (headers, details) => {
  const thrown = await replyTo({ status: 429, headers }).catch((error) => error)
  expect(thrown.details).toEqual({ retryable: true, usage: FREE, ...details })
})

test.each([
  ['no choices', { body: { choices: null, usage: null } }, 'bad_reply', true],
  ['a web page', { body: '<html>Welcome</html>' }, 'bad_reply', true],
  ['nothing', { body: '' }, 'bad_reply', true],
  ['an early close', { chunks: [started], end: 'close' }, 'bad_reply', true],
  ['no finish reason', { chunks: [started] }, 'bad_reply', true],
  ['a garbled event', { chunks: ['data: {"choi\n\n', delta({}, 'stop')] }, 'bad_reply', true],
  ['calls that are missing', whole({ content: null }, 'tool_calls'), 'bad_reply', true],
  ['a failure as its finish reason', whole({ content: 'Th' }, 'insufficient_system_resource'), 'bad_reply', true],
  ['a lost connection', { chunks: [started], end: 'reset' }, 'unavailable', true],
  ['an error in mid-stream', { chunks: [started, error()] }, 'unavailable', true],
  ['an error event', { chunks: ['event: error\ndata: overloaded\n\n'] }, 'unavailable', true],
  ['a rate limit', { body: error({ code: 429 }) }, 'rate_limit', true],
  ['a quota error', { body: error({ code: 'insufficient_quota' }) }, 'quota', false],
  ['a refusal', whole({ content: null, refusal: 'No.' }), 'content_filter', false],
])('a 200 with %s is an error', async (_, answer, kind, retryable) => {
  await expect(replyTo(answer)).rejects.toMatchObject({ kind, details: { retryable } })
})

test.each([
  ['before the headers', () => new Promise(() => {}), 'idleTimeout'],
  ['in mid-stream', { chunks: [started], end: 'hang' }, 'idleTimeout'],
  ['past the total deadline', { chunks: [started], end: 'hang' }, 'timeout'],
])('silence %s is a retryable stall of unknown cost', async (_, script, field) => {
  await expect(replyTo(script, {}, { [field]: '100ms' })).rejects.toMatchObject({
    kind: 'stalled',
    message: expect.stringContaining(`(${field})`),
    details: { retryable: true, usage: null },
  })
})

const finished = delta({ content: 'Hi' }, 'stop')
test.each([
  ['loses its connection', { chunks: [finished], end: 'reset' }],
  ['stays open after its end mark', { chunks: [': keep-alive\n\n', finished, 'data: [DONE]\n\n'], end: 'hang' }],
  ['lacks its last blank line', { chunks: [`data: ${JSON.stringify(finished)}`], end: 'close' }],
])('a finished stream that %s counts', async (_, answer) => {
  expect((await replyTo(answer)).message.content).toBe('Hi')
})

test("aborting throws the signal's reason and closes the connection", async () => {
  const caller = new AbortController()
  const reason = new Error('cancelled')
  let closed = null
  const { ask, shown, requests } = await serve((_, { signal }) => {
    closed = signal
    return { chunks: [started], end: 'hang' }
  })
  const outcome = ask({}, {}, caller.signal).catch((error) => error)
  await eventually(() => shown.length === 1)
  caller.abort(reason)
  expect(await outcome).toBe(reason)
  await eventually(() => closed.aborted)
  await expect(ask({}, {}, caller.signal)).rejects.toBe(reason)
  expect(requests).toHaveLength(1)
})

test('a server that is down is named, and costs nothing', async () => {
  const { ask, close, url } = await serve('Hi')
  await close()
  const message = expect.stringContaining(new URL(url).host)
  await expect(ask()).rejects.toMatchObject({ kind: 'unavailable', message, details: { usage: FREE } })
})

test('a redirect is not followed', async () => {
  const elsewhere = await serve('Hi')
  const answer = { status: 307, headers: { location: `${elsewhere.url}/chat/completions` } }
  await expect(replyTo(answer)).rejects.toMatchObject({ kind: 'bad_request' })
  expect(elsewhere.requests).toEqual([])
})

test('messages hold no credentials', async () => {
  const answer = { status: 401, body: error({ message: 'Bad keys: first-secret, other-secret' }) }
  const config = { apiKey: 'first-secret', headers: { 'api-key': 'other-secret' } }
  await expect(replyTo(answer, {}, config)).rejects.toThrow('Bad keys: [redacted], [redacted]')
})

test.each([
  [{ baseUrl: 'no address' }, 'baseUrl'],
  [{ idleTimeout: 'soon' }, 'idleTimeout'],
  [{ apiKey: 'two\nlines' }, 'apiKey'],
])('the config %j is refused for good', async (config, field) => {
  const message = expect.stringContaining(field)
  await expect(replyTo('Hi', {}, config)).rejects.toMatchObject({ message, details: { retryable: false } })
})
