// Replays recorded conversations of an airline's support agent (Sierra's tau-bench, MIT). The recorded replies are
// served as the model and the recorded results as the tools. AIRLINE_CONVERSATIONS says how many, up to 100.

import { existsSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import rules from '../../examples/airline/rules.js'
import { useBelay } from '../support/belay.js'

const FOLDER = fileURLToPath(new URL('../../../shared/data/airline/', import.meta.url))
const present = existsSync(FOLDER)
if (!present) console.warn(`The airline recordings are skipped, as ${FOLDER} is absent.`)

const LANES = [0, 1, 2, 3]
const CHANGES_A_BOOKING = /^(book|cancel|update|send)_/
const read = (name) => (present ? readFileSync(FOLDER + name, 'utf8') : '')
const policy = read('policy.md')
const recordings = read('conversations.jsonl')
  .split('\n')
  .filter(Boolean)
  .map((line) => JSON.parse(line))
const all = recordings.map(({ messages }) => messages)
const wanted = Number(process.env.AIRLINE_CONVERSATIONS ?? 10)
const chosen = all.filter((_, index) => (index * wanted) % all.length < wanted)
const callsIn = (messages) =>
  messages
    .flatMap((message) => message.tool_calls ?? [])
    .map(({ function: call }) => ({ name: call.name, args: JSON.parse(call.arguments) }))
const changesIn = (messages) => callsIn(messages).filter(({ name }) => CHANGES_A_BOOKING.test(name))

/** A message without its call ids. */
function gist(message) {
  return { role: message.role, content: message.content ?? '', calls: callsIn([message]) }
}

function parsed(text) {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

const wentThrough = (result) => !result.startsWith('Error')

/** The names of the rules that refuse a conversation's first wrong change, by the rules' own functions. */
function firstRefusal(messages) {
  const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content)
  const calls = callsIn(messages).map(({ name, args }, index) => ({ tool: name, args, result: parsed(results[index]) }))
  for (const [index, { tool, args }] of calls.entries()) {
    const input = { args, calls: calls.slice(0, index) }
    const refusing = rules.filter((rule) => rule.tool === tool && rule.require(input) !== true)
    if (refusing.length > 0 && wentThrough(results[index])) return refusing.map(({ name }) => name)
  }
  return []
}

describe.skipIf(!present)('recorded airline conversations', () => {
  /** By lane: the conversation that it is replaying. A lane is known to the model by name, and to tools by its node. */
  const replays = {}
  const tools = [...new Set(callsIn(all.flat()).map(({ name }) => name))].map((name) => ({
    name,
    description: name,
    input: { type: 'object' },
    risk: CHANGES_A_BOOKING.test(name) ? 'irreversible' : 'read',
    run(args, { node }) {
      const replay = replays[node]
      replay.ran.push({ name, args })
      if (CHANGES_A_BOOKING.test(name)) replay.steps.push({ ran: { name, args } })
      return replay.messages.filter(({ role }) => role === 'tool')[replay.ran.length - 1].content
    },
  }))
  const belay = useBelay((baseUrl) => ({
    tools,
    models: Object.fromEntries(LANES.map((lane) => [`lane${lane}`, { baseUrl, model: `lane${lane}` }])),
  }))

  async function replay(lane, messages, thread) {
    const state = { messages, ran: [], steps: [], requests: [] }
    replays[lane] = state
    for (const { content } of messages.filter(({ role }) => role === 'user')) {
      const { id } = await belay.post('/v1/runs', { graph: lane, thread, input: { content } })
      let run = await belay.settled(id)
      for (; run.status === 'waiting'; run = await belay.settled(id)) {
        const [approval] = await belay.pending(id)
        state.steps.push({ approved: { name: approval.tool, args: approval.args } })
        await belay.decide(approval)
      }
      expect(run.error).toBeNull()
    }

    // A request follows each message of the customer or a tool, and holds the whole recording up to there.
    const recorded = [{ role: 'system', content: policy }, ...messages].map(gist)
    expect(state.requests).toEqual(
      recorded.flatMap(({ role }, index) => (role === 'user' || role === 'tool' ? [recorded.slice(0, index + 1)] : [])),
    )
    expect(state.ran).toEqual(callsIn(messages))
    expect(state.steps).toEqual(changesIn(messages).flatMap((call) => [{ approved: call }, { ran: call }]))
    return { requests: state.requests.length, changes: state.steps.length / 2 }
  }

  const agentOn = (lane) => ({
    type: 'agent',
    model: lane,
    instructions: policy,
    prompt: '${{ input.content }}',
    memory: 'thread',
    tools: tools.map(({ name }) => name),
  })

  function replyOf(recorded = { content: 'Goodbye.' }) {
    const calls = (recorded.tool_calls ?? []).map(({ id, function: call }) => ({
      id,
      name: call.name,
      args: call.arguments,
    }))
    return { text: recorded.content ?? '', calls }
  }

  test('every request matches the recording, and each booking change waits for approval and runs once', {
    timeout: 900_000,
  }, async () => {
    belay.script = ({ model, messages }) => {
      const replaying = replays[model]
      replaying.requests.push(messages.map(gist))
      // Some recordings stop without a closing reply.
      return replyOf(replaying.messages[messages.length - 1])
    }
    const queue = [...chosen.entries()]
    const totals = { conversations: 0, requests: 0, changes: 0 }
    await Promise.all(
      LANES.map((lane) => `lane${lane}`).map(async (lane) => {
        await belay.upload({ name: lane, nodes: { [lane]: { ...agentOn(lane), limits: { turns: 50 } } } })
        for (let next = queue.shift(); next; next = queue.shift()) {
          const { requests, changes } = await replay(lane, next[1], `conversation-${next[0]}`)
          Object.assign(totals, {
            conversations: totals.conversations + 1,
            requests: totals.requests + requests,
            changes: totals.changes + changes,
          })
          belay.model.requests.length = 0
        }
      }),
    )
    console.info('Replayed:', totals)
    expect(totals).toMatchObject({
      conversations: wanted,
      changes: wanted === 100 ? 149 : changesIn(chosen.flat()).length,
    })
  })

  test("the example's rules refuse a change in 19 of the 69 failed conversations, and in none of the 31 rewarded", () => {
    const stopped = (reward) =>
      recordings.filter((each) => each.reward === reward && firstRefusal(each.messages).length > 0).length
    expect([stopped(0), stopped(1)]).toEqual([19, 0])
  })

  /** Ends at the first refused change that went through in the recording, as the rest would have gone otherwise. */
  async function replayUnderRules(lane, messages, thread) {
    const state = { messages, served: 0, stopped: false }
    replays[lane] = state
    for (const { content } of messages.filter(({ role }) => role === 'user')) {
      const { id } = await belay.post('/v1/runs', { graph: `${lane}-ruled`, thread, input: { content } })
      let run = await belay.settled(id)
      for (; run.status === 'waiting'; run = await belay.settled(id)) await belay.decideNext(id)
      expect(run.error).toBeNull()
      if (state.stopped) return (await belay.events(id, 'tool.denied')).at(-1).data.rules.map(({ name }) => name)
    }
    return []
  }

  test('in force, they refuse the same changes', { timeout: 900_000 }, async () => {
    const run = (_, { node }) => parsed(replays[node].messages[replays[node].served + 1].content)
    await belay.restartWorker({ change: { policies: rules, tools: tools.map((tool) => ({ ...tool, run })) } })
    belay.script = ({ model, messages }) => {
      const state = replays[model]
      state.served = messages.length - 1
      const { role, content } = messages.at(-1)
      const isRefusal = role === 'tool' && content.startsWith('FAILED')
      state.stopped ||= isRefusal && wentThrough(state.messages[state.served - 1].content)
      return replyOf(state.stopped ? undefined : state.messages[state.served])
    }
    const isSampled = ({ task, trial }) => ['0.0', '5.1', '20.1', '22.0'].includes(`${task}.${trial}`)
    const queue = recordings.filter((each) => wanted === 100 || isSampled(each))
    const totals = { failed: 0, rewarded: 0 }
    await Promise.all(
      LANES.map((lane) => `lane${lane}`).map(async (lane) => {
        const limits = { turns: 50, repeats: 50, toolFailures: 50 }
        await belay.upload({ name: `${lane}-ruled`, nodes: { [lane]: { ...agentOn(lane), limits } } })
        for (let next = queue.shift(); next; next = queue.shift()) {
          const { task, trial, reward, messages } = next
          const refusing = await replayUnderRules(lane, messages, `ruled-${task}-${trial}`)
          expect(refusing, `task ${task}, trial ${trial}`).toEqual(firstRefusal(messages))
          if (refusing.length > 0) totals[reward ? 'rewarded' : 'failed']++
          belay.model.requests.length = 0
        }
      }),
    )
    console.info('Conversations with a refused change:', totals)
    expect(totals).toEqual(wanted === 100 ? { failed: 19, rewarded: 0 } : { failed: 2, rewarded: 0 })
  })
})
