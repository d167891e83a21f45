// Requests that reach only the hosts and addresses which the operator allows. `fetch_url` and the browser share them.

import { isUtf8 } from 'node:buffer'
import { lookup } from 'node:dns/promises'
import { request as httpRequest, type IncomingMessage } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { isIP, type LookupFunction } from 'node:net'
import { unescape as percentDecoded } from 'node:querystring'
import { pipeline, type Readable } from 'node:stream'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import ipaddr from 'ipaddr.js'
import { abridge } from '../../core/values/text.js'
import { Refusal } from '../refusal.js'

export type ResolveHost = (hostname: string) => Promise<string[]>

/** `section` is the part of the config that the lists come from. */
export type Reach = { section: string; hosts: string[]; privateAddresses?: string[]; resolveHost?: ResolveHost }
type Sending = { method?: string; headers: Record<string, string>; body?: Buffer; signal: AbortSignal }

export const REDIRECTS = [301, 302, 303, 307, 308]
const BODILESS = [204, 205, 304]
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3')

const resolveByDns: ResolveHost = async (hostname) =>
  (await lookup(hostname, { all: true })).map(({ address }) => address)

/** Whether `url` is on the list. An entry without a port stands for the scheme's own. */
export function isHostAllowed(url: URL, hosts: string[]): boolean {
  const schemePort = url.protocol === 'https:' ? '443' : '80'
  const hostname = url.hostname.replace(/\.$/, '')
  return hosts.some((entry) => {
    const [, name = '', port = schemePort] = /^(.*?)(?::(\d+))?$/.exec(entry) ?? []
    if (port !== (url.port || schemePort)) return false
    if (name === '*') return true
    return name.startsWith('*.') ? hostname.endsWith(`.${canonical(name.slice(2))}`) : hostname === canonical(name)
  })
}

/** Public addresses pass. Loopback, private, link-local, translated and other special ones must be listed. */
export function isAddressAllowed(address: string, privateAddresses: string[]): boolean {
  if (!ipaddr.isValid(address)) return false
  const ip = ipaddr.process(address)
  if (ip.range() === 'unicast' && (ip.kind() === 'ipv4' || ip.match(GLOBAL_IPV6))) return true
  return privateAddresses.some((entry) => {
    if (!entry.includes('/')) return ipaddr.process(entry).toNormalizedString() === ip.toNormalizedString()
    const range = ipaddr.parseCIDR(entry)
    return range[0].kind() === ip.kind() && ip.match(range)
  })
}

/** As URL spells it: in lower case and punycode. */
function canonical(name: string): string {
  return URL.canParse(`http://${name}`) ? new URL(`http://${name}`).hostname.replace(/\.$/, '') : name
}

/** `from` is the URL that redirects to it, if any. */
export function allowedUrl(text: string, from: URL | undefined, reach: Reach): URL {
  const url = URL.canParse(text, from?.href) ? new URL(text, from) : undefined
  const subject = from ? `${from.host} redirects to ${abridge(text, 200)}, which` : abridge(text, 200)
  if (!url || !['http:', 'https:'].includes(url.protocol)) throw new Refusal(`${subject} is not an http or https URL.`)
  if (url.username || url.password) throw new Refusal('A URL with a user name or password is not fetched.')
  if (!isHostAllowed(url, reach.hosts)) {
    throw new Refusal(`${subject} is not on an allowed host. Allowed: ${reach.hosts.join(', ')}.`)
  }
  // Node connects to a literal address without a lookup.
  const literal = url.hostname.replace(/^\[|\]$/g, '')
  if (isIP(literal) && !isAddressAllowed(literal, reach.privateAddresses ?? [])) throw privateAddress(literal, reach)
  return url
}

/** The socket gets the very addresses that were checked, so a second answer from DNS cannot differ. */
function checkedLookup(reach: Reach): LookupFunction {
  const { privateAddresses = [], resolveHost = resolveByDns } = reach
  return (hostname, options, done) => {
    const answer = (addresses: string[]): void => {
      const allowed = addresses.filter((address) => isAddressAllowed(address, privateAddresses))
      const found = allowed.map((address) => ({ address, family: isIP(address) }))
      if (!found[0]) done(privateAddress(hostname, reach), '')
      else if (options.all) done(null, found)
      else done(null, found[0].address, found[0].family)
    }
    resolveHost(hostname)
      .then(answer)
      .catch((error: Error) => done(error, ''))
  }
}

function privateAddress(host: string, { section }: Reach): Refusal {
  return new Refusal(
    `${host} is at a private address. Only public ones, and those in ${section}.privateAddresses, are allowed.`,
  )
}

/** Sends one request to a URL from `allowedUrl`. It follows no redirect, and never tries again. */
export function sendChecked(url: URL, reach: Reach, { body, ...options }: Sending): Promise<IncomingMessage> {
  const request = url.protocol === 'https:' ? httpsRequest : httpRequest
  // A pooled socket would skip the lookup, and with it the check.
  return new Promise((resolve, reject) => {
    request(url, { ...options, agent: false, lookup: checkedLookup(reach) }, resolve)
      .on('error', reject)
      .end(body)
  })
}

/**
 * Reads and decompresses the body, and stops once it has more than `maxBytes`. At that point `raise` is shown what has
 * come so far, and may give a higher limit.
 */
export async function readBody(
  response: IncomingMessage,
  maxBytes: number,
  raise: (start: Buffer) => number = () => maxBytes,
): Promise<Buffer> {
  const chunks: Buffer[] = []
  let size = 0
  let limit: number | undefined
  for await (const chunk of decompressed(response)) {
    chunks.push(chunk)
    size += chunk.length
    if (size <= maxBytes) continue
    limit ??= raise(Buffer.concat(chunks))
    if (size > limit) break
  }
  return Buffer.concat(chunks)
}

function decompressed(response: IncomingMessage): Readable {
  const { statusCode = 0, headers } = response
  const encoding = headers['content-encoding']?.toLowerCase() ?? ''
  // An answer without a body may name an encoding all the same, and no bytes at all are not valid gzip.
  const isEmpty = BODILESS.includes(statusCode) || headers['content-length'] === '0'
  if (isEmpty || !['gzip', 'deflate', 'br'].includes(encoding)) return response
  // Errors reach the reader of the returned stream.
  return pipeline(response, encoding === 'br' ? createBrotliDecompress() : createUnzip(), () => {})
}

/** What an answer calls its file, without any folder: the name in its `content-disposition`, or else its URL's. */
export function fileNameOf(header: string, url: string): string | undefined {
  const bytes = Buffer.from(header, 'latin1')
  const disposition = isUtf8(bytes) ? bytes.toString() : header
  const [, encoded] = /filename\*=utf-8''([^;]+)/i.exec(disposition) ?? []
  const [, quoted, bare] = /filename=(?:"([^"]*)"|([^;]*))/i.exec(disposition) ?? []
  const name = percentDecoded(encoded ?? (quoted || bare || new URL(url).pathname))
  return name.split(/[/\\]/).at(-1)?.trim() || undefined
}
