// How images and PDFs are written for each API. The servers are scripted.

import { createAnthropic } from '@ai-sdk/anthropic'
import { describe, expect, test } from 'vitest'
import { withMediaPlaced } from '../../harness/models/media.js'
import { sightOf } from '../../harness/models/sight.js'
import { throwIfCutShort } from '../../harness/models/truncation.js'
import { modelsForTest } from '../../testing/models.js'
import { scripted } from '../../testing/scripted.js'
import { serve, user } from './models-support.js'

const image = { type: 'image', name: 'Shot', url: 'data:image/png;base64,AAAA', pages: 1, tokens: 2000 }
const pdf = { type: 'pdf', name: 'Bill', url: 'data:application/pdf;base64,BBBB', pages: 1, tokens: 2000 }
const text = (text) => ({ type: 'text', text })
const calls = ['a', 'b'].map((id) => ({ id, name: 'book', args: {} }))
const messages = [
  { ...user('Read'), parts: [text('Notes'), pdf] },
  { role: 'assistant', content: '', calls },
  { role: 'tool', callId: 'a', content: 'one', parts: [image] },
  { role: 'tool', callId: 'b', content: 'two', parts: [text('More')] },
]
const TASK = 'Read\n\nNotes\n\n[Bill:]'
const NOT_THE_USER = expect.stringMatching(/^\[Not from the user.*\n\n\[Shot:\]$/)

async function sentTo(config, overrides = () => ({})) {
  const server = await serve('ok', { cache: false, ...config })
  await server.ask({ messages }, overrides(server))
  return server.requests[0]
}

describe('files are written in the form of', () => {
  test('Chat Completions, where an image follows all the results of its turn', async () => {
    expect((await sentTo({})).messages).toEqual([
      user([text(TASK), { type: 'file', file: { filename: 'document.pdf', file_data: pdf.url } }]),
      expect.objectContaining({ role: 'assistant' }),
      { role: 'tool', tool_call_id: 'a', content: 'one\n\n[Shot: in the next message from the user.]' },
      { role: 'tool', tool_call_id: 'b', content: 'two\n\nMore' },
      { role: 'assistant', content: 'I will look at the files.' },
      user([text(NOT_THE_USER), { type: 'image_url', image_url: { url: image.url } }]),
    ])
  })

  test("Responses, where only OpenAI's own takes an image in a result", async () => {
    const shot = { type: 'input_image', image_url: image.url, detail: 'auto' }
    const { input } = await sentTo({ api: 'responses' })
    expect(input[0].content[1]).toEqual({ type: 'input_file', filename: 'document.pdf', file_data: pdf.url })
    expect(input.at(-1)).toEqual(user([{ type: 'input_text', text: NOT_THE_USER }, shot]))
    const placed = withMediaPlaced(messages, { model: 'gpt-5' })
    expect(placed.slice(2)).toMatchObject([{ content: 'one\n\n[Shot: attached.]', parts: [image] }, { parts: [] }])
  })

  test('Anthropic', async () => {
    const source = (media_type, data) => ({ type: 'base64', media_type, data })
    const [task, , results] = (await sentTo({ api: 'anthropic' })).messages
    expect(task.content).toEqual([text(TASK), { type: 'document', source: source('application/pdf', 'BBBB') }])
    expect(results.content.map(({ content }) => content)).toEqual([
      [text('one\n\n[Shot: attached.]'), { type: 'image', source: source('image/png', 'AAAA') }],
      'two\n\nMore',
    ])
  })

  test('Gemini, with one response for each call', async () => {
    const shot = { inlineData: { mimeType: 'image/png', data: 'AAAA' } }
    const [task, , results] = (await sentTo({ api: 'gemini', model: 'gemini-3-pro' })).contents
    expect(task.parts[1]).toEqual({ inlineData: { mimeType: 'application/pdf', data: 'BBBB' } })
    expect(results.parts.map(({ functionResponse }) => functionResponse.parts)).toEqual([[shot], undefined])
    const older = (await sentTo({ api: 'gemini', model: 'gemini-2.5-flash' })).contents
    expect(older[2].parts.map(Object.keys)).toEqual([['functionResponse'], ['functionResponse']])
    expect(older.at(-1)).toEqual({ role: 'user', parts: [{ text: NOT_THE_USER }, shot] })
  })

  test('a languageModel', async () => {
    const sent = await sentTo({ api: 'anthropic' }, ({ url }) => ({
      languageModel: createAnthropic({ baseURL: `${url}/v1`, apiKey: 'key' })('claude-sonnet-4-6'),
    }))
    expect(sent.messages[0].content[1].type).toBe('document')
    expect(sent.messages.at(-1).content).toMatchObject([text(NOT_THE_USER), { source: { data: 'AAAA' } }])
  })
})

test("a user's next message stays after the files before it", async () => {
  const { ask, requests } = await serve('ok')
  await ask({ messages: [...messages, user('Stop')] })
  expect(requests[0].messages.at(-1).content.map(({ type, text }) => text ?? type)).toEqual([
    NOT_THE_USER,
    'image_url',
    'Stop',
  ])
})

test.each([
  [500, 'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj'],
  [400, 'this model does not support image input'],
  [400, 'facebook/opt-125m is not a multimodal model'],
  [400, 'Invalid content type. image_url is only supported by certain models.'],
  [400, 'messages[0]: unknown variant `image_url`, expected `text`'],
  [404, 'No endpoints found that support image input'],
])('%i "%s" says that the model cannot see, and is no outage', async (status, message) => {
  const { ask } = await serve({ status, body: { error: { message } } })
  await expect(ask({ messages })).rejects.toMatchObject({ kind: 'cannot_see', details: { retryable: false } })
})

test('a package that drops a file with a warning gives no answer', async () => {
  const warnings = [{ type: 'unsupported', feature: 'user message part type: file' }]
  const parts = [
    { type: 'stream-start', warnings },
    { type: 'finish', finishReason: 'stop', usage: {} },
  ]
  const doStream = async () => ({ stream: ReadableStream.from(parts) })
  const languageModel = { specificationVersion: 'v2', provider: 'own', modelId: 'm', doStream }
  const { ask } = await serve('unused', { languageModel })
  await expect(ask({ messages })).rejects.toMatchObject({ kind: 'cannot_see' })
  expect((await ask()).finish).toBe('stop')
})

test('a server that has counted fewer tokens than a document has words has cut it', () => {
  const request = { messages: [{ ...user('Read'), parts: [text('word '.repeat(5000))] }] }
  const check = (inputTokens) => () =>
    throwIfCutShort({ model: 'm', baseUrl: 'http://127.0.0.1/v1' }, request, { inputTokens })
  expect(check(4096)).toThrow('It read 4096 tokens, and was sent at least 5001 words.')
  expect(check(5020)).not.toThrow()
  expect(check(0)).not.toThrow()
})

test('so has one that counted fewer than the newest messages have, while older ones may come from a cache', () => {
  const long = user('word '.repeat(5000))
  const check = (messages) => () =>
    throwIfCutShort({ model: 'm', baseUrl: 'http://127.0.0.1/v1' }, { messages }, { inputTokens: 4096 })
  const reply = { role: 'assistant', content: 'Done', calls: [] }
  expect(check([long])).toThrow('cut the request short')
  expect(check([user('Go'), reply, { ...long, role: 'tool' }])).toThrow('cut the request short')
  expect(check([long, reply, user('Go on')])).not.toThrow()
})

test("the test kit's model is not taken to have cut a table of short numbers", async () => {
  const { default: model } = modelsForTest({ default: scripted(['Read']) }, false, { requests: [] })
  const messages = [{ ...user('Read'), parts: [text('1,2,3\n'.repeat(2000))] }]
  const { usage } = await (await serve('unused', model)).ask({ messages })
  expect(usage.inputTokens).toBeGreaterThan(2000)
  expect(() => throwIfCutShort(model, { messages }, usage)).not.toThrow()
})

const local = { baseUrl: 'http://127.0.0.1/v1' }
const sdk = (provider) => ({ languageModel: { provider } })
test.each([
  [{ model: 'gpt-5-mini' }, 'yes', true, 100],
  [{ model: 'gpt-4o' }, 'yes', true, 100],
  [{ model: 'o3-mini' }, 'no', false, 100],
  [{ model: 'claude-sonnet-4-5', api: 'anthropic' }, 'yes', true, 100],
  [{ model: 'gemini-2.5-flash', api: 'gemini' }, 'yes', true, 100],
  [
    { model: 'gemini-2.5-flash', baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai' },
    'yes',
    false,
    100,
  ],
  [{ model: 'deepseek-chat', baseUrl: 'https://api.deepseek.com' }, 'no', false, 20],
  [{ model: 'us.anthropic.claude-sonnet-4-5', ...sdk('amazon-bedrock') }, 'yes', false, 20],
  [{ model: 'gemini-2.5-pro', ...sdk('google.vertex.chat') }, 'yes', true, 100],
  [{ model: 'qwen', ...local }, 'yes', false, 20],
  [{ model: 'qwen', api: 'anthropic', ...local }, 'yes', false, 20],
  [{ model: 'qwen', accepts: ['pdf'], maxImages: 3, ...local }, 'no', true, 3],
  [{ model: 'gpt-5', redactPersonalData: true }, 'withheld', false, 100],
  [{ model: 'gpt-5', redactPersonalData: true, accepts: ['image', 'pdf'] }, 'yes', false, 100],
])('what %j can be sent', (model, images, pdf, maxImages) => {
  expect(sightOf(model)).toEqual({ images, pdf, maxImages })
})
