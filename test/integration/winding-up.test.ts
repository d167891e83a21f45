// A run never goes on from an effect that was cut off without asking about it, whatever closed the first question.
// The workflow continues as new every few calls here, so that each question also has to outlive that.
import { beforeEach, describe, expect, test } from 'vitest'
import { call, inTurn } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { historiesOf, reset, resetPoints } from '../support/histories.js'

// A question about a call comes only once its timeout has passed. Nothing that has to finish in time uses this tool.
const book = spyTool('book', 'reversible', { timeout: '200ms' })
const slow = spyTool('slow', 'reversible', { timeout: '60s' })
const look = spyTool('look', 'read')
const other = spyTool('other', 'reversible')
const tools = [book, slow, look, other]
const belay = useBelay({
  tools: tools.map((tool) => tool.definition),
  worker: { heartbeatTimeout: '2s', continueAsNewAfter: 12 },
})

const untilStopped = (_, { signal }) => new Promise((_resolve, reject) => signal.addEventListener('abort', reject))
const final = (message) => Object.assign(new Error(message), { retryable: false })
beforeEach(() => {
  for (const tool of tools) tool.reset()
  book.behave = () => Promise.reject(Object.assign(new Error('502'), { outcomeUnknown: true }))
  slow.behave = untilStopped
  look.behave = (_, { runId }) => belay.pending(runId).then(() => Promise.reject(final('Broken')))
})

const tool = (name, args = {}, more = {}) => ({ type: 'tool', tool: name, args, ...more })
const orElse = (act) => ({ nodes: { act: { ...act, onError: 'instead' }, instead: tool('other') } })
const doomed = () => belay.upload({ nodes: { inner: tool('book'), sibling: tool('look') } })

/** The question whose approval does not make the call. */
const lastQuestion = (id) =>
  eventually(async () => (await belay.pending(id)).find(({ reason }) => reason.includes('left unmade')))

test.each([
  ['a subgraph that a sibling fails', async () => orElse({ type: 'graph', graph: await doomed() }), 'act.inner'],
  [
    'a map that fails within a map that tolerates it',
    async () => {
      const graph = await belay.upload({
        nodes: { inner: tool('book', {}, { if: '!input.fails' }), other: tool('look', {}, { if: 'input.fails' }) },
      })
      const inner = { type: 'map', over: 'item', node: { type: 'graph', graph, input: { fails: '${{ item }}' } } }
      const act = { type: 'map', over: '[[false, true]]', tolerate: 1, node: inner }
      return { nodes: { act, next: tool('other', {}, { needs: ['act'] }) } }
    },
    'act[0][0].inner',
  ],
  [
    'a graph that fails as a tool',
    async () => {
      const name = `graph.${await doomed()}`
      belay.script = inTurn(call(name), call('other'), 'Done.')
      return { nodes: { act: { type: 'agent', prompt: 'Go.', tools: [name, 'other'] } } }
    },
    expect.stringMatching(/\.inner$/),
  ],
  [
    'a subgraph that runs out of time',
    async () => {
      look.behave = untilStopped
      return orElse({ type: 'graph', graph: await doomed(), timeout: '5s' })
    },
    'act.inner',
  ],
])('%s asks before anything follows', async (_, build, node) => {
  const id = await belay.start(await build())
  const question = await lastQuestion(id)
  expect(question).toMatchObject({ kind: 'outcome', tool: 'book', node })
  expect((await belay.settled(id)).status).toBe('waiting')
  expect(other.calls).toEqual([])

  await belay.decide(question)
  expect((await belay.ended(id)).status).toBe('succeeded')
  expect(book.calls).toHaveLength(1)
  expect(other.calls).toHaveLength(1)
})

describe('a run asks before it succeeds if a send-back has left the node out', () => {
  const nodes = {
    plan: { type: 'value', value: '${{ visit }}' },
    act: tool('book', {}, { if: 'nodes.plan == 1' }),
    review: { type: 'approval', show: '${{ nodes.plan }}', onReject: { back: 'plan', max: 1 } },
  }
  async function sendBack(id) {
    const review = (plan) => eventually(async () => (await belay.pending(id)).find(({ show }) => show === plan))
    await belay.pending(id, 2)
    await belay.decide(await review(1), 'reject')
    await belay.decide(await review(2))
  }

  test('in its own graph', async () => {
    const id = await belay.start({ nodes })
    await sendBack(id)
    await belay.decide(await lastQuestion(id), 'respond', { value: 'it went' })
    expect((await belay.ended(id)).status).toBe('succeeded')
    expect(await belay.events(id, 'tool.called')).toMatchObject([{ node: 'act', data: { confirmedBy: 'local' } }])
  })

  test('in a graph that an agent called before a retry', async () => {
    look.behave = () => Promise.reject(final('Broken'))
    const name = `graph.${await belay.upload({ nodes })}`
    belay.script = inTurn(call(name), 'Done.')
    const agent = { type: 'agent', prompt: 'Go.', tools: [name] }
    const id = await belay.start({ nodes: { agent, last: tool('look', {}, { needs: ['agent'] }) } })
    await sendBack(id)
    expect((await belay.ended(id)).error.node).toBe('last')
    look.behave = () => null
    await belay.post(`/v1/runs/${id}/retry`)
    expect((await belay.settled(id)).status).toBe('waiting')
    expect(await lastQuestion(id)).toMatchObject({ tool: 'book' })
  })
})

