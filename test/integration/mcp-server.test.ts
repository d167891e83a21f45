// /mcp, through the official client. The one agent's model is scripted.

import { randomUUID } from 'node:crypto'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { revisionOf } from '../../core/channels/card.js'
import { validate } from '../../core/schema/validate.js'
import { digest } from '../../core/values/digest.js'
import { call, lastSaid, toolResults } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { reset, resetPoints } from '../support/histories.js'
import { ALL_ROLES, key } from '../support/keys.js'

const pay = spyTool('pay', 'irreversible')
const belay = useBelay({
  tools: [pay.definition],
  policies: [{ tool: 'pay', if: 'args.amount > 500', gate: { approvals: 2 } }],
  keys: [
    key('ops', ALL_ROLES),
    key('desk', ['submit', 'approve', 'read']),
    key('agent', ['submit']),
    key('narrow', ['submit'], { graphs: ['greet'] }),
    key('auditor', ['read']),
    key('app', ['submit', 'delegate']),
  ],
})

const GRAPHS = {
  greet: {
    description: 'Greets someone.',
    input: {
      type: 'object',
      required: ['name'],
      properties: { name: { $ref: '#/$defs/name' } },
      $defs: { name: { type: 'string' } },
    },
    nodes: { hello: { type: 'value', value: 'Hello, ${{ input.name }}.' } },
    output: '${{ nodes.hello }}',
  },
  refund: { nodes: { pay: { type: 'tool', tool: 'pay', args: '${{ input }}' } }, output: '${{ nodes.pay }}' },
  ask: { nodes: { ask: { type: 'agent', prompt: 'Ask.', tools: ['ask_user'] } }, output: '${{ nodes.ask }}' },
  form: {
    nodes: {
      size: {
        type: 'approval',
        schema: {
          type: 'object',
          required: ['seats'],
          properties: { seats: { type: 'integer', minimum: 1, default: 1 } },
        },
      },
    },
    output: '${{ nodes.size }}',
  },
  broken: { nodes: { a: { type: 'value', value: '${{ input.absent }}' } } },
}
const APPROVE = { action: 'accept', content: { decision: 'approve' } }
const clients = []

beforeAll(async () => {
  for (const [name, graph] of Object.entries(GRAPHS)) await belay.upload({ ...graph, serve: ['mcp'] }, name)
  await belay.upload({ ...GRAPHS.ask, serve: ['chat'] }, 'unserved')
  belay.script = (request) =>
    toolResults(request).length > 0 ? lastSaid(request) : call('ask_user', { question: 'Which order?' })
})
afterAll(() => Promise.all(clients.map((client) => client.close())))

/** `person` fills in forms. Without `old`, the client speaks 2026-07-28. */
async function connect(name, { person, withTasks, old, headers } = {}) {
  const tasks = new TasksClientExtension()
  const client = new Client(
    { name: 'test', version: '1' },
    {
      capabilities: person ? { elicitation: { form: {} } } : {},
      versionNegotiation: { mode: old ? 'legacy' : { pin: '2026-07-28' } },
      extensions: withTasks ? [tasks] : [],
    },
  )
  const forms = []
  if (person) client.setRequestHandler('elicitation/create', ({ params }) => person(params, forms.push(params)))
  const requestInit = { headers: { authorization: `Bearer ${name}-secret`, ...headers } }
  await client.connect(new StreamableHTTPClientTransport(new URL(`${belay.url}/mcp`), { requestInit }))
  clients.push(client)
  const use = async (name, args) => {
    const { structuredContent, isError, content } = await client.callTool({ name, arguments: args })
    return { ...structuredContent, isError, text: content[0].text }
  }
  const argumentsFor = (input, more) => ({ input, idempotencyKey: randomUUID(), wait: 50, ...more })
  return {
    client,
    tasks,
    forms,
    use,
    start: (graph, input, more) => use(graph, argumentsFor(input, more)),
    task: async (graph, input) => (await tasks.callTool({ name: graph, arguments: argumentsFor(input) })).task.taskId,
  }
}
const payment = (amount = 5) => ({ order: randomUUID(), amount })
const paid = ({ order }) => pay.calls.filter((args) => args.order === order)
const namesOf = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name)

