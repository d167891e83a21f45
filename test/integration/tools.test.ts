// What a tool's own definition holds its calls to.

import { join } from 'node:path'
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { loadConfig } from '../../config/load.js'
import { startWorker } from '../../worker/main.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { temporaryFolder } from '../support/folders.js'

const slow = spyTool('slow', 'read', { timeout: '100ms' })
const scarce = spyTool('scarce', 'read', { concurrency: 2 })
const typed = spyTool('typed', 'irreversible', { output: z.object({ id: z.string() }) })
const paid = spyTool('paid', 'read', { costUsd: 0.25 })
const spies = [slow, scarce, typed, paid]
const belay = useBelay({ tools: spies.map((spy) => spy.definition) })

beforeEach(() => {
  for (const spy of spies) spy.reset()
})

const calling = (tool, args = {}, more = {}) => ({ nodes: { call: { type: 'tool', tool, args, ...more } } })
const mapping = (tool, count, more = {}) => ({
  nodes: {
    each: { type: 'map', over: `[${[...Array(count).keys()]}]`, node: calling(tool, { n: '${{ item }}' }).nodes.call },
  },
  ...more,
})

describe("a tool's", () => {
  test('timeout aborts its signal, on each of three tries', async () => {
    const signals = []
    slow.behave = (_args, { signal }) => new Promise(() => signals.push(signal))
    const { error } = await belay.run(calling('slow'))
    expect(error).toMatchObject({ code: 'tool_failed', message: expect.stringContaining('within 0.1 s') })
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true])
  })

  test('concurrency holds across two workers', async () => {
    const seen = { now: 0, most: 0, workers: new Set() }
    const runOn = (worker) => async () => {
      seen.workers.add(worker)
      seen.most = Math.max(seen.most, ++seen.now)
      await belay.sql('select pg_sleep(0.1)')
      seen.now--
    }
    scarce.behave = runOn('first')
    const tools = belay.config.tools.map((tool) => (tool.name === 'scarce' ? { ...tool, run: runOn('second') } : tool))
    const second = await startWorker(belay.settings, { ...belay.config, tools })
    onTestFinished(() => second.stop())
    await eventually(async () => {
      const runs = await Promise.all([1, 2, 3, 4].map(() => belay.run(mapping('scarce', 3))))
      expect(runs.map(({ status }) => status)).toEqual(Array(4).fill('succeeded'))
      return seen.workers.size === 2 && seen.most >= 2
    })
    expect(seen.most).toBe(2)
  })

  test('output schema fails a bad result, and a retry does not repeat the effect', async () => {
    typed.behave = () => ({ id: 7 })
    const id = await belay.start(calling('typed'))
    await belay.decideNext(id)
    expect((await belay.ended(id)).error.message).toMatch(/output schema.*id.*took effect/s)
    await belay.post(`/v1/runs/${id}/retry`)
    expect(await belay.ended(id)).toMatchObject({ status: 'failed', attempt: 2 })
    expect(typed.calls).toHaveLength(1)
  })

  test.each([
    ['over 32 MB', () => 'x'.repeat(32 * 2 ** 20), /limit is 33554432/],
    ['that is not JSON', () => ({ n: 1n }), /cannot be stored as JSON/],
  ])('result %s fails the call with the cause', async (_what, behave, cause) => {
    paid.behave = behave
    expect((await belay.run(calling('paid'))).error).toMatchObject({
      code: 'tool_failed',
      message: expect.stringMatching(cause),
    })
    expect(paid.calls).toHaveLength(1)
  })

  test('cost is held to the budget, however many calls start at once', async () => {
    const run = await belay.run(mapping('paid', 6, { budget: { usd: 1 } }))
    expect(run).toMatchObject({ error: { code: 'budget_exceeded' }, usage: { costUsd: 1 } })
    expect(paid.calls).toHaveLength(4)
  })
})

test.each([
  ['input: z.object({ at: z.date() }), risk: "read"', /"remind".*Date cannot be represented in JSON Schema/],
  ['input: z.string(), risk: "read"', /"remind".*has to be an object/],
  ['input: z.object({})', /\(remind\)\.risk: is required/],
  ['input: { type: "objekt" }, risk: "read"', /\(remind\)\.input: .*type/],
])('a worker does not start with a bad tool, and names the file, the tool and the cause: %s', async (fields, cause) => {
  const tool = `{ name: 'remind', description: 'Reminds.', run() {}, ${fields} }`
  const source = `import { z } from 'belay'\nexport default { tools: [${tool}] }`
  const configPath = join(temporaryFolder({ 'belay.config.ts': source }), 'belay.config.ts')
  const settings = { ...belay.settings, configPath, model: {} }
  const { message } = await loadConfig(settings)
    .then((config) => startWorker(settings, config))
    .then((worker) => worker.stop().then(() => ({ message: 'It started.' })), Object)
  expect(message).toMatch(cause)
  expect(message).toContain(configPath)
})

test('a saved graph that a changed schema would refuse still opens, runs and forks', async () => {
  const source = `nodes:
  call: { type: tool, tool: paid }
  seldom:
    type: value
    if: input.seldom
    value: \${{ nodes.call.id }}
`
  const graph = await belay.upload(source)
  const changed = { ...paid.definition, output: z.strictObject({ uid: z.string().optional() }) }
  await belay.restartWorker({ change: { tools: [changed] } })
  onTestFinished(() => belay.restartWorker())

  const again = () => belay.request('PUT', `/v1/graphs/${graph}`, source)
  const { body } = await eventually(async () => [await again()].find(({ status }) => status === 422))
  expect(body.errors).toEqual([
    { path: 'nodes.seldom.value', line: 6, message: '`nodes.call` has no field "id"', remedy: 'did you mean "uid"?' },
  ])
  expect((await belay.request('GET', `/v1/graphs/${graph}`)).status).toBe(200)
  const { id } = await belay.post('/v1/runs', { graph, input: { seldom: false } })
  expect((await belay.ended(id)).status).toBe('succeeded')
  const fork = await belay.post(`/v1/runs/${id}/fork`, { from: 'call' })
  expect((await belay.ended(fork.id)).status).toBe('succeeded')
})
