// Brings approvals to the caller's person as elicitation forms, and casts the answers as their votes.
//
// An answer travels beside a tool's arguments, where the client's model cannot write. No tool takes a decision.

import {
  type ElicitRequestFormParams,
  type InputRequests,
  inputRequired,
  inputResponse,
} from '@modelcontextprotocol/server'
import { type Card, cardOf } from '../../core/channels/card.js'
import { decisionOf } from '../../core/channels/choices.js'
import type { Approval, Decision } from '../../core/contract/approval.js'
import { deciderOf } from '../../core/gate/viewer.js'
import { digest } from '../../core/values/digest.js'
import { decide } from '../approvals/decide.js'
import { Problem } from '../http/problems.js'
import type { Call } from './call.js'
import { consoleUrl, pendingApprovals } from './runs.js'

/** A client may cut a longer message short, and nobody may agree to what they have not seen. */
const LONGEST_MESSAGE = 10_000
const LONGEST_TEXT = 100_000
const NOT_OPEN = 'An answer did not count, as what it was for has been decided or changed since.'

/** `key` stands for the voter, the approval and the arguments shown, so an answer counts for those alone. */
export type Form = { key: string; approval: Approval; card: Card }
/** `dismissed` has the keys of the forms that were closed without a decision. */
export type Answered = { dismissed: string[]; refusals: string[]; notes: string[] }

function messageOf({ summary, title, facts, details, votes, choices }: Card): string {
  return [
    `${summary}\n${title}`,
    facts.map(({ label, text }) => `${label}: ${text}`).join('\n'),
    // Indented, so that text from a model cannot pass for a line of Belay's.
    ...details.map(({ label, text }) => `${label}:\n${text.replace(/^/gm, '    ')}`),
    votes.join('\n'),
    choices.flatMap(({ label, hint }) => (hint === undefined ? [] : [`${label}: ${hint}`])).join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n')
}

/** Nothing has a default, so a client that accepts every form as it stands decides nothing. */
function schemaOf({ approval, card }: Form): ElicitRequestFormParams['requestedSchema'] {
  if (approval.kind === 'question')
    return { type: 'object', properties: { answer: { type: 'string', title: 'Answer' } }, required: ['answer'] }
  const oneOf = card.choices.map(({ id, label }) => ({ const: id, title: label }))
  return {
    type: 'object',
    properties: {
      decision: { type: 'string', title: 'Decision', oneOf },
      comment: { type: 'string', title: 'Comment' },
    },
    required: ['decision'],
  }
}

/** For the approvals that wait for this caller's vote, as far as a form can show and take them. */
export async function formsFor(call: Call, runId: string): Promise<Form[]> {
  if (!call.showsForms) return []
  const { config, hideSecrets } = call.context
  const decider = deciderOf(call.request.caller, config)
  return (await pendingApprovals(call, runId, decider)).flatMap((sighting) => {
    const card = cardOf(sighting, { baseUrl: consoleUrl(call), hideSecrets })
    const fits = card.choices.some(({ id }) => id !== 'reject') && messageOf(card).length <= LONGEST_MESSAGE
    return fits ? [{ key: digest(decider.id, card.revision), approval: sighting.approval, card }] : []
  })
}

export function requestsOf(forms: Form[]): InputRequests {
  return Object.fromEntries(
    forms.map((form) => [
      form.key,
      inputRequired.elicit({ message: messageOf(form.card), requestedSchema: schemaOf(form) }),
    ]),
  )
}

function decisionIn({ approval, card }: Form, content: Record<string, unknown> = {}): Decision {
  const isQuestion = approval.kind === 'question'
  const choice = card.choices.find(({ id }) => id === (isQuestion ? 'answer' : content.decision))
  const text = (isQuestion ? content.answer : content.comment) ?? ''
  const refuse = (why: string): Problem => new Problem(422, 'invalid_decision', why)
  if (choice === undefined) throw refuse(`"decision" has to be one of ${card.choices.map(({ id }) => id).join(', ')}.`)
  if (typeof text !== 'string' || text.length > LONGEST_TEXT)
    throw refuse(`It takes a text of up to ${LONGEST_TEXT} characters.`)
  if (isQuestion && text.trim() === '') throw refuse('The answer is empty.')
  return decisionOf(approval, choice.id, text.trim())
}

/** To decline a form is not to reject: clients do that by themselves when nobody is there. */
export async function takeAnswers(call: Call, runId: string, responses: Record<string, unknown>): Promise<Answered> {
  const answered: Answered = { dismissed: [], refusals: [], notes: [] }
  const forms = await formsFor(call, runId)
  if (Object.keys(responses).some((key) => !forms.some((form) => form.key === key))) answered.notes.push(NOT_OPEN)
  for (const form of forms) {
    const response = inputResponse(responses, form.key)
    if (response.kind !== 'elicit') continue
    if (response.action !== 'accept') {
      answered.dismissed.push(form.key)
      continue
    }
    try {
      const decision = decisionIn(form, response.content)
      await decide(call.context, await call.request.confirmCaller(), {
        approvalId: form.approval.id,
        decision,
        via: 'mcp',
      })
    } catch (error) {
      if (!(error instanceof Problem) || error.status >= 500) throw error
      answered.refusals.push(`An answer did not count. ${error.message}`)
    }
  }
  return answered
}
