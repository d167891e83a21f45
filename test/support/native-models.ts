// Scripted servers on loopback for Anthropic's and Gemini's own APIs. They refuse what those are documented to refuse.
//
// `script(body, { headers, url })` returns text, `{ thinking?, text?, calls?, usage?, finish? }`, or a raw answer as in
// scripted-model.ts. `usage` is `{ input, cached, written, output }`, where `input` is what no cache had a part in.

import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text as readText } from 'node:stream/consumers'
import { send } from './scripted-model.js'

const USAGE = { input: 10, cached: 0, written: 0, output: 5 }
const hash = (value) => createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 20)

export const withoutMarkers = (text) => text.replaceAll(',"cache_control":{"type":"ephemeral"}', '')

async function start(script, api) {
  const [requests, texts] = [[], []]
  const server = createServer(async (request, response) => {
    if (request.method === 'GET') return send(response, { body: api.listing })
    const text = await readText(request)
    const body = JSON.parse(text)
    requests.push(body)
    texts.push(text)
    try {
      const objection = api.objection(body, request)
      if (objection) return send(response, { status: 400, body: api.error(objection) })
      const answer = await script(body, { headers: request.headers, url: request.url })
      const reply = typeof answer === 'string' ? { text: answer } : answer
      const isRaw = ['status', 'body', 'chunks'].some((key) => key in reply)
      const chunks = isRaw ? undefined : api.chunks({ ...reply, usage: { ...USAGE, ...reply.usage } }, body)
      send(response, { end: 'close', ...(isRaw ? reply : { chunks }) })
    } catch (error) {
      send(response, { status: 400, body: api.error(`The script threw: ${error?.stack ?? error}`) })
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** The requests as they came, byte for byte. */
    texts,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve))
      server.closeAllConnections()
      await closed
    },
  }
}

/** A signature covers its thinking, and everything that came before its message. */
function signatureOf(thinking, { tools, system, messages }, index) {
  return `${hash(thinking)}.${hash(withoutMarkers(JSON.stringify([tools, system, messages.slice(0, index)])))}`
}

const anthropic = {
  listing: { data: [{ id: 'claude-test' }] },
  error: (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } }),
  objection(body, { url, headers }) {
    const { messages, tools = [], thinking = {} } = body
    if (url !== '/v1/messages' || !headers['anthropic-version']) return 'Wrong path, or no version'
    if (!(body.max_tokens > (thinking.budget_tokens ?? 0))) return 'max_tokens must be greater than budget_tokens'
    if (JSON.stringify(body).split('"cache_control"').length > 5) return 'A maximum of 4 blocks with cache_control'
    if (body.tool_choice && tools.length === 0) return 'tool_choice may only be specified while providing tools'
    if (thinking.type === 'enabled' && body.tool_choice?.type === 'any') return 'Thinking may not force tool use'
    const mayDrop = thinking.block_binding && headers['anthropic-beta']?.includes('thinking-binding-controls')
    for (const [index, { role, content }] of messages.entries()) {
      const called = (messages[index - 1]?.content ?? []).filter(({ type }) => type === 'tool_use')
      if (called.some(({ id }, place) => content[place]?.tool_use_id !== id)) return 'Tool results must come first'
      if (content.length === 0 || content.some(({ text }) => text?.trim() === '')) return `Empty ${role} content`
      for (const block of content.filter(({ type }) => type === 'thinking')) {
        const expected = signatureOf(block.thinking, body, index)
        if (block.signature.split('.')[0] !== expected.split('.')[0]) return 'Invalid signature in thinking block'
        if (block.signature !== expected && !mayDrop) return 'The thinking block is bound to another conversation'
      }
    }
    return undefined
  },
  chunks({ thinking, text, calls = [], usage, finish }, body) {
    const signature = signatureOf(thinking ?? '', body, body.messages.length)
    const thought = [
      { type: 'thinking', thinking: '' },
      { type: 'thinking_delta', thinking },
      { type: 'signature_delta', signature },
    ]
    const blocks = [
      ...(thinking === undefined ? [] : [thought]),
      ...(text
        ? [
            [
              { type: 'text', text: '' },
              { type: 'text_delta', text },
            ],
          ]
        : []),
      ...calls.map(({ name, args = {} }, index) => [
        { type: 'tool_use', id: `toolu_${index}`, name, input: {} },
        { type: 'input_json_delta', partial_json: typeof args === 'string' ? args : JSON.stringify(args) },
      ]),
    ]
    const read = {
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cached,
      cache_creation_input_tokens: usage.written,
    }
    return [
      { type: 'message_start', message: { id: 'msg', model: body.model, usage: { ...read, output_tokens: 1 } } },
      ...blocks.flatMap(([content_block, ...deltas], index) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason: finish ?? (calls.length > 0 ? 'tool_use' : 'end_turn') },
        usage: { output_tokens: usage.output },
      },
      { type: 'message_stop' },
    ]
  },
}

export const GEMINI_SIGNATURE = 'c2lnbmVkIGJ5IGdlbWluaQ=='

const gemini = {
  listing: { models: [{ name: 'models/gemini-3-test' }] },
  error: (message) => ({ error: { code: 400, status: 'INVALID_ARGUMENT', message } }),
  objection({ contents }, { url }) {
    if (!/^\/v1beta\/models\/[\w.-]+:streamGenerateContent\?alt=sse$/.test(url)) return 'Wrong path'
    for (const [index, { parts }] of contents.entries()) {
      if (parts.length === 0) return 'contents.parts must not be empty'
      const calls = parts.filter((part) => part.functionCall)
      if (calls.length === 0) continue
      const isSigned = [GEMINI_SIGNATURE, 'skip_thought_signature_validator'].includes(calls[0].thoughtSignature)
      if (!isSigned && !url.includes('/gemini-2')) return 'Function call is missing a thought_signature'
      const results = contents[index + 1]?.parts.map((part) => part.functionResponse?.name)
      if (String(results) !== String(calls.map((part) => part.functionCall.name))) return 'Each call needs its response'
    }
    return undefined
  },
  chunks({ thinking, text, calls = [], usage, finish = 'STOP' }) {
    const parts = [
      ...(thinking ? [{ text: thinking, thought: true }] : []),
      ...(text ? [{ text }] : []),
      ...calls.map(({ name, args = {} }, index) => ({
        functionCall: { name, args },
        ...(index === 0 && { thoughtSignature: GEMINI_SIGNATURE }),
      })),
    ]
    const usageMetadata = {
      promptTokenCount: usage.input + usage.cached,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output - 1,
      thoughtsTokenCount: 1,
    }
    return [
      ...parts.map((part) => ({ candidates: [{ content: { role: 'model', parts: [part] } }] })),
      { candidates: [{ content: { role: 'model', parts: [{ text: '' }] }, finishReason: finish }], usageMetadata },
    ]
  },
}

export const NATIVE_SERVERS = {
  anthropic: (script) => start(script, anthropic),
  gemini: (script) => start(script, gemini),
}
