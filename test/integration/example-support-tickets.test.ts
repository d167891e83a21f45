// The example as it ships, tested with the kit. The model is scripted.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { callTool, scripted, testBelay } from 'belay/testing'
import { afterAll, expect, test, vi } from 'vitest'
import { useFolder } from '../support/folders.js'

const home = useFolder()
vi.stubEnv('BELAY_HOME', home)
const { default: config } = await import('../../examples/support-tickets/belay.config.js')
const { ticket } = await import('../../examples/support-tickets/graphs/ticket.js')

let replies = []
const belay = await testBelay({ ...config, models: { default: scripted(() => replies.shift()) } })
afterAll(() => belay.close())

const customer = 'customer@example.com'
const record = (name) => JSON.parse(readFileSync(join(home, 'desk', `${name}.json`), 'utf8'))
const respond = (reply) => ({ decision: 'respond', value: { reply } })

async function failedChecks({ id }) {
  const { data } = await belay.client.listEvents(id, { limit: 200 })
  return data.filter(({ type }) => type === 'check.failed').map(({ node }) => node)
}

function submit(text, kind, ...later) {
  replies = [{ kind, quote: text }, ...later]
  return belay.run(ticket, { customer, text })
}

test("a refund is of the customer's own order, as the approver edited it, and a second one goes to a person", async () => {
  const year = { order: 'A-101', amountUsd: 80 }
  const [gate] = (await submit('Refund my year.', 'refund', { order: 'A-102', amountUsd: 800 }, year)).approvals
  expect(gate).toMatchObject({ node: 'refund.pay', args: year, show: { ticket: 'Refund my year.' } })
  const run = await belay.decide(gate, { decision: 'edit', args: { customer, ...year, amountUsd: 72 } })
  expect(run.output).toEqual({ route: 'refund', reply: 'We have refunded $72 for order A-101.' })
  expect(await failedChecks(run)).toEqual(['refund.propose'])

  const again = await submit('Refund my year.', 'refund', year)
  const [handedOver] = (await belay.decide(again.approvals[0], { decision: 'approve' })).approvals
  expect(handedOver).toMatchObject({ node: 'person', show: { why: expect.stringContaining('already refunded') } })
  const { output } = await belay.decide(handedOver, respond('It is on its way.'))
  expect(output).toEqual({ route: 'refund', reply: 'It is on its way.' })
  expect(record('refund-A-101').amountUsd).toBe(72)
})

test("a bug is filed in the customer's words, with nobody asked", async () => {
  const report = { title: 'Crash on paste', quote: 'crashes when I paste' }
  const { output } = await submit('It crashes when I paste.', 'bug', { ...report, quote: 'loses all data' }, report)
  expect(output.route).toBe('bug')
  expect(record(/bug-\w+/.exec(output.reply)[0])).toEqual({ customer, ...report })
  expect(readdirSync(join(home, 'desk')).filter((name) => name.startsWith('bug-'))).toHaveLength(1)
})

test('a question is answered only once its article has been looked up', async () => {
  const answer = { reply: 'Choose Export under Settings.', article: 'export.md' }
  const search = callTool('search_help', { words: ['Export'] })
  const run = await submit('How do I export?', 'question', answer, search, answer)
  expect(run.output).toEqual({ route: 'question', reply: answer.reply })
  expect(await failedChecks(run)).toEqual(['question.answer'])
  expect(JSON.parse(belay.requests.at(-1).last)).toMatchObject([{ name: 'export.md' }])
})

test('any other ticket takes the default route, to a person', async () => {
  const [asked] = (await submit('Would you sponsor us?', 'other')).approvals
  expect(asked.show).toEqual({ ticket: 'Would you sponsor us?', why: 'No route fits it.' })
  expect(await belay.decide(asked, respond('Not this year.'))).toMatchObject({
    output: { route: 'person', reply: 'Not this year.' },
    nodes: { refund: { status: 'skipped' }, bug: { status: 'skipped' }, question: { status: 'skipped' } },
  })
})
