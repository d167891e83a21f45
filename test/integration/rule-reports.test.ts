// Rules in stats, evals and lessons, and what they cost. The model is scripted.

import pg from 'pg'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { eventually } from '../support/api-client.js'
import { clientOf } from '../support/keys.js'
import { agent, belay, LOOKED_UP, look, note, paid, pay, turns } from '../support/rule-belay.js'

async function evaluate(graph, assert, more) {
  const { id } = await belay.post('/v1/evals', { graph, cases: [{ assert }], ...more })
  return belay.get(`/v1/evals/${id}?wait=100`)
}
const run = async (graph) => belay.ended((await belay.post('/v1/runs', { graph })).id)

test('stats count what a rule stopped, and what was corrected after its feedback', async () => {
  const graph = await belay.upload(agent())
  turns([look()], [pay(45)], [pay(40)])
  await run(graph)
  turns([look()], [pay(45), pay(40)])
  await run(graph)
  const { rules } = await belay.get(`/v1/graphs/${graph}/stats`)
  expect(rules).toEqual([{ node: 'work', tool: 'refund', rule: 'looked-up', stopped: 2, corrected: 1 }])
  expect((await clientOf(belay, 'acme').get(`/v1/graphs/${graph}/stats`)).rules).toEqual([])
})

describe('an eval', () => {
  const NO_REFUND = "!effects.exists(e, e.tool == 'refund')"

  test('asserts on effects, with and without the rules', async () => {
    const rules = [{ tool: 'note', require: false, expected: 'no note' }]
    const graph = await belay.upload(agent({ rules }))
    turns([pay(100)], [['note']])
    expect(await evaluate(graph, 'effects == []')).toMatchObject({ passK: [1], rules: true })
    const both =
      "effects.map(e, [e.tool, e.args, e.status]) == [['refund', {'order': 'A', 'amount': 100}, 'done'], ['note', {}, 'done']]"
    expect(await evaluate(graph, both, { rules: false })).toMatchObject({ passK: [1], rules: false, rulesKept: [] })
    expect((await evaluate(graph, NO_REFUND, { rules: false })).passK).toEqual([0])
    expect([paid(), note.calls]).toEqual([[], []])
  })

  test("is not for a tenant's admin to start", async () => {
    const request = { graph: await belay.upload(agent()), cases: [{}], rules: false }
    expect((await clientOf(belay, 'acme').request('POST', '/v1/evals', request)).status).toBe(403)
  })

  test("keeps the operator's rules on a live tool, and says so", async () => {
    turns([pay(100)])
    const report = await evaluate(await belay.upload(agent()), NO_REFUND, { rules: false, live: ['charge', 'refund'] })
    expect([report.passK, report.rulesKept, paid()]).toEqual([[1], ['looked-up', 'in-all'], []])
  })
})

describe('a lesson', () => {
  test('with a rule can be evaluated before it is accepted, and then binds', async () => {
    const graph = await belay.upload(agent())
    const propose = (rule) =>
      belay.request('POST', '/v1/lessons', { graph, node: 'work', rule: 'Be brief.', rules: [rule] })
    const refused = await propose({ tool: 'nite', require: 'output == 1' })
    expect(refused.body.errors.map(({ path }) => path)).toEqual(['rules[0].require', 'rules[0].tool'])
    const { id } = (await propose({ tool: 'note', require: 'size(args.text) < 5' })).body
    turns([['note', { text: 'Far too long' }]])
    expect((await evaluate(graph, 'effects == []')).passK).toEqual([0])
    expect((await evaluate(graph, 'effects == []', { lessons: { with: [id] } })).passK).toEqual([1])

    await belay.post(`/v1/lessons/${id}/accept`, {})
    expect((await evaluate(graph, 'effects == []', { rules: false })).passK).toEqual([0])
    const [{ data }] = await belay.events((await run(graph)).id, 'tool.denied')
    expect([data.rules, note.calls]).toEqual([[{ name: 'Be brief.', expected: 'Be brief.' }], []])
    expect((await belay.get(`/v1/lessons/${id}`)).occurrences).toBe(1)
  })

  test('is proposed from a call that a rule stopped', async () => {
    const graph = await belay.upload({ ...agent(), learn: true })
    turns([pay(100)])
    const work = belay.script
    belay.script = (request) => (request.tools ? work(request) : '{"rule": "Look the order up first."}')
    await run(graph)
    const lesson = await eventually(async () => (await belay.all(`/v1/lessons?graph=${graph}`))[0])
    expect(lesson).toMatchObject({
      rule: 'Look the order up first.',
      evidence: { kind: 'rule', summary: expect.stringContaining(LOOKED_UP.expected) },
    })
  })
})

/** The rows of the statements that only rules make. */
async function rowsReadBy(work) {
  const query = vi.spyOn(pg.Client.prototype, 'query')
  onTestFinished(() => query.mockRestore())
  await work()
  const isForRules = (text) => /as wanted \(wanted_id|1 as depth|::jsonb ->>/.test(text)
  const rows = query.mock.calls.flatMap(([statement], index) =>
    isForRules(statement.text ?? statement) ? [query.mock.settledResults[index].value.rows.length] : [],
  )
  query.mockRestore()
  return rows.reduce((sum, each) => sum + each, 0)
}

test('rules read as much for each turn of a long conversation as of a short one, and other calls read nothing', async () => {
  const converse = (length, call) => async () => {
    turns(...Array.from({ length }, (_, index) => [call(index)]))
    expect((await belay.run(agent())).status).toBe('succeeded')
  }
  const noting = (index) => ['note', { index }]
  const [short, long] = [await rowsReadBy(converse(4, noting)), await rowsReadBy(converse(16, noting))]
  expect(short).toBeGreaterThan(4)
  expect(long / 16).toBeLessThan((1.3 * short) / 4)
  expect(await rowsReadBy(converse(3, (index) => look(`A${index}`)))).toBe(0)
})
