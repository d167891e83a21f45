// Decides between a graph's file and the changes that people make on the server.

import { FILE_VIAS, type GraphFile, type GraphRevision, type Via } from '../contract/graph.js'

/** `refused` says that this text came while an edit was live or the graph was archived, and has not been live. */
export type KeptFile = Omit<GraphFile, 'state'> & { source: string; refused: boolean }

/** Where a graph stands. `loaded` has the digests of the texts that configs have had for it, the latest last. */
export type Standing = {
  name: string
  revision: number
  archived: boolean
  live: GraphRevision
  source: string
  file: KeptFile | null
  loaded: string[]
}

export function isFileVia(via: Via): via is GraphFile['via'] {
  return FILE_VIAS.some((each) => each === via)
}

/** Editors and git change line endings and the end of a file unasked. */
export function sameText(one: string, other: string): boolean {
  const plain = (text: string): string => text.replaceAll('\r\n', '\n').trimEnd()
  return plain(one) === plain(other)
}

export function fileOf({ file, source }: Standing): GraphFile | null {
  if (file === null) return null
  const state = sameText(file.source, source) ? 'live' : file.refused ? 'conflict' : 'overridden'
  return { via: file.via, path: file.path, state }
}

/** A graph that has only ever been uploaded has no file to differ from, so its first file may replace the upload. */
function isEdited({ live, source, file }: Standing): boolean {
  if (file !== null && sameText(file.source, source)) return false
  return live.action === 'restored' || live.via === 'console' || (live.via === 'api' && file !== null)
}

/** Whether a file's text would replace something that no file has. TypeScript can only match an edit in meaning. */
export function undoesEdit(standing: Standing, given: { via: Via; source: string; version: string }): boolean {
  const matches = given.via === 'typescript' && given.version === standing.live.version
  return isEdited(standing) && !matches && !sameText(given.source, standing.source)
}
