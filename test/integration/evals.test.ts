// The model is scripted.

import { existsSync, readFileSync } from 'node:fs'
import { beforeEach, expect, test } from 'vitest'
import { startApi } from '../../api/main.js'
import { runCommand } from '../cli/command-line.js'
import { latch } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'

const lookup = spyTool('lookup', 'read')
const mail = spyTool('send_email', 'irreversible')
const wire = spyTool('wire_money', 'irreversible')
const draftFile = spyTool('save_draft', 'reversible')
const tools = [lookup, mail, wire, draftFile]
const belay = useBelay({
  tools: tools.map((tool) => tool.definition),
  policies: [{ tool: 'wire_money', gate: { approvals: 2 } }],
  keys: [
    { name: 'ops', key: 'ops-key-0123456789abcdef', roles: ['submit', 'approve', 'read', 'admin'] },
    { name: 'part', key: 'part-key-0123456789abcdef', roles: ['admin'], graphs: ['versioned'] },
    { name: 'app', key: 'app-key-0123456789abcdef', roles: ['submit', 'read'] },
  ],
})

beforeEach(() => {
  for (const tool of tools) tool.reset()
})

const begin = async (graph, request) => belay.post('/v1/evals', { graph: await belay.upload(graph), ...request })
const ended = ({ id }) => belay.get(`/v1/evals/${id}?wait=280`)
const evaluate = async (graph, request) => ended(await begin(graph, request))
const trialsOf = ({ id }) => belay.all(`/v1/evals/${id}/trials`)

const calling = (tool) => ({
  nodes: { call: { type: 'tool', tool, args: { key: '${{ input.key }}' } } },
  output: '${{ nodes.call }}',
})
const ANSWER = { nodes: { answer: { type: 'agent', prompt: 'Answer ${{ input }}' } }, output: '${{ nodes.answer }}' }
const keyed = (...keys) => keys.map((key) => ({ input: { key } }))

const AIRLINE = new URL('../../../shared/data/airline/conversations.jsonl', import.meta.url)

test("trials that end as tau-bench's airline rewards do give its pass^k", { timeout: 300_000 }, async ({ skip }) => {
  skip(!existsSync(AIRLINE), "tau-bench's recorded airline conversations are not here")
  const rewards = []
  for (const { task, reward } of readFileSync(AIRLINE, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))) {
    rewards[task] = [...(rewards[task] ?? []), reward]
  }
  lookup.behave = ({ key }) => rewards[key].shift()
  const cases = rewards.map((_, key) => ({ input: { key }, assert: 'output == 1' }))
  const report = await evaluate(calling('lookup'), { trials: 4, cases, concurrency: 10 })
  expect(report).toMatchObject({ status: 'succeeded', progress: { total: 100, finished: 100, passed: 31 } })
  expect(report.passK.map((rate) => rate.toFixed(4))).toEqual(['0.3100', '0.1933', '0.1700', '0.1600'])
})

test('rewordings take turns, and the report says what passed, why not, and at what cost', async () => {
  belay.script = ({ messages }) => ({
    text: messages.at(-1).content.includes('vague') ? 'no' : 'yes',
    usage: { input: 100, output: 50 },
  })
  const cases = [
    { name: 'steady', input: 'clear', assert: 'output == expected', expected: 'yes' },
    { name: 'brittle', input: 'plain', rewordings: ['vague'], assert: ['size(output) > 0', '${{ output == "yes" }}'] },
  ]
  const report = await evaluate(ANSWER, { trials: 2, cases })
  expect(report).toMatchObject({
    status: 'succeeded',
    passK: [0.75, 0.5],
    consistency: 0.5,
    usage: { inputTokens: 400, outputTokens: 200, costUsd: 0.0008 },
    costPerSuccessUsd: 0.0008 / 3,
    cases: [{ passed: 2 }, { name: 'brittle', finished: 2, passed: 1 }],
  })
  expect(report.passKIntervals[0].low).toBeLessThan(0.25)
  const failed = (await trialsOf(report)).filter(({ status }) => status === 'failed')
  expect(failed).toMatchObject([{ name: 'brittle', trial: 2, wording: 1, reason: expect.stringContaining('is false') }])

  const { name } = report.graph
  expect((await belay.get(`/v1/graphs/${name}/stats`)).runs).toBe(0)
  expect(await belay.all(`/v1/runs?graph=${name}`)).toEqual([])
  expect(await belay.all(`/v1/evals?graph=${name}`)).toMatchObject([{ id: report.id }])
})

