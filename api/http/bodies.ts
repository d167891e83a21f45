// Reads and checks what requests carry.

import type { FastifyInstance, FastifySchemaCompiler } from 'fastify'
import type { z } from 'zod'
import { messageOf } from '../../core/errors/thrown.js'
import type { Json } from '../../core/values/json.js'
import { formatPath, toPath } from '../../core/values/path.js'
import { readJson } from '../../core/values/read-json.js'
import { decodeUnicode } from '../../core/values/text.js'
import { ValueError } from '../../core/values/value-error.js'
import { invalid, Problem } from './problems.js'

export function decodeText(bytes: Buffer): string {
  const text = decodeUnicode(bytes)
  if (text === undefined)
    throw new Problem(400, 'bad_encoding', 'The text is not valid UTF-8. Save it in that encoding.')
  return text
}

export function parseJson(text: string): Json | undefined {
  if (text.trim() === '') return undefined
  try {
    return readJson(text)
  } catch (error) {
    if (!(error instanceof ValueError))
      throw new Problem(400, 'malformed_json', `The body is not valid JSON: ${messageOf(error)}`)
    throw invalid('invalid_request', [{ path: formatPath(error.path), message: `${error.reason} (${error.remedy})` }])
  }
}

export function readJsonBodies(app: FastifyInstance): void {
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, async (_: unknown, bytes: Buffer) =>
    parseJson(decodeText(bytes)),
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
  const path = toPath(issue.path)
  if (issue.code !== 'unrecognized_keys') return [{ path: formatPath(path), message: issue.message }]
  return issue.keys.map((key) => ({ path: formatPath([...path, key]), message: 'Unknown field' }))
}

function refusalOf({ issues }: z.ZodError): Problem {
  return invalid('invalid_request', issues.flatMap(detailsOf).slice(0, 100))
}

/** For the part of a body that a route's own schema leaves open. */
export function parseOrRefuse<Schema extends z.ZodType>(schema: Schema, data: unknown): z.output<Schema> {
  const parsed = schema.safeParse(data)
  if (parsed.success) return parsed.data
  throw refusalOf(parsed.error)
}

export const validateWithZod: FastifySchemaCompiler<z.ZodType> =
  ({ schema }) =>
  (data: unknown) => {
    const parsed = schema.safeParse(data)
    return parsed.success ? { value: parsed.data } : { error: refusalOf(parsed.error) }
  }
