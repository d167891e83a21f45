// Each line that ends in "slip" has to be a tsc error, and no other line may be one.

import {
  BelayClient,
  coalesce,
  codeCheck,
  defineConfig,
  defineTool,
  eq,
  graph,
  gt,
  not,
  stateOf,
  text,
  toolCheck,
  undoWith,
  z,
} from '../../../sdk/index.js'
import { line, note, recall, send } from './graphs.js'

const input = z.object({ to: z.string(), n: z.number(), cc: z.string().optional(), list: z.array(z.string()) })
const schema = z.object({ body: z.string(), ready: z.boolean(), tone: z.enum(['warm', 'dry']) })
const loose = defineTool({
  name: 'loose',
  description: '.',
  input: { type: 'object' },
  risk: 'read',
  run: () => ({ n: 1 }),
})

graph('options', { budjet: {} }, () => 1) // slip
graph('reducer', { state: { n: stateOf<number>('append') } }, () => 1) // slip

graph('slips', { input, state: { tags: stateOf<string[]>('union') } }, (g) => {
  const { to, n } = g.input
  const a = g.agent('a', { prompt: to, schema })
  const sent = g.tool('sent', send, { to, words: n })
  g.value('v', a.redy) // slip
  g.value('v', g.input.too) // slip
  g.value('v', sent.snet) // slip
  g.value('v', g.tool('t', recall, { id: sent.at }).id) // slip
  g.value('v', g.tool('t', loose, { any: [to, 1] }).m) // slip
  g.value('v', g.agent('text', { prompt: 'Hi' }).body) // slip
  g.value('v', g.state.tgas) // slip
  g.value('v', a.body.length) // slip
  g.value('v', text`Copy to ${g.input.cc}`) // slip
  g.value('v', () => 1) // slip
  g.tool('t', send, { to: n, words: n }) // slip
  g.tool('t', send, { to, words: 'many' }) // slip
  g.tool('t', send, { to }) // slip
  g.tool('t', send, { to, words: n, urgnet: true }) // slip
  g.tool('t', send, { to: g.input.cc, words: n }) // slip
  g.tool('t', send, { to: coalesce(g.input.cc, 'team'), words: n, urgent: a.ready })
  g.tool('t', send, { to, words: n }, { if: a.body }) // slip
  g.tool('t', send, { to, words: n }, { if: 'nodes.a.ready' }) // slip
  g.tool('t', send, { to, words: n }, { needs: [a.body] }) // slip
  g.tool('t', send, { to, words: n }, { onReject: { back: a } }) // slip
  g.tool('t', send, { to, words: n }, { gate: { approvals: 'two' } }) // slip
  g.tool('t', send, { to, words: n }, { gate: (args) => ({ title: args.too }) }) // slip
  g.tool('t', send, { to, words: n }, { undo: (result) => undoWith(recall, { id: result.sent }) }) // slip
  g.tool('t', 'crm.find', { any: g.tool('u', 'fetch', { url: to }).body })
  g.agent('b', { promt: 'Hi' }) // slip
  g.agent('b', { prompt: n }) // slip
  g.agent('b', { prompt: to, limits: { turn: 1 } }) // slip
  g.agent('b', { prompt: to, schema, checks: [(output) => output.redy] }) // slip
  g.agent('b', { prompt: to, schema, checks: [(output) => output.body.length] }) // slip
  g.agent('b', { prompt: to, schema, checks: (output) => [{ assert: output.body }] }) // slip
  g.agent('b', { prompt: to, checks: (output) => [toolCheck(recall, { id: output }, (r) => ({ assert: r.ok }))] }) // slip
  g.agent('b', { prompt: to, checks: (output) => [codeCheck({ output }, ({ output }) => output > n)] }) // slip
  g.agent('b', { prompt: to, writes: { tags: n } }) // slip
  g.agent('b', { prompt: to, writes: (output) => ({ tags: output }) })
  g.code('c', { n }, ({ n }) => n.split(' ')) // slip
  g.code('c', { n }, ({ m }) => m) // slip
  g.tool('t', send, { to: g.code('c', { n }, async ({ n }) => n + 1), words: n }) // slip
  g.value('v', 1, { gate: {} }) // slip
  g.value('v', gt(n, 'five')) // slip
  g.value('v', eq(a.tone, 'wram')) // slip
  g.value('v', not(to)) // slip
  g.value('v', n > 5) // slip
  g.value('v', a.tone === 'warm') // slip
  g.router('r', { routes: [] }) // slip
  g.map('m', to, (item, each) => each.value(item)) // slip
  g.map('m', g.input.list, (item, each) => each.graph(line, { price: item })) // slip
  g.map('m', g.input.list, (item) => g.value('inner', item)) // slip
  g.map('m', g.input.list, (item, each) => each.value(item, { needs: [a] })) // slip
  const some = g.map('m', g.input.list, (item, each) => each.value(item), { tolerate: 1 })
  g.code('c', { some }, ({ some }) => some.map((item) => item.length)) // slip
  g.value('v', g.graph('sub', line, { price: n }).totl) // slip
  g.value('v', g.approval('p', { schema }).value.redy) // slip
  g.wait('w', { for: '1s', event: 'go' }) // slip
})

defineConfig({ tools: [send, recall, loose], graphs: [note, line, './graphs'] })
defineConfig({ graphs: [send] }) // slip

const belay = new BelayClient({ url: 'http://localhost:7700' })
await belay.submit(note, { to: 7 }) // slip
await belay.submit(line, { price: 1 }, { thread: 'a', idempotencyKey: 'b' })
const run = await belay.wait(await belay.submit(note, { to: 'team' }))
run.output.words // slip
if (run.status === 'succeeded') {
  run.output.words satisfies number
  run.output.sent satisfies string // slip
}
