import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { beforeEach, describe, expect, inject, test } from 'vitest'
import { z } from 'zod'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'

const pay = spyTool('pay', 'irreversible', {
  input: z.object({ amount: z.number().positive(), currency: z.string().default('EUR') }),
})
const note = spyTool('note', 'reversible')
const rooms = spyTool('list_rooms', 'read')
const book = spyTool('book', 'reversible', { input: { type: 'object', required: ['room'] } })
const hasty = spyTool('hasty', 'irreversible', { timeout: '200ms' })
const bank = { transfers: [] }
const transfer = spyTool('transfer', 'irreversible', {
  timeout: '200ms',
  reconcile: (_, { idempotencyKey }) => ({ done: bank.transfers.includes(idempotencyKey), result: 'found' }),
})
const post = spyTool('post', 'irreversible', { idempotent: true })
const tools = [pay, note, rooms, book, hasty, transfer, post]
const belay = useBelay({ tools: tools.map((tool) => tool.definition), worker: { heartbeatTimeout: '2s' } })

beforeEach(() => {
  for (const tool of tools) tool.reset()
  belay.model.requests.length = 0
})

const node = (tool, args = {}, more = {}) => ({ nodes: { act: { type: 'tool', tool, args, ...more } } })
const agent = (more) => ({ nodes: { act: { type: 'agent', prompt: 'Go.', tools: ['*'], ...more } } })
const decision = (approval, body) => belay.request('POST', `/v1/approvals/${approval.id}/decision`, body)
const toolResults = () =>
  belay.model.requests
    .at(-1)
    .messages.filter(({ role }) => role === 'tool')
    .map(({ content }) => content)
/** The scripted model gives these replies in turn, and then says that it is done. */
function replies(...turns) {
  belay.script = ({ messages }) => turns[messages.filter(({ role }) => role === 'assistant').length] ?? 'Done.'
}
const paying = (...amounts) => ({ calls: amounts.map((amount) => ({ name: 'pay', args: { amount }, id: 'c1' })) })

