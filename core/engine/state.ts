// The state of a run, which is the fold of its log: a tree of steps in plain JSON.

import type { WorkspaceRef } from '../computations/workspace-source.js'
import type { Failure } from '../errors/failure.js'
import type { Account } from '../loop/budget.js'
import type { Conversation } from '../loop/conversation.js'
import type { Json } from '../values/json.js'
import type { Correction, FailedResult, Interruption, Outcome } from './outcome.js'
import type { Wait } from './site.js'

/** Raise it when the shape of the state changes. Snapshots of another version are ignored, and the log is read instead. */
export const STATE_VERSION = 3

/** One go at a step. A send-back or a changed input makes a new one. */
export type Visit = {
  /** What expressions and people see. It starts again at 1 in a fork, and in each call of a graph as a tool. */
  number: number
  /** What the journal sees. It never starts again, so one visit's calls are not mistaken for another's. */
  serial: number
  /** How often this visit was interrupted and taken up again. */
  round: number
  /** A digest of everything that the step reads. Only an imported visit can lack it. */
  inputs?: string
  /** A digest that the steps inside this one add to their own `inputs`, so that they run again when it changes. */
  salt: string
  /** The latest feedback, which stays in scope on later visits. */
  feedback: Json
  correction?: Correction
  /** Changes each time that the step runs again because its effects were undone. */
  remade?: string
}

/** A step's own progress, from which its code goes on when it is started again. */
export type Frame = {
  conversation?: Conversation
  /** The conversation of the visit before, which a send-back continues. */
  earlier?: Conversation
  /** The replies that this attempt has had, or for an agent this turn, by the name of the call. */
  replies?: Record<string, unknown>
  /** Why the last attempt failed, until this one has acted on it. */
  renewal?: { cause: Failure; feedback?: Json }
  /** A failure that a person is being asked about. */
  escalated?: FailedResult
  files?: string
}

/** What a step passes down to the steps inside it. `timed` says that a time limit applies. */
export type Surroundings = { accounts: Account[]; workspace?: WorkspaceRef; timed?: boolean; attempts?: number }

/** `list` may be a stored value. `ids` name the items by their value, and `shared` is a digest of what they all read. */
export type MapContent = { kind: 'map'; list: Json; ids: string[]; shared: string }
export type GraphContent = { kind: 'graph'; input: Json }

export type SendBack = { sender: string; target: string; loop: number; correction: Correction }

type Progress = { around: Surroundings; counts: Record<Phase, number>; done?: true }
export type MapInstance = Progress & MapContent & { reached: number; failures: number }
export type GraphInstance = Progress &
  GraphContent & {
    /** Nodes whose dependencies have just settled. */
    ready: string[]
    /** For each loop, how many of the nodes that it waits for can still move. */
    busy: number[]
    sendBacks: SendBack[]
  }
/** The steps inside a step while they are at work: a graph's nodes, a map's items, or the graphs that an agent calls. */
type Instance = GraphInstance | MapInstance | (Progress & { kind: 'calls' })

/** An agent's call of a graph. `label` is what its path shows. */
export type GraphCall = { graph: string; input: Json; label: string }

/** Time that is left. It runs down from `since`, and stands still without it. */
type Clock = { leftMs: number; since?: number }
/** A step has its own `timeout`, and the graph inside it may have a time budget. */
export type Limit = 'step' | 'graph'

/**
 * - `waiting`: only a person, an event or a timer can move it.
 * - `sending`: it asked for a send-back, which has not taken effect yet.
 * - `failed`: nothing handles its failure, so what depends on it stays pending.
 */
export type Phase = 'pending' | 'running' | 'waiting' | 'interrupted' | 'sending' | 'failed' | 'settled'

export type StepState = {
  phase: Phase
  visit?: Visit
  /** Absent while the visit is unfinished. */
  outcome?: Outcome
  /** Why it has to run again. The next visit takes this over. */
  correction?: Correction
  /** The serial of the parent's visit in which it last started or settled. It gets each visit's feedback only once. */
  under?: number
  /** It comes from the run that this one was forked from, and has not been looked at yet. */
  inherited?: true
  attempt?: number
  /** How many of this visit's results failed a check. A person is asked anew only after one has. */
  misses?: number
  frame?: Frame

  /** Its visit is under way. Before that, its code is still finding out whether it has to run. */
  started?: true
  /** Its code is running. Otherwise it waits for `waits`, or for the steps inside it. */
  hasTask?: true
  waits?: Record<string, Wait>
  /** It has been asked to close its gates and waits, for this reason. */
  closing?: Interruption
  clocks?: Partial<Record<Limit, Clock>>
  timedOut?: Limit

  instance?: Instance
  /** The steps that are or ever were inside it, by name. They keep their results from one visit to the next. */
  children?: Record<string, StepState>

  /** For a node: its dependencies that are not settled yet. */
  unsettled?: number
  /** For a node: the send-backs that it has made, and how many of those came before its last retry. */
  sendBacks?: number
  forgiven?: number
  /** For a node: a digest of what the workspace went through upstream of it and in it. */
  fileHistory?: string
  /** For an item: its place in the list, while it has one. */
  index?: number
  call?: GraphCall
}

export type RunState = {
  /** The step that runs the run's graph. */
  root: StepState
  /** The attempt of the run, or 0 before the first. */
  attempt: number
  paused: boolean
  /** The time of the latest entry. */
  now: number
  /** A step has failed or been stopped, so an effect may have been cut off, which has to be looked for at the end. */
  disturbed?: true
  /** A step has begun another visit, so the run may have left effects behind. */
  revisited?: true
}

export function initialState(): RunState {
  return { root: { phase: 'pending' }, attempt: 0, paused: false, now: 0 }
}

export function noCounts(): Record<Phase, number> {
  return { pending: 0, running: 0, waiting: 0, interrupted: 0, sending: 0, failed: 0, settled: 0 }
}

export function isActive({ phase }: StepState): boolean {
  return phase === 'running' || phase === 'waiting'
}
