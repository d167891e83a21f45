import { expect, test } from 'vitest'
import { ruleFeedback } from '../../core/loop/call-results.js'

const total = { name: 'total', expected: 'the total', reason: 'Call refund with the amount 18.' }
const deadEnds = [{ identity: 'earlier', summary: 'a refund of 100' }]
const feedback = (...breaches) => ruleFeedback('refund', { amount: 50 }, breaches, deadEnds)

test("feedback ends with a rule's own reason, and quotes no call that a model could copy", () => {
  expect(feedback(total)).toMatch(/^FAILED: .*\nEXPECTED: the total\nCall refund with the amount 18\.$/)
  expect(feedback(total)).not.toMatch(/50|100/)
})

test('it has all five parts if any rule gives no reason', () => {
  expect(feedback(total, { name: 'open', expected: 'an open order' })).toMatch(
    /^FAILED: .*amount 18\.\nEXPECTED: the total; and an open order\nSAW: .*50.*\nFENCE: .*\nDEAD ENDS:\n- a refund of 100/,
  )
})
