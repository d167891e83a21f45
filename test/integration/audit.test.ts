// What a run's events put on record. The model is scripted.

import { beforeEach, expect, test } from 'vitest'
import { call } from '../support/agent-script.js'
import { spyTool, useBelay } from '../support/belay.js'

const SECRET = 'crm/token+0123456789'

const lookUp = spyTool('look_up', 'read', { costUsd: 0.01, description: `Asks the CRM, with ${SECRET}.` })
const send = spyTool('send', 'irreversible')
const belay = useBelay({
  tools: [lookUp.definition, send.definition],
  policies: [{ tool: 'send', if: 'args.to == "everyone"', deny: 'No broadcasts.' }],
  keys: [
    { name: 'ops', key: 'the-key-of-ops-0123456789', roles: ['submit', 'approve', 'read', 'admin'] },
    { name: 'lead', key: 'the-key-of-lead-0123456789', roles: ['approve'] },
  ],
  redaction: { secrets: [SECRET] },
})

beforeEach(() => {
  for (const spy of [lookUp, send]) spy.reset()
})

test('the export has every call, verdict, route and decision, with who, when, content, time and cost', async () => {
  const replies = [call('look_up', { q: 'a\nb' }), call('send', { to: 'everyone' }), 'team']
  belay.script = () => replies.shift()
  const id = await belay.start({
    nodes: {
      agent: { type: 'agent', instructions: 'Be brief.', prompt: 'To whom?', tools: ['look_up', 'send'] },
      pick: { type: 'router', routes: [{ if: 'nodes.agent == "team"', to: 'mail' }], default: 'end' },
      mail: { type: 'tool', tool: 'send', args: { to: '${{ nodes.agent }}' } },
    },
  })
  await belay.as('the-key-of-lead-0123456789').decideNext(id, 'edit', { args: { to: 'leads' }, comment: 'Fewer.' })
  const run = await belay.ended(id)

  const { headers, body } = await belay.request('GET', `/v1/runs/${id}/events?format=jsonl`)
  expect(headers.get('content-type')).toContain('application/x-ndjson')
  const events = body.trimEnd().split('\n').map(JSON.parse)
  expect(events).toEqual(await belay.events(id))
  expect(events.filter(({ at }) => Number.isNaN(Date.parse(at)))).toEqual([])
  const dataOf = (type) => events.filter((event) => event.type === type).map(({ data }) => data)
  const metered = { durationMs: expect.any(Number), costUsd: expect.any(Number) }
  const asked = { model: 'default', usage: { inputTokens: expect.any(Number) }, ...metered }

  expect(dataOf('run.queued')).toMatchObject([{ by: 'ops' }])
  expect(dataOf('model.called')).toMatchObject([
    { ...asked, input: [{ content: 'To whom?' }], output: { calls: [{ name: 'look_up' }] } },
    { ...asked, input: [{ role: 'tool', content: '{"q":"a\\nb"}' }], output: { calls: [{ name: 'send' }] } },
    { ...asked, input: [{ content: expect.stringContaining('No broadcasts.') }], output: { content: 'team' } },
  ])
  expect(dataOf('tool.called')).toMatchObject([
    { tool: 'look_up', input: { q: 'a\nb' }, output: { q: 'a\nb' }, allowedBy: 'policy', ...metered },
    { tool: 'send', input: { to: 'leads' }, allowedBy: 'lead', verdict: 'send is irreversible', ...metered },
  ])
  expect(dataOf('tool.denied')).toMatchObject([{ tool: 'send', input: { to: 'everyone' }, reason: 'policy' }])
  expect(dataOf('route.chosen')).toMatchObject([{ to: 'mail' }])
  expect(dataOf('approval.requested')).toMatchObject([{ args: { to: 'team' } }])
  expect(dataOf('approval.decided')).toMatchObject([{ by: 'lead', decision: 'edit', comment: 'Fewer.' }])
  expect(events.reduce((sum, { data }) => sum + (data.costUsd ?? 0), 0)).toBeCloseTo(run.usage.costUsd, 9)
})

test('a turn is recorded with its instructions, tools and schema, unless the turn before had the same', async () => {
  belay.script = ({ tools }) => {
    const turn = belay.model.requests.length
    if (turn === 1) return call('look_up', {})
    return turn === 2 ? call(tools.at(-1).function.name, {}) : '{}'
  }
  const schema = { type: 'object' }
  const handoffs = { clerk: { description: 'Sends things.', instructions: 'Be formal.', tools: ['send'] } }
  const agent = { type: 'agent', instructions: 'Be brief.', prompt: 'Go', tools: ['look_up'], schema, handoffs }
  const { id } = await belay.run({ nodes: { agent } })

  const [first, second, third] = (await belay.events(id, 'model.called')).map(({ data }) => data)
  const offered = (turn) =>
    belay.model.requests[turn].tools.map(({ function: { name, description } }) => ({ name, description }))
  expect(first).toMatchObject({ instructions: 'Be brief.', tools: offered(0), schema })
  expect(first.tools[0]).toMatchObject({ description: expect.stringContaining('[SECRET_'), input: { type: 'object' } })
  expect(second).not.toHaveProperty('tools')
  expect(third).toMatchObject({ instructions: expect.stringContaining('Be formal.'), tools: offered(2), schema })
  expect(third.tools[0].name).toBe('send')
})