describe('with the API restarted on the way', () => {
  test('a task goes through an approval to its answer', async () => {
    const { tasks, task } = await connect('desk', { withTasks: true, person: () => APPROVE })
    const input = payment()
    const id = await task('refund', input)
    const [[key, { params }]] = Object.entries((await tasks.get(id)).inputRequests)
    expect(params.message).toContain(input.order)
    await belay.restartApi()
    expect(paid(input)).toEqual([])
    await eventually(() => tasks.get(id).catch(() => false))
    for (const _ of [1, 2]) await tasks.update(id, { [key]: APPROVE })
    const { result } = await tasks.waitFor(id, { pollIntervalMs: 25 })
    expect(result).toMatchObject({
      isError: false,
      structuredContent: { runId: id, status: 'succeeded', output: input },
    })
    expect(paid(input)).toEqual([input])
    expect((await belay.approvals(id))[0].decisions).toMatchObject([{ by: 'desk', via: 'mcp', args: input }])
  })

  test('so does a plain call, whose person is asked', async () => {
    const person = async () => {
      await belay.restartApi()
      await eventually(() => belay.get('/healthz').catch(() => false))
      return APPROVE
    }
    const [desk, input] = [await connect('desk', { person }), payment()]
    expect(await desk.start('refund', input)).toMatchObject({ status: 'succeeded', output: input })
    expect([desk.forms.length, paid(input)]).toEqual([1, [input]])
  })
})

describe.concurrent('tools', () => {
  test('are the served graphs that the caller may start', async () => {
    const [agent, narrow] = [await connect('agent'), await connect('narrow')]
    expect(await namesOf(agent)).toEqual(['ask', 'broken', 'form', 'greet', 'refund', 'belay_status', 'belay_cancel'])
    expect(await namesOf(narrow)).toEqual(['greet', 'belay_status', 'belay_cancel'])
    await expect(narrow.start('refund', payment())).rejects.toThrow('not found')
    await expect(agent.start('unserved', { name: 'x' })).rejects.toThrow('not found')
    for (const [name, status] of [
      ['auditor', 403],
      ['wrong', 401],
    ])
      expect((await belay.as(`${name}-secret`).request('POST', '/mcp', {})).status).toBe(status)
  })

  test("show the graph's schema, whose references still hold", async () => {
    const [{ description, inputSchema }] = (await (await connect('narrow')).client.listTools()).tools
    const wrong = (input) => validate(inputSchema, { input, idempotencyKey: 'k' }).map(({ path }) => path)
    expect([description, wrong({ name: 'x' }), wrong({ name: 1 })]).toEqual(['Greets someone.', [], ['input.name']])
  })

  test.for([{ withTasks: true }, { old: true }])(
    'a quick run answers at once, and so do mistakes (%j)',
    async (options) => {
      const { start } = await connect('agent', options)
      expect(await start('greet', { name: 'you' })).toMatchObject({ output: 'Hello, you.', isError: false })
      expect(await start('greet', {})).toMatchObject({ isError: true, text: expect.stringContaining('input.name') })
      expect(await start('broken', {})).toMatchObject({ isError: true, status: 'failed', error: { node: 'a' } })
      expect((await start('greet', { name: 'you' }, { idempotencyKey: undefined })).text).toContain('idempotencyKey')
    },
  )

  test('a repeated call starts no second run, and says so', async () => {
    const [agent, desk] = [await connect('agent'), await connect('desk')]
    const same = { idempotencyKey: randomUUID(), thread: randomUUID() }
    const send = (who, name = 'you') => who.start('greet', { name }, same)
    const [first, second] = await Promise.all([send(agent), send(agent)])
    expect(second.runId).toBe(first.runId)
    expect(await send(agent)).toMatchObject({
      runId: first.runId,
      notes: [expect.stringContaining('nothing was started')],
    })
    expect(await send(agent, 'other')).toMatchObject({ isError: true, text: expect.stringContaining('send a new one') })
    await send(desk)
    const runs = await belay.all(`/v1/runs?thread=${same.thread}`)
    expect(runs.map(({ owner }) => owner)).toEqual(['key:desk', 'key:agent'])
  })

  test('a 2025 client follows a waiting run by its id', async () => {
    const [desk, input] = [await connect('desk', { old: true, person: () => APPROVE }), payment()]
    const { runId, status, approvals, output } = await desk.start('refund', input)
    const [approval] = await belay.pending(runId)
    expect([status, output, approvals[0].url]).toEqual([
      'waiting',
      undefined,
      `${belay.url}/#/approvals/${approval.id}`,
    ])
    const following = desk.use('belay_status', { runId, wait: 50 })
    await belay.decide(approval)
    expect(await following).toMatchObject({ status: 'succeeded', output: input })
  })

  test('an old answer decides nothing in a retry or a fork', async () => {
    const { tasks, task } = await connect('desk', { withTasks: true, person: () => APPROVE })
    const input = payment()
    const id = await task('refund', input)
    const keyOf = async (taskId) =>
      eventually(async () => Object.keys((await tasks.get(taskId)).inputRequests ?? {})[0])
    const first = await keyOf(id)
    await belay.decideNext(id, 'reject')
    await belay.ended(id)
    const fork = await belay.post(`/v1/runs/${id}/fork`, { from: 'pay', input: payment() })
    await belay.post(`/v1/runs/${id}/retry`)
    expect(new Set([first, await keyOf(id), await keyOf(fork.id)]).size).toBe(3)
    for (const taskId of [id, fork.id]) await tasks.update(taskId, { [first]: APPROVE })
    await tasks.update(id, { [await keyOf(id)]: APPROVE })
    expect((await tasks.waitFor(id, { pollIntervalMs: 25 })).result.structuredContent.output).toEqual(input)
    expect(await belay.approvals(fork.id)).toMatchObject([{ decisions: [] }])
  })

  test('a Temporal reset keeps an open form, and pays once', async () => {
    const { tasks, task } = await connect('desk', { withTasks: true, person: () => APPROVE })
    const input = payment()
    const id = await task('refund', input)
    const keyOf = () => eventually(async () => Object.keys((await tasks.get(id)).inputRequests ?? {})[0])
    const rewind = async () => reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[0])
    const rejected = await keyOf()
    await tasks.update(id, { [rejected]: { action: 'accept', content: { decision: 'reject' } } })
    await belay.ended(id)
    await belay.temporal.workflow
      .getHandle(id)
      .result()
      .catch(() => {})
    await rewind()
    const open = await keyOf()
    await tasks.update(id, { [rejected]: APPROVE })
    expect(await belay.pending(id)).toMatchObject([{ decisions: [] }])
    await rewind()
    await tasks.update(id, { [open]: APPROVE })
    expect((await tasks.waitFor(id, { pollIntervalMs: 25 })).result.structuredContent.output).toEqual(input)
    expect(paid(input)).toEqual([input])
  })

  test('a graph without a schema takes the object that it shows, and no JSON text', async () => {
    const { start } = await connect('agent')
    expect(await start('refund', JSON.stringify(payment()))).toEqual({
      isError: true,
      text: expect.stringContaining('input: must be an object'),
    })
  })

  test('a run that has ended says why it was not cancelled, and what a new one would repeat', async () => {
    const { start, use } = await connect('agent')
    const [done, failed] = await Promise.all([start('greet', { name: 'you' }), start('broken', {})])
    expect([done.next, failed.next]).toEqual([undefined, expect.stringContaining('a new run would do it again')])
    expect(await use('belay_cancel', { runId: done.runId })).toMatchObject({
      isError: true,
      notes: [expect.stringContaining('nothing was cancelled')],
    })
  })

  test('a number that would be rounded is refused', async () => {
    const body =
      '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"refund","arguments":{"input":7312640981234567891}}}'
    const reply = await belay.request('POST', '/mcp', body, { 'content-type': 'application/json' })
    expect([reply.status, reply.body.error.message]).toEqual([400, expect.stringContaining('cannot be kept exactly')])
  })
})

