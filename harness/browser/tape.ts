// The answers that a page has had. A session is rebuilt against them, so it gets the very pages and hidden tokens that
// it had, also those that came from a POST, and the application is not asked again.

import { type Answer, type Exchange, headerOf, type Outgoing } from './session.js'

const MAX_TAPE_CHARACTERS = 8 * 2 ** 20
/** These are the same for everyone, and are fetched again. */
const STATIC_TYPE = /^(image|font|audio|video)\/|css|javascript|font/

/** The session's cookies are restored as they last were, and an old answer must not turn them back. */
function withoutCookies(answer: Answer): Answer {
  return { ...answer, headers: answer.headers.filter(([name]) => name !== 'set-cookie') }
}

const withoutQuery = (url: string): string => url.split('?')[0] ?? url

export class Tape {
  /** How many actions have been done. */
  step = 0
  private unplayed: Exchange[]

  constructor(public exchanges: Exchange[] = []) {
    this.unplayed = [...exchanges]
  }

  /** The next exchange of this step for the request. A script may put the time or a random number into a query. */
  play({ method, url }: Outgoing): Exchange | undefined {
    const alike = this.unplayed.filter(
      (each) => each.step === this.step && each.method === method && withoutQuery(each.url) === withoutQuery(url),
    )
    const found = alike.find((each) => each.url === url) ?? alike[0]
    if (found === undefined) return undefined
    this.unplayed = this.unplayed.filter((each) => each !== found)
    const played = { ...found }
    found.answer &&= withoutCookies(found.answer)
    return played
  }

  /** From now on, requests go to the application. */
  stopPlaying(): void {
    this.exchanges = this.exchanges.filter((each) => each.step < this.step || !this.unplayed.includes(each))
    this.unplayed = []
  }

  hold({ method, url }: Outgoing, id: string): void {
    this.exchanges.push({ step: this.step, method, url, held: id })
  }

  record({ method, url }: Outgoing, answer: Answer): void {
    const size = this.exchanges.reduce((sum, each) => sum + (each.answer?.body.length ?? 0), answer.body.length)
    if (size <= MAX_TAPE_CHARACTERS && !STATIC_TYPE.test(headerOf(answer, 'content-type') ?? ''))
      this.exchanges.push({ step: this.step, method, url, answer: withoutCookies(answer) })
  }

  /** Gives a function that later makes the tape start with this document, as if it had been opened by its URL. */
  mark(url: string, answer: Answer): () => void {
    const before = new Set(this.exchanges)
    return () => {
      const since = this.exchanges.filter((each) => !before.has(each))
      this.exchanges = [{ method: 'GET', url, answer: withoutCookies(answer) }, ...since].map((each) => ({
        ...each,
        step: 0,
      }))
      this.step = 0
    }
  }
}
