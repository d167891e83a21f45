// A press whose reply is lost may have done its work, and the person will press again. So every POST that a press sends
// has an Idempotency-Key, and the same request keeps the same key until a press has gone through to its end. The keys
// outlast a closed dialog and a reload, and no form has to think of them.

import { randomKey } from '../sdk/request-parts.js'
import { digest } from '../sdk/values.js'
import { keep, recall } from './storage.js'

/** By request. They are also kept in the tab's storage, which a browser may refuse. */
const keys = new Map<string, string>()
/** The presses under way, each with the requests that were carried out during it. */
const presses = new Set<Set<string>>()

function keyOf(request: string): string {
  const key = keys.get(request) ?? recall('sessionStorage', request) ?? randomKey()
  keys.set(request, key)
  keep('sessionStorage', request, key)
  return key
}

export async function asOnePress(work: () => Promise<unknown>): Promise<void> {
  const carriedOut = new Set<string>()
  presses.add(carriedOut)
  try {
    await work()
  } finally {
    presses.delete(carriedOut)
  }
  for (const request of carriedOut) {
    keys.delete(request)
    keep('sessionStorage', request, undefined)
  }
}

/** `fetch`, with the key added. An upload needs none, as a file is named by its content. */
export async function fetchOnce(url: Parameters<typeof fetch>[0], init: RequestInit): Promise<Response> {
  if (init.method !== 'POST' || init.body instanceof Blob || presses.size === 0) return fetch(url, init)
  const request = `request.${digest(String(url), init.body)}`
  const headers = new Headers(init.headers)
  headers.set('idempotency-key', keyOf(request))
  const response = await fetch(url, { ...init, headers })
  if (response.ok) for (const carriedOut of presses) carriedOut.add(request)
  return response
}
