// Requests that reach only the hosts and addresses which the operator allows. `fetch_url` and the browser share them.

import { lookup } from 'node:dns/promises'
import { request as httpRequest, type IncomingMessage } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { isIP, type LookupFunction } from 'node:net'
import { pipeline, type Readable } from 'node:stream'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import { abridge } from '../../core/values/text.js'
import { Refusal } from '../refusal.js'
import { isAddressAllowed, isHostAllowed } from './network-rules.js'

export type ResolveHost = (hostname: string) => Promise<string[]>

/** `section` is the part of the config that the lists come from. */
export type Reach = { section: string; hosts: string[]; privateAddresses?: string[]; resolveHost?: ResolveHost }
type Sending = { method?: string; headers: Record<string, string>; body?: Buffer; signal: AbortSignal }

export const REDIRECTS = [301, 302, 303, 307, 308]

const resolveByDns: ResolveHost = async (hostname) =>
  (await lookup(hostname, { all: true })).map(({ address }) => address)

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

/** Decompresses the body. It stops reading once it has more than `maxBytes`. */
export async function readBytes(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of decompressed(response)) {
    chunks.push(chunk)
    size += chunk.length
    if (size > maxBytes) break
  }
  return Buffer.concat(chunks)
}

export function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers['content-encoding']?.toLowerCase() ?? ''
  if (!['gzip', 'deflate', 'br'].includes(encoding)) return response
  // Errors reach the reader of the returned stream.
  return pipeline(response, encoding === 'br' ? createBrotliDecompress() : createUnzip(), () => {})
}
