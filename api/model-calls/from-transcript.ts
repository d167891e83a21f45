// What the transcript and the events say of a call. For one whose request was not kept, that is all there is.

import type { FileReference } from '../../core/contract/file.js'
import type { RequestChanges, SentMessage, ShownReply } from '../../core/contract/model-call.js'
import { changesBetween, NO_REQUEST } from '../../core/requests/changes.js'
import { blocksIn } from '../../core/requests/read-messages.js'
import { asText, type JsonObject } from '../../core/values/json.js'
import { fileIdsIn } from '../../store/files.js'

/** `lines` are what a call added to the transcript: its new input, and then its reply. */
export function replyIn(lines: JsonObject[]): ShownReply | null {
  const line = lines.at(-1)
  if (line === undefined) return null
  const calls = blocksIn(line.calls).map(({ id, name, args = {} }) => ({ id: String(id), name: String(name), args }))
  return { text: String(line.content), ...(typeof line.reasoning === 'string' && { reasoning: line.reasoning }), calls }
}

/** A judge's or a reflection's answer stands in its event. */
export function verdictIn(event: JsonObject | undefined): ShownReply | null {
  return event?.output === undefined ? null : { text: asText(event.output), calls: [] }
}

export function attachedIds(lines: JsonObject[]): string[] {
  return fileIdsIn(lines.map(({ content, calls, editedArgs, ...rest }) => rest))
}

/** `tools` has the names of calls by their ids. */
type Known = { tools: Map<string, string>; files: FileReference[] }

function messageOf(line: JsonObject, known: Known): SentMessage {
  const ids = attachedIds([line])
  const files = known.files.filter(({ id }) => ids.includes(id))
  const said = { text: String(line.content), ...(files.length > 0 && { files }) }
  if (line.role !== 'tool') return { role: 'user', ...said }
  return { role: 'tool', ...said, callId: String(line.callId), tool: known.tools.get(String(line.callId)) }
}

export function changesIn(lines: JsonObject[], event: JsonObject | undefined, known: Known): RequestChanges {
  const input = lines.slice(0, -1)
  const edits = input.flatMap(({ callId, editedArgs: args }) =>
    args === undefined ? [] : [{ id: String(callId), name: known.tools.get(String(callId)) ?? '', args }],
  )
  const asRun: SentMessage[] = edits.length === 0 ? [] : [{ role: 'assistant', text: '', calls: edits }]
  const changes = changesBetween(NO_REQUEST, {
    ...NO_REQUEST,
    instructions: typeof event?.instructions === 'string' ? event.instructions : null,
    tools: blocksIn(event?.tools).map((tool) => ({ name: String(tool.name), description: '', input: null })),
    messages: [...asRun, ...input.map((line) => messageOf(line, known))],
    notes: {
      edited: edits.map(({ id, name }) => ({ callId: id, tool: name })),
      failed: input.filter(({ failed }) => failed).map(({ callId }) => String(callId)),
    },
  })
  return { since: null, ...changes }
}
