import { describe, expect, test } from 'vitest'
import { runCommand } from '../cli/command-line.js'
import { lastSaid } from '../support/agent-script.js'
import { reset, resetPoints } from '../support/histories.js'
import { agent, belay, keyOf, look, pay, script, toolNode } from '../support/origin-belay.js'

/** By value, such as `{ 42.5: 'tool get_order total' }`. */
const sourcesIn = ({ origins }) =>
  Object.fromEntries(
    origins.values.map(({ value, from, tool, at }) => [value, [from, tool, at].filter(Boolean).join(' ')]),
  )
const gateOf = async (id) => (await belay.pending(id))[0]
const sourcesAt = async (nodes, input, more) => sourcesIn(await gateOf(await belay.start({ nodes, ...more }, input)))
const TOTAL = 'tool get_order total'

describe.concurrent('where the values at a gate came from', () => {
  test('an agent has them from the input, a result or the graph, and only from what it was sent', async () => {
    const args = { order: 'A-100', total: '42.50', amount: 100, cap: 500, hidden: 77, note: 'For S-9.' }
    const work = agent([[look('A-100')], [pay(args)]], { prompt: '${{ input.text }}', instructions: 'Stay under 500.' })
    expect(await sourcesAt({ work }, { text: 'Refund A-100 of my 1000.', hidden: 77 })).toEqual({
      'A-100': 'input text',
      '42.50': TOTAL,
      100: 'nowhere',
      500: 'graph',
      77: 'nowhere',
      'S-9': 'tool get_order lines[0].sku',
    })
  })

  test('a result of the same turn has not been seen', async () => {
    expect(await sourcesAt({ work: agent([[look('x'), pay({ amount: 42.5 })]]) })).toEqual({ 42.5: 'nowhere' })
  })

  test("neither an echo, a value that is read back, its own words nor a check's feedback is a source", async () => {
    const turns = [[look('B-1'), ['put', { n: 22 }]], [['get']], 'It is 33.', [pay({ a: 'B-1', b: 22, c: 33 })]]
    const work = agent(turns, { checks: [{ assert: "output == 'Done.'" }] })
    expect(await sourcesAt({ work })).toEqual({ 'B-1': 'nowhere', 22: 'nowhere', 33: 'nowhere' })
  })

  test('of a long result, only the pages that were read count', async () => {
    const both = [pay({ first: 'F-1', last: 'L-2' })]
    const readOn = ({ messages }) => {
      const [, handle] = /"handle":"(\w+)"/.exec(messages.find(({ role }) => role === 'tool').content)
      return [['read_result', { handle, offset: 149_000 }]]
    }
    const id = await belay.start({ nodes: { work: agent([[['get_long']], both, readOn, both]) } })
    expect(sourcesIn(await belay.decideNext(id, 'reject'))).toEqual({ 'F-1': 'tool get_long first', 'L-2': 'nowhere' })
    expect(sourcesIn(await gateOf(id))['L-2']).toBe('tool get_long last')
  })

  test("people's messages, answers, comments and edits count, but not a comment's repeat of an invention", async () => {
    const all = { a: 11, b: 12, c: 13, d: 14, e: 15, f: 100, g: 200 }
    const turns = [
      [['ask_user', { question: 'Is it 200?' }]],
      [pay({ n: 100 })],
      [pay({ n: 1, m: 200 })],
      [pay({})],
      [pay(all)],
    ]
    const id = await belay.start({ nodes: { work: agent(turns, { tools: ['refund', 'ask_user'] }) } })
    await belay.pending(id)
    await belay.post(`/v1/runs/${id}/messages`, { text: 'Mind the 11.' })
    await belay.decideNext(id, 'respond', { value: 'No, 12.' })
    await belay.decideNext(id, 'reject', { comment: 'Not 100,\nbut 13.' })
    await belay.decideNext(id, 'edit', { args: { n: 14, m: 200 } })
    await belay.decideNext(id, 'respond', { value: { paid: 15 } })
    const people = Object.fromEntries([11, 12, 13, 14, 15].map((value) => [value, 'person']))
    expect(sourcesIn(await gateOf(id))).toEqual({ ...people, 100: 'nowhere', 200: 'nowhere' })
  })

  test("a thread's earlier runs count, with what was their input, and another owner's thread does not", async () => {
    const work = { type: 'agent', prompt: '${{ input.text }}', tools: ['*'], memory: 'thread' }
    const graph = await belay.upload({ nodes: { work } })
    const send = async (client, text) => (await client.post('/v1/runs', { graph, thread: graph, input: { text } })).id
    await belay.ended(await send(belay, `${script([look('A-1')], 'I could pay 99.')} about A-1`))
    const paying = script([pay({ order: 'A-1', amount: 42.5, more: 99 })])
    expect(sourcesIn(await gateOf(await send(belay, paying)))).toEqual({
      'A-1': 'input text',
      42.5: TOTAL,
      99: 'nowhere',
    })
    const others = sourcesIn(await gateOf(await send(belay.as(keyOf('acme')), paying)))
    expect(Object.values(others)).toEqual(['nowhere', 'nowhere', 'nowhere'])
  })

  test("another agent's output is followed to what that agent had seen", async () => {
    const first = agent([[look('x')], 'Pay 42.5 or 100.'])
    const second = agent([[pay({ a: 42.5, b: 100 })]], { prompt: '${{ nodes.first }}' })
    expect(await sourcesAt({ first, second })).toEqual({ 42.5: TOTAL, 100: 'nowhere' })
  })

  test('what a prompt reads but does not show is no source, and a model that chooses a figure has not invented it', async () => {
    const first = agent(['100'])
    const second = agent([[pay({ n: 100 })]], { prompt: '${{ size(input.list) }} ${{ nodes.first }}' })
    expect(await sourcesAt({ first, second }, { list: [100] })).toEqual({ 100: 'nowhere' })
    const choose = toolNode('refund', { n: "${{ nodes.tier == 'gold' ? 500 : 50 }}" })
    expect(await sourcesAt({ tier: agent(['gold']), choose })).toEqual({ 500: 'graph' })
  })

  test("a tool node's arguments are followed through outputs, the state and sums, also in a retry and a fork", async () => {
    const schema = { type: 'object', properties: { n: { type: 'number' } } }
    const nodes = {
      guess: agent(['{"n":100}'], { schema, writes: { guesses: '${{ output.n }}' } }),
      order: toolNode('get_order', { order: '${{ input.order }}' }, { writes: { totals: '${{ output.lines }}' } }),
      echo: toolNode('get_order', { order: 'G-${{ nodes.guess.n }}' }),
      pay: toolNode('refund', {
        order: '${{ nodes.order.order }}',
        total: '${{ nodes.order.total }}',
        cents: '${{ nodes.order.total * 100 }}',
        fixed: 7,
        sku: '${{ state.totals[0].sku }}',
        guess: '${{ state.guesses[0] }}',
        doubled: '${{ nodes.guess.n * 2 }}',
        echoed: '${{ nodes.echo.order }}',
      }),
    }
    const state = { guesses: { reducer: 'append' }, totals: { reducer: 'append' } }
    const id = await belay.start({ nodes, state }, { order: 'A-1', other: 100 })
    const expected = {
      ...{ 'A-1': 'input order', 42.5: TOTAL, 4250: 'graph', 7: 'graph', 'S-9': 'tool get_order lines[0].sku' },
      ...{ 100: 'nowhere', 200: 'nowhere', 'G-100': 'nowhere' },
    }
    expect(sourcesIn(await belay.decideNext(id, 'reject'))).toEqual(expected)
    await belay.ended(id)
    const fork = await belay.post(`/v1/runs/${id}/fork`, { from: 'pay' })
    await belay.post(`/v1/runs/${id}/retry`)
    for (const run of [id, fork.id]) expect(sourcesIn(await gateOf(run))).toEqual(expected)
  })

  test("a function's result is never a source, but has that of its arguments", async () => {
    const told = script([pay({ values: [42.5, 4250, 7, 12, 1200, 6, 8] })])
    const input = { guess: script('{"n":12}'), spelt: script('{"words":"twelve"}'), told }
    const { id } = await belay.post('/v1/runs', { graph: 'functions', input })
    const invented = { 12: 'nowhere', 1200: 'nowhere', 6: 'nowhere', 8: 'nowhere' }
    const expected = { 42.5: TOTAL, 4250: 'graph', 7: 'graph', ...invented }
    expect(sourcesIn(await belay.decideNext(id))).toEqual(expected)
    expect(sourcesIn(await gateOf(id))).toEqual(expected)
  })

  test('an invention that one node stores and another reads back is from nowhere', async () => {
    const stores = () => agent([[look('x')], [['put', { seen: 42.5, invented: 100 }]]])
    const needs = ['stores']
    const expected = { 42.5: 'tool get seen', 100: 'nowhere' }
    const reads = agent([[['get']], [pay({ a: 42.5, b: 100 })]], { needs })
    expect(await sourcesAt({ stores: stores(), reads })).toEqual(expected)
    const byNodes = {
      guess: agent(['100']),
      stores: toolNode('put', { seen: 42.5, invented: '${{ int(nodes.guess) }}' }),
      reads: toolNode('get', {}, { needs }),
      pay: toolNode('refund', '${{ nodes.reads }}'),
    }
    expect(await sourcesAt(byNodes)).toEqual(expected)
  })

  test('a result that was read before the same value was stored is still a source', async () => {
    const nodes = {
      order: toolNode('get_order', { order: 'x' }),
      stores: agent([[['put', { n: 42.5 }]]], { needs: ['order'] }),
      pay: toolNode('refund', { n: '${{ nodes.order.total }}' }, { needs: ['stores'] }),
    }
    expect(await sourcesAt(nodes)).toEqual({ 42.5: TOTAL })
  })

  test("each item of a large map has its own item's origin, through a subgraph", async () => {
    const graph = await belay.upload({ nodes: { pay: toolNode('refund', { n: '${{ input.n }}' }) } })
    const each = {
      type: 'map',
      over: 'input.list',
      concurrency: 40,
      node: { type: 'graph', graph, input: '${{ item }}' },
    }
    const id = await belay.start({ nodes: { each } }, { list: Array(40).fill({ n: 5 }) })
    for (const gate of await belay.pending(id, 40))
      expect(sourcesIn(gate)).toEqual({ 5: `input list[${/\d+/.exec(gate.node)}].n` })
  })

  test('a graph that an agent calls passes origins in and out', async () => {
    const graph = await belay.upload({
      description: 'Looks and pays.',
      nodes: {
        order: toolNode('get_order', { order: 'x' }),
        guess: agent(['88']),
        pay: toolNode('refund', '${{ input }}'),
      },
      output: { total: '${{ nodes.order.total }}', guess: '${{ nodes.guess }}' },
    })
    const turns = [[[`graph.${graph}`, { a: 5, b: 6 }]], [pay({ a: 42.5, b: 88 })]]
    const work = agent(turns, { prompt: '${{ input.n }}', tools: ['refund', `graph.${graph}`] })
    const id = await belay.start({ nodes: { work } }, { n: 5 })
    expect(sourcesIn(await belay.decideNext(id))).toEqual({ 5: 'input n', 6: 'nowhere' })
    expect(sourcesIn(await gateOf(id))).toEqual({ 42.5: TOTAL, 88: 'nowhere' })
  })

  test("a person's answer to a review, and their comment on a send-back, count", async () => {
    const said = (request) => (lastSaid(request).includes('61') ? 'Pay 61 and 62.' : 'Pay 62.')
    const nodes = {
      draft: agent([said, said]),
      review: { type: 'approval', show: '${{ nodes.draft }}', onReject: { back: 'draft', max: 1 } },
      pay: toolNode('refund', { text: '${{ nodes.draft }}', n: '${{ nodes.review.value }}' }),
    }
    const id = await belay.start({ nodes })
    await belay.decideNext(id, 'reject', { comment: 'Add 61.' })
    await belay.decideNext(id, 'respond', { value: 63 })
    expect(sourcesIn(await gateOf(id))).toEqual({ 61: 'person', 62: 'nowhere', 63: 'person' })
  })

  test("a schema's default is marked, and an undo has the origins of its effect", async () => {
    const id = await belay.start({ nodes: { act: toolNode('charge', { amount: '${{ input.n }}' }) } }, { n: 9 })
    expect(sourcesIn(await belay.decideNext(id))).toEqual({ 9: 'input n', 3: 'default' })
    await belay.ended(id)
    await belay.post(`/v1/runs/${id}/undo`)
    expect(sourcesIn(await gateOf(id))).toEqual({ 9: 'input n', 'CH-1': 'tool charge id' })
  })

  test('an approver who may not read the run gets no paths, and learns nothing by an edit', async () => {
    const work = agent([[look('x')], [pay({ amount: 100, other: 200, sku: 'S-9' })]], { gate: { approvals: 2 } })
    const gate = await gateOf(await belay.start({ nodes: { work } }))
    const approver = belay.as(keyOf('approver'))
    const shown = await runCommand(['approvals', gate.id], {
      env: { BELAY_URL: belay.url, BELAY_KEY: keyOf('approver') },
    })
    expect(shown.stdout).toMatch(/FROM NOWHERE +100 \(amount\), 200 \(other\)/)
    expect(shown.stdout).toMatch(/S-9 \(sku\) +from the result of get_order\n/)

    const edited = await approver.decide(gate, 'edit', { args: { amount: 42.5, other: 200, sku: 'S-9' } })
    expect(sourcesIn(edited)).toEqual({ 42.5: 'person', 200: 'nowhere', 'S-9': 'tool get_order' })
    expect((await approver.all(`/v1/approvals?runId=${gate.runId}`)).map(sourcesIn)).toEqual([sourcesIn(edited)])
    expect(sourcesIn(await gateOf(gate.runId))['S-9']).toBe('tool get_order lines[0].sku')
  })
})

test('a worker that takes over a run after a reset finds the same origins', async () => {
  const work = agent([[look('x')], [pay({ n: 1 })], [pay({ amount: 42.5, order: 'A-1', n: 1 })]], {
    prompt: '${{ input.order }}',
  })
  const id = await belay.start({ nodes: { work } }, { order: 'A-1' })
  await belay.settled(id)
  await belay.restartWorker()
  await reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[1])
  await belay.decideNext(id)
  expect(sourcesIn(await gateOf(id))).toEqual({ 42.5: TOTAL, 'A-1': 'input order', 1: 'nowhere' })
})
