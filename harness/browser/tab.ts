// One session's Chromium, on this worker. It is only a copy of what is stored, and can be closed at any time.

import { buffer } from 'node:stream/consumers'
import { setTimeout as delay } from 'node:timers/promises'
import type { BrowserContext, Browser as Chromium, Dialog, Download, Page, Request } from 'playwright-core'
import type { BrowserConfig } from '../../core/contract/browser.js'
import { messageOf } from '../../core/errors/thrown.js'
import { act, type CallContext, until } from './actions.js'
import { Interceptor } from './interceptor.js'
import { framesOf, type Reading, readWindows } from './page-text.js'
import { type Action, isNavigation, type Route, type Session, type Storage } from './session.js'
import { Tape } from './tape.js'
import { findTarget, poll, showsText } from './targets.js'
import { type RedirectChain, Report, Traffic } from './traffic.js'
import { MAX_BODY_BYTES, type Wire } from './wire.js'

const VIEWPORT = { width: 1280, height: 800 }
const TALLEST_SCREENSHOT = 4000
/** A page has settled once it has asked for nothing for this long. */
const QUIET_MS = 100
const FROZEN_AFTER_MS = 2000
/** How long a window or a navigation that Chromium has begun may take to show. */
const SHOWS_WITHIN_MS = 5000

export type TabReading = Reading & { url: string; title: string; front: Page }

export class Tab {
  /** The version of the session that it shows. Undefined while it shows none, or one that is not stored yet. */
  version: number | undefined
  traffic: Traffic
  private url = ''
  private actions: Action[] = []
  private context: BrowserContext | undefined
  private promptAnswer: string | undefined
  /** The navigations and downloads that have not ended. */
  private readonly loading = new Set<Request | Download>()
  private interceptor!: Interceptor

  private constructor(
    private readonly chromium: Chromium,
    private readonly config: BrowserConfig,
    private readonly wire: Wire,
  ) {
    this.traffic = new Traffic(config, wire, new Tape())
  }

  static async on(chromium: Chromium, config: BrowserConfig, wire: Wire): Promise<Tab> {
    const tab = new Tab(chromium, config, wire)
    tab.interceptor = await Interceptor.attach(chromium, () => tab.isFrozen())
    return tab
  }

  get isAlive(): boolean {
    return this.chromium.isConnected()
  }

  /** The newest first. */
  readonly windows = (): Page[] => this.context?.pages().toReversed() ?? []

  close(): Promise<void> {
    return this.chromium.close()
  }

  /** Starts a call on the page as it is. */
  resume({ links }: Session, { idempotencyKey }: CallContext, mayLeave: boolean): void {
    Object.assign(this.traffic, { report: new Report(idempotencyKey), links, redirects: undefined, typed: undefined })
    this.interceptor.resume(this.traffic, mayLeave)
  }

  pause(): void {
    this.interceptor.pause()
  }

  /** Starts afresh, and follows the route. With `redirects`, its tape ends with the answer to a submitted request. */
  async load(
    route: Route,
    session: Session,
    caller: CallContext,
    deadline: number,
    { isNew, redirects }: { isNew?: true; redirects?: RedirectChain } = {},
  ): Promise<void> {
    const page = await this.newWindow(session.storage)
    this.traffic = new Traffic(this.config, this.wire, new Tape(structuredClone(route.tape)))
    this.resume(session, caller, false)
    Object.assign(this.traffic, { isReplaying: !isNew, typed: isNew && route.url.split('#')[0], redirects })
    this.url = route.url
    this.actions = []
    // The report says why a page did not come, and settling waits for one that is slow.
    await page.goto(route.url, { waitUntil: 'commit', ...until(deadline) }).catch(() => {})
    await this.settle(deadline)
    for (const action of route.actions) {
      await this.perform(action, caller, deadline)
      await this.settle(deadline, this.traffic.isReplaying ? action.waitFor : undefined)
    }
  }

  private async newWindow(storage: Storage | undefined): Promise<Page> {
    this.version = undefined
    this.pause()
    await this.context?.close()
    this.interceptor.forget()
    this.loading.clear()
    const context = await this.chromium.newContext({
      storageState: storage?.lasting,
      viewport: VIEWPORT,
      serviceWorkers: 'block',
      reducedMotion: 'reduce',
    })
    this.context = context
    context.on('dialog', (dialog) => void this.answer(dialog))
    context.on('request', (request) => request.isNavigationRequest() && this.loading.add(request))
    context.on('requestfinished', (request) => this.loading.delete(request))
    context.on('requestfailed', (request) => this.loading.delete(request))
    context.on('page', (page) => page.on('download', (download) => void this.keep(download)))
    const page = await context.newPage()
    const stored = JSON.stringify(storage?.ofWindow ?? {})
    if (stored !== '{}')
      await page.addInitScript(
        `if (sessionStorage.length === 0) for (const item of ${stored}[location.origin] ?? []) sessionStorage.setItem(...item)`,
      )
    const { frameTree } = await (await context.newCDPSession(page)).send('Page.getFrameTree')
    this.interceptor.mainFrame = frameTree.frame.id
    return page
  }

  /** Saying yes is safe, since what follows a question is held. */
  private async answer(dialog: Dialog): Promise<void> {
    const [type, message] = [dialog.type(), JSON.stringify(dialog.message())]
    const isUnanswered = type === 'prompt' && this.promptAnswer === undefined
    if (type === 'confirm' || type === 'prompt') this.traffic.suspicion = `the page asked ${message} first`
    if (type !== 'beforeunload')
      this.traffic.notice(
        `A dialog said ${message}, and was ${isUnanswered ? 'dismissed. Give an "answer" to reply' : 'accepted'}.`,
      )
    await (isUnanswered ? dialog.dismiss() : dialog.accept(this.promptAnswer)).catch(() => {})
  }

