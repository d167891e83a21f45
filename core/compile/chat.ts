// What `serve: [chat]` asks of a graph.

import { speakersOf } from '../chat/speakers.js'
import { isJsonObject } from '../values/json.js'
import type { Draft } from './nodes.js'
import type { Plan } from './plan.js'
import type { Report } from './report.js'

const EXAMPLE_INPUT = 'use `input: { type: object, properties: { message: { type: string }, files: { type: array } } }`'

function checkInput({ input = {} }: Plan, report: Report): void {
  const fields = isJsonObject(input.properties) ? input.properties : {}
  const allows = (schema: unknown, type: string): boolean =>
    !isJsonObject(schema) || [schema.type ?? type].flat().includes(type)
  const takesMessage = 'message' in fields ? allows(fields.message, 'string') : input.additionalProperties !== false
  if (!allows(input, 'object') || !takesMessage || !allows(fields.files, 'array'))
    report.error(['input'], 'a chat sends the text `message` and the list `files`, which this refuses', EXAMPLE_INPUT)
  for (const name of Array.isArray(input.required) ? input.required.map(String) : []) {
    const field = fields[name]
    if (name !== 'message' && name !== 'files' && !(isJsonObject(field) && 'default' in field))
      report.error(['input', 'required'], `a chat does not send \`${name}\``, 'give it a default, or make it optional')
  }
}

/**
 * Reports why the graph cannot chat. Otherwise its speakers remember their thread, as a chat has no other history, and
 * are shown a message's files unless the graph does something else with them.
 */
export function prepareChat(plan: Plan, drafts: Draft[], report: Report): void {
  if (!plan.serve?.includes('chat') || report.errors.length > 0) return
  checkInput(plan, report)
  const speakers = speakersOf(plan).map(({ node }) => node)
  if (speakers.length === 0) {
    report.error(
      ['serve'],
      "a chat's reply is the text of the agent that gives the graph's output, and no agent does",
      'set `output` to an agent that has no `schema`, as in `output: ${{ nodes.reply }}`',
    )
  }
  const usesFiles = drafts.some(({ reads }) => reads.some(({ read }) => read[0] === 'input' && read[1] === 'files'))
  for (const node of plan.nodes) {
    if (node.type !== 'agent' || !speakers.includes(node.id)) continue
    node.memory = 'thread'
    if (usesFiles || node.files !== undefined) continue
    node.files = { expression: 'coalesce(input.files, [])' }
    node.reads.push(['input', 'files'])
  }
}
