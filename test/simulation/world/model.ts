// Stands in for the model gateway. A reply depends on nothing but the conversation and the outside world.

import { mintCallId } from '../../../harness/models/call-id.js'
import { pairingProblem } from '../../../harness/models/conversation.js'
import { ModelError } from '../../../harness/models/types.js'
import { current } from '../clock.js'
import { hashOf } from '../random.js'

const USAGE = { inputTokens: 10, cachedInputTokens: 0, outputTokens: 5 }

/** A graph is called with the same arguments every time, and has to run every time. */
function argsFor(tool, { at, n, mode }, place, turn) {
  if (tool === 'ask_user') return { question: `${at} ${n}, in turn ${turn}.${place}?` }
  return tool.startsWith('graph.')
    ? { at: `${at}/${tool}`, n: hashOf(at) % 5 }
    : { at: `${at}/${place}`, n, turn, mode }
}

function listen({ world }, runId, messages) {
  const calls = messages.flatMap((message) => message.calls ?? [])
  for (const { role, callId, content } of messages) {
    world.heard.add(content)
    if (role !== 'tool' || !content.startsWith('{') || world.confirmed.has(callId)) continue
    world.confirmed.set(callId, { runId, ...calls.find(({ id }) => id === callId) })
  }
}

/**
 * The agent's instructions list the tools to call in each turn. It goes through them after each word from the user,
 * unless its mode is `once`.
 */
export async function complete(_, { instructions, messages, callIdSeed }, { signal }) {
  const { clock, world } = current
  const { turns, mode } = JSON.parse(instructions)
  const [at, n] = messages.findLast(({ content }) => content.startsWith('job/')).content.split(' ')
  const gist = hashOf(messages.map(({ content }) => (content.startsWith('Error') ? '' : content.slice(0, 200))))
  const told = messages.flatMap(({ role, callId }) => (role === 'tool' ? [callId] : []))
  const { runId } = world.noteCall(callIdSeed, JSON.stringify(['model', at, gist]), { told })
  listen(current, runId, messages)
  await clock.pass()
  signal.throwIfAborted()
  const problem = pairingProblem(messages)
  if (problem) throw new Error(problem)
  if (world.refuses(mode, gist)) throw new ModelError('quota', 'The model is down.', { retryable: false, usage: USAGE })

  const since = mode === 'once' ? messages : messages.slice(messages.findLastIndex(({ role }) => role === 'user'))
  const calls = (turns[since.filter(({ role }) => role === 'assistant').length] ?? []).map((name, place) => ({
    id: mintCallId(callIdSeed, place),
    name,
    args: argsFor(name, { at, n: Number(n), mode }, place, messages.length),
  }))
  const message = { role: 'assistant', content: calls.length > 0 ? '' : JSON.stringify({ n: gist % 5 }), calls }
  return { message, finish: calls.length > 0 ? 'tool_calls' : 'stop', usage: USAGE, repairs: [] }
}