const MAILING = {
  nodes: {
    find: { type: 'tool', tool: 'lookup', args: { to: '${{ input.key }}' } },
    save: { type: 'tool', tool: 'save_draft', args: '${{ nodes.find }}' },
    send: { type: 'tool', tool: 'send_email', needs: ['save'], args: '${{ nodes.find }}' },
    pay: { type: 'tool', tool: 'wire_money', needs: ['send'], args: {} },
    reply: { type: 'wait', event: 'reply', needs: ['pay'] },
  },
  output: { sent: '${{ nodes.send }}', paid: '${{ nodes.pay }}', reply: '${{ nodes.reply }}' },
}

test('effects are stubbed, reads are real, and the script answers gates and waits', async () => {
  const report = await evaluate(MAILING, {
    cases: [
      { input: { key: 'a' }, assert: 'output == {"sent": 7, "paid": {"stubbed": true}, "reply": "thanks"}' },
      { input: { key: 'b' }, assert: 'output.sent == null', stubs: { 'send_*': null } },
      { input: { key: 'stranger' } },
    ],
    stubs: { send_email: 7 },
    signals: { reply: 'thanks' },
    gates: [
      { tool: 'send_email', if: 'args.to == "stranger"', decision: 'reject', comment: 'Not to them.' },
      { node: 'pay', decision: 'edit', args: { amount: 1 } },
    ],
  })
  const trials = await trialsOf(report)
  expect(trials.map(({ reason }) => reason)).toEqual([null, null, expect.stringContaining('Not to them.')])
  expect(report.stubbed.toSorted()).toEqual(['save_draft', 'send_email', 'wire_money'])
  expect(tools.map((tool) => tool.calls.length)).toEqual([3, 0, 0, 0])
  expect(await belay.all('/v1/approvals')).toEqual([])

  const fork = await belay.request('POST', `/v1/runs/${trials[0].runId}/fork`, { from: 'send', version: 'latest' })
  expect(fork).toMatchObject({ status: 422, body: { errors: [{ path: 'version' }] } })
})

test('a live tool runs only on a scripted yes that would be enough from a person', async () => {
  const yes = [{ decision: 'approve' }]
  const cases = [{ input: { key: 'unscripted' } }, { input: { key: 'scripted' }, gates: yes }]
  const [mailing, wiring] = await Promise.all([
    evaluate(calling('send_email'), { cases, live: ['send_email'] }),
    evaluate(calling('wire_money'), { cases: keyed('x'), live: ['*'], gates: yes }),
  ])
  expect(mailing.cases.map(({ passed }) => passed)).toEqual([0, 1])
  expect(mail.calls).toEqual([{ key: 'scripted' }])
  expect(await trialsOf(wiring)).toMatchObject([{ status: 'failed', reason: expect.stringContaining('all of its') }])
  expect(wire.calls).toEqual([])
})

test('two APIs and a restart run each trial once, and no more at a time than allowed', async () => {
  const held = []
  lookup.behave = () => new Promise((resolve) => held.push(resolve))
  const second = await startApi(belay.settings, belay.config)
  try {
    const begun = await begin(calling('lookup'), { cases: keyed(1, 2, 3, 4), concurrency: 2 })
    await eventually(() => held.length === 2)
    await belay.restartApi()
    held.shift()('done')
    await eventually(() => held.length === 2)
    const statuses = (await trialsOf(begun)).map(({ status }) => status)
    expect(statuses.toSorted()).toEqual(['passed', 'pending', 'running', 'running'])

    lookup.behave = () => 'done'
    for (const release of held) release('done')
    expect((await ended(begun)).passK).toEqual([1])
    expect(lookup.calls.map(({ key }) => key).toSorted()).toEqual([1, 2, 3, 4])
  } finally {
    await second.stop()
  }
})

