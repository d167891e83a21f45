// Records test/fixtures/<name>, for a release that changes what is stored: FIXTURE=<name> npm run fixtures. Needs pg_dump.

import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { historyToJSON } from '@temporalio/common/proto-utils'
import { describe, expect, test } from 'vitest'
import { useBelay } from '../support/belay.js'
import { historiesOf } from '../support/histories.js'
import * as features from '../upgrade/features.js'
import { config, GRAPH, INPUT, moveOn, OUTPUT, SUBGRAPH, script, tools } from '../upgrade/scenario.js'

const name = process.env.FIXTURE

/** Names of hosts, processes and files say nothing about a history. */
const anonymous = (key, value) =>
  ['identity', 'stackTrace', 'workerInstanceKey', 'workerControlTaskQueue'].includes(key) ? undefined : value

function write(file, text) {
  const folder = new URL(`../fixtures/${name}/`, import.meta.url)
  mkdirSync(folder, { recursive: true })
  // A fixture that has been released is never recorded again.
  writeFileSync(new URL(file, folder), text, { flag: 'wx' })
}

function writeDump(file, { env }) {
  const dump = execFileSync('pg_dump', ['--inserts', '--no-owner', '--no-privileges', env.DATABASE_URL], {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  })
  write(file, dump.replace(/^(\\(un)?restrict|--).*\n/gm, '').replace(/\n{2,}/g, '\n'))
}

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
    writeDump('database.sql', belay)
  })
})

describe.runIf(name)('recording the fixtures of features', () => {
  const belay = useBelay(features.config)

  test('each case leaves a run that has ended or is waiting', async () => {
    belay.script = features.script
    const lines = []
    for (const [name, { leave }] of Object.entries(features.CASES)) {
      const left = await leave(belay)
      expect(['succeeded', 'failed', 'waiting']).toContain((await belay.settled(left.id)).status)
      lines.push(`${JSON.stringify({ name, left, view: await features.viewOf(belay, left.id) })}\n`)
    }
    write('features.jsonl', lines.join(''))
    writeDump('features.sql', belay)
  })
})
