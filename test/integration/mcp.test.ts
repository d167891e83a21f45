// The official servers over stdio, and misbehaving ones over Streamable HTTP. The model is scripted.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeEach, expect, test } from 'vitest'
import { official, startMcpServer } from '../harness/mcp-support.js'
import { useBelay } from '../support/belay.js'
import { useFolder } from '../support/folders.js'

const LONG = 'x'.repeat(70)
const OK = { content: [{ type: 'text', text: 'ok' }] }
const folder = useFolder()
const stops = []
let [a, b, answer] = []

afterAll(() => Promise.all(stops.map((stop) => stop())))

const belay = useBelay(async () => {
  const serve = (tools, onCall) => startMcpServer(tools, onCall, (stop) => stops.push(stop))
  const tagged = { name: 'tagged', inputSchema: { type: 'object', properties: { tags: { type: 'array' } } } }
  const unusable = { name: 'unusable', inputSchema: { type: 'string' } }
  a = await serve(['rooms.find', 'rooms_find', LONG, 'book', 'upsert', tagged, unusable], (reply) => answer(reply))
  b = await serve(['rooms_find'])
  return {
    mcp: {
      fs: { ...official('filesystem', folder), risk: { 'read_*': 'read' } },
      all: { ...official('everything', 'stdio'), risk: { '*': 'read' } },
      a: { url: a.url, risk: { '*': 'read', book: 'reversible', upsert: 'reversible' }, idempotent: ['upsert'] },
      b: { url: b.url, risk: { '*': 'read' } },
    },
    policies: [{ tool: 'a.rooms.find', gate: { title: 'Find rooms' } }],
  }
})

beforeEach(() => {
  answer = () => OK
  for (const list of [a.calls, b.calls]) list.length = 0
})

const tool = (name, args = {}, more = {}) => ({ type: 'tool', tool: name, args, ...more })
const agent = (...tools) => ({ nodes: { agent: { type: 'agent', prompt: 'Go', tools } } })
/** Calls every tool that is offered, and then repeats what it was told last. */
const callsAll =
  (args) =>
  ({ messages, tools }) =>
    messages.length > 1 ? messages.at(-1).content : { calls: tools.map(({ function: { name } }) => ({ name, args })) }

test('the filesystem server writes once a person agrees, and reads without one', async () => {
  const path = join(folder, 'a.txt')
  const nodes = {
    write: tool('fs.write_file', { path, content: 'hello' }),
    read: tool('fs.read_text_file', { path }, { needs: ['write'] }),
  }
  const { id } = await belay.run({ nodes })
  expect(existsSync(path)).toBe(false)
  await belay.decideNext(id)
  expect((await belay.ended(id)).output).toEqual({ read: { content: 'hello' } })
})

test('the everything server serves an agent, and its image becomes a file', async () => {
  belay.script = callsAll({ message: 'hi' })
  const { output } = await belay.run({ nodes: { ...agent('all.echo').nodes, image: tool('all.get-tiny-image') } })
  expect(output.agent).toBe('Echo: hi')
  const file = output.image.find(({ type }) => type === 'image/png')
  expect((await belay.request('GET', `/v1/files/${file.id}`)).headers.get('content-length')).toBe(String(file.size))
})

test('awkward names reach the model as stable aliases, and policies and people see the real ones', async () => {
  belay.script = callsAll({})
  const id = await belay.start(agent('a.rooms.find', 'a.rooms_find', `a.${LONG}`, 'b.*'))
  await belay.decideNext(id)
  expect((await belay.ended(id)).status).toBe('succeeded')
  expect(await belay.approvals(id)).toMatchObject([{ tool: 'a.rooms.find', title: 'Find rooms' }])

  const [first, second] = belay.model.requests.map(({ tools }) => tools.map((each) => each.function.name))
  expect(first).toEqual(Array(4).fill(expect.stringMatching(/^[A-Za-z][\w-]{0,63}$/)))
  expect(second).toEqual(first)
  expect(a.calls.map(({ name }) => name).sort()).toEqual(['rooms.find', 'rooms_find', LONG])
  expect(b.calls).toHaveLength(1)
})

test('a sparse schema is filled in for the model and still checked, and an unusable tool is not on offer', async () => {
  belay.script = callsAll({ tags: 'one' })
  expect((await belay.run(agent('a.tagged'))).output.agent).toMatch(/not valid.*tags/s)
  expect(belay.model.requests[0].tools[0].function.parameters.properties.tags).toEqual({ type: 'array', items: {} })
  expect(a.calls).toEqual([])
  expect((await belay.request('PUT', '/v1/graphs/unusable', agent('a.unusable'))).status).toBe(422)
})

test('isError is a failure that the model is told in full, and is not retried', async () => {
  answer = () => ({
    isError: true,
    content: [{ type: 'text', text: 'room is taken' }],
    structuredContent: { code: 'TAKEN' },
  })
  belay.script = callsAll({})
  const run = await belay.run(agent('a.upsert'))
  expect(run.output.agent).toMatch(/room is taken.*"code":"TAKEN"/s)
  expect(await belay.events(run.id, 'tool.failed')).toMatchObject([{ data: { tool: 'a.upsert', final: true } }])
  expect(a.calls).toHaveLength(1)
})

test('a stopped server fails only its own nodes, by name, and serves a retry once it is back', async () => {
  const nodes = { down: tool('a.book'), up: tool('b.rooms_find') }
  expect((await belay.run({ nodes })).status).toBe('succeeded')
  await a.stop()
  const run = await belay.run({ nodes }).finally(() => a.start())
  expect(run).toMatchObject({
    error: { code: 'tool_failed', node: 'down', message: expect.stringContaining('server a') },
    nodes: { up: { status: 'succeeded' } },
  })
  await belay.post(`/v1/runs/${run.id}/retry`)
  expect((await belay.ended(run.id)).status).toBe('succeeded')
  expect(a.calls).toHaveLength(2)
})

test('a server that restarted between calls gets a new session', async () => {
  const nodes = { book: tool('a.book') }
  await belay.run({ nodes })
  await a.stop()
  await a.start()
  const run = await belay.run({ nodes })
  expect([run.status, a.calls.length]).toEqual(['succeeded', 2])
  expect(await belay.events(run.id, 'tool.failed')).toEqual([])
})

test('a write whose reply is lost is put to a person, unless the tool is idempotent', async () => {
  answer = (reply) => (a.calls.length % 2 === 1 ? void reply.destroy() : OK)
  expect((await belay.run({ nodes: { call: tool('a.upsert') } })).status).toBe('succeeded')
  expect(a.calls).toHaveLength(2)

  const id = await belay.start({ nodes: { call: tool('a.book') } })
  expect(await belay.decideNext(id, 'respond', { value: 'booked' })).toMatchObject({ kind: 'outcome', tool: 'a.book' })
  expect((await belay.ended(id)).output).toEqual({ call: 'booked' })
  expect(a.calls).toHaveLength(3)
})