describe('decisions', () => {
  test('a person sees the arguments that will run, defaults included', async () => {
    const approval = await belay.decideNext(await belay.start(node('pay', { amount: 5, stray: true })))
    expect(approval).toMatchObject({
      kind: 'tool',
      tool: 'pay',
      risk: 'irreversible',
      status: 'pending',
      decisions: [],
    })
    await belay.ended(approval.runId)
    expect([approval.args, ...pay.calls]).toEqual([
      { amount: 5, currency: 'EUR' },
      { amount: 5, currency: 'EUR' },
    ])
  })

  test('an edit is checked again, and then is what runs', async () => {
    const [approval] = await belay.pending(await belay.start(node('pay', { amount: 5 })))
    expect((await decision(approval, { decision: 'edit', args: { amount: 'lots' } })).body).toMatchObject({
      status: 422,
      errors: [{ path: 'args.amount' }],
    })
    expect((await decision(approval, { decision: 'approve', args: { amount: 3 } })).status).toBe(422)
    await belay.decide(approval, 'edit', { args: { amount: 3 } })
    await belay.ended(approval.runId)
    expect(pay.calls).toEqual([{ amount: 3, currency: 'EUR' }])
  })

  test('a response stands in for the call, and a rejection fails the node', async () => {
    const answered = await belay.decideNext(await belay.start(node('pay', { amount: 5 })), 'respond', {
      value: 'paid by hand',
    })
    expect((await belay.ended(answered.runId)).output).toEqual({ act: 'paid by hand' })
    const rejected = await belay.decideNext(await belay.start(node('pay', { amount: 5 })), 'reject', {
      comment: 'Too much.',
    })
    expect((await belay.ended(rejected.runId)).error).toMatchObject({
      code: 'rejected',
      layer: 'graph',
      comment: 'Too much.',
    })
    expect(pay.calls).toEqual([])
  })

  test('an approval node with a schema takes only a value that meets it', async () => {
    const [approval] = await belay.pending(
      await belay.start({ nodes: { ask: { type: 'approval', schema: { type: 'integer' } } } }),
    )
    for (const body of [{ decision: 'approve' }, { decision: 'respond', value: 'x' }, { decision: 'edit', args: {} }]) {
      expect((await decision(approval, body)).status).toBe(422)
    }
    await belay.decide(approval, 'respond', { value: 4, comment: 'Four.' })
    expect((await belay.ended(approval.runId)).output.ask).toEqual({
      decision: 'respond',
      by: 'local',
      comment: 'Four.',
      value: 4,
    })
  })

  test('two gated calls of one turn are listed at once, and each gets its own result', async () => {
    replies(paying(1, 2))
    const id = await belay.start(agent())
    const [first, second] = (await belay.pending(id, 2)).sort((a, b) => a.args.amount - b.args.amount)
    await belay.decide(second)
    await belay.decide(first, 'reject', { comment: 'Not that one.' })
    expect((await belay.ended(id)).status).toBe('succeeded')
    expect(pay.calls).toMatchObject([{ amount: 2 }])
    expect(toolResults()).toEqual([expect.stringContaining('Not that one.'), '{"amount":2,"currency":"EUR"}'])
  })

  test('of racing decisions one wins, its resend is answered alike, and the other is refused', async () => {
    const [approval] = await belay.pending(await belay.start(node('pay', { amount: 5 })))
    const bodies = [{ decision: 'approve' }, { decision: 'reject' }, { decision: 'approve' }, { decision: 'reject' }]
    const answers = await Promise.all(bodies.map((body) => decision(approval, body)))
    const run = await belay.ended(approval.runId)
    const won = run.status === 'succeeded'
    expect(answers.map(({ status }) => status)).toEqual(won ? [200, 409, 200, 409] : [409, 200, 409, 200])
    expect(pay.calls).toHaveLength(won ? 1 : 0)
    expect((await decision(approval, bodies[won ? 0 : 1])).body.decisions).toHaveLength(1)
  })

  test.each(['on its own', 'inside a subgraph'])(
    'an effect beside a gate is not repeated after a restart, %s',
    async (where) => {
      replies({
        calls: [
          { name: 'note', args: { text: 'hi' } },
          { name: 'pay', args: { amount: 1 } },
        ],
      })
      const graph =
        where === 'on its own' ? agent() : { nodes: { sub: { type: 'graph', graph: await belay.upload(agent()) } } }
      const { id } = await belay.run(graph)
      await belay.restartWorker()
      await belay.decideNext(id)
      expect((await belay.ended(id)).status).toBe('succeeded')
      expect([note.calls.length, pay.calls.length, belay.model.requests.length]).toEqual([1, 1, 2])
    },
  )

  test("a provider's call id carries no approval over to other arguments", async () => {
    replies(paying(10), paying(90))
    const id = await belay.start(agent())
    await belay.decideNext(id)
    expect(await belay.pending(id)).toMatchObject([{ args: { amount: 90 } }])
    expect(pay.calls).toMatchObject([{ amount: 10 }])
  })

  test('two deliberate identical calls are each approved, and each run', async () => {
    replies(paying(10), paying(10))
    const keys = []
    pay.behave = (_, { idempotencyKey }) => keys.push(idempotencyKey)
    const id = await belay.start(agent())
    for (let times = 0; times < 2; times++) await belay.decideNext(id)
    await belay.ended(id)
    expect(new Set(keys).size).toBe(2)
  })

  test('a signal from the Temporal CLI decides, and a malformed one is recorded and ignored', async () => {
    const [{ id: approvalId, runId }] = await belay.pending(await belay.start(node('pay', { amount: 5 })))
    const workflow = belay.temporal.workflow.getHandle(runId)
    for (const payload of [
      undefined,
      'yes',
      { approvalId, decision: 'maybe', by: 'ops' },
      { approvalId: 'other', decision: 'approve', by: 'ops' },
      { approvalId, decision: 'approve', recorded: true },
    ]) {
      await workflow.signal('decision', payload)
    }
    await eventually(async () => (await belay.events(runId, 'signal.ignored')).length === 4)
    expect(pay.calls).toEqual([])

    const input = JSON.stringify({ approvalId, decision: 'approve', by: 'ops' })
    await promisify(execFile)(inject('temporalBinary'), [
      'workflow',
      'signal',
      '--address',
      inject('temporalAddress'),
      '-w',
      runId,
      '--name',
      'decision',
      '-i',
      input,
    ])
    expect((await belay.ended(runId)).status).toBe('succeeded')
    expect((await belay.approvals(runId))[0].decisions).toMatchObject([{ by: 'ops', via: 'temporal' }])
  })

  test('cancel closes the gate and stops the call in flight', async () => {
    let stopped = false
    rooms.behave = (_, { signal }) => eventually(() => signal.aborted).then(() => (stopped = true))
    const id = await belay.start({
      nodes: { ...node('pay', { amount: 5 }).nodes, look: { type: 'tool', tool: 'list_rooms' } },
    })
    const [approval] = await belay.pending(id)
    await eventually(() => rooms.calls.length)
    expect(await belay.post(`/v1/runs/${id}/cancel`)).toMatchObject({
      status: 'cancelled',
      nodes: { act: { status: 'cancelled' } },
    })
    expect((await decision(approval, { decision: 'approve' })).status).toBe(409)
    await eventually(() => stopped)
    await eventually(async () => (await belay.temporal.workflow.getHandle(id).describe()).status.name === 'CANCELLED')
    expect(pay.calls).toEqual([])
  })
})

