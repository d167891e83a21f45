// The parts of a node's options that need a function of their own to be typed.

import type { Reducer } from '../../core/compile/plan.js'
import type { ToolDefinition } from '../../core/contract/tool.js'
import type { AnyValue, Condition, Ref, Resolved, Untyped, Value } from './values.js'

/** A tool with the types of what it is given, before its schema reads that, and of what it gives. */
export interface TypedTool<Given, Result> {
  readonly name: string
  readonly '~types'?: { given: Given; result: Result }
}

/** A `defineTool()`, a `toolNamed()`, or the name of an MCP or built-in tool. */
export type AnyTool = string | { readonly name: string; readonly '~types'?: unknown }

export type ArgsOf<Tool> = '~types' extends keyof Tool
  ? Tool extends TypedTool<infer Given, unknown>
    ? Given
    : never
  : Tool extends ToolDefinition<infer Args>
    ? Args
    : Untyped
export type ResultOf<Tool> = '~types' extends keyof Tool
  ? Tool extends TypedTool<unknown, infer Result>
    ? Result
    : never
  : Untyped

export type Arguments = { readonly [name: string]: AnyValue }
export type CodeContext = { /** Aborts at the timeout, and when the run is cancelled. */ signal: AbortSignal }
export type CodeOptions = {
  /** Raise it when the function's arguments or result come to mean something else. Older runs then do not call it. */
  version?: number
}

/** `true` passes. Text fails, and says why. */
export type Verdict = boolean | string | Promise<boolean | string>
/** What an agent is told when the check fails. */
export type Advice = { expected?: AnyValue; saw?: AnyValue; fence?: AnyValue }

export type ToolCall = { readonly kind: 'call'; tool: AnyTool; args: unknown }
export type ToolCheck = { readonly kind: 'tool'; tool: AnyTool; args: unknown; judge?(result: Untyped): object }
export type CodeCheck = { readonly kind: 'code'; args: unknown; run: CallableFunction; options: Advice & CodeOptions }

/** Gives types to an MCP or built-in tool. Nothing checks them against the tool's own. */
export function toolNamed<Args, Result>(name: string): TypedTool<Args, Result> {
  return { name }
}

/** For `undo`. */
export function undoWith<Tool extends AnyTool>(tool: Tool, args: Value<ArgsOf<Tool>>): ToolCall {
  return { kind: 'call', tool, args }
}

/** Passes if the call succeeds, and the `assert` that `judge` makes of its result holds. */
export function toolCheck<Tool extends AnyTool>(
  tool: Tool,
  args: Value<ArgsOf<Tool>>,
  judge?: (result: Ref<ResultOf<Tool>>) => Advice & { assert?: Condition },
): ToolCheck {
  return { kind: 'tool', tool, args, judge }
}

/** A function as a check, for one that needs more than the node's output. It runs on a worker. */
export function codeCheck<Args extends Arguments>(
  args: Args,
  run: (args: Resolved<Args>, context: CodeContext) => Verdict,
  options: Advice & CodeOptions = {},
): CodeCheck {
  return { kind: 'code', args, run, options }
}

export type StateKey<T = Untyped> = { reducer: Reducer; readonly '~holds'?: { value: T } }

type ReducerFor<T> = [T] extends [readonly unknown[]]
  ? 'append' | 'union' | 'replace'
  : [T] extends [number]
    ? 'sum' | 'replace'
    : [T] extends [object]
      ? 'merge' | 'replace'
      : 'replace'

/** A key of the graph's `state`, with the type that it holds. */
export function stateOf<T>(reducer: ReducerFor<T>): StateKey<T> {
  return { reducer }
}
