// What an API makes of its config and its settings when it starts.

import { expect, onTestFinished, test } from 'vitest'
import { loadChannels } from '../../api/channels/load.js'
import { startApi } from '../../api/main.js'
import { TriggerGraphCheck } from '../../api/triggers/graph-check.js'
import { findApprovalToSend } from '../../store/channels.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { captureLog } from '../support/channel-belay.js'
import { temporaryFolder } from '../support/folders.js'

const belay = useBelay({ tools: [spyTool('refund', 'irreversible').definition] })
const ECHO = { nodes: { echo: { type: 'value', value: 1 } } }
const triggersFor = (...graphs) => Object.fromEntries(graphs.map((graph) => [`on-${graph}`, { graph, secret: 'x' }]))
const warningsIn = (lines) => lines.filter((line) => line.includes('will refuse its deliveries'))

async function otherApi(config, settings = {}) {
  const api = await startApi({ ...belay.settings, logLevel: 'warn', ...settings }, { ...belay.config, ...config })
  onTestFinished(() => api.stop())
  return api
}

test('a trigger whose graph is misspelt or archived is named, and one whose file has yet to be saved is not', async () => {
  const folder = temporaryFolder({ 'triage.yaml': 'nodes: { act: { type: tool, tool: unpublished } }' })
  await Promise.all(['welcome', 'retired'].map((name) => belay.upload(ECHO, name)))
  await belay.post('/v1/graphs/retired/archive')
  const lines = captureLog()
  await otherApi({ graphs: [folder], triggers: triggersFor('triage', 'welcome', 'retired', 'welcom') })
  await eventually(() => warningsIn(lines).length >= 2, 20_000)
  expect(warningsIn(lines)).toEqual([
    expect.stringMatching(/on-retired .* is archived/),
    expect.stringMatching(/on-welcom .* did you mean \\?"welcome/),
  ])
})

test('a config without graphs is given time to have them uploaded, and is warned once', async () => {
  const lines = captureLog()
  const { context } = await otherApi({})
  const config = { ...context.config, triggers: triggersFor('late', 'never') }
  const check = new TriggerGraphCheck({ ...context, config }, () => [])
  await check.round()
  await belay.upload(ECHO, 'late')
  await check.round()
  await check.round()
  expect(warningsIn(lines)).toEqual([expect.stringContaining('on-never')])
})

test("a channel's card hides a provider's key from the environment that no model uses", async () => {
  const apiKey = 'a-key-that-no-model-uses'
  const id = await belay.start({ nodes: { act: { type: 'tool', tool: 'refund', args: { note: apiKey } } } })
  const [approval] = await belay.pending(id)
  const { context } = await otherApi({}, { model: { ...belay.settings.model, gemini: { apiKey } } })
  const channels = { mail: { type: 'email', url: 'smtp://127.0.0.1', from: 'belay@example.com' } }
  const [mail] = await loadChannels({ ...context, config: { ...context.config, channels } })
  const card = JSON.stringify(await mail.context.cardOf(await findApprovalToSend(context.database, approval.id)))
  expect([card.includes('[SECRET]'), card.includes(apiKey)]).toEqual([true, false])
})
