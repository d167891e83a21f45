import type { ApprovalView as Approval, Decision, Vote } from '../../core/contract/approval.js'
import type { Origins } from '../../core/contract/origin.js'
import { filesOf } from '../../core/gate/files.js'
import { describeFile, withFilesDescribed } from '../../core/values/file-references.js'
import { canonicalJson } from '../../core/values/json.js'
import {
  awaitedOf,
  describeOmitted,
  describeSource,
  editorOf,
  fromNowhere,
  listApprovers,
  listValues,
  NOWHERE_MEANS,
  nameOf,
  tallyOf,
} from '../../sdk/wording.js'
import { describeCommands, meaningOf, REFUSE } from './choices.js'
import { block, indent, localTime, oneLine, table } from './text.js'

/** Such as "1 of 2 votes, waiting for auditor". */
function describeVotes(approval: Approval): string {
  const [tally, awaited] = [tallyOf(approval), awaitedOf(approval)]
  return [tally && `${tally} votes`, awaited && `waiting for ${awaited}`].filter(Boolean).join(', ')
}

function voteRow(approval: Approval, vote: Vote): string[] {
  const { remark, cleared, comment } = vote
  const by = nameOf(vote)
  const meaning = meaningOf(approval, vote)
  return [remark ? `${by} (signed ${remark})` : by, cleared ? `${meaning} (no longer counts)` : meaning, comment ?? '']
}

/** The warning comes last, so that it stands next to the question. */
function describeOrigins(origins: Origins | null): string[] {
  if (!origins || origins.values.length === 0) return []
  const rows = origins.values.map((origin) => [listValues([origin]), describeSource(origin)])
  const invented = fromNowhere(origins)
  const warning = table([
    ['FROM NOWHERE', listValues(invented)],
    ['', NOWHERE_MEANS],
  ])
  const list = [table(rows), describeOmitted(origins) ?? []].flat().join('\n')
  return [`Origins:\n${indent(list)}`, ...(invented.length > 0 ? [warning] : [])]
}

/** The arguments are never cut short: what was approved is what runs. */
export function describeApproval(approval: Approval): string {
  const { id, runId, node, kind, status, title, reason, tool, risk, args, show, schema, approvers } = approval
  const { earlier, lastError, graph, owner, submittedBy, viewer } = approval
  const progress = describeVotes(approval)
  const editor = editorOf(approval)
  const facts = [
    ['Approval', `${id} (${kind}, ${status})`],
    ['Run', `${runId}, at ${node}`],
    ['Graph', graph],
    ['Started by', `${submittedBy} (owner ${owner})`],
    ['Why', reason],
    ...(tool === null ? [] : [['Tool', risk === null ? tool : `${tool} (${risk})`]]),
    ...(editor === undefined ? [] : [['Edited', `by ${editor}: go by the arguments below, not by the title`]]),
    ...(earlier === null
      ? []
      : [['Made before', `${localTime(earlier.at)}, by ${earlier.node} in run ${earlier.runId}`]]),
    ...approval.rules.map(({ expected }) => ['Rule passed', expected]),
    ...(progress === '' ? [] : [['Votes', progress]]),
    ...(approvers.length > 0 ? [['Approvers', listApprovers(approvers)]] : []),
    ...(approval.expiresAt === null ? [] : [['Expires', localTime(approval.expiresAt)]]),
    ...(status === 'pending' && viewer.why !== null ? [['You', viewer.why]] : []),
  ]
  const votes = approval.decisions.map((vote) => voteRow(approval, vote))
  const files = filesOf(approval).map((file) => [describeFile(file), `GET /v1/approvals/${id}/files/${file.id}`])
  const details = [
    table(facts),
    ...(show === null ? [] : [block('Shown', withFilesDescribed(show))]),
    ...(args === null ? [] : [block('Arguments', args)]),
    ...describeOrigins(approval.origins),
    ...(earlier === null ? [] : [block('Earlier result', earlier.result)]),
    ...(lastError === null ? [] : [block('The last try failed, and may have taken effect', lastError)]),
    ...(schema === null || kind === 'tool' || kind === 'repeat' ? [] : [block('An answer has to fit', schema)]),
    ...(files.length > 0 ? [`Files, which the console shows:\n${indent(table(files))}`] : []),
    ...(votes.length > 0 ? [`Decisions:\n${indent(table(votes))}`] : []),
  ]
  return `${oneLine(title, Number.POSITIVE_INFINITY)}\n${indent(details.join('\n'))}`
}

export function describeWithCommands(approval: Approval): string {
  const commands = approval.viewer.may.length > 0 ? `\n\n${indent(describeCommands(approval, true))}` : ''
  return describeApproval(approval) + commands
}

/** Whether the tool's schema made something else of an edit, such as by filling in a default. */
export function wasChangedBySchema({ status, args }: Approval, sent: Decision): boolean {
  return status === 'pending' && sent.decision === 'edit' && canonicalJson(sent.args ?? null) !== canonicalJson(args)
}

export const CHANGED_BY_SCHEMA = "The tool's schema changed your edit. Nothing runs until the result is approved."

export function describeDecided(approval: Approval): string {
  const { id, status, kind, decisions, viewer } = approval
  if (status === 'pending')
    return `Your ${viewer.obstacle === 'voted' ? 'vote' : 'edit'} is in: ${id} ${tallyOf(approval) ? 'has' : 'is'} ${describeVotes(approval) || status}.`
  const last = decisions.at(-1)
  const meaning = last === undefined || kind === 'question' || kind === 'review' ? undefined : meaningOf(approval, last)
  return `Approval ${id} is ${status}${meaning === undefined || meaning === REFUSE ? '' : ` (${meaning})`}.`
}

export function listApprovals(approvals: Approval[]): string {
  const rows = approvals.map((approval) => {
    const { id, graph, node, kind, status, createdAt, title } = approval
    const state = [tallyOf(approval) ?? status, oneLine(awaitedOf(approval), 40)]
    return [id, localTime(createdAt), graph, node, kind, ...state, oneLine(title, 60)]
  })
  return table([['ID', 'ASKED', 'GRAPH', 'NODE', 'KIND', 'STATUS', 'WAITING FOR', 'TITLE'], ...rows])
}
