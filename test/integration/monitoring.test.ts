// Stats, metrics, traces and logs. The model is scripted, and the collector is a server of this test.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { startApi } from '../../api/main.js'
import { startWorker } from '../../worker/main.js'
import { apiClient, eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'

const received = []
let refusing = false
const collector = createServer(async (request, response) => {
  if (refusing) return void response.writeHead(400).end()
  received.push({ url: request.url, key: request.headers['x-key'], body: await json(request) })
  response.end('{}')
})
await once(collector.listen(0, '127.0.0.1'), 'listening')
vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', `http://127.0.0.1:${collector.address().port}`)
vi.stubEnv('OTEL_EXPORTER_OTLP_PROTOCOL', 'http/json')
vi.stubEnv('OTEL_EXPORTER_OTLP_HEADERS', 'x-key=letmein')
afterAll(() => {
  vi.unstubAllEnvs()
  collector.close().closeAllConnections()
})

const mail = spyTool('send_email', 'irreversible', { costUsd: 0.01 })
const belay = useBelay((baseUrl) => ({ tools: [mail.definition], models: { free: { baseUrl, model: 'unpriced' } } }))

const REPORT = {
  name: 'report',
  nodes: {
    draft: { type: 'agent', prompt: 'Write on ${{ input }}', checks: [{ assert: 'output != "bad"' }] },
    send: {
      type: 'tool',
      tool: 'send_email',
      args: { body: '${{ nodes.draft }}' },
      onReject: { back: 'draft', max: 1 },
    },
  },
}
const CALL_USD = 0.002
const [TRACE, PARENT] = ['0af7651916cd43dd8448eb211c80319c', 'b7ad6b7169203331']
const statsOf = (graph, query = '') => belay.get(`/v1/graphs/${graph}/stats${query}`)
const runs = {}

beforeAll(async () => {
  const replies = ['bad', 'confidential', 'curt', 'kind', 'fine']
  belay.script = () => ({ text: replies.shift() ?? 'more', usage: { input: 1000, output: 500 } })
  await belay.upload(REPORT)
  const play = async (decisions, headers) => {
    const { id } = await belay.post('/v1/runs', { graph: 'report', input: 'confidential' }, headers)
    for (const decision of decisions) await belay.decideNext(id, decision)
    return belay.ended(id)
  }
  runs.corrected = await play(['approve'], { traceparent: `00-${TRACE}-${PARENT}-01` })
  runs.sentBack = await play(['reject', 'approve'])
  await belay.upload({ ...REPORT, description: 'The second version.' })
  mail.behave = () => Promise.reject(new Error('The confidential server is down'))
  runs.failed = await play(['approve'])
}, 120_000)

test('cost per success includes failed runs and tools', async () => {
  const stats = await statsOf('report')
  const spent = Object.values(runs).reduce((sum, run) => sum + run.usage.costUsd, 0)
  expect(spent).toBeGreaterThanOrEqual(5 * CALL_USD + 0.02 - 1e-9)
  expect(stats).toMatchObject({
    ...{ runs: 3, succeeded: 2, failed: 1, unfinished: 0, successRate: 2 / 3, decisionsPerSuccess: 2 },
    costPerSuccessUsd: expect.closeTo(spent / 2, 10),
    failures: [{ layer: 'harness', code: 'tool_failed', node: 'send', runs: 1 }],
    checks: [{ node: 'draft', check: '0', passed: 4, failed: 1, neverFails: false }],
  })
  expect(stats.waitingMsPerSuccess).toBeGreaterThan(0)
  expect(stats.nodes.draft).toMatchObject({
    ...{ executions: 3, successRate: 1, retryRate: expect.closeTo(1 / 3), sendBackRate: expect.closeTo(1 / 3) },
    costUsd: { p50: expect.closeTo(2 * CALL_USD, 10), total: expect.closeTo(5 * CALL_USD, 10) },
  })
  expect(stats.nodes.send.successRate).toBeCloseTo(2 / 3)
})

test('stats narrow to a version or a time', async () => {
  const [older, newer] = [runs.corrected.graph.version, runs.failed.graph.version]
  expect((await statsOf('report')).versions).toMatchObject([
    { version: newer, successRate: 0, costPerSuccessUsd: null },
    { version: older, successRate: 1 },
  ])
  expect(await statsOf('report', `?version=${older}`)).toMatchObject({ runs: 2, failures: [] })
  expect(await statsOf('report', `?since=${runs.failed.createdAt}`)).toMatchObject({ runs: 1, failed: 1 })
  expect(await statsOf('report', '?until=2020-01-01')).toMatchObject({ runs: 0, successRate: null, nodes: {} })
  const statusOf = async (path) => (await belay.request('GET', `/v1/graphs/${path}`)).status
  expect(await Promise.all(['none/stats', 'report/stats?since=soon'].map(statusOf))).toEqual([404, 422])
})

test('/metrics counts runs, tokens, tools, requests and what waits', async () => {
  const { id } = await belay.run({ name: 'asking', nodes: { ask: { type: 'approval' } } })
  const lines = (await belay.get('/metrics')).split('\n')
  expect(lines).toEqual(
    expect.arrayContaining([
      'belay_runs_total{graph="report",status="succeeded"} 2',
      'belay_run_failures_total{graph="report",layer="harness",code="tool_failed"} 1',
      'belay_model_tokens_total{model="default",type="output"} 2500',
      'belay_tool_call_duration_seconds_count{tool="send_email",outcome="ok"} 2',
      'belay_http_request_duration_seconds_count{method="POST",route="/v1/runs",status="202"} 4',
      'belay_runs_unfinished{graph="asking",status="waiting"} 1',
      'belay_approvals_pending 1',
    ]),
  )
  await belay.post(`/v1/runs/${id}/cancel`)
})

const spansIn = (traceId) =>
  received
    .flatMap(({ body }) => body.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans)))
    .filter((span) => span.traceId === traceId)
