import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { eventually } from '../support/api-client.js'
import {
  belay,
  broken,
  call,
  called,
  echo,
  flaky,
  fragile,
  mail,
  ref,
  review,
  statuses,
  value,
} from '../support/graph-belay.js'

describe('who runs next', () => {
  test('an uneven join runs once, and sees both branches', async () => {
    const nodes = {
      s: call('s'),
      a: call('a', { s: ref('nodes.s.id') }),
      b: call('b', { s: ref('nodes.s.id') }),
      c: call('c', { b: ref('nodes.b.id') }),
      j: call('j', { saw: ref('[nodes.a.id, nodes.c.id]') }),
    }
    expect((await belay.run({ nodes })).output).toEqual({ j: { id: 'j', saw: ['a', 'c'] } })
    expect(called()).toEqual(['a', 'b', 'c', 'j', 's'])
  })

  test('a node starts when its own inputs are settled, not when a round is over', async () => {
    flaky.behave = () => eventually(() => called().includes('second'))
    const run = await belay.run({
      nodes: { slow: fragile({}), first: call('first'), second: call('second', { a: ref('nodes.first') }) },
    })
    expect(run.status).toBe('succeeded')
  })

  test.each([
    ['a', ['a', 'd', 'j']],
    ['b', ['b', 'd', 'j']],
    ['j', ['d', 'j']],
  ])('a skip passes through to the join when the router picks %s', async (way, expected) => {
    const nodes = {
      pick: { type: 'router', routes: ['a', 'b'].map((to) => ({ if: `input.way == "${to}"`, to })), default: 'j' },
      a: call('a'),
      b: call('b'),
      j: call('j', { from: ref('coalesce(nodes.a.id, nodes.b.id, "router")') }, { optional: ['a', 'b'] }),
      d: call('d', { from: ref('nodes.j.from') }),
    }
    const run = await belay.run({ nodes, output: ref('nodes.d.from') }, { way })
    expect(run.output).toBe(way === 'j' ? 'router' : way)
    expect(called()).toEqual(expected)
    expect(run.nodes[way === 'a' ? 'b' : 'a']).toMatchObject({
      status: 'skipped',
      output: null,
      cause: 'pick did not branch here',
    })
  })

  test('a condition that throws takes the default, and is recorded', async () => {
    const run = await belay.run({
      nodes: { pick: { type: 'router', routes: [{ if: 'input.missing > 1', to: 'fail' }], default: 'end' } },
    })
    expect(run.output).toEqual({ pick: 'end' })
    expect((await belay.events(run.id, 'route.chosen'))[0].data.error).toContain('missing')
  })

  test.each([['a'], ['b']])('state folds in file order when %s finishes first', async (first) => {
    echo.behave = async (args, { runId }) => {
      if (args.id !== first) await belay.until(runId, (run) => run.nodes[first].status === 'succeeded')
      return args
    }
    const writer = (id, own) =>
      call(id, {}, { writes: { all: { [own]: 1, last: id }, log: [id], total: 2, tags: ['both', id] } })
    const state = {
      all: { reducer: 'merge' },
      log: { reducer: 'append' },
      total: { reducer: 'sum' },
      tags: { reducer: 'union' },
    }
    const run = await belay.run({
      state,
      nodes: { a: writer('a', 'x'), b: writer('b', 'y') },
      output: ref('[state.all, state.log, state.total, state.tags]'),
    })
    expect(run.output).toEqual([{ x: 1, y: 1, last: 'b' }, ['a', 'b'], 4, ['both', 'a', 'b']])
  })

  test('a write fails if a sum could be rounded with it', async () => {
    const writer = (total) => ({ type: 'value', value: 1, writes: { total } })
    const state = { total: { reducer: 'sum' } }
    const sumOf = (a, b) => belay.run({ state, nodes: { a: writer(a), b: writer(b) }, output: ref('state.total') })
    expect((await sumOf(2 ** 52 - 1, 2 ** 52 - 1)).output).toBe(2 ** 53 - 2)
    expect((await sumOf(Number.MAX_SAFE_INTEGER, 2)).error).toMatchObject({
      code: 'expression_failed',
      node: 'a',
      message: expect.stringContaining('within ±4503599627370495'),
    })
  })

  test('after a failure other branches go on, gates close, and a retry takes up only what is left', async () => {
    flaky.behave = broken
    const nodes = {
      late: fragile({ n: 1 }),
      early: fragile({ n: 2 }),
      after: call('after', { a: ref('nodes.late') }),
      other: call('other'),
      ask: review(),
    }
    const failed = await belay.ended(await belay.start({ nodes }))
    expect(failed.error).toMatchObject({ code: 'tool_failed', node: 'late' })
    expect(statuses(failed)).toEqual({
      late: 'failed',
      early: 'failed',
      after: 'pending',
      other: 'succeeded',
      ask: 'pending',
    })
    expect(await belay.approvals(failed.id)).toMatchObject([{ status: 'cancelled' }])

    flaky.reset()
    await belay.post(`/v1/runs/${failed.id}/retry`)
    await belay.decideNext(failed.id)
    expect((await belay.ended(failed.id)).status).toBe('succeeded')
    expect([called(), flaky.calls.length]).toEqual([['after', 'other'], 2])
  })

  test('onError picks a route by the error, and a retry never takes the other branch', async () => {
    flaky.behave = broken
    echo.behave = broken
    const onError = [
      { if: 'error.code == "timeout"', to: 'fail' },
      { if: 'error.code == "tool_failed"', to: 'apologise' },
    ]
    const nodes = {
      work: fragile({}, { onError }),
      thank: { type: 'tool', tool: 'send_email', args: { body: ref('nodes.work') } },
      apologise: { type: 'tool', tool: 'send_email', args: { body: ref('errors.work.code') } },
      log: call('log', { a: ref('nodes.apologise') }, { retry: { attempts: 1 } }),
    }
    const id = await belay.start({ nodes })
    await belay.decideNext(id)
    expect((await belay.ended(id)).error.node).toBe('log')

    for (const tool of [flaky, echo]) tool.reset()
    await belay.post(`/v1/runs/${id}/retry`)
    expect(statuses(await belay.ended(id))).toEqual({
      work: 'failed',
      thank: 'skipped',
      apologise: 'succeeded',
      log: 'succeeded',
    })
    expect([mail.calls, flaky.calls]).toEqual([[{ body: 'tool_failed' }], []])
  })

  test('a router can fail the run, or hand its choice to a person', async () => {
    const graph = (to) => ({
      nodes: { pick: { type: 'router', routes: [{ if: 'false', to: 'a' }], default: to }, a: call('a') },
    })
    expect((await belay.run(graph('fail'))).error).toMatchObject({
      code: 'routed_to_fail',
      layer: 'graph',
      node: 'pick',
    })

    const id = await belay.start(graph('escalate'))
    const [approval] = await belay.pending(id)
    expect(
      (await belay.request('POST', `/v1/approvals/${approval.id}/decision`, { decision: 'respond', value: 'z' }))
        .status,
    ).toBe(422)
    await belay.decide(approval, 'respond', { value: 'a' })
    expect((await belay.ended(id)).output).toEqual({ a: { id: 'a' } })
  })

  test('a node is tried as often as it says, and no longer than its timeout', async () => {
    flaky.behave = broken
    expect((await belay.run({ nodes: { a: fragile({}, { retry: { attempts: 2 } }) } })).error.code).toBe('tool_failed')
    expect(flaky.calls).toHaveLength(2)

    flaky.behave = (_, { signal }) => new Promise((_resolve, reject) => signal.addEventListener('abort', reject))
    const run = await belay.run({
      nodes: { a: fragile({}, { timeout: '300ms', onError: 'b' }), b: value(ref('errors.a.code')) },
    })
    expect(run.output).toEqual({ b: 'timeout' })
  })

  test('a bad expression fails its node, naming the cause', async () => {
    const run = await belay.run({ nodes: { a: value(ref('input.user.name')) } })
    expect(run.error).toMatchObject({ code: 'expression_failed', node: 'a', message: expect.stringContaining('user') })
  })

  test('a name that Temporal would take for a method is refused', async () => {
    expect((await belay.request('PUT', '/v1/graphs/toString', { nodes: { a: value(1) } })).body.errors).toMatchObject([
      { path: 'name' },
    ])
  })

  test.each(['default', 'interceptors'])('a graph may be named %s', async (name) => {
    expect((await belay.run({ name, nodes: { a: value(1) } })).output).toEqual({ a: 1 })
  })
})

