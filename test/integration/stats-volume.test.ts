// Stats over many runs, made by copying the rows of real ones. The model is scripted.
// BELAY_TEST_RUNS=100000 copies that many, and prints how long the requests take.

import { expect, test } from 'vitest'
import { spyTool, useBelay } from '../support/belay.js'

const RUNS = Number(process.env.BELAY_TEST_RUNS ?? 1000)
const REQUESTS = 7
const TABLES = { runs: 'id', run_facts: 'run_id', node_facts: 'run_id', check_facts: 'run_id', mistakes: 'run_id' }

const look = spyTool('look', 'read')
const belay = useBelay({ tools: [look.definition] })

const GRAPH = {
  name: 'busy',
  nodes: {
    first: { type: 'tool', tool: 'look' },
    second: { type: 'tool', tool: 'look' },
    draft: {
      type: 'agent',
      prompt: '${{ input }}',
      needs: ['first', 'second'],
      checks: [{ assert: 'size(output) > 0' }, { assert: 'output == "good"' }],
    },
    title: { type: 'value', value: '${{ nodes.draft }}' },
    save: { type: 'tool', tool: 'look', args: { title: '${{ nodes.title }}' } },
  },
}

/** Copy n lies n minutes before its original, and has its own durations so that percentiles have something to sort. */
async function copyRuns(copies) {
  for (const [table, key] of Object.entries(TABLES)) {
    const columns = await belay.sql(
      `select column_name as name from information_schema.columns
       where table_name = $1 and is_generated = 'NEVER' and is_identity = 'NO' order by ordinal_position`,
      [table],
    )
    const changed = {
      [key]: `md5(${key} || n)::uuid::text`,
      created_at: `created_at - n * interval '1 minute'`,
      ended_at: `ended_at - (n - random()) * interval '1 minute'`,
      duration_ms: 'duration_ms * (1 + random())',
    }
    const names = columns.map(({ name }) => name)
    await belay.sql(
      `insert into ${table} (${names}) select ${names.map((name) => changed[name] ?? name)}
       from ${table}, generate_series(1, ${copies}) as n order by n desc`,
    )
  }
  await belay.sql('analyze')
}

async function timed(path) {
  const times = []
  for (let request = 0; request < REQUESTS; request++) {
    const start = performance.now()
    await belay.get(path)
    times.push(Math.round(performance.now() - start))
  }
  return { firstMs: times[0], medianMs: times.toSorted((a, b) => a - b)[REQUESTS >> 1], worstMs: Math.max(...times) }
}

test(`stats count all of ${RUNS} runs`, { timeout: 600_000 }, async () => {
  belay.script = ({ messages }) => {
    const kind = messages[0].content
    return kind === 'stuck' || (kind === 'corrected' && messages.length === 1) ? 'bad' : 'good'
  }
  const runs = await Promise.all(
    ['plain', 'plain', 'plain', 'corrected', 'stuck'].map((kind) => belay.run(GRAPH, kind)),
  )
  const path = '/v1/graphs/busy/stats'
  const few = await belay.get(path)
  const times = RUNS / runs.length
  await copyRuns(times - 1)

  if (process.env.BELAY_TEST_RUNS !== undefined) {
    const since = new Date(Date.now() - (times / 10) * 60_000).toISOString()
    console.table({
      all: await timed(path),
      version: await timed(`${path}?version=${runs[0].graph.version}`),
      newestTenth: await timed(`${path}?since=${since}`),
      metrics: await timed('/metrics'),
    })
  }
  expect(await belay.get(path)).toMatchObject({
    ...{ runs: RUNS, successRate: 0.8, costPerSuccessUsd: expect.closeTo(few.costPerSuccessUsd, 10) },
    failures: [{ code: 'stuck', node: 'draft', runs: times }],
    nodes: { draft: { executions: RUNS, retryRate: 0.4 }, save: { executions: 4 * times } },
    checks: [
      { check: '0', failed: 0, neverFails: true },
      { check: '1', failed: 3 * times, neverFails: false },
    ],
  })
})
