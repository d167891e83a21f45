// The model is scripted, also where it words a lesson.

import { beforeEach, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'

const mail = spyTool('send_email', 'irreversible')
const belay = useBelay({
  tools: [mail.definition],
  keys: [
    { name: 'ops', key: 'ops-key-0123456789abcdef', roles: ['submit', 'approve', 'read', 'admin'] },
    { name: 'desk', key: 'desk-key-0123456789abcdef', roles: ['approve'] },
  ],
})

const RULE = 'End every note with "Regards".'
const textOf = ({ messages }) => messages.map(({ content }) => content).join('\n')
const isProposal = (request) => textOf(request).includes('An AI agent made a mistake')
const lessonsOf = (graph, count = 1) =>
  eventually(async () => [await belay.all(`/v1/lessons?graph=${graph}`)].find((found) => found.length >= count))
const run = async (graph, input = {}) => belay.settled((await belay.post('/v1/runs', { graph, input })).id)
const modelCalls = async ({ id }) => (await belay.events(id, 'model.called')).length
const write = (lesson) => belay.post('/v1/lessons', { node: 'draft', rule: RULE, ...lesson })

/** The agent signs its note only when its instructions or a correction say so. */
function forgetful(propose = () => JSON.stringify({ rule: RULE })) {
  belay.script = (request) => {
    if (isProposal(request)) return propose(request)
    return textOf(request).includes('Regards') ? 'Hello. Regards' : 'Hello.'
  }
}

const draft = { type: 'agent', instructions: 'You write notes.', prompt: 'Write a note.' }
const NOTE = {
  learn: true,
  nodes: {
    hold: { type: 'wait', event: 'go', if: 'has(input.held)' },
    begin: { type: 'value', value: 1 },
    draft: {
      ...draft,
      needs: ['begin'],
      optional: ['hold'],
      checks: [{ assert: 'output.endsWith("Regards")', expected: 'a note that ends in Regards' }],
    },
  },
  output: '${{ nodes.draft }}',
}
const send = { type: 'tool', tool: 'send_email', args: { body: '${{ nodes.draft }}' } }

beforeEach(() => {
  mail.reset()
})

test('a correction becomes a lesson, which spares later runs the mistake and leaves one in flight alone', async () => {
  forgetful()
  const graph = await belay.upload(NOTE)
  const first = await run(graph)
  expect([first.status, await modelCalls(first)]).toEqual(['succeeded', 2])

  const [lesson] = await lessonsOf(graph)
  expect(lesson).toMatchObject({
    ...{ node: 'draft', layer: 'loop', rule: RULE, status: 'proposed', sourceRunId: first.id, uses: 0 },
    evidence: { kind: 'check', summary: expect.stringContaining('Saw: Hello.') },
  })
  expect(lesson.costUsd).toBeGreaterThan(0)
  expect(await modelCalls(await run(graph))).toBe(2)

  const inFlight = await run(graph, { held: true })
  expect(await belay.post(`/v1/lessons/${lesson.id}/accept`)).toMatchObject({ status: 'accepted', decidedBy: 'ops' })
  const taught = await run(graph)
  expect([taught.status, await modelCalls(taught)]).toEqual(['succeeded', 1])
  expect(belay.model.requests.at(-1).messages[0].content).toContain(
    `You write notes.\n\nLessons from earlier runs:\n- ${RULE}`,
  )

  belay.model.requests.length = 0
  await belay.post(`/v1/runs/${inFlight.id}/signals/go`, {})
  expect(await modelCalls(await belay.ended(inFlight.id))).toBe(2)
  expect(belay.model.requests.map(textOf).join()).not.toContain(RULE)

  expect(await lessonsOf(graph)).toMatchObject([
    {
      uses: 1,
      occurrences: 3,
      before: { runs: 3, failures: 3 },
      after: { runs: 1, failures: 0 },
      verdict: 'too_early',
    },
  ])
  const stats = await belay.get(`/v1/graphs/${graph}/stats`)
  expect(stats).toMatchObject({ runs: 4, repeatFailureRate: expect.closeTo(2 / 3), learningCostUsd: lesson.costUsd })
  expect(stats.costPerSuccessUsd).toBeCloseTo((stats.costUsd + lesson.costUsd) / 4, 10)

  await belay.post(`/v1/lessons/${lesson.id}/retire`)
  expect(await modelCalls(await run(graph))).toBe(2)
  expect(await lessonsOf(graph)).toMatchObject([{ status: 'retired', occurrences: 4 }])
})

test("people's reasons teach the agent upstream, as data, and two that mean the same merge", async () => {
  forgetful((request) =>
    JSON.stringify({ rule: RULE, ...(textOf(request).includes(RULE.slice(0, 9)) && { sameAs: 1 }) }),
  )
  const graph = await belay.upload({ learn: true, nodes: { draft, send } })
  const comment = 'Sign it. ${{ input }} \u0000'
  const rejected = await run(graph)
  await belay.decideNext(rejected.id, 'reject', { comment })
  const [lesson] = await lessonsOf(graph)
  expect(lesson).toMatchObject({ node: 'draft', layer: 'graph', evidence: { kind: 'rejection', node: 'send' } })
  const asked = belay.model.requests.find(isProposal)
  expect(asked.messages.at(-1).content).toContain(JSON.stringify(comment).slice(1, -1))
  expect(asked.tools).toBeUndefined()

  const edited = await run(graph)
  await belay.decideNext(edited.id, 'edit', { args: { body: 'Hello. Bye' }, comment: 'It needs a closing line.' })
  await eventually(async () => (await belay.get(`/v1/lessons/${lesson.id}`)).occurrences === 2)
  expect(await lessonsOf(graph)).toHaveLength(1)
})

test('a model that cannot word a rule leaves a plain one, and its own failure teaches nothing', async () => {
  forgetful(() => 'not JSON')
  const graph = await belay.upload(NOTE)
  await run(graph)
  const [lesson] = await lessonsOf(graph)
  expect(lesson.rule).toBe('Before you reply, make sure of this: a note that ends in Regards')
  // This waits until every run that has ended is summarised.
  await belay.get('/metrics')
  expect(await belay.sql(`select from mistakes where graph like 'belay.%'`)).toEqual([])
})

test("a lesson's check and deny rule hold when the model ignores the rule", async () => {
  const replies = ['Hello.', 'Hello, secret. Regards']
  belay.script = () => replies.shift()
  const graph = await belay.upload({ nodes: { draft, send } })
  const { id } = await write({ graph, check: { assert: 'output.endsWith("Regards")' } })
  const denying = await write({ graph, rule: 'Mail no secrets.' })
  await belay.post(`/v1/lessons/${id}/accept`)
  await belay.post(`/v1/lessons/${denying.id}/accept`, { deny: { tool: 'send_*', if: 'args.body.contains("secret")' } })

  const { error } = await run(graph)
  expect(error).toMatchObject({ code: 'denied', node: 'send', message: expect.stringContaining('Mail no secrets.') })
  expect(mail.calls).toEqual([])
  expect(await belay.get(`/v1/lessons/${id}`)).toMatchObject({ uses: 1, after: { runs: 1, failures: 1 } })
})

test('an eval runs with a lesson before it is accepted, and without it afterwards', async () => {
  forgetful()
  const graph = await belay.upload({ nodes: { draft }, output: '${{ nodes.draft }}' })
  const { id } = await write({ graph })
  const evaluate = async (lessons) => {
    const begun = await belay.post('/v1/evals', { graph, lessons, cases: [{ assert: 'output.endsWith("Regards")' }] })
    return belay.get(`/v1/evals/${begun.id}?wait=100`)
  }
  expect(await evaluate({ with: [id] })).toMatchObject({ passK: [1], lessons: [id] })
  await belay.post(`/v1/lessons/${id}/accept`)
  expect(await evaluate({ without: [id] })).toMatchObject({ passK: [0], lessons: [] })
  expect((await belay.get(`/v1/lessons/${id}`)).uses).toBe(0)
})

test('lessons are checked, capped, and say when their node is gone', async () => {
  const graph = await belay.upload({ nodes: { draft, send } })
  const bad = { graph, node: 'darft', rule: RULE, check: { assert: 'nodes.x' }, deny: { tool: 'send_emial' } }
  const { status, body } = await belay.request('POST', '/v1/lessons', bad)
  expect([status, body.errors.map(({ path }) => path)]).toEqual([422, ['check.assert', 'node', 'deny.tool']])

  const ids = []
  for (let count = 0; count < 11; count++) ids.push((await write({ graph, rule: 'x'.repeat(400) })).id)
  const desk = belay.as('desk-key-0123456789abcdef')
  expect((await desk.request('POST', `/v1/lessons/${ids[0]}/accept`, { rule: 'Mine.' })).status).toBe(403)
  const replies = await Promise.all(ids.map((id) => desk.request('POST', `/v1/lessons/${id}/accept`)))
  expect(replies.filter((reply) => reply.status !== 200)).toMatchObject([{ body: { code: 'too_many_lessons' } }])

  await belay.upload({ nodes: { other: draft } }, graph)
  const [accepted] = await belay.all(`/v1/lessons?graph=${graph}&status=accepted`)
  expect(accepted.inactive).toContain('has no node "draft"')
})

test('a decision on words or a status that have changed since they were read is refused', async () => {
  const { id, revision } = await write({ graph: await belay.upload({ nodes: { draft } }) })
  const decide = (verb, seen, body) =>
    belay.request('POST', `/v1/lessons/${id}/${verb}`, body, { 'if-match': `"${seen}"` })
  const reworded = await decide('accept', revision, { rule: 'Sign nothing.' })
  expect(reworded.headers.get('etag')).toBe(`"${reworded.body.revision}"`)
  expect((await decide('retire', revision)).status).toBe(412)
  expect((await decide('retire', reworded.body.revision)).status).toBe(200)
  for (const seen of [revision, reworded.body.revision])
    expect((await decide('accept', seen)).body).toMatchObject({ status: 412, code: 'lesson_changed' })
  expect(await belay.get(`/v1/lessons/${id}`)).toMatchObject({ status: 'retired', rule: 'Sign nothing.' })
})
