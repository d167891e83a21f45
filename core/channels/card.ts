// An approval as every channel shows it. All of its strings are plain text, which a channel must not read as markup.

import { groupBy } from '../collections/group-by.js'
import type { Approval, ApprovalKind, Vote } from '../contract/approval.js'
import { withoutPaths } from '../origins/origins.js'
import { describeOmitted, describeSource, fromNowhere, listValues, NOWHERE_MEANS } from '../origins/wording.js'
import { actorId, nameInId } from '../people/owner.js'
import { digest } from '../values/digest.js'
import { referencesIn, withFilesDescribed } from '../values/file-references.js'
import { isJsonObject, type Json } from '../values/json.js'
import { abridge } from '../values/text.js'
import type { ApprovalToSend } from './audience.js'
import { type Choice, meaningOf, offerOf } from './choices.js'
import { moment, oneLine, reveal } from './text.js'

type Detail = { label: string; text: string }

export type Card = {
  /** What is wanted, for which tool and graph, and the start of the approval's id. No model has written any of it. */
  summary: string
  title: string
  facts: Detail[]
  /** What is decided on, in full. */
  details: Detail[]
  votes: string[]
  /** Whom it waits for, or how it ended. */
  state: string
  choices: Choice[]
  link: { label: string; url: string }
  revision: string
  /** Whether any value is from nowhere, for a message that may not quote the arguments. */
  hasInventions: boolean
}

type CardSetting = { baseUrl: string; hideSecrets(text: string): string }

const COMMENT_LENGTH = 300
const SHORT_ID_LENGTH = 8

const WANTED: Record<ApprovalKind, string> = {
  tool: 'Approval',
  review: 'Review',
  question: 'Question',
  escalation: 'Help wanted',
  outcome: 'Outcome unknown',
  repeat: 'Done before',
}

const UNDECIDED = {
  expired: 'Expired: nobody decided in time.',
  superseded: 'Superseded: what it asked about has changed.',
  cancelled: 'Cancelled: it is no longer asked.',
}

/** Names what a decision is made on. Edits are counted, so arguments that are changed back are a new revision. */
export function revisionOf({ id, args, decisions }: Approval): string {
  return digest(id, args, decisions.filter(({ decision }) => decision === 'edit').length)
}

/** A mail program would otherwise show the mails about different approvals as one conversation. */
function summaryOf({ approval: { id, kind, tool }, run }: ApprovalToSend): string {
  return `${WANTED[kind]}: ${tool === null ? '' : `${tool} in `}${run.graph} (${id.slice(0, SHORT_ID_LENGTH)})`
}

function stateOf(approval: Approval): string {
  const { status, decisions, approvals, approvers } = approval
  const last = decisions.at(-1)
  if (status === 'approved' || status === 'answered' || status === 'rejected')
    return `Decided: ${last === undefined ? status : meaningOf(approval, last)}.`
  if (status !== 'pending') return UNDECIDED[status]
  const voters = new Set(decisions.filter(({ cleared }) => !cleared).map(actorId))
  const who = approvers.map((list) => list.join(' or ')).join(', and ')
  return `Waiting for ${who || 'a decision'}.${approvals > 1 ? ` ${voters.size} of ${approvals} votes.` : ''}`
}

function argumentsLabel({ kind, status }: Approval): string {
  if (kind === 'outcome' || kind === 'escalation') return 'It was tried with'
  return status === 'pending' ? 'If approved, it is called with exactly this' : 'Arguments'
}

function valuesOf(approval: Approval): [label: string, value: Json][] {
  const { kind, args, earlier, lastError, show } = approval
  // An escalation shows the whole state of its graph, which stays in the console.
  const shown = kind === 'escalation' && isJsonObject(show) ? (show.question ?? null) : show
  const values: [string, Json][] = []
  if (args !== null) values.push([argumentsLabel(approval), args])
  if (earlier !== null) values.push([`The same call was made on ${moment(earlier.at)}, and gave`, earlier.result])
  if (lastError !== null) values.push(['The last try failed, and may have taken effect', lastError])
  if (shown !== null) values.push(['Details', shown])
  return values
}

function voterName({ by, byName = by, byTenant }: Vote): string {
  return byTenant === undefined ? byName : `${byName} of ${byTenant}`
}

