// Conditions that a form can show: comparisons, of which all or any have to hold.

import { OPEN } from '../../../sdk/graph-text.js'
import { problemWithNumber } from '../../ui/fields/limits.js'
import { quoted, STRING } from './expressions.js'

export type Operand = { kind: 'text' | 'number' | 'value'; text: string }
export type Clause = { subject: string; test: Test; operand: Operand }
export type Condition = { join: '&&' | '||'; clauses: Clause[] }
export type Test = keyof typeof TESTS

/** By their wording. In each, `A` stands for the subject and `B` for the operand. */
export const TESTS = {
  is: 'A == B',
  'is not': 'A != B',
  'is more than': 'A > B',
  'is at least': 'A >= B',
  'is less than': 'A < B',
  'is at most': 'A <= B',
  contains: 'A.contains(B)',
  'does not contain': '!A.contains(B)',
  'starts with': 'A.startsWith(B)',
  'is yes': 'A',
  'is no': '!A',
  'is empty': 'size(A) == 0',
  'is not empty': 'size(A) > 0',
  'is longer than': 'size(A) > B',
  'is shorter than': 'size(A) < B',
  'is no longer than': 'size(A) <= B',
}

/** In a text, plain braces would be taken for those around an expression. */
const ESCAPED_OPEN = '$\\x7b{'
const CHAIN = String.raw`(?!(?:true|false|null)\b)[A-Za-z_]\w*(?:\.\w+|\[(?:\d+|${STRING})\])*`
const NUMBER = String.raw`-?\d+(?:\.\d+)?`
const TEST_NAMES = Object.keys(TESTS) as Test[]
const PATTERNS = TEST_NAMES.map((test): [Test, RegExp] => {
  const parts: Record<string, string> = { A: `(${CHAIN})`, B: `(${NUMBER}|${STRING}|${CHAIN})`, ' ': '\\s*' }
  return [test, new RegExp(`^${TESTS[test].replace(/[AB .()]/g, (found) => parts[found] ?? `\\${found}`)}$`)]
})

export function takesOperand(test: Test): boolean {
  return TESTS[test].includes('B')
}

export function measures(test: Test): boolean {
  return TESTS[test].startsWith('size')
}

/** The tests that make sense for a value of this JSON Schema type. */
export function testsFor(type: unknown): Test[] {
  const comparisons = TEST_NAMES.slice(0, 6)
  const sizes = TEST_NAMES.filter(measures)
  if (type === 'boolean') return ['is yes', 'is no']
  if (type === 'number' || type === 'integer') return comparisons
  if (type === 'string') return ['is', 'is not', 'contains', 'does not contain', 'starts with', ...sizes]
  return type === 'array' ? [...sizes, 'contains', 'does not contain'] : TEST_NAMES
}

export function isNumber(text: string): boolean {
  return problemWithNumber(text) === undefined
}

function readOperand(written = "''"): Operand | undefined {
  if (/^[-\d]/.test(written)) return { kind: 'number', text: written }
  if (!/^['"]/.test(written)) return { kind: 'value', text: written }
  const escapes: Record<string, string> = { n: '\n', t: '\t', '\\': '\\', "'": "'", '"': '"' }
  const inner = written.slice(1, -1).replaceAll(ESCAPED_OPEN, () => OPEN)
  if ([...inner.matchAll(/\\(.)/g)].some(([, escaped = '']) => !(escaped in escapes))) return undefined
  return { kind: 'text', text: inner.replace(/\\(.)/g, (_, escaped: string) => escapes[escaped] ?? '') }
}

function readClause(written: string): Clause | undefined {
  for (const [test, pattern] of PATTERNS) {
    const [, subject, other] = pattern.exec(written.trim()) ?? []
    const operand = readOperand(other)
    if (subject !== undefined && operand) return { subject, test, operand }
  }
  return undefined
}

/** Undefined for an expression that says more than the form can. */
export function readCondition(expression: string): Condition | undefined {
  if (expression.trim() === '') return { join: '&&', clauses: [] }
  const joins = [...expression.matchAll(new RegExp(`${STRING}|(&&|\\|\\|)`, 'g'))].filter(([, join]) => join)
  if (new Set(joins.map(([join]) => join)).size > 1) return undefined
  const starts = [0, ...joins.map(({ index }) => index + 2)]
  const clauses = starts.map((start, position) => readClause(expression.slice(start, joins[position]?.index)))
  if (!clauses.every((clause) => clause !== undefined)) return undefined
  return { join: joins[0]?.[0] === '||' ? '||' : '&&', clauses }
}

export function isFinished({ subject, test, operand: { kind, text } }: Clause): boolean {
  const hasOperand = kind === 'text' || (kind === 'number' ? isNumber(text.trim()) : text !== '')
  return subject !== '' && (hasOperand || !takesOperand(test))
}

/** What is not filled in yet is written as `?`, which no upload accepts. */
export function writeCondition({ join, clauses }: Condition): string {
  const written = clauses.map(({ subject, test, operand: { kind, text } }) => {
    const number = isNumber(text.trim()) ? String(Number(text)) : ''
    const operand = kind === 'text' ? quoted(text) : kind === 'number' ? number : text
    return TESTS[test].replace(/[AB]/g, (part) => (part === 'A' ? subject : operand) || '?')
  })
  return written.join(` ${join} `).replaceAll(OPEN, () => ESCAPED_OPEN)
}
