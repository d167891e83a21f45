import {
  AISDKError,
  APICallError,
  JSONParseError,
  TypeValidationError,
  UnsupportedFunctionalityError,
} from '@ai-sdk/provider'
import { causeChain, errorCode, fieldOf, messageOf } from '../../../core/errors/thrown.js'
import type { Json } from '../../../core/values/json.js'
import { connectionError, embeddedError, modelError, refusedError, statusError } from '../errors.js'
import { parseJson } from '../loose.js'
import { ModelError } from '../types.js'

const NETWORK_CODE = /^(E[A-Z_]+|UND_ERR_\w+)$|CERT|^ERR_(TLS|SSL)/
const ABOUT_CREDENTIALS = /credential|api.?key|authenticat/i
const ABOUT_FILES = /\b(file|image|pdf|document)s?\b/i
const UNSUPPORTED = /unsupported|not supported|ignor/i

/** For what a provider throws, before its stream or in place of the stream's next part. */
export function thrownError(error: unknown, address: string): ModelError {
  const known = causeChain(error).find((cause) => cause instanceof ModelError)
  if (known) return known
  if (APICallError.isInstance(error)) {
    const { statusCode = 0, url } = error
    if (statusCode < 300) return error.cause ? connectionError(error, url) : modelError('bad_reply', error.message)
    const headers = new Headers(error.responseHeaders)
    // Anthropic's provider makes up a status for an error that opens a stream.
    const wasStreamed = headers.get('content-type')?.includes('event-stream') && [500, 529].includes(statusCode)
    return wasStreamed ? embeddedError(bodyOf(error), null, false) : statusError(statusCode, bodyOf(error), headers)
  }
  const isNetwork = (cause: unknown) =>
    NETWORK_CODE.test(errorCode(cause) ?? '') || fieldOf(cause, 'message') === 'fetch failed'
  if (causeChain(error).some(isNetwork)) return connectionError(error, address)
  if (isUnreadable(error)) return streamedError(error, true)
  // What is left is a provider's objection to its settings or to the request, which no wait would cure.
  if (UnsupportedFunctionalityError.isInstance(error) && ABOUT_FILES.test(error.functionality))
    return refusedError('cannot_see', error.message)
  return refusedError(ABOUT_CREDENTIALS.test(messageOf(error)) ? 'auth' : 'bad_request', messageOf(error))
}

/** Some packages leave out a file that their provider does not take, and only warn of it. */
export function throwIfFileWasDropped(warnings: object[] = []): void {
  const texts = warnings.map((warning) => Object.values(warning).join(' '))
  const dropped = texts.find((text) => ABOUT_FILES.test(text) && UNSUPPORTED.test(text))
  if (dropped !== undefined) throw modelError('cannot_see', `Its package left a file out of the request (${dropped}).`)
}

/** For an `error` part of a stream. */
export function streamedError(error: unknown, hasOutput: boolean): ModelError {
  if (APICallError.isInstance(error)) return embeddedError(bodyOf(error), null, hasOutput)
  if (AISDKError.isInstance(error)) return modelError('bad_reply', `The reply cannot be read: ${error.message}`)
  return embeddedError(
    error instanceof Error ? { code: error.name, message: error.message } : ((error ?? null) as Json),
    null,
    hasOutput,
  )
}

function isUnreadable(error: unknown): boolean {
  return JSONParseError.isInstance(error) || TypeValidationError.isInstance(error)
}

function bodyOf({ responseBody, message }: APICallError): Json {
  return responseBody ? (parseJson(responseBody) ?? responseBody) : message
}
