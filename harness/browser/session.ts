// What is known of a browser session between calls. It is JSON, with bytes in base64.

import type { BrowserContext } from 'playwright-core'
import type { RequestHead } from '../../core/browser/changes.js'
import type { Links } from '../../core/browser/links.js'
import type { FileReference } from '../../core/contract/file.js'
import type { Program } from '../../core/engine/program.js'
import type { JsonObject } from '../../core/values/json.js'

/** Where a call comes from, which decides its session and the credentials that it may use. `step` is the step's key. */
export type BrowserPlace = { runId: string; graph: string; tenant: string | null; program: Program; step: string }

export type Target = { role?: string; name?: string; label?: string; text?: string; row?: string; nth?: number }

export type Action = { target: Target; waitFor?: string } & (
  | { kind: 'click'; answer?: string }
  | { kind: 'fill'; value?: string; checked?: boolean; credential?: string; enter?: boolean }
  | { kind: 'select'; options: string[] }
  | { kind: 'upload'; files: string[] }
)

export type Outgoing = RequestHead & { body: string }
/** The names of the headers are in lower case. */
export type Answer = { status: number; headers: [name: string, value: string][]; body: string }

/** `step` counts the actions before it. A request that was held has its id in `held`, and no answer until it is sent. */
export type Exchange = { step: number; method: string; url: string; answer?: Answer; held?: string }

/**
 * `page` is the main window's document, and `frame` that of a frame or a pop-up. `script` is a call of `fetch` or
 * `XMLHttpRequest`, and `part` an image, a style sheet or the like.
 */
export type RequestKind = 'page' | 'frame' | 'script' | 'part'

export type Held = Outgoing & { id: string; why: string; kind: RequestKind }

/** How to get to a page again: the last document of the main window, and all that has been done and answered since. */
export type Route = { url: string; actions: Action[]; tape: Exchange[] }

export type PageState = Route & {
  /** A digest of what the caller last saw. */
  seen: string
  /** What the latest action wanted to send, and how the page then looked. */
  held: Held[]
  form?: { url: string; charset: string; screenshot: string; asksForPassword: boolean }
}

export type Storage = {
  lasting: Awaited<ReturnType<BrowserContext['storageState']>>
  /** The main window's `sessionStorage`, by origin. */
  ofWindow: Record<string, [string, string][]>
}

/** The result of a call. */
export type View = {
  url: string
  title: string
  text: string
  held: JsonObject[]
  files: FileReference[]
  notices: string[]
}

/** Why a call failed although its page was stored. */
export type Problem = { message: string; isRefusal?: boolean }

export type Session = {
  version: number
  /** The key of the step that last used it. */
  usedBy: string
  storage?: Storage
  /** The credentials that have signed in. */
  credentials: string[]
  links: Links
  /** Absent once the page is lost. */
  page?: PageState
  /** The id of a held request that has been sent, and whose outcome is not known. */
  sent?: string
  /** How the last call ended, in case its activity runs again. */
  last?: { key: string; view: View; problem?: Problem }
}

export function isNavigation({ kind }: { kind: RequestKind }): boolean {
  return kind === 'page' || kind === 'frame'
}

export function headerOf({ headers }: Answer, name: string): string | undefined {
  return headers.find(([each]) => each === name)?.[1]
}
