// The queue by itself, with tasks of this file. What its real tasks do is tested with their subjects.

import pino from 'pino'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { WorkQueue } from '../../api/work/queue.js'
import { Database } from '../../store/database.js'
import { migrate } from '../../store/migrate.js'
import { queueJob } from '../../store/work-queue.js'
import { eventually } from '../support/api-client.js'
import { newInstallation } from '../support/belay.js'

const HOUR = 3_600_000
let installation
let database
const connect = () =>
  new Database(installation.env.DATABASE_URL, { connections: 4, connectTimeoutMs: 30_000, onIdleError() {} })

beforeAll(async () => {
  installation = await newInstallation()
  database = connect()
  await migrate(database)
})
afterAll(() => database.close().then(installation.remove))

function startQueue(tasks) {
  const logged = []
  const log = pino({ level: 'warn' }, { write: (line) => logged.push(JSON.parse(line)) })
  const own = connect()
  const queue = new WorkQueue({ database: own, log }, tasks)
  queue.start()
  onTestFinished(() => queue.stop().then(() => own.close()))
  return { queue, logged, pool: own.pool }
}

function gate() {
  let open
  const opened = new Promise((resolve) => (open = resolve))
  return { open, opened }
}

const add = (task, key, more) =>
  database.transaction(async (sql) => queueJob(sql, { task, key, payload: { id: key }, ...more }))
const jobsOf = (task) => database.rows('select * from graphile_worker.jobs where task_identifier = $1', [task])
const drained = (task) => eventually(async () => (await jobsOf(task)).length === 0)
const inAnHour = () => new Date(Date.now() + HOUR)

test('a job exists only if its transaction commits, and replaces the one with its key', async () => {
  const undone = database.transaction(async (sql) => {
    queueJob(sql, { task: 'note', key: 'undone', payload: {} })
    throw new Error('Changed my mind')
  })
  await expect(undone).rejects.toThrow('Changed my mind')
  const [long, runAt] = ['k'.repeat(600), inAnHour()]
  await add('note', long, { payload: { id: 'old' } })
  await add('note', long, { payload: { id: 'new' } })
  await add('note', 'later', { runAt })

  const seen = []
  startQueue({ note: async ({ id }) => void seen.push(id) })
  await eventually(async () => (await jobsOf('note')).length === 1)
  expect(seen).toEqual(['new'])
  expect(await jobsOf('note')).toMatchObject([{ run_at: runAt, attempts: 0 }])
})

test('a task can ask for another try', async () => {
  const seen = []
  const outcomes = [{ againInMs: 0 }, { againInMs: 0 }]
  startQueue({
    async knock(payload, { tries }) {
      seen.push([payload, tries])
      return outcomes[tries - 1]
    },
  })
  await add('knock', 'door')
  await drained('knock')
  expect(seen).toEqual([1, 2, 3].map((tries) => [{ id: 'door' }, tries]))
})

test('a job that throws is put off, its error is not stored, and after its last try it is dropped', async () => {
  const { logged } = startQueue({ fail: () => Promise.reject(new Error('confidential')) })
  await add('fail', 'a')
  const job = await eventually(async () => (await jobsOf('fail')).find(({ last_error }) => last_error))
  expect(job.run_at.getTime()).toBeGreaterThan(job.created_at.getTime())
  expect(job.last_error).not.toContain('confidential')

  await eventually(async () => {
    await database.rows('select graphile_worker.reschedule_jobs($1, now(), attempts => 24)', [[job.id]])
    return (await jobsOf('fail')).length === 0
  })
  expect(logged.map(({ msg, err }) => [msg, err.message])).toEqual([
    ['A job failed, and will be tried again', 'confidential'],
    ['A job was given up', 'confidential'],
  ])
})

test('a job that is replaced while under way does not come back', async () => {
  const [held, started, runAt] = [gate(), [], inAnHour()]
  startQueue({
    async remind({ id }) {
      started.push(id)
      await held.opened
      return { againInMs: 2 * HOUR }
    },
  })
  await add('remind', 'replaced')
  await eventually(() => started.length === 1)
  await add('remind', 'replaced', { runAt })
  held.open()
  await eventually(async () => (await jobsOf('remind')).every(({ locked_at }) => locked_at === null))
  expect(await jobsOf('remind')).toMatchObject([{ key: 'remind replaced', run_at: runAt }])
})

test('a backlog of slow jobs takes only the places of its own task', async () => {
  for (let index = 0; index < 20; index++) await add('slow', String(index))
  await add('quick', 'last')
  const held = gate()
  const slow = vi.fn(() => held.opened)
  startQueue({ slow: { concurrency: 3, run: slow }, quick: async () => {} })
  await drained('quick')
  expect(slow).toHaveBeenCalledTimes(3)
  held.open()
  await drained('slow')
  expect(slow).toHaveBeenCalledTimes(20)
})

test('jobs of one series take turns, across processes', async () => {
  for (const key of ['a', 'b']) await database.rows(`select queue_job('turn', $1, '{}', series => 'one')`, [key])
  await add('after', 'them')
  const held = gate()
  const turn = vi.fn(() => held.opened)
  for (const _ of [1, 2]) startQueue({ turn, after: async () => {} })
  await drained('after')
  await eventually(() => turn.mock.calls.length > 0)
  expect(turn).toHaveBeenCalledTimes(1)
  held.open()
  await drained('turn')
})

test('a job is found without a notification', async () => {
  const { pool } = startQueue({ unheard: async () => {} })
  const mute = (client) => {
    const emit = client.emit.bind(client)
    client.emit = (name, ...args) => name !== 'notification' && emit(name, ...args)
  }
  pool.on('connect', mute)
  for (const key of ['first', 'second']) {
    await add('unheard', key)
    await drained('unheard')
  }
})

test('stopping cuts off a job that never ends, and leaves it free for another process', async () => {
  let signal
  const { queue } = startQueue({ stuck: (_, thisTry) => new Promise(() => (signal = thisTry.signal)) })
  await add('stuck', 'a')
  await eventually(() => signal)
  await queue.stop()
  expect(signal.reason.message).toContain('stopping')
  expect(await jobsOf('stuck')).toMatchObject([{ key: 'stuck a', locked_at: null }])
})

// Vitest fails the file on an unhandled rejection.
test.each([
  ['its tasks', /^insert into .*tasks/],
  ["a job's outcome", /^delete from .*jobs/],
])('the queue goes on after Postgres has refused %s', async (task, statement) => {
  const done = []
  const { pool } = startQueue({ [task]: async ({ id }) => void done.push(id) })
  let refused = false
  pool.on('connect', (client) => {
    const query = client.query.bind(client)
    client.query = (config, ...rest) => {
      if (refused || !statement.test(config.text)) return query(config, ...rest)
      refused = true
      return Promise.reject(new Error('Connection terminated unexpectedly'))
    }
  })
  await add(task, 'before')
  await eventually(() => refused)
  await add(task, 'after')
  await eventually(() => done.includes('after'))
  expect(done).toContain('before')
})
