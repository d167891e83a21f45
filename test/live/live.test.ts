// Whole runs against a real model. They print what it said, as a pass shows Belay's part and not the model's skill.

import { expect, inject, test } from 'vitest'
import { spyTool, useBelay } from '../support/belay.js'
import { weeklyReport } from '../support/weekly-report.js'

const FIGURES = { north: 1200, south: 800 }
const sales = spyTool('query_sales', 'read')
sales.behave = ({ region }) => ({ region, sales: FIGURES[region] })
const mail = spyTool('send_email', 'irreversible')
const belay = useBelay({
  tools: [sales.definition, mail.definition],
  // The price is nominal: a budget in usd needs one.
  models: { default: { ...inject('liveModel'), maxOutputTokens: 2000, price: { input: 1, output: 4 } } },
})

async function settled(id) {
  for (;;) {
    const run = await belay.settled(id)
    if (!['queued', 'running'].includes(run.status)) return run
  }
}

async function transcriptOf(run, node) {
  const lines = await belay.all(`/v1/runs/${run.id}/transcript?node=${node}`)
  const ending = JSON.stringify({ status: run.status, error: run.error, usage: run.usage })
  console.log([...lines.map(({ role, content }) => `[${role}] ${content}`), ending].join('\n'))
  return lines
}

// The bounds in these schemas let a server that enforces them keep a very small model from running on.
const REPORT = weeklyReport({
  type: 'object',
  required: ['text', 'regions'],
  additionalProperties: false,
  properties: {
    text: { type: 'string', maxLength: 400 },
    regions: { type: 'array', minItems: 2, maxItems: 4, items: { enum: ['north', 'south', 'east', 'west'] } },
  },
})

test('the weekly report goes from submission through approval to its output', async () => {
  const id = await belay.start(REPORT, { regions: Object.keys(FIGURES), to: 'team@example.com' })
  const waiting = await settled(id)
  await transcriptOf(waiting, 'draft')
  expect(waiting).toMatchObject({ status: 'waiting', nodes: { draft: { evidence: { strength: 'deterministic' } } } })
  expect(mail.calls).toEqual([])

  const approval = await belay.decideNext(id)
  expect(await belay.ended(id)).toMatchObject({ status: 'succeeded', output: { report: approval.args.body } })
  expect(mail.calls).toEqual([approval.args])
  expect((await belay.events(id, 'model.delta')).length).toBeGreaterThan(0)
})

// Only the feedback names the room, so the first result fails whatever the model.
const BOOKING = `
nodes:
  book:
    type: agent
    prompt: Choose a name for a meeting room.
    schema:
      type: object
      required: [room]
      additionalProperties: false
      properties: { room: { type: string, maxLength: 40 } }
    checks:
      - { assert: 'output.room == "Quince 47"', expected: 'the room "Quince 47", as all others are taken' }
output: "\${{ nodes.book }}"
`

test('a check fails first, and the agent corrects its result or stops with a reason', async () => {
  const run = await settled(await belay.start(BOOKING))
  const lines = await transcriptOf(run, 'book')
  expect((await belay.events(run.id, 'check.failed')).length).toBeGreaterThan(0)
  expect(lines.some(({ content }) => /^FAILED: .*\nEXPECTED: the room "Quince 47"/.test(content))).toBe(true)
  if (run.status === 'succeeded') expect(run.output).toEqual({ room: 'Quince 47' })
  else
    expect(run.error).toMatchObject({
      code: expect.stringMatching(/^(check_failed|stuck)$/),
      layer: 'loop',
      node: 'book',
    })
})
