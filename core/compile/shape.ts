// Checks a file against format.ts, and rewords zod's issues for the file's author.

import type { z } from 'zod'
import { describe } from '../expression/values.js'
import { isJsonObject, type Json, type JsonObject, jsonCopy, own } from '../values/json.js'
import { type Path, toPath, valueAt } from '../values/path.js'
import { abridge } from '../values/text.js'
import { EXPRESSION_HINT, type GraphDefinition, graphFormat } from './format.js'
import type { Report } from './report.js'
import { suggest } from './suggest.js'

type Issue = z.core.$ZodIssue
/** `others` are the types that would have done as well. */
type Finding = { issue: Issue; path: Path; others: string[] }

const TYPE_WORDS: Record<string, string> = {
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
  object: 'a mapping',
  record: 'a mapping',
  string: 'text',
}
const MISPLACED: Record<string, string> = {
  gate: 'only tool, agent and approval nodes take `gate`: for a map or a graph, put it on the node inside',
  onReject: 'only tool, agent, approval, map and graph nodes take `onReject`',
  needs: "it belongs on a node itself, so for a map's body on the map",
  optional: "it belongs on a node itself, so for a map's body on the map",
  writes: "it belongs on a node itself, so for a map's body on the map",
  undo: 'a tool node takes `undo: { tool, args }`, and the graph itself `undo: [failure, cancel]`',
  id: "a node's id is its key in `nodes`, and a map's body has none",
  edges: 'a node depends on the nodes that it reads or lists in `needs`',
}

/** Reports what does not fit the format, and returns the rest, so that its other faults are found too. */
export function readShape(file: JsonObject, report: Report): GraphDefinition {
  try {
    return salvage(file, report)
  } catch (error) {
    // zod passes its issues as arguments, and runs out of stack at about a hundred thousand.
    if (!(error instanceof RangeError)) throw error
    report.error([], 'the graph has too many faults to list', 'see docs/graphs.md for the format')
    report.incomplete = true
    return { nodes: {} }
  }
}

function salvage(file: JsonObject, report: Report): GraphDefinition {
  let result = graphFormat.safeParse(file)
  if (result.success) return result.data
  for (const finding of findings(result.error.issues, [])) explain(finding, file, report)

  const rest: Json = jsonCopy(file)
  while (!result.success) {
    const paths = findings(result.error.issues, []).flatMap(({ issue, path }) => {
      if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => [...path, key])
      report.incomplete = true
      return [removable(rest, path)]
    })
    if (paths.some((path) => path.length === 0)) return { nodes: {} }
    for (const path of paths) {
      const parent = valueAt(rest, path.slice(0, -1))
      if (isJsonObject(parent)) delete parent[String(path.at(-1))]
    }
    result = graphFormat.safeParse(rest)
  }
  return result.data
}

/** The nearest field that exists. An item takes its whole list with it, or later paths would shift. */
function removable(root: Json, path: Path): Path {
  const exists = typeof path.at(-1) === 'string' && valueAt(root, path) !== undefined
  return exists || path.length === 0 ? path : removable(root, path.slice(0, -1))
}

/** Of a union's alternatives, only the one that the author meant has anything useful to say. */
function findings(issues: Issue[], base: Path): Finding[] {
  return issues.flatMap((issue) => {
    const path = [...base, ...toPath(issue.path)]
    if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [{ issue, path, others: [] }]
    const alternatives = issue.errors.filter(([first]) => first?.message !== EXPRESSION_HINT)
    const meant = alternatives.find((errors) => wrongType(errors) === undefined)
    if (meant) return findings(meant, path)
    const others = alternatives.flatMap((errors) => wrongType(errors) ?? [])
    const isExpression = (errors: Issue[]): boolean => errors[0]?.message === EXPRESSION_HINT
    return findings(alternatives[0] ?? [], path).map((finding) => ({
      ...finding,
      others: issue.errors.some(isExpression) ? [...others, 'an expression'] : others,
    }))
  })
}

function wrongType([first]: Issue[]): string | undefined {
  return first?.code === 'invalid_type' && first.path.length === 0 ? first.expected : undefined
}

function explain({ issue, path, others }: Finding, file: JsonObject, report: Report): void {
  const value = valueAt(file, path)
  const choices = choicesOf(issue)
  if (issue.code === 'unrecognized_keys') {
    for (const key of issue.keys)
      report.unknown([...path, key], 'field', key, issue.message.split(' '), own(MISPLACED, key))
  } else if (value === undefined) {
    const field = path.at(-1)
    report.error(path, `\`${field}\` is required`, choices ? suggest('', choices) : `add \`${field}\``)
  } else if (choices && value === 'router') {
    report.error(path, "a map's body cannot be a router", 'put the router in a subgraph, and map over that')
  } else if (choices) {
    const field = String(path.findLast((step) => typeof step === 'string'))
    report.unknown(path, field, typeof value === 'string' ? value : JSON.stringify(value), choices)
  } else if (issue.code === 'invalid_type') {
    const types = [...new Set([issue.expected, ...others].map((type) => own(TYPE_WORDS, type) ?? type))].join(' or ')
    report.error(path, `expected ${types}, got ${shown(value)}`, typeRemedy(issue, value))
  } else if (issue.code === 'too_small') {
    const least = `${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`
    if (typeof value === 'number') report.error(path, `must be ${least}`, 'raise it')
    else report.error(path, 'must not be empty', 'fill it in, or leave the field out')
  } else if (issue.code === 'too_big') {
    report.error(path, `must be at most ${issue.maximum}${typeof value === 'string' ? ' characters' : ''}`, 'reduce it')
  } else {
    report.error(path, `${shown(value)} is not valid here`, issue.message)
  }
}

function choicesOf(issue: Issue): string[] | undefined {
  if (issue.code === 'invalid_value') return issue.values.map(String)
  return issue.code === 'invalid_union' && 'options' in issue ? issue.options?.map(String) : undefined
}

function typeRemedy(issue: z.core.$ZodIssueInvalidType, value: Json): string {
  if (!issue.message.startsWith('Invalid input')) return issue.message
  if (value === null) return 'fill it in, or leave the field out'
  if (issue.expected === 'array') return 'write it as a list, such as [a, b]'
  if (issue.expected === 'string' && typeof value !== 'object') return 'put quotes around it'
  return `write ${own(TYPE_WORDS, issue.expected) ?? issue.expected}`
}

function shown(value: Json): string {
  return typeof value === 'object' ? describe(value) : abridge(JSON.stringify(value), 60)
}