describe('maps and subgraphs', () => {
  const each = (node, more) => ({ type: 'map', over: 'input.list', node, ...more })

  test('an empty map yields an empty list, and what follows runs once', async () => {
    const run = await belay.run(
      { nodes: { all: each(call('item')), sum: call('sum', { of: ref('nodes.all') }) } },
      { list: [] },
    )
    expect([run.output, called()]).toEqual([{ sum: { id: 'sum', of: [] } }, ['sum']])
  })

  test('a map keeps order and its concurrency, and tolerates as many failures as it says', async () => {
    let [running, most] = [0, 0]
    flaky.behave = async ({ n }) => {
      most = Math.max(most, ++running)
      await eventually(() => most >= 2)
      running--
      return n % 3 === 0 ? broken() : n * 10
    }
    const graph = (tolerate) => ({ nodes: { all: each(fragile({ n: ref('item') }), { concurrency: 2, tolerate }) } })
    const list = [1, 2, 3, 4, 5, 6]
    expect((await belay.run(graph(2), { list })).output.all).toEqual([10, 20, null, 40, 50, null])
    expect(most).toBe(2)

    const failed = await belay.run(graph(1), { list })
    expect(failed.error.node).toBe('all[2]')
    flaky.reset()
    await belay.post(`/v1/runs/${failed.id}/retry`)
    expect((await belay.ended(failed.id)).output.all).toEqual([10, 20, { n: 3 }, 40, 50, { n: 6 }])
    expect(flaky.calls).toHaveLength(2)
  })

  test('each item has its own gate, equal items included', async () => {
    const id = await belay.start(
      { nodes: { all: each({ type: 'tool', tool: 'send_email', args: { to: ref('item') } }, { tolerate: 1 }) } },
      { list: ['a', 'a', 'b'] },
    )
    const gates = (await belay.pending(id, 3)).sort((one, other) => one.node.localeCompare(other.node))
    expect(gates.map((gate) => gate.node)).toEqual(['all[0]', 'all[1]', 'all[2]'])
    await Promise.all(gates.map((gate, index) => belay.decide(gate, index === 2 ? 'reject' : 'approve')))
    expect((await belay.ended(id)).output.all).toEqual([{ to: 'a' }, { to: 'a' }, null])
    expect(mail.calls).toHaveLength(2)
  })

  test('a gate inside a subgraph resumes it where it was, on another worker', async () => {
    await belay.upload({
      name: 'first',
      nodes: {
        b: call('b', { a: ref('input.a') }),
        gate: review({ show: ref('nodes.b') }),
        c: call('c', { b: ref('nodes.b.id') }, { needs: ['gate'] }),
      },
      output: ref('nodes.c'),
    })
    await belay.upload({ name: 'second', nodes: { d: call('d', { saw: ref('input.b') }) }, output: ref('nodes.d.saw') })
    const nodes = {
      a: call('a'),
      one: { type: 'graph', graph: 'first', input: { a: ref('nodes.a.id') } },
      two: { type: 'graph', graph: 'second', input: ref('nodes.one') },
    }
    const { id } = await belay.run({ nodes })
    await belay.upload({ name: 'second', nodes: { d: value('a later version') } })
    await belay.restartWorker()

    expect((await belay.decideNext(id)).node).toBe('one.gate')
    expect((await belay.ended(id)).output).toEqual({ two: 'b' })
    expect(called()).toEqual(['a', 'b', 'c', 'd'])
    expect((await belay.all(`/v1/runs/${id}/nodes?under=one`)).map((node) => node.path)).toEqual([
      'one.b',
      'one.c',
      'one.gate',
    ])
  })

  test("a subgraph's input is checked against its schema", async () => {
    await belay.upload({ name: 'strict', input: { type: 'object', required: ['n'] }, nodes: { a: value(1) } })
    const run = await belay.run({ nodes: { sub: { type: 'graph', graph: 'strict', input: ref('input') } } })
    expect(run.error).toMatchObject({
      code: 'expression_failed',
      node: 'sub',
      message: expect.stringMatching(/strict.*n/),
    })
  })

  test("the defaults of an input's schema are filled in, for a run and for a subgraph", async () => {
    const lines = { type: 'array', default: [{}], items: { properties: { count: { default: 2 } } } }
    const input = { required: ['n'], properties: { n: { default: 3 }, note: { default: 'none' }, lines } }
    const graph = await belay.upload({ input, nodes: { seen: value(ref('input')) }, output: ref('nodes.seen') })
    const nodes = { inner: { type: 'graph', graph, input: { n: 4 } }, outer: value(ref('input')) }
    const run = await belay.run({ input, nodes }, { note: null })
    expect(run.input).toEqual({ note: null })
    expect(run.output).toEqual({
      outer: { n: 3, note: null, lines: [{ count: 2 }] },
      inner: { n: 4, note: 'none', lines: [{ count: 2 }] },
    })
  })

  test.each([{}, { onError: 'fail' }])(
    'a map %j that is bound to fail its run closes its other gates, and a retry opens them again',
    async (more) => {
      const send = { type: 'tool', tool: 'send_email', args: { to: ref('item') } }
      const id = await belay.start({ nodes: { all: each(send, more) } }, { list: ['a', 'b', 'c'] })
      const gateOf = async (to, count) => (await belay.pending(id, count)).find(({ args }) => args.to === to)
      await belay.decide(await gateOf('a', 3))
      await belay.decide(await gateOf('b'), 'reject')
      expect((await belay.ended(id)).error).toMatchObject({ code: 'rejected', node: 'all[1]' })
      expect((await belay.approvals(id)).map(({ status }) => status).sort()).toEqual([
        'approved',
        'cancelled',
        'rejected',
      ])

      await belay.post(`/v1/runs/${id}/retry`)
      for (const gate of await belay.pending(id, 2)) await belay.decide(gate)
      expect((await belay.ended(id)).status).toBe('succeeded')
      expect(mail.calls.map(({ to }) => to).sort()).toEqual(['a', 'b', 'c'])
    },
  )

  test('an escalated map runs only its failed items again', async () => {
    flaky.behave = ({ n }) => (n === 2 ? broken() : n)
    const id = await belay.start(
      { nodes: { all: each(fragile({ n: ref('item') }), { onError: 'escalate' }) } },
      { list: [1, 2] },
    )
    const [approval] = await belay.pending(id)
    expect(approval).toMatchObject({ kind: 'escalation', node: 'all', show: { error: { node: 'all[1]' } } })
    flaky.reset()
    await belay.decide(approval)
    expect([(await belay.ended(id)).output.all, flaky.calls]).toEqual([[1, { n: 2 }], [{ n: 2 }]])
  })
})

