// What is written down, and what is kept out of requests, logs and failures. The models are scripted.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { loadConfig } from '../../src/config/load.js'
import { startWorker } from '../../src/worker/main.js'
import { call } from '../support/agent-script.js'
import { spyTool, useBelay } from '../support/belay.js'
import { temporaryFolder } from '../support/folders.js'

const SECRET = 'crm/token+0123456789'
const MODEL_KEY = 'model-key-0123456789'
const CUSTOMER = { email: 'customer@example.com', card: '4242 4242 4242 4242', id: 'CUS-123456' }

const lookUp = spyTool('look_up', 'read', { costUsd: 0.01, description: `Asks the CRM, with ${SECRET}.` })
const send = spyTool('send', 'irreversible')
const price = { input: 1, output: 2 }
const belay = useBelay((url) => ({
  models: { outside: { baseUrl: url, model: 'outside', apiKey: MODEL_KEY, redactPersonalData: true, price } },
  tools: [lookUp.definition, send.definition],
  policies: [{ tool: 'send', if: 'args.to == "everyone"', deny: 'No broadcasts.' }],
  keys: [
    { name: 'ops', key: 'the-key-of-ops-0123456789', roles: ['submit', 'approve', 'read', 'admin'] },
    { name: 'lead', key: 'the-key-of-lead-0123456789', roles: ['approve'] },
  ],
  redaction: { secrets: [SECRET], patterns: { customer: /CUS-\d{6}/, nickname: /aka "\w+"/ } },
}))

beforeEach(() => {
  for (const spy of [lookUp, send]) spy.reset()
})

function captureLog() {
  const lines = []
  const stderr = vi.spyOn(process.stderr, 'write').mockImplementation((line) => lines.push(line) > 0)
  onTestFinished(() => stderr.mockRestore())
  return lines
}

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

describe('redaction', () => {
  const sent = () => JSON.stringify(belay.model.requests)

  test('hides personal data from a model that opts in, and puts it back for approvers and tools', async () => {
    lookUp.behave = () => CUSTOMER
    belay.script = ({ messages }) => {
      if (messages.at(-1).content.includes('<rubric>')) return JSON.stringify({ reason: 'Fine.', pass: true })
      const [task, ...results] = messages.filter(({ role }) => role === 'user' || role === 'tool')
      if (results.length === 0) return call('look_up', {})
      if (results.length === 1) return call('send', { to: JSON.parse(results[0].content) })
      return JSON.stringify({ wrote: task.content })
    }
    const prompt = `Write to ${CUSTOMER.email}, aka "Boss"`
    const checks = [{ judge: 'It is polite.', model: 'outside' }]
    const agent = { type: 'agent', model: 'outside', prompt, tools: ['*'], schema: { type: 'object' }, checks }
    const id = await belay.start({ nodes: { agent } })

    expect((await belay.decideNext(id)).args).toEqual({ to: CUSTOMER })
    expect((await belay.ended(id)).output).toEqual({ agent: { wrote: prompt } })
    expect(send.calls).toEqual([{ to: CUSTOMER }])
    expect(belay.model.requests).toHaveLength(4)
    for (const value of [...Object.values(CUSTOMER), 'Boss']) expect(sent()).not.toContain(value)
    expect(new Set(sent().match(/\[EMAIL_\w+\]/g)).size).toBe(1)
  })

  test('hides configured secrets from every model, and never puts them back', async () => {
    lookUp.behave = () => `${encodeURIComponent(SECRET)} ${MODEL_KEY} ${CUSTOMER.email}`
    belay.script = ({ messages }) => (messages.length === 2 ? call('look_up', {}) : messages.at(-1).content)
    const agent = { type: 'agent', instructions: `Use ${SECRET}`, prompt: 'Go', tools: ['look_up'] }
    const { output } = await belay.run({ nodes: { agent } })
    expect(output.agent).toMatch(/^\[SECRET_\w+\] \[SECRET_\w+\] customer@example.com$/)
    expect(sent()).not.toContain('0123456789')
  })

  test("keeps a failing tool's secret out of the run, the log and Temporal's failures", async () => {
    lookUp.behave = () => {
      throw new Error(`The CRM refused ${SECRET} for ${CUSTOMER.email}`)
    }
    const lines = captureLog()
    let run = null
    await belay.restartWorker({
      async meanwhile() {
        const talkative = await startWorker({ ...belay.settings, logLevel: 'trace' }, belay.config)
        const call = { type: 'tool', tool: 'look_up', retry: { attempts: 2 } }
        run = await belay.run({ nodes: { call } })
        await belay.temporal.workflow.getHandle(run.id).result().catch(String)
        await talkative.stop()
      },
    })

    const { events } = await belay.temporal.workflow.getHandle(run.id).fetchHistory()
    const retried = events.find((event) => event.activityTaskStartedEventAttributes?.lastFailure)
    const texts = [
      run.error.message,
      JSON.stringify(await belay.events(run.id)),
      retried.activityTaskStartedEventAttributes.lastFailure.message,
      events.at(-1).workflowExecutionFailedEventAttributes.failure.message,
      lines.join(''),
    ]
    for (const text of texts) {
      expect(text).toContain('The CRM refused [SECRET_')
      expect(text).not.toContain(SECRET)
    }
    expect(lines.join('')).not.toContain(CUSTOMER.email)
  })

  test("keeps configured secrets out of the API's log", async () => {
    // Postgres quotes the row that it refuses.
    await belay.sql(`alter table files add constraint refuse check (false) not valid`)
    onTestFinished(() => belay.sql('alter table files drop constraint refuse'))
    const lines = captureLog()
    const { status } = await belay.request('POST', `/v1/files?name=${encodeURIComponent(SECRET)}`, 'text')
    expect(status).toBe(500)
    expect(JSON.parse(lines.find((line) => line.includes('A request failed'))).err.detail).toContain('[SECRET]')
    expect(lines.join('')).not.toContain(SECRET)
  })
})

test.each([
  ['input: z.object({ at: z.date() }), risk: "read"', /"remind".*Date cannot be represented in JSON Schema/],
  ['input: z.string(), risk: "read"', /"remind".*has to be an object/],
  ['input: z.object({})', /\(remind\)\.risk: is required/],
  ['input: { type: "objekt" }, risk: "read"', /\(remind\)\.input: .*type/],
])('a worker does not start with a bad tool, and names the file, the tool and the cause: %s', async (fields, cause) => {
  const configPath = join(temporaryFolder(), 'belay.config.ts')
  const tool = `{ name: 'remind', description: 'Reminds.', run() {}, ${fields} }`
  writeFileSync(configPath, `import { z } from 'belay'\nexport default { tools: [${tool}] }`)
  const settings = { ...belay.settings, configPath, model: {} }
  const { message } = await loadConfig(settings)
    .then((config) => startWorker(settings, config))
    .then((worker) => worker.stop().then(() => ({ message: 'It started.' })), Object)
  expect(message).toMatch(cause)
  expect(message).toContain(configPath)
})
