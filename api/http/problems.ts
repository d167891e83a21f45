// Errors as RFC 9457 problem documents.

import { STATUS_CODES } from 'node:http'
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify'
import type { Problem as Detail } from '../../core/compile/report.js'
import { errorCode } from '../../core/errors/thrown.js'
import { describeViolations } from '../../core/schema/violations.js'
import { abridge } from '../../core/values/text.js'
import { isAnswerTimeout, isUnavailable } from '../../store/database.js'
import { RunNotFound } from '../../store/run-transaction.js'

export class Problem extends Error {
  override readonly name = 'Problem'

  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    readonly more: { errors?: Detail[]; warnings?: Detail[] } = {},
  ) {
    super(detail)
  }
}

export function invalid(code: string, errors: Detail[], warnings?: Detail[]): Problem {
  return new Problem(422, code, abridge(describeViolations(errors), 1000), { errors, warnings })
}

export function notFound(what: string, id: string): Problem {
  return new Problem(404, 'not_found', `There is no ${what} ${JSON.stringify(abridge(id, 200))}.`)
}

export function databaseUnavailable(): Problem {
  return new Problem(503, 'unavailable', 'The database cannot be reached. Try again shortly.')
}

/** Postgres's `no_data_found`, raised when the source of a fork has just been deleted. */
const NO_DATA_FOUND = 'P0002'

const CODES: Record<number, string> = {
  404: 'not_found',
  413: 'too_large',
  414: 'too_large',
  415: 'unsupported_media_type',
  429: 'rate_limited',
}

export function problemOf(error: FastifyError | Error, request: FastifyRequest): Problem {
  if (error instanceof Problem) return error
  if (error instanceof RunNotFound || errorCode(error) === NO_DATA_FOUND)
    return new Problem(404, 'not_found', error.message)
  const status = 'statusCode' in error ? (error.statusCode ?? 500) : 500
  if (status === 413)
    return new Problem(
      413,
      'too_large',
      `The body is larger than this route's limit of ${request.routeOptions.bodyLimit} bytes.`,
    )
  if (status === 415)
    return new Problem(415, 'unsupported_media_type', 'Send the body with "content-type: application/json".')
  if (status < 500) return new Problem(status, CODES[status] ?? 'bad_request', error.message)
  if (isUnavailable(error) || isAnswerTimeout(error)) {
    request.log.warn({ err: error }, 'Postgres is unavailable')
    return databaseUnavailable()
  }
  request.log.error({ err: error }, 'A request failed')
  return new Problem(
    500,
    'internal',
    `Belay failed to handle this request. Its log has the cause, under ${request.id}.`,
  )
}

export function sendProblem(error: FastifyError | Error, request: FastifyRequest, reply: FastifyReply): void {
  const { status, code, message, more } = problemOf(error, request)
  if (status === 401) reply.header('www-authenticate', 'Bearer')
  // Closing on a client that is still sending would show it a broken pipe instead of this reply.
  if (status === 413) reply.removeHeader('connection')
  if (status === 503) reply.header('retry-after', '1')
  const document = { type: 'about:blank', title: STATUS_CODES[status], status, code, detail: message, ...more }
  void reply.status(status).type('application/problem+json').send(JSON.stringify(document))
}
