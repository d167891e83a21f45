// Rules before an effect, for agents and for the calls that they do not make themselves. The model is scripted.

import { describe, expect, onTestFinished, test } from 'vitest'
import { call, inTurn, isSummarising, latch, toolResults } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { reset, resetPoints } from '../support/histories.js'
import { clientOf } from '../support/keys.js'
import {
  agent,
  belay,
  getOrder,
  given,
  LOOKED_UP,
  look,
  note,
  POLICIES,
  paid,
  pay,
  refund,
  SECRET,
  toolNode,
  turns,
} from '../support/rule-belay.js'

const told = () => toolResults(belay.model.requests.at(-1))
const decision = ({ id }, body) => belay.request('POST', `/v1/approvals/${id}/decision`, body)
const stops = async (id) =>
  (await belay.events(id, 'tool.denied')).map(({ data }) => data.rules.map(({ name }) => name))

async function deploy(...added) {
  onTestFinished(() => belay.restartWorker())
  await belay.restartWorker({ change: { policies: [...POLICIES, ...added] } })
}

describe("an agent's call", () => {
  test('is stopped although a policy allows it, and may be corrected after five-part feedback', async () => {
    turns([look('a'), pay(40)], [pay(45)], [pay(42.5)])
    const run = await belay.run(agent())
    expect([run.status, paid()]).toEqual(['succeeded', [42.5]])
    const [, unseen, tooMuch] = told()
    expect(unseen).toMatch(/^FAILED: .*\nEXPECTED: an amount no higher .*\nSAW: .*40.*\nFENCE: .*\nDEAD ENDS: None/)
    expect(tooMuch).toMatch(/SAW: .*45.*DEAD ENDS:\n- .*"amount":40/s)
    expect(await stops(run.id)).toEqual([['looked-up'], ['looked-up']])
  })

  test('fails its node when it is never corrected, and asks nobody', async () => {
    belay.script = () => call(...pay(100, 'GATED'))
    const run = await belay.run(agent())
    expect(run.error).toMatchObject({ code: 'denied', message: expect.stringContaining(LOOKED_UP.expected) })
    expect([paid(), await belay.approvals(run.id)]).toEqual([[], []])
  })

  test('cannot break a rule together with another of its turn', async () => {
    turns([look()], [pay(42.5), pay(42)])
    await belay.run(agent())
    expect(paid()).toHaveLength(1)
    expect(told().join()).toMatch(/has been paid already. That counts other calls/)
  })

  test('goes to a person if it would break a rule together with one that may have taken effect', async () => {
    refund.behave = () => Promise.reject(new Error('It hung up.'))
    turns([look()], [pay(42.5)], [pay(42)])
    const [approval] = await belay.pending(await belay.start(agent()))
    expect(approval).toMatchObject({ reason: expect.stringContaining('50 at most'), rules: [{ name: 'looked-up' }] })
    expect(paid()).toEqual([42.5])
  })

  test('runs beside another of its turn if the two meet the rule together', async () => {
    turns([look()], [pay(20), pay(21)])
    await belay.run(agent())
    expect(paid().sort()).toEqual([20, 21])
  })

  test("meets its node's rules, which also count the reads of its turn", async () => {
    const rules = [{ tool: 'get_*', require: 'size(calls) < 2', expected: 'two look-ups at most' }]
    turns([look('A'), look('B'), look('C')])
    const run = await belay.run(agent({ rules }))
    expect(getOrder.calls.map(({ order }) => order).sort()).toEqual(['A', 'B'])
    expect(await stops(run.id)).toEqual([['two look-ups at most']])
  })
})

