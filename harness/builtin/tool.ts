import type { z } from 'zod'
import type { ToolContext, ToolDefinition } from '../../core/contract/tool.js'
import type { JsonObject } from '../../core/values/json.js'
import type { BrowserPlace } from '../browser/session.js'
import { Refusal } from '../refusal.js'
import type { Workspace } from '../workspace/types.js'

export interface AgentNotes {
  /** Oldest first. */
  list<Note>(): Promise<Note[]>
  /** Adds nothing if the key has been used. */
  add(note: unknown, idempotencyKey: string): Promise<unknown>
}

export interface BuiltinContext extends ToolContext {
  /** Those of the graph whose node is calling, as far as the run's owner may read them. */
  notes: AgentNotes
  /** Given to tools that `usesWorkspace`, if the graph has a workspace. */
  openWorkspace: Workspace | undefined
  place: BrowserPlace
  /** For a tool with a `preparation`: the `args` of it that were cleared to run. */
  cleared: JsonObject
}

/** `args` stand in for the call's own before policies, rules and people, who also see `title` and `show`. */
export type Prepared = { args: JsonObject; title?: string; show: JsonObject }

/** For a tool whose arguments only point to what it will do. Nobody can edit such a call. */
export interface Preparation {
  /** The tool that makes what they point to. Where that one is stubbed, there is nothing to describe. */
  after: string
  /** It changes nothing. A `ToolFailure` fails the call, and any other error is tried again. */
  describe(args: unknown, context: Pick<BuiltinContext, 'files' | 'place'>): Promise<Prepared>
}

export interface BuiltinTool<Args = JsonObject> extends Omit<ToolDefinition<Args>, 'run' | 'reconcile'> {
  usesWorkspace: boolean
  preparation?: Preparation
  /** `args` are what `input` made of the call's arguments. */
  run(args: Args, context: BuiltinContext): Promise<unknown>
}

/** The call was allowed and did not work. The same call would fail again. */
export class ToolFailure extends Error {
  override readonly name = 'ToolFailure'
  readonly retryable = false
}

export const READS_WORKSPACE = { risk: 'read', usesWorkspace: true } as const
/** A call that was cut off left no checkpoint, so running it again starts from the same files. */
export const CHANGES_WORKSPACE = { risk: 'reversible', idempotent: true, usesWorkspace: true } as const

export function builtin<Args>(tool: Omit<BuiltinTool<Args>, 'input'> & { input: z.ZodType<Args> }): BuiltinTool {
  // A list of tools has one type of arguments. Each tool's own is ensured by its schema.
  return tool as unknown as BuiltinTool
}

export function workspaceOf({ openWorkspace }: BuiltinContext): Workspace {
  if (!openWorkspace)
    throw new Refusal('This tool needs a workspace, and the graph has none. Add `workspace: {}` to it.')
  return openWorkspace
}
