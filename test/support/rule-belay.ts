// Importing this starts a Belay for the test file, with a shop whose refunds are under rules. The model is scripted.

import { beforeEach } from 'vitest'
import { z } from 'zod'
import { repliesIn } from './agent-script.js'
import { spyTool, useBelay } from './belay.js'
import { ALL_ROLES, key } from './keys.js'

const order = z.string().toUpperCase()
export const getOrder = spyTool('get_order', 'read', { input: z.object({ order }) })
export const refund = spyTool('refund', 'irreversible', { input: z.object({ order, amount: z.number() }) })
export const charge = spyTool('charge', 'reversible', { undo: { tool: 'refund', args: '${{ args }}' } })
export const note = spyTool('note', 'reversible')
const spies = [getOrder, refund, charge, note]

export const LOOKED_UP = {
  tool: 'refund',
  name: 'looked-up',
  require: "calls.exists(c, c.tool == 'get_order' && c.args.order == args.order && args.amount <= c.result.total)",
  expected: 'an amount no higher than the total of an order that you have looked up',
}
export const IN_ALL = {
  tool: 'refund',
  name: 'in-all',
  expected: 'refunds that come to 50 at most',
  require({ args, calls }) {
    const paid = calls.filter(({ tool }) => tool === 'refund').reduce((sum, { result }) => sum + result.amount, 0)
    return paid + args.amount <= 50 || `${paid} has been paid already.`
  },
}
/** What the rule on `note` was given, each time that it was judged. */
export const given = []
const WATCHING = { tool: 'note', expected: 'anything', require: ({ calls }) => given.push(calls) > 0 }
export const POLICIES = [LOOKED_UP, IN_ALL, WATCHING, { tool: 'refund', if: "args.order != 'GATED'", allow: true }]

export const belay = useBelay((baseUrl) => ({
  tools: spies.map((spy) => spy.definition),
  policies: POLICIES,
  keys: [key('operator', ALL_ROLES), key('acme', ALL_ROLES, { tenant: 'acme' })],
  models: { small: { baseUrl, model: 'small', contextWindow: 4000, maxOutputTokens: 200 } },
}))

beforeEach(() => {
  for (const spy of spies) spy.reset()
  getOrder.behave = () => ({ total: 42.5 })
  given.length = 0
})

export const look = (order = 'A') => ['get_order', { order }]
export const pay = (amount, order = 'A') => ['refund', { order, amount }]
export const agent = (more) => ({ nodes: { work: { type: 'agent', prompt: 'Go.', tools: ['*'], ...more } } })
export const toolNode = ([tool, args], more) => ({ type: 'tool', tool, args, ...more })
export const paid = () => refund.calls.map(({ amount }) => amount)

/** The model makes these turns, each a list of calls or a text, and then says that it is done. */
export function turns(...all) {
  belay.script = (request) => {
    const turn = all[repliesIn(request)] ?? 'Done.'
    return Array.isArray(turn) ? { calls: turn.map(([name, args = {}]) => ({ name, args })) } : turn
  }
}
