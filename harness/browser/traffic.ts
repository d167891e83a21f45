// Decides what becomes of each request that Chromium wants to make, whatever caused it, and of each hop of a redirect.

import { createHash } from 'node:crypto'
import { isStaticFile, whyHeld } from '../../core/browser/changes.js'
import { isLikeSuspect, type Links, NO_LINKS } from '../../core/browser/links.js'
import type { BrowserConfig, BrowserCredential } from '../../core/contract/browser.js'
import type { NewFile } from '../../core/contract/file.js'
import { messageOf } from '../../core/errors/thrown.js'
import { digest } from '../../core/values/digest.js'
import { abridge } from '../../core/values/text.js'
import { Refusal } from '../refusal.js'
import { signedIn } from './credentials.js'
import { type Answer, type Held, isNavigation, type Outgoing, type RequestKind } from './session.js'
import type { Tape } from './tape.js'
import { downloadIn, redirectOf, type Wire } from './wire.js'

/** Of each kind, so that a busy script leaves room for the form. */
const MOST_HELD = 10
const MOST_NOTICES = 20

export type PageRequest = Outgoing & { kind: RequestKind; fragment: string; isRedirect: boolean }
/** A request that is dropped leaves its page as it is. One that hangs gets no answer at all. */
export type Handling = Answer | 'drop' | 'hang'

/** What has happened during a call. */
export class Report {
  readonly held: Held[] = []
  readonly files: NewFile[] = []
  readonly notices = new Set<string>()
  readonly signIns = new Set<string>()
  readonly links: Links = { suspects: [], visited: [] }
  /** Why the main window could not go where it was sent. */
  failure?: Error
  /** The main window's new document. `keep` makes the tape start with it. */
  arrival?: { url: string; keep(): void }

  constructor(readonly key: string) {}

  notice(text: string): void {
    if (this.notices.size < MOST_NOTICES) this.notices.add(abridge(text, 500))
  }
}

/** Where the answer to a submitted request has led. `next` is a redirect that has not been answered. */
export type RedirectChain = { id: string; urls: string[]; last?: Answer; next?: string }

export class Traffic {
  report = new Report('')
  /** While the actions are done again. What they hold back or run into has been reported before. */
  isReplaying = false
  /** Why the present action seems to change something. While it is set, even a GET is held. */
  suspicion?: string
  /** The credential that has been filled in on this page. It is good for one request. */
  filledCredential?: { name: string; credential: BrowserCredential }
  redirects?: RedirectChain
  links: Links = NO_LINKS
  /** The URL that the caller has asked to open, as opposed to those that pages lead to. */
  typed?: string

  constructor(
    private readonly config: BrowserConfig,
    private readonly wire: Wire,
    readonly tape: Tape,
  ) {}

  notice(text: string): void {
    if (!this.isReplaying) this.report.notice(text)
  }

  /** Before an action, so that what it holds is not mixed up with what a timer has asked for in the meantime. */
  discardHeld(): void {
    for (const { method, url } of this.report.held.splice(0))
      this.notice(`Before this action, the page had tried a ${method} to ${url}. It was not sent.`)
  }

  /** Never throws. */
  async handle(request: PageRequest, signal: AbortSignal): Promise<Handling> {
    try {
      this.wire.check(request.url)
      const handling = await this.answer(request, signal)
      return typeof handling === 'string' ? handling : this.deliver(request, handling)
    } catch (error) {
      const isRefused = error instanceof Refusal
      const what = request.kind === 'part' ? new URL(request.url).origin : request.url
      if (request.kind === 'page' && !signal.aborted) this.report.failure = error as Error
      else if (!isRefused) this.notice(`${what} did not load: ${messageOf(error)}`)
      else this.notice(`A request to ${what} was refused: its host or address is not allowed.`)
      return 'drop'
    }
  }

