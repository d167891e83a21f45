import { groupBy } from '../collections/group-by.js'
import { isJsonObject, type Json, own } from '../values/json.js'
import { isStored } from '../values/stored.js'
import { parseExpression } from './parse.js'
import type { Term } from './term.js'
import type { Expression, Read, Scope, Template } from './types.js'
import { member } from './values.js'

/** Each chain once. One that is a step of another, like `index` in `input.list[index]`, is also listed by itself. */
export function readsOf(expression: Expression): Read[] {
  const reads: Read[] = []
  collect(parseExpression(expression), reads)
  return distinctReads(reads)
}

export function readsIn(template: Template): Read[] {
  if ('literal' in template) return []
  if ('expression' in template) return readsOf(template.expression)
  const parts =
    'list' in template ? template.list : 'text' in template ? template.text : template.object.map(([, part]) => part)
  return parts.flatMap((part) => (typeof part === 'string' ? [] : readsIn(part)))
}

/** As much of the scope as these chains can reach, so that a large value beside them need not be looked at. */
export function narrow(scope: Scope, reads: Read[]): Scope {
  const variables = groupBy(reads, ([variable]) => variable)
  return Object.fromEntries(
    [...variables].flatMap(([name, chains]) => {
      const value = own(scope, name)
      return value === undefined ? [] : [[name, reachable(value, chains, 1)]]
    }),
  )
}

function reachable(value: Json, chains: Read[], depth: number): Json {
  if (!isJsonObject(value) || isStored(value)) return value
  const steps = groupBy(chains, (chain) => chain[depth])
  // A chain that ends here, goes astray or depends on another value needs all of it.
  if ([...steps.keys()].some((step) => typeof step !== 'string' || !Object.hasOwn(value, step))) return value
  return Object.fromEntries(
    [...steps].map(([step, inner]) => [step, reachable(value[String(step)] ?? null, inner, depth + 1)]),
  )
}

export function distinctReads(reads: Read[]): Read[] {
  return [...new Map(reads.map((read) => [JSON.stringify(read), read])).values()]
}

export function resolveRead([variable, ...steps]: Read, scope: Scope): Json | undefined {
  let value = own(scope, variable)
  for (const step of steps) {
    const key = Array.isArray(step) ? resolveRead(step, scope) : step
    if (value === undefined || key === undefined) return undefined
    value = member(value, key)
  }
  return value
}

function collect(term: Term, reads: Read[]): void {
  const chain = chainOf(term)
  if (!chain) {
    for (const child of partsOf(term)) collect(child, reads)
    return
  }
  reads.push(chain)
  for (let link = term; link.op === 'member'; link = link.parent) collect(link.key, reads)
}

function chainOf(term: Term): Read | undefined {
  if (term.op === 'variable') return [term.name]
  if (term.op !== 'member') return undefined
  const parent = chainOf(term.parent)
  const step = parent && stepOf(term.key)
  return parent && step !== undefined ? [...parent, step] : undefined
}

function stepOf(key: Term): string | number | Read | undefined {
  if (key.op !== 'literal') return chainOf(key)
  return typeof key.value === 'string' || typeof key.value === 'number' ? key.value : undefined
}

export function partsOf(term: Term): Term[] {
  switch (term.op) {
    case 'literal':
    case 'variable':
    case 'local':
      return []
    case 'member':
      return [term.parent, term.key]
    case 'not':
    case 'negate':
    case 'has':
      return [term.operand]
    case 'binary':
    case '&&':
    case '||':
      return [term.left, term.right]
    case 'choice':
      return [term.condition, term.yes, term.no]
    case 'list':
    case 'coalesce':
      return term.items
    case 'object':
      return term.entries.flat()
    case 'call':
      return term.args
    case 'bind':
      return [term.value, term.body]
    default:
      return term.where ? [term.over, term.where, term.body] : [term.over, term.body]
  }
}
