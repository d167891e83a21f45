// Takes a request's body apart into pieces that later requests repeat, and puts it together again to the byte.

import type { SentFile } from '../contract/model-call.js'
import { isJsonObject, type Json, type JsonObject } from '../values/json.js'

/** Where each API keeps the conversation. The last is the AI SDK's. */
const CONVERSATIONS = ['messages', 'input', 'contents', 'prompt']

/** Cache markers move to the newest messages on each turn. Left in, they would have each message stored twice. */
const CACHE_MARKER =
  /,"cache_control":\{[^{}]*\}|,"providerOptions":\{"anthropic":\{"cacheControl":\{[^{}]*\}\}(,"bedrock":\{"cachePoint":\{[^{}]*\}\})?\}/g

/** A file's base64 is the rest of a data URL, or all of a field named `data`. */
const BASE64 = /(?<=;base64,|"data":")[A-Za-z0-9+/]+={0,2}(?=")/g

/** `at` counts from the start of the message, with its files' base64 and without its markers. */
export type Marker = { message: number; at: number; text: string }

/** All texts are JSON. The field named `conversation` keeps only the instructions at its start. */
export type Pieces = {
  fields: [name: string, text: string][]
  conversation: string
  messages: string[]
  markers: Marker[]
}

/** A stored piece: text, with files where their base64 stood. */
export type Part = (string | SentFile)[]

const isInstruction = (message: Json): boolean => isJsonObject(message) && message.role === 'system'

export function takeApart(body: JsonObject): Pieces {
  const conversation = CONVERSATIONS.find((name) => Array.isArray(body[name])) ?? ''
  const all = (body[conversation] ?? []) as Json[]
  const first = all.findIndex((message) => !isInstruction(message))
  const instructions = first < 0 ? all : all.slice(0, first)
  const markers: Marker[] = []
  const messages = all.slice(instructions.length).map((value, message) => {
    let lifted = 0
    return JSON.stringify(value).replace(CACHE_MARKER, (text, _, offset: number) => {
      markers.push({ message, at: offset - lifted, text })
      lifted += text.length
      return ''
    })
  })
  const fields = Object.entries(body).map(([name, value]): [string, string] => [
    name,
    JSON.stringify(name === conversation ? instructions : value),
  ])
  return { fields, conversation, messages, markers }
}

/** All that may be a file's content. */
export function base64In(text: string): string[] {
  return text.match(BASE64) ?? []
}

/** `files` are by their base64. */
export function withoutFiles(text: string, files: Map<string, SentFile>): Part {
  const part: Part = []
  let done = 0
  for (const { 0: base64, index } of files.size === 0 ? [] : text.matchAll(BASE64)) {
    const file = files.get(base64)
    if (file === undefined) continue
    part.push(text.slice(done, index), file)
    done = index + base64.length
  }
  return [...part, text.slice(done)]
}

export function filesIn(part: Part): SentFile[] {
  return part.filter((piece) => typeof piece !== 'string')
}

type Spelling = (file: SentFile) => string
export const fileMark: Spelling = ({ id }) => `<file:${id}>`

export function textOfPart(part: Part, spell: Spelling, markers: Marker[] = []): string {
  let passed = 0
  const texts = part.map((piece) => {
    const start = passed
    passed += typeof piece === 'string' ? piece.length : 4 * Math.ceil(piece.size / 3)
    if (typeof piece !== 'string') return spell(piece)
    return markers
      .filter(({ at }) => at > start && at <= passed)
      .reduceRight((text, { at, text: marker }) => text.slice(0, at - start) + marker + text.slice(at - start), piece)
  })
  return texts.join('')
}

/** A request as it is read back. A message is undefined if it was deleted with the run that first sent it. */
export type StoredBody = {
  fields: [name: string, part: Part][]
  conversation: string
  messages: (Part | undefined)[]
  markers: Marker[]
}

export function putTogether({ fields, conversation, messages, markers }: StoredBody, spell: Spelling): string {
  const markersOf = (index: number): Marker[] => markers.filter(({ message }) => message === index)
  const said = messages.flatMap((part, index) => (part === undefined ? [] : textOfPart(part, spell, markersOf(index))))
  const members = fields.map(([name, part]) => {
    const text = textOfPart(part, spell)
    const value = name === conversation ? `[${[text.slice(1, -1), ...said].filter(Boolean).join(',')}]` : text
    return `${JSON.stringify(name)}:${value}`
  })
  return `{${members.join(',')}}`
}
