// Decides what an agent does next: where it starts from, and whether it goes on, is corrected or stops after a turn.

import type { AgentStep } from '../compile/plan.js'
import type { Frame } from '../engine/state.js'
import type { FailureCode } from '../errors/failure.js'
import { digest } from '../values/digest.js'
import { asText, type Json } from '../values/json.js'
import { abridge } from '../values/text.js'
import {
  answerCalls,
  type Conversation,
  continueConversation,
  type OpenCall,
  renewAllowance,
  say,
  showFeedback,
  startConversation,
  type Tally,
} from './conversation.js'
import { deadEndOf, describeMiss, feedbackOn, fencePaths, listDeadEnds, type Miss } from './feedback.js'
import type { UserMessage } from './message.js'

export type Stop = { code: FailureCode; message: string; reason?: string }
type Settings = Pick<AgentStep, 'limits' | 'reflect'>

const MAX_REASKS = 2
const FAILED_CALLS_BEFORE_REFLECTING = 2
const LAST_RESULT_LENGTH = 2000

export function beforeTurn({ tally }: Conversation, { limits }: Settings): Stop | undefined {
  if (tally.turns < limits.turns) return undefined
  return { code: 'max_turns', message: `The agent used all ${limits.turns} turns without a result that passed.` }
}

function markGood(conversation: Conversation, settings: Settings): void {
  if (settings.reflect) conversation.good = { head: conversation.head, pending: [...conversation.pending] }
}

/** A turn of several different calls counts as one call, so that asking for the same pair again and again is stuck too. */
function countRepeats(tally: Tally, calls: OpenCall[]): void {
  const distinct = new Set(calls.map(({ name, args, result }) => digest(name, args, result?.identity)))
  const identity = digest([...distinct].sort())
  tally.repeats = (identity === tally.last ? tally.repeats : 0) + (distinct.size === 1 ? calls.length : 1)
  tally.last = identity
}

export function afterCalls(conversation: Conversation, calls: OpenCall[], settings: Settings): Stop | undefined {
  const { tally } = conversation
  const { limits } = settings
  answerCalls(conversation, calls)
  // Only now, so that what each call is told does not depend on which of the turn's calls ended first.
  for (const deadEnd of calls.flatMap(({ result }) => result?.deadEnd ?? []))
    if (!conversation.deadEnds.some(({ identity }) => identity === deadEnd.identity))
      conversation.deadEnds.push(deadEnd)

  const failuresBefore = tally.toolFailures
  for (const { result } of calls) tally.toolFailures = result?.failure === undefined ? 0 : tally.toolFailures + 1
  countRepeats(tally, calls)
  if (calls.some((call) => call.result?.failure === undefined)) markGood(conversation, settings)

  const last = calls.at(-1)
  // Calls that failed side by side are one mistake until the agent has seen the errors.
  const wasWarned = tally.toolFailures > calls.length || limits.toolFailures === 1
  if (last?.result?.failure !== undefined && tally.toolFailures >= limits.toolFailures && wasWarned) {
    const { code, message } = last.result.failure
    return { code, message: `${tally.toolFailures} tool calls failed in a row. The last, to ${last.name}: ${message}` }
  }
  if (tally.repeats > limits.repeats) {
    return {
      code: 'stuck',
      message: `The agent called ${last?.name} ${tally.repeats} times in a row with the same result.`,
    }
  }
  const crossed = tally.toolFailures >= FAILED_CALLS_BEFORE_REFLECTING && tally.toolFailures > failuresBefore
  if (settings.reflect && crossed) conversation.stage = { name: 'reflect' }
  return undefined
}

/** The feedback is queued even when the agent stops, so that a new allowance starts from it. */
export function afterMiss(conversation: Conversation, miss: Miss, result: Json, settings: Settings): Stop | undefined {
  const deadEnd = deadEndOf(miss, result)
  const repeated = conversation.deadEnds.some((earlier) => earlier.identity === deadEnd.identity)
  say(conversation, feedbackOn(miss, conversation.deadEnds))
  conversation.deadEnds.push(deadEnd)
  conversation.lastResult = abridge(asText(result), LAST_RESULT_LENGTH)
  conversation.fence = fencePaths(miss.fence)
  conversation.stage = { name: 'ask' }
  conversation.tally.results++
  conversation.tally.repeats = 0

  if (repeated) return { code: 'stuck', message: `The same check failed twice in the same way. ${describeMiss(miss)}` }
  if (conversation.tally.results >= settings.limits.attempts)
    return { code: 'check_failed', message: describeMiss(miss) }
  if (settings.reflect) conversation.stage = { name: 'reflect' }
  return undefined
}

