// Tells `command` checks, which really run in a trial, from the other calls of run_command, which a stub answers.

import { pathsAround, stepAt } from '../compile/node-paths.js'
import type { Check } from '../compile/plan.js'
import { type Use, usesIn } from '../compile/uses.js'
import type { Approval } from '../contract/approval.js'
import type { Program } from '../engine/program.js'
import { RUN_COMMAND } from '../loop/names.js'
import { matchesGlob } from '../values/glob.js'
import { canonicalJson, own } from '../values/json.js'

/** What follows an agent's path in a graph that it called: `.graph[call id].path`. */
const CALLED_GRAPH = /^\.([^[]+)\[.*?\]\.(.+)$/s
const CHECK_INDEX = /\/check(\d+)$/

function checksAt(program: Program, path: string): Check[] {
  const agent = pathsAround(path).findLast((each) => stepAt(program, each)?.type === 'agent')
  if (agent === undefined || agent === path) return stepAt(program, path)?.checks ?? []
  const [, root = '', rest = ''] = CALLED_GRAPH.exec(path.slice(agent.length)) ?? []
  return own(program.graphs, root) === undefined ? [] : checksAt({ ...program, root }, rest)
}

/** For a call that a check makes. Only its position tells a `command` check from a `tool` check on run_command. */
export function isCommandCheck(program: Program, path: string, position: string): boolean {
  const [, index] = CHECK_INDEX.exec(position) ?? []
  return checksAt(program, path)[Number(index)]?.kind === 'command'
}

/** An approval does not say which of its node's calls it is about, so a doubt counts as yes. */
export function mayGuardCommandCheck(program: Program, { node, tool, args, decisions }: Approval): boolean {
  if (tool !== RUN_COMMAND) return false
  // A vote may have been an edit.
  const proposed = decisions.length === 0 ? args?.argv : undefined
  return checksAt(program, node).some((check) => {
    if (check.kind !== 'command') return false
    if (proposed === undefined || !('literal' in check.argv)) return true
    return canonicalJson(check.argv.literal) === canonicalJson(proposed)
  })
}

/** The tools with a stub that some call can meet. */
export function stubbedTools({ graphs, tools, stubs = {} }: Program): string[] {
  const uses = Object.values(graphs).flatMap(({ nodes }) => nodes.flatMap((node) => usesIn(node, [])))
  const meetsStub = ({ kind, name, path }: Use): boolean =>
    kind === 'tool' && path.at(-1) !== 'command' && matchesGlob(name, RUN_COMMAND)
  const undoes = Object.values(tools).some(({ undo }) => undo?.tool === RUN_COMMAND)
  return Object.keys(stubs).filter((tool) => tool !== RUN_COMMAND || undoes || uses.some(meetsStub))
}