describe('calls', () => {
  const LOOKED = { tool: 'get_order', args: { order: 'A' }, result: { total: 42.5 } }

  test('has the results that were seen, with the arguments that ran, and no failed call', async () => {
    turns([look('a'), pay(1)], [look('b'), ['note']])
    await belay.run(agent())
    expect(given).toEqual([[LOOKED]])
  })

  test("has the thread's earlier runs, and not those of another owner's thread of the same name", async () => {
    const graph = await belay.upload(agent({ memory: 'thread' }))
    const say = async (client) => belay.ended((await client.post('/v1/runs', { graph, thread: 'chat' })).id)
    turns([look()], 'Found.', [pay(30)], 'Paid.', [pay(25)])
    for (let message = 0; message < 3; message++) await say(belay)
    expect([paid(), told().at(-1)]).toEqual([[30], expect.stringContaining('30 has been paid already.')])
    turns([pay(5)], [look()], [pay(25)])
    await say(clientOf(belay, 'acme'))
    expect(paid()).toEqual([30, 25])
  })

  test("does not have a call that a chat's earlier run is still waiting on", async () => {
    const chat = agent({ prompt: '${{ input.message }}' })
    const graph = await belay.upload({ ...chat, serve: ['chat'], output: '${{ nodes.work }}' })
    const say = async (message) => (await belay.post('/v1/runs', { graph, thread: graph, input: { message } })).id
    belay.script = inTurn(call(...look('GATED')), call(...pay(40, 'GATED')), call('note', {}), 'Done.')
    await belay.settled(await say('Refund me.'))
    await belay.ended(await say('Any news?'))
    expect(given.map((calls) => calls.map(({ tool }) => tool))).toEqual([['get_order']])
  })

  test('reaches back beyond a summary', async () => {
    getOrder.behave = () => ({ total: 42.5, text: 'word '.repeat(400) })
    const next = inTurn(...[...'ABCDEFGHIJ'].map((order) => call(...look(order))), call(...pay(7)), 'Done.')
    belay.script = (request) => (isSummarising(request) ? 'Some orders.' : next())
    await belay.run(agent({ model: 'small' }))
    expect(belay.model.requests.some(isSummarising)).toBe(true)
    expect(paid()).toEqual([7])
  })

  test('is kept across a send-back and a retry', async () => {
    const graph = agent({ limits: { turns: 2 } })
    graph.nodes.review = { type: 'approval', show: '${{ nodes.work }}', onReject: { back: 'work', max: 1 } }
    turns([look()], 'Found.', [look('B')], [look('C')], [pay(8)])
    const id = await belay.start(graph)
    await belay.decideNext(id, 'reject', { comment: 'Refund it.' })
    expect((await belay.ended(id)).error.code).toBe('max_turns')
    await belay.post(`/v1/runs/${id}/retry`, {})
    await belay.pending(id)
    expect(paid()).toEqual([8])
  })

  test('does not let a fork pay again what its source has paid', async () => {
    turns([look()], [pay(40)])
    const source = await belay.run(agent())
    turns([look()], [pay(39)], [pay(10)])
    const fork = await belay.post(`/v1/runs/${source.id}/fork`, { from: 'work' })
    expect((await belay.decideNext(fork.id)).args).toMatchObject({ amount: 10 })
    await belay.ended(fork.id)
    expect([paid(), await stops(fork.id)]).toEqual([[40, 10], [['in-all']]])
  })

  test("is the run's finished calls for a tool node, the items of a map included", async () => {
    const alone = await belay.run({ nodes: { pay: toolNode(pay(5)) } })
    expect(alone.error).toMatchObject({ code: 'denied', reason: 'rule' })
    const each = { type: 'map', over: [30, 31, 32], needs: ['look'], tolerate: 3, node: toolNode(pay('${{ item }}')) }
    await belay.run({ nodes: { look: toolNode(look()), each } })
    expect(paid()).toHaveLength(1)
  })

  test("is its agent's for a check", async () => {
    turns([look()])
    await belay.run(agent({ checks: [{ tool: 'note' }] }))
    expect(given).toEqual([[LOOKED]])
  })

  test("is the run's for an undo, which goes to a person if it is stopped", async () => {
    const charged = (amount) => ({
      undo: ['failure'],
      nodes: {
        look: toolNode(look()),
        charge: toolNode(['charge', { order: 'A', amount }], { needs: ['look'] }),
        stop: { type: 'router', needs: ['charge'], routes: [], default: 'fail' },
      },
    })
    await belay.ended(await belay.start(charged(9)))
    const [approval] = await belay.pending(await belay.start(charged(99)))
    expect([paid(), approval.reason]).toEqual([[9], expect.stringContaining(LOOKED_UP.expected)])
  })

  test("is the agent's in a graph that it calls, where its own rules hold too", async () => {
    await belay.upload({ nodes: { pay: toolNode(pay('${{ input.amount }}')) } }, 'payout')
    const payout = (amount) => [['graph.payout', { amount }]]
    const rules = [{ tool: 'refund', require: 'args.amount != 13', expected: 'not 13', name: 'lucky' }]
    turns(payout(30), [look()], payout(13), payout(31), payout(32))
    const run = await belay.run(agent({ tools: ['get_order', 'graph.payout'], rules }))
    expect([paid(), await stops(run.id)]).toEqual([[31], [['looked-up'], ['lucky'], ['in-all']]])
  })
})

