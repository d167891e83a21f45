// What one request has that the one before had not. The two may have gone to different providers.

import type { RequestChanges, SentMessage, SentTool } from '../contract/model-call.js'
import { canonicalJson } from '../values/json.js'
import type { Reading } from './read-request.js'

/** What Belay knew of a turn when it made it, and its body does not say. `summary` is the id of that line. */
export type TurnNotes = { summary?: string; edited?: RequestChanges['edited']; failed?: string[] }
export type Noted = Reading & { notes: TurnNotes }

export const NO_REQUEST: Noted = { instructions: null, tools: [], messages: [], settings: {}, missing: 0, notes: {} }

const isSame = (one: unknown, other: unknown): boolean => canonicalJson(one ?? null) === canonicalJson(other ?? null)

/** Not every provider is sent reasoning, or the ids of calls. */
function detailsOf({ role, calls = [], files = [] }: SentMessage): string {
  return JSON.stringify([role, calls.map(({ name, args }) => [name, args]), files.map(({ id }) => id)])
}

function compareMessages(
  before: SentMessage[],
  now: SentMessage[],
): Pick<RequestChanges, 'kept' | 'added' | 'rewritten' | 'removed'> {
  const unmatched = new Map<string, SentMessage[]>()
  for (const message of before) {
    const alike = unmatched.get(message.text) ?? []
    alike.push(message)
    unmatched.set(message.text, alike)
  }
  const takeMatch = (message: SentMessage): boolean => {
    const alike = unmatched.get(message.text) ?? []
    const details = detailsOf(message)
    const idOf = ({ callId, calls }: SentMessage): string | undefined => callId ?? calls?.[0]?.id ?? undefined
    const isOther = (other: SentMessage): boolean =>
      Boolean(idOf(message) && idOf(other) && idOf(message) !== idOf(other))
    const index = alike.findIndex((other) => !isOther(other) && detailsOf(other) === details)
    return index >= 0 && alike.splice(index, 1).length > 0
  }
  const isKept = now.map(takeMatch)
  const answered = new Set(before.flatMap(({ callId }) => callId ?? []))
  const end = now.findLastIndex(({ callId = '' }, index) => isKept[index] || answered.has(callId)) + 1
  const kept = isKept.filter(Boolean).length
  return {
    kept,
    added: now.slice(end),
    rewritten: now.slice(0, end).filter((_, index) => !isKept[index]),
    removed: before.length - kept,
  }
}

function compareTools(before: SentTool[], now: SentTool[]): RequestChanges['tools'] {
  const [had, has] = [before, now].map((tools) => new Map(tools.map((tool) => [tool.name, tool])))
  const names = (tools: SentTool[]): string[] => tools.map(({ name }) => name)
  return {
    added: names(now.filter(({ name }) => !had?.has(name))),
    removed: names(before.filter(({ name }) => !has?.has(name))),
    changed: names(now.filter((tool) => had?.has(tool.name) && !isSame(had.get(tool.name), tool))),
  }
}

export function changesBetween(before: Noted, now: Noted): Omit<RequestChanges, 'since'> {
  const [had, has] = [before, now].map(
    ({ messages }) => new Map(messages.flatMap(({ files = [] }) => files.map((file) => [file.id, file]))),
  )
  const settings = before === NO_REQUEST ? [] : Object.keys({ ...before.settings, ...now.settings })
  const { summary, edited = [], failed = [] } = now.notes
  return {
    ...compareMessages(before.messages, now.messages),
    summarised: summary !== undefined && summary !== before.notes.summary,
    edited: edited.filter(({ callId }) => !before.notes.edited?.some((known) => known.callId === callId)),
    failed,
    droppedFiles: [...(had?.values() ?? [])].filter(({ id }) => !has?.has(id)),
    ...(now.instructions !== before.instructions && { instructions: now.instructions }),
    tools: compareTools(before.tools, now.tools),
    settings: settings.filter((name) => !isSame(before.settings[name], now.settings[name])),
  }
}
