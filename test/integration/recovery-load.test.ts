// One heavy run must not take its worker down. The worker is a process of its own, so that its death fails one test.

import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest'
import { apiClient } from '../support/api-client.js'
import { newInstallation } from '../support/belay.js'
import { useFolder } from '../support/folders.js'
import { historiesOf } from '../support/histories.js'
import { spawnBelay } from '../support/processes.js'

const [TEXT_LENGTH, ROWS] = [30_000_000, 500_000]
/** This only keeps a stalled run from hanging the tests. No test here is about speed. */
const PATIENCE_MS = 180_000
const LIMIT = { timeout: PATIENCE_MS + 60_000 }

const folder = useFolder({
  'belay.config.ts': `
    import { randomBytes } from 'node:crypto'
    const tool = (name, run) => ({ name, description: name, input: { type: 'object' }, risk: 'read', run })
    const row = (_, id) => ({ id, customer: 'client-' + (id % 1000), total: id % 100, paid: true })
    export default {
      // Reading such values can take a busy machine longer than the usual five seconds.
      worker: { heartbeatTimeout: '30s' },
      tools: [
        tool('text', ({ size }) => randomBytes(size * 0.75).toString('base64')),
        tool('rows', ({ size }) => Array.from({ length: size }, row)),
        tool('echo', ({ value }) => value),
      ],
    }`,
})

let belay
let worker
let api
let env

beforeAll(async () => {
  const installation = await newInstallation()
  env = { ...installation.env, BELAY_CONFIG: join(folder, 'belay.config.ts') }
  ;[worker, api] = await Promise.all([spawnBelay('worker', env), spawnBelay('api', env)])
  belay = { ...installation, ...apiClient(api.url) }
})

beforeEach(async () => {
  if (!isAlive(worker.pid)) worker = await spawnBelay('worker', env)
})

afterAll(async () => {
  await Promise.all([worker?.kill(), api?.kill()])
  await belay?.remove()
})

function isAlive(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** The workflow tasks that failed or timed out, and the activities that Temporal took for lost. */
async function mishapsOf(id) {
  const events = (await historiesOf(belay.temporal, id)).flatMap((history) => history.events)
  return events.flatMap((event) => {
    const failed = event.workflowTaskFailedEventAttributes
    if (failed) return [`A workflow task failed: ${failed.failure?.message}`]
    const late = event.workflowTaskTimedOutEventAttributes
    if (late) return [`A workflow task timed out: ${JSON.stringify(late)}`]
    const lost =
      event.activityTaskTimedOutEventAttributes?.failure ?? event.activityTaskStartedEventAttributes?.lastFailure
    return lost?.timeoutFailureInfo ? [`An activity timed out: ${lost.message}`] : []
  })
}

/** Waits on the list of runs, because reading the run itself would fetch its large values at every look. */
async function ended(id) {
  for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt && isAlive(worker.pid); await delay(200)) {
    const { data } = await belay.get('/v1/runs')
    if (data.find((run) => run.id === id).endedAt) return belay.get(`/v1/runs/${id}`)
  }
  const what = isAlive(worker.pid) ? 'The run did not end' : 'The worker died'
  throw new Error([what, ...(await mishapsOf(id))].join('\n'))
}

async function storedBytes() {
  const [{ bytes }] = await belay.sql('select sum(pg_total_relation_size(relid)) as bytes from pg_stat_user_tables')
  return Number(bytes)
}

/** Passes a tool's result through a value node and another tool, and says whether it came out as it went in. */
async function passOn(tool, size) {
  const id = await belay.start({
    nodes: {
      make: { type: 'tool', tool, args: { size } },
      keep: { type: 'value', value: '${{ nodes.make }}' },
      echo: { type: 'tool', tool: 'echo', args: { value: '${{ nodes.keep }}' } },
    },
    output: 'done',
  })
  const { status, error, nodes } = await ended(id)
  // A failed comparison of the values themselves would print them.
  const intact = JSON.stringify(nodes.echo.output) === JSON.stringify(nodes.make.output)
  return { status, error, size: nodes.echo.output?.length, intact, mishaps: await mishapsOf(id) }
}

const PASSED_ON = { status: 'succeeded', error: null, intact: true, mishaps: [] }

test('a map of costly expressions succeeds, and another run finishes meanwhile', LIMIT, async () => {
  const small = await belay.upload({ nodes: { echo: { type: 'tool', tool: 'echo', args: { value: 1 } } } })
  const orders = Array.from({ length: 13_000 }, (_, index) => ({ customer: index % 1000 }))
  const count = { type: 'value', value: '${{ size(input.orders.filter(o, o.customer == item)) }}' }
  const id = await belay.start(
    { nodes: { counts: { type: 'map', over: 'range(1000)', node: count } }, output: '${{ nodes.counts }}' },
    { orders },
  )
  await belay.until(id, (run) => run.status !== 'queued')
  const { id: otherId } = await belay.post('/v1/runs', { graph: small })

  const heavy = await ended(id)
  const other = await ended(otherId)
  expect(heavy).toMatchObject({ status: 'succeeded', output: Array(1000).fill(13) })
  expect(await mishapsOf(id)).toEqual([])
  expect(other.status).toBe('succeeded')
  expect(Date.parse(other.endedAt)).toBeLessThan(Date.parse(heavy.endedAt))
})

test(`${TEXT_LENGTH / 1e6} MB of text that passes through three nodes is stored about once`, LIMIT, async () => {
  const before = await storedBytes()
  const outcome = await passOn('text', TEXT_LENGTH)
  const copies = ((await storedBytes()) - before) / TEXT_LENGTH
  expect.soft(outcome).toEqual({ ...PASSED_ON, size: TEXT_LENGTH })
  // The margin above two is for Postgres's own overhead.
  expect(copies).toBeLessThan(2.2)
})

test(`${ROWS} small rows pass through three nodes`, LIMIT, async () => {
  expect(await passOn('rows', ROWS)).toEqual({ ...PASSED_ON, size: ROWS })
})
