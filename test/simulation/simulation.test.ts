import { beforeAll, expect, test } from 'vitest'
import { buildSimulation } from './build.js'
import { CASES, FAULT_CASES } from './cases.js'
import { FAULTS } from './faults.js'

/** The eight jobs from this seed on have an undo, a callback and an edit among them. */
const FIRST_SEED = 64
const HISTORIES = 64

let simulation
beforeAll(async () => {
  simulation = await buildSimulation()
})

test('a short round passes, and leaves the globals as they were', { timeout: 120_000 }, async () => {
  const globals = () => [Date, Date.now, Math.random, setTimeout, setInterval, clearTimeout, performance.now]
  const before = globals()
  const { counts, failures } = await simulation.simulate({ from: FIRST_SEED, histories: HISTORIES })
  expect(
    failures.length > 0 ? await simulation.explain(failures[0].seed, { shrink: false }) : undefined,
  ).toBeUndefined()
  expect(globals()).toEqual(before)

  // Otherwise the round would be too tame to show anything.
  expect(counts['compared with the undisturbed history']).toBeGreaterThan(HISTORIES / 2)
  const disturbances = ['crash', 'reset', 'continue-as-new', 'lostWorkflow'].map((kind) => `disturbance: ${kind}`)
  const effects = ['event: effect.undone', 'event: tool.pending', 'callback: accepted', 'calls with edited arguments']
  for (const name of [...disturbances, ...effects, 'forks', 'effects', 'event: node.sent_back', 'event: run.retried'])
    expect(counts[name], name).toBeGreaterThan(0)
})

test('a seed gives the same history whatever was played before it', async () => {
  const first = await simulation.explain(7, { withLogs: true })
  await simulation.simulate({ from: 12, histories: 1 })
  expect(await simulation.explain(7, { withLogs: true })).toBe(first)
})

test.each(Object.keys(CASES))('%s', async (name) => {
  expect(await simulation.playCase(CASES[name])).toBeUndefined()
})

test.each(Object.keys(FAULTS))('the fault %s is caught when it is put back', async (fault) => {
  const { checker, ...shown } = FAULT_CASES[fault]
  expect(await simulation.playCase(shown)).toBeUndefined()
  expect((await (await buildSimulation(fault)).playCase(shown))?.checker).toBe(checker)
})

test('a failure is shrunk to the nodes that it needs', async () => {
  const { job } = FAULT_CASES['graph-call-reused']
  const [probe, main] = job.graphs
  const padded = { ...main, nodes: [{ id: 'look8', kind: 'look' }, ...main.nodes, { id: 'save9', kind: 'save' }] }
  const faulty = await buildSimulation('graph-call-reused')
  const shrunk = await faulty.shrinkCase({ job: { ...job, graphs: [probe, padded], retries: 1 } })
  expect(shrunk.graphs.at(-1).nodes.map(({ id }) => id)).toEqual(['agent1', 'router2'])
  expect(shrunk.retries).toBe(0)
})