describe('effects whose outcome is in doubt', () => {
  const untilStopped = (_, { signal }) => new Promise((_resolve, reject) => signal.addEventListener('abort', reject))
  async function cutOff() {
    hasty.behave = untilStopped
    const id = await belay.start(node('hasty', { n: 1 }))
    await belay.decideNext(id)
    const [question] = await belay.pending(id)
    expect(question).toMatchObject({ kind: 'outcome', tool: 'hasty', args: { n: 1 } })
    hasty.behave = () => 'second try'
    return question
  }

  test.each([
    ['approve', {}, 2, { status: 'succeeded', output: { act: 'second try' } }],
    ['respond', { value: 'it went' }, 1, { status: 'succeeded', output: { act: 'it went' } }],
    ['reject', {}, 1, { status: 'failed', error: { code: 'tool_failed', reason: 'outcome_unknown' } }],
  ])('a person is asked, and may %s', async (answer, more, calls, expected) => {
    const question = await cutOff()
    await belay.decide(question, answer, more)
    expect(await belay.ended(question.runId)).toMatchObject(expected)
    expect(hasty.calls).toHaveLength(calls)
  })

  test('a retry asks again rather than guess', async () => {
    const question = await cutOff()
    await belay.decide(question, 'reject')
    await belay.ended(question.runId)
    await belay.post(`/v1/runs/${question.runId}/retry`)
    expect(await belay.pending(question.runId)).toMatchObject([{ kind: 'outcome' }])
    expect(hasty.calls).toHaveLength(1)
  })

  test('a call that reports late withdraws the question', async () => {
    hasty.behave = (_, { runId }) => belay.pending(runId).then(() => 'late')
    const id = await belay.start(node('hasty'))
    await belay.decideNext(id)
    expect((await belay.ended(id)).output).toEqual({ act: 'late' })
    expect(await belay.approvals(id)).toMatchObject([{ kind: 'tool' }, { kind: 'outcome', status: 'superseded' }])
  })

  test.each([
    [true, 1, 'found'],
    [false, 2, 'second try'],
  ])('reconcile answers instead of a person (it happened: %s)', async (happened, calls, output) => {
    transfer.behave = (args, context) => {
      if (happened) bank.transfers.push(context.idempotencyKey)
      transfer.behave = () => 'second try'
      return untilStopped(args, context)
    }
    const id = await belay.start(node('transfer'))
    await belay.decideNext(id)
    expect([(await belay.ended(id)).output.act, transfer.calls.length, (await belay.approvals(id)).length]).toEqual([
      output,
      calls,
      1,
    ])
  })

  test('a cut-off effect is resolved before its node starts one with other arguments', async () => {
    book.behave = untilStopped
    const nodes = {
      pick: { type: 'value', value: '${{ visit }}' },
      act: {
        type: 'tool',
        tool: 'book',
        args: { room: '${{ nodes.pick }}' },
        timeout: '2s',
        onError: { back: 'pick', max: 1 },
      },
    }
    const id = await belay.start({ nodes })
    await eventually(() => book.calls.length)
    book.behave = (args) => args
    expect(await belay.pending(id)).toMatchObject([{ kind: 'outcome', args: { room: 1 } }])
    expect(book.calls).toEqual([{ room: 1 }])
  })

  test.each([
    ['an idempotent tool is tried again, with the same key', post, {}, 3],
    ['unless its error says not to', post, { retryable: false }, 1],
    ['any other is not', hasty, {}, 1],
    ['unless its error says so', hasty, { retryable: true }, 3],
  ])('%s', async (_, tool, flags, calls) => {
    const keys = new Set()
    tool.behave = (_args, { idempotencyKey }) => {
      keys.add(idempotencyKey)
      throw Object.assign(new Error('refused'), flags)
    }
    const id = await belay.start(node(tool.definition.name))
    await belay.decideNext(id)
    expect([(await belay.ended(id)).error.code, tool.calls.length, keys.size]).toEqual(['tool_failed', calls, 1])
  })
})

