// A read that nothing limits starts before it is claimed, and a quick one is never claimed.
import { execFileSync } from 'node:child_process'
import { beforeEach, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { reset, resetPoints } from '../support/histories.js'

const look = spyTool('look', 'read')
const limited = spyTool('limited', 'read', { concurrency: 1 })
const belay = useBelay({ tools: [look.definition, limited.definition] })

beforeEach(() => {
  look.reset()
  limited.reset()
})

const call = (tool, n) => ({ type: 'tool', tool, args: { n } })
const CHAIN = { nodes: { a: call('look', 1), b: call('look', '${{ nodes.a.n + 1 }}') }, output: '${{ nodes.b.n }}' }

const submit = async (graph) => (await belay.post('/v1/runs', { graph: await belay.upload(graph) })).id
const claimsOf = async (id) =>
  (await belay.sql('select claims from journal where run_id = $1', [id])).map(({ claims }) => claims)
const hasStarted = async (id) => (await belay.events(id, 'tool.started')).length > 0

test('quick, slow and limited reads leave the same record, and only the quick one takes no claim', async () => {
  const recordOf = async (tool) => {
    const { id } = await belay.run({ nodes: { act: call(tool, 1) } })
    const events = (await belay.events(id)).filter(({ node }) => node !== null)
    const record = events.map(({ type, data }) => [type, { ...data, tool: 0, step: 0, verdict: 0, durationMs: 0 }])
    return { record, claims: await claimsOf(id) }
  }
  const { record, claims } = await recordOf('look')
  expect(record.map(([type]) => type)).toEqual(['node.started', 'tool.started', 'tool.called', 'node.succeeded'])
  expect(claims).toEqual([0])

  look.behave = async (args, { runId }) => (await eventually(() => hasStarted(runId))) && args
  expect(await recordOf('look')).toEqual({ record, claims: [1] })
  expect(await recordOf('limited')).toEqual({ record, claims: [1] })
})

test('a read with a limit is claimed before it starts', async () => {
  limited.behave = (_args, { runId }) => claimsOf(runId)
  expect((await belay.run({ nodes: { act: call('limited', 1) } })).output).toEqual({ act: [1] })
})

test('a pause during a read keeps its result, and starts no other', async () => {
  look.behave = async (args, { runId }) => {
    if (args.n === 1) await belay.post(`/v1/runs/${runId}/pause`)
    return args
  }
  const id = await submit(CHAIN)
  await eventually(async () => (await belay.get(`/v1/runs/${id}`)).nodes.a.status === 'succeeded')
  expect(look.calls).toEqual([{ n: 1 }])
  await belay.post(`/v1/runs/${id}/resume`)
  expect((await belay.ended(id)).output).toBe(2)
  expect(look.calls).toEqual([{ n: 1 }, { n: 2 }])
})

test('a slow read is told when its run is cancelled', async () => {
  const signals = []
  look.behave = (_args, { signal }) => new Promise(() => signals.push(signal))
  const id = await submit(CHAIN)
  await eventually(() => hasStarted(id))
  await belay.post(`/v1/runs/${id}/cancel`)
  await eventually(() => signals[0].aborted)
  expect(look.calls).toHaveLength(1)
})

test('a reset during a slow read waits for that read, and does not make it again', async () => {
  let finish
  look.behave = (args) => (args.n === 1 ? new Promise((resolve) => (finish = () => resolve(args))) : args)
  const id = await submit(CHAIN)
  await eventually(() => hasStarted(id))
  await reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[0])
  await eventually(async () => (await belay.events(id, 'run.reloaded')).length > 0)
  finish()
  expect((await belay.ended(id)).output).toBe(2)
  expect(look.calls).toEqual([{ n: 1 }, { n: 2 }])
})

test('a read that began just as its run was cancelled is in the audit log all the same', async () => {
  // Without giving way to the worker, which has no chance to claim the read before the run has ended.
  look.behave = (args, { runId }) => {
    const script = `const client = new (require('pg').Client)(process.argv[1])
      client.connect().then(() => client.query("update runs set state = 'cancelled' where id = $1", [process.argv[2]])).then(() => client.end())`
    execFileSync(process.execPath, ['-e', script, belay.env.DATABASE_URL, runId])
    return args
  }
  const id = await submit(CHAIN)
  await eventually(async () => (await belay.events(id, 'tool.called')).length > 0)
  expect((await belay.events(id, 'tool.called')).map(({ data }) => data.output)).toEqual([{ n: 1 }])
  await expect(belay.temporal.workflow.getHandle(id).result()).resolves.toEqual({ status: 'cancelled' })
  expect(look.calls).toHaveLength(1)
})
