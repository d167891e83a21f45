// The chat routes, through each protocol's own client. The model is scripted.

import { HttpAgent, verifyEvents } from '@ag-ui/client'
import { EventSchemas } from '@ag-ui/core/schemas'
import { validateUIMessages } from 'ai'
import { describe, expect, test } from 'vitest'
import { call, calls, inTurn, latch, toolResults } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { atRest, chatGraph, said, screenOf, slowly, useChatBelay } from '../support/chat-belay.js'
import { outcome } from '../support/keys.js'

const { belay, customer, refund, book, lookup } = useChatBelay()
const partOf = (chat, name) => chat.lastMessage.parts.find(({ toolName }) => toolName === name)
const chunksOf = ({ body }) => [...body.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json))

describe('the AI SDK', () => {
  test('its client goes through an approval to the answer, across two restarts of the API', async () => {
    const held = latch()
    belay.script = inTurn({ text: 'One moment.', ...call('book', { seat: 7 }) }, () =>
      slowly('It is', held, ' booked.'),
    )
    const { chat, stored } = customer()
    await chat.sendMessage({ text: 'Book it.' })
    expect(screenOf(chat)).toEqual(['Book it.', 'One moment. [book approval-requested]'])

    await belay.restartApi()
    partOf(chat, 'book').input = { seat: 1 }
    await chat.addToolApprovalResponse({ id: partOf(chat, 'book').approval.id, approved: true })
    await eventually(() => screenOf(chat)[1].endsWith('It is'))
    await belay.restartApi()
    await eventually(() => chat.status === 'error')
    held.open()
    await chat.resumeStream()

    expect(screenOf(chat)).toEqual(['Book it.', 'One moment. [book output-available] It is booked.'])
    expect(book.calls).toEqual([{ seat: 7 }])
    const { messages } = await stored()
    expect(screenOf({ messages: await validateUIMessages({ messages }) })).toEqual(screenOf(chat))
  })

  test('a question is answered, and a refusal reaches the agent with its reason', async () => {
    belay.script = inTurn(call('ask_user', { question: 'Which seat?' }), call('book'), 'Not booked.')
    const { chat } = customer()
    await chat.sendMessage({ text: 'Book one.' })
    await chat.addToolOutput({ tool: 'ask_user', toolCallId: partOf(chat, 'ask_user').toolCallId, output: 'Seven' })
    await eventually(() => chat.status === 'ready' && partOf(chat, 'book')?.approval)
    await chat.addToolApprovalResponse({ id: partOf(chat, 'book').approval.id, approved: false, reason: 'Too dear' })
    await atRest(chat)
    expect(screenOf(chat)[1]).toBe('[ask_user output-available] [book output-denied] Not booked.')
    expect(toolResults(belay.model.requests[2])).toEqual(['Seven', expect.stringContaining('Too dear')])
    expect(book.calls).toEqual([])
  })

  test('the text of a model call that breaks off is taken back, in the words of both versions', async () => {
    const held = latch()
    belay.script = inTurn(() => slowly('Wrong', held, '', 'reset'), 'Right.')
    const { chat, post, headers } = customer()
    const sending = chat.sendMessage({ text: 'Hello' })
    await eventually(() => screenOf(chat)[1] === 'Wrong')
    const seventh = await fetch(`${belay.url}/v1/chat/support/help/stream?resetStep=true`, { headers })
    let body = ''
    for await (const text of seventh.body.pipeThrough(new TextDecoderStream())) {
      body += text
      if (body.includes('Wrong')) held.open()
    }
    await sending
    expect(screenOf(chat)).toEqual(['Hello', 'Right.'])
    const steps = chunksOf({ body }).map(({ type, delta }) => delta ?? (type === 'reset-step' ? '|' : ''))
    expect(steps.join('')).toBe('Wrong|Right.')
    expect((await post(chat.messages[0])).body).not.toContain('Wrong')
  })

  test('a reply that fails its checks is never sent, and nor is a draft that staff have yet to review', async () => {
    belay.script = inTurn('A rude reply.', 'A kind reply.', 'An unreviewed reply.')
    const checked = await belay.upload(chatGraph({ checks: [{ assert: '!output.contains("rude")' }] }))
    const { body } = await customer(undefined, { graph: checked }).post(said('Hello'))
    expect(body).toContain('A kind reply.')
    expect(body).not.toContain('rude')

    const { nodes, ...graph } = chatGraph()
    const review = { type: 'approval', show: '${{ nodes.work }}' }
    const { chat, runs } = customer(undefined, { graph: await belay.upload({ ...graph, nodes: { ...nodes, review } }) })
    await chat.sendMessage({ text: 'Hello' })
    expect(screenOf(chat)).toEqual(['Hello', ''])
    await belay.decideNext((await runs())[0].id)
    await chat.resumeStream()
    expect(screenOf(chat)).toEqual(['Hello', 'An unreviewed reply.'])
  })

  test('a message sent twice starts one run, and a changed one is refused', async () => {
    const { post, runs } = customer()
    belay.script = () => 'Hi.'
    const replies = await Promise.all([post(said('Hello', 'm1')), post(said('Hello', 'm1'))])
    expect(replies.map(({ body }) => body.includes('Hi.'))).toEqual([true, true])
    expect(replies[0].headers.get('x-vercel-ai-ui-message-stream')).toBe('v1')
    expect(outcome(await post(said('Other', 'm1')))).toEqual([409, 'message_changed'])
    expect(outcome(await post(said(' ')))).toEqual([422, 'invalid_request'])
    expect(await runs()).toHaveLength(1)
  })

  test('the page of a listed origin can read the streams of both protocols', async () => {
    const { client } = customer()
    belay.script = () => 'Hi.'
    const send = (path, body) => client.request('POST', path, body, { origin: 'https://shop.example' })
    for (const { headers, body } of [
      await send('/v1/chat/support', { id: 'help', message: said('Hello') }),
      await send('/v1/ag-ui/support', { threadId: 'help', runId: 'one' }),
    ]) {
      expect(body).toContain('Hi.')
      expect(headers.get('access-control-allow-origin')).toBe('https://shop.example')
      expect(headers.get('access-control-expose-headers')).toBe('*')
    }
  })

  test('an approval node that names the chat asks the customer, and a subgraph’s result stays hidden', async () => {
    belay.script = inTurn(call('graph_risk'), 'Sent.')
    await belay.upload({ nodes: { score: { type: 'value', value: 'Secret score.' } } }, 'risk')
    const { nodes, ...graph } = chatGraph({ tools: ['graph.risk'], needs: ['consent'] })
    const consent = { type: 'approval', title: 'May we?', gate: { approvers: ['chat'] } }
    const { chat } = customer(undefined, { graph: await belay.upload({ ...graph, nodes: { consent, ...nodes } }) })
    await chat.sendMessage({ text: 'Hello' })
    expect(partOf(chat, 'review').title).toBe('May we?')
    await chat.addToolApprovalResponse({ id: partOf(chat, 'review').approval.id, approved: true })
    await atRest(chat)
    expect(screenOf(chat)[1]).toBe('[review output-available] [graph.risk output-available] Sent.')
    expect(toolResults(belay.model.requests[1])[0]).toContain('Secret')
    expect(JSON.stringify(chat.messages)).not.toContain('Secret')
  })

  test('files reach the agent, and no address is fetched', async () => {
    belay.script = () => 'A picture.'
    const graph = await belay.upload(chatGraph({ images: '${{ input.files }}' }))
    const { chat, client, stored, post } = customer(undefined, { graph })
    const file = { type: 'file', mediaType: 'image/png', filename: 'dot.png', url: 'data:image/png;base64,ZG90' }
    await chat.sendMessage({ text: 'Look.', files: [file] })
    expect(JSON.stringify(belay.model.requests[0])).toContain(file.url)
    const [kept] = (await stored()).messages[0].parts
    expect([kept.filename, await client.get(kept.url)]).toEqual(['dot.png', 'dot'])

    const sending = (url) => ({ ...said('Look.'), parts: [{ ...file, url }] })
    expect(outcome(await post(sending(belay.model.url)))).toEqual([422, 'invalid_request'])
    expect(outcome(await customer().post(sending(kept.url)))).toEqual([422, 'invalid_request'])
  })

  test('a failure says nothing of its cause, and regenerate goes on with the run', async () => {
    belay.script = inTurn(call('lookup'), { status: 400, body: { error: { message: 'Internal detail' } } }, 'Mended.')
    lookup.behave = () => {
      throw Object.assign(new Error('Internal detail'), { retryable: false })
    }
    const { chat, stored, runs } = customer()
    await chat.sendMessage({ text: 'Hello' })
    expect(chat.error.message).toBe('This reply could not be finished.')
    expect(JSON.stringify([chat.messages, await stored()])).not.toContain('Internal')
    await chat.regenerate()
    expect(screenOf(chat)).toEqual(['Hello', '[lookup output-error] Mended.'])
    expect(await runs()).toMatchObject([{ attempt: 2 }])
  })

  test('cancel stops the reply that is being written, and leaves a request that waits', async () => {
    belay.script = inTurn(call('refund'), () => slowly('Well', latch()))
    const { chat, client, runs } = customer()
    await chat.sendMessage({ text: 'Refund me.' })
    const sending = chat.sendMessage({ text: 'Tell me a story.' })
    await eventually(() => screenOf(chat)[3] === 'Well')
    await client.post('/v1/chat/support/help/cancel')
    await sending
    expect(screenOf(chat)[3]).toBe('')
    expect((await runs()).map(({ status }) => status)).toEqual(['waiting', 'cancelled'])
    await client.post('/v1/chat/support/help/cancel', { messageId: chat.messages[1].id })
    expect((await runs())[0].status).toBe('cancelled')
  })
})

