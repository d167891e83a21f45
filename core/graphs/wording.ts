// Words about a graph's history that the API, the CLI and the console share.

import type { GraphFile, GraphRevision, Via } from '../contract/graph.js'

const PLACES: Record<Via, string> = {
  console: 'in the console',
  api: 'through the API',
  folder: 'from the graphs folder',
  file: 'from a file',
  typescript: 'from TypeScript',
}

/** Such as "restored by ada in the console". */
export function describeRevision({ action, by, via }: GraphRevision): string {
  return [action === 'unarchived' ? 'brought back' : action, by && `by ${by}`, via && PLACES[via]]
    .filter(Boolean)
    .join(' ')
}

/** Completes "The graph is". */
export function whereKept({ via, path }: Pick<GraphFile, 'via' | 'path'>): string {
  if (via === 'typescript') return path === null ? 'written in TypeScript' : `written in TypeScript, in ${path}`
  return `kept in ${path ?? 'a file'}`
}
