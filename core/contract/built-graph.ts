import type { JsonObject } from '../values/json.js'

/** A graph's function as workers publish it: everything but its code. `parameters` are its arguments' names. */
export type FunctionSpec = { name: string; parameters: string[] }

export type GraphFunction = FunctionSpec & {
  /** A duration, such as `30s`. */
  timeout?: string
  run(args: JsonObject, context: { signal: AbortSignal }): unknown
}

/** What `graph()` gives. It is plain data, since the config may have been loaded with another copy of the SDK. */
export interface BuiltGraph {
  readonly name: string
  /** The JSON of its YAML form, which is all that is ever uploaded. */
  readonly definition: JsonObject
  readonly functions: readonly GraphFunction[]
  /** The graphs that it refers to by value. */
  readonly subgraphs: readonly BuiltGraph[]
  /** A digest of what it declares of its output. A function that is given that output has it in its name. */
  readonly outputShape?: string
}

/** A graph, or the path of a graph file or of a folder of them. */
export type GraphSource = string | Pick<BuiltGraph, 'name' | 'definition'>
