import { MODEL_APIS, type ModelConfig, NO_TOKENS, type TokenUsage } from '../../core/contract/model.js'
import { causeChain, errorCode, messageOf } from '../../core/errors/thrown.js'
import { asText, type Json } from '../../core/values/json.js'
import { abridge } from '../../core/values/text.js'
import { objectIn, objectsIn, parseJson, textIn } from './loose.js'
import { delayInHeaders, delayInText } from './retry-after.js'
import { ModelError, type ModelErrorKind } from './types.js'

const RETRYABLE: ModelErrorKind[] = ['unavailable', 'rate_limit', 'stalled', 'bad_reply']
const QUOTA_CODE = /insufficient_quota|credit_balance_exhausted|(usage|spend)_limit_exceeded|billing_/
/** Anthropic says these with a 400 and no code of their own. */
const QUOTA_TEXT = /credit balance is too low|reached your specified (workspace )?API usage limits/i
const OVERFLOW =
  /context_length_exceeded|exceed_context_size|maximum (context|prompt|model) length|(prompt|input) is too long|exceeds? (the )?(\S+ ){0,2}context (size|window|length|limit)|input token count.*exceeds/i
/** How servers say that their model takes no images. llama.cpp does so with a 500, which no wait would cure. */
const TEXT_ONLY =
  /image( input|_url)?s? (is|are) (not|only) supported|(not|n't|no endpoints found that) support (image|vision|multi-?modal)|not a multi-?modal model|(unknown variant|unsupported content (part )?type:?) \W*image_url|messages\[\d+\]\.content must be a string|missing data required for image input/i
const FILTER_CODE = /content_filter|_policy|policy_violation|invalid_prompt|data_inspection_failed/
/** Gemini answers a wrong key with a 400. */
const WRONG_KEY = /API_KEY_INVALID|API key (not valid|expired)/i
const NO_SUCH_MODEL = /model_not_found|DeploymentNotFound|model identifier is invalid|not a valid model/i
const TURNED_AWAY = /overloaded|unavailable|slow_down|\b(503|529)\b/i
const NEVER_CONNECTED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|CONNECT_TIMEOUT|CERT|_PRX|Proxy response/
const WRONG_ADDRESS = "check the model's name in `model` or BELAY_MODEL, and its baseUrl and api"
const REMEDIES: Partial<Record<ModelErrorKind, string>> = {
  quota: "check the account's balance and limits",
  context_overflow: "check the model's contextWindow",
  cannot_see: "check the model's accepts",
}

export function modelError(kind: ModelErrorKind, message: string, usage: TokenUsage | null = null): ModelError {
  return new ModelError(kind, message, { retryable: RETRYABLE.includes(kind), usage })
}

/** For a request that no model worked on, so that nothing was charged. */
export function refusedError(kind: ModelErrorKind, message: string): ModelError {
  return modelError(kind, message, NO_TOKENS)
}

export function statusError(status: number, body: Json, headers: Headers): ModelError {
  const reported = readErrorBody(body)
  const kind = kindOf(status, reported)
  const isWrongAddress = status === 404 || (status >= 300 && status < 400)
  const advice = headers.get('x-should-retry')
  const retryable = RETRYABLE.includes(kind) ? advice !== 'false' : kind === 'bad_request' && advice === 'true'
  // A gateway that gave up waiting says nothing about the model behind it.
  const usage = status === 504 || status === 524 ? null : NO_TOKENS
  const message = describe(`HTTP ${status}`, reported, isWrongAddress ? WRONG_ADDRESS : REMEDIES[kind])
  return reportedError(kind, message, reported, { retryable, usage, retryAfterMs: delayInHeaders(headers) })
}

/** For an error object inside a reply whose status was 200. */
export function embeddedError(body: Json, usage: TokenUsage | null, hasOutput: boolean): ModelError {
  const reported = readErrorBody(body)
  const kind = kindOf(impliedStatus(reported), reported)
  // A server that broke down may have worked, and charged, before it did. One that is overloaded has not.
  const wasRefused = !hasOutput && (kind !== 'unavailable' || TURNED_AWAY.test(`${reported.code} ${reported.message}`))
  const details = { retryable: RETRYABLE.includes(kind), usage: usage ?? (wasRefused ? NO_TOKENS : null) }
  return reportedError(kind, describe('The reply was an error', reported, REMEDIES[kind]), reported, details)
}

function reportedError(
  kind: ModelErrorKind,
  message: string,
  reported: ReportedError,
  { retryAfterMs = reported.delayMs, ...details }: ModelError['details'],
): ModelError {
  // Groq checks its model's tool calls itself. The model has worked by then, at a cost that is not stated.
  if (reported.code.includes('tool_use_failed')) {
    return new ModelError(kind, message, { retryable: false, usage: null, badToolCall: reported.message })
  }
  const waits = details.retryable && retryAfterMs !== undefined
  return new ModelError(kind, message, { ...details, ...(waits && { retryAfterMs }) })
}

export function connectionError(error: unknown, address: string): ModelError {
  const causes = causeChain(error)
  const code = errorCode(causes.at(-1)) ?? ''
  const host = URL.canParse(address) ? new URL(address).host : address
  const message = `The connection to ${host} failed: ${messageOf(causes.at(-1))}${code && ` (${code})`}`
  const neverConnected = causes.some((cause) => NEVER_CONNECTED.test(`${errorCode(cause)} ${messageOf(cause)}`))
  return modelError('unavailable', message, neverConnected ? NO_TOKENS : null)
}

/** Providers quote keys back in their errors. Values too short to be secrets, such as `ollama`, stay. */
export function withoutSecrets(text: string, model: ModelConfig): string {
  const query = new URLSearchParams(model.baseUrl?.split('?')[1])
  const credentials = [...Object.entries(model.headers ?? {}), ...query]
    .filter(([name]) => /auth|key|token|secret|cookie|sig/i.test(name))
    .map(([, value]) => value.replace(/^(Bearer|Basic) /i, ''))
  return [model.apiKey ?? '', ...credentials]
    .map((secret) => secret.trim())
    .filter((secret) => secret.length >= 8)
    .reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text)
}

