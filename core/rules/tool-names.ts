// The tools that a rule or a policy names. A slip in one switches it off without a word.

import { OPERATORS, type Operator } from '../expression/operators.js'
import { parseExpression } from '../expression/parse.js'
import { partsOf } from '../expression/reads.js'
import { parseCondition } from '../expression/template.js'
import type { Term } from '../expression/term.js'
import { ASK_USER, FUNCTION_PREFIX, GRAPH_PREFIX, HANDOFF_PREFIX } from '../loop/names.js'
import { matchesGlob } from '../values/glob.js'

const COMPARISONS: Operator[] = [OPERATORS['=='], OPERATORS['!='], OPERATORS.in]
/** Graphs bring these, so no list of tools has them. */
const OF_GRAPHS = [GRAPH_PREFIX, HANDOFF_PREFIX, FUNCTION_PREFIX]

export function matchesAnyTool(pattern: string, tools: string[]): boolean {
  if (OF_GRAPHS.some((prefix) => pattern.startsWith(prefix))) return true
  return [ASK_USER, ...tools].some((name) => matchesGlob(pattern, name))
}

/** The names that a condition compares `tool` or a call's `tool` with, and that no tool has. */
export function unknownToolsIn(condition: string, tools: string[]): string[] {
  const names = new Set(comparedIn(parseExpression(parseCondition(condition)), []))
  // A comparison takes no glob. `tools` may hold one, for an MCP server that has not answered.
  const isKnown = (name: string): boolean => matchesAnyTool(name, []) || tools.some((tool) => matchesGlob(tool, name))
  return [...names].filter((name) => !isKnown(name))
}

/** An MCP tool's full name, if this is its name on its server. Otherwise the name as it is. */
export function withServer(name: string, tools: string[]): string {
  return tools.find((tool) => tool.endsWith(`.${name}`)) ?? name
}

/** `callNames` are the variables of the loops over `calls` that the term is in. */
function comparedIn(term: Term, callNames: string[]): string[] {
  if (term.op === 'binary' && COMPARISONS.includes(term.operator)) {
    if (isToolName(term.left, callNames)) return textsOf(term.right)
    if (term.operator !== OPERATORS.in && isToolName(term.right, callNames)) return textsOf(term.left)
  }
  const outer = 'name' in term ? callNames.filter((name) => name !== term.name) : callNames
  const inner = 'over' in term && isCalls(term.over) ? [...outer, term.name] : outer
  return partsOf(term).flatMap((part) => comparedIn(part, inner))
}

function isCalls(term: Term): boolean {
  if (term.op === 'filter' || term.op === 'sortBy') return isCalls(term.over)
  return term.op === 'variable' && term.name === 'calls'
}

function isToolName(term: Term, callNames: string[]): boolean {
  if (term.op === 'variable') return term.name === 'tool'
  if (term.op !== 'member' || term.key.op !== 'literal' || term.key.value !== 'tool') return false
  const { parent } = term
  return parent.op === 'local' ? callNames.includes(parent.name) : parent.op === 'member' && isCalls(parent.parent)
}

function textsOf(term: Term): string[] {
  if (term.op === 'list') return term.items.flatMap(textsOf)
  return term.op === 'literal' && typeof term.value === 'string' ? [term.value] : []
}
