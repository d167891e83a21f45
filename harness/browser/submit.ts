// Sends a held request: the stored bytes, once. No page is needed for that, so nothing can be different after a gate.

import type { BrowserConfig, BrowserCredential } from '../../core/contract/browser.js'
import type { ToolFiles } from '../../core/contract/file.js'
import { messageOf, neverConnected } from '../../core/errors/thrown.js'
import { digest } from '../../core/values/digest.js'
import { abridge } from '../../core/values/text.js'
import { type Prepared, ToolFailure } from '../builtin/tool.js'
import { Refusal } from '../refusal.js'
import { isSignInUrl } from './credentials.js'
import { describeRequest } from './fields.js'
import type { Answer, Held, PageState, Route, Session, View } from './session.js'
import { type Capture, REBUILD_WITHIN_MS, REOPEN, type SessionCall, type Wait, withPage } from './session-call.js'
import type { Tab } from './tab.js'
import { asksForPassword, poll } from './targets.js'
import type { RedirectChain } from './traffic.js'
import { downloadIn, redirectOf, type Wire } from './wire.js'

const PASSWORD_FIELD = /<input[^>]+type=["']?password/i
const TOKEN_LENGTH = 200
/** The page has this long for what follows the answer, even if the rebuild has used the call's time up. */
const LEAST_WAIT_MS = 2000

type HeldOnPage = { held: Held; page: PageState }

/** What a failure tells of its request. With neither field, the call fails although it may have taken effect. */
type Known = { status?: number; outcomeUnknown?: boolean }
type Verdict = { problem?: string; known?: Known }
type Shown = Capture & { isShown: boolean; asksForPassword: boolean }

const failure = (message: string, known: Known = {}): Error => Object.assign(new ToolFailure(message), known)

export function heldIn({ page, sent }: Session, id: string): HeldOnPage {
  const held = page?.held.find((each) => each.id === id && (sent ?? id) === id)
  if (page !== undefined && held !== undefined) return { held, page }
  const message = `The browser holds no request "${id}". Only what the latest action has held can be sent, and only once.`
  throw failure(message, { outcomeUnknown: false })
}

export async function describeHeld({ held, page: { form } }: HeldOnPage, files: ToolFiles): Promise<Prepared> {
  const { args, tokens } = await describeRequest(held, form?.charset ?? 'utf-8', (file) => files.put(file))
  const bytes = Buffer.from(form?.screenshot ?? '', 'base64')
  const screenshot = await files.put({ name: 'page.png', type: 'image/png', bytes })
  const short = Object.entries(tokens).map(([name, value]) => [name, abridge(String(value), TOKEN_LENGTH)])
  const show = { screenshot, page: form?.url ?? '', ...(short.length > 0 && { tokens: Object.fromEntries(short) }) }
  return { args, title: `Send a change to ${new URL(held.url).host}`, show }
}

/** The route on which the page gets the answer. A new document needs none of what led to it. */
function routeTo({ held, page }: HeldOnPage, answer: Answer): Route {
  const isDocument = held.kind === 'page' && answer.status !== 204 && downloadIn(answer, held.url) === undefined
  if (isDocument)
    return { url: held.url, actions: [], tape: [{ step: 0, method: 'GET', url: held.url, held: held.id, answer }] }
  return { ...page, tape: page.tape.map((each) => (each.held === held.id ? { ...each, answer } : each)) }
}

/** A 307 or 308 asks for the same request at another URL. That is another request, with a gate of its own. */
async function holdAgain(call: SessionCall, { held, page }: HeldOnPage, url: string, status: number): Promise<never> {
  const said = `The application answered ${status}, which asks for the request to be sent again to ${url}. It was not.`
  const isSameOrigin = new URL(url).origin === new URL(held.url).origin
  const again = { ...held, url, id: digest(held.id, url).slice(0, 12) }
  const tape = page.tape.map((each) => (each.held === held.id ? { ...each, held: again.id } : each))
  await call.save({ sent: undefined, page: { ...page, tape, held: isSameOrigin ? [again] : [] } })
  throw failure(isSameOrigin ? `${said} To send it there, call browser_submit with the id ${again.id}.` : said)
}

export class Submission {
  private readonly redirects: RedirectChain

  constructor(
    private readonly call: SessionCall,
    private readonly pending: HeldOnPage,
    private readonly wait: Wait,
    private readonly config: BrowserConfig,
  ) {
    this.redirects = { id: pending.held.id, urls: [] }
  }

  /** The session has been stored as `sent`. Unless the outcome is unknown, it is stored again without that. */
  async send(tab: Tab, wire: Wire): Promise<View> {
    const { call, pending, wait } = this
    const { held } = pending
    const timeout = AbortSignal.timeout(wait.ms)
    const answer = await wire.send(held, AbortSignal.any([call.caller.signal, timeout])).catch(async (error: Error) => {
      if (timeout.aborted) throw failure(`No answer came within ${wait.ms / 1000} s.`, { outcomeUnknown: true })
      const outcomeUnknown = !(error instanceof Refusal || neverConnected(error))
      if (!outcomeUnknown) await call.save({ sent: undefined })
      throw failure(messageOf(error), { outcomeUnknown })
    })
    const { status } = answer
    if (status >= 500 || status === 408) throw failure(`The application answered ${status}.`, { status })
    const redirect = redirectOf(answer, held.url)
    if (redirect !== undefined && status >= 307 && held.method !== 'GET')
      return holdAgain(call, pending, redirect, status)

    const shown = await this.show(tab, answer).catch((error: unknown) => ({ lost: messageOf(error) }))
    if ('lost' in shown) return this.concludeUnseen(answer, shown.lost)
    const { problem, known } = this.judge(answer, shown)
    if (problem === undefined) return call.finish(tab, shown)
    if (!known?.outcomeUnknown) await call.save({ ...shown.changes, last: undefined })
    throw failure(withPage(problem, shown.view), known)
  }

  /** Has the page ask for the request again, and gives it the answer that has come. */
  private async show(tab: Tab, answer: Answer): Promise<Shown> {
    const { call, pending, wait, redirects } = this
    const deadline = Date.now() + wait.ms
    const rebuiltBy = Math.max(deadline, Date.now() + REBUILD_WITHIN_MS)
    await tab.load(routeTo(pending, answer), call.session, call.caller, rebuiltBy, { redirects })
    if (!(await poll(deadline, async () => redirects.last)))
      throw new Error('The page did not ask for the request again.')
    const hasFailed = answer.status >= 400 || this.leadsToSignIn(answer, await asksForPassword(tab.windows()))
    const isShown = await tab.settle(Math.max(deadline, Date.now() + LEAST_WAIT_MS), hasFailed ? undefined : wait.text)
    return { ...(await call.capture(tab, deadline)), isShown, asksForPassword: await asksForPassword(tab.windows()) }
  }

  /** Whether the answer leads to a sign-in. A sign of one counts only if the form's own page did not have it too. */
  private leadsToSignIn(answer: Answer, showsPasswordField: boolean | undefined): boolean {
    const { redirects, pending, config } = this
    const { form } = pending.page
    const { body } = redirects.last ?? answer
    // A script does not show the page that it gets.
    const isUnseen = showsPasswordField === undefined || pending.held.kind === 'script'
    const asks = showsPasswordField || (isUnseen && PASSWORD_FIELD.test(Buffer.from(body, 'base64').toString('latin1')))
    const hops = [...redirects.urls.slice(1), redirects.next ?? []].flat()
    const leadsTo = (credential: BrowserCredential): boolean =>
      !isSignInUrl(credential, form?.url ?? '') && hops.some((url) => isSignInUrl(credential, url))
    return (asks && !form?.asksForPassword) || Object.values(config.credentials ?? {}).some(leadsTo)
  }

  private judge(answer: Answer, shown?: Shown): Verdict {
    const { redirects, wait } = this
    const last = redirects.last ?? answer
    if (answer.status >= 400)
      return {
        problem: `The application refused the request with the status ${answer.status}.`,
        known: { status: answer.status },
      }
    if (this.leadsToSignIn(answer, shown?.asksForPassword))
      return {
        problem:
          'The application asked for a sign-in instead, so its session has probably expired. Sign in, and check before you enter it again.',
      }
    if (redirects.next !== undefined && !shown?.view.held.some(({ url }) => url === redirects.next))
      return {
        problem: `The request was sent, and its redirect to ${redirects.next} could not be followed.`,
        known: { outcomeUnknown: true },
      }
    if (last.status >= 400)
      return {
        problem: `The request was sent, and led to a page with the status ${last.status}.`,
        known: { outcomeUnknown: true },
      }
    return shown?.isShown !== false
      ? {}
      : { problem: `The request was sent, and the page does not say ${JSON.stringify(wait.text)}.` }
  }

  /** The answer has come, but no page could be made of it. What the answer itself says still holds. */
  private async concludeUnseen(answer: Answer, cause: string): Promise<View> {
    const { call, pending, wait, redirects } = this
    if (redirects.last === undefined) redirects.next = redirectOf(answer, pending.held.url)
    const lost = `The request was sent and answered ${answer.status}, but the page could not be shown: ${cause}`
    const { problem, known } = this.judge(answer)
    if (known?.outcomeUnknown || (problem === undefined && wait.text !== undefined))
      throw failure(lost, { outcomeUnknown: true })
    const view = { url: pending.held.url, title: '', text: '', held: [], files: [], notices: [lost, REOPEN] }
    const last = problem === undefined ? { key: call.caller.idempotencyKey, view } : undefined
    await call.save({ page: undefined, sent: undefined, last })
    if (problem !== undefined) throw failure(`${problem} ${REOPEN}`, known)
    return view
  }
}