describe('a gate', () => {
  async function gated(...amounts) {
    turns(
      [look('GATED')],
      amounts.map((amount) => pay(amount, 'GATED')),
      [['note']],
    )
    const id = await belay.start(agent())
    return { id, approvals: await belay.pending(id, amounts.length) }
  }

  test('lists the rules that passed, and takes only an edit that meets them', async () => {
    const { id, approvals } = await gated(40)
    expect(approvals[0].rules.map(({ name }) => name)).toEqual(['looked-up', 'in-all'])
    const refused = await decision(approvals[0], { decision: 'edit', args: { order: 'gated', amount: 43 } })
    expect(refused).toMatchObject({ status: 422, body: { detail: expect.stringContaining(LOOKED_UP.expected) } })
    await belay.decide(approvals[0], 'edit', { args: { order: 'GATED', amount: 41 } })
    await belay.ended(id)
    expect([paid(), given[0][1].args]).toEqual([[41], { order: 'GATED', amount: 41 }])
  })

  test('does not pay two approved calls that break a rule together', async () => {
    const { id, approvals } = await gated(42.5, 42)
    await Promise.all(approvals.map((approval) => belay.decide(approval)))
    await belay.ended(id)
    expect(paid()).toHaveLength(1)
  })

  test('asks again, and says why, if a call that would break a rule with this one has failed since', async () => {
    const held = latch()
    refund.behave = () => held.then(() => Promise.reject(new Error('It hung up.')))
    const { id, approvals } = await gated(42.5, 42)
    await belay.decide(approvals[0])
    await eventually(() => paid().length > 0)
    await belay.decide(approvals[1])
    held.open()
    const asked = async () => (await belay.approvals(id)).find(({ status }) => status === 'pending')
    await eventually(async () => paid().length > 1 || asked())
    expect(paid()).toHaveLength(1)
    const again = await asked()
    expect(again.reason).toContain('may have taken effect')
    const edited = await belay.decide(again, 'edit', { args: { order: 'GATED', amount: 41 } })
    await belay.ended(id)
    expect([edited.rules.map(({ name }) => name), paid().slice(1)]).toEqual([['looked-up'], [41]])
  })

  test("hides secrets in a rule's reason, from an editor and from the agent", async () => {
    const { approvals } = await gated(40)
    const refused = await decision(approvals[0], { decision: 'edit', args: { order: 'GATED', amount: 0.13 } })
    turns([look()], [pay(0.13)])
    await belay.run(agent())
    for (const text of [JSON.stringify(refused.body), told().at(-1)]) {
      expect(text).toContain('[SECRET')
      expect(text).not.toContain(SECRET.slice(0, 8))
    }
  })

  test('is held to a rule that a deploy adds, by the arguments that would run', async () => {
    const [asProposed, lowered, raised] = [await gated(40), await gated(40), await gated(5)]
    await deploy({ tool: 'refund', require: 'args.amount <= 10', expected: 'ten at most' })
    await belay.decide(asProposed.approvals[0])
    await belay.decide(lowered.approvals[0], 'edit', { args: { order: 'GATED', amount: 10 } })
    await belay.decide(raised.approvals[0], 'edit', { args: { order: 'GATED', amount: 11 } })
    for (const { id } of [asProposed, lowered, raised]) await belay.ended(id)
    expect(paid()).toEqual([10])
    expect(belay.model.requests.flatMap(toolResults).join()).toMatch(/ten at most\nSAW: .*11/)
  })
})

test('a reset refuses neither a call nor a graph that has run, under a new rule', async () => {
  await belay.upload({ nodes: { pay: toolNode(pay(6)) } }, 'small-payout')
  turns([look()], [pay(40)], [['graph.small-payout']], [pay(1, 'A'), ['ask_user', { question: 'More?' }]])
  const id = await belay.start(agent({ tools: ['*', 'graph.small-payout', 'ask_user'] }))
  await belay.until(id, ({ status }) => status === 'waiting')
  await deploy({ tool: '*', require: "tool == 'ask_user'", expected: 'nothing more' })
  await reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[1])
  await belay.decideNext(id, 'respond', { value: 'No.' })
  expect([(await belay.ended(id)).status, paid(), await stops(id)]).toEqual(['succeeded', [40, 6, 1], []])
})

test('a call that has run is not refused when a retry meets it again under a new rule', async () => {
  const nodes = { look: toolNode(look()), pay: toolNode(pay(40), { needs: ['look'], checks: [{ tool: 'note' }] }) }
  note.behave = () => Promise.reject(new Error('Not now.'))
  const { id, status } = await belay.run({ nodes })
  expect([status, paid()]).toEqual(['failed', [40]])
  note.reset()
  await deploy({ tool: 'refund', require: 'false', expected: 'no refund' })
  await belay.post(`/v1/runs/${id}/retry`, {})
  expect([(await belay.ended(id)).status, paid()]).toEqual(['succeeded', [40]])
})