describe.concurrent('gates', () => {
  test('a caller who may not decide is not asked, and cannot make up an answer', async () => {
    const agent = await connect('agent', { withTasks: true, person: () => APPROVE })
    const id = await agent.task('refund', payment())
    expect(await agent.tasks.get(id)).toMatchObject({ status: 'working' })
    const [approval] = await belay.pending(id)
    const forged = `approval-${digest('key:agent', revisionOf(approval))}`
    await agent.tasks.update(id, { [forged]: APPROVE, [approval.id]: APPROVE })
    expect(await agent.use('belay_status', { runId: id, wait: 0 })).toMatchObject({ status: 'waiting' })
    expect([agent.forms, (await belay.approvals(id))[0].decisions]).toEqual([[], []])
  })

  test("a model cannot decide through a tool's arguments, even with a key that may", async () => {
    const desk = await connect('desk', { withTasks: true, person: () => ({ action: 'cancel' }) })
    const runId = await desk.task('refund', payment())
    const [key] = Object.keys((await desk.tasks.get(runId)).inputRequests)
    expect((await desk.use('belay_status', { runId, inputResponses: { [key]: APPROVE } })).isError).toBe(true)
    expect((await belay.approvals(runId))[0].decisions).toEqual([])
  })

  test.for([{ action: 'decline' }, { action: 'cancel' }, { action: 'accept', content: {} }])(
    '%j decides nothing',
    async (answer) => {
      const desk = await connect('desk', { person: () => answer })
      const { runId, status } = await desk.start('refund', payment())
      expect([status, desk.forms.length]).toEqual(['waiting', 1])
      expect(await belay.approvals(runId)).toMatchObject([{ status: 'pending', decisions: [] }])
    },
  )

  test("a task's form that was closed is not shown again, but the status tool asks, and takes a rejection", async () => {
    const reject = { action: 'accept', content: { decision: 'reject', comment: 'Too much.' } }
    const { tasks, task, use } = await connect('desk', { withTasks: true, person: () => reject })
    const runId = await task('refund', payment())
    await tasks.update(runId, { [Object.keys((await tasks.get(runId)).inputRequests)[0]]: { action: 'cancel' } })
    expect((await tasks.get(runId)).status).toBe('working')
    expect(await use('belay_status', { runId, wait: 50 })).toMatchObject({ isError: true, status: 'failed' })
    expect(await tasks.get(runId)).toMatchObject({ status: 'completed', result: { isError: true } })
    expect((await belay.approvals(runId))[0].decisions).toMatchObject([{ decision: 'reject', comment: 'Too much.' }])
  })

  test('an answer counts only for the arguments that were shown', async () => {
    const input = payment(600)
    const person = async (_, count) => {
      if (count > 1) return APPROVE
      const [approval] = await belay.all(`/v1/approvals?search=${input.order}`)
      await belay.decide(approval, 'edit', { args: { ...input, amount: 900 } })
      return APPROVE
    }
    const desk = await connect('desk', { person })
    expect((await desk.start('refund', input)).output).toEqual({ ...input, amount: 900 })
    expect(desk.forms.map(({ message }) => /"amount": (\d+)/.exec(message)[1])).toEqual(['600', '900'])
  })

  test('a form says what only the console can do, and where', async () => {
    const desk = await connect('desk', { person: () => ({ action: 'cancel' }) })
    const { approvals } = await desk.start('refund', payment())
    expect(desk.forms[0].message).toContain(`Edit or skip the call in the console: ${approvals[0].url}`)
  })

  test('what a form cannot show whole is left to the console', async () => {
    const desk = await connect('desk', { person: () => APPROVE })
    for (const note of ['x'.repeat(10_000), 'auditor-secret'])
      expect((await desk.start('refund', { ...payment(), note })).status).toBe('waiting')
    expect(desk.forms).toEqual([])
  })

  test("a review's own form is filled in, and has to meet its schema", async () => {
    const person = (_, count) => ({ action: 'accept', content: { decision: 'respond', seats: count === 1 ? 0 : 4 } })
    const desk = await connect('desk', { person })
    const { runId, status, notes } = await desk.start('form', {})
    expect([status, notes]).toEqual(['waiting', [expect.stringContaining('value.seats')]])
    expect(desk.forms[0].requestedSchema.properties.seats).toEqual({
      type: 'integer',
      minimum: 1,
      description: 'Required, unless you reject.',
    })
    expect((await desk.use('belay_status', { runId, wait: 50 })).output).toMatchObject({ value: { seats: 4 } })
  })

  test("a question goes to the run's owner, who needs no role for it", async () => {
    const agent = await connect('agent', { person: () => ({ action: 'accept', content: { answer: 'Order 17' } }) })
    expect((await agent.start('ask', {})).output).toContain('Order 17')
    expect(agent.forms[0].message).toContain('Which order?')
    // The client's own Decline button tells the agent nothing.
    expect(agent.forms[0].message).not.toContain('Decline')
  })
})

