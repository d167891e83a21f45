// The fields of a graph and its nodes. Each has the type that the file format gives it, unless it is named here.

import type { GateDefinition, GraphDefinition, NodeDefinition } from '../../core/compile/format.js'
import type { BuiltGraph } from '../../core/contract/built-graph.js'
import type { Caller } from '../../core/contract/tool.js'
import type { Failure } from '../../core/errors/failure.js'
import type { Risk } from '../../core/gate/risk.js'
import type {
  Advice,
  AnyTool,
  CodeCheck,
  CodeContext,
  CodeOptions,
  StateKey,
  ToolCall,
  ToolCheck,
  Verdict,
} from './calls.js'
import type { Completed } from './schemas.js'
import type { AnyValue, Condition, NodeHandle, Ref, Reference, Untyped, Value } from './values.js'

type Definition<Type> = Extract<NodeDefinition, { type: Type }>
type Replacing<Base, Fields> = Omit<Base, keyof Fields> & Fields
/** A field whose value may depend on variables of its own takes a function, which is given references to them. */
type Seeing<Variables extends unknown[], T> = T | ((...variables: Variables) => T)
type Text = Reference<string> | string

export type Call = { tool: string; args: Untyped; result: Untyped; error: Untyped }
export type NodeFailure = Pick<Failure, 'code' | 'layer' | 'node' | 'message'>
type Cause = Ref<NodeFailure & { reason: string | null; comment: string | null }>

export type SendBack = {
  back: NodeHandle
  max: number
  /** For a map, it may be a function of each item and its index. */
  feedback?: Seeing<[item: Untyped, index: Reference<number>], AnyValue>
  items?: Value<number[]>
}
/** A node that is declared later is named by its id. */
export type Target = 'end' | 'fail' | 'escalate' | (string & Record<never, never>) | NodeHandle | SendBack

interface AssertCheck extends Advice {
  assert: Condition
}
export type Check<Output> =
  | AssertCheck
  | (Advice & { command: Value<(string | number | boolean)[]> })
  | (Advice & { judge: Text; model?: string })
  | ToolCheck
  | CodeCheck
  | ((output: Output, context: CodeContext) => Verdict)

export type Gate = Replacing<
  GateDefinition,
  {
    risk?: Value<Risk>
    approvals?: Value<number>
    approvers?: Value<string[]>
    title?: Text
    show?: AnyValue
    timeout?: Text
    remind?: Text
    escalate?: { after: Text; approvers: Value<string[]> }
  }
>

type Results<Output> = [output: Ref<Output>, calls: Ref<Call[]>]
type Write<T> = T extends readonly (infer Item)[] ? T | Item : T extends object ? Partial<T> : T

export type State = Record<string, StateKey>
export type StateValues<S> = {
  [Key in keyof S]: '~holds' extends keyof S[Key]
    ? S[Key] extends StateKey<infer T>
      ? T
      : never
    : S[Key] extends { reducer: 'sum' }
      ? number
      : Untyped
}

/** A node's place in the graph, which a map's body does not have. */
export type Wiring<Output, Values> = {
  needs?: readonly NodeHandle[]
  optional?: readonly NodeHandle[]
  writes?: Seeing<Results<Output>, { [Key in keyof Values]?: Value<Write<Values[Key]> | null> }>
}

type Common<Output> = {
  if?: Condition
  checks?: Seeing<Results<Output>, readonly Check<Output>[]>
  onError?: Seeing<[error: Cause], Target | readonly { if?: Condition; to: Target }[]>
}
type Rejectable<Output> = Common<Output> & { onReject?: Seeing<[error: Cause], Target> }

/** `Elsewhere` are the fields that are arguments of their own. */
type Options<Type, Fields, Elsewhere extends string = never> = Replacing<
  Omit<Definition<Type>, 'type' | keyof Wiring<never, never> | Elsewhere>,
  Fields
>

type Persona = { instructions?: Text; tools?: readonly (AnyTool | BuiltGraph)[] }
type Rule = Replacing<
  NonNullable<Definition<'agent'>['rules']>[number],
  { tool: AnyTool; require: Condition; if?: Condition }
>
type Handoff = Replacing<NonNullable<Definition<'agent'>['handoffs']>[string], Persona>

// These are interfaces so that tsc's messages give their names, and not all their fields.
export interface AgentOptions<S, Output>
  extends Options<
    'agent',
    Rejectable<Output> &
      Persona & {
        prompt: Text
        images?: Reference<readonly unknown[]> | readonly AnyValue[]
        files?: Reference<readonly unknown[]> | readonly AnyValue[]
        schema?: S
        rules?: Seeing<
          [args: Untyped, calls: Ref<Call[]>, caller: Ref<Caller>, tool: Reference<string>],
          readonly Rule[]
        >
        handoffs?: Record<string, Handoff>
        gate?: Seeing<[args: Untyped, tool: Reference<string>], Gate>
      }
  > {}
export interface ToolOptions<Args, Output>
  extends Options<
    'tool',
    Rejectable<Output> & {
      gate?: Seeing<[args: Ref<Args>, tool: Reference<string>], Gate>
      undo?: Seeing<[result: Ref<Output>, args: Ref<Args>], ToolCall>
    },
    'tool' | 'args'
  > {}
export interface ValueOptions<Output> extends Options<'value', Common<Output>, 'value'> {}
export interface CodeNodeOptions<Output> extends Options<'code', Common<Output> & CodeOptions, 'function' | 'args'> {}
export interface RouterOptions
  extends Options<'router', Common<string> & { routes: readonly { if: Condition; to: Target }[]; default: Target }> {}
export interface ApprovalOptions<S, Output>
  extends Options<
    'approval',
    Rejectable<Output> & { title?: Text; show?: AnyValue; schema?: S; gate?: Omit<Gate, 'risk'> }
  > {}
export interface MapOptions<Tolerate, Output>
  extends Options<'map', Rejectable<Output> & { tolerate?: Tolerate }, 'over' | 'node'> {}
export interface SubgraphOptions<Output> extends Options<'graph', Rejectable<Output>, 'graph' | 'input'> {}
export type WaitOptions<Output> = Options<'wait', Common<Output>, 'for' | 'event'> &
  ({ for: Text; event?: never } | { event: Text; for?: never })

type Workspace = Replacing<NonNullable<GraphDefinition['workspace']>, { repo?: Text; ref?: Text }>

export type GraphOptions<Input, S> = Replacing<
  Omit<GraphDefinition, '$schema' | 'name' | 'nodes' | 'output'>,
  { input?: Input; state?: S; workspace?: Seeing<[input: Ref<Completed<Input>>], Workspace> }
>