const UNUSABLE = {
  length: {
    ask: 'Your reply was cut off at the output limit, and nothing in it was carried out. Reply again, more briefly.',
    reason: 'truncated',
    message: 'The replies keep being cut off at the output limit. Raise the maxOutputTokens of the model.',
  },
  text_tool_call: {
    ask: 'You wrote a tool call as text, so it did not run. Make it as a real tool call.',
    reason: 'text_tool_call',
    message:
      'The model keeps writing tool calls as text. Turn on the tool parser of its server (vLLM: ' +
      '--enable-auto-tool-choice --tool-call-parser; llama.cpp: --jinja), or set parseTextToolCalls on the model.',
  },
  bad_tool_call: {
    ask: 'Your tool call was not valid, so it did not run. Call an offered tool, with arguments that meet its schema.',
    reason: 'bad_tool_call',
    message: 'The model keeps making tool calls that its provider refuses.',
  },
  empty: {
    ask: 'Your reply was empty. Reply with your result, or call a tool.',
    reason: 'empty_reply',
    message: 'The model keeps giving replies that are empty or hold only reasoning.',
  },
} as const

/** A reply that is neither a result nor tool calls. `problem` is what the provider found wrong with it. */
export type UnusableReply = { finish: keyof typeof UNUSABLE | 'paused'; problem?: string }

export function afterUnusableReply(conversation: Conversation, { finish, problem }: UnusableReply): Stop | undefined {
  // A paused turn goes on without a new message. The limit on turns ends one that pauses for ever.
  if (finish === 'paused') return undefined
  const { ask, reason, message } = UNUSABLE[finish]
  const detail = problem === undefined ? '' : ` The provider said: ${problem}`
  say(conversation, ask + detail)
  if (++conversation.tally.reasks <= MAX_REASKS) return undefined
  return { code: 'model_failed', message: message + detail, reason }
}

/** `steering` is what people have said since the last good turn, which a rollback must not drop. */
export type Reflection = { choice: 'continue' | 'replan' | 'rollback'; note: string; steering?: string[] }

export function afterReflection(conversation: Conversation, { choice, note, steering = [] }: Reflection): void {
  conversation.stage = { name: 'ask' }
  if (choice === 'replan') say(conversation, `Change your plan. ${note}`)
  if (choice !== 'rollback' || conversation.good === undefined) return
  conversation.head = conversation.good.head
  conversation.pending = [...conversation.good.pending]
  for (const content of steering) conversation.pending.push({ role: 'user', content, steering: true })
  const deadEnds = listDeadEnds(conversation.deadEnds)
  say(conversation, `An attempt from this point led nowhere and was dropped. ${note}\nDEAD ENDS:${deadEnds}`)
}

/**
 * The conversation that an agent goes on with, which is left in its frame. Only an agent that was sent back, and so
 * has `feedback`, keeps the transcript of its last visit. One whose inputs changed starts afresh.
 */
export function resumeConversation(step: AgentStep, frame: Frame, prompt: UserMessage, feedback?: Json): Conversation {
  const { earlier, renewal } = frame
  if (frame.conversation === undefined) {
    const continues = feedback !== undefined && earlier !== undefined
    frame.conversation = continues ? continueConversation(earlier, prompt, feedback) : startConversation(prompt)
    markGood(frame.conversation, step)
  }
  if (renewal !== undefined) renewAllowance(frame.conversation, renewal.cause.code)
  if (renewal?.feedback !== undefined) {
    showFeedback(frame.conversation, renewal.feedback)
    markGood(frame.conversation, step)
  }
  delete frame.earlier
  delete frame.renewal
  return frame.conversation
}
