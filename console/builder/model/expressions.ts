// Finds and changes the expressions in a graph. It works on their text, so a faulty one does not stop it.

import { CLOSE, findClose, OPEN, type Path } from '../../../sdk/graph-text.js'
import { isObject } from '../../json.js'
import type { Json, JsonObject } from '../../types.js'

type Change = (expression: string, path: Path) => string
/** `nodes.draft.text` has the variable `nodes` and the name `draft`. */
type Reference = { variable: string; name: string; path: Path }

/** Nothing in these is evaluated, or can read a node. Any other field may hold expressions, so a new one is followed too. */
const LITERAL = new Set(['description', 'schema', 'params', 'rules'])
/** These are one expression, with or without braces. */
const BARE = new Set(['if', 'assert', 'over', 'items'])
/** These hold further fields of either kind. */
const PARTS = new Set(['checks', 'routes', 'to', 'default', 'onError', 'onReject', 'node', 'undo'])

export const STRING = String.raw`'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"`
const NOT_CODE = `'''[^]*?'''|"""[^]*?"""|${STRING}|//.*`
const STEP = String.raw`\s*(?:\.\s*(\w+)\b(?!\s*\()|\[\s*(${STRING})\s*\])`
/** A variable and the fields that follow it. Strings and comments are matched so as to be passed over. */
const CHAIN = new RegExp(String.raw`${NOT_CODE}|(?<!\w|\.\s*)([a-z]\w*)((?:${STEP})+)`, 'g')
const VARIABLE =
  /(?<![\w.])(input|run|nodes|errors|state|visit|feedback|item|index|output|calls|result|error|tool|args)\b/
const KEYWORDS = new Set(
  'true false null in as break const continue else for function if import let loop package namespace return var void while'.split(
    ' ',
  ),
)
/** How a graph says `${{` and means just that. */
const ESCAPED = `${OPEN} '${OPEN}' ${CLOSE}`

export function quoted(text: string): string {
  return `'${JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`
}

/** `nodes.draft`, or `nodes['first-draft']`. */
export function member(parent: string, name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) && !KEYWORDS.has(name) ? `${parent}.${name}` : `${parent}[${quoted(name)}]`
}

export function inBraces(expression: string): string {
  return `${OPEN} ${expression} ${CLOSE}`
}

/** `change` is given each expression with its braces, or else an opening that is never closed. */
function mapBraces(text: string, change: (written: string, closed: boolean) => string): string {
  let [result, from] = ['', 0]
  for (let open = text.indexOf(OPEN); open >= 0; open = text.indexOf(OPEN, from)) {
    const close = findClose(text, open + OPEN.length)
    const end = close < 0 ? open + OPEN.length : close + CLOSE.length
    result += text.slice(from, open) + change(text.slice(open, end), close >= 0)
    from = end
  }
  return result + text.slice(from)
}

/** The expression, if the value is one and nothing else. */
export function soleExpression(value: Json | undefined): string | undefined {
  const text = typeof value === 'string' ? value.trim() : ''
  const isSole = text.startsWith(OPEN) && findClose(text, OPEN.length) === text.length - CLOSE.length
  return isSole ? text.slice(OPEN.length, -CLOSE.length).trim() : undefined
}

/** What a graph has to hold for what was typed: braces that are never closed are text. */
export function storedText(typed: string): string {
  return mapBraces(typed, (written, closed) => (closed ? written : ESCAPED))
}

export function typedText(stored: string): string {
  const typed = stored.replaceAll(ESCAPED, () => OPEN)
  return storedText(typed) === stored ? typed : stored
}

/** Makes text of the braces that read nothing of Belay's, such as `${{ secrets.TOKEN }}` in a pasted file. */
export function withForeignBracesAsText(stored: string): string {
  return mapBraces(stored, (written) =>
    written === ESCAPED || VARIABLE.test(written) ? written : ESCAPED + written.slice(OPEN.length),
  )
}

function mapChildren(value: Json, path: Path, change: (child: Json, path: Path) => Json): Json {
  if (Array.isArray(value)) return value.map((item, index) => change(item, [...path, index]))
  if (!isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, change(item, [...path, key])]))
}

function mapTemplate(value: Json, path: Path, change: Change): Json {
  if (typeof value !== 'string') return mapChildren(value, path, (child, at) => mapTemplate(child, at, change))
  return mapBraces(value, (written, closed) =>
    closed ? OPEN + change(written.slice(OPEN.length, -CLOSE.length), path) + CLOSE : written,
  )
}

function mapPart(part: Json, path: Path, change: Change): Json {
  return mapChildren(part, path, (value, at) => {
    const field = at.at(-1) ?? ''
    if (typeof field === 'number' || PARTS.has(field)) return mapPart(value, at, change)
    if (field === 'handoffs') return mapChildren(value, at, (handoff, inner) => mapPart(handoff, inner, change))
    if (BARE.has(field) && typeof value === 'string' && !value.includes(OPEN)) return change(value, at)
    return LITERAL.has(field) ? value : mapTemplate(value, at, change)
  })
}

/** Descriptions, schemas and names are never evaluated, so they are left alone whatever they hold. */
export function mapExpressions(graph: JsonObject, change: Change): JsonObject {
  const parts = Object.entries(graph).map(([field, value]) => {
    if (field === 'nodes') return [field, mapChildren(value, [field], (node, path) => mapPart(node, path, change))]
    return [field, field === 'output' || field === 'workspace' ? mapTemplate(value, [field], change) : value]
  })
  return Object.fromEntries(parts)
}

function stepsIn(written: string): { name: string; written: string }[] {
  return [...written.matchAll(new RegExp(STEP, 'g'))].map(([whole, dotted, bracketed = '']) => ({
    name: dotted ?? bracketed.slice(1, -1),
    written: whole,
  }))
}

/** Gives the last step of `chain` a new name, wherever an expression at or below `within` starts with that chain. */
export function renameReferences(graph: JsonObject, chain: string[], to: string, within: Path = []): JsonObject {
  const [root, ...names] = chain
  const rename = (whole: string, variable?: string, rest = ''): string => {
    const steps = stepsIn(rest)
    if (variable !== root || names.some((name, index) => steps[index]?.name !== name)) return whole
    return root + steps.map(({ written }, index) => (index === names.length - 1 ? member('', to) : written)).join('')
  }
  return mapExpressions(graph, (expression, path) =>
    within.every((step, index) => step === path[index]) ? expression.replace(CHAIN, rename) : expression,
  )
}

export function referencesIn(graph: JsonObject): Reference[] {
  const found: Reference[] = []
  mapExpressions(graph, (expression, path) => {
    for (const [, variable, rest = ''] of expression.matchAll(CHAIN))
      if (variable) found.push({ variable, name: stepsIn(rest)[0]?.name ?? '', path })
    return expression
  })
  return found
}
