// What becomes of a chat's unfinished replies, and of its memory. The model is scripted.

import { describe, expect, test } from 'vitest'
import { emptyReply, takeEvent } from '../../core/chat/reply.js'
import { replyToStop } from '../../core/chat/stop.js'
import { call, calls, inTurn } from '../support/agent-script.js'
import { chatGraph, said, useChatBelay } from '../support/chat-belay.js'
import { outcome } from '../support/keys.js'

const { belay, customer, lookup } = useChatBelay()
const cancel = ({ client }, body) => client.request('POST', '/v1/chat/support/help/cancel', body)
const statusesOf = async ({ runs }) => (await runs()).map(({ status }) => status)

describe('a cancel', () => {
  test('stops a reply that waits, and says when there is nothing to stop', async () => {
    belay.script = inTurn(call('refund'))
    const person = customer()
    expect(outcome(await cancel(person))).toEqual([409, 'nothing_to_cancel'])
    await person.post(said('Refund me.'))
    const { body } = await cancel(person, {})
    expect(await person.runs()).toMatchObject([{ id: body.messageId, status: 'cancelled' }])
    expect(outcome(await cancel(person))).toEqual([409, 'nothing_to_cancel'])
    expect((await cancel(person, body)).body).toEqual(body)
  })

  test('stops an overtaken reply, but not just after another has ended', async () => {
    belay.script = inTurn(call('refund'), 'It is pending.')
    const person = customer()
    await person.post(said('Refund me.'))
    await person.post(said('Any news?', 'news'))
    const [first, second] = await person.runs()
    const endedAgo = (time) =>
      belay.sql('update runs set ended_at = now() - $2::interval where id = $1', [second.id, time])

    await endedAgo('0 seconds')
    expect((await cancel(person)).body).toMatchObject({
      code: 'which_reply',
      detail: expect.stringContaining(first.id),
    })
    expect(outcome(await cancel(person, { messageId: 'news' }))).toEqual([409, 'nothing_to_cancel'])
    expect(await statusesOf(person)).toEqual(['waiting', 'succeeded'])

    await endedAgo('1 minute')
    expect((await cancel(person)).body).toEqual({ messageId: first.id })
    expect(await statusesOf(person)).toEqual(['cancelled', 'succeeded'])
  })

  // Each reply is its status, and how many seconds ago it last moved.
  test.each([
    ['waiting 60, succeeded 1, running 0', 2],
    ['waiting 60, waiting 30', 1],
    ['running 0, succeeded 30', 0],
    ['cancelled 2, waiting 1', 1],
    ['succeeded 1, waiting 30', -1],
    ['running 0, succeeded 1', -1],
    ['waiting 60, cancelled 1', -1],
    ['running 0, waiting 30', -1],
    ['waiting 60, waiting 50, succeeded 40', -1],
  ])('of the replies "%s" picks the one at %i', (thread, index) => {
    const now = Date.now()
    const replies = thread.split(', ').map((each) => {
      const [status, seconds] = each.split(' ')
      const updatedAt = new Date(now - 1000 * Number(seconds))
      return { status, updatedAt, endedAt: ['running', 'waiting'].includes(status) ? null : updatedAt }
    })
    expect(replies.indexOf(replyToStop(replies, now))).toBe(index)
  })
})

test.each([
  ['an event', { type: 'wait', event: 'promote', shared: true }],
  ['a callback', { type: 'tool', tool: 'lookup' }],
])('a new message leaves a run that asks, if a graph that it called waits for %s', async (_, promote) => {
  await belay.upload({ nodes: { promote } }, 'rollout')
  const graph = await belay.upload(chatGraph({ tools: ['graph.rollout', 'ask_user'] }))
  lookup.behave = (_, context) => context.pending()
  belay.script = inTurn(calls(['graph_rollout'], ['ask_user', { question: 'Tea?' }]), 'It is under way.')
  const person = customer(undefined, { graph })
  for (const text of ['Roll it out.', 'Any news?']) await person.post(said(text))
  expect(await statusesOf(person)).toEqual(['waiting', 'succeeded'])
})

test('the result that staff give for a call that was cut off is hidden, and one that its tool finds is not', () => {
  const shownFor = (confirmedBy) => {
    const reply = { ...emptyReply(), parts: [{ type: 'tool', id: 'a', name: 'book', state: 'running', step: 'key' }] }
    const data = { step: 'key', output: 'Seat 7', confirmedBy }
    takeEvent(reply, { seq: 1, type: 'tool.called', node: 'work', data }, [{ node: 'work', held: false }])
    return reply.parts[0]
  }
  expect(shownFor('ann')).toMatchObject({ state: 'done', output: null })
  expect(shownFor('reconcile')).toMatchObject({ state: 'done', output: 'Seat 7' })
})

test('a save warns when the agent that remembers its threads is gone', async () => {
  const { nodes, ...graph } = chatGraph()
  const name = await belay.upload(chatGraph())
  const warningsOf = async (text, query = '') => {
    const { body } = await belay.request('PUT', `/v1/graphs/${name}${query}`, text)
    return body.warnings.filter(({ message }) => message.includes('"work" remembered'))
  }
  const renamed = { ...graph, nodes: { assistant: nodes.work }, output: '${{ nodes.assistant }}' }
  expect(await warningsOf(chatGraph({ instructions: 'Be brief.' }))).toEqual([])
  expect(await warningsOf(renamed, '?dryRun=true')).toHaveLength(1)
  expect(await warningsOf(renamed)).toHaveLength(1)
  expect(await warningsOf(renamed)).toEqual([])
})
