import type { IncomingMessage } from 'node:http'
import { decodeBuffer } from 'encoding-sniffer'
import { z } from 'zod'
import type { FetchConfig } from '../../core/contract/harness.js'
import { parseDuration } from '../../core/values/duration.js'
import { recognisedType } from '../../core/values/file-types.js'
import { MAX_VALUE_BYTES } from '../../core/values/value-error.js'
import {
  allowedUrl,
  fileNameOf,
  REDIRECTS,
  type Reach,
  type ResolveHost,
  readBody,
  sendChecked,
} from './checked-http.js'
import { type BuiltinTool, builtin, ToolFailure } from './tool.js'

/** An image, a PDF or a Word file has `content`, and no `body`. */
type Body = { body: string; truncated: boolean; content?: Buffer }
type Fetched = Body & { url: string; status: number; contentType: string; name: string }

const MAX_REDIRECTS = 5
const MARKUP_SNIFFED_BYTES = 16_384
const BYTE_ORDER_MARK_BYTES = 3
const HEADERS = { 'user-agent': 'belay', accept: 'text/*, application/json, */*;q=0.5', 'accept-encoding': 'gzip, br' }

export function fetchTool(config: FetchConfig, resolveHost?: ResolveHost): BuiltinTool {
  const reach = { ...config, section: 'fetch', resolveHost }
  const timeoutMs = parseDuration(config.timeout) ?? 30_000
  return builtin({
    name: 'fetch_url',
    description:
      'GET a web page or API and return its status and text. A PDF, a Word file or an image is returned as a file. ' +
      `Allowed hosts: ${config.hosts.join(', ')}.`,
    input: z.object({ url: z.string().max(8000).describe('A full URL, starting with https:// or http://') }),
    risk: 'read',
    usesWorkspace: false,
    timeout: `${timeoutMs + 5000}ms`,
    async run({ url }, context) {
      const deadline = AbortSignal.timeout(timeoutMs)
      try {
        const signal = AbortSignal.any([context.signal, deadline])
        const { name, content, ...fetched } = await follow(url, reach, signal)
        return content ? { ...fetched, file: await context.files.put({ name, bytes: content }) } : fetched
      } catch (error) {
        throw deadline.aborted ? new Error(`The request took more than ${timeoutMs / 1000} s.`) : error
      }
    },
  })
}

async function follow(first: string, config: FetchConfig & Reach, signal: AbortSignal): Promise<Fetched> {
  let url = allowedUrl(first, undefined, config)
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await sendChecked(url, config, { headers: HEADERS, signal })
    try {
      const { statusCode: status = 0, headers } = response
      if (!REDIRECTS.includes(status) || !headers.location) {
        const body = await textOrFile(response, config)
        const name = fileNameOf(headers['content-disposition'] ?? '', url.href) ?? 'file'
        return { url: url.href, status, contentType: headers['content-type'] ?? '', name, ...body }
      }
      url = allowedUrl(headers.location, url, config)
    } finally {
      response.destroy()
    }
  }
  throw new ToolFailure(`The URL redirects more than ${MAX_REDIRECTS} times.`)
}

/** A Word file starts like any zip file, and is recognised only by its end. */
function mayBeFile(start: Buffer): boolean {
  return recognisedType(start) !== undefined || start.toString('hex', 0, 4) === '504b0304'
}

async function textOrFile(response: IncomingMessage, config: FetchConfig): Promise<Body> {
  const maxBytes = config.maxBytes ?? 2 ** 20
  const maxFileBytes = config.maxBytes ?? MAX_VALUE_BYTES
  const content = await readBody(response, maxBytes, (start) => (mayBeFile(start) ? maxFileBytes : maxBytes))
  if (content.length > maxFileBytes && mayBeFile(content))
    throw new ToolFailure(`The file is larger than the limit of ${maxFileBytes} bytes.`)
  if (recognisedType(content) !== undefined) return { body: '', truncated: false, content }
  const type = response.headers['content-type'] ?? 'unknown'
  const truncated = content.length > maxBytes
  const text = decodeBuffer(content.subarray(0, maxBytes), {
    transportLayerEncodingLabel: /charset=["']?([\w:.-]+)/i.exec(type)?.[1],
    defaultEncoding: 'utf-8',
    // A meta tag that JSON or plain text merely quotes says nothing about it. A byte order mark still counts.
    maxBytes: /html|xml|^unknown$/i.test(type) ? MARKUP_SNIFFED_BYTES : BYTE_ORDER_MARK_BYTES,
  })
  // The cut may fall inside a character.
  const body = truncated ? text.replace(/\uFFFD$/, '') : text
  if (body.includes('\0')) throw new ToolFailure(`The response is not text (its type is ${type}).`)
  return { body, truncated }
}
