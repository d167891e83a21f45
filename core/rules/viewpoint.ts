// Where a call is made from, which decides what its rules see and which nodes' rules it meets.

import type { WrittenRule } from '../contract/rule.js'
import type { Cursor } from '../engine/tree.js'
import type { Conversation } from '../loop/conversation.js'

/** `node` is the key of the agent whose rule it is. */
type NodeRule = WrittenRule & { node: string }

export type Viewpoint = {
  /** The newest message of each conversation that the call is made in, the outermost first. */
  heads: string[]
  /** For a call outside a conversation: the key of the step whose finished calls it sees. The run's is empty. */
  within?: string
  rules?: NodeRule[]
}

/** For a call that no step makes, such as an undo. */
export const WHOLE_RUN: Viewpoint = { heads: [], within: '' }

function rulesOf({ step, key }: Cursor): NodeRule[] {
  return step.type === 'agent' ? (step.rules ?? []).map((rule) => ({ ...rule, node: key })) : []
}

/** A graph that an agent calls works for that agent, so it is held to the agent's rules and knows what it knew. */
export function viewpointOf(at: Cursor, conversation: Conversation | undefined, isCheck: boolean): Viewpoint {
  const heads = conversation?.head ? [conversation.head] : []
  const rules = isCheck ? [] : rulesOf(at)
  let innermostCall: string | undefined
  for (let cursor = at; cursor.parent !== undefined; cursor = cursor.parent) {
    if (cursor.role !== 'call') continue
    innermostCall ??= cursor.key
    const head = cursor.parent.state.frame?.conversation?.head
    if (head) heads.unshift(head)
    rules.unshift(...rulesOf(cursor.parent))
  }
  const within = at.step.type === 'agent' ? undefined : (innermostCall ?? '')
  return { heads, within, rules: rules.length > 0 ? rules : undefined }
}