describe('AG-UI', () => {
  /** Every event has to meet its schema and pass the verifier. `run` gives the last one. */
  function agentOf({ headers }) {
    const events = []
    class Verified extends HttpAgent {
      run(input) {
        return super.run(input).pipe(verifyEvents())
      }
    }
    const agent = new Verified({ url: `${belay.url}/v1/ag-ui/support`, threadId: 'help', headers })
    async function run(parameters = {}) {
      await agent.runAgent(parameters, { onEvent: ({ event }) => void events.push(event) })
      for (const event of events) EventSchemas.parse(event)
      return events.at(-1)
    }
    const say = (content) => {
      agent.addMessage({ id: content, role: 'user', content })
      return run()
    }
    const screen = () => agent.messages.map(({ content, toolCalls }) => toolCalls?.[0].function.name ?? content)
    return { agent, events, run, say, screen }
  }
  const approving = ({ id }, payload = { approved: true }) => ({ interruptId: id, status: 'resolved', payload })

  test('its client goes through an interrupt to the answer, across two restarts of the API', async () => {
    const [broken, held] = [latch(), latch()]
    belay.script = inTurn(
      call('book', { seat: 7 }),
      () => slowly('Wrong', broken, '', 'reset'),
      () => slowly('It is', held, ' booked.'),
    )
    const person = customer()
    const { say, run, screen, events } = agentOf(person)
    const { interrupts } = (await say('Book it.')).outcome
    const { toolCallId } = events.find(({ type }) => type === 'TOOL_CALL_START')
    expect(interrupts).toMatchObject([{ reason: 'tool_call', toolCallId }])

    await belay.restartApi()
    const resume = interrupts.map((each) => approving(each))
    const cutOff = run({ resume }).catch(() => 'cut off')
    await eventually(() => screen().at(-1) === 'Wrong')
    broken.open()
    await eventually(() => screen().at(-1) === 'It is')
    await belay.restartApi()
    expect(await cutOff).toBe('cut off')
    held.open()

    expect(await run({ resume })).toMatchObject({ type: 'RUN_FINISHED', outcome: { type: 'success' } })
    expect(screen()).toEqual(['Book it.', 'book', '{"seat":7}', 'It is booked.'])
    expect(events.filter(({ type }) => type === 'TOOL_CALL_RESULT')).toMatchObject([{ toolCallId }])
    expect(book.calls).toEqual([{ seat: 7 }])
    const fresh = agentOf(person)
    await fresh.run()
    expect(fresh.screen()).toEqual(screen())
  })

  test('a resume has to answer every interrupt, with the stored arguments', async () => {
    belay.script = inTurn(calls(['book', { seat: 7 }], ['ask_user', { question: 'Tea?' }]), 'Done.')
    const person = customer()
    const { say, run, screen } = agentOf(person)
    const [booking, question] = (await say('Book it.')).outcome.interrupts
    const refused = async (parameters) => (await agentOf(person).run(parameters)).code
    const tea = approving(question, 'Yes')
    expect(await refused({ resume: [tea] })).toBe('interrupts_open')
    expect(await refused({ resume: [tea, approving(booking, { approved: true, editedArgs: {} })] })).toBe(
      'invalid_request',
    )
    expect((await agentOf(person).say('Something else.')).code).toBe('interrupts_open')
    expect((await agentOf(customer()).run({ resume: [tea, approving(booking)] })).code).toBe('not_an_approver')
    await run({ resume: [tea, approving(booking)] })
    expect(screen()).toEqual(['Book it.', 'book', '{"seat":7}', 'ask_user', 'Yes', 'Done.'])
  })

  test('a gate for staff is no interrupt, and its result follows', async () => {
    belay.script = inTurn(call('refund'), 'Hi.', 'Refunded.')
    const person = customer()
    const { say, run, screen, events } = agentOf(person)
    expect(await say('Refund me.')).toMatchObject({ outcome: { type: 'success' }, result: { status: 'waiting' } })
    const [gate] = await belay.pending((await person.runs())[0].id)
    expect((await run({ resume: [approving(gate)] })).code).toBe('not_an_approver')
    await say('Hello?')
    events.length = 0
    const following = run({ forwardedProps: { wait: true } })
    await eventually(() => events.length > 0)
    await belay.decide(gate)
    await following
    expect(screen()).toEqual(['Refund me.', 'refund', '{}', 'Hello?', 'Hi.', 'Refunded.'])
    await run()
    expect(screen()).toEqual(['Refund me.', 'refund', '{}', 'Hello?', 'Hi.', 'Refunded.'])
    expect(refund.calls).toHaveLength(1)
  })
})
