// What goes into the scheduler, and what comes out. Entries are stored for good, so one is never reinterpreted.

import type { Stale } from '../effects/stale.js'
import type { Failure } from '../errors/failure.js'
import { digest } from '../values/digest.js'
import type { Json } from '../values/json.js'
import type { Outcome } from './outcome.js'
import type { Wait } from './site.js'
import type { Frame, GraphCall, GraphContent, MapContent, StepState, Surroundings, Visit } from './state.js'

/** The names that lead from the root to a step. */
export type Address = string[]

export type EventData = Record<string, Json | undefined>
/** One of the run's public events. One with an `id` may be reported again, and is stored once. */
type PublicEvent = { type: string; node: string | null; data: EventData; id?: string }

/** What can happen to a step. */
export type StepChange =
  | { type: 'started'; visit: Visit }
  /** Nothing that it reads has changed, so its outcome stands. */
  | { type: 'kept' }
  | { type: 'opened'; content: GraphContent | MapContent; around: Surroundings; budgetMs?: number; frame: Frame }
  | { type: 'called'; name: string; call: GraphCall; around: Surroundings; frame: Frame }
  | { type: 'progressed'; frame: Frame }
  | { type: 'waiting'; waits: Record<string, Wait>; frame: Frame }
  | { type: 'woken' }
  | { type: 'timedOut' }
  /** A person has given it another attempt. */
  | { type: 'renewed'; cause: Failure; feedback?: Json; frame: Frame }
  | { type: 'interrupted'; frame: Frame }
  | { type: 'finished'; outcome: Outcome; frame?: Frame }
  /** The effects of these steps inside it no longer stand, so they have to run again. */
  | { type: 'invalidated'; steps: Stale[] }
  /** Temporal has given up on one of its calls, which may or may not have taken effect. */
  | { type: 'lost' }
  | { type: 'reported'; event: PublicEvent }

export type RunChange =
  /** The first entry of a fork, or of a run from an older format: the steps that it takes over. */
  | { type: 'seeded'; steps: Record<string, StepState> }
  /** A workflow has taken the run up. A higher attempt than before is a retry. */
  | { type: 'resumed'; attempt: number; paused: boolean }
  | { type: 'paused'; paused: boolean }

export type Entry = ((StepChange & { step: Address }) | RunChange) & { at: number }

/** What the workflow is to do. */
export type Command =
  /** Starts the step's code. If that is running, it is told that a step inside has ended. */
  | { type: 'run'; step: Address }
  | { type: 'stop'; step: Address }
  | { type: 'wait'; step: Address; waits: Wait[] }
  /** When the step runs out of time. Without `at`, it does not. */
  | { type: 'alarm'; step: Address; at?: number }

/** A node as the API lists it. */
export type NodeRow = { path: string; status: string; visits?: number; kind?: string; outcome?: Outcome }

/** An item's index in the last list and in the new one, where it may be no more. */
export type Move = [from: number, to: number | null]

/** What an entry changes in the views of the log. */
export type Report =
  | { type: 'event'; event: PublicEvent }
  /** With `fromEntry`, the outcome is the entry's own, which need not travel twice. */
  | { type: 'node'; node: NodeRow; fromEntry?: true }
  /** The items of the map at `path` have changed places, and are reported again. */
  | { type: 'rearranged'; path: string; moves: Move[] }
  /** A step ran out of time, so the gates inside it close. */
  | { type: 'abandoned'; key: string }

/** The end of a log, or of its first `length` entries. Two logs are the same up to there if their hashes are. */
export type Position = { length: number; hash: string }
export const START: Position = { length: 0, hash: '' }

export type LogRecord = Position & { entry: Entry; reports: Report[] }
/** The entries that may not have been stored yet, and the position that they follow. */
export type Tail = { after: Position; records: LogRecord[] }

export function positionAfter({ length, hash }: Position, entry: Entry): Position {
  return { length: length + 1, hash: digest(hash, entry).slice(0, 16) }
}
