// What it takes for a call to run: the tool's risk, tightened by the node's gate and by the policies that match.

import type { Caller, Policy } from '../contract/tool.js'
import { ExpressionError, holds } from '../expression/evaluate.js'
import { parseCondition, parseTemplate, render } from '../expression/template.js'
import type { Scope, Template } from '../expression/types.js'
import { callerInScope } from '../rules/judge.js'
import { DURATION_HINT, parseDuration } from '../values/duration.js'
import { matchesGlob } from '../values/glob.js'
import { asText, distinctValues, isJsonObject, type Json, type JsonObject } from '../values/json.js'
import { type FollowUp, joinFollowUps } from './follow-up.js'
import { higherRisk, RISKS, type Risk } from './risk.js'

/** A `gate` with its expressions evaluated. */
type Gate = {
  risk?: Risk
  approvals?: number
  approvers?: string[]
  title?: string
  show?: Json
  timeoutMs?: number
  remind?: string
  escalate?: { after: string; approvers: string[] }
}

export type Voters = FollowUp & { approvals: number }
export type Terms = Pick<Gate, 'title' | 'show' | 'timeoutMs'> & Voters

/** `waived` says that only an `allow` policy spares the call its guard. */
export type Verdict =
  | { action: 'deny'; reason: string }
  | { action: 'allow' | 'opinion' | 'person'; risk: Risk; reason: string; terms: Terms; waived?: true }

/** Throws an ExpressionError for a field that evaluated to the wrong kind of value. A null field counts as absent. */
export function readGate(fields: JsonObject): Gate {
  const read = <T>(name: string, parse: (value: Json) => T | undefined, wanted: string): T | undefined => {
    const value = fields[name] ?? undefined
    const parsed = value === undefined ? undefined : parse(value)
    if (value === undefined || parsed !== undefined) return parsed
    throw new ExpressionError(`gate.${name} is ${JSON.stringify(value)}: ${wanted}`)
  }
  const count = (value: Json): number | undefined =>
    Number.isInteger(value) && Number(value) >= 1 ? Number(value) : undefined
  const names = (value: Json): string[] | undefined => {
    const list = Array.isArray(value) ? value : [value]
    return list.length > 0 && list.every((name) => typeof name === 'string') ? list : undefined
  }
  const duration = (value: Json | undefined): string | undefined => (parseDuration(value) ? String(value) : undefined)
  const escalation = (value: Json): Gate['escalate'] => {
    const [after, approvers] = isJsonObject(value) ? [duration(value.after), names(value.approvers ?? [])] : []
    return after && approvers ? { after, approvers } : undefined
  }
  return {
    risk: read('risk', (value) => RISKS.find((risk) => risk === value), `it has to be one of ${RISKS.join(', ')}`),
    approvals: read('approvals', count, 'it has to be a whole number from 1'),
    approvers: read('approvers', names, 'it has to list people, keys or roles'),
    title: read('title', asText, ''),
    show: fields.show ?? undefined,
    timeoutMs: read('timeout', parseDuration, DURATION_HINT),
    remind: read('remind', duration, DURATION_HINT),
    escalate: read('escalate', escalation, 'it needs a duration in after, and people, keys or roles in approvers'),
  }
}

/** A gate without `approvers` is open to all of them from the start, so its escalation only calls on them again. */
function followUpOf({ approvers, remind, escalate }: Gate): FollowUp {
  const listWith = (more: string[]): string[][] =>
    approvers === undefined ? [] : [distinctValues([...approvers, ...more])]
  const escalations = escalate && [{ after: escalate.after, approvers: listWith(escalate.approvers) }]
  return { approvers: listWith([]), remind, escalations }
}

/** The strictest of each. The first title and show win. */
export function combineGates(gates: Gate[]): Terms {
  const timeouts = gates.flatMap((gate) => gate.timeoutMs ?? [])
  return {
    approvals: Math.max(1, ...gates.map((gate) => gate.approvals ?? 1)),
    ...joinFollowUps(gates.map(followUpOf)),
    title: gates.find((gate) => gate.title !== undefined)?.title,
    show: gates.find((gate) => gate.show !== undefined)?.show,
    timeoutMs: timeouts.length > 0 ? Math.min(...timeouts) : undefined,
  }
}

export type Proposal = {
  tool: string
  args: JsonObject
  risk: Risk
  caller: Caller
  /** The calling node's gate. `demands` is set on a tool node, where a gate without `risk` asks for a person. */
  node?: { gate: Gate; demands: boolean; source?: GateSource }
}