test('every graph in the manual gives the output that it states', async () => {
  const manual = readFileSync(new URL('../../docs/graphs.md', import.meta.url), 'utf8')
  const examples = [...manual.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text)
  expect(examples.length).toBeGreaterThan(3)
  for (const text of examples) {
    const stated = (field) => JSON.parse(text.match(new RegExp(`^# ${field}: (.*)$`, 'm'))[1])
    const graph = await belay.upload(text, parse(text).name)
    const { id } = await belay.post('/v1/runs', { graph, input: stated('input') })
    const run = await eventually(async () => {
      for (const approval of await belay.all(`/v1/approvals?status=pending&runId=${id}`)) await belay.decide(approval)
      return [await belay.get(`/v1/runs/${id}`)].find(({ endedAt }) => endedAt !== null)
    })
    expect({ graph, output: run.output, error: run.error }).toEqual({ graph, output: stated('output'), error: null })
  }
})

test('more uploads and submissions at once than the API has connections all succeed', async () => {
  const client = async () => {
    const ids = []
    for (const value of [1, 2, 3]) ids.push(await belay.start({ nodes: { only: { type: 'value', value } } }))
    return (await belay.ended(ids.at(-1))).output.only
  }
  expect(await Promise.all(Array.from({ length: 24 }, client))).toEqual(Array(24).fill(3))
})
