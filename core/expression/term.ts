// An expression as the interpreter runs it.

import type { Json } from '../values/json.js'
import type { Meter } from './meter.js'
import type { Operator } from './operators.js'

export const LOOPS = ['all', 'exists', 'exists_one', 'filter', 'map', 'sortBy'] as const
export type Loop = { op: (typeof LOOPS)[number]; over: Term; name: string; where?: Term; body: Term }

export type Term =
  | { op: 'literal'; value: Json }
  | { op: 'variable' | 'local'; name: string }
  | { op: 'member'; parent: Term; key: Term; parentText: string }
  | { op: 'not' | 'negate' | 'has'; operand: Term }
  | { op: 'binary'; operator: Operator; left: Term; right: Term }
  | { op: '&&' | '||'; left: Term; right: Term }
  | { op: 'choice'; condition: Term; yes: Term; no: Term }
  | { op: 'list' | 'coalesce'; items: Term[] }
  | { op: 'object'; entries: [Term, Term][] }
  | { op: 'call'; name: string; builtin: Builtin; args: Term[] }
  | { op: 'bind'; name: string; value: Term; body: Term }
  | Loop

/** `a.f(b)` and `f(a, b)` are the same call, so `arity` counts the receiver. */
export type Builtin = { arity: [least: number, most: number]; run(args: Json[], meter: Meter): Json }
