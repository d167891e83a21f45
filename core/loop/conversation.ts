// An agent's place in its loop. It is stored with the node's result, so a retry or a send-back goes on from it.

import { groupBy } from '../collections/group-by.js'
import type { FailureCode } from '../errors/failure.js'
import { digest } from '../values/digest.js'
import { asText, type Json, type JsonObject, jsonCopy } from '../values/json.js'
import type { DeadEnd } from './feedback.js'
import type { ToolCall, UserMessage } from './message.js'
import { BROWSER_TOOLS } from './names.js'

/**
 * A tool's answer: text (`json` if it prints some other value), or the key of the journal entry that holds it.
 * `editedArgs` are what the call ran with, if a person changed them.
 */
type Answer = ({ content: string; json?: true } | { ref: string }) & { editedArgs?: JsonObject }

/** `task` marks the prompt, `steering` what a person sent while the agent ran, and `aside` news of other runs. */
export type Said = Omit<UserMessage, 'parts'> & { task?: true; steering?: true; aside?: true }

/** A message on its way into the transcript. It is stored with the reply that it gets. */
export type Draft = Said | ({ role: 'tool'; callId: string; failed?: true; aside?: true } & Answer)

export type CallResult = {
  answer: Answer
  /** Equal for equal results. */
  identity: string
  failure?: { code: FailureCode; message: string }
  rejected?: true
  /** A person gave the answer in the tool's place. */
  skipped?: true
  /** A rule stopped it. */
  deadEnd?: DeadEnd
}

/**
 * Which of several identical calls this is. `place` is the id of the call in the transcript that its effect belongs
 * to, and `proposal` counts them all. Calls from format 1 have no place, and go by `effect`, which counts those made.
 */
export type Occurrence = { effect: number; proposal: number; place?: string | null }
export type OpenCall = ToolCall & { occurrence: Occurrence; result?: CallResult }

export type Stage =
  | { name: 'ask' }
  | { name: 'act'; calls: OpenCall[] }
  | { name: 'check'; output: Json; schemaProblem?: string }
  | { name: 'reflect' }

/** How much of its `limits` the agent has used. A retry or an approved escalation gives it a new allowance of them. */
export type Tally = {
  turns: number
  results: number
  toolFailures: number
  repeats: number
  reasks: number
  last?: string
}

export type Conversation = {
  /** The newest stored message. */
  head: string | null
  pending: Draft[]
  /** The serial of the visit in which its transcript began. A send-back carries a transcript into the next visit. */
  since?: number
  /** A digest of the prompt that the agent was last given. */
  task: string
  stage: Stage
  /** Counts the model's replies in this visit, across allowances. */
  position: number
  tally: Tally
  /** For each distinct call: the latest counts, and the place of one that failed and has not been tried again. */
  occurrences: Record<string, Occurrence>
  deadEnds: DeadEnd[]
  /** Where `reflect` may roll back to. No call has succeeded since. */
  good?: { head: string | null; pending: Draft[] }
  handoff?: string
  fence?: string[]
  lastResult?: Json
}

const INTERRUPTED_CALL: CallResult = {
  answer: { content: 'This call was interrupted, and it is not known whether it ran.' },
  identity: '',
  failure: { code: 'tool_failed', message: 'It was interrupted.' },
}

function freshTally(): Tally {
  return { turns: 0, results: 0, toolFailures: 0, repeats: 0, reasks: 0 }
}

export function say(conversation: Conversation, content: string): void {
  conversation.pending.push({ role: 'user', content })
}

export function startConversation(prompt: UserMessage): Conversation {
  return {
    head: null,
    pending: [{ ...prompt, task: true }],
    task: digest(prompt),
    stage: { name: 'ask' },
    position: 0,
    tally: freshTally(),
    occurrences: {},
    deadEnds: [],
  }
}

/** Moves the turn's results into the transcript, in the order of the calls. */
export function answerCalls(conversation: Conversation, calls: OpenCall[]): void {
  for (const call of calls) {
    const { id, result = INTERRUPTED_CALL } = call
    if (call.result === undefined) closeCall(conversation, calls, call, result)
    const { answer } = result
    const failed = result.failure !== undefined || result.rejected
    conversation.pending.push({ role: 'tool', callId: id, ...answer, ...(failed ? { failed: true } : {}) })
  }
  conversation.stage = { name: 'ask' }
}