/** Names the model, and removes secrets before shortening so that no part of one is left. */
export function presentable(error: ModelError, model: ModelConfig): ModelError {
  const message = abridge(withoutSecrets(error.message, model).replace(/\s+/g, ' '), 1000)
  const remedy = error.kind === 'auth' ? ` (${keyRemedy(model)})` : ''
  return new ModelError(error.kind, `${model.model}: ${message}${remedy}`, error.details)
}

function keyRemedy({ languageModel, api = 'chat' }: ModelConfig): string {
  if (languageModel) return 'check the credentials that its languageModel was made with'
  return `set the model's apiKey, or ${MODEL_APIS[api].keyVariable} if BELAY_MODEL defines it`
}

type ReportedError = { code: string; message: string; delayMs?: number }

function readErrorBody(body: Json): ReportedError {
  const outer = objectsIn(body)[0] ?? {}
  const inner = objectsIn(outer.error)[0] ?? outer
  const details = objectsIn(inner.details)
  // OpenRouter's own message is only "Provider returned error".
  const { raw } = objectIn(inner.metadata)
  const cause = raw ? readErrorBody(typeof raw === 'string' ? (parseJson(raw) ?? raw) : raw) : undefined
  const codes = [inner.code, inner.type, inner.status, ...details.map(({ reason }) => reason), cause?.code]
  const own = textIn(inner.message) || textIn(outer.error) || asText(inner.detail ?? body)
  const message = cause ? `${own}: ${cause.message}` : own
  const stated = details.map(({ retryDelay }) => (retryDelay ? `retry in ${retryDelay}` : '')).join(' ')
  return {
    code: [...new Set(codes.filter((code) => code && typeof code !== 'object'))].join(', '),
    message,
    delayMs: delayInText(message) ?? delayInText(stated) ?? cause?.delayMs,
  }
}

function describe(lead: string, { code, message }: ReportedError, given: string | undefined): string {
  const remedy = NO_SUCH_MODEL.test(`${code} ${message}`) ? WRONG_ADDRESS : given
  return `${lead}${code && ` (${code})`}${message && `: ${message}`}${remedy ? ` (${remedy})` : ''}`
}

function kindOf(status: number, { code, message }: ReportedError): ModelErrorKind {
  if (status === 402 || QUOTA_CODE.test(code) || QUOTA_TEXT.test(message)) return 'quota'
  if (status === 429) return 'rate_limit'
  if (status === 413 || OVERFLOW.test(`${code} ${message}`)) return 'context_overflow'
  if (TEXT_ONLY.test(message)) return 'cannot_see'
  if (FILTER_CODE.test(code)) return 'content_filter'
  if (status === 401 || status === 403 || WRONG_KEY.test(`${code} ${message}`)) return 'auth'
  return status === 408 || status === 409 || status >= 500 ? 'unavailable' : 'bad_request'
}

function impliedStatus({ code, message }: ReportedError): number {
  const stated = /\b[45]\d\d\b/.exec(code)
  if (stated) return Number(stated[0])
  if (/rate.?limit|too.many.(requests|tokens)|resource_exhausted|throttl/i.test(`${code} ${message}`)) return 429
  if (/api_key|authentication|permission/i.test(code)) return 401
  return /invalid|not_found|unsupported|mismatch|image|too_large|validation/i.test(code) ? 400 : 500
}
