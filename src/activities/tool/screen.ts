// What can be said of a tool call before the journal is looked at: whether it may be made, and under which keys.

import { isDeepStrictEqual } from 'node:util'
import type { Policy, ToolSpec } from '../../core/contract/tool.js'
import { digest } from '../../core/digest.js'
import { ExpressionError } from '../../core/expression/evaluate.js'
import type { FailureCode } from '../../core/failure.js'
import { asksMore, judgeProposal, type Proposal, readGate, type Verdict } from '../../core/gate/terms.js'
import { asText, isJsonObject, type Json, type JsonObject, own, toJson } from '../../core/json.js'
import { HANDOFF_PREFIX } from '../../core/loop/intrinsics.js'
import { higherRisk } from '../../core/risk.js'
import { messageOf } from '../../core/text.js'
import { ToolFailure } from '../../harness/builtin/tool.js'
import { pageOfResult, READ_RESULT, resultLimit } from '../../harness/context/long-results.js'
import type { OfferedTool } from '../../harness/models/types.js'
import { handoffTool, intrinsicTool, offeredTools } from '../../harness/tools/offered.js'
import { parseWith } from '../../harness/tools/schemas.js'
import type { Tool } from '../../harness/tools/toolbox.js'
import type { RunHeader } from '../../store/run-transaction.js'
import { findResult, resultText } from '../../store/transcripts.js'
import type { PinnedRun, Services } from '../services.js'
import type { Fault, ToolRequest } from '../types.js'

const INTRINSIC_TIMEOUT_MS = 60_000

export type Keys = {
  /** This very call, in this attempt. */
  call: string
  /** What the result is stored under. For an effect it is the same in every attempt and fork. */
  result: string
  /** What a person is asked about. */
  gate: string
}

export type Screened = {
  run: RunHeader
  request: ToolRequest
  keys: Keys
  /** Without `run`, the workflow carries the call out. */
  tool: Omit<Tool, 'run'> & Partial<Pick<Tool, 'run'>>
  /** As the tool's schema reads them, which is what a person is shown. */
  args: JsonObject
  /** Whether `args` are all that the schema made of the proposal. They are not if it made, say, a Date. */
  parsed: boolean
  /** It changes something that Belay cannot take back by itself. */
  isEffect: boolean
  nodeGate: Proposal['node']
  policies: Policy[]
  verdict: Exclude<Verdict, { action: 'deny' }>
}
export type Refused = { keys: Pick<Keys, 'call'> & Partial<Keys>; refusal: Fault }

export function fault(code: FailureCode, message: string, reason?: string): Fault {
  return { status: 'failed', code, message, reason }
}

function pseudoTool(offered: OfferedTool): Screened['tool'] {
  const spec: ToolSpec = { ...offered, risk: 'read', idempotent: true, timeoutMs: INTRINSIC_TIMEOUT_MS }
  return { spec, input: offered.input, workspace: 'none' }
}

function readResultTool(
  { database, config }: Services,
  run: RunHeader,
  { site, model = '' }: ToolRequest,
): Screened['tool'] {
  const read = async (args: unknown): Promise<string> => {
    const { handle, offset } = args as { handle: string; offset: number }
    const line = /^\w+$/.test(handle) ? await findResult(database, run, site.path, handle) : undefined
    if (line === undefined) throw new ToolFailure(`There is no result with the handle ${handle}.`)
    return pageOfResult(resultText(line), handle, offset, resultLimit(own(config.models, model)?.contextWindow))
  }
  return { ...pseudoTool(READ_RESULT), run: read }
}

function findTool(services: Services, { run, program }: PinnedRun, request: ToolRequest): Screened['tool'] | Fault {
  const { tool: name, allowed } = request
  const pinned = own(program.tools, name)
  if (allowed !== undefined) {
    if (name === READ_RESULT.name) return readResultTool(services, run, request)
    const handoffs = allowed.filter(
      (each) => each.startsWith(HANDOFF_PREFIX) && own(program.tools, each) === undefined && !/[*?]/.test(each),
    )
    if (handoffs.includes(name)) return pseudoTool(handoffTool(name.slice(HANDOFF_PREFIX.length)))
    const offered = [...offeredTools(program, allowed).map((tool) => tool.name), ...handoffs]
    if (!offered.includes(name)) {
      return fault(
        'denied',
        `You may not call a tool named "${name}". Your tools are: ${offered.join(', ') || 'none'}.`,
        'not_allowed',
      )
    }
    const intrinsic = intrinsicTool(program, name)
    if (intrinsic !== undefined) return pseudoTool(intrinsic)
  }
  const stub = own(program.stubs ?? {}, name)
  const tool = pinned && services.harness.toolbox.find(pinned)
  if (pinned === undefined || tool === undefined)
    return fault('tool_failed', `This worker has no tool named "${name}".`, 'not_configured')
  if (stub !== undefined)
    return {
      ...pseudoTool(pinned),
      input: tool.input,
      spec: { ...pinned, idempotent: true, costUsd: undefined },
      run: () => stub,
    }
  // A run keeps the guards that it was accepted under, and gains any that the operator has added since.
  return { ...tool, spec: { ...tool.spec, risk: higherRisk(pinned.risk, tool.spec.risk) } }
}

