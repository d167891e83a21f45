// The example as it ships, with real uploads and a real workspace. The model is scripted.

import { readFileSync } from 'node:fs'
import { beforeEach, expect, test } from 'vitest'
import { useExample } from '../support/examples.js'

const belay = useExample('contract-review', 'contract-review')

// In the file, a line ends in the middle of this quote.
const BREACH = { quote: 'without limit for any loss of the Supplier', problem: 'Liability is not capped.' }
const sample = (name) => readFileSync(`examples/contract-review/contracts/${name}`, 'utf8')
const memoOf = (run) => belay.get(`/v1/files/${run.output.memo.id}`)

async function review(name, content) {
  const contract = await belay.post(`/v1/files?name=${name}`, content, { 'content-type': 'text/plain' })
  return belay.settled((await belay.post('/v1/runs', { graph: 'contract-review', input: { contract } })).id)
}

beforeEach(() => {
  belay.script = ({ messages }) => {
    if (!messages[1].content.includes('without limit')) return JSON.stringify({ breaches: [] })
    const isCorrected = messages.length > 2
    return JSON.stringify({ breaches: [isCorrected ? BREACH : { ...BREACH, quote: 'unlimited liability' }] })
  }
})

test('a routine contract, saved on Windows, is read clause by clause and skips counsel', async () => {
  const run = await review('routine.txt', `\uFEFF${sample('routine.txt').replaceAll('\n', '\r\n')}`)
  expect(run).toMatchObject({ status: 'succeeded', nodes: { counsel: { status: 'skipped' } } })
  expect(belay.model.requests.map(({ messages }) => messages[1].content.slice(0, 8)).sort()).toEqual([
    '1. Payme',
    '2. Liabi',
    '3. Term.',
    'Services',
  ])
  expect(await memoOf(run)).toBe(
    'Review of routine.txt\n\nNo breach of the house rules was found.\n\nCounsel: not asked.\n',
  )
})

test('a breach reaches counsel with its real words, and the memo holds the advice', async () => {
  const { id } = await review('risky.txt', sample('risky.txt'))
  expect(await belay.decideNext(id, 'respond', { value: { advice: 'Ask for a cap.' } })).toMatchObject({
    title: 'Advise on risky.txt',
    show: [BREACH],
  })
  expect(await memoOf(await belay.ended(id))).toBe(
    `Review of risky.txt\n\n- "${BREACH.quote}": ${BREACH.problem}\n\nCounsel: Ask for a cap.\n`,
  )
  expect(await belay.events(id, 'check.failed')).toMatchObject([{ node: 'assess[2]' }])
})

test.each([
  ['photo.gif', 'GIF89a', 'has a scan on page 1'],
  ['blank.txt', ' \n', 'empty'],
])('%s fails before any model is called', async (name, content, cause) => {
  const { error } = await review(name, content)
  expect(error).toMatchObject({ node: 'clauses', message: expect.stringContaining(cause) })
  expect(belay.model.requests).toEqual([])
})
