// What the function of a graph() is given.

import type { BuiltGraph } from '../../core/contract/built-graph.js'
import type { AnyTool, ArgsOf, Arguments, CodeContext, ResultOf } from './calls.js'
import type {
  AgentOptions,
  ApprovalOptions,
  CodeNodeOptions,
  MapOptions,
  NodeFailure,
  RouterOptions,
  SubgraphOptions,
  ToolOptions,
  ValueOptions,
  WaitOptions,
  Wiring,
} from './options.js'
import type { Accepted, Schema } from './schemas.js'
import type { AnyValue, Body, NodeHandle, NodeRef, Ref, Reference, Resolved, Stored, Untyped, Value } from './values.js'

/** A graph with the types of its input and output. */
export interface TypedGraph<Input = Untyped, Output = Untyped> extends BuiltGraph {
  readonly '~types'?: { given: Input; result: Output }
}

type Answer<S> = [S] extends [undefined] ? string : Accepted<S>
type Decided<S> = {
  decision: 'approve' | 'respond'
  by: string
  comment: string | null
  value: [S] extends [undefined] ? null : Accepted<S>
}
type ItemOf<List> = Resolved<List> extends readonly (infer Item)[] ? Item : Untyped
type Mapped<Result, Tolerate> = ([Tolerate] extends [0] ? Result : Result | null)[]

type Made<Id, Output> = Id extends [] ? Body<Output> : NodeRef<Output>
type Placed<Id, Output, State> = Id extends [] ? unknown : Wiring<Output, State>

/** The types of node that can also be a map's body. There they have no `Id`. */
interface Steps<Id extends [id: string] | [], State> {
  /** Its output is its last reply: text, or what `schema` describes. */
  agent<S extends Schema | undefined = undefined>(
    ...args: [...Id, options: AgentOptions<S, Answer<S>> & Placed<Id, Answer<S>, State>]
  ): Made<Id, Answer<S>>

  tool<Tool extends AnyTool>(
    ...args: [
      ...Id,
      tool: Tool,
      args: Value<ArgsOf<Tool>>,
      options?: ToolOptions<ArgsOf<Tool>, ResultOf<Tool>> & Placed<Id, ResultOf<Tool>, State>,
    ]
  ): Made<Id, ResultOf<Tool>>

  /** `run` is called on a worker with the values of `args`, maybe more than once. It must have no effect. */
  code<Args extends Arguments, Result>(
    ...args: [
      ...Id,
      args: Args,
      run: (args: Resolved<Args>, context: CodeContext) => Result,
      options?: CodeNodeOptions<Stored<Awaited<Result>>> & Placed<Id, Stored<Awaited<Result>>, State>,
    ]
  ): Made<Id, Stored<Awaited<Result>>>

  value<V extends AnyValue>(
    ...args: [...Id, value: V, options?: ValueOptions<Resolved<V>> & Placed<Id, Resolved<V>, State>]
  ): Made<Id, Resolved<V>>

  /** With `schema`, it asks the person for a value. */
  approval<S extends Schema | undefined = undefined>(
    ...args: [...Id, options?: ApprovalOptions<S, Decided<S>> & Placed<Id, Decided<S>, State>]
  ): Made<Id, Decided<S>>

  /** `body` returns one step, made with `each`. */
  map<List extends Reference<readonly unknown[]> | readonly AnyValue[], Result, Tolerate extends number = 0>(
    ...args: [
      ...Id,
      over: List,
      body: (item: Ref<ItemOf<List>>, each: BodyBuilder) => Body<Result>,
      options?: MapOptions<Tolerate, Mapped<Result, Tolerate>> & Placed<Id, Mapped<Result, Tolerate>, State>,
    ]
  ): Made<Id, Mapped<Result, Tolerate>>

  /** Runs a graph(), or a saved graph by its name. */
  graph<Inner extends TypedGraph | string>(
    ...args: [
      ...Id,
      graph: Inner,
      input: Value<ArgsOf<Inner>>,
      options?: SubgraphOptions<ResultOf<Inner>> & Placed<Id, ResultOf<Inner>, State>,
    ]
  ): Made<Id, ResultOf<Inner>>

  /** Its output is the event's data, which nothing checks against `Data`. */
  wait<Data = Untyped>(
    ...args: [...Id, options: WaitOptions<NoInfer<Data>> & Placed<Id, NoInfer<Data>, State>]
  ): Made<Id, NoInfer<Data>>
}

export interface BodyBuilder extends Steps<[], never> {
  /** The item's position, from 0. */
  readonly index: Reference<number>
}

export interface GraphBuilder<Input = Untyped, State = Record<never, never>> extends Steps<[id: string], State> {
  readonly input: Ref<Input>
  readonly state: { readonly [Key in keyof State]: Ref<State[Key]> }
  readonly run: Ref<{ id: string }>
  /** Of the node that reads it: 1 on its first run. */
  readonly visit: Reference<number>
  /** Of the node that reads it: null until it is sent back. */
  readonly feedback: Untyped
  /** Its output is the chosen target's name. */
  router(id: string, options: RouterOptions & Wiring<string, State>): NodeRef<string>
  /** A node's failure, for the node that its `onError` leads to. It is null if that node has not failed. */
  errorOf(node: NodeHandle): Ref<NodeFailure>
}
