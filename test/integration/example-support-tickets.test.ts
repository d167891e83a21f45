// The example as it ships. The model is scripted.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { call, inTurn, lastSaid } from '../support/agent-script.js'
import { useExample } from '../support/examples.js'
import { useFolder } from '../support/folders.js'

const home = useFolder()
const belay = useExample('support-tickets', 'ticket', () => ({ env: { BELAY_HOME: home } }))

const customer = 'customer@example.com'
const record = (name) => JSON.parse(readFileSync(join(home, 'desk', `${name}.json`), 'utf8'))
const failedChecks = async (id) => (await belay.events(id, 'check.failed')).map(({ node }) => node)

async function submit(text, kind, ...replies) {
  const asReply = (reply) => (reply.calls ? reply : JSON.stringify(reply))
  belay.script = inTurn(...[{ kind, quote: text }, ...replies].map(asReply))
  return (await belay.post('/v1/runs', { graph: 'ticket', input: { customer, text } })).id
}

test("a refund is of the customer's own order, as the approver edited it, and a second one goes to a person", async () => {
  const year = { order: 'A-101', amountUsd: 80 }
  const id = await submit('Refund my year.', 'refund', { order: 'A-102', amountUsd: 800 }, year)
  const approval = await belay.decideNext(id, 'edit', { args: { customer, ...year, amountUsd: 72 } })
  expect(approval).toMatchObject({ node: 'refund.pay', args: year, show: { ticket: 'Refund my year.' } })
  expect((await belay.ended(id)).output).toEqual({ route: 'refund', reply: 'We have refunded $72 for order A-101.' })
  expect(await failedChecks(id)).toEqual(['refund.propose'])

  const again = await submit('Refund my year.', 'refund', year)
  await belay.decideNext(again)
  const handedOver = await belay.decideNext(again, 'respond', { value: { reply: 'It is on its way.' } })
  expect(handedOver).toMatchObject({ node: 'person', show: { why: expect.stringContaining('already refunded') } })
  expect((await belay.ended(again)).output).toEqual({ route: 'refund', reply: 'It is on its way.' })
  expect(record('refund-A-101').amountUsd).toBe(72)
})

test("a bug is filed in the customer's words, with nobody asked", async () => {
  const report = { title: 'Crash on paste', quote: 'crashes when I paste' }
  const id = await submit('It crashes when I paste.', 'bug', { ...report, quote: 'loses all data' }, report)
  const { output } = await belay.settled(id)
  expect(output.route).toBe('bug')
  expect(record(/bug-\w+/.exec(output.reply)[0])).toEqual({ customer, ...report })
  expect(readdirSync(join(home, 'desk')).filter((name) => name.startsWith('bug-'))).toHaveLength(1)
})

test('a question is answered only once its article has been looked up', async () => {
  const answer = { reply: 'Choose Export under Settings.', article: 'export.md' }
  const id = await submit('How do I export?', 'question', answer, call('search_help', { words: ['Export'] }), answer)
  expect((await belay.settled(id)).output).toEqual({ route: 'question', reply: answer.reply })
  expect(await failedChecks(id)).toEqual(['question.answer'])
  expect(JSON.parse(lastSaid(belay.model.requests.at(-1)))).toMatchObject([{ name: 'export.md' }])
})

test('any other ticket takes the default route, to a person', async () => {
  const id = await submit('Would you sponsor us?', 'other')
  const asked = await belay.decideNext(id, 'respond', { value: { reply: 'Not this year.' } })
  expect(asked.show).toEqual({ ticket: 'Would you sponsor us?', why: 'No route fits it.' })
  expect(await belay.ended(id)).toMatchObject({
    output: { route: 'person', reply: 'Not this year.' },
    nodes: { refund: { status: 'skipped' }, bug: { status: 'skipped' }, question: { status: 'skipped' } },
  })
})