/** A node's gate as written, with what it reads apart from the call. */
export type GateSource = { template: Template; scope: Scope }

type GateDemand = { gate: Gate; demands: boolean; source: string }

function nameOf(policy: Policy): string {
  return `the policy on ${policy.tool}${policy.if === undefined ? '' : ` (${policy.if})`}`
}

/** One that cannot be evaluated allows nothing. */
function allows(policy: Policy, scope: JsonObject): boolean {
  try {
    return policy.allow === true && (policy.if === undefined || holds(parseCondition(policy.if), scope))
  } catch (error) {
    if (error instanceof ExpressionError) return false
    throw error
  }
}

/** A policy that cannot be evaluated counts as applying: a broken rule must not let a call through. */
function demandOf(policy: Policy, scope: JsonObject): GateDemand | { deny: string } | undefined {
  const source = nameOf(policy)
  let broken = ''
  try {
    if (policy.if !== undefined && !holds(parseCondition(policy.if), scope)) return undefined
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error
    broken = ` (its condition could not be evaluated: ${error.message})`
  }
  if (policy.deny !== undefined) return { deny: policy.deny + broken }
  try {
    const fields = render(parseTemplate(policy.gate ?? {}), scope)
    return { gate: readGate(isJsonObject(fields) ? fields : {}), demands: true, source: source + broken }
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error
    return { deny: `The gate of ${source} could not be evaluated: ${error.message}` }
  }
}

export function judgeProposal(proposal: Proposal, policies: Policy[]): Verdict {
  const { tool, args, node } = proposal
  const caller = callerInScope(proposal.caller)
  const claims: GateDemand[] = node === undefined ? [] : [{ ...node, source: "the node's gate" }]
  // A run's pinned policies are mostly the worker's own once more.
  const matching = distinctValues(policies.filter((each) => each.require === undefined && matchesGlob(each.tool, tool)))
  for (const policy of matching.filter(({ allow }) => allow !== true)) {
    const claim = demandOf(policy, { tool, args, caller })
    if (claim !== undefined && 'deny' in claim) return { action: 'deny', reason: claim.deny }
    if (claim !== undefined) claims.push(claim)
  }

  const risk = claims.reduce((highest, { gate }) => higherRisk(highest, gate.risk ?? highest), proposal.risk)
  const demanding = claims.filter(({ gate, demands }) => demands && gate.risk === undefined)
  const raising = claims.filter(({ gate }) => gate.risk === risk && risk !== proposal.risk)
  // A gate that only says what to show is not why an irreversible call is asked about.
  const addsDemand = ({ gate }: GateDemand): boolean =>
    risk !== 'irreversible' || gate.approvals !== undefined || gate.approvers !== undefined
  const reasons = [
    ...(raising.length === 0 && (demanding.length === 0 || risk === 'irreversible') ? [`${tool} is ${risk}`] : []),
    ...raising.map(({ source }) => `${source} makes this call ${risk}`),
    ...demanding.filter(addsDemand).map(({ source }) => `${source} asks for a person`),
  ]
  const action = risk === 'irreversible' || demanding.length > 0 ? 'person' : risk === 'costly' ? 'opinion' : 'allow'
  const verdict = {
    action,
    risk,
    reason: reasons.join('; '),
    terms: combineGates(claims.map(({ gate }) => gate)),
  } as const
  const isGated = claims.some(({ gate, demands }) => demands || gate.risk !== undefined)
  const allowing =
    action === 'allow' || isGated ? undefined : matching.find((policy) => allows(policy, { tool, args, caller }))
  return allowing === undefined
    ? verdict
    : { ...verdict, action: 'allow', waived: true, reason: `${verdict.reason}, but ${nameOf(allowing)} allows it` }
}

/** Edited arguments meet the node's gate anew, as well as the policies. */
export function judgeEdit(proposal: Proposal, policies: Policy[]): Verdict {
  const { node, tool, args } = proposal
  if (node?.source === undefined) return judgeProposal(proposal, policies)
  try {
    const fields = render(node.source.template, { ...node.source.scope, tool, args })
    return judgeProposal(
      { ...proposal, node: { ...node, gate: readGate(isJsonObject(fields) ? fields : {}) } },
      policies,
    )
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error
    return { action: 'deny', reason: `The node's gate could not be evaluated: ${error.message}` }
  }
}
