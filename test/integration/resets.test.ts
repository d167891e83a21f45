import { defaultPayloadConverter } from '@temporalio/common'
import { beforeEach, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { reset, resetPoints } from '../support/histories.js'

const look = spyTool('look', 'read')
const pay = spyTool('pay', 'irreversible')
const file = spyTool('file', 'reversible')
const belay = useBelay({ tools: [look, pay, file].map((tool) => tool.definition) })
const EXCLUDE_SIGNALS = { resetReapplyExcludeTypes: [1] }

const mended = new Set()
const spent = (tool, id) => tool.calls.filter((args) => args.run === id).length
const asked = (id) => belay.model.requests.filter(({ messages }) => messages[0].content === id).length
let graph

beforeEach(async () => {
  file.behave = (_, { runId }) => (mended.has(runId) ? 'filed' : Promise.reject(new Error('The archive is down')))
  belay.script = ({ messages }) => {
    const args = { run: messages[0].content }
    return [{ calls: [{ name: 'look', args }] }, { calls: [{ name: 'pay', args }] }, 'Paid.'][(messages.length - 1) / 2]
  }
  const nodes = {
    work: { type: 'agent', prompt: '${{ run.id }}', tools: ['look', 'pay'] },
    side: { type: 'tool', tool: 'look', args: { run: '${{ run.id }}' } },
    file: { type: 'tool', tool: 'file', args: { said: '${{ nodes.work }}' }, needs: ['side'] },
  }
  graph = await belay.upload({ name: 'pay-and-file', nodes })
})

const closed = (id) =>
  eventually(async () =>
    [await belay.temporal.workflow.getHandle(id).describe()].find(({ status }) => status.name !== 'RUNNING'),
  )

async function failedRun() {
  const { id } = await belay.post('/v1/runs', { graph })
  await belay.settled(id)
  await belay.decideNext(id)
  expect((await belay.ended(id)).error).toMatchObject({ code: 'tool_failed', node: 'file' })
  await closed(id)
  return id
}

async function expectFinishedOnce(id, attempt) {
  expect(await belay.until(id, (run) => run.attempt === attempt && run.endedAt)).toMatchObject({
    status: 'succeeded',
    output: { file: 'filed' },
    error: null,
  })
  expect({ model: asked(id), looks: spent(look, id), payments: spent(pay, id) }).toEqual({
    model: 3,
    looks: 2,
    payments: 1,
  })
  expect(await belay.approvals(id)).toHaveLength(1)
  expect((await closed(id)).status.name).toBe('COMPLETED')
}

test('a failed run that is reset at any workflow task finishes, and nothing is paid, done or asked twice', {
  timeout: 300_000,
}, async () => {
  // Histories differ a little from run to run, so each takes its next point until one has been reset at its last.
  let [point, atLast] = [0, false]
  for (; !atLast; point++) {
    const id = await failedRun()
    const points = await resetPoints(belay.temporal, id)
    atLast = point >= points.length - 1
    mended.add(id)
    await reset(belay.temporal, id, points[Math.min(point, points.length - 1)])
    await expectFinishedOnce(id, 2)
  }
  expect(point).toBeGreaterThan(8)
})

test('a reset that comes too early fails again, and the next one still works', async () => {
  const id = await failedRun()
  for (const attempt of [2, 3]) {
    if (attempt === 3) mended.add(id)
    await reset(belay.temporal, id, (await resetPoints(belay.temporal, id)).at(-1))
    await belay.until(id, (run) => run.attempt === attempt && run.endedAt)
    await closed(id)
  }
  await expectFinishedOnce(id, 3)
})

test('a reset to a gate, without its signal, still finds the decision', async () => {
  const id = await failedRun()
  const { events } = await belay.temporal.workflow.getHandle(id).fetchHistory()
  const signal = events.find((event) => event.workflowExecutionSignaledEventAttributes).eventId
  mended.add(id)
  await reset(
    belay.temporal,
    id,
    (await resetPoints(belay.temporal, id)).findLast((point) => point.lt(signal)),
    EXCLUDE_SIGNALS,
  )
  await expectFinishedOnce(id, 2)
})

test('a run that waits at a gate keeps that gate through a reset', async () => {
  const { id } = await belay.post('/v1/runs', { graph })
  mended.add(id)
  await belay.settled(id)
  await reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[1])
  await eventually(async () => (await belay.events(id, 'run.reloaded')).length)
  await belay.decideNext(id)
  await expectFinishedOnce(id, 1)
})

test('a reset in the middle of an effect waits for that effect, and asks nobody', async () => {
  const { id } = await belay.post('/v1/runs', { graph })
  mended.add(id)
  pay.behave = async () => {
    await reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[1])
    await eventually(async () => (await belay.events(id, 'run.reloaded')).length)
    return 'paid'
  }
  await belay.decideNext(id)
  await expectFinishedOnce(id, 1)
  pay.reset()
})

test.each(['succeeded', 'cancelled'])('resetting a run that has %s does nothing', async (status) => {
  const { id } = await belay.post('/v1/runs', { graph })
  mended.add(id)
  await belay.settled(id)
  await (status === 'succeeded' ? belay.decideNext(id) : belay.post(`/v1/runs/${id}/cancel`))
  await closed(id)
  const [before, events] = [await belay.get(`/v1/runs/${id}`), await belay.events(id)]
  await reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[2])
  await closed(id)
  expect([await belay.get(`/v1/runs/${id}`), await belay.events(id)]).toEqual([before, events])
  expect(before.status).toBe(status)
})

test('a retry needs nothing of Temporal’s history', async () => {
  const id = await failedRun()
  await belay.temporal.workflowService.deleteWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: id },
  })
  mended.add(id)
  await belay.post(`/v1/runs/${id}/retry`)
  await expectFinishedOnce(id, 2)
})

test('in Temporal, the workflow is named after the graph and each call after its node', async () => {
  const id = await failedRun()
  const workflow = belay.temporal.workflow.getHandle(id)
  const calls = (await workflow.fetchHistory()).events.filter((event) =>
    /^call/.test(event.activityTaskScheduledEventAttributes?.activityType.name),
  )
  expect((await workflow.describe()).type).toBe('pay-and-file')
  expect(new Set(calls.map((event) => defaultPayloadConverter.fromPayload(event.userMetadata.summary)))).toEqual(
    new Set(['work: model default', 'work: look', 'work: pay', 'side: look', 'file: file']),
  )
})
