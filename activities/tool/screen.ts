// What can be said of a tool call without the run's lock: its tool, keys and arguments, and the policies on it.

import type { UndoCall } from '../../core/compile/plan.js'
import type { Policy } from '../../core/contract/tool.js'
import type { Program } from '../../core/engine/program.js'
import { ExpressionError } from '../../core/expression/evaluate.js'
import { parseTemplate } from '../../core/expression/template.js'
import { asShown } from '../../core/gate/arguments.js'
import { judgeProposal, type Proposal, readGate, type Verdict } from '../../core/gate/terms.js'
import { FUNCTION_PREFIX } from '../../core/loop/names.js'
import { type RuleInForce, rulesOn } from '../../core/rules/ruling.js'
import { type Viewpoint, WHOLE_RUN } from '../../core/rules/viewpoint.js'
import { digest } from '../../core/values/digest.js'
import { isJsonObject, type JsonObject, own } from '../../core/values/json.js'
import type { Need } from '../../core/workers/abilities.js'
import type { Prepared } from '../../harness/builtin/tool.js'
import { isEffectOf } from '../../harness/tools/toolbox.js'
import type { RunHeader } from '../../store/run-transaction.js'
import { fault } from '../faults.js'
import type { Services } from '../services.js'
import type { Envelope, Fault, ToolRequest } from '../types.js'
import type { Isolation } from '../workers/quarantine.js'
import { parseArgs } from './arguments.js'
import { type CallableTool, findTool } from './find-tool.js'
import { type Keys, keysOf } from './keys.js'
import { prepareCall } from './prepare.js'

export type Screened = {
  envelope: Envelope
  run: RunHeader
  request: ToolRequest
  keys: Keys
  tool: CallableTool
  /** As the tool's schema reads them, which is what a person is shown. */
  args: JsonObject
  /** Whether `args` are all that the schema made of the proposal. They are not if it made, say, a Date. */
  parsed: boolean
  /** Given if `args` are what the tool's preparation made of the proposal. */
  prepared?: Prepared
  /** It changes something that Belay cannot take back by itself. */
  isEffect: boolean
  nodeGate: Proposal['node']
  proposal: Proposal
  /** The call that takes it back, and whether any of the run's graphs does that by itself. */
  undo?: UndoCall
  undoesAutomatically: boolean
  policies: Policy[]
  program: Program
  viewpoint: Viewpoint
  rules: RuleInForce[]
  verdict: Exclude<Verdict, { action: 'deny' }>
  /** How it is kept apart from its worker's other calls. */
  isolation?: Isolation
}
/** A need is one that this worker cannot meet. */
export type Refused = { keys: Pick<Keys, 'call'> & Partial<Keys>; refusal: Fault | Need }

export async function screen(
  services: Services,
  envelope: Envelope,
  request: ToolRequest,
): Promise<Screened | Refused> {
  const { runId } = envelope
  const pinned = await services.pinned.of(runId)
  const { run } = pinned
  const { site, viewpoint = WHOLE_RUN } = request
  const call = digest('tool', runId, site.key, site.visit, site.attempt, request.position, request.tool, request.args)
  const tool = findTool(services, pinned, request)
  if (!('spec' in tool)) return { keys: { call }, refusal: tool }
  const keys = await keysOf(services.database, pinned, request, call, tool)

  const unreadable =
    request.call?.problem ?? (isJsonObject(request.args) ? undefined : 'The arguments have to be an object.')
  if (unreadable !== undefined) return { keys: { call }, refusal: fault('tool_failed', unreadable, 'bad_arguments') }
  const parsed = await parseArgs(tool, request.args)
  if ('status' in parsed) return { keys, refusal: parsed }
  // Only the operator's present config can loosen anything.
  const onTools = [...services.config.policies, ...(pinned.program.policies ?? []).filter(({ allow }) => !allow)]
  // A graph's function is no tool, so a policy or a rule on `*` is not about it.
  const isFunction = request.tool.startsWith(FUNCTION_PREFIX)
  const policies = isFunction ? [] : onTools
  const { preparation } = tool
  const prepared =
    preparation &&
    (await prepareCall(services, pinned, request, keys, (context) => preparation.describe(parsed.value, context)))
  if (prepared !== undefined && 'status' in prepared) return { keys, refusal: prepared }
  const shown = asShown(prepared?.args ?? parsed.value, request.args as JsonObject)

  try {
    const { gate, gateSource: source, caller } = request
    const nodeGate = gate && { gate: readGate(gate), demands: caller === 'node', source }
    const proposal = { tool: request.tool, args: shown.args, risk: tool.spec.risk, caller: run.caller, node: nodeGate }
    const verdict = judgeProposal(proposal, policies)
    if (verdict.action === 'deny')
      return { keys, refusal: fault('denied', `A policy denies this call: ${verdict.reason}`, 'policy') }
    const isEffect = isEffectOf(tool)
    const { tools, graphs } = pinned.program
    const usual = own(tools, request.tool)?.undo
    const undo = request.undo ?? (usual && { tool: usual.tool, args: parseTemplate(usual.args ?? {}) })
    const undoesAutomatically = Object.values(graphs).some((plan) => plan.undo !== undefined)
    return {
      envelope,
      run,
      request,
      keys,
      tool,
      ...shown,
      prepared,
      isEffect,
      nodeGate,
      proposal,
      undo,
      undoesAutomatically,
      policies,
      program: pinned.program,
      viewpoint,
      rules: isFunction ? [] : rulesOn(request.tool, services.config.policies, pinned.program, viewpoint),
      verdict,
    }
  } catch (error) {
    if (error instanceof ExpressionError) return { keys, refusal: fault('expression_failed', error.message) }
    throw error
  }
}
