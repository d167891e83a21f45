// Graphs in TypeScript, with functions as nodes and checks. The model is a scripted server.

import { expect, test } from 'vitest'
import { BelayClient, graph, z } from '../../sdk/index.js'
import { runCommand } from '../cli/command-line.js'
import { checked, line, note, send } from '../sdk/types/graphs.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { temporaryFolder } from '../support/folders.js'
import { reset, resetPoints } from '../support/histories.js'

const calls = []
/** A function, a review, and a second function with the arguments that `argsOf` makes. */
const priced = (name, argsOf, run) =>
  graph(name, { input: z.object({ dollars: z.number(), cents: z.number() }) }, (g) => {
    const first = g.code('first', {}, () => calls.push(name))
    const review = g.approval('review', { needs: [first] })
    return g.code('price', argsOf(g.input), run, { needs: [review], retry: { attempts: 1 } })
  })
const inDollars = (input) => ({ amount: input.dollars })
const fail = () => {
  throw new Error('a slip')
}

const open = graph('open', {}, (g) => [
  g.graph('line', line, { price: 2 }),
  g.agent('try', { prompt: 'Go.', tools: ['*'] }),
])
const verdicts = graph('verdicts', {}, (g) =>
  g.value('v', g.input.verdict, { checks: [(verdict) => (verdict === 'throw' ? fail() : (verdict ?? undefined))] }),
)
const stable = [note, checked, open, verdicts]
const belay = useBelay({
  tools: [send, spyTool('look', 'read').definition],
  policies: [
    { tool: '*', if: "tool != 'send'", deny: 'Nothing else is allowed.' },
    { tool: '*', require: "tool == 'send' && size(calls) == 0", expected: 'a note, before any other call' },
  ],
  graphs: [...stable, priced('fixed', inDollars, fail), priced('rewired', inDollars, ({ amount }) => amount)],
  worker: { missingTimeout: '200ms' },
})
const client = () => new BelayClient({ url: belay.url })

test('a function runs between an agent and a gate, and is drawn', async () => {
  belay.script = () => '{"body": "one two three"}'
  const run = await client().submit(note, { to: 'team' }, { metadata: { from: 'test' } })
  expect((await belay.decideNext(run.id)).args).toEqual({ to: 'team', words: 3, urgent: false })
  expect(await client().wait(run, { until: 'ended' })).toMatchObject({
    output: { sent: true, words: 3 },
    metadata: { from: 'test' },
  })
  const { nodes } = await belay.get(`/v1/runs/${run.id}/drawing`)
  expect(nodes.map(({ step }) => step.type)).toEqual(['agent', 'code', 'tool'])
  expect((await client().listEffects(run.id)).data.map(({ tool }) => tool)).toEqual(['send'])
})

test("functions check an agent's replies, and are a map's body", async () => {
  const replies = ['No stop', 'This is far too long.', 'Short.']
  belay.script = () => replies.shift()
  const run = await client().wait(await client().submit(checked, { most: 10, words: ['a', 'x'.repeat(50_000)] }))
  expect(run.output).toEqual({ draft: 'Short.', lengths: [1, 50_000] })
  expect(run.nodes.draft.evidence.strength).toBe('deterministic')
  const told = belay.model.requests.slice(1).map(({ messages }) => messages.at(-1).content)
  expect(told).toEqual([
    expect.stringContaining('FAILED: It has to end with a full stop.'),
    expect.stringContaining('EXPECTED: less'),
  ])
})

test('only true passes a check', async () => {
  const runs = [true, false, 1, '', null, 'throw'].map(async (verdict) =>
    client().wait(await client().submit(verdicts, { verdict })),
  )
  expect((await Promise.all(runs)).map(({ error }) => error?.code)).toEqual([
    undefined,
    ...Array(5).fill('check_failed'),
  ])
})

test('a subgraph comes along, and an agent can neither see nor call a function', async () => {
  const [{ name }] = note.functions
  belay.script = ({ messages }) =>
    messages.length === 1 ? { calls: [{ name, args: { body: 'a b' } }] } : messages.at(-1).content
  const { output } = await client().wait(await client().submit(open, {}))
  expect(output).toEqual([{ total: 2 }, expect.stringContaining('You may not call')])
  const offered = belay.model.requests[0].tools.map((tool) => tool.function.name)
  expect(offered).toContain('look')
  expect(offered.filter((each) => each.includes('code'))).toEqual([])
})

test('an upload cannot bring a function, or call one as a tool', async () => {
  const stranger = graph('stranger', {}, (g) => g.code('c', {}, () => 1))
  await expect(client().saveGraph('stranger', stranger)).rejects.toThrow(/no worker has the function "code:stranger/)
  const asTool = { nodes: { c: { type: 'tool', tool: note.functions[0].name } } }
  await expect(client().saveGraph('as-tool', asTool)).rejects.toThrow(/unknown tool/)
})

test('belay run saves the graph of a module, with its subgraph', async () => {
  const cwd = temporaryFolder({
    'twice.ts': `import { graph } from 'belay'
      export const inner = graph('inner', {}, (g) => g.value('v', g.input.word))
      export const outer = graph('outer', {}, (g) => g.graph('first', inner, { word: 'hello' }))`,
  })
  const { json } = await runCommand(['run', 'twice.ts', '--json'], { cwd, env: { BELAY_URL: belay.url } })
  expect(json).toMatchObject({ graph: { name: 'outer' }, output: 'hello' })
})

test('across a deploy, a retry gets a fixed function, and no run gets one with other arguments', async () => {
  const start = async (name) => (await belay.post('/v1/runs', { graph: name, input: { dollars: 2, cents: 200 } })).id
  const [broken, waiting] = await Promise.all([start('fixed'), start('rewired')])
  await belay.decideNext(broken)
  expect((await belay.ended(broken)).error).toMatchObject({ node: 'price', message: expect.stringContaining('a slip') })
  await belay.pending(waiting)
  await reset(belay.temporal, waiting, (await resetPoints(belay.temporal, waiting))[0])
  const { groups } = await belay.get('/v1/dependencies')
  expect(groups.flatMap(({ functions }) => functions)).toContainEqual(expect.stringMatching(/^code:rewired\/price@/))

  const rewired = priced(
    'rewired',
    (input) => ({ amount: input.cents }),
    ({ amount }) => amount / 100,
  )
  const graphs = [line, ...stable, priced('fixed', inDollars, ({ amount }) => amount), rewired]
  // The API comes first, so it can save the new version only once a worker has its function.
  await belay.restartApi({ change: { graphs } })
  await belay.restartWorker({ change: { graphs } })
  await eventually(async () => (await belay.get('/v1/graphs/rewired')).versions.length === 2)

  await belay.post(`/v1/runs/${broken}/retry`, {})
  expect(await belay.ended(broken)).toMatchObject({ status: 'succeeded', output: 2 })
  await belay.decideNext(waiting)
  expect((await belay.ended(waiting)).error).toMatchObject({
    reason: 'not_configured',
    message: expect.stringContaining('Fork the run'),
  })
  const fork = await belay.post(`/v1/runs/${waiting}/fork`, { from: 'price', version: 'latest' })
  expect(await belay.ended(fork.id)).toMatchObject({ status: 'succeeded', output: 2 })
  expect(calls.toSorted()).toEqual(['fixed', 'rewired'])
})
