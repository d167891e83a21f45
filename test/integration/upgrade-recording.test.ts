// Records test/fixtures/<name>, for a release that changes what is stored: FIXTURE=<name> npm run fixtures. Needs pg_dump.

import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { historyToJSON } from '@temporalio/common/proto-utils'
import { describe, expect, test } from 'vitest'
import { useBelay } from '../support/belay.js'
import { historiesOf } from '../support/histories.js'
import { config, GRAPH, INPUT, moveOn, OUTPUT, SUBGRAPH, script, tools } from '../upgrade/scenario.js'

const name = process.env.FIXTURE

/** Names of hosts, processes and files say nothing about a history. */
const anonymous = (key, value) =>
  ['identity', 'stackTrace', 'workerInstanceKey', 'workerControlTaskQueue'].includes(key) ? undefined : value

describe.runIf(name)('recording upgrade fixtures', () => {
  const belay = useBelay({ ...config, worker: { continueAsNewAfter: 120 } })

  test('runs that have ended, failed, and are waiting', async () => {
    belay.script = script
    for (const graph of [SUBGRAPH, GRAPH]) await belay.upload(graph)
    const runs = []
    for (const [state, steps] of Object.entries({
      succeeded: Infinity,
      failed: Infinity,
      'at a review': 1,
      'at tool gates': 3,
      'at an event': 5,
    })) {
      tools.file.behave = (args) => (state === 'failed' ? Promise.reject(new Error('The archive is down')) : args)
      const { id } = await belay.post('/v1/runs', { graph: GRAPH.name, input: INPUT, thread: state })
      const run = await moveOn(belay, id, steps)
      const [payments, events] = [await belay.events(id, 'tool.called'), await belay.events(id)]
      runs.push({
        state,
        run,
        eventTypes: events.map(({ type }) => type),
        paid: payments.filter(({ data }) => data.tool === 'pay').length,
      })
    }
    expect(runs.map(({ run }) => run.output ?? run.status)).toEqual([OUTPUT, 'failed', 'waiting', 'waiting', 'waiting'])

    const folder = new URL(`../fixtures/${name}/`, import.meta.url)
    mkdirSync(folder, { recursive: true })
    const write = (file, text) => writeFileSync(new URL(file, folder), text)
    const histories = await Promise.all(
      runs.map(async ({ run }) =>
        (await historiesOf(belay.temporal, run.id)).map((history) => ({
          workflowId: run.id,
          history: JSON.parse(historyToJSON(history)),
        })),
      ),
    )
    write(
      'histories.jsonl',
      histories
        .flat()
        .map((each) => `${JSON.stringify(each, anonymous).replace(/"name":"\d+@[^"]*"/g, '"name":"sticky"')}\n`)
        .join(''),
    )
    write(
      'runs.jsonl',
      runs.map((each) => `${JSON.stringify({ ...each, run: { ...each.run, temporal: undefined } })}\n`).join(''),
    )
    const dump = execFileSync('pg_dump', ['--inserts', '--no-owner', '--no-privileges', belay.env.DATABASE_URL], {
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    })
    write('database.sql', dump.replace(/^(\\(un)?restrict|--).*\n/gm, '').replace(/\n{2,}/g, '\n'))
  })
})
