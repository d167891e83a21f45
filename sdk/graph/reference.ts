// A reference is a proxy around an expression. Reading a field gives another, and any other use is refused.

import { isJsonObject, type Json, own } from '../../core/values/json.js'
import { member, PRIMARY } from './syntax.js'
import type { Untyped } from './values.js'

/** A variable as one graph, or one callback in it, has it. Its references mean nothing anywhere else. */
export type Binding = {
  variable: string
  graph: { name: string; isBuilt: boolean }
  /** The parts of a node's result that the graph reads. */
  reads?: Set<string>
}

/** A variable and fields of it. `shape` is what the graph declares of that value. */
export type Chain = { binding: Binding; fields: string[]; shape: Json }

export type Term = {
  source: string
  precedence: number
  /** All that it reads. */
  chains: Chain[]
  /** Whether it is nothing but its one chain. */
  isChain?: boolean
  /** Those of a `text`. */
  parts?: (string | Term)[]
  /** The id of the node that it stands for as a whole. */
  node?: string
  isUsed?: boolean
}

/** A registered symbol, because a config's files may each be given their own copy of this module. */
const TERM = Symbol.for('belay.reference')

export const AS_VALUE = 'has no value while the graph is being built'
export const BRANCH_REMEDY =
  "To branch on it, use a node's `if` or g.router(), with eq(), not() and the like. For a default, use coalesce(). To compute with it, use g.code()."
export const CAPTURE_REMEDY =
  'Pass it as an argument, as in g.code(id, { name: reference }, ({ name }) => …) or codeCheck({ name: reference }, ({ name }) => …).'

/** The references that the graph under construction has to use, each with the place that made it. */
let watched: Map<Term, Error> | undefined

export function isReference(value: unknown): boolean {
  return typeof value === 'function' && Reflect.get(value, TERM) !== undefined
}

/** One that may hold references, as opposed to a Date, say. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value))
}

/** The expression behind a reference, which counts as used from here on. */
export function take(value: unknown): Term | undefined {
  const term: Term | undefined = typeof value === 'function' ? Reflect.get(value, TERM) : undefined
  if (term !== undefined) term.isUsed = true
  return term
}

/** An error whose stack starts at the user's line, which is the one that called `entry`. */
function errorAt(entry: CallableFunction, message: string): Error {
  const error = new Error(message)
  // Not every browser has this.
  Reflect.get(Error, 'captureStackTrace')?.(error, entry)
  return error
}

function refusal(term: Term, entry: CallableFunction, remedy: string): Error {
  const built = term.chains.find(({ binding }) => binding.graph.isBuilt)?.binding.graph
  return errorAt(
    entry,
    built === undefined
      ? `The reference ${term.source} ${AS_VALUE}. ${remedy}`
      : `The reference ${term.source} is used after the graph "${built.name}" was built, and has no value. ${CAPTURE_REMEDY}`,
  )
}

export function shapeOfPart(shape: Json, key: string): Json {
  if (!isJsonObject(shape)) return shape
  return (isJsonObject(shape.properties) ? own(shape.properties, key) : shape.items) ?? shape
}

export function fieldOf(term: Term, key: string): Term {
  const chains = term.chains.map((chain) =>
    term.isChain ? { ...chain, fields: [...chain.fields, key], shape: shapeOfPart(chain.shape, key) } : chain,
  )
  return { source: member(term, key), precedence: PRIMARY, chains, isChain: term.isChain }
}

/** `entry` is the function that the user called to get it. Without one, it may go unused. */
export function referenceTo(term: Term, entry?: CallableFunction): Untyped {
  if (entry !== undefined) {
    const message = `The reference ${term.source} is never used. If JavaScript tests it, as if, ?:, &&, || and ! do, note that it ${AS_VALUE}. ${BRANCH_REMEDY}`
    watched?.set(term, errorAt(entry, message))
  }
  function get(_: unknown, key: string | symbol): unknown {
    if (key === TERM) return term
    if (key === Symbol.iterator) throw refusal(term, get, 'To go through it, use g.map(). For one item, use at().')
    if (typeof key === 'symbol' || term.chains.some(({ binding }) => binding.graph.isBuilt))
      throw refusal(term, get, 'To put it in a string, write text`…${reference}…`. To compute with it, use g.code().')
    term.isUsed = true
    return referenceTo(fieldOf(term, key), get)
  }
  function refuse(): never {
    throw refusal(term, refuse, 'Pass it on whole or by its fields. To compute with it, use g.code().')
  }
  // The target is a function so that calling a method of the value, such as split(), gets a message too.
  return new Proxy(() => {}, {
    get,
    apply: refuse,
    has: refuse,
    ownKeys: refuse,
    getOwnPropertyDescriptor: refuse,
    set: refuse,
    deleteProperty: refuse,
  })
}

/** No proxy can see `if (reference)`, but a reference that was only tested is one that nothing has used. */
export function refusingUnused<Result>(build: () => Result): Result {
  const outer = watched
  watched = new Map()
  try {
    const result = build()
    for (const [term, error] of watched) if (!term.isUsed) throw error
    return result
  } finally {
    watched = outer
  }
}
