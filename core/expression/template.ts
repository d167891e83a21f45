import { asText, isJsonObject, type Json } from '../values/json.js'
import { CLOSE, findClose, OPEN } from './braces.js'
import { blaming, ExpressionError } from './errors.js'
import { evaluate } from './evaluate.js'
import { type Context, interpret } from './interpret.js'
import { Meter } from './meter.js'
import { parseExpression } from './parse.js'
import type { Expression, Scope, Template } from './types.js'

/** All the expressions of one template share one allowance. */
export function render(template: Template, scope: Scope): Json {
  return 'expression' in template ? evaluate(template.expression, scope) : fill(template, { scope, meter: new Meter() })
}

export function renderText(template: Template, scope: Scope): string {
  return asText(render(template, scope))
}

function fill(template: Template, context: Context): Json {
  if ('literal' in template) return template.literal
  if ('list' in template) return template.list.map((item) => fill(item, context))
  if ('object' in template) return Object.fromEntries(template.object.map(([key, item]) => [key, fill(item, context)]))
  if ('text' in template) {
    return template.text.map((part) => (typeof part === 'string' ? part : asText(fill(part, context)))).join('')
  }
  return blaming(template.expression, () => {
    const value = interpret(parseExpression(template.expression), context)
    context.meter.admit(value)
    return value
  })
}

/** Finds the expressions without parsing them. Throws ExpressionError if one is never closed. */
export function parseTemplate(value: Json): Template {
  return mapStrings(value, parseText)
}

/** Builds a template from those of the strings inside `value`. Keys are always plain text. */
export function mapStrings(
  value: Json,
  parse: (text: string, path: (string | number)[]) => Template,
  path: (string | number)[] = [],
): Template {
  if (typeof value === 'string') return parse(value, path)
  if (Array.isArray(value)) {
    const list = value.map((item, index) => mapStrings(item, parse, [...path, index]))
    return list.every((item) => 'literal' in item) ? { literal: value } : { list }
  }
  if (!isJsonObject(value)) return { literal: value }
  const object = Object.entries(value).map(([key, item]): [string, Template] => [
    key,
    mapStrings(item, parse, [...path, key]),
  ])
  return object.every(([, item]) => 'literal' in item) ? { literal: value } : { object }
}

export function parseCondition(text: string): Expression {
  const template = parseText(text)
  if ('literal' in template) return text.trim()
  if ('expression' in template) return template.expression
  throw new ExpressionError(text, `it must be one expression: put ${OPEN} ${CLOSE} around all of it, or leave them out`)
}

function parseText(text: string): Template {
  const parts: (string | { expression: Expression })[] = []
  let from = 0
  for (let open = text.indexOf(OPEN); open >= 0; open = text.indexOf(OPEN, from)) {
    const close = findClose(text, open + OPEN.length)
    if (close < 0) throw new ExpressionError(text.slice(open), `${OPEN} is never closed: check its quotes and ${CLOSE}`)
    if (open > from) parts.push(text.slice(from, open))
    parts.push({ expression: text.slice(open + OPEN.length, close).trim() })
    from = close + CLOSE.length
  }
  if (from === 0) return { literal: text }
  if (from < text.length) parts.push(text.slice(from))
  const [only, ...others] = parts.filter((part) => typeof part !== 'string' || part.trim() !== '')
  return typeof only === 'object' && others.length === 0 ? only : { text: parts }
}