  /** For a file that the page has made itself, or a link's `download`. Other files never reach Chromium. */
  private async keep(download: Download): Promise<void> {
    const { traffic } = this
    this.loading.add(download)
    try {
      const bytes = await buffer(await download.createReadStream())
      if (bytes.length > MAX_BODY_BYTES) throw new Error('it is too large')
      if (!traffic.isReplaying) traffic.report.files.push({ name: download.suggestedFilename(), bytes })
    } catch (error) {
      // Chromium takes one for cancelled when its request was held, refused or saved without it.
      if (!/canceled/.test(messageOf(error)))
        traffic.notice(`The download of ${download.suggestedFilename()} failed: ${messageOf(error)}`)
    } finally {
      this.loading.delete(download)
    }
  }

  /** Lets each window run the scripts that are due. Says false if one does not get to them. */
  private async yields(): Promise<boolean> {
    const turns = this.windows()
      .flatMap(framesOf)
      .map((frame) => frame.evaluate('new Promise((done) => setTimeout(done, 20))'))
    return Promise.race([Promise.allSettled(turns).then(() => true), delay(FROZEN_AFTER_MS, false, { ref: false })])
  }

  private async isFrozen(): Promise<boolean> {
    return !(await this.yields())
  }

  async perform(action: Action, caller: CallContext, deadline: number): Promise<void> {
    const { traffic, config } = this
    const found = await findTarget(this.windows, action.target, deadline)
    this.version = undefined
    this.actions.push(action)
    this.promptAnswer = action.kind === 'click' ? action.answer : undefined
    traffic.tape.step++
    traffic.suspicion = undefined
    traffic.discardHeld()
    await act({ ...found, traffic, config, caller, deadline }, action)
  }

  private async isBusy(): Promise<boolean> {
    const { interceptor } = this
    if (interceptor.underWay.size > 0 || !(await this.yields())) return true
    const isOpening = this.loading.size > 0 || (await interceptor.countWindows()) > this.windows().length
    const states = this.windows()
      .flatMap(framesOf)
      .map((frame) => frame.evaluate('document.readyState').catch(() => 'loading'))
    const isParsing = !isOpening && (await Promise.all(states)).includes('loading')
    const quietMs = Date.now() - interceptor.activeAt
    return interceptor.underWay.size > 0 || quietMs < (isOpening || isParsing ? SHOWS_WITHIN_MS : QUIET_MS)
  }

  /**
   * Waits until the page is quiet and shows `text`, and says whether it does. The text is not waited for once a
   * navigation is held or has failed, as it would not come.
   */
  async settle(deadline: number, text?: string): Promise<boolean> {
    const { interceptor, traffic } = this
    interceptor.activeAt = Date.now()
    const isShown = async (): Promise<boolean> => text === undefined || showsText(this.windows(), text)
    const isLoadingPage = (): boolean => [...interceptor.underWay.keys()].some(isNavigation)
    const isStopped = (): boolean => traffic.report.failure !== undefined || traffic.report.held.some(isNavigation)
    const isDone = async (): Promise<true | undefined> =>
      (!(await this.isBusy()) && (isStopped() || (await isShown()))) || undefined
    if (!(await poll(deadline, isDone)) && interceptor.underWay.size > 0) {
      if (isLoadingPage())
        traffic.report.failure = new Error('The page did not come in time. Try again with more "seconds".')
      else traffic.notice('The page is still waiting for an answer. browser_read shows it as it is later.')
      for (const [{ kind }, controller] of interceptor.underWay) if (kind !== 'script') controller.abort()
    }
    return isShown()
  }

  async look(deadline: number): Promise<TabReading> {
    const windows = this.windows()
    const { front = windows.at(-1), ...reading } = await readWindows(windows, until(deadline).timeout)
    if (front === undefined) return Promise.reject(new Error('The page has closed its window.'))
    return { ...reading, front, url: front.url(), title: await front.title() }
  }

  async screenshot(page: Page, deadline: number): Promise<Buffer> {
    const clip = { x: 0, y: 0, width: 2 * VIEWPORT.width, height: TALLEST_SCREENSHOT }
    return page.screenshot({ fullPage: true, clip, ...until(deadline) })
  }

  /** How to get here again. A pop-up may have been opened by the page before, so only a lone window starts anew. */
  route(): Route {
    const { report, tape } = this.traffic
    if (report.arrival !== undefined && this.windows().length === 1) {
      report.arrival.keep()
      this.url = report.arrival.url
      this.actions = []
    }
    return { url: this.url, actions: this.actions, tape: tape.exchanges }
  }

  async storage(): Promise<Storage | undefined> {
    const main = this.windows().at(-1)
    if (main === undefined) return undefined
    const read = '[location.origin, Object.entries(sessionStorage)]'
    // A frame without an origin has no storage.
    const frames = await Promise.all(
      framesOf(main).map((frame) => frame.evaluate<[string, [string, string][]]>(read).catch(() => undefined)),
    )
    const ofWindow = Object.fromEntries(frames.flatMap((entry) => (entry?.[1].length ? [entry] : [])))
    return { lasting: await main.context().storageState(), ofWindow }
  }
}
