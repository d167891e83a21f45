// What an agent is offered, and so what it may call.

import type { ToolSpec } from '../../core/contract/tool.js'
import type { Program } from '../../core/engine/program.js'
import { ASK_USER, GRAPH_PREFIX, HANDOFF_PREFIX } from '../../core/loop/names.js'
import { matchesGlob } from '../../core/values/glob.js'
import { type JsonObject, own } from '../../core/values/json.js'
import type { OfferedTool } from '../models/types.js'

const ASK_USER_TOOL: OfferedTool = {
  name: ASK_USER,
  description:
    'Asks the person who started this job a question, and returns the answer. Use it only when you cannot go on without.',
  input: { type: 'object', properties: { question: { type: 'string', minLength: 1 } }, required: ['question'] },
}
const ANY_OBJECT: JsonObject = { type: 'object' }

export function handoffTool(name: string, description = ''): OfferedTool {
  return {
    name: HANDOFF_PREFIX + name,
    description: `Hands the conversation to ${name}. ${description}`,
    input: ANY_OBJECT,
  }
}

/** A tool that the loop carries out itself. An allow-list has to name these: no glob matches them. */
export function intrinsicTool(program: Program, name: string): OfferedTool | undefined {
  if (name === ASK_USER) return ASK_USER_TOOL
  const plan = name.startsWith(GRAPH_PREFIX) ? own(program.graphs, name.slice(GRAPH_PREFIX.length)) : undefined
  return (
    plan && { name, description: plan.description ?? `Runs the job ${plan.name}.`, input: plan.input ?? ANY_OBJECT }
  )
}

/** In the order of the allow-list, so that the start of a request stays the same from turn to turn. */
export function offeredTools(program: Program, allowed: string[]): OfferedTool[] {
  const matching = (pattern: string): (OfferedTool | ToolSpec)[] => {
    const exact = intrinsicTool(program, pattern) ?? own(program.tools, pattern)
    return exact === undefined ? Object.values(program.tools).filter(({ name }) => matchesGlob(pattern, name)) : [exact]
  }
  const tools = allowed.flatMap(matching).map(({ name, description, input }) => ({ name, description, input }))
  return [...new Map(tools.map((tool) => [tool.name, tool])).values()]
}
