// Takes every request of one Chromium before it is made. Playwright's own routes would miss the hops of a redirect.

import type { CDPSession, Browser as Chromium } from 'playwright-core'
import type { Handling, PageRequest, Traffic } from './traffic.js'

type Paused = {
  requestId: string
  frameId: string
  resourceType: string
  redirectedRequestId?: string
  request: {
    method: string
    url: string
    urlFragment?: string
    headers: Record<string, string>
    hasPostData?: boolean
    postDataEntries?: { bytes?: string }[]
  }
}

/** Nothing that the caller sees depends on these, or they never end. */
const UNWANTED_TYPES = ['Ping', 'Prefetch', 'CSPViolationReport', 'EventSource', 'Media', 'Manifest']
const MOST_PARKED = 50
const SCRIPT_TYPES = ['XHR', 'Fetch', 'Preflight']

/** Undefined for a request that is not wanted, or whose body Chromium does not give, as when it is a stream. */
function requestIn(
  { request, resourceType, frameId, redirectedRequestId }: Paused,
  mainFrame: string,
): PageRequest | undefined {
  const { method, url, urlFragment = '', hasPostData, postDataEntries: parts } = request
  const headers = Object.fromEntries(
    Object.entries(request.headers).map(([name, value]) => [name.toLowerCase(), value]),
  )
  const isUnwanted = UNWANTED_TYPES.includes(resourceType) || 'sec-purpose' in headers || url.endsWith('/favicon.ico')
  if (isUnwanted || (hasPostData && !parts?.every(({ bytes }) => bytes !== undefined))) return undefined
  const body = Buffer.concat((parts ?? []).map(({ bytes = '' }) => Buffer.from(bytes, 'base64'))).toString('base64')
  const other = SCRIPT_TYPES.includes(resourceType) ? 'script' : 'part'
  const kind = resourceType !== 'Document' ? other : frameId === mainFrame ? 'page' : 'frame'
  return { method, url, headers, body, kind, fragment: urlFragment, isRedirect: redirectedRequestId !== undefined }
}

export class Interceptor {
  mainFrame = ''
  /** When a request last began or ended. */
  activeAt = 0
  /** The requests that this call has begun, and that are not answered yet. */
  readonly underWay = new Map<PageRequest, AbortController>()
  private traffic: Traffic | undefined
  /** What the page has asked for while no call was at work. */
  private parked: Paused[] = []
  private readonly closed = new AbortController()

  /** `isFrozen` says whether the page has stopped, as it does during a synchronous `XMLHttpRequest`. */
  private constructor(
    private readonly cdp: CDPSession,
    private readonly isFrozen: () => Promise<boolean>,
  ) {}

  static async attach(chromium: Chromium, isFrozen: () => Promise<boolean>): Promise<Interceptor> {
    const cdp = await chromium.newBrowserCDPSession()
    const interceptor = new Interceptor(cdp, isFrozen)
    cdp.on('Fetch.requestPaused', (paused) => void interceptor.take(paused))
    chromium.on('disconnected', () => interceptor.closed.abort())
    await cdp.send('Fetch.enable')
    return interceptor
  }

  /** Where the page has tried to leave by itself in the meantime, it does so only if it `mayLeave`. */
  resume(traffic: Traffic, mayLeave: boolean): void {
    this.traffic = traffic
    this.underWay.clear()
    for (const paused of this.parked.splice(0))
      void (mayLeave || paused.resourceType !== 'Document' ? this.take(paused) : this.reply(paused, 'drop'))
  }

  /** Between calls the page reaches nothing. Another worker may have taken its session over. */
  pause(): void {
    this.traffic = undefined
  }

  /** For when the windows that asked have been closed. */
  forget(): void {
    for (const controller of this.underWay.values()) controller.abort()
    this.parked = []
  }

  /** It includes those that Playwright does not list yet. */
  async countWindows(): Promise<number> {
    const { targetInfos } = await this.cdp.send('Target.getTargets')
    return targetInfos.filter(({ type }) => type === 'page').length
  }

  private async take(paused: Paused): Promise<void> {
    const { traffic } = this
    const request = requestIn(paused, this.mainFrame)
    if (request === undefined) return this.reply(paused, 'drop')
    if (traffic === undefined)
      return this.parked.length < MOST_PARKED ? void this.parked.push(paused) : this.reply(paused, 'drop')

    const controller = new AbortController()
    this.underWay.set(request, controller)
    this.activeAt = Date.now()
    const handling = await traffic.handle(request, AbortSignal.any([controller.signal, this.closed.signal]))
    await this.reply(paused, handling === 'hang' && (await this.isFrozen()) ? 'drop' : handling)
    if (request.kind === 'frame' && (typeof handling === 'string' || handling.status === 204))
      await this.closeIfEmpty(paused)
    this.underWay.delete(request)
    this.activeAt = Date.now()
  }

  /** A new window whose page was held, refused or saved as a file would count as still opening for ever. */
  private async closeIfEmpty({ frameId }: Paused): Promise<void> {
    try {
      const { targetInfo } = await this.cdp.send('Target.getTargetInfo', { targetId: frameId })
      if (targetInfo.type === 'page' && targetInfo.url === '')
        await this.cdp.send('Target.closeTarget', { targetId: frameId })
    } catch {
      // It was a frame inside a window, or has been closed.
    }
  }

  private async reply({ requestId }: Paused, handling: Handling): Promise<void> {
    if (handling === 'hang') return
    const drop = (): Promise<unknown> => this.cdp.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' })
    const fulfil = ({ status, headers, body }: Exclude<Handling, string>): Promise<unknown> =>
      this.cdp.send('Fetch.fulfillRequest', {
        requestId,
        responseCode: status,
        // Chromium refuses a status that it does not know, unless it has a phrase.
        responsePhrase: 'Status',
        responseHeaders: headers.map(([name, value]) => ({ name, value })),
        body,
      })
    // The page may have given the request up, or been closed.
    await (handling === 'drop' ? drop() : fulfil(handling).catch(drop)).catch(() => {})
  }
}