function keysOf({ run, program }: PinnedRun, request: ToolRequest, call: string, tool: Screened['tool']): Keys {
  const { site, tool: name, args, occurrence, caller, position } = request
  // The pinned risk, so that a change to the config cannot give a call that was made a new key.
  const risk = own(program.tools, name)?.risk ?? 'read'
  const visit = risk === 'read' || risk === 'reversible' ? site.visit : null
  // A fork has a workspace of its own, in which the call has not been made.
  const owner =
    risk === 'reversible' && request.workspace !== undefined && tool.workspace !== 'none' ? run.id : run.origin
  const effect = digest('effect', owner, site.key, name, args, occurrence.effect, visit)
  const byPosition = risk === 'read' || caller === 'check' || tool.workspace === 'only'
  return {
    call,
    result: byPosition ? call : effect,
    gate: digest(effect, occurrence.proposal, caller === 'check' ? position : null),
  }
}

function asShown(value: unknown, proposed: JsonObject): Pick<Screened, 'args' | 'parsed'> {
  let copy: Json
  try {
    copy = toJson(value)
  } catch {
    return { args: proposed, parsed: false }
  }
  return isJsonObject(copy) && isDeepStrictEqual(copy, value)
    ? { args: copy, parsed: true }
    : { args: proposed, parsed: false }
}

/** A schema's own code may throw, which counts as refusing the arguments. */
export async function parseArgs(tool: Screened['tool'], args: Json): Promise<{ value: unknown } | Fault> {
  const parsed = await parseWith(tool.input, args).catch((error: unknown) => ({ problem: messageOf(error) }))
  return 'problem' in parsed
    ? fault('tool_failed', `The arguments for ${tool.spec.name} are not valid. ${parsed.problem}`, 'bad_arguments')
    : parsed
}

/** What the tool's code is handed: a copy, which has been through its schema exactly once. */
export async function argumentsFor(
  tool: Screened['tool'],
  { args, parsed }: Pick<Screened, 'args' | 'parsed'>,
): Promise<{ value: unknown } | Fault> {
  return parsed ? { value: structuredClone(args) } : parseArgs(tool, structuredClone(args))
}

/** Arguments as policies have to see them. Ones that the schema refuses never run. */
async function shownArgs(tool: Screened['tool'], args: JsonObject): Promise<JsonObject> {
  const parsed = await parseArgs(tool, structuredClone(args))
  return 'status' in parsed ? args : asShown(parsed.value, args).args
}

/**
 * The verdict on arguments that a person has agreed to. The vote on an edit saw them as they were typed, so the edit
 * is denied if the tool's schema turns it into something that the policies treat differently.
 */
export async function judgeApproved(call: Screened, args: JsonObject, edited: boolean): Promise<Verdict> {
  const { request, run, tool, verdict, nodeGate, policies } = call
  const judge = (args: JsonObject): Verdict =>
    judgeProposal({ tool: request.tool, args, risk: verdict.risk, caller: run.caller, node: nodeGate }, policies)
  const typed = judge(args)
  if (!edited || typed.action === 'deny') return typed

  const shown = await shownArgs(tool, args)
  const read = judge(shown)
  if (read.action === 'deny' || !asksMore(read.terms, typed.terms)) return read
  return { action: 'deny', reason: `The tool reads the edit as ${asText(shown)}, which needs other approvals.` }
}

export async function screen(services: Services, runId: string, request: ToolRequest): Promise<Screened | Refused> {
  const pinned = await services.pinned.of(runId)
  const { run } = pinned
  const { site } = request
  const call = digest('tool', runId, site.key, site.visit, site.attempt, request.position, request.tool, request.args)
  const tool = findTool(services, pinned, request)
  if ('status' in tool) return { keys: { call }, refusal: tool }
  const keys = keysOf(pinned, request, call, tool)

  const unreadable =
    request.call?.problem ?? (isJsonObject(request.args) ? undefined : 'The arguments have to be an object.')
  if (unreadable !== undefined) return { keys: { call }, refusal: fault('tool_failed', unreadable, 'bad_arguments') }
  const parsed = await parseArgs(tool, request.args)
  if ('status' in parsed) return { keys, refusal: parsed }
  const policies = [...services.config.policies, ...(pinned.program.policies ?? [])]
  const shown = asShown(parsed.value, request.args as JsonObject)

  try {
    const nodeGate = request.gate && { gate: readGate(request.gate), demands: request.caller === 'node' }
    const verdict = judgeProposal(
      { tool: request.tool, args: shown.args, risk: tool.spec.risk, caller: run.caller, node: nodeGate },
      policies,
    )
    if (verdict.action === 'deny')
      return { keys, refusal: fault('denied', `A policy denies this call: ${verdict.reason}`, 'policy') }
    const isEffect = tool.spec.risk !== 'read' && !(tool.workspace === 'only' && tool.spec.idempotent)
    return { run, request, keys, tool, ...shown, isEffect, nodeGate, policies, verdict }
  } catch (error) {
    if (error instanceof ExpressionError) return { keys, refusal: fault('expression_failed', error.message) }
    throw error
  }
}
