import { ProtocolError, ProtocolErrorCode, SdkHttpError } from '@modelcontextprotocol/client'
import { messageOf, neverConnected } from '../../core/errors/thrown.js'

/** The call certainly did not reach the tool. */
export class McpUnreached extends Error {
  override readonly name = 'McpUnreached'
  readonly retryable = true
}

/** The server answered that the call failed. */
export class McpFailure extends Error {
  override readonly name = 'McpFailure'
  readonly retryable = false
}

/** The call was sent and no verdict came back: it may have taken effect. */
class McpOutcomeUnknown extends Error {
  override readonly name = 'McpOutcomeUnknown'
  readonly outcomeUnknown = true
}

/** With these a server turns a request away before any tool has run. */
const REJECTIONS: number[] = [
  ProtocolErrorCode.ParseError,
  ProtocolErrorCode.InvalidRequest,
  ProtocolErrorCode.MethodNotFound,
  ProtocolErrorCode.InvalidParams,
]
/** Servers answer 400 or 404 to a session that they no longer know. */
const TRY_AGAIN_STATUSES = [400, 404, 408, 429]

/** What an error from a call that was handed to the transport says about its outcome. */
export function classifyCallError(server: string, tool: string, error: unknown): Error {
  const cause = describeError(error)
  const status = error instanceof SdkHttpError ? error.status : 0
  if (TRY_AGAIN_STATUSES.includes(status) || neverConnected(error)) {
    return new McpUnreached(`The MCP server ${server} did not take the call to ${tool}: ${cause}`)
  }
  if ((status >= 400 && status < 500) || (error instanceof ProtocolError && REJECTIONS.includes(error.code))) {
    return new McpFailure(`The MCP server ${server} rejected the call to ${tool}: ${cause}`)
  }
  return new McpOutcomeUnknown(`The outcome of ${tool} on the MCP server ${server} is unknown: ${cause}`)
}

/** It is not cut short here: that is done once secrets have been hidden, which half a secret would escape. */
export function describeError(error: unknown): string {
  return `${error instanceof SdkHttpError ? `HTTP ${error.status}: ` : ''}${messageOf(error)}`
}
