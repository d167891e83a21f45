// An agent's calls, handoffs, questions and messages, through the HTTP API. The model is scripted.

import { expect, test } from 'vitest'
import { agentGraph, call, calls, inTurn, lastSaid, latch, toolNames, toolResults } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { belay, book, look, pay, refuse, sent } from '../support/loop-belay.js'

test('parallel calls run at once, and their results come back in request order', async () => {
  const second = latch()
  look.behave = async ({ n }) => {
    if (n === 1) await second
    return `result ${n}`
  }
  belay.script = inTurn(calls(['look', { n: 1 }], ['look', { n: 2 }]), 'done')
  const id = await belay.start(agentGraph({ tools: ['lo*'] }))
  await eventually(async () => (await belay.events(id, 'tool.called')).length === 1)
  second.open()
  await belay.ended(id)
  expect(toolResults(sent(1))).toEqual(['result 1', 'result 2'])
})

test("a handoff keeps the conversation and the checks, and takes the other's instructions, tools and model", async () => {
  const handoffs = {
    sales: { description: 'Sells.' },
    rooms: { description: 'Books rooms.', instructions: 'You book.', tools: ['book'], model: 'second' },
  }
  belay.script = inTurn(calls(['transfer_to_rooms'], ['transfer_to_sales']), call('look'), 'bad', 'good')
  const run = await belay.run(
    agentGraph({ instructions: 'You triage.', tools: ['look'], handoffs, checks: [{ assert: 'output == "good"' }] }),
  )

  expect(run.output).toBe('good')
  expect(toolNames(sent(0))).toEqual(['look', 'transfer_to_sales', 'transfer_to_rooms'])
  expect(toolNames(sent(1))).toEqual(['book', 'transfer_to_sales'])
  expect(sent(3).model).toBe('second')
  expect(sent(3).messages.slice(0, 2)).toMatchObject([{ content: 'You book.' }, { content: 'Do the job.' }])
  expect(toolResults(sent(1))[1]).toContain('did not happen')
  expect(look.calls).toEqual([])
  expect(await belay.events(run.id, 'agent.handoff')).toMatchObject([{ data: { from: null, to: 'rooms' } }])
})

test('a graph is a tool with its own context, and a gate inside it holds', async () => {
  await belay.upload({
    name: 'settle',
    input: { type: 'object', required: ['amount'] },
    nodes: {
      memo: { type: 'agent', prompt: 'Write a memo.' },
      pay: { type: 'tool', tool: 'pay', args: { amount: '${{ input.amount }}', memo: '${{ nodes.memo }}' } },
    },
    output: { paid: '${{ nodes.pay.amount }}' },
  })
  belay.script = inTurn(call('graph__settle'), call('graph__settle', { amount: 5 }), 'Rent', 'done')
  const id = await belay.start(
    agentGraph({ tools: ['graph.settle'], checks: [{ assert: 'calls[1].result.paid == 5' }] }),
  )
  expect(await belay.settled(id)).toMatchObject({ status: 'waiting' })
  expect(toolResults(sent(1))[0]).toContain('amount')
  expect(sent(2).messages).toEqual([{ role: 'user', content: 'Write a memo.' }])
  expect(pay.calls).toEqual([])

  await belay.restartWorker()
  await belay.decideNext(id)
  expect(await belay.ended(id)).toMatchObject({ output: 'done' })
  expect(toolResults(sent(3))[1]).toBe('{"paid":5}')
  expect(pay.calls).toEqual([{ amount: 5, memo: 'Rent' }])
})

test('a graph that failed and is called again goes on from its failure, without repeating its effect', async () => {
  await belay.upload({
    name: 'reserve',
    nodes: {
      book: { type: 'tool', tool: 'book', args: { room: 'blue' } },
      confirm: { type: 'tool', tool: 'look', needs: ['book'] },
    },
    output: '${{ nodes.confirm }}',
  })
  look.behave = () => (look.calls.length === 1 ? refuse('The desk is closed')() : 'confirmed')
  belay.script = inTurn(call('graph__reserve'), call('graph__reserve'), 'done')
  expect(await belay.run(agentGraph({ tools: ['graph.reserve'] }))).toMatchObject({ output: 'done' })
  expect(toolResults(sent(2))).toEqual([expect.stringContaining('The desk is closed'), 'confirmed'])
  expect(book.calls).toHaveLength(1)
})

test('a retry of the run tries a graph afresh that kept failing as a tool', async () => {
  await belay.upload({
    name: 'confirm',
    nodes: { look: { type: 'tool', tool: 'look' } },
    output: '${{ nodes.look }}',
  })
  look.behave = refuse('The desk is closed')
  belay.script = (request) => (lastSaid(request) === 'confirmed' ? 'done' : call('graph__confirm'))
  const failed = await belay.run(agentGraph({ tools: ['graph.confirm'] }))
  expect(failed.error).toMatchObject({ code: 'tool_failed', node: 'work' })

  look.behave = () => 'confirmed'
  await belay.post(`/v1/runs/${failed.id}/retry`)
  expect(await belay.settled(failed.id)).toMatchObject({ output: 'done' })
  expect([look.calls.length, belay.model.requests.length]).toEqual([4, 5])
})

test('ask_user opens a question, and the agent is told the answer or the refusal', async () => {
  belay.script = inTurn(call('ask_user', { question: 'Which room?' }), call('ask_user', { question: 'Why?' }), 'done')
  const id = await belay.start(agentGraph({ tools: ['ask_user'] }))
  expect(await belay.decideNext(id, 'respond', { value: 'blue' })).toMatchObject({
    kind: 'question',
    title: 'Which room?',
  })
  await belay.decideNext(id, 'reject', { comment: 'Never mind.' })
  await belay.ended(id)
  expect(toolResults(sent(2))).toEqual(['blue', 'The user declined to answer: Never mind.'])
})

test('a message sent during what would be the last turn gets a turn of its own, once', async () => {
  const asked = latch()
  const steered = latch()
  const slowly = () => {
    asked.open()
    return steered.then(() => 'Hello')
  }
  belay.script = inTurn(slowly, call('look'), 'Bonjour')
  const id = await belay.start(agentGraph({ tools: ['look'] }))
  await asked
  await belay.post(`/v1/runs/${id}/messages`, { text: 'In French.', node: 'work' })
  steered.open()

  expect(await belay.ended(id)).toMatchObject({ output: 'Bonjour' })
  expect(
    sent(2)
      .messages.filter(({ role }) => role === 'user')
      .map((m) => m.content),
  ).toEqual(['Do the job.', 'In French.'])
  expect((await belay.request('POST', `/v1/runs/${id}/messages`, { text: 'Late.' })).status).toBe(409)
})

test('after a cancel, the next run of the thread finds a result for every open call', async () => {
  book.behave = (_, { signal }) =>
    new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))
  belay.script = inTurn(calls(['book', { room: 'blue' }], ['pay']), 'done')
  const graph = { ...agentGraph({ tools: ['book', 'pay'], memory: 'thread' }), name: 'chat' }
  const id = await belay.start(graph, {}, { thread: 'cancelled' })
  await belay.pending(id)
  await eventually(() => book.calls.length === 1)
  await belay.post(`/v1/runs/${id}/cancel`)

  expect(await belay.run(graph, {}, { thread: 'cancelled' })).toMatchObject({ output: 'done' })
  expect(toolResults(sent(1))).toEqual([
    'This call was cancelled after it had started, so it may have taken effect.',
    'This call was cancelled before it started.',
  ])
})