describe('where a failure was handled, a retry or a fork of a later node starts nothing new inside', () => {
  async function goOnFrom(id) {
    expect((await belay.ended(id)).error.node).toBe('last')
    look.behave = () => null
    const fork = await belay.post(`/v1/runs/${id}/fork`, { from: 'last' })
    await belay.post(`/v1/runs/${id}/retry`)
    for (const each of [id, fork.id])
      expect(await belay.settled(each)).toMatchObject({ status: 'succeeded', nodes: { act: { status: 'failed' } } })
    expect((await belay.events(id, 'node.failed')).filter(({ node }) => node === 'act')).toHaveLength(1)
  }
  const thenLast = (act) => ({ nodes: { ...orElse(act).nodes, last: tool('look', {}, { needs: ['instead'] }) } })

  test('not the effect that was left unmade', async () => {
    const id = await belay.start(thenLast({ type: 'graph', graph: await doomed() }))
    const question = await lastQuestion(id)
    look.behave = () => Promise.reject(final('Broken'))
    await belay.decide(question)
    await goOnFrom(id)
    expect(book.calls).toHaveLength(1)
  })

  test('and no item that the map never reached', async () => {
    look.behave = () => Promise.reject(final('Broken'))
    slow.behave = async ({ n }, { runId }) => {
      if (n === 1) throw final('No room')
      await eventually(async () => (await belay.events(runId, 'node.failed')).length > 0)
    }
    const node = tool('slow', { n: '${{ item }}' })
    await goOnFrom(await belay.start(thenLast({ type: 'map', over: 'range(4)', concurrency: 2, node })))
    expect(slow.calls.map(({ n }) => n).sort()).toEqual([0, 1])
  })
})

test('a retry asks again where a person declined to say after a timeout', async () => {
  const graph = await belay.upload({ nodes: { inner: tool('slow') } })
  const id = await belay.start({ nodes: { act: { type: 'graph', graph, timeout: '4s' } } })
  await belay.decide(await lastQuestion(id), 'reject')
  expect((await belay.ended(id)).error.reason).toBe('outcome_unknown')
  await belay.post(`/v1/runs/${id}/retry`)
  expect((await belay.settled(id)).status).toBe('waiting')
  await belay.decideNext(id, 'respond', { value: 1 })
  expect((await belay.ended(id)).status).toBe('succeeded')
})

test('a person who has declined to say is not asked again', async () => {
  look.behave = () => Promise.reject(final('Broken'))
  const nodes = { inner: tool('book', {}, { onError: 'after' }), after: tool('look'), idle: { type: 'approval' } }
  const id = await belay.start(orElse({ type: 'graph', graph: await belay.upload({ nodes }) }))
  await belay.decide(
    (await belay.pending(id, 2)).find(({ kind }) => kind === 'outcome'),
    'reject',
  )
  expect((await belay.ended(id)).status).toBe('succeeded')
  expect((await belay.approvals(id)).filter(({ kind }) => kind === 'outcome')).toHaveLength(1)
})

test("a timeout's question stays open while the workflow continues as new", async () => {
  look.behave = () => null
  const { nodes } = orElse(tool('slow', {}, { timeout: '4s' }))
  const busy = { type: 'map', over: 'range(6)', concurrency: 1, needs: ['go'], node: tool('look') }
  const id = await belay.start({ nodes: { ...nodes, go: { type: 'wait', event: 'go' }, busy } })
  const question = await lastQuestion(id)
  const executions = async () => (await historiesOf(belay.temporal, id)).length
  const before = await executions()
  await belay.post(`/v1/runs/${id}/signals/go`, {})
  await belay.until(id, (run) => run.nodes.busy.status === 'succeeded')
  expect(await executions()).toBeGreaterThan(before)

  await belay.decide(question, 'respond', { value: 'it went' })
  expect((await belay.ended(id)).nodes.act.output).toBe('it went')
})

test('a reset leaves a node that ran out of time out of time, and its question open', async () => {
  const id = await belay.start(orElse(tool('slow', {}, { timeout: '4s' })))
  const question = await lastQuestion(id)
  await belay.settled(id)
  await reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[0])
  await eventually(async () => (await belay.events(id, 'run.reloaded')).length > 0)
  await belay.settled(id)
  expect(await belay.approvals(id)).toMatchObject([{ id: question.id, status: 'pending' }])
  expect(slow.calls).toHaveLength(1)
})
