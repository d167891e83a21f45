// Times and durations are plain numbers, so only the way in which one was made says that it prints as a date.

import { OPERATORS } from './operators.js'
import type { Term } from './term.js'

/** A `span` is a duration or a written number: something that can be taken from a time and leave a time. */
type Unit = 'time' | 'span' | undefined

/** The names that `cel.bind` and loops have given so far, and what each is known to hold. */
export type Locals = ReadonlyMap<string, Unit>

export function unitOf(term: Term, locals: Locals): Unit {
  const shared = (terms: Term[]): Unit => {
    const units = terms.map((each) => unitOf(each, locals))
    return units.includes('time') ? 'time' : units.every((unit) => unit === 'span') ? 'span' : undefined
  }
  switch (term.op) {
    case 'literal':
      return typeof term.value === 'number' ? 'span' : undefined
    case 'local':
      return locals.get(term.name)
    case 'call':
      if (term.name === 'timestamp') return 'time'
      if (term.name === 'duration') return 'span'
      return ['min', 'max'].includes(term.name) ? shared(term.args) : undefined
    case 'choice':
      return agreed([term.yes, term.no], locals)
    case 'coalesce':
      return agreed(term.items, locals)
    case 'bind':
      return unitOf(term.body, new Map(locals).set(term.name, unitOf(term.value, locals)))
    case 'binary':
      return unitOfResult(term, unitOf(term.left, locals), unitOf(term.right, locals))
    default:
      return undefined
  }
}

function agreed(terms: Term[], locals: Locals): Unit {
  const [first, ...others] = terms.map((term) => unitOf(term, locals))
  return others.every((unit) => unit === first) ? first : undefined
}

function unitOfResult({ operator }: Extract<Term, { op: 'binary' }>, left: Unit, right: Unit): Unit {
  const times = [left, right].filter((unit) => unit === 'time').length
  if (operator === OPERATORS['+'] && times === 1) return 'time'
  if (operator === OPERATORS['+'] || operator === OPERATORS['-']) return right === 'span' ? left : undefined
  return operator === OPERATORS['*'] && times === 0 ? (left ?? right) : undefined
}
