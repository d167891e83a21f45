// What the client's methods take, where the HTTP contract has no name for it.

import type { ApprovalKind, ApprovalOrder, ApprovalStatus } from '../core/contract/approval.js'
import type { Run, RunPurpose, RunRequest, RunStatus } from '../core/contract/run.js'
import type { RunFilter } from '../core/contract/run-search.js'
import type { ScheduleRequest } from '../core/contract/schedule.js'
import type { Page } from '../core/contract/values.js'
import type { CallOptions, ReconnectOptions } from './transport.js'

export type PageQuery = {
  /** The previous page's `next`. */
  after?: string
  limit?: number
}
export type RunQuery = PageQuery &
  RunFilter & {
    status?: RunStatus | readonly RunStatus[]
    /** Lists the runs that Belay has started for this, and no others. */
    purpose?: RunPurpose
  }
/** `incomplete` says that some runs are not indexed yet, as after an upgrade, and may be missing. */
export type Found<Item> = Page<Item> & { incomplete?: true }
export type ApprovalFilter = {
  /** Only those that wait for the caller's vote. */
  mine?: boolean
  /** Only those that the caller has voted on. Dates and the order then go by that vote. */
  decided?: boolean
  status?: ApprovalStatus
  runId?: string
  kind?: ApprovalKind
  graph?: string
  tenant?: string
  /** Words that all occur in the title, tool, node, arguments or what is shown, in any case. */
  search?: string
  /** An ISO 8601 date or time, as is `until`. */
  since?: string
  until?: string
}
export type ApprovalQuery = PageQuery & ApprovalFilter & { order?: ApprovalOrder }

export type SendOptions = CallOptions & {
  /** By default a random one, which covers this call's own retries. Pass your own to cover your program's too. */
  idempotencyKey?: string
}

export type ChangeOptions<Revision> = CallOptions & {
  /** The `revision` that you read. If it has another by now, the call fails with 412. A new graph's is 0. */
  ifRevision?: Revision
}
export type GraphChangeOptions = ChangeOptions<number> & { via?: 'api' | 'console' }
export type SaveGraphOptions = ChangeOptions<number> & {
  /** Only checks it. */
  dryRun?: boolean
  /** With `file` or `typescript`, the default for a graph(), the save is refused if it would undo someone's edit. */
  via?: 'api' | 'console' | 'file' | 'typescript'
  /** Of that file. */
  path?: string
  /** Undoes the edit. */
  force?: boolean
}

/** What goes with the input, when a run of a graph() is submitted. */
export type SubmitOptions = SendOptions & Omit<RunRequest, 'graph' | 'input'>

/** A run of a graph(). It has an output once it has succeeded. */
export type TypedRun<Output> = Omit<Run, 'status' | 'output'> &
  ({ status: 'succeeded'; output: Output } | { status: Exclude<RunStatus, 'succeeded'>; output: null })

export type WaitOptions = ReconnectOptions & {
  /**
   * `waiting`, the default, returns when the run has ended or needs a decision or an event; `ended` waits on.
   * `undone` also waits until the run's effects are no longer being undone.
   */
  until?: 'waiting' | 'ended' | 'undone'
}

export type NestedNode = Run['nodes'][string] & { path: string }
export type Readiness = { status: 'ready' | 'unavailable'; down: string[]; checks: Record<string, string> }

export type ScheduleDefinition = Pick<ScheduleRequest, 'graph' | 'cron'> & Partial<ScheduleRequest>
