// `params` go into a request's body as they are, and some hold credentials, as for an MCP server that the provider calls.

import { isJsonObject, type Json } from '../values/json.js'

const NAMES_A_CREDENTIAL = /(?<!cache_?)key$|token$|secret|password|authorization|credential|cookie|headers$/i
/** Shorter values are words such as `json`, which other fields hold too. */
const SHORTEST = 8

function hasLogin(text: string): boolean {
  if (!URL.canParse(text)) return false
  const { password, searchParams } = new URL(text)
  return password !== '' || [...searchParams.keys()].some((name) => NAMES_A_CREDENTIAL.test(name))
}

export function credentialsIn(value: Json | undefined, isNamed = false): string[] {
  if (typeof value === 'string') return (isNamed && value.length >= SHORTEST) || hasLogin(value) ? [value] : []
  if (Array.isArray(value)) return value.flatMap((item) => credentialsIn(item, isNamed))
  if (!isJsonObject(value)) return []
  return Object.entries(value).flatMap(([name, inner]) =>
    credentialsIn(inner, isNamed || NAMES_A_CREDENTIAL.test(name)),
  )
}

/** The JSON text with each string in it changed by `hide`, or replaced if it is one of the credentials. */
export function withoutCredentials(json: string, credentials: string[], hide: (text: string) => string): string {
  if (credentials.length === 0 && hide(json) === json) return json
  return JSON.stringify(JSON.parse(json), (_, value) => {
    if (typeof value !== 'string') return value
    return credentials.includes(value) ? '[hidden]' : hide(value)
  })
}
