// A node's own time limit may cut off an effect, and what follows must not guess whether it happened.
import { beforeEach, expect, test } from 'vitest'
import { call } from '../support/agent-script.js'
import { spyTool, useBelay } from '../support/belay.js'
import { historiesOf, replayErrors } from '../support/histories.js'

const book = spyTool('book', 'reversible', { timeout: '8s' })
const checked = spyTool('checked', 'reversible', { reconcile: () => ({ done: true, result: 'found' }) })
const other = spyTool('other', 'reversible')
const tools = [book, checked, other]
const belay = useBelay({ tools: tools.map((tool) => tool.definition), worker: { heartbeatTimeout: '2s' } })

const untilStopped = (_, { signal }) => new Promise((_resolve, reject) => signal.addEventListener('abort', reject))
beforeEach(() => {
  for (const tool of tools) tool.reset()
  book.behave = untilStopped
  checked.behave = untilStopped
})

const LIMIT = '3s'
const orElse = (act) => ({
  nodes: { act: { ...act, onError: 'instead' }, instead: { type: 'tool', tool: 'other' } },
  output: '${{ [nodes.act, coalesce(errors.act.code)] }}',
})

test.each([
  ['respond', { value: 'it went' }, ['it went', null], 0],
  ['approve', {}, [null, 'timeout'], 1],
])('a person is asked before onError is taken, and may %s', async (decision, more, output, fallbacks) => {
  const { id } = await belay.run(orElse({ type: 'tool', tool: 'book', timeout: LIMIT }))
  expect(other.calls).toEqual([])
  expect(await belay.decideNext(id, decision, more)).toMatchObject({ kind: 'outcome', tool: 'book', node: 'act' })
  expect((await belay.ended(id)).output).toEqual(output)
  expect([book.calls.length, other.calls.length]).toEqual([1, fallbacks])

  await belay.temporal.workflow.getHandle(id).result()
  const histories = (await historiesOf(belay.temporal, id)).map((history) => ({ workflowId: id, history }))
  expect(await replayErrors(belay, histories)).toEqual([undefined])
})

test('reconcile, or a result that comes late, answers instead of a person', async () => {
  book.behave = (args, context) => untilStopped(args, context).catch(() => 'late')
  const runs = await Promise.all(
    ['checked', 'book'].map((tool) => belay.run(orElse({ type: 'tool', tool, timeout: LIMIT }))),
  )
  expect(runs.map(({ output }) => output)).toEqual([
    ['found', null],
    ['late', null],
  ])
  expect(other.calls).toEqual([])
})

test("an agent's timeout and a subgraph's time budget ask too, and then fail all the same", async () => {
  belay.script = () => call('book')
  const graph = await belay.upload({ budget: { time: LIMIT }, nodes: { inner: { type: 'tool', tool: 'book' } } })
  const nodes = [
    { type: 'agent', prompt: 'Go.', tools: ['book'], timeout: LIMIT },
    { type: 'graph', graph },
  ]
  const outputs = await Promise.all(
    nodes.map(async (node) => {
      const { id } = await belay.run(orElse(node))
      expect(await belay.decideNext(id, 'respond', { value: 1 })).toMatchObject({ kind: 'outcome', tool: 'book' })
      return (await belay.ended(id)).output
    }),
  )
  expect(outputs).toEqual([
    [null, 'timeout'],
    [null, 'budget_exceeded'],
  ])
  expect(book.calls).toHaveLength(2)
})

test('a check that outlasts the limit fails its node, although the effect was made', async () => {
  const checks = [{ tool: 'checked', assert: 'true' }]
  const { error } = await belay.run({ nodes: { act: { type: 'tool', tool: 'other', checks, timeout: LIMIT } } })
  expect(error).toMatchObject({ code: 'timeout', node: 'act' })
  expect(other.calls).toHaveLength(1)
})
