import { beforeAll, describe, expect, test } from 'vitest'
import { BelayClient } from '../../sdk/client.js'
import { runCommand } from '../cli/command-line.js'
import { agent, belay, keyOf, look, pay, script, toolNode } from '../support/origin-belay.js'

const RULE = {
  tool: 'refund',
  require: "calls.exists(c, c.tool == 'get_order' && args.n <= c.result.total) && !calls.exists(c, c.tool == 'refund')",
}
const tryRule = (request, client = belay) => client.post('/v1/rules/try', { rule: RULE, ...request })
const amountsIn = ({ stopped }) => stopped.map(({ args }) => args.n).sort()

/** Runs a graph to its end. `decide` is given each gate, one at a time, once the run waits. */
async function finish(graph, { client = belay, decide = () => ['approve'], ...more } = {}) {
  const { id } = await client.post('/v1/runs', { graph, input: {}, ...more })
  for (; (await client.settled(id)).status === 'waiting'; ) {
    const open = await client.pending(id)
    const [gate] = open.sort((one, other) => one.args.n - other.args.n)
    await client.decide(gate, ...decide(gate))
  }
  return id
}

describe.concurrent('trying a rule on past runs', () => {
  let graph
  beforeAll(async () => {
    graph = await belay.upload({ nodes: { work: { type: 'agent', prompt: '${{ input.text }}', tools: ['*'] } } })
    const paying = (n, more) => finish(graph, { input: { text: script([look('x')], [pay({ n })]) }, ...more })
    await paying(40)
    await Promise.all([
      paying(50),
      paying(60, { decide: () => ['reject'] }),
      paying(70, { decide: () => ['edit', { args: { n: 7 } }] }),
      paying(8, { decide: () => ['edit', { args: { n: 80 } }] }),
      paying(90, { client: belay.as(keyOf('acme')) }),
    ])
  })

  test('it lists what the rule would have stopped, by what people decided, and changes nothing', async () => {
    const stored = () => belay.sql('select id, last_event, updated_at from runs where graph = $1 order by id', [graph])
    const before = await stored()
    const client = new BelayClient({ url: belay.url, key: keyOf('ops') })
    const report = await client.tryRule({ rule: RULE, graph })
    expect(report).toMatchObject({ runs: 6, next: null, incomplete: [] })
    expect(report.stopped.map(({ args, outcome }) => `${args.n} ${outcome}`).sort()).toEqual([
      ...['50 approved', '60 rejected', '70 edited', '80 approved', '90 approved'],
    ])
    expect(report.outcomes).toMatchObject({ approved: { calls: 4, stopped: 3 }, rejected: { calls: 1, stopped: 1 } })
    expect(await stored()).toEqual(before)
  })

  test('it says how far it looked, and goes on from there', async () => {
    const newer = await tryRule({ graph, limit: 5 })
    const older = await tryRule({ graph, after: newer.next })
    expect([newer.runs, newer.stopped.length, older.runs, older.stopped, older.next]).toEqual([5, 5, 1, [], null])
    expect(older.since < newer.since).toBe(true)
  })

  test('calls that nobody was asked about count too, and a rule that throws stops them', async () => {
    const { outcomes, stopped } = await tryRule({ graph, rule: { tool: 'get_*', require: 'args.missing > 1' } })
    expect(outcomes.unasked).toEqual({ calls: 6, stopped: 6 })
    expect(stopped[0].reason).toMatch(/could not be evaluated/)
  })

  test('the command line shows it', async () => {
    const env = { BELAY_URL: belay.url, BELAY_KEY: keyOf('ops') }
    const { stdout } = await runCommand(
      ['rules', 'try', 'refund', 'args.n < 60', '--if', 'args.n > 45', '--graph', graph],
      { env },
    )
    expect(stdout).toMatch(/^It would have stopped 4 of 5 calls in 6 runs\. It looked back to/)
    expect(stdout).toMatch(/Rejected +refund \{"n":60\}/)
  })

  test('a tenant sees its own runs, an approver none, and a bad rule is refused', async () => {
    expect(amountsIn(await tryRule({ graph }, belay.as(keyOf('acme'))))).toEqual([90])
    expect(await tryRule({ graph }, belay.as(keyOf('narrow')))).toMatchObject({ runs: 0, since: null })
    await expect(tryRule({}, belay.as(keyOf('approver')))).rejects.toThrow(/403/)
    await expect(tryRule({ rule: { tool: 'x', require: 'input.n' } })).rejects.toThrow(/422.*rule\.require.*sees only/)
  })

  test("a key with a list of graphs cannot read another graph's effects through a shared thread", async () => {
    const paying = { nodes: { pay: toolNode('refund', { n: 1 }) } }
    await finish(await belay.upload(paying, 'first'), { thread: 'shared' })
    const id = await finish(await belay.upload(paying, 'second'), { thread: 'shared' })
    const rule = { tool: 'refund', require: 'size(calls) == 0' }
    expect(amountsIn(await tryRule({ rule, graph: 'second' }))).toEqual([1])
    expect(await tryRule({ rule }, belay.as(keyOf('narrow')))).toMatchObject({ stopped: [], incomplete: [id] })
  })
})

test('it stops the same calls as the rule does once it is in force', async () => {
  const inner = await belay.upload({ description: 'Pays.', nodes: { pay: toolNode('refund', '${{ input }}') } })
  const calling = (...turns) => ({ work: agent(turns, { tools: ['get_order', `graph.${inner}`] }) })
  const order = toolNode('get_order', { order: 'x' })
  const remembering = (...turns) => ({ work: agent(turns, { memory: 'thread' }) })
  // Each amount is paid once. Those that the rule has to stop are odd.
  const cases = [
    [{ work: agent([[look('x')], [pay({ n: 2 })], [pay({ n: 3 })]]) }],
    [{ work: agent([[look('x'), pay({ n: 5 })]]) }],
    [{ work: agent([[pay({ n: 7 })], [look('x')]]) }],
    [{ work: agent([[look('x')], [pay({ n: 8 }), pay({ n: 9 })]]) }],
    [{ order, pay: toolNode('refund', { n: 10 }, { needs: ['order'] }) }],
    [{ pay: toolNode('refund', { n: 11 }), order: { ...order, needs: ['pay'] } }],
    [{ order, work: agent([[pay({ n: 13 })]], { needs: ['order'] }) }],
    [calling([look('x')], [[`graph.${inner}`, { n: 14 }]])],
    [{ order, work: { ...calling([[`graph.${inner}`, { n: 15 }]]).work, needs: ['order'] } }],
    [remembering([look('x')]), remembering([pay({ n: 16 })]), remembering([pay({ n: 17 })])],
  ]
  const runAll = async (name) => {
    const ids = cases.map(async (runs, index) => {
      const made = []
      const graph = `${name}-${index}`
      for (const nodes of runs) made.push(await finish(await belay.upload({ nodes }, graph), { thread: graph }))
      return made
    })
    return (await Promise.all(ids)).flat()
  }
  const past = await runAll('past')
  const { stopped } = await tryRule({})
  const foreseen = amountsIn({ stopped: stopped.filter(({ runId }) => past.includes(runId)) })

  await belay.restartWorker({ change: { policies: [{ ...RULE, expected: 'one refund' }] } })
  const denials = await Promise.all((await runAll('live')).map((id) => belay.events(id, 'tool.denied')))
  const refused = denials.flat().map(({ data }) => data.input.n)
  expect(foreseen).toEqual(refused.sort())
  expect(foreseen).toEqual([3, 5, 7, 9, 11, 13, 15, 17].sort())
})
