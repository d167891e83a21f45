import { expect, test } from 'vitest'
import { judgeRule } from '../../core/rules/judge.js'
import { judgeRules } from '../../core/rules/ruling.js'
import { agent, compile } from './compile-support.js'

const CALL = { tool: 'refund', args: { amount: 5 }, caller: { name: 'shop', roles: [] } }
const rule = (require, more) => ({ tool: 'ref*', require, expected: 'right', ...more })
const judge = (...given) => judgeRule(rule(...given), { ...CALL, calls: [] })
const past = (tool, at, nodeKey = 'work') => ({ call: { tool, args: {}, result: null }, at, nodeKey })

test.each([
  ['args.amount == 5 && caller.user == null', {}, 'passed'],
  [() => true, {}, 'passed'],
  ['false', { if: 'args.amount > 5' }, 'skipped'],
  ['false', { tool: 'send' }, 'skipped'],
  ['true', { if: 'args.absent > 5' }, 'broken'],
  ['args.absent > 5', {}, 'broken'],
  ["'true'", {}, 'broken'],
  ...[false, '', 'true', 1, {}, null, undefined].map((answer) => [() => answer, {}, 'broken']),
  [async () => true, {}, 'broken'],
  [() => Promise.reject(new Error('Later')), {}, 'broken'],
  [({ calls }) => calls[0].result, {}, 'broken'],
])('only true passes (%#)', (require, more, status) => {
  expect(judge(require, more).status).toBe(status)
})

test('a function gives its reason, and cannot change the call', () => {
  expect(judge(({ args }) => `${++args.amount} is too much.`)).toEqual({ status: 'broken', reason: '6 is too much.' })
  expect(CALL.args.amount).toBe(5)
})

test('an unseen call can stop a call, but not justify one', () => {
  const history = { seen: [], unseen: [past('charge', 1)] }
  for (const require of ['size(calls) == 0', 'size(calls) == 1'])
    expect(judgeRules([rule(require)], CALL, history).breaches).toHaveLength(1)
})

test("unseen calls stand in the order in which they started, and a node's rule gets only its own", () => {
  const lists = []
  const watch = ({ calls }) => lists.push(calls.map(({ tool }) => tool).join('')) > 0
  const history = {
    seen: [past('b', 2), past('d', 4)],
    unseen: [past('a', 1, 'worker'), past('c', 3, 'work.payout[1].pay'), past('e')],
  }
  judgeRules([rule(watch), rule(watch, { node: 'work' })], CALL, history)
  expect(lists).toEqual(['bd', 'abcde', 'bd', 'bcde'])
})

test.each([
  [{ tool: 'pai' }, 'tool', 'did you mean "pay"?'],
  [{ require: 'input.limit > 1' }, 'require', 'a rule sees only args, tool, calls, caller'],
  [{ if: 'args.' }, 'if', 'docs/expressions.md'],
])("upload refuses a node's rule with %j", (fault, field, remedy) => {
  const { errors } = compile({ work: agent({ tools: ['pay'], rules: [rule('true', { tool: 'pay', ...fault })] }) })
  expect(errors).toMatchObject([{ path: `nodes.work.rules[0].${field}`, remedy: expect.stringContaining(remedy) }])
})
