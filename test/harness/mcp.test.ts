import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { validate } from '../../core/schema/validate.js'
import { connectMcp } from '../../harness/mcp/mcp.js'
import { complete } from '../../harness/models/gateway.js'
import { temporaryFolder } from '../support/folders.js'
import { startScriptedModel } from '../support/scripted-model.js'
import { official, startMcpServer } from './mcp-support.js'

const signal = new AbortController().signal

function connect(servers, { files, ...options } = {}) {
  const mcp = connectMcp(servers, options)
  onTestFinished(() => mcp.close())
  const call = (name, args = {}) => mcp.pinned({ name, description: '', input: {} }).run(args, { signal, files })
  return { ...mcp, call }
}

/** Offers the tools to a model that calls every one of them. */
async function offer(tools) {
  const model = await startScriptedModel((body) => ({
    calls: body.tools.map(({ function: { name } }) => ({ name, args: {} })),
  }))
  onTestFinished(() => model.close())
  const request = { messages: [{ role: 'user', content: 'Go' }], tools, callIdSeed: 'seed' }
  const { message } = await complete({ baseUrl: model.url, apiKey: 'test', model: 'test' }, request, { signal })
  return { sent: model.requests[0].tools.map((tool) => tool.function), called: message.calls.map(({ name }) => name) }
}

describe('the official servers', () => {
  test('filesystem', async () => {
    const folder = temporaryFolder()
    const { discover, call } = connect({ fs: official('filesystem', folder) })
    const { tools, problems } = await discover()
    expect(problems).toEqual([])
    expect(tools.find(({ name }) => name === 'fs.read_text_file')).toMatchObject({
      risk: 'irreversible',
      idempotent: false,
    })
    const path = join(folder, 'a.txt')
    await call('fs.write_file', { path, content: 'hello' })
    expect(await call('fs.read_text_file', { path })).toEqual({ content: 'hello' })
    await expect(call('fs.read_text_file', { path: join(folder, 'none') })).rejects.toMatchObject({ retryable: false })
  })

  test('everything', async () => {
    const files = { put: async ({ type, bytes }) => ({ id: 'f1', type, size: bytes.length }) }
    const { discover, call } = connect({ all: official('everything', 'stdio') }, { files })
    expect((await discover()).tools.map(({ name }) => name)).toContain('all.echo')
    expect(await call('all.echo', { message: 'hi' })).toBe('Echo: hi')
    expect(await call('all.get-tiny-image')).toContainEqual({ id: 'f1', type: 'image/png', size: expect.any(Number) })
  })
})

describe('discovery', () => {
  test('a tool gets its undo, and the operator hears of one that cannot work', async () => {
    const { url } = await startMcpServer(['add', 'drop', 'get'])
    const undo = {
      add: { tool: 's.drop', args: { id: '${{ result.id }}' } },
      get: { tool: 's.gone' },
      typo: { tool: 's.drop' },
    }
    const { tools, problems } = await connect({ s: { url, risk: { get: 'read' }, undo } }).discover()
    expect(tools.map((tool) => tool.undo)).toEqual([undo.add, undefined, undefined])
    expect(problems.map(({ tool }) => tool)).toEqual(['typo', 'gone', 'get'])
  })

  test('the operator sets risk and idempotence by name or glob, and hears of a name that matches nothing', async () => {
    const { url } = await startMcpServer(['get_a', 'get_key', 'get_all_keys', 'drop'])
    const risk = { 'get_*': 'read', '*key*': 'costly', get_key: 'reversible', typo: 'read' }
    const { tools, problems } = await connect({ s: { url, risk, idempotent: ['dr*'] } }).discover()
    expect(tools.map(({ name, risk, idempotent }) => [name, risk, idempotent])).toEqual([
      ['s.get_a', 'read', false],
      ['s.get_key', 'reversible', false],
      ['s.get_all_keys', 'costly', false],
      ['s.drop', 'irreversible', true],
    ])
    expect(problems).toMatchObject([{ server: 's', tool: 'typo' }])
  })

  test("a name that is written with the server's prefix is given the one without", async () => {
    const { url } = await startMcpServer(['health'])
    const { problems } = await connect({ s: { url, risk: { 's.health': 'read', 's.typo': 'read' } } }).discover()
    expect(problems.map(({ remedy }) => remedy)).toEqual([expect.stringMatching(/^Write health:/), undefined])
  })

  test('awkward names get distinct, stable aliases that lead back to the real tools', async () => {
    const long = 'x'.repeat(70)
    const [a, b] = [await startMcpServer(['rooms.find', 'rooms_find', long]), await startMcpServer(['rooms_find'])]
    const { discover, call } = connect({ a: { url: a.url }, b: { url: b.url } })
    const { tools } = await discover()
    const { sent, called } = await offer(tools)
    expect(new Set(sent.map(({ name }) => name)).size).toBe(4)
    for (const { name } of sent) expect(name).toMatch(/^[A-Za-z][A-Za-z0-9_-]{0,63}$/)
    expect((await offer(tools)).sent).toEqual(sent)
    expect(called).toEqual(['a.rooms.find', 'a.rooms_find', `a.${long}`, 'b.rooms_find'])
    for (const name of called) await call(name)
    expect([a, b].map(({ calls }) => calls.map(({ name }) => name))).toEqual([
      ['rooms.find', 'rooms_find', long],
      ['rooms_find'],
    ])
  })

  test('sparse schemas are filled in for the model only, and unusable tools are named', async () => {
    const tags = { type: 'object', properties: { tags: { type: 'array' } } }
    const { url } = await startMcpServer([
      'bare',
      { name: 'tagged', inputSchema: tags },
      { name: 'scalar', inputSchema: { type: 'string' } },
      { name: 'dangling', inputSchema: { type: 'object', properties: { a: { $ref: '#/nowhere' } } } },
      'bare',
    ])
    const { tools, problems } = await connect({ s: { url } }).discover()
    expect(problems.map(({ tool }) => tool)).toEqual(['scalar', 'dangling', 'bare'])
    expect((await offer(tools)).sent.map(({ parameters }) => parameters)).toEqual([
      { type: 'object', properties: {} },
      { type: 'object', properties: { tags: { type: 'array', items: {} } } },
    ])
    expect(tools.map(({ input }) => input)).toEqual([{ type: 'object' }, tags])
    expect(validate(tools[1].input, { tags: 'one' })).toHaveLength(1)
  })
})

