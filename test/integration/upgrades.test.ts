// What earlier releases stored has to open whole. A failure here calls for a migration, never for new fixtures.

import { readdirSync, readFileSync } from 'node:fs'
import { historyFromJSON } from '@temporalio/common/proto-utils'
import { describe, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { replayErrors } from '../support/histories.js'
import { config, moveOn, OUTPUT, script, tools } from '../upgrade/scenario.js'

const FIXTURES = new URL('../fixtures/', import.meta.url)
const PAYMENTS_PER_RUN = 3

describe.each(readdirSync(FIXTURES).filter((name) => name.startsWith('format-')))('what %s stored', (name) => {
  const read = (file) => readFileSync(new URL(`${name}/${file}`, FIXTURES), 'utf8')
  const lines = (file) =>
    read(file)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  const runs = lines('runs.jsonl')
  const belay = useBelay(config, { restore: read('database.sql') })

  const isFormat1 = name === 'format-1'

  // A refusal has the workflow replaced. A history of format 1 that replayed would go on with that format's replies.
  test('its histories replay, or are refused as not replayable', async () => {
    const histories = lines('histories.jsonl').map(({ workflowId, history }) => ({
      workflowId,
      history: historyFromJSON(history),
    }))
    const errors = await replayErrors(belay, histories)
    const allowed = ['DeterminismViolationError', ...(isFormat1 ? [] : [undefined])]
    expect(errors).toHaveLength(histories.length)
    expect(errors.filter((error) => !allowed.includes(error?.name))).toEqual([])
  })

  test('its runs are found by their input, their error and their id', async () => {
    const find = async (q) => (await belay.all(`/v1/runs?q=${encodeURIComponent(q)}`)).map(({ id }) => id).sort()
    expect(await find('please')).toEqual(runs.map(({ run }) => run.id).sort())
    const { id, error } = runs.find(({ run }) => run.status === 'failed').run
    expect([await find(error.message.slice(0, 100)), await find(id.slice(0, 8))]).toEqual([[id], [id]])
    expect(await belay.all('/v1/failures')).toMatchObject([{ runs: 1, example: { id } }])
  })

  test('each of its graphs has a history that ends in the live version', async () => {
    const graphs = await belay.all('/v1/graphs')
    expect(graphs.map((graph) => graph.name)).toContain(runs[0].run.graph.name)
    for (const { name, version, revision } of graphs)
      expect((await belay.all(`/v1/graphs/${name}/revisions`))[0]).toMatchObject({
        revision,
        version,
        via: isFormat1 ? null : 'api',
      })
  })

  test.each(runs)(
    'a run $state opens whole, and finishes without repeating anything',
    async ({ run: stored, eventTypes, paid }) => {
      belay.script = script
      tools.pay.reset()
      const { id, input, graph, usage, createdAt } = stored
      expect(await belay.get(`/v1/runs/${id}`)).toMatchObject(
        stored.endedAt ? stored : { input, graph, usage, createdAt },
      )
      expect((await belay.events(id)).slice(0, eventTypes.length).map(({ type }) => type)).toEqual(eventTypes)

      const calls = await belay.all(`/v1/runs/${id}/model-calls`)
      const answered = calls.filter(
        ({ source, status }) => (source === 'earlier_release') === isFormat1 && status === 'answered',
      )
      expect(answered).toHaveLength(eventTypes.filter((type) => type === 'model.called').length)
      expect(answered[0]).toMatchObject({
        purpose: 'turn',
        changes: { added: [{ role: 'user' }], tools: { added: ['look'] } },
        reply: { calls: [{ name: 'look' }] },
      })
      expect(answered[1].changes.added.at(-1)).toMatchObject({ role: 'tool', tool: 'look' })

      if (stored.status === 'failed') await belay.post(`/v1/runs/${id}/retry`)
      // This Temporal has never seen the waiting runs, so they go on from Postgres alone.
      if (stored.status === 'waiting') await eventually(async () => (await belay.events(id, 'run.started')).length > 1)
      expect((await moveOn(belay, id)).output).toEqual(OUTPUT)
      expect(tools.pay.calls).toHaveLength(PAYMENTS_PER_RUN - paid)
      expect((await belay.get(`/v1/runs/${id}`)).usage).toEqual(runs[0].run.usage)
    },
  )
})
