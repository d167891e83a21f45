// Stops and freezes servers that this file starts for itself.

import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import pg from 'pg'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startApi } from '../../api/main.js'
import { startPostgres } from '../../cli/stack/postgres.js'
import { startTemporal } from '../../cli/stack/temporal.js'
import { resolveConfig } from '../../config/load.js'
import { readSettings } from '../../config/settings.js'
import { startWorker } from '../../worker/main.js'
import { apiClient, eventually } from '../support/api-client.js'
import { query, spyTool } from '../support/belay.js'

const home = mkdtempSync(join(tmpdir(), 'belay-outages-'))
const context = { ...readSettings(), home, signal: new AbortController().signal, report() {} }
const launch = {
  postgres: (port) => startPostgres({ port, maxConnections: 50 }, context),
  temporal: (port) => startTemporal({ port, uiPort: 0, namespace: 'default' }, context),
}
const pay = spyTool('pay', 'irreversible')
const WAIT = { nodes: { go: { type: 'wait', event: 'go' } } }
const REVIEW = { nodes: { review: { type: 'approval' } } }
const servers = {}
const parts = []
const belay = {}
const unanswered = new Map()
const receiver = createServer(({ headers }, response) => unanswered.set(headers['webhook-id'].split('_')[1], response))

beforeAll(async () => {
  await Promise.all(Object.keys(launch).map(async (name) => (servers[name] = await launch[name](0))))
  const { postgres, temporal } = servers
  const env = {
    DATABASE_URL: postgres.url,
    TEMPORAL_ADDRESS: temporal.address,
    BELAY_PORT: '0',
    BELAY_LOG_LEVEL: 'silent',
  }
  const settings = readSettings({ ...process.env, ...env }, home)
  await once(receiver.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${receiver.address().port}`
  const chat = { url, secret: `whsec_${randomBytes(32).toString('base64')}`, events: ['run.cancelled'] }
  const config = resolveConfig({ tools: [pay.definition], webhooks: { chat } }, settings)
  parts.push(await startApi(settings, config))
  Object.assign(belay, apiClient(parts[0].url))
  await onlyDown('worker')
  parts.push(await startWorker(settings, config))
  await belay.upload({ nodes: { pay: { type: 'tool', tool: 'pay', args: { run: '${{ run.id }}' } } } }, 'pay')
})

afterAll(async () => {
  receiver.close().closeAllConnections()
  await Promise.all(parts.map((part) => part.stop()))
  await Promise.all(Object.values(servers).map((server) => server.stop()))
  rmSync(home, { recursive: true, force: true })
})

async function stopped(name, meanwhile) {
  const { port } = new URL(servers[name].url ?? `grpc://${servers[name].address}`)
  await servers[name].stop()
  return meanwhile().finally(async () => (servers[name] = await launch[name](Number(port))))
}

async function frozen(name, meanwhile) {
  const { pid } = JSON.parse(readFileSync(join(home, 'run', `${name}.json`), 'utf8'))
  const sessions = `select pid from pg_stat_activity where application_name = 'belay'`
  const backends = name === 'postgres' ? await query(servers.postgres.url, sessions) : []
  const signalAll = (signal) => [{ pid }, ...backends].map((each) => process.kill(each.pid, signal))
  try {
    signalAll('SIGSTOP')
    return await meanwhile()
  } finally {
    signalAll('SIGCONT')
  }
}

const submit = (key) => belay.request('POST', '/v1/runs', { graph: 'pay' }, { 'idempotency-key': key })
const down = async () => (await belay.request('GET', '/readyz')).body.down
// On a busy machine, a server that is up can miss one probe.
const onlyDown = (name) => eventually(async () => (await down()).join() === name)
const recovered = () =>
  eventually(async () => (await down()).length === 0 && (await belay.request('GET', '/v1/runs')).status === 200)

async function expectPaidOnce(id) {
  expect((await belay.ended(id)).status).toBe('succeeded')
  expect(pay.calls.filter(({ run }) => run === id)).toHaveLength(1)
}

// The outage lasts until these have their answers, so one that waited for the server would never end.
test.each([stopped, frozen].map((outage) => [outage.name, outage]))(
  'with Postgres %s, the API says 503 and then recovers',
  async (how, outage) => {
    const { id } = (await submit(`before Postgres is ${how}`)).body
    await belay.settled(id)
    await outage('postgres', async () => {
      for (const { status, body, headers } of [
        await submit(how),
        await belay.request('GET', `/v1/runs/${id}?wait=300`),
      ])
        expect([status, body.code, headers.get('retry-after')]).toEqual([503, 'unavailable', '1'])
      expect(await down()).toContain('postgres')
      expect(await belay.get('/healthz')).toEqual({ status: 'ok' })
    })
    await recovered()
    for (const each of [id, (await submit(how)).body.id]) {
      await belay.decideNext(each)
      await expectPaidOnce(each)
    }
  },
)

test('the work queue goes on after a job has ended while Postgres was stopped', async () => {
  const webhookUnderWay = async () => {
    const id = await belay.start(WAIT)
    await belay.post(`/v1/runs/${id}/cancel`)
    return eventually(() => unanswered.get(id))
  }
  const before = await webhookUnderWay()
  await stopped('postgres', async () => {
    await once(before.end(), 'finish')
    expect(await down()).toContain('postgres')
  })
  await recovered()
  const after = await webhookUnderWay()
  after.end()
})

test.each([stopped, frozen].map((outage) => [outage.name, outage]))(
  'with Temporal %s, commands are queued and then carried out',
  async (how, outage) => {
    const { id } = (await submit(`before Temporal is ${how}`)).body
    const others = await Promise.all([belay.start(WAIT), belay.start(WAIT), belay.start(REVIEW)])
    const [signalled, resumed, retried] = others
    await Promise.all([id, ...others].map(belay.settled))
    await belay.post(`/v1/runs/${resumed}/pause`)
    await belay.post(`/v1/runs/${resumed}/signals/go`, 1)
    await belay.decideNext(retried, 'reject')
    await belay.ended(retried)
    const [accepted, cancelled] = await outage('temporal', async () => {
      await belay.decideNext(id)
      await belay.post(`/v1/runs/${signalled}/signals/go`, 1)
      await belay.post(`/v1/runs/${resumed}/resume`)
      await belay.post(`/v1/runs/${retried}/retry`)
      const accepted = await submit(`while Temporal is ${how}`)
      expect([accepted.status, accepted.body.status]).toEqual([202, 'queued'])
      const cancelled = await belay.post(`/v1/runs/${(await belay.post('/v1/runs', { graph: 'pay' })).id}/cancel`)
      const schedule = await belay.request('PUT', `/v1/schedules/${how}`, { graph: 'pay', cron: '@yearly' })
      expect([schedule.status, schedule.body.temporal.synced]).toEqual([200, false])
      await onlyDown('temporal')
      return [accepted, cancelled]
    })
    await recovered()
    await belay.decideNext(accepted.body.id)
    for (const each of [id, accepted.body.id]) await expectPaidOnce(each)
    await belay.decideNext(retried)
    for (const each of [signalled, resumed, retried]) expect((await belay.ended(each)).status).toBe('succeeded')
    expect(await belay.get(`/v1/runs/${cancelled.id}`)).toMatchObject({ status: 'cancelled', startedAt: null })
    await eventually(async () => (await belay.get(`/v1/schedules/${how}`)).temporal.synced)
  },
)

test('a connection that is lost just before a tool starts is no failure of the tool', async () => {
  const payment = { type: 'tool', tool: 'pay', args: { run: '${{ run.id }}' } }
  const { id } = await belay.run({ nodes: { payment } })
  const [approval] = await belay.pending(id)
  const locker = new pg.Client(servers.postgres.url)
  await locker.connect()
  // A worker reads this table between a call's claim and its start, unless it did so within the last second.
  await locker.query('begin; lock table installation')
  await delay(1100)
  await belay.decide(approval)
  const blocked = `select pg_terminate_backend(pid) from pg_stat_activity
    where wait_event_type = 'Lock' and query like 'select secret%'`
  await eventually(async () => (await query(servers.postgres.url, blocked)).length > 0)
  await locker.end()
  expect((await belay.ended(id)).status).toBe('succeeded')
  expect(pay.calls.filter(({ run }) => run === id)).toHaveLength(1)
})
