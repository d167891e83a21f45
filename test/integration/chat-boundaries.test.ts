// What an end user cannot do to staff's decisions, to another's thread, or to their own. The model is scripted.

import { expect, test } from 'vitest'
import { call, inTurn, toolResults } from '../support/agent-script.js'
import { spyTool, useBelay } from '../support/belay.js'
import { chatGraph, said } from '../support/chat-belay.js'
import { ALL_ROLES, clientOf, key } from '../support/keys.js'
import { untilUndone } from '../support/shop.js'

const lookup = spyTool('lookup', 'read')
const reserve = spyTool('reserve', 'reversible', { undo: { tool: 'release' } })
const tools = [lookup, reserve, spyTool('release', 'reversible'), spyTool('refund', 'irreversible')]
const belay = useBelay({
  tools: tools.map(({ definition }) => definition),
  keys: [key('ops', ALL_ROLES), key('shop', ['chat', 'delegate'])],
})
const upload = (fields) => belay.upload(chatGraph({ tools: ['lookup', 'reserve', 'refund'], ...fields }))

/** Sends a message, and gives its run once the stream has ended. */
async function send(graph, person, message, trigger) {
  await clientOf(belay, 'shop', person).post(`/v1/chat/${graph}`, { id: 'help', messages: [message], trigger })
  const runs = await belay.all(`/v1/runs?graph=${graph}`)
  return belay.settled(runs.find(({ metadata }) => metadata.messageId === message.id).id)
}

test("read_result reads on in the owner's thread, and not in another's of the same name", async () => {
  const graph = await upload()
  const [owner, stranger] = ['acme', 'globex'].map((tenant) => ({ user: 'ann', tenant }))
  lookup.behave = () => 'Confidential.'
  belay.script = inTurn(call('lookup'), 'Found.')
  await send(graph, owner, said('Look it up.'))
  const handle = belay.model.requests.at(-1).messages.at(-1).tool_call_id

  const readAs = async (person) => {
    belay.script = inTurn(call('read_result', { handle, offset: 0 }), 'Read.')
    await send(graph, person, said('Read on.'))
    return toolResults(belay.model.requests.at(-1)).at(-1)
  }
  expect(await readAs(owner)).toContain('Confidential.')
  expect(await readAs(stranger)).toContain('There is no result')
})

test('a chat goes on while a call waits whose arguments hold NUL', async () => {
  const [graph, person] = [await upload(), { user: 'bob' }]
  belay.script = inTurn(call('refund', { note: 'a\0b' }), 'It is pending.')
  expect(await send(graph, person, said('Refund me.'))).toMatchObject({ status: 'waiting' })
  expect(await send(graph, person, said('Any news?'))).toMatchObject({ status: 'succeeded' })
}, 30_000)

test('regenerate does not make again the effects that staff have had undone', async () => {
  const [graph, person, message] = [await upload(), { user: 'cy' }, said('Reserve it.')]
  belay.script = inTurn(call('reserve'), { status: 400 })
  const { id } = await send(graph, person, message)
  await belay.post(`/v1/runs/${id}/undo`)
  await untilUndone(belay, id)
  belay.script = inTurn(call('reserve'), 'Reserved.')
  expect(await send(graph, person, message, 'regenerate-message')).toMatchObject({ status: 'failed', attempt: 1 })
  expect(reserve.calls).toHaveLength(1)
})

test('regenerate does not ask again about an escalation that staff have rejected', async () => {
  const graph = await upload({ onError: 'escalate' })
  const [person, message] = [{ user: 'di' }, said('Hello')]
  belay.script = () => ({ status: 400 })
  const { id } = await send(graph, person, message)
  await belay.decideNext(id, 'reject')
  expect((await belay.ended(id)).error.code).not.toBe('rejected')
  expect(await send(graph, person, message, 'regenerate-message')).toMatchObject({ status: 'failed', attempt: 1 })
})