test('the budget holds for all trials together, and a trial that it cuts short does not count as failed', async () => {
  belay.script = ({ max_tokens, max_completion_tokens }) => {
    const output = Math.min(300, max_completion_tokens ?? max_tokens)
    return { text: 'ok', usage: { input: 10, output }, finish: output < 300 ? 'length' : 'stop' }
  }
  const report = await evaluate(ANSWER, { cases: keyed(1, 2, 3, 4, 5, 6), concurrency: 2, budget: { tokens: 1100 } })
  expect(report).toMatchObject({ status: 'failed', error: { code: 'budget_exceeded' }, passK: [1] })
  expect(report.progress.passed).toBeGreaterThanOrEqual(2)
  expect(report.usage.inputTokens + report.usage.outputTokens).toBeLessThanOrEqual(1100)
  expect(new Set((await trialsOf(report)).map(({ status }) => status))).toEqual(new Set(['passed', 'cancelled']))
})

test('a trial that waits for ever fails at the timeout, and cancelling an eval cancels its runs', async () => {
  const WAITING = { nodes: { reply: { type: 'wait', event: 'reply' } } }
  const late = await evaluate(WAITING, { cases: [{}], timeout: '200ms' })
  expect(await trialsOf(late)).toMatchObject([{ status: 'failed', reason: expect.stringContaining('timeout') }])

  const begun = await begin(WAITING, { cases: [{}], trials: 2, concurrency: 1 })
  const runId = await eventually(async () => (await trialsOf(begun))[0].runId)
  expect(await belay.post(`/v1/evals/${begun.id}/cancel`)).toMatchObject({ status: 'cancelled', passK: [] })
  expect((await belay.get(`/v1/runs/${runId}`)).status).toBe('cancelled')
  expect(await trialsOf(begun)).toMatchObject([{ status: 'cancelled' }, { status: 'cancelled', runId: null }])
})

test("an assert and a gate's if see the input with the schema's defaults", async () => {
  const input = { type: 'object', properties: { key: { type: 'number', default: 3 } } }
  const report = await evaluate(
    { ...calling('send_email'), input },
    {
      cases: [{ input: {}, assert: ['input.key == 3', 'output == "skipped"'] }],
      gates: [{ if: 'input.key == 3', decision: 'respond', value: 'skipped' }],
    },
  )
  expect(await trialsOf(report)).toMatchObject([{ status: 'passed', reason: null }])
})

test('an eval with checks is compared with one without', async () => {
  belay.script = ({ messages }) => (messages.at(-1).content.includes('FAILED') ? 'RIGHT' : 'wrong')
  const answer = { ...ANSWER.nodes.answer, checks: [{ assert: 'output.matches("^[A-Z]+$")' }] }
  const graph = { ...ANSWER, name: 'shouting', nodes: { answer } }
  const cases = keyed(1, 2, 3, 4, 5).map((each) => ({ ...each, assert: 'output == "RIGHT"' }))
  const bare = await evaluate(graph, { cases, checks: false })
  const checked = await evaluate(graph, { cases: cases.toReversed() })
  expect(await belay.get(`/v1/evals/${checked.id}/compare/${bare.id}`)).toMatchObject({
    cases: 5,
    verdict: 'better',
    passK: [{ eval: 1, baseline: 0, difference: 1 }],
    costPerSuccessUsd: { eval: expect.any(Number), baseline: null },
  })
})

test("a past run becomes a case, with its people's answers and its effects' results", async () => {
  mail.behave = () => ({ id: 'message-1' })
  const graph = {
    name: 'asking',
    nodes: {
      ask: { type: 'approval', title: 'To whom?', schema: { type: 'string' } },
      send: { type: 'tool', tool: 'send_email', args: { to: '${{ nodes.ask.value }}' } },
    },
    output: ['${{ input }}', '${{ nodes.ask.value }}', '${{ nodes.send.id }}'],
  }
  const id = await belay.start(graph, { topic: 'sales\u0000' })
  await belay.decideNext(id, 'respond', { value: 'team@example.com' })
  await belay.decideNext(id)
  const { output } = await belay.ended(id)
  expect(await belay.get(`/v1/runs/${id}/case`)).toMatchObject({ expected: output })

  const report = await evaluate(graph, { cases: [{ fromRun: id, assert: 'output == expected' }] })
  expect(await trialsOf(report)).toMatchObject([{ status: 'passed' }])
  expect(mail.calls).toHaveLength(1)
})

