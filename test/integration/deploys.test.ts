// Workers with different configs, as during a deploy. The model is a scripted server.

import { beforeEach, expect, onTestFinished, test } from 'vitest'
import { readCatalogue } from '../../store/installation.js'
import { saveWorker } from '../../store/workers.js'
import { startWorker } from '../../worker/main.js'
import { runCommand } from '../cli/command-line.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { temporaryFolder } from '../support/folders.js'

const [look, note, pay] = [spyTool('look', 'read'), spyTool('note', 'reversible'), spyTool('pay', 'reversible')]
const glance = spyTool('glance', 'read', { local: true })
const belay = useBelay({ tools: [look, note, pay, glance].map((tool) => tool.definition) })
const database = { rows: (text, values) => belay.sql(text, values) }

const fresh = spyTool('fresh', 'read')
const quick = spyTool('quick', 'read', { local: true })
const book = spyTool('book', 'reversible', { undo: { tool: 'unbook' }, reconcile: () => ({ done: true }) })
const unbook = spyTool('unbook', 'reversible')
const added = [fresh, quick, book, unbook]

beforeEach(() => {
  for (const tool of added) tool.reset()
  belay.script = ({ messages }) => (messages.length === 1 ? { calls: [{ name: 'fresh', args: {} }] } : 'Done.')
})

/** It does not share the old worker's task queue, so every call comes to the old one first. */
async function startNewWorker() {
  const { settings, config } = belay
  const worker = await startWorker(
    { ...settings, temporal: { ...settings.temporal, taskQueue: `${settings.temporal.taskQueue}-new` } },
    {
      ...config,
      tools: [...config.tools, ...added.map((tool) => tool.definition)],
      models: { ...config.models, newer: config.models.default },
    },
  )
  onTestFinished(() => worker.stop())
  return worker
}

const calling = (tool) => ({ nodes: { act: { type: 'tool', tool } } })
const agent = (more) => ({ type: 'agent', prompt: 'Go.', tools: ['fresh'], ...more })
const afterReview = (node) => ({ nodes: { review: { type: 'approval' }, act: { ...node, needs: ['review'] } } })
const toolNames = async () => (await readCatalogue(database)).tools.map(({ name }) => name)

async function queuesOf(id) {
  const { events } = await belay.temporal.workflow.getHandle(id).fetchHistory()
  return events.flatMap((event) => event.activityTaskScheduledEventAttributes?.taskQueue.name ?? [])
}

test('a call goes to the worker that has its tool or model, and nobody is told that it is missing', async () => {
  await startNewWorker()
  const graphs = [calling('fresh'), calling('quick'), { nodes: { act: agent({ model: 'newer' }) } }]
  const runs = await Promise.all(graphs.map((graph) => belay.run(graph)))
  expect(runs.map(({ status }) => status)).toEqual(['succeeded', 'succeeded', 'succeeded'])
  expect([fresh.calls.length, quick.calls.length, belay.model.requests.length]).toEqual([2, 1, 2])
  expect(belay.model.requests[1].messages.at(-1)).toMatchObject({ role: 'tool', content: '{}' })
  expect(await queuesOf(runs[0].id)).toEqual([belay.settings.temporal.taskQueue, expect.stringContaining('-new@')])
})

test('so do the reconcile and the undo of a cancelled run', async () => {
  await startNewWorker()
  book.behave = (_, { signal }) => new Promise((_, reject) => signal.addEventListener('abort', reject))
  const id = await belay.start({ ...calling('book'), undo: ['cancel'] })
  await eventually(() => book.calls.length)
  await belay.post(`/v1/runs/${id}/cancel`)
  await eventually(async () => (await belay.events(id, 'run.undone')).length)
  expect([book.calls.length, unbook.calls.length, await belay.approvals(id)]).toEqual([1, 1, []])
})

test('the catalogue is that of the live workers, and stays as it was while there is none', async () => {
  const worker = await startNewWorker()
  await belay.restartWorker()
  expect(await toolNames()).toContain('fresh')
  await worker.stop()
  expect((await belay.request('PUT', '/v1/graphs/gone', calling('fresh'))).status).toBe(422)

  let id = ''
  await belay.restartWorker({ meanwhile: async () => (id = await belay.start(calling('look'))) })
  expect((await belay.ended(id)).status).toBe('succeeded')
})

