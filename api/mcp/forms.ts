// Brings approvals to the caller's person as elicitation forms, and casts the answers as their votes.
//
// An answer travels beside a tool's arguments, where the client's model cannot write. No tool takes a decision.

import { type InputRequests, inputRequired, inputResponse, type ServerContext } from '@modelcontextprotocol/server'
import { type Card, cardOf } from '../../core/channels/card.js'
import { deciderOf } from '../../core/gate/viewer.js'
import { digest } from '../../core/values/digest.js'
import { decide } from '../approvals/decide.js'
import { Problem } from '../http/problems.js'
import { type Fields, fieldsOf } from './fields.js'
import { type Call, consoleUrl, pendingApprovals } from './runs.js'

/** A client may cut a longer message short, and nobody may agree to what they have not seen. */
const LONGEST_MESSAGE = 10_000
const KEY_PREFIX = 'approval-'
const NOT_OPEN = 'An answer did not count, as what it was for has been decided or changed since.'

/** `key` stands for the voter, the approval and the arguments shown, so an answer counts for those alone. */
type Form = { key: string; approvalId: string; message: string; fields: Fields }
/** `dismissed` has the keys of the forms that were closed without a decision. */
type Answered = { dismissed: string[]; refusals: string[]; notes: string[] }

/** The right answer may be one that no form has, such as that a call which was cut off did happen. Hence the link. */
function messageOf({ summary, title, facts, details, votes, choices, link }: Card): string {
  return [
    `${summary}\n${title}`,
    facts.map(({ label, text }) => `${label}: ${text}`).join('\n'),
    // Indented, so that text from a model cannot pass for a line of Belay's.
    ...details.map(({ label, text }) => `${label}:\n${text.replace(/^/gm, '    ')}`),
    votes.join('\n'),
    choices.flatMap(({ label, hint }) => (hint === undefined ? [] : [`${label}: ${hint}`])).join('\n'),
    `${link.label}: ${link.url}`,
  ]
    .filter(Boolean)
    .join('\n\n')
}

/** For the approvals that wait for this caller's vote, as far as a form can show all of them and take an answer. */
export async function formsFor(call: Call, runId: string): Promise<Form[]> {
  if (!call.showsForms) return []
  const { config, hideSecrets } = call.context
  const decider = deciderOf(call.request.caller, config)
  return (await pendingApprovals(call, runId, decider)).flatMap((asked) => {
    const { approval } = asked
    const card = cardOf(asked, { baseUrl: consoleUrl(call), hideSecrets: (text) => text })
    // A question's form has only its answer. Belay's "Decline" would be taken for the client's, which decides nothing.
    const choices = approval.kind === 'question' ? [] : card.choices
    const [message, fields] = [messageOf({ ...card, choices }), fieldsOf(approval, choices)]
    const texts = [message, ...card.details.map(({ text }) => text)]
    if (fields === undefined || message.length > LONGEST_MESSAGE || texts.some((text) => hideSecrets(text) !== text))
      return []
    return [{ key: KEY_PREFIX + digest(decider.id, card.revision), approvalId: approval.id, message, fields }]
  })
}

export function requestsOf(forms: Form[]): InputRequests {
  return Object.fromEntries(
    forms.map(({ key, message, fields }) => [key, inputRequired.elicit({ message, requestedSchema: fields.schema })]),
  )
}

/** A call that brings answers is the repeat of one that asked for them. What Belay never asked for is ignored. */
export function answersIn({ mcpReq: { inputResponses = {} } }: ServerContext): Record<string, unknown> | undefined {
  const answers = Object.entries(inputResponses).filter(([key]) => key.startsWith(KEY_PREFIX))
  return answers.length > 0 ? Object.fromEntries(answers) : undefined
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
      const decision = form.fields.read(response.content)
      await decide(call.context, await call.request.confirmCaller(), {
        approvalId: form.approvalId,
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
