// Makes references of references: text, conditions, and any other expression.

import { asText } from '../../core/values/json.js'
import { toJson } from '../../core/values/to-json.js'
import { refuseMisplaced } from './placement.js'
import { fieldOf, isPlainObject, referenceTo, type Term, take } from './reference.js'
import { AND, item, LOOSEST, OR, operand, PRIMARY, quoted, RELATION, UNARY } from './syntax.js'
import type { AnyValue, Condition, Present, Ref, Reference, Resolved, Untyped, Value } from './values.js'

function combined(source: string, precedence: number, operands: Term[]): Term {
  return { source, precedence, chains: operands.flatMap(({ chains }) => chains) }
}

/** Whatever is not a reference is written as a literal, so no text ever becomes part of an expression. */
function termOf(value: unknown): Term {
  const term = take(value)
  if (term !== undefined) return term
  if (value === undefined) throw new Error('An expression or a text is given `undefined`. For no value, use null.')
  if (Array.isArray(value)) {
    const items = value.map(termOf)
    return combined(`[${items.map(item).join(', ')}]`, PRIMARY, items)
  }
  if (isPlainObject(value)) {
    const keys = Object.keys(value).filter((key) => value[key] !== undefined)
    const items = keys.map((key) => termOf(value[key]))
    const entries = items.map((each, index) => `${quoted(keys[index] ?? '')}: ${item(each)}`)
    return combined(`{${entries.join(', ')}}`, PRIMARY, items)
  }
  const json = toJson(value)
  if (typeof json === 'object' && json !== null) return termOf(json)
  const source = typeof json === 'string' ? quoted(json) : String(json)
  return combined(source, source.startsWith('-') ? UNARY : PRIMARY, [])
}

function called(name: string, values: unknown[], entry: CallableFunction): Untyped {
  const terms = values.map(termOf)
  return referenceTo(combined(`${name}(${terms.map(item).join(', ')})`, PRIMARY, terms), entry)
}

function joined(symbol: string, precedence: number, values: unknown[], entry: CallableFunction): Untyped {
  const terms = values.map(termOf)
  const least = precedence === RELATION ? UNARY : precedence
  return referenceTo(combined(terms.map((term) => operand(term, least)).join(` ${symbol} `), precedence, terms), entry)
}

function partsOf(value: unknown): (string | Term)[] {
  const term = termOf(value)
  return term.parts ?? [term.chains.length > 0 || take(value) ? term : asText(toJson(value))]
}

/** A string with references in it. Lists and objects print as JSON. */
export function text(strings: TemplateStringsArray, ...values: AnyValue[]): Reference<string> {
  const parts: (string | Term)[] = []
  for (const [index, written] of strings.entries()) {
    for (const part of [written ?? strings.raw[index], ...(index < values.length ? partsOf(values[index]) : [])]) {
      if (typeof part === 'string' && typeof parts.at(-1) === 'string') parts.push(`${parts.pop()}${part}`)
      else if (part !== '') parts.push(part)
    }
  }
  const terms = parts.map((part) => (typeof part === 'string' ? termOf(part) : part))
  return referenceTo({ ...combined(`[${terms.map(item).join(', ')}].join()`, PRIMARY, terms), parts }, text)
}

/** Any expression, as a graph file has it between `${{` and `}}`. Its type is what you say it is. */
export function expr<T = Untyped>(strings: TemplateStringsArray, ...values: unknown[]): Ref<NoInfer<T>> {
  const terms = values.map(termOf)
  refuseMisplaced(strings, terms)
  const source = String.raw(strings, ...terms.map((term) => operand(term, PRIMARY))).trim()
  return referenceTo(combined(source, LOOSEST, terms), expr)
}

type Equality = <T extends Present>(left: Reference<T>, right: Value<NoInfer<T>> | null) => Reference<boolean>
type Ordered<T> = T extends number ? number : string
type Order = <T extends number | string>(left: Reference<T>, right: Value<Ordered<NoInfer<T>>>) => Reference<boolean>

function relation(symbol: string): Equality & Order {
  return function compare(left: unknown, right: unknown): Reference<boolean> {
    return joined(symbol, RELATION, [left, right], compare)
  }
}

/** Lists and objects are compared by content. */
export const eq: Equality = relation('==')
export const ne: Equality = relation('!=')
export const lt: Order = relation('<')
export const lte: Order = relation('<=')
export const gt: Order = relation('>')
export const gte: Order = relation('>=')

export function and(...conditions: [Condition, ...Condition[]]): Reference<boolean> {
  return joined('&&', AND, conditions, and)
}

export function or(...conditions: [Condition, ...Condition[]]): Reference<boolean> {
  return joined('||', OR, conditions, or)
}

export function not(condition: Condition): Reference<boolean> {
  const term = termOf(condition)
  return referenceTo(combined(`!${operand(term, PRIMARY)}`, UNARY, [term]), not)
}

/** Whether a list has the item, or a string the text. */
export function contains<T extends string | readonly unknown[]>(
  whole: Reference<T> | T,
  part: Value<T extends readonly (infer Item)[] ? Item : string>,
): Reference<boolean> {
  const [outer, inner] = [termOf(whole), termOf(part)]
  return referenceTo(combined(`${operand(outer, PRIMARY)}.contains(${item(inner)})`, PRIMARY, [outer, inner]), contains)
}

/** Whether a field is there. */
export function has(field: Reference<unknown>): Reference<boolean> {
  const { isChain, chains, source } = termOf(field)
  if (isChain && chains[0]?.fields.length === 0)
    throw new Error(`has() takes a field, and ${source} is always there, if only as null. Write ne(reference, null).`)
  return called('has', [field], has)
}

/** The characters of a string, the items of a list or the fields of an object. */
export function size(value: Reference<string | object>): Reference<number> {
  return called('size', [value], size)
}

type Fallback = AnyValue | Reference<unknown>
type Coalesced<Values> = Values extends [infer First, ...infer Rest]
  ? Rest extends []
    ? Exclude<Resolved<First>, undefined> | (undefined extends Resolved<First> ? null : never)
    : NonNullable<Resolved<First>> | Coalesced<Rest>
  : never

/** The first value that is neither absent nor null. */
export function coalesce<Values extends [Fallback, ...Fallback[]]>(...values: Values): Ref<Coalesced<Values>> {
  return called('coalesce', values, coalesce)
}

/** `condition ? yes : no`, in a run. */
export function choose<Yes extends AnyValue, No extends AnyValue>(
  condition: Condition,
  yes: Yes,
  no: No,
): Ref<Resolved<Yes> | Resolved<No>> {
  const terms = [condition, yes, no].map(termOf)
  const [test, first, second] = terms.map((term) => operand(term, OR))
  return referenceTo(combined(`${test} ? ${first} : ${second}`, LOOSEST, terms), choose)
}

/** A list's item or a record's value. The node that reads it fails if there is none. */
export function at<Item>(list: Reference<readonly Item[]>, index: Value<number>): Ref<Item>
export function at<Item>(record: Reference<Record<string, Item>>, key: Value<string>): Ref<Item>
export function at(whole: unknown, key: unknown): Untyped {
  const outer = termOf(whole)
  if (typeof key === 'string' || typeof key === 'number') return referenceTo(fieldOf(outer, String(key)), at)
  const inner = termOf(key)
  return referenceTo(combined(`${operand(outer, PRIMARY)}[${item(inner)}]`, PRIMARY, [outer, inner]), at)
}
