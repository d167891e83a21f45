// The contract between workflows and activities. Users' values are packed in it: see core/values/stored.ts.

import type { UndoCall } from '../core/compile/plan.js'
import type { ArgsOf, Computation } from '../core/computations/index.js'
import type { WorkspaceRef } from '../core/computations/workspace-source.js'
import type { Approval, RejectionResult } from '../core/contract/approval.js'
import type { Stale } from '../core/effects/stale.js'
import type { Position, Tail } from '../core/engine/log.js'
import type { Ending, Interrupted, Interruption } from '../core/engine/outcome.js'
import type { Program } from '../core/engine/program.js'
import type { Inbox, Site } from '../core/engine/site.js'
import type { RunState } from '../core/engine/state.js'
import type { Failure, FailureCode } from '../core/errors/failure.js'
import type { GateSource } from '../core/gate/terms.js'
import type { Account } from '../core/loop/budget.js'
import type { Draft, Occurrence } from '../core/loop/conversation.js'
import type { Reflection, UnusableReply } from '../core/loop/decide.js'
import type { NamedFile, ToolCall } from '../core/loop/message.js'
import type { Breach } from '../core/rules/judge.js'
import type { Viewpoint } from '../core/rules/viewpoint.js'
import type { Json, JsonObject } from '../core/values/json.js'

/** Comes first in every call after `begin`. The call stores `tail` before it acts. An ended run has no passes. */
export type Envelope = { runId: string; execution: string; pass: number | 'ended'; tail: Tail } & Ticket

/** `ticket` names the call in a line, should it have to wait in one. `invited` says that it has, and was told to come. */
export type Ticket = { ticket?: string; invited?: true }

/** What any call may answer, in place of its own reply. */
export type Queued = { status: 'queued' }

/** A `decision` signal that did not come through the API. `id` is the same when a reset delivers it again. */
export type RawSignal = { id: string; payload: Json }

export type PauseState = { paused: boolean; version: number }

export type BeginInput = {
  runId: string
  /** The Temporal run id that the workflow was started under. Another one means that it was reset. */
  startedAs: string
  /** The execution that continued as this one. */
  continuedFrom?: string
}

export type Opening = {
  status: 'open'
  runId: string
  /** The Temporal run id that the run now belongs to. */
  execution: string
  pass: number
  attempt: number
  input: Json
  program: Program
  /** The fold of the log up to `position`, in the shape of `stateVersion`. */
  state: RunState
  stateVersion: number
  position: Position
  inbox: Inbox
  /** The tickets of the calls that are waiting in a line. */
  queued: string[]
  /** What is left of the run's time budget, if it has one. */
  timeLeftMs?: number
  pause: PauseState
  heartbeatTimeoutMs: number
  continueAsNewAfter?: number
}

/** `execution` is the Temporal run that recorded the ending. With `aftermath`, effects are left to see to. */
export type Closing = { ending: Ending; execution: string; aftermath?: boolean }

export type Ended = { status: 'ended'; heartbeatTimeoutMs?: number } & Closing

/** What every model and tool call says about itself. */
export type Call = {
  site: Site
  /** Tells it from the other calls of the same attempt. */
  position: string
  /** Tries before a failure is final. */
  attempts: number
  /** The graph has not set `attempts`, so a model call may wait for a provider that is down. */
  patient?: boolean
  accounts: Account[]
  workspace?: WorkspaceRef
}

export type Fault = { status: 'failed'; code: FailureCode; message: string } & Pick<Failure, 'reason' | 'budget'>
export type ModelFault = Fault & { fallback?: string }
/** Nothing happens until one of the topics is woken or the time has passed. Then the same call is made again. */
export type Waiting = { status: 'waiting'; topic: string; ms?: number; also?: string[] }
/** Asks a waiting call to give up, unless its answer has come. */
export type Closable = { close?: Interruption }

