// Reads and checks what requests carry.

import type { FastifyInstance, FastifySchemaCompiler } from 'fastify'
import type { z } from 'zod'
import { MAX_JSON_DEPTH, nestsTooDeep } from '../core/contract/values.js'
import { messageOf } from '../core/errors.js'
import type { Json } from '../core/json.js'
import { formatPath } from '../core/schema/path.js'
import { invalid, Problem } from './problems.js'

const MAY_HOLD_LARGE_NUMBER = /\d{16}|\d[eE]\+?\d{3}/
const ESCAPE = /\\./g
const STRING = /"[^"]*"/g
const NUMBER = /-?\d[\d.eE+-]*/g

/** UTF-8, or UTF-16 as Windows tools write it. */
export function decodeText(bytes: Buffer): string {
  const mark = bytes.length >= 2 ? bytes.readUInt16BE(0) : 0
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8'
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    throw new Problem(400, 'bad_encoding', 'The text is not valid UTF-8. Save it in that encoding.')
  }
}

/** An id such as 12345678901234567891 would silently become another. */
function roundedNumberIn(text: string): string | undefined {
  if (!MAY_HOLD_LARGE_NUMBER.test(text)) return undefined
  const numbers = text.replace(ESCAPE, '').replace(STRING, '').match(NUMBER) ?? []
  const rounds = (number: string): boolean => /^-?\d{16,}$/.test(number) && String(Number(number)) !== number
  return numbers.find((number) => !Number.isFinite(Number(number)) || rounds(number))
}

function parseJson(bytes: Buffer): Json | undefined {
  const text = decodeText(bytes)
  if (text.trim() === '') return undefined
  let value: Json
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw new Problem(400, 'malformed_json', `The body is not valid JSON: ${messageOf(error)}`)
  }
  if (nestsTooDeep(value))
    throw invalid('invalid_request', [
      { path: '', message: `The body is nested more than ${MAX_JSON_DEPTH} levels deep.` },
    ])
  const rounded = roundedNumberIn(text)
  if (rounded === undefined) return value
  throw invalid('invalid_request', [
    { path: '', message: `The number ${rounded.slice(0, 40)} cannot be kept exactly. Send it as a string.` },
  ])
}

export function readJsonBodies(app: FastifyInstance): void {
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, async (_: unknown, bytes: Buffer) =>
    parseJson(bytes),
  )
  // Clients name all sorts of types when they send nothing.
  app.addContentTypeParser('*', { parseAs: 'buffer' }, async (_: unknown, bytes: Buffer) => {
    if (bytes.length > 0) throw Object.assign(new Error(), { statusCode: 415 })
  })
}

/** For routes that take a file. Their body is a Buffer, or undefined. */
export function readRawBodies(app: FastifyInstance): void {
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', { parseAs: 'buffer' }, async (_: unknown, bytes: Buffer) => bytes)
}

function detailsOf(issue: z.core.$ZodIssue): { path: string; message: string }[] {
  const path = issue.path.map((step) => (typeof step === 'number' ? step : String(step)))
  if (issue.code !== 'unrecognized_keys') return [{ path: formatPath(path), message: issue.message }]
  return issue.keys.map((key) => ({ path: formatPath([...path, key]), message: 'Unknown field' }))
}

export const validateWithZod: FastifySchemaCompiler<z.ZodType> =
  ({ schema }) =>
  (data: unknown) => {
    const parsed = schema.safeParse(data)
    return parsed.success
      ? { value: parsed.data }
      : { error: invalid('invalid_request', parsed.error.issues.flatMap(detailsOf).slice(0, 100)) }
  }