  private async answer(request: PageRequest, signal: AbortSignal): Promise<Handling> {
    const signIn = this.filledCredential && signedIn(request, this.filledCredential.credential)
    if (signIn !== undefined) {
      this.report.signIns.add(this.filledCredential?.name ?? '')
      this.filledCredential = undefined
    }
    const played = this.tape.play(request)
    if (played !== undefined) {
      if (played.answer === undefined) return this.handlingOfHeld(request)
      if (played.held !== undefined) this.suspicion = undefined
      if (played.held !== undefined && played.held === this.redirects?.id) this.follow(request)
      return played.answer
    }

    const why = signIn === undefined ? this.whyHeld(request) : undefined
    if (why !== undefined) return this.hold(request, why)
    if (signIn !== undefined) this.suspicion = undefined
    const answer = await this.wire.send(signIn ?? request, signal)
    if (request.method === 'GET' && isNavigation(request)) this.report.links.visited.push(request.url)
    if (!(request.kind !== 'script' && downloadIn(answer, request.url))) this.tape.record(request, answer)
    return answer
  }

  private whyHeld(request: PageRequest): string | undefined {
    // Only the browser itself can set this header, to ask whether it may make a request.
    if (request.method === 'OPTIONS' && 'access-control-request-method' in request.headers) return undefined
    // Old pages also send a change as the address of an image or a script.
    const isBystander = request.isRedirect || (request.kind === 'part' && isStaticFile(request.url))
    const { url } = request
    // Where an approved request leads is the application's own doing.
    const isSuspect = url !== this.redirects?.next && isLikeSuspect(url, this.links, url === this.typed)
    const likeness = isSuspect ? 'its URL is like that of a link which spoke of a change' : undefined
    const suspicion = (isBystander ? undefined : this.suspicion) ?? likeness
    return whyHeld(request, this.config, { suspicion, body: Buffer.from(request.body, 'base64').toString('latin1') })
  }

  private hold(request: PageRequest, why: string): Handling {
    const { method, url, headers, body, kind } = request
    const { held, key } = this.report
    if (this.isReplaying) return this.handlingOfHeld(request)
    if (why === this.suspicion) this.report.links.suspects.push(url)
    if (kind === 'part' || held.filter((each) => each.kind === kind).length >= MOST_HELD) {
      this.notice(`A request to ${url} was dropped, as ${why}.`)
      return 'drop'
    }
    if (this.filledCredential !== undefined)
      this.notice(
        `The credential ${this.filledCredential.name} was not used: it goes only into a POST to its own URL that has all of its fields.`,
      )
    const id = digest(key, held.length, method, url, createHash('sha256').update(body).digest('hex')).slice(0, 12)
    held.push({ id, why, method, url, headers, body, kind })
    this.tape.hold(request, id)
    return this.handlingOfHeld(request)
  }

  /** A script that is told of a failure would put an error on the page that the approver sees. */
  private handlingOfHeld({ kind }: PageRequest): Handling {
    return kind === 'script' ? 'hang' : 'drop'
  }

  /** The page has asked again for what was submitted, and is about to get the answer. What follows is new. */
  private follow({ url }: PageRequest): void {
    this.isReplaying = false
    this.tape.stopPlaying()
    if (this.redirects !== undefined) this.redirects.next = url
  }

  private deliver(request: PageRequest, answer: Answer): Answer {
    const { url, kind, fragment } = request
    const { redirects, report } = this
    const redirect = redirectOf(answer, url)
    if (redirects?.next === url)
      Object.assign(redirects, { urls: [...redirects.urls, url], last: answer, next: redirect })
    if (!isNavigation(request)) return answer

    const file = downloadIn(answer, url)
    if (file !== undefined) {
      if (!this.isReplaying) report.files.push(file)
      return { status: 204, headers: answer.headers.filter(([name]) => name === 'set-cookie'), body: '' }
    }
    if (answer.status >= 400) this.notice(`${url} answered with the status ${answer.status}.`)
    if (kind === 'page' && redirect === undefined && answer.status !== 204) {
      this.filledCredential = undefined
      this.suspicion = undefined
      if (!this.isReplaying) report.arrival = { url: url + fragment, keep: this.tape.mark(url, answer) }
    }
    return answer
  }
}
