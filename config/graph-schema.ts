// The config's `graphs`: one folder, or a list of graphs and folders.

import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import { z } from 'zod'
import { isBuiltGraph, withSubgraphs } from '../core/compile/built-graphs.js'
import type { BuiltGraph } from '../core/contract/built-graph.js'
import type { Config } from '../core/contract/config.js'
import { messageOf } from '../core/errors/thrown.js'
import { isJsonObject, type JsonObject } from '../core/values/json.js'
import { toJson } from '../core/values/to-json.js'
import type { ConfigProblem } from './fields.js'

function readEntry(entry: unknown, folder: string): string | BuiltGraph {
  if (typeof entry === 'string' && entry !== '') return resolve(folder, entry)
  if (isBuiltGraph(entry)) return entry
  if (isJsonObject(entry) && typeof entry.name === 'string' && 'nodes' in entry)
    return { name: entry.name, definition: toJson(entry) as JsonObject, functions: [], subgraphs: [] }
  throw new Error('must be a folder, a graph(), or a defineGraph() that has a name')
}

export function graphsSchema(folder: string): z.ZodType<Config['graphs']> {
  return z
    .unknown()
    .default([])
    .transform((written, context) => {
      const sources = [written].flat().flatMap((entry, index) => {
        try {
          return [readEntry(entry, folder)]
        } catch (error) {
          context.addIssue({ code: 'custom', path: Array.isArray(written) ? [index] : [], message: messageOf(error) })
          return []
        }
      })
      return withSubgraphs<string>(sources)
    })
}

export function graphProblems(sources: Config['graphs']): ConfigProblem[] {
  const names = sources.map((source) => (typeof source === 'string' ? undefined : source.name))
  const problemOf = (source: string | BuiltGraph, index: number): string | undefined => {
    if (typeof source === 'string')
      return statSync(source, { throwIfNoEntry: false })?.isDirectory() ? undefined : `${source} is not a folder`
    return names.indexOf(source.name) < index ? `two graphs are named "${source.name}"` : undefined
  }
  return sources.flatMap((source, index) => {
    const message = problemOf(source, index)
    return message === undefined ? [] : [{ path: ['graphs'], message }]
  })
}
