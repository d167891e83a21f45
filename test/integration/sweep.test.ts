// The sweep by itself, a round at a time, on real Temporal and Postgres. No worker runs, so a workflow stays as it is
// put, and a run has the execution that the test gives it. What a workflow then does is in operations.test.ts.

import { randomUUID } from 'node:crypto'
import { Client, Connection } from '@temporalio/client'
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest'
import { restAfter, Sweep } from '../../api/temporal/sweep.js'
import { readSettings } from '../../config/settings.js'
import { Database } from '../../store/database.js'
import { migrate } from '../../store/migrate.js'
import { eventually } from '../support/api-client.js'
import { newInstallation } from '../support/belay.js'

/** More than two rounds of the audit take in. */
const OPEN_RUNS = 150
const AUDIT_ROUNDS = Math.ceil(OPEN_RUNS / 50) + 1
const HOUR_MS = 3_600_000

let installation
let context
/** The calls to Temporal, and the rows from Postgres, since `measure` began. */
let cost
const runs = []

const workflow = (id) => installation.temporal.workflow.getHandle(id)
const stateOf = async ({ id }) => (await installation.sql('select state from runs where id = $1', [id]))[0].state
const signalsTo = async ({ id }) =>
  (await workflow(id).fetchHistory()).events.filter((event) => event.workflowExecutionSignaledEventAttributes).length
const countListed = async (condition) =>
  (await installation.temporal.workflow.count(`TaskQueue = "${installation.env.TEMPORAL_TASK_QUEUE}" and ${condition}`))
    .count
const listed = ({ execution }, status) =>
  eventually(() => countListed(`RunId = "${execution}" and ExecutionStatus = "${status}"`))

async function startWorkflow(id) {
  const options = { workflowId: id, taskQueue: installation.env.TEMPORAL_TASK_QUEUE }
  const handle = await installation.temporal.workflow.start('waits', {
    ...options,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
  })
  return { id, execution: handle.firstExecutionRunId }
}

function storeRuns(added) {
  return installation.sql(
    `insert into runs (id, origin, graph, version, program, caller, input, metadata, budget, admitted, state, execution,
       owner, submitter, idempotency_scope)
     select id, id, 'waits', '1', 'waits', '{}', '{}', '{}', '{}', true, 'active', execution, 'ops', 'ops', ''
     from json_to_recordset($1) as given (id text, execution text)`,
    [JSON.stringify(added)],
  )
}

async function measure(work) {
  cost = { rows: 0 }
  await work()
  return { ...cost }
}

/** A sweep that has caught up, an hour after the runs began. */
async function sweepAnHourOn() {
  const [sweep, progress] = [new Sweep(context), {}]
  vi.setSystemTime(Date.now() + HOUR_MS)
  await sweep.round(progress)
  return () => sweep.round(progress)
}

beforeAll(async () => {
  installation = await newInstallation()
  const { env, home, sql } = installation
  const database = new Database(env.DATABASE_URL, { connections: 4, connectTimeoutMs: 30_000, onIdleError() {} })
  await migrate(database)
  const rows = database.rows.bind(database)
  database.rows = async (...statement) => {
    const found = await rows(...statement)
    if (cost) cost.rows += found.length
    return found
  }
  const count = (options, next) => {
    const method = options.method_definition.path.split('/').at(-1)
    if (cost) cost[method] = (cost[method] ?? 0) + 1
    return next(options)
  }
  const connection = await Connection.connect({ address: env.TEMPORAL_ADDRESS, interceptors: [count] })
  context = { database, settings: readSettings(env, home), temporal: new Client({ connection }) }

  await sql(`insert into programs values ('waits', '{}')`)
  while (runs.length < OPEN_RUNS)
    runs.push(...(await Promise.all(Array.from({ length: 25 }, () => startWorkflow(randomUUID())))))
  await storeRuns(runs)
  await eventually(async () => (await countListed('ExecutionStatus = "Running"')) === runs.length)
})

