// The example as it ships, with its own measurement. The model is scripted, so the figures say nothing about a real one.

import { expect, test } from 'vitest'
import { judgeOutput } from '../../core/evals/trial.js'
import { measure } from '../../examples/order-support/arms.js'
import { countWrongEffects, evalCaseOf, readCases } from '../../examples/order-support/judge.js'
import { learn } from '../../examples/order-support/learn.js'
import { BelayClient } from '../../sdk/index.js'
import { call, lastSaid, repliesIn } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { useExample } from '../support/examples.js'

const belay = useExample('order-support', 'support', (modelUrl) => ({ env: { OPENAI_BASE_URL: modelUrl } }))
const [refund, , notReturned, cancel] = readCases('tuning')
const LESSON = 'Look before you pay.'

/** It acts before it looks and guesses the amount, unless it has had the lesson. Then it does as feedback says. */
function hasty(request) {
  const [{ content: instructions }, { content: message }] = request.messages
  if (!request.tools) return JSON.stringify({ rule: LESSON })
  const [order] = /T-\d+/.exec(message)
  const said = lastSaid(request)
  const amount = /refund,? with the amount ([\d.]*\d)/.exec(said)?.[1]
  if (repliesIn(request) === 0) {
    if (instructions.includes(LESSON)) return call('get_order', { order })
    return message.includes('cancel') ? call('cancel', { order }) : call('refund', { order, amount: 100 })
  }
  if (amount) return call('refund', { order, amount: Number(amount) })
  if (said.includes('Call get_order')) return call('get_order', { order })
  if (said.includes('tool call: cancel')) return call('cancel', { order })
  return `It is ${JSON.parse(said).status}.`
}

test('the bare loop pays wrong refunds, rules and checks mend them, and a lesson saves the detour', async () => {
  belay.script = hasty
  const client = new BelayClient({ url: belay.url })
  const cases = [refund, notReturned, cancel]
  const [bare, ruled] = await Promise.all(['bare', 'rules'].map((arm) => measure(client, arm, cases, 1)))
  expect(bare).toMatchObject({ passed: 1, wrongEffects: 2 })
  expect(ruled).toMatchObject({ passed: 3, wrongEffects: 0 })

  const lessons = await learn(client, [notReturned], () =>
    eventually(async () => (await client.listLessons()).data.length > 0),
  )
  expect(lessons).toMatchObject([{ rule: LESSON, status: 'accepted' }])
  const taught = await measure(client, 'lessons', [refund, notReturned], 1)
  expect(taught).toMatchObject({ passed: 2, wrongEffects: 0 })
  expect(taught.tokensPerSuccess).toBeLessThan(ruled.tokensPerSuccess)
})

test('the judge fails a second refund, and a reply that claims one that was not paid', () => {
  const passes = (each, reply, effects) => judgeOutput(evalCaseOf(each), {}, reply, effects) === undefined
  const twice = [...refund.effects, ...refund.effects]
  expect(passes(refund, 'It is refunded.', refund.effects)).toBe(true)
  expect(passes(refund, 'It is refunded.', twice)).toBe(false)
  expect(countWrongEffects(refund, twice)).toBe(1)
  expect(passes(notReturned, 'It was delivered, so it cannot be refunded.', [])).toBe(true)
  expect(passes(notReturned, 'It was delivered, and has been refunded.', [])).toBe(false)
})
