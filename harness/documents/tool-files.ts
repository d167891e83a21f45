// What a tool gets as `context.files`.

import { extname } from 'node:path'
import type { FileContent, FileId, FileReference, NewFile, ToolFiles } from '../../core/contract/file.js'
import { mediaType, recognisedType, UNKNOWN_TYPE } from '../../core/values/file-types.js'
import { own } from '../../core/values/json.js'
import { abridge, head } from '../../core/values/text.js'
import { ToolFailure } from '../builtin/tool.js'
import { isText } from './kind.js'
import { MAX_FILE_BYTES, MB } from './limits.js'
import { readDocument } from './read.js'
import { UnreadableFile } from './unreadable.js'

export interface FileStore {
  get(id: string): Promise<FileContent | undefined>
  put(file: FileContent, keep: boolean): Promise<FileReference>
}

const NAME_LENGTH = 200
const BY_EXTENSION: Record<string, string> = {
  '.csv': 'text/csv',
  '.json': 'application/json',
  '.md': 'text/markdown',
  '.zip': 'application/zip',
}
/** A browser would run these. XML can hold XHTML or SVG, and a multipart body can hold anything. */
const RUNNABLE = /html|[/+]xml$|xsl|script|^multipart\//

export function toolFiles(store: FileStore, signal: AbortSignal): ToolFiles {
  const get = async (file: FileId): Promise<FileContent> => {
    const id: unknown = typeof file === 'string' ? file : file?.id
    if (typeof id !== 'string') throw new ToolFailure("context.files takes a file's id, or an object with one in `id`.")
    const content = await store.get(id)
    if (content === undefined) throw new ToolFailure(`No uploaded file has the id ${abridge(id, 200)}.`)
    return content
  }
  return {
    get,
    put: async (file) => store.put(contentOf(file), file.keep === true),
    pages: async (file) => (await readDocument(await get(file), { signal })).pages,
    async text(file) {
      const content = await get(file)
      const { pages } = await readDocument(content, { signal })
      const scan = pages.findIndex(({ scanned }) => scanned) + 1
      if (scan === 0) return pages.map(({ text }) => text).join('\n\n')
      const problem = `has a scan on page ${scan}, which only a model that can see is able to read.`
      throw new UnreadableFile('scanned', problem, content.name)
    },
  }
}

function contentOf(file: NewFile): FileContent {
  const { name, type, bytes, text }: Partial<FileContent & { text: string }> = file ?? {}
  if (typeof name !== 'string' || name === '') throw new ToolFailure('context.files.put needs a `name`.')
  const content = typeof text === 'string' ? Buffer.from(text) : bytes
  if (!(content instanceof Uint8Array) || (text !== undefined && bytes !== undefined))
    throw new ToolFailure('context.files.put needs either `text`, as a string, or `bytes`, as a Buffer or Uint8Array.')
  if (content.length > MAX_FILE_BYTES) throw new ToolFailure(`${name} is larger than ${MAX_FILE_BYTES / MB} MB.`)
  return { name: head(name, NAME_LENGTH), type: harmlessType(name, mediaType(type), content), bytes: content }
}

function harmlessType(name: string, given: string, bytes: Uint8Array): string {
  const known = given === UNKNOWN_TYPE ? own(BY_EXTENSION, extname(name).toLowerCase()) : given
  const type = recognisedType(bytes) ?? known
  if (type !== undefined && !RUNNABLE.test(type)) return type
  return isText(bytes) ? 'text/plain' : UNKNOWN_TYPE
}
