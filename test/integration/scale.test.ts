// MAP_ITEMS sets the length of the long map. `npm run test:scale` runs it with 10,000.

import { describe, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { historiesOf, replayErrors } from '../support/histories.js'

const ITEMS = Number(process.env.MAP_ITEMS ?? 200)
const MEGABYTE = 2 ** 20

describe('large runs', () => {
  const echo = spyTool('echo', 'read')
  const text = spyTool('text', 'read')
  const belay = useBelay({ tools: [echo.definition, text.definition] })
  text.behave = ({ length }) => '0123456789'.repeat(length / 10)
  const making = (length) => ({ type: 'tool', tool: 'text', args: { length } })

  test(`a map of ${ITEMS} items finishes in order, while a gate beside it stays open`, {
    timeout: 900_000,
  }, async () => {
    const all = {
      type: 'map',
      over: `range(${ITEMS})`,
      concurrency: 50,
      node: { type: 'tool', tool: 'echo', args: { n: '${{ item }}' } },
    }
    const id = await belay.start({ nodes: { all, ask: { type: 'approval' } } })
    const [gate] = await belay.pending(id)
    await eventually(async () => (await belay.settled(id)).status !== 'running', 880_000)
    expect(await belay.pending(id)).toEqual([gate])
    await belay.decide(gate)

    expect((await belay.ended(id)).output.all).toEqual(Array.from({ length: ITEMS }, (_, n) => ({ n })))
    expect(echo.calls).toHaveLength(ITEMS)
    const lengths = (await historiesOf(belay.temporal, id)).map(({ events }) => events.length)
    // Temporal starts to warn at this length.
    expect(Math.max(...lengths)).toBeLessThan(10_240)
  })

  test('a long map that calls nothing does not stall its workflow task', async () => {
    const run = await belay.run({
      nodes: { all: { type: 'map', over: 'range(3000)', node: { type: 'value', value: '${{ item * 2 }}' } } },
      output: '${{ nodes.all.sum() }}',
    })
    expect(run.output).toBe(2999 * 3000)
  })

  test('a 3 MB result reaches the next node whole, and stays out of the history', async () => {
    echo.reset()
    const length = 3 * MEGABYTE + 2
    const nodes = { make: making(length), use: { type: 'tool', tool: 'echo', args: { text: '${{ nodes.make }}' } } }
    const { id, output } = await belay.run({ nodes, output: '${{ size(nodes.use.text) }}' })
    expect([output, echo.calls[0].text === text.behave({ length })]).toEqual([length, true])
    expect((await belay.temporal.workflow.getHandle(id).describe()).historySize).toBeLessThan(MEGABYTE / 10)
  })

  test('fifty calls with 100 KB each start together', async () => {
    const node = { type: 'tool', tool: 'echo', args: { n: '${{ item }}', text: '${{ nodes.make }}' } }
    const nodes = { make: making(100_000), all: { type: 'map', over: 'range(50)', concurrency: 50, node } }
    expect((await belay.run({ nodes, output: '${{ nodes.all.map(each, size(each.text)).sum() }}' })).output).toBe(
      5_000_000,
    )
  })

  test('a result beyond the limit is a named error, and is not asked for again', async () => {
    text.calls = []
    expect((await belay.run({ nodes: { make: making(40 * MEGABYTE) } })).error).toMatchObject({
      code: 'tool_failed',
      reason: 'too_large',
    })
    expect(text.calls).toHaveLength(1)
  })
})

describe('continuing as new after every few calls', () => {
  const tools = [spyTool('echo', 'read'), spyTool('pay', 'irreversible')]
  const belay = useBelay((baseUrl) => ({
    models: { broken: { baseUrl, model: 'broken', fallback: 'spare' }, spare: { baseUrl, model: 'spare' } },
    tools: tools.map((tool) => tool.definition),
    worker: { continueAsNewAfter: 12 },
  }))

  test('gates, early events, timers, loops and budgets carry over, and every history replays', async () => {
    belay.script = ({ messages }) =>
      messages.length < 7
        ? { calls: [{ name: 'echo', args: { turn: messages.length } }], usage: { input: 10, output: 1 } }
        : { text: `Reply ${messages.length}`, usage: { input: 10, output: 1 } }
    await belay.upload({
      name: 'payment',
      nodes: { pay: { type: 'tool', tool: 'pay', args: '${{ input }}' } },
      output: '${{ nodes.pay.n }}',
    })
    const nodes = {
      payments: {
        type: 'map',
        over: 'range(3)',
        node: { type: 'graph', graph: 'payment', input: { n: '${{ item }}' } },
      },
      nap: { type: 'wait', for: '1s' },
      late: { type: 'approval', gate: { timeout: '2s' }, onError: 'end' },
      draft: { type: 'agent', prompt: 'Go.', tools: ['echo'], timeout: '10m' },
      review: { type: 'approval', show: '${{ nodes.draft }}', onReject: { back: 'draft', max: 1 } },
      event: { type: 'wait', event: 'paid', needs: ['review', 'payments', 'nap'] },
    }
    const output = '${{ [nodes.payments, nodes.draft, nodes.event, errors.late.code] }}'
    const id = await belay.start({ nodes, output, budget: { tokens: 100_000, time: '1h' } })
    await belay.post(`/v1/runs/${id}/signals/paid`, { early: true })
    const at = (node) => eventually(async () => (await belay.pending(id)).find((approval) => approval.node === node))
    for (const decision of ['reject', 'approve']) await belay.decide(await at('review'), decision)
    for (const index of [2, 0, 1]) await belay.decide(await at(`payments[${index}].pay`))

    expect(await belay.ended(id)).toMatchObject({
      output: [[0, 1, 2], 'Reply 9', { early: true }, 'timeout'],
      usage: { inputTokens: 50 },
    })
    expect([...tools.map(({ calls }) => calls.length), (await belay.approvals(id)).length]).toEqual([3, 3, 6])
    expect(await belay.events(id, 'run.reloaded')).toEqual([])

    const histories = await historiesOf(belay.temporal, id)
    expect(histories.length).toBeGreaterThan(5)
    expect(
      await replayErrors(
        belay,
        histories.map((history) => ({ workflowId: id, history })),
      ),
    ).toEqual(histories.map(() => undefined))
  })

  test('a send-back closes several gates, and a call reaches its fallback', async () => {
    belay.script = ({ model }) => (model === 'spare' ? 'From the spare.' : { status: 401 })
    const gate = { type: 'approval', show: '${{ nodes.draft }}' }
    const routes = [{ if: 'nodes.read.n == 1', to: { back: 'draft', max: 1 } }]
    const { id, nodes } = await belay.run({
      nodes: {
        draft: { type: 'value', value: '${{ visit }}' },
        read: { type: 'tool', tool: 'echo', args: { n: '${{ nodes.draft }}' } },
        router: { type: 'router', routes, default: 'end' },
        first: gate,
        second: gate,
        ask: { type: 'agent', prompt: 'Go.', model: 'broken' },
      },
    })
    expect(nodes.ask.output).toBe('From the spare.')
    expect((await belay.pending(id, 2)).map(({ show }) => show)).toEqual([2, 2])
  })
})
