// A secret never enters Chromium. The form gets a stand-in, and Belay puts the secret into the request as it leaves.

import { isListed } from '../../core/browser/changes.js'
import type { BrowserConfig, BrowserCredential } from '../../core/contract/browser.js'
import { secretHider } from '../../core/redaction/spellings.js'
import { own } from '../../core/values/json.js'
import { Refusal } from '../refusal.js'
import { contentTypeOf, exactJson, FORM_TYPE } from './fields.js'
import type { BrowserPlace, Outgoing } from './session.js'

const HIDDEN = '********'

/** What passes the checks that a browser makes on a field of this type. */
export function standInFor(inputType: string | null): string {
  return inputType === 'email' ? 'hidden@credential.invalid' : HIDDEN
}

export function credentialFor(config: BrowserConfig, name: string, { tenant, graph }: BrowserPlace): BrowserCredential {
  const usable = Object.entries(config.credentials ?? {}).filter(
    ([, { tenants, graphs }]) => (tenants?.includes(tenant ?? '') ?? true) && (graphs?.includes(graph) ?? true),
  )
  const credential = own(Object.fromEntries(usable), name)
  if (credential !== undefined) return credential
  throw new Refusal(
    `This run has no credential named "${name}". It has: ${usable.map(([each]) => each).join(', ') || 'none'}.`,
  )
}

export function isSignInUrl({ url: pattern }: BrowserCredential, url: string): boolean {
  return isListed(new URL(pattern).href, url.replace(/;jsessionid=[^?]*/i, ''))
}

function intoForm(body: string, values: Record<string, string>): string | undefined {
  const pairs = body.split('&')
  const names = pairs.map((pair) => [...new URLSearchParams(pair).keys()][0])
  for (const [name, value] of Object.entries(values)) {
    const at = names.indexOf(name)
    if (at < 0 || at !== names.lastIndexOf(name)) return undefined
    pairs[at] = new URLSearchParams([[name, value]]).toString()
  }
  return pairs.join('&')
}

function intoJson(body: string, values: Record<string, string>): string | undefined {
  const fields = exactJson(body)
  const hasAll = fields !== undefined && Object.keys(values).every((name) => Object.hasOwn(fields, name))
  return hasAll ? JSON.stringify({ ...fields, ...values }) : undefined
}

/** Undefined unless the request is this credential's sign-in: a POST to its URL that has each of its fields once. */
export function signedIn(request: Outgoing, credential: BrowserCredential): Outgoing | undefined {
  if (request.method !== 'POST' || !isSignInUrl(credential, request.url)) return undefined
  const type = contentTypeOf(request)
  const into = type.startsWith(FORM_TYPE) ? intoForm : type.includes('json') ? intoJson : undefined
  const body = into?.(Buffer.from(request.body, 'base64').toString(), { ...credential.fields, ...credential.secrets })
  return body === undefined ? undefined : { ...request, body: Buffer.from(body).toString('base64') }
}

function inHtml(secret: string): string[] {
  const plain = secret.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
  return ['"', '&quot;', '&#34;'].flatMap((quote) =>
    ["'", '&#39;', '&#039;', '&#x27;', '&apos;'].map((mark) => plain.replaceAll('"', quote).replaceAll("'", mark)),
  )
}

/** For an application that repeats a password. The function takes and gives bytes, as Latin-1 text. */
export function secretScrubber({ credentials = {} }: BrowserConfig): (bytes: string) => string {
  const secrets = Object.values(credentials).flatMap((credential) => Object.values(credential.secrets))
  const spellings = secrets.flatMap((secret) => [secret, ...inHtml(secret)])
  return secretHider([...spellings, ...spellings.map((each) => Buffer.from(each).toString('latin1'))], () => HIDDEN)
}
