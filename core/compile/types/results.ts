// What the operators and functions of expressions give.

import { OPERATORS, type Operator } from '../../expression/operators.js'
import { own } from '../../values/json.js'
import { valueIn } from './fields.js'
import { ANY, BOOL, flattened, itemOf, listOf, NUMBER, STRING, type Type, tentative, union } from './type.js'

type Result = (first: Type) => Type

const giving = (result: Result, names: string): [string, Result][] => names.split(' ').map((name) => [name, result])
/** For a list that may always be empty, whatever it is made from. */
export const someOf = (item: Type): Type => listOf(tentative(item))

/** Nothing is known of the result of any other function. That is the purpose of `dyn`. */
const FUNCTION_RESULTS: Record<string, Result> = Object.fromEntries([
  ...giving(() => BOOL, 'bool contains startsWith endsWith matches'),
  ...giving(() => NUMBER, 'size double int abs floor ceil round sum indexOf lastIndexOf timestamp duration'),
  ...giving(() => STRING, 'type string json join lowerAscii upperAscii trim substring replace'),
  ...giving(() => someOf(STRING), 'keys split'),
  ...giving(() => someOf(NUMBER), 'range'),
  ...giving((list) => listOf(itemOf(list)), 'sort reverse distinct'),
  ...giving((list) => someOf(itemOf(list)), 'slice'),
  ...giving((map) => someOf(valueIn(map)), 'values'),
])

const ARITHMETIC: Operator[] = [OPERATORS['-'], OPERATORS['*'], OPERATORS['/'], OPERATORS['%']]

export function resultOfCall(name: string, [first = ANY, second]: Type[]): Type {
  if (name === 'flatten') return someOf(second === undefined ? flattened(itemOf(first)) : ANY)
  return own(FUNCTION_RESULTS, name)?.(first) ?? ANY
}

export function resultOfOperator(operator: Operator, left: Type, right: Type): Type {
  if (operator !== OPERATORS['+']) return ARITHMETIC.includes(operator) ? NUMBER : BOOL
  const sums = { number: NUMBER, string: STRING, list: listOf(union([itemOf(left), itemOf(right)])) }
  const possible = Object.entries(sums).filter(([kind]) =>
    [left, right].every(({ variants }) => variants.some((variant) => variant.kind === kind)),
  )
  return tentative(union(possible.map(([, sum]) => sum)), left.tentative === true || right.tentative === true)
}
