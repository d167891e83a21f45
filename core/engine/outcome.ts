// How a step ends.

import type { Failure } from '../errors/failure.js'
import type { Evidence } from '../loop/evidence.js'
import type { Json } from '../values/json.js'

/** Why a step runs again although what it reads is unchanged. Without feedback, it only runs again. */
export type Correction = {
  feedback?: Json
  /** For a map: the indexes to redo, each with its own feedback. */
  items?: [index: number, feedback: Json][]
  /** A new failure has led to it. Each failure is handled, even if it reads like the last one. */
  afterFailure?: true
  /** An effect that it relied on no longer stands. */
  afterUndo?: true
}

/** The branch that a node took. */
export type Next =
  { kind: 'node'; node: string } | { kind: 'end' } | { kind: 'back'; node: string; correction: Correction }

interface Ran {
  /** Names this very execution, so that a node which `needs` it can tell that it ran again. */
  stamp: string
  next?: Next
  /**
   * Stands for what the node has left behind besides its output: the content of its workspace, or an effect that was made
   * afresh. When that changes, the nodes downstream that call tools run again.
   */
  files?: string
}

export interface Succeeded extends Ran {
  status: 'succeeded'
  output: Json
  writes?: Record<string, Json>
  evidence?: Evidence
}

/** Without `next`, nothing handles the failure and it fails the graph. */
export interface Failed extends Ran {
  status: 'failed'
  error: Failure
}

/** `inputs` is a digest of what the step read, if it was its own condition that skipped it. */
type Skipped = { status: 'skipped'; cause: string; inputs?: string }
export type Outcome = Succeeded | Failed | Skipped

/** The step's gate or wait was closed under it. It has no outcome yet, and can be taken up again. */
export type Interrupted = { status: 'interrupted' }
export const INTERRUPTED: Interrupted = { status: 'interrupted' }
export type Interruption = 'superseded' | 'cancelled'

export type Success = Omit<Succeeded, 'stamp' | 'writes'> & { stamp?: string }
export type FailedResult = { status: 'failed'; error: Failure }
/** What a step's own work came to, before its checks, writes and routes. */
export type Result = Success | FailedResult | Interrupted

/** How one attempt of a run ends. */
export type Ending = { status: 'succeeded'; output: Json } | FailedResult | { status: 'cancelled' }

export function failed(error: Failure): FailedResult {
  return { status: 'failed', error }
}

export function outputOf(outcome: Outcome | undefined): Json {
  return outcome?.status === 'succeeded' ? outcome.output : null
}

export function stampOf(outcome: Outcome | undefined): string {
  return outcome === undefined || outcome.status === 'skipped' ? '' : outcome.stamp
}

export function filesOf(outcome: Outcome | undefined): string | undefined {
  return outcome?.status === 'skipped' ? undefined : outcome?.files
}

export function nextOf(outcome: Outcome | undefined): Next | undefined {
  return outcome?.status === 'skipped' ? undefined : outcome?.next
}

/** Whether the nodes that depend on this outcome may go on from it. */
export function letsGraphGoOn(outcome: Outcome | undefined): boolean {
  const next = nextOf(outcome)
  return outcome !== undefined && next?.kind !== 'back' && (outcome.status !== 'failed' || next !== undefined)
}
