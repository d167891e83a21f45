import { existsSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { answered, namesAndArgs, replyTo, serve, tool, user } from './models-support.js'

const FOLDER = new URL('../../../shared/data/provider-streams/', import.meta.url)
const isAbsent = !existsSync(FOLDER)
if (isAbsent) console.warn(`Skipping the recorded provider streams: ${FOLDER.pathname} does not exist.`)

const tools = [tool('weather'), tool('calculator')]
const weather = [['weather', { location: 'San Francisco' }]]
const tokens = ({ usage }) => [usage.inputTokens, usage.cachedInputTokens, usage.outputTokens]
const events = (name) =>
  readFileSync(new URL(`${name}.jsonl`, FOLDER), 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))

describe.skipIf(isAbsent)('streams recorded from providers', () => {
  test.each([
    ['chat-alibaba-tool-call', '', weather, [295, 0, 22]],
    ['chat-azure-model-router', 'Capital of Denmark.', [], [15, 0, 78]],
    ['chat-deepseek-tool-call', '', weather, [339, 320, 83]],
    ['chat-groq-tool-call', '', [['weather', {}]], [210, 0, 15]],
    ['chat-mistral-tool-call', '', weather, [124, 0, 22]],
  ])('%s', async (name, text, calls, usage) => {
    const reply = await replyTo({ chunks: events(name) }, { tools })
    expect([reply.message.content, namesAndArgs(reply), tokens(reply), reply.repairs]).toEqual([text, calls, usage, []])
  })

  test('a quota error inside a stream is permanent', async () => {
    const reply = replyTo({ chunks: events('responses-error'), end: 'close' }, {}, { api: 'responses' })
    await expect(reply).rejects.toMatchObject({ kind: 'quota', details: { retryable: false } })
  })

  test('the final answer is the result, and both phases are resent', async () => {
    const chunks = events('responses-phase')
    const { output } = chunks.at(-1).response
    const { ask, requests } = await serve({ chunks, end: 'close' }, { api: 'responses' })
    const reply = await ask()
    expect([reply.message.content, tokens(reply)]).toEqual([output[1].content[0].text, [7112, 3072, 463]])
    await ask({ messages: [...answered(reply), user('More')] })
    const resent = output.map(({ phase, content }) => ({ phase, content: [{ text: content[0].text }] }))
    expect(requests[1].input.slice(1, -1)).toMatchObject(resent)
  })

  test('encrypted reasoning is resent through a whole conversation', async () => {
    const turns = []
    for (const event of events('responses-reasoning-encrypted-content')) {
      if (event.type === 'response.created') turns.push([])
      turns.at(-1).push(event)
    }
    const { ask, requests } = await serve(() => ({ chunks: turns[requests.length - 1] }), { api: 'responses' })
    const seen = []
    let messages = [user('Go')]
    for (const turn of turns.keys()) {
      const reply = await ask({ tools, messages, callIdSeed: `turn ${turn}` })
      seen.push([reply.message.content, namesAndArgs(reply), tokens(reply)])
      messages = answered(reply, messages)
    }
    expect(seen).toEqual([
      ['', [['calculator', { a: 12, b: 7, op: 'add' }]], [134, 0, 28]],
      ['', [['calculator', { a: 19, b: 3, op: 'multiply' }]], [221, 0, 26]],
      ['', [['calculator', { a: 57, b: 10, op: 'multiply' }]], [260, 0, 26]],
      ['The final result is **570**.', [], [299, 0, 12]],
    ])
    const [reasoning] = turns[0].at(-1).response.output
    expect(requests[3].input.slice(1, 3)).toEqual([reasoning, expect.objectContaining({ type: 'function_call' })])
  })
})

test('a whole Responses body answers a streamed request', async () => {
  const message = (part) => ({ body: { status: 'completed', output: [{ type: 'message', content: [part] }] } })
  const { ask, shown } = await serve(message({ type: 'output_text', text: 'Hi' }), { api: 'responses' })
  expect([(await ask()).message.content, shown]).toEqual(['Hi', ['Hi']])
  const refused = replyTo(message({ type: 'refusal', refusal: 'No.' }), {}, { api: 'responses' })
  await expect(refused).rejects.toMatchObject({ kind: 'content_filter' })
})

test('a Responses stream without its last event is retryable', async () => {
  const reply = replyTo({ chunks: [{ type: 'response.output_text.delta', delta: 'Th' }] }, {}, { api: 'responses' })
  await expect(reply).rejects.toMatchObject({ kind: 'bad_reply', details: { retryable: true } })
})