afterEach(() => vi.useRealTimers())
afterAll(async () => {
  await Promise.all([context.database.close(), context.temporal.connection.close()])
  await installation.remove()
})

test('a round with nothing to find makes four listings and reads 100 runs, however many are open', async () => {
  const round = await sweepAnHourOn()
  const { rows, ...calls } = await measure(async () => {
    for (let count = 0; count < AUDIT_ROUNDS; count++) {
      const before = cost.rows
      await round()
      expect(cost.rows - before).toBeLessThanOrEqual(100)
    }
  })
  expect(rows).toBeGreaterThanOrEqual(2 * OPEN_RUNS)
  expect(Object.keys(calls)).toEqual(['ListWorkflowExecutions'])
  expect(calls.ListWorkflowExecutions).toBeLessThanOrEqual(4 * AUDIT_ROUNDS)
})

/** A sweep that has seen all that there is so far, and whose audit is far from the last of the runs. */
function sweepFromNow() {
  vi.setSystemTime(Date.now())
  const pass = () => ({ since: Date.now() + 5000, began: Date.now(), page: '' })
  const [sweep, progress] = [new Sweep(context), { closed: pass(), started: pass(), open: pass() }]
  return () => sweep.round(progress)
}

test('the next round fails a run whose workflow was terminated', async () => {
  const [round, run] = [sweepFromNow(), runs.pop()]
  await workflow(run.id).terminate()
  await listed(run, 'Terminated')
  expect(await measure(round)).toMatchObject({ DescribeWorkflowExecution: 1 })
  expect(await stateOf(run)).toBe('failed')
})

test.each(['active', 'failed'])('the next round signals a new execution of a run that is %s', async (state) => {
  const [round, run] = [sweepFromNow(), runs.pop()]
  await installation.sql('update runs set state = $2 where id = $1', [run.id, state])
  await listed(await startWorkflow(run.id), 'Running')
  await listed(run, 'Terminated')
  await round()
  expect([await signalsTo(run), await stateOf(run)]).toEqual([1, state])
})

test('the audit comes to every run: one whose workflow is lost, and one that an old workflow has not taken up', async () => {
  const round = await sweepAnHourOn()
  const [lost, untaken] = [{ id: randomUUID(), execution: randomUUID() }, runs[0]]
  await storeRuns([lost])
  await installation.sql('update runs set execution = null where id = $1', [untaken.id])
  for (let count = 0; count < 2 * AUDIT_ROUNDS; count++) await round()
  expect(await installation.sql('select run_id, kind from outbox')).toEqual([{ run_id: lost.id, kind: 'start' }])
  expect(await signalsTo(untaken)).toBe(1)
})

test('APIs take turns, and each goes on from where the last one stopped', async () => {
  const audited = async () => (await installation.sql('select progress from sweep'))[0].progress.auditedSeq
  const turnOfNewApi = () => new Sweep(context).takeTurn()
  await turnOfNewApi()
  expect(await audited()).toBe(50)
  await installation.sql(`update sweep set due_at = now() + interval '1 hour'`)
  expect(await measure(turnOfNewApi)).toEqual({ rows: 0 })
  await installation.sql('update sweep set due_at = now()')
  await turnOfNewApi()
  expect(await audited()).toBe(100)
})

test('the sweep rests longer after a slow round, but never so long that a reset takes five seconds to show', () => {
  expect([0, 40, 100, 60_000].map(restAfter)).toEqual([1000, 1000, 2000, 3000])
})

test('a page that Temporal does not know holds up neither the round nor the next', async () => {
  const progress = { closed: { since: Date.now(), began: Date.now(), page: btoa('of another cluster') } }
  const sweep = new Sweep(context)
  await expect(sweep.round(progress)).rejects.toThrow()
  expect(progress.auditedSeq).toBe(50)
  await sweep.round(progress)
})