/** A channel may be read by people who cannot read the run, so it is told no paths. */
function originFacts(
  { origins: whole, args }: Approval,
  { hideSecrets }: CardSetting,
): [label: string, text: string][] {
  if (!whole) return []
  const origins = withoutPaths(whole)
  // A value may be a piece of a secret, which would not be recognised by itself.
  const text = JSON.stringify(args, null, 2)
  if (hideSecrets(text) !== text) origins.values = origins.values.map((origin) => ({ ...origin, value: 'A value' }))
  const invented = fromNowhere(origins)
  const others = origins.values.filter(({ from }) => from !== 'nowhere')
  const sources = [...groupBy(others, describeSource)].map(([source, values]) => `${listValues(values)}: ${source}.`)
  const facts: [string, string][] = [
    ['⚠ From nowhere', invented.length === 0 ? '' : `${listValues(invented)}. ${NOWHERE_MEANS}`],
    ['Origins', [describeOmitted(origins) ?? [], sources].flat(2).join(' ')],
  ]
  return facts.filter(([, text]) => text !== '')
}

function factsOf({ approval, run }: ApprovalToSend): [label: string, text: string][] {
  const { reason, tool, risk, runId, node, status, expiresAt, decisions } = approval
  const edit = decisions.findLast(({ decision }) => decision === 'edit')
  const facts: [string, string][] = [['Why', reason]]
  if (tool !== null) facts.push(['Tool', risk === null ? tool : `${tool} (${risk})`])
  if (approval.rules.length > 0) facts.push(['Rules passed', approval.rules.map(({ expected }) => expected).join('; ')])
  facts.push(['Run', `${runId}, at ${node}`])
  facts.push(['Started by', nameInId(run.submitter)])
  if (run.tenant !== null) facts.push(['Tenant', run.tenant])
  if (edit !== undefined) facts.push(['Edited', `by ${voterName(edit)}: go by the arguments, not by the title`])
  if (status === 'pending' && expiresAt !== null) facts.push(['Expires', moment(expiresAt)])
  return facts
}

function describeVote(approval: Approval, vote: Vote, hideSecrets: CardSetting['hideSecrets']): string {
  const { cleared, comment } = vote
  const said = comment ? ` “${abridge(hideSecrets(comment), COMMENT_LENGTH)}”` : ''
  return `${voterName(vote)}: ${meaningOf(approval, vote)}${cleared ? ' (no longer counts)' : ''}${said}`
}

/** For a card that leaves something out. Nobody may agree to what they have not seen, but they may refuse it. */
export function asIncomplete(card: Card): Card {
  if (card.choices.length === 0) return card
  return {
    ...card,
    choices: card.choices.filter(({ id }) => id === 'reject'),
    link: { ...card.link, label: 'Not all of it can be shown here. Read and decide it in the console' },
  }
}

export function cardOf(matter: ApprovalToSend, setting: CardSetting): Card {
  const { baseUrl, hideSecrets } = setting
  const { approval } = matter
  const line = (text: string): string => oneLine(hideSecrets(text))
  const { choices = [], inConsole = 'Open it' } = approval.status === 'pending' ? offerOf(approval) : {}
  const values = valuesOf(approval)
  const details = values.map(([label, whole]) => {
    const value = withFilesDescribed(whole)
    return { label, text: typeof value === 'string' && value.trim() !== '' ? value : JSON.stringify(value, null, 2) }
  })
  const card: Card = {
    summary: line(summaryOf(matter)),
    title: line(approval.title) || WANTED[approval.kind],
    facts: [...originFacts(approval, setting), ...factsOf(matter)].map(([label, text]) => ({
      label,
      text: line(text),
    })),
    details: details.map(({ label, text }) => ({ label, text: reveal(hideSecrets(text)) })),
    votes: approval.decisions.map((vote) => line(describeVote(approval, vote, hideSecrets))),
    state: line(stateOf(approval)),
    choices,
    link: { label: `${inConsole} in the console`, url: `${baseUrl}/#/approvals/${approval.id}` },
    revision: revisionOf(approval),
    hasInventions: fromNowhere(approval.origins).length > 0,
  }
  // A channel gets a file's name, and never its content.
  const hasFiles = referencesIn(values).length > 0
  return hasFiles || details.some(({ text }) => hideSecrets(text) !== text) ? asIncomplete(card) : card
}
