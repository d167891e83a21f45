// The example as it ships, with its own site served on loopback. The model is scripted, also where it words a lesson.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { afterAll, expect, test } from 'vitest'
import { call, lastSaid } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { useExample } from '../support/examples.js'

const server = spawn(process.execPath, ['examples/competitor-research/serve.js', '0'])
afterAll(() => void server.kill())
const [greeting] = await once(createInterface(server.stdout), 'line')
const site = new URL(greeting.split(' ').at(-1))

const belay = useExample('competitor-research', 'competitor-research', () => ({ env: { RESEARCH_HOSTS: site.host } }))

const finding = (page, quote) => ({ claim: 'Its price.', url: `${site}${page}.html`, quote })
const INKWELL = finding('inkwell', 'Inkwell costs $8 per user')
const FREE = finding('margin', 'free for up to three users')
const TEAMS = finding('margin-teams', 'Margin costs $12 per user')
const RULE = 'Copy each quote from the page.'
const COMMENT = 'What do ten users pay?'
const input = { question: 'What does each cost for a team of ten?', sites: [INKWELL.url, FREE.url] }

const read = ({ url }) => call('fetch_url', { url })
const found = (...findings) => JSON.stringify({ findings })

/** Inkwell's researcher invents a quote unless it has been taught. Margin's stops early until it is sent back. */
function script() {
  const started = new Set()
  return async ({ messages }) => {
    const [instructions, prompt] = messages.map(({ content }) => content)
    if (`${instructions}${prompt}`.includes('An AI agent made a mistake')) return JSON.stringify({ rule: RULE })
    if (instructions.startsWith('You split')) {
      return JSON.stringify({ topics: input.sites.map((url) => ({ site: url, question: 'What does it cost?' })) })
    }
    if (instructions.startsWith('You review')) {
      const isAnswered = lastSaid({ messages }).includes(TEAMS.quote)
      return JSON.stringify({ redo: isAnswered ? [] : [{ index: 1, comment: COMMENT }] })
    }
    started.add(prompt)
    await eventually(() => started.size === 2)
    const invented = instructions.includes(RULE) ? [] : [found({ ...INKWELL, quote: 'Inkwell costs $5 per user' })]
    const turns = prompt.includes(INKWELL.url)
      ? [read(INKWELL), ...invented, found(INKWELL)]
      : [read(FREE), found(FREE), read(TEAMS), found(FREE, TEAMS)]
    return turns[messages.filter(({ role }) => role === 'assistant').length]
  }
}

async function research() {
  belay.script = script()
  const { id } = await belay.post('/v1/runs', { graph: 'competitor-research', input })
  expect(await belay.ended(id)).toMatchObject({ error: null, output: { findings: [INKWELL, FREE, TEAMS] } })
  return id
}

test('an invented quote is caught, one topic is sent back, and a lesson spares the next run the mistake', async () => {
  const first = await research()
  expect(await belay.events(first, 'check.failed')).toMatchObject([
    { node: 'research[0]', data: { saw: expect.stringContaining('$5') } },
  ])
  const fetched = (await belay.events(first, 'tool.called')).map(({ data }) => data.input.url)
  expect(fetched.sort()).toEqual([INKWELL.url, FREE.url, TEAMS.url].sort())
  const sentBack = belay.model.requests.filter((request) => lastSaid(request).includes(COMMENT))
  expect(sentBack.map(({ messages }) => messages[1].content)).toEqual([expect.stringContaining(FREE.url)])
  expect((await belay.events(first, 'model.called')).filter(({ node }) => node === 'research[0]')).toHaveLength(3)

  const lesson = await eventually(async () => (await belay.all('/v1/lessons?graph=competitor-research'))[0])
  expect(lesson).toMatchObject({ node: 'research', rule: RULE, status: 'proposed', sourceRunId: first })
  await belay.post(`/v1/lessons/${lesson.id}/accept`)
  expect(await belay.events(await research(), 'check.failed')).toEqual([])
})
