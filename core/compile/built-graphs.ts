// Graphs that are written in TypeScript, as the config, the API and the CLI meet them.

import type { BuiltGraph, GraphFunction } from '../contract/built-graph.js'
import { isJsonObject } from '../values/json.js'

export function isBuiltGraph(value: unknown): value is BuiltGraph {
  return isJsonObject(value) && isJsonObject(value.definition) && Array.isArray(value.functions)
}

/** Each graph once, after those that it refers to by value. Folders stay where they are. */
export function withSubgraphs<Folder extends string = never>(
  sources: readonly (BuiltGraph | Folder)[],
): (BuiltGraph | Folder)[] {
  const ordered = new Set<BuiltGraph | Folder>()
  const add = (source: BuiltGraph | Folder): void => {
    if (ordered.has(source)) return
    if (typeof source !== 'string') source.subgraphs.forEach(add)
    ordered.add(source)
  }
  sources.forEach(add)
  return [...ordered]
}

export function functionsOf(sources: readonly (BuiltGraph | string)[]): GraphFunction[] {
  return sources.flatMap((source) => (typeof source === 'string' ? [] : source.functions))
}