test('a call waits while no worker has its tool, and outlasts being sent to one that has died', async () => {
  const worker = await startNewWorker()
  const { id } = await belay.run(afterReview(agent()))
  await worker.stop()
  await belay.decideNext(id)
  await eventually(async () => (await belay.events(id, 'worker.missing')).length)
  const shown = await runCommand(['runs', id, '--url', belay.url], { cwd: temporaryFolder() })
  expect(shown.stdout).toMatch(/Waits for +a worker that has fresh, until .* \(at act\)/)

  const catalogue = { tools: [{ name: 'ghost', risk: 'read' }], models: [], policies: [] }
  await saveWorker(database, { id: 'dead', taskQueue: 'unpolled', abilities: ['tool:fresh'], catalogue }, 3_600_000)
  await eventually(async () => (await queuesOf(id)).includes('unpolled'))
  await startNewWorker()
  expect(await toolNames()).toContain('ghost')
  await belay.sql(`update workers set live_until = now() where id = 'dead'`)

  expect((await belay.ended(id)).status).toBe('succeeded')
  expect([fresh.calls.length, await belay.events(id, 'tool.failed')]).toEqual([1, []])
  expect(await belay.events(id, 'worker.missing')).toMatchObject([{ node: 'act', data: { tool: 'fresh' } }])
  await eventually(async () => !(await toolNames()).includes('ghost'))

  // After a crash even a quick local read is claimed first, so that it leaves a trace if it is what kills workers.
  const after = await belay.run(calling('glance'))
  expect(await belay.sql('select claims from journal where run_id = $1', [after.id])).toEqual([{ claims: 1 }])
})

test('once no worker has had it for missingTimeout, the node fails and no agent goes on without it', async () => {
  const worker = await startNewWorker()
  const inner = await belay.upload(calling('fresh'), 'inner')
  belay.script = ({ messages, tools }) =>
    tools && messages.length === 1 ? { calls: [{ name: tools[0].function.name, args: {} }] } : 'Done.'
  const nodes = [
    agent(),
    agent({ tools: [`graph.${inner}`] }),
    agent({ tools: [], checks: [{ tool: 'fresh' }] }),
    agent({ model: 'newer' }),
  ]
  const ids = await Promise.all(nodes.map(async (node) => (await belay.run(afterReview(node))).id))
  await worker.stop()
  await belay.restartWorker({ change: { worker: { ...belay.config.worker, missingTimeoutMs: 200 } } })
  await Promise.all(ids.map((id) => belay.decideNext(id)))

  const failure = (code, what) => ({ code, reason: 'not_configured', message: expect.stringContaining(what) })
  expect((await Promise.all(ids.map(belay.ended))).map(({ error }) => error)).toMatchObject([
    ...Array(3).fill(failure('tool_failed', 'No worker has had the tool "fresh" for 200ms')),
    failure('model_failed', 'the model "newer"'),
  ])
  expect(belay.model.requests.map(({ messages }) => messages.length)).toEqual([1, 1, 1])

  await startNewWorker()
  await belay.post(`/v1/runs/${ids[0]}/retry`)
  expect([(await belay.ended(ids[0])).status, fresh.calls.length]).toEqual(['succeeded', 1])
})

test('doctor names the unfinished runs that a config would affect', async () => {
  await startNewWorker()
  const waiting = async (node) => (await belay.run(afterReview(node))).id
  const [looks, notes, pays, thinks] = await Promise.all([
    ...['look', 'note', 'pay'].map((tool) => waiting({ type: 'tool', tool })),
    waiting(agent({ model: 'newer', tools: [] })),
  ])
  await belay.run(calling('note'))
  const config = `const tool = (name, risk, more) => ({ name, description: name, risk, input: { type: 'object' }, run() {}, ...more })
    export default {
      tools: [tool('look', 'read'), tool('pay', 'irreversible', { input: { type: 'object', required: ['to'] }, timeout: '5m' })],
      policies: [{ tool: 'p*', deny: 'No.' }],
    }`
  const cwd = temporaryFolder({ 'belay.config.mjs': config })
  const { json, stdout } = await runCommand(['doctor', '--json'], { cwd, env: { BELAY_PORT: new URL(belay.url).port } })

  const said = json.findings.filter(({ check }) => check === 'runs').map(({ status, detail }) => `${status}: ${detail}`)
  const about = (what, id) => expect.stringMatching(`^${what}, which 1 unfinished run may call:\n${id} \\S+$`)
  expect(said.sort()).toEqual([
    about('problem: this config lacks the model newer', thinks),
    about('problem: this config lacks the tool note', notes),
    about('warning: this config changes the input of pay', pays),
    about('warning: this config changes the policies on pay', pays),
    about('warning: this config raises the risk of pay', pays),
  ])
  expect(stdout).not.toContain(looks)
  expect(stdout).toContain('a worker may need 312 s, for pay')
})
