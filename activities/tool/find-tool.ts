// Which tool a call means, and whether its caller has it.

import type { ToolSpec } from '../../core/contract/tool.js'
import { isCommandCheck } from '../../core/evals/command-checks.js'
import { higherRisk } from '../../core/gate/risk.js'
import { FUNCTION_PREFIX, HANDOFF_PREFIX } from '../../core/loop/names.js'
import { own } from '../../core/values/json.js'
import type { Need } from '../../core/workers/abilities.js'
import { ToolFailure } from '../../harness/builtin/tool.js'
import { readHandle } from '../../harness/context/handles.js'
import { pageOfResult, READ_RESULT, resultLimit } from '../../harness/context/long-results.js'
import type { OfferedTool } from '../../harness/models/types.js'
import { handoffTool, intrinsicTool, offeredTools } from '../../harness/tools/offered.js'
import type { Tool } from '../../harness/tools/toolbox.js'
import type { RunHeader } from '../../store/run-transaction.js'
import { findResult, resultText } from '../../store/transcripts.js'
import { fault } from '../faults.js'
import { sourcesOf } from '../model/files.js'
import type { PinnedRun } from '../pinned-runs.js'
import type { Services } from '../services.js'
import type { Fault, ToolRequest } from '../types.js'

/** Without `run`, the workflow carries the call out. */
export type CallableTool = Omit<Tool, 'run'> & Partial<Pick<Tool, 'run'>>

const INTRINSIC_TIMEOUT_MS = 60_000

function pseudoTool(offered: OfferedTool): CallableTool {
  const spec: ToolSpec = { ...offered, risk: 'read', idempotent: true, timeoutMs: INTRINSIC_TIMEOUT_MS }
  return { spec, input: offered.input, workspace: 'none' }
}

async function textOfHandle(
  services: Services,
  run: RunHeader,
  node: string,
  handle: string,
): Promise<string | undefined> {
  const named = readHandle(handle)
  const line = named && (await findResult(services.database, run, node, named.callId))
  if (line === undefined || named?.file === undefined) return line && resultText(line)
  const file = line.entry.role === 'tool' ? line.entry.files?.[named.file] : undefined
  const opened = file && (await (await sourcesOf(services, run, [file]))(file)?.open())
  return opened && 'text' in opened ? opened.text : undefined
}

function readResultTool(services: Services, run: RunHeader, { site, model = '' }: ToolRequest): CallableTool {
  const read = async (args: unknown): Promise<string> => {
    const { handle, offset } = args as { handle: string; offset: number }
    const text = await textOfHandle(services, run, site.path, handle)
    if (text === undefined) throw new ToolFailure(`There is no result with the handle ${handle}.`)
    return pageOfResult(text, handle, offset, resultLimit(own(services.config.models, model)?.contextWindow))
  }
  return { ...pseudoTool(READ_RESULT), run: read }
}

/** Gives a need if the run has the tool and this worker does not. */
export function findTool(
  services: Services,
  { run, program }: PinnedRun,
  request: ToolRequest,
): CallableTool | Fault | Need {
  const { tool: name, allowed, caller, site, position } = request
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
  if (name.startsWith(FUNCTION_PREFIX))
    return services.harness.toolbox.functions.get(name) ?? { kind: 'function', name }
  const stub = own(program.stubs ?? {}, name)
  if (pinned === undefined)
    return fault('tool_failed', `There was no tool named "${name}" when the run was accepted.`, 'not_configured')
  const tool = services.harness.toolbox.find(pinned)
  if (tool === undefined) return { kind: 'tool', name }
  if (stub !== undefined && !(caller === 'check' && isCommandCheck(program, site.path, position)))
    return {
      ...pseudoTool(pinned),
      input: tool.input,
      spec: { ...pinned, idempotent: true, costUsd: undefined },
      preparation:
        own(program.stubs ?? {}, tool.preparation?.after ?? name) === undefined ? tool.preparation : undefined,
      run: () => stub,
    }
  // A run keeps the guards that it was accepted under, and gains any that the operator has added since.
  return { ...tool, spec: { ...tool.spec, risk: higherRisk(pinned.risk, tool.spec.risk) } }
}
