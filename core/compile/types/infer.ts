// The type of an expression or a template. It mirrors the interpreter, with types in place of values.

import { OPERATORS } from '../../expression/operators.js'
import { parseExpression } from '../../expression/parse.js'
import type { Loop, Term } from '../../expression/term.js'
import type { Template } from '../../expression/types.js'
import { own } from '../../values/json.js'
import type { Path } from '../../values/path.js'
import { suggest } from '../suggest.js'
import { quoted, readField, valueIn } from './fields.js'
import type { Findings, Place } from './findings.js'
import { resultOfCall, resultOfOperator, someOf } from './results.js'
import {
  ANY,
  BOOL,
  itemOf,
  listOf,
  literalType,
  MAP,
  mapsIn,
  NULL,
  NUMBER,
  recordOf,
  STRING,
  type Type,
  tentative,
  tupleOf,
  union,
  withoutNull,
} from './type.js'

export type Site = Place & {
  findings: Findings
  variables: Record<string, Type>
  /** The type of `nodes.<name>`, `errors.<name>` or `state.<name>`. Undefined for any other variable. */
  named(variable: string, name: string): Type | undefined
  locals?: ReadonlyMap<string, Type>
  /** Inside `has` or `coalesce`. */
  testing?: boolean
}

export const at = (site: Site, ...steps: Path): Site => ({ ...site, path: [...site.path, ...steps] })
export const excusing = (site: Site, applies: boolean = true): Site => (applies ? { ...site, excused: true } : site)
export function seeing(site: Site, variables: Record<string, Type>): Site {
  return { ...site, variables: { ...site.variables, ...variables } }
}

export function inferTemplate(template: Template, site: Site): Type {
  if ('literal' in template) return literalType(template.literal)
  if ('expression' in template) return infer(parseExpression(template.expression), site)
  if ('list' in template) return tupleOf(template.list.map((item, index) => inferTemplate(item, at(site, index))))
  if ('object' in template)
    return recordOf(template.object.map(([name, field]) => [name, inferTemplate(field, at(site, name))]))
  for (const part of template.text) if (typeof part !== 'string') inferTemplate(part, site)
  return STRING
}

function infer(term: Term, site: Site): Type {
  switch (term.op) {
    case 'literal':
      return literalType(term.value)
    case 'variable':
      return own(site.variables, term.name) ?? ANY
    case 'local':
      return site.locals?.get(term.name) ?? ANY
    case 'member':
      return inferMember(term, site)
    case 'not':
    case 'negate':
      infer(term.operand, site)
      return term.op === 'not' ? BOOL : NUMBER
    case 'has':
      infer(term.operand, testing(site))
      return BOOL
    case 'coalesce': {
      const types = term.items.map((item) => withoutNull(infer(item, testing(site))))
      return union(term.items.some(({ op }) => op === 'literal') ? types : [...types, NULL])
    }
    case 'binary':
      return inferBinary(term, site)
    case '&&':
    case '||':
      // Either side may settle the answer, and a fault on the other is then ignored.
      for (const side of [term.left, term.right]) infer(side, excusing(site))
      return BOOL
    case 'choice':
      infer(term.condition, site)
      return union([term.yes, term.no].map((branch) => infer(branch, excusing(site))))
    case 'list':
      return tupleOf(term.items.map((item) => infer(item, site)))
    case 'object': {
      const entries = term.entries.map(([key, value]): [string, Type] => {
        infer(key, site)
        return [key.op === 'literal' ? String(key.value) : '', infer(value, site)]
      })
      return term.entries.every(([key]) => key.op === 'literal') ? recordOf(entries) : MAP
    }
    case 'call':
      return resultOfCall(
        term.name,
        term.args.map((arg) => infer(arg, site)),
      )
    case 'bind':
      return infer(term.body, binding(site, term.name, infer(term.value, site)))
    default:
      return inferLoop(term, site)
  }
}

function testing(site: Site): Site {
  return { ...site, excused: true, testing: true }
}

function binding(site: Site, name: string, type: Type): Site {
  return { ...site, locals: new Map(site.locals).set(name, type) }
}

function inferMember({ parent, key, parentText }: Extract<Term, { op: 'member' }>, site: Site): Type {
  const name = key.op === 'literal' ? key.value : undefined
  const named = parent.op === 'variable' && typeof name === 'string' ? site.named(parent.name, name) : undefined
  if (named) return named
  const owner = infer(parent, site)
  if (typeof name !== 'string' && typeof name !== 'number') {
    infer(key, site)
    const kinds = new Set(owner.variants.map(({ kind }) => kind))
    return union([...(kinds.has('list') ? [itemOf(owner)] : []), ...(kinds.has('map') ? [valueIn(owner)] : [])])
  }
  const { type, finding } = readField(owner, name, parentText)
  if (finding) site.findings.add(site, finding)
  if (finding && site.testing) site.findings.noteTest(String(name))
  return type
}

function inferBinary({ operator, left, right }: Extract<Term, { op: 'binary' }>, site: Site): Type {
  const [leftType, rightType] = [infer(left, site), infer(right, site)]
  if (operator === OPERATORS.in && left.op === 'literal') site.findings.noteTest(String(left.value))
  if (operator === OPERATORS['=='] || operator === OPERATORS['!=']) {
    checkChoice(leftType, right, site)
    checkChoice(rightType, left, site)
  }
  return resultOfOperator(operator, leftType, rightType)
}

/** Comparing with a word outside an enum never fails, but always gives the same answer. */
function checkChoice({ variants }: Type, other: Term, site: Site): void {
  if (other.op !== 'literal' || typeof other.value !== 'string') return
  const word = other.value
  const [text, ...others] = variants.filter((variant) => variant.kind === 'string')
  if (text?.kind !== 'string' || others.length > 0 || !text.isEnum || !text.values || text.values.has(word)) return
  const remedy = suggest(word, [...text.values].slice(0, 300).map(String)) ?? 'correct it'
  site.findings.add(site, { message: `this value is never ${quoted(word)}`, remedy, certain: false })
}

function inferLoop({ op, over, name, where, body }: Loop, site: Site): Type {
  const collection = infer(over, site)
  const isList = collection.variants.some(({ kind }) => kind === 'list')
  const keys = mapsIn(collection).length > 0 ? [STRING] : []
  const item = union([...(isList ? [itemOf(collection)] : []), ...keys])
  // The list may be empty.
  const inLoop = excusing(binding(site, name, item))
  if (where) infer(where, inLoop)
  const value = infer(body, inLoop)
  if (op === 'map') return listOf(tentative(value, where !== undefined || item.tentative === true))
  if (op === 'filter') return someOf(item)
  return op === 'sortBy' ? listOf(item) : BOOL
}
