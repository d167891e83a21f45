// cel-js parses. Its evaluator has no cost limit and keeps integers apart from JSON's numbers, so we run the tree.

import { type ASTNode, Environment, ParseError } from '@marcbachmann/cel-js'
import { BoundedCache } from '../collections/caches.js'
import { type Json, own } from '../values/json.js'
import { blaming, Fault } from './errors.js'
import { FUNCTIONS, PRINT_TIME } from './functions.js'
import { OPERATORS } from './operators.js'
import { compilePattern } from './regex.js'
import { LOOPS, type Loop, type Term } from './term.js'
import type { Expression } from './types.js'
import { type Locals, unitOf } from './units.js'

type Place = { locals: Locals; depth: number }

const MAX_LENGTH = 20_000
const MAX_DEPTH = 250
const TYPE_NAMES: Record<string, string> = {
  bool: 'bool',
  double: 'number',
  int: 'number',
  list: 'list',
  map: 'map',
  null_type: 'null',
  string: 'string',
}
export const FUNCTION_NAMES: string[] = [...Object.keys(FUNCTIONS), ...LOOPS, 'has', 'coalesce']

const parser = new Environment({ unlistedVariablesAreDyn: true, limits: { maxDepth: 100 } })
const parsed = new BoundedCache<Term>(5000, 1_000_000)

/** Throws ExpressionError for whatever is wrong regardless of the data. */
export function parseExpression(source: Expression): Term {
  return parsed.get(source, () => blaming(source, () => lower(syntaxOf(source), { locals: new Map(), depth: 0 })))
}

function syntaxOf(source: Expression): ASTNode {
  if (source.trim() === '') throw new Fault('the expression is empty')
  if (source.length > MAX_LENGTH) throw new Fault(`an expression may have ${MAX_LENGTH} characters at most`)
  try {
    return parser.parse(source).ast
  } catch (error) {
    if (error instanceof RangeError) throw new Fault('it is nested too deeply')
    if (!(error instanceof ParseError)) throw error
    throw new Fault(error.range ? `${error.summary} at character ${error.range.start + 1}` : error.summary)
  }
}

function lower(node: ASTNode, outer: Place): Term {
  if (outer.depth > MAX_DEPTH) throw new Fault('it is nested too deeply')
  const place = { ...outer, depth: outer.depth + 1 }
  const term = (child: ASTNode): Term => lower(child, place)
  switch (node.op) {
    case 'value':
      return { op: 'literal', value: literal(node.args) }
    case 'id':
      return { op: place.locals.has(node.args) ? 'local' : 'variable', name: node.args }
    case '.':
    case '.?':
    case '[]':
    case '[?]': {
      const [parent, key] = node.args
      return {
        op: 'member',
        parent: term(parent),
        key: typeof key === 'string' ? { op: 'literal', value: key } : term(key),
        parentText: parent.input.slice(parent.start, parent.end),
      }
    }
    case '!_':
      return { op: 'not', operand: term(node.args) }
    case '-_':
      return { op: 'negate', operand: term(node.args) }
    case '&&':
    case '||':
      return { op: node.op, left: term(node.args[0]), right: term(node.args[1]) }
    case '?:':
      return { op: 'choice', condition: term(node.args[0]), yes: term(node.args[1]), no: term(node.args[2]) }
    case 'list':
      return { op: 'list', items: node.args.map(term) }
    case 'map':
      return { op: 'object', entries: node.args.map(([key, value]) => [term(key), term(value)]) }
    case 'call':
      return lowerCall(node.args[0], node.args[1], place)
    case 'rcall':
      return lowerCall(node.args[0], [node.args[1], ...node.args[2]], place)
    default: {
      const [left, right] = node.args
      const operator = OPERATORS[node.op]
      return { op: 'binary', operator, left: term(left), right: typeNameAfter(left, right) ?? term(right) }
    }
  }
}

/** In `type(x) == string`, `string` is not a variable. */
function typeNameAfter(left: ASTNode, right: ASTNode): Term | undefined {
  if (left.op !== 'call' || left.args[0] !== 'type' || right.op !== 'id') return undefined
  const value = own(TYPE_NAMES, right.args)
  return value === undefined ? undefined : { op: 'literal', value }
}

function literal(value: Extract<ASTNode, { op: 'value' }>['args']): Json {
  if (value instanceof Uint8Array) throw new Fault('JSON has no bytes: use a string')
  if (value === null || (typeof value !== 'bigint' && typeof value !== 'object')) return value
  const number = Number(value.toString())
  if (!Number.isSafeInteger(number)) throw new Fault(`${value} is too large to be exact: write it as a string`)
  return number
}

function lowerCall(name: string, nodes: ASTNode[], place: Place): Term {
  const loop = LOOPS.find((candidate) => candidate === name)
  if (loop) return lowerLoop(loop, nodes, place)
  const [first, variable, value, body] = nodes
  if (name === 'bind' && first?.args === 'cel' && variable?.op === 'id' && value && body && nodes.length === 4) {
    const bound = lower(value, place)
    const inner = { ...place, locals: new Map(place.locals).set(variable.args, unitOf(bound, place.locals)) }
    return { op: 'bind', name: variable.args, value: bound, body: lower(body, inner) }
  }
  const args = nodes.map((node) => lower(node, place))
  if (name === 'coalesce' && args.length > 0) return { op: 'coalesce', items: args }
  if (name === 'coalesce') throw new Fault('coalesce takes at least one value')
  if (name === 'has' && args[0]?.op === 'member' && args.length === 1) return { op: 'has', operand: args[0] }
  if (name === 'has') throw new Fault('has takes one field, as in has(input.name)')

  const builtin = own(FUNCTIONS, name)
  if (!builtin) throw new Fault(`there is no function "${name}"`)
  const [least, most] = builtin.arity
  if (args.length < least || args.length > most) {
    const count = least === most ? least : `${least} to ${most}`
    throw new Fault(`${name} takes ${count} ${most === 1 ? 'value' : 'values'}, counting any before the dot`)
  }
  if (name === 'matches' && args[1]?.op === 'literal') compilePattern(String(args[1].value))
  const printsTime = name === 'string' && args[0] !== undefined && unitOf(args[0], place.locals) === 'time'
  return { op: 'call', name, builtin: printsTime ? PRINT_TIME : builtin, args }
}

function lowerLoop(op: Loop['op'], [over, variable, ...rest]: ASTNode[], place: Place): Loop {
  const body = rest.pop()
  const [where] = rest
  if (!over || variable?.op !== 'id' || !body || rest.length > (op === 'map' ? 1 : 0)) {
    throw new Fault(`${op} takes a name and an expression, as in list.${op}(x, …)`)
  }
  const inner = { ...place, locals: new Map(place.locals).set(variable.args, undefined) }
  return {
    op,
    over: lower(over, place),
    name: variable.args,
    where: where && lower(where, inner),
    body: lower(body, inner),
  }
}