export type ModelCall = Call & Closable & { model: string }
/** How a model call ends without an answer. One that waits for its provider can be interrupted. */
export type Unanswered = ModelFault | Interrupted
export type ModelResult<Reply> = Reply | Unanswered | Waiting

/** The part of an agent's requests that stays the same, passed on its own so that it is stored once. */
export type Persona = {
  instructions?: string
  tools: string[]
  handoffs: { name: string; description: string }[]
  schema?: JsonObject
}

export type Transcript = { head: string | null; pending: Draft[]; memory: boolean }
/** What to do about images once the provider has refused a request: as too long, or because its model cannot see. */
export type FewerImages = 'clear' | 'none'
/** `params` are the node's. They are written for its own model, so a fallback or another model's handoff gets none. */
export type AgentCall = ModelCall & Transcript & { params?: JsonObject; images?: FewerImages }

export type Turn =
  /** Format 1's replies lack `placed`, and their calls keep the keys that they had. */
  | { status: 'called'; head: string; calls: ToolCall[]; placed?: true }
  | { status: 'answered'; head: string; output: Json; schemaProblem?: string; unread: boolean }
  | ({ status: 'unusable'; head: string } & UnusableReply)
  /** The context is too long, by estimate or because the provider said so. */
  | { status: 'overflow'; refused: boolean }
  /** The provider refused the request, and may take it with fewer images. */
  | { status: 'again'; images: FewerImages }

export type Compacted = { status: 'compacted'; head: string }
export type Reflected = { status: 'reflected' } & Reflection
export type Judgement = { status: 'judged'; pass: boolean; reason: string }
export type JudgeCall = ModelCall & {
  purpose: 'judge' | 'opinion'
  rubric: string
  task: string
  /** Those that came with the task. */
  files?: NamedFile[]
  result: Json
}

export type ToolRequest = Call &
  Closable & {
    tool: string
    args: Json
    occurrence: Occurrence
    /** An agent gets a reference to the result, the others the result itself. */
    caller: 'node' | 'check' | 'agent'
    /** An agent's allow-list. */
    allowed?: string[]
    /** An agent's model, whose window decides how long a page of a result is. */
    model?: string
    /** An agent's id for the call, and what was wrong with it as the model wrote it. */
    call?: Pick<ToolCall, 'id' | 'problem' | 'raw'>
    gate?: JsonObject
    /** Given if the gate reads the arguments, which a person may edit. */
    gateSource?: GateSource
    ifRejected?: RejectionResult
    /** What its rules see. Without it, the whole run. */
    viewpoint?: Viewpoint
    /** Some step of the run has failed, been stopped or run more than once. */
    offCourse?: true
    /** A node's own undo. */
    undo?: UndoCall
    /** The key of the effect that this call undoes. */
    undoes?: string
    fence?: string[]
    /** Only looks the call up. If it has not been made, it fails with `timeout`. */
    recallOnly?: boolean
    /** The second opinion on a costly call: the objection, or null for none. */
    objection?: string | null
  }

export type ToolDone = {
  status: 'done'
  identity: string
  ref: string
  value?: Json
  files?: string
  editedArgs?: JsonObject
  /** A person gave the result, and the call did not run. */
  skipped?: true
}
export type ToolFault = Fault & { editedArgs?: JsonObject; tookEffect?: true; breaches?: Breach[] }
export type Rejected = { status: 'rejected'; by: string; comment?: string }
export type Expired = { status: 'expired' }
export type ToolReply =
  | ToolDone
  | ToolFault
  | Rejected
  | Expired
  | Interrupted
  /** The call is in order, and the workflow carries it out: a graph, a question or a handoff. */
  | { status: 'cleared'; args: JsonObject; edited?: boolean }
  | { status: 'needsOpinion'; description: string; args: JsonObject }