test.concurrent('only its owner sees or cancels a run, whatever the roles of others', async () => {
  const user = (id, tenant) =>
    connect('app', { withTasks: true, headers: { 'belay-user': id, 'belay-tenant': tenant } })
  const owner = await user('u1', 'acme')
  const runId = await owner.task('refund', payment())
  expect((await belay.get(`/v1/runs/${runId}`)).owner).toBe('tenant:acme/user:u1')
  for (const { use, tasks } of [
    await user('u2', 'acme'),
    await user('u1', 'other'),
    await connect('ops', { withTasks: true }),
  ]) {
    for (const tool of ['belay_status', 'belay_cancel'])
      expect(await use(tool, { runId })).toEqual({ isError: true, text: `There is no run "${runId}".` })
    for (const attempt of [
      () => tasks.get(runId),
      () => tasks.cancel(runId),
      () => tasks.update(runId, { a: APPROVE }),
    ])
      await expect(attempt()).rejects.toThrow('Task not found')
  }
  expect((await owner.tasks.get(runId)).status).toBe('working')
  await owner.tasks.cancel(runId)
  expect((await owner.tasks.get(runId)).status).toBe('cancelled')
  expect(await owner.use('belay_cancel', { runId })).toMatchObject({ status: 'cancelled', isError: false })

  const { id } = await belay.post('/v1/runs', { graph: 'unserved', input: { name: 'x' } })
  expect((await (await connect('ops')).use('belay_status', { runId: id })).text).toContain('There is no run')
})
