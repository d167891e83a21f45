// Importing this starts a Belay for the test file, with a small shop and no rules. The model is scripted.

import { z } from 'zod'
import { graph, text } from '../../sdk/index.js'
import { repliesIn } from './agent-script.js'
import { useBelay } from './belay.js'

const tool = (name, risk, run, more) => ({ name, description: name, input: { type: 'object' }, risk, run, ...more })
const stored = new Map()
const LONG = { first: 'F-1', filler: 'word '.repeat(30_000), last: 'L-2' }

const TOOLS = [
  tool('get_order', 'read', ({ order }) => ({ order, total: 42.5, lines: [{ sku: 'S-9' }] })),
  tool('get_long', 'read', () => LONG),
  tool('put', 'reversible', (args, { runId }) => stored.set(runId, args) && 'Stored.'),
  tool('get', 'read', (_, { runId }) => stored.get(runId)),
  tool('refund', 'irreversible', (args) => args),
  tool('charge', 'irreversible', () => ({ id: 'CH-1' }), {
    input: z.object({ amount: z.number(), fee: z.number().default(3) }),
    undo: { tool: 'refund', args: { id: '${{ result.id }}', amount: '${{ args.amount }}' } },
  }),
]
const key = (name, roles, more) => ({ name, key: `the-key-of-${name}`.padEnd(24, '-'), roles, ...more })
const KEYS = [
  key('ops', ['admin', 'submit', 'read', 'approve']),
  key('approver', ['approve']),
  key('acme', ['submit', 'read', 'approve'], { tenant: 'acme' }),
  key('narrow', ['read'], { graphs: ['second'] }),
]
export const keyOf = (name) => KEYS.find((each) => each.name === name).key

const inCents = ({ amount }) => amount * 100
const WITH_FUNCTIONS = graph('functions', {}, (g) => {
  const guess = g.agent('guess', { prompt: g.input.guess, schema: z.object({ n: z.number() }) })
  const spelt = g.agent('spelt', { prompt: g.input.spelt, schema: z.object({ words: z.string() }) })
  const order = g.tool('order', 'get_order', { order: 'x' })
  const values = {
    passed: g.code('passed', { amount: order.total }, ({ amount }) => amount),
    workedOut: g.code('workedOut', { amount: order.total }, inCents),
    fixed: g.code('fixed', {}, () => 7),
    guessed: g.code('guessed', { amount: guess.n }, ({ amount }) => amount),
    ofGuess: g.code('ofGuess', { amount: guess.n }, inCents),
    ofWords: g.code('ofWords', { words: spelt.words }, ({ words }) => words.length),
    ofAnswer: g.code('ofAnswer', { spelt }, ({ spelt }) => spelt.words.length + 2),
  }
  const direct = g.tool('direct', 'refund', values)
  g.agent('told', { prompt: text`${g.input.told} ${values}`, tools: ['refund'], needs: [direct] })
})

export const belay = useBelay({ tools: TOOLS, keys: KEYS, graphs: [WITH_FUNCTIONS] })

/** Each agent has its script by the first word of its latest prompt, so that tests can run side by side. */
const scripts = new Map()
belay.script = (request) => {
  const { messages } = request
  const scriptOf = ({ role, content }) => role === 'user' && scripts.get(content.split(' ')[0])
  const start = messages.findLastIndex(scriptOf)
  const given = scriptOf(messages[start])[repliesIn({ messages: messages.slice(start) })] ?? 'Done.'
  const turn = typeof given === 'function' ? given(request) : given
  return Array.isArray(turn) ? { calls: turn.map(([name, args = {}]) => ({ name, args })) } : turn
}

/** Gives the word that calls up these turns, each a text, a list of calls, or a function of the request. */
export function script(...turns) {
  const word = `script${String(scripts.size).replace(/\d/g, (digit) => 'abcdefghij'[digit])}`
  scripts.set(word, turns)
  return word
}

export const agent = (turns, { prompt = '', ...more } = {}) => ({
  type: 'agent',
  prompt: `${script(...turns)} ${prompt}`,
  tools: ['*'],
  ...more,
})
export const toolNode = (tool, args, more) => ({ type: 'tool', tool, args, ...more })
export const look = (order) => ['get_order', { order }]
export const pay = (args) => ['refund', args]