test("the timeout ends a trial that is queued under its graph's concurrency", async () => {
  const graph = await belay.upload({ concurrency: 1, nodes: { reply: { type: 'wait', event: 'reply' } } })
  const real = await belay.post('/v1/runs', { graph })
  await belay.settled(real.id)
  const { id } = await belay.post('/v1/evals', { graph, cases: [{}], timeout: '200ms' })
  expect((await belay.get(`/v1/evals/${id}?wait=10`)).status).toBe('succeeded')
  const [trial] = await trialsOf({ id })
  expect(trial).toMatchObject({ status: 'failed', reason: expect.stringMatching(/still queued.*timeout/) })
  expect(await belay.get(`/v1/runs/${trial.runId}`)).toMatchObject({ status: 'cancelled', startedAt: null })
  await belay.post(`/v1/runs/${real.id}/cancel`)
})

test("an eval's trials do not spend their time queued behind each other", async () => {
  const held = latch()
  lookup.behave = () => held
  const begun = await begin({ ...calling('lookup'), concurrency: 1 }, { cases: keyed(1, 2) })
  await eventually(() => lookup.calls.length === 1)
  const statuses = (await trialsOf(begun)).map(({ status }) => status)
  held.open('done')
  expect((await ended(begun)).passK).toEqual([1])
  expect(statuses).toEqual(['running', 'pending'])
})

test('a bad eval is refused with the place of each mistake, and only an admin may start one', async () => {
  const graph = await belay.upload({ ...calling('send_email'), input: { type: 'object', required: ['key'] } })
  const pathsFor = async (request) => {
    const { status, body } = await belay.request('POST', '/v1/evals', { graph, cases: keyed(1), ...request })
    expect(status).toBe(422)
    return body.errors.map(({ path }) => path)
  }
  const cases = [{ input: { key: 1 }, assert: 'outptu == 1', rewordings: [{}] }]
  expect(await pathsFor({ cases, stubs: { send_emial: 1 }, gates: [{ if: '1 +', decision: 'approve' }] })).toEqual([
    'stubs',
    'gates[0].if',
    expect.stringContaining('cases[0].rewordings[0]'),
    'cases[0].assert',
  ])
  expect(await pathsFor({ cases: [{ fromRun: 'none' }] })).toEqual(['cases[0].fromRun'])
  expect(await pathsFor({ lessons: { with: ['none'] } })).toEqual(['lessons'])
  expect(await pathsFor({ graph: 'none' })).toEqual(['graph'])
  expect((await belay.request('GET', '/v1/evals/none')).status).toBe(404)
  const asApp = await belay.as('app-key-0123456789abcdef').request('POST', '/v1/evals', { graph, cases: keyed(1) })
  expect(asApp.status).toBe(403)
})

test('an eval is run again with its cases and settings, on the live version against an earlier one', async () => {
  const request = {
    stubs: { send_email: { ok: true } },
    checks: false,
    cases: [{ input: { key: 1 }, assert: 'output.ok' }],
  }
  const first = await evaluate({ ...calling('send_email'), name: 'versioned' }, request)
  await belay.upload({ ...calling('send_email'), output: { ok: false } }, 'versioned')
  const env = { BELAY_URL: belay.url, BELAY_KEY: 'ops-key-0123456789abcdef' }
  const args = ['eval', '--again', first.id, '--against', first.graph.version, '--json']
  const { code, json } = await runCommand(args, { env, cwd: belay.home })
  expect([code, json]).toMatchObject([1, { checks: false, comparison: { baseline: json.baseline, casesNeeded: 4 } }])
  expect(await ended({ id: json.baseline })).toMatchObject({ graph: first.graph, progress: { passed: 1 } })

  const rerun = (client, body) => client.request('POST', `/v1/evals/${first.id}/rerun`, body)
  expect((await rerun(belay, { against: 'none' })).status).toBe(422)
  expect((await rerun(belay.as('part-key-0123456789abcdef'))).status).toBe(403)
  const keyed = () => belay.request('POST', `/v1/evals/${first.id}/rerun`, {}, { 'idempotency-key': 'again' })
  const [once, twice] = await Promise.all([keyed(), keyed()])
  expect((await ended(twice.body)).id).toBe(once.body.id)
  expect(await belay.all('/v1/evals?graph=versioned')).toHaveLength(4)
})