export function showFeedback(conversation: Conversation, feedback: Json): void {
  if (conversation.stage.name === 'act') answerCalls(conversation, conversation.stage.calls)
  conversation.stage = { name: 'ask' }
  say(conversation, `Your work was sent back with this feedback:\n${asText(feedback)}`)
}

/** The conversation of a new visit that keeps the transcript of the last. */
export function continueConversation(last: Conversation, prompt: UserMessage, feedback: Json): Conversation {
  const earlier = jsonCopy(last)
  showFeedback(earlier, feedback)
  const next = {
    ...startConversation(prompt),
    head: earlier.head,
    since: earlier.since,
    handoff: earlier.handoff,
  }
  next.pending = next.task === earlier.task ? earlier.pending : earlier.pending.toSpliced(-1, 0, ...next.pending)
  return next
}

/** Gives a failed agent its limits again. Format 1 then counted its effects anew, and its calls are still found that way. */
export function renewAllowance(conversation: Conversation, cause: FailureCode): void {
  conversation.tally = freshTally()
  conversation.deadEnds = conversation.deadEnds.map((deadEnd) => ({ ...deadEnd, identity: '' }))
  if (cause !== 'check_failed' && cause !== 'stuck' && cause !== 'max_turns') return
  for (const occurrence of Object.values(conversation.occurrences)) occurrence.effect = 0
}

function identityOf({ name, args }: ToolCall): string {
  return digest(name, args)
}

/** Numbers a reply's calls. `counts` says which of them are worth remembering: reads are not. */
export function openCalls(
  conversation: Conversation,
  calls: ToolCall[],
  counts: (tool: string) => boolean,
  placed?: true,
): void {
  const opened = calls.map((call, index): OpenCall => {
    if (!counts(call.name)) return { ...call, occurrence: { effect: conversation.position, proposal: index } }
    const identity = identityOf(call)
    const last = conversation.occurrences[identity]
    const occurrence = { effect: (last?.effect ?? 0) + 1, proposal: (last?.proposal ?? 0) + 1 }
    conversation.occurrences[identity] = { ...occurrence }
    return {
      ...call,
      occurrence: { ...occurrence, place: placed && (last?.place === undefined ? call.id : last.place) },
    }
  })
  conversation.stage = { name: 'act', calls: opened }
}

/**
 * Gives a call its result. One that was rejected, skipped or failed hands its place on to the next identical call, so
 * that a failure which got through all the same is known by its key.
 */
export function closeCall(conversation: Conversation, calls: OpenCall[], call: OpenCall, result: CallResult): void {
  call.result = result
  const latest = conversation.occurrences[identityOf(call)]
  if (latest === undefined || (result.failure === undefined && !result.rejected && !result.skipped)) return
  latest.effect = Math.max(0, latest.effect - 1)
  const twins = calls.slice(calls.indexOf(call) + 1).filter((later) => identityOf(later) === identityOf(call))
  for (const later of twins) later.occurrence.effect--
  const heir = twins[0]?.occurrence ?? latest
  // A call without a place hands on that it has none.
  heir.place = call.occurrence.place ?? null
}

/**
 * The calls of a turn that may run side by side. Identical effects take turns, as each one's number depends on the
 * last, and so do the calls that work on the browser's page.
 */
export function lanesOf(conversation: Conversation, calls: OpenCall[]): OpenCall[][] {
  const laneOf = (call: OpenCall): string => {
    if (BROWSER_TOOLS.includes(call.name)) return 'browser'
    return identityOf(call) in conversation.occurrences ? identityOf(call) : call.id
  }
  return [...groupBy(calls, laneOf).values()]
}

export function progressOf(conversation: Conversation): JsonObject {
  return {
    turns: conversation.tally.turns,
    checkedResults: conversation.tally.results,
    tried: conversation.deadEnds.map((deadEnd) => deadEnd.summary),
    lastResult: conversation.lastResult ?? null,
  }
}