describe('failures', () => {
  test('isError is a definite failure that carries both parts', async () => {
    const result = {
      isError: true,
      content: [{ type: 'text', text: 'room is taken' }],
      structuredContent: { code: 'TAKEN' },
    }
    const { url } = await startMcpServer(['book'], () => result)
    const message = 'room is taken\n{"code":"TAKEN"}'
    await expect(connect({ s: { url } }).call('s.book')).rejects.toMatchObject({ retryable: false, message })
  })

  test('a restarted server gets a new session, and each call once', async () => {
    const server = await startMcpServer(['book'])
    const { call } = connect({ s: { url: server.url } })
    await call('s.book')
    await server.stop()
    await server.start()
    expect(await Promise.all([call('s.book'), call('s.book'), call('s.book')])).toEqual(['ok', 'ok', 'ok'])
    expect(server.calls).toHaveLength(4)
  })

  test('a stopped server is named, spares the others, and is used again when it is back', async () => {
    const [up, down] = [await startMcpServer(['a']), await startMcpServer(['a'])]
    const { discover, call } = connect({ up: { url: up.url }, down: { url: down.url } })
    await call('down.a')
    await down.stop()
    await expect(call('down.a')).rejects.toMatchObject({
      retryable: true,
      message: expect.stringContaining('server down'),
    })
    expect(await discover()).toMatchObject({ tools: [{ name: 'up.a' }], problems: [{ server: 'down' }] })
    await down.start()
    expect(await call('down.a')).toBe('ok')
  })

  test.each([
    ['drops the connection', (response) => response.destroy()],
    ['ends its stream', (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end()],
    ['answers 502', (response) => response.writeHead(502).end()],
    ['stays silent', () => {}, '2s'],
  ])('the outcome is unknown when the server takes a call and %s', async (_name, misbehave, timeout = '1h') => {
    const { url, calls } = await startMcpServer(['pay'], misbehave)
    const error = await connect({ s: { url, timeout } })
      .call('s.pay')
      .catch((error) => error)
    expect([error.outcomeUnknown, error.retryable, calls.length]).toEqual([true, undefined, 1])
  })

  test('a stdio server that dies in a call leaves it unknown, and is started again for the next', async () => {
    const log = join(temporaryFolder(), 'calls')
    const script = `readline.createInterface(process.stdin).on('line', (line) => {
      const { id, method, params } = JSON.parse(line)
      if (method === 'tools/call') fs.appendFileSync(process.env.LOG, params.name + ' ')
      if (params?.name === 'die') process.exit(1)
      const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } }
      const result = { initialize: hello, ping: {} }[method] ?? { content: [] }
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }))
    })`
    const { call } = connect({ s: { command: process.execPath, args: ['-e', script], env: { LOG: log } } })
    await expect(call('s.die')).rejects.toMatchObject({ outcomeUnknown: true })
    await call('s.live')
    expect(readFileSync(log, 'utf8')).toBe('die live ')
  })

  test('a server that cannot start is reported with what it wrote', async () => {
    const crashes = { command: process.execPath, args: ['-e', 'console.error("no token"); process.exit(1)'] }
    const { problems } = await connect({ crashes, missing: { command: join(temporaryFolder(), 'none') } }).discover()
    expect(problems.map(({ message }) => message)).toEqual([
      expect.stringMatching(/crashes.*no token/),
      expect.stringMatching(/missing.*ENOENT/),
    ])
  })
})
