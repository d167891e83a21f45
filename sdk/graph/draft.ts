// A graph while it is being built: which references may be used now, and what has been gathered.

import type { BuiltGraph } from '../../core/contract/built-graph.js'
import { digest } from '../../core/values/digest.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import { toJson } from '../../core/values/to-json.js'
import { Functions } from './functions.js'
import { type Binding, type Chain, isPlainObject, isReference, referenceTo, type Term, take } from './reference.js'
import { embedded, PRIMARY, template } from './syntax.js'
import type { Untyped } from './values.js'

/** What is declared of a variable's value, and where to note which parts of it are read. */
export type Declared = { shape?: Json; reads?: Set<string> }

export class Draft {
  isBuilt: boolean = false
  readonly nodes: Map<string, JsonObject> = new Map()
  readonly subgraphs: Set<BuiltGraph> = new Set()
  readonly functions: Functions
  /** The user's functions that have been given references. */
  readonly callbacks: Set<CallableFunction> = new Set()
  /** What is declared of each node's output, by its id. */
  readonly shapes: Map<string, Json> = new Map()
  /** The same of all that is written to each key of the state. A list grows as its writers are declared. */
  readonly writes: Map<string, string[]> = new Map()
  private bindings: Map<string, Binding> = new Map()

  constructor(readonly name: string) {
    this.functions = new Functions(name)
  }

  /** A variable, or a node's output, that may be read from here on. */
  declare(variable: string, { shape = null, reads }: Declared = {}): Term {
    const binding = { variable, graph: this, reads }
    this.bindings.set(variable, binding)
    return { source: variable, precedence: PRIMARY, chains: [{ binding, fields: [], shape }], isChain: true }
  }

  /** Gives `use` references to variables that exist only while it runs. */
  seeing<Result>(variables: Record<string, Declared>, use: (...references: Untyped[]) => Result): Result {
    const hidden = Object.keys(variables).map((variable) => [variable, this.bindings.get(variable)] as const)
    try {
      return use(...Object.entries(variables).map(([name, declared]) => referenceTo(this.declare(name, declared))))
    } finally {
      for (const [variable, outer] of hidden) {
        if (outer === undefined) this.bindings.delete(variable)
        else this.bindings.set(variable, outer)
      }
    }
  }

  /** The value of a field that may be a function of references. */
  resolve(field: unknown, ...references: unknown[]): unknown {
    if (typeof field !== 'function' || isReference(field)) return field
    this.callbacks.add(field)
    return field(...references)
  }

  /** As a graph file has it. What it reads is added to `read`. */
  write(value: unknown, read: Chain[] = []): Json {
    const term = take(value)
    if (term !== undefined) {
      for (const chain of term.chains) this.admit(chain).reads?.add(JSON.stringify(chain.fields))
      read.push(...term.chains)
      return term.parts === undefined ? embedded(term.source) : template(term.parts)
    }
    if (typeof value === 'string') return template([value])
    if (Array.isArray(value)) return Array.from(value, (item) => this.write(item, read))
    if (isPlainObject(value)) return mapFields(value, (item) => this.write(item, read))
    const json = toJson(value)
    return typeof json === 'string' || (typeof json === 'object' && json !== null) ? this.write(json) : json
  }

  /** A digest of a value as it is written, and of what is declared of all that it reads. */
  shapeOf(value: unknown): string {
    const read: Chain[] = []
    const written = this.write(value, read)
    return digest(written, ...read.map(({ shape }) => shape))
  }

  idOf(node: unknown): string {
    const { node: id, chains = [] } = take(node) ?? {}
    if (id === undefined) throw new Error('Give the node itself here, as g.agent() or the like returned it.')
    for (const chain of chains) this.admit(chain)
    return id
  }

  /** In a file, the same name would quietly mean another value here. */
  private admit({ binding }: Chain): Binding {
    const { variable, graph } = binding
    if (this.bindings.get(variable) === binding) return binding
    if (graph !== this)
      throw new Error(`${variable} belongs to the graph "${graph.name}". Pass it in the input of g.graph().`)
    throw new Error(
      this.bindings.has(variable)
        ? `Another \`${variable}\` is meant than the one that can be read here. To use an outer map's item in an inner one, map over a subgraph and pass it in the input.`
        : `\`${variable}\` is used outside the function that was given it. Use the node's own reference instead.`,
    )
  }
}

/** A field that is `undefined` is left out. */
export function mapFields(fields: unknown, write: (value: unknown, name: string) => Json): JsonObject {
  if (!isPlainObject(fields)) throw new Error('An object of named fields is needed here.')
  const given = Object.entries(fields).filter(([, value]) => value !== undefined)
  return Object.fromEntries(given.map(([name, value]) => [name, write(value, name)]))
}