export type Question = Closable & {
  site: Site
  kind: 'review' | 'question' | 'escalation'
  /** Tells it from the visit's other questions. A decision is honoured wherever these are the same. */
  subject: unknown[]
  title: string
  reason: string
  show: Json
  schema?: JsonObject
  /** The tool whose result an answer stands for. A run does not pin what a tool returns, so the worker says. */
  resultOf?: string
  gate?: JsonObject
} & Partial<Pick<Approval, 'accepts' | 'ifRejected'>>
export type Agreed = ({ status: 'approved' } | { status: 'answered' }) & { by: string; comment?: string; value?: Json }
export type QuestionReply = Agreed | Rejected | Expired | Interrupted | Fault

export type WaitRequest = Closable & { site: Site } & ({ event: string } | { ms: number })
export type WaitReply = { status: 'done'; value: Json } | Interrupted

/** With `undo`, the step's effects are undone as well. */
export type ResolveRequest = Closable & { site: Site; undo?: boolean }
export type Unresolved = Fault | Interrupted
/** `stale` are the visits whose effects have been undone, or are going to be. */
export type ResolveReply = { status: 'wound up'; stale: Stale[]; unresolved?: Unresolved }

export type ReviewRequest = Closable & { site: Site }
export type ReviewReply = { status: 'reviewed'; stale: Stale[] } | Rejected | Expired | Interrupted

/** `store` is for a value that the workflow has put together from packed parts. */
export type ComputeRequest = { name: Computation; args: ArgsOf<Computation> } | { name: 'store'; args: [Json] }
/** `problem` is the message of an expression that threw. */
export type Computed = { result: unknown } | { problem: string }

export interface Activities {
  begin(input: BeginInput): Promise<Opening | Ended>
  /** Stores the tail and applies the signals. `idle` has the topics of a run that only waits. Returns topics to wake. */
  record(envelope: Envelope, signals: RawSignal[], idle?: string[]): Promise<string[]>
  /** Works on values that are too large, or too costly, for a workflow task. It leaves the tail to other calls. */
  compute(envelope: Envelope, request: ComputeRequest): Promise<Computed>
  finish(envelope: Envelope, ending: Ending): Promise<Closing>
  callModel(envelope: Envelope, call: AgentCall, persona: Persona): Promise<ModelResult<Turn>>
  compact(envelope: Envelope, call: AgentCall & { force: boolean }, persona: Persona): Promise<ModelResult<Compacted>>
  reflect(envelope: Envelope, call: AgentCall, persona: Persona): Promise<ModelResult<Reflected>>
  judge(envelope: Envelope, call: JudgeCall): Promise<ModelResult<Judgement>>
  callTool(envelope: Envelope, request: ToolRequest): Promise<ToolReply | Waiting>
  /** Finds out what became of the effects that were cut off in a step that cannot go on. */
  resolveEffects(envelope: Envelope, request: ResolveRequest): Promise<ResolveReply | Waiting>
  reviewEffects(envelope: Envelope, request: ReviewRequest): Promise<ReviewReply | Waiting>
  askPerson(envelope: Envelope, question: Question): Promise<QuestionReply | Waiting>
  wait(envelope: Envelope, request: WaitRequest): Promise<WaitReply | Waiting>
  /** The tool calls of a transcript, as checks and writes see them. */
  listCalls(envelope: Envelope, head: string): Promise<{ value: Json }>
  /** What is wrong with a subgraph's input, if anything. */
  checkInput(envelope: Envelope, graph: string, input: Json): Promise<{ problem?: string }>
}

/** For a run that has ended, and so has no envelope. It replies with nothing once nothing is left to do. */
export type AftermathActivities = {
  afterEnding(runId: string, execution: string, signals: RawSignal[]): Promise<Waiting | undefined>
}

/** For the workflow that a Temporal Schedule starts, which has no run. */
export type ScheduleActivities = { reportFiring(schedule: string, at: string): Promise<void> }

/** In the failure `Referred`: where to make the call instead. Without `taskQueue`, any worker will do. */
export type Referral = { taskQueue?: string }

/** The types of the failures with which an activity turns a workflow around. */
export type Diversion = 'Reset' | 'RunEnded' | 'Paused'
