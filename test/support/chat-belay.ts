// A Belay with a graph that chats, and the AI SDK's own client for it. The model is scripted.

import { randomUUID } from 'node:crypto'
import { Chat } from '@ai-sdk/react'
import {
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
} from 'ai'
import { beforeAll, beforeEach } from 'vitest'
import { agentGraph } from './agent-script.js'
import { eventually } from './api-client.js'
import { spyTool, useBelay } from './belay.js'
import { ALL_ROLES, clientOf, key } from './keys.js'

export const INSTRUCTIONS = 'Secret instructions.'
export const chatGraph = (fields = {}, graph = {}) =>
  agentGraph(
    {
      instructions: INSTRUCTIONS,
      prompt: '${{ input.message }}',
      tools: ['refund', 'book', 'lookup', 'ask_user'],
      ...fields,
    },
    { serve: ['chat'], ...graph },
  )

/** A reply that stops after `first` until `held` opens. With `end: 'reset'`, the connection then breaks. */
export function slowly(first, held, rest = '', end = 'done') {
  const chunk = (delta, reason = null) => ({ choices: [{ index: 0, delta, finish_reason: reason }] })
  async function* chunks() {
    yield chunk({ role: 'assistant', content: first })
    await held
    if (end === 'done') yield* [chunk({ content: rest }), chunk({}, 'stop')]
  }
  return { chunks: chunks(), end }
}

/** What a page would show of each message. */
export const screenOf = ({ messages }) =>
  messages.map(({ parts }) =>
    parts
      .map((part) => part.text ?? part.data?.text ?? (part.toolName && `[${part.toolName} ${part.state}]`))
      .filter(Boolean)
      .join(' '),
  )

/** `refund` is for staff to decide, and `book` for the customer. */
export function useChatBelay() {
  const tools = {
    refund: spyTool('refund', 'irreversible'),
    book: spyTool('book', 'irreversible'),
    lookup: spyTool('lookup', 'read'),
  }
  const belay = useBelay({
    tools: Object.values(tools).map(({ definition }) => definition),
    policies: [{ tool: 'book', gate: { approvers: ['chat'] } }],
    keys: [key('ops', ALL_ROLES), key('shop', ['chat', 'delegate']), key('app', ['submit', 'chat', 'delegate'])],
    selfApproval: false,
    api: { cors: ['https://shop.example'] },
  })
  beforeAll(() => belay.upload(chatGraph(), 'support'))
  beforeEach(() => {
    for (const tool of Object.values(tools)) tool.reset()
  })

  function customer(user = randomUUID(), { graph = 'support', id = 'help' } = {}) {
    const headers = { authorization: 'Bearer shop-secret', 'belay-user': user }
    const [api, client] = [`/v1/chat/${graph}`, clientOf(belay, 'shop', { user })]
    const newChat = (messages = []) =>
      new Chat({
        id,
        messages,
        transport: new DefaultChatTransport({ api: belay.url + api, headers }),
        sendAutomaticallyWhen: (state) =>
          lastAssistantMessageIsCompleteWithApprovalResponses(state) ||
          lastAssistantMessageIsCompleteWithToolCalls(state),
      })
    const stored = (query = '') => client.get(`${api}/${id}/messages${query}`)
    return {
      user,
      headers,
      client,
      stored,
      chat: newChat(),
      reload: async () => newChat((await stored()).messages),
      post: (message, query = '') => client.request('POST', api + query, { id, messages: [message] }),
      runs: async () => (await belay.all(`/v1/runs?owner=user:${user}`)).toReversed(),
    }
  }
  return { belay, customer, ...tools }
}

export const said = (text, id = randomUUID()) => ({ id, role: 'user', parts: [{ type: 'text', text }] })
export const atRest = (chat, status = 'done') =>
  eventually(() => chat.status === 'ready' && chat.lastMessage.metadata?.status === status)