describe('what models really send', () => {
  const whole = (toolCalls) => ({
    body: {
      choices: [
        { index: 0, finish_reason: 'tool_calls', message: { role: 'assistant', content: null, tool_calls: toolCalls } },
      ],
    },
  })
  const calling = (name, args, id) => ({ id, type: 'function', function: { name, arguments: args } })
  const [blue, red] = ['{"room":"blue"}', '{"room":"red"}']
  const sentCalls = () => belay.model.requests.at(-1).messages.flatMap((message) => message.tool_calls ?? [])

  test.each(['', null])('arguments of %j are read as an empty object', async (args) => {
    replies(whole([calling('list_rooms', args, 'c1')]))
    expect((await belay.run(agent())).status).toBe('succeeded')
    expect([rooms.calls, sentCalls()[0].function.arguments]).toEqual([[{}], '{}'])
  })

  test('malformed arguments never run, are kept for the audit, and are not corrected for ever', async () => {
    belay.script = () => whole([calling('book', '{"room": blue"}', 'c1')])
    const run = await belay.run(agent())
    expect([run.error.code, book.calls, belay.model.requests.length]).toEqual(['tool_failed', [], 3])
    expect([sentCalls()[0].function.arguments, toolResults()[0]]).toEqual(['{}', expect.stringMatching(/^Error/)])
    expect((await belay.events(run.id, 'tool.failed'))[0].data.raw).toBe('{"room": blue"}')
  })

  test.each([
    ['blank or missing', ['', undefined], 1],
    ['the same on two turns', ['book:0', 'book:0'], 2],
  ])('calls whose ids are %s each get an id and a result of their own', async (_, ids, turns) => {
    replies(...Array(turns).fill(whole([calling('book', blue, ids[0]), calling('book', red, ids[1])])))
    expect((await belay.run(agent())).status).toBe('succeeded')
    expect(toolResults()).toEqual(Array(turns).fill([blue, red]).flat())
    expect([book.calls.length, new Set(sentCalls().map(({ id }) => id)).size]).toEqual([2 * turns, 2 * turns])
  })

  test.each([undefined, 0])('streamed calls with the index %s are told apart', async (index) => {
    const parts = [
      calling('book', blue, 'c1'),
      calling('book', '{"room":', 'c2'),
      { function: { arguments: '"red"}' } },
    ]
    const chunks = parts.map((part) => ({ choices: [{ index: 0, delta: { tool_calls: [{ ...part, index }] } }] }))
    replies({ chunks: [...chunks, { choices: [{ index: 0, delta: {}, finish_reason: 'tool_calls' }] }] })
    await belay.run(agent())
    expect(toolResults()).toEqual([blue, red])
  })

  test.each([
    [500, 3],
    [400, 1],
  ])('a status of %i is asked %i times in all', async (status, requests) => {
    belay.script = () => ({ status })
    expect((await belay.run(agent())).error).toMatchObject({ code: 'model_failed', layer: 'harness' })
    expect(belay.model.requests).toHaveLength(requests)
  })

  test('a slow first token or tool outlasts the heartbeat timeout, and Retry-After is honoured', async () => {
    const pause = () => new Promise((resolve) => setTimeout(resolve, 6000))
    const asked = []
    rooms.behave = pause
    belay.script = ({ messages }) => {
      if (messages[0].content === 'slow') return pause().then(() => 'ok')
      return asked.push(Date.now()) === 1 ? { status: 429, headers: { 'retry-after': '5' } } : 'ok'
    }
    const nodes = {
      slow: { type: 'agent', prompt: 'slow' },
      limited: { type: 'agent', prompt: 'limited' },
      tool: { type: 'tool', tool: 'list_rooms' },
    }
    expect((await belay.run({ nodes })).status).toBe('succeeded')
    expect([belay.model.requests.length, rooms.calls.length]).toEqual([3, 1])
    // A lower bound, which no slow machine can break.
    expect(asked[1] - asked[0]).toBeGreaterThanOrEqual(5000)
  })

  test('a worker that shuts down in the middle of a call leads to a retry', async () => {
    belay.script = (_, { signal }) =>
      belay.model.requests.length === 1 ? eventually(() => signal.aborted).then(() => 'lost') : 'whole'
    const id = await belay.start(agent({ retry: { attempts: 1 } }))
    await eventually(() => belay.model.requests.length)
    await belay.restartWorker()
    expect((await belay.ended(id)).output).toEqual({ act: 'whole' })
  })

  test('NUL and half a surrogate pair survive as input, key, text, result, comment and error', async () => {
    const odd = 'a\u0000b\ud83d'
    replies({ text: odd, calls: [{ name: 'note', args: { [odd]: odd } }] }, odd)
    rooms.behave = () => Promise.reject(Object.assign(new Error(odd), { retryable: false }))
    const nodes = {
      ...agent({ prompt: '${{ input.text }}' }).nodes,
      ask: { type: 'approval', title: '${{ nodes.act }}', show: '${{ input }}' },
      last: { type: 'tool', tool: 'list_rooms', args: { said: '${{ nodes.ask.comment }}' } },
    }
    const input = { text: odd, [odd]: [odd] }
    const id = await belay.start({ nodes }, input, { metadata: { [odd]: odd } })
    expect(await belay.decideNext(id, 'approve', { comment: odd })).toMatchObject({ title: odd, show: input })
    expect(await belay.ended(id)).toMatchObject({
      input,
      nodes: { act: { output: odd } },
      error: { message: expect.stringContaining(odd) },
    })
    expect([note.calls, rooms.calls]).toEqual([[{ [odd]: odd }], [{ said: odd }]])
    expect((await belay.get('/v1/runs?limit=1')).data[0]).toMatchObject({ id, metadata: { [odd]: odd } })
    expect((await belay.events(id)).at(-1).type).toBe('run.failed')
  })
})