const traceOf = (traceId) => eventually(() => [spansIn(traceId)].find((spans) => spans.length > 0))

test("one trace leads from the caller's span to the tool call, and holds no content", async () => {
  const spans = await traceOf(TRACE)
  const nameOf = (id) => spans.find(({ spanId }) => spanId === id)?.name ?? id
  expect(spans.map(({ name, parentSpanId }) => `${nameOf(parentSpanId)} > ${name}`)).toEqual([
    `${PARENT} > invoke_workflow report`,
    'invoke_workflow report > invoke_agent draft',
    'invoke_agent draft > chat scripted',
    'invoke_agent draft > chat scripted',
    'invoke_workflow report > tool send',
    'tool send > approval send',
    'tool send > execute_tool send_email',
  ])
  expect(spans[2].attributes).toContainEqual({ key: 'gen_ai.usage.input_tokens', value: { intValue: 1000 } })
  expect(spans[2].attributes).toContainEqual({ key: 'gen_ai.provider.name', value: { stringValue: '127.0.0.1' } })

  const [failed] = await traceOf(runs.failed.id.replaceAll('-', ''))
  expect(failed.attributes).toContainEqual({ key: 'error.type', value: { stringValue: 'tool_failed' } })
  expect(received[0]).toMatchObject({ url: '/v1/traces', key: 'letmein' })
  expect(JSON.stringify(received)).not.toContain('confidential')
})

test('traces that the collector refused are kept, and leave together', async () => {
  refusing = true
  const ids = []
  for (const value of [1, 2, 3]) ids.push((await belay.run({ nodes: { a: { type: 'value', value } } })).id)
  const putOff = `select id from graphile_worker.jobs where task_identifier = 'trace' and run_at > now()`
  await eventually(async () => (await belay.sql(putOff)).length >= ids.length)
  refusing = false
  await belay.sql(`select graphile_worker.reschedule_jobs(array(${putOff}), now())`)
  for (const id of ids) await traceOf(id.replaceAll('-', ''))
  const requests = received.filter((request) => ids.some((id) => JSON.stringify(request).includes(id)))
  expect(requests.length).toBeLessThan(ids.length)
})

test('a run that is retried counts once, as it ended last', async () => {
  mail.reset()
  await belay.post(`/v1/runs/${runs.failed.id}/retry`)
  await belay.decideNext(runs.failed.id)
  await belay.ended(runs.failed.id)
  expect(await statsOf('report')).toMatchObject({
    ...{ runs: 3, successRate: 1, failures: [] },
    nodes: { send: { executions: 3, successRate: 1, retryRate: expect.closeTo(1 / 3) } },
  })
  expect(await belay.get('/metrics')).toContain('belay_model_tokens_total{model="default",type="output"} 2500\n')
})

test('an unknown cost is not shown as zero', async () => {
  const { graph } = await belay.run({ nodes: { answer: { type: 'agent', model: 'free', prompt: 'Hello.' } } })
  expect(await statsOf(graph.name)).toMatchObject({
    ...{ successRate: 1, costUsd: null, costPerSuccessUsd: null },
    nodes: { answer: { costUsd: { p50: null, total: null } } },
  })
})

test("the end of a run is logged as a line of JSON with the run's id", async () => {
  const lines = []
  const stderr = vi.spyOn(process.stderr, 'write').mockImplementation((line) => lines.push(String(line)) > 0)
  onTestFinished(() => stderr.mockRestore())
  await belay.restartApi({
    async meanwhile() {
      const talkative = await startApi({ ...belay.settings, logLevel: 'info' }, belay.config)
      try {
        const wrong = { type: 'value', value: 1, checks: [{ assert: 'output == 2' }] }
        const { id, graph } = await apiClient(talkative.url).run({ nodes: { wrong } })
        const line = await eventually(() => lines.find((each) => each.includes(id) && each.includes('A run ended')))
        expect(JSON.parse(line)).toMatchObject({
          ...{ level: 'info', part: 'api', time: expect.any(String) },
          ...{ runId: id, graph: graph.name, status: 'failed', code: 'check_failed', node: 'wrong' },
        })
      } finally {
        await talkative.stop()
      }
    },
  })
})

test('a run that fails is no warning of the worker', async () => {
  const lines = []
  const stderr = vi.spyOn(process.stderr, 'write').mockImplementation((line) => lines.push(String(line)) > 0)
  onTestFinished(() => stderr.mockRestore())
  await belay.restartWorker({
    async meanwhile() {
      const talkative = await startWorker({ ...belay.settings, logLevel: 'debug' }, belay.config)
      try {
        await belay.run({ nodes: { wrong: { type: 'value', value: 1, checks: [{ assert: 'output == 2' }] } } })
        const line = await eventually(() => lines.find((each) => each.includes('Workflow failed')))
        expect(JSON.parse(line).level).toBe('debug')
      } finally {
        await talkative.stop()
      }
    },
  })
})
