// Reads a held request from its very bytes, for people and policies.

import { isUtf8 } from 'node:buffer'
import { decodeBuffer } from 'encoding-sniffer'
import { groupBy } from '../../core/collections/group-by.js'
import type { FileContent } from '../../core/contract/file.js'
import { UNKNOWN_TYPE } from '../../core/values/file-types.js'
import { isJsonObject, type Json, type JsonObject } from '../../core/values/json.js'
import { isText } from '../documents/kind.js'
import type { Outgoing } from './session.js'

export const FORM_TYPE = 'application/x-www-form-urlencoded'
/** These are new with each load of a form. Among the fields, they would hide that two requests are twins. */
const TOKEN =
  /[cx]srf|^(authenticity_token|_token|_wpnonce|form_key|__RequestVerificationToken|__VIEWSTATE\w*|__EVENTVALIDATION|(javax|jakarta)\.faces\.ViewState)$/i
/** What a browser adds to any request, and what says who sends it. */
const USUAL_HEADER =
  /^(accept(-.*)?|authorization|cache-control|content-type|cookie|origin|pragma|referer|sec-.*|upgrade-insecure-requests|user-agent|x-requested-with)$/

/** A class, so that no JSON is taken for one. */
class Upload {
  constructor(readonly file: FileContent) {}
}

type Field = [name: string, value: Json | Upload]
type Decode = (bytes: string) => string

export function contentTypeOf({ headers }: Outgoing): string {
  return headers['content-type']?.toLowerCase() ?? ''
}

/** Undefined for anything but an object, and for text that would lose a repeated key or a long number's digits. */
export function exactJson(text: string): JsonObject | undefined {
  try {
    const value = JSON.parse(text)
    return isJsonObject(value) && JSON.stringify(value) === text ? value : undefined
  } catch {
    return undefined
  }
}

/** A form is sent in its page's encoding, and a script's request in UTF-8. Bytes are passed around as Latin-1 text. */
function decoderFor(charset: string): Decode {
  return (text) => {
    const bytes = Buffer.from(text, 'latin1')
    return isUtf8(bytes) ? bytes.toString() : decodeBuffer(bytes, { userEncoding: charset })
  }
}

function formFields(body: string, decode: Decode): Field[] {
  const plain = (text: string): string =>
    decode(
      text.replaceAll('+', ' ').replace(/%([0-9a-f]{2})/gi, (_, code) => Buffer.from(code, 'hex').toString('latin1')),
    )
  const pairs = body.split('&').filter(Boolean)
  return pairs.map((pair) => pair.split('=')).map(([name = '', ...value]) => [plain(name), plain(value.join('='))])
}

/** As a browser writes a part. A body with any other is shown whole, since a server might read it differently. */
const PART =
  /^\r\nContent-Disposition: form-data; name="([^"\r\n]*)"(?:; filename="([^"\r\n]*)"\r\nContent-Type: ([^\r\n]*))?\r\n\r\n(.*)\r\n$/s

function multipartFields(body: string, boundary: string, decode: Decode): Field[] | undefined {
  const [before, ...parts] = body.split(`--${boundary}`)
  if (before !== '' || parts.pop() !== '--\r\n') return undefined
  const fields: Field[] = []
  for (const part of parts) {
    const [, name, fileName, type = UNKNOWN_TYPE, content = ''] = PART.exec(part) ?? []
    if (name === undefined) return undefined
    const isFile = fileName !== undefined && fileName + content !== ''
    const value = isFile
      ? new Upload({ name: decode(fileName), type, bytes: Buffer.from(content, 'latin1') })
      : decode(content)
    fields.push([decode(name), value])
  }
  return fields
}

function fieldsIn(request: Outgoing, bytes: Buffer, decode: Decode): Field[] | undefined {
  const type = contentTypeOf(request)
  const body = bytes.toString('latin1')
  if (body === '') return formFields(new URL(request.url).search.slice(1), decode)
  if (type.startsWith(FORM_TYPE)) return formFields(body, decode)
  const boundary = /^multipart\/form-data; boundary=([\w-]+)$/i.exec(request.headers['content-type'] ?? '')?.[1]
  if (boundary !== undefined) return multipartFields(body, boundary, decode)
  const json = type.includes('json') && isUtf8(bytes) ? exactJson(bytes.toString()) : undefined
  return json && Object.entries(json)
}

/** A name that comes more than once has a list. */
function byName(fields: [string, Json][]): JsonObject {
  const groups = [...groupBy(fields, ([name]) => name)]
  return Object.fromEntries(
    groups.map(([name, group]) => [
      name,
      group.length === 1 ? (group[0]?.[1] ?? null) : group.map(([, value]) => value),
    ]),
  )
}

/** `args` and `tokens` together hold all of the URL and the body. `refer` gives what stands for a file. */
export async function describeRequest(
  request: Outgoing,
  charset: string,
  refer: (file: FileContent) => Promise<Json> | Json,
): Promise<{ args: JsonObject; tokens: JsonObject }> {
  const bytes = Buffer.from(request.body, 'base64')
  const found = fieldsIn(request, bytes, decoderFor(charset))
  const fields: [string, Json][] = []
  for (const [name, value] of found ?? [])
    fields.push([name, value instanceof Upload ? await refer(value.file) : value])
  const headers = Object.entries(request.headers).filter(([name]) => !USUAL_HEADER.test(name))
  const isToken = ([name, value]: [string, Json]): boolean => TOKEN.test(name) && typeof value === 'string'
  const others = (all: [string, Json][]): JsonObject => byName(all.filter((each) => !isToken(each)))

  const args: JsonObject = { method: request.method, url: request.url, fields: others(fields) }
  if (!headers.every(isToken)) args.headers = others(headers)
  if (found === undefined) {
    args.body = isText(bytes)
      ? bytes.toString()
      : await refer({ name: 'body', type: contentTypeOf(request) || UNKNOWN_TYPE, bytes })
  }
  return { args, tokens: byName([...fields, ...headers].filter(isToken)) }
}
