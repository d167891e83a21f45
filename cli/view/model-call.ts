import type { ModelCall, ModelCallDetail, SentMessage, SentRequest } from '../../core/contract/model-call.js'
import { describeChanges, describeRecord } from '../../core/requests/wording.js'
import { block, describeUsage, indent, localTime, oneLine, table } from './text.js'

const SOURCE_WORDS: Record<string, string> = { recording: 'from a recording', earlier_release: 'earlier release' }

export function listModelCalls(calls: ModelCall[]): string {
  const rows = calls.map((call) => [
    call.id,
    call.node,
    call.purpose ?? 'unknown',
    call.model,
    call.status,
    [SOURCE_WORDS[call.source ?? ''] ?? [], describeChanges(call)].flat().join('; '),
  ])
  return table([['CALL', 'NODE', 'PURPOSE', 'MODEL', 'STATUS', 'REQUEST'], ...rows])
}

/** Outside text is indented, so that it cannot pass for a heading. */
function showMessage(heading: string, { text, reasoning, calls = [], files = [] }: Omit<SentMessage, 'role'>): string {
  const lines = [
    reasoning && block('reasoning', reasoning),
    text,
    ...files.map(({ id, name, type }) => `file: ${oneLine(name)} (${type}) ${id}`),
    ...calls.map(({ name, args }) => block(`call to ${oneLine(name)}`, args)),
  ]
  return `${heading}:\n${indent(lines.filter(Boolean).join('\n'))}`
}

function showMessages(messages: SentMessage[], added: number): string[] {
  return messages.map((message, index) => {
    const speaker = message.role === 'tool' ? `result of ${oneLine(message.tool ?? 'a tool')}` : message.role
    return showMessage(index < messages.length - added ? speaker : `${speaker} (new)`, message)
  })
}

function showRequest({ instructions, tools, settings, messages, missing }: SentRequest, added: number): string[] {
  return [
    block('settings', settings),
    instructions === null ? '' : showMessage('instructions', { text: instructions }),
    tools.length === 0 ? '' : block('tools', Object.fromEntries(tools.map((tool) => [tool.name, tool.description]))),
    missing === 0 ? '' : `Messages that were deleted with an earlier run: ${missing}`,
    ...showMessages(messages, added),
  ]
}

export function showModelCall(call: ModelCallDetail): string {
  const { request, reply, changes, error } = call
  const added = changes?.added ?? []
  const head = [
    `${call.purpose ?? 'call'} of ${call.node}, try ${call.attempt}: ${call.status}`,
    `${oneLine(call.model)} at ${localTime(call.at)}, ${describeUsage(call)}`,
    describeRecord(call),
    changes?.since && oneLine(`Since ${changes.since.id}: ${describeChanges(call).join('; ')}`, 2000),
  ]
  const sections = [
    head.filter(Boolean).join('\n'),
    ...(request ? showRequest(request, added.length) : showMessages(added, added.length)),
    reply && showMessage('reply', reply),
    error && showMessage('error', { text: error }),
  ]
  return sections.filter(Boolean).join('\n\n')
}
