// The rules for a folder of graph files, which the API and the CLI share.
import type { BuiltGraph } from '../contract/built-graph.js'
import { isJsonObject } from '../values/json.js'
import type { Problem } from './report.js'
import type { Source } from './source.js'

export function isGraphFile(fileName: string): boolean {
  return /\.(ya?ml|json)$/i.test(fileName) && !fileName.startsWith('.')
}

export function isModule(fileName: string): boolean {
  return /\.[cm]?[jt]s$/.test(fileName)
}

/** A file without a `name` is named after itself. */
export function graphNameOf(source: Source, stem: string): string {
  return 'value' in source && isJsonObject(source.value) && typeof source.value.name === 'string'
    ? source.value.name
    : stem
}

const LABEL = /^the graph "/

/** What stands in the place of a file's name, for a graph that the config holds itself. */
export function labelOf({ name }: Pick<BuiltGraph, 'name'>): string {
  return `the graph "${name}"`
}

export function isLabel(file: string): boolean {
  return LABEL.test(file)
}

export function textOf({ definition }: Pick<BuiltGraph, 'definition'>): string {
  return JSON.stringify(definition, null, 2)
}

/** `file:line: …`, which editors and CI systems make into a link. */
export function describeProblem({ line, path, message, remedy }: Problem, file?: string, kind?: 'warning'): string {
  // A graph from TypeScript is checked as JSON, whose lines are nobody's.
  const hasLines = file !== undefined && !isLabel(file) && !isModule(file)
  const place = hasLines && line !== undefined ? `${file}:${line}` : file
  return [place, kind, path, remedy === undefined ? message : `${message} (${remedy})`].filter(Boolean).join(': ')
}
