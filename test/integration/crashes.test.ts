import { expect, onTestFinished, test } from 'vitest'
import { apiClient, eventually } from '../support/api-client.js'
import { newInstallation } from '../support/belay.js'
import { spawnBelay } from '../support/processes.js'
import { startScriptedModel } from '../support/scripted-model.js'
import { REMOTE_TOOLS_CONFIG, startToolServer } from '../support/tool-server.js'

test('runs end right when their worker is killed during a model call, during an effect, and at a gate', async () => {
  let crashed = false
  const requests = []
  const hang = () => new Promise(() => {})
  const model = await startScriptedModel(({ messages }) => {
    if (messages.length === 1) return { calls: [{ name: 'look', args: {} }] }
    return crashed ? 'Seen.' : hang()
  })
  const tools = await startToolServer((tool, request) => {
    if (tool === 'reconcile')
      return {
        done: requests.some(({ idempotencyKey }) => idempotencyKey === request.idempotencyKey),
        result: 'reconciled',
      }
    requests.push({ tool, ...request })
    return crashed || tool === 'look' ? 'done' : hang()
  })
  const installation = await newInstallation()
  const env = {
    ...installation.env,
    BELAY_CONFIG: REMOTE_TOOLS_CONFIG,
    MODEL_URL: model.url,
    TOOLS_URL: tools.url,
    HEARTBEAT_TIMEOUT: '2s',
  }
  const processes = await Promise.all([spawnBelay('api', env), spawnBelay('worker', env)])
  onTestFinished(() =>
    Promise.all([...processes.map((each) => each.kill()), model.close(), tools.close(), installation.remove()]),
  )
  const belay = apiClient(processes[0].url)

  const using = (tool) => belay.start({ nodes: { act: { type: 'tool', tool } }, output: '${{ nodes.act }}' })
  const thinking = await belay.start({
    nodes: { act: { type: 'agent', prompt: 'Look.', tools: ['look'] } },
    output: '${{ nodes.act }}',
  })
  const [atGate, paying, mailing, transferring] = await Promise.all(['pay', 'pay', 'mail', 'transfer'].map(using))
  const [gate] = await belay.pending(atGate)
  await Promise.all([paying, mailing, transferring].map((id) => belay.decideNext(id)))
  await eventually(() => requests.length === 4 && model.requests.length === 2)

  await processes[1].kill()
  crashed = true
  // A decision is accepted while there is no worker at all.
  await belay.decide(gate)
  processes.push(await spawnBelay('worker', env))

  const question = await belay.decideNext(paying, 'respond', { value: 'confirmed' })
  expect(question.kind).toBe('outcome')
  const ids = [thinking, atGate, paying, mailing, transferring]
  const runs = await Promise.all(ids.map(belay.ended))
  expect(runs.map((run) => run.output)).toEqual(['Seen.', 'done', 'confirmed', 'done', 'reconciled'])

  const requestsOf = (id) => requests.filter(({ runId }) => runId === id)
  // Only the idempotent tool is called again, and with the same key. Only the reply that was lost is asked for again.
  expect(ids.map((id) => requestsOf(id).length)).toEqual([1, 1, 1, 2, 1])
  expect(new Set(requestsOf(mailing).map((request) => request.idempotencyKey)).size).toBe(1)
  expect(model.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 3])
  expect(runs[0].usage.unmeteredCalls).toBe(1)
})
