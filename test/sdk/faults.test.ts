// The client against a stand-in server that misbehaves on cue. test/integration/sdk.test.ts has the real one.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { inspect } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { allPages, BelayClient, BelayError } from '../../sdk/index.js'
import { eventually } from '../support/api-client.js'

async function serve(replies, options = {}) {
  const requests = []
  const server = createServer((request, response) => {
    requests.push(request)
    replies[requests.length - 1](response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { requests, client: new BelayClient({ url: `http://127.0.0.1:${server.address().port}`, ...options }) }
}

const json = (status, body) => (response) => response.writeHead(status).end(JSON.stringify(body))
const problem = (status, code) => json(status, { status, code, detail: `It is ${code}.` })
const drop = (response) => response.destroy()
const frame = (seq) => `id: ${seq}\ndata: ${JSON.stringify({ seq, type: 'é' })}\n\n`
const stream = (text, then) => (response) =>
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(text, () => then?.(response))

test('a submission is repeated under one idempotency key, and the next gets another', async () => {
  const halfAnAnswer = (response) => response.writeHead(202).write('{"id', () => response.destroy())
  const accepted = json(202, { id: 'r' })
  const { client, requests } = await serve([drop, problem(503, 'unavailable'), halfAnAnswer, accepted, accepted])
  expect(await client.submit({ graph: 'g' })).toEqual({ id: 'r' })
  await client.submit({ graph: 'g' })
  const keys = requests.map(({ headers }) => headers['idempotency-key'])
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 0, 0, 4])
})

test.each([
  ['retry', 'r'],
  ['undo', 'r'],
  ['startEval', { graph: 'g', cases: [{}] }],
  ['proposeLesson', { graph: 'g', node: 'n', rule: 'Be brief.' }],
])('so is %s', async (method, request) => {
  const { client, requests } = await serve([drop, json(202, { id: 'r' })])
  await client[method](request)
  const [first, second] = requests.map(({ headers }) => headers['idempotency-key'])
  expect([first, second]).toEqual([expect.any(String), first])
})

test('what is not safe to repeat is sent once', async () => {
  const { client, requests } = await serve([drop, drop])
  const unreachable = { name: 'BelayError', code: 'unreachable', status: 0 }
  await expect(client.decide('a', { decision: 'approve' })).rejects.toMatchObject(unreachable)
  await expect(client.deleteRun('r')).rejects.toMatchObject(unreachable)
  expect(requests).toHaveLength(2)
})

test('a refusal carries its problem document, and a stranger on the port is named as one', async () => {
  const { client, requests } = await serve([problem(404, 'not_found'), (response) => response.end('<html>')])
  const error = await client.getRun('a/../b?c').catch((thrown) => thrown)
  expect(error).toBeInstanceOf(BelayError)
  expect(error).toMatchObject({ message: 'It is not_found.', problem: { status: 404 } })
  expect(requests[0].url).toBe('/v1/runs/a%2F..%2Fb%3Fc')
  await expect(client.listRuns()).rejects.toMatchObject({ code: 'unexpected_response' })
})

test('events go on after a cut, a silence and a clean close, each once', async () => {
  const { client, requests } = await serve(
    [
      stream(frame(1) + frame(2).slice(0, 15), drop),
      problem(502, 'bad_gateway'),
      stream(frame(2)),
      stream(frame(3), (response) => response.end()),
      (response) => response.writeHead(204).end(),
    ],
    { timeoutMs: 2000 },
  )
  const seen = []
  for await (const { seq } of client.events('r')) seen.push(seq)
  expect(seen).toEqual([1, 2, 3])
  expect(requests.map(({ url }) => url.split('=')[1])).toEqual(['0', '1', '1', '2', '3'])
})

test('leaving the loop closes the stream, and a signal ends a wait', async () => {
  const controller = new AbortController()
  let closed = false
  const open = stream(frame(1), (response) => response.on('close', () => (closed = true)))
  const { client } = await serve([open, () => controller.abort(new Error('Enough'))])
  for await (const _ of client.events('r')) break
  await eventually(() => closed)
  await expect(client.wait('r', { signal: controller.signal })).rejects.toThrow('Enough')
})

test('allPages follows the cursor, and a logged client shows no key', async () => {
  const pages = [json(200, { data: [1], next: '7' }), json(200, { data: [2], next: null })]
  const { client, requests } = await serve(pages, { key: 'secret-key' })
  const items = []
  for await (const item of allPages((after) => client.listRuns({ status: ['failed', 'paused'], after })))
    items.push(item)
  expect(items).toEqual([1, 2])
  expect(requests[1]).toMatchObject({
    url: '/v1/runs?status=failed%2Cpaused&after=7',
    headers: { authorization: 'Bearer secret-key' },
  })
  expect(inspect(client, { depth: 10 })).not.toContain('secret-key')
})
