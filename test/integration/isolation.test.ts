// Walks every route of the OpenAPI document as strangers to one user of one tenant. The model is scripted.

import { randomUUID } from 'node:crypto'
import { beforeAll, expect, test } from 'vitest'
import { lastSaid } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { ALL_ROLES, clientOf, key } from '../support/keys.js'
import { walkRoutes } from '../support/route-walk.js'
import { tool } from '../support/shop.js'

const SECRET = 'confidential'
const [reserve, pay] = [spyTool('reserve', 'reversible'), spyTool('pay', 'irreversible')]
const belay = useBelay({
  tools: [reserve.definition, pay.definition],
  keys: [
    key('ops', ALL_ROLES),
    key('app', [...ALL_ROLES, 'delegate']),
    key('globex', ALL_ROLES, { tenant: 'globex' }),
    key('narrow', ALL_ROLES, { graphs: ['other'] }),
    key('plain', ['submit']),
  ],
})
const as = (name, actingFor) => clientOf(belay, name, actingFor)
const STRANGERS = {
  'another tenant': ['globex'],
  'a user of the same id in another tenant': ['app', { user: 'first', tenant: 'initech', roles: ALL_ROLES }],
  'another user of the tenant': ['app', { user: 'second', tenant: 'acme' }],
  'another key': ['plain'],
  'a key for other graphs': ['narrow'],
}
const JOB = {
  learn: true,
  nodes: {
    draft: { type: 'agent', prompt: '${{ input.text }}', memory: 'thread', checks: [{ assert: 'output != "wrong"' }] },
    reserve: { type: 'map', over: '[nodes.draft]', node: tool('reserve', { text: '${{ item }}' }) },
    pay: tool('pay', { text: '${{ nodes.draft }}' }, { needs: ['reserve'] }),
  },
}
const NAMES = ['job', 'acme', 'tenant:acme/user:first', 'chat', 'nightly', 'acme/nightly', 'draft']
const reads = (method) => method === 'get'

/** Any other word in the place of these ids names nothing, so only `npm run test:long` tries each word there. */
function walk(client, [failed, waiting, approval, file, lesson, evaluation], wantsMethod) {
  const runs = [failed, waiting].filter(Boolean)
  const idsIn = { runs, approvals: [approval], lessons: [lesson], evals: [evaluation] }
  const words = [...runs, approval, file, lesson, evaluation, ...NAMES]
  return walkRoutes(client, words, wantsMethod, process.env.LONG_TESTS ? {} : { idsIn })
}

/** Everything that an owner can have. Gives the ids. */
async function populate() {
  belay.script = (request) => {
    if (JSON.stringify(request).includes('An AI agent made a mistake')) return JSON.stringify({ rule: SECRET })
    return lastSaid(request) === SECRET ? 'wrong' : SECRET
  }
  const first = as('app', { user: 'first', tenant: 'acme', roles: ALL_ROLES })
  const file = await first.post(`/v1/files?name=${SECRET}`, SECRET, { 'content-type': 'text/plain' })
  const job = { graph: 'job', input: { text: SECRET, file }, metadata: { SECRET }, thread: 'chat' }
  const failed = await first.post('/v1/runs', job)
  await first.decideNext(failed.id, 'reject', { comment: SECRET })
  const waiting = await first.post('/v1/runs', job)
  const [approval] = await first.pending(waiting.id)
  await first.request('PUT', '/v1/schedules/nightly', { ...job, cron: '@daily', paused: true })
  const [lesson] = await eventually(async () => [await first.all('/v1/lessons')].find(({ length }) => length))
  await first.until(waiting.id, ({ status }) => status === 'waiting')
  const evaluation = await belay.post('/v1/evals', { graph: 'job', name: SECRET, cases: [{ fromRun: failed.id }] })
  await belay.get(`/v1/evals/${evaluation.id}?wait=60`)
  return [failed.id, waiting.id, approval.id, file.id, lesson.id, evaluation.id]
}

/** The replies with ids in them replaced by their position. Another owner is told 403 where nothing gives 404. */
function comparable(exchanges, ids) {
  const plain = (text) => ids.reduce((rest, id, index) => rest.replaceAll(id, `<${index}>`), text)
  return exchanges
    .filter(({ status }) => status !== 403 && status !== 404)
    .map(({ request, status, reply }) => [plain(request), status, plain(reply)].join(' '))
}

/** A reply may repeat the ids of its own request. */
function leaks(exchanges, ids) {
  return exchanges.filter(({ request, reply }) =>
    [SECRET, ...ids].some((word) => reply.includes(word) && !request.includes(word)),
  )
}

const before = {}
const absent = Array.from({ length: 6 }, () => randomUUID())
let ids

beforeAll(async () => {
  await belay.upload(JOB, 'job')
  await belay.upload({ nodes: { one: { type: 'value', value: 1 } } }, 'other')
  for (const [name, caller] of Object.entries(STRANGERS))
    before[name] = comparable(await walk(as(...caller), absent, reads), absent)
  ids = await populate()
})

test('the walk finds each kind of thing when its owner makes it', async () => {
  const owner = as('app', { user: 'first', tenant: 'acme', roles: ALL_ROLES })
  // The event stream of the run that waits would not end.
  const found = leaks(await walk(owner, ids.with(1, undefined), reads), ids)
  const collections = new Set(found.map(({ request }) => request.split(/[/? ]/)[3]))
  expect([...collections].sort()).toEqual(['approvals', 'failures', 'files', 'lessons', 'runs', 'schedules', 'threads'])
})

test.each(Object.entries(STRANGERS))('%s reads the same as before the owner had anything', async (name, caller) => {
  expect(comparable(await walk(as(...caller), ids, reads), ids)).toEqual(before[name])
})

async function snapshot() {
  const paths = [`runs/${ids[0]}`, `runs/${ids[1]}`, `approvals/${ids[2]}`, `files/${ids[3]}`]
  return Promise.all([
    ...paths.map((path) => belay.get(`/v1/${path}`)),
    belay.sql('select status, content from lessons where id = $1', [ids[4]]),
    belay.sql(`select definition from schedules where name = 'acme/nightly'`),
    belay.sql(`select id from runs where owner = 'tenant:acme/user:first' order by seq`),
  ])
}

test.each(Object.entries(STRANGERS))('%s changes nothing of the owner’s, and is told nothing', async (_, caller) => {
  const earlier = await snapshot()
  const exchanges = await walk(as(...caller), ids, (method) => !reads(method))
  expect(exchanges.filter(({ status }) => status >= 500)).toEqual([])
  expect(leaks(exchanges, ids)).toEqual([])
  expect(await snapshot()).toEqual(earlier)
})
