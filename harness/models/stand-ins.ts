// Strict chat templates want the model's word between a result and a user message, so Belay writes one for it.

import type { AssistantMessage } from '../../core/loop/message.js'

export const NO_REPLY: AssistantMessage = { role: 'assistant', content: '(no reply)', calls: [] }
export const LOOKING: AssistantMessage = { role: 'assistant', content: 'I will look at the files.', calls: [] }

/** A model that has seen itself say a stand-in after each result may say it again, and that is no answer. */
export function saysNothing(reply: string): boolean {
  return ['', NO_REPLY.content, LOOKING.content].includes(reply.trim())
}
