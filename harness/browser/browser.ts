// What the browser's tools do, on whichever worker a call lands.

import { areParallel, nearestSessions } from '../../core/browser/sessions.js'
import type { BrowserConfig } from '../../core/contract/browser.js'
import type { FileReference } from '../../core/contract/file.js'
import { messageOf } from '../../core/errors/thrown.js'
import { parseDuration } from '../../core/values/duration.js'
import { canonicalJson, type JsonObject } from '../../core/values/json.js'
import { type BuiltinContext, type Prepared, ToolFailure } from '../builtin/tool.js'
import { Refusal } from '../refusal.js'
import type { CallContext } from './actions.js'
import { launchChromium } from './chromium.js'
import { SavedSessions, type SessionStorage } from './saved.js'
import type { Action, BrowserPlace, Problem, Session, View } from './session.js'
import { outcomeOf, REOPEN, SessionCall, type Wait } from './session-call.js'
import { describeHeld, heldIn, Submission } from './submit.js'
import { Tab } from './tab.js'
import { Tabs } from './tabs.js'
import { Wire } from './wire.js'

const MOST_ACTIONS = 300

function problemOf({ traffic: { report } }: Tab, isShown: boolean, { text }: Wait): Problem | undefined {
  const { failure } = report
  if (failure !== undefined) return { message: messageOf(failure), isRefusal: failure instanceof Refusal }
  return isShown ? undefined : { message: `The page does not say ${JSON.stringify(text)}.` }
}

/** The lines that `before` does not have. */
function newLines(before: string, after: string): string {
  const known = new Set(before.split('\n'))
  return after
    .split('\n')
    .filter((line) => !known.has(line))
    .join('\n')
}

export class Browser {
  readonly tabs: Tabs
  readonly maxWaitMs: number
  private readonly saved: SavedSessions
  private readonly wire: Wire

  constructor(
    readonly config: BrowserConfig,
    host: { env: Record<string, string>; storage: SessionStorage },
  ) {
    this.maxWaitMs = parseDuration(config.maxWait) ?? 60_000
    this.saved = new SavedSessions(host.storage, config)
    this.wire = new Wire(config)
    const limits = { maxSessions: config.maxSessions ?? 8, idleMs: parseDuration(config.idleTimeout) ?? 300_000 }
    this.tabs = new Tabs(async () => Tab.on(await launchChromium(config, host.env), config, this.wire), limits)
  }

  close(): Promise<void> {
    return this.tabs.close()
  }

  private async nearest({ runId, program, step }: BrowserPlace): Promise<string[]> {
    return nearestSessions(program, step, await this.saved.names(runId))
  }

  private async nameOf(place: BrowserPlace): Promise<string> {
    const [name, other] = await this.nearest(place)
    if (name === undefined)
      throw new ToolFailure(`No page is open for this node. A fork does not get the pages of its source. ${REOPEN}`)
    if (other !== undefined)
      throw new ToolFailure(`Both ${name} and ${other} have opened a page before this node. ${REOPEN}`)
    return name
  }

  private withSession<T>(name: string, caller: CallContext, work: (call: SessionCall) => Promise<T>): Promise<T> {
    const { runId, program, step } = caller.place
    return this.tabs.use(runId, name, caller.signal, async (openTab) => {
      const session = await this.saved.read(runId, name)
      if (areParallel(program, step, session.usedBy) && name !== step)
        throw new ToolFailure(
          `${session.usedBy} uses the same page, and can run at the same time as this node. Order them with "needs", or give each its own browser_open.`,
        )
      const write = (next: Session): Promise<Session> => this.saved.write(runId, name, next)
      return work(new SessionCall(session, caller, openTab, write))
    })
  }

  /** An activity that runs again, because its result was lost on the way, must not click twice. */
  private once(name: string, caller: CallContext, work: (call: SessionCall) => Promise<View>): Promise<View> {
    return this.withSession(name, caller, async (call) => {
      const { last } = call.session
      return last?.key === caller.idempotencyKey ? outcomeOf(last) : work(call)
    })
  }

