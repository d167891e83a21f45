import type { Risk } from '../gate/risk.js'
import type { Json, JsonObject } from '../values/json.js'
import type { FunctionSpec } from './built-graph.js'
import type { ToolFiles } from './file.js'
import type { Caller } from './identity.js'
import type { Rule } from './rule.js'

export type { Caller }

/** The part of Standard Schema and Standard JSON Schema that Belay uses. zod 4 has both. */
export interface TypedSchema<Output = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Validated<Output> | Promise<Validated<Output>>
    readonly types?: { readonly output: Output } | undefined
    readonly vendor?: string
    readonly jsonSchema?: { readonly input: (options: JsonSchemaOptions) => Record<string, unknown> }
  }
}
type JsonSchemaOptions = { target: string; libraryOptions?: Record<string, unknown> }
type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { key: PropertyKey })[] | undefined }
type Validated<Output> = { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] }

export interface ToolContext {
  /** The same on every retry, reset and fork of this call. */
  idempotencyKey: string
  runId: string
  /** The calling node's path, such as `bugs[3].fix`. */
  node: string
  caller: Caller
  thread: string | null
  metadata: JsonObject
  /** The folder of the graph instance's workspace, if it has one. */
  workspace: string | undefined
  /** Reads and makes the files of the run's owner. */
  files: ToolFiles
  /** Aborts at the tool's timeout, and when the run is cancelled. */
  signal: AbortSignal
  /** The JSON that is posted here becomes the result of a call that returns `pending()`. It needs no key. */
  readonly callbackUrl: string
  /** Return this when the result comes later, by `callbackUrl` or by the tool's `poll`. */
  pending(options?: PendingOptions): Pending
}

export type PendingOptions = {
  /** How long the result may take, such as `6h`. By default `24h`. */
  timeout?: string
  /** What `poll` and `cancel` are given, as JSON. */
  state?: unknown
  /** How often `poll` is called, such as `30s`. */
  every?: string
}

/** What `context.pending()` gives. */
export interface Pending {
  readonly timeoutMs?: number
  readonly everyMs?: number
  readonly state?: Json
}

/** The call that takes an effect back. Expressions in `args` see the effect's `args` and `result`. */
export type Undo = { tool: string; args?: Json }

export type Reconciled = { done: boolean; result?: unknown }

export interface ToolDefinition<Args = JsonObject> {
  name: string
  description: string
  input: TypedSchema<Args> | Record<string, unknown>
  output?: TypedSchema | Record<string, unknown>
  risk: Risk
  idempotent?: boolean
  /** A duration, such as `30s`. */
  timeout?: string
  /** The most calls at once, across all workers. */
  concurrency?: number
  costUsd?: number
  /** Runs a short `read` tool as a local activity. */
  local?: boolean
  undo?: Undo
  run(args: Args, context: ToolContext): unknown
  /** Looks at a pending call. It returns the result, or `context.pending()` again. */
  // biome-ignore lint/suspicious/noExplicitAny: The state is whatever the tool passed to pending().
  poll?(state: any, context: ToolContext): unknown
  /** Stops a pending call that is no longer wanted. Returning says that it has not taken effect, and never will. */
  // biome-ignore lint/suspicious/noExplicitAny: The state is whatever the tool passed to pending().
  cancel?(state: any, context: ToolContext): unknown
  /** Says whether a call that was cut off took effect. */
  reconcile?(args: Args, context: ToolContext): Reconciled | Promise<Reconciled>
}

/** A tool as workers publish it and runs pin it: everything but its code. */
export type ToolSpec = {
  name: string
  description: string
  input: JsonObject
  /** Only for checking uploads, and not pinned: what the tool takes, if that is not `input`, and what it may return. */
  accepts?: JsonObject
  output?: JsonObject
  risk: Risk
  idempotent: boolean
  timeoutMs: number
  concurrency?: number
  costUsd?: number
  local?: boolean
  undo?: Undo
}

/**
 * It has one of `deny`, `gate`, `allow` and `require`. `gate` takes the same fields as on a node. Expressions see
 * `args`, `tool` and `caller`, and beside `require` also `calls`.
 */
export type Policy = {
  tool: string
  if?: string
  deny?: string
  gate?: Record<string, Json>
  allow?: true
} & Partial<Rule>

export type PublishedPolicy = Omit<Policy, 'require'> & { require?: string }

/** What the workers can do, as far as graphs need to know. */
export type Catalogue = {
  tools: ToolSpec[]
  /** Those of the graphs that are written in TypeScript. */
  functions?: FunctionSpec[]
  models: { name: string; priced: boolean }[]
  policies: PublishedPolicy[]
}
