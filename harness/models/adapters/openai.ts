import { type Adapter, readReply } from '../adapter.js'
import { ChatReader } from '../openai/chat-reply.js'
import { chatRequest } from '../openai/chat-request.js'
import { ResponsesReader } from '../openai/responses-reply.js'
import { responsesRequest } from '../openai/responses-request.js'
import { exchange, openAiEndpoint } from '../openai/transport.js'
import { isOpenAi } from '../provider.js'

/** OpenAI's Chat Completions API, as the many compatible servers speak it. */
export const chat: Adapter = {
  ask: (call) => readReply(exchange(call, '/chat/completions', chatRequest(call)), new ChatReader(), call),
  listing: (model) => ({ endpoint: openAiEndpoint(model), path: '/models' }),
}

/** OpenAI's Responses API. */
export const responses: Adapter = {
  ask(call) {
    const reader = new ResponsesReader(isOpenAi(call.provider) ? undefined : call.outputCap)
    return readReply(exchange(call, '/responses', responsesRequest(call)), reader, call)
  },
  listing: (model) => ({ endpoint: openAiEndpoint(model), path: '/models' }),
}