  /** The step gets a session of its own. Like a new tab, that starts with the cookies of the one before it. */
  async open(address: string, wait: Wait, caller: CallContext): Promise<View> {
    const { href: url } = this.wire.check(address)
    const { runId, step } = caller.place
    const [nearest = step, other] = await this.nearest(caller.place)
    return this.once(step, caller, async (call) => {
      if (nearest !== step && other === undefined) {
        const { storage, credentials, links } = await this.saved.read(runId, nearest)
        Object.assign(call.session, { storage, credentials, links })
      }
      const tab = await call.openTab()
      const deadline = Date.now() + wait.ms
      await tab.load({ url, actions: [], tape: [] }, call.session, caller, deadline, { isNew: true })
      const isShown = wait.text === undefined || (await tab.settle(deadline, wait.text))
      // The page from before stays the session's. An application that is away is tried again.
      const { failure } = tab.traffic.report
      if (failure !== undefined) throw failure
      return call.finish(tab, await call.capture(tab, deadline), problemOf(tab, isShown, wait))
    })
  }

  /** With `screenshot`, the picture is among the view's files. */
  async read(wait: Wait, caller: CallContext, screenshot = false): Promise<View> {
    return this.once(await this.nameOf(caller.place), caller, async (call) => {
      const { tab, page } = await call.page(true)
      const deadline = Date.now() + wait.ms
      tab.version = undefined
      const isShown = await tab.settle(deadline, wait.text)
      if (screenshot) {
        const bytes = await tab.screenshot((await tab.look(deadline)).front, deadline)
        tab.traffic.report.files.unshift({ name: 'screenshot.png', type: 'image/png', bytes })
      }
      return call.finish(tab, await call.capture(tab, deadline, page), problemOf(tab, isShown, wait))
    })
  }

  async screenshot(wait: Wait, caller: CallContext): Promise<{ url: string; screenshot?: FileReference }> {
    const { url, files } = await this.read(wait, caller, true)
    return { url, screenshot: files[0] }
  }

  async act(action: Action, wait: Wait, caller: CallContext, wantsFile = false): Promise<View> {
    return this.once(await this.nameOf(caller.place), caller, async (call) => {
      const { tab, page } = await call.page(false)
      if (page.actions.length >= MOST_ACTIONS)
        throw new ToolFailure(`One page takes at most ${MOST_ACTIONS} actions. ${REOPEN}`)
      const deadline = Date.now() + wait.ms
      const before = action.kind === 'click' ? '' : (await tab.look(deadline)).text
      await tab.perform(action, caller, deadline)
      const isShown = await tab.settle(deadline, wait.text)
      // A rebuild waits for the same text.
      if (isShown) action.waitFor = wait.text
      const { arrival, files, held } = tab.traffic.report
      const { view, changes } = await call.capture(tab, deadline)
      if (before !== '' && arrival === undefined) view.text = newLines(before, view.text)
      const noFile = wantsFile && files.length + held.length === 0 ? { message: 'That gave no file.' } : undefined
      return call.finish(tab, { view, changes }, problemOf(tab, isShown, wait) ?? noFile)
    })
  }

  async describe(id: string, { place, files }: Pick<BuiltinContext, 'place' | 'files'>): Promise<Prepared> {
    return describeHeld(heldIn(await this.saved.read(place.runId, await this.nameOf(place)), id), files)
  }

  /** `cleared` is what passed the gate. */
  async submit(id: string, cleared: JsonObject, wait: Wait, caller: CallContext): Promise<View> {
    let mayHaveLeft = false
    try {
      return await this.once(await this.nameOf(caller.place), caller, async (call) => {
        const pending = heldIn(call.session, id)
        if (canonicalJson((await describeHeld(pending, caller.files)).args) !== canonicalJson(cleared))
          throw new Refusal('The held request is not the one that was approved.')
        this.wire.check(pending.held.url)
        const tab = await call.openTab()
        await call.save({ sent: id, last: undefined })
        mayHaveLeft = true
        return new Submission(call, pending, wait, this.config).send(tab, this.wire)
      })
    } catch (error) {
      const isJudged = error instanceof ToolFailure || error instanceof Refusal
      if (mayHaveLeft) throw isJudged ? error : Object.assign(error as Error, { outcomeUnknown: true })
      throw Object.assign(error as Error, isJudged ? { outcomeUnknown: false } : { retryable: true })
    }
  }
}
