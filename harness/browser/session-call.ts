// One call's work on a session: it gets the page as the caller last saw it, and stores the page that it leaves.

import { withLinks } from '../../core/browser/links.js'
import { digest } from '../../core/values/digest.js'
import type { JsonObject } from '../../core/values/json.js'
import { abridge } from '../../core/values/text.js'
import { ToolFailure } from '../builtin/tool.js'
import { Refusal } from '../refusal.js'
import type { CallContext } from './actions.js'
import { describeRequest } from './fields.js'
import { type Held, isNavigation, type PageState, type Problem, type Session, type View } from './session.js'
import type { Tab, TabReading } from './tab.js'
import { asksForPassword, poll } from './targets.js'

const MOST_LISTED = 20
export const REBUILD_WITHIN_MS = 30_000
/** A page may still be drawing what it has been given. */
const SAME_WITHIN_MS = 3000
export const REOPEN = 'Start again with browser_open.'

/** `text` is the text to wait for, and `ms` how long. */
export type Wait = { ms: number; text?: string }

export type Capture = { view: View; changes: Partial<Session> }

/** A clock or a countdown does not make it another page, unless it stands in a field. */
const CLOCK = /\b\d{1,2}(:\d\d){1,2}\b(?<!(box|spinbutton)\b[^|\n]{0,300})/g

const seenIn = ({ url, text }: TabReading): string => digest(url, text.replace(CLOCK, ''))

/** As the caller is told of it. */
async function listed(held: Held, { form }: PageState): Promise<JsonObject> {
  const { args } = await describeRequest(held, form?.charset ?? 'utf-8', ({ name }) => name)
  return { id: held.id, ...args, why: held.why }
}

/** A failure that comes with the page, so that an agent need not ask for it. */
export function withPage(problem: string, { url, text, held, notices }: View): string {
  const list = held.length > 0 ? [`"held": ${abridge(JSON.stringify(held), 2000)}`] : []
  return [problem, ...list, ...notices, `The page at ${url} now reads:`, abridge(text, 4000)].join('\n')
}

export class SessionCall {
  constructor(
    public session: Session,
    readonly caller: CallContext,
    readonly openTab: () => Promise<Tab>,
    private readonly write: (session: Session) => Promise<Session>,
  ) {}

  async save(changes: Partial<Session>): Promise<void> {
    this.session = await this.write({ ...this.session, usedBy: this.caller.place.step, ...changes })
  }

  /** The session's page, which is rebuilt unless this worker has its latest version. */
  async page(mayLeave: boolean): Promise<{ tab: Tab; page: PageState }> {
    const { page, sent, version } = this.session
    if (sent !== undefined)
      throw new ToolFailure(`The answer to the last browser_submit never became a page. ${REOPEN}`)
    if (page === undefined) throw new ToolFailure(`The page has been lost. ${REOPEN}`)
    const tab = await this.openTab()
    if (tab.version !== version) await this.rebuild(tab, page)
    tab.resume(this.session, this.caller, mayLeave)
    return { tab, page }
  }

  private async rebuild(tab: Tab, page: PageState): Promise<void> {
    const deadline = Date.now() + REBUILD_WITHIN_MS
    const isSame = async (): Promise<true | undefined> => seenIn(await tab.look(deadline)) === page.seen || undefined
    try {
      await tab.load(page, this.session, this.caller, deadline)
      if (await poll(Date.now() + SAME_WITHIN_MS, isSame)) {
        tab.traffic.isReplaying = false
        tab.traffic.tape.stopPlaying()
        tab.version = this.session.version
        return
      }
    } catch (error) {
      if (!(error instanceof ToolFailure || error instanceof Refusal)) throw error
    }
    await this.save({ page: undefined, last: undefined })
    throw new ToolFailure(
      `The browser was restarted, and the page is no longer as it was last seen. This call did nothing, and what had been entered is gone. ${REOPEN}`,
    )
  }

  /** What the tab now shows, and the session that goes with it. `earlier` is a page whose held requests still count. */
  async capture(tab: Tab, deadline: number, earlier?: PageState): Promise<Capture> {
    const { session, caller } = this
    const reading = await tab.look(deadline)
    const { url, title, text, front } = reading
    const { report } = tab.traffic
    const kept = report.arrival === undefined ? earlier : undefined
    const form = async (): Promise<PageState['form']> => ({
      url,
      charset: await front.evaluate<string>('document.characterSet'),
      screenshot: (await tab.screenshot(front, deadline)).toString('base64'),
      asksForPassword: await asksForPassword(tab.windows()),
    })
    // A form's own request comes before those that its scripts send on the side.
    const fresh = report.held.toSorted((a, b) => Number(isNavigation(b)) - Number(isNavigation(a)))
    const held = [...(kept?.held ?? []), ...fresh].slice(0, MOST_LISTED)
    const holding = { form: fresh.length > 0 ? await form() : kept?.form, held }
    const storage = await tab.storage()
    tab.pause()
    const page = { ...tab.route(), seen: seenIn(reading), ...holding }

    const notices = [...report.notices]
    if (page.held.length > 0)
      notices.push(
        'What is listed in "held" has NOT been sent. To send it, call browser_submit with its id. Any other action discards it.',
      )
    const view = {
      url,
      title,
      text,
      held: await Promise.all(held.map((each) => listed(each, page))),
      files: await Promise.all(report.files.map((file) => caller.files.put(file))),
      notices,
    }
    const links = withLinks(session.links, {
      ...report.links,
      suspects: [...reading.suspects, ...report.links.suspects],
    })
    const credentials = [...new Set([...session.credentials, ...report.signIns])]
    return { view, changes: { page, storage, links, credentials, sent: undefined } }
  }

  /** Stores the page with how the call ended, and ends it so. */
  async finish(tab: Tab, { view, changes }: Capture, problem?: Problem): Promise<View> {
    const last = { key: this.caller.idempotencyKey, view, problem }
    await this.save({ ...changes, last })
    tab.version = this.session.version
    return outcomeOf(last)
  }
}

export function outcomeOf({ view, problem }: NonNullable<Session['last']>): View {
  if (problem === undefined) return view
  throw problem.isRefusal ? new Refusal(problem.message) : new ToolFailure(withPage(problem.message, view))
}
