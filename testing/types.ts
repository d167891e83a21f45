// The kit's public types. They import none of the engine's, which a user's compiler would then have to read.

import type { ApprovalView as Approval, Decision } from '../core/contract/approval.js'
import type { BelayConfig } from '../core/contract/config.js'
import type { Effect } from '../core/contract/effect.js'
import type { Run, RunRequest } from '../core/contract/run.js'
import type { ToolContext } from '../core/contract/tool.js'
import type { Json } from '../core/values/json.js'
import type { BelayClient, Delegation } from '../sdk/client.js'
import type { TypedGraph } from '../sdk/graph/builder.js'
import type { Untyped } from '../sdk/graph/values.js'
import type { ModelRequest } from './scripted.js'

/** A tool's result, or a function in the place of its `run`. */
export type Stub = Json | ((args: Untyped, context: ToolContext) => unknown)
export type Stubs = Record<string, Stub>

export type TestConfig = BelayConfig & {
  /** By a tool's name or a glob. Other tools run for real. */
  stubs?: Stubs
}

/** Without `by`, the voter is someone whom the gate lets decide, and someone new each time. */
export type TestDecision = Decision & {
  /** The name of one of the config's keys, or a person's id. */
  by?: string
  /** That person's, besides `approve`. By default those that the config's `people` gives them. */
  roles?: string[]
  tenant?: string
}

/** Undefined leaves the approval open. */
export type Decide = (approval: Approval) => TestDecision | undefined | Promise<TestDecision | undefined>

export type RunOptions = Pick<RunRequest, 'thread' | 'budget' | 'metadata'> & {
  /** Answers each of the run's approvals, also during `advance` and `decide`, until the run's next `settle`. */
  decide?: Decide
  /** The person or tenant that the run is for. */
  actingFor?: Delegation
}

export type TestRun<Output = Untyped> = Omit<Run, 'output'> & {
  /** Null unless it has succeeded. The type leaves that out, so that a test can read it at once. */
  output: Output
  /** What it has done to the world, oldest first. */
  effects: Effect[]
  /** Those that are still open. */
  approvals: Approval[]
}

export interface TestBelay {
  /** Where its API listens, for what `client` does not send, such as a delivery to a trigger. */
  readonly url: string
  /** For everything else that the API can do, such as `signal`, `retry` and `fork`. */
  readonly client: BelayClient
  /** What the scripted models have been sent, oldest first. */
  readonly requests: readonly ModelRequest[]

  /** Starts a run, and gives it once it has ended or can only wait. A failed run is returned, not thrown. */
  run<Input, Output>(
    graph: TypedGraph<Input, Output>,
    input: NoInfer<Input>,
    options?: RunOptions,
  ): Promise<TestRun<Output>>
  run(graph: string, input?: Json, options?: RunOptions): Promise<TestRun>

  /** Gives a run as it is once it has ended or can only wait: after `advance`, or something done through `client`. */
  settle<Output>(run: TestRun<Output>, options?: Pick<RunOptions, 'decide'>): Promise<TestRun<Output>>
  settle(run: { id: string }, options?: Pick<RunOptions, 'decide'>): Promise<TestRun>

  /** Votes on an open approval, and gives its run as `settle` does. Throws if there is none, or the vote is refused. */
  decide(approval: Pick<Approval, 'id'> | undefined, decision: TestDecision): Promise<TestRun>

  /** Moves time on for all runs, such as by `3d`. What falls due on the way happens in its order. */
  advance(duration: string): Promise<void>

  /** Stops this Belay, and deletes its data. It throws a script's error that nothing has thrown yet. */
  close(): Promise<void>
}
