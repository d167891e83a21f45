// The only place where the browser's requests reach the network.

import type { BrowserConfig } from '../../core/contract/browser.js'
import type { NewFile } from '../../core/contract/file.js'
import { allowedUrl, fileNameOf, REDIRECTS, type Reach, readBody, sendChecked } from '../builtin/checked-http.js'
import { secretScrubber } from './credentials.js'
import { type Answer, headerOf, type Outgoing } from './session.js'

export const MAX_BODY_BYTES = 32 * 2 ** 20
/** These describe the connection, or the bytes before they were decompressed. */
const TRANSPORT_HEADER = /^(connection|content-encoding|content-length|keep-alive|transfer-encoding)$/
const TEXT_TYPE = /^$|^text\/|json|xml|javascript/
const SHOWN_TYPE = /^$|^text\/(html|plain|xml)|^image\/|json$|[/+]xml$/
/** These only ask for a file to be saved, so its content or its name has to say what it is. */
const SAYS_NOTHING = /^$|download|octet-stream/

export class Wire {
  private readonly reach: Reach
  private readonly scrub: (bytes: string) => string

  constructor(config: BrowserConfig) {
    this.reach = { ...config, section: 'browser' }
    this.scrub = secretScrubber(config)
  }

  /** Throws a Refusal for a URL that the browser may not reach. */
  check(url: string, from?: string): URL {
    return allowedUrl(url, from === undefined ? undefined : new URL(from), this.reach)
  }

  /** A cookie has to go back as it came, so one that holds a secret is put out of the reach of scripts instead. */
  private clean(name: string, value: string): [string, string] {
    const scrubbed = this.scrub(value)
    return [name, name === 'set-cookie' && scrubbed !== value ? `${value}; HttpOnly` : scrubbed]
  }

  /** Sends it once, on a connection of its own. */
  async send({ method, url, headers, body }: Outgoing, signal: AbortSignal): Promise<Answer> {
    const sent = Buffer.from(body, 'base64')
    // Node leaves the length out for some methods, such as DELETE.
    const length = sent.length > 0 && { 'content-length': String(sent.length) }
    const response = await sendChecked(this.check(url), this.reach, {
      method,
      headers: { ...headers, ...length, 'accept-encoding': 'gzip, br' },
      body: sent,
      signal,
    })
    try {
      const status = response.statusCode ?? 0
      const isEmpty = method === 'HEAD' || REDIRECTS.includes(status)
      const bytes = isEmpty ? Buffer.alloc(0) : await readBody(response, MAX_BODY_BYTES)
      if (bytes.length > MAX_BODY_BYTES) throw new Error(`The answer has more than ${MAX_BODY_BYTES / 2 ** 20} MB.`)
      const isText = TEXT_TYPE.test(response.headers['content-type']?.toLowerCase() ?? '')
      const kept = Object.entries(response.headersDistinct).filter(([name]) => !TRANSPORT_HEADER.test(name))
      return {
        status,
        headers: kept.flatMap(([name, values = []]) => values.map((value) => this.clean(name, value))),
        body: (isText ? Buffer.from(this.scrub(bytes.toString('latin1')), 'latin1') : bytes).toString('base64'),
      }
    } finally {
      response.destroy()
    }
  }
}

/** Where an answer to `url` redirects to, without the fragment. */
export function redirectOf(answer: Answer, url: string): string | undefined {
  const location = REDIRECTS.includes(answer.status) ? headerOf(answer, 'location') : undefined
  return location !== undefined && URL.canParse(location, url) ? new URL(location, url).href.split('#')[0] : undefined
}

/** The file, if this answer to a navigation is one to save rather than a page to show. */
export function downloadIn(answer: Answer, url: string): NewFile | undefined {
  const disposition = headerOf(answer, 'content-disposition') ?? ''
  const type = headerOf(answer, 'content-type')?.split(';')[0]?.trim().toLowerCase() ?? ''
  if (answer.status !== 200 || (SHOWN_TYPE.test(type) && !/^attachment/i.test(disposition))) return undefined
  return {
    name: fileNameOf(disposition, url) ?? 'download',
    type: SAYS_NOTHING.test(type) ? undefined : type,
    bytes: Buffer.from(answer.body, 'base64'),
  }
}
